//! How far the printing of a file's numbers may have moved a check's statistic.
//!
//! Each cell of a sample is moved by half its last digit, up and down, and the statistic is found again.

use std::cmp::Reverse;

use ddcheck_table::Digits;
use ddcheck_verdict::{Check, Evidence, Level, Statistic, Tally};
use foldhash::{HashMap, HashMapExt};

use super::rows::Samples;
use super::sample::Sample;
use super::survey::{Key, Survey};
use crate::error::Fault;
use crate::run::Run;
use crate::run::plan::Item;
use crate::run::quantity::Gauge;

/// The rows of a point that are moved.
const ROWS: usize = 2048;
/// This many significant digits are all that a float has.
const FULL_DIGITS: i32 = 15;
/// The two sides of an identity may always differ by this share, which covers six digits.
pub(super) const IDENTITY_SHARE: f64 = 1e-5;

/// How one column is printed at one point.
#[derive(Debug, Clone, Copy)]
struct Printing {
    digits: Digits,
    /// The most that errors of rounding leave in a mean, as a share of the largest.
    share_in_mean: f64,
    /// Whether its zeros stand apart from its other values, and so are not small values that were rounded.
    has_true_zeros: bool,
}

impl Printing {
    /// `None` if the values are exact. `in_file` are the column's digits over all points.
    fn of(mut values: Vec<f64>, at_point: Digits, in_file: Digits) -> Option<Self> {
        values.retain(|value| value.is_finite());
        values.sort_unstable_by(f64::total_cmp);
        let mut bins: Vec<usize> = values.chunk_by(|left, right| left == right).map(<[f64]>::len).collect();
        bins.sort_unstable_by_key(|count| Reverse(*count));
        let fullest = *bins.first()? as f64 / values.len() as f64;
        let third_fullest = bins.get(2).map_or(0.0, |count| *count as f64 / values.len() as f64);
        let is_whole = values.iter().all(|value| value.fract() == 0.0);
        // Such values may have lost their final zeros, so only the other points show the format.
        let digits = if is_whole || bins.len() == 1 { in_file } else { at_point };
        // Python writes the count 3 as 3.0.
        let is_count = is_whole && (0..=1).contains(&digits.decimals);
        let least_size = values.iter().map(|value| value.abs()).filter(|size| *size > 0.0).reduce(f64::min);
        (!is_count && digits.significant < FULL_DIGITS).then_some(Self {
            digits,
            // Under a law with one mode the errors cancel, but for a quarter of a bin's share. What the fullest
            // bin has beyond its neighbours may be a spike, whose errors are all alike.
            share_in_mean: 0.25 * third_fullest + (fullest - third_fullest),
            has_true_zeros: least_size.is_some_and(|size| size > 2.5 * digits.unit(0.0)),
        })
    }
}

/// What a check reads in one row, and the least and the most that it would have read before printing.
#[derive(Debug, Clone, Copy)]
struct Bracket {
    low: f64,
    value: f64,
    high: f64,
}

impl Bracket {
    fn reach(self) -> f64 {
        (self.value - self.low).max(self.high - self.value)
    }
}

/// Evenly spread rows of a point's sample, and how each column is printed there.
struct Printed<'a> {
    rows: Vec<&'a [f64]>,
    columns: Vec<Option<Printing>>,
}

impl<'a> Printed<'a> {
    fn new(sample: &'a Sample, in_file: &[Digits]) -> Self {
        let rows: Vec<&[f64]> = sample.rows().step_by(sample.rows().len().div_ceil(ROWS).max(1)).collect();
        let printing = |column: usize| {
            Printing::of(rows.iter().map(|row| row[column]).collect(), sample.digits[column], in_file[column])
        };
        Self { columns: (0..in_file.len()).map(printing).collect(), rows }
    }

    fn brackets(&self, gauge: &mut Gauge, statistic: Statistic, is_linear: bool) -> Result<Vec<Bracket>, Fault> {
        let bracket = |row: &&[f64]| {
            let (value, mut moved) = (gauge.read(row)?, row.to_vec());
            let mut bracket = Bracket { low: value, value, high: value };
            for (column, printing) in self.columns.iter().enumerate() {
                let Some(printing) = printing else { continue };
                let share = match statistic {
                    Statistic::Mean if is_linear => printing.share_in_mean,
                    Statistic::Share if row[column] == 0.0 && printing.has_true_zeros => 0.0,
                    _ => 1.0,
                };
                let reach = 0.5 * share * printing.digits.unit(row[column]);
                moved[column] = row[column] - reach;
                let fall = gauge.read(&moved)? - value;
                moved[column] = row[column] + reach;
                let rise = gauge.read(&moved)? - value;
                moved[column] = row[column];
                bracket.low += fall.min(rise).min(0.0);
                bracket.high += fall.max(rise).max(0.0);
            }
            Ok(bracket)
        };
        self.rows.iter().filter(|row| row.iter().all(|value| value.is_finite())).map(bracket).collect()
    }
}

/// Gives each piece of evidence its `rounding`.
pub(super) fn allow_for(run: &Run, evidence: &mut [Vec<Evidence>], samples: &Samples) -> Result<(), Fault> {
    let most =
        |left: Vec<Digits>, right: Vec<Digits>| left.iter().zip(right).map(|(own, other)| own.most(other)).collect();
    let in_file = samples.values().map(|sample| sample.digits.clone()).reduce(most).unwrap_or_default();
    let mut printed = HashMap::<&Key, Printed>::new();
    printed.extend(samples.iter().map(|(point, sample)| (point, Printed::new(sample, &in_file))));
    if printed.values().all(|point| point.columns.iter().all(Option::is_none)) {
        return Ok(());
    }
    for ((item, check), rungs) in run.plan.items.iter().zip(&run.plan.checks).zip(evidence) {
        let is_linear = run.plan.statements[item.statement].quantity.is_linear;
        for rung in rungs {
            let mut sides = Vec::new();
            for (cell, mut gauge) in run.gauges(item, rung.stage)? {
                let point = &printed[&Survey::key_of(run, cell, rung.stage)];
                sides.push(point.brackets(&mut gauge, check.statistic, is_linear)?);
            }
            rung.rounding = match check.statistic {
                Statistic::Identity(slack) => of_identity(&sides[0], &sides[1], slack),
                _ => of_statistic(run, item, check, &sides),
            };
        }
    }
    Ok(())
}

/// A statistic of two sides rises with the first and falls with the second.
fn of_statistic(run: &Run, item: &Item, check: &Check, sides: &[Vec<Bracket>]) -> f64 {
    let (first, second) = (&sides[0], &sides[sides.len() - 1]);
    let statistic = |ends: fn(&Bracket, &Bracket) -> [f64; 2]| {
        let mut tally = Tally::new(check);
        for (index, left) in first.iter().enumerate().take(second.len()) {
            // The rows of both points may be sorted, so a large prime scatters the pairs.
            let right = &second[index * 7919 % second.len()];
            run.plan.statements[item.statement].observe(&mut tally, 0, ends(left, right), item.at, 1.0);
        }
        if tally.trials() == 0 { 0.0 } else { tally.estimate(Level::of_claim(1)).value }
    };
    let printed = statistic(|left, right| [left.value, right.value]);
    let lowered = statistic(|left, right| [left.low, right.high]);
    let raised = statistic(|left, right| [left.high, right.low]);
    (printed - lowered).abs().max((raised - printed).abs()).max(0.0)
}

/// Zero if the digits are fine enough, or if some row breaks the identity by more than they explain.
fn of_identity(left: &[Bracket], right: &[Bracket], slack: f64) -> f64 {
    let (mut coarse_rows, mut most, mut has_false_breach) = (0, 0.0_f64, false);
    for (left, right) in left.iter().zip(right) {
        let reach = left.reach() + right.reach();
        let size = left.value.abs() + right.value.abs();
        let allowed = slack + IDENTITY_SHARE * size;
        let gap = (left.value - right.value).abs();
        if gap > allowed + 1.01 * reach {
            return 0.0;
        }
        coarse_rows += usize::from(reach > allowed);
        has_false_breach |= gap > slack + 100.0 * IDENTITY_SHARE * size.max(1.0);
        most = most.max(reach);
    }
    if has_false_breach || 2 * coarse_rows > left.len() { most } else { 0.0 }
}
