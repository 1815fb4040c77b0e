//! Functions that act on each entry.

use std::f64::consts::{FRAC_1_SQRT_2, TAU};

use statrs::function::{beta, gamma};

use crate::sampling::{Kind, Reading, Trace, bell};
use crate::{Builtin, Call, Error, Span, Value, is_whole};

const LARGEST_PARAMETER: f64 = 1e7;
/// statrs cuts the beta function's continued fraction at 140 terms, too few if both parameters are larger.
const LARGEST_OF_BOTH: f64 = 5e4;

// Where each function can give an integrand a narrow feature.
const SWITCH: &[Reading] = &[(Kind::Switch, |x| x)];
const POLE: &[Reading] = &[(Kind::Pole, |x| x)];
const UNIT_RANGE: &[Reading] = &[(Kind::Pole, |x| 1.0 - x * x)];
const EXPONENT: &[Reading] = &[(Kind::Exponent, |x| x)];
const BELL: &[Reading] = &[(Kind::Exponent, bell)];
const PHASE: &[Reading] = &[(Kind::Phase, |x| x)];

pub(super) const FUNCTIONS: &[Builtin] = &[
    Builtin::elementwise("sqrt(x)", "Square root", f64::sqrt, POLE),
    Builtin::elementwise("exp(x)", "Exponential", f64::exp, EXPONENT),
    Builtin::elementwise("expm1(x)", "exp(x) − 1, accurate near 0", f64::exp_m1, EXPONENT),
    Builtin::elementwise("log(x)", "Natural logarithm", f64::ln, POLE),
    Builtin::elementwise("log1p(x)", "log(1 + x), accurate near 0", f64::ln_1p, &[(Kind::Pole, |x| 1.0 + x)]),
    Builtin::elementwise("abs(x)", "Absolute value", f64::abs, SWITCH),
    Builtin::elementwise("sign(x)", "−1, 0 or 1", |x| if x == 0.0 { 0.0 } else { x.signum() }, SWITCH),
    Builtin::new("floor(x)", "Rounds down; a value within round-off of a whole number is that number", |call| {
        round(call, f64::floor, 0.0)
    }),
    Builtin::new("ceil(x)", "Rounds up, with the same allowance", |call| round(call, f64::ceil, 0.0)),
    Builtin::new("round(x)", "Rounds to the nearest whole number, halves away from zero", |call| {
        round(call, f64::round, 0.5)
    }),
    Builtin::new(
        "min(x, ...)",
        "The smallest entry of one array, or the smallest of several values entry by entry",
        |call| extreme(call, f64::min, -1.0),
    ),
    Builtin::new("max(x, ...)", "The largest, likewise", |call| extreme(call, f64::max, 1.0)),
    Builtin::new("mod(x, m)", "The remainder, from 0 up to m", |call| combine(call, remainder, Trace::remainder)),
    Builtin::elementwise("sin(x)", "Sine", f64::sin, PHASE),
    Builtin::elementwise("cos(x)", "Cosine", f64::cos, PHASE),
    Builtin::elementwise("tan(x)", "Tangent", f64::tan, &[(Kind::Phase, |x| x), (Kind::Pole, f64::cos)]),
    Builtin::elementwise(
        "asin(x)",
        "Inverse sine; round-off just past ±1 is forgiven",
        |x| onto_unit_range(x).asin(),
        UNIT_RANGE,
    ),
    Builtin::elementwise("acos(x)", "Inverse cosine, likewise", |x| onto_unit_range(x).acos(), UNIT_RANGE),
    Builtin::elementwise("atan(x)", "Inverse tangent", f64::atan, EXPONENT),
    Builtin::elementwise("tanh(x)", "Hyperbolic tangent", f64::tanh, EXPONENT),
    Builtin::elementwise("relu(x)", "max(x, 0)", |x| if x < 0.0 { 0.0 } else { x }, SWITCH),
    Builtin::elementwise("sigmoid(x)", "1/(1 + exp(−x))", |x| 1.0 / (1.0 + (-x).exp()), EXPONENT),
    Builtin::elementwise("erf(x)", "Error function", libm::erf, BELL),
    Builtin::elementwise("lgamma(x)", "Logarithm of the absolute value of the gamma function", libm::lgamma, POLE),
    Builtin::elementwise("digamma(x)", "Derivative of lgamma", digamma, POLE),
    Builtin::elementwise(
        "normal_cdf(x)",
        "Standard normal distribution function",
        |x| 0.5 * libm::erfc(-x * FRAC_1_SQRT_2),
        BELL,
    ),
    Builtin::elementwise("normal_pdf(x)", "Standard normal density", normal_density, BELL),
    Builtin::new(
        "beta_cdf(x, a, b)",
        "Distribution function of Beta(a, b): the regularized incomplete beta function",
        |call| {
            let a = parameter(call, 1, LARGEST_PARAMETER)?;
            let b = parameter(call, 2, if a > LARGEST_OF_BOTH { LARGEST_OF_BOTH } else { LARGEST_PARAMETER })?;
            // On the arcsine scale, the law is nearly normal.
            let angle = |x: f64| x.clamp(0.0, 1.0).sqrt().asin();
            watch_law(call, |x| x * (1.0 - x), |x| 2.0 * (a + b).sqrt() * (angle(x) - angle(a / (a + b))))?;
            let share = |a, b, x: f64| beta::checked_beta_reg(a, b, x.clamp(0.0, 1.0)).unwrap_or(f64::NAN);
            // statrs takes the last few floats below 1 for 1, though much of the law may lie there.
            distribution(call, |x| if x > 1.0 - 1e-14 { 1.0 - share(b, a, 1.0 - x) } else { share(a, b, x) })
        },
    ),
    Builtin::new("chi2_cdf(x, df)", "Distribution function of χ² with df degrees of freedom", |call| {
        let shape = parameter(call, 1, LARGEST_PARAMETER)? / 2.0;
        watch_law(call, |x| x, |x| (2.0 * x.max(0.0)).sqrt() - 2.0 * shape.sqrt())?;
        distribution(call, |x| match x {
            ..=0.0 => 0.0,
            f64::INFINITY => 1.0,
            // statrs returns 0 below about 1e-15, where one term of the series is exact.
            ..1e-14 => (shape * (x / 2.0).ln() - libm::lgamma(shape + 1.0)).exp(),
            _ => gamma::checked_gamma_lr(shape, x / 2.0).unwrap_or(f64::NAN),
        })
    }),
];

pub(super) fn normal_density(x: f64) -> f64 {
    (-0.5 * x * x).exp() / TAU.sqrt()
}

/// At a pole, its limits from the two sides differ.
fn digamma(x: f64) -> f64 {
    if x < 0.0 && x.fract() == 0.0 { f64::NAN } else { gamma::digamma(x) }
}

fn onto_unit_range(x: f64) -> f64 {
    if x.abs() < 1.0 + 1e-12 { x.clamp(-1.0, 1.0) } else { x }
}

fn parameter(call: &Call, index: usize, largest: f64) -> Result<f64, Error> {
    let value = call.positive(index)?;
    if value <= largest {
        Ok(value)
    } else {
        Err(call.mismatch(index, &format!("at most {largest:e}, for the result to keep six digits")))
    }
}

/// `support` is positive where the law has mass, and `score` is roughly standard normal under it.
fn watch_law(call: &mut Call, support: fn(f64) -> f64, score: impl Fn(f64) -> f64) -> Result<(), Error> {
    let points = call.value(0)?;
    call.watch(|trace, span| {
        trace.record(Kind::Switch, span, points.entries().iter().map(|&x| support(x)));
        trace.record(Kind::Exponent, span, points.entries().iter().map(|&x| bell(score(x))));
    });
    Ok(())
}

/// It has the sign of the modulus.
fn remainder(x: f64, modulus: f64) -> f64 {
    if modulus < 0.0 { 0.0 - (-x).rem_euclid(modulus) } else { x.rem_euclid(modulus) }
}

fn distribution(call: &mut Call, cdf: impl Fn(f64) -> f64) -> Result<Value, Error> {
    let points = call.value(0)?;
    call.charge(200.0 * points.entries().len() as f64)?;
    Ok(points.map(cdf))
}

/// It jumps where the argument plus `offset` is whole.
fn round(call: &mut Call, direction: fn(f64) -> f64, offset: f64) -> Result<Value, Error> {
    let value = call.value(0)?;
    call.charge(4.0 * value.entries().len() as f64)?;
    if value.as_scalar().is_some_and(|number| !is_whole(number)) {
        call.context().rounded = true;
        if call.context().skip_rounding {
            return Ok(value);
        }
    }
    call.watch(|trace, span| trace.record(Kind::Stairs, span, value.entries().iter().map(|x| x + offset)));
    Ok(value.map(|x| if is_whole(x) && x.abs() > 0.5 { x.round() } else { direction(x) }))
}

/// Unlike `f64::min`, this keeps NaN, so a failed computation stays visible. `sign` is 1 for the largest.
fn extreme(call: &mut Call, pick: fn(f64, f64) -> f64, sign: f64) -> Result<Value, Error> {
    let pick = |x: f64, y: f64| if x.is_nan() || y.is_nan() { f64::NAN } else { pick(x, y) };
    if call.count() > 1 {
        let is_mask = (0..call.count()).all(|index| call.raw(index).is_mask());
        return Ok(combine(call, pick, Trace::compare)?.masked_if(is_mask));
    }
    let array = call.value(0)?;
    call.charge(array.entries().len() as f64)?;
    call.watch(|trace, span| trace.contest(span, array.entries().iter().map(|entry| sign * entry)));
    array
        .entries()
        .iter()
        .copied()
        .reduce(pick)
        .map(Value::Scalar)
        .ok_or_else(|| call.failure("an empty array has no smallest or largest entry"))
}

fn combine(
    call: &mut Call,
    function: impl Fn(f64, f64) -> f64,
    record: fn(&mut Trace, Span, &Value, &Value),
) -> Result<Value, Error> {
    let mut result = call.value(0)?;
    for index in 1..call.count() {
        let next = call.value(index)?;
        call.watch(|trace, span| record(trace, span, &result, &next));
        result = result
            .zip(next, &function)
            .map_err(|shapes| Error::new(call.span, format!("the shapes differ: {shapes}")))?;
        call.charge(2.0 * result.entries().len() as f64)?;
    }
    Ok(result)
}
