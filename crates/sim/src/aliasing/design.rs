//! The matrix of basis functions at the sample points.

use std::borrow::Cow;
use std::f64::consts::{PI, TAU};
use std::num::NonZeroUsize;
use std::sync::OnceLock;

use ddcheck_linalg::{Matrix, polynomials};
use ddcheck_model::{Aliasing, Basis, Nodes};
use gauss_quad::GaussLegendre;
use rand::RngExt;

use super::cluster;
use crate::stream::normal_matrix;
use crate::{Generator, Stream};

pub(super) struct Design {
    rows: usize,
    columns: usize,
    basis: Basis,
    /// A design without randomness is built once.
    fixed: OnceLock<Matrix>,
}

impl Design {
    pub fn new(model: &Aliasing) -> Self {
        Self { rows: model.samples, columns: model.columns(), basis: model.basis, fixed: OnceLock::new() }
    }

    pub fn is_random(&self) -> bool {
        self.basis.is_random()
    }

    pub fn draw(&self, stream: Stream) -> Cow<'_, Matrix> {
        let build = || self.build(&mut stream.child(0).generator());
        if self.is_random() { Cow::Owned(build()) } else { Cow::Borrowed(self.fixed.get_or_init(build)) }
    }

    fn build(&self, generator: &mut Generator) -> Matrix {
        let Self { rows, columns, .. } = *self;
        let mut weighted = |basis: fn(&[f64], usize) -> Matrix, nodes| {
            let (nodes, factors): (Vec<f64>, Vec<f64>) = weighted_nodes(nodes, rows, generator).into_iter().unzip();
            let mut matrix = basis(&nodes, columns);
            matrix.scale_rows(&factors);
            matrix
        };
        match self.basis {
            Basis::Gaussian => normal_matrix(generator, rows, columns),
            Basis::Cluster => cluster::correlations(rows, columns),
            // cos + sin is real, and a unitary map takes it to the complex exponentials.
            Basis::Fourier => Matrix::from_fn(rows, columns, |point, index| {
                let turns = index.div_ceil(2) * point % rows;
                let (sine, cosine) = (TAU * turns as f64 / rows as f64).sin_cos();
                if index % 2 == 1 { cosine + sine } else { cosine - sine }
            }),
            Basis::Chebyshev(nodes) => weighted(polynomials::chebyshev, nodes),
            Basis::Legendre(nodes) => {
                let mut matrix = weighted(polynomials::legendre, nodes);
                matrix
                    .scale_columns(&(0..columns).map(|degree| (2.0 * degree as f64 + 1.0).sqrt()).collect::<Vec<_>>());
                matrix
            }
        }
    }
}

/// Each node with the factor of its row.
fn weighted_nodes(nodes: Nodes, count: usize, generator: &mut Generator) -> Vec<(f64, f64)> {
    let gauss = || GaussLegendre::new(NonZeroUsize::new(count).expect("a model has samples"));
    let mut unweighted =
        |node: &dyn Fn(f64, &mut Generator) -> f64| (0..count).map(|j| (node(j as f64, generator), 1.0)).collect();
    match nodes {
        Nodes::Gauss => gauss().as_node_weight_pairs().iter().map(|&(x, _)| (x, 1.0)).collect(),
        Nodes::WeightedGauss => {
            gauss().as_node_weight_pairs().iter().map(|&(x, weight)| (x, (weight / 2.0).sqrt())).collect()
        }
        Nodes::Chebyshev => unweighted(&|j, _| (PI * (j + 0.5) / count as f64).cos()),
        Nodes::Equispaced => unweighted(&|j, _| 2.0 * j / (count - 1).max(1) as f64 - 1.0),
        Nodes::Uniform => unweighted(&|_, generator| generator.random_range(-1.0..1.0)),
    }
}
