//! Functions that act on each entry.

use std::f64::consts::{FRAC_1_SQRT_2, TAU};

use statrs::function::{beta, gamma};

use crate::{Builtin, Call, Error, Value, is_whole};

const LARGEST_PARAMETER: f64 = 1e7;
/// statrs cuts the beta function's continued fraction at 140 terms, too few if both parameters are larger.
const LARGEST_OF_BOTH: f64 = 5e4;

pub(super) const FUNCTIONS: &[Builtin] = &[
    Builtin::elementwise("sqrt(x)", "Square root", f64::sqrt),
    Builtin::elementwise("exp(x)", "Exponential", f64::exp),
    Builtin::elementwise("expm1(x)", "exp(x) − 1, accurate near 0", f64::exp_m1),
    Builtin::elementwise("log(x)", "Natural logarithm", f64::ln),
    Builtin::elementwise("log1p(x)", "log(1 + x), accurate near 0", f64::ln_1p),
    Builtin::elementwise("abs(x)", "Absolute value", f64::abs),
    Builtin::elementwise("sign(x)", "−1, 0 or 1", |x| if x == 0.0 { 0.0 } else { x.signum() }),
    Builtin::new("floor(x)", "Rounds down; a value within round-off of a whole number is that number", |call| {
        round(call, f64::floor)
    }),
    Builtin::new("ceil(x)", "Rounds up, with the same allowance", |call| round(call, f64::ceil)),
    Builtin::new("round(x)", "Rounds to the nearest whole number, halves away from zero", |call| {
        round(call, f64::round)
    }),
    Builtin::new(
        "min(x, ...)",
        "The smallest entry of one array, or the smallest of several values entry by entry",
        |call| extreme(call, f64::min),
    ),
    Builtin::new("max(x, ...)", "The largest, likewise", |call| extreme(call, f64::max)),
    Builtin::new("mod(x, m)", "The remainder, from 0 up to m", |call| combine(call, f64::rem_euclid)),
    Builtin::elementwise("sin(x)", "Sine", f64::sin),
    Builtin::elementwise("cos(x)", "Cosine", f64::cos),
    Builtin::elementwise("tan(x)", "Tangent", f64::tan),
    Builtin::elementwise("asin(x)", "Inverse sine; round-off just past ±1 is forgiven", |x| onto_unit_range(x).asin()),
    Builtin::elementwise("acos(x)", "Inverse cosine, likewise", |x| onto_unit_range(x).acos()),
    Builtin::elementwise("atan(x)", "Inverse tangent", f64::atan),
    Builtin::elementwise("tanh(x)", "Hyperbolic tangent", f64::tanh),
    Builtin::elementwise("relu(x)", "max(x, 0)", |x| if x < 0.0 { 0.0 } else { x }),
    Builtin::elementwise("sigmoid(x)", "1/(1 + exp(−x))", |x| 1.0 / (1.0 + (-x).exp())),
    Builtin::elementwise("erf(x)", "Error function", libm::erf),
    Builtin::elementwise("lgamma(x)", "Logarithm of the absolute value of the gamma function", libm::lgamma),
    Builtin::elementwise("digamma(x)", "Derivative of lgamma", gamma::digamma),
    Builtin::elementwise("normal_cdf(x)", "Standard normal distribution function", |x| {
        0.5 * libm::erfc(-x * FRAC_1_SQRT_2)
    }),
    Builtin::elementwise("normal_pdf(x)", "Standard normal density", normal_density),
    Builtin::new(
        "beta_cdf(x, a, b)",
        "Distribution function of Beta(a, b): the regularized incomplete beta function",
        |call| {
            let a = parameter(call, 1, LARGEST_PARAMETER)?;
            let b = parameter(call, 2, if a > LARGEST_OF_BOTH { LARGEST_OF_BOTH } else { LARGEST_PARAMETER })?;
            distribution(call, |x| beta::checked_beta_reg(a, b, x.clamp(0.0, 1.0)).unwrap_or(f64::NAN))
        },
    ),
    Builtin::new("chi2_cdf(x, df)", "Distribution function of χ² with df degrees of freedom", |call| {
        let shape = parameter(call, 1, LARGEST_PARAMETER)? / 2.0;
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

fn onto_unit_range(x: f64) -> f64 {
    if x.abs() < 1.0 + 1e-12 { x.clamp(-1.0, 1.0) } else { x }
}

fn parameter(call: &Call, index: usize, largest: f64) -> Result<f64, Error> {
    let value = call.positive(index)?;
    if value <= largest {
        Ok(value)
    } else {
        Err(call.mismatch(index, &format!("at most {largest:e}, for the result to keep eight digits")))
    }
}

fn distribution(call: &mut Call, cdf: impl Fn(f64) -> f64) -> Result<Value, Error> {
    let points = call.value(0)?;
    call.charge(200.0 * points.entries().len() as f64)?;
    Ok(points.map(cdf))
}

fn round(call: &mut Call, direction: fn(f64) -> f64) -> Result<Value, Error> {
    let value = call.value(0)?;
    call.charge(4.0 * value.entries().len() as f64)?;
    if value.as_scalar().is_some_and(|number| !is_whole(number)) {
        call.context().rounded = true;
        if call.context().skip_rounding {
            return Ok(value);
        }
    }
    Ok(value.map(|x| if is_whole(x) && x.abs() > 0.5 { x.round() } else { direction(x) }))
}

/// Unlike `f64::min`, this keeps NaN, so a failed computation stays visible.
fn extreme(call: &mut Call, pick: fn(f64, f64) -> f64) -> Result<Value, Error> {
    let pick = |x: f64, y: f64| if x.is_nan() || y.is_nan() { f64::NAN } else { pick(x, y) };
    if call.count() > 1 {
        return combine(call, pick);
    }
    let array = call.value(0)?;
    call.charge(array.entries().len() as f64)?;
    array
        .entries()
        .iter()
        .copied()
        .reduce(pick)
        .map(Value::Scalar)
        .ok_or_else(|| call.mismatch(0, "at least one entry"))
}

fn combine(call: &mut Call, function: impl Fn(f64, f64) -> f64) -> Result<Value, Error> {
    let mut result = call.value(0)?;
    for index in 1..call.count() {
        result = result
            .zip(call.value(index)?, &function)
            .map_err(|shapes| Error::new(call.span, format!("the shapes differ: {shapes}")))?;
        call.charge(2.0 * result.entries().len() as f64)?;
    }
    Ok(result)
}
