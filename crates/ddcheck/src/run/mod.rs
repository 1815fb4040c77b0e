//! Runs a claim. This is the only place that sees both the simulation and the theory.

mod axis;
mod complexity;
mod curves;
mod description;
mod far;
mod file;
mod findings;
mod first_look;
mod forecast;
mod formula;
mod identity;
mod live;
mod plan;
mod provenance;
mod quantity;
mod raw;
mod reasons;
mod record;
mod redraw;
mod round_off;
mod setting;
mod setup;
mod shard;
mod simulator;
mod sizes;
mod slips;
mod space;
mod statement;
mod summit;
mod targets;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use ddcheck_lang::Stop;
use ddcheck_sim::Monitor;
use ddcheck_store::Store;
use ddcheck_verdict::record::{ClaimRecord, RivalRecord};
use ddcheck_verdict::{Check, Evidence, Judgement, Level, Reason, Role, Stage, Summit, Verdict, judge, judge_once};

use crate::claim::{Theory, check_tolerance};
use crate::error::Fault;
use crate::{Claim, Error, Point};
pub use complexity::{Complexity, ComplexityQuery};
use file::Survey;
pub use forecast::Forecast;
pub(crate) use formula::constant;
use live::{Live, Simulations};
use plan::Plan;
use round_off::Perturbed;
pub use shard::{Cluster, Order, Round, Shard};
use simulator::Simulator;
use space::Space;
use targets::{Predictions, Targets};

/// After a stop, the record may take this long to draw the theory's curves.
const GRACE: Duration = Duration::from_millis(300);

/// What a run needs beside its claim.
#[derive(Debug, Default)]
pub struct Options {
    /// The seed; 0 by default. Trying seeds until a claim passes voids the error rate.
    pub seed: u64,
    /// Shows the progress, and may set a deadline.
    pub monitor: Monitor,
    /// Keeps finished trials, and supplies those that it has. Closures' trials are not kept.
    pub store: Option<Arc<Store>>,
    /// Runs the trials elsewhere, into that store.
    pub cluster: Option<Box<dyn Cluster>>,
}

impl Options {
    /// For a side run, which stops with this one but shares no store and counts no work.
    pub(crate) fn apart(&self) -> Self {
        Self { seed: self.seed, monitor: self.monitor.apart(), ..Self::default() }
    }
}

/// The points of all cells at one stage.
type Points = Rc<Vec<Result<Point, Fault>>>;

/// A claim that is planned and ready for trials.
struct Run<'c> {
    options: &'c Options,
    space: Space<'c>,
    simulator: Arc<Simulator>,
    plan: Plan,
    survey: Option<Survey>,
    /// For a file, the rows of each check.
    evidence: Vec<Vec<Evidence>>,
    points: RefCell<BTreeMap<Option<Stage>, Points>>,
    predictions: RefCell<BTreeMap<Option<Stage>, Rc<Predictions>>>,
    /// By cell, stage and number of draws.
    perturbed: RefCell<BTreeMap<(usize, Stage, u64), Perturbed>>,
    simulations: Simulations,
}

impl<'c> Run<'c> {
    fn new(claim: &'c Claim, options: &'c Options) -> Result<Self, Fault> {
        check_tolerance(claim.tolerance).map_err(|complaint| Fault::new(Default::default(), complaint))?;
        Stop::check()?;
        let survey = Survey::of(claim)?;
        let space = Space::new(claim, options.seed, survey.as_ref().map_or(&[], |survey| &survey.independent))?;
        let simulator =
            Simulator::new(&space, survey.as_ref().map_or_else(Vec::new, |survey| survey.quantities.clone()))?;
        let (grid, swept) = match &survey {
            Some(survey) => survey.grid(&space)?,
            None => (space.grid(), space.axes.iter().map(|(name, _)| name.clone()).collect()),
        };
        let plan = Plan::new(&space, &simulator, grid, swept)?;
        let (evidence, points, predictions, perturbed, simulations) = Default::default();
        let mut run = Self {
            options,
            space,
            simulator: simulator.into(),
            plan,
            survey,
            evidence,
            points,
            predictions,
            perturbed,
            simulations,
        };
        run.mark_infinite_theory()?;
        // The record needs these, also after a stop.
        run.points(None);
        run.predictions(None);
        match &run.survey {
            Some(survey) => run.evidence = survey.read_rows(&run)?,
            None => run.size_first_looks()?,
        }
        Stop::check().map(|()| run)
    }

    fn has_model(&self) -> bool {
        matches!(*self.simulator, Simulator::Model { .. })
    }

    fn all_items(&self) -> Vec<usize> {
        (0..self.plan.items.len()).collect()
    }

    /// The items that always run.
    fn first_items(&self) -> Vec<usize> {
        self.all_items().into_iter().filter(|&item| !self.plan.items[item].is_reserve).collect()
    }

    /// At the stated sizes, which need not be whole, a setup may fail and is then left out.
    fn points(&self, stage: Option<Stage>) -> Points {
        let point = |site| {
            self.space.point(site, stage).or_else(|fault| stage.map_or_else(|| self.space.stated(site), |_| Err(fault)))
        };
        self.points
            .borrow_mut()
            .entry(stage)
            .or_insert_with(|| Rc::new(self.plan.cells.iter().map(point).collect()))
            .clone()
    }

    /// Evaluates every prediction before any trial, so that a fault in one is found at once.
    fn mark_infinite_theory(&mut self) -> Result<(), Fault> {
        let mut targets = Targets::new(self, None);
        let values = self.all_items().into_iter().map(|item| Ok(targets.target(item, Some(Stage::default()))?.value));
        for (value, check) in values.collect::<Result<Vec<f64>, Fault>>()?.into_iter().zip(&mut self.plan.checks) {
            if value.is_infinite() {
                check.obstacle.get_or_insert(Reason::InfiniteTheory);
            }
        }
        Ok(())
    }

    /// Judges `checks`, which stand for these items, within `budget` nominal seconds.
    fn judge(
        &self,
        items: &[usize],
        checks: &[Check],
        summits: &[Summit],
        mut targets: Targets,
        budget: f64,
    ) -> Result<Judgement, Fault> {
        if self.survey.is_none() {
            return judge(
                checks,
                summits,
                budget * 1e9,
                &mut Live { run: self, items, targets, is_random: BTreeMap::new() },
            );
        }
        let level = Level::of_claim(checks.len());
        let look = |(&item, check): (&usize, &Check)| {
            let retargeted =
                |rows: &Evidence| Ok(Evidence { target: targets.target(item, Some(rows.stage))?, ..rows.clone() });
            Ok(judge_once(
                check,
                level,
                &self.evidence[item].iter().map(retargeted).collect::<Result<Vec<_>, Fault>>()?,
            ))
        };
        let outcomes = items.iter().zip(checks).map(look).collect::<Result<_, Fault>>()?;
        Ok(Judgement::of_one_look(checks, summits, outcomes))
    }

    fn judge_all(&self, budget: f64) -> Result<Judgement, Fault> {
        self.judge(&self.all_items(), &self.plan.checks, &self.plan.summits, Targets::new(self, None), budget)
    }

    fn verdict(&self, Judgement { outcomes, findings }: &Judgement) -> Verdict {
        let required = outcomes.iter().zip(&self.plan.checks).filter(|(_, check)| check.role == Role::Required);
        Verdict::of_all(
            required.map(|(outcome, _)| outcome.verdict).chain(findings.iter().map(|found| found.verdict())),
        )
    }
}

impl Claim {
    /// Judges the claim with seed 0, on all threads of the current rayon pool.
    pub fn verify(&self) -> Result<ClaimRecord, Error> {
        self.verify_with(&Options::default())
    }

    /// Judges the claim. The result does not depend on the number of threads.
    pub fn verify_with(&self, options: &Options) -> Result<ClaimRecord, Error> {
        match self.running(options, || self.judge(options)) {
            Err(error) if error.is_stop() => Ok(self.description(options.seed)),
            result => result,
        }
    }

    /// Does work that the monitor of `options` can stop, and shows its fault in the claim's text.
    fn running<T>(&self, options: &Options, work: impl FnOnce() -> Result<T, Fault>) -> Result<T, Error> {
        let failed = |fault| if options.monitor.is_stopped() { Error::stopped() } else { self.sources.render(&fault) };
        options.monitor.stop().watch(work).map_err(failed)
    }

    /// Verifies the claim in a test.
    ///
    /// # Panics
    ///
    /// With the comparison table, unless the verdict is the expected one.
    #[track_caller]
    pub fn assert(&self) {
        match self.verify() {
            Ok(record) => {
                assert!(record.is_as_expected(), "the claim is {}, not {}\n{record}", record.verdict, record.expected)
            }
            Err(error) => panic!("{error}"),
        }
    }

    /// The claim, and then its rivals as claims. The same seed gives each the same samples.
    fn with_each_theory(&self) -> impl Iterator<Item = Claim> {
        let rival = |(rival_number, (_, theory)): (usize, &(String, Theory))| Claim {
            theory: theory.clone(),
            rival_number,
            shown: Vec::new(),
            ..self.clone()
        };
        [self.clone()].into_iter().chain((1..).zip(&self.rivals).map(rival))
    }

    fn judge(&self, options: &Options) -> Result<ClaimRecord, Fault> {
        let claims: Vec<Claim> = self.with_each_theory().collect();
        let runs = claims.iter().map(|claim| Run::new(claim, options)).collect::<Result<Vec<_>, _>>()?;
        let record_of = |run: &Run| {
            let judgement = run.judge_all(self.budget)?;
            let grace = Stop { deadline: Some(Instant::now() + GRACE), ..Stop::default() };
            let stop = if options.monitor.is_stopped() { &grace } else { options.monitor.stop() };
            Ok::<_, Fault>((stop.watch(|| run.record(&judgement))?, judgement.outcomes))
        };
        let work_before = options.monitor.work().0;
        let (mut record, outcomes) = record_of(&runs[0])?;
        record.hints = runs[0].hints(&record, &outcomes, (options.monitor.work().0 - work_before) as f64 / 1e9);
        record.hints.extend(runs[0].setup_hint(record.verdict));
        for ((name, _), run) in self.rivals.iter().zip(&runs[1..]) {
            let ClaimRecord { formula, verdict, reason, statements, .. } = record_of(run)?.0;
            let curves = statements.into_iter().map(|statement| statement.curves).collect();
            record.rivals.push(RivalRecord { name: name.clone(), formula, verdict, reason, curves });
        }
        Ok(record)
    }
}
