//! The rows of a file that count, each with its point. Both passes read through this.

use std::hash::BuildHasher;
use std::path::PathBuf;

use ddcheck_lang::Span;
use ddcheck_table::{Label, Table};
use foldhash::fast::FixedState;
use indexmap::IndexSet;

use super::filter::RowFilter;
use super::survey::{Key, Survey};
use crate::claim::{Term, unknown};
use crate::error::Fault;
use crate::stoppable::StoppableFile;

/// From here on, whole numbers are too large to be told apart as floats.
const LARGE: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

/// The file, and where the claim names it.
pub(super) struct Origin {
    pub path: PathBuf,
    pub span: Span,
    /// The names by which the header is recognised.
    pub wanted: Vec<String>,
}

impl Origin {
    pub fn fault(&self, cause: impl std::fmt::Display) -> Fault {
        Fault::new(self.span, format!("cannot use {}: {cause}", self.path.display()))
    }

    pub fn open(&self) -> Result<Table<'static>, Fault> {
        // It is read twice, which a pipe would answer by waiting for ever.
        if self.path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
            return Err(self.fault("it is not a plain file"));
        }
        let file = StoppableFile::open(&self.path).map_err(|error| self.fault(error))?;
        Table::new(file, &self.wanted.iter().map(String::as_str).collect::<Vec<_>>()).map_err(|error| self.fault(error))
    }

    pub fn require_column(&self, table: &Table, name: &Term) -> Result<usize, Fault> {
        let column = table.column(&name.text).map_err(|error| self.fault(error))?;
        column.ok_or_else(|| unknown_column(table, name))
    }
}

pub(super) fn unknown_column(table: &Table, name: &Term) -> Fault {
    let headings: Vec<&str> = table.names().iter().map(String::as_str).filter(|name| !name.is_empty()).collect();
    unknown("column", &name.text, name.span(), &headings)
}

/// The texts of a column that names the point. They stand for the numbers 1, 2, ….
pub(super) type Series = IndexSet<Box<[u8]>, FixedState>;

/// How many rows have some property, and the line of the first.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Lines {
    pub count: u64,
    pub first: u64,
}

impl Lines {
    pub fn add(&mut self, line: u64) {
        if self.count == 0 {
            self.first = line;
        }
        self.count += 1;
    }
}

pub(super) struct Source<'a> {
    survey: &'a Survey,
    pub table: Table<'static>,
    filter: Option<RowFilter>,
    /// The columns in which a word may mark a row of totals.
    label_columns: Vec<usize>,
    /// For each column that names the point, its texts if it holds text.
    pub series: Vec<Option<Series>>,
    /// The current row's line, its point with the repeated columns, its unit and its label.
    pub line: u64,
    pub point: Key,
    pub unit: f64,
    pub label: Label,
    /// The rows that were passed over.
    pub summaries: Lines,
    pub filtered_out: u64,
}

impl<'a> Source<'a> {
    pub fn new(survey: &'a Survey, mut table: Table<'static>) -> Result<Self, Fault> {
        let filter = survey.rules.filter.as_ref().map(|filter| RowFilter::new(&survey.origin, &table, filter));
        // Where rows name their point or unit, so does that of a failed run, and an empty row is only spacing.
        if survey.point_columns.is_empty() && survey.unit_column.is_none() && filter.is_none() {
            table.keep_empty_rows();
        }
        // In place of a result, a word is more likely a failure. Among the names of series, it is one of them.
        let is_series = |column: usize| table.is_text(column) && survey.point_columns.contains(&column);
        let may_label = |&column: &usize| !survey.quantity_columns.contains(&column) && !is_series(column);
        Ok(Self {
            survey,
            label_columns: (0..table.names().len()).filter(may_label).collect(),
            table,
            filter: filter.transpose()?,
            series: survey.series.clone(),
            line: 0,
            point: vec![0; survey.point_columns.len()],
            unit: 0.0,
            label: Label::None,
            summaries: Lines::default(),
            filtered_out: 0,
        })
    }

    /// Moves to the next row that counts, and tells whether there is one.
    #[inline]
    pub fn advance(&mut self) -> Result<bool, Fault> {
        let origin = &self.survey.origin;
        while let Some(line) = self.table.advance().map_err(|error| origin.fault(error))? {
            self.line = line;
            self.label = self.table.label(self.label_columns.iter().copied());
            if self.label == Label::Summary {
                self.summaries.add(line);
            } else if self.filter.as_mut().map_or(Ok(true), |filter| filter.keeps(origin, &mut self.table))? {
                self.read_point()?;
                return Ok(true);
            } else {
                self.filtered_out += 1;
            }
        }
        let filtered = self.filter.iter().flat_map(|filter| &filter.numeric_columns);
        for &column in self.survey.point_columns.iter().chain(&self.survey.quantity_columns).chain(filtered) {
            self.table.settle(column).map_err(|error| origin.fault(error))?;
        }
        Ok(false)
    }

    #[inline]
    fn read_point(&mut self) -> Result<(), Fault> {
        for (index, &column) in self.survey.point_columns.iter().enumerate() {
            let value = match &mut self.series[index] {
                None => self.table.number(column).map_err(|error| self.survey.fault(error))?,
                Some(_) if self.table.text(column).is_empty() => f64::NAN,
                Some(series) => {
                    let text = self.table.text(column);
                    1.0 + series.get_index_of(text).unwrap_or_else(|| series.insert_full(text.into()).0) as f64
                }
            };
            if value.is_nan() {
                return Err(self.no_value(column));
            }
            self.point[index] = (value + 0.0).to_bits();
        }
        if let Some(column) = self.survey.unit_column {
            self.unit = self.identity(column);
            if self.unit.is_nan() {
                return Err(self.no_value(column));
            }
        }
        Ok(())
    }

    fn no_value(&self, column: usize) -> Fault {
        self.survey.fault(format!("line {} has no value in the column `{}`", self.line, self.table.names()[column]))
    }

    /// A number that tells the cell from the others of its column: its own, or else a hash of its text.
    #[inline]
    pub fn identity(&mut self, column: usize) -> f64 {
        let number = (!self.table.is_text(column)).then(|| self.table.number(column).ok()).flatten();
        match (number, self.table.text(column)) {
            (_, []) => f64::NAN,
            (Some(number), _) if number.abs() < LARGE || number.is_nan() => number + 0.0,
            (_, text) => LARGE + (FixedState::default().hash_one(text) >> 11) as f64,
        }
    }

    /// Reads the current row's quantities, and tells whether all are finite.
    #[inline]
    pub fn read_quantities(&mut self, values: &mut [f64]) -> Result<bool, Fault> {
        for (value, &column) in values.iter_mut().zip(&self.survey.quantity_columns) {
            *value = self.table.number(column).map_err(|error| self.survey.fault(error))?;
        }
        Ok(values.iter().all(|value| value.is_finite()))
    }
}
