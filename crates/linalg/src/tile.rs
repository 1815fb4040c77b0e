//! A small square matrix of fixed size, whose products run near the processor's peak.
//!
//! A general product copies its operands into such tiles at every call. An algorithm of many thin
//! products saves that by keeping its matrices in tiles throughout.

use pulp::{Arch, Simd, WithSimd};

/// The rows and the columns of a tile.
pub(crate) const SIDE: usize = 16;

/// Column by column, aligned to the cache's lines.
#[derive(Debug, Clone)]
#[repr(align(64))]
pub(crate) struct Tile(pub [[f64; SIDE]; SIDE]);

impl Tile {
    pub const ZERO: Self = Self([[0.0; SIDE]; SIDE]);

    pub fn identity() -> Self {
        let mut identity = Self::ZERO;
        (0..SIDE).for_each(|index| identity.0[index][index] = 1.0);
        identity
    }

    pub fn transpose(&mut self) {
        for j in (0..SIDE).step_by(2) {
            for i in (0..=j).step_by(2) {
                let square = |i: usize, j: usize| [0, 1].map(|step| [self.0[j][i + step], self.0[j + 1][i + step]]);
                let (upper, lower) = (square(i, j), square(j, i));
                for step in 0..2 {
                    self.0[i + step][j..j + 2].copy_from_slice(&upper[step]);
                    self.0[j + step][i..i + 2].copy_from_slice(&lower[step]);
                }
            }
        }
    }

    pub fn negate(&mut self) {
        self.0.as_flattened_mut().iter_mut().for_each(|entry| *entry = -*entry);
    }

    /// Adds `left · right`.
    pub fn add_product(&mut self, left: &Self, right: &Self) {
        Arch::new().dispatch(AddProduct::<false> { sum: self, left, right });
    }

    /// Adds `left · rightᵀ`.
    pub fn add_outer(&mut self, left: &Self, right: &Self) {
        Arch::new().dispatch(AddProduct::<true> { sum: self, left, right });
    }

    /// `L⁻ᵀ`, where the tile is `LLᵀ`; `None` unless it is positive definite.
    pub fn into_whitener(mut self) -> Option<Self> {
        let mut whitener = Self::identity();
        let subtract = |from: &mut [f64; SIDE], column: &[f64; SIDE], factor: f64| {
            from.iter_mut().zip(column).for_each(|(entry, term)| *entry -= factor * term);
        };
        for k in 0..SIDE {
            let scale = Some(self.0[k][k]).filter(|&pivot| pivot > 0.0)?.sqrt().recip();
            let [factors, done] = [&self, &whitener].map(|tile| tile.0[k].map(|entry| scale * entry));
            whitener.0[k] = done;
            for j in k + 1..SIDE {
                subtract(&mut self.0[j], &factors, factors[j]);
                subtract(&mut whitener.0[j], &done, factors[j]);
            }
        }
        Some(whitener)
    }
}

struct AddProduct<'a, const TRANSPOSED: bool> {
    sum: &'a mut Tile,
    left: &'a Tile,
    right: &'a Tile,
}

impl<const TRANSPOSED: bool> WithSimd for AddProduct<'_, TRANSPOSED> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        if S::REGISTER_COUNT >= 32 { self.in_registers::<S, 8>(simd) } else { self.in_registers::<S, 4>(simd) }
    }
}

impl<const TRANSPOSED: bool> AddProduct<'_, TRANSPOSED> {
    /// The running sums are two vectors of each of `COLUMNS` columns, which take half the registers.
    #[inline(always)]
    fn in_registers<S: Simd, const COLUMNS: usize>(self, simd: S) {
        let Self { sum, left, right } = self;
        // Plain loops, since a closure that is not inlined loses the vector instructions.
        for top in (0..SIDE / S::F64_LANES / 2).map(|pair| 2 * pair) {
            for first in (0..SIDE / COLUMNS).map(|band| COLUMNS * band) {
                let mut sums = [[simd.splat_f64s(0.0); 2]; COLUMNS];
                for k in 0..SIDE {
                    let column = S::as_simd_f64s(&left.0[k]).0;
                    for (j, [upper, lower]) in sums.iter_mut().enumerate() {
                        let factor = if TRANSPOSED { right.0[k][first + j] } else { right.0[first + j][k] };
                        *upper = simd.mul_add_e_f64s(column[top], simd.splat_f64s(factor), *upper);
                        *lower = simd.mul_add_e_f64s(column[top + 1], simd.splat_f64s(factor), *lower);
                    }
                }
                // Reading the old sum last lets the arithmetic go on while it comes from a far cache.
                for (j, [upper, lower]) in sums.iter().enumerate() {
                    let column = S::as_mut_simd_f64s(&mut sum.0[first + j]).0;
                    column[top] = simd.add_f64s(column[top], *upper);
                    column[top + 1] = simd.add_f64s(column[top + 1], *lower);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Matrix, View, product};

    /// Small whole numbers, whose products are exact in any order.
    fn whole(seed: usize) -> Matrix {
        Matrix::from_fn(SIDE, SIDE, |i, j| ((seed + 3 * i * i + 7 * j + i * j) % 23) as f64 - 11.0)
    }

    fn tile(view: View) -> Tile {
        Tile(std::array::from_fn(|j| std::array::from_fn(|i| view[(i, j)])))
    }

    fn check_products(simd: impl Simd) {
        let [start, left, right] = [0, 1, 2].map(whole);
        let mut expected = product(left.view(), right.view());
        expected.add_scaled(&start, 1.0);
        let [mut plain, mut outer, left, right, transposed] =
            [start.view(), start.view(), left.view(), right.view(), right.view().transpose()].map(tile);
        simd.vectorize(AddProduct::<false> { sum: &mut plain, left: &left, right: &right });
        simd.vectorize(AddProduct::<true> { sum: &mut outer, left: &left, right: &transposed });
        assert_eq!([plain.0.as_flattened(), outer.0.as_flattened()], [expected.entries(); 2]);
    }

    #[test]
    fn products_are_right_at_every_vector_width() {
        check_products(pulp::Scalar);
        #[cfg(target_arch = "x86_64")]
        {
            pulp::x86::V3::try_new().into_iter().for_each(check_products);
            pulp::x86::V4::try_new().into_iter().for_each(check_products);
        }
    }
}
