//! Draws labelled inputs, and fits the maximum margin or else the maximum likelihood.

use std::f64::consts::{FRAC_1_SQRT_2, TAU};
use std::num::NonZeroUsize;

use ddcheck_linalg::{Cholesky, Error, Matrix, apply, dot, gram, max_margin, sum_of_squares};
use ddcheck_model::Logistic;
use gauss_quad::GaussLegendre;
use rand::RngExt;

use crate::batch::{Batch, Failure, alone};
use crate::cost::dense_cost;
use crate::stream::{normal, normal_matrix};
use crate::{Engine, Stream};

/// The bits of the two quantities that need no fit of inseparable samples.
const SEPARABILITY: u64 = 0b11;
const MAX_STEPS: usize = 200;

fn sigmoid(x: f64) -> f64 {
    1.0 / (1.0 + (-x).exp())
}

pub(crate) fn batch(cell: usize, model: Logistic) -> (Engine, Box<dyn Batch>) {
    let Logistic { samples, features, .. } = model;
    let short = samples.min(features);
    let cost = dense_cost(samples, features, 8.0) + dense_cost(samples, samples, 0.0) + dense_cost(short, short, 30.0);
    let rule = label_rule(&model);
    (Engine::Literal, alone(cell, cost, move |stream, wanted, _| trial(&model, &rule, stream, wanted)))
}

/// Nodes z > 0 of the teacher's standardised score, with the weights of its two labels. The panels
/// shrink towards zero, where a steep teacher and a good classifier both turn.
fn label_rule(model: &Logistic) -> Vec<[f64; 3]> {
    let (rule, norm) =
        (GaussLegendre::new(NonZeroUsize::new(12).expect("not zero")), model.signal.hypot(model.hidden_signal));
    let panel = |ends: &[f64]| {
        let (middle, half) = (ends[0].midpoint(ends[1]), 0.5 * (ends[1] - ends[0]));
        rule.as_node_weight_pairs().iter().map(move |(node, weight)| {
            let z = middle + half * node;
            let mass = 2.0 * half * weight * (-0.5 * z * z).exp() / TAU.sqrt();
            [z, mass * sigmoid(norm * z), mass * sigmoid(-norm * z)]
        })
    };
    [0.0, 0.003, 0.02, 0.1, 0.4, 1.2, 3.0, 7.5].windows(2).flat_map(panel).collect()
}

/// The classifier's score and the teacher's are jointly normal, so only their correlation matters.
fn test_error(model: &Logistic, rule: &[[f64; 3]], weights: &[f64]) -> f64 {
    let visible = if model.signal == 0.0 { 0.0 } else { model.signal / model.signal.hypot(model.hidden_signal) };
    let correlation = visible * weights[0] / sum_of_squares(weights).sqrt();
    let slope = correlation / (1.0 - correlation * correlation).max(0.0).sqrt();
    let wrong = |&[z, positive, negative]: &[f64; 3]| {
        let says_negative = 0.5 * libm::erfc(slope * z * FRAC_1_SQRT_2);
        positive * says_negative + negative * (1.0 - says_negative)
    };
    rule.iter().map(wrong).sum()
}

/// Newton's method on the logistic loss of these signed rows, halving a step until the loss falls.
fn maximum_likelihood(rows: &Matrix) -> Result<Vec<f64>, Failure> {
    let loss =
        |margins: &[f64]| margins.iter().map(|margin| (-margin.abs()).exp().ln_1p() - margin.min(0.0)).sum::<f64>();
    let moved =
        |from: &[f64], step: &[f64], size: f64| from.iter().zip(step).map(|(x, dx)| x + size * dx).collect::<Vec<_>>();
    let (mut weights, mut margins) = (vec![0.0; rows.columns()], vec![0.0; rows.rows()]);
    for _ in 0..MAX_STEPS {
        ddcheck_lang::Stop::check()?;
        let pulls: Vec<f64> = margins.iter().map(|margin| sigmoid(-margin)).collect();
        let (gradient, mut weighted) = (apply(rows.view().transpose(), &pulls), rows.clone());
        weighted.scale_rows(&pulls.iter().map(|pull| (pull * (1.0 - pull)).sqrt()).collect::<Vec<_>>());
        let mut step = gradient.clone();
        Cholesky::new(gram(weighted.view())).ok_or(Error::Singular)?.solve_vector(&mut step);
        // Convergence is quadratic, so the step after this one would be below round-off.
        if dot(&step, &gradient) < 1e-8 {
            return Ok(moved(&weights, &step, 1.0));
        }
        let (change, before) = (apply(rows.view(), &step), loss(&margins));
        let mut sizes = (0..50).map(|halvings| 0.5_f64.powi(halvings));
        let size = sizes.find(|&size| loss(&moved(&margins, &change, size)) < before).ok_or(Error::NoConvergence)?;
        (weights, margins) = (moved(&weights, &step, size), moved(&margins, &change, size));
    }
    Err(Error::NoConvergence.into())
}

fn trial(model: &Logistic, rule: &[[f64; 3]], stream: Stream, wanted: u64) -> Result<([f64; 4], f64), Failure> {
    let mut rows = normal_matrix(&mut stream.child(0).generator(), model.samples, model.features);
    let generator = &mut stream.child(1).generator();
    let label = |first: &f64| {
        let chance = sigmoid(model.signal * first + model.hidden_signal * normal(generator));
        if generator.random::<f64>() < chance { 1.0 } else { -1.0 }
    };
    rows.scale_rows(&rows.column(0).iter().map(label).collect::<Vec<_>>());
    let quantities = match max_margin(rows.view())? {
        Some(weights) => [1.0, sum_of_squares(&weights).sqrt().recip(), test_error(model, rule, &weights), 0.0],
        None if wanted & !SEPARABILITY == 0 => [0.0, 0.0, f64::NAN, f64::NAN],
        None => {
            let weights = maximum_likelihood(&rows)?;
            let mistakes = apply(rows.view(), &weights).into_iter().filter(|margin| *margin <= 0.0).count();
            [0.0, 0.0, test_error(model, rule, &weights), mistakes as f64 / model.samples as f64]
        }
    };
    // The solvers stop at about nine digits.
    Ok((quantities, 1e7))
}
