//! Fits labels that are made from coefficients, and measures the errors. The risk is measured apart
//! from its three terms, so that they add up is found and not assumed.

use ddcheck_linalg::{Matrix, View, product};

use crate::Stream;
use crate::stream::normal_matrix;

/// The vectors θ that share one draw of the design, whose factorisation costs more than their fits.
pub(super) const DRAWN: usize = 16;

/// Vectors θ, scaled so that their squared errors add up to a mean.
pub(super) enum Coefficients {
    /// One per column.
    Drawn(Matrix),
    /// Each axis in turn, which gives the exact mean. A design without randomness needs that only once.
    Axes,
}

/// Mean squared errors, for labels without noise.
#[derive(Default)]
pub(super) struct Errors {
    /// That of all the coefficients.
    pub total: f64,
    /// Data insufficiency, aliasing and model insufficiency.
    pub terms: [f64; 3],
}

impl Coefficients {
    pub fn draw(length: usize, stream: Stream) -> Self {
        let scale = ((length * DRAWN) as f64).sqrt().recip();
        Self::Drawn(normal_matrix(&mut stream.generator(), length, DRAWN).map(|entry| scale * entry))
    }

    /// `design` is in an orthonormal basis of its first `modeled` columns, and `whitener` gives
    /// those columns orthonormal rows.
    pub fn fit(&self, design: View, modeled: usize, whitener: View) -> Errors {
        let mut errors = Errors::default();
        match self {
            Self::Drawn(thetas) => errors.add(design, modeled, whitener, thetas.view()),
            Self::Axes => {
                let length = design.ncols();
                let scale = (length as f64).sqrt().recip();
                for first in (0..length).step_by(DRAWN) {
                    let entry = |row: usize, column: usize| if row == first + column { scale } else { 0.0 };
                    let axes = Matrix::from_fn(length, DRAWN.min(length - first), entry);
                    errors.add(design, modeled, whitener, axes.view());
                }
            }
        }
        errors
    }
}

impl Errors {
    fn add(&mut self, design: View, modeled: usize, whitener: View, thetas: View) {
        let (x, unmodeled) = design.split_at_col(modeled);
        let (kept, left_out) = thetas.split_at_row(modeled);
        let fit = |labels: Matrix| {
            let duals = product(whitener.transpose(), product(whitener, labels.view()).view());
            product(x.transpose(), duals.view())
        };
        // With independent columns the fit to their own labels is exact, and all else is round-off.
        let mut error = Matrix::zeros(modeled, thetas.ncols());
        if x.nrows() < modeled {
            error = fit(product(x, kept));
            error.add_scaled(&Matrix::from_view(kept), -1.0);
        }
        let aliased = fit(product(unmodeled, left_out));
        let left_out = Matrix::from_view(left_out);
        for (term, part) in self.terms.iter_mut().zip([&error, &aliased, &left_out]) {
            *term += part.inner(part);
        }
        error.add_scaled(&aliased, 1.0);
        self.total += error.inner(&error) + left_out.inner(&left_out);
    }
}
