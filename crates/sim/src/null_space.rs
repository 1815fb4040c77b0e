//! The share of a signal that a wide Gaussian design leaves in its null space.
//!
//! With the signal on the first axis and the design bidiagonal, that share is the square of the null
//! vector's first entry. It is most of the scatter of a large design's risk, yet the null vector
//! decays so fast that it depends on the leading rows alone. So where only a mean is wanted, a trial
//! also draws the leading rows of some more designs.

use crate::chi_squared::{BATCH, halves};
use crate::{Generator, Stream};

/// A squared entry of the null vector below this share of its squared norm ends it.
const NEGLIGIBLE: f64 = 1e-12;
const MOST_EXTRA_DESIGNS: usize = 255;

/// The share for these rows, listed as in [`bidiagonal`](crate::bidiagonal).
pub(crate) fn share_of(rows: &[(f64, f64)]) -> f64 {
    // The squared norm of the null vector from one entry on, over that entry's square.
    rows.iter().fold(1.0, |tail, (a2, b2)| 1.0 + a2 / b2 * tail).recip()
}

/// The share for a fresh design, of which only the rows that matter are drawn.
fn draw_share(samples: usize, features: usize, generator: &mut Generator) -> f64 {
    let mut squared_entry = 1.0;
    let mut squared_norm = 1.0;
    let mut depth = 0;
    while depth < samples && squared_entry > NEGLIGIBLE * squared_norm {
        let last = (depth + BATCH / 2).min(samples);
        // Batches count upwards, from the last of their rows.
        let [diagonal, beside] = halves(generator, [samples - last + 1, features - last]);
        for (a2, b2) in diagonal.into_iter().zip(beside).take(last - depth).rev() {
            squared_entry *= a2 / b2;
            squared_norm += squared_entry;
        }
        depth = last;
    }
    squared_norm.recip()
}

/// The further designs of one shape that a trial draws.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ExtraDesigns {
    samples: usize,
    features: usize,
    count: usize,
    /// The rows that each is expected to need.
    depth: usize,
}

impl ExtraDesigns {
    /// As many as take this many rows in all, if that is any.
    pub fn of(samples: usize, features: usize, rows: usize) -> Option<Self> {
        let decay = (features as f64 / samples as f64).ln();
        let depth = ((-NEGLIGIBLE.ln() / decay).clamp(1.0, samples as f64) as usize).next_multiple_of(BATCH / 2);
        let count = (rows / depth).min(MOST_EXTRA_DESIGNS);
        (features > samples && count > 0).then_some(Self { samples, features, count, depth })
    }

    /// In nominal nanoseconds.
    pub fn work(&self) -> f64 {
        14.0 * (self.count * self.depth) as f64
    }

    /// The mean share of these designs and of the trial's own.
    pub fn mean_share(&self, own: f64, stream: Stream) -> f64 {
        // A stream for each keeps the draws of neighbouring shapes in step.
        let draw = |index| draw_share(self.samples, self.features, &mut stream.child(index as u64).generator());
        (own + (0..self.count).map(draw).sum::<f64>()) / (1 + self.count) as f64
    }
}
