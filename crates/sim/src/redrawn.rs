//! A simulation whose very settings are drawn anew for each trial.

use ddcheck_lang::Error;

use crate::batch::{Batch, Failure, Scratch};
use crate::cost::Cost;
use crate::{Rows, Simulation, Stream, Wanted};

/// Makes, from the stream of a trial, the simulation of one cell that the trial runs.
pub type Redraw = Box<dyn Fn(Stream) -> Result<Simulation, Error> + Send + Sync>;

struct Cell {
    index: usize,
    redraw: Redraw,
    cost: Cost,
}

impl Batch for Cell {
    fn cells(&self) -> Vec<usize> {
        vec![self.index]
    }

    fn cost(&self, _: &Wanted) -> Cost {
        self.cost
    }

    fn trial(&self, stream: Stream, wanted: &Wanted, scratch: &mut Scratch, rows: &mut Rows) -> Result<(), Failure> {
        let simulation = (self.redraw)(stream)?;
        let wanted = Wanted::uniform(1, wanted.of(self.index));
        let mut own_rows = Rows::new(1, simulation.quantities);
        for batch in &simulation.batches {
            batch.trial(stream, &wanted, scratch, &mut own_rows).map_err(|failure| match failure {
                Failure::Partial(cause) => Failure::Numerical(cause),
                other => other,
            })?;
        }
        rows.write(self.index, own_rows.condition(0)).copy_from_slice(own_rows.of(0));
        Ok(())
    }
}

impl Simulation {
    /// Has each cell drawn anew for every trial, at this much more work. The present cells stand
    /// for the others in cost. A `None` is never wanted.
    pub fn redrawn(mut self, redraws: Vec<Option<Redraw>>, quantities: u64, work: f64) -> Self {
        let cell = |(index, redraw): (usize, Option<Redraw>)| {
            let mut wanted = Wanted::uniform(self.cells, 0);
            wanted.add(index, quantities);
            Some(Box::new(Cell { index, redraw: redraw?, cost: self.needs(&wanted) + work }) as Box<dyn Batch>)
        };
        self.batches = redraws.into_iter().enumerate().filter_map(cell).collect();
        self
    }
}
