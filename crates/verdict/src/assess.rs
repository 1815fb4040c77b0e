//! One look at a check's trials.

use crate::limit::Height;
use crate::tally::{Summary, TAIL_GATE};
use crate::{Check, Estimate, Interval, Level, Outcome, Reason, Rung, Sizes, Stage, Statistic, Tally, Target, Verdict};

/// A sample that spans less than this share of the tolerance is round-off, whatever its shape.
pub(crate) const ROUND_OFF: f64 = 1e-6;
/// A difference is measured against at least this, so that two remnants of zero do not differ.
const LEAST_SCALE: f64 = 1e-13;
/// A floor is at most this many deviations of a trial, which about 20,000 trials resolve to 0.5%.
const DEVIATIONS_IN_FLOOR: f64 = 10.0;
/// A step below this share of its two ends is flat.
const FLAT: f64 = 2e-13;
/// Below this many rows, the sample says too little of its own tail for a mean to be trusted.
pub const FEWEST_ROWS: u64 = 30;
/// An identity that holds in this many trials fails on under 0.7% of draws.
pub(crate) const IDENTITY_TRIALS: u64 = 1024;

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

/// What would help an undecided check.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Remedy {
    MoreTrials,
    /// Larger sizes, or failing that more trials.
    LargerSizes,
    OnlyLargerSizes,
    Nothing,
}

/// Whether the check asks for a strict rise, which a flat step fails.
fn wants_a_step(check: &Check) -> bool {
    check.accept.low > FLAT
}

impl Evidence {
    fn rung(&self, check: &Check, level: Level) -> Rung {
        let Tally { summary, sides, trials, .. } = &self.tally;
        let sides: Vec<Estimate> = sides.iter().map(|side| side.estimate(*trials, level, 0.0)).collect();
        let size_of_sides = || sides.iter().fold(LEAST_SCALE, |most, side| side.value.abs().max(most));
        let (target, scale) = (self.target.value, self.target.scale.unwrap_or_else(size_of_sides));
        let round_off = ROUND_OFF * check.tolerance * scale;
        let mut estimate = summary.estimate(*trials, level, round_off);
        // The same whole number in every trial may be the count of an event that has not yet occurred.
        let is_count = |estimate: &Estimate| estimate.standard_error == 0.0 && estimate.value.fract() == 0.0;
        let is_flat_step = wants_a_step(check) && estimate.value == 0.0 && sides.iter().all(is_count);
        if is_count(&estimate) && (is_flat_step || (estimate.value - target).abs() > round_off) {
            let unseen = level.surprise() / *trials as f64;
            estimate.interval = Interval::around(estimate.value, unseen);
            estimate.standard_error = unseen / level.normal();
        }
        let Interval { low, high } = estimate.interval;
        let deviation = 0.5 * (high - low) * (*trials as f64).sqrt() / level.normal();
        let scale = scale.max(self.target.floor.min(DEVIATIONS_IN_FLOOR * deviation));
        estimate.interval = Interval { low: low - self.rounding, high: high + self.rounding };
        // A limit's interval is built from the standard errors.
        estimate.standard_error += self.rounding / level.normal();
        let gap = estimate.mapped(-target, 1.0).mapped(0.0, scale.recip());
        Rung { stage: self.stage, trials: *trials, target, scale, gap, sides }
    }
}

/// About how many trials bring an interval of this half-width clear of the region's edges.
fn trials_needed(check: &Check, gap: f64, noise: f64, trials: u64) -> f64 {
    let to_edge = |gap: f64| (gap - check.accept.low).abs().min((gap - check.accept.high).abs());
    // While the estimate is still rough, suppose that the theory is exact.
    let room = if noise > to_edge(0.0) && to_edge(0.0) > 1e-9 { to_edge(0.0) } else { to_edge(gap).max(0.0) };
    (trials as f64 * (1.5 * noise / room).powi(2).max(2.0)).min(f64::MAX)
}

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

/// Judges one size, or three for a limit. `earlier` are the rungs of its lower heights.
pub(crate) fn assess(
    check: &Check,
    level: Level,
    evidence: &[Evidence],
    earlier: &[Rung],
    origin: Origin,
) -> (Outcome, Remedy) {
    let is_mean = check.statistic == Statistic::Mean;
    let rung_level = if is_mean { level } else { level.shared_by(evidence.len()) };
    let rungs: Vec<Rung> = evidence.iter().map(|evidence| evidence.rung(check, rung_level)).collect();
    let top = &rungs[rungs.len() - 1];
    let trials = rungs.iter().fold(top.trials, |fewest, rung| rung.trials.min(fewest));
    let (mut gap, mut bias_allowance, mut noise, mut too_slow) = (top.gap, 0.0, top.gap.radius(), false);
    if let (Sizes::Limit(rate), 3) = (check.sizes, rungs.len()) {
        let sizes = std::array::from_fn(|rung| evidence[rung].size);
        let limit = Height { check, level, origin, rungs: &rungs, sizes, rate }.extrapolate(earlier);
        (gap, bias_allowance, noise, too_slow) = (limit.estimate, limit.bias_allowance, limit.noise, limit.too_slow);
    }

    let failure = evidence.iter().find_map(|evidence| Some((evidence.stage, evidence.tally.failures?)));
    let passes_gate = |rung: &Rung| rung.gap.skewness <= TAIL_GATE;
    let covers_an_edge =
        |reach: f64| reach > 0.0 && Interval::around(gap.value, reach).verdict(check.accept) == Verdict::Inconclusive;
    let rounding = evidence[rungs.len() - 1].rounding / top.scale;
    let too_few_digits = || {
        let cause = "too few digits: the rounding of the file's numbers hides the answer; save them with more";
        Err((Reason::Other(cause.into()), Remedy::Nothing))
    };
    let decision = match (failure, &evidence[0].tally.summary) {
        (Some((stage, (first, count))), _) => {
            gap = Estimate::NONE;
            Err((Reason::FailedTrials { count, first, stage }, Remedy::Nothing))
        }
        (_, Summary::Identity(_)) if rounding > 0.0 => too_few_digits(),
        (_, Summary::Identity(agreement)) if agreement.violations > 0 => Ok(Verdict::Refuted),
        (_, Summary::Identity(agreement)) if 100 * agreement.unclear > trials => {
            Err((Reason::RoundOff(agreement.unclear), Remedy::Nothing))
        }
        (_, Summary::Identity(_)) if trials < IDENTITY_TRIALS => {
            Err((Reason::Noise(IDENTITY_TRIALS as f64), Remedy::MoreTrials))
        }
        (_, Summary::Identity(_)) => Ok(Verdict::Confirmed),
        _ if is_mean && trials < FEWEST_ROWS => {
            gap.interval = Interval::ALL;
            Err((Reason::TooFewRows(FEWEST_ROWS), Remedy::MoreTrials))
        }
        _ if !passes_gate(&rungs[0]) => Err((Reason::HeavyTail(gap.skewness), Remedy::LargerSizes)),
        _ if !rungs.iter().all(passes_gate) => Err((Reason::HeavyTail(gap.skewness), Remedy::MoreTrials)),
        _ if too_slow => Err((Reason::SlowConvergence, Remedy::OnlyLargerSizes)),
        _ => match gap.interval.verdict(check.accept) {
            // A step too small to confirm may still be real.
            Verdict::Refuted if wants_a_step(check) && gap.interval.low > FLAT => Err((Reason::Faint, Remedy::Nothing)),
            Verdict::Refuted if wants_a_step(check) && gap.interval.high > FLAT => {
                Err((Reason::Faint, Remedy::MoreTrials))
            }
            Verdict::Inconclusive if covers_an_edge(rounding) && 4.0 * rounding > top.gap.radius() => too_few_digits(),
            Verdict::Inconclusive if covers_an_edge(bias_allowance - noise) => {
                Err((Reason::FiniteSize, Remedy::OnlyLargerSizes))
            }
            Verdict::Inconclusive if bias_allowance > noise => Err((Reason::FiniteSize, Remedy::LargerSizes)),
            Verdict::Inconclusive if noise.is_finite() => {
                Err((Reason::Noise(trials_needed(check, gap.value, noise, trials)), Remedy::MoreTrials))
            }
            Verdict::Inconclusive => Err((Reason::Noise(16.0 * trials as f64), Remedy::MoreTrials)),
            verdict => Ok(verdict),
        },
    };
    let (verdict, reason, remedy) = match decision {
        Ok(verdict) => (verdict, None, Remedy::Nothing),
        Err((reason, remedy)) => (Verdict::Inconclusive, Some(reason), remedy),
    };
    (Outcome { verdict, reason, gap, bias_allowance, rungs, is_costly: origin == Origin::DrawnAtCost }, remedy)
}

/// Judges trials that are already made, such as the rows of a file: one size, or three ascending
/// ones for a limit, which may have shared their random numbers.
pub fn judge_once(check: &Check, level: Level, evidence: &[Evidence]) -> Outcome {
    check.obstacle.clone().map_or_else(|| assess(check, level, evidence, &[], Origin::Given).0, Outcome::untested)
}
