//! How far the eigenvalues of ΦᵀΦ/n stray on rare designs.
//!
//! The *rarity* of an event is minus the logarithm of its chance. For Gaussian, spherical and ±1
//! inputs the results are large-deviation bounds. For heavy tails, random features and kernels they
//! are estimates, made to err on the far side.

use crate::{Design, FeatureMap, Function, Inputs};

/// The rising function's argument, up to `high`, at which it reaches `value`.
fn invert(function: impl Fn(f64) -> f64, value: f64, mut high: f64) -> f64 {
    let mut low = 0.0_f64;
    for _ in 0..32 {
        let middle = low.midpoint(high);
        if function(middle) < value { low = middle } else { high = middle }
    }
    high
}

/// The Gram matrix of a standard normal matrix with these sides, which need not be whole.
///
/// With a and b the edges of its spectrum, an eigenvalue at x has the rarity ½∫√((y − a)(y − b))/y dy
/// from the nearer edge to x. That has a closed form in the θ of x = long + short ± 2√(long·short)·cosh θ.
struct Wishart {
    long: f64,
    short: f64,
}

impl Wishart {
    fn new(rows: f64, columns: f64) -> Self {
        Self { long: rows.max(columns), short: rows.min(columns) }
    }

    /// `side` is 1 above the spectrum and −1 below it. θ goes up to `reach`.
    fn extreme(&self, rarity: f64, side: f64, reach: f64) -> f64 {
        let Self { long, short } = *self;
        let spread = side * 2.0 * (long * short).sqrt();
        let ratio = side * (short / long).sqrt();
        let rarity_at = |theta: f64| {
            let logarithm = ((theta.exp() + ratio) / (1.0 + ratio * theta.exp())).ln();
            0.5 * (spread * theta.sinh() - (long + short) * theta + (long - short) * logarithm)
        };
        long + short + spread * invert(rarity_at, rarity, reach).cosh()
    }

    fn largest(&self, rarity: f64) -> f64 {
        self.extreme(rarity, 1.0, 64.0)
    }

    fn smallest(&self, rarity: f64) -> f64 {
        self.extreme(rarity, -1.0, 0.5 * (self.long / self.short).ln()).max(0.0)
    }
}

/// The covariance of a row, taken as `trace`/`top` directions of the variance `top`. Of all
/// covariances with this trace and top eigenvalue, that one has the largest eigenvalues in a sample.
#[derive(Clone, Copy)]
pub(crate) struct Covariance {
    pub top: f64,
    pub trace: f64,
}

impl Covariance {
    pub fn directions(self) -> f64 {
        if self.top > 0.0 { (self.trace / self.top).max(1.0) } else { 1.0 }
    }

    /// The largest eigenvalue of the mean outer product of this many Gaussian rows.
    fn largest(self, rows: usize, rarity: f64) -> f64 {
        self.top * Wishart::new(rows as f64, self.directions()).largest(rarity) / rows as f64
    }

    /// That of this many Gaussian projections of a row.
    fn projected(self, width: usize, rarity: f64) -> Self {
        let top = self.largest(width, rarity);
        Self { top, trace: self.trace * top / self.largest(width, 0.0) }
    }
}

/// A function's values within `reach` of zero, for its mean and variance at a normal argument.
struct Profile {
    mean: f64,
    variance: f64,
    /// The largest absolute value.
    peak: f64,
}

impl Profile {
    fn new(function: &Function, deviation: f64, reach: f64) -> Self {
        const STEPS: i32 = 64;
        let scores = || (-STEPS..=STEPS).map(|step| 8.0 * f64::from(step) / f64::from(STEPS));
        let weights: Vec<f64> = scores().map(|score| (-0.5 * score * score).exp()).collect();
        let values = function.apply(scores().map(|score| (deviation * score).clamp(-reach, reach)).collect());
        let moment = |power| {
            let sum: f64 = values.iter().zip(&weights).map(|(value, weight)| weight * value.powi(power)).sum();
            sum / weights.iter().sum::<f64>()
        };
        let everywhere = function.apply(scores().map(|score| reach * score / 8.0).collect());
        Self {
            mean: moment(1),
            variance: (moment(2) - moment(1).powi(2)).max(0.0),
            peak: everywhere.into_iter().fold(0.0, |peak, value| value.abs().max(peak)),
        }
    }
}

impl Design {
    fn covariance_of_inputs(&self) -> Covariance {
        Covariance {
            top: self.groups.iter().fold(0.0, |top, group| group.eigenvalue.max(top)),
            trace: self.groups.iter().map(|group| group.eigenvalue * group.count as f64).sum(),
        }
    }

    /// The largest argument w·x of an activation.
    fn reach(&self, width: usize, rarity: f64) -> f64 {
        let normal = (2.0 * (rarity + (self.samples as f64 * width as f64).ln())).sqrt();
        if self.inputs == Inputs::Sphere { normal.min((self.features() as f64).sqrt()) } else { normal }
    }

    /// The covariance of the features, less their mean, when their directions are of this rarity.
    /// A nonlinear map is taken to be linear, which gathers its variance in the fewest directions.
    pub(crate) fn covariance(&self, rarity: f64) -> Covariance {
        let features = self.features() as f64;
        let linear = |variance: f64| Covariance { top: variance / features, trace: variance };
        match &self.map {
            FeatureMap::Identity => self.covariance_of_inputs(),
            FeatureMap::Projection(width) => self.covariance_of_inputs().projected(*width, rarity),
            FeatureMap::Activation(activation, width) => {
                let variance = Profile::new(activation, 1.0, self.reach(*width, 32.0)).variance;
                // Unit directions can gather the variance, but cannot add to it.
                Covariance { top: linear(variance).largest(*width, rarity).min(variance), trace: variance }
            }
            FeatureMap::Kernel(kernel) => {
                let profile = Profile::new(kernel, features.sqrt().recip(), 1.0);
                linear(profile.peak - profile.mean)
            }
        }
    }

    /// What one outlying entry or row adds to the largest eigenvalue.
    fn outlier(&self, covariance: Covariance, rarity: f64) -> f64 {
        let samples = self.samples as f64;
        let features = self.features() as f64;
        let square = match (&self.map, self.inputs) {
            (_, Inputs::Student(freedom)) => {
                covariance.top * (freedom - 2.0) * (2.0 * (rarity + (samples * features).ln()) / freedom).exp_m1()
            }
            (_, Inputs::Elliptical(freedom)) => {
                let scale = (1.0 + 2.0 * (rarity + samples.ln()) / freedom).exp();
                scale * covariance.largest(1, 0.0)
            }
            (FeatureMap::Activation(activation, width), _) => {
                let reach = self.reach(*width, rarity);
                let radius = if self.inputs == Inputs::Sphere { 1.0 } else { 1.0 + (2.0 * rarity / features).sqrt() };
                let row = Profile::new(activation, radius, reach);
                row.mean.powi(2) + row.variance + row.peak.powi(2) / *width as f64
            }
            _ => 0.0,
        };
        square / samples
    }

    /// What the mean of the features adds to the largest eigenvalue.
    fn constant_mode(&self, rarity: f64) -> f64 {
        match &self.map {
            FeatureMap::Identity | FeatureMap::Projection(_) => 0.0,
            FeatureMap::Activation(activation, width) => {
                let profile = Profile::new(activation, 1.0, self.reach(*width, 32.0));
                let independent = self.samples as f64 * self.features().min(*width) as f64;
                (profile.mean.abs() + (2.0 * rarity * profile.variance / independent).sqrt()).powi(2)
            }
            FeatureMap::Kernel(kernel) => Profile::new(kernel, (self.features() as f64).sqrt().recip(), 1.0).mean,
        }
    }

    /// No eigenvalue exceeds the largest squared norm of a row.
    fn ceiling(&self, rarity: f64) -> f64 {
        match (&self.map, self.inputs) {
            (FeatureMap::Identity, Inputs::Rademacher) => self.covariance_of_inputs().trace,
            (FeatureMap::Identity, Inputs::Sphere) => self.covariance_of_inputs().top * self.features() as f64,
            (FeatureMap::Activation(activation, width), _) => {
                Profile::new(activation, 1.0, self.reach(*width, rarity)).peak.powi(2)
            }
            (FeatureMap::Kernel(kernel), _) => Profile::new(kernel, 1.0, 1.0).peak,
            _ => f64::INFINITY,
        }
    }

    /// The largest eigenvalue on designs of this rarity.
    pub(crate) fn largest_eigenvalue(&self, rarity: f64) -> f64 {
        // Random features and inputs share the rarity between them.
        let shares: &[f64] = if self.map.width().is_some() { &[0.0, 0.25, 0.5, 0.75, 1.0] } else { &[0.0] };
        let with_share = |share: &f64| {
            let covariance = self.covariance(share * rarity);
            let rest = (1.0 - share) * rarity;
            self.constant_mode(rest) + covariance.largest(self.samples, rest) + self.outlier(covariance, rest)
        };
        shares.iter().map(with_share).fold(0.0, f64::max).min(self.ceiling(rarity))
    }

    /// The smallest eigenvalue that is not zero by rank, or zero where no better bound is known.
    pub(crate) fn smallest_eigenvalue(&self, rarity: f64) -> f64 {
        if self.inputs != Inputs::Gaussian || self.map != FeatureMap::Identity {
            return 0.0;
        }
        let samples = self.samples as f64;
        let least = self.groups.iter().fold(f64::INFINITY, |least, group| group.eigenvalue.min(least));
        // In a wide design, any group with more columns than rows gives a bound of its own.
        let wide_groups = self.groups.iter().filter(|group| group.count > self.samples);
        let blocks = wide_groups.map(|group| (group.eigenvalue, group.count)).chain([(least, self.features())]);
        let bound =
            |(eigenvalue, count): (f64, usize)| eigenvalue * Wishart::new(samples, count as f64).smallest(rarity);
        blocks.map(bound).fold(0.0, f64::max) / samples
    }
}
