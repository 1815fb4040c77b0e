//! An interval for a limit, from three sizes.
//!
//! Richardson's rule removes a bias of the claimed rate, once from the two larger sizes and once
//! from the two smaller. For a bias of any rate not below the slowest allowed, the first is off by
//! at most a known multiple of the difference between the two.

use crate::{Estimate, Interval};

/// How fast finite-size bias vanishes.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Rate {
    /// The bias is of order `size^-power`.
    pub power: f64,
    /// Whether that is a theorem.
    pub proven: bool,
}

pub(crate) type Weights = [f64; 3];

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
    /// The bias at the top for each unit of the last step, at the slowest rate.
    tail: f64,
    /// The ratio of the two steps at the slowest rate.
    least_ratio: f64,
}

pub(crate) struct Extrapolation {
    pub estimate: Estimate,
    pub bias_allowance: f64,
    /// Another bound on the bias, which holds if all its terms have one sign. It allows for about
    /// one standard error.
    pub one_sided_allowance: f64,
    /// The bias for each unit of the two extrapolations' difference.
    pub safety: f64,
    /// The half-width that noise alone gives the wider end.
    pub noise: f64,
    /// Whether the steps shrink too slowly for any interval.
    pub too_slow: bool,
    /// Positive if they shrink faster than the slowest rate.
    pub haste: Interval,
    /// The two extrapolations' difference, signed so that a bias slower than claimed makes it positive.
    pub slower_part: Interval,
}

impl Extrapolation {
    /// Widens the interval by the bias that a slower rate allows. Its noise too would take thirty
    /// times the trials, so that only tells whether more of them can help.
    pub fn widened_for(self, slower: &Self) -> Self {
        let (Interval { low, high }, more) = (self.estimate.interval, slower.bias_allowance - self.bias_allowance);
        let estimate = Estimate { interval: Interval { low: low - more, high: high + more }, ..self.estimate };
        Self { estimate, ..*slower }
    }

    /// Raises the allowance for bias to at least this.
    pub fn allowing_at_least(self, bias_allowance: f64) -> Self {
        let more = (bias_allowance - self.bias_allowance).max(0.0);
        let estimate = Estimate { interval: self.estimate.interval.widened(more), ..self.estimate };
        Self { estimate, bias_allowance: self.bias_allowance + more, ..self }
    }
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
        let tail = slowest[2] / (slowest[1] - slowest[2]);
        Self { upper, difference, safety, tail, least_ratio: (slowest[0] - slowest[1]) / (slowest[1] - slowest[2]) }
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
            one_sided_allowance: self.tail * (second_step.abs() + 0.25 * spread([0.0, 1.0, -1.0])),
            safety: self.safety,
            noise: spread(outer),
            too_slow,
            haste: around([1.0, -1.0 - self.least_ratio, self.least_ratio].map(|weight| first_step.signum() * weight)),
            slower_part: around(self.difference.map(|weight| -first_step.signum() * weight)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::limit::ASSUMED_SLOWEST;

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
