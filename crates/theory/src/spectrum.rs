//! The risk of ridge regression at large sizes, for any covariance spectrum and target.
//!
//! One number, the effective ridge κ, decides everything. With `L = s/(s + κ)` for an eigenvalue
//! `s`, the degrees of freedom are `df = Σ L`, and κ solves `κ·(1 − df/n)·(1 − df/p) = λ`. Next to
//! the pole both brackets are tiny, so no step here finds them by subtracting from 1.

use nalgebra::DMatrix;

/// The root is sought within this many e-foldings below its upper bound.
const LOG_RANGE: f64 = 690.0;

/// An eigenspace of the covariance.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Group {
    /// Its eigenvalue. At zero, the model cannot see this part of the target.
    pub eigenvalue: f64,
    /// Its dimension, which need not be whole.
    pub count: f64,
    /// The variance of the target's part in it.
    pub energy: f64,
}

/// Ridge regression on `samples` inputs, or on `width` random projections of them.
#[derive(Debug, Clone, Copy)]
pub struct Problem<'a> {
    /// The spectrum and the target.
    pub groups: &'a [Group],
    /// The trace of a further, flat tail of infinitely many vanishing eigenvalues.
    pub tail: f64,
    /// n.
    pub samples: f64,
    /// p, infinite when the inputs are used as they are.
    pub width: f64,
    /// λ, on the mean loss.
    pub ridge: f64,
    /// σ².
    pub noise_variance: f64,
}

/// The large-size equivalents of a fit. At a pole, those that diverge are infinite.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Prediction {
    /// κ.
    pub effective_ridge: f64,
    /// The excess risk without label noise.
    pub bias: f64,
    /// What label noise adds to it.
    pub variance: f64,
    /// The squared error of the predictor averaged over inputs, features and noise.
    pub ensemble_bias: f64,
    /// The mean squared residual.
    pub train_error: f64,
    /// The squared norm of the coefficients.
    pub squared_norm: f64,
}

/// Why a problem has no prediction.
#[derive(Debug, Clone, Copy, PartialEq, thiserror::Error)]
pub enum Unsolvable {
    /// The ridge is so negative that it reaches the sample's spectrum.
    #[error("the ridge must be above {0:.8}, where it meets the smallest eigenvalues of the sample")]
    BelowFloor(f64),
    /// A negative ridge was combined with what the theory does not cover.
    #[error("a negative ridge is covered only for a finite spectrum without projections")]
    NegativeRidge,
    /// The root lies outside the range of floating-point numbers.
    #[error("the solver did not converge")]
    NoConvergence,
}

/// The root, and the shares of the samples and of the width that the fit leaves unused.
struct Root {
    kappa: f64,
    spare_samples: f64,
    spare_width: f64,
}

/// The zero of an increasing function, to adjacent floats.
pub(crate) fn bisect(mut low: f64, mut high: f64, mut f: impl FnMut(f64) -> f64) -> f64 {
    loop {
        let middle = low.midpoint(high);
        if !(low < middle && middle < high) {
            return middle;
        }
        *(if f(middle) < 0.0 { &mut low } else { &mut high }) = middle;
    }
}

/// A product in which a zero wins over an infinity: what is absent does not diverge.
fn times(amount: f64, gain: f64) -> f64 {
    if amount == 0.0 { 0.0 } else { amount * gain }
}

impl Problem<'_> {
    fn visible(&self) -> impl Iterator<Item = &Group> {
        self.groups.iter().filter(|group| group.eigenvalue > 0.0 && group.count > 0.0)
    }

    fn sum(&self, term: impl Fn(f64) -> f64) -> f64 {
        self.visible().map(|group| group.count * term(group.eigenvalue)).sum()
    }

    /// `budget − df(κ)`. Eigenvalues above κ count whole, less a remainder, so nothing cancels.
    fn slack(&self, budget: f64, kappa: f64) -> f64 {
        let (mut whole, mut parts) = (budget, -self.tail / kappa);
        for &Group { eigenvalue, count, .. } in self.visible() {
            let is_large = eigenvalue > kappa;
            whole -= if is_large { count } else { 0.0 };
            parts += count * if is_large { kappa } else { -eigenvalue } / (eigenvalue + kappa);
        }
        whole + parts
    }

    fn root(&self) -> Result<Root, Unsolvable> {
        let Self { samples, width, ridge, tail, .. } = *self;
        let (budget, rank) = (samples.min(width), self.sum(|_| 1.0));
        if ridge < 0.0 {
            return self.negative_root();
        }
        if ridge == 0.0 && tail == 0.0 && rank <= budget {
            return Ok(Root { kappa: 0.0, spare_samples: 1.0 - rank / samples, spare_width: 1.0 - rank / width });
        }
        let ratio = budget / samples.max(width);
        // The smaller bracket, from the quadratic that ties the two together.
        let spare = |kappa: f64| match ridge / kappa {
            0.0 => 0.0,
            both => 2.0 * both / (1.0 - ratio + ((1.0 - ratio).powi(2) + 4.0 * ratio * both).sqrt()),
        };
        let excess = |kappa: f64| self.slack(budget, kappa) - budget * spare(kappa);
        let top = 2.0 * (ridge + 2.0 * (self.sum(|eigenvalue| eigenvalue) + tail) / budget);
        let bottom = (top * (-LOG_RANGE).exp()).max(f64::MIN_POSITIVE);
        if !(top.is_finite() && excess(bottom) < 0.0 && excess(top) >= 0.0) {
            return Err(Unsolvable::NoConvergence);
        }
        // Positive floats are ordered as their bits, so this halves the logarithm and ends exactly.
        let (mut low, mut high) = (bottom.to_bits(), top.to_bits());
        while high - low > 1 {
            let middle = low.midpoint(high);
            *(if excess(f64::from_bits(middle)) < 0.0 { &mut low } else { &mut high }) = middle;
        }
        let kappa = f64::from_bits(high);
        let (smaller, larger) = (spare(kappa), 1.0 - ratio + ratio * spare(kappa));
        let (spare_samples, spare_width) = if samples <= width { (smaller, larger) } else { (larger, smaller) };
        Ok(Root { kappa, spare_samples, spare_width })
    }

    /// λ(κ) is convex, and the branch that continues the positive ridges starts at its minimum.
    fn negative_root(&self) -> Result<Root, Unsolvable> {
        let Self { samples, ridge, .. } = *self;
        let smallest = self.visible().map(|group| group.eigenvalue).reduce(f64::min);
        let Some(smallest) = smallest.filter(|_| self.tail == 0.0 && self.width.is_infinite()) else {
            return Err(Unsolvable::NegativeRidge);
        };
        let slope = |kappa: f64| samples - self.sum(|eigenvalue| (eigenvalue / (eigenvalue + kappa)).powi(2));
        let turn = bisect(-smallest, (self.sum(|eigenvalue| eigenvalue.powi(2)) / samples).sqrt(), slope);
        let ridge_at = |kappa: f64| if kappa == 0.0 { 0.0 } else { kappa * self.slack(samples, kappa) / samples };
        if ridge <= ridge_at(turn) {
            return Err(Unsolvable::BelowFloor(ridge_at(turn)));
        }
        let kappa = bisect(turn, self.sum(|eigenvalue| eigenvalue) / samples, |kappa| ridge_at(kappa) - ridge);
        Ok(Root { kappa, spare_samples: ridge / kappa, spare_width: 1.0 })
    }

    /// Solves the problem.
    pub fn predict(&self) -> Result<Prediction, Unsolvable> {
        let Self { samples, width, tail, noise_variance, .. } = *self;
        let Root { kappa, spare_samples, spare_width } = self.root()?;
        let (mut missed, mut ensemble_bias, mut fitted_norm) = (0.0, 0.0, 0.0);
        for &Group { eigenvalue, count, energy } in self.groups {
            let is_visible = eigenvalue > 0.0 && count > 0.0;
            let shrinkage = if is_visible { kappa / (eigenvalue + kappa) } else { 1.0 };
            missed += energy * shrinkage;
            ensemble_bias += energy * shrinkage * shrinkage;
            fitted_norm += if is_visible { energy * eigenvalue / (eigenvalue + kappa).powi(2) } else { 0.0 };
        }
        // −d(df)/dκ, and κ times it.
        let stiffness = self.sum(|eigenvalue| eigenvalue / (eigenvalue + kappa).powi(2)) + times(tail, kappa.powi(-2));
        let softness = kappa * stiffness;
        // dλ/dκ, which vanishes at the pole.
        let slope = spare_samples * spare_width + softness * (spare_width / samples + spare_samples / width);
        let squares = self.sum(|eigenvalue| (eigenvalue / (eigenvalue + kappa)).powi(2));
        // Without an effective ridge the width cancels from three ratios, also where it is all used.
        let (bias, overfit, fitted_norm) = if kappa == 0.0 {
            let overfit = squares / samples / spare_samples;
            (times(ensemble_bias, spare_samples.recip()), overfit, times(fitted_norm, spare_width.recip()))
        } else {
            (
                times(spare_width * ensemble_bias + missed * softness / width, slope.recip()),
                (spare_width * squares + (squares + softness) * softness / width) / samples / slope,
                times(spare_samples * fitted_norm, slope.recip()),
            )
        };
        let variance = times(noise_variance, overfit);
        let squared_norm = fitted_norm + times(missed + noise_variance, stiffness / samples / slope);
        let train_error = times(spare_samples.powi(2), bias + variance + noise_variance);
        if [bias, variance, squared_norm, train_error].iter().any(|value| value.is_nan()) {
            return Err(Unsolvable::NoConvergence);
        }
        Ok(Prediction { effective_ridge: kappa, bias, variance, ensemble_bias, train_error, squared_norm })
    }
}

/// The eigenvalues of a symmetric matrix, with round-off around zero removed.
pub(crate) fn eigenvalues(size: usize, entries: &[f64]) -> Vec<f64> {
    if size == 0 {
        return Vec::new();
    }
    let values = DMatrix::from_column_slice(size, size, entries).symmetric_eigenvalues();
    let noise = size as f64 * f64::EPSILON * values.amax();
    values.iter().map(|&value| if value.abs() <= noise { 0.0 } else { value }).collect()
}
