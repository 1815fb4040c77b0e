//! Draws one target and the noise, fits, and measures. Gradient descent really takes its steps.

use ddcheck_linalg::{Matrix, Solution, Svd, apply, dot, product, ridge_operator, sum_of_squares, symmetric_eigen};
use ddcheck_model::{Estimator, FeatureMap, Regression};

use super::examples::{Examples, Target};
use super::inputs::Sample;
use super::modes::require_sharp;
use super::zonal::TABLE_ERROR;
use super::{Series, design_cost};
use crate::Stream;
use crate::batch::Failure;
use crate::cost::{Cost, dense_cost};
use crate::linear::squared_distance;
use crate::stream::normal;

pub(super) fn cost(model: &Regression) -> Cost {
    let (drawing, (rows, columns)) = design_cost(&model.design, false);
    let passes = match model.estimator {
        Estimator::Descent { steps, .. } => 4.0 * steps as f64 * (rows as f64 / columns as f64).max(1.0),
        Estimator::Minimiser if !matches!(model.design.map, FeatureMap::Kernel(_)) => 6.0,
        _ => 30.0,
    };
    drawing + dense_cost(rows, columns, passes) + dense_cost(columns, columns, 0.0) + dense_cost(rows, rows, 0.0)
}

/// The dual coefficient that the minimiser, or gradient flow, gives a unit label along an
/// eigenvector of the kernel matrix.
fn gain(model: &Regression, eigenvalue: f64) -> f64 {
    let samples = model.design.samples as f64;
    let curvature = eigenvalue / samples + model.ridge;
    let progress = match model.estimator {
        Estimator::Flow(time) => -(-time * curvature).exp_m1(),
        _ => 1.0,
    };
    progress / (samples * curvature)
}

/// The map from labels to weights. For a kernel those are dual, and the gradient is taken in its own space.
fn operator(model: &Regression, features: &Matrix, is_kernel: bool) -> Result<Solution, Failure> {
    let samples = model.design.samples;
    if let Estimator::Descent { steps, step_size } = model.estimator {
        let mut weights = Matrix::zeros(features.columns(), samples);
        for _ in 0..steps {
            ddcheck_lang::Stop::check()?;
            let mut residual = product(features.view(), weights.view());
            residual.add_to_diagonal(-1.0);
            let gradient = if is_kernel { residual } else { product(features.view().transpose(), residual.view()) };
            weights = weights.map(|weight| (1.0 - step_size * model.ridge) * weight);
            weights.add_scaled(&gradient, -step_size / samples as f64);
        }
        return Ok(Solution { matrix: weights, condition: steps as f64 });
    }
    if is_kernel {
        let (values, vectors) = symmetric_eigen(features.view())?;
        let (mut scaled, cutoff) =
            (vectors.clone(), samples as f64 * f64::EPSILON * values[samples - 1].max(-values[0]));
        let gains: Vec<f64> =
            values.iter().map(|&value| if value.abs() > cutoff { gain(model, value) } else { 0.0 }).collect();
        scaled.scale_columns(&gains);
        let condition = values[samples - 1] * gains.iter().fold(0.0, |most, gain| gain.abs().max(most));
        return Ok(Solution { matrix: product(scaled.view(), vectors.view().transpose()), condition });
    }
    if model.estimator == Estimator::Minimiser {
        return Ok(ridge_operator(features.view(), model.ridge * samples as f64)?);
    }
    let svd = Svd::new(features.view())?;
    Ok(Solution {
        matrix: svd.filtered_inverse(|value| value * gain(model, value * value)),
        condition: svd.condition(),
    })
}

pub(super) fn trial(model: &Regression, series: &Series, stream: Stream) -> Result<([f64; 7], f64), Failure> {
    let examples = Examples::new(&Sample::draw(&model.design, stream, false), series, Target::Drawn);
    let (features, is_kernel) = (&examples.features, matches!(model.design.map, FeatureMap::Kernel(_)));
    let Solution { matrix: operator, condition } = operator(model, features, is_kernel)?;
    let mut generator = stream.child(3).generator();
    let mut disturbed = |labels: &[f64], variance: f64| -> Vec<f64> {
        labels.iter().map(|label| label + variance.sqrt() * normal(&mut generator)).collect()
    };
    let clean = disturbed(examples.labels.entries(), model.hidden_energy);
    let labels = disturbed(&clean, model.noise_variance);
    let risk_of = |weights: Vec<f64>| examples.risk(&Matrix::from_column(weights)).max(0.0) + model.hidden_energy;

    let (weights, samples) = (apply(operator.view(), &labels), labels.len() as f64);
    let (fitted, risk) = (apply(features.view(), &weights), risk_of(weights.clone()));
    let train_error = squared_distance(&fitted, &labels) / samples;
    let spare = 1.0 - Matrix::from_view(features.view().transpose()).inner(&operator) / samples;
    let gcv = match (model.estimator == Estimator::Minimiser && spare.abs() < 1e-7, is_kernel) {
        (false, _) => train_error / (spare * spare),
        (true, true) => samples * sum_of_squares(&weights) / operator.diagonal().sum::<f64>().powi(2),
        (true, false) => {
            samples * sum_of_squares(&apply(operator.view().transpose(), &weights)) / operator.inner(&operator).powi(2)
        }
    };
    if is_kernel {
        require_sharp(TABLE_ERROR * features[(0, 0)].powi(2) * sum_of_squares(&weights), risk, examples.energy)
            .map_err(Failure::Numerical)?;
    }
    let quantities = [
        risk,
        risk_of(apply(operator.view(), &clean)),
        model.noise_variance * operator.inner(&examples.moments.times(operator.view())),
        risk + model.noise_variance,
        train_error,
        dot(&weights, if is_kernel { &fitted } else { &weights }),
        gcv,
    ];
    Ok((quantities, condition))
}
