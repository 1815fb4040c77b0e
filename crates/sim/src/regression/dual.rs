//! A fit written in the samples: the prediction is k(x, X)·α, and all matrices are n × n.

use ddcheck_linalg::{Cholesky, Error, Matrix, dot, gram, product, symmetric_eigen, symmetric_product};
use ddcheck_model::Group;

use super::examples::{Examples, Moments};
use super::inputs::Sample;
use super::modes::Modes;
use super::{GRAM_LIMIT, Response};

/// Up to this many groups, each gets a Gram matrix and the four matrices are sums of those.
const FEW_GROUPS: usize = 8;
/// The relative error of a kernel's tabulated test moments.
pub(super) const TABLE_ERROR: f64 = 1e-12;

/// Expectations are over the test point x and the target f.
pub(super) struct Dual {
    /// k(X, X).
    kernel: Matrix,
    /// E k(X, x)·k(x, X).
    test: Matrix,
    /// E f(X)·f(X)ᵀ.
    labels: Matrix,
    /// E k(X, x)·f(x)·f(X)ᵀ.
    cross: Matrix,
    /// E f².
    energy: f64,
    /// The error of an entry of `test`, where no other form can take over from this one.
    blur: f64,
}

impl Dual {
    pub fn of_inputs(sample: &Sample) -> Self {
        let (groups, rows, mut first) = (&sample.design.groups, sample.standard.rows(), 0);
        let block = |&width: &usize| {
            first += width;
            gram(sample.standard.view().subcols(first - width, width).transpose())
        };
        let blocks: Vec<Matrix> = sample.widths.iter().filter(|_| groups.len() <= FEW_GROUPS).map(block).collect();
        let weighted = |weight: fn(&Group) -> f64| {
            if blocks.is_empty() && groups.iter().any(|group| weight(group) > 0.0) {
                return gram(sample.scaled(weight).view().transpose());
            }
            let mut sum = Matrix::zeros(rows, rows);
            blocks.iter().zip(groups).for_each(|(block, group)| sum.add_scaled(block, weight(group)));
            sum
        };
        Self {
            kernel: weighted(|group| group.eigenvalue),
            test: weighted(|group| group.eigenvalue.powi(2)),
            labels: weighted(|group| group.energy / group.count as f64),
            cross: weighted(|group| group.eigenvalue * group.energy / group.count as f64),
            energy: sample.design.energy(),
            blur: 0.0,
        }
    }

    pub fn of_kernel(examples: &Examples) -> Self {
        let Moments::Full(test) = &examples.moments else { unreachable!("a kernel's sections are correlated") };
        Self {
            kernel: examples.features.clone(),
            test: test.clone(),
            labels: gram(examples.labels.view().transpose()),
            cross: product(examples.overlaps.view(), examples.labels.view().transpose()),
            energy: examples.energy,
            blur: TABLE_ERROR * test[(0, 0)],
        }
    }

    /// `None` if the kernel is too ill-conditioned for this route.
    pub fn respond(&self, penalty: f64, only_risks: bool) -> Option<Response> {
        let mut kernel = self.kernel.clone();
        kernel.add_to_diagonal(penalty);
        let inverse = Cholesky::if_conditioned(kernel, GRAM_LIMIT)?.0.inverse();
        let weighted = product(self.test.view(), inverse.view());
        let mut risk = [0.0, inverse.inner(&weighted)];
        if self.energy > 0.0 {
            let spread = symmetric_product(inverse.view(), weighted.view());
            risk[0] = self.energy - 2.0 * inverse.inner(&self.cross) + spread.inner(&self.labels);
        }
        if only_risks {
            return Some(Response::of_risk(risk));
        }
        // The residuals are the penalty times the dual coefficients.
        let dual_norm = [gram(inverse.view()).inner(&self.labels), inverse.inner(&inverse)];
        let (samples, trace) = (inverse.rows() as f64, inverse.diagonal().sum::<f64>());
        Some(Response {
            risk,
            train_error: dual_norm.map(|norm| penalty * penalty * norm / samples),
            squared_norm: [inverse.inner(&self.labels) - penalty * dual_norm[0], trace - penalty * dual_norm[1]],
            gcv: dual_norm.map(|norm| samples * norm / (trace * trace)),
        })
    }

    pub fn modes(&self) -> Result<Modes, Error> {
        let (mut values, vectors) = symmetric_eigen(self.kernel.view())?;
        let samples = values.len();
        let cutoff = samples as f64 * f64::EPSILON * values[samples - 1].max(-values[0]);
        let kept: Vec<usize> = (0..samples).filter(|&mode| values[mode].abs() > cutoff).collect();
        values.retain(|value| value.abs() > cutoff);
        let vectors = Matrix::from_fn(samples, kept.len(), |row, mode| vectors[(row, kept[mode])]);
        let applied = |matrix: &Matrix| product(matrix.view(), vectors.view());
        let rotated = |matrix: &Matrix| symmetric_product(vectors.view().transpose(), applied(matrix).view());
        let cross = applied(&self.cross);
        let cross = (0..kept.len()).map(|mode| dot(vectors.column(mode), cross.column(mode))).collect();
        let totals = (self.energy, self.labels.diagonal().sum());
        Ok(Modes::new(samples, values, [rotated(&self.test), rotated(&self.labels)], cross, totals, self.blur))
    }
}
