//! A design in the eigenvectors of its kernel, where every ridge and every training time is a filter.

use ddcheck_linalg::{Matrix, dot};
use ddcheck_model::{Estimator, Regression};

use super::Response;
use crate::batch::Failure;

/// A risk that its test moments leave more uncertain than this share is not reported.
const LARGEST_BLUR: f64 = 1e-4;

/// The share of a mode's label that a fit leaves in the residual, and the dual coefficient that
/// it gives a unit label, for an `eigenvalue` of the kernel matrix.
pub(super) fn filter(model: &Regression, eigenvalue: f64) -> (f64, f64) {
    let samples = model.design.samples as f64;
    let curvature = eigenvalue / samples + model.ridge;
    let (left, done) = match model.estimator {
        Estimator::Minimiser => (0.0, 1.0),
        Estimator::Flow(time) => ((-time * curvature).exp(), -(-time * curvature).exp_m1()),
        Estimator::Descent { steps, step_size } if step_size * curvature < 1.0 => {
            let log = steps as f64 * (-step_size * curvature).ln_1p();
            (log.exp(), -log.exp_m1())
        }
        Estimator::Descent { steps, step_size } => {
            let left = (1.0 - step_size * curvature).powf(steps as f64);
            (left, 1.0 - left)
        }
    };
    ((model.ridge + left * eigenvalue / samples) / curvature, done / (samples * curvature))
}

/// The matrices of a [`Dual`](super::Dual), rotated.
pub(super) struct Modes {
    samples: usize,
    eigenvalues: Vec<f64>,
    /// The diagonals of the test moments, the labels' moments and the cross moments.
    diagonals: [Vec<f64>; 3],
    /// The first two, multiplied entry by entry.
    coupling: Matrix,
    energy: f64,
    /// The energy of the clean labels outside the modes.
    unfitted: f64,
    blur: f64,
}

impl Modes {
    /// `totals` are the energy of the target at one test point, and in all the samples.
    pub fn new(
        samples: usize,
        eigenvalues: Vec<f64>,
        [mut test, labels]: [Matrix; 2],
        cross: Vec<f64>,
        totals: (f64, f64),
        blur: f64,
    ) -> Self {
        let diagonals = [test.diagonal().collect(), labels.diagonal().collect(), cross];
        test.entries_mut().iter_mut().zip(labels.entries()).for_each(|(entry, factor)| *entry *= factor);
        let unfitted = if eigenvalues.len() == samples { 0.0 } else { totals.1 - labels.diagonal().sum::<f64>() };
        Self { samples, eigenvalues, diagonals, coupling: test, energy: totals.0, unfitted: unfitted.max(0.0), blur }
    }

    pub fn has_full_rank(&self) -> bool {
        self.eigenvalues.len() == self.samples
    }

    pub fn condition(&self) -> f64 {
        let sizes = || self.eigenvalues.iter().map(|value| value.abs());
        (sizes().fold(0.0, f64::max) / sizes().fold(f64::INFINITY, f64::min)).max(1.0)
    }

    pub fn measure(&self, model: &Regression) -> Result<[f64; 7], Failure> {
        let (remainders, gains): (Vec<f64>, Vec<f64>) = self.eigenvalues.iter().map(|&value| filter(model, value)).unzip();
        let ([test, labels, cross], noise) = (&self.diagonals, model.noise_variance + model.hidden_energy);
        let (samples, spare) = (self.samples as f64, (self.samples - gains.len()) as f64);
        let mut response = Response { bias: self.energy - 2.0 * dot(&gains, cross), overfit: 0.0 };
        let (mut residual, mut dual_norm, mut squared_norm) = (self.unfitted + spare * noise, 0.0, 0.0);
        for (mode, gain) in gains.iter().enumerate() {
            response.bias += gain * dot(self.coupling.column(mode), &gains);
            response.overfit += gain * gain * test[mode];
            residual += remainders[mode].powi(2) * (labels[mode] + noise);
            dual_norm += gain * gain * (labels[mode] + noise);
            squared_norm += gain * gain * (labels[mode] + noise) * self.eigenvalues[mode];
        }
        let gcv = if self.has_full_rank() && model.estimator == Estimator::Minimiser {
            samples * dual_norm / gains.iter().sum::<f64>().powi(2)
        } else {
            samples * residual / (spare + remainders.iter().sum::<f64>()).powi(2)
        };
        let quantities = response.quantities(model, [residual / samples, squared_norm, gcv]);
        require_sharp(self.blur * dual_norm, quantities[0], self.energy).map(|()| quantities)
    }
}

/// Fails where large coefficients turn round-off in the test moments into much of the risk.
pub(super) fn require_sharp(error: f64, risk: f64, energy: f64) -> Result<(), Failure> {
    if error > LARGEST_BLUR * risk + 1e-10 * energy {
        return Err(Failure::Numerical("the kernel is too ill-conditioned to give the risk; add a ridge".into()));
    }
    Ok(())
}
