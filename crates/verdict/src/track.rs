//! The course of one check: its trials so far, and what it needs next.

use std::ops::Range;

use crate::assess::{IDENTITY_TRIALS, Remedy, assess};
use crate::limit::Origin;
use crate::rung::rungs;
use crate::{
    Check, Evidence, Interval, Level, Outcome, Reason, Role, Sizes, Stage, Statistic, Verdict, growth, stages,
};

/// The fewest trials at the first look at a mean.
pub const FIRST_TRIALS: u64 = 256;
/// The same for a chance or a quantile, whose interval holds at any number of trials.
pub const FEWEST_TRIALS: u64 = 32;
/// The most trials at the sixteenth and last look.
pub const MOST_TRIALS: u64 = FIRST_TRIALS << 15;
/// The same for the growth of a median, whose histograms keep nearly every value.
const MOST_FOR_GROWTH: u64 = 1 << 16;
/// A ladder may move to larger sizes this many times.
const MOST_CLIMBS: u8 = 3;
/// Two bias terms that cancel in the ladder's difference hide a tolerance only if they put the
/// lowest rung about five tolerances from the limit. Within this many, one height is enough.
const NEAR_THE_LIMIT: f64 = 4.0;

/// Where a check stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Phase {
    /// It needs the next trials.
    Sampling,
    /// It is refuted so far, and must survive the next trials, which may show a rare event.
    Scrutiny,
    /// Its ladder has a verdict, which must agree with a look at far larger sizes, once those are chosen.
    FarLook(Option<Stage>),
    /// It has its verdict. More trials could still sharpen its estimate.
    Decided,
    /// It can take no more trials.
    Ended,
}

pub(crate) struct Track<'a> {
    pub check: &'a Check,
    pub phase: Phase,
    /// In a phase of doubt, its verdict does not stand yet.
    pub outcome: Outcome,
    pub evidence: Vec<Evidence>,
    /// The trials that the top rung has, and will have after the next round.
    pub trials: Range<u64>,
    pub looks: u32,
    height: u8,
    climbs: u8,
    has_looked_far: bool,
    /// The decision of a lower height, which stands once it is repeated.
    earlier: Option<Verdict>,
}

impl<'a> Track<'a> {
    pub fn new(check: &'a Check) -> Self {
        let fewest = match check.statistic {
            Statistic::Identity(_) => IDENTITY_TRIALS,
            Statistic::Mean => FIRST_TRIALS,
            Statistic::Share | Statistic::Quantile(_) | Statistic::MedianDifference => FEWEST_TRIALS,
        };
        Self {
            check,
            phase: if check.obstacle.is_some() { Phase::Ended } else { Phase::Sampling },
            outcome: Outcome::untested(check.obstacle.clone().unwrap_or(Reason::OutOfTime)),
            evidence: Vec::new(),
            trials: 0..check.first_trials.max(fewest),
            looks: 0,
            height: 0,
            climbs: 0,
            has_looked_far: false,
            earlier: None,
        }
    }

    /// A check that has had its only look.
    pub fn ended(check: &'a Check, outcome: Outcome) -> Self {
        Self { phase: Phase::Ended, outcome, ..Self::new(check) }
    }

    pub fn is_in_doubt(&self) -> bool {
        matches!(self.phase, Phase::Scrutiny | Phase::FarLook(_))
    }

    /// Whether it is undecided and can go on.
    pub fn is_open(&self) -> bool {
        !matches!(self.phase, Phase::Decided | Phase::Ended)
    }

    /// The verdict that stands.
    pub fn verdict(&self) -> Verdict {
        if self.is_in_doubt() { Verdict::Inconclusive } else { self.outcome.verdict }
    }

    pub fn top_stage(&self) -> Stage {
        stages(self.check, self.height).last().expect("a check has a stage").0
    }

    /// The trials of the next round, at each stage.
    pub fn next_trials(&self) -> Vec<(Stage, Range<u64>)> {
        if let Phase::FarLook(Some(far)) = self.phase {
            return vec![(far, 0..FEWEST_TRIALS)];
        }
        let multiplied = |(stage, times): (Stage, u64)| (stage, times * self.trials.start..times * self.trials.end);
        stages(self.check, self.height).into_iter().map(multiplied).collect()
    }

    pub fn has_assumed_rate(&self) -> bool {
        matches!(self.check.sizes, Sizes::Limit(rate) if !rate.proven)
    }

    /// Takes no more trials. A verdict that is still in doubt is withdrawn.
    pub fn end(&mut self) {
        let doubt = match self.phase {
            Phase::Scrutiny => Some(Reason::Unscrutinised(self.check.refuting_trials)),
            Phase::FarLook(_) => Some(Reason::NotAsymptotic),
            _ => None,
        };
        if let Some(reason) = doubt {
            self.withdraw(reason);
        }
        self.phase = Phase::Ended;
    }

    fn withdraw(&mut self, reason: Reason) {
        self.outcome.verdict = Verdict::Inconclusive;
        self.outcome.reason = Some(reason);
    }

    fn can_climb(&self) -> bool {
        !matches!(self.check.sizes, Sizes::Fixed(_)) && self.climbs < MOST_CLIMBS
    }

    fn climb_to(&mut self, height: u8) {
        self.height = height;
        self.climbs += 1;
        self.trials = 0..self.check.first_trials;
        self.evidence.clear();
        self.phase = Phase::Sampling;
    }

    /// Doubles the trials, and goes on in this phase if that is allowed.
    fn double_trials(&mut self, phase: Phase) {
        self.trials = self.trials.end..2 * self.trials.end;
        let last_look = self.check.first_trials.max(FEWEST_TRIALS) * (MOST_TRIALS / FIRST_TRIALS);
        let most = if self.check.sizes == Sizes::Growth { MOST_FOR_GROWTH } else { MOST_TRIALS };
        self.phase = if self.trials.end <= most.min(last_look) { phase } else { Phase::Ended };
    }

    /// Lets the ladder's verdict stand, as no far larger size is within reach.
    pub fn skip_far_look(&mut self) {
        self.has_looked_far = true;
        self.double_trials(Phase::Decided);
    }

    /// Judges the trials of the round that has just run.
    pub fn look(&mut self, level: Level, is_costly: bool) {
        self.looks += 1;
        if let Phase::FarLook(Some(far)) = self.phase {
            return self.look_far(level, far);
        }
        let remedy = self.assess(level, is_costly);
        let verdict = self.outcome.verdict;
        // Next to a pole, a median also grows at first.
        let diverges = self.check.sizes == Sizes::Growth && verdict == Verdict::Confirmed;
        let needs_far_look =
            (self.check.looks_far || diverges) && !self.has_looked_far && verdict != Verdict::Inconclusive;
        match remedy {
            _ if verdict == Verdict::Refuted && self.trials.end < self.check.refuting_trials => {
                self.trials = self.trials.end..self.check.refuting_trials;
                self.phase = Phase::Scrutiny;
            }
            _ if needs_far_look => self.phase = Phase::FarLook(None),
            _ if verdict != Verdict::Inconclusive => self.double_trials(Phase::Decided),
            Remedy::LargerSizes | Remedy::OnlyLargerSizes if self.can_climb() => self.climb_to(self.height + 1),
            Remedy::LargerSizes | Remedy::MoreTrials => self.double_trials(Phase::Sampling),
            Remedy::OnlyLargerSizes | Remedy::Nothing => self.phase = Phase::Ended,
        }
    }

    fn assess(&mut self, level: Level, is_costly: bool) -> Remedy {
        let mut lower_rungs = std::mem::take(&mut self.outcome.rungs);
        lower_rungs.retain(|rung| rung.stage.height < self.height);
        let assess = |origin| assess(self.check, level, &self.evidence, &lower_rungs, origin);
        let (mut outcome, mut remedy) = assess(Origin::Drawn);
        // Slow bias alone can refute a true formula, but it confirms a false one only by matching
        // its error. So where trials are dear a confirmation may ask less, and a refutation never.
        let lowest_bias = (outcome.rungs[0].gap.value - outcome.gap.value).abs();
        if is_costly && self.check.role == Role::Required && lowest_bias <= NEAR_THE_LIMIT * self.check.tolerance {
            match assess(Origin::DrawnAtCost) {
                (lenient, _) if lenient.verdict == Verdict::Confirmed => (outcome, remedy) = (lenient, Remedy::Nothing),
                (_, Remedy::MoreTrials) if remedy == Remedy::LargerSizes => remedy = Remedy::MoreTrials,
                _ => {}
            }
        }
        outcome.rungs.splice(..0, lower_rungs);
        let verdict = outcome.verdict;
        // Two bias terms can cancel in the ladder's difference, but not at two heights.
        let must_repeat = self.has_assumed_rate() && !outcome.is_costly && self.can_climb();
        self.outcome = outcome;
        if must_repeat && verdict != Verdict::Inconclusive && self.earlier.replace(verdict) != Some(verdict) {
            self.withdraw(Reason::Unrepeated(verdict));
            return Remedy::OnlyLargerSizes;
        }
        remedy
    }

    /// A curve can rest on a plateau, or rise like a pole, for all the sizes of a ladder and then
    /// do otherwise. If the far trials show that, the ladder starts again among them.
    fn look_far(&mut self, level: Level, far: Stage) {
        let far_evidence = self.evidence.pop().expect("the far trials have run");
        let seen = rungs(self.check, level, &[far_evidence]).remove(0);
        let ladder = &self.outcome.rungs[self.outcome.rungs.len() - 3..];
        let top = &ladder[2];
        let expected = match self.check.sizes {
            Sizes::Growth => growth::expected_far(ladder, self.outcome.verdict, far.factor() / top.stage.factor()),
            _ => self.outcome.gap.interval.hull(top.gap.interval).widened(self.check.tolerance),
        };
        // A few trials may be too skewed for an interval of their own, yet lie nowhere near.
        let rough = Interval::around(seen.gap.value, level.student(FEWEST_TRIALS) * seen.gap.standard_error);
        let found = if seen.gap.radius().is_infinite() && rough.low.is_finite() { rough } else { seen.gap.interval };
        if seen.basis != top.basis || found.verdict(expected) != Verdict::Refuted {
            return self.skip_far_look();
        }
        self.has_looked_far = true;
        self.withdraw(Reason::NotAsymptotic);
        if self.can_climb() {
            self.earlier = None;
            self.climb_to(far.height);
        } else {
            self.phase = Phase::Ended;
        }
    }
}
