//! A design in the eigenvectors of its kernel, where every ridge and every training time is a filter.

use ddcheck_linalg::{Matrix, dot};
use ddcheck_model::{Estimator, Regression};

use super::Response;

/// A risk that its test moments leave more uncertain than this share is not reported.
const LARGEST_BLUR: f64 = 1e-4;

/// For each eigenvalue of the kernel matrix: the share of that mode's label that a fit leaves in
/// the residual, and the dual coefficient that it gives a unit label.
pub(super) fn filter(model: &Regression, eigenvalues: &[f64]) -> (Vec<f64>, Vec<f64>) {
    let (samples, penalty) = (model.design.samples as f64, model.design.samples as f64 * model.ridge);
    let mut gains: Vec<f64> = eigenvalues.iter().map(|eigenvalue| (eigenvalue + penalty).recip()).collect();
    let mut remainders: Vec<f64> = gains.iter().map(|gain| penalty * gain).collect();
    let (rate, steps) = match model.estimator {
        Estimator::Minimiser => return (remainders, gains),
        Estimator::Flow(time) => (time / samples, None),
        Estimator::Descent { steps, step_size } => (step_size / samples, Some(steps as f64)),
    };
    // The way left to the minimiser and the way done, each with all its digits.
    let decay = |log: f64| if log < -0.01 { (log.exp(), 1.0 - log.exp()) } else { (1.0 + log.exp_m1(), -log.exp_m1()) };
    for ((eigenvalue, remainder), gain) in eigenvalues.iter().zip(&mut remainders).zip(&mut gains) {
        let (left, done) = match (rate * (eigenvalue + penalty), steps) {
            (speed, None) => decay(-speed),
            (speed @ ..1.0, Some(steps)) => decay(steps * (-speed).ln_1p()),
            (speed, Some(steps)) => ((1.0 - speed).powf(steps), 1.0 - (1.0 - speed).powf(steps)),
        };
        *remainder += left * eigenvalue * *gain;
        *gain *= done;
    }
    (remainders, gains)
}

/// The matrices of a [`Dual`](super::dual::Dual), rotated.
pub(super) struct Modes {
    samples: usize,
    eigenvalues: Vec<f64>,
    /// The diagonals of the test moments, the labels' moments and the cross moments.
    diagonals: [Vec<f64>; 3],
    /// The first two, multiplied entry by entry, unless the second is diagonal.
    coupling: Option<Matrix>,
    energy: f64,
    /// The energy of the clean labels outside the modes.
    unfitted: f64,
    blur: f64,
    /// Known if the modes and the null space together span the target.
    split: Option<Split>,
}

/// How a linear target divides between the null space and the modes.
#[derive(Clone, Copy)]
struct Split {
    /// The share of its energy in the null space.
    lost: f64,
    /// The energy in the modes, over its mean for a target of any direction.
    seen: f64,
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
        Self {
            samples,
            eigenvalues,
            diagonals,
            coupling: Some(test),
            energy: totals.0,
            unfitted: unfitted.max(0.0),
            blur,
            split: None,
        }
    }

    /// For a β whose entries all have this mean square.
    pub fn uncoupled(samples: usize, eigenvalues: Vec<f64>, test: Vec<f64>, squared_weight: f64, energy: f64) -> Self {
        let [labels, cross] =
            [&eigenvalues, &test].map(|values| values.iter().map(|value| squared_weight * value).collect());
        Self {
            samples,
            eigenvalues,
            diagonals: [test, labels, cross],
            coupling: None,
            energy,
            unfitted: 0.0,
            blur: 0.0,
            split: None,
        }
    }

    /// Notes that a linear target has this many coordinates. With as many modes, its bias is a sum of
    /// what each leaves unfitted, which keeps its digits however small it is.
    pub fn of_linear_target(self, features: usize) -> Self {
        if self.eigenvalues.len() == features { self.with_null_share(0.0, features) } else { self }
    }

    /// Notes the share of a linear target that this draw of an isotropic design leaves in its null space.
    pub fn with_null_share(self, lost: f64, features: usize) -> Self {
        let seen = (1.0 - lost) * features as f64 / self.eigenvalues.len() as f64;
        Self { split: Some(Split { lost, seen }), unfitted: 0.0, ..self }
    }

    pub fn has_full_rank(&self) -> bool {
        self.eigenvalues.len() == self.samples
    }

    pub fn condition(&self) -> f64 {
        let sizes = || self.eigenvalues.iter().map(|value| value.abs());
        (sizes().fold(0.0, f64::max) / sizes().fold(f64::INFINITY, f64::min)).max(1.0)
    }

    pub fn measure(&self, model: &Regression) -> Result<[f64; 7], String> {
        let [test, labels, cross] = &self.diagonals;
        let (samples, spare) = (self.samples as f64, (self.samples - labels.len()) as f64);
        let ((remainders, gains), ones) = (filter(model, &self.eigenvalues), vec![1.0; labels.len()]);
        let times = |left: &[f64], right: &[f64]| left.iter().zip(right).map(|(x, y)| x * y).collect::<Vec<_>>();
        let of_labels = |weights: &[f64]| [dot(weights, labels), dot(weights, &ones)];
        let (squares, left) = (times(&gains, &gains), of_labels(&times(&remainders, &remainders)));
        let dual_norm = of_labels(&squares);
        let residual = [self.unfitted + left[0], spare + left[1]];
        let mut squared_norm = of_labels(&times(&squares, &self.eigenvalues));
        squared_norm[0] *= self.split.map_or(1.0, |split| split.seen);
        let energy_of = |gains: &[f64]| {
            let coupled = |coupling: &Matrix| {
                (0..gains.len())
                    .map(|mode| 2.0 * gains[mode] * dot(&coupling.column(mode)[..mode], &gains[..mode]))
                    .sum()
            };
            dot(&times(gains, test), &times(gains, labels)) + self.coupling.as_ref().map_or(0.0, coupled)
        };
        let bias = match self.split {
            Some(Split { lost, seen }) => {
                let missed: Vec<f64> =
                    remainders.iter().zip(&self.eigenvalues).map(|(left, value)| left / value).collect();
                lost * self.energy + seen * energy_of(&missed)
            }
            None => self.energy - 2.0 * dot(&gains, cross) + energy_of(&gains),
        };
        let risk = [bias, dot(&squares, test)];
        // Where the fit can interpolate, the ridge cancels from GCV and may be zero.
        let (squares, freedom) = match self.has_full_rank() && model.estimator == Estimator::Minimiser {
            true => (dual_norm, dot(&gains, &ones)),
            false => (residual, spare + dot(&remainders, &ones)),
        };
        let response = Response {
            risk,
            train_error: residual.map(|residual| residual / samples),
            squared_norm,
            gcv: squares.map(|squares| samples * squares / (freedom * freedom)),
        };
        let (quantities, noise) = (response.quantities(model), model.noise_variance + model.hidden_energy);
        require_sharp(self.blur * (dual_norm[0] + noise * dual_norm[1]), quantities[0], self.energy)
            .map(|()| quantities)
    }
}

/// Fails where large coefficients turn round-off in the test moments into much of the risk.
pub(super) fn require_sharp(error: f64, risk: f64, energy: f64) -> Result<(), String> {
    if error > LARGEST_BLUR * risk + 1e-10 * energy {
        return Err("the kernel is too ill-conditioned to give the risk; add a ridge".into());
    }
    Ok(())
}
