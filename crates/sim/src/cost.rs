//! What a trial takes. Work is in nominal nanoseconds: it follows from the operations and never
//! from a clock, so that a seed fixes what a budget buys.

use std::iter::Sum;
use std::ops::{Add, Mul};

use ddcheck_lang::MAX_ENTRIES;

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Cost {
    /// Infinite past a limit on size.
    pub work: f64,
    /// A generous estimate of the memory in use at one time.
    pub bytes: f64,
}

impl From<f64> for Cost {
    fn from(work: f64) -> Self {
        Self { work, bytes: 0.0 }
    }
}

impl<T: Into<Cost>> Add<T> for Cost {
    type Output = Self;

    fn add(self, other: T) -> Self {
        let other = other.into();
        Self { work: self.work + other.work, bytes: self.bytes + other.bytes }
    }
}

/// Repeats the work, in the same memory.
impl Mul<f64> for Cost {
    type Output = Self;

    fn mul(self, times: f64) -> Self {
        Self { work: times * self.work, ..self }
    }
}

/// One after another, in the same memory.
impl Sum for Cost {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |sum, part| Self { work: sum.work + part.work, bytes: sum.bytes.max(part.bytes) })
    }
}

/// The cost of drawing a matrix and of `passes` Gram products' worth of arithmetic on it.
pub(crate) fn dense_cost(rows: usize, columns: usize, passes: f64) -> Cost {
    let (entries, short) = (rows as f64 * columns as f64, rows.min(columns) as f64);
    if entries > MAX_ENTRIES as f64 {
        return f64::INFINITY.into();
    }
    Cost {
        work: 500.0 + 3.0 * entries + passes * (100.0 * short + entries * (0.3 + short / 70.0)),
        bytes: 8.0 * entries * (1.0 + passes.min(8.0)),
    }
}

/// The cost of `per_row` for each row of a bidiagonal matrix.
pub(crate) fn chain_cost(rows: usize, per_row: f64) -> Cost {
    const MAX_ROWS: usize = 1 << 24;
    Cost { work: if rows > MAX_ROWS { f64::INFINITY } else { 20.0 + per_row * rows as f64 }, bytes: 64.0 * rows as f64 }
}
