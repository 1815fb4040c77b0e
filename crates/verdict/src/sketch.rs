//! A histogram from which any order statistic can be bracketed, in bounded memory.

use std::collections::BTreeMap;

use crate::{Interval, Level, binomial};

/// Counts by the leading bits of each value, so every bucket has the same relative width.
#[derive(Debug, Clone)]
pub(crate) struct Sketch {
    dropped_bits: u32,
    buckets: BTreeMap<i64, u64>,
    pub range: Interval,
}

/// Maps the bits of floats to integers in the same order, and back.
fn ordered(bits: i64) -> i64 {
    if bits < 0 { bits ^ i64::MAX } else { bits }
}

impl Sketch {
    pub fn new(relative_width: f64) -> Self {
        let kept_bits = (-relative_width.log2()).ceil().clamp(8.0, 50.0) as u32;
        let range = Interval { low: f64::INFINITY, high: f64::NEG_INFINITY };
        Self { dropped_bits: f64::MANTISSA_DIGITS - 1 - kept_bits, buckets: BTreeMap::new(), range }
    }

    pub fn add(&mut self, value: f64) {
        *self.buckets.entry(ordered(value.to_bits() as i64) >> self.dropped_bits).or_default() += 1;
        self.range = self.range.hull(Interval { low: value, high: value });
    }

    pub fn merge(&mut self, other: &Self) {
        other.buckets.iter().for_each(|(bucket, count)| *self.buckets.entry(*bucket).or_default() += count);
        self.range = self.range.hull(other.range);
    }

    /// Brackets the value of this rank, counted from 1.
    fn order_statistic(&self, rank: f64) -> Interval {
        let mut below = 0;
        let reached = self.buckets.iter().find(|(_, count)| {
            below += **count;
            below as f64 >= rank
        });
        let Some((bucket, _)) = reached else { return self.range };
        let edge = |offset: i64| f64::from_bits(ordered((bucket << self.dropped_bits) + offset) as u64);
        Interval { low: edge(0).max(self.range.low), high: edge((1 << self.dropped_bits) - 1).min(self.range.high) }
    }

    /// The sample's quantile, and an interval for the law's: a value is ruled out when the share of
    /// trials below it is implausible.
    pub fn quantile(&self, share: f64, trials: u64, level: Level) -> (f64, Interval) {
        let (plausible, count) = (binomial::shares(share, trials, level), trials as f64);
        let fewest = (plausible.low * count).ceil();
        let most = (plausible.high * count).floor();
        let interval = Interval {
            low: if fewest >= 1.0 { self.order_statistic(fewest).low } else { f64::NEG_INFINITY },
            high: if most < count { self.order_statistic(most + 1.0).high } else { f64::INFINITY },
        };
        let middle = self.order_statistic((share * count).ceil());
        // A bucket that holds a whole number is most likely full of it.
        let whole = Some(middle.low.ceil()).filter(|whole| *whole <= middle.high && middle.high - middle.low < 1.0);
        (whole.unwrap_or(middle.low.midpoint(middle.high)), interval)
    }
}
