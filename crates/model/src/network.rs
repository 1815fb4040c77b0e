//! A ReLU network with one hidden layer, trained by gradient descent.

use std::sync::Arc;

use ddcheck_linalg::Matrix;

use crate::family::Settings;
use crate::table::examples;
use crate::{Fallback, Family, Invalid, Key, Kind, Model};

/// The side of a convolution's window.
pub const WINDOW: usize = 3;

pub(crate) const FAMILY: Family = Family {
    name: "network",
    summary: "A network with one hidden ReLU layer, dense or convolutional, is trained on some rows of a table by \
              full-batch gradient descent on half the mean squared error, in single precision.",
    keys: &[
        Key::new("inputs", Kind::Array, Fallback::Required, "one row per example, such as the `X` of [data]"),
        Key::new("labels", Kind::Array, Fallback::Required, "a vector, or one column per output; classes are one-hot"),
        Key::new("test_inputs", Kind::Array, Fallback::Required, "the examples to test on"),
        Key::new("test_labels", Kind::Array, Fallback::Required, "their labels, which get no noise"),
        Key::size("samples", 1, "n, the rows to train on"),
        Key::new("label_noise", Kind::Fraction, Fallback::Number(0.0), "the share of them that move to another class"),
        Key::amount("noise_variance", 0.0, "the variance of Gaussian noise on each of their labels"),
        Key::choice(
            "layer",
            &["dense", "convolution"],
            "the latter slides a 3 × 3 window over square images, without padding",
        ),
        Key::size("width", 1, "the hidden units, or the channels of a convolution"),
        Key::choice("biases", &["yes", "no"], "in both layers; they start at 0"),
        Key::amount("gain", 1.0, "the first weights start as N(0, gain²/fan-in)"),
        Key::choice(
            "output_weights",
            &["zero", "mirrored"],
            "how they start; the latter pairs the units, with equal first weights and opposite N(0, 1) output weights",
        ),
        Key::amount("output_scale", 1.0, "a fixed factor on the hidden layer's output, such as 1/√width"),
        Key::size("steps", 0, "the steps of training"),
        Key::new("step_size", Kind::Amount, Fallback::Required, "η"),
        Key::new("momentum", Kind::Fraction, Fallback::Number(0.0), "μ in v ← μv + gradient + decay·θ, θ ← θ − ηv"),
        Key::amount("weight_decay", 0.0, "that decay"),
        Key::amount("goal", 0.01, "the training error that `steps_to_goal` waits for"),
    ],
    quantities: &[
        ("test_error", "the mean squared error on the test examples, summed over the outputs"),
        ("train_error", "the same on the training examples, against their noisy labels"),
        (
            "test_mistakes",
            "the share of test examples whose largest output is not their class; for one output, its sign",
        ),
        ("train_mistakes", "the same on the training examples"),
        ("prediction", "the first output at the first test example"),
        ("steps_to_goal", "the steps until the training error is at most `goal`; infinite if `steps` are too few"),
    ],
    conventions: &[
        "n is the number of training examples. Either way of starting makes the network's first prediction 0.",
        "Draws are paired: a larger training set contains a smaller one, and a wider layer starts from a narrower one.",
        "Each trial redraws the rows without replacement, the noise on their labels, and the first weights.",
    ],
    assemble,
};

/// Everything about a training run but its length.
#[derive(Debug, Clone, PartialEq)]
pub struct Training {
    /// The rows to train on.
    pub samples: usize,
    /// The share of labels moved to another class.
    pub label_noise: f64,
    /// The variance of additive label noise.
    pub noise_variance: f64,
    /// For a convolution, the side of the images.
    pub image_side: Option<usize>,
    /// Hidden units or channels.
    pub width: usize,
    /// Whether the layers have biases.
    pub biases: bool,
    /// The scale of the first weights.
    pub gain: f64,
    /// Whether the units start in cancelling pairs, rather than with output weights of zero.
    pub is_mirrored: bool,
    /// A fixed factor on the hidden layer's output.
    pub output_scale: f64,
    /// η.
    pub step_size: f64,
    /// μ.
    pub momentum: f64,
    /// The weight decay.
    pub weight_decay: f64,
    /// The training error to wait for.
    pub goal: f64,
}

/// A network after some steps of training.
#[derive(Debug, Clone, PartialEq)]
pub struct Network {
    /// The inputs and labels from which training sets are drawn.
    pub pool: [Arc<Matrix>; 2],
    /// Those to test on.
    pub test: [Arc<Matrix>; 2],
    /// How it is trained.
    pub training: Training,
    /// For how long.
    pub steps: usize,
}

fn assemble(settings: &Settings) -> Result<Model, Invalid> {
    let (pool, test) = (examples(settings, ["inputs", "labels"])?, examples(settings, ["test_inputs", "test_labels"])?);
    let (rows, columns) = (pool[0].rows(), pool[0].columns());
    let training = Training {
        samples: settings.size("samples"),
        label_noise: settings.number("label_noise"),
        noise_variance: settings.number("noise_variance"),
        image_side: (settings.size("layer") == 1).then(|| columns.isqrt()),
        width: settings.size("width"),
        biases: settings.size("biases") == 0,
        gain: settings.number("gain"),
        is_mirrored: settings.size("output_weights") == 1,
        output_scale: settings.number("output_scale"),
        step_size: settings.number("step_size"),
        momentum: settings.number("momentum"),
        weight_decay: settings.number("weight_decay"),
        goal: settings.number("goal"),
    };
    let faults = [
        (test[0].columns() != columns, "test_inputs", format!("must have the {columns} columns of `inputs`")),
        (
            test[1].columns() != pool[1].columns(),
            "test_labels",
            format!("must have the {} columns of `labels`", pool[1].columns()),
        ),
        (training.samples > rows, "samples", format!("is {}, but there are only {rows} rows", training.samples)),
        (training.label_noise > 0.0 && pool[1].columns() < 2, "label_noise", "needs one-hot labels".into()),
        (training.is_mirrored && training.width % 2 == 1, "width", "must be even for mirrored weights".into()),
        (
            training.image_side.is_some_and(|side| side * side != columns || side < WINDOW),
            "layer",
            format!("needs square images of at least {WINDOW} × {WINDOW} pixels, but `inputs` has {columns} columns"),
        ),
    ];
    match faults.into_iter().find(|(holds, ..)| *holds) {
        Some((_, key, complaint)) => Err(Invalid::new(key, complaint)),
        None => Ok(Model::Network(Network { pool, test, training, steps: settings.size("steps") })),
    }
}
