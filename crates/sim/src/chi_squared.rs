//! Chi-square draws. They are most of the work of a structured trial.

use rand::RngExt;
use rand_distr::ChiSquared;

use crate::Generator;
use crate::stream::fill_normal;

pub(crate) const BATCH: usize = 32;

/// Zero at zero degrees of freedom.
pub(crate) fn chi_squared(generator: &mut Generator, freedom: usize) -> f64 {
    ChiSquared::new(freedom as f64).map_or(0.0, |law| generator.sample(law))
}

/// One draw for each of the degrees of freedom `first`, `first + step`, …, none of them below zero.
///
/// This is the method of Marsaglia and Tsang, with its first attempts made side by side so that
/// they vectorise, and with a squeeze that tightens with the degrees of freedom, so that logarithms
/// are rare. A rejected attempt is replaced by a fresh draw, which keeps the law exact.
#[inline]
pub(crate) fn batch(generator: &mut Generator, first: usize, step: f64) -> [f64; BATCH] {
    let freedoms: [f64; BATCH] = std::array::from_fn(|index| first as f64 + step * index as f64);
    let (mut normals, mut draws, mut margins) = ([0.0; BATCH], [0.0; BATCH], [0.0; BATCH]);
    fill_normal(generator, &mut normals);
    let uniforms: [f64; BATCH] = generator.random();
    for index in 0..BATCH {
        let (shape, x) = (0.5 * freedoms[index] - 1.0 / 3.0, normals[index]);
        let root = 1.0 + x / (9.0 * shape).sqrt();
        draws[index] = 2.0 * shape * root * root * root;
        // The chance of acceptance is at least 1 − x⁴/(108·shape·min(1, root)).
        margins[index] =
            108.0 * shape * if root > 1.0 { 1.0 } else { root } * (1.0 - uniforms[index]) - (x * x) * (x * x);
    }
    for index in 0..BATCH {
        let is_accepted = || {
            let shape = 0.5 * freedoms[index] - 1.0 / 3.0;
            let cube = draws[index] / (2.0 * shape);
            margins[index] > 0.0
                || uniforms[index].ln() < 0.5 * normals[index].powi(2) + shape * (1.0 - cube + cube.ln())
        };
        if freedoms[index] < 2.0 || !is_accepted() {
            draws[index] = chi_squared(generator, freedoms[index] as usize);
        }
    }
    draws
}

#[cfg(test)]
mod tests {
    use statrs::distribution::{self, ContinuousCDF};

    use super::*;
    use crate::Stream;

    /// Each of the two comparisons raises a false alarm for one seed in a thousand.
    #[test]
    fn batches_pass_kolmogorov_smirnov() {
        for (first, step) in [(1, 0.125), (5000, -150.0)] {
            let mut generator = Stream::new(1).generator();
            let mut shares = Vec::new();
            while shares.len() < 1_000_000 {
                let draws =
                    (0..).map(|index| first as f64 + step * f64::from(index)).zip(batch(&mut generator, first, step));
                let whole = draws.filter(|(freedom, _)| freedom.fract() == 0.0);
                shares.extend(whole.map(|(freedom, draw)| distribution::ChiSquared::new(freedom).unwrap().cdf(draw)));
            }
            shares.sort_by(f64::total_cmp);
            let count = shares.len() as f64;
            let distance =
                (0..).zip(&shares).map(|(rank, share)| (share - f64::from(rank) / count).abs()).fold(0.0, f64::max);
            assert!(distance < 1.95 / count.sqrt(), "{distance} from {first}");
        }
    }
}
