//! The first pass over a file of trials: its columns, its points and its ladders of sizes.

use ddcheck_table::{Table, excerpt};
use ddcheck_verdict::{Stage, count, significant};
use foldhash::fast::FixedState;
use indexmap::{IndexMap, IndexSet};

use super::roles::Spare;
use super::source::{Lines, Origin, Series, Source, unknown_column};
use crate::Claim;
use crate::claim::{Assertion, Definition, RowRules, Term, Trials};
use crate::data::summaries_note;
use crate::error::Fault;
use crate::limits::MAX_POINTS;
use crate::run::Run;
use crate::run::space::{Pins, Site, Space};

/// A column agrees with a definition to this share, which allows for the digits that were printed.
const AGREEMENT: f64 = 1e-4;

/// The bits of a row's values in the columns that name its point.
pub(super) type Key = Vec<u64>;

pub(super) fn key(values: impl IntoIterator<Item = f64>) -> Key {
    values.into_iter().map(|value| (value + 0.0).to_bits()).collect()
}

/// Keys are too short to be worth the call that `==` makes.
#[inline]
pub(super) fn is_same(left: &[u64], right: &[u64]) -> bool {
    left.iter().zip(right).all(|(left, right)| left == right)
}

/// What the first pass learns of one point.
#[derive(Debug, Clone, Copy)]
pub(super) struct Census {
    pub rows: u64,
    /// Whether each unit is complete when the next begins, because they ascend.
    pub has_units_in_order: bool,
    last_unit: f64,
}

pub(in crate::run) struct Survey {
    pub(super) origin: Origin,
    pub(super) rules: RowRules,
    /// The columns that set parameters.
    pub independent: Vec<String>,
    /// The columns that only repeat what the claim defines, and must agree with it.
    pub repeated: Vec<String>,
    pub quantities: Vec<String>,
    /// The file's positions of the first two, of the quantities, and of the unit.
    pub(super) point_columns: Vec<usize>,
    pub(super) quantity_columns: Vec<usize>,
    pub(super) unit_column: Option<usize>,
    /// The other columns, but for those that the claim ignores.
    pub(super) spare: Vec<Spare>,
    /// For each of the point's columns that holds text, its texts in alphabetical order.
    pub series: Vec<Option<Series>>,
    /// The values of the point's columns at each point.
    points: Vec<Vec<f64>>,
    /// By the values of the independent columns.
    pub(super) census: IndexMap<Key, Census>,
    /// The rows of all points.
    pub(super) rows: u64,
    /// The points of each ladder, under its largest.
    pub by_top: IndexMap<Key, Vec<Key>>,
    /// What a reader of the verdict must know of the rows.
    pub notes: Vec<String>,
}

impl Survey {
    pub fn fault(&self, cause: impl std::fmt::Display) -> Fault {
        self.origin.fault(cause)
    }

    /// The point that a cell of the plan stands for at this stage.
    pub(super) fn key_of(run: &Run, cell: usize, stage: Stage) -> Key {
        key(run.plan.cells[cell].ladder[usize::from(stage.rung)].iter().map(|(_, value)| *value))
    }

    /// For each column of text that names the point, its values in order.
    pub fn series_names(&self) -> IndexMap<String, Vec<String>> {
        let texts = |series: &Series| series.iter().map(|text| excerpt(text)).collect();
        let columns = self.independent.iter().zip(&self.series);
        columns.filter_map(|(name, series)| Some((name.clone(), texts(series.as_ref()?)))).collect()
    }

    /// As in " at n = 40, method = plain", or nothing for the only point.
    pub(super) fn place(&self, point: &Key) -> String {
        let describe =
            |((name, series), bits): ((&String, &Option<Series>), &u64)| match (series, f64::from_bits(*bits)) {
                (Some(series), number) => format!("{name} = {}", excerpt(&series[number as usize - 1])),
                (None, value) => format!("{name} = {value}"),
            };
        let values: Vec<String> = self.independent.iter().zip(&self.series).zip(point).map(describe).collect();
        if values.is_empty() { String::new() } else { format!(" at {}", values.join(", ")) }
    }

    /// `None` unless the claim's trials are in a file.
    pub fn of(claim: &Claim) -> Result<Option<Self>, Fault> {
        let Some(Trials::File { path, span, rules }) = &claim.trials else { return Ok(None) };
        let by = &rules.by;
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
        let origin = Origin { path: path.clone(), span: *span, wanted };
        let table = origin.open()?;
        let mut survey = Self {
            unit_column: rules.unit.as_ref().map(|unit| origin.require_column(&table, unit)).transpose()?,
            origin,
            rules: RowRules::clone(rules),
            independent: Vec::new(),
            repeated: Vec::new(),
            quantities: Vec::new(),
            point_columns: Vec::new(),
            quantity_columns: Vec::new(),
            spare: Vec::new(),
            series: Vec::new(),
            points: Vec::new(),
            census: IndexMap::new(),
            rows: 0,
            by_top: IndexMap::new(),
            notes: Vec::new(),
        };

        let mut found = IndexMap::<&String, usize>::new();
        for name in named.iter().chain(&measured) {
            // A column spelt exactly like one name is not another name's.
            let column = table.column(name).map_err(|error| survey.fault(error))?;
            let is_own = |&column: &usize| {
                table.names()[column] == *name || !survey.origin.wanted.contains(&table.names()[column])
            };
            found.extend(column.filter(is_own).map(|column| (name, column)));
        }
        if let Some(name) = by.iter().flatten().chain(bare).find(|name| !found.contains_key(&name.text)) {
            return Err(unknown_column(&table, name));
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
        survey.quantity_columns = survey.quantities.iter().map(|name| found[name]).collect();
        for name in survey.independent.iter().chain(&survey.repeated) {
            let is_series = table.is_text(found[name]) && !claim.defines(name) && !claim.grows(name);
            survey.series.push(is_series.then(Series::default));
            survey.point_columns.push(found[name]);
        }
        survey.spare = survey.spare_columns(&table)?;
        survey.find_points(table)?;
        survey.refuse_summaries()?;
        let under_top =
            |ladder: Vec<Vec<f64>>| (key(ladder[ladder.len() - 1].clone()), ladder.into_iter().map(key).collect());
        survey.by_top = survey.ladders(claim).into_iter().map(under_top).collect();
        Ok(Some(survey))
    }

    fn spare_columns(&self, table: &Table) -> Result<Vec<Spare>, Fault> {
        if let Some(unit) = self.rules.unit.as_ref()
            && self.point_columns.iter().any(|&column| Some(column) == self.unit_column)
        {
            return Err(unit.fault(format!("`{}` names the point, so it cannot also be the unit", unit.text)));
        }
        let mut used = [&self.point_columns[..], &self.quantity_columns, self.unit_column.as_slice()].concat();
        for name in &self.rules.ignored {
            used.push(self.origin.require_column(table, name)?);
        }
        let spare = |(column, heading): (usize, &String)| Spare {
            column,
            heading: heading.clone(),
            is_text: table.is_text(column),
            example: String::new(),
        };
        Ok(table.names().iter().enumerate().filter(|(column, _)| !used.contains(column)).map(spare).collect())
    }

    fn find_points(&mut self, table: Table<'static>) -> Result<(), Fault> {
        let mut source = Source::new(self, table)?;
        let mut points = IndexMap::<Key, Census, FixedState>::default();
        let mut quantities = vec![0.0; self.quantities.len()];
        let mut examples = None;
        let mut failed = Lines::default();
        let mut current = 0;
        while source.advance()? {
            if !points.get_index(current).is_some_and(|(point, _)| is_same(point, &source.point)) {
                let new = Census { rows: 0, has_units_in_order: true, last_unit: source.unit };
                current = points
                    .get_index_of(&source.point)
                    .unwrap_or_else(|| points.insert_full(source.point.clone(), new).0);
            }
            let census = &mut points[current];
            census.rows += 1;
            census.has_units_in_order &= std::mem::replace(&mut census.last_unit, source.unit) <= source.unit;
            if points.len() > MAX_POINTS {
                return Err(self
                    .fault(format!("it has over {MAX_POINTS} points; `by` must not name a seed or a trial's number")));
            }
            if self.rules.drops_failed && !source.read_quantities(&mut quantities)? {
                failed.add(source.line);
            }
            let example = |spare: &Spare| excerpt(source.table.text(spare.column));
            examples.get_or_insert_with(|| self.spare.iter().map(example).collect::<Vec<_>>());
        }
        let Source { series, summaries, filtered_out, .. } = source;
        let Some(examples) = examples else {
            return Err(match &self.rules.filter {
                Some(filter) if filtered_out > 0 => filter.condition.fault("no row of the file meets this condition"),
                _ => self.fault("it has no rows below its header"),
            });
        };
        self.spare.iter_mut().zip(examples).for_each(|(spare, example)| spare.example = example);
        self.enter_points(points, &series);
        self.write_notes(failed, summaries, filtered_out);
        Ok(())
    }

    /// `series_found` has the texts as they first appeared, which is how `points` numbers them.
    fn enter_points(&mut self, points: IndexMap<Key, Census, FixedState>, series_found: &[Option<Series>]) {
        self.series = series_found.to_vec();
        self.series.iter_mut().flatten().for_each(Series::sort);
        for (point, census) in points {
            let value = |(column, bits): (usize, u64)| match (&series_found[column], &self.series[column]) {
                (Some(found), Some(sorted)) => {
                    let text = &found[f64::from_bits(bits) as usize - 1];
                    1.0 + sorted.get_index_of(text).expect("sorting keeps every text") as f64
                }
                _ => f64::from_bits(bits),
            };
            let values: Vec<f64> = point.into_iter().enumerate().map(value).collect();
            // Rows of one point may print a repeated column in several ways.
            let merge =
                |own: &mut Census| *own = Census { rows: own.rows + census.rows, has_units_in_order: false, ..*own };
            self.census
                .entry(key(values[..self.independent.len()].iter().copied()))
                .and_modify(merge)
                .or_insert(census);
            self.points.push(values);
            self.rows += census.rows;
        }
        self.points.sort_by(|left, right| left.partial_cmp(right).expect("no value is NaN"));
    }

    fn write_notes(&mut self, failed: Lines, summaries: Lines, filtered_out: u64) {
        let rows = count(self.rows);
        if failed.count > 0 {
            self.notes.push(format!(
                "The verdict holds given success: {} of the {rows} rows failed and are dropped, the first on line {}.",
                count(failed.count),
                failed.first
            ));
        }
        if let Some(filter) = &self.rules.filter {
            let all = count(self.rows + filtered_out);
            self.notes.push(format!("Only the rows where {} are used: {rows} of {all}.", filter.condition.text));
        }
        if let Some(unit) = &self.rules.unit {
            self.notes.push(format!("The rows of a point that share `{}` are averaged, and are one trial.", unit.text));
        }
        for (name, series) in self.independent.iter().zip(&self.series) {
            let Some(series) = series else { continue };
            let texts: Vec<String> =
                (1..).zip(series).map(|(number, text)| format!("{number} for {}", excerpt(text))).collect();
            self.notes.push(format!("`{name}` is {}.", texts.join(", ")));
        }
        if !self.rules.ignored.is_empty() {
            let names: Vec<&str> = self.rules.ignored.iter().map(|name| name.text.as_str()).collect();
            self.notes.push(format!(
                "The claim vouches that the rows are independent, whatever their `{}`.",
                names.join("`, `")
            ));
        }
        if summaries.count > 0 {
            self.notes.push(summaries_note(summaries.count, summaries.first));
        }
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
