//! Chernoff bounds for a count. They hold for every distribution and every number of trials.

use crate::{Interval, Level};

/// The Kullback–Leibler divergence between two coins.
fn divergence(seen: f64, chance: f64) -> f64 {
    let term = |seen: f64, chance: f64| if seen == 0.0 { 0.0 } else { seen * (seen / chance).ln() };
    term(seen, chance) + term(1.0 - seen, 1.0 - chance)
}

/// The stretch of [0, 1] around `centre` on which `distance` is not surprising.
fn plausible(centre: f64, trials: u64, level: Level, distance: impl Fn(f64) -> f64) -> Interval {
    let [low, high] = [0.0, 1.0].map(|mut outside: f64| {
        let mut inside = centre;
        for _ in 0..60 {
            let middle = inside.midpoint(outside);
            *(if trials as f64 * distance(middle) <= level.surprise() { &mut inside } else { &mut outside }) = middle;
        }
        outside
    });
    Interval { low, high }
}

/// The chances under which this share of hits is plausible.
pub(crate) fn chances(share: f64, trials: u64, level: Level) -> Interval {
    plausible(share, trials, level, |chance| divergence(share, chance))
}

/// The shares of hits that are plausible under this chance.
pub(crate) fn shares(chance: f64, trials: u64, level: Level) -> Interval {
    plausible(chance, trials, level, |share| divergence(share, chance))
}
