//! Rows that share a `unit` are one draw: averaged within a point, and paired across points.

use foldhash::fast::FixedState;
use foldhash::{HashMap, HashMapExt};
use indexmap::IndexMap;
use rand::seq::SliceRandom;

use crate::Generator;

/// What the checks of a point read in one row, or on average in the rows of a unit.
pub(super) struct Trial<'a> {
    /// That of its first row, or of its first failed one.
    pub line: u64,
    pub unit: f64,
    pub rows: u64,
    pub readings: &'a [[f64; 2]],
}

struct Unit {
    line: u64,
    rows: u64,
    has_failed: bool,
}

/// The units of one point that may still get rows.
#[derive(Default)]
pub(super) struct OpenUnits {
    units: IndexMap<u64, Unit, FixedState>,
    /// The mean readings of one unit after another.
    means: Vec<[f64; 2]>,
}

impl OpenUnits {
    pub fn len(&self) -> usize {
        self.units.len()
    }

    pub fn contains(&self, unit: f64) -> bool {
        self.units.contains_key(&unit.to_bits())
    }

    pub fn add(&mut self, row: &Trial, has_failed: bool) {
        let entry = self.units.entry(row.unit.to_bits());
        let start = entry.index() * row.readings.len();
        let unit = entry.or_insert(Unit { line: row.line, rows: 0, has_failed });
        unit.rows += 1;
        if has_failed && !unit.has_failed {
            unit.has_failed = true;
            unit.line = row.line;
        }
        if unit.rows == 1 {
            return self.means.extend(row.readings);
        }
        // Unlike a sum, a running mean of equal values is exact.
        for (mean, reading) in self.means[start..].as_flattened_mut().iter_mut().zip(row.readings.as_flattened()) {
            *mean += (reading - *mean) / unit.rows as f64;
        }
    }

    /// Hands over each unit as a trial, and forgets it.
    pub fn close<E>(&mut self, mut take: impl FnMut(&Trial) -> Result<(), E>) -> Result<(), E> {
        let width = self.means.len() / self.units.len().max(1);
        for (index, (bits, Unit { line, rows, .. })) in self.units.drain(..).enumerate() {
            take(&Trial { line, unit: f64::from_bits(bits), rows, readings: &self.means[index * width..][..width] })?;
        }
        self.means.clear();
        Ok(())
    }
}

/// The values of one point, held until those of another have been read.
#[derive(Default)]
pub(super) struct Held {
    pub values: Vec<f64>,
    /// The unit of each, if the claim has units.
    pub units: Vec<f64>,
    /// The line of the first value that is missing.
    pub failure: Option<u64>,
}

impl Held {
    /// Rows may be sorted by value, so their order says nothing of which belong together.
    pub fn shuffle(&mut self, mut generator: Generator) {
        self.units.shuffle(&mut generator.clone());
        self.values.shuffle(&mut generator);
    }

    /// Pairs the values that share a unit, and then the others in their order.
    pub fn pair_with(&self, other: &Self, mut take: impl FnMut([f64; 2])) {
        if self.units.is_empty() {
            return self.values.iter().zip(&other.values).for_each(|(&left, &right)| take([left, right]));
        }
        let mut unpaired = HashMap::with_capacity(other.units.len());
        unpaired.extend(other.units.iter().map(|unit| unit.to_bits()).zip(&other.values));
        let mut own_rest = Vec::new();
        for (unit, &left) in self.units.iter().zip(&self.values) {
            match unpaired.remove(&unit.to_bits()) {
                Some(&right) => take([left, right]),
                None => own_rest.push(left),
            }
        }
        let other_rest = other.units.iter().filter_map(|unit| unpaired.get(&unit.to_bits()));
        own_rest.into_iter().zip(other_rest).for_each(|(left, &&right)| take([left, right]));
    }
}
