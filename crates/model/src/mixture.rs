//! The mixture of Li and Sonthalia: an isotropic cloud and a line.

use crate::family::whole;
use crate::{Fallback, Family, Invalid, Key, Kind, Model, inverse_gram_tail};

pub(crate) const FAMILY: Family = Family {
    name: "mixture",
    summary: "Minimum-norm least squares when a share π of the rows is N(0, I/d) and the rest are N(0, 1) multiples \
              of one unit vector z.",
    keys: &[
        Key::size("samples", 1, "n"),
        Key::size("features", 2, "d"),
        Key {
            name: "isotropic_fraction",
            kind: Kind::Fraction,
            fallback: Fallback::Required,
            meaning: "π; with a fixed count, πn must be whole",
        },
        Key::amount("noise_variance", 1.0, "σ²"),
        Key {
            name: "signal_energy",
            kind: Kind::Amount,
            fallback: Fallback::SameAs("features"),
            meaning: "the squared norm of β off the line",
        },
        Key::amount("line_signal_energy", 0.0, "(β·z)²; it matters only when no row lies on the line"),
        Key::choice("count", &["fixed", "binomial"], "exactly πn isotropic rows, or each row with probability π"),
    ],
    quantities: &[
        ("risk", "(π/d)‖w − β‖² + (1 − π)((w − β)·z)², the excess risk on the same mixture"),
        ("bias", "the risk of the same fit to labels without noise"),
        ("variance", "the mean of risk − bias over the noise, given X"),
        ("train_error", "‖y − Xw‖²/n"),
    ],
    conventions: &[
        "n is the number of samples and d the number of features. Isotropic rows have covariance I/d, and ‖z‖ = 1.",
        "Risk is the excess risk at a test point from the same mixture. Bias and variance are conditional on X.",
        "The fit has minimum norm, no ridge and no intercept, with singular values cut at 1e-11 of the largest.",
        "Each trial redraws X and the noise; β and z are fixed.",
    ],
    assemble: |settings| {
        let (samples, isotropic_fraction) = (settings.size("samples"), settings.number("isotropic_fraction"));
        let rows = isotropic_fraction * samples as f64;
        let not_whole = || Invalid {
            key: "isotropic_fraction",
            complaint: format!("times `samples` must be a whole number of rows, but is {}", (rows * 1e9).round() / 1e9),
            not_whole: true,
        };
        Ok(Model::Mixture(Mixture {
            samples,
            features: settings.size("features"),
            isotropic_fraction,
            isotropic_rows: if settings.size("count") == 0 { Some(whole(rows).ok_or_else(not_whole)?) } else { None },
            noise_variance: settings.number("noise_variance"),
            signal_energy: settings.number("signal_energy"),
            line_signal_energy: settings.number("line_signal_energy"),
        }))
    },
};

/// Regression on rows that are `N(0, I/d)` or lie on a line.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Mixture {
    /// Rows of `X`.
    pub samples: usize,
    /// Columns of `X`.
    pub features: usize,
    /// π.
    pub isotropic_fraction: f64,
    /// πn, or `None` when each row picks its component at random.
    pub isotropic_rows: Option<usize>,
    /// σ².
    pub noise_variance: f64,
    /// The squared norm of β off the line.
    pub signal_energy: f64,
    /// The squared norm of β along the line.
    pub line_signal_energy: f64,
}

impl Mixture {
    pub(crate) fn tail_index(&self, quantity: &str) -> Option<f64> {
        if self.noise_variance == 0.0 || !matches!(quantity, "risk" | "variance") {
            return None;
        }
        let with_rows = |isotropic: usize| {
            if isotropic == self.samples {
                return inverse_gram_tail(isotropic, self.features);
            }
            let along_line = (self.samples - isotropic.min(self.features - 1)) as f64 / 2.0;
            if isotropic == 0 { along_line } else { along_line.min(inverse_gram_tail(isotropic, self.features - 1)) }
        };
        Some(match self.isotropic_rows {
            Some(rows) => with_rows(rows),
            None if self.isotropic_fraction == 0.0 => with_rows(0),
            None if self.isotropic_fraction == 1.0 => with_rows(self.samples),
            // Every count occurs, however rarely, and the worst sets the tail.
            None => with_rows((self.features - 1).min(self.samples - 1)),
        })
    }
}
