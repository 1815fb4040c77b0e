//! The first pass over a file of trials: its columns, its points and its ladders of sizes.

use std::fs::File;
use std::path::PathBuf;

use ddcheck_lang::Span;
use ddcheck_table::Table;
use ddcheck_verdict::significant;
use indexmap::{IndexMap, IndexSet};

use crate::Claim;
use crate::claim::{Assertion, Definition, Term, Trials, unknown};
use crate::error::Fault;
use crate::limits::MAX_POINTS;
use crate::run::space::{Pins, Site, Space};

/// A column agrees with a definition to this share, which allows for the digits that were printed.
const AGREEMENT: f64 = 1e-4;

/// The bits of a row's values in the columns that name its point.
pub(super) type Key = Vec<u64>;

pub(super) fn key(values: impl IntoIterator<Item = f64>) -> Key {
    values.into_iter().map(|value| (value + 0.0).to_bits()).collect()
}

pub(in crate::run) struct Survey {
    pub path: PathBuf,
    span: Span,
    /// Whether the claim says that equal rows are chance.
    pub has_ties: bool,
    /// The names by which the header is recognised.
    wanted: Vec<String>,
    /// The columns that set parameters.
    pub independent: Vec<String>,
    /// The columns that only repeat what the claim defines, and must agree with it.
    pub repeated: Vec<String>,
    pub quantities: Vec<String>,
    /// The file's positions of those three, in that order.
    pub columns: Vec<usize>,
    /// The values of the first two at each point.
    points: Vec<Vec<f64>>,
    /// The points of each ladder, under its largest.
    pub by_top: IndexMap<Key, Vec<Key>>,
}

impl Survey {
    pub fn fault(&self, cause: impl std::fmt::Display) -> Fault {
        Fault::new(self.span, format!("cannot use {}: {cause}", self.path.display()))
    }

    pub fn open(&self) -> Result<Table<'static>, Fault> {
        // It is read twice, which a pipe would answer by waiting for ever.
        if self.path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
            return Err(self.fault("it is not a plain file"));
        }
        let file = File::open(&self.path).map_err(|error| self.fault(error))?;
        Table::new(file, &self.wanted.iter().map(String::as_str).collect::<Vec<_>>()).map_err(|error| self.fault(error))
    }

    /// `None` unless the claim's trials are in a file.
    pub fn of(claim: &Claim) -> Result<Option<Self>, Fault> {
        let Some(Trials::File { path, span, by, has_ties }) = &claim.trials else { return Ok(None) };
        let assertions = claim.effective_assertions();
        let mut measured: Vec<&Term> = assertions.iter().map(|assertion| &assertion.quantity).collect();
        let bare: Vec<&Term> = measured.iter().copied().filter(|term| term.expression.as_name().is_some()).collect();
        measured.extend(assertions.iter().filter_map(Assertion::other_side));
        let named: IndexSet<String> =
            by.iter().flatten().map(|name| name.text.clone()).chain(claim.definitions.keys().cloned()).collect();
        let measured: IndexSet<String> = measured
            .into_iter()
            .flat_map(Term::uses)
            .map(|used| used.name)
            .filter(|name| !named.contains(name))
            .collect();
        let wanted = named.iter().chain(&measured).cloned().collect();
        let (independent, repeated, quantities, columns, points, by_top) = Default::default();
        let mut survey = Self {
            path: path.clone(),
            span: *span,
            has_ties: *has_ties,
            wanted,
            independent,
            repeated,
            quantities,
            columns,
            points,
            by_top,
        };

        let table = survey.open()?;
        let headings: Vec<&str> = table.names().iter().map(String::as_str).filter(|name| !name.is_empty()).collect();
        let mut found = IndexMap::<&String, usize>::new();
        for name in named.iter().chain(&measured) {
            // A column spelt exactly like one name is not another name's.
            let column = table.column(name).map_err(|error| survey.fault(error))?;
            let is_own =
                |&column: &usize| table.names()[column] == *name || !survey.wanted.contains(&table.names()[column]);
            found.extend(column.filter(is_own).map(|column| (name, column)));
        }
        if let Some(name) = by.iter().flatten().chain(bare).find(|name| !found.contains_key(&name.text)) {
            return Err(unknown("column", &name.text, name.span(), &headings));
        }
        let is_listed = |name: &str| by.as_ref().is_none_or(|by| by.iter().any(|listed| listed.text == name));
        for (name, definition) in &claim.definitions {
            if !matches!(definition, Definition::Fixed(_)) && !found.contains_key(name) {
                let help = format!(
                    "the file sets the points: drop the sweep, and define `{name}` from the columns in [params], as in c = \"d/n\""
                );
                return Err(definition.terms()[0]
                    .fault(format!("`{name}` is swept, but the file has no such column"))
                    .with_help(help));
            }
        }
        for name in named.iter().filter(|name| found.contains_key(name)) {
            let repeats = match claim.definitions.get(name) {
                Some(Definition::Fixed(term)) if term.uses().iter().any(|used| named.contains(&used.name)) => true,
                Some(Definition::Fixed(_)) => !is_listed(name) && !claim.grows(name),
                _ => false,
            };
            if repeats { &mut survey.repeated } else { &mut survey.independent }.push(name.clone());
        }
        if let Some(name) = survey.independent.iter().find(|name| claim.is_overridden(name)) {
            let fault =
                claim.definitions[name].terms()[0].fault(format!("the file sets `{name}`, so it cannot be overridden"));
            return Err(fault.with_help("`exclude` leaves points out".to_string()));
        }
        survey.quantities = measured.iter().filter(|name| found.contains_key(name)).cloned().collect();
        survey.columns = survey
            .independent
            .iter()
            .chain(&survey.repeated)
            .chain(&survey.quantities)
            .map(|name| found[name])
            .collect();
        survey.find_points(table)?;
        let under_top =
            |ladder: Vec<Vec<f64>>| (key(ladder[ladder.len() - 1].clone()), ladder.into_iter().map(key).collect());
        survey.by_top = survey.ladders(claim).into_iter().map(under_top).collect();
        Ok(Some(survey))
    }

    fn find_points(&mut self, mut table: Table) -> Result<(), Fault> {
        let names: Vec<&String> = self.independent.iter().chain(&self.repeated).collect();
        let (mut values, mut points) = (vec![0.0; names.len()], IndexSet::<Key>::new());
        let mut last: Option<Vec<f64>> = None;
        while let Some(line) =
            table.next_row(&self.columns[..names.len()], &mut values).map_err(|error| self.fault(error))?
        {
            if last.as_ref() == Some(&values) {
                continue;
            }
            if let Some(missing) = values.iter().position(|value| value.is_nan()) {
                return Err(self.fault(format!("line {line} has no value in the column `{}`", names[missing])));
            }
            points.insert(key(values.iter().copied()));
            last.get_or_insert_default().clone_from(&values);
            if points.len() > MAX_POINTS {
                return Err(self
                    .fault(format!("it has over {MAX_POINTS} points; `by` must not name a seed or a trial's number")));
            }
        }
        self.points = points.into_iter().map(|key| key.into_iter().map(f64::from_bits).collect()).collect();
        self.points.sort_by(|left: &Vec<f64>, right| left.partial_cmp(right).expect("no value is NaN"));
        if self.points.is_empty() { Err(self.fault("it has no rows below its header")) } else { Ok(()) }
    }

    /// Groups the points whose growing names are in proportion, up to rounding; each is ascending.
    fn ladders(&self, claim: &Claim) -> Vec<Vec<Vec<f64>>> {
        let mut points: Vec<Vec<f64>> =
            self.points.iter().map(|point| point[..self.independent.len()].to_vec()).collect();
        points.dedup();
        let Some(size) = self.size_column(claim) else { return points.into_iter().map(|point| vec![point]).collect() };
        points.sort_by(|left, right| right[size].total_cmp(&left[size]));
        let grows: Vec<bool> = self.independent.iter().map(|name| claim.grows(name)).collect();
        let mut alike = IndexMap::<Key, Vec<Vec<Vec<f64>>>>::new();
        for point in points {
            let misfit = |ladder: &Vec<Vec<f64>>| {
                let off = |column: usize| (point[column] - ladder[0][column] * point[size] / ladder[0][size]).abs();
                (0..grows.len()).filter(|&column| grows[column]).map(off).fold(0.0, f64::max)
            };
            let fixed = point.iter().zip(&grows).filter(|(_, grows)| !**grows).map(|(value, _)| *value);
            let ladders = alike.entry(key(fixed)).or_default();
            let open = ladders
                .iter_mut()
                .filter(|ladder| misfit(ladder) < 1.0 && ladder[ladder.len() - 1][size] > point[size]);
            match open.min_by(|left, right| misfit(left).total_cmp(&misfit(right))) {
                Some(ladder) => ladder.push(point),
                None => ladders.push(vec![point]),
            }
        }
        let mut ladders: Vec<_> = alike.into_values().flatten().collect();
        ladders.iter_mut().for_each(|ladder| ladder.reverse());
        ladders
    }

    /// The position, among the independent columns, of the one that measures size.
    pub fn size_column(&self, claim: &Claim) -> Option<usize> {
        self.independent.iter().position(|name| claim.grows(name))
    }

    fn pins(&self, values: &[f64]) -> Pins {
        self.independent.iter().cloned().zip(values.iter().copied()).collect()
    }

    /// One site per point or ladder, and the names that vary among them.
    pub fn grid(&self, space: &Space) -> Result<(Vec<Site>, Vec<String>), Fault> {
        let (claim, size) = (space.claim, self.size_column(space.claim));
        if claim.limit.is_some() && size.is_none() {
            return Err(self.fault("it has no column for a name that grows"));
        }
        space.points.set(self.points.len());
        self.check_definitions(space)?;
        let site = |mut ladder: Vec<Vec<f64>>| {
            // Of more than three sizes, take those nearest a sixteenth and a quarter of the largest.
            if let (Some(size), 4..) = (size, ladder.len()) {
                let top = ladder.len() - 1;
                let nearest = |rungs: std::ops::Range<usize>, share: f64| {
                    let distance = |rung: &usize| (ladder[*rung][size] / ladder[top][size] / share).ln().abs();
                    rungs.min_by(|left, right| distance(left).total_cmp(&distance(right))).unwrap_or(0)
                };
                let middle = nearest(1..top, 0.25);
                ladder = [nearest(0..middle, 0.0625), middle, top].map(|rung| ladder[rung].clone()).into();
            }
            Site { factor: 1.0, ladder: ladder.iter().map(|point| self.pins(point)).collect(), ..Site::default() }
        };
        let sites: Vec<Site> = self.ladders(claim).into_iter().map(site).collect();
        let top = |site: &Site, column: usize| site.ladder[site.ladder.len() - 1][column].1;
        let varies =
            |(column, _): &(usize, &String)| sites.iter().any(|site| top(site, *column) != top(&sites[0], *column));
        let swept = self.independent.iter().enumerate().filter(varies).map(|(_, name)| name.clone()).collect();
        Ok((sites, swept))
    }

    /// The file must not contradict the claim, nor lack a value that the claim sweeps.
    fn check_definitions(&self, space: &Space) -> Result<(), Fault> {
        let agree = |left: f64, right: f64| (left - right).abs() <= AGREEMENT * left.abs();
        for point in &self.points {
            let site = Site { ladder: vec![self.pins(point)], ..Site::default() };
            let defined = space.parameters_at(&site, None, &mut space.context())?;
            let mut repeated = self.repeated.iter().zip(&point[self.independent.len()..]);
            if let Some((name, value)) = repeated.find(|(name, value)| !agree(**value, defined.number(name))) {
                let message =
                    format!("the file has {name} = {value} where this gives {}", significant(defined.number(name), 7));
                let help = format!(
                    "remove this definition and list `{name}` in `by`; a ratio is best defined from the sizes, as in c = \"d/n\""
                );
                return Err(space
                    .locate(space.claim.definitions[name].terms()[0].fault(message), &defined)
                    .with_help(help));
            }
        }
        for (column, name) in self.independent.iter().enumerate().filter(|(_, name)| !space.claim.grows(name)) {
            let Some(Definition::List(terms)) = space.claim.definitions.get(name) else { continue };
            let is_absent = |term: &&Term| {
                crate::run::constant(term)
                    .is_ok_and(|value| !self.points.iter().any(|point| agree(value, point[column])))
            };
            if let Some(term) = terms.iter().find(is_absent) {
                return Err(term.fault(format!("the file has no rows at {name} = {}", term.text)));
            }
        }
        Ok(())
    }
}
