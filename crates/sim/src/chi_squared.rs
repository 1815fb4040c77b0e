//! Chi-square draws. They are most of the work of a structured trial.

use ddcheck_linalg::vectorised;
use rand::RngExt;
use rand_distr::ChiSquared;

use crate::Generator;
use crate::stream::fill_normal;

pub(crate) const BATCH: usize = 32;
const LEADING: f64 = (1 << 16) as f64;

/// Zero at zero degrees of freedom.
pub(crate) fn chi_squared(generator: &mut Generator, freedom: usize) -> f64 {
    ChiSquared::new(freedom as f64).map_or(0.0, |law| generator.sample(law))
}

/// One draw for each of the degrees of freedom `first`, `first + 1`, ….
pub(crate) fn batch(generator: &mut Generator, first: usize) -> [f64; BATCH] {
    draw(generator, &std::array::from_fn(|index| first as f64 + index as f64))
}

/// Two such runs of half the length.
pub(crate) fn halves(generator: &mut Generator, firsts: [usize; 2]) -> [[f64; BATCH / 2]; 2] {
    let draws =
        draw(generator, &std::array::from_fn(|index| firsts[2 * index / BATCH] as f64 + (index % (BATCH / 2)) as f64));
    [0, BATCH / 2].map(|from| std::array::from_fn(|index| draws[from + index]))
}

/// This is the method of Marsaglia and Tsang, with its first attempts made side by side so that
/// they vectorise, and with a squeeze that tightens with the degrees of freedom, so that logarithms
/// are rare. A rejected attempt is replaced by a fresh draw, which keeps the law exact.
fn draw(generator: &mut Generator, freedoms: &[f64; BATCH]) -> [f64; BATCH] {
    let mut normals = [0.0; BATCH];
    fill_normal(generator, &mut normals);
    // The leading bits of each uniform nearly always decide, so the rest are drawn only on demand.
    let words: [u64; BATCH / 4] = std::array::from_fn(|_| generator.random());
    let leading = |index: usize| f64::from((words[index % words.len()] >> (16 * (index / words.len()))) as u16);
    let (mut draws, margins, is_sure) = vectorised(
        #[inline(always)]
        || attempt(freedoms, &normals, &words),
    );
    if is_sure {
        return draws;
    }
    for index in (0..BATCH).filter(|&index| margins[index] <= 0.0) {
        let shape = 0.5 * freedoms[index] - 1.0 / 3.0;
        let (cube, uniform) = (draws[index] / (2.0 * shape), (leading(index) + generator.random::<f64>()) / LEADING);
        let is_accepted = (-uniform).ln_1p() < 0.5 * normals[index].powi(2) + shape * (1.0 - cube + cube.ln());
        if freedoms[index] < 2.0 || !is_accepted {
            draws[index] = chi_squared(generator, freedoms[index] as usize);
        }
    }
    draws
}

/// A draw is surely accepted if its margin is positive; tells whether all are.
#[inline(always)]
fn attempt(
    freedoms: &[f64; BATCH],
    normals: &[f64; BATCH],
    words: &[u64; BATCH / 4],
) -> ([f64; BATCH], [f64; BATCH], bool) {
    let (mut leading, mut draws, mut margins) = ([0.0; BATCH], [0.0; BATCH], [0.0; BATCH]);
    for (part, chunk) in leading.as_chunks_mut::<{ BATCH / 4 }>().0.iter_mut().enumerate() {
        for (entry, word) in chunk.iter_mut().zip(words) {
            *entry = f64::from((word >> (16 * part)) as i32 & 0xffff);
        }
    }
    let least = |left: f64, right: f64| if left < right { left } else { right };
    for index in 0..BATCH {
        let (shape, x) = (0.5 * freedoms[index] - 1.0 / 3.0, normals[index]);
        let root = 1.0 + x / (9.0 * shape).sqrt();
        draws[index] = 2.0 * shape * root * root * root;
        // The chance of rejection is at most x⁴/(108·shape·min(1, root)), from two degrees of freedom on.
        let room = 108.0 / LEADING * shape * least(root, 1.0) * leading[index];
        margins[index] = least(room - (x * x) * (x * x), freedoms[index] - 1.5);
    }
    (draws, margins, margins.iter().fold(0, |doubts, margin| doubts | u64::from(*margin <= 0.0)) == 0)
}

#[cfg(test)]
mod tests {
    use statrs::distribution::{self, ContinuousCDF};

    use super::*;
    use crate::Stream;

    /// Each of the two comparisons raises a false alarm for one seed in a thousand.
    #[test]
    fn batches_pass_kolmogorov_smirnov() {
        for freedoms in
            [std::array::from_fn(|index| (1 + index / 8) as f64), std::array::from_fn(|index| (5 + 150 * index) as f64)]
        {
            let (mut generator, mut shares, first) = (Stream::new(1).generator(), Vec::new(), freedoms[0]);
            while shares.len() < 1_000_000 {
                let draws = freedoms.into_iter().zip(draw(&mut generator, &freedoms));
                shares.extend(draws.map(|(freedom, draw)| distribution::ChiSquared::new(freedom).unwrap().cdf(draw)));
            }
            shares.sort_by(f64::total_cmp);
            let count = shares.len() as f64;
            let distance =
                (0..).zip(&shares).map(|(rank, share)| (share - f64::from(rank) / count).abs()).fold(0.0, f64::max);
            assert!(distance < 1.95 / count.sqrt(), "{distance} from {first}");
        }
    }
}
