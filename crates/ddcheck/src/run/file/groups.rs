//! Rows in groups, and a rank test of whether the groups differ.

use foldhash::{HashMap, HashMapExt};
use statrs::function::beta::checked_beta_reg;

/// That of ranks without ties.
const UNIFORM_KURTOSIS: f64 = 1.8;
/// With fewer rows than this off the commonest value, no coincidence among them is rare enough.
const FEWEST_UNTIED: usize = 10;

/// A partition of rows.
pub(super) struct Groups {
    /// The group of each row, numbered as they first appear.
    pub of_row: Vec<usize>,
    pub sizes: Vec<usize>,
}

impl Groups {
    /// Rows with equal cells form a group.
    pub fn by(cells: &[f64]) -> Self {
        let (mut numbers, mut sizes) = (HashMap::with_capacity(cells.len()), Vec::new());
        let group_of = |cell: &f64| {
            let group = *numbers.entry(cell.to_bits()).or_insert(sizes.len());
            sizes.resize(numbers.len(), 0);
            sizes[group] += 1;
            group
        };
        Self { of_row: cells.iter().map(group_of).collect(), sizes }
    }

    /// Batches of `size` rows that follow each other in `order`.
    pub fn batches(order: &[usize], size: usize) -> Self {
        let mut of_row = vec![0; order.len()];
        order.iter().enumerate().for_each(|(place, &row)| of_row[row] = place / size);
        Self { of_row, sizes: order.chunks(size).map(<[usize]>::len).collect() }
    }

    /// How many pairs of rows share a group.
    pub fn pairs(&self) -> f64 {
        self.sizes.iter().map(|&size| (size * (size - 1) / 2) as f64).sum()
    }

    /// The number of finite values in each group, and their mean.
    pub fn counts_and_means(&self, values: &[f64]) -> Vec<(f64, f64)> {
        let mut groups = vec![(0.0, 0.0); self.sizes.len()];
        for (&group, value) in self.of_row.iter().zip(values).filter(|(_, value)| value.is_finite()) {
            let (count, mean) = &mut groups[group];
            *count += 1.0;
            *mean += (value - *mean) / *count;
        }
        groups
    }
}

/// The ranks of some values, less their mean. No outlier can sway a test on them.
pub(super) struct Ranks {
    /// NaN for a failed trial.
    scores: Vec<f64>,
    count: f64,
    sum_of_squares: f64,
    kurtosis: f64,
}

impl Ranks {
    /// `None` if nearly all the values are equal.
    pub fn of(values: &[f64]) -> Option<Self> {
        let mut sorted: Vec<(f64, usize)> = values.iter().copied().zip(0..).collect();
        sorted.retain(|(value, _)| value.is_finite());
        sorted.sort_unstable_by(|left, right| left.0.total_cmp(&right.0));
        let count = sorted.len() as f64;
        let mut scores = vec![f64::NAN; values.len()];
        let (mut below, mut most_tied) = (0, 0);
        for tied in sorted.chunk_by(|left, right| left.0 == right.0) {
            tied.iter().for_each(|&(_, row)| scores[row] = below as f64 + 0.5 * (tied.len() as f64 - count));
            below += tied.len();
            most_tied = most_tied.max(tied.len());
        }
        let moment = |power| scores.iter().filter(|score| !score.is_nan()).map(|score| score.powi(power)).sum::<f64>();
        let sum_of_squares = moment(2);
        let kurtosis = count * moment(4) / sum_of_squares.powi(2);
        (sorted.len() - most_tied >= FEWEST_UNTIED).then_some(Self { scores, count, sum_of_squares, kurtosis })
    }

    /// The chance that independent rows differ as much between these groups, by the F form of the
    /// Kruskal–Wallis test.
    pub fn chance(&self, groups: &Groups) -> f64 {
        let variation = self.variation(groups);
        // Where most values are tied, only the few others in each group carry information.
        let informative = (variation.typical_size * UNIFORM_KURTOSIS / self.kurtosis / 2.0).min(1.0);
        let between = variation.groups - 1.0;
        let within = self.count - variation.groups;
        f_tail(variation.ratio * within / between, informative * between, informative * within)
    }

    /// Likewise, for ranks of the differences from the means of this many units. The rows of a unit may
    /// depend on each other in any way, so it takes the fewest degrees of freedom (Greenhouse and Geisser).
    pub fn chance_within_units(&self, groups: &Groups, units: usize) -> f64 {
        let variation = self.variation(groups);
        let other_units = units as f64 - 1.0;
        let within = self.count - variation.groups - other_units;
        f_tail(variation.ratio * within / (variation.groups - 1.0), 1.0, other_units.min(within))
    }

    fn variation(&self, groups: &Groups) -> Variation {
        let mut groups = groups.counts_and_means(&self.scores);
        groups.retain(|(count, _)| *count > 0.0);
        let between: f64 = groups.iter().map(|(count, mean)| count * mean * mean).sum();
        Variation {
            groups: groups.len() as f64,
            typical_size: groups.len() as f64 / groups.iter().map(|(count, _)| count.recip()).sum::<f64>(),
            ratio: between / (self.sum_of_squares - between).max(f64::EPSILON * between),
        }
    }
}

struct Variation {
    groups: f64,
    /// The harmonic mean.
    typical_size: f64,
    /// The sum of squares between the groups, over that within them.
    ratio: f64,
}

/// The chance that F with these degrees of freedom exceeds `f`; 1 where there are none.
fn f_tail(f: f64, between: f64, within: f64) -> f64 {
    if f > 1.0 && between > 0.0 && within > 0.0 {
        checked_beta_reg(within / 2.0, between / 2.0, within / (within + between * f)).unwrap_or(1.0)
    } else {
        1.0
    }
}
