//! Regression on an isotropic cloud and a line. The fast engines take the line as the first axis
//! and rotate its rows into one, which leaves the others as pure noise.

use ddcheck_linalg::{Matrix, Svd, apply, dot, ridge_operator, sum_of_squares};
use ddcheck_model::Mixture;
use rand::RngExt;

use crate::batch::{Batch, Failure, Scratch, alone};
use crate::chi_squared::chi_squared;
use crate::cost::{chain_cost, dense_cost};
use crate::linear::squared_distance;
use crate::linear::structured::Placement;
use crate::stream::{fill_normal, normal, normal_matrix, normal_vector};
use crate::{Engine, Fidelity, Generator, Request, Stream};

/// The line's rows make the design singular, so its cut-off must clear their round-off.
const CUTOFF: f64 = 1e-11;

type Outcome = Result<([f64; 4], f64), Failure>;

pub(crate) fn batch(cell: usize, model: Mixture, request: Request) -> (Engine, Box<dyn Batch>) {
    let Mixture { samples, features, .. } = model;
    let fidelity = request.fidelity;
    // Without a row on the line or a spare one, the error along the line does not separate.
    let separable = model.isotropic_rows.filter(|&rows| rows < samples || rows >= features);
    let engine = request.choose(separable.is_some(), true);
    let batch = match (engine, separable) {
        (Engine::Structured, Some(rows)) => {
            let placement = Placement::of(&[(rows, features - 1)]).remove(0);
            let run =
                move |stream, _, scratch: &mut _| structured(&model, (rows, &placement), fidelity, stream, scratch);
            alone(
                cell,
                chain_cost(rows.min(features), if fidelity == Fidelity::Law { 25.0 } else { 15.0 }) + 300.0,
                run,
            )
        }
        (Engine::Dense, _) => {
            let rows = model.isotropic_rows.unwrap_or(samples) + 1;
            alone(cell, dense_cost(rows, features, 6.0), move |stream, _, _| dense(&model, fidelity, stream))
        }
        _ => alone(cell, dense_cost(samples, features, 40.0), move |stream, _, _| literal(&model, stream)),
    };
    (engine, batch)
}

/// The risk of an error with this squared norm and this square along the line.
fn risk(model: &Mixture, squared_norm: f64, along_line: f64) -> f64 {
    model.isotropic_fraction * squared_norm / model.features as f64 + (1.0 - model.isotropic_fraction) * along_line
}

fn isotropic_rows(model: &Mixture, generator: &mut Generator) -> usize {
    let binomial = || (0..model.samples).filter(|_| generator.random_bool(model.isotropic_fraction)).count();
    model.isotropic_rows.unwrap_or_else(binomial)
}

/// Applies `operator` to labels from `beta`, with the given unit noise or averaged over it.
/// The last of the results is the squared residual on the rows of `x`.
fn measure(
    model: &Mixture,
    [x, operator]: [&Matrix; 2],
    [beta, line]: [&[f64]; 2],
    noise: Option<Vec<f64>>,
) -> [f64; 4] {
    let risk_of = |w: &[f64]| risk(model, squared_distance(w, beta), (dot(w, line) - dot(beta, line)).powi(2));
    let clean = apply(x.view(), beta);
    let bias = risk_of(&apply(operator.view(), &clean));
    let line_gains = apply(operator.view().transpose(), line);
    let variance = model.noise_variance * risk(model, sum_of_squares(operator.entries()), sum_of_squares(&line_gains));
    let Some(noise) = noise else {
        return [bias + variance, bias, variance, model.noise_variance * x.rows().saturating_sub(x.columns()) as f64];
    };
    let y: Vec<f64> =
        clean.iter().zip(noise).map(|(label, noise)| label + model.noise_variance.sqrt() * noise).collect();
    let w = apply(operator.view(), &y);
    [risk_of(&w), bias, variance, squared_distance(&apply(x.view(), &w), &y)]
}

fn literal(model: &Mixture, stream: Stream) -> Outcome {
    let Mixture { samples, features, .. } = *model;
    let generator = &mut stream.generator();
    let entry = (features as f64).sqrt().recip();
    let line = vec![entry; features];
    let mut beta = vec![model.line_signal_energy.sqrt() * entry; features];
    beta[0] += (model.signal_energy / 2.0).sqrt();
    beta[1] -= (model.signal_energy / 2.0).sqrt();

    let isotropic = isotropic_rows(model, generator);
    let multiples = normal_vector(generator, samples, 1.0);
    let x = Matrix::from_fn(samples, features, |i, j| {
        if i < isotropic { entry * normal(generator) } else { multiples[i] * line[j] }
    });
    let svd = Svd::with_cutoff(x.view(), CUTOFF)?;
    let noise = normal_vector(generator, samples, 1.0);
    let mut values = measure(model, [&x, &svd.filtered_inverse(f64::recip)], [&beta, &line], Some(noise));
    values[3] /= samples as f64;
    Ok((values, svd.condition()))
}

fn dense(model: &Mixture, fidelity: Fidelity, stream: Stream) -> Outcome {
    let Mixture { samples, features, .. } = *model;
    let generator = &mut stream.generator();
    let (mut line, mut beta) = (vec![0.0; features], vec![0.0; features]);
    (line[0], beta[0], beta[1]) = (1.0, model.line_signal_energy.sqrt(), model.signal_energy.sqrt());

    let isotropic = isotropic_rows(model, generator);
    let rows = samples.min(isotropic + 1);
    let mut x = normal_matrix(generator, rows, features);
    x.scale_columns(&vec![(features as f64).sqrt().recip(); features]);
    if rows > isotropic {
        let length = chi_squared(generator, samples - isotropic).sqrt();
        (0..features).for_each(|j| x[(isotropic, j)] = length * line[j]);
    }
    let operator = ridge_operator(x.view(), 0.0)?;
    let noise = (fidelity == Fidelity::Law).then(|| normal_vector(generator, rows, 1.0));
    let unfitted = if noise.is_some() { chi_squared(generator, samples - rows) } else { (samples - rows) as f64 };
    let mut values = measure(model, [&x, &operator.matrix], [&beta, &line], noise);
    values[3] = (values[3] + model.noise_variance * unfitted) / samples as f64;
    Ok((values, operator.condition))
}

/// The error along the line is set by the line's row and by the isotropic rows left over. It then
/// reaches the other coordinates as label noise, through the first column.
fn structured(
    model: &Mixture,
    (isotropic, placement): (usize, &Placement),
    fidelity: Fidelity,
    stream: Stream,
    scratch: &mut Scratch,
) -> Outcome {
    let (features, rank) = (model.features as f64, isotropic.min(model.features - 1));
    let generator = &mut stream.child(2).generator();
    let precision =
        chi_squared(generator, model.samples - isotropic) + chi_squared(generator, isotropic - rank) / features;
    let line_variance = model.noise_variance / precision;
    let design = placement.draw(stream, &mut scratch.tables);
    let fit = design.ridgeless();
    let bias = risk(model, model.signal_energy * fit.lost, 0.0);
    let variance_given = |first_column: f64| {
        let off_line = features * model.noise_variance * fit.trace + line_variance * first_column;
        risk(model, off_line + line_variance, line_variance)
    };
    let (spare_rows, per_row) = (model.samples - rank - 1, model.noise_variance / model.samples as f64);
    let condition = model.samples as f64 + features;
    if fidelity == Fidelity::Mean {
        let variance = variance_given(fit.trace);
        return Ok(([bias + variance, bias, variance, per_row * spare_rows as f64], condition));
    }
    let line_error = line_variance.sqrt() * normal(generator);
    let column = &mut scratch.noise;
    column.resize(rank, 0.0);
    fill_normal(generator, column);
    let variance = variance_given(design.fit_noise(column).energy);
    let deviation = (features * model.noise_variance).sqrt();
    column.iter_mut().for_each(|entry| *entry = deviation * normal(generator) - line_error * *entry);
    let noise_risk = risk(model, design.fit_noise(column).energy + line_error.powi(2), line_error.powi(2));
    Ok(([bias + noise_risk, bias, variance, per_row * chi_squared(generator, spare_rows)], condition))
}
