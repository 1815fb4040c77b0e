//! Trials from the simulator, on demand.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use ddcheck_lang::{Context, ErrorKind};
use ddcheck_sim::{Collector, Fidelity, Flow, Provenance, Request, Rows, Simulation, Stream, Wanted};
use ddcheck_verdict::record::Kind;
use ddcheck_verdict::{Demand, Sampler, Stage, Tally, Target};

use super::Run;
use super::formula::Script;
use super::plan::Item;
use super::quantity::Gauge;
use super::redraw::{self, OwnPrediction, REBUILDING_WORK};
use super::space::stream;
use super::statement::Statement;
use super::targets::Targets;
use crate::Point;
use crate::error::Fault;

/// Nominal nanoseconds to add one trial to one tally.
const TALLY_COST: f64 = 10.0;

/// A simulation, and for each cell why it is left out, if it is.
pub(super) type Prepared = Rc<(Simulation, Vec<Option<Fault>>)>;

/// The items that share one simulation.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Pool {
    pub fidelity: Fidelity,
    /// Probes in reserve stay apart, so that they do not slow the trials that always run.
    pub is_reserve: bool,
}

impl Pool {
    pub const ALL: [Self; 4] = [
        Self { fidelity: Fidelity::Mean, is_reserve: false },
        Self { fidelity: Fidelity::Law, is_reserve: false },
        Self { fidelity: Fidelity::Mean, is_reserve: true },
        Self { fidelity: Fidelity::Law, is_reserve: true },
    ];
}

/// The simulations made so far.
#[derive(Default)]
pub(super) struct Simulations(RefCell<BTreeMap<(Stage, Pool), Prepared>>);

impl Simulations {
    pub fn engines(&self) -> Vec<String> {
        let all: std::collections::BTreeSet<_> =
            self.0.borrow().values().flat_map(|prepared| prepared.0.engines().clone()).collect();
        all.iter().map(ToString::to_string).collect()
    }

    /// What the simulations of one fidelity drew for a quantity of a built-in model.
    pub fn provenance(&self, quantity: usize, fidelity: Fidelity) -> Vec<Provenance> {
        let simulations = self.0.borrow();
        let used = simulations.iter().filter(|((_, pool), _)| pool.fidelity == fidelity);
        used.flat_map(|(_, prepared)| prepared.0.provenance(quantity)).collect()
    }
}

impl Run<'_> {
    /// Only a built-in model can average anything out, so other trials serve both fidelities.
    pub(super) fn pool(&self, item: &Item) -> Pool {
        let fidelity = if self.has_model() { self.plan.statements[item.statement].fidelity() } else { Fidelity::Law };
        Pool { fidelity, is_reserve: item.is_reserve }
    }

    /// Whether the trials read what a limit's setup draws anew for each of them.
    pub(super) fn is_redrawn(&self) -> bool {
        self.space.is_redrawn(self.simulator.all_uses(&self.space))
    }

    /// The nominal nanoseconds of one run of the setup.
    fn redrawing_work(&self, stage: Stage) -> f64 {
        self.space.setup.work(stage) + REBUILDING_WORK
    }

    fn simulation(&self, points: &[Option<&Point>], request: Request, stage: Stage) -> Result<Simulation, Fault> {
        let simulation = self.simulator.simulation(points, request)?;
        if !self.is_redrawn() {
            return Ok(simulation);
        }
        let cell = |point: &Point| redraw::cell(&self.space.setup.script, &self.simulator, point, request);
        let cells = points.iter().map(|point| point.map(cell)).collect();
        Ok(simulation.redrawn(cells, request.quantities, self.redrawing_work(stage)))
    }

    pub(super) fn prepared(&self, stage: Stage, pool: Pool) -> Result<Prepared, Fault> {
        if let Some(prepared) = self.simulations.0.borrow().get(&(stage, pool)) {
            return Ok(prepared.clone());
        }
        let fidelity = pool.fidelity;
        let (points, mut used, mut quantities) = (self.points(Some(stage)), vec![false; self.plan.cells.len()], 0);
        for item in self.plan.items.iter().filter(|item| self.pool(item) == pool) {
            item.cells.iter().for_each(|&cell| used[cell] = true);
            quantities |= self.plan.statements[item.statement].mask();
        }
        let fault = |point: &Result<_, Fault>| match point {
            Ok(point) => {
                self.simulator.model(point, &mut Context::default()).err().map(|fault| self.space.locate(fault, point))
            }
            Err(fault) => Some(fault.clone()),
        };
        let faults: Vec<Option<Fault>> =
            points.iter().zip(&used).map(|(point, is_used)| is_used.then(|| fault(point)).flatten()).collect();
        let usable: Vec<_> = (0..used.len())
            .map(|cell| points[cell].as_ref().ok().filter(|_| used[cell] && faults[cell].is_none()))
            .collect();
        let request = Request { engine: self.space.claim.engine, fidelity, quantities };
        let mut simulation = self.simulation(&usable, request, stage)?;
        if let Some(store) = &self.options.store
            && let Some(identities) =
                self.simulator.identities(self.space.claim, &usable, request, self.is_redrawn())?
        {
            let has_identity = fidelity == Fidelity::Law
                && self.plan.statements.iter().any(|statement| statement.kind == Kind::Always);
            simulation.keep_in(store.clone(), &identities, has_identity);
        }
        Ok(self.simulations.0.borrow_mut().entry((stage, pool)).or_insert(Rc::new((simulation, faults))).clone())
    }

    /// The simulation that serves these items and what they want of it, unless there are none.
    pub(super) fn request(
        &self,
        items: &[usize],
        stage: Stage,
        pool: Pool,
    ) -> Result<Option<(Prepared, Wanted)>, Fault> {
        let items =
            items.iter().map(|&item| (&self.plan.items[item], &self.plan.statements[self.plan.items[item].statement]));
        let items: Vec<_> = items.filter(|(item, _)| self.pool(item) == pool).collect();
        if items.is_empty() {
            return Ok(None);
        }
        let (prepared, mut wanted) = (self.prepared(stage, pool)?, Wanted::uniform(self.plan.cells.len(), 0));
        for (item, statement) in items {
            for &cell in &item.cells {
                prepared.1[cell].clone().map_or(Ok(()), Err)?;
                wanted.add(cell, statement.mask());
            }
        }
        Ok(Some((prepared, wanted)))
    }

    /// The nominal nanoseconds of one trial for these items; infinite if they are too large.
    pub(super) fn cost(&self, items: &[usize], stage: Stage) -> Result<f64, Fault> {
        let mut cost = TALLY_COST * items.len() as f64;
        for pool in Pool::ALL {
            cost += match self.request(items, stage, pool) {
                Err(fault) if fault.kind() == ErrorKind::TooLarge => f64::INFINITY,
                request => request?.map_or(0.0, |(prepared, wanted)| prepared.0.cost(&wanted)),
            };
        }
        let statements = items.iter().map(|&item| &self.plan.statements[self.plan.items[item].statement]);
        for _ in statements.filter(|statement| statement.reads_redrawn_setup) {
            cost += self.redrawing_work(stage) + self.predictions(Some(stage)).work / self.plan.items.len() as f64;
        }
        Ok(cost)
    }

    /// What a solver said of a trial that failed.
    pub(super) fn explain(&self, item: usize, stage: Stage, trial: u64) -> Option<String> {
        let (prepared, wanted) = self.request(&[item], stage, self.pool(&self.plan.items[item])).ok()??;
        prepared.0.explain(stream(self.options.seed, false, stage), trial, &wanted)
    }

    /// The gauges of an item's one or two values, each with its cell.
    pub(super) fn gauges(&self, item: &Item, stage: Stage) -> Result<Vec<(usize, Gauge<'_>)>, Fault> {
        let (statement, points) = (&self.plan.statements[item.statement], self.points(Some(stage)));
        let sides = item
            .cells
            .iter()
            .map(|&cell| (cell, &statement.quantity))
            .chain(statement.other.iter().map(|other| (item.cells[0], other)));
        sides.map(|(cell, quantity)| Ok((cell, quantity.at(points[cell].as_ref().map_err(Fault::clone)?)?))).collect()
    }

    /// Adds trials to the empty tallies of these items; false if time ran out.
    pub(super) fn sample(
        &self,
        items: &[usize],
        stage: Stage,
        trials: Range<u64>,
        tallies: &mut [&mut Tally],
    ) -> Result<bool, Fault> {
        for pool in Pool::ALL {
            let Some((prepared, wanted)) = self.request(items, stage, pool)? else { continue };
            let is_served = |(item, _): &(usize, _)| self.pool(&self.plan.items[*item]) == pool;
            let served = items.iter().copied().zip(tallies.iter_mut().map(|tally| &mut **tally)).filter(is_served);
            if !self.fill(&prepared.0, &wanted, (stage, trials.clone()), served.collect())? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Adds an item's first trials to an empty tally, with nothing averaged out.
    pub(super) fn sample_law(&self, item: usize, trials: u64, tally: &mut Tally) -> Result<bool, Fault> {
        let (cell, quantities) =
            (self.plan.items[item].cells[0], self.plan.statements[self.plan.items[item].statement].mask());
        let (points, mut wanted) = (self.points(Some(Stage::default())), Wanted::uniform(self.plan.cells.len(), 0));
        wanted.add(cell, quantities);
        let usable: Vec<_> =
            points.iter().enumerate().map(|(index, point)| point.as_ref().ok().filter(|_| index == cell)).collect();
        let request = Request { engine: self.space.claim.engine, fidelity: Fidelity::Law, quantities };
        let simulation = self.simulation(&usable, request, Stage::default())?;
        self.fill(&simulation, &wanted, (Stage::default(), 0..trials), vec![(item, tally)])
    }

    fn fill(
        &self,
        simulation: &Simulation,
        wanted: &Wanted,
        (stage, trials): (Stage, Range<u64>),
        mut tallies: Vec<(usize, &mut Tally)>,
    ) -> Result<bool, Fault> {
        let points = self.points(Some(stage));
        let mut targets = Targets::new(self, None);
        let probe = |(index, tally): &(usize, &mut Tally)| {
            let item = &self.plan.items[*index];
            let statement = &self.plan.statements[item.statement];
            let own_prediction = match statement.prediction.as_ref().filter(|_| statement.has_own_predictions) {
                Some(formula) => Some(OwnPrediction { formula, common: targets.undisplaced(*index, Some(stage))? }),
                None => None,
            };
            let setup = statement.reads_redrawn_setup.then(|| Redrawn {
                setup: &self.space.setup.script,
                points: &points,
                trials: stream(self.options.seed, false, stage),
                own_prediction,
            });
            Ok(Probe { statement, at: item.at, gauges: self.gauges(item, stage)?, setup, tally: Tally::clone(tally) })
        };
        let probes = Probes(tallies.iter().map(probe).collect::<Result<_, Fault>>()?);
        let fold = |block: Vec<Probe>| {
            tallies.iter_mut().zip(block).for_each(|((_, tally), probe)| tally.merge(&probe.tally));
            Flow::Continue
        };
        Ok(simulation.run(
            (stream(self.options.seed, false, stage), trials),
            wanted,
            &self.options.monitor,
            &probes,
            fold,
        )? == Flow::Continue)
    }
}

/// One check's view of the trials.
#[derive(Clone)]
struct Probe<'a> {
    statement: &'a Statement,
    at: [f64; 2],
    gauges: Vec<(usize, Gauge<'a>)>,
    setup: Option<Redrawn<'a>>,
    tally: Tally,
}

/// What a check needs to follow the setup of each trial.
#[derive(Clone, Copy)]
struct Redrawn<'a> {
    setup: &'a Script,
    points: &'a [Result<Point, Fault>],
    trials: Stream,
    own_prediction: Option<OwnPrediction<'a>>,
}

impl Redrawn<'_> {
    fn point(&self, cell: usize, trial: u64) -> Result<Point, Fault> {
        let point = self.points[cell].as_ref().map_err(Fault::clone)?;
        redraw::point_of_trial(self.setup, point, self.trials.child(trial))
    }
}

impl Probe<'_> {
    #[inline]
    fn add(&mut self, trial: u64, rows: &Rows) -> Result<(), Fault> {
        let mut values = [f64::NAN; 2];
        let mut point = None;
        for (value, (cell, gauge)) in values.iter_mut().zip(&mut self.gauges) {
            if let Some(setup) = &self.setup {
                gauge.move_to(point.insert(setup.point(*cell, trial)?))?;
            }
            *value = gauge.read(rows.of(*cell))?;
        }
        if let (Some(own), Some(point)) = (self.setup.and_then(|setup| setup.own_prediction), &point)
            && self.statement.kind.compares_with_theory()
        {
            values[0] = own.restated(self.statement.counted(values[0]), point)?;
        }
        self.statement.observe(&mut self.tally, trial, values, self.at, rows.condition(self.gauges[0].0));
        Ok(())
    }
}

struct Probes<'a>(Vec<Probe<'a>>);

impl<'a> Collector for Probes<'a> {
    type Block = Vec<Probe<'a>>;

    fn held_values(&self) -> usize {
        self.0.iter().map(|probe| probe.tally.histograms()).sum()
    }

    fn summaries(&self) -> usize {
        self.0.len()
    }

    fn start(&self) -> Self::Block {
        self.0.clone()
    }

    fn add(&self, block: &mut Self::Block, trial: u64, rows: &Rows) -> Result<(), Fault> {
        block.iter_mut().try_for_each(|probe| probe.add(trial, rows))
    }
}

/// Presents some items of a run to the statistics, as checks 0, 1, ….
pub(super) struct Live<'a> {
    pub run: &'a Run<'a>,
    pub items: &'a [usize],
    pub targets: Targets<'a>,
    /// For each statement so far, whether its values may depend on a draw.
    pub is_random: BTreeMap<usize, bool>,
}

impl Sampler for Live<'_> {
    type Error = Fault;

    fn target(&mut self, check: usize, stage: Stage) -> Result<Target, Fault> {
        let item = self.items[check];
        let target = self.targets.target(item, Some(stage))?;
        let statement = self.run.plan.items[item].statement;
        let is_random = *self.is_random.entry(statement).or_insert_with(|| self.run.is_random(item));
        Ok(Target { trial_round_off: self.run.trial_round_off(item, stage), is_random, ..target })
    }

    fn farthest(&mut self, check: usize, top: Stage, trials: u64, work: f64) -> Result<Option<Stage>, Fault> {
        Ok(self.run.farthest(self.items[check], top, trials, work))
    }

    fn is_stopped(&self) -> bool {
        self.run.options.monitor.is_stopped()
    }

    fn cost(&mut self, checks: &[usize], stage: Stage) -> Result<f64, Fault> {
        self.run.cost(&checks.iter().map(|&check| self.items[check]).collect::<Vec<_>>(), stage)
    }

    fn sample(&mut self, stage: Stage, trials: Range<u64>, tallies: &mut [(usize, Tally)]) -> Result<bool, Fault> {
        let (items, mut tallies): (Vec<usize>, Vec<&mut Tally>) =
            tallies.iter_mut().map(|(check, tally)| (self.items[*check], tally)).unzip();
        self.run.sample(&items, stage, trials, &mut tallies)
    }

    fn prepare(&mut self, round: &[Demand]) -> Result<(), Fault> {
        let of_items = |demand: &Demand| Demand {
            checks: demand.checks.iter().map(|&check| self.items[check]).collect(),
            ..demand.clone()
        };
        self.run.delegate(round.iter().map(of_items).collect())
    }

    fn forecast(&mut self, work: f64) {
        self.run.options.monitor.expect(work);
    }
}
