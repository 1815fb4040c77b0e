//! Isotropic Gaussian regression.

use crate::{Family, Key, Model, inverse_gram_tail};

pub(crate) const FAMILY: Family = Family {
    name: "linear",
    summary: "Least squares or ridge on a design X of independent N(0, 1) entries, with labels y = Xβ + noise.",
    keys: &[
        Key::size("samples", 1, "n, the rows of X"),
        Key::size("features", 1, "d, the columns of X"),
        Key::amount("noise_variance", 1.0, "σ²"),
        Key::amount("signal_energy", 1.0, "‖β‖²"),
        Key::amount("ridge", 0.0, "λ in ‖y − Xw‖²/n + λ‖w‖²; 0 gives the minimum-norm fit"),
    ],
    quantities: &[
        ("risk", "‖w − β‖², the excess risk"),
        ("bias", "the risk of the same fit to labels without noise"),
        ("variance", "the mean of risk − bias over the noise, given X"),
        ("test_error", "risk + σ²"),
        ("train_error", "‖y − Xw‖²/n"),
        ("squared_norm", "‖w‖²"),
    ],
    conventions: &[
        "n is the number of samples and d the number of features; the model is over-parameterised when d/n > 1.",
        "Risk is the excess risk; test error adds the noise variance. Bias and variance are conditional on X.",
        "The ridge λ is on the mean loss: w = (XᵀX + nλI)⁻¹Xᵀy. There is no intercept.",
        "Without ridge the fit has minimum norm, with singular values cut at max(n, d)·ε of the largest.",
        "Each trial redraws X and the noise; β is fixed.",
    ],
    assemble: |settings| {
        Ok(Model::Linear(Linear {
            samples: settings.size("samples"),
            features: settings.size("features"),
            noise_variance: settings.number("noise_variance"),
            signal_energy: settings.number("signal_energy"),
            ridge: settings.number("ridge"),
        }))
    },
};

/// `y = Xβ + noise` with standard normal `X`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Linear {
    /// Rows of `X`.
    pub samples: usize,
    /// Columns of `X`.
    pub features: usize,
    /// σ².
    pub noise_variance: f64,
    /// ‖β‖².
    pub signal_energy: f64,
    /// The penalty on the mean loss.
    pub ridge: f64,
}

impl Linear {
    /// The penalty on the summed loss.
    pub fn penalty(&self) -> f64 {
        self.ridge * self.samples as f64
    }

    pub(crate) fn tail_index(&self, quantity: &str) -> Option<f64> {
        let amplifies_noise = !matches!(quantity, "bias" | "train_error");
        (amplifies_noise && self.ridge == 0.0 && self.noise_variance > 0.0)
            .then(|| inverse_gram_tail(self.samples, self.features))
    }
}
