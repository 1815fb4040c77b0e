//! Takes from a store the trials that it has, and adds those that it lacks.

use std::ops::Range;
use std::sync::Arc;

use ddcheck_lang::Error;
use ddcheck_store::{Key, Store};

use crate::batch::{Batch, Scratch};
use crate::simulation::run_trial;
use crate::{Rows, Simulation, Stream, Wanted};

/// Raise this when a change gives all trials other values, as a new generator would. A change to one
/// engine raises its [`revision`](crate::revision::revision) instead, so that other trials stay in use.
const SAMPLER_VERSION: u64 = 2;

/// A store, and what a simulation's cells are called in it.
pub(crate) struct Archive {
    pub store: Arc<Store>,
    cells: Vec<Key>,
    keeps_conditions: bool,
}

/// Where the values of a stored column belong: a cell, and a quantity or else its condition number.
type Place = (usize, Option<usize>);

/// The columns that a run wants.
pub(crate) struct Columns<'a> {
    pub store: &'a Store,
    places: Vec<Place>,
    keys: Vec<Key>,
}

impl Simulation {
    /// Has runs use a store. Each cell's `identity` must cover all that describes it. Condition
    /// numbers are kept only if asked for, since only identities read them.
    pub fn keep_in(&mut self, store: Arc<Store>, identities: &[Key], keeps_conditions: bool) {
        let mut cells = vec![Key::default(); self.cells];
        for batch in &self.batches {
            // Cells that share a factorisation get each other's round-off, or even draws.
            let (own, company) = (batch.cells(), if batch.cells_interact() { batch.cells() } else { Vec::new() });
            let sampler = Key::default().with_words(&[SAMPLER_VERSION, u64::from(batch.cells_interact())]);
            let company = company.into_iter().fold(sampler, |key, cell| key.with_key(identities[cell]));
            for cell in own {
                let key = company.with_key(identities[cell]);
                cells[cell] = if self.revisions[cell] == 0 { key } else { key.with_words(&[self.revisions[cell]]) };
            }
        }
        self.archive = Some(Archive { store, cells, keeps_conditions });
    }

    pub(crate) fn columns(&self, stream: Stream, wanted: &Wanted) -> Option<Columns<'_>> {
        let Archive { store, cells, keeps_conditions } = self.archive.as_ref()?;
        let of_cell = |cell: usize| {
            let quantities = (0..self.quantities).filter(move |quantity| wanted.of(cell) >> (quantity % 64) & 1 == 1);
            quantities.map(Some).chain(keeps_conditions.then_some(None)).map(move |quantity| (cell, quantity))
        };
        let places: Vec<Place> = (0..self.cells).filter(|&cell| wanted.includes(cell)).flat_map(of_cell).collect();
        let key = |&(cell, quantity): &Place| {
            cells[cell].with_words(&[stream.bits(), quantity.map_or(u64::MAX, |index| index as u64)])
        };
        Some(Columns { store, keys: places.iter().map(key).collect(), places })
    }

    /// Whether the store has all of these trials.
    pub fn is_stored(&self, (stream, trials): (Stream, Range<u64>), wanted: &Wanted) -> bool {
        self.columns(stream, wanted).is_some_and(|columns| columns.store.holds(&columns.keys, &trials))
    }
}

/// Trials in which the same cells are missing.
struct Stretch<'a> {
    trials: Range<u64>,
    missing: Wanted,
    batches: Vec<&'a dyn Batch>,
}

/// What the store has of some consecutive trials. Their values lie in a table with a row per trial.
pub(crate) struct Wave<'a> {
    columns: &'a Columns<'a>,
    first: u64,
    stretches: Vec<Stretch<'a>>,
}

impl<'a> Columns<'a> {
    pub fn count(&self) -> usize {
        self.places.len()
    }

    /// Fills `table` with what the store has.
    pub fn load(
        &'a self,
        simulation: &'a Simulation,
        wanted: &Wanted,
        trials: Range<u64>,
        table: &mut Vec<f64>,
    ) -> Wave<'a> {
        let (first, width) = (trials.start, self.count());
        table.resize((trials.end - first) as usize * width, 0.0);
        let found = self.store.read(&self.keys, &trials, |column, from, values| {
            let rows = table[(from - first) as usize * width..].chunks_exact_mut(width);
            rows.zip(values).for_each(|(row, bytes)| row[column] = f64::from_le_bytes(*bytes));
        });
        let mut edges: Vec<u64> =
            found.iter().flatten().chain([&trials]).flat_map(|range| [range.start, range.end]).collect();
        edges.sort_unstable();
        edges.dedup();
        let stretch = |ends: &[u64]| {
            let mut missing = Wanted::uniform(simulation.cells, 0);
            for (&(cell, _), found) in self.places.iter().zip(&found) {
                if !found.iter().any(|range| range.contains(&ends[0])) {
                    missing.add(cell, wanted.of(cell));
                }
            }
            Stretch { trials: ends[0]..ends[1], batches: simulation.active(&missing), missing }
        };
        Wave { columns: self, first, stretches: edges.windows(2).map(stretch).collect() }
    }
}

impl Wave<'_> {
    /// Simulates the missing cells of a trial, so that `rows` and its `row` of the table are both whole.
    #[inline]
    pub fn complete(
        &self,
        (stream, trial): (Stream, u64),
        row: &mut [f64],
        scratch: &mut Scratch,
        rows: &mut Rows,
    ) -> Result<(), Error> {
        let Stretch { missing, batches, .. } =
            &self.stretches[self.stretches.partition_point(|stretch| stretch.trials.end <= trial)];
        run_trial(batches, stream.child(trial), missing, scratch, rows)?;
        for (&(cell, quantity), stored) in self.columns.places.iter().zip(row) {
            let value = rows.value_mut(cell, quantity);
            if missing.includes(cell) { *stored = *value } else { *value = *stored }
        }
        Ok(())
    }

    /// Stores what was simulated of these trials.
    pub fn save(&self, finished: Range<u64>, table: &[f64]) {
        let Columns { store, places, keys } = self.columns;
        for stretch in &self.stretches {
            let trials = stretch.trials.start.max(finished.start)..stretch.trials.end.min(finished.end);
            let new = (0..places.len()).filter(|&column| stretch.missing.includes(places[column].0));
            let (columns, keys): (Vec<usize>, Vec<Key>) = new.map(|column| (column, keys[column])).unzip();
            store.write(&keys, trials.clone(), |index, values| {
                let rows = table[(trials.start - self.first) as usize * places.len()..].chunks_exact(places.len());
                values.iter_mut().zip(rows).for_each(|(bytes, row)| *bytes = row[columns[index]].to_le_bytes());
            });
        }
    }
}
