//! The time and memory that a verdict will take, from a short pilot.

use std::collections::BTreeMap;
use std::time::Instant;

use ddcheck_verdict::{Demand, MOST_TRIALS, Outcome, Reason, Tally, Verdict};
use serde::Serialize;

use super::live::Pool;
use super::{Options, Run};
use crate::error::Fault;
use crate::{Claim, Error};

/// The nominal seconds of the pilot's rounds.
const PILOT_BUDGET: f64 = 4.0;
/// No trial of more nominal nanoseconds is timed.
const LONGEST_TIMED_TRIAL: f64 = 1e10;

/// What a verdict is expected to take, beyond anything that a store holds.
#[derive(Debug, Clone, Serialize)]
pub struct Forecast {
    /// The claim.
    pub id: String,
    /// The seconds of one core.
    pub core_seconds: f64,
    /// Whether that is only a lower bound, as the pilot could not tell how many trials are needed.
    pub is_lower_bound: bool,
    /// The budget, in nominal seconds, if the claim's own is too small.
    pub budget_needed: Option<f64>,
    /// A generous estimate of the memory of each thread.
    pub bytes_per_thread: f64,
}

impl Forecast {
    /// Each rival runs the trials again, with a budget of its own.
    fn followed_by(self, rival: Self) -> Self {
        Self {
            core_seconds: self.core_seconds + rival.core_seconds,
            is_lower_bound: self.is_lower_bound || rival.is_lower_bound,
            budget_needed: self.budget_needed.into_iter().chain(rival.budget_needed).reduce(f64::max),
            ..self
        }
    }
}

impl Run<'_> {
    /// The height at which an open check stands, the trials that it has there, and those that it needs.
    fn prospect(&self, item: usize, outcome: &Outcome) -> (u8, u64, u64) {
        let Some(top) = outcome.rungs.last() else { return (0, 0, self.plan.checks[item].first_trials) };
        match outcome.reason {
            Some(Reason::Noise(needed)) => {
                (top.stage.height, top.trials, (needed as u64).min(MOST_TRIALS).next_power_of_two())
            }
            Some(Reason::Unscrutinised(needed)) => (top.stage.height, top.trials, needed),
            Some(Reason::FiniteSize | Reason::SlowConvergence | Reason::Unrepeated(_)) => {
                (top.stage.height + 1, 0, top.trials)
            }
            _ => (top.stage.height, top.trials, 2 * top.trials),
        }
    }

    fn forecast(&self) -> Result<Forecast, Fault> {
        let (claim, monitor, start) = (self.space.claim, &self.options.monitor, Instant::now());
        let judgement = self.judge_all(PILOT_BUDGET.min(claim.budget))?;
        let is_decided = self.verdict(&judgement) != Verdict::Inconclusive;
        let outcomes = judgement.outcomes;
        let is_open = |item: &usize| {
            outcomes[*item].verdict == Verdict::Inconclusive && self.plan.checks[*item].obstacle.is_none()
        };
        let open: Vec<usize> = self
            .first_items()
            .into_iter()
            .filter(|item| !is_decided && self.survey.is_none() && is_open(item))
            .collect();
        let mut rounds = BTreeMap::<(u8, u64, u64), Vec<usize>>::new();
        for &item in &open {
            let (height, mut has, needs) = self.prospect(item, &outcomes[item]);
            while has < needs {
                let next = (2 * has).max(self.plan.checks[item].first_trials);
                rounds.entry((height, std::mem::replace(&mut has, next), next)).or_default().push(item);
            }
        }
        let ahead: Vec<Demand> =
            rounds.into_iter().flat_map(|((height, from, to), items)| self.demands(&items, height, from..to)).collect();
        let (done, mut left, mut bytes) = (monitor.work().0 as f64, 0.0, 0.0_f64);
        for Demand { stage, trials, checks } in &ahead {
            let (cost, threads) = (self.cost(checks, *stage)?, rayon::current_num_threads() as u64);
            left += cost * (trials.end - trials.start) as f64;
            // Where not even one round fitted in the pilot, a few trials show the speed.
            if done == 0.0 && cost < LONGEST_TIMED_TRIAL && start.elapsed().as_secs_f64() < PILOT_BUDGET {
                let mut tallies: Vec<Tally> = checks.iter().map(|&item| Tally::new(&self.plan.checks[item])).collect();
                self.sample(
                    checks,
                    *stage,
                    0..threads * (1e8 / cost).ceil() as u64,
                    &mut tallies.iter_mut().collect::<Vec<_>>(),
                )?;
            }
        }
        for demand in ahead.iter().chain(&self.demands(&self.first_items(), 0, 0..1)).filter(|_| self.survey.is_none())
        {
            for pool in Pool::ALL {
                let request = self.request(&demand.checks, demand.stage, pool).ok().flatten();
                bytes = bytes.max(request.map_or(0.0, |(prepared, wanted)| prepared.0.bytes(&wanted)));
            }
        }
        let (seconds, timed) =
            (start.elapsed().as_secs_f64() * rayon::current_num_threads() as f64, monitor.work().0 as f64);
        Ok(Forecast {
            id: claim.id.clone(),
            core_seconds: if timed > 0.0 { seconds * (done + left) / timed } else { seconds + left / 1e9 },
            is_lower_bound: open.iter().any(|&item| !matches!(outcomes[item].reason, Some(Reason::Noise(_)))),
            budget_needed: Some((done + left) / 1e9).filter(|needed| *needed > claim.budget),
            bytes_per_thread: bytes,
        })
    }
}

impl Claim {
    /// Runs a pilot of a few seconds for each theory, which touches no store, and extrapolates from it.
    pub fn forecast(&self, options: &Options) -> Result<Forecast, Error> {
        let of_theory = |claim: Claim| Run::new(&claim, &options.apart()).and_then(|run| run.forecast());
        let forecasts =
            self.running(options, || self.with_each_theory().map(of_theory).collect::<Result<Vec<_>, _>>())?;
        let total = forecasts.into_iter().reduce(Forecast::followed_by);
        Ok(total.expect("a claim has a theory of its own"))
    }
}
