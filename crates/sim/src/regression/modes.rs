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
        let (remainders, gains): (Vec<f64>, Vec<f64>) =
            self.eigenvalues.iter().map(|&value| filter(model, value)).unzip();
        let [test, labels, cross] = &self.diagonals;
        let (samples, spare) = (self.samples as f64, (self.samples - gains.len()) as f64);
        let of_labels = |weight: &dyn Fn(usize) -> f64| {
            (0..gains.len())
                .fold([0.0; 2], |[clean, noisy], mode| [clean + weight(mode) * labels[mode], noisy + weight(mode)])
        };
        let (dual_norm, left) = (of_labels(&|mode| gains[mode].powi(2)), of_labels(&|mode| remainders[mode].powi(2)));
        let residual = [self.unfitted + left[0], spare + left[1]];
        let mut risk = [self.energy - 2.0 * dot(&gains, cross), 0.0];
        for (mode, gain) in gains.iter().enumerate() {
            risk[0] += gain * dot(self.coupling.column(mode), &gains);
            risk[1] += gain * gain * test[mode];
        }
        // Where the fit can interpolate, the ridge cancels from GCV and may be zero.
        let (squares, freedom) = match self.has_full_rank() && model.estimator == Estimator::Minimiser {
            true => (dual_norm, gains.iter().sum::<f64>()),
            false => (residual, spare + remainders.iter().sum::<f64>()),
        };
        let response = Response {
            risk,
            train_error: residual.map(|residual| residual / samples),
            squared_norm: of_labels(&|mode| gains[mode].powi(2) * self.eigenvalues[mode]),
            gcv: squares.map(|squares| samples * squares / (freedom * freedom)),
        };
        let (quantities, noise) = (response.quantities(model), model.noise_variance + model.hidden_energy);
        require_sharp(self.blur * (dual_norm[0] + noise * dual_norm[1]), quantities[0], self.energy)
            .map(|()| quantities)
    }
}

/// Fails where large coefficients turn round-off in the test moments into much of the risk.
pub(super) fn require_sharp(error: f64, risk: f64, energy: f64) -> Result<(), Failure> {
    if error > LARGEST_BLUR * risk + 1e-10 * energy {
        return Err(Failure::Numerical("the kernel is too ill-conditioned to give the risk; add a ridge".into()));
    }
    Ok(())
}
