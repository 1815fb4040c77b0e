//! From statements and a sweep to checks and the cells that they read.

use std::collections::BTreeSet;

use ddcheck_lang::{Expression, Use};
use ddcheck_verdict::{Check, Reason, Stage, Summit};
use indexmap::IndexMap;

use super::simulator::Simulator;
use super::sizes::Sizer;
use super::space::{Site, Space};
use super::statement::Statement;
use crate::Point;
use crate::claim::{Shape, Term};
use crate::error::Fault;
use crate::limits::MAX_CHECKS;

/// What one check reads.
#[derive(Clone)]
pub(super) struct Item {
    pub statement: usize,
    /// One cell, or the one that should be higher and then the other.
    pub cells: Vec<usize>,
    /// Their places along the statement's name.
    pub at: [f64; 2],
    /// Whether it is a probe that runs only if the first ones leave a peak or pole open.
    pub is_reserve: bool,
}

/// Where a peak or pole is claimed to be.
pub(super) struct Claimed {
    /// The first of its probes.
    pub item: usize,
    pub at: f64,
}

/// A statement, with its position in the claim.
#[derive(Clone, Copy)]
pub(super) struct Subject<'s> {
    pub index: usize,
    pub statement: &'s Statement,
}

pub(super) struct Plan {
    pub statements: Vec<Statement>,
    /// The names of a trial's values.
    pub quantities: Vec<String>,
    /// The names that vary independently from point to point.
    pub swept: Vec<String>,
    pub cells: Vec<Site>,
    pub items: Vec<Item>,
    pub checks: Vec<Check>,
    pub summits: Vec<Summit>,
    /// One for each summit.
    pub claimed: Vec<Claimed>,
}

/// A site of the sweep with its parameters at the stated sizes.
pub(super) type Position = (Site, Point);

pub(super) struct Planner<'a> {
    pub space: &'a Space<'a>,
    simulator: &'a Simulator,
    pub sizer: Sizer<'a>,
    quantities: &'a [String],
    swept: &'a [String],
    cells: IndexMap<String, Site>,
    pub items: Vec<Item>,
    pub checks: Vec<Check>,
    pub summits: Vec<Summit>,
    pub claimed: Vec<Claimed>,
}

fn keep(
    space: &Space,
    places: &[Position],
    condition: Option<&super::formula::Formula>,
    when: bool,
) -> Result<Vec<Position>, Fault> {
    let mut kept = Vec::new();
    for place in places {
        if condition
            .map_or(Ok(true), |condition| space.stated_value(condition, &place.0).map(|value| (value != 0.0) == when))?
        {
            kept.push(place.clone());
        }
    }
    Ok(kept)
}

impl Plan {
    pub fn new(space: &Space, simulator: &Simulator, grid: Vec<Site>, swept: Vec<String>) -> Result<Self, Fault> {
        let claim = space.claim;
        space.theory_names()?;
        let places = grid
            .into_iter()
            .map(|site| space.stated(&site).map(|point| (site, point)))
            .collect::<Result<Vec<_>, _>>()?;
        let places =
            keep(space, &places, claim.exclude.as_ref().map(|term| space.formula(term)).transpose()?.as_ref(), false)?;
        let Some((first, _)) = places.first() else {
            return Err(Fault::new(
                claim.exclude.as_ref().map(Term::span).unwrap_or_default(),
                "no point is left to check",
            ));
        };
        let sizer = Sizer::new(space, simulator);
        let quantities = match simulator {
            Simulator::Program { .. } => {
                let first = sizer.settle(std::slice::from_ref(first), &[])?.remove(0);
                simulator.quantities(space, &space.point(&first, Some(Stage::default()))?)?
            }
            _ => simulator.quantities(space, &Point::default())?,
        };
        let compile = |assertion| Statement::new(space, assertion, &quantities);
        let statements: Vec<Statement> =
            claim.effective_assertions().into_iter().map(compile).collect::<Result<_, _>>()?;
        sizer.check_growth(&places[0].1)?;
        let (cells, items, checks, summits, claimed) = Default::default();
        let mut planner = Planner {
            space,
            simulator,
            sizer,
            quantities: &quantities,
            swept: &swept,
            cells,
            items,
            checks,
            summits,
            claimed,
        };
        for (index, statement) in statements.iter().enumerate() {
            let (places, before) = (keep(space, &places, statement.only_where.as_ref(), true)?, planner.items.len());
            planner.add_statement(Subject { index, statement }, &places)?;
            if planner.items.len() == before {
                let term = statement
                    .assertion
                    .only_where
                    .as_ref()
                    .or(statement.assertion.along())
                    .unwrap_or(&statement.assertion.quantity);
                return Err(term.fault("this leaves the check too few points"));
            }
        }
        let Planner { cells, items, checks, summits, claimed, .. } = planner;
        Ok(Self {
            statements,
            quantities,
            swept,
            cells: cells.into_values().collect(),
            items,
            checks,
            summits,
            claimed,
        })
    }
}

impl Planner<'_> {
    pub fn is_file(&self) -> bool {
        matches!(self.simulator, Simulator::File(_))
    }

    /// The simulated quantities of which a statement's own is a linear function, if it is one.
    pub fn read_linearly(&self, statement: &Statement) -> Vec<&str> {
        let columns = statement.quantity.columns.iter().filter(|_| statement.quantity.is_linear);
        columns.map(|&column| self.quantities[column].as_str()).collect()
    }

    /// Whether a trial tests a parameter for equality, as in `successes == k`, which only whole values can pass.
    pub fn is_count(&self, statement: &Statement, name: &str) -> Result<bool, Fault> {
        let mut equated = statement.assertion.quantity.expression.equated();
        if let Simulator::Program { syntax, .. } = self.simulator {
            equated.extend(syntax.equated());
        }
        let is_scaled = |side: &&&Expression| {
            let uses = side.uses();
            let is_fixed = uses.iter().all(|used| self.space.parameters.contains(&used.name));
            is_fixed && !side.adds(name) && uses.contains(&Use { name: name.into(), rounded: false })
        };
        match equated.iter().find(is_scaled) {
            Some(side) => Err(Fault::new(side.span(), format!("a count equals this at only a few values of `{name}`"))
                .with_help("make the count itself the parameter that the peak lies along".to_string())),
            None => Ok(equated.iter().any(|side| side.adds(name))),
        }
    }

    /// The quantities whose known tails bear on a statement.
    fn tailed(&self, statement: &Statement) -> Vec<&str> {
        if statement.needs_moments() { self.read_linearly(statement) } else { Vec::new() }
    }

    pub fn clear_of_pole(&self, subject: Subject, sites: Vec<Site>) -> Result<Vec<Site>, Fault> {
        self.sizer.clear_of_pole(sites, &self.tailed(subject.statement))
    }

    pub fn settle(&self, subject: Subject, sites: &[Site]) -> Result<Vec<Site>, Fault> {
        self.clear_of_pole(subject, self.sizer.settle(sites, &[])?)
    }

    /// Adds a check, and returns its position.
    pub fn add(
        &mut self,
        Subject { index, statement }: Subject,
        sites: Vec<Site>,
        steps: usize,
    ) -> Result<usize, Fault> {
        if self.checks.len() == MAX_CHECKS {
            return Err(statement
                .assertion
                .quantity
                .fault(format!("a claim may have {MAX_CHECKS} checks, over all its points")));
        }
        let claim = self.space.claim;
        let mut check = statement.check(claim, claim.tolerance, steps);
        let tail_index = self.sizer.tail_index(&sites, &self.tailed(statement))?;
        if tail_index <= 2.0 {
            check.obstacle = Some(Reason::NoVariance(tail_index));
        } else if let Some(divergence) = self.sizer.rare_divergence(&sites, &self.tailed(statement))? {
            check.obstacle = Some(Reason::Other(divergence.to_string()));
        }
        if let Some(site) = sites.iter().find(|site| claim.limit.is_some() && (1..3).contains(&site.ladder.len())) {
            let sizes = site.ladder.len();
            check.obstacle = Some(Reason::Other(format!(
                "a limit needs three sizes in proportion, and the file has {sizes} for this point"
            )));
        }
        let (mut cells, mut at) = (Vec::new(), [f64::NAN; 2]);
        for (site, at) in sites.into_iter().zip(&mut at) {
            if let Some(along) = statement.assertion.along() {
                *at = self.space.stated(&site)?.number(&along.text);
            }
            cells.push(self.cells.insert_full(format!("{site:?}"), site).0);
        }
        self.items.push(Item { statement: index, cells, at, is_reserve: false });
        self.checks.push(check);
        Ok(self.checks.len() - 1)
    }

    /// Groups places that differ only in `along`, or in what matters only through it.
    fn lines<'p>(&self, statement: &Statement, along: &str, places: &'p [Position]) -> Vec<Vec<&'p Position>> {
        let mut uses: BTreeSet<Use> = statement.assertion.theory_terms().into_iter().flat_map(Term::uses).collect();
        uses = self.space.claim.theory.syntax.inputs_of(uses);
        uses.extend(self.simulator.uses(self.space, statement.assertion.quantity.uses()));
        uses.extend(statement.assertion.quantity.uses());
        let relevant = self.space.reach(uses, Some(along));
        let others: Vec<&String> = self
            .swept
            .iter()
            .filter(|name| *name != along && relevant.iter().any(|used| used.name == **name))
            .collect();
        let mut lines = IndexMap::<Vec<u64>, Vec<&Position>>::new();
        for place in places {
            // A swept expression such as "2*n" keeps its position in the list as n varies.
            let position = |name: &String| {
                self.space.axes.iter().position(|(axis, _)| axis == name).map(|axis| place.0.choice[axis] as u64)
            };
            let key =
                others.iter().map(|name| position(name).unwrap_or_else(|| place.1.number(name).to_bits())).collect();
            lines.entry(key).or_default().push(place);
        }
        let mut lines: Vec<_> = lines.into_values().collect();
        for line in &mut lines {
            line.sort_by(|left, right| left.1.number(along).total_cmp(&right.1.number(along)));
            line.dedup_by(|left, right| left.1.number(along) == right.1.number(along));
        }
        lines
    }

    fn add_settled(&mut self, subject: Subject, sites: &[Site], steps: usize) -> Result<(), Fault> {
        self.add(subject, self.settle(subject, sites)?, steps).map(|_| ())
    }

    fn add_statement(&mut self, subject: Subject, places: &[Position]) -> Result<(), Fault> {
        let statement = subject.statement;
        let Some(along) = statement.assertion.along() else {
            return places.iter().try_for_each(|(site, _)| self.add_settled(subject, std::slice::from_ref(site), 1));
        };
        self.space.require_parameter(along)?;
        let name = along.text.as_str();
        let in_quantity = self.space.reach(statement.assertion.quantity.uses(), None);
        if !self.sizer.simulated.iter().chain(&in_quantity).any(|used| used.name == name) {
            let help = format!(
                "define the sizes from `{name}`, as in d = \"c*n\", or name a parameter that the simulation reads"
            );
            return Err(along.fault(format!("the simulation does not depend on `{name}`")).with_help(help));
        }
        for line in self.lines(statement, name, places) {
            let neighbours = || line.windows(2).map(|pair| vec![pair[0].0.clone(), pair[1].0.clone()]);
            let pairs: Vec<Vec<Site>> = match &statement.assertion.shape {
                Shape::Summit(summit) => {
                    // `at` may vary along the line, and then names several summits.
                    let (at, mut seen) = (self.space.formula(&summit.at)?, BTreeSet::new());
                    for (base, _) in &line {
                        let centre = self.space.stated_value(&at, base)?;
                        if seen.insert(format!("{centre:.9e}")) {
                            self.add_summit(subject, summit, (base, centre), &line)?;
                        }
                    }
                    continue;
                }
                Shape::Monotone { .. } if !self.swept.contains(&along.text) => {
                    return Err(along.fault(format!("`{name}` is not swept")));
                }
                Shape::Monotone { rising: true, .. } => {
                    neighbours().map(|pair| pair.into_iter().rev().collect()).collect()
                }
                Shape::Exponent { .. } if line[0].1.number(name) <= 0.0 => {
                    return Err(along.fault("a power law needs positive values"));
                }
                Shape::Exponent { .. } if !self.is_file() => line
                    .iter()
                    .map(|(site, point)| vec![site.clone(), site.with(name, 4.0 * point.number(name))])
                    .collect(),
                _ => neighbours().collect(),
            };
            let steps = pairs.len();
            pairs.iter().try_for_each(|pair| self.add_settled(subject, pair, steps))?;
        }
        Ok(())
    }
}
