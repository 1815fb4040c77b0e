//! A simulation written in the claim language.

use std::sync::{Arc, OnceLock};

use ddcheck_lang::{Context, Error, ErrorKind, Frame, Program, Value};

use crate::batch::{Batch, Failure, Scratch};
use crate::cost::Cost;
use crate::{Rows, Simulation, Stream, Wanted};

/// Dry trials that may fail on their draws before the program is taken to be at fault.
const DRY_ATTEMPTS: u64 = 8;

/// A program that runs one trial, and the scalars that it assigns.
#[derive(Debug)]
pub struct TrialProgram {
    program: Program,
    quantities: Vec<(String, usize)>,
}

/// Runs on a stream that no seed affects, so that costs and shapes are the same in every run.
fn dry_trial(program: &Program, inputs: &[Value]) -> Result<(Frame, Cost), Error> {
    let mut attempt = 0;
    loop {
        let (mut frame, mut generator) = (program.frame(), Stream::new(attempt).generator());
        let mut context = Context { host: Some(&mut generator), ..Context::default() };
        attempt += 1;
        match program.run(&mut frame, inputs, &mut context) {
            Ok(()) => {
                // What the names hold at the end, and room for a solver's copies of the largest array.
                let held: usize = program.assigned().map(|(_, slot)| frame.get(slot).entries().len()).sum();
                return Ok((
                    frame,
                    Cost { work: context.work, bytes: 8.0 * (held + 5 * context.largest_array) as f64 },
                ));
            }
            Err(error) if error.kind() == ErrorKind::Numerical && attempt < DRY_ATTEMPTS => {}
            Err(error) => return Err(error),
        }
    }
}

impl TrialProgram {
    /// Finds the quantities by a dry trial on `inputs`, which also checks every shape.
    pub fn new(program: Program, inputs: &[Value]) -> Result<Self, Error> {
        let (frame, _) = dry_trial(&program, inputs)?;
        let mut quantities: Vec<(String, usize)> = Vec::new();
        for (name, slot) in program.assigned() {
            quantities.retain(|(earlier, _)| earlier != name);
            if frame.get(slot).as_scalar().is_some() {
                quantities.push((name.into(), slot));
            }
        }
        Ok(Self { program, quantities })
    }

    /// The quantities of one trial, in which every result has errors of this relative size.
    pub fn perturbed(&self, inputs: &[Value], stream: Stream, perturbation: f64) -> Result<Vec<f64>, Error> {
        let mut frame = self.program.frame();
        let mut generator = stream.generator();
        let mut context = Context { host: Some(&mut generator), perturbation, ..Context::default() };
        self.program.run(&mut frame, inputs, &mut context)?;
        Ok(self.quantities.iter().map(|(_, slot)| frame.get(*slot).as_scalar().unwrap_or(f64::NAN)).collect())
    }

    /// The names of the quantities, in the order of their values.
    pub fn quantities(&self) -> impl Iterator<Item = &str> {
        self.quantities.iter().map(|(name, _)| name.as_str())
    }
}

struct Cell {
    index: usize,
    program: Arc<TrialProgram>,
    inputs: Vec<Value>,
    cost: OnceLock<Cost>,
}

impl Batch for Cell {
    fn cells(&self) -> Vec<usize> {
        vec![self.index]
    }

    fn cost(&self, _: &Wanted) -> Cost {
        *self.cost.get_or_init(|| match dry_trial(&self.program.program, &self.inputs) {
            Ok((_, cost)) => cost + 50.0,
            Err(error) if error.kind() == ErrorKind::TooLarge => f64::INFINITY.into(),
            // The first real trial meets the same error, and reports it.
            Err(_) => 1e3.into(),
        })
    }

    fn trial(&self, stream: Stream, _: &Wanted, scratch: &mut Scratch, rows: &mut Rows) -> Result<(), Failure> {
        let TrialProgram { program, quantities } = &*self.program;
        let (frame, mut generator) = (scratch.frame.get_or_insert_with(|| program.frame()), stream.generator());
        let mut context = Context { host: Some(&mut generator), ..Context::default() };
        program.run(frame, &self.inputs, &mut context)?;
        for (value, (_, slot)) in rows.write(self.index, context.condition).iter_mut().zip(quantities) {
            *value = frame.get(*slot).as_scalar().unwrap_or(f64::NAN);
        }
        Ok(())
    }
}

impl Simulation {
    /// One program on the inputs of each cell. A `None` is never wanted.
    pub fn of_program(program: &Arc<TrialProgram>, inputs: Vec<Option<Vec<Value>>>) -> Self {
        let mut simulation = Self::empty(inputs.len(), program.quantities.len());
        for (index, inputs) in inputs.into_iter().enumerate() {
            let cell = inputs.map(|inputs| Cell { index, program: program.clone(), inputs, cost: OnceLock::new() });
            simulation.batches.extend(cell.map(|cell| Box::new(cell) as Box<dyn Batch>));
        }
        simulation
    }
}
