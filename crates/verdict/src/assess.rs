//! One look at a check's trials.

use crate::limit::{Height, Origin};
use crate::rung::{Basis, Evidence, rungs};
use crate::tally::{Agreement, Summary, TAIL_GATE};
use crate::{Check, Estimate, Interval, Level, Outcome, Reason, Rung, Sizes, Statistic, Unit, Verdict, growth};

/// Below this many rows, the sample says too little of its own tail for a mean to be trusted.
pub const FEWEST_ROWS: u64 = 30;
/// An identity that holds in this many trials fails on under 0.7% of draws.
pub(crate) const IDENTITY_TRIALS: u64 = 1024;
/// A prediction of zero that noise surrounds can only be refuted. That is tried for this many first looks.
const PATIENCE_AT_ZERO: u64 = 16;

/// What would help an undecided check.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Remedy {
    MoreTrials,
    /// Larger sizes, or failing that more trials.
    LargerSizes,
    OnlyLargerSizes,
    Nothing,
}

/// A verdict, or why there is none and what would help.
pub(crate) type Decision = Result<Verdict, (Reason, Remedy)>;

/// The gap that a look arrives at.
struct Gap {
    estimate: Estimate,
    bias_allowance: f64,
    /// The half-width that chance alone gives it.
    noise: f64,
    /// Why a ladder gives no verdict, whatever its interval.
    objection: Option<(Reason, Remedy)>,
}

struct Look<'a> {
    check: &'a Check,
    evidence: &'a [Evidence],
    rungs: &'a [Rung],
}

impl Look<'_> {
    fn top(&self) -> &Rung {
        &self.rungs[self.rungs.len() - 1]
    }

    fn trials(&self) -> u64 {
        self.rungs.iter().map(|rung| rung.trials).min().unwrap_or(0)
    }

    fn gap(&self, level: Level, earlier: &[Rung], origin: Origin) -> Gap {
        let is_zero = |rung: &Rung| rung.basis == Basis::Zero && rung.gap.radius() <= 2.0 * rung.round_off;
        let agrees = |rung: &Rung| self.check.decide(rung.gap.interval) == Verdict::Confirmed;
        let is_zero_throughout = self.rungs.iter().all(|rung| is_zero(rung) && agrees(rung));
        let Sizes::Limit(rate) = self.check.sizes else { return self.gap_at_top() };
        if self.rungs.len() != 3 || is_zero_throughout {
            return self.gap_at_top();
        }
        let sizes = std::array::from_fn(|rung| self.evidence[rung].size);
        let height = Height { check: self.check, level, origin, rungs: self.rungs, sizes, rate };
        let limit = height.extrapolate(earlier);
        let objection = if limit.too_slow {
            Some((Reason::SlowConvergence, Remedy::OnlyLargerSizes))
        } else if self.check.needs_asymptotic_sizes(limit.estimate.interval) && !height.is_settling() {
            Some((Reason::NotAsymptotic, Remedy::MoreTrials))
        } else {
            None
        };
        Gap { estimate: limit.estimate, bias_allowance: limit.bias_allowance, noise: limit.noise, objection }
    }

    fn gap_at_top(&self) -> Gap {
        let estimate = self.top().gap;
        Gap { estimate, bias_allowance: 0.0, noise: estimate.radius(), objection: None }
    }

    fn failure(&self) -> Option<Reason> {
        self.evidence.iter().find_map(|evidence| {
            let (first, count) = evidence.tally.failures?;
            Some(Reason::FailedTrials { count, first, stage: evidence.stage })
        })
    }

    fn decide_identity(&self, agreement: &Agreement) -> Decision {
        if self.top().rounding > 0.0 {
            Err((Reason::TooFewDigits, Remedy::Nothing))
        } else if agreement.violations > 0 && agreement.largest_violation <= self.evidence[0].target.trial_round_off() {
            Err((Reason::UnclearTrials(agreement.violations + agreement.unclear), Remedy::Nothing))
        } else if agreement.violations > 0 {
            Ok(Verdict::Refuted)
        } else if 100 * agreement.unclear > self.trials() {
            Err((Reason::UnclearTrials(agreement.unclear), Remedy::Nothing))
        } else if self.trials() < IDENTITY_TRIALS {
            Err((Reason::Noise(IDENTITY_TRIALS as f64), Remedy::MoreTrials))
        } else {
            Ok(Verdict::Confirmed)
        }
    }

    /// Whether round-off decides the values, or is what a share counts, or what an order or a ratio compares.
    fn compares_round_off(&self) -> bool {
        let target = &self.evidence[self.evidence.len() - 1].target;
        let is_lost = |side: &Estimate| side.value.abs() <= target.trial_round_off();
        let sides = &self.top().sides;
        let counts_round_off = |evidence: &Evidence| match evidence.tally.summary {
            Summary::Share { least_hit, .. } => {
                least_hit <= target.trial_round_off() || target.may_be_remnant(least_hit)
            }
            _ => false,
        };
        match (target.unit, self.check.statistic) {
            _ if self.evidence.iter().any(|evidence| evidence.target.trial_round_off().is_infinite()) => true,
            (Unit::Relative { .. }, Statistic::Share) => self.evidence.iter().any(counts_round_off),
            (Unit::Absolute, Statistic::Share) => {
                sides.iter().all(is_lost) && sides.iter().any(|side| side.value != 0.0)
            }
            (Unit::Absolute, _) => sides.iter().any(is_lost),
            _ => false,
        }
    }

    /// Whether the values that speak against the claim may be all round-off.
    fn may_be_remnant(&self) -> bool {
        let top = self.top();
        let target = &self.evidence[self.evidence.len() - 1].target;
        match &top.sides[..] {
            [] => target.may_be_remnant(top.estimate.value.abs()) && top.estimate.value.abs() > 2.0 * top.target.abs(),
            sides => sides.iter().all(|side| target.may_be_remnant(side.value.abs())),
        }
    }

    /// Whether the trials are not zero, and agree with the prediction only because cancellation left no digit of it.
    fn has_lost_its_prediction(&self) -> bool {
        let top = self.top();
        let target = &self.evidence[self.evidence.len() - 1].target;
        let distance = (top.gap.value * top.scale).abs();
        top.basis == Basis::Zero && distance > target.trial_round_off() && distance <= 2.0 * target.round_off
    }

    fn decide(&self, gap: &Gap) -> Decision {
        let passes_gate = |rung: &Rung| rung.gap.skewness <= TAIL_GATE;
        if self.compares_round_off() {
            return Err((Reason::RoundOff, Remedy::Nothing));
        }
        if !self.rungs.iter().all(passes_gate) {
            let remedy = if passes_gate(&self.rungs[0]) { Remedy::MoreTrials } else { Remedy::LargerSizes };
            return Err((Reason::HeavyTail(gap.estimate.skewness), remedy));
        }
        if let Some(objection) = &gap.objection {
            return Err(objection.clone());
        }
        match self.check.decide(gap.estimate.interval) {
            Verdict::Refuted if self.may_be_remnant() => Err((Reason::RoundOff, Remedy::Nothing)),
            Verdict::Confirmed if self.has_lost_its_prediction() => Err((Reason::LostPrediction, Remedy::Nothing)),
            Verdict::Inconclusive => Err(self.what_is_missing(gap)),
            verdict => Ok(verdict),
        }
    }

    fn what_is_missing(&self, gap: &Gap) -> (Reason, Remedy) {
        let Gap { estimate, bias_allowance, noise, .. } = *gap;
        let top = self.top();
        let covers_an_edge = |reach: f64| {
            reach > 0.0 && self.check.decide(Interval::around(estimate.value, reach)) == Verdict::Inconclusive
        };
        let is_flat = self.check.is_strict_step() && estimate.interval == Interval::around(0.0, 0.0);
        let is_only_round_off = top.gap.radius() <= 2.0 * top.round_off && covers_an_edge(2.0 * top.round_off);
        if covers_an_edge(top.rounding) && (top.is_constant || 4.0 * top.rounding > top.gap.radius()) {
            (Reason::TooFewDigits, Remedy::Nothing)
        } else if is_flat || is_only_round_off {
            (if top.sides.is_empty() { Reason::RoundOff } else { Reason::Flat }, Remedy::Nothing)
        } else if covers_an_edge(bias_allowance - noise) {
            (Reason::FiniteSize, Remedy::OnlyLargerSizes)
        } else if bias_allowance > noise {
            (Reason::FiniteSize, Remedy::LargerSizes)
        } else if noise.is_finite() {
            (Reason::Noise(self.trials_needed(estimate.value, noise)), Remedy::MoreTrials)
        } else {
            (Reason::Noise(16.0 * self.trials() as f64), Remedy::MoreTrials)
        }
    }

    /// About how many trials bring an interval of this half-width clear of the region's edges.
    fn trials_needed(&self, gap: f64, noise: f64) -> f64 {
        let Interval { low, high } = self.check.accept;
        let to_edge = |gap: f64| (gap - low).abs().min((gap - high).abs());
        // While the estimate is still rough, suppose that the theory is exact.
        let room = if noise > to_edge(0.0) && to_edge(0.0) > 1e-9 { to_edge(0.0) } else { to_edge(gap).max(0.0) };
        (self.trials() as f64 * (1.5 * noise / room).powi(2).max(2.0)).min(f64::MAX)
    }

    /// Trials that scatter cannot confirm a prediction of zero, so the advice is another.
    fn advice_at_zero(&self, (reason, remedy): (Reason, Remedy)) -> (Reason, Remedy) {
        let is_equality = self.check.accept.low.is_finite() && self.check.accept.high.is_finite();
        if self.top().basis != Basis::Zero
            || !is_equality
            || matches!(reason, Reason::RoundOff | Reason::LostPrediction)
        {
            return (reason, remedy);
        }
        let patience = self.check.refuting_trials.max(PATIENCE_AT_ZERO * self.check.first_trials);
        (Reason::ZeroTheory, if self.trials() < patience { remedy } else { Remedy::Nothing })
    }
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
    let rungs = rungs(check, if is_mean { level } else { level.shared_by(evidence.len()) }, evidence);
    let look = Look { check, evidence, rungs: &rungs };
    let mut gap = look.gap(level, earlier, origin);
    let decision = if let Some(failure) = look.failure() {
        gap.estimate = Estimate::NONE;
        Err((failure, Remedy::Nothing))
    } else if let Summary::Identity(agreement) = &evidence[0].tally.summary {
        look.decide_identity(agreement)
    } else if is_mean && look.trials() < FEWEST_ROWS {
        gap.estimate.interval = Interval::ALL;
        Err((Reason::TooFewRows(FEWEST_ROWS), Remedy::MoreTrials))
    } else if check.sizes == Sizes::Growth {
        growth::decide(&rungs, std::array::from_fn(|rung| evidence[rung].size), check.looks_far)
    } else {
        look.decide(&gap).map_err(|obstacle| look.advice_at_zero(obstacle))
    };
    let (verdict, reason, remedy) = match decision {
        Ok(verdict) => (verdict, None, Remedy::Nothing),
        Err((reason, remedy)) => (Verdict::Inconclusive, Some(reason), remedy),
    };
    let is_costly = origin == Origin::DrawnAtCost;
    (Outcome { verdict, reason, gap: gap.estimate, bias_allowance: gap.bias_allowance, rungs, is_costly }, remedy)
}

/// Judges trials that are already made, such as the rows of a file: one size, or three ascending
/// ones for a limit, which may have shared their random numbers.
pub fn judge_once(check: &Check, level: Level, evidence: &[Evidence]) -> Outcome {
    check.obstacle.clone().map_or_else(|| assess(check, level, evidence, &[], Origin::Given).0, Outcome::untested)
}
