//! Finds signs that the rows of a point are not one independent sample.
//!
//! A column that the experimenter *set*, such as a method or a seed, must not split a point into groups
//! that differ. One that was *measured* in each trial may well do so, and the rows are still
//! independent. The two are told apart by how the column's values are laid out.

use super::groups::{Groups, Ranks};
use super::repeats::HARMLESS;
use super::roles::{Layout, Spare, counts_steps, is_monotone, is_smooth};

/// The chance that the rank tests refuse a file of independent rows. All its tests share it.
const FALSE_ALARM: f64 = 1e-4;

/// Rows of one point, in the file's order.
#[derive(Default)]
pub(super) struct PointRows<'a> {
    /// The values of each checked quantity.
    pub quantities: Vec<Vec<f64>>,
    /// The cells of each spare column.
    pub spare: &'a [Vec<f64>],
    /// Each row's unit, if the claim has units.
    pub units: &'a [f64],
}

/// The kinds of sign, from the one that explains most.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Sign {
    /// This spare column splits the point into groups whose means range this widely.
    Split { column: usize, groups: usize, means: [f64; 2] },
    /// This one is a seed, and takes fewer values than there are rows.
    RepeatedSeed { column: usize, groups: usize },
    /// Rows that are neighbours along this counter are alike.
    Steps { column: usize },
    /// Rows that are neighbours in the file are alike.
    Order,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Finding {
    pub sign: Sign,
    pub point: usize,
    pub quantity: usize,
    chance: f64,
}

/// The sign that explains most, if there is any. `tests_order` is false if the claim accounts for the file's order.
pub(super) fn find(spare: &[Spare], points: &[PointRows], tests_order: bool) -> Option<Finding> {
    let mut search = Search { spare, tests_order, layouts: vec![Layout::default(); spare.len()], ..Search::default() };
    for (point, rows) in points.iter().enumerate() {
        search.point = point;
        if rows.units.is_empty() { search.test_rows(&rows.quantities, rows.spare) } else { search.test_units(rows) }
    }
    let stands = |finding: &&Finding| {
        let is_set = |column: usize| search.layouts[column].is_set(&spare[column]);
        let is_measured = matches!(finding.sign, Sign::Split { column, .. } if !is_set(column));
        !is_measured && finding.chance * search.tests as f64 <= FALSE_ALARM
    };
    let precedence = |finding: &&Finding| match finding.sign {
        Sign::RepeatedSeed { groups, .. } => (groups, 0),
        Sign::Split { groups, .. } => (groups, 1),
        Sign::Steps { .. } => (usize::MAX, 0),
        Sign::Order => (usize::MAX, 1),
    };
    search.findings.iter().filter(stands).min_by_key(precedence).copied()
}

#[derive(Default)]
struct Search<'a> {
    spare: &'a [Spare],
    tests_order: bool,
    layouts: Vec<Layout>,
    point: usize,
    tests: usize,
    findings: Vec<Finding>,
}

impl Search<'_> {
    fn record(&mut self, quantity: usize, chance: f64, sign: impl FnOnce() -> Sign) {
        self.tests += 1;
        if chance <= FALSE_ALARM {
            self.findings.push(Finding { sign: sign(), point: self.point, quantity, chance });
        }
    }

    /// Tests rows that should be independent.
    fn test_rows(&mut self, quantities: &[Vec<f64>], columns: &[Vec<f64>]) {
        let rows = quantities.first().map_or(0, Vec::len);
        let ranks: Vec<Option<Ranks>> = quantities.iter().map(|values| Ranks::of(values)).collect();
        let groups: Vec<Groups> = columns.iter().map(|cells| Groups::by(cells)).collect();
        let has_distinct_cells = |column: usize| groups[column].sizes.len() == rows;
        let is_counter =
            |column: &usize| has_distinct_cells(*column) && counts_steps(&self.spare[*column], &columns[*column]);
        let counters: Vec<usize> = (0..columns.len()).filter(is_counter).collect();

        let is_sorted_by_value = quantities.iter().any(|values| is_monotone(values) && !is_smooth(values));
        // A counter shows whether the rows still lie as they were made. Without one, only a column with few
        // repeats is taken for the key of a sort, since a setting in blocks is monotone too.
        let may_be_key = |column: usize| !counters.is_empty() || 2 * groups[column].sizes.len() > rows;
        let is_sorted_by_other = !counters.iter().any(|&counter| is_monotone(&columns[counter]))
            && (0..columns.len()).any(|column| may_be_key(column) && is_monotone(&columns[column]));
        let is_sorted = is_sorted_by_value || is_sorted_by_other;

        for (column, groups) in groups.iter().enumerate().filter(|(_, groups)| (2..rows).contains(&groups.sizes.len()))
        {
            self.layouts[column].add(&columns[column], groups, self.tests_order && !is_sorted);
            // Seeds that are drawn at random coincide now and then.
            if self.spare[column].is_seed() && groups.pairs() > HARMLESS * rows as f64 {
                self.record(0, 0.0, || Sign::RepeatedSeed { column, groups: groups.sizes.len() });
            }
            for (quantity, ranks) in ranks.iter().enumerate() {
                let chance = ranks.as_ref().map_or(1.0, |ranks| ranks.chance(groups));
                self.record(quantity, chance, || split(column, groups, &quantities[quantity]));
            }
        }
        let mut has_tested_order = false;
        for column in counters {
            let (cells, mut order) = (&columns[column], Vec::from_iter(0..rows));
            has_tested_order |= is_monotone(cells);
            // Rows may have been numbered after they were sorted.
            if !(is_sorted_by_value && is_monotone(cells)) || self.spare[column].is_called_step() {
                order.sort_by(|&left, &right| cells[left].total_cmp(&cells[right]));
                self.test_neighbours(&ranks, &order, Sign::Steps { column });
            }
        }
        if self.tests_order && !is_sorted && !has_tested_order {
            self.test_neighbours(&ranks, &Vec::from_iter(0..rows), Sign::Order);
        }
    }

    /// Batch means of several lengths show both a short memory and a slow drift.
    fn test_neighbours(&mut self, ranks: &[Option<Ranks>], order: &[usize], sign: Sign) {
        let sizes = std::iter::successors(Some(2), |size| Some(4 * size)).take_while(|size| 2 * size <= order.len());
        for batches in sizes.map(|size| Groups::batches(order, size)) {
            for (quantity, ranks) in ranks.iter().enumerate() {
                self.record(quantity, ranks.as_ref().map_or(1.0, |ranks| ranks.chance(&batches)), || sign);
            }
        }
    }

    /// Tests the units' means as rows, and the columns that vary within units on what those means leave.
    fn test_units(&mut self, rows: &PointRows) {
        let units = Groups::by(rows.units);
        let means_of = |values: &Vec<f64>| {
            let means = units.counts_and_means(values).into_iter();
            means.map(|(count, mean)| if count > 0.0 { mean } else { f64::NAN }).collect()
        };
        let means: Vec<Vec<f64>> = rows.quantities.iter().map(means_of).collect();
        let ranks_within = |(values, means): (&Vec<f64>, &Vec<f64>)| {
            Ranks::of(&values.iter().zip(&units.of_row).map(|(value, &unit)| value - means[unit]).collect::<Vec<_>>())
        };
        let ranks: Vec<Option<Ranks>> = rows.quantities.iter().zip(&means).map(ranks_within).collect();

        let mut columns = vec![vec![0.0; units.sizes.len()]; rows.spare.len()];
        for (column, (cells, of_unit)) in rows.spare.iter().zip(&mut columns).enumerate() {
            cells.iter().zip(&units.of_row).for_each(|(cell, &unit)| of_unit[unit] = *cell);
            if cells.iter().zip(&units.of_row).all(|(cell, &unit)| cell.to_bits() == of_unit[unit].to_bits()) {
                continue;
            }
            of_unit.fill(0.0);
            let groups = Groups::by(cells);
            self.layouts[column].add(cells, &groups, false);
            for (quantity, ranks) in ranks.iter().enumerate() {
                let chance = ranks.as_ref().map_or(1.0, |ranks| ranks.chance_within_units(&groups, units.sizes.len()));
                self.record(quantity, chance, || split(column, &groups, &rows.quantities[quantity]));
            }
        }
        self.test_rows(&means, &columns);
    }
}

fn split(column: usize, groups: &Groups, values: &[f64]) -> Sign {
    let means = groups.counts_and_means(values).into_iter().filter(|(count, _)| *count > 0.0);
    let widen = |[low, high]: [f64; 2], (_, mean): (f64, f64)| [low.min(mean), high.max(mean)];
    Sign::Split { column, groups: groups.sizes.len(), means: means.fold([f64::INFINITY, f64::NEG_INFINITY], widen) }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_distr::{Exp1, StandardNormal};

    use super::*;
    use crate::Generator;

    fn sign(values: Vec<f64>, columns: &[Vec<f64>], is_text: bool, units: &[f64]) -> Option<Sign> {
        let spare = vec![Spare { heading: "x".into(), is_text, ..Spare::default() }; columns.len()];
        find(&spare, &[PointRows { quantities: vec![values], spare: columns, units }], true).map(|finding| finding.sign)
    }

    fn normal(generator: &mut Generator) -> f64 {
        generator.sample(StandardNormal)
    }

    fn column(rows: usize, cell: impl FnMut(usize) -> f64) -> Vec<f64> {
        (0..rows).map(cell).collect()
    }

    /// `RUNS=20000` measures the rates that the manual gives.
    fn runs() -> u64 {
        std::env::var("RUNS").map_or(1000, |runs| runs.parse().unwrap())
    }

    const LAWS: [fn(&mut Generator) -> f64; 4] = [
        normal,
        |generator| normal(generator).powi(-2),
        |generator| (3.0 * generator.sample::<f64, _>(Exp1)).round(),
        |generator| f64::from(generator.random_bool(0.05)),
    ];

    /// At the stated rate, 12,000 files give more than 6 alarms with a chance of 0.0003.
    #[test]
    fn independent_rows_are_seldom_refused() {
        let mut generator = Generator::seed_from_u64(0);
        let (mut files, mut alarms) = (0, 0);
        for law in LAWS {
            for rows in [30, 100, 600] {
                let counter = column(rows, |row| row as f64);
                let blocks = column(rows, |row| (row / 3) as f64);
                let turns = column(rows, |row| (row % 4) as f64);
                let rare = column(rows, |row| f64::from(row == 7));
                let columns = [counter, blocks, turns, rare];
                let is_refused = |_: &u64| sign(column(rows, |_| law(&mut generator)), &columns, false, &[]).is_some();
                alarms += (0..runs()).filter(is_refused).count();
                files += runs();
            }
        }
        println!("{alarms} alarms in {files} files");
        assert!(alarms as f64 <= 5.0 + FALSE_ALARM * files as f64);
    }

    /// Each file has a count, a rounded number, an indicator and a real number, all tied to its quantity.
    #[test]
    fn measured_columns_are_no_groups_however_the_rows_are_sorted() {
        let mut generator = Generator::seed_from_u64(1);
        let (mut files, mut alarms) = (0, 0);
        for rows in [40, 150, 600] {
            for run in 0..runs() {
                let mut draws: Vec<[f64; 2]> = (0..rows).map(|_| [(); 2].map(|()| normal(&mut generator))).collect();
                match run % 3 {
                    0 => draws.sort_by(|left, right| left[0].total_cmp(&right[0])),
                    1 => draws.sort_by(|left, right| (right[0] + right[1]).total_cmp(&(left[0] + left[1]))),
                    _ => {}
                }
                let other = |row: usize| draws[row][0] + draws[row][1];
                let columns = [
                    column(rows, |row| (20.0 + other(row)).round()),
                    column(rows, |row| (10.0 * other(row)).round() / 100.0),
                    column(rows, |row| f64::from(other(row) > 1.2)),
                    column(rows, other),
                ];
                alarms += usize::from(sign(column(rows, |row| draws[row][0]), &columns, false, &[]).is_some());
                files += 1;
            }
        }
        println!("{alarms} alarms in {files} files");
        assert!(alarms as f64 <= 3.0 + FALSE_ALARM * files as f64);
    }

    #[test]
    fn dependence_within_units_is_allowed() {
        let mut generator = Generator::seed_from_u64(2);
        let units = column(400, |row| (row / 10) as f64);
        let steps = [column(400, |row| (row % 10) as f64)];
        let is_refused = |_: &u64| {
            let lines: Vec<[f64; 2]> = (0..40).map(|_| [(); 2].map(|()| normal(&mut generator))).collect();
            let values = column(400, |row| lines[row / 10][0] + lines[row / 10][1] * steps[0][row]);
            sign(values, &steps, false, &units).is_some()
        };
        let alarms = (0..runs()).filter(is_refused).count();
        println!("{alarms} alarms in {} files", runs());
        assert!(alarms as f64 <= 2.0 + FALSE_ALARM * runs() as f64);
        let falling = column(400, |row| normal(&mut generator) - 0.3 * steps[0][row]);
        assert!(matches!(sign(falling, &steps, false, &units), Some(Sign::Split { groups: 10, .. })));
    }

    #[test]
    fn set_columns_are_found_in_any_layout() {
        let mut generator = Generator::seed_from_u64(3);
        let layouts = [
            (column(400, |row| f64::from(row < 130)), false),
            (column(400, |row| (row % 2) as f64), false),
            (column(400, |_| if generator.random_bool(0.3) { 0.1 } else { 1.1 }), false),
            (column(400, |_| f64::from(generator.random_range(0..5))), false),
            (column(400, |_| f64::from(generator.random_bool(0.2))), true),
            (column(400, |row| (row / 4) as f64), false),
        ];
        for (index, (cells, is_text)) in layouts.into_iter().enumerate() {
            // An outlier would hide the groups from a test on the values themselves.
            let mut values = column(400, |row| normal(&mut generator) + 2.0 * (cells[row].floor() % 2.0));
            values[17] = 1e9;
            assert!(matches!(sign(values, &[cells], is_text, &[]), Some(Sign::Split { .. })), "layout {index}");
        }
    }

    #[test]
    fn chains_and_drifts_are_found() {
        let mut generator = Generator::seed_from_u64(4);
        let mut state = 0.0;
        let chain = column(1000, |_| {
            state = 0.4 * state + normal(&mut generator);
            state
        });
        let drift = column(1000, |row| normal(&mut generator) + row as f64 / 1000.0);
        let curve = column(1000, |row| 1.0 + 1.0 / (1.0 + row as f64));
        for values in [chain, drift, curve] {
            assert_eq!(sign(values.clone(), &[], false, &[]), Some(Sign::Order));
            // The counter restores the order of rows that were sorted.
            let mut order = Vec::from_iter(0..1000);
            order.sort_by(|&left: &usize, &right| values[left].total_cmp(&values[right]));
            let counter = column(1000, |row| 10.0 * order[row] as f64);
            let sorted = column(1000, |row| values[order[row]]);
            assert_eq!(sign(sorted, &[counter], false, &[]), Some(Sign::Steps { column: 0 }));
        }
    }
}
