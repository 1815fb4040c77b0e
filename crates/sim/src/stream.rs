//! Named streams of random numbers.

use ddcheck_linalg::Matrix;
use rand::{RngExt, SeedableRng};
use rand_distr::{Distribution, StandardNormal};

/// The generator behind every draw. It is named, so that a seed means the same in every version.
pub type Generator = rand_xoshiro::Xoshiro256PlusPlus;

/// A node in a tree of independent streams, which can be reached without drawing from the others.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Stream(u64);

impl Stream {
    /// The root of the tree.
    pub fn new(seed: u64) -> Self {
        Self(mix(seed))
    }

    /// The stream below this one that has this label.
    pub fn child(self, label: u64) -> Self {
        Self(mix(self.0 ^ mix(!label)))
    }

    pub(crate) fn bits(self) -> u64 {
        self.0
    }

    /// The draws of this stream, from the first.
    pub fn generator(self) -> Generator {
        Generator::seed_from_u64(self.0)
    }
}

/// The output function of SplitMix64.
fn mix(bits: u64) -> u64 {
    let bits = bits.wrapping_add(0x9E37_79B9_7F4A_7C15);
    let bits = (bits ^ (bits >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let bits = (bits ^ (bits >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    bits ^ (bits >> 31)
}

#[inline]
pub(crate) fn normal(generator: &mut Generator) -> f64 {
    generator.sample(StandardNormal)
}

#[inline(never)]
pub(crate) fn fill_normal(generator: &mut Generator, entries: &mut [f64]) {
    // A local copy lets the state stay in registers. Sampling through a reference to it makes an
    // instance of the sampler that only this loop calls, so it is inlined.
    let mut local = generator.clone();
    entries.iter_mut().for_each(|entry| *entry = StandardNormal.sample(&mut &mut local));
    *generator = local;
}

pub(crate) fn normal_vector(generator: &mut Generator, length: usize, deviation: f64) -> Vec<f64> {
    (0..length).map(|_| deviation * normal(generator)).collect()
}

/// Drawn column by column, so a wider matrix from the same stream contains a narrower one.
pub(crate) fn normal_matrix(generator: &mut Generator, rows: usize, columns: usize) -> Matrix {
    let mut matrix = Matrix::zeros(rows, columns);
    fill_normal(generator, matrix.entries_mut());
    matrix
}
