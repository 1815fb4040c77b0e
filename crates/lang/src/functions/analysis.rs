//! Roots, minima and integrals. Each converges or says that it did not.

use super::scalar::normal_density;
use crate::{Builtin, Call, Error, Value, integrate};

pub(super) const FUNCTIONS: &[Builtin] = &[
    Builtin::new(
        "root(f, lo, hi)",
        "A zero of f, which must change sign between lo and hi; a pole or a jump is an error",
        root,
    ),
    Builtin::new(
        "argmin(f, lo, hi)",
        "Where f is smallest between lo and hi: the best of 65 evenly spaced points, refined to about 8 digits",
        argmin,
    ),
    Builtin::new(
        "integral(f, lo, hi)",
        "The integral of f, to 8 digits or better; either end may be `inf` or `-inf`",
        integral,
    ),
    Builtin::new("gauss_expect(f)", "The mean of f(z) for a standard normal z", |call| {
        // Past 37 the density underflows; stretching keeps most nodes where the mass is.
        let weighted = |call: &mut Call, t: f64| Ok(call.evaluate(0, t.sinh())? * normal_density(t.sinh()) * t.cosh());
        let reach = 37_f64.asinh();
        let value = converged(call, weighted, -reach, reach)?;
        let edge = weighted(call, reach)?.abs() + weighted(call, -reach)?.abs();
        if edge <= 1e-12 * value.abs().max(1e-100) {
            Ok(value.into())
        } else {
            Err(call.failure("the mean did not converge: the function grows too fast"))
        }
    }),
];

fn converged(
    call: &mut Call,
    f: impl Fn(&mut Call, f64) -> Result<f64, Error>,
    from: f64,
    to: f64,
) -> Result<f64, Error> {
    integrate(|x| f(call, x), from, to)?.ok_or_else(|| {
        call.failure("the integral did not converge")
            .with_help("it may be infinite or undefined; split it at any singular point inside".to_string())
    })
}

fn integral(call: &mut Call) -> Result<Value, Error> {
    let (from, to) = (call.scalar(1)?, call.scalar(2)?);
    if from.is_nan() || to.is_nan() {
        return Err(call.failure("an end of the integral is not a number"));
    }
    if from == to {
        return Ok(0.0.into());
    }
    if from.is_finite() && to.is_finite() {
        return Ok(converged(call, |call, x| call.evaluate(0, x), from, to)?.into());
    }
    let anchor = [from, to].into_iter().find(|end| end.is_finite()).unwrap_or(0.0);
    let mut total = 0.0;
    for (end, sign) in [(from, -1.0), (to, 1.0)].into_iter().filter(|(end, _)| end.is_infinite()) {
        // x = eᵗ gives every scale the same room, from 1e-100 to 1e100.
        let outward = |call: &mut Call, t: f64| {
            let x = anchor + end.signum() * t.exp();
            Ok(if x == anchor { 0.0 } else { call.evaluate(0, x)? * t.exp() })
        };
        let mut half_line = 0.0;
        for direction in [1.0, -1.0] {
            // Stop once the tail is spent, before terms such as x⁴·exp(−x) overflow to NaN.
            let mut settled = false;
            for (near, far) in [(0.0, 6.0), (6.0, 20.0), (20.0, 40.0), (40.0, 100.0), (100.0, 230.0)] {
                half_line += direction * converged(call, outward, direction * near, direction * far)?;
                let rest = outward(call, direction * far)?.abs();
                settled = rest <= 1e-13 * half_line.abs();
                if settled && (half_line != 0.0 || far >= 20.0) {
                    break;
                }
            }
            if !settled {
                return Err(call.failure("the integral did not converge: its tail does not vanish"));
            }
        }
        total += sign * end.signum() * half_line;
    }
    Ok(total.into())
}

fn bracket(call: &Call) -> Result<(f64, f64), Error> {
    let (a, b) = (call.scalar(1)?, call.scalar(2)?);
    if a.is_finite() && b.is_finite() {
        Ok((a.min(b), a.max(b)))
    } else {
        Err(call.failure("the ends of the bracket must be finite"))
    }
}

fn defined(call: &mut Call, x: f64) -> Result<f64, Error> {
    let y = call.evaluate(0, x)?;
    if y.is_nan() { Err(call.failure(format!("the function is not a number at {x}"))) } else { Ok(y) }
}

/// Bisects the floats themselves, so that 64 steps reach adjacent ones at any scale.
fn root(call: &mut Call) -> Result<Value, Error> {
    let (low, high) = bracket(call)?;
    let (mut at_low, mut at_high) = (defined(call, low)?, defined(call, high)?);
    if at_low == 0.0 || at_high == 0.0 {
        return Ok(if at_low == 0.0 { low } else { high }.into());
    }
    if (at_low < 0.0) == (at_high < 0.0) {
        return Err(
            call.failure(format!("the function does not change sign: it is {at_low} at {low} and {at_high} at {high}"))
        );
    }
    let rank = |x: f64| x.abs().to_bits() as i64 * if x < 0.0 { -1 } else { 1 };
    let unrank = |rank: i64| f64::from_bits(rank.unsigned_abs()).copysign(rank as f64);
    let (mut below, mut above) = (rank(low), rank(high));
    let mut rises = vec![(at_high - at_low).abs()];
    while below.abs_diff(above) > 1 {
        let middle = below.midpoint(above);
        let y = defined(call, unrank(middle))?;
        if y == 0.0 {
            return Ok(unrank(middle).into());
        }
        if (y < 0.0) == (at_low < 0.0) {
            (below, at_low) = (middle, y)
        } else {
            (above, at_high) = (middle, y)
        }
        rises.push((at_high - at_low).abs());
    }
    // Across a zero the rise shrinks with the bracket; across a pole or a jump it does not.
    let (last, earlier) = (rises[rises.len() - 1], rises[rises.len().saturating_sub(40)]);
    let x = unrank(if at_low.abs() < at_high.abs() { below } else { above });
    if last.is_finite() && (last <= 1e-2 * earlier || rises.len() < 12) {
        return Ok(x.into());
    }
    Err(call.failure(format!("no root was found: the function jumps across zero at {x}")))
}

fn argmin(call: &mut Call) -> Result<Value, Error> {
    const STEPS: i32 = 64;
    let (low, high) = bracket(call)?;
    let grid = |step: i32| low + (high - low) * f64::from(step.clamp(0, STEPS)) / f64::from(STEPS);
    let heights = (0..=STEPS).map(|step| Ok((defined(call, grid(step))?, step))).collect::<Result<Vec<_>, Error>>()?;
    let best = heights.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).map_or(0, |(_, step)| step);
    let (mut left, mut right) = (grid(best - 1), grid(best + 1));
    for _ in 0..100 {
        let third = (right - left) / 3.0;
        if defined(call, left + third)? <= defined(call, right - third)? { right -= third } else { left += third }
    }
    Ok(left.midpoint(right).into())
}
