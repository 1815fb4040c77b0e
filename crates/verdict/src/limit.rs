//! Which bias a limit's interval allows for.
//!
//! A confirmation needs the bias to fall at some least rate. A refutation needs more: sizes that
//! are shown to be asymptotic. A gap that moves in any other way than the claimed rate says may yet
//! turn, or close as slowly as a logarithm, and the interval is widened until it allows for that.

use crate::ladder::{Extrapolation, Ladder, Weights};
use crate::rung::NEGLIGIBLE;
use crate::{Check, Estimate, Interval, Level, Rate, Rung, Statistic, Verdict};

/// The slowest rate allowed for, unless the claimed one is proven.
pub(crate) const ASSUMED_SLOWEST: f64 = 0.3;
/// The same for confirming on a costly ladder, and the rate from which a bias counts as fast.
const FAST: f64 = 0.5;
/// The same for refuting a gap that still moves: half the rate at which one over the logarithm of
/// the size falls, at sizes that can be run.
const LOGARITHMIC: f64 = 0.05;
/// A value has stopped growing if its last step is at most this share of it.
pub(crate) const SETTLED: f64 = 0.25;

const FIRST_STEP: Weights = [1.0, -1.0, 0.0];
const LAST_STEP: Weights = [0.0, 1.0, -1.0];
const BOTH_STEPS: Weights = [1.0, 0.0, -1.0];

/// How the trials of a ladder came about.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    /// Drawn apart at each size.
    Drawn,
    /// Likewise, at a cost that calls for the narrower allowance for bias.
    DrawnAtCost,
    /// Made elsewhere, so the sizes may have shared their random numbers.
    Given,
}

/// The three rungs of one height.
pub(crate) struct Height<'a> {
    pub check: &'a Check,
    pub level: Level,
    pub origin: Origin,
    pub rungs: &'a [Rung],
    pub sizes: [f64; 3],
    pub rate: Rate,
}

/// The least size of a number in the interval.
fn least_size(interval: Interval) -> f64 {
    interval.low.max(-interval.high).max(0.0)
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
        let trials = self.rungs.iter().fold(u64::MAX, |fewest, rung| rung.trials.min(fewest));
        let skewness = gaps.iter().fold(0.0, |most, gap| gap.skewness.max(most));
        let multiplier = self.level.multiplier(trials, skewness);
        // Only the means of separate draws have errors that add in quadrature.
        let is_independent = self.check.statistic == Statistic::Mean && self.origin != Origin::Given;
        let (mut chance, mut systematic) = (0.0_f64, 0.0);
        for (weight, rung) in weights.iter().zip(self.rungs) {
            let arithmetic = rung.round_off + rung.rounding;
            let radius = weight.abs() * (rung.gap.radius() - arithmetic).max(multiplier * rung.gap.standard_error);
            chance = if is_independent { chance.hypot(radius) } else { chance + radius };
            systematic += weight.abs() * arithmetic;
        }
        // Round-off in a constant sample must not pass for a trend.
        chance + systematic + if self.check.sides.is_none() { NEGLIGIBLE * self.check.tolerance } else { 1e-13 }
    }

    /// The interval of a weighted sum of the gaps.
    fn contrast(&self, weights: Weights) -> Interval {
        let value = weights.iter().zip(self.gaps()).map(|(weight, gap)| weight * gap.value).sum();
        Interval::around(value, self.spread(weights))
    }

    fn ladder(&self, slowest: f64) -> Extrapolation {
        Ladder::new(self.sizes, self.rate.power, slowest).extrapolate(self.gaps(), |weights| self.spread(weights))
    }

    fn allowing(&self, slowest: f64) -> Extrapolation {
        let near_claimed = 0.75 * self.rate.power;
        self.ladder(if self.rate.proven { near_claimed } else { slowest.min(near_claimed) })
    }

    fn below<'r>(&'r self, rungs: &'r [Rung]) -> Height<'r> {
        Height { rungs, ..*self }
    }

    /// Whether the value is shown to approach a limit, rather than to go on growing with the size.
    /// Far below its prediction, a value may multiply at each rung while the gap hardly moves.
    pub fn is_settling(&self) -> bool {
        let top = &self.rungs[2];
        let own_size = if top.sides.is_empty() { (top.estimate.value / top.scale).abs() } else { 1.0 };
        let last_step = self.contrast(LAST_STEP);
        let moves = [FIRST_STEP, LAST_STEP, BOTH_STEPS].into_iter().any(|step| least_size(self.contrast(step)) > 0.0);
        let steps_shrink = self.ladder(ASSUMED_SLOWEST.min(0.75 * self.rate.power)).haste.low > 0.0;
        !moves || steps_shrink || last_step.high.max(-last_step.low) <= SETTLED * own_size
    }

    /// How much a bias of this rate has fallen since the height of these rungs.
    fn fall_since(&self, lower: &[Rung], rate: f64) -> f64 {
        (lower[0].stage.factor() / self.rungs[0].stage.factor()).powf(rate)
    }

    /// Whether the gap closes fast, and what the claimed rate leaves of it has also fallen since the
    /// `first` height. A slow term under a fast one shows the former and not the latter.
    fn is_fast_throughout(&self, first: &[Rung]) -> Verdict {
        let now = self.allowing(FAST);
        let before = self.below(first).allowing(FAST).slower_part;
        let fallen = Interval { low: 0.0, high: self.fall_since(first, FAST) * before.low.midpoint(before.high) };
        Verdict::of_all([now.haste.verdict(Interval { low: 0.0, ..Interval::ALL }), now.slower_part.verdict(fallen)])
    }

    /// `earlier` are the rungs of the heights below.
    pub fn extrapolate(&self, earlier: &[Rung]) -> Extrapolation {
        let limit = self.allowing(if self.origin == Origin::DrawnAtCost { FAST } else { ASSUMED_SLOWEST });
        if !self.check.needs_asymptotic_sizes(limit.estimate.interval) {
            return limit;
        }
        let towards_theory = limit.estimate.value.signum();
        let closes = |step: Weights| self.contrast(step.map(|weight| towards_theory * weight)).low > 0.0;
        if !self.rate.proven && (closes(BOTH_STEPS) || closes(LAST_STEP)) {
            return self.allowing_for_slow_closing(limit, earlier);
        }
        let opens = |step: Weights| self.contrast(step.map(|weight| towards_theory * weight)).high < 0.0;
        let drift = self.possible_drift(earlier, opens(BOTH_STEPS) || opens(LAST_STEP));
        match (earlier.len() >= 6).then(|| self.keeps_its_order(&earlier[..3])) {
            Some(Verdict::Confirmed) => limit,
            // More trials will tell, so the doubt counts as noise.
            Some(Verdict::Inconclusive) => {
                Extrapolation { noise: limit.noise.max(drift), ..limit }.allowing_at_least(drift)
            }
            _ => limit.allowing_at_least(drift),
        }
    }

    /// A gap that is still closing may be a logarithm's.
    fn allowing_for_slow_closing(&self, limit: Extrapolation, earlier: &[Rung]) -> Extrapolation {
        let mut slowest = self.allowing(LOGARITHMIC);
        let has_two_heights_below = earlier.len() >= 6;
        let closes_at_first = (self.rungs[0].gap.value - self.rungs[1].gap.value) * limit.estimate.value > 0.0;
        // Where a term faster than claimed closes the gap too, the last step bounds a slow one better.
        if has_two_heights_below && closes_at_first && slowest.slower_part.high < 0.0 {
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

    /// How far a gap may yet move if it turns: what the claimed rate does not explain of it, were
    /// that to go on as slowly as a logarithm.
    fn possible_drift(&self, earlier: &[Rung], is_opening: bool) -> f64 {
        let slowest = self.ladder(LOGARITHMIC.min(0.75 * self.rate.power));
        let unexplained = least_size(slowest.slower_part);
        let Some(previous) = earlier.rchunks_exact(3).next() else {
            // Just before a turn, one ladder looks like the claimed rate. An assumed rate is repeated anyway.
            let stands_alone = self.rate.proven || self.origin == Origin::Given;
            // So a gap that has opened may come back as far as it has come.
            let way_back = if is_opening && stands_alone { least_size(self.contrast(BOTH_STEPS)) } else { 0.0 };
            return way_back.max(slowest.safety * unexplained);
        };
        // The next term of a series falls at twice the rate. What vanishes faster has changed its sign.
        let unexplained_before = least_size(self.below(previous).ladder(FAST * self.rate.power).slower_part);
        slowest.safety * unexplained.max(self.fall_since(previous, 2.0 * self.rate.power) * unexplained_before)
    }

    /// Whether the bias has fallen since the `first` height as one power does that is slower than claimed, yet fast.
    fn keeps_its_order(&self, first: &[Rung]) -> Verdict {
        let now = self.allowing(FAST).slower_part;
        let before = self.below(first).allowing(FAST).slower_part;
        let has_collapsed = now.high < self.fall_since(first, self.rate.power) * before.low;
        if has_collapsed { Verdict::Refuted } else { self.is_fast_throughout(first) }
    }
}
