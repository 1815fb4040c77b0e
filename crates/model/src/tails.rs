//! Which moments of a composed regression are infinite.

use crate::{Estimator, FeatureMap, Inputs, Regression, inverse_gram_tail};

/// An eigenvalue has a density, and a fit's squared error grows as its inverse squared distance from a pole.
const TAIL_OF_POLE: f64 = 0.5;

/// Which parts of the labels reach a quantity.
#[derive(Clone, Copy)]
pub(crate) struct Sources {
    /// The variance of the part that the inputs determine.
    pub signal: f64,
    /// The variance of the rest.
    pub noise: f64,
}

pub(crate) fn is_residual(quantity: &str) -> bool {
    matches!(quantity, "train_error" | "gcv")
}

impl Regression {
    pub(crate) fn sources(&self, quantity: &str) -> Sources {
        match quantity {
            "variance" => Sources { signal: 0.0, noise: self.noise_variance },
            "bias" => Sources { signal: self.design.energy(), noise: self.hidden_energy },
            _ => Sources { signal: self.design.energy(), noise: self.hidden_energy + self.noise_variance },
        }
    }

    pub(crate) fn tail_index(&self, quantity: &str) -> Option<f64> {
        match self.estimator {
            Estimator::Minimiser => self.tail_of_inverse(quantity),
            Estimator::Descent { steps, step_size } if step_size > 0.0 => self.tail_of_steps(quantity, steps),
            Estimator::Flow(time) if time > 0.0 => None,
            _ => self.tail_of_steps(quantity, 0),
        }
    }

    /// The minimiser inverts the Gram matrix plus the ridge, which may be nearly singular.
    fn tail_of_inverse(&self, quantity: &str) -> Option<f64> {
        let Sources { signal, noise } = self.sources(quantity);
        let samples = self.design.samples;
        let features = self.design.features();
        // These inputs leave the Gram matrix finitely many values, and so no infinite moment.
        let is_discrete = match self.design.inputs {
            Inputs::Rademacher => true,
            Inputs::Sphere => samples == 1 || features == 1,
            _ => false,
        };
        if is_discrete && self.design.map.width().is_none() || self.ridge > 0.0 {
            return None;
        }
        if self.ridge < 0.0 {
            return (signal + noise > 0.0).then_some(TAIL_OF_POLE);
        }
        let (columns, misses_target) = match self.design.map {
            FeatureMap::Identity => (features, false),
            FeatureMap::Projection(width) => (width.min(features), width < features && signal > 0.0),
            FeatureMap::Activation(..) | FeatureMap::Kernel(_) => return None,
        };
        // The power counts the conditions that make a matrix singular, so any law with a density has it.
        let amplifies = !is_residual(quantity) && (misses_target || noise > 0.0);
        amplifies.then(|| inverse_gram_tail(samples, columns))
    }

    /// After k steps the weights are a polynomial in the inputs, of degree 2k for the target's part
    /// and 2k − 1 for the noise's. Student inputs have moments only below their degrees of freedom.
    fn tail_of_steps(&self, quantity: &str, steps: usize) -> Option<f64> {
        let (Inputs::Student(freedom) | Inputs::Elliptical(freedom)) = self.design.inputs else { return None };
        let Sources { signal, noise } = self.sources(quantity);
        let of_target = match quantity {
            "train_error" => 2.0 * steps as f64 + 1.0,
            // Its denominator grows as the residual of the noise does.
            "gcv" => 1.0,
            _ => 2.0 * steps as f64,
        };
        let degree = if signal > 0.0 { of_target } else { of_target - 1.0 };
        (signal + noise > 0.0 && degree > 0.0).then(|| freedom / (2.0 * degree))
    }
}
