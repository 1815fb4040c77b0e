//! From a check's trials at one size to an interval for its gap.

use crate::{Check, Estimate, Interval, Level, Sizes, Stage, Statistic, Tally, Target, Unit};

/// A sample that spans less than this share of the tolerance is constant, whatever its shape.
pub(crate) const NEGLIGIBLE: f64 = 1e-6;
/// The unit of the gap where nothing gives one, as between two exact zeros.
const LEAST_SCALE: f64 = 1e-150;

/// A check's trials at one size.
#[derive(Debug, Clone)]
pub struct Evidence {
    /// Where they ran.
    pub stage: Stage,
    /// The size, in any unit.
    pub size: f64,
    /// What the theory says there.
    pub target: Target,
    /// The trials.
    pub tally: Tally,
    /// The most that printing the trials may have moved the statistic, in its own units.
    pub rounding: f64,
}

/// What a gap is a share of.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Basis {
    /// What the target's unit says.
    Plain,
    /// The chance of the opposite event.
    Complement,
    /// Round-off, since the prediction is zero and nothing else may be ignored.
    Zero,
}

/// The result of one stage.
#[derive(Debug, Clone)]
pub struct Rung {
    /// The stage.
    pub stage: Stage,
    /// Its trials.
    pub trials: u64,
    /// The predicted value.
    pub target: f64,
    /// The unit of the gap.
    pub scale: f64,
    /// What that unit is.
    pub basis: Basis,
    /// The statistic itself, which keeps its digits however far below the prediction it lies.
    pub estimate: Estimate,
    /// The gap at these sizes.
    pub gap: Estimate,
    /// The part of the gap's interval that allows for round-off.
    pub round_off: f64,
    /// The part that allows for the digits that a file's numbers lack.
    pub rounding: f64,
    /// Whether every trial gave the same value, up to round-off.
    pub is_constant: bool,
    /// The two values from which a paired one was made.
    pub sides: Vec<Estimate>,
}

/// The rungs of one look. They measure their gaps alike, so that a ladder may compare them.
pub(crate) fn rungs(check: &Check, level: Level, evidence: &[Evidence]) -> Vec<Rung> {
    let is_indicator = evidence.iter().all(|evidence| evidence.tally.is_indicator())
        && evidence.iter().any(|evidence| evidence.tally.range().high == 1.0);
    let top = &evidence[evidence.len() - 1];
    let is_share = check.sides.is_none() && (check.statistic == Statistic::Share || is_indicator);
    let measure = Measure {
        check,
        level,
        on_complement: is_share && evidence.iter().all(|evidence| evidence.target.is_near_one()),
        is_uncontradicted: check.statistic == Statistic::Share && top.tally.estimate(level).value == top.target.value,
        widest_round_off: evidence.iter().map(|evidence| round_off(check, &evidence.target)).fold(0.0, f64::max),
    };
    evidence.iter().map(|evidence| measure.rung(evidence)).collect()
}

/// How far round-off may have moved the difference between the statistic and its target.
fn round_off(check: &Check, target: &Target) -> f64 {
    let of_trials = match (check.statistic, target.unit) {
        // These are not in the units of the quantity.
        (Statistic::Share | Statistic::Identity(_), _) => 0.0,
        (_, Unit::Absolute) if check.sides.is_some() => 0.0,
        _ => target.trial_round_off(),
    };
    target.round_off + of_trials
}

/// The size beside which a sample's scatter may be negligible. It is not that of the prediction:
/// values far below it may be the typical ones of a very heavy tail.
fn size_of_values(Evidence { target, tally, .. }: &Evidence, scale: f64) -> f64 {
    let Interval { low, high } = tally.range();
    match target.unit {
        Unit::Relative { least } => low.abs().min(high.abs()).max(least),
        Unit::Sides | Unit::Absolute => scale,
    }
}

struct Measure<'a> {
    check: &'a Check,
    level: Level,
    on_complement: bool,
    /// Whether a predicted chance is exactly what the largest size shows.
    is_uncontradicted: bool,
    widest_round_off: f64,
}

impl Measure<'_> {
    fn scale(&self, target: &Target, sides: &[Estimate]) -> (f64, Basis) {
        let Check { accept, tolerance, .. } = *self.check;
        match target.scale(self.on_complement) {
            None => {
                // A step that may go the wrong way by a little may do so by round-off.
                let least = if accept.low < 0.0 { 4.0 * self.widest_round_off / -accept.low } else { 0.0 };
                let larger_side = sides.iter().map(|side| side.value.abs()).fold(LEAST_SCALE, f64::max);
                (larger_side.max(least), Basis::Plain)
            }
            // No number of trials shows that a chance is 0 or 1. They show it to within the tolerance.
            Some(0.0) if self.is_uncontradicted => (1.0, Basis::Plain),
            // With twice the round-off as the tolerance, an interval that confirms also holds zero.
            Some(0.0) => ((2.0 * self.widest_round_off / tolerance).max(LEAST_SCALE), Basis::Zero),
            Some(scale) if self.on_complement => (scale, Basis::Complement),
            Some(scale) => (scale, Basis::Plain),
        }
    }

    /// The size of an event that may not have occurred yet, if the trials look like a count of one.
    fn unseen_event(&self, evidence: &Evidence, mean: f64, sides: &[Estimate], noise_floor: f64) -> Option<f64> {
        let Evidence { target, tally, .. } = evidence;
        let Interval { low, high } = tally.range();
        let is_count = (mean.round() - low).abs().max((high - mean.round()).abs()) <= noise_floor;
        // On a ladder, such values may be on their way up, and the allowance would hide that.
        let is_negligible = matches!(self.check.sizes, Sizes::Fixed(_))
            && low.abs().max(high.abs()) <= self.check.tolerance * target.value.abs();
        if self.check.statistic != Statistic::Mean {
            None
        } else if self.check.is_strict_step() {
            let is_whole = |side: &Estimate| side.standard_error == 0.0 && side.value.fract() == 0.0;
            (is_count && sides.iter().all(is_whole)).then_some(1.0)
        } else if (mean - target.value).abs() <= noise_floor + target.round_off {
            None
        } else if is_negligible || is_count && mean.round() == 0.0 {
            Some(target.magnitude)
        } else {
            is_count.then_some(1.0)
        }
    }

    fn rung(&self, evidence: &Evidence) -> Rung {
        let Evidence { stage, target, tally, rounding, .. } = evidence;
        let sides = tally.side_estimates(self.level);
        let (scale, basis) = self.scale(target, &sides);
        let round_off = if basis == Basis::Zero { self.widest_round_off } else { round_off(self.check, target) };
        let round_off = round_off + target.round_off_of_step(&sides);
        let noise_floor =
            (round_off - target.round_off).max(NEGLIGIBLE * self.check.tolerance * size_of_values(evidence, scale));
        let mut estimate = tally.estimate_above(self.level, noise_floor);
        if let Some(size) = self.unseen_event(evidence, estimate.value, &sides, noise_floor) {
            let shift = target.unseen_shift(size, self.level.surprise() / tally.trials() as f64);
            estimate.interval = Interval::around(estimate.value, shift);
            estimate.standard_error = shift / self.level.normal();
        }
        // A mean of ones may be a constant rather than a share, and then it agrees with 0.999.
        let may_be_constant = basis == Basis::Complement && self.check.statistic == Statistic::Mean;
        if may_be_constant && estimate.value == 1.0 && 1.0 - target.value <= self.check.tolerance {
            estimate.interval.low = estimate.interval.low.min(target.value);
        }
        estimate.interval = estimate.interval.widened(round_off + rounding);
        let predicted = if basis == Basis::Zero { target.value.round() } else { target.value };
        let Interval { low, high } = tally.range();
        Rung {
            stage: *stage,
            trials: tally.trials(),
            target: predicted,
            scale,
            basis,
            estimate,
            gap: estimate.mapped(-predicted, 1.0).mapped(0.0, scale.recip()),
            round_off: round_off / scale,
            rounding: rounding / scale,
            is_constant: sides.is_empty() && (high - low).is_finite() && high - low <= noise_floor,
            sides,
        }
    }
}
