//! Fits that diverge on rare designs.
//!
//! Descent multiplies the error along an eigenvalue s by |1 − η(s + λ)| at each step. Where that
//! exceeds 1 on one design in a million, a thousand steps put nearly all of the mean on designs that
//! no trial meets. The trials then look tame, so only the model can tell.

use std::fmt;
use std::iter::successors;

use crate::tails::{Sources, is_residual};
use crate::{Estimator, FeatureMap, Inputs, Regression};

/// The rarity, or minus the log chance, of a design that the fewest trials meet once.
const FIRST_UNSEEN: f64 = 5.5;
/// While values grow more slowly than chance^(−1/this), they have this many moments, and the
/// skewness of the trials is a fair warning of the rest.
const MOMENTS: f64 = 3.0;

/// Why a fit diverges on some designs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Divergence {
    /// Their largest eigenvalue is too large for the step size.
    LongStep,
    /// They have an eigenvalue at or below minus the ridge.
    NegativeRidge,
}

impl fmt::Display for Divergence {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (cause, remedy) = match self {
            Self::LongStep => ("descent diverges", "take fewer or smaller steps, or use `time` for gradient flow"),
            Self::NegativeRidge => ("the negative ridge makes the fit diverge", "or raise the `ridge`"),
        };
        write!(
            formatter,
            "heavy tail: {cause} on designs that are too rare for the trials to meet, and those may dominate the \
             mean; check the median, {remedy}"
        )
    }
}

/// ln(Σ exp(term)), without overflow.
fn log_sum(terms: &[f64]) -> f64 {
    let largest = terms.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    if largest.is_finite() {
        largest + terms.iter().map(|term| (term - largest).exp()).sum::<f64>().ln()
    } else {
        largest
    }
}

impl Regression {
    /// The logarithm of the factor by which training multiplies the squared error along an eigenvalue.
    fn log_growth(&self, eigenvalue: f64) -> f64 {
        let curvature = eigenvalue + self.ridge;
        match self.estimator {
            Estimator::Descent { steps: 0, .. } | Estimator::Minimiser => 0.0,
            Estimator::Descent { steps, step_size } => 2.0 * steps as f64 * (1.0 - step_size * curvature).abs().ln(),
            Estimator::Flow(time) => -2.0 * time * curvature,
        }
    }

    /// The logarithm of what one mode's error is worth before it grows, over a low estimate of the
    /// quantity on a typical design.
    fn log_leverage(&self, quantity: &str) -> f64 {
        let Sources { signal, noise } = self.sources(quantity);
        let samples = self.design.samples as f64;
        let covariance = self.design.covariance(0.0);
        let mode = signal / covariance.directions() + noise / samples;
        // Two eigenvalues inside the bulk stand for it: halfway from its centre to each edge.
        let centre = covariance.top + covariance.trace / samples;
        let offset = (covariance.top * covariance.trace / samples).sqrt();
        let unfitted = [centre - offset, centre + offset].map(|eigenvalue| mode.ln() + self.log_growth(eigenvalue));
        // Where the spectrum's edge is known exactly, what diverges there does so in every trial.
        let design = &self.design;
        let has_known_edge = design.inputs == Inputs::Gaussian && design.map == FeatureMap::Identity;
        let at_edge = match has_known_edge && design.groups.len() == 1 {
            true => mode.ln() + self.log_growth(design.largest_eigenvalue(0.0)),
            false => f64::NEG_INFINITY,
        };
        // What no amount of training removes.
        let columns = self.design.map.width().unwrap_or(self.design.features()) as f64;
        let lasting = match self.design.map {
            FeatureMap::Kernel(_) if is_residual(quantity) => 0.0,
            _ if is_residual(quantity) => noise * (1.0 - columns / samples).max(0.0),
            _ => noise / samples + signal * (1.0 - samples / covariance.directions()).max(0.0),
        };
        mode.ln() - log_sum(&[unfitted[0], unfitted[1], at_edge, lasting.ln()])
    }

    pub(crate) fn rare_divergence(&self, quantity: &str, share: f64) -> Option<Divergence> {
        let Sources { signal, noise } = self.sources(quantity);
        if signal + noise == 0.0 {
            return None;
        }
        let duration = match self.estimator {
            // Inputs of ±1 miss the pole, but by so little that their mean is as far from the trials.
            Estimator::Minimiser => {
                let has_pole = self.ridge < 0.0 && self.design.inputs == Inputs::Rademacher;
                return has_pole.then_some(Divergence::NegativeRidge);
            }
            Estimator::Flow(_) if self.ridge >= 0.0 => return None,
            Estimator::Flow(time) => -time * self.ridge,
            Estimator::Descent { steps, .. } => steps as f64,
        };
        let log_leverage = self.log_leverage(quantity);
        let dominates = |rarity: f64, eigenvalue: f64| {
            let log_growth = self.log_growth(eigenvalue);
            let log_ratio = log_growth + log_leverage;
            log_growth > 0.0 && log_ratio > rarity / MOMENTS && log_ratio - rarity > share.ln()
        };
        // Growth is a power of the eigenvalue, of a degree that the duration sets, and soon loses to the chance.
        let last = (64.0 * (duration + 10.0)).min(1e15);
        let mut rarities = successors(Some(FIRST_UNSEEN), |rarity| Some(1.2 * rarity).filter(|next| *next < last));
        rarities.find_map(|rarity| {
            if self.ridge < 0.0 && dominates(rarity, self.design.smallest_eigenvalue(rarity).min(-self.ridge)) {
                return Some(Divergence::NegativeRidge);
            }
            let takes_steps = matches!(self.estimator, Estimator::Descent { .. });
            (takes_steps && dominates(rarity, self.design.largest_eigenvalue(rarity))).then_some(Divergence::LongStep)
        })
    }
}
