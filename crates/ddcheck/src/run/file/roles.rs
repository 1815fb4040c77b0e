//! What an unused column is: a setting, a counter, or something that was measured in each trial.

use ddcheck_table::Digits;

use super::groups::Groups;

/// Words in a heading that settle what the values alone leave open.
const GROUP_WORDS: [&str; 9] = ["run", "fold", "split", "rep", "replicate", "id", "group", "dataset", "subject"];
const STEP_WORDS: [&str; 11] =
    ["step", "steps", "epoch", "epochs", "iter", "iteration", "checkpoint", "t", "time", "timestamp", "elapsed"];

/// A column that the claim does not use.
#[derive(Debug, Clone, Default)]
pub(super) struct Spare {
    pub column: usize,
    pub heading: String,
    pub is_text: bool,
    /// Its cell in the first row.
    pub example: String,
}

impl Spare {
    fn is_called(&self, words: &[&str]) -> bool {
        self.heading.to_lowercase().split(|letter: char| !letter.is_alphabetic()).any(|word| words.contains(&word))
    }

    pub fn is_called_step(&self) -> bool {
        self.is_called(&STEP_WORDS)
    }

    pub fn is_seed(&self) -> bool {
        self.is_called(&["seed", "randomseed"]) || self.heading.eq_ignore_ascii_case("random_state")
    }
}

/// How the values of a column are laid out, over all points. Measured values fall at random, and some
/// more often than others.
#[derive(Debug, Clone, Default)]
pub(super) struct Layout {
    rows: usize,
    groups: usize,
    /// Whether at some point they come in blocks, or in turn.
    has_pattern: bool,
    /// Whether at some point they are not equally many.
    is_unbalanced: bool,
    /// Pearson's statistic for equal chances, and its degrees of freedom.
    chi_squared: f64,
    freedom: f64,
    /// Whether at some point they are other than two neighbouring whole numbers, such as 0 and 1.
    is_more_than_indicator: bool,
    /// Whether at some point they look like counts or rounded numbers.
    looks_measured: bool,
}

impl Layout {
    /// Fewer rows than this are often balanced by chance, and groups need this many to look even.
    const ENOUGH_ROWS: usize = 30;

    pub fn add(&mut self, cells: &[f64], groups: &Groups, order_tells: bool) {
        let rows = cells.len() as f64;
        let like_neighbours = groups.of_row.windows(2).filter(|pair| pair[0] == pair[1]).count() as f64;
        let expected = 2.0 * groups.pairs() / rows;
        // Six deviations, and an allowance for the skew of small counts.
        let reach = 6.0 * (expected * (1.0 - expected / rows)).sqrt() + 3.0;
        self.has_pattern |= order_tells && (like_neighbours - expected).abs() > reach;

        let even_size = rows / groups.sizes.len() as f64;
        self.rows += cells.len();
        self.groups += groups.sizes.len();
        self.is_unbalanced |= groups.sizes.iter().any(|&size| size != groups.sizes[0]);
        self.chi_squared += groups.sizes.iter().map(|&size| (size as f64 - even_size).powi(2) / even_size).sum::<f64>();
        self.freedom += groups.sizes.len() as f64 - 1.0;
        let is_beside_first = |cell: &f64| cell.fract() == 0.0 && (cell - cells[0]).abs() <= 1.0;
        self.is_more_than_indicator |= groups.sizes.len() > 2 || !cells.iter().all(is_beside_first);
        self.looks_measured = self.looks_measured || !are_chosen_levels(cells, groups);
    }

    pub fn is_set(&self, column: &Spare) -> bool {
        let is_balanced = !self.is_unbalanced && self.rows >= Self::ENOUGH_ROWS;
        let is_assigned_at_random = self.is_more_than_indicator
            && self.rows >= Self::ENOUGH_ROWS * self.groups
            && self.chi_squared <= self.freedom + 4.0 * (2.0 * self.freedom).sqrt();
        let is_named = column.is_seed() || column.is_called(&GROUP_WORDS);
        column.is_text || self.has_pattern || is_balanced || is_assigned_at_random || !self.looks_measured || is_named
    }
}

/// Whether the values are all common and lie apart, as 0.01 and 0.1 or 64, 128 and 512 do. Counts and
/// rounded numbers fill an even grid, and are rare at its ends.
fn are_chosen_levels(cells: &[f64], groups: &Groups) -> bool {
    if groups.sizes.iter().any(|&size| size < Layout::ENOUGH_ROWS) || cells.iter().any(|cell| cell.is_nan()) {
        return false;
    }
    let mut levels = vec![0.0; groups.sizes.len()];
    cells.iter().zip(&groups.of_row).for_each(|(cell, &group)| levels[group] = *cell);
    levels.sort_by(f64::total_cmp);
    let mut gaps: Vec<f64> = levels.windows(2).map(|pair| pair[1] - pair[0]).collect();
    gaps.sort_by(f64::total_cmp);
    let last_digit = levels.iter().map(|level| Digits::of_value(*level).unit(*level)).fold(1.0, f64::min);
    let grid_step = if gaps.len() == 1 { last_digit } else { gaps[0] };
    gaps[gaps.len() / 2] > 1.5 * grid_step
}

/// Whether a column of distinct cells puts the rows in the order in which they were made.
pub(super) fn counts_steps(column: &Spare, cells: &[f64]) -> bool {
    if column.is_text || cells.len() < 2 {
        return false;
    }
    let may_count = column.is_called_step() || cells.iter().all(|cell| cell.fract() == 0.0);
    let is_evenly_spaced = |sorted: &[f64]| 10 * steps_alike(sorted, 1.001) > 7 * sorted.len();
    if is_monotone(cells) {
        return may_count || is_evenly_spaced(cells);
    }
    if !may_count {
        return false;
    }
    let mut sorted = cells.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    is_evenly_spaced(&sorted)
}

/// How many steps between neighbours are within this factor of the step before.
fn steps_alike(values: &[f64], factor: f64) -> usize {
    let ratios = values.windows(3).map(|three| (three[2] - three[1]) / (three[1] - three[0]));
    ratios.filter(|ratio| (factor.recip()..=factor).contains(ratio)).count()
}

/// Whether the values vary, and only rise or only fall. Sorting gathers failed trials at one end.
pub(super) fn is_monotone(values: &[f64]) -> bool {
    let known = || values.iter().filter(|value| !value.is_nan());
    known().is_sorted() != known().rev().is_sorted()
}

/// A training curve may be monotone too, but sorted draws take uneven steps: only one in five is
/// within half of the last.
pub(super) fn is_smooth(values: &[f64]) -> bool {
    10 * steps_alike(values, 1.5) > 7 * values.len()
}
