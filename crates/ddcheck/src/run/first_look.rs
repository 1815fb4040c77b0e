//! How many trials a check takes before it may decide.
//!
//! An event that no trial has shown yet can make a true mean look false, and a false one true. So
//! unless the tail is known, a mean gets as many trials as are cheap, and more before it refutes.

use ddcheck_sim::{Engine, Fidelity};
use ddcheck_verdict::{FEWEST_TRIALS, FIRST_TRIALS, Role, Sizes, Stage, Statistic};

use super::Run;
use super::live::Pool;
use super::simulator::Simulator;
use crate::error::Fault;

/// The nominal nanoseconds that count as cheap.
const CHEAP: f64 = 1e9;
/// The same for a built-in model that averages over its noise, whose outliers come only from the design.
const CHEAP_IF_AVERAGED: f64 = 1e8;
/// These many trials miss an event of chance 0.7% once in a thousand runs, which is worth more work.
const WORTH_MORE: u64 = 1024;
const MOST_AT_FIRST: u64 = 1 << 16;
const MOST_TO_REFUTE: u64 = 1 << 18;
/// The cost of a closure is known only from a clock, which must not choose its trials.
const OF_CLOSURES: [u64; 2] = [2048, 8192];

/// The power of two, up to `most`, that this work buys.
fn bought(work: f64, cost: f64, most: u64) -> u64 {
    1 << ((work / cost) as u64).clamp(1, most).ilog2()
}

impl Run<'_> {
    /// A structured engine has Gaussian inputs, and its model states its tail.
    fn has_known_tail(&self) -> Result<bool, Fault> {
        let prepared = self.prepared(Stage::default(), Pool { fidelity: Fidelity::Mean, is_reserve: false })?;
        Ok(prepared.0.engines().iter().all(|engine| *engine == Engine::Structured))
    }

    /// The trials of a mean's first look, and those that its refutation must survive.
    fn trials_of_mean(&self, item: usize, cost_of_all: f64) -> Result<[u64; 2], Fault> {
        if matches!(*self.simulator, Simulator::Function { .. }) {
            let refutes_alone = self.plan.checks[item].role == Role::Required;
            return Ok(if refutes_alone { OF_CLOSURES } else { [OF_CLOSURES[0], 0] });
        }
        let cheap = match self.pool(&self.plan.items[item]).fidelity {
            Fidelity::Mean if self.has_known_tail()? => return Ok([FIRST_TRIALS; 2]),
            Fidelity::Mean => CHEAP_IF_AVERAGED,
            Fidelity::Law => CHEAP,
        };
        let trials = |cost, most, more| bought(cheap, cost, most).max(bought(more * cheap, cost, WORTH_MORE));
        let first = trials(cost_of_all, MOST_AT_FIRST, 8.0).max(FIRST_TRIALS);
        // No probe refutes alone.
        if self.plan.checks[item].role == Role::Probe {
            return Ok([first, 0]);
        }
        Ok([first, trials(self.cost(&[item], Stage::default())?, MOST_TO_REFUTE, 32.0)])
    }

    /// Whether this is a structured engine's mean, and four times the size cost about four times as much.
    fn has_linear_cost(&self, item: usize) -> Result<bool, Fault> {
        let is_limit = matches!(self.plan.checks[item].sizes, Sizes::Limit(_));
        let pool = self.pool(&self.plan.items[item]);
        if !(is_limit && pool == Pool { fidelity: Fidelity::Mean, is_reserve: false } && self.has_known_tail()?) {
            return Ok(false);
        }
        let cost = |rung| self.cost(&[item], Stage { height: 0, rung });
        Ok(cost(2)? <= 4.5 * cost(1)?)
    }

    fn predicts_certainty(&self, item: usize) -> bool {
        let has_prediction = self.plan.statements[self.plan.items[item].statement].prediction.is_some();
        has_prediction && matches!(self.predictions(Some(Stage::default())).of(item), Ok(0.0 | 1.0))
    }

    pub(super) fn size_first_looks(&mut self) -> Result<(), Fault> {
        let cost_of_all = self.cost(&self.first_items(), Stage::default())?;
        if cost_of_all.is_infinite() {
            let fault = Fault::new(Default::default(), "these sizes are past the limit of the engine");
            return Err(
                fault.with_help("a matrix may have 2^27 entries, and a structured engine 2^24 rows".to_string())
            );
        }
        for item in self.all_items() {
            self.plan.checks[item].has_linear_cost = self.has_linear_cost(item)?;
        }
        let is_timed = matches!(*self.simulator, Simulator::Function { .. });
        for item in self.all_items().into_iter().filter(|_| self.space.claim.first_trials.is_none()) {
            // A ladder's lowest rung has many times the trials already, and its decisions are repeated.
            let [first, refuting] = match (self.plan.checks[item].statistic, self.plan.checks[item].sizes) {
                (Statistic::Mean, Sizes::Fixed(_)) => self.trials_of_mean(item, cost_of_all)?,
                // A chance of 0 or 1 is refuted by one event, however rare.
                (Statistic::Share, Sizes::Fixed(_)) if self.predicts_certainty(item) => {
                    [self.trials_of_mean(item, cost_of_all)?[0], 0]
                }
                // These intervals hold at any number of trials, so they start smaller where trials are dear.
                (statistic, Sizes::Fixed(_)) if statistic.holds_at_any_count() && !is_timed => {
                    [bought(CHEAP, cost_of_all, FIRST_TRIALS).max(FEWEST_TRIALS), 0]
                }
                _ => continue,
            };
            let check = &mut self.plan.checks[item];
            (check.first_trials, check.refuting_trials) = (first, refuting);
        }
        Ok(())
    }
}
