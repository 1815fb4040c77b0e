//! The values of single trials, as CSV.

use ddcheck_sim::{Collector, Fidelity, Flow, Request, Rows, Wanted};
use ddcheck_verdict::Stage;

use super::Options;
use super::simulator::Simulator;
use super::sizes::Sizer;
use super::space::{Space, stream};
use crate::claim::Assertion;
use crate::error::Fault;
use crate::{Claim, Error, Point};

/// A block of text holds about this many rows, which bounds the memory.
const ROWS_PER_BLOCK: usize = 512;

struct Lines {
    /// The parameters of each cell, already as text.
    beginnings: Vec<Vec<u8>>,
    columns: Vec<usize>,
}

impl Collector for Lines {
    type Block = Vec<u8>;

    fn largest_block(&self) -> u64 {
        ROWS_PER_BLOCK.div_ceil(self.beginnings.len()) as u64
    }

    fn start(&self) -> Vec<u8> {
        Vec::new()
    }

    fn add(&self, text: &mut Vec<u8>, trial: u64, rows: &Rows) -> Result<(), Fault> {
        let (trial, mut digits) = ((trial + 1).to_string(), ryu::Buffer::new());
        for (cell, beginning) in self.beginnings.iter().enumerate() {
            text.extend_from_slice(beginning);
            text.extend_from_slice(trial.as_bytes());
            for &column in &self.columns {
                text.push(b',');
                text.extend_from_slice(digits.format(rows.of(cell)[column]).as_bytes());
            }
            text.push(b'\n');
        }
        Ok(())
    }
}

impl Claim {
    /// Runs trials at the stated sizes and hands CSV text to `write`, in order, until that returns
    /// false. Returns whether all of it was written.
    ///
    /// With [`Fidelity::Mean`], a built-in model may average the noise out of each trial.
    pub fn simulate(
        &self,
        options: &Options,
        trials: u64,
        fidelity: Fidelity,
        write: impl FnMut(&[u8]) -> bool,
    ) -> Result<bool, Error> {
        self.running(options, || self.write_trials(options, trials, fidelity, write))
    }

    fn write_trials(
        &self,
        options: &Options,
        trials: u64,
        fidelity: Fidelity,
        mut write: impl FnMut(&[u8]) -> bool,
    ) -> Result<bool, Fault> {
        let space = Space::new(self, options.seed, &[])?;
        let simulator = Simulator::new(&space, Vec::new())?;
        let sizer = Sizer::new(&space, &simulator);
        let point = |site| space.point(&sizer.settle(&[site], &[])?[0], Some(Stage::default()));
        let points: Vec<Point> = space.grid().into_iter().map(point).collect::<Result<_, _>>()?;
        let names = simulator
            .quantities(&space, points.first().ok_or_else(|| Fault::new(Default::default(), "the sweep is empty"))?)?;

        let assertions = self.effective_assertions();
        let others = assertions.iter().filter_map(Assertion::other_side);
        let used = assertions.iter().map(|assertion| &assertion.quantity).chain(others).flat_map(|term| term.uses());
        let quantities = used
            .filter_map(|used| names.iter().position(|name| *name == used.name))
            .fold(0, |mask, column| mask | 1 << (column % 64));
        let request =
            Request { engine: self.engine, fidelity, quantities: if quantities == 0 { u64::MAX } else { quantities } };
        let simulation = simulator.simulation(&points.iter().map(Some).collect::<Vec<_>>(), request)?;
        let wanted = Wanted::uniform(points.len(), simulation.available());
        let cost = simulation.cost(&wanted);
        if cost > ddcheck_lang::MAX_WORK * points.len() as f64 * 10.0 {
            return Err(Fault::new(Default::default(), "these sizes are past the limit of the engine"));
        }
        options.monitor.expect(cost * trials as f64);

        let is_written =
            |column: &usize| simulation.available() >> (column % 64) & 1 == 1 && !self.defines(&names[*column]);
        let columns: Vec<usize> = (0..names.len()).filter(is_written).collect();
        let mut counter = "trial".to_owned();
        while self.defines(&counter) || names.contains(&counter) {
            counter.push('_');
        }
        let headings: Vec<&str> = space
            .parameters
            .iter()
            .chain([&counter])
            .chain(columns.iter().map(|&column| &names[column]))
            .map(String::as_str)
            .collect();
        let beginning = |point: &Point| {
            space.parameters.iter().map(|name| format!("{},", point.number(name))).collect::<String>().into_bytes()
        };
        let lines = Lines { beginnings: points.iter().map(beginning).collect(), columns };
        let mut flow = |text: Vec<u8>| if write(&text) { Flow::Continue } else { Flow::Stop };
        let start = stream(options.seed, false, Stage::default());
        Ok(flow((headings.join(",") + "\n").into_bytes()) == Flow::Continue
            && simulation.run((start, 0..trials), &wanted, &options.monitor, &lines, flow)? == Flow::Continue)
    }
}
