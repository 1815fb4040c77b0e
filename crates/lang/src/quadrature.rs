//! Adaptive Gauss–Legendre quadrature that reports when it has not converged.

use std::num::NonZeroUsize;
use std::sync::LazyLock;

use gauss_quad::GaussLegendre;

const MAX_PIECES: usize = 4000;
const FIRST_PIECES: usize = 16;
/// Relative to the integral of |f|.
const TARGET_ERROR: f64 = 1e-11;
/// Accepted when pieces can shrink no further, as at a singular end away from zero.
const ACCEPTED_ERROR: f64 = 1e-8;

static RULE: LazyLock<GaussLegendre> = LazyLock::new(|| GaussLegendre::new(NonZeroUsize::new(10).expect("not zero")));

#[derive(Clone, Copy)]
struct Piece {
    from: f64,
    to: f64,
    halves: [f64; 2],
    magnitude: f64,
    error: f64,
    splittable: bool,
}

/// The integral of `f` over a finite range, or `None` if the estimate does not settle.
///
/// The piece whose halves disagree most with the whole is split, until all agree.
pub fn integrate<E>(mut f: impl FnMut(f64) -> Result<f64, E>, from: f64, to: f64) -> Result<Option<f64>, E> {
    // This substitution has zero slope at both ends, which tames a root or a logarithm there.
    let mut stretched = |u: f64| {
        let rise = |u: f64| (to - from) * u * u * (3.0 - 2.0 * u);
        let x = if u < 0.5 { from + rise(u) } else { to - rise(1.0 - u) };
        Ok(if x == from || x == to { 0.0 } else { f(x)? * 6.0 * u * (1.0 - u) * (to - from) })
    };
    let mut pieces = Vec::new();
    for index in 0..FIRST_PIECES {
        let [from, to] = [index, index + 1].map(|end| end as f64 / FIRST_PIECES as f64);
        let whole = apply_rule(&mut stretched, from, to)?.0;
        pieces.push(measure(&mut stretched, from, to, whole)?);
    }
    loop {
        let total = |part: fn(&Piece) -> f64| pieces.iter().map(part).sum::<f64>();
        let (value, error, magnitude) = (
            total(|piece| piece.halves[0] + piece.halves[1]),
            total(|piece| piece.error),
            total(|piece| piece.magnitude),
        );
        if !magnitude.is_finite() {
            return Ok(None);
        }
        let worst =
            (0..pieces.len()).max_by(|&a, &b| pieces[a].error.total_cmp(&pieces[b].error)).expect("there are pieces");
        if error <= TARGET_ERROR * magnitude || pieces.len() == MAX_PIECES || !pieces[worst].splittable {
            return Ok((error <= ACCEPTED_ERROR * magnitude).then_some(value));
        }
        let Piece { from, to, halves, .. } = pieces[worst];
        let middle = from.midpoint(to);
        pieces[worst] = measure(&mut stretched, from, middle, halves[0])?;
        pieces.push(measure(&mut stretched, middle, to, halves[1])?);
    }
}

fn measure<E>(f: &mut impl FnMut(f64) -> Result<f64, E>, from: f64, to: f64, whole: f64) -> Result<Piece, E> {
    let middle = from.midpoint(to);
    let (left, right) = (apply_rule(f, from, middle)?, apply_rule(f, middle, to)?);
    // A jump just inside an end escapes every node, so compare the ends with their neighbours.
    let width = to - from;
    let mut jump = 0.0;
    for (end, inward) in [(from, width), (to, -width)].into_iter().filter(|(end, _)| 0.0 < *end && *end < 1.0) {
        let [at, near, further, furthest] = [1e-9, 0.007, 0.014, 0.021].map(|share| f(end + share * inward));
        let (at, near, further, furthest) = (at?, near?, further?, furthest?);
        let (curvature, next_curvature) = (at - 2.0 * near + further, near - 2.0 * further + furthest);
        if curvature.abs() > 10.0 * next_curvature.abs() + 1e-6 * (at - near).abs() {
            jump += 0.007 * width * curvature.abs();
        }
    }
    // Close to an end other than zero, x has too few digits to show that an integral diverges.
    let at_an_end = from == 0.0 || to == 1.0;
    Ok(Piece {
        from,
        to,
        halves: [left.0, right.0],
        magnitude: left.1 + right.1,
        error: (left.0 + right.0 - whole).abs() + jump,
        splittable: width > if at_an_end && from != 0.0 { 1e-5 } else { 1e-13 * to.max(1e-40) },
    })
}

/// The integrals of f and of |f| by one rule.
fn apply_rule<E>(f: &mut impl FnMut(f64) -> Result<f64, E>, from: f64, to: f64) -> Result<(f64, f64), E> {
    let (middle, half) = (from.midpoint(to), 0.5 * (to - from));
    let mut sums = (0.0, 0.0);
    for &(node, weight) in RULE.as_node_weight_pairs() {
        let term = half * weight * f(middle + half * node)?;
        sums = (sums.0 + term, sums.1 + term.abs());
    }
    Ok(sums)
}
