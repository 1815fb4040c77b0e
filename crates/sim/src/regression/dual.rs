//! A fit written in the samples: the prediction is k(x, X)·α, and its matrices are n × n.

use ddcheck_linalg::{
    Cholesky, Error, Matrix, Resolvent, Traces, dot, gram, product, symmetric_eigen, symmetric_product,
};
use ddcheck_model::Group;

use super::inputs::Sample;
use super::modes::Modes;
use super::{GRAM_LIMIT, Penalty, Response, one_by_one};

/// Up to this many groups, each gets a Gram matrix and the others are sums of those.
const FEW_GROUPS: usize = 8;

/// E f(X)·f(X)ᵀ and E k(X, x)·f(x)·f(X)ᵀ, in the cheapest form that holds them.
pub(super) enum Labels {
    /// This multiple of the kernel and of the test moments, as when β has entries of one size.
    Proportional(f64),
    /// f(X) and E k(X, x)·f(x), with one column per target.
    Factors([Matrix; 2]),
    /// As they are.
    Moments([Matrix; 2]),
}

/// Expectations are over the test point x and the target f.
pub(super) struct Dual {
    /// k(X, X).
    pub kernel: Matrix,
    /// E k(X, x)·k(x, X).
    pub test: Matrix,
    pub labels: Labels,
    /// E f².
    pub energy: f64,
    /// The error of an entry of `test`, where no other form can take over from this one.
    pub blur: f64,
}

/// For the clean labels: the change in risk, α·f(X) and ‖α‖².
type Clean = [f64; 3];

fn column_products(left: &Matrix, right: &Matrix) -> Vec<f64> {
    (0..left.columns()).map(|column| dot(left.column(column), right.column(column))).collect()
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
            if blocks.is_empty() {
                return gram(sample.scaled(weight).view().transpose());
            }
            let mut sum = Matrix::zeros(rows, rows);
            blocks.iter().zip(groups).for_each(|(block, group)| sum.add_scaled(block, weight(group)));
            sum
        };
        let ratio = groups[0].squared_weight();
        let labels = match groups.iter().all(|group| (group.squared_weight() - ratio).abs() <= 1e-14 * ratio) {
            true => Labels::Proportional(ratio),
            false => Labels::Moments([
                weighted(|group| group.squared_weight() * group.eigenvalue),
                weighted(|group| group.squared_weight() * group.eigenvalue.powi(2)),
            ]),
        };
        let (kernel, test) = (weighted(|group| group.eigenvalue), weighted(|group| group.eigenvalue.powi(2)));
        Self { kernel, test, labels, energy: sample.design.energy(), blur: 0.0 }
    }

    /// The response at each wanted penalty; `None` where this route is inaccurate, or the eigenvectors are cheaper.
    pub fn respond(&self, penalties: &[Penalty]) -> Vec<Option<Response>> {
        match self.labels {
            Labels::Proportional(ratio) if penalties.len() > 2 => {
                let penalties: Vec<f64> = penalties.iter().map(|penalty| penalty.value).collect();
                let traces = Resolvent::new(self.kernel.clone(), self.test.clone()).traces(&penalties);
                let respond = |(traces, penalty): (Traces, _)| {
                    let clean = self.proportional(ratio, penalty, traces.plain, traces.weighted);
                    (traces.condition < GRAM_LIMIT)
                        .then(|| self.response(penalty, clean, traces.plain, traces.weighted[1]))
                };
                traces.into_iter().zip(penalties).map(respond).collect()
            }
            _ => one_by_one(penalties, |penalty| self.respond_by_inverse(penalty)),
        }
    }

    fn respond_by_inverse(&self, penalty: f64) -> Option<Response> {
        let mut kernel = self.kernel.clone();
        kernel.add_to_diagonal(penalty);
        let inverse = Cholesky::if_conditioned(kernel, GRAM_LIMIT)?.0.inverse();
        let square = gram(inverse.view());
        let (overfit, traces) = (square.inner(&self.test), [&inverse, &square].map(|power| power.diagonal().sum()));
        let clean = match &self.labels {
            Labels::Proportional(ratio) => {
                self.proportional(*ratio, penalty, traces, [inverse.inner(&self.test), overfit])
            }
            Labels::Factors([labels, overlaps]) => {
                let duals = product(inverse.view(), labels.view());
                let change = duals.inner(&product(self.test.view(), duals.view())) - 2.0 * duals.inner(overlaps);
                [change, duals.inner(labels), duals.inner(&duals)]
            }
            Labels::Moments([labels, cross]) => {
                let spread = symmetric_product(inverse.view(), product(self.test.view(), inverse.view()).view());
                [spread.inner(labels) - 2.0 * inverse.inner(cross), inverse.inner(labels), square.inner(labels)]
            }
        };
        Some(self.response(penalty, clean, traces, overfit))
    }

    /// From the traces of the inverse kernel and of its square, `plain` and against the test moments.
    fn proportional(&self, ratio: f64, penalty: f64, plain: [f64; 2], tested: [f64; 2]) -> Clean {
        let samples = self.kernel.rows() as f64;
        [-tested[0] - penalty * tested[1], samples - penalty * plain[0], plain[0] - penalty * plain[1]]
            .map(|term| ratio * term)
    }

    fn response(&self, penalty: f64, clean: Clean, [trace, square_trace]: [f64; 2], overfit: f64) -> Response {
        let ([change, fitted, dual_norm], samples) = (clean, self.kernel.rows() as f64);
        Response {
            risk: [self.energy + change, overfit],
            // The residuals are the penalty times the dual coefficients.
            train_error: [dual_norm, square_trace].map(|norm| penalty * penalty * norm / samples),
            squared_norm: [fitted - penalty * dual_norm, trace - penalty * square_trace],
            gcv: [dual_norm, square_trace].map(|norm| samples * norm / (trace * trace)),
        }
    }

    /// In the eigenvectors of `kernel`, which is its own or a more exact copy.
    pub fn modes(&self, kernel: &Matrix) -> Result<Modes, Error> {
        let (mut values, mut vectors) = symmetric_eigen(kernel.view())?;
        let samples = values.len();
        let cutoff = samples as f64 * f64::EPSILON * values[samples - 1].max(-values[0]);
        let kept: Vec<usize> = (0..samples).filter(|&mode| values[mode].abs() > cutoff).collect();
        if kept.len() < samples {
            values.retain(|value| value.abs() > cutoff);
            vectors = Matrix::from_fn(samples, kept.len(), |row, mode| vectors[(row, kept[mode])]);
        }
        let applied = |matrix: &Matrix| product(matrix.view().transpose(), vectors.view());
        let rotated = |matrix: &Matrix| {
            symmetric_product(vectors.view().transpose(), product(matrix.view(), vectors.view()).view())
        };
        let diagonal = |matrix: &Matrix| column_products(&vectors, &product(matrix.view(), vectors.view()));
        let (labels, cross, total) = match &self.labels {
            Labels::Proportional(ratio) => {
                return Ok(Modes::uncoupled(samples, values, diagonal(&self.test), *ratio, self.energy));
            }
            Labels::Factors([labels, overlaps]) => {
                let coordinates = applied(labels);
                (gram(coordinates.view()), column_products(&coordinates, &applied(overlaps)), labels.inner(labels))
            }
            Labels::Moments([labels, cross]) => (rotated(labels), diagonal(cross), labels.diagonal().sum()),
        };
        Ok(Modes::new(samples, values, [rotated(&self.test), labels], cross, (self.energy, total), self.blur))
    }
}
