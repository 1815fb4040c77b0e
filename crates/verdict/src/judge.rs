//! The rounds: sample, look, and go on with what is undecided.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::assess::{Evidence, IDENTITY_TRIALS, Origin, Remedy, assess};
use crate::{Check, Demand, Level, Outcome, Reason, Sampler, Sizes, Stage, Statistic, Tally, Verdict, stages};

/// The fewest trials at the first look at a mean.
pub const FIRST_TRIALS: u64 = 256;
/// The same for a chance or a quantile, whose interval holds at any number of trials.
pub const FEWEST_TRIALS: u64 = 32;
/// The most trials at the sixteenth and last look.
pub const MOST_TRIALS: u64 = FIRST_TRIALS << 15;
const LAST_HEIGHT: u8 = 3;
/// A ladder is costly once it has taken this many nominal nanoseconds, in all and for each trial of
/// its top rung.
const COSTLY: f64 = 3e9;
const COSTLY_PER_TRIAL: f64 = 5e5;
/// Two bias terms that cancel in the ladder's difference hide a tolerance only if they put the
/// lowest rung about five tolerances from the limit. Within this many, one height is enough.
const NEAR_THE_LIMIT: f64 = 4.0;

/// An undecided check.
struct Open<'a> {
    index: usize,
    check: &'a Check,
    height: u8,
    /// The trials that the top rung has, and will have after this round.
    trials: Range<u64>,
    evidence: Vec<Evidence>,
    /// The decision of a lower height, which stands once it is repeated.
    earlier: Option<Verdict>,
}

/// The checks that run the same trials at the same stage.
type Requests = BTreeMap<(Stage, u64, u64), Vec<usize>>;

impl Open<'_> {
    fn has_assumed_rate(&self) -> bool {
        matches!(self.check.sizes, Sizes::Limit(rate) if !rate.proven)
    }

    /// Whether this is a ladder at an assumed rate that has taken enough work to count as costly.
    fn is_costly<S: Sampler>(&self, sampler: &mut S) -> Result<bool, S::Error> {
        if !self.has_assumed_rate() {
            return Ok(false);
        }
        let each =
            |evidence: &Evidence| Ok(sampler.cost(&[self.index], evidence.stage)? * evidence.tally.trials() as f64);
        let spent = self.evidence.iter().map(each).sum::<Result<f64, S::Error>>()?;
        Ok(spent >= COSTLY.max(COSTLY_PER_TRIAL * self.trials.end as f64))
    }

    /// Takes the look, and tells whether the check stays open.
    fn look(&mut self, level: Level, is_costly: bool, outcome: &mut Outcome) -> bool {
        outcome.rungs.retain(|rung| rung.stage.height < self.height);
        let assess = |origin| assess(self.check, level, &self.evidence, &outcome.rungs, origin);
        let (mut seen, mut remedy) = assess(Origin::Drawn);
        let can_climb = matches!(self.check.sizes, Sizes::Limit(_)) && self.height < LAST_HEIGHT;
        // Slow bias alone can refute a true formula, but it confirms a false one only by matching
        // its error. So where trials are dear a confirmation may ask less, and a refutation never.
        let is_near = (seen.rungs[0].gap.value - seen.gap.value).abs() <= NEAR_THE_LIMIT * self.check.tolerance;
        if is_costly && is_near {
            match assess(Origin::DrawnAtCost) {
                (lenient, _) if lenient.verdict == Verdict::Confirmed => (seen, remedy) = (lenient, Remedy::Nothing),
                (_, Remedy::MoreTrials) if remedy == Remedy::LargerSizes => remedy = Remedy::MoreTrials,
                _ => {}
            }
        }
        // Two bias terms can cancel in the ladder's difference, but not at two heights.
        if self.has_assumed_rate()
            && !seen.is_costly
            && can_climb
            && seen.verdict != Verdict::Inconclusive
            && self.earlier.replace(seen.verdict) != Some(seen.verdict)
        {
            seen.reason = Some(Reason::Unrepeated(std::mem::replace(&mut seen.verdict, Verdict::Inconclusive)));
            remedy = Remedy::OnlyLargerSizes;
        }
        seen.rungs.splice(..0, outcome.rungs.drain(..));
        *outcome = seen;
        match remedy {
            _ if outcome.verdict == Verdict::Refuted && self.trials.end < self.check.refuting_trials => {
                self.trials = self.trials.end..self.check.refuting_trials;
                true
            }
            Remedy::LargerSizes | Remedy::OnlyLargerSizes if can_climb => {
                (self.height, self.trials) = (self.height + 1, 0..self.check.first_trials);
                self.evidence.clear();
                true
            }
            Remedy::LargerSizes | Remedy::MoreTrials => {
                self.trials = self.trials.end..2 * self.trials.end;
                self.trials.end
                    <= MOST_TRIALS.min(self.check.first_trials.max(FEWEST_TRIALS) * (MOST_TRIALS / FIRST_TRIALS))
            }
            Remedy::OnlyLargerSizes | Remedy::Nothing => false,
        }
    }
}

fn requests(open: &[Open]) -> Requests {
    let mut requests = Requests::new();
    for (position, open) in open.iter().enumerate() {
        for (stage, times) in stages(open.check.sizes, open.height) {
            requests.entry((stage, times * open.trials.start, times * open.trials.end)).or_default().push(position);
        }
    }
    requests
}

fn demands(open: &[Open]) -> Vec<Demand> {
    let demand = |((stage, from, to), positions): ((Stage, u64, u64), Vec<usize>)| Demand {
        stage,
        trials: from..to,
        checks: positions.into_iter().map(|position| open[position].index).collect(),
    };
    requests(open).into_iter().map(demand).collect()
}

fn round_cost<S: Sampler>(open: &[Open], sampler: &mut S) -> Result<f64, S::Error> {
    let cost =
        |Demand { stage, trials, checks }| Ok(sampler.cost(&checks, stage)? * (trials.end - trials.start) as f64);
    demands(open).into_iter().map(cost).sum()
}

/// Closes the costliest checks until the round fits in `budget`, and returns the round's cost.
fn fit_budget<S: Sampler>(
    open: &mut Vec<Open>,
    outcomes: &mut [Outcome],
    budget: f64,
    sampler: &mut S,
) -> Result<f64, S::Error> {
    let whole = round_cost(open, sampler)?;
    if whole.is_finite() && whole <= budget {
        return Ok(whole);
    }
    let mut alone = vec![0.0; outcomes.len()];
    for open in open.iter() {
        alone[open.index] = round_cost(std::slice::from_ref(open), sampler)?;
    }
    open.sort_by(|left, right| alone[left.index].total_cmp(&alone[right.index]));
    let (mut fits, mut too_many) = (0, open.len());
    while too_many - fits > 1 {
        let middle = fits.midpoint(too_many);
        let cost = round_cost(&open[..middle], sampler)?;
        *(if cost.is_finite() && cost <= budget { &mut fits } else { &mut too_many }) = middle;
    }
    for closed in open.drain(fits..) {
        let outcome = &mut outcomes[closed.index];
        if alone[closed.index].is_infinite() {
            outcome.reason = Some(Reason::TooLarge);
        } else if outcome.rungs.is_empty() {
            outcome.reason =
                Some(Reason::TooCostly(whole.min(alone.iter().filter(|cost| cost.is_finite()).sum()) / 1e9));
        }
    }
    round_cost(open, sampler)
}

/// The rounds' worth of work that the open checks still expect to need, on average.
fn rounds_expected(open: &[Open], outcomes: &[Outcome]) -> f64 {
    let rounds = |open: &Open| match outcomes[open.index].reason {
        Some(Reason::Noise(needed)) if open.trials.start > 0 => {
            (needed.min(MOST_TRIALS as f64) / open.trials.start as f64 - 1.0).max(1.0)
        }
        _ => 2.0,
    };
    open.iter().map(rounds).sum::<f64>() / open.len().max(1) as f64
}

/// Runs one round; false if time ran out, in which case none of it counts.
fn sample_round<S: Sampler>(open: &mut [Open], sampler: &mut S) -> Result<bool, S::Error> {
    sampler.prepare(&demands(open))?;
    for ((stage, from, to), positions) in requests(open) {
        let mut tallies: Vec<_> =
            positions.iter().map(|&position| (open[position].index, Tally::new(open[position].check))).collect();
        if !sampler.sample(stage, from..to, &mut tallies)? {
            return Ok(false);
        }
        for (position, (index, tally)) in positions.into_iter().zip(tallies) {
            let evidence = &mut open[position].evidence;
            match evidence.iter_mut().find(|evidence| evidence.stage == stage) {
                Some(evidence) => evidence.tally.merge(&tally),
                None => evidence.push(Evidence {
                    stage,
                    size: stage.factor(),
                    target: sampler.target(index, stage)?,
                    tally,
                    rounding: 0.0,
                }),
            }
        }
    }
    Ok(true)
}

/// Judges the checks of one claim, within `budget` nominal nanoseconds of work.
///
/// All undecided checks advance together, so one on the edge of its region cannot starve the
/// others. A refutation goes on alone until it has survived its trials, and then ends the run.
pub fn judge<S: Sampler>(checks: &[Check], mut budget: f64, sampler: &mut S) -> Result<Vec<Outcome>, S::Error> {
    let level = Level::of_claim(checks.len());
    let mut outcomes: Vec<Outcome> =
        checks.iter().map(|check| Outcome::untested(check.obstacle.clone().unwrap_or(Reason::OutOfTime))).collect();
    let mut open = Vec::new();
    for (index, check) in checks.iter().enumerate().filter(|(_, check)| check.obstacle.is_none()) {
        let least = match check.statistic {
            Statistic::Identity(_) => IDENTITY_TRIALS,
            Statistic::Mean => FIRST_TRIALS,
            Statistic::Share | Statistic::Quantile(_) => FEWEST_TRIALS,
        };
        open.push(Open {
            index,
            check,
            height: 0,
            trials: 0..check.first_trials.max(least),
            evidence: Vec::new(),
            earlier: None,
        });
    }
    // The refutations that have yet to survive their trials.
    let mut doubtful = vec![false; checks.len()];
    let last_words = loop {
        let suspects = open.iter().map(|open| open.index).filter(|&index| doubtful[index]);
        let size = |index: &usize| outcomes[*index].gap.value.abs();
        let suspect = suspects.max_by(|left, right| size(left).total_cmp(&size(right)));
        let mut waiting: Vec<Open> =
            open.extract_if(.., |open| suspect.is_some_and(|suspect| suspect != open.index)).collect();
        let cost = fit_budget(&mut open, &mut outcomes, budget, sampler)?;
        if open.is_empty() && waiting.is_empty() {
            break None;
        }
        sampler.forecast((cost * rounds_expected(&open, &outcomes)).min(budget));
        budget -= cost;
        if !sample_round(&mut open, sampler)? {
            open.append(&mut waiting);
            break Some(Reason::OutOfTime);
        }
        let mut costly = open.iter().map(|open| open.is_costly(sampler)).collect::<Result<Vec<_>, _>>()?.into_iter();
        let mut is_refuted = false;
        open.retain_mut(|open| {
            let stays = open.look(level, costly.next() == Some(true), &mut outcomes[open.index]);
            let refutes = outcomes[open.index].verdict == Verdict::Refuted;
            doubtful[open.index] = refutes && stays;
            is_refuted |= refutes && !stays;
            stays
        });
        open.append(&mut waiting);
        if is_refuted {
            break Some(Reason::NotNeeded);
        }
    };
    for index in (0..checks.len()).filter(|&index| doubtful[index] && last_words != Some(Reason::NotNeeded)) {
        outcomes[index].verdict = Verdict::Inconclusive;
        outcomes[index].reason = Some(Reason::Unscrutinised(checks[index].refuting_trials));
    }
    for Open { index, .. } in open {
        if outcomes[index].verdict == Verdict::Inconclusive {
            outcomes[index].reason.clone_from(&last_words);
        }
    }
    Ok(outcomes)
}
