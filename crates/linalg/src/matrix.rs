//! An owned column-major matrix, and sums over slices.

use std::ops::{Index, IndexMut};

use faer::{MatMut, MatRef};

use crate::{Error, vectorised};

/// A borrowed matrix, which can be transposed or cut without a copy.
pub type View<'a> = MatRef<'a, f64>;

/// A dense matrix stored column by column, without padding.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Matrix {
    rows: usize,
    columns: usize,
    entries: Vec<f64>,
}

impl Matrix {
    /// Wraps `entries`, which hold one column after another.
    pub fn new(rows: usize, columns: usize, entries: Vec<f64>) -> Self {
        assert_eq!(entries.len(), rows * columns);
        Self { rows, columns, entries }
    }

    /// A matrix of zeros.
    pub fn zeros(rows: usize, columns: usize) -> Self {
        Self::new(rows, columns, vec![0.0; rows * columns])
    }

    /// The identity.
    pub fn identity(size: usize) -> Self {
        let mut identity = Self::zeros(size, size);
        identity.add_to_diagonal(1.0);
        identity
    }

    /// Calls `entry(row, column)` in storage order.
    pub fn from_fn(rows: usize, columns: usize, mut entry: impl FnMut(usize, usize) -> f64) -> Self {
        let mut entries = Vec::with_capacity(rows * columns);
        for column in 0..columns {
            entries.extend((0..rows).map(|row| entry(row, column)));
        }
        Self::new(rows, columns, entries)
    }

    /// A matrix of one column.
    pub fn from_column(entries: Vec<f64>) -> Self {
        Self::new(entries.len(), 1, entries)
    }

    /// Copies a view.
    pub fn from_view(view: View) -> Self {
        if let Some(view) = view.try_as_col_major() {
            let mut entries = Vec::with_capacity(view.nrows() * view.ncols());
            (0..view.ncols()).for_each(|column| entries.extend_from_slice(view.col(column).as_slice()));
            return Self::new(view.nrows(), view.ncols(), entries);
        }
        let (rows, columns) = (view.nrows(), view.ncols());
        let Some(view) = view.try_as_row_major() else {
            return Self::from_fn(rows, columns, |row, column| view[(row, column)]);
        };
        // Eight rows at a time fill whole cache lines.
        let mut matrix = Self::zeros(rows, columns);
        for first in (0..rows).step_by(8) {
            let band: [&[f64]; 8] = std::array::from_fn(|row| view.row((first + row).min(rows - 1)).as_slice());
            for (column, entries) in matrix.entries.chunks_exact_mut(rows).enumerate() {
                entries[first..].iter_mut().zip(band).for_each(|(entry, row)| *entry = row[column]);
            }
        }
        matrix
    }

    /// Changes the shape and keeps the allocation; the entries are then unspecified.
    pub fn reshape(&mut self, rows: usize, columns: usize) {
        self.entries.resize(rows * columns, 0.0);
        (self.rows, self.columns) = (rows, columns);
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// All entries, column by column.
    pub fn entries(&self) -> &[f64] {
        &self.entries
    }

    /// All entries, column by column.
    pub fn entries_mut(&mut self) -> &mut [f64] {
        &mut self.entries
    }

    /// All entries, column by column.
    pub fn into_entries(self) -> Vec<f64> {
        self.entries
    }

    /// One column.
    pub fn column(&self, column: usize) -> &[f64] {
        &self.entries[column * self.rows..][..self.rows]
    }

    /// One column.
    pub fn column_mut(&mut self, column: usize) -> &mut [f64] {
        &mut self.entries[column * self.rows..][..self.rows]
    }

    /// The entries of the main diagonal.
    pub fn diagonal(&self) -> impl Iterator<Item = f64> + '_ {
        (0..self.rows.min(self.columns)).map(|index| self[(index, index)])
    }

    /// The column of the largest entry in each row; of equal ones, the first.
    pub fn row_argmax(&self) -> Vec<usize> {
        let larger =
            |row, best: usize, column: usize| if self[(row, column)] > self[(row, best)] { column } else { best };
        (0..self.rows).map(|row| (1..self.columns).fold(0, |best, column| larger(row, best, column))).collect()
    }

    /// Adds `shift` times the identity.
    pub fn add_to_diagonal(&mut self, shift: f64) {
        for index in 0..self.rows.min(self.columns) {
            self[(index, index)] += shift;
        }
    }

    /// The matrix with `function` applied to each entry.
    pub fn map(mut self, function: impl Fn(f64) -> f64) -> Self {
        self.entries.iter_mut().for_each(|entry| *entry = function(*entry));
        self
    }

    /// Has `change` replace the entries of a symmetric matrix, once for each mirrored pair.
    pub fn map_symmetric(mut self, change: impl Fn(&mut [f64])) -> Self {
        for column in 0..self.columns {
            change(&mut self.column_mut(column)[column..]);
        }
        self.mirror_lower();
        self
    }

    /// Adds `factor` times a matrix of the same shape.
    pub fn add_scaled(&mut self, other: &Matrix, factor: f64) {
        vectorised(
            #[inline(always)]
            || self.entries.iter_mut().zip(&other.entries).for_each(|(entry, term)| *entry += factor * term),
        );
    }

    /// The sum of the products of corresponding entries.
    pub fn inner(&self, other: &Matrix) -> f64 {
        vectorised(
            #[inline(always)]
            || dot(&self.entries, &other.entries),
        )
    }

    /// Multiplies each column by its factor.
    pub fn scale_columns(&mut self, factors: &[f64]) {
        for (column, factor) in factors.iter().enumerate() {
            self.column_mut(column).iter_mut().for_each(|entry| *entry *= factor);
        }
    }

    /// Multiplies each row by its factor.
    pub fn scale_rows(&mut self, factors: &[f64]) {
        for column in 0..self.columns {
            self.column_mut(column).iter_mut().zip(factors).for_each(|(entry, factor)| *entry *= factor);
        }
    }

    /// Whether the matrix is square and mirrored entries agree to `tolerance` times the largest.
    pub fn is_symmetric(&self, tolerance: f64) -> bool {
        if self.rows != self.columns {
            return false;
        }
        let allowed = if tolerance == 0.0 { 0.0 } else { tolerance * largest_magnitude(&self.entries) };
        (0..self.columns).all(|j| (0..j).all(|i| (self[(i, j)] - self[(j, i)]).abs() <= allowed))
    }

    /// Borrows the matrix.
    pub fn view(&self) -> View<'_> {
        MatRef::from_column_major_slice(&self.entries, self.rows, self.columns)
    }

    pub(crate) fn view_mut(&mut self) -> MatMut<'_, f64> {
        MatMut::from_column_major_slice_mut(&mut self.entries, self.rows, self.columns)
    }

    /// Copies the lower triangle over the upper one, in tiles that stay in cache.
    pub(crate) fn mirror_lower(&mut self) {
        const TILE: usize = 8;
        let size = self.rows;
        for first in (0..size).step_by(TILE) {
            let (done, later) = self.entries.split_at_mut(size.min(first + TILE) * size);
            let tile = &mut done[first * size..];
            for j in 0..tile.len() / size {
                (0..j).for_each(|i| tile[j * size + first + i] = tile[i * size + first + j]);
            }
            if !later.is_empty() {
                let sources: [&[f64]; TILE] = std::array::from_fn(|i| &tile[i * size + first + TILE..(i + 1) * size]);
                for (j, column) in later.chunks_exact_mut(size).enumerate() {
                    column[first..first + TILE].copy_from_slice(&sources.map(|source| source[j]));
                }
            }
        }
    }

    /// The largest sum of magnitudes in a column.
    pub(crate) fn one_norm(&self) -> f64 {
        (0..self.columns).map(|j| sum_pairs(self.column(j), self.column(j), |entry, _| entry.abs())).fold(0.0, f64::max)
    }
}

impl Index<(usize, usize)> for Matrix {
    type Output = f64;

    #[inline]
    fn index(&self, (row, column): (usize, usize)) -> &f64 {
        &self.entries[column * self.rows + row]
    }
}

impl IndexMut<(usize, usize)> for Matrix {
    #[inline]
    fn index_mut(&mut self, (row, column): (usize, usize)) -> &mut f64 {
        &mut self.entries[column * self.rows + row]
    }
}

/// The inner product of two slices of one length.
#[inline(always)]
pub fn dot(left: &[f64], right: &[f64]) -> f64 {
    sum_pairs(left, right, |x, y| x * y)
}

/// The squared Euclidean norm.
#[inline]
pub fn sum_of_squares(values: &[f64]) -> f64 {
    dot(values, values)
}

/// Independent partial sums let the compiler vectorise without reordering anything.
#[inline(always)]
fn sum_pairs(left: &[f64], right: &[f64], term: impl Fn(f64, f64) -> f64) -> f64 {
    let ((left, left_rest), (right, right_rest)) = (left.as_chunks::<8>(), right.as_chunks::<8>());
    let mut lanes = [0.0; 8];
    for (x, y) in left.iter().zip(right) {
        for lane in 0..8 {
            lanes[lane] += term(x[lane], y[lane]);
        }
    }
    let rest = left_rest.iter().zip(right_rest).fold(0.0, |sum, (&x, &y)| sum + term(x, y));
    let [a, b, c, d, e, f, g, h] = lanes;
    ((a + e) + (c + g)) + ((b + f) + (d + h)) + rest
}

pub(crate) fn largest_magnitude(values: &[f64]) -> f64 {
    values.iter().fold(0.0, |largest, value| value.abs().max(largest))
}

pub(crate) fn require_finite(view: View) -> Result<(), Error> {
    if view.is_all_finite() { Ok(()) } else { Err(Error::NotFinite) }
}

/// A fixed start for an iteration, too irregular to be orthogonal to anything of interest.
pub(crate) fn irregular_vector(size: usize) -> Vec<f64> {
    let entry = |index: u64| {
        let bits = (index + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        ((bits ^ (bits >> 29)).wrapping_mul(0xBF58_476D_1CE4_E5B9) as i64) as f64
    };
    (0..size as u64).map(entry).collect()
}

/// Estimates ‖A⁻¹‖ by two steps of inverse iteration.
pub(crate) fn inverse_norm(size: usize, mut solve: impl FnMut(&mut [f64])) -> f64 {
    let mut probe = irregular_vector(size);
    for _ in 0..2 {
        let scale = sum_of_squares(&probe).sqrt().recip();
        probe.iter_mut().for_each(|entry| *entry *= scale);
        solve(&mut probe);
    }
    sum_of_squares(&probe).sqrt()
}
