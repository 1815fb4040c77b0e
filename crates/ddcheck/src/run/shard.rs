//! Trials that other processes run into a store.

use std::ops::Range;
use std::str::FromStr;

use ddcheck_sim::{Collector, Flow, Rows};
use ddcheck_verdict::{Demand, Sizes, Stage, stages};
use serde::{Deserialize, Serialize};

use super::live::Pool;
use super::space::stream;
use super::{Options, Run};
use crate::error::Fault;
use crate::{Claim, Error};

/// One of several equal shares of each range of trials.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Shard {
    index: u32,
    count: u32,
}

impl Shard {
    /// All the trials.
    pub const WHOLE: Self = Self { index: 1, count: 1 };

    /// Share `index` of `count`, counted from 1.
    pub fn new(index: u32, count: u32) -> Option<Self> {
        (1..=count).contains(&index).then_some(Self { index, count })
    }

    fn of(self, trials: &Range<u64>) -> Range<u64> {
        let edge = |index: u32| {
            trials.start + (u128::from(trials.end - trials.start) * u128::from(index) / u128::from(self.count)) as u64
        };
        edge(self.index - 1)..edge(self.index)
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let shard = |(index, count): (&str, &str)| Self::new(index.trim().parse().ok()?, count.trim().parse().ok()?);
        text.split_once('/').and_then(shard).ok_or("expected I/N with I from 1 to N, such as 3/16")
    }
}

/// The trials that a claim needs for its next look.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Round {
    /// 0 for the claim's own theory, and else the number of a rival.
    theory: usize,
    demands: Vec<Demand>,
}

/// A round that is to be run elsewhere.
pub struct Order<'a> {
    /// The trials.
    pub round: &'a Round,
    /// The claim and its options, as `ddcheck simulate` takes them.
    pub arguments: Vec<String>,
    /// Whether a shard's trials have reached the store.
    pub is_done: &'a dyn Fn(Shard) -> Result<bool, Error>,
}

/// Has other processes [run](Claim::run_round) the rounds of a verdict.
pub trait Cluster: std::fmt::Debug + Send + Sync {
    /// Returns when all shards are done, or when the monitor of `options` stops the run.
    fn run(&self, order: &Order, options: &Options) -> Result<(), Error>;
}

/// Keeps nothing, since the store does; ends the run once the store cannot.
struct Discard;

impl Collector for Discard {
    type Block = ();

    fn start(&self) {}

    fn add(&self, (): &mut (), _: u64, _: &Rows) -> Result<(), Fault> {
        Ok(())
    }
}

impl Run<'_> {
    /// What each item needs for this many trials at its largest size. A limit at an assumed rate
    /// is decided only on two ladders.
    pub(super) fn demands(&self, items: &[usize], height: u8, trials: Range<u64>) -> Vec<Demand> {
        let mut demands: Vec<Demand> = Vec::new();
        for &item in items.iter().filter(|&&item| self.plan.checks[item].obstacle.is_none()) {
            let sizes = self.plan.checks[item].sizes;
            let last = height.max(u8::from(matches!(sizes, Sizes::Limit(rate) if !rate.proven)));
            for (stage, times) in (height..=last).flat_map(|height| stages(&self.plan.checks[item], height)) {
                let trials = trials.start.saturating_mul(times)..trials.end.saturating_mul(times);
                match demands.iter_mut().find(|demand| demand.stage == stage && demand.trials == trials) {
                    Some(demand) => demand.checks.push(item),
                    None => demands.push(Demand { stage, trials, checks: vec![item] }),
                }
            }
        }
        demands
    }

    /// Calls `visit` on each simulation of a shard, until that returns false.
    fn all_parts(
        &self,
        demands: &[Demand],
        shard: Shard,
        visit: impl Fn(&ddcheck_sim::Simulation, &ddcheck_sim::Wanted, Stage, Range<u64>) -> Result<bool, Fault>,
    ) -> Result<bool, Fault> {
        for (demand, pool) in demands.iter().flat_map(|demand| Pool::ALL.map(|pool| (demand, pool))) {
            if let Some((prepared, wanted)) = self.request(&demand.checks, demand.stage, pool)?
                && !visit(&prepared.0, &wanted, demand.stage, shard.of(&demand.trials))?
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// False if the run was stopped.
    fn fill_store(&self, demands: &[Demand], shard: Shard) -> Result<bool, Fault> {
        let refuse = |message: &str| Err(Fault::new(Default::default(), message));
        let Some(store) = &self.options.store else { return refuse("a shard needs a store") };
        if demands.iter().flat_map(|demand| &demand.checks).any(|item| *item >= self.plan.items.len()) {
            return refuse("the claim has changed since this round was ordered");
        }
        let work =
            |demand: &Demand| Ok(self.cost(&demand.checks, demand.stage)? * shard.of(&demand.trials).count() as f64);
        let work = demands.iter().map(work).sum::<Result<f64, Fault>>()?;
        if !work.is_finite() {
            return refuse("these sizes are past the limit of the engine");
        }
        self.options.monitor.expect(work);
        let is_whole = self.all_parts(demands, shard, |simulation, wanted, stage, trials| {
            let go_on = |()| if store.has_failed() { Flow::Stop } else { Flow::Continue };
            let trials = (stream(self.options.seed, false, stage), trials);
            Ok(simulation.run(trials, wanted, &self.options.monitor, &Discard, go_on)? == Flow::Continue)
        })?;
        store.sync().map(|()| is_whole).map_err(|error| Fault::new(Default::default(), error.to_string()))
    }

    /// Has the cluster, if there is one, run what the store lacks of a round.
    pub(super) fn delegate(&self, demands: Vec<Demand>) -> Result<(), Fault> {
        let (Some(cluster), Some(store)) = (&self.options.cluster, &self.options.store) else { return Ok(()) };
        let (claim, round) = (self.space.claim, Round { theory: self.space.claim.rival_number, demands });
        let is_done = |shard| {
            let is_stored = self.all_parts(&round.demands, shard, |simulation, wanted, stage, trials| {
                Ok(simulation.is_stored((stream(self.options.seed, false, stage), trials), wanted))
            });
            is_stored.map_err(Error::new)
        };
        let order = |arguments| Order { round: &round, arguments, is_done: &is_done };
        let delegated = store.refresh().map_err(Error::new).and_then(|()| match claim.invocation() {
            _ if is_done(Shard::WHOLE)? || self.options.monitor.is_stopped() => Ok(()),
            Some(arguments) => cluster.run(&order(arguments), self.options),
            None => Err(Error::new("only a claim file or a built-in claim can run on a cluster")),
        });
        delegated.map_err(Error::into_fault)
    }
}

impl Claim {
    /// Adds to the store of `options` one shard of the first `trials` trials, at every size that a
    /// verdict begins with. Returns false if the run was stopped.
    pub fn run_shard(&self, options: &Options, trials: u64, shard: Shard) -> Result<bool, Error> {
        let fill = |run: Run| run.fill_store(&run.demands(&run.first_items(), 0, 0..trials), shard);
        self.running(options, || Run::new(self, options).and_then(fill))
    }

    /// Likewise, one shard of a round that a [`Cluster`] was given.
    pub fn run_round(&self, options: &Options, round: &Round, shard: Shard) -> Result<bool, Error> {
        let claim =
            self.with_each_theory().nth(round.theory).ok_or_else(|| Error::new("the claim has no such rival"))?;
        self.running(options, || Run::new(&claim, options)?.fill_store(&round.demands, shard))
    }
}
