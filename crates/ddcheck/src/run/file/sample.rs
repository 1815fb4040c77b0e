//! Some of a point's rows, kept in the file's order.

use std::hash::BuildHasher;

use ddcheck_table::Digits;
use foldhash::fast::FixedState;

use super::source::Source;
use super::survey::Survey;
use crate::error::Fault;
use crate::run::quantity::Gauge;

/// Rows are kept in runs of this many, so that neighbours stay together.
const RUN: u64 = 32;
/// All points together keep this many rows, or a sixteenth of the file if that is more.
const ROWS: u64 = 1 << 17;
/// But they keep no more cells than this,
const MOST_CELLS: u64 = 1 << 22;
/// unless that leaves a point fewer rows than this.
const FEWEST_ROWS: u64 = 4 * RUN;

pub(super) struct Sample {
    /// One run in this many is kept.
    stride: u64,
    rows_seen: u64,
    is_keeping: bool,
    /// The quantities of one row after another, and the most digits with which each is printed.
    quantities: Vec<f64>,
    pub digits: Vec<Digits>,
    /// For each spare column, the identity of each row's cell.
    pub spare: Vec<Vec<f64>>,
    /// Each row's unit, if the claim has units.
    pub units: Vec<f64>,
}

impl Sample {
    /// For a point with this many rows, among so many that are checked.
    pub fn new(survey: &Survey, rows: u64, points: usize) -> Self {
        let width = (survey.quantities.len() + survey.spare.len()).max(1) as u64;
        let all_kept = ROWS.max(survey.rows / 16).min(MOST_CELLS / width);
        Self {
            stride: rows.div_ceil(FEWEST_ROWS.max(all_kept / points as u64)).max(1),
            rows_seen: 0,
            is_keeping: false,
            quantities: Vec::new(),
            digits: vec![Digits::NONE; survey.quantities.len()],
            spare: vec![Vec::new(); survey.spare.len()],
            units: Vec::new(),
        }
    }

    /// Offers the source's current row, which has these quantities.
    #[inline]
    pub fn offer(&mut self, survey: &Survey, source: &mut Source, quantities: &[f64]) {
        if self.rows_seen.is_multiple_of(RUN) {
            // The same place in every stride could fall in step with the file's own pattern.
            let run = self.rows_seen / RUN;
            self.is_keeping = FixedState::default().hash_one(run / self.stride) % self.stride == run % self.stride;
        }
        self.rows_seen += 1;
        if self.is_keeping {
            self.keep(survey, source, quantities);
        }
    }

    fn keep(&mut self, survey: &Survey, source: &mut Source, quantities: &[f64]) {
        self.quantities.extend(quantities);
        for ((digits, &column), value) in self.digits.iter_mut().zip(&survey.quantity_columns).zip(quantities) {
            if value.is_finite() {
                *digits = digits.most(source.table.digits(column));
            }
        }
        for (cells, spare) in self.spare.iter_mut().zip(&survey.spare) {
            cells.push(source.identity(spare.column));
        }
        self.units.extend(survey.unit_column.map(|_| source.unit));
    }

    /// The quantities of each row.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = &[f64]> + Clone {
        self.quantities.chunks_exact(self.digits.len().max(1))
    }

    /// What a check reads in each row.
    pub fn readings(&self, gauge: &mut Gauge) -> Result<Vec<f64>, Fault> {
        self.rows().map(|row| gauge.read(row)).collect()
    }
}
