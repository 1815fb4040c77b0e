//! The features and clean labels of one trial, with all that a test point can show of a fit.

use ddcheck_linalg::{Error, Matrix, Svd, View, dot, gram, product, ridge_operator, symmetric_product};
use ddcheck_model::{Design, FeatureMap, Function, Group};
use rand::RngExt;

use super::dual::{Dual, Labels};
use super::inputs::{Sample, normalise_rows};
use super::modes::Modes;
use super::zonal::{Expansion, TABLE_ERROR};
use super::{Response, Series};
use crate::stream::normal_matrix;

/// Whether the labels are those of one target, or stand for the average over all.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Target {
    Drawn,
    /// One column per coordinate, scaled so that squared errors add up to their mean over targets.
    Averaged,
}

/// E φφᵀ at a test point.
pub(super) enum Moments {
    Diagonal(Vec<f64>),
    Full(Matrix),
}

impl Moments {
    pub fn times(&self, weights: View) -> Matrix {
        match self {
            Moments::Full(moments) => product(moments.view(), weights),
            Moments::Diagonal(moments) => {
                let mut scaled = Matrix::from_view(weights);
                scaled.scale_rows(moments);
                scaled
            }
        }
    }
}

/// For a kernel, the features are its sections at the samples.
pub(super) struct Examples {
    pub features: Matrix,
    pub moments: Moments,
    /// One column per target.
    pub labels: Matrix,
    /// E φ·f at a test point, likewise.
    pub overlaps: Matrix,
    /// E f², summed over the columns.
    pub energy: f64,
}

impl Examples {
    pub fn new(sample: &Sample, series: &Series, target: Target) -> Self {
        let (design, generator) = (sample.design, &mut sample.stream.child(1).generator());
        let (expansion, columns) = (|| series.get_or_init(|| Expansion::new(design)), sample.standard.columns());
        // Drawn one feature after another, so that a wider model contains a narrower one.
        let mut directions = |width| Matrix::from_view(normal_matrix(generator, columns, width).view().transpose());
        match &design.map {
            FeatureMap::Identity => Self::linear(sample, None, target),
            FeatureMap::Projection(width) => {
                let scale = (*width as f64).sqrt().recip();
                Self::linear(sample, Some(directions(*width).map(|entry| scale * entry)), target)
            }
            FeatureMap::Activation(activation, width) => {
                let (mut directions, scale) = (directions(*width), (*width as f64).sqrt().recip());
                normalise_rows(&mut directions, 1.0);
                let arguments = product(sample.standard.view(), directions.view().transpose()).into_entries();
                let features =
                    Matrix::new(design.samples, *width, activation.apply(arguments)).map(|entry| scale * entry);
                Self::zonal(sample, expansion(), (features, scale), (&directions, cosines(&directions)), target)
            }
            FeatureMap::Kernel(function) => {
                let directions = unit_rows(sample);
                let cosines = cosines(&directions);
                let kernel = match target {
                    Target::Drawn => exact_kernel(sample, function),
                    Target::Averaged => expansion().kernel(cosines.clone()),
                };
                Self::zonal(sample, expansion(), (kernel, 1.0), (&directions, cosines), target)
            }
        }
    }

    fn linear(sample: &Sample, projection: Option<Matrix>, target: Target) -> Self {
        let (inputs, variance) =
            (sample.scaled(|group| group.eigenvalue), |group: &Group| group.energy / group.count as f64);
        let mut labels = sample.scaled(variance);
        let overlaps = sample.per_column(|group| (group.eigenvalue * variance(group)).sqrt());
        let (features, moments, mut overlaps) = match projection {
            None => {
                let diagonal = |row: usize, column: usize| if row == column { overlaps[row] } else { 0.0 };
                let moments = Moments::Diagonal(sample.per_column(|group| group.eigenvalue));
                (inputs, moments, Matrix::from_fn(overlaps.len(), overlaps.len(), diagonal))
            }
            Some(mut projection) => {
                let (features, mut roots) = (product(inputs.view(), projection.view().transpose()), projection.clone());
                roots.scale_columns(&sample.per_column(|group| group.eigenvalue.sqrt()));
                projection.scale_columns(&overlaps);
                (features, Moments::Full(gram(roots.view().transpose())), projection)
            }
        };
        if target == Target::Drawn {
            let mut generator = sample.stream.child(2).generator();
            let signs = Matrix::from_fn(labels.columns(), 1, |_, _| 2.0 * f64::from(generator.random::<bool>()) - 1.0);
            [labels, overlaps] = [labels, overlaps].map(|matrix| product(matrix.view(), signs.view()));
        }
        Self { features, moments, labels, overlaps, energy: sample.design.energy() }
    }

    /// The law of everything else ignores rotations, so each axis serves as a random direction of the target.
    fn zonal(
        sample: &Sample,
        expansion: &Expansion,
        (features, scale): (Matrix, f64),
        (directions, cosines): (&Matrix, Matrix),
        target: Target,
    ) -> Self {
        let (design, axes) = (sample.design, if target == Target::Drawn { 1 } else { directions.columns() });
        let energies = [design.groups[0].energy].into_iter().chain(design.nonlinear_energy.iter().copied());
        let amplitudes: Vec<f64> = energies.map(|energy| (energy / axes as f64).sqrt()).collect();
        let along_axes = |matrix: &Matrix| Matrix::from_view(matrix.view().subcols(0, axes));
        Self {
            features,
            moments: Moments::Full(expansion.moments(cosines, scale * scale)),
            labels: expansion.target(&amplitudes, along_axes(&sample.standard)),
            overlaps: expansion.overlap(&amplitudes, along_axes(directions), scale),
            energy: design.energy(),
        }
    }

    /// The model of the first `width` random features.
    pub fn narrowed(&self, width: usize) -> Self {
        let Moments::Full(moments) = &self.moments else { unreachable!("random features are correlated") };
        let factor = (self.features.columns() as f64 / width as f64).sqrt();
        let scaled = |part: View, factor: f64| Matrix::from_view(part).map(|entry| factor * entry);
        Self {
            features: scaled(self.features.view().subcols(0, width), factor),
            moments: Moments::Full(scaled(moments.view().submatrix(0, 0, width, width), factor * factor)),
            labels: self.labels.clone(),
            overlaps: scaled(self.overlaps.view().subrows(0, width), factor),
            energy: self.energy,
        }
    }

    /// A kernel's features are its dual form already.
    pub fn into_kernel_dual(self) -> Dual {
        let Moments::Full(test) = self.moments else { unreachable!("a kernel's sections are correlated") };
        let (labels, blur) = (Labels::Factors([self.labels, self.overlaps]), TABLE_ERROR * test[(0, 0)]);
        Dual { kernel: self.features, test, labels, energy: self.energy, blur }
    }

    /// The excess risk of these weights, one column per target.
    pub fn risk(&self, weights: &Matrix) -> f64 {
        if let Moments::Diagonal(variances) = &self.moments {
            // Here the target has weights of its own, so nothing need cancel.
            let terms = weights.entries().iter().zip(self.overlaps.entries()).zip(variances.iter().cycle());
            return terms.map(|((weight, overlap), variance)| (variance * weight - overlap).powi(2) / variance).sum();
        }
        self.energy - 2.0 * weights.inner(&self.overlaps) + weights.inner(&self.moments.times(weights.view()))
    }

    /// `None` at a negative penalty, or if the solver fails.
    pub fn respond(&self, penalty: f64) -> Option<Response> {
        let operator =
            ridge_operator(self.features.view(), Some(penalty).filter(|penalty| *penalty >= 0.0)?).ok()?.matrix;
        let bias = self.risk(&product(operator.view(), self.labels.view()));
        Some(Response::of_risk([bias, operator.inner(&self.moments.times(operator.view()))]))
    }

    pub fn modes(&self, design: &Design) -> Result<Modes, Error> {
        let Svd { left, values, mut right } = Svd::quick(self.features.view())?;
        right.scale_columns(&values);
        let test = symmetric_product(right.view().transpose(), self.moments.times(right.view()).view());
        let labels = product(self.labels.view().transpose(), left.view());
        let overlaps = product(self.overlaps.view().transpose(), right.view());
        let cross = (0..values.len()).map(|mode| dot(labels.column(mode), overlaps.column(mode))).collect();
        let (squares, totals) =
            (values.iter().map(|value| value * value), (self.energy, self.labels.inner(&self.labels)));
        let modes = Modes::new(design.samples, squares.collect(), [test, gram(labels.view())], cross, totals, 0.0);
        Ok(if matches!(design.map, FeatureMap::Activation(..)) {
            modes
        } else {
            modes.of_linear_target(design.features())
        })
    }
}

/// The kernel matrix from the kernel itself. A table of it is faster, but its error would pass for
/// eigenvalues where a kernel of low rank has none.
pub(super) fn exact_kernel(sample: &Sample, kernel: &Function) -> Matrix {
    let cosines = cosines(&unit_rows(sample));
    Matrix::new(cosines.rows(), cosines.columns(), kernel.apply(cosines.into_entries()))
}

/// For inputs on the sphere.
fn unit_rows(sample: &Sample) -> Matrix {
    sample.scaled(|_| (sample.standard.columns() as f64).recip())
}

/// Of unit rows. The diagonal is exact, since a kink at 1 would turn round-off into its root.
fn cosines(directions: &Matrix) -> Matrix {
    let mut cosines = gram(directions.view().transpose());
    (0..cosines.rows()).for_each(|index| cosines[(index, index)] = 1.0);
    cosines
}
