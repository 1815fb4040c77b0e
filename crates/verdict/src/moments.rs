//! The first three moments of a stream.

use crate::Interval;

/// Central moments, updated and merged without cancellation.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Moments {
    count: f64,
    pub mean: f64,
    second: f64,
    third: f64,
    least: f64,
    greatest: f64,
    /// Whether every value is 0 or 1.
    pub is_indicator: bool,
}

impl Moments {
    pub const EMPTY: Self = Self {
        count: 0.0,
        mean: 0.0,
        second: 0.0,
        third: 0.0,
        least: f64::INFINITY,
        greatest: f64::NEG_INFINITY,
        is_indicator: true,
    };

    #[inline]
    pub fn add(&mut self, value: f64) {
        let is_indicator = value == 0.0 || value == 1.0;
        self.merge(&Self { count: 1.0, mean: value, least: value, greatest: value, is_indicator, ..Self::EMPTY });
    }

    #[inline]
    pub fn merge(&mut self, other: &Self) {
        if other.count == 0.0 {
            return;
        }
        let count = self.count + other.count;
        let (own_share, other_share) = (self.count / count, other.count / count);
        let step = other.mean - self.mean;
        let between = step * self.count * other_share * step;
        self.third += other.third
            + between * step * (own_share - other_share)
            + 3.0 * step * (own_share * other.second - other_share * self.second);
        self.second += other.second + between;
        self.mean += step * other_share;
        self.count = count;
        self.least = self.least.min(other.least);
        self.greatest = self.greatest.max(other.greatest);
        self.is_indicator &= other.is_indicator;
    }

    /// A batch with this mean and variance, and no skewness.
    pub fn of_batch(count: f64, mean: f64, variance: f64) -> Self {
        let reach = variance.sqrt();
        Self {
            count,
            mean,
            second: variance * (count - 1.0),
            third: 0.0,
            least: mean - reach,
            greatest: mean + reach,
            is_indicator: false,
        }
    }

    pub fn range(&self) -> Interval {
        Interval { low: self.least, high: self.greatest }
    }

    pub fn standard_error(&self) -> f64 {
        (self.second / (self.count * (self.count - 1.0))).sqrt()
    }

    /// The skewness of the mean: that of the sample over √N. It ignores shift and scale, so it sees
    /// a pole with a tiny coefficient, but not in a sample that spans no more than `round_off`.
    pub fn skewness(&self, round_off: f64) -> f64 {
        if self.greatest - self.least <= round_off { 0.0 } else { self.third.abs() / self.second.powf(1.5) }
    }
}
