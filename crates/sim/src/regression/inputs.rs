//! The inputs of one trial.

use ddcheck_linalg::{Cholesky, Matrix, Svd, apply, dot, gram};
use ddcheck_model::{Design, Group, Inputs, Regression};
use rand::RngExt;
use rand_distr::{ChiSquared, StudentT};

use super::modes::filter;
use super::{GRAM_LIMIT, Response};
use crate::chi_squared::chi_squared;
use crate::stream::{fill_normal, normal_matrix};
use crate::{Generator, Stream};

/// Inputs, or a smaller matrix on which every fit has the same law.
pub(super) struct Sample<'a> {
    pub design: &'a Design,
    pub stream: Stream,
    /// One row per sample, before the spectrum scales the columns.
    pub standard: Matrix,
    /// The columns of each group.
    pub widths: Vec<usize>,
}

/// Fills a square matrix with L such that LLᵀ is Wishart with these degrees of freedom (Bartlett).
fn fill_triangular(generator: &mut Generator, entries: &mut [f64], size: usize, freedom: usize) {
    for (index, column) in entries.chunks_exact_mut(size).enumerate() {
        column[index] = chi_squared(generator, freedom - index).sqrt();
        fill_normal(generator, &mut column[index + 1..]);
    }
}

/// Scales each row to this norm.
pub(super) fn normalise_rows(matrix: &mut Matrix, norm: f64) {
    let mut squares = vec![0.0; matrix.rows()];
    for column in 0..matrix.columns() {
        squares.iter_mut().zip(matrix.column(column)).for_each(|(sum, entry)| *sum += entry * entry);
    }
    matrix.scale_rows(&squares.iter().map(|square: &f64| norm / square.sqrt()).collect::<Vec<_>>());
}

fn standard_rows(design: &Design, stream: Stream) -> Matrix {
    let (rows, columns, generator) = (design.samples, design.features(), &mut stream.child(0).generator());
    let mut matrix = match design.inputs {
        Inputs::Rademacher => Matrix::from_fn(rows, columns, |_, _| 2.0 * f64::from(generator.random::<bool>()) - 1.0),
        Inputs::Student(freedom) => {
            let (law, scale) = (StudentT::new(freedom).expect("it is above 2"), (1.0 - 2.0 / freedom).sqrt());
            Matrix::from_fn(rows, columns, |_, _| scale * generator.sample(law))
        }
        _ => normal_matrix(generator, rows, columns),
    };
    match design.inputs {
        Inputs::Sphere => normalise_rows(&mut matrix, (columns as f64).sqrt()),
        Inputs::Elliptical(freedom) => {
            let law = ChiSquared::new(freedom).expect("it is above 2");
            matrix.scale_rows(&(0..rows).map(|_| ((freedom - 2.0) / generator.sample(law)).sqrt()).collect::<Vec<_>>());
        }
        _ => {}
    }
    matrix
}

impl<'a> Sample<'a> {
    fn widths(design: &Design, is_structured: bool) -> Vec<usize> {
        let most = if is_structured { design.samples } else { usize::MAX };
        design.groups.iter().map(|group| group.count.min(most)).collect()
    }

    pub fn shape(design: &Design, is_structured: bool) -> (usize, usize) {
        let rows = if is_structured { design.samples.min(design.features()) } else { design.samples };
        (rows, Self::widths(design, is_structured).into_iter().sum())
    }

    /// A fit sees a tall design only through XᵀX, and each group of a wide one only through XXᵀ,
    /// so a structured draw takes triangular factors of those.
    pub fn draw(design: &'a Design, stream: Stream, is_structured: bool) -> Self {
        let (widths, (rows, columns)) = (Self::widths(design, is_structured), Self::shape(design, is_structured));
        if !is_structured {
            return Self { design, stream, standard: standard_rows(design, stream), widths };
        }
        let (mut standard, generator) = (Matrix::zeros(rows, columns), &mut stream.child(0).generator());
        if rows < design.samples {
            fill_triangular(generator, standard.entries_mut(), rows, design.samples);
            return Self { design, stream, standard: Matrix::from_view(standard.view().transpose()), widths };
        }
        let mut rest = standard.entries_mut();
        for (group, &width) in design.groups.iter().zip(&widths) {
            let block = rest.split_off_mut(..rows * width).expect("the widths sum to the columns");
            if width == rows {
                fill_triangular(generator, block, rows, group.count)
            } else {
                fill_normal(generator, block)
            }
        }
        Self { design, stream, standard, widths }
    }

    pub fn is_wide(&self) -> bool {
        self.design.features() >= self.design.samples
    }

    /// A value for each column, from its group.
    pub fn per_column(&self, value: impl Fn(&Group) -> f64) -> Vec<f64> {
        let groups = self.design.groups.iter().zip(&self.widths);
        groups.flat_map(|(group, &width)| std::iter::repeat_n(value(group), width)).collect()
    }

    /// The standard matrix with each column scaled by the root of its group's `variance`.
    pub fn scaled(&self, variance: impl Fn(&Group) -> f64) -> Matrix {
        let mut scaled = self.standard.clone();
        scaled.scale_columns(&self.per_column(|group| variance(group).sqrt()));
        scaled
    }

    /// The bias and the overfit as sums of squares, from the decomposition of the scaled inputs.
    pub fn risk_by_weights(&self, svd: &Svd, model: &Regression) -> [f64; 2] {
        let (squares, eigenvalues) = (
            svd.values.iter().map(|value| value * value).collect::<Vec<_>>(),
            self.per_column(|group| group.eigenvalue),
        );
        let (gains, mut fitted) = (filter(model, &squares).1, svd.right.clone());
        let spread = |mode: usize| {
            gains[mode].powi(2)
                * squares[mode]
                * dot(&svd.right.column(mode).iter().map(|entry| entry * entry).collect::<Vec<_>>(), &eigenvalues)
        };
        fitted.scale_columns(&gains.iter().zip(&squares).map(|(gain, square)| gain * square).collect::<Vec<_>>());
        let of_column = |(column, squared_weight): (usize, f64)| {
            let mut error = apply(fitted.view(), &svd.right.view().row(column).iter().copied().collect::<Vec<_>>());
            error[column] -= 1.0;
            squared_weight
                * error.iter().zip(&eigenvalues).map(|(error, eigenvalue)| eigenvalue * error * error).sum::<f64>()
        };
        let seen: f64 = self
            .per_column(Group::squared_weight)
            .into_iter()
            .enumerate()
            .filter(|(_, weight)| *weight > 0.0)
            .map(of_column)
            .sum();
        let unseen = self
            .design
            .groups
            .iter()
            .zip(&self.widths)
            .map(|(group, &width)| group.energy * (1.0 - width as f64 / group.count as f64));
        [seen + unseen.sum::<f64>(), (0..squares.len()).map(spread).sum()]
    }

    /// With A = (XᵀX + penalty)⁻¹, the error of the coefficients is −penalty·Aβ + AXᵀ·noise.
    pub fn respond_if_tall(&self, penalty: f64) -> Option<Response> {
        let mut moments = gram(self.scaled(|group| group.eigenvalue).view());
        moments.add_to_diagonal(penalty);
        let inverse = Cholesky::if_conditioned(moments, GRAM_LIMIT)?.0.inverse();
        let eigenvalues = self.per_column(|group| group.eigenvalue);
        let signal = self.per_column(Group::squared_weight);
        let (diagonal, squares): (Vec<f64>, _) = (inverse.diagonal().collect(), inverse.map(|entry| entry * entry));
        let (samples, trace) = (self.design.samples as f64, diagonal.iter().sum::<f64>());
        let spare = samples - diagonal.len() as f64;
        let [mut risk, mut squared_norm, mut residual] = [[0.0; 2], [0.0; 2], [0.0, spare]];
        for (column, eigenvalue) in eigenvalues.into_iter().enumerate() {
            let (own, square) = (diagonal[column], squares.column(column).iter().sum::<f64>());
            let spread = own - penalty * square;
            risk[0] += eigenvalue * penalty * penalty * dot(squares.column(column), &signal);
            risk[1] += eigenvalue * spread;
            squared_norm[0] += signal[column] * (1.0 - penalty * (own + spread));
            squared_norm[1] += spread;
            residual[0] += penalty * penalty * signal[column] * spread;
            residual[1] += penalty * penalty * square;
        }
        let gcv = residual.map(|residual| samples * residual / (spare + penalty * trace).powi(2));
        Some(Response { risk, train_error: residual.map(|residual| residual / samples), squared_norm, gcv })
    }
}
