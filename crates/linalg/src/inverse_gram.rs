//! The inverse of `XXᵀ`, and how it changes as X gains columns.

use crate::View;
use crate::tile::{SIDE, Tile};
use crate::tiled::{Panel, Tiled};

/// `(XXᵀ)⁻¹`, which it gives out as a sum of outer products. It keeps the absolute round-off of its first value.
#[derive(Debug)]
pub struct InverseGram {
    /// Negated, so that every step adds to it.
    negated: Tiled,
    rows: usize,
}

/// Receives the vectors of the outer products.
type Visit<'a> = &'a mut dyn FnMut(&[f64]);

impl InverseGram {
    /// With `XXᵀ = LLᵀ`, visits each row of `L⁻¹` up to its diagonal. The outer products of the first k
    /// add up to the inverse for X's first k rows. `None` if round-off leaves `XXᵀ` indefinite.
    pub fn new(x: View, visit: Visit) -> Option<Self> {
        let (rows, mut matrix) = (x.nrows(), Tiled::zeros(x.nrows()));
        for first in (0..x.ncols()).step_by(SIDE) {
            matrix.add_outer(load(x.get(.., first..)));
        }
        // Gauss-Jordan elimination, which turns −A into A⁻¹ and has the forward error of Cholesky's.
        matrix.negate();
        for k in 0..matrix.size() {
            let (mut column, first) = (matrix.take_column(k), k * SIDE);
            let mut pivot = std::mem::replace(&mut column[k], Tile::identity());
            pivot.negate();
            (rows - first..SIDE).for_each(|padding| pivot.0[padding][padding] = 1.0);
            let panel = whitened(&column, pivot)?;
            visit_columns(&panel[..=k], (first + 1..=rows).take(SIDE), visit);
            matrix.add_outer(panel);
        }
        matrix.negate();
        Some(Self { negated: matrix, rows })
    }

    /// Adds columns to X by Woodbury's identity, and visits for each the vector whose outer product
    /// the inverse loses. No bit of that depends on later columns. `None` if round-off has taken over.
    pub fn widen(mut self, added: View, visit: Visit) -> Option<()> {
        let (matrix, end) = (&mut self.negated, added.ncols());
        let starts: Vec<usize> = (0..end).step_by(SIDE).collect();
        for starts in starts.chunks(matrix.depth()) {
            let mut blocks: Vec<Panel> = starts.iter().map(|&first| load(added.get(.., first..))).collect();
            blocks.iter_mut().flatten().for_each(Tile::transpose);
            for ((mut solved, block), first) in matrix.multiply(&blocks).into_iter().zip(&blocks).zip(starts) {
                for earlier in matrix.pending() {
                    let overlap = contracted(block, earlier);
                    solved.iter_mut().zip(earlier).for_each(|(tile, right)| tile.add_outer(&overlap, right));
                }
                solved.iter_mut().for_each(Tile::transpose);
                let mut capacitance = contracted(block, &solved);
                capacitance.negate();
                (0..SIDE).for_each(|index| capacitance.0[index][index] += 1.0);
                let panel = whitened(&solved, capacitance)?;
                visit_columns(&panel, std::iter::repeat_n(self.rows, SIDE.min(end - first)), visit);
                matrix.add_outer(panel);
            }
        }
        Some(())
    }
}

/// The first columns of `view`, filled up with zeros.
fn load(view: View) -> Panel {
    let (view, mut panel) = (view.subcols(0, view.ncols().min(SIDE)), vec![Tile::ZERO; view.nrows().div_ceil(SIDE)]);
    let Some(view) = view.try_as_col_major() else {
        for (i, row) in view.row_iter().enumerate() {
            row.iter().zip(&mut panel[i / SIDE].0).for_each(|(entry, column)| column[i % SIDE] = *entry);
        }
        return panel;
    };
    for (j, column) in view.col_iter().enumerate() {
        let (whole, rest) = column.as_slice().as_chunks();
        panel.iter_mut().zip(whole).for_each(|(tile, entries)| tile.0[j] = *entries);
        if let Some(last) = panel.get_mut(whole.len()) {
            last.0[j][..rest.len()].copy_from_slice(rest);
        }
    }
    panel
}

/// A row of tiles times a column of them.
fn contracted(row: &[Tile], column: &[Tile]) -> Tile {
    let mut sum = Tile::ZERO;
    row.iter().zip(column).for_each(|(left, right)| sum.add_product(left, right));
    sum
}

/// `panel · L⁻ᵀ`, where `pivot` is `LLᵀ`.
fn whitened(panel: &[Tile], pivot: Tile) -> Option<Panel> {
    let (whitener, mut result) = (pivot.into_whitener()?, vec![Tile::ZERO; panel.len()]);
    result.iter_mut().zip(panel).for_each(|(tile, left)| tile.add_product(left, &whitener));
    Some(result)
}

/// Visits the first columns of a panel, cut to these lengths.
fn visit_columns(panel: &[Tile], lengths: impl Iterator<Item = usize>, visit: Visit) {
    let mut column = Vec::with_capacity(panel.len());
    for (index, length) in lengths.enumerate() {
        column.clear();
        column.extend(panel.iter().map(|tile| tile.0[index]));
        visit(&column.as_flattened()[..length]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::matrix::irregular_vector;
    use crate::{Cholesky, Matrix, Svd, dot, gram, singular_values, sum_of_squares};

    fn design(rows: usize, columns: usize) -> Matrix {
        Matrix::new(rows, columns, irregular_vector(rows * columns)).map(|entry| (entry / 1e3).sin())
    }

    /// The vectors of the first inverse, and those of the updates.
    fn vectors(x: View, start: usize) -> [Vec<Vec<f64>>; 2] {
        let (mut first, mut later, (old, added)) = (Vec::new(), Vec::new(), x.split_at_col(start));
        let inverse = InverseGram::new(old, &mut |row| first.push(row.to_vec())).unwrap();
        inverse.widen(added, &mut |update| later.push(update.to_vec())).unwrap();
        [first, later]
    }

    #[test]
    fn the_outer_products_add_up_to_the_inverse_of_every_part() {
        // The last two sizes take two and three panels in a pass.
        for rows in [1, 2, 15, 16, 17, 48, 100, 530, 1030] {
            let (x, probe, start) = (design(rows, 2 * rows + 70), design(rows, 3), 2 * rows + 1);
            let [first, later] = vectors(x.view(), start);
            assert_eq!((first.len(), later.len()), (rows, 69));
            let form = |vectors: &[Vec<f64>]| -> f64 {
                vectors.iter().map(|vector| dot(vector, &probe.column(2)[..vector.len()]).powi(2)).sum()
            };
            for (kept, added) in [(rows.div_ceil(2), 0), (rows, 0), (rows, 1), (rows, 17), (rows, 69)] {
                let (probe, part) = (&probe.column(2)[..kept], x.view().submatrix(0, 0, kept, start + added));
                let mut solved = probe.to_vec();
                Cholesky::new(gram(part.transpose())).unwrap().solve_vector(&mut solved);
                let ratio = (form(&first[..kept]) - form(&later[..added])) / dot(&solved, probe);
                assert!((ratio - 1.0).abs() < 1e-11, "{rows} rows, {kept} kept, {added} added: {ratio}");
            }
        }
    }

    #[test]
    fn no_bit_depends_on_later_columns_or_on_the_order_in_memory() {
        for rows in [5, 40, 530] {
            let x = design(rows, rows + 70);
            let [first, later] = vectors(x.view(), rows + 3);
            for added in [0, 1, 16, 17, 33] {
                let by_rows = Matrix::from_view(x.view().subcols(0, rows + 3 + added).transpose());
                assert!(vectors(by_rows.view().transpose(), rows + 3) == [&first[..], &later[..added]]);
            }
        }
    }

    #[test]
    fn round_off_grows_only_as_the_condition_number() {
        for (rows, condition) in [(20, 1e9), (33, 1e6), (150, 1e9)] {
            let svd = Svd::new(design(rows, rows).view()).unwrap();
            let mut scaled = svd.left.clone();
            let decay = |index: usize| f64::powf(condition, -0.5 * index as f64 / (rows - 1) as f64);
            scaled.scale_columns(&(0..rows).map(decay).collect::<Vec<_>>());
            let x = crate::product(scaled.view(), svd.right.view().transpose());
            let trace: f64 = vectors(x.view(), rows)[0].iter().map(|row| sum_of_squares(row)).sum();
            let exact: f64 = singular_values(x.view()).unwrap().iter().map(|value| value.powi(-2)).sum();
            assert!((trace / exact - 1.0).abs() < condition * f64::EPSILON, "{rows} rows: {trace} for {exact}");
        }
    }

    #[test]
    fn a_row_of_zeros_has_no_inverse() {
        let mut x = design(20, 30);
        (0..30).for_each(|column| x[(18, column)] = 0.0);
        assert!(InverseGram::new(x.view(), &mut |_| ()).is_none());
    }
}
