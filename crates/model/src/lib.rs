//! What ddcheck can simulate: validated descriptions, with no randomness and no risk formula.

mod aliasing;
mod denoising;
mod divergence;
mod extremes;
mod family;
mod function;
mod linear;
mod logistic;
mod mixture;
mod network;
mod regression;
mod table;
mod tails;

pub use aliasing::{Aliasing, Basis, Nodes};
pub use denoising::Denoising;
pub use divergence::Divergence;
pub use family::{Fallback, Family, Invalid, Key, Kind, Setting};
pub use function::Function;
pub use linear::Linear;
pub use logistic::Logistic;
pub use mixture::Mixture;
pub use network::{Network, Training, WINDOW};
pub use regression::{Design, Estimator, FeatureMap, Group, Inputs, Regression};
pub use table::Table;

/// Every built-in model, as a claim file names it.
pub const FAMILIES: [&Family; 8] = [
    &linear::FAMILY,
    &regression::FAMILY,
    &table::FAMILY,
    &logistic::FAMILY,
    &network::FAMILY,
    &mixture::FAMILY,
    &denoising::FAMILY,
    &aliasing::FAMILY,
];

/// One model at one size.
#[derive(Debug, Clone, PartialEq)]
pub enum Model {
    /// Isotropic Gaussian regression.
    Linear(Linear),
    /// Regression composed of an input law, a spectrum, a target, a feature map and an estimator.
    Regression(Regression),
    /// Regression on rows drawn from a table.
    Table(Table),
    /// Classification of Gaussian inputs.
    Logistic(Logistic),
    /// A trained network.
    Network(Network),
    /// Regression on a mixture of a cloud and a line.
    Mixture(Mixture),
    /// Ridge denoising of a rank-one signal.
    Denoising(Denoising),
    /// A fit that leaves basis functions out.
    Aliasing(Aliasing),
}

impl Model {
    /// The family that it belongs to.
    pub fn family(&self) -> &'static Family {
        match self {
            Model::Linear(_) => &linear::FAMILY,
            Model::Regression(_) => &regression::FAMILY,
            Model::Table(_) => &table::FAMILY,
            Model::Logistic(_) => &logistic::FAMILY,
            Model::Network(_) => &network::FAMILY,
            Model::Mixture(_) => &mixture::FAMILY,
            Model::Denoising(_) => &denoising::FAMILY,
            Model::Aliasing(_) => &aliasing::FAMILY,
        }
    }

    /// How many numbers describe it, beyond a few and the arrays that it shares.
    pub fn entries(&self) -> usize {
        if let Model::Regression(model) = self { size_of_val(&model.design.groups[..]) / size_of::<f64>() } else { 0 }
    }

    /// The order from which the moments of `quantity` are infinite, where that is known.
    pub fn tail_index(&self, quantity: &str) -> Option<f64> {
        match self {
            Model::Linear(model) => model.tail_index(quantity),
            Model::Regression(model) => model.tail_index(quantity),
            Model::Table(_) | Model::Logistic(_) | Model::Network(_) => None,
            Model::Mixture(model) => model.tail_index(quantity),
            Model::Denoising(model) => model.tail_index(quantity),
            Model::Aliasing(model) => model.tail_index(quantity),
        }
    }

    /// How the fit diverges on designs that trials would not meet, if those may add more than
    /// `share` of its typical value to the mean of `quantity`.
    pub fn rare_divergence(&self, quantity: &str, share: f64) -> Option<Divergence> {
        if let Model::Regression(model) = self { model.rare_divergence(quantity, share) } else { None }
    }
}

/// The tail index of the inverse Gram matrix of a Gaussian design.
fn inverse_gram_tail(rows: usize, columns: usize) -> f64 {
    (rows.abs_diff(columns) + 1) as f64 / 2.0
}
