//! Ridge denoising of a rank-one signal.

use crate::{Fallback, Family, Key, Kind, Model, inverse_gram_tail};

pub(crate) const FAMILY: Family = Family {
    name: "denoising",
    summary: "Ridge regression of a rank-one signal X = √t·uvᵀ on its noisy copy Y = X + A, where A has N(0, 1/d) \
              entries and columns are samples.",
    keys: &[
        Key::size("samples", 1, "n"),
        Key::size("features", 1, "d"),
        Key {
            name: "mu", kind: Kind::Amount, fallback: Fallback::Required, meaning: "μ in ‖uᵀX − wᵀY‖² + μ²‖w‖²"
        },
        Key {
            name: "train_signal",
            kind: Kind::Amount,
            fallback: Fallback::SameAs("samples"),
            meaning: "t, the squared norm of the training signal",
        },
        Key::amount("test_signal", 1.0, "s, the squared signal per test sample"),
    ],
    quantities: &[
        ("risk", "s(1 − w·u)² + ‖w‖²/d"),
        ("bias", "s(1 − w·u)²"),
        ("train_error", "‖uᵀX − wᵀY‖²/n, without the penalty"),
        ("squared_norm", "‖w‖²"),
    ],
    conventions: &[
        "n is the number of samples and d the number of features. The noise has variance 1/d per entry.",
        "The penalty μ² is on the summed loss. There is no intercept and no label noise, and β·u = 1.",
        "Risk is the exact mean over test samples with the same u and fresh noise.",
        "Each trial redraws the noise A; u and v are fixed unit vectors.",
    ],
    assemble: |settings| {
        Ok(Model::Denoising(Denoising {
            samples: settings.size("samples"),
            features: settings.size("features"),
            penalty: settings.number("mu").powi(2),
            train_signal: settings.number("train_signal"),
            test_signal: settings.number("test_signal"),
        }))
    },
};

/// A linear denoiser trained on `√t·uvᵀ + noise`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Denoising {
    /// Columns of the data.
    pub samples: usize,
    /// Rows of the data.
    pub features: usize,
    /// μ², on the summed loss.
    pub penalty: f64,
    /// t.
    pub train_signal: f64,
    /// s.
    pub test_signal: f64,
}

impl Denoising {
    pub(crate) fn tail_index(&self, quantity: &str) -> Option<f64> {
        (self.penalty == 0.0 && self.train_signal > 0.0 && quantity != "train_error")
            .then(|| inverse_gram_tail(self.samples, self.features))
    }
}
