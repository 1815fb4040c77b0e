//! Draws the data, fits and measures.

use ddcheck_linalg::{apply, ridge_operator, sum_of_squares};
use ddcheck_model::Linear;

use super::{Fit, squared_distance};
use crate::Stream;
use crate::batch::Failure;
use crate::stream::{normal, normal_matrix};

pub(super) fn trial(model: &Linear, stream: Stream) -> Result<([f64; 6], f64), Failure> {
    let x = normal_matrix(&mut stream.child(0).generator(), model.samples, model.features);
    let beta = vec![(model.signal_energy / model.features as f64).sqrt(); model.features];
    let clean = apply(x.view(), &beta);
    let mut noise = stream.child(1).generator();
    let y: Vec<f64> = clean.iter().map(|label| label + model.noise_variance.sqrt() * normal(&mut noise)).collect();

    let operator = ridge_operator(x.view(), model.penalty())?;
    let w = apply(operator.matrix.view(), &y);
    let fit = Fit {
        risk: squared_distance(&w, &beta),
        bias: squared_distance(&apply(operator.matrix.view(), &clean), &beta),
        variance: model.noise_variance * sum_of_squares(operator.matrix.entries()),
        squared_residual: squared_distance(&apply(x.view(), &w), &y),
        squared_norm: sum_of_squares(&w),
    };
    Ok((fit.quantities(model), operator.condition))
}
