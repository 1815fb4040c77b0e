//! The risk of ridge regression at large sizes, for any covariance spectrum and target.
//!
//! One number, the effective ridge κ, decides everything. With `L = s/(s + κ)` for an eigenvalue
//! `s`, the degrees of freedom are `df = Σ L`, and κ solves `κ·(1 − df/n)·(1 − df/p) = λ`. Next to
//! the pole both brackets are tiny, so no step here finds them by subtracting from 1.

use nalgebra::DMatrix;

use crate::orthogonal::{longest_first, orthogonal_columns};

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
    /// The method leaves fewer than four digits.
    #[error("the value is lost in the round-off of the solver")]
    LostInRoundOff,
}

/// Is told the nominal nanoseconds of each step, and stops a solver by giving `false`.
pub(crate) type MayWork<'a> = &'a mut dyn FnMut(f64) -> bool;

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

    fn ridge_at(&self, kappa: f64) -> f64 {
        if kappa == 0.0 { 0.0 } else { kappa * self.slack(self.samples, kappa) / self.samples }
    }

    /// λ(κ) is convex, and the branch that continues the positive ridges starts at this κ, its minimum.
    fn turn(&self) -> Option<f64> {
        let smallest = self.visible().map(|group| group.eigenvalue).reduce(f64::min)?;
        let slope = |kappa: f64| self.samples - self.sum(|eigenvalue| (eigenvalue / (eigenvalue + kappa)).powi(2));
        Some(bisect(-smallest, (self.sum(|eigenvalue| eigenvalue.powi(2)) / self.samples).sqrt(), slope))
    }

    /// The least eigenvalue of the sample's covariance other than zero, without a tail or projections.
    pub(crate) fn lower_edge(&self) -> f64 {
        self.turn().map_or(0.0, |turn| -self.ridge_at(turn)).max(0.0)
    }

    fn negative_root(&self) -> Result<Root, Unsolvable> {
        let Self { samples, ridge, .. } = *self;
        let Some(turn) = self.turn().filter(|_| self.tail == 0.0 && self.width.is_infinite()) else {
            return Err(Unsolvable::NegativeRidge);
        };
        if ridge <= self.ridge_at(turn) {
            return Err(Unsolvable::BelowFloor(self.ridge_at(turn)));
        }
        let kappa = bisect(turn, self.sum(|eigenvalue| eigenvalue) / samples, |kappa| self.ridge_at(kappa) - ridge);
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

/// Eigenvalues that are zero come out as round-off of either sign. The negative ones show its size,
/// and so which of the positive ones are round-off too.
pub(crate) fn clear_round_off(values: &mut [f64]) {
    let largest = values.iter().copied().fold(0.0, f64::max);
    let most_negative = -values.iter().copied().fold(0.0, f64::min);
    let bound = (values.len() + 16) as f64 * f64::EPSILON * largest;
    if most_negative > 0.0 && bound.is_finite() {
        let noise = bound.min((16.0 * most_negative).max(4.0 * f64::EPSILON * largest));
        values.iter_mut().filter(|value| (-bound..=noise).contains(*value)).for_each(|value| *value = 0.0);
    }
}

/// The eigenvalues of a symmetric matrix, with round-off around zero removed.
pub(crate) fn eigenvalues(size: usize, entries: &[f64], may_work: MayWork) -> Result<Vec<f64>, Unsolvable> {
    if size == 0 {
        return Ok(Vec::new());
    }
    let matrix = DMatrix::from_column_slice(size, size, entries);
    let cleared =
        |value: f64, largest: f64| if value.abs() <= size as f64 * f64::EPSILON * largest { 0.0 } else { value };
    let variances = matrix.diagonal();
    if variances.min() < 0.0 || variances.iter().all(|&variance| variance == 0.0 || variance > 1e-6 * variances.max()) {
        let values = matrix.symmetric_eigenvalues();
        return Ok(values.iter().map(|&value| cleared(value, values.amax())).collect());
    }
    // In very different units, factor the correlations, where round-off can be told from a small variance.
    let units = variances.map(|variance| if variance > 0.0 { variance.sqrt() } else { 1.0 });
    let eigen = DMatrix::from_fn(size, size, |i, j| matrix[(i, j)] / units[i] / units[j]).symmetric_eigen();
    let values = eigen.eigenvalues.map(|value| cleared(value, eigen.eigenvalues.amax()));
    if values.min() < 0.0 {
        return Ok(values.iter().copied().collect());
    }
    let factor = DMatrix::from_fn(size, size, |i, j| values[i].sqrt() * eigen.eigenvectors[(j, i)] * units[j]);
    let (columns, _) = orthogonal_columns(longest_first(&factor), may_work)?;
    Ok(columns.column_iter().map(|column| column.norm_squared()).collect())
}
