//! The rounds: sample, look, and go on with what is undecided.

use std::collections::{BTreeMap, BTreeSet};

use crate::summit::Search;
use crate::track::{Phase, Track};
use crate::{
    Check, Demand, Evidence, FEWEST_TRIALS, Finding, Level, MOST_TRIALS, Outcome, Reason, Role, Sampler, Summit, Tally,
    Verdict,
};

/// A ladder is costly once it has taken this many nominal nanoseconds, in all and for each trial of
/// its top rung.
const COSTLY: f64 = 3e9;
const COSTLY_PER_TRIAL: f64 = 5e5;
/// The nominal nanoseconds that a look at far larger sizes may take.
const FAR_LOOK_WORK: f64 = 2.5e8;

/// What came of a claim's checks.
#[derive(Debug, Clone)]
pub struct Judgement {
    /// One for each check.
    pub outcomes: Vec<Outcome>,
    /// One for each peak or pole.
    pub findings: Vec<Finding>,
}

impl Judgement {
    /// Draws the conclusions from checks that have had their only look.
    pub fn of_one_look(checks: &[Check], summits: &[Summit], outcomes: Vec<Outcome>) -> Self {
        let tracks = checks.iter().zip(outcomes).map(|(check, outcome)| Track::ended(check, outcome)).collect();
        Self::new(tracks, summits)
    }

    fn new(tracks: Vec<Track>, summits: &[Summit]) -> Self {
        let findings = summits.iter().map(|summit| summit.finding(&tracks)).collect();
        Self { outcomes: tracks.into_iter().map(|track| track.outcome).collect(), findings }
    }
}

struct Rounds<'a, S> {
    tracks: Vec<Track<'a>>,
    searches: Vec<Search<'a>>,
    sampler: &'a mut S,
    level: Level,
    budget: f64,
    spent: f64,
}

impl<S: Sampler> Rounds<'_, S> {
    fn required(&self) -> impl Iterator<Item = usize> {
        (0..self.tracks.len()).filter(|&index| self.tracks[index].check.role == Role::Required)
    }

    fn is_refuted(&self) -> bool {
        self.required().any(|index| self.tracks[index].verdict() == Verdict::Refuted)
            || self.searches.iter().any(|search| search.is_refuted(&self.tracks))
    }

    /// The checks of the next round. The worst refutation that is in doubt goes on alone.
    fn active(&mut self) -> Vec<usize> {
        let size = |index: &usize| self.tracks[*index].outcome.gap.value.abs();
        let refutes = |track: &Track| track.is_in_doubt() && track.outcome.verdict == Verdict::Refuted;
        let in_doubt = self.required().filter(|&index| refutes(&self.tracks[index]));
        if let Some(worst) = in_doubt.max_by(|left, right| size(left).total_cmp(&size(right))) {
            return vec![worst];
        }
        let mut active: BTreeSet<usize> = self.required().filter(|&index| self.tracks[index].is_open()).collect();
        for search in &mut self.searches {
            active.extend(search.wanted(&self.tracks, self.spent));
        }
        active.into_iter().collect()
    }

    /// Chooses the sizes of the far looks that are due, and tells whether there were any.
    fn place_far_looks(&mut self, active: &[usize]) -> Result<bool, S::Error> {
        let due: Vec<usize> =
            active.iter().copied().filter(|&index| self.tracks[index].phase == Phase::FarLook(None)).collect();
        let work = FAR_LOOK_WORK.min((self.budget - self.spent) / due.len() as f64);
        let required = if due.is_empty() { 0 } else { self.required().count() };
        for &index in &due {
            let track = &mut self.tracks[index];
            // One refutation ends the run, but every confirmation needs its look, so those share the work.
            let shares = track.check.role == Role::Required && track.outcome.verdict == Verdict::Confirmed;
            let work = if shares { work / required as f64 } else { work };
            match self.sampler.farthest(index, track.top_stage(), FEWEST_TRIALS, work)? {
                Some(far) => track.phase = Phase::FarLook(Some(far)),
                None => track.skip_far_look(),
            }
        }
        Ok(!due.is_empty())
    }

    /// Checks that run the same trials at the same stage share one demand.
    fn demands(&self, active: &[usize]) -> Vec<Demand> {
        let mut shared = BTreeMap::<_, Vec<usize>>::new();
        for &index in active {
            for (stage, trials) in self.tracks[index].next_trials() {
                shared.entry((stage, trials.start, trials.end)).or_default().push(index);
            }
        }
        shared.into_iter().map(|((stage, from, to), checks)| Demand { stage, trials: from..to, checks }).collect()
    }

    fn cost(&mut self, active: &[usize]) -> Result<f64, S::Error> {
        let mut work = 0.0;
        for Demand { stage, trials, checks } in self.demands(active) {
            work += self.sampler.cost(&checks, stage)? * (trials.end - trials.start) as f64;
        }
        Ok(work)
    }

    /// Ends the costliest checks until the round fits in the budget, and returns the round's cost.
    fn fit_budget(&mut self, active: &mut Vec<usize>) -> Result<f64, S::Error> {
        let left = self.budget - self.spent;
        let is_affordable = |cost: f64| cost.is_finite() && cost <= left;
        let whole = self.cost(active)?;
        if is_affordable(whole) {
            return Ok(whole);
        }
        let mut alone = vec![0.0; self.tracks.len()];
        for &index in active.iter() {
            alone[index] = self.cost(&[index])?;
        }
        active.sort_by(|&left, &right| alone[left].total_cmp(&alone[right]));
        let (mut fitting, mut too_many) = (0, active.len());
        while too_many - fitting > 1 {
            let middle = fitting.midpoint(too_many);
            if is_affordable(self.cost(&active[..middle])?) { fitting = middle } else { too_many = middle }
        }
        let needed = whole.min(alone.iter().filter(|cost| cost.is_finite()).sum());
        for index in active.drain(fitting..) {
            let track = &mut self.tracks[index];
            if alone[index].is_infinite() && track.verdict() == Verdict::Inconclusive {
                track.outcome.reason = Some(Reason::TooLarge);
            } else if track.outcome.rungs.is_empty() {
                track.outcome.reason = Some(Reason::TooCostly(needed / 1e9));
            }
            track.end();
        }
        self.cost(active)
    }

    /// The rounds' worth of work that these checks still expect to need, on average.
    fn rounds_expected(&self, active: &[usize]) -> f64 {
        let rounds = |&index: &usize| match (&self.tracks[index].outcome.reason, self.tracks[index].trials.start) {
            (Some(Reason::Noise(needed)), has @ 1..) => (needed.min(MOST_TRIALS as f64) / has as f64 - 1.0).max(1.0),
            _ => 2.0,
        };
        active.iter().map(rounds).sum::<f64>() / active.len().max(1) as f64
    }

    /// Runs one round; false if time ran out, in which case none of it counts.
    fn sample(&mut self, active: &[usize]) -> Result<bool, S::Error> {
        let demands = self.demands(active);
        self.sampler.prepare(&demands)?;
        for Demand { stage, trials, checks } in demands {
            let mut tallies: Vec<_> =
                checks.into_iter().map(|index| (index, Tally::new(self.tracks[index].check))).collect();
            if !self.sampler.sample(stage, trials, &mut tallies)? {
                return Ok(false);
            }
            for (index, tally) in tallies {
                let evidence = &mut self.tracks[index].evidence;
                match evidence.iter_mut().find(|evidence| evidence.stage == stage) {
                    Some(evidence) => evidence.tally.merge(&tally),
                    None => {
                        let target = self.sampler.target(index, stage)?;
                        evidence.push(Evidence { stage, size: stage.factor(), target, tally, rounding: 0.0 });
                    }
                }
            }
        }
        Ok(true)
    }

    /// Whether this is a ladder at an assumed rate that has taken enough work to count as costly.
    fn is_costly(&mut self, index: usize) -> Result<bool, S::Error> {
        let track = &self.tracks[index];
        if !track.has_assumed_rate() {
            return Ok(false);
        }
        let mut spent = 0.0;
        for evidence in &track.evidence {
            spent += self.sampler.cost(&[index], evidence.stage)? * evidence.tally.trials() as f64;
        }
        Ok(spent >= COSTLY.max(COSTLY_PER_TRIAL * track.trials.end as f64))
    }

    /// Runs rounds to the end, and gives the reason if that came early.
    fn run(&mut self) -> Result<Option<Reason>, S::Error> {
        while !self.is_refuted() {
            let mut active = self.active();
            if active.is_empty() {
                return Ok(None);
            }
            if self.place_far_looks(&active)? {
                continue;
            }
            let cost = self.fit_budget(&mut active)?;
            self.sampler.forecast((cost * self.rounds_expected(&active)).min(self.budget - self.spent));
            self.spent += cost;
            if !self.sample(&active)? {
                return Ok(Some(Reason::OutOfTime));
            }
            for index in active {
                let is_costly = self.is_costly(index)?;
                self.tracks[index].look(self.level, is_costly);
            }
        }
        Ok(Some(Reason::NotNeeded))
    }
}

/// Judges the checks of one claim, within `budget` nominal nanoseconds of work.
///
/// All undecided checks advance together, so one on the edge of its region cannot starve the
/// others. A refutation goes on alone until it has survived its doubts, and then ends the run.
pub fn judge<S: Sampler>(
    checks: &[Check],
    summits: &[Summit],
    budget: f64,
    sampler: &mut S,
) -> Result<Judgement, S::Error> {
    let mut rounds = Rounds {
        tracks: checks.iter().map(Track::new).collect(),
        searches: summits.iter().map(Search::new).collect(),
        sampler,
        level: Level::of_claim(checks.len()),
        budget,
        spent: 0.0,
    };
    let early_end = match rounds.run() {
        // A stop also cuts short the work around the trials, which shows as an error.
        Err(_) if rounds.sampler.is_stopped() => Some(Reason::OutOfTime),
        end => end?,
    };
    for track in rounds.tracks.iter_mut().filter(|track| track.is_open()) {
        // Once one refutation stands, others that are in doubt change nothing.
        let is_harmless = early_end == Some(Reason::NotNeeded) && track.check.role == Role::Required;
        if !is_harmless {
            track.end();
        }
        if track.outcome.verdict == Verdict::Inconclusive && early_end.is_some() {
            track.outcome.reason.clone_from(&early_end);
        }
    }
    Ok(Judgement::new(rounds.tracks, summits))
}
