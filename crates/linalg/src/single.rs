//! Products in single precision, for training networks.

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};

/// A borrowed matrix.
pub type View<'a> = MatRef<'a, f32>;

/// `entries` as a matrix of this many rows, column by column.
pub fn view(entries: &[f32], rows: usize) -> View<'_> {
    MatRef::from_column_major_slice(entries, rows, entries.len() / rows)
}

/// Overwrites `result` with `left · right`, column by column.
pub fn multiply(result: &mut [f32], left: View, right: View) {
    let result = MatMut::from_column_major_slice_mut(result, left.nrows(), right.ncols());
    matmul(result, Accum::Replace, left, right, 1.0, Par::Seq);
}
