//! Finds rows that were saved more than once, which would make an interval too narrow.
//!
//! Equal rows also arise by chance, when numbers are rounded or counted. So the pairs of equal rows
//! are set against those that the spacing of the values explains.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use indexmap::IndexMap;

/// Pairs of copies per row. This many narrow an interval by less than a single look has to spare.
pub(super) const HARMLESS: f64 = 0.15;
/// A number of this few digits is taken as exact.
const ROUND_DIGITS: usize = 3;
/// The density at a value is taken from this many on each side.
const WINDOW: usize = 4;
/// Where values lie within this many steps of each other, copies cannot be told from ties.
const CROWDED: f64 = 2.0;

/// A row that later ones are compared with.
struct Watched {
    values: Box<[f64]>,
    line: u64,
    /// How many rows it stands for.
    weight: f64,
    pairs: f64,
    copy: Option<u64>,
}

/// The rows of one point. The first are all watched, and later ones ever more rarely.
pub(super) struct Repeats {
    watched: IndexMap<u64, Watched, FixedState>,
    always_watched: u64,
    rows: u64,
}

/// The significant digits of a number as it was printed, and the unit of the last.
fn printed(value: f64) -> (usize, f64) {
    let text = format!("{:e}", value.abs());
    let (mantissa, exponent) = text.split_once('e').expect("a finite number has an exponent");
    let digits = mantissa.bytes().filter(u8::is_ascii_digit).count();
    let unit = 10_f64.powi(exponent.parse::<i32>().expect("an exponent is whole") + 1 - digits as i32);
    // Single precision is coarser than the digits that it is printed with.
    let is_single = digits > 9 && f64::from(value as f32) == value;
    (digits, if is_single { unit.max(value.abs() * f64::from(f32::EPSILON)) } else { unit })
}

/// The step of values such as k/n: the least gap, if another equals it to the digits printed.
fn lattice_step(sorted: &[f64]) -> f64 {
    let blur =
        |value: f64| Some(printed(value)).filter(|(digits, _)| *digits > ROUND_DIGITS).map_or(0.0, |(_, unit)| unit);
    let gap = |pair: &[f64]| (pair[1] - pair[0], blur(pair[0]) + blur(pair[1]) + 1e-15 * pair[1].abs());
    let mut gaps: Vec<(f64, f64)> = sorted.windows(2).map(gap).collect();
    gaps.retain(|(gap, blur)| gap > blur);
    gaps.sort_by(|left, right| left.0.total_cmp(&right.0));
    match gaps[..] {
        [(least, blur), (next, more_blur), ..] if next - least <= blur + more_blur => least,
        _ => 0.0,
    }
}

impl Repeats {
    /// For one of this many points, which share the memory.
    pub fn new(points: usize) -> Self {
        Self { watched: IndexMap::default(), always_watched: (1 << 18) / points.max(1024) as u64, rows: 0 }
    }

    #[inline]
    pub fn add(&mut self, line: u64, values: &[f64]) {
        if !values.iter().all(|value| value.is_finite()) {
            return;
        }
        self.rows += 1;
        let hash = |word: u64| FixedState::default().hash_one(word);
        let key = values.iter().fold(0, |key, value| hash(key ^ value.to_bits()));
        if let Some(row) = self.watched.get_mut(&key).filter(|row| *row.values == *values) {
            row.pairs += row.weight;
            row.copy.get_or_insert(line);
        }
        let weight = (self.rows as f64 / self.always_watched as f64).max(1.0);
        // A fixed stride could fall on the last copy of every row.
        if (hash(hash(line)) as f64) * weight <= u64::MAX as f64 {
            let new = || Watched { values: values.into(), line, weight: 0.0, pairs: 0.0, copy: None };
            self.watched.entry(key).or_insert_with(new).weight += weight;
        }
    }

    /// For each watched row, how many others should share its value in this column by chance.
    fn chance_ties(&self, column: usize) -> Vec<f64> {
        let mut order: Vec<(f64, f64)> = self.watched.values().map(|row| (row.values[column], row.weight)).collect();
        order.sort_by(|left, right| left.0.total_cmp(&right.0));
        let runs = order.chunk_by(|left, right| left.0 == right.0);
        let (values, weights): (Vec<f64>, Vec<f64>) =
            runs.map(|run| (run[0].0, run.iter().map(|(_, weight)| weight).sum::<f64>())).unzip();
        let (step, units): (_, Vec<f64>) =
            (lattice_step(&values), values.iter().map(|value| printed(*value).1).collect());
        let expected = |row: &Watched| {
            let place = values.partition_point(|value| *value < row.values[column]);
            let (first, last) = (place.saturating_sub(WINDOW), (place + WINDOW).min(values.len() - 1));
            let finest = units[first..=last].iter().copied().fold(f64::INFINITY, f64::min);
            let steps = (values[last] - values[first]) / finest.max(step);
            // A round value may have a chance of its own, and so may one at which others were clipped.
            let is_round =
                printed(values[place]).0 <= ROUND_DIGITS && (units[place] > 50.0 * finest || values.len() <= WINDOW);
            let is_clipped = values.len() > 4 * WINDOW && (place == 0 || place == values.len() - 1);
            match first == last {
                _ if is_round || is_clipped => f64::INFINITY,
                true => 0.0,
                false if steps <= CROWDED * (last - first) as f64 => f64::INFINITY,
                false => weights[first..=last].iter().sum::<f64>() / steps,
            }
        };
        self.watched.values().map(expected).collect()
    }

    /// The lines of a row and of its copy, if copies are common enough to matter.
    pub fn copied(&self) -> Option<[u64; 2]> {
        let columns = self.watched.values().find(|row| row.copy.is_some())?.values.len();
        let least = |left: Vec<f64>, right: Vec<f64>| left.into_iter().zip(right).map(|(x, y)| x.min(y)).collect();
        let ties = (0..columns).map(|column| self.chance_ties(column)).reduce(least)?;
        let telling = || self.watched.values().zip(&ties).filter(|(_, ties)| ties.is_finite());
        // Half of a row's ties come after it; all are allowed for, since the density is rough.
        let excess: f64 = telling().map(|(row, ties)| row.pairs - row.weight * ties).sum();
        let variance: f64 = telling().map(|(row, ties)| row.weight * row.weight * ties).sum();
        let example = telling().filter_map(|(row, _)| Some([row.line, row.copy?])).next();
        example.filter(|_| excess > HARMLESS * self.rows as f64 + 6.0 * variance.sqrt() + 1.0)
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_distr::{Binomial, Exp1};

    use super::*;
    use crate::Generator;

    fn is_copied(points: usize, values: impl Iterator<Item = f64>) -> bool {
        let mut repeats = Repeats::new(points);
        (2..).zip(values).for_each(|(line, value)| repeats.add(line, &[value]));
        repeats.copied().is_some()
    }

    #[test]
    fn chance_ties_are_not_copies() {
        let laws: [fn(&mut Generator) -> f64; 13] = [
            |generator| generator.sample(Exp1),
            |generator| format!("{:.3e}", generator.sample::<f64, _>(Exp1)).parse().unwrap(),
            |generator| format!("{:.5}", generator.sample::<f64, _>(Exp1).powi(3)).parse().unwrap(),
            |generator| f64::from(generator.random_range(1.0..1.001_f32)),
            |generator| (generator.sample::<f64, _>(Exp1) - 1.0).max(0.0),
            |generator| generator.sample::<f64, _>(Exp1).min(10_f64.ln()),
            |generator| format!("{:.3}", generator.sample::<f64, _>(Exp1)).parse().unwrap(),
            |generator| format!("{:.2}", generator.sample::<f64, _>(Exp1).powi(3)).parse().unwrap(),
            |generator| generator.sample(Binomial::new(200, 0.9).unwrap()) as f64 / 200.0,
            |generator| f64::from(generator.random::<bool>()),
            |generator| generator.sample(Binomial::new(30, 0.1).unwrap()) as f64 / 30.0,
            |generator| generator.sample(Binomial::new(3001, 0.2).unwrap()) as f64 / 3001.0,
            |generator| f64::from(generator.sample(Binomial::new(10_000, 0.2).unwrap()) as f32 / 1e4),
        ];
        for (index, law) in laws.iter().enumerate() {
            for (points, rows, runs) in [(1, 30, 200), (1, 300, 100), (1, 30_000, 5), (10_000, 300, 200)] {
                let is_flagged = |seed: &u64| {
                    let mut generator = Generator::seed_from_u64(*seed);
                    is_copied(points, (0..rows).map(|_| law(&mut generator)))
                };
                assert_eq!((0..runs).filter(is_flagged).count(), 0, "law {index}, {rows} rows, {points} points");
            }
        }
    }

    #[test]
    fn copies_are_found_wherever_they_lie() {
        let mut generator = Generator::seed_from_u64(0);
        for rows in [40, 1000, 100_000] {
            let mut values: Vec<f64> = (0..rows).map(|_| generator.sample(Exp1)).collect();
            // Copies of the least or the greatest value alone would pass for clipping.
            values[rows * 8 / 10] = 2_f64.ln();
            let orders: [&dyn Fn(usize) -> usize; 6] = [
                &|row| row / 2,
                &|row| row % (rows / 2),
                &|row| row % 3,
                &|_| 0,
                &|row| row.min(rows * 8 / 10),
                &|row| if row > rows * 7 / 10 { row - rows / 3 } else { row },
            ];
            for (index, order) in orders.iter().enumerate() {
                assert!(is_copied(1, (0..rows).map(|row| values[order(row)])), "order {index} of {rows} rows");
            }
        }
        let rounded: Vec<f64> = (0..100).map(|_| (1e3 * generator.sample::<f64, _>(Exp1)).round() / 1e3).collect();
        assert!(is_copied(1, rounded.repeat(50).into_iter()) && is_copied(1, rounded.repeat(2).into_iter()));
    }
}
