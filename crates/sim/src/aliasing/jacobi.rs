//! Gaussian blocks in bidiagonal form.
//!
//! The squared singular values of A are those of a ratio of two Wishart matrices. The Jacobi model
//! of Edelman and Sutton gives a bidiagonal matrix whose own are 1/(1 + those).

use ddcheck_model::Aliasing;

use super::{ALIASING_FROBENIUS, ALIASING_NORM, Norms, PSEUDOINVERSE_FROBENIUS, PSEUDOINVERSE_NORM, UNMODELED_NORM};
use crate::batch::{Failure, Scratch};
use crate::bidiagonal::{RowChain, draw_gaussian, largest_eigenvalue, smallest_eigenvalue};
use crate::chi_squared::{BATCH, batch};
use crate::cost::{Cost, chain_cost};
use crate::{Generator, Stream};

const NEED_ALIASING: u64 = ALIASING_NORM | ALIASING_FROBENIUS;
const NEED_PSEUDOINVERSE: u64 = PSEUDOINVERSE_NORM | PSEUDOINVERSE_FROBENIUS;

pub(super) fn cost(model: &Aliasing, wanted: u64) -> Cost {
    let parts = [
        (NEED_ALIASING, 25.0),
        (NEED_PSEUDOINVERSE, 16.0),
        (ALIASING_NORM, 12.0),
        (PSEUDOINVERSE_NORM, 12.0),
        (UNMODELED_NORM, 22.0),
    ];
    let per_row = parts.iter().filter(|(quantities, _)| wanted & quantities != 0).map(|(_, cost)| cost).sum();
    chain_cost(BATCH + model.samples.min(model.modeled.max(model.unmodeled)), per_row)
}

pub(super) fn trial(
    model: &Aliasing,
    stream: Stream,
    wanted: u64,
    scratch: &mut Scratch,
) -> Result<([f64; 10], f64), Failure> {
    let Aliasing { samples, modeled, unmodeled, .. } = *model;
    let rows = &mut scratch.pairs;
    let mut norms = Norms {
        aliasing: 0.0,
        aliasing_frobenius: 0.0,
        pseudoinverse: f64::NAN,
        pseudoinverse_frobenius: f64::NAN,
        unmodeled: 0.0,
        rank: samples.min(modeled),
    };
    if wanted & NEED_ALIASING != 0 && unmodeled > 0 {
        draw_jacobi(model, &mut stream.child(0).generator(), rows);
        if wanted & NEED_ALIASING != ALIASING_NORM {
            norms.aliasing_frobenius = RowChain::over(rows, 0.0).trace - rows.len() as f64;
        }
        if wanted & ALIASING_NORM != 0 {
            norms.aliasing = (smallest_eigenvalue(rows).recip() - 1.0).sqrt();
        }
    }
    if wanted & NEED_PSEUDOINVERSE != 0 {
        draw_gaussian(samples, modeled, &mut stream.child(1).generator(), rows);
        norms.pseudoinverse_frobenius = RowChain::over(rows, 0.0).trace;
        if wanted & PSEUDOINVERSE_NORM != 0 {
            norms.pseudoinverse = smallest_eigenvalue(rows).sqrt().recip();
        }
    }
    if wanted & UNMODELED_NORM != 0 && unmodeled > 0 {
        draw_gaussian(samples, unmodeled, &mut stream.child(2).generator(), rows);
        norms.unmodeled = largest_eigenvalue(rows).sqrt();
    }
    Ok((norms.without_risk(), (samples + model.columns()) as f64))
}

fn draw_jacobi(model: &Aliasing, generator: &mut Generator, rows: &mut Vec<(f64, f64)>) {
    let rank = model.samples.min(model.modeled);
    let (size, excess, gap) =
        (rank.min(model.unmodeled), rank.abs_diff(model.unmodeled), model.samples.abs_diff(model.modeled));
    // Beta draws and their complements, each without cancellation.
    let mut betas = |first: usize, second: usize| -> [(f64, f64); BATCH] {
        let (first, second) = (batch(generator, first), batch(generator, second));
        let scales: [f64; BATCH] = std::array::from_fn(|index| (first[index] + second[index]).recip());
        std::array::from_fn(|index| (first[index] * scales[index], second[index] * scales[index]))
    };
    let mut below = 0.0;
    rows.clear();
    for first in (1..=size).step_by(BATCH) {
        let draws = betas(excess + first, gap + first).into_iter().zip(betas(first, excess + gap + 1 + first));
        rows.extend((first..size + 1).zip(draws).map(|(k, ((c, not_c), (e, not_e)))| {
            (if k < size { not_c * not_e } else { not_c }, c * std::mem::replace(&mut below, e))
        }));
    }
}
