//! The limits of a run, and its account of work.

use std::any::Any;

use crate::{Error, ErrorKind, MAX_ENTRIES, Span, Stop};

/// The most nominal nanoseconds that one run may take.
pub const MAX_WORK: f64 = 2e10;

/// A run looks whether it must stop after this much work, and then after each hundred times as much.
const WORK_TO_FIRST_GLANCE: f64 = 1e4;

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
    /// The relative size of errors that are added to every result, to measure round-off.
    pub perturbation: f64,
    /// The work at which the run next looks whether it must [stop](Stop).
    pub next_glance: f64,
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
            perturbation: 0.0,
            next_glance: WORK_TO_FIRST_GLANCE,
        }
    }
}

impl Context<'_> {
    #[inline]
    pub(crate) fn charge(&mut self, work: f64, span: Span) -> Result<(), Error> {
        self.work += work;
        if self.work <= self.work_limit && self.work <= self.next_glance { Ok(()) } else { self.glance(work, span) }
    }

    /// Work is charged before it is done, so a long step is followed by another glance.
    #[cold]
    fn glance(&mut self, about_to_do: f64, span: Span) -> Result<(), Error> {
        self.next_glance = self.work - about_to_do + 100.0 * WORK_TO_FIRST_GLANCE;
        if self.work <= self.work_limit { Stop::check() } else { Err(self.overworked(span)) }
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
