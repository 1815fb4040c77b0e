//! Arithmetic, comparisons and the matrix product.

use std::sync::Arc;

use ddcheck_linalg::{Matrix, View, gram, product};

use crate::compile::Form;
use crate::syntax::Operator;
use crate::{Context, Error, Span, Value};

/// NaN passes through a comparison, so that a failed computation cannot hide behind one.
fn truth(x: f64, y: f64, holds: bool) -> f64 {
    if x.is_nan() || y.is_nan() { f64::NAN } else { f64::from(u8::from(holds)) }
}

/// Likewise through a power, where NaN^0 and 1^NaN would be 1.
fn power(x: f64, y: f64) -> f64 {
    if x.is_nan() || y.is_nan() { f64::NAN } else { x.powf(y) }
}

#[inline]
pub(crate) fn binary(
    operator: Operator,
    left: Value,
    right: Value,
    context: &mut Context,
    span: Span,
) -> Result<Value, Error> {
    if let (Value::Scalar(x), Value::Scalar(y)) = (&left, &right) {
        match operator {
            Operator::Add => return Ok(Value::Scalar(x + y)),
            Operator::Subtract => return Ok(Value::Scalar(x - y)),
            Operator::Multiply => return Ok(Value::Scalar(x * y)),
            Operator::Divide => return Ok(Value::Scalar(x / y)),
            Operator::Power if *y == 2.0 => return Ok(Value::Scalar(x * x)),
            _ => {}
        }
    }
    elementwise(operator, left, right, context, span)
}

fn elementwise(
    operator: Operator,
    left: Value,
    right: Value,
    context: &mut Context,
    span: Span,
) -> Result<Value, Error> {
    let squares = operator == Operator::Power && right == Value::Scalar(2.0);
    let entries = left.entries().len().max(right.entries().len()) as f64;
    let per_entry = if operator == Operator::Power && !squares { 15.0 } else { 0.6 };
    context.charge(per_entry * entries + if entries > 1.0 { 30.0 } else { 0.0 }, span)?;
    let is_mask = operator.is_condition() || operator == Operator::Multiply && left.is_mask() && right.is_mask();
    let result = match operator {
        Operator::Add => left.zip(right, |x, y| x + y),
        Operator::Subtract => left.zip(right, |x, y| x - y),
        Operator::Multiply => left.zip(right, |x, y| x * y),
        Operator::Divide => left.zip(right, |x, y| x / y),
        Operator::Power if squares => Ok(left.map(|x| x * x)),
        Operator::Power => left.zip(right, power),
        Operator::Less => left.zip(right, |x, y| truth(x, y, x < y)),
        Operator::AtMost => left.zip(right, |x, y| truth(x, y, x <= y)),
        Operator::Greater => left.zip(right, |x, y| truth(x, y, x > y)),
        Operator::AtLeast => left.zip(right, |x, y| truth(x, y, x >= y)),
        Operator::Equal => left.zip(right, |x, y| truth(x, y, x == y)),
        Operator::NotEqual => left.zip(right, |x, y| truth(x, y, x != y)),
        Operator::And => left.zip(right, |x, y| truth(x, y, x != 0.0 && y != 0.0)),
        Operator::Or => left.zip(right, |x, y| truth(x, y, x != 0.0 || y != 0.0)),
        Operator::MatrixProduct => unreachable!("compiled to its own instruction"),
    };
    result.map(|value| value.masked_if(is_mask)).map_err(|shapes| {
        Error::new(span, format!("`{}` acts entry by entry, but is given {shapes}", operator.mark())).with_help(
            "only numbers broadcast; the matrix product is `@`, and `X @ diag(v)` scales columns".to_string(),
        )
    })
}

/// `if` on an array of conditions.
pub(crate) fn select(tests: Value, [yes, no]: [Value; 2], context: &mut Context, span: Span) -> Result<Value, Error> {
    context.charge(3.0 * tests.entries().len() as f64, span)?;
    let is_mask = yes.fits_a_mask() && no.fits_a_mask() && (yes.is_mask() || no.is_mask());
    let part = |branch, wanted: bool| {
        tests.clone().zip(branch, |test, value| {
            if test.is_nan() {
                test
            } else if (test != 0.0) == wanted {
                value
            } else {
                0.0
            }
        })
    };
    part(yes, true)
        .and_then(|chosen| chosen.zip(part(no, false)?, |x, y| x + y))
        .map(|value| value.masked_if(is_mask))
        .map_err(|shapes| Error::new(span, format!("`if` is given {shapes}")))
}

/// A vector has no direction, so its transpose is itself.
pub(crate) fn transpose(value: Value, context: &mut Context, span: Span) -> Result<Value, Error> {
    let (Value::Matrix(matrix) | Value::MatrixMask(matrix)) = &value else { return Ok(value) };
    context.allocate(matrix.columns(), matrix.rows(), span)?;
    Ok(Value::from(Matrix::from_view(matrix.view().transpose())).masked_if(value.is_mask()))
}

/// A diagonal matrix from a vector, or the diagonal of a matrix.
pub(crate) fn diagonal(value: &Value, context: &mut Context, span: Span) -> Result<Value, Error> {
    match value {
        Value::Matrix(matrix) => Ok(matrix.diagonal().collect::<Vec<_>>().into()),
        Value::Vector(vector) => {
            context.allocate(vector.rows(), vector.rows(), span)?;
            let mut matrix = Matrix::identity(vector.rows());
            matrix.scale_columns(vector.entries());
            Ok(matrix.into())
        }
        _ => Err(Error::new(span, format!("`diag` needs a vector or a matrix, not {}", value.describe()))),
    }
}

pub(crate) fn matrix_product(
    mut forms: [Form; 2],
    factors: [Value; 2],
    context: &mut Context,
    span: Span,
) -> Result<Value, Error> {
    let mut factors = factors.map(Value::into_numbers);
    for side in 0..2 {
        let other = 1 - side;
        if forms[side] != Form::Diagonal {
            continue;
        }
        if let (Value::Vector(scales), Form::Plain, Value::Matrix(matrix)) =
            (factors[side].clone(), forms[other], &mut factors[other])
            && scales.rows() == [matrix.rows(), matrix.columns()][side]
        {
            context.allocate(matrix.rows(), matrix.columns(), span)?;
            [Matrix::scale_rows, Matrix::scale_columns][side](Arc::make_mut(matrix), scales.entries());
            return Ok(std::mem::take(&mut factors[other]));
        }
        (forms[side], factors[side]) = (Form::Plain, diagonal(&factors[side], context, span)?);
    }
    let (Some(left), Some(right)) = (oriented(&factors[0], forms[0], true), oriented(&factors[1], forms[1], false))
    else {
        return Err(Error::new(span, "`@` multiplies vectors and matrices")
            .with_help("multiply by a number with `*`".to_string()));
    };
    if left.ncols() != right.nrows() {
        let shape = |side: usize, view: View| match &factors[side] {
            Value::Matrix(_) => format!("a {} × {} matrix", view.nrows(), view.ncols()),
            vector => vector.describe(),
        };
        return Err(Error::new(span, format!("`@` cannot multiply {} by {}", shape(0, left), shape(1, right))));
    }
    let symmetric =
        matches!(&factors, [Value::Matrix(a), Value::Matrix(b)] if Arc::ptr_eq(a, b) && forms[0] != forms[1]);
    context.allocate(left.nrows(), right.ncols(), span)?;
    let (rows, inner, columns) = (left.nrows() as f64, left.ncols() as f64, right.ncols() as f64);
    context.charge(
        60.0 + 0.2 * inner * (rows + columns) + if symmetric { 0.012 } else { 0.022 } * rows * inner * columns,
        span,
    )?;
    let result = if symmetric { gram(right) } else { product(left, right) };
    Ok(match factors {
        [Value::Vector(_), Value::Vector(_)] => Value::Scalar(result.entries()[0]),
        [Value::Matrix(_), Value::Matrix(_)] => result.into(),
        _ => result.into_entries().into(),
    })
}

/// A vector is a row on the left of `@` and a column on the right.
fn oriented(factor: &Value, form: Form, on_the_left: bool) -> Option<View<'_>> {
    let view = factor.as_array()?.view();
    let turned = if matches!(factor, Value::Vector(_)) { on_the_left } else { form == Form::Transposed };
    Some(if turned { view.transpose() } else { view })
}
