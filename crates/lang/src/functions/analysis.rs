//! Roots, minima and integrals. Each converges or says that it did not.

use super::scalar::normal_density;
use crate::{Builtin, Call, Error, Range, Value, sampling};

/// Past this, the normal density underflows.
const NORMAL_REACH: f64 = 37.0;
/// A function that is smaller than this next to a stretch of zeros has underflowed there.
const UNDERFLOWING: f64 = 1e-300;

pub(super) const FUNCTIONS: &[Builtin] = &[
    Builtin::new(
        "root(f, lo, hi)",
        "A zero of f, which must change sign between lo and hi; a pole or a jump is an error. Of several zeros, any one",
        root,
    ),
    Builtin::new("argmin(f, lo, hi)", "Where f is smallest between lo and hi, to about 8 digits", |call| {
        let (low, high) = bracket(call)?;
        Ok(if low == high { low } else { sampling::argmin(call, low, high)? }.into())
    }),
    Builtin::new(
        "integral(f, lo, hi)",
        "The integral of f, to 8 digits or better; either end may be `inf` or `-inf`",
        integral,
    ),
    Builtin::new("gauss_expect(f)", "The mean of f(z) for a standard normal z, likewise", gauss_expect),
];

fn integral(call: &mut Call) -> Result<Value, Error> {
    let (from, to) = (call.scalar(1)?, call.scalar(2)?);
    if from.is_nan() || to.is_nan() {
        return Err(call.failure("an end of the integral is not a number"));
    }
    if from == to {
        return Ok(0.0.into());
    }
    let value = call.integrate(Range::Between(from.min(to), from.max(to)), &|x| (x, 1.0))?.value;
    Ok(if from < to { value } else { -value }.into())
}

fn gauss_expect(call: &mut Call) -> Result<Value, Error> {
    let mean = call.integrate(Range::Around(NORMAL_REACH), &|z| (z, normal_density(z)))?;
    // The smaller of two values, as one may fall on a pole.
    let mut size_near = |z: f64| {
        call.unwatched(|call| Ok::<_, Error>(call.evaluate(0, z)?.abs().min(call.evaluate(0, 0.999 * z)?.abs())))
    };
    let edges: f64 = size_near(NORMAL_REACH)? + size_near(-NORMAL_REACH)?;
    if edges * normal_density(NORMAL_REACH) <= 1e-12 * mean.magnitude.max(1e-250) {
        Ok(mean.value.into())
    } else {
        Err(call.failure(format!("the mean did not converge: too much of it lies beyond |z| = {NORMAL_REACH}")))
    }
}

fn bracket(call: &Call) -> Result<(f64, f64), Error> {
    let (a, b) = (call.scalar(1)?, call.scalar(2)?);
    if a.is_finite() && b.is_finite() {
        Ok((a.min(b), a.max(b)))
    } else {
        Err(call.failure("the ends of the bracket must be finite"))
    }
}

/// A place, and the function there.
#[derive(Clone, Copy)]
struct Point {
    x: f64,
    y: f64,
}

fn point(call: &mut Call, x: f64) -> Result<Point, Error> {
    let y = call.evaluate(0, x)?;
    if y.is_nan() { Err(call.failure(format!("the function is not a number at {x}"))) } else { Ok(Point { x, y }) }
}

/// Bisects the floats themselves, so that 64 steps reach adjacent ones at any scale.
fn middle_float(a: f64, b: f64) -> Option<f64> {
    let rank = |x: f64| x.abs().to_bits() as i64 * if x < 0.0 { -1 } else { 1 };
    let middle = rank(a).midpoint(rank(b));
    (rank(a).abs_diff(rank(b)) > 1).then(|| f64::from_bits(middle.unsigned_abs()).copysign(middle as f64))
}

fn root(call: &mut Call) -> Result<Value, Error> {
    let (low, high) = bracket(call)?;
    let (low, high) = (point(call, low)?, point(call, high)?);
    let zero = call.unwatched(|call| match (low.y, high.y) {
        (0.0, _) => zero_at_an_end(call, low, high),
        (_, 0.0) => zero_at_an_end(call, high, low),
        _ if (low.y < 0.0) != (high.y < 0.0) => bisect(call, low, high),
        _ => Err(call.failure(format!(
            "the function does not change sign: it is {} at {} and {} at {}",
            low.y, low.x, high.y, high.x
        ))),
    })?;
    Ok(zero.into())
}

/// An end at which the function is 0 is a root, unless it has only underflowed, as exp(−x) has at 1000.
fn zero_at_an_end(call: &mut Call, end: Point, other: Point) -> Result<f64, Error> {
    let inside = end.x + 1e-6 * (other.x - end.x);
    if call.evaluate(0, inside)? != 0.0 {
        return Ok(end.x);
    }
    // If both ends have underflowed, the function shows itself only between them.
    if other.y == 0.0 {
        return Err(call.failure("the function is 0 at both ends, and next to one; it may have underflowed"));
    }
    let (mut zero, mut nonzero) = (inside, other);
    while let Some(middle) = middle_float(zero, nonzero.x) {
        match point(call, middle)? {
            Point { x, y: 0.0 } => zero = x,
            found if (found.y < 0.0) != (other.y < 0.0) => return bisect(call, found, other),
            found => nonzero = found,
        }
    }
    if nonzero.y.abs() < UNDERFLOWING && zero.abs() > 1e-100 {
        return Err(call.failure(format!("no root was found: the function underflows to 0 at {zero}")));
    }
    Ok(end.x)
}

/// The zero between two points of opposite sign.
fn bisect(call: &mut Call, mut a: Point, mut b: Point) -> Result<f64, Error> {
    let mut rises = vec![(a.y - b.y).abs()];
    while let Some(middle) = middle_float(a.x, b.x) {
        match point(call, middle)? {
            Point { x, y: 0.0 } => return Ok(x),
            found if (found.y < 0.0) == (a.y < 0.0) => a = found,
            found => b = found,
        }
        rises.push((a.y - b.y).abs());
    }
    // Across a zero the rise shrinks with the bracket; across a pole or a jump it does not.
    let (last, earlier) = (rises[rises.len() - 1], rises[rises.len().saturating_sub(40)]);
    let x = if a.y.abs() < b.y.abs() { a.x } else { b.x };
    if last.is_finite() && (last <= 1e-2 * earlier || rises.len() < 12) {
        return Ok(x);
    }
    Err(call.failure(format!("no root was found: the function jumps across zero at {x}")))
}
