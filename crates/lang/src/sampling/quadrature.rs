//! Adaptive Gauss–Legendre quadrature, with an estimate of its error.

use std::num::NonZeroUsize;
use std::sync::LazyLock;

use gauss_quad::GaussLegendre;

use crate::Error;

const MAX_SPLITS: usize = 4000;
/// Relative to the integral of |f|.
const TARGET_ERROR: f64 = 1e-11;
/// An error below this comes from underflow, which no splitting mends.
pub(super) const UNDERFLOW: f64 = 1e-290;

static RULE: LazyLock<GaussLegendre> = LazyLock::new(|| GaussLegendre::new(NonZeroUsize::new(10).expect("not zero")));

/// A range over which the function has no narrow feature.
#[derive(Debug, Clone, Copy)]
pub(super) struct Panel {
    pub near: f64,
    pub far: f64,
    /// `near` is an end of a smooth segment, and may be singular.
    pub is_at_an_end: bool,
    /// The function is not negligible on it.
    pub matters: bool,
}

/// A part of a range, with a change of variable in which the function is smooth.
#[derive(Debug, Clone, Copy)]
pub struct Stretch {
    panel: Panel,
    from: f64,
    to: f64,
}

impl Stretch {
    /// The place at a `share` from 0 to 1 of the stretch, and its speed.
    pub fn at(&self, share: f64) -> (f64, f64) {
        let Panel { near, far, is_at_an_end, .. } = self.panel;
        let u = self.from + share * (self.to - self.from);
        let speed = (far - near).abs() * (self.to - self.from);
        // Zero slope at an end tames a root or a logarithm there.
        if is_at_an_end { (near + (far - near) * u * u, 2.0 * u * speed) } else { (near + (far - near) * u, speed) }
    }

    fn halves(&self) -> [Stretch; 2] {
        let middle = self.from.midpoint(self.to);
        [Stretch { to: middle, ..*self }, Stretch { from: middle, ..*self }]
    }

    fn touches_an_end(&self) -> bool {
        self.panel.is_at_an_end && self.from == 0.0
    }

    /// Close to an end other than zero, x has too few digits to show that an integral diverges.
    fn is_splittable(&self) -> bool {
        let (start, end) = (self.at(0.0).0, self.at(1.0).0);
        let least_share = if self.touches_an_end() { 1e-10 } else { 1e-13 };
        (end - start).abs() > least_share * start.abs() && self.to - self.from > 1e-13 * self.to.max(1e-47)
    }
}

#[derive(Clone, Copy)]
struct Piece {
    stretch: Stretch,
    halves: [f64; 2],
    magnitude: f64,
    error: f64,
}

pub(super) struct Estimate {
    pub value: f64,
    /// The integral of |f|.
    pub magnitude: f64,
    pub error: f64,
    /// They cover all the panels.
    pub stretches: Vec<Stretch>,
}

type Integrand<'a> = dyn FnMut(f64) -> Result<f64, Error> + 'a;

/// The pieces whose halves disagree most with the whole are split, until all agree.
pub(super) fn integrate(f: &mut Integrand, panels: &[Panel]) -> Result<Estimate, Error> {
    let mut stretches = Vec::new();
    let mut pieces = Vec::new();
    for &panel in panels {
        let stretch = Stretch { panel, from: 0.0, to: 1.0 };
        if panel.matters {
            let whole = apply_rule(f, &stretch)?.0;
            pieces.push(measure(f, stretch, whole)?);
        } else {
            stretches.push(stretch);
        }
    }
    loop {
        let total = |part: fn(&Piece) -> f64| pieces.iter().fold(0.0, |sum, piece| sum + part(piece));
        let error = total(|piece| piece.error);
        let magnitude = total(|piece| piece.magnitude);
        let worst = pieces.iter().max_by(|a, b| a.error.total_cmp(&b.error)).filter(|worst| {
            error > TARGET_ERROR * magnitude + UNDERFLOW
                && worst.stretch.is_splittable()
                && pieces.len() < panels.len() + MAX_SPLITS
        });
        let Some(threshold) = worst.map(|worst| worst.error / 4.0) else {
            let value = total(|piece| piece.halves[0] + piece.halves[1]);
            stretches.extend(pieces.iter().map(|piece| piece.stretch));
            return Ok(Estimate { value, magnitude, error, stretches });
        };
        for index in 0..pieces.len() {
            let piece = pieces[index];
            if piece.error >= threshold && piece.stretch.is_splittable() {
                let [left, right] = piece.stretch.halves();
                pieces[index] = measure(f, left, piece.halves[0])?;
                pieces.push(measure(f, right, piece.halves[1])?);
            }
        }
    }
}

fn term(f: &mut Integrand, stretch: &Stretch, share: f64) -> Result<f64, Error> {
    let (place, speed) = stretch.at(share);
    let Panel { near, far, is_at_an_end, .. } = stretch.panel;
    // A node that rounds to the end takes the next float, as the end may be singular.
    let inside = if far > near { near.next_up() } else { near.next_down() };
    Ok(f(if is_at_an_end && place == near { inside } else { place })? * speed)
}

fn measure(f: &mut Integrand, stretch: Stretch, whole: f64) -> Result<Piece, Error> {
    let [left, right] = stretch.halves();
    let (left, right) = (apply_rule(f, &left)?, apply_rule(f, &right)?);
    // A solver inside the function may jump without a signal. Just inside an end, such a jump
    // escapes every node, so compare the ends with their neighbours.
    let mut jump = 0.0;
    for (end, inward) in [(0.0, 1.0), (1.0, -1.0)].into_iter().skip(usize::from(stretch.touches_an_end())) {
        let [at, near, further, furthest] =
            [1e-9, 0.007, 0.014, 0.021].map(|depth| term(f, &stretch, end + depth * inward));
        let (at, near, further, furthest) = (at?, near?, further?, furthest?);
        let (curvature, next_curvature) = (at - 2.0 * near + further, near - 2.0 * further + furthest);
        if curvature.abs() > 10.0 * next_curvature.abs() + 1e-6 * (at - near).abs() {
            jump += 0.007 * curvature.abs();
        }
    }
    let error = (left.0 + right.0 - whole).abs() + jump;
    Ok(Piece { stretch, halves: [left.0, right.0], magnitude: left.1 + right.1, error })
}

/// The integrals of f and of |f| by one rule.
fn apply_rule(f: &mut Integrand, stretch: &Stretch) -> Result<(f64, f64), Error> {
    let mut sums = (0.0, 0.0);
    for &(node, weight) in RULE.as_node_weight_pairs() {
        let term = 0.5 * weight * term(f, stretch, 0.5 + 0.5 * node)?;
        sums = (sums.0 + term, sums.1 + term.abs());
    }
    Ok(sums)
}
