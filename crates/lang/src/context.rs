//! The limits of a run, and its account of work.

use std::any::Any;

use crate::{Error, ErrorKind, MAX_ENTRIES, Span};

/// The most nominal nanoseconds that one run may take.
pub const MAX_WORK: f64 = 2e10;

/// What a run is given, and what it reports back.
pub struct Context<'a> {
    /// State for registered functions, such as a random generator.
    pub host: Option<&'a mut dyn Any>,
    /// The work done, in nominal nanoseconds; it depends on the operations, never on the clock.
    pub work: f64,
    /// The run stops with an error rather than start work past this.
    pub work_limit: f64,
    /// The number of entries in the largest array made.
    pub largest_array: usize,
    /// The worst condition number that a solver met.
    pub condition: f64,
    /// Whether `round`, `floor` or `ceil` changed a number.
    pub rounded: bool,
    /// Makes those three leave numbers as they are.
    pub skip_rounding: bool,
}

impl Default for Context<'_> {
    fn default() -> Self {
        Self {
            host: None,
            work: 0.0,
            work_limit: MAX_WORK,
            largest_array: 0,
            condition: 1.0,
            rounded: false,
            skip_rounding: false,
        }
    }
}

impl Context<'_> {
    #[inline]
    pub(crate) fn charge(&mut self, work: f64, span: Span) -> Result<(), Error> {
        self.work += work;
        if self.work <= self.work_limit { Ok(()) } else { Err(self.overworked(span)) }
    }

    #[cold]
    pub(crate) fn overworked(&self, span: Span) -> Error {
        let message = format!(
            "one run of this program needs more than the limit of {} s of work",
            (self.work_limit / 1e6).round() / 1e3
        );
        Error::new(span, message).of_kind(ErrorKind::TooLarge)
    }

    /// Accounts for an array before it is made.
    pub(crate) fn allocate(&mut self, rows: usize, columns: usize, span: Span) -> Result<(), Error> {
        let entries = rows.saturating_mul(columns);
        if entries.max(rows).max(columns) > MAX_ENTRIES {
            let message = format!("a {rows} × {columns} array is past the limit of {MAX_ENTRIES} entries");
            return Err(Error::new(span, message).of_kind(ErrorKind::TooLarge));
        }
        self.largest_array = self.largest_array.max(entries);
        self.charge(40.0 + 0.5 * entries as f64, span)
    }
}
