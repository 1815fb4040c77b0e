//! Which bias a limit's interval allows for.

use crate::assess::{Origin, ROUND_OFF};
use crate::ladder::{Extrapolation, Ladder, Weights};
use crate::{Check, Estimate, Interval, Level, Rate, Rung, Statistic, Verdict};

/// The slowest rate allowed for, unless the claimed one is proven.
pub(crate) const ASSUMED_SLOWEST: f64 = 0.3;
/// The same for confirming on a costly ladder, and the rate from which a bias counts as fast.
const FAST: f64 = 0.5;
/// The same for refuting a gap that is closing: half the rate at which one over the logarithm of the
/// size falls, at sizes that can be run.
const LOGARITHMIC: f64 = 0.05;

/// The three rungs of one height.
pub(crate) struct Height<'a> {
    pub check: &'a Check,
    pub level: Level,
    pub origin: Origin,
    pub rungs: &'a [Rung],
    pub sizes: [f64; 3],
    pub rate: Rate,
}

impl Height<'_> {
    fn gaps(&self) -> [Estimate; 3] {
        std::array::from_fn(|rung| self.rungs[rung].gap)
    }

    /// The half-width of a weighted sum of the gaps.
    fn spread(&self, weights: Weights) -> f64 {
        let gaps = self.gaps();
        if gaps.iter().any(|gap| !gap.radius().is_finite()) {
            return f64::INFINITY;
        }
        let terms =
            |size: fn(&Estimate) -> f64| weights.iter().zip(gaps).map(move |(weight, gap)| weight.abs() * size(&gap));
        let noise = if self.check.statistic == Statistic::Mean {
            let errors = terms(|gap| gap.standard_error);
            let trials = self.rungs.iter().fold(u64::MAX, |fewest, rung| rung.trials.min(fewest));
            let skewness = gaps.iter().fold(0.0, |most, gap| gap.skewness.max(most));
            self.level.multiplier(trials, skewness)
                * if self.origin == Origin::Given { errors.sum() } else { errors.fold(0.0, f64::hypot) }
        } else {
            terms(Estimate::radius).sum()
        };
        // Round-off in a constant sample must not pass for a trend.
        noise + if self.check.sides.is_none() { ROUND_OFF * self.check.tolerance } else { 1e-13 }
    }

    fn allowing(&self, slowest: f64) -> Extrapolation {
        let slowest = if self.rate.proven { 0.75 * self.rate.power } else { slowest.min(0.75 * self.rate.power) };
        Ladder::new(self.sizes, self.rate.power, slowest).extrapolate(self.gaps(), |weights| self.spread(weights))
    }

    /// Whether the gap closes fast, and what the claimed rate leaves of it has also fallen since the
    /// `first` height. A slow term under a fast one shows the former and not the latter.
    fn is_fast_throughout(&self, first: &[Rung]) -> Verdict {
        let (now, before) = (self.allowing(FAST), Height { rungs: first, ..*self }.allowing(FAST).slower_part);
        let fall = (first[0].stage.factor() / self.rungs[0].stage.factor()).powf(FAST);
        let fallen = Interval { low: 0.0, high: fall * before.low.midpoint(before.high) };
        Verdict::of_all([now.haste.verdict(Interval { low: 0.0, ..Interval::ALL }), now.slower_part.verdict(fallen)])
    }

    /// `earlier` are the rungs of the heights below.
    pub fn extrapolate(&self, earlier: &[Rung]) -> Extrapolation {
        let limit = self.allowing(if self.origin == Origin::DrawnAtCost { FAST } else { ASSUMED_SLOWEST });
        let gaps = self.gaps().map(|gap| gap.value * limit.estimate.value.signum());
        let is_closing =
            gaps[0] - gaps[2] > self.spread([1.0, 0.0, -1.0]) || gaps[1] - gaps[2] > self.spread([0.0, 1.0, -1.0]);
        if !is_closing || limit.estimate.interval.verdict(self.check.accept) != Verdict::Refuted {
            return limit;
        }
        // A gap that is still closing may be a logarithm's.
        let (mut slowest, has_two_heights_below) = (self.allowing(LOGARITHMIC), earlier.len() >= 6);
        // Where a term faster than claimed closes the gap too, the last step bounds a slow one better.
        if has_two_heights_below && gaps[0] > gaps[1] && slowest.slower_part.high < 0.0 {
            slowest.bias_allowance = slowest.bias_allowance.min(slowest.one_sided_allowance).max(limit.bias_allowance);
        }
        match has_two_heights_below.then(|| self.is_fast_throughout(&earlier[..3])) {
            Some(Verdict::Confirmed) => limit,
            // More trials will tell, so the doubt counts as noise.
            Some(Verdict::Inconclusive) => {
                limit.widened_for(&Extrapolation { noise: slowest.noise.max(slowest.bias_allowance), ..slowest })
            }
            _ => limit.widened_for(&slowest),
        }
    }
}
