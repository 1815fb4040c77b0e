//! Binary classification of Gaussian inputs with logistic labels.

use crate::{Family, Key, Model};

pub(crate) const FAMILY: Family = Family {
    name: "logistic",
    summary: "Inputs x ~ N(0, I) get the label 1 with chance sigmoid(s·x₁ + h·w), for an unobserved w ~ N(0, 1), and \
              else −1. The classifier is where gradient descent on the logistic loss leads: the maximum-likelihood \
              fit, or the maximum margin if the samples are separable.",
    keys: &[
        Key::size("samples", 1, "n"),
        Key::size("features", 1, "d"),
        Key::amount("signal", 1.0, "s, the norm of the visible signal"),
        Key::amount("hidden_signal", 0.0, "h, the norm of the rest"),
    ],
    quantities: &[
        ("separable", "1 if a plane through the origin separates the samples, and else 0"),
        ("margin", "the largest distance that such a plane can keep from them, or 0"),
        ("test_error", "the chance of a wrong label at a fresh input"),
        ("train_error", "the share of wrong labels among the samples"),
    ],
    conventions: &[
        "n is the number of samples and d the number of features. Inputs are not scaled by 1/√d. There is no intercept.",
        "Each trial redraws the inputs and their labels.",
    ],
    assemble: |settings| {
        Ok(Model::Logistic(Logistic {
            samples: settings.size("samples"),
            features: settings.size("features"),
            signal: settings.number("signal"),
            hidden_signal: settings.number("hidden_signal"),
        }))
    },
};

/// Labels with `P(y = 1) = sigmoid(signal·x₁ + hidden_signal·w)`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Logistic {
    /// n.
    pub samples: usize,
    /// d.
    pub features: usize,
    /// The norm of the visible signal.
    pub signal: f64,
    /// The norm of the hidden one.
    pub hidden_signal: f64,
}
