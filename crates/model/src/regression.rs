//! Regression composed of an input law, a spectrum, a target, a feature map and an estimator.

use crate::family::Settings;
use crate::{Fallback, Family, Function, Invalid, Key, Kind, Model};

/// In fewer dimensions, points come so close that the series for a test error converges slowly.
const LEAST_NONLINEAR_FEATURES: usize = 5;
const MAX_TARGET_DEGREE: usize = 20;

pub(crate) const FAMILY: Family = Family {
    name: "regression",
    summary: "Inputs x = Σ^½·z pass through a feature map, and labels f(x) + noise are fitted by ridge, gradient flow \
              or gradient descent.",
    keys: &[
        Key::size("samples", 1, "n"),
        Key::new(
            "features",
            Kind::Sizes,
            Fallback::Required,
            "d, the coordinates of x; or a vector with the size of each group of coordinates",
        ),
        Key::choice(
            "inputs",
            &["gaussian", "sphere", "rademacher", "student", "elliptical"],
            "z, of covariance I: N(0, 1) entries; uniform with norm √d; entries ±1; independent Student entries; or a \
             Gaussian row times one random scale, which is the multivariate t",
        ),
        Key::optional("degrees_of_freedom", Kind::Amount, "of those last two laws; more than 2"),
        Key::new(
            "spectrum",
            Kind::Amounts,
            Fallback::Number(1.0),
            "the eigenvalue of Σ in each group. Where `features` is one number, the groups have equal sizes",
        ),
        Key::new(
            "signal_energy",
            Kind::Amounts,
            Fallback::Number(1.0),
            "the variance of β·x in each group; or its total, for a β with entries of equal size",
        ),
        Key::amount("hidden_energy", 0.0, "the variance of a part of f that comes from unobserved Gaussian inputs"),
        Key::optional(
            "nonlinear_energy",
            Kind::Amounts,
            "with an activation or kernel: the variances of the parts of f of degree 2, 3, … along the direction of β",
        ),
        Key::amount("noise_variance", 1.0, "σ²"),
        Key::optional(
            "width",
            Kind::Size(1),
            "p. Without an activation, the features are Sx for a p × d matrix S of N(0, 1/p)",
        ),
        Key::optional(
            "activation",
            Kind::Function("z"),
            "ψ, as a name such as `\"relu\"` or an expression in z. The features are ψ(wⱼ·x)/√p for p uniform unit vectors",
        ),
        Key::optional(
            "kernel",
            Kind::Function("rho"),
            "an expression in rho = x·x′/d, for kernel regression on the sphere",
        ),
        Key::new("ridge", Kind::Real, Fallback::Number(0.0), "λ in ‖y − Φw‖²/n + λ‖w‖²; it may be negative"),
        Key::optional("time", Kind::Amount, "stops gradient flow on half that loss at this time"),
        Key::optional("steps", Kind::Size(0), "takes this many steps of gradient descent on half that loss"),
        Key::optional("step_size", Kind::Amount, "the size of those steps"),
    ],
    quantities: &[
        ("risk", "the mean of (prediction − f)² at a fresh input, which is the excess risk"),
        ("bias", "the risk of the same fit to labels without noise"),
        ("variance", "the mean of risk − bias over the noise, given the inputs and features"),
        ("test_error", "risk + σ²"),
        ("train_error", "‖y − Φw‖²/n"),
        ("squared_norm", "‖w‖²"),
        ("gcv", "train_error/(1 − degrees of freedom/n)², or its limit as λ → 0 for a fit that interpolates"),
    ],
    conventions: &[
        "n is the number of samples, d of input coordinates and p of random features. There is no intercept.",
        "Risk is the excess risk; test error adds the noise variance. Bias and variance are conditional on the inputs \
         and features.",
        "The ridge λ is on the mean loss: w = (ΦᵀΦ + nλI)⁻¹Φᵀy. Descent and flow start from zero.",
        "Without ridge the fit has minimum norm, with singular values cut at max(n, p)·ε of the largest.",
        "With random features or a kernel, the bias has a round-off of about 1e-13 of the variance of f.",
        "Each trial redraws the inputs, the features, the signs of β and the noise.",
    ],
    assemble,
};

/// The law of z.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Inputs {
    /// Standard normal entries.
    Gaussian,
    /// Uniform on the sphere of radius √d.
    Sphere,
    /// Entries ±1.
    Rademacher,
    /// Independent entries of variance 1, with these degrees of freedom.
    Student(f64),
    /// The multivariate t of covariance I, with these degrees of freedom.
    Elliptical(f64),
}

/// Coordinates of one variance.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Group {
    /// Their variance, which is positive.
    pub eigenvalue: f64,
    /// Their number.
    pub count: usize,
    /// The variance of their part of the target.
    pub energy: f64,
}

impl Group {
    /// The square of each of its entries of β.
    pub fn squared_weight(&self) -> f64 {
        self.energy / (self.eigenvalue * self.count as f64)
    }
}

/// What a fit sees of an input.
#[derive(Debug, Clone, PartialEq)]
pub enum FeatureMap {
    /// The input itself.
    Identity,
    /// This many Gaussian projections.
    Projection(usize),
    /// An activation of this many unit projections.
    Activation(Function, usize),
    /// The features of a kernel of the cosine.
    Kernel(Function),
}

impl FeatureMap {
    /// The number of random features, if it has any.
    pub fn width(&self) -> Option<usize> {
        match self {
            FeatureMap::Projection(width) | FeatureMap::Activation(_, width) => Some(*width),
            FeatureMap::Identity | FeatureMap::Kernel(_) => None,
        }
    }
}

/// How far the ridge loss is minimised.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Estimator {
    /// Fully.
    Minimiser,
    /// By gradient flow for this time.
    Flow(f64),
    /// By gradient descent.
    Descent {
        /// The number of steps.
        steps: usize,
        /// Their size.
        step_size: f64,
    },
}

/// All that is drawn before the fit, but for the noise.
#[derive(Debug, Clone, PartialEq)]
pub struct Design {
    /// n.
    pub samples: usize,
    /// The law of z.
    pub inputs: Inputs,
    /// The feature map.
    pub map: FeatureMap,
    /// The spectrum and the linear target.
    pub groups: Vec<Group>,
    /// The variance of the target in each degree from 2 on.
    pub nonlinear_energy: Vec<f64>,
}

/// A design, and a fit to noisy labels on it.
#[derive(Debug, Clone, PartialEq)]
pub struct Regression {
    /// The design.
    pub design: Design,
    /// The variance of the part of the target that no input shows.
    pub hidden_energy: f64,
    /// σ².
    pub noise_variance: f64,
    /// The penalty on the mean loss.
    pub ridge: f64,
    /// The estimator.
    pub estimator: Estimator,
}

/// The groups, including those of eigenvalue zero.
fn groups(settings: &Settings) -> Result<Vec<Group>, Invalid> {
    let keys = ["features", "spectrum", "signal_energy"];
    let [counts, eigenvalues, energies] = keys.map(|key| settings.list(key));
    let length = counts.len().max(eigenvalues.len()).max(energies.len());
    if let Some(key) = keys.into_iter().find(|key| ![1, length].contains(&settings.list(key).len())) {
        let complaint = format!("has {} entries, but another key makes {length} groups", settings.list(key).len());
        return Err(Invalid::new(key, complaint));
    }
    let parts = (length / counts.len()) as f64;
    if counts[0] % parts != 0.0 {
        let complaint = format!("is {}, which cannot be split into {length} equal groups", counts[0]);
        return Err(Invalid { key: "features", complaint, not_whole: true });
    }
    let at = |list: &[f64], index: usize| list[index % list.len()];
    let variance = |index| at(counts, index) * at(eigenvalues, index);
    let total: f64 = (0..length).map(variance).sum();
    if total == 0.0 {
        return Err(Invalid::new("spectrum", "is zero everywhere"));
    }
    let group = |index| Group {
        eigenvalue: at(eigenvalues, index),
        count: (at(counts, index) / parts) as usize,
        energy: if energies.len() == length { energies[index] } else { energies[0] * variance(index) / total },
    };
    Ok((0..length).map(group).collect())
}

fn inputs(settings: &Settings) -> Result<Inputs, Invalid> {
    match (settings.size("inputs"), settings.optional("degrees_of_freedom")) {
        (law @ 0..3, None) => Ok([Inputs::Gaussian, Inputs::Sphere, Inputs::Rademacher][law]),
        (0..3, Some(_)) => {
            Err(Invalid::new("degrees_of_freedom", "goes with the inputs \"student\" and \"elliptical\""))
        }
        (law, Some(freedom)) if freedom > 2.0 => Ok([Inputs::Student(freedom), Inputs::Elliptical(freedom)][law - 3]),
        _ => Err(Invalid::new("degrees_of_freedom", "must be given, and above 2, for these inputs to have a variance")),
    }
}

fn feature_map(settings: &Settings) -> Result<FeatureMap, Invalid> {
    let width = settings.optional("width").map(|width| width as usize);
    match (settings.function("kernel"), settings.function("activation"), width) {
        (None, None, None) => Ok(FeatureMap::Identity),
        (None, None, Some(width)) => Ok(FeatureMap::Projection(width)),
        (None, Some(activation), Some(width)) => Ok(FeatureMap::Activation(activation, width)),
        (None, Some(_), None) => Err(Invalid::new("activation", "needs a `width`")),
        (Some(kernel), None, None) => Ok(FeatureMap::Kernel(kernel)),
        (Some(_), ..) => Err(Invalid::new("kernel", "takes the place of `width` and `activation`")),
    }
}

fn estimator(settings: &Settings) -> Result<Estimator, Invalid> {
    match ["time", "steps", "step_size"].map(|key| settings.optional(key)) {
        [None, None, None] => Ok(Estimator::Minimiser),
        [Some(time), None, None] => Ok(Estimator::Flow(time)),
        [None, Some(steps), Some(step_size)] => Ok(Estimator::Descent { steps: steps as usize, step_size }),
        [Some(_), ..] => Err(Invalid::new("time", "takes the place of `steps` and `step_size`")),
        [_, Some(_), _] => Err(Invalid::new("steps", "needs a `step_size`")),
        _ => Err(Invalid::new("step_size", "needs `steps`")),
    }
}

fn assemble(settings: &Settings) -> Result<Model, Invalid> {
    let (groups, unseen): (Vec<Group>, _) = groups(settings)?.into_iter().partition(|group| group.eigenvalue > 0.0);
    let design = Design {
        samples: settings.size("samples"),
        inputs: inputs(settings)?,
        map: feature_map(settings)?,
        groups,
        nonlinear_energy: settings.list("nonlinear_energy").to_vec(),
    };
    design.check_nonlinear()?;
    Ok(Model::Regression(Regression {
        design,
        hidden_energy: settings.number("hidden_energy") + unseen.iter().map(|group| group.energy).sum::<f64>(),
        noise_variance: settings.number("noise_variance"),
        ridge: settings.number("ridge"),
        estimator: estimator(settings)?,
    }))
}

impl Design {
    /// d.
    pub fn features(&self) -> usize {
        self.groups.iter().map(|group| group.count).sum()
    }

    /// The variance of the part of the target that the inputs determine.
    pub fn energy(&self) -> f64 {
        self.groups.iter().map(|group| group.energy).chain(self.nonlinear_energy.iter().copied()).sum()
    }

    /// The test error of a nonlinear map is known only where the inputs' law ignores rotations.
    fn check_nonlinear(&self) -> Result<(), Invalid> {
        let refuse =
            |key, need: &str| Err(Invalid::new(key, format!("{need}; a simulation `program` has no such limit")));
        match (&self.map, self.inputs) {
            (FeatureMap::Identity | FeatureMap::Projection(_), _) if self.nonlinear_energy.is_empty() => Ok(()),
            (FeatureMap::Identity | FeatureMap::Projection(_), _) => {
                refuse("nonlinear_energy", "needs an `activation` or a `kernel`")
            }
            _ if !matches!(self.groups[..], [Group { eigenvalue: 1.0, .. }]) => {
                refuse("spectrum", "must be 1, in one group, for an activation or kernel")
            }
            _ if self.features() < LEAST_NONLINEAR_FEATURES => {
                refuse("features", &format!("must be at least {LEAST_NONLINEAR_FEATURES} for an activation or kernel"))
            }
            _ if self.nonlinear_energy.len() >= MAX_TARGET_DEGREE => {
                refuse("nonlinear_energy", &format!("may reach degree {MAX_TARGET_DEGREE}"))
            }
            (_, Inputs::Sphere) | (FeatureMap::Activation(..), Inputs::Gaussian) => Ok(()),
            (FeatureMap::Kernel(_), _) => refuse("kernel", "needs inputs = \"sphere\""),
            _ => refuse("activation", "needs the inputs \"gaussian\" or \"sphere\""),
        }
    }
}
