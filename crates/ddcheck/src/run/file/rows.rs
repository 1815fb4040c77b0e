//! The second pass over a file of trials, which tallies its rows.

use std::collections::BTreeMap;

use ddcheck_sim::Stream;
use ddcheck_verdict::{Evidence, Sizes, Stage, Tally};
use foldhash::{HashMap, HashMapExt};
use rand::seq::SliceRandom;

use super::repeats::Repeats;
use super::survey::{Key, Survey, key};
use crate::error::Fault;
use crate::limits::MAX_SWEEP_ENTRIES;
use crate::run::Run;
use crate::run::quantity::Gauge;
use crate::run::targets::Targets;

/// Other programs may work in single precision and print six digits. This condition number lets
/// the two sides of an identity differ by 1e-5.
const PRINTED_CONDITION: f64 = 1e-5 / (100.0 * f64::EPSILON);

/// Where the rows of one point go.
enum Route<'a> {
    /// To the tally of an item's rung.
    Tally { item: usize, rung: usize, gauges: Vec<Gauge<'a>> },
    /// To a list, until the other side of a comparison has been read.
    Hold { list: usize, gauge: Gauge<'a> },
    /// A size that is not on the ladder counts only if it holds a failed trial.
    Watch { item: usize, gauge: Gauge<'a> },
}

/// The values of one point, and the line of the first that is missing.
#[derive(Default)]
struct Held(Vec<f64>, Option<u64>);

impl Survey {
    /// The evidence for each item; a failed trial is numbered by its line.
    pub fn read_rows(&self, run: &Run) -> Result<Vec<Vec<Evidence>>, Fault> {
        let (plan, mut targets) = (&run.plan, Targets::new(run, None));
        let key_of = |cell: usize, stage: Stage| {
            key(plan.cells[cell].ladder[usize::from(stage.rung)].iter().map(|(_, value)| *value))
        };
        let (mut evidence, mut routes) = (Vec::new(), HashMap::<Key, Vec<Route>>::new());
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
        self.route_rows(run, routes, &mut evidence, &mut held)?;

        // Rows may be sorted by value, so their order says nothing of which belong together.
        for (list, Held(values, _)) in (0..).zip(&mut held) {
            values.shuffle(&mut Stream::new(run.options.seed).child(list).generator());
        }
        for (item, rungs) in plan.items.iter().zip(&mut evidence).filter(|(item, _)| item.cells.len() == 2) {
            for Evidence { stage, tally, .. } in rungs {
                let [first, second] = [0, 1].map(|side| &held[lists[&(item.statement, item.cells[side], *stage)]]);
                first.1.iter().chain(&second.1).for_each(|&line| tally.add(line, f64::NAN));
                let statement = &plan.statements[item.statement];
                first
                    .0
                    .iter()
                    .zip(&second.0)
                    .for_each(|(&left, &right)| statement.observe(tally, 0, [left, right], item.at, 1.0));
            }
        }
        Ok(evidence)
    }

    fn route_rows(
        &self,
        run: &Run,
        routes: HashMap<Key, Vec<Route>>,
        evidence: &mut [Vec<Evidence>],
        held: &mut [Held],
    ) -> Result<(), Fault> {
        let (mut table, named) = (self.open()?, self.independent.len());
        let columns = [&self.columns[..named], &self.columns[named + self.repeated.len()..]].concat();
        let points = routes.len();
        let mut routes: HashMap<_, _> =
            routes.into_iter().map(|(key, routes)| (key, (routes, Repeats::new(points)))).collect();
        let (mut values, mut point, mut room) = (vec![0.0; columns.len()], Key::new(), MAX_SWEEP_ENTRIES);
        while let Some(line) = table.next_row(&columns, &mut values).map_err(|error| self.fault(error))? {
            point.clear();
            point.extend(values[..named].iter().map(|value| (value + 0.0).to_bits()));
            let row = &values[named..];
            let Some((routes, repeats)) = routes.get_mut(&point) else { continue };
            if !self.has_ties {
                repeats.add(line, row);
            }
            for route in routes {
                match route {
                    Route::Tally { item, rung, gauges } => {
                        let pair =
                            [gauges[0].read(row)?, gauges.get_mut(1).map_or(Ok(f64::NAN), |other| other.read(row))?];
                        let (statement, tally) =
                            (&run.plan.statements[run.plan.items[*item].statement], &mut evidence[*item][*rung].tally);
                        statement.observe(tally, line, pair, [f64::NAN; 2], PRINTED_CONDITION);
                    }
                    Route::Hold { list, gauge } => match gauge.read(row)? {
                        _ if room == 0 => {
                            let limit = format!("checks of shape may compare {MAX_SWEEP_ENTRIES} rows in all");
                            return Err(self.fault(limit));
                        }
                        value if value.is_finite() => {
                            held[*list].0.push(value);
                            room -= 1;
                        }
                        _ => _ = held[*list].1.get_or_insert(line),
                    },
                    Route::Watch { item, gauge } => {
                        if gauge.read(row)?.is_nan() {
                            evidence[*item][0].tally.add(line, f64::NAN);
                        }
                    }
                }
            }
        }
        let copied = routes.values().filter_map(|(_, repeats)| repeats.copied()).min();
        let Some([first, copy]) = copied else { return Ok(()) };
        let help = "remove the copies, and give each trial its own seed; if independent trials of this experiment do \
                    often give the same value, add `ties = true` to [simulate]";
        Err(self
            .fault(format!("many trials occur more than once, as on lines {first} and {copy}"))
            .with_help(help.to_string()))
    }
}
