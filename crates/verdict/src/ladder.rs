//! An interval for a limit, from three sizes.
//!
//! Richardson's rule removes a bias of the claimed rate, once from the two larger sizes and once
//! from the two smaller. For a bias of any rate not below the slowest allowed, the first is off by
//! at most a known multiple of the difference between the two.

use crate::{Estimate, Interval};

/// The slowest rate allowed for, unless the claimed one is proven.
const ASSUMED_SLOWEST: f64 = 0.3;
/// The same for confirming on a costly ladder. Down to the rate above, it still confirms no formula
/// that is off by twice its tolerance.
const COSTLY_SLOWEST: f64 = 0.5;
/// About the rate at which one over the logarithm of the size falls, at sizes that can be run.
pub(crate) const LOGARITHMIC: f64 = 0.1;

/// How fast finite-size bias vanishes.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Rate {
    /// The bias is of order `size^-power`.
    pub power: f64,
    /// Whether that is a theorem.
    pub proven: bool,
}

impl Rate {
    pub(crate) fn slowest(self, is_costly: bool) -> f64 {
        let assumed = if is_costly { COSTLY_SLOWEST } else { ASSUMED_SLOWEST };
        if self.proven { 0.75 * self.power } else { assumed.min(0.75 * self.power) }
    }
}

type Weights = [f64; 3];

fn combine(weights: Weights, values: [f64; 3]) -> f64 {
    weights.iter().zip(values).map(|(weight, value)| weight * value).sum()
}

/// The extrapolation for one set of sizes.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Ladder {
    upper: Weights,
    /// The upper extrapolation less the lower.
    difference: Weights,
    safety: f64,
    /// The ratio of the two steps at the slowest rate.
    least_ratio: f64,
}

pub(crate) struct Extrapolation {
    pub estimate: Estimate,
    pub bias_allowance: f64,
    /// The half-width that noise alone gives the wider end.
    pub noise: f64,
    /// Whether the steps shrink too slowly for any interval.
    pub too_slow: bool,
    /// Whether they shrink faster than the slowest rate, beyond doubt.
    pub is_surely_faster: bool,
}

impl Ladder {
    pub fn new(sizes: [f64; 3], power: f64, slowest: f64) -> Self {
        let bias = |power: f64| sizes.map(|size| (size / sizes[2]).powf(-power));
        let [first, second, third] = bias(power);
        let (lower, upper) = (second / (first - second), third / (second - third));
        let difference = [lower, -upper - 1.0 - lower, 1.0 + upper];
        let upper = [0.0, -upper, 1.0 + upper];
        // The remaining error, relative to the difference, is largest at the slowest rate.
        let slowest = bias(slowest);
        let safety = (combine(upper, slowest) / combine(difference, slowest)).abs();
        Self { upper, difference, safety, least_ratio: (slowest[0] - slowest[1]) / (slowest[1] - slowest[2]) }
    }

    /// `spread` gives the half-width of a weighted sum of the three gaps.
    pub fn extrapolate(&self, gaps: [Estimate; 3], spread: impl Fn(Weights) -> f64) -> Extrapolation {
        let values = gaps.map(|gap| gap.value);
        let end =
            |factor: f64| -> Weights { std::array::from_fn(|rung| self.upper[rung] + factor * self.difference[rung]) };
        let [inner, outer] = [-self.safety, self.safety].map(end);
        let around = |weights| Interval::around(combine(weights, values), spread(weights));
        let (first_step, second_step) = (values[0] - values[1], values[1] - values[2]);
        let too_slow = second_step.abs() > spread([0.0, 1.0, -1.0]) && first_step / second_step < self.least_ratio;
        let trusted = !too_slow && spread(outer).is_finite();
        Extrapolation {
            estimate: Estimate {
                value: combine(self.upper, values),
                interval: if trusted { around(inner).hull(around(outer)) } else { Interval::ALL },
                standard_error: (self.upper[1] * gaps[1].standard_error).hypot(self.upper[2] * gaps[2].standard_error),
                skewness: gaps.iter().fold(0.0, |most, gap| gap.skewness.max(most)),
            },
            bias_allowance: self.safety * combine(self.difference, values).abs(),
            noise: spread(outer),
            too_slow,
            is_surely_faster: (first_step - self.least_ratio * second_step) * first_step.signum()
                > spread([1.0, -1.0 - self.least_ratio, self.least_ratio]),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn gaps(values: [f64; 3]) -> [Estimate; 3] {
        values.map(|value| Estimate { value, ..Estimate::NONE })
    }

    #[test]
    fn the_interval_has_its_golden_width() {
        let spread = |weights: Weights| 4.7685 * 0.0005 * combine(weights, weights).sqrt();
        let Interval { low, high } = Ladder::new([1.0, 4.0, 16.0], 1.0, ASSUMED_SLOWEST)
            .extrapolate(gaps([1.08, 1.02, 1.005]), spread)
            .estimate
            .interval;
        assert!((low - 0.98728).abs() < 1e-5 && (high - 1.01272).abs() < 1e-5, "{low} to {high}");
    }

    #[test]
    fn any_sizes_cover_every_allowed_rate() {
        for sizes in [[1.0, 4.0, 16.0], [10.0, 11.0, 500.0], [3.0, 400.0, 410.0], [50.0, 70.0, 100.0]] {
            for power in (31..400).map(|hundredths| f64::from(hundredths) / 100.0) {
                let result = Ladder::new(sizes, 1.0, ASSUMED_SLOWEST)
                    .extrapolate(gaps(sizes.map(|size: f64| size.powf(-power))), |_| 1e-13);
                let Interval { low, high } = result.estimate.interval;
                assert!(!result.too_slow && low <= 0.0 && 0.0 <= high, "{sizes:?} at rate {power}");
            }
        }
    }
}
