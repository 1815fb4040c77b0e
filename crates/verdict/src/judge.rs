//! The rounds: sample, look, and go on with what is undecided.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::assess::{Evidence, IDENTITY_TRIALS, Origin, Remedy, assess};
use crate::{Check, Level, Outcome, Reason, Sizes, Stage, Statistic, Tally, Target, Verdict};

/// The fewest trials at the first look at a mean.
pub const FIRST_TRIALS: u64 = 256;
/// The same for a chance or a quantile, whose interval holds at any number of trials.
pub const FEWEST_TRIALS: u64 = 32;
/// The most trials at the sixteenth and last look.
pub const MOST_TRIALS: u64 = FIRST_TRIALS << 15;
const LAST_HEIGHT: u8 = 3;
/// Trials at each rung, in multiples of the top rung's.
const RUNG_TRIALS: [u64; 3] = [64, 16, 1];
/// A ladder is costly once it has taken this many nominal nanoseconds, in all and for each trial of
/// its top rung.
const COSTLY: f64 = 3e9;
const COSTLY_PER_TRIAL: f64 = 5e5;
/// Two bias terms that cancel in the ladder's difference hide a tolerance only if they put the
/// lowest rung about ten tolerances from the limit. Within this many, one height is enough.
const NEAR_THE_LIMIT: f64 = 8.0;

/// Trials that some checks need at one stage.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Demand {
    /// The stage.
    pub stage: Stage,
    /// The trials.
    pub trials: Range<u64>,
    /// The checks, by their position in the claim.
    pub checks: Vec<usize>,
}

/// The stages of a check at one height, each with its trials as a multiple of the top rung's.
pub fn stages(sizes: Sizes, height: u8) -> Vec<(Stage, u64)> {
    match sizes {
        Sizes::Fixed(stage) => vec![(stage, 1)],
        Sizes::Limit(_) => (0..).zip(RUNG_TRIALS).map(|(rung, times)| (Stage { height, rung }, times)).collect(),
    }
}

/// The source of trials. Checks are named by their position in the claim.
pub trait Sampler {
    /// A fault that ends the run.
    type Error;

    /// What the theory says of a check at a stage.
    fn target(&mut self, check: usize, stage: Stage) -> Result<Target, Self::Error>;

    /// The nominal nanoseconds of one trial for these checks together; infinite if it cannot run.
    fn cost(&mut self, checks: &[usize], stage: Stage) -> Result<f64, Self::Error>;

    /// Adds these trials to each check's tally, or returns false if time ran out.
    fn sample(&mut self, stage: Stage, trials: Range<u64>, tallies: &mut [(usize, Tally)])
    -> Result<bool, Self::Error>;

    /// Hears what a round will ask for, so that it can have all of it run at once elsewhere.
    fn prepare(&mut self, _round: &[Demand]) -> Result<(), Self::Error> {
        Ok(())
    }

    /// Hears, before each round, how much more work is expected.
    fn forecast(&mut self, _work: f64) {}
}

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
        let (mut seen, mut remedy) = assess(self.check, level, &self.evidence, Origin::Drawn);
        let can_climb = matches!(self.check.sizes, Sizes::Limit(_)) && self.height < LAST_HEIGHT;
        // Slow bias alone can refute a true formula, but it confirms a false one only by matching
        // its error. So where trials are dear a confirmation may ask less, and a refutation never.
        let is_near = (seen.rungs[0].gap.value - seen.gap.value).abs() <= NEAR_THE_LIMIT * self.check.tolerance;
        if is_costly && is_near {
            match assess(self.check, level, &self.evidence, Origin::DrawnAtCost) {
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
        seen.rungs.splice(..0, outcome.rungs.drain(..).filter(|rung| rung.stage.height < self.height));
        *outcome = seen;
        match remedy {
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
    open.iter().map(rounds).sum::<f64>() / open.len() as f64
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
                }),
            }
        }
    }
    Ok(true)
}

/// Judges the checks of one claim, within `budget` nominal nanoseconds of work.
///
/// All undecided checks advance together, so one on the edge of its region cannot starve the
/// others. The first refutation ends the run.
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
    let last_words = loop {
        let cost = fit_budget(&mut open, &mut outcomes, budget, sampler)?;
        if open.is_empty() {
            return Ok(outcomes);
        }
        sampler.forecast((cost * rounds_expected(&open, &outcomes)).min(budget));
        budget -= cost;
        if !sample_round(&mut open, sampler)? {
            break Reason::OutOfTime;
        }
        let mut costly = open.iter().map(|open| open.is_costly(sampler)).collect::<Result<Vec<_>, _>>()?.into_iter();
        open.retain_mut(|open| open.look(level, costly.next() == Some(true), &mut outcomes[open.index]));
        if outcomes.iter().any(|outcome| outcome.verdict == Verdict::Refuted) {
            break Reason::NotNeeded;
        }
    };
    open.iter().for_each(|open| outcomes[open.index].reason = Some(last_words.clone()));
    Ok(outcomes)
}
