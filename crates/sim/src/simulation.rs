//! A set of cells, ready to run.

use std::collections::BTreeSet;

use ddcheck_lang::Error;
use ddcheck_model::Model;

use crate::batch::{Batch, Failure, Scratch};
use crate::cost::Cost;
use crate::revision::revision;
use crate::stored::Archive;
use crate::{
    Engine, Provenance, Request, Rows, Stream, Wanted, aliasing, denoising, linear, logistic, mixture, network,
    regression, table,
};

/// One simulation at several points, each a *cell*. All cells of a trial draw from the same
/// stream, so that differences between neighbours have little noise.
pub struct Simulation {
    pub(crate) cells: usize,
    pub(crate) quantities: usize,
    pub(crate) batches: Vec<Box<dyn Batch>>,
    pub(crate) engines: BTreeSet<Engine>,
    /// The engine of each cell that has a built-in model.
    cell_engines: Vec<Option<Engine>>,
    /// For each cell, how often its trials have changed.
    pub(crate) revisions: Vec<u64>,
    /// For each quantity.
    provenances: Vec<BTreeSet<Provenance>>,
    pub(crate) available: u64,
    pub(crate) archive: Option<Archive>,
}

impl Simulation {
    pub(crate) fn empty(cells: usize, quantities: usize) -> Self {
        Self {
            cells,
            quantities,
            batches: Vec::new(),
            engines: BTreeSet::new(),
            cell_engines: vec![None; cells],
            revisions: vec![0; cells],
            provenances: vec![BTreeSet::new(); quantities],
            available: u64::MAX,
            archive: None,
        }
    }

    /// Built-in models of one family, which has this many quantities. A `None` is never wanted.
    pub fn of_models(models: &[Option<Model>], quantities: usize, request: Request) -> Self {
        let mut simulation = Self::empty(models.len(), quantities);
        let (mut isotropic, mut composed, mut tables, mut networks, mut designs) =
            <(Vec<_>, Vec<_>, Vec<_>, Vec<_>, Vec<_>)>::default();
        for (cell, model) in models.iter().enumerate() {
            match model.clone() {
                Some(Model::Linear(model)) => isotropic.push((cell, model)),
                Some(Model::Regression(model)) => composed.push((cell, model)),
                Some(Model::Table(model)) => tables.push((cell, model)),
                Some(Model::Aliasing(model)) => designs.push((cell, model)),
                Some(Model::Network(model)) => networks.push((cell, model)),
                Some(Model::Logistic(model)) => simulation.add(logistic::batch(cell, model)),
                Some(Model::Mixture(model)) => simulation.add(mixture::batch(cell, model, request)),
                Some(Model::Denoising(model)) => simulation.add(denoising::batch(cell, model, request)),
                None => {}
            }
        }
        linear::add_batches(&mut simulation, isotropic, request);
        regression::add_batches(&mut simulation, composed, request);
        table::add_batches(&mut simulation, tables, request);
        network::add_batches(&mut simulation, networks);
        aliasing::add_batches(&mut simulation, designs, request);
        simulation.describe(models, request);
        simulation
    }

    /// Notes what the engine that each model was given does with it.
    fn describe(&mut self, models: &[Option<Model>], request: Request) {
        for (cell, model) in models.iter().enumerate() {
            let (Some(model), Some(engine)) = (model, self.cell_engines[cell]) else { continue };
            self.revisions[cell] = revision(model, engine, request);
            for (provenances, (quantity, _)) in self.provenances.iter_mut().zip(model.family().quantities) {
                provenances.insert(Provenance::of(model, engine, request.fidelity, quantity));
            }
        }
    }

    pub(crate) fn add(&mut self, (engine, batch): (Engine, Box<dyn Batch>)) {
        self.engines.insert(engine);
        batch.cells().into_iter().for_each(|cell| self.cell_engines[cell] = Some(engine));
        self.batches.push(batch);
    }

    /// The engines that built-in models run on.
    pub fn engines(&self) -> &BTreeSet<Engine> {
        &self.engines
    }

    /// What a trial draws for a quantity, and what it averages exactly: one entry for each way in
    /// which its cells are simulated. It is empty for a program or a function, whose own text says that.
    pub fn provenance(&self, quantity: usize) -> Vec<Provenance> {
        self.provenances[quantity].iter().copied().collect()
    }

    /// The quantities that every cell can give: at least those of the request.
    pub fn available(&self) -> u64 {
        self.available
    }

    pub(crate) fn active(&self, wanted: &Wanted) -> Vec<&dyn Batch> {
        let batches = self.batches.iter().map(Box::as_ref);
        batches.filter(|batch| batch.cells().into_iter().any(|cell| wanted.includes(cell))).collect()
    }

    /// Nominal nanoseconds for one trial; infinite if a size is past a limit.
    pub fn cost(&self, wanted: &Wanted) -> f64 {
        self.needs(wanted).work
    }

    /// A generous estimate of the bytes that one trial holds at once.
    pub fn bytes(&self, wanted: &Wanted) -> f64 {
        self.needs(wanted).bytes
    }

    pub(crate) fn needs(&self, wanted: &Wanted) -> Cost {
        self.active(wanted).iter().map(|batch| batch.cost(wanted)).sum()
    }

    /// Repeats one trial to learn why it gave NaN, if a solver said why.
    pub fn explain(&self, stream: Stream, trial: u64, wanted: &Wanted) -> Option<String> {
        let (mut scratch, mut rows) = (Scratch::default(), Rows::new(self.cells, self.quantities));
        self.active(wanted).iter().find_map(|batch| {
            match batch.trial(stream.child(trial), wanted, &mut scratch, &mut rows).err()? {
                Failure::Numerical(message) | Failure::Partial(message) => Some(message),
                Failure::Fatal(error) => Some(error.to_string()),
            }
        })
    }
}

pub(crate) fn run_trial(
    batches: &[&dyn Batch],
    stream: Stream,
    wanted: &Wanted,
    scratch: &mut Scratch,
    rows: &mut Rows,
) -> Result<(), Error> {
    for (position, batch) in batches.iter().enumerate() {
        // A trial at thousands of points can take long, though no batch of it does.
        if position % 16 == 15 {
            ddcheck_lang::Stop::check()?;
        }
        match batch.trial(stream, wanted, scratch, rows) {
            Ok(()) | Err(Failure::Partial(_)) => {}
            Err(Failure::Numerical(_)) => {
                batch.cells().into_iter().for_each(|cell| rows.write(cell, 1.0).fill(f64::NAN))
            }
            Err(Failure::Fatal(error)) => return Err(error),
        }
    }
    Ok(())
}
