//! The unit of simulation: cells that share their draws or a factorisation.
//!
//! A cell is one model at one point and size.

use std::sync::Arc;

use ddcheck_lang::{ErrorKind, Frame};
use ddcheck_linalg::Matrix;

use crate::Stream;
use crate::chi_table::ChiTable;
use crate::cost::Cost;

/// The quantities wanted of each cell, one bit each.
#[derive(Debug, Clone)]
pub struct Wanted(Vec<u64>);

impl Wanted {
    /// The same quantities of every cell.
    pub fn uniform(cells: usize, quantities: u64) -> Self {
        Self(vec![quantities; cells])
    }

    /// Asks for more quantities of one cell.
    pub fn add(&mut self, cell: usize, quantities: u64) {
        self.0[cell] |= quantities;
    }

    pub(crate) fn of(&self, cell: usize) -> u64 {
        self.0[cell]
    }

    pub(crate) fn includes(&self, cell: usize) -> bool {
        self.0[cell] != 0
    }
}

/// The values of one trial. Those that were not wanted are unspecified; a failure leaves NaN.
#[derive(Debug)]
pub struct Rows {
    quantities: usize,
    values: Vec<f64>,
    conditions: Vec<f64>,
}

impl Rows {
    pub(crate) fn new(cells: usize, quantities: usize) -> Self {
        Self { quantities, values: vec![f64::NAN; cells * quantities], conditions: vec![1.0; cells] }
    }

    /// The quantities of one cell.
    #[inline]
    pub fn of(&self, cell: usize) -> &[f64] {
        &self.values[cell * self.quantities..][..self.quantities]
    }

    /// The worst condition number behind a cell's values, which scales their round-off.
    pub fn condition(&self, cell: usize) -> f64 {
        self.conditions[cell]
    }

    #[inline]
    pub(crate) fn write(&mut self, cell: usize, condition: f64) -> &mut [f64] {
        self.conditions[cell] = condition;
        &mut self.values[cell * self.quantities..][..self.quantities]
    }

    /// One quantity of a cell, or with `None` its condition number.
    #[inline]
    pub(crate) fn value_mut(&mut self, cell: usize, quantity: Option<usize>) -> &mut f64 {
        match quantity {
            Some(quantity) => &mut self.values[cell * self.quantities + quantity],
            None => &mut self.conditions[cell],
        }
    }

    #[inline]
    pub(crate) fn set<const N: usize>(&mut self, cell: usize, (values, condition): ([f64; N], f64)) {
        self.write(cell, condition).copy_from_slice(&values);
    }
}

/// Why a trial gave no values.
#[derive(Debug)]
pub(crate) enum Failure {
    /// A solver failed on this draw. The values become NaN, and the run goes on.
    Numerical(String),
    /// It failed on some cells, whose values are NaN already. The others stand.
    Partial(String),
    /// The program is at fault.
    Fatal(ddcheck_lang::Error),
}

impl From<ddcheck_linalg::Error> for Failure {
    fn from(error: ddcheck_linalg::Error) -> Self {
        Failure::Numerical(error.to_string())
    }
}

impl From<ddcheck_lang::Error> for Failure {
    fn from(error: ddcheck_lang::Error) -> Self {
        if error.kind() == ErrorKind::Numerical { Failure::Numerical(error.to_string()) } else { Failure::Fatal(error) }
    }
}

/// Buffers that a thread keeps from one trial to the next.
#[derive(Default)]
pub(crate) struct Scratch {
    pub design: Matrix,
    pub tables: [ChiTable; 2],
    pub noise: Vec<f64>,
    pub pairs: Vec<(f64, f64)>,
    pub frame: Option<Frame>,
}

pub(crate) trait Batch: Send + Sync {
    fn cells(&self) -> Vec<usize>;

    /// Whether a cell's values can depend, if only in round-off, on which others are in the batch.
    fn cells_interact(&self) -> bool {
        true
    }

    /// The cost of one trial, given that some cell is wanted.
    fn cost(&self, wanted: &Wanted) -> Cost;

    fn trial(&self, stream: Stream, wanted: &Wanted, scratch: &mut Scratch, rows: &mut Rows) -> Result<(), Failure>;
}

/// A cell that shares nothing. `run` gets the wanted quantities and returns values and condition.
pub(crate) fn alone<const N: usize>(
    cell: usize,
    cost: Cost,
    run: impl Fn(Stream, u64, &mut Scratch) -> Result<([f64; N], f64), Failure> + Send + Sync + 'static,
) -> Box<dyn Batch> {
    struct Alone<F>(usize, Cost, F);

    impl<const N: usize, F> Batch for Alone<F>
    where
        F: Fn(Stream, u64, &mut Scratch) -> Result<([f64; N], f64), Failure> + Send + Sync,
    {
        fn cells(&self) -> Vec<usize> {
            vec![self.0]
        }

        fn cost(&self, _: &Wanted) -> Cost {
            self.1
        }

        fn trial(
            &self,
            stream: Stream,
            wanted: &Wanted,
            scratch: &mut Scratch,
            rows: &mut Rows,
        ) -> Result<(), Failure> {
            rows.set(self.0, (self.2)(stream, wanted.of(self.0), scratch)?);
            Ok(())
        }
    }

    Box::new(Alone(cell, cost, run))
}

/// Whether two tables are equal, which is quick when they are one.
pub(crate) fn same(left: &Arc<Matrix>, right: &Arc<Matrix>) -> bool {
    Arc::ptr_eq(left, right) || left == right
}

/// Sorts cells into sets whose models are `alike`, keeping their order.
pub(crate) fn sets<M>(cells: Vec<(usize, M)>, alike: impl Fn(&M, &M) -> bool) -> Vec<Vec<(usize, M)>> {
    let mut sets: Vec<Vec<(usize, M)>> = Vec::new();
    for cell in cells {
        match sets.iter_mut().rfind(|set| alike(&set[0].1, &cell.1)) {
            Some(set) => set.push(cell),
            None => sets.push(vec![cell]),
        }
    }
    sets
}
