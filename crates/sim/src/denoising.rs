//! Ridge denoising. It has no label noise to average out, so every engine gives the full law.

use ddcheck_linalg::{Cholesky, Matrix, apply, dot, ridge_operator, small_gram, sum_of_squares};
use ddcheck_model::Denoising;

use crate::batch::{Batch, Failure, alone};
use crate::bidiagonal::ColumnChain;
use crate::chi_squared::{self, BATCH, chi_squared};
use crate::cost::{chain_cost, dense_cost};
use crate::linear::squared_distance;
use crate::stream::{normal, normal_matrix};
use crate::{Engine, Request, Stream};

const GRAM_LIMIT: f64 = 1e7;

type Outcome = Result<([f64; 4], f64), Failure>;

pub(crate) fn batch(cell: usize, model: Denoising, request: Request) -> (Engine, Box<dyn Batch>) {
    let Denoising { samples, features, .. } = model;
    let engine = request.choose(model.penalty > 0.0 && features >= 2, true);
    let batch = match engine {
        Engine::Structured => {
            let depth = first_depth(&model);
            let run = move |stream, _, scratch: &mut crate::batch::Scratch| {
                Ok(structured(&model, depth, stream, &mut scratch.pairs))
            };
            alone(cell, chain_cost(depth, 30.0) + 100.0, run)
        }
        Engine::Dense => alone(cell, dense_cost(samples, features, 2.0), move |stream, _, _| dense(&model, stream)),
        Engine::Literal => alone(cell, dense_cost(samples, features, 6.0), move |stream, _, _| literal(&model, stream)),
    };
    (engine, batch)
}

/// From `1 − w·u`, `‖w‖²` and the squared training residual.
fn quantities(model: &Denoising, shortfall: f64, squared_norm: f64, squared_residual: f64) -> [f64; 4] {
    let bias = model.test_signal * shortfall * shortfall;
    [bias + squared_norm / model.features as f64, bias, squared_residual / model.samples as f64, squared_norm]
}

/// The noisy data, one sample per row, whose clean part is `target·uᵀ`.
fn draw(model: &Denoising, stream: Stream, target: &[f64], u: &[f64]) -> Matrix {
    let mut data = normal_matrix(&mut stream.generator(), model.samples, model.features);
    let deviation = (model.features as f64).sqrt().recip();
    for (column, u) in u.iter().enumerate() {
        data.column_mut(column)
            .iter_mut()
            .zip(target)
            .for_each(|(entry, target)| *entry = deviation * *entry + target * u);
    }
    data
}

fn measure(model: &Denoising, data: &Matrix, [target, u, w]: [&[f64]; 3]) -> [f64; 4] {
    quantities(model, 1.0 - dot(w, u), sum_of_squares(w), squared_distance(&apply(data.view(), w), target))
}

fn signal(model: &Denoising) -> (Vec<f64>, Vec<f64>) {
    let flat = |length: usize, energy: f64| vec![(energy / length as f64).sqrt(); length];
    (flat(model.samples, model.train_signal), flat(model.features, 1.0))
}

fn literal(model: &Denoising, stream: Stream) -> Outcome {
    let (target, u) = signal(model);
    let data = draw(model, stream, &target, &u);
    let operator = ridge_operator(data.view(), model.penalty)?;
    let w = apply(operator.matrix.view(), &target);
    Ok((measure(model, &data, [&target, &u, &w]), operator.condition))
}

/// One Cholesky solve on the smaller Gram matrix.
fn dense(model: &Denoising, stream: Stream) -> Outcome {
    let (target, u) = signal(model);
    let data = draw(model, stream, &target, &u);
    let mut gram = small_gram(data.view());
    gram.add_to_diagonal(model.penalty);
    let Some((factor, condition)) = Cholesky::if_conditioned(gram, GRAM_LIMIT) else { return literal(model, stream) };
    let tall = model.samples >= model.features;
    let mut small = if tall { apply(data.view().transpose(), &target) } else { target.clone() };
    factor.solve_vector(&mut small);
    let w = if tall { small } else { apply(data.view().transpose(), &small) };
    Ok((measure(model, &data, [&target, &u, &w]), condition))
}

fn full_depth(model: &Denoising) -> usize {
    model.features.min(model.samples - 1)
}

/// Whether a chain of this depth has forgotten where it began, to within round-off.
fn has_forgotten(model: &Denoising, chain: &ColumnChain, depth: usize) -> bool {
    let first_error = 1.0 + model.samples as f64 / model.features as f64;
    depth == full_depth(model) || chain.memory * first_error * depth as f64 <= 1e-13 * model.penalty.min(1.0)
}

/// The depth that would do if every draw equalled its mean. It affects only the time.
fn first_depth(model: &Denoising) -> usize {
    let (mut chain, mut depth) = (ColumnChain::new(model.penalty), 0);
    while !has_forgotten(model, &chain, depth) && depth < 1 << 25 {
        chain.step((model.samples as f64 / model.features as f64, 1.0));
        depth += 1;
    }
    (depth + depth / 8 + 1).min(full_depth(model))
}

/// Splits off the one sample that carries the signal and bidiagonalises the others. Only the
/// leading rows matter, so a trial costs the same at any size.
fn structured(model: &Denoising, mut depth: usize, stream: Stream, rows: &mut Vec<(f64, f64)>) -> ([f64; 4], f64) {
    let Denoising { samples, features, penalty, train_signal, .. } = *model;
    let (generator, variance) = (&mut stream.generator(), (features as f64).recip());
    let along = train_signal.sqrt() + variance.sqrt() * normal(generator);
    let across = variance * chi_squared(generator, features - 1);
    let tilt = normal(generator);
    let tilt = tilt / (tilt * tilt + chi_squared(generator, features - 2)).sqrt();
    rows.clear();
    let chain = loop {
        // Batches count upwards, from the last of their rows.
        while rows.len() < depth {
            let last = (rows.len() + BATCH / 2).min(full_depth(model));
            let [diagonal, beside] = chi_squared::halves(generator, [samples - last, features - last]);
            let pairs = diagonal.into_iter().zip(beside).take(last - rows.len()).rev();
            rows.extend(pairs.map(|(a2, b2)| (variance * a2, variance * b2)));
        }
        let mut chain = ColumnChain::new(penalty);
        rows[..depth].iter().rev().for_each(|&row| chain.step(row));
        if has_forgotten(model, &chain, depth) {
            break chain;
        }
        depth = (2 * depth).min(full_depth(model));
    };
    // The resolvent of the other samples, and its square, along the one that was split off.
    let (first, second) = (chain.value.recip(), chain.slope / chain.value.powi(2));
    let energy = along * along + across;
    let gain = (1.0 + energy * first).recip();
    let sideways = tilt * first * (across * (chain.slope - 1.0)).sqrt();
    let shortfall =
        gain * (1.0 + first * (across + along * (along - train_signal.sqrt())) - train_signal.sqrt() * sideways);
    let scale = train_signal * gain * gain;
    let squared_residual = scale * (1.0 + energy * (first - penalty * second));
    (quantities(model, shortfall, scale * energy * second, squared_residual), (samples + features) as f64)
}
