//! Predictions of the test error of ridge regression on rows drawn from one finite table.
//!
//! The fit minimises `RSS + penalty·‖b‖²` on `samples` rows drawn without replacement, and is
//! scored by its mean squared error on the other rows.

use nalgebra::{DMatrix, DVector};

use crate::orthogonal::{longest_first, orthogonal_columns};
use crate::spectrum::{Group, MayWork, Problem, Unsolvable};

const MAX_STEPS: usize = 200;
/// The relative change at which an iteration has converged.
const CONVERGED: f64 = 1e-7;
/// The steps that Anderson's acceleration remembers.
const MEMORY: usize = 8;
/// The relative error, by a bound that is about N times too high, up to which the Gram matrix is used.
const GRAM_BLUR: f64 = 1e-5;

/// Features and labels, with no more columns than rows.
pub struct Table {
    features: DMatrix<f64>,
    labels: DVector<f64>,
    /// The eigenspaces of XᵀX/N.
    seen: Vec<Group>,
    /// The mean square of the labels outside them.
    unseen: f64,
}

/// A transposed copy lets nalgebra use its blocked product.
fn gram(x: &DMatrix<f64>) -> DMatrix<f64> {
    x.transpose() * x
}

fn scaled_rows(x: &DMatrix<f64>, factors: &DVector<f64>) -> DMatrix<f64> {
    let mut scaled = x.clone();
    scaled.column_iter_mut().for_each(|mut column| column.component_mul_assign(factors));
    scaled
}

fn row_products(left: &DMatrix<f64>, right: &DMatrix<f64>) -> DVector<f64> {
    left.component_mul(right).column_sum()
}

/// The fixed point of `step`, by Anderson's acceleration.
fn fixed_point(
    mut x: DVector<f64>,
    mut step: impl FnMut(&DVector<f64>) -> Option<DVector<f64>>,
) -> Result<DVector<f64>, Unsolvable> {
    let mut history: Vec<(DVector<f64>, DVector<f64>)> = Vec::new();
    for _ in 0..MAX_STEPS {
        let image = step(&x).ok_or(Unsolvable::NoConvergence)?;
        let residual = &image - &x;
        if residual.amax() <= CONVERGED * image.amax().max(1.0) {
            return Ok(image);
        }
        let recent = &history[history.len().saturating_sub(MEMORY)..];
        let changes = DMatrix::from_fn(x.len(), recent.len(), |row, old| residual[row] - recent[old].1[row]);
        let mut normal = changes.tr_mul(&changes);
        normal.set_diagonal(&(normal.diagonal() * (1.0 + 1e-10)));
        let weights = normal.cholesky().map(|factor| factor.solve(&changes.tr_mul(&residual)));
        x = image.clone();
        for (weight, (old, _)) in weights.iter().flatten().zip(recent) {
            x -= (&image - old) * *weight;
        }
        history.push((image, residual));
    }
    Err(Unsolvable::NoConvergence)
}

/// The eigenspaces of XᵀX/N that have an eigenvalue, if its round-off matters neither beside the
/// penalty nor beside the part of the labels that no column fits.
fn groups_by_gram(x: &DMatrix<f64>, labels: &DVector<f64>, penalty: f64) -> Option<(Vec<Group>, f64)> {
    let rows = labels.len() as f64;
    let eigen = gram(x).symmetric_eigen();
    let overlaps = eigen.eigenvectors.tr_mul(&x.tr_mul(labels));
    let noise = rows * f64::EPSILON * eigen.eigenvalues.amax();
    let seen = eigen.eigenvalues.iter().zip(&overlaps).filter(|(value, _)| **value > noise);
    let group = |(value, overlap): (&f64, &f64)| Group {
        eigenvalue: value / rows,
        count: 1.0,
        energy: overlap * overlap / value / rows,
    };
    let groups: Vec<Group> = seen.map(group).collect();
    let total = labels.norm_squared() / rows;
    let unseen =
        if groups.len() == labels.len() { 0.0 } else { total - groups.iter().map(|group| group.energy).sum::<f64>() };
    let blur = noise / (eigen.eigenvalues.min().max(0.0) + penalty);
    let is_accurate = blur <= GRAM_BLUR && (groups.len() == labels.len() || blur * total <= GRAM_BLUR * unseen);
    is_accurate.then_some((groups, unseen))
}

/// The same from orthogonal columns, without cancellation.
fn groups_by_projection(x: &DMatrix<f64>, labels: &DVector<f64>) -> (Vec<Group>, f64) {
    let rows = labels.len() as f64;
    let mut rest = labels.clone();
    let mut groups = Vec::new();
    for column in x.column_iter().filter(|column| column.norm_squared() > 0.0) {
        let square = column.norm_squared();
        let coefficient = column.dot(&rest) / square;
        rest.axpy(-coefficient, &column, 1.0);
        groups.push(Group { eigenvalue: square / rows, count: 1.0, energy: coefficient * coefficient * square / rows });
    }
    (groups, rest.norm_squared() / rows)
}

/// Whether some column, with the penalty, lies so close to the span of others that XᵀX loses eight digits.
fn is_nearly_collinear(x: &DMatrix<f64>, penalty: f64) -> bool {
    let mut products = gram(x);
    let squares = products.diagonal().add_scalar(penalty);
    products.set_diagonal(&squares);
    let pivots = products.cholesky().map(|factor| factor.l_dirty().diagonal());
    pivots.is_none_or(|pivots| pivots.iter().zip(&squares).any(|(pivot, square)| pivot * pivot < 1e-8 * square))
}

impl Table {
    /// Only the inner products of the rows matter, so the columns may be rotated: a wide table to a
    /// square one, and columns in very different units to orthogonal ones.
    pub fn new(
        mut features: DMatrix<f64>,
        labels: DVector<f64>,
        penalty: f64,
        may_work: MayWork,
    ) -> Result<Self, Unsolvable> {
        if features.ncols() > features.nrows() {
            features = longest_first(&features).transpose().qr().r().transpose();
        }
        if let Some((seen, unseen)) = groups_by_gram(&features, &labels, penalty) {
            return Ok(Self { features, labels, seen, unseen });
        }
        may_work((features.len() * features.ncols()) as f64).then_some(()).ok_or(Unsolvable::NoConvergence)?;
        let features = longest_first(&features);
        let (basis, triangle) = features.clone().qr().unpack();
        let (columns, rotation) = orthogonal_columns(triangle, may_work)?;
        let (seen, unseen) = groups_by_projection(&(basis * columns), &labels);
        // Cholesky's method does not mind units, and a rotation would blur the zeros of a sparse column.
        let features = if is_nearly_collinear(&features, penalty) { features * rotation } else { features };
        Ok(Self { features, labels, seen, unseen })
    }

    /// The spectrum of the rows' kernel over N, with `shift` added to all N eigenvalues.
    fn groups(&self, shift: f64) -> Vec<Group> {
        let rows = self.labels.len() as f64;
        let rest = Group { eigenvalue: 0.0, count: rows - self.seen.len() as f64, energy: self.unseen };
        let shifted = |group: &Group| Group { eigenvalue: group.eigenvalue + shift / rows, ..*group };
        self.seen.iter().chain([&rest]).map(shifted).collect()
    }

    fn spectral(&self, samples: f64, shift: f64, ridge: f64) -> Result<(f64, f64), Unsolvable> {
        let groups = &self.groups(shift);
        let problem = Problem { groups, tail: 0.0, samples, width: f64::INFINITY, ridge, noise_variance: 0.0 };
        problem.predict().map(|prediction| (prediction.bias, prediction.effective_ridge))
    }

    /// Treats the table as an infinite Gaussian population with its covariance.
    pub fn omniscient(&self, samples: f64, penalty: f64) -> Result<f64, Unsolvable> {
        Ok(self.spectral(samples, 0.0, penalty / samples)?.0)
    }

    /// Also allows for the table's end: the penalty joins the kernel, and training rows score zero.
    pub fn finite(&self, samples: f64, penalty: f64) -> Result<f64, Unsolvable> {
        Ok(self.spectral(samples, penalty, 0.0)?.0 / (1.0 - samples / self.labels.len() as f64))
    }

    /// Gives each row an effective ridge of its own, as rows differ in leverage. This is a cavity
    /// approximation and no theorem. Each step costs two products of the table with a square matrix.
    pub fn row_wise(&self, samples: f64, penalty: f64, may_work: MayWork) -> Result<f64, Unsolvable> {
        let (x, rows) = (&self.features, self.labels.len());
        let odds = rows as f64 / samples - 1.0;
        let step_work = x.len() as f64 * (4.0 + x.ncols() as f64 / 20.0);
        // With D = penalty + diag(t), the resolvent (XXᵀ + D)⁻¹ is D^-½·(I − BBᵀ)·D^-½.
        let whitened = |log_ridges: &DVector<f64>| {
            let scales = log_ridges.map(|log| (penalty + log.exp()).sqrt().recip());
            let scaled = scaled_rows(x, &scales);
            let mut inner = gram(&scaled);
            inner.set_diagonal(&inner.diagonal().add_scalar(1.0));
            let inverse = inner.cholesky()?.l().solve_lower_triangular(&DMatrix::identity(x.ncols(), x.ncols()))?;
            Some((scaled * inverse.transpose(), scales))
        };
        let start = DVector::repeat(rows, (self.spectral(samples, penalty, 0.0)?.1 * rows as f64).ln());
        let log_ridges = fixed_point(start, |log_ridges| {
            may_work(step_work).then_some(())?;
            let (basis, scales) = whitened(log_ridges)?;
            let left_out = |leverage: f64, scale: f64| leverage / (1.0 - leverage).max(f64::EPSILON) / (scale * scale);
            let next = row_products(&basis, &basis).zip_map(&scales, left_out).map(|own| (odds * (penalty + own)).ln());
            next.iter().all(|log| log.is_finite()).then_some(next)
        })?;

        let (basis, scales) = whitened(&log_ridges).ok_or(Unsolvable::NoConvergence)?;
        let (leverages, labels) = (row_products(&basis, &basis), self.labels.component_mul(&scales));
        let squared_gains = leverages.map(|leverage| (1.0 - leverage).powi(-2));
        // Each row's squared error is its own left-out residual plus what the others' errors leak.
        let own = (&labels - &basis * basis.tr_mul(&labels))
            .map(|residual| residual * residual)
            .component_mul(&squared_gains);
        let unit = own.amax().max(f64::MIN_POSITIVE);
        let errors = fixed_point(&own / unit, |errors| {
            may_work(step_work).then_some(())?;
            let spread = basis.transpose() * scaled_rows(&basis, errors);
            let leaked = row_products(&(&basis * spread), &basis) - leverages.map(|h| h * h).component_mul(errors);
            Some(&own / unit + odds * leaked.component_mul(&squared_gains))
        })?;
        let risk = unit * errors.zip_map(&scales, |error, scale| error / (scale * scale)).mean();
        if risk >= 0.0 { Ok(risk) } else { Err(Unsolvable::NoConvergence) }
    }
}
