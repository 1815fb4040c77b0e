//! Regression on rows drawn from a table.

use std::sync::Arc;

use ddcheck_linalg::Matrix;

use crate::family::Settings;
use crate::{Fallback, Family, Invalid, Key, Kind, Model};

pub(crate) const FAMILY: Family = Family {
    name: "table",
    summary: "Least squares or ridge on some rows of a table, scored on all the other rows.",
    keys: &[
        Key::new("inputs", Kind::Array, Fallback::Required, "the table, such as the `X` of [data]"),
        Key::new("labels", Kind::Array, Fallback::Required, "one label per row, such as `y`"),
        Key::size("samples", 1, "n, the rows to train on"),
        Key::optional("features", Kind::Size(1), "p, the columns to use; all of them if left out"),
        Key::choice("columns", &["first", "random"], "which p columns those are"),
        Key::new(
            "noise_columns",
            Kind::Size(0),
            Fallback::Number(0.0),
            "columns of N(0, 1) that follow the table's own",
        ),
        Key::amount("ridge", 0.0, "λ in ‖y − Xw‖²/n + λ‖w‖²; 0 gives the minimum-norm fit"),
        Key::choice("intercept", &["no", "yes"], "centres columns and labels on the training rows"),
    ],
    quantities: &[
        ("test_error", "the mean squared error on the other rows"),
        ("test_absolute_error", "the mean absolute error there"),
        ("train_error", "the mean squared error on the training rows"),
        ("squared_norm", "‖w‖², without the intercept"),
        ("gcv", "generalised cross-validation: the estimate of the test error from the training rows alone"),
        ("leave_one_out", "the mean squared error of predicting each training row from the others"),
    ],
    conventions: &[
        "n is the number of training rows and p of columns. Errors are against the table's labels, noise included.",
        "The ridge λ is on the mean loss. An intercept is found by centring, so it is outside the penalty and the norm.",
        "Without ridge the fit has minimum norm, with singular values cut at max(n, p)·ε of the largest.",
        "Each trial redraws the rows without replacement, and any random columns and noise columns.",
    ],
    assemble,
};

/// A fit to some rows and columns of a table.
#[derive(Debug, Clone, PartialEq)]
pub struct Table {
    /// The table.
    pub inputs: Arc<Matrix>,
    /// One column of labels.
    pub labels: Arc<Matrix>,
    /// The training rows.
    pub samples: usize,
    /// The columns used.
    pub features: usize,
    /// Whether they are drawn at random, rather than being the first.
    pub random_columns: bool,
    /// The columns of noise that follow the table's own.
    pub noise_columns: usize,
    /// The penalty on the mean loss.
    pub ridge: f64,
    /// Whether the fit has an intercept.
    pub intercept: bool,
}

/// Two arrays with one row per example.
pub(crate) fn examples(settings: &Settings, keys: [&'static str; 2]) -> Result<[Arc<Matrix>; 2], Invalid> {
    let array = |key| settings.array(key).cloned().ok_or_else(|| Invalid::new(key, "is missing"));
    let (inputs, labels) = (array(keys[0])?, array(keys[1])?);
    if labels.rows() != inputs.rows() {
        let complaint = format!("has {} rows, but `{}` has {}", labels.rows(), keys[0], inputs.rows());
        return Err(Invalid::new(keys[1], complaint));
    }
    Ok([inputs, labels])
}

fn assemble(settings: &Settings) -> Result<Model, Invalid> {
    let [inputs, labels] = examples(settings, ["inputs", "labels"])?;
    let (samples, noise_columns) = (settings.size("samples"), settings.size("noise_columns"));
    let columns = inputs.columns() + noise_columns;
    let features = settings.optional("features").map_or(columns, |features| features as usize);
    if labels.columns() != 1 {
        return Err(Invalid::new("labels", "must be a vector"));
    }
    if samples >= inputs.rows() {
        return Err(Invalid::new(
            "samples",
            format!("is {samples}, which leaves none of the {} rows to test on", inputs.rows()),
        ));
    }
    if features > columns {
        return Err(Invalid::new("features", format!("is {features}, but there are only {columns} columns")));
    }
    Ok(Model::Table(Table {
        inputs,
        labels,
        samples,
        features,
        random_columns: settings.size("columns") == 1,
        noise_columns,
        ridge: settings.number("ridge"),
        intercept: settings.size("intercept") == 1,
    }))
}
