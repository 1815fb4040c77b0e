//! The generalized aliasing decomposition of Transtrum, Hart, Jarvis and Whitehead.

use crate::family::Settings;
use crate::{Family, Invalid, Key, Model, inverse_gram_tail};

/// The chains of period 8 or less.
const CHAINS: usize = 62;
/// The clusters of at most 6 sites within a distance of 8.
const CLUSTERS: usize = 130;

pub(crate) const FAMILY: Family = Family {
    name: "aliasing",
    summary: "Labels y = Mθ + noise come from all the columns of M = [X U], but only X is fitted. The aliasing \
              operator is A = X⁺U.",
    keys: &[
        Key::size("samples", 1, "n"),
        Key::size("modeled", 1, "m, the columns of X"),
        Key::size("unmodeled", 0, "u, the columns of U"),
        Key::choice(
            "basis",
            &["gaussian", "fourier", "chebyshev", "legendre", "cluster"],
            "N(0, 1) entries; frequencies 0, 1, −1, … on a periodic grid; Tₖ; √(2k + 1)·Pₖ; or the correlations of \
             periodic ±1 chains (22 up to period 6, at most 62) on up to 130 clusters",
        ),
        Key::choice(
            "nodes",
            &["roots", "weighted_gauss", "gauss", "chebyshev", "equispaced", "uniform"],
            "for a polynomial basis: the roots of its own polynomial of degree n; Gauss-Legendre nodes with or \
             without row weights √(wᵢ/2); the roots of Tₙ; a grid with both ends; or fresh uniform draws on [−1, 1]",
        ),
        Key::amount("noise_variance", 0.0, "σ²"),
        Key::amount("ridge", 0.0, "λ on the mean loss; X⁺ becomes (XᵀX + nλI)⁻¹Xᵀ"),
    ],
    quantities: &[
        ("aliasing_norm", "the spectral norm of A"),
        ("aliasing_squared_frobenius", "the sum of the squared entries of A"),
        ("pseudoinverse_norm", "the spectral norm of X⁺"),
        ("pseudoinverse_squared_frobenius", "the sum of the squared entries of X⁺"),
        ("unmodeled_norm", "the spectral norm of U"),
        ("rank", "the rank of X"),
        ("risk", "the squared error of all the coefficients, the unmodeled ones being estimated as 0"),
        ("data_insufficiency", "‖(I − X⁺X)θ‖² over the modeled coefficients"),
        ("aliasing", "‖Aθ‖² over the unmodeled coefficients"),
        ("model_insufficiency", "‖θ‖² over the unmodeled coefficients"),
    ],
    conventions: &[
        "n is the number of samples, m of modeled and u of unmodeled columns. M is not scaled by 1/√n.",
        "Risk is the squared parameter error, and its three terms leave out the noise.",
        "The ridge λ is on the mean loss. There is no intercept. Rank is cut at 1e-12 of the largest scale.",
        "Each trial redraws θ ~ N(0, I/(m + u)) and the noise, and M if its basis or nodes are random.",
    ],
    assemble,
};

fn assemble(settings: &Settings) -> Result<Model, Invalid> {
    use Nodes::{Chebyshev, Equispaced, Gauss, Uniform, WeightedGauss};
    let nodes = |roots| [roots, WeightedGauss, Gauss, Chebyshev, Equispaced, Uniform][settings.size("nodes")];
    let bases = [
        Basis::Gaussian,
        Basis::Fourier,
        Basis::Chebyshev(nodes(Chebyshev)),
        Basis::Legendre(nodes(Gauss)),
        Basis::Cluster,
    ];
    let model = Aliasing {
        samples: settings.size("samples"),
        modeled: settings.size("modeled"),
        unmodeled: settings.size("unmodeled"),
        basis: bases[settings.size("basis")],
        noise_variance: settings.number("noise_variance"),
        ridge: settings.number("ridge"),
    };
    match model.basis {
        Basis::Gaussian | Basis::Fourier | Basis::Cluster if settings.size("nodes") != 0 => {
            Err(Invalid::new("nodes", "applies only to the bases \"chebyshev\" and \"legendre\""))
        }
        Basis::Cluster if model.samples > CHAINS => {
            Err(Invalid::new("samples", format!("must be at most {CHAINS} for the cluster basis")))
        }
        Basis::Cluster if model.columns() > CLUSTERS => {
            Err(Invalid::new("unmodeled", format!("plus `modeled` must be at most {CLUSTERS} for the cluster basis")))
        }
        _ => Ok(Model::Aliasing(model)),
    }
}

/// The functions that make the columns of `M`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Basis {
    /// Independent standard normal entries.
    Gaussian,
    /// Frequencies 0, 1, −1, 2, … on a periodic grid.
    Fourier,
    /// Chebyshev polynomials of the first kind.
    Chebyshev(Nodes),
    /// Legendre polynomials, orthonormal for the uniform law on [−1, 1].
    Legendre(Nodes),
    /// Cluster correlations of periodic ±1 chains.
    Cluster,
}

impl Basis {
    /// Whether each trial has a design of its own.
    pub fn is_random(self) -> bool {
        matches!(self, Basis::Gaussian | Basis::Chebyshev(Nodes::Uniform) | Basis::Legendre(Nodes::Uniform))
    }
}

/// Where a polynomial basis is sampled.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Nodes {
    /// Gauss–Legendre nodes.
    Gauss,
    /// Gauss–Legendre nodes, each row scaled by the root of half its weight.
    WeightedGauss,
    /// The roots of the Chebyshev polynomial.
    Chebyshev,
    /// A grid that includes both ends.
    Equispaced,
    /// Fresh uniform draws.
    Uniform,
}

/// A fit to the first `modeled` columns of a design.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Aliasing {
    /// Rows of the design.
    pub samples: usize,
    /// Columns that are fitted.
    pub modeled: usize,
    /// Columns that are left out.
    pub unmodeled: usize,
    /// What the columns are.
    pub basis: Basis,
    /// σ².
    pub noise_variance: f64,
    /// The penalty on the mean loss.
    pub ridge: f64,
}

impl Aliasing {
    /// All the columns of the design.
    pub fn columns(&self) -> usize {
        self.modeled + self.unmodeled
    }

    pub(crate) fn tail_index(&self, quantity: &str) -> Option<f64> {
        if self.basis != Basis::Gaussian || self.ridge > 0.0 {
            return None;
        }
        let squared = inverse_gram_tail(self.samples, self.modeled);
        match quantity {
            "pseudoinverse_norm" => Some(2.0 * squared),
            "pseudoinverse_squared_frobenius" => Some(squared),
            "risk" if self.noise_variance > 0.0 => Some(squared),
            _ if self.unmodeled == 0 => None,
            "aliasing_norm" => Some(2.0 * squared),
            "aliasing_squared_frobenius" | "aliasing" | "risk" => Some(squared),
            _ => None,
        }
    }
}
