//! A simulation written in Rust.

use std::sync::OnceLock;
use std::time::Instant;

use crate::batch::{Batch, Failure, Scratch};
use crate::cost::Cost;
use crate::{Generator, Rows, Simulation, Stream, Wanted};

/// One trial at one cell: it draws from the generator and sets every quantity.
pub type TrialFunction = Box<dyn Fn(&mut Generator, &mut [f64]) + Send + Sync>;

struct Cell {
    index: usize,
    quantities: usize,
    function: TrialFunction,
    cost: OnceLock<f64>,
}

impl Batch for Cell {
    fn cells(&self) -> Vec<usize> {
        vec![self.index]
    }

    /// Only a clock can tell what compiled code costs. That moves the end of the budget, and with
    /// it may leave a verdict inconclusive, but changes no trial.
    fn cost(&self, _: &Wanted) -> Cost {
        let time = |seed| {
            let start = Instant::now();
            (self.function)(&mut Stream::new(seed).generator(), &mut vec![0.0; self.quantities]);
            start.elapsed().as_nanos() as f64
        };
        Cost::from(*self.cost.get_or_init(|| (0..3).map(time).fold(f64::INFINITY, f64::min).max(20.0)))
    }

    fn trial(&self, stream: Stream, _: &Wanted, _: &mut Scratch, rows: &mut Rows) -> Result<(), Failure> {
        (self.function)(&mut stream.generator(), rows.write(self.index, 1.0));
        Ok(())
    }
}

impl Simulation {
    /// One function for each cell. A `None` is never wanted.
    pub fn of_functions(functions: Vec<Option<TrialFunction>>, quantities: usize) -> Self {
        let mut simulation = Self::empty(functions.len(), quantities);
        for (index, function) in functions.into_iter().enumerate() {
            let cell = function.map(|function| Cell { index, quantities, function, cost: OnceLock::new() });
            simulation.batches.extend(cell.map(|cell| Box::new(cell) as Box<dyn Batch>));
        }
        simulation
    }
}
