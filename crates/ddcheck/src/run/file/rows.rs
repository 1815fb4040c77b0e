//! The second pass over a file of trials, which tallies its rows.

use std::collections::BTreeMap;

use ddcheck_sim::Stream;
use ddcheck_table::Totals;
use ddcheck_verdict::{Evidence, Sizes, Stage, Statistic, Tally};
use foldhash::fast::FixedState;
use indexmap::IndexMap;

use super::repeats::Repeats;
use super::rounding::{self, IDENTITY_SHARE};
use super::sample::Sample;
use super::source::Source;
use super::survey::{Key, Survey, is_same};
use super::units::{Held, OpenUnits, Trial};
use crate::error::Fault;
use crate::limits::MAX_SWEEP_ENTRIES;
use crate::run::Run;
use crate::run::quantity::Gauge;
use crate::run::targets::Targets;

/// Other programs may work in single precision and print six digits. This condition number lets
/// the two sides of an identity differ by as much.
const PRINTED_CONDITION: f64 = IDENTITY_SHARE / (100.0 * f64::EPSILON);
/// About how often a file's own rows pass for totals.
const FALSE_TOTALS: f64 = 1e-4;
/// The units that may wait for further rows, over all points.
const MAX_OPEN_UNITS: usize = 1 << 21;

/// The sample of each point that is checked.
pub(super) type Samples = IndexMap<Key, Sample>;

/// Where the rows of one point go.
enum Route<'a> {
    /// To the tally of an item's rung.
    Tally { item: usize, rung: usize, gauges: Vec<Gauge<'a>> },
    /// To a list, until the other side of a comparison has been read.
    Hold { list: usize, gauge: Gauge<'a> },
    /// A size that is not on the ladder counts only if it holds a failed trial.
    Watch { item: usize, gauge: Gauge<'a> },
}

impl Route<'_> {
    /// The quantity in this row, and the other side of an identity.
    #[inline]
    fn read(&mut self, row: &[f64]) -> Result<[f64; 2], Fault> {
        Ok(match self {
            Route::Tally { gauges, .. } => {
                [gauges[0].read(row)?, gauges.get_mut(1).map_or(Ok(f64::NAN), |other| other.read(row))?]
            }
            Route::Hold { gauge, .. } | Route::Watch { gauge, .. } => [gauge.read(row)?, f64::NAN],
        })
    }
}

/// One point, while its rows are read.
struct Stop<'a> {
    routes: Vec<Route<'a>>,
    /// What each route read in the current row.
    readings: Vec<[f64; 2]>,
    has_units_in_order: bool,
    has_rows: bool,
    units: OpenUnits,
    repeats: Repeats,
    totals: Totals,
    sample: Sample,
}

/// Where routes lead.
struct Destinations<'a> {
    survey: &'a Survey,
    run: &'a Run<'a>,
    evidence: &'a mut [Vec<Evidence>],
    held: &'a mut [Held],
    /// How many more values may be held.
    room: usize,
}

impl Destinations<'_> {
    #[inline]
    fn deliver(&mut self, routes: &[Route], trial: &Trial) -> Result<(), Fault> {
        let (plan, unit) = (&self.run.plan, &self.survey.rules.unit);
        for (route, &pair) in routes.iter().zip(trial.readings) {
            match *route {
                Route::Tally { item, rung, .. } => {
                    let statement = &plan.statements[plan.items[item].statement];
                    if trial.rows > 1 && plan.checks[item].statistic == Statistic::Share {
                        let quantity = &statement.assertion.quantity;
                        let help = format!("check the mean of \"({}) != 0\" instead", quantity.text);
                        return Err(quantity
                            .fault("a share counts rows, but those of a `unit` are averaged")
                            .with_help(help));
                    }
                    let tally = &mut self.evidence[item][rung].tally;
                    statement.observe(tally, trial.line, pair, [f64::NAN; 2], PRINTED_CONDITION);
                }
                Route::Hold { .. } if self.room == 0 => {
                    return Err(self
                        .survey
                        .fault(format!("checks of shape may compare {MAX_SWEEP_ENTRIES} rows in all")));
                }
                Route::Hold { list, .. } if pair[0].is_finite() => {
                    self.held[list].values.push(pair[0]);
                    self.held[list].units.extend(unit.as_ref().map(|_| trial.unit));
                    self.room -= 1;
                }
                Route::Hold { list, .. } => _ = self.held[list].failure.get_or_insert(trial.line),
                Route::Watch { item, .. } if pair[0].is_nan() => self.evidence[item][0].tally.add(trial.line, f64::NAN),
                Route::Watch { .. } => {}
            }
        }
        Ok(())
    }
}

impl Survey {
    /// The evidence for each item; a failed trial is numbered by its line.
    pub fn read_rows(&self, run: &Run) -> Result<Vec<Vec<Evidence>>, Fault> {
        let (plan, mut targets) = (&run.plan, Targets::new(run, None));
        let key_of = |cell: usize, stage: Stage| Self::key_of(run, cell, stage);
        let (mut evidence, mut routes) = (Vec::new(), IndexMap::<Key, Vec<Route>>::new());
        let mut lists = BTreeMap::<(usize, usize, Stage), usize>::new();
        for (index, (item, check)) in plan.items.iter().zip(&plan.checks).enumerate() {
            let stages = match check.sizes {
                _ if check.obstacle.is_some() => Vec::new(),
                Sizes::Fixed(stage) => vec![stage],
                Sizes::Limit(_) | Sizes::Growth => (0..3).map(|rung| Stage { height: 0, rung }).collect(),
            };
            let mut rungs = Vec::new();
            for (rung, &stage) in stages.iter().enumerate() {
                let size = self
                    .size_column(run.space.claim)
                    .map_or(1.0, |column| f64::from_bits(key_of(item.cells[0], stage)[column]));
                rungs.push(Evidence {
                    stage,
                    size,
                    target: targets.target(index, Some(stage))?,
                    tally: Tally::new(check),
                    rounding: 0.0,
                });
                let gauges = run.gauges(item, stage)?;
                if item.cells.len() == 1 {
                    let gauges = gauges.into_iter().map(|(_, gauge)| gauge).collect();
                    routes.entry(key_of(item.cells[0], stage)).or_default().push(Route::Tally {
                        item: index,
                        rung,
                        gauges,
                    });
                    continue;
                }
                for (cell, gauge) in gauges {
                    let next = lists.len();
                    if *lists.entry((item.statement, cell, stage)).or_insert(next) == next {
                        routes.entry(key_of(cell, stage)).or_default().push(Route::Hold { list: next, gauge });
                    }
                }
            }
            if let Some(&top) = stages.last().filter(|stage| stage.rung == 2) {
                for (cell, gauge) in run.gauges(item, top)? {
                    let used: Vec<Key> = stages.iter().map(|&stage| key_of(cell, stage)).collect();
                    for spare in self.by_top[&used[2]].iter().filter(|point| !used.contains(point)) {
                        routes
                            .entry(spare.clone())
                            .or_default()
                            .push(Route::Watch { item: index, gauge: gauge.clone() });
                    }
                }
            }
            evidence.push(rungs);
        }
        let mut held: Vec<Held> = lists.iter().map(|_| Held::default()).collect();
        let destinations =
            Destinations { survey: self, run, evidence: &mut evidence, held: &mut held, room: MAX_SWEEP_ENTRIES };
        let stops = self.route_rows(routes, destinations)?;
        self.refuse_odd_rows(&stops)?;
        let samples: Samples = stops.into_iter().map(|(point, stop)| (point, stop.sample)).collect();
        self.refuse_dependence(run, &evidence, &samples)?;
        rounding::allow_for(run, &mut evidence, &samples)?;

        for (list, held) in (0..).zip(&mut held) {
            held.shuffle(Stream::new(run.options.seed).child(list).generator());
        }
        for (item, rungs) in plan.items.iter().zip(&mut evidence).filter(|(item, _)| item.cells.len() == 2) {
            for Evidence { stage, tally, .. } in rungs {
                let [first, second] = [0, 1].map(|side| &held[lists[&(item.statement, item.cells[side], *stage)]]);
                first.failure.iter().chain(&second.failure).for_each(|&line| tally.add(line, f64::NAN));
                let statement = &plan.statements[item.statement];
                first.pair_with(second, |pair| statement.observe(tally, 0, pair, item.at, 1.0));
            }
        }
        Ok(evidence)
    }

    fn route_rows<'a>(
        &self,
        routes: IndexMap<Key, Vec<Route<'a>>>,
        mut destinations: Destinations,
    ) -> Result<IndexMap<Key, Stop<'a>, FixedState>, Fault> {
        let points = routes.len();
        let stop = |(point, routes): (Key, Vec<Route<'a>>)| {
            let census = self.census[&point];
            let stop = Stop {
                readings: vec![[0.0; 2]; routes.len()],
                routes,
                has_units_in_order: census.has_units_in_order,
                has_rows: false,
                units: OpenUnits::default(),
                repeats: Repeats::new(points),
                totals: Totals::new(self.quantities.len()),
                sample: Sample::new(self, census.rows, points),
            };
            (point, stop)
        };
        let mut stops: IndexMap<Key, Stop, FixedState> = routes.into_iter().map(stop).collect();
        let mut source = Source::new(self, self.origin.open()?)?;
        let mut row = vec![0.0; self.quantities.len()];
        let mut open_units = 0;
        let mut current = 0;
        while source.advance()? {
            let has_failed = !source.read_quantities(&mut row)?;
            let point = &source.point[..self.independent.len()];
            if !stops.get_index(current).is_some_and(|(last, _)| is_same(last, point)) {
                let Some(index) = stops.get_index_of(point) else { continue };
                current = index;
            }
            let stop = &mut stops[current];
            stop.totals.add(source.line, &row, source.label);
            stop.sample.offer(self, &mut source, &row);
            if has_failed && self.rules.drops_failed {
                continue;
            }
            stop.has_rows = true;
            // The rows of one unit may well be equal.
            let is_new_draw = self.unit_column.is_none() || !stop.units.contains(source.unit);
            if is_new_draw && !self.rules.has_ties {
                stop.repeats.add(source.line, &row);
            }
            for (reading, route) in stop.readings.iter_mut().zip(&mut stop.routes) {
                *reading = route.read(&row)?;
            }
            let trial = Trial { line: source.line, unit: source.unit, rows: 1, readings: &stop.readings };
            let Some(unit) = &self.rules.unit else {
                destinations.deliver(&stop.routes, &trial)?;
                continue;
            };
            if is_new_draw && stop.has_units_in_order {
                open_units -= stop.units.len();
                stop.units.close(|unit| destinations.deliver(&stop.routes, unit))?;
            }
            stop.units.add(&trial, has_failed);
            open_units += usize::from(is_new_draw);
            if open_units > MAX_OPEN_UNITS {
                let cause = format!("it has over {MAX_OPEN_UNITS} units that are not in ascending order");
                return Err(self
                    .fault(cause)
                    .with_help(format!("number the units, and sort the rows by `{}`", unit.text)));
            }
        }
        for stop in stops.values_mut() {
            stop.units.close(|unit| destinations.deliver(&stop.routes, unit))?;
        }
        Ok(stops)
    }

    /// Refuses copies, a row of totals that has been tallied as a trial, and a point where every trial was dropped.
    fn refuse_odd_rows(&self, stops: &IndexMap<Key, Stop, FixedState>) -> Result<(), Fault> {
        if let Some([first, copy]) = stops.values().filter_map(|stop| stop.repeats.copied()).min() {
            let help = "remove the copies, and give each trial its own seed; if independent trials of this experiment \
                        do often give the same value, add `ties = true` to [simulate]";
            let cause = format!("many trials occur more than once, as on lines {first} and {copy}");
            return Err(self.fault(cause).with_help(help.to_string()));
        }
        let false_alarm = FALSE_TOTALS / stops.len() as f64;
        if let Some(line) = stops.values().flat_map(|stop| stop.totals.lines(false_alarm)).min() {
            let cause = format!("line {line} holds a total, a mean or the like of other rows, and is no trial");
            return Err(self.fault(cause).with_help("delete such rows, or begin them with `# `".to_string()));
        }
        let Some((point, _)) = stops.iter().find(|(_, stop)| !stop.has_rows) else { return Ok(()) };
        let fault = self.fault(format!("every row{} has failed", self.place(point)));
        Err(fault.with_help("`exclude` leaves points out".to_string()))
    }
}
