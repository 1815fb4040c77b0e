//! Functions that build arrays, and that reduce them to numbers.

use ddcheck_linalg::{Matrix, dot, product, sum_of_squares};

use crate::index::{Selection, gather};
use crate::{Builtin, Call, Error, Value, operators};

pub(super) const BUILDERS: &[Builtin] = &[
    Builtin::new("zeros(n, [d])", "A vector or matrix of zeros", |call| call.filled(0, |_, _| {})),
    Builtin::new("ones(n, [d])", "A vector or matrix of ones", |call| call.filled(0, |_, entries| entries.fill(1.0))),
    Builtin::new("eye(d)", "The identity matrix", |call| {
        let size = call.size(0)?;
        call.allocate(size, size)?;
        Ok(Matrix::identity(size).into())
    }),
    Builtin::new("seq(d)", "The vector 1, …, d", |call| {
        call.filled(0, |_, entries| entries.iter_mut().zip(1..).for_each(|(entry, index)| *entry = f64::from(index)))
    }),
    Builtin::new("diag(x)", "The diagonal matrix of a vector, or the diagonal of a matrix", |call| {
        let (value, span) = (call.value(0)?, call.span);
        operators::diagonal(&value, call.context(), span)
    }),
    Builtin::new("outer(x, y)", "The matrix with entries x[i]·y[j]", |call| {
        let (x, y) = (call.vector(0)?, call.vector(1)?);
        call.allocate(x.rows(), y.rows())?;
        Ok(product(x.view(), y.view().transpose()).into())
    }),
    Builtin::new("hcat(A, ...)", "Joins matrices side by side; a vector counts as a column", |call| joined(call, hcat)),
    Builtin::new(
        "vcat(A, ...)",
        "Joins numbers and vectors end to end, or stacks matrices; among matrices a vector counts as a row",
        |call| joined(call, vcat),
    ),
    Builtin::new(
        "rows(X, indices)",
        "The rows of a matrix, or entries of a vector, that indices or a mask choose",
        |call| choose(call, true),
    ),
    Builtin::new("cols(X, indices)", "Likewise, columns of a matrix", |call| choose(call, false)),
    Builtin::new("map(f, x)", "Applies a function of one number to each entry", |call| {
        let source = call.value(1)?;
        let Some(array) = source.as_array() else { return Ok(call.evaluate(0, call.scalar(1)?)?.into()) };
        let entries = array.entries().iter().map(|&x| call.evaluate(0, x)).collect::<Result<_, _>>()?;
        let is_mask =
            matches!(*call.raw(0), Value::Function(index) if call.machine.program.functions[index].is_condition);
        Ok(source.like(Matrix::new(array.rows(), array.columns(), entries)).masked_if(is_mask))
    }),
    Builtin::new("sort(x)", "The entries of a vector, ascending", |call| {
        let mut entries = sortable(call)?;
        entries.sort_by(f64::total_cmp);
        Ok(entries.into())
    }),
    Builtin::new("argsort(x)", "The indices that sort a vector, ascending; ties keep their order", |call| {
        let entries = sortable(call)?;
        let mut order: Vec<usize> = (0..entries.len()).collect();
        // Adding zero turns −0 into 0, so that the two are tied.
        order.sort_by(|&a, &b| (entries[a] + 0.0).total_cmp(&(entries[b] + 0.0)));
        Ok(order.into_iter().map(|index| (index + 1) as f64).collect::<Vec<_>>().into())
    }),
    Builtin::new("cumsum(x)", "The running sums of a vector", |call| {
        let mut entries = call.vector(0)?.entries().to_vec();
        call.allocate(entries.len(), 1)?;
        (1..entries.len()).for_each(|index| entries[index] += entries[index - 1]);
        Ok(entries.into())
    }),
    Builtin::new(
        "standardize(X)",
        "Each column less its mean, over its standard deviation (with divisor n). A constant column becomes 0",
        standardize,
    ),
    Builtin::new("row_argmax(X)", "The column of the largest entry in each row; of equal ones, the first", |call| {
        let matrix = call.matrix(0)?;
        call.charge(2.0 * matrix.entries().len() as f64)?;
        if matrix.columns() == 0 || matrix.entries().iter().any(|entry| entry.is_nan()) {
            return Err(call.failure("a row that is empty or holds NaN has no largest entry"));
        }
        call.watch(|trace, span| {
            for row in 0..matrix.rows() {
                trace.contest(span, (0..matrix.columns()).map(|column| matrix[(row, column)]));
            }
        });
        Ok(matrix.row_argmax().into_iter().map(|column| (column + 1) as f64).collect::<Vec<_>>().into())
    }),
];

pub(super) const REDUCTIONS: &[Builtin] = &[
    Builtin::new("sum(x)", "The sum of all entries", |call| reduce(call, sum)),
    Builtin::new("mean(x)", "The mean of all entries; of none, it fails the trial", |call| {
        if call.value(0)?.entries().is_empty() {
            return Err(call.failure("an empty array has no mean"));
        }
        reduce(call, |entries| sum(entries) / entries.len() as f64)
    }),
    Builtin::new("prod(x)", "The product of all entries", |call| reduce(call, |entries| entries.iter().product())),
    Builtin::new("sumsq(x)", "The sum of squares of all entries", |call| reduce(call, sum_of_squares)),
    Builtin::new("norm(x)", "The Euclidean norm; of a matrix, the Frobenius norm", |call| reduce(call, norm)),
    Builtin::new("length(x)", "The number of entries", |call| Ok((call.value(0)?.entries().len() as f64).into())),
    Builtin::new("dot(x, y)", "The inner product of two vectors", |call| {
        let (x, y) = (call.vector(0)?, call.vector(1)?);
        if x.rows() != y.rows() {
            return Err(call.mismatch(1, &format!("a vector of length {}", x.rows())));
        }
        call.charge(0.3 * x.rows() as f64)?;
        Ok(dot(x.entries(), y.entries()).into())
    }),
    Builtin::new("trace(A)", "The sum of the diagonal of a square matrix", |call| {
        Ok(super::linear_algebra::square(call)?.diagonal().sum::<f64>().into())
    }),
];

fn sum(entries: &[f64]) -> f64 {
    entries.iter().fold(0.0, |sum, entry| sum + entry)
}

fn norm(entries: &[f64]) -> f64 {
    let squares = sum_of_squares(entries);
    if squares.is_nan() || (1e-280..f64::INFINITY).contains(&squares) {
        return squares.sqrt();
    }
    // The squares have left the range of floats, which the norm may not have.
    entries.iter().fold(0.0, |norm, &entry| entry.hypot(norm))
}

fn reduce(call: &mut Call, reduction: fn(&[f64]) -> f64) -> Result<Value, Error> {
    let value = call.value(0)?;
    call.charge(0.5 * value.entries().len() as f64)?;
    Ok(reduction(value.entries()).into())
}

fn standardize(call: &mut Call) -> Result<Value, Error> {
    let source = call.value(0)?;
    let mut array = source.as_array().ok_or_else(|| call.mismatch(0, "a vector or a matrix"))?.clone();
    call.charge(4.0 * array.entries().len() as f64)?;
    for column in 0..array.columns() {
        let entries = array.column_mut(column);
        // Scaling by a power of two is exact, and keeps the squares within range.
        let largest = entries.iter().fold(f64::MIN_POSITIVE, |largest, entry| largest.max(entry.abs()));
        let unit = largest.log2().floor().exp2();
        entries.iter_mut().for_each(|entry| *entry /= unit);
        // Measured from one entry, a constant column is exactly zero, and a large offset costs no digits.
        let (origin, rows) = (entries.first().copied().unwrap_or(0.0), entries.len() as f64);
        entries.iter_mut().for_each(|entry| *entry -= origin);
        let mean = sum(entries) / rows;
        entries.iter_mut().for_each(|entry| *entry -= mean);
        let deviation = (sum_of_squares(entries) / rows).sqrt();
        entries.iter_mut().filter(|_| deviation != 0.0).for_each(|entry| *entry /= deviation);
    }
    Ok(source.like(array))
}

fn sortable(call: &mut Call) -> Result<Vec<f64>, Error> {
    let entries = call.vector(0)?.entries().to_vec();
    call.charge(30.0 * entries.len() as f64)?;
    call.watch(|trace, span| trace.order(span, &entries));
    if entries.iter().any(|entry| entry.is_nan()) { Err(call.failure("NaN cannot be sorted")) } else { Ok(entries) }
}

fn parts(call: &Call) -> Result<Vec<Value>, Error> {
    (0..call.count()).map(|index| call.value(index)).collect()
}

fn end_to_end(call: &mut Call, parts: &[Value]) -> Result<Vec<f64>, Error> {
    call.allocate(parts.iter().map(|part| part.entries().len()).sum(), 1)?;
    Ok(parts.iter().map(Value::entries).collect::<Vec<_>>().concat())
}

/// Masks join to a mask.
fn joined(call: &mut Call, join: fn(&mut Call) -> Result<Value, Error>) -> Result<Value, Error> {
    let parts = || (0..call.count()).map(|index| call.raw(index));
    let is_mask = parts().all(Value::fits_a_mask) && parts().any(Value::is_mask);
    Ok(join(call)?.masked_if(is_mask))
}

fn hcat(call: &mut Call) -> Result<Value, Error> {
    let parts = parts(call)?;
    let rows = |part: &Value| part.as_array().map_or(1, Matrix::rows);
    if let Some(odd) = parts.iter().position(|part| rows(part) != rows(&parts[0])) {
        return Err(call.mismatch(odd, &format!("{} rows", rows(&parts[0]))));
    }
    let columns = parts.iter().map(|part| part.as_array().map_or(1, Matrix::columns)).sum();
    Ok(Matrix::new(rows(&parts[0]), columns, end_to_end(call, &parts)?).into())
}

fn vcat(call: &mut Call) -> Result<Value, Error> {
    let parts = parts(call)?;
    if !parts.iter().any(|part| matches!(part, Value::Matrix(_))) {
        return Ok(end_to_end(call, &parts)?.into());
    }
    let shape = |part: &Value| match part {
        Value::Matrix(matrix) => (matrix.rows(), matrix.columns()),
        row => (1, row.entries().len()),
    };
    let (rows, columns) = (parts.iter().map(|part| shape(part).0).sum(), shape(&parts[0]).1);
    if let Some(odd) = parts.iter().position(|part| shape(part).1 != columns) {
        return Err(call.mismatch(odd, &format!("{columns} columns")));
    }
    call.allocate(rows, columns)?;
    let mut entries = Vec::with_capacity(rows * columns);
    for column in 0..columns {
        parts.iter().for_each(|part| entries.extend(&part.entries()[column * shape(part).0..][..shape(part).0]));
    }
    Ok(Matrix::new(rows, columns, entries).into())
}

fn choose(call: &mut Call, by_rows: bool) -> Result<Value, Error> {
    let source = if by_rows { call.value(0)? } else { Value::Matrix(call.matrix(0)?) };
    let array = source.as_array().ok_or_else(|| call.mismatch(0, "a vector or a matrix"))?;
    let chosen = |length| Selection::new(call.raw(1), length, &call.codes[1], call.machine.program);
    let (rows, columns) = if by_rows {
        (chosen(array.rows())?, Selection::all(array.columns()))
    } else {
        (Selection::all(array.rows()), chosen(array.columns())?)
    };
    call.allocate(rows.positions.len(), columns.positions.len())?;
    Ok(source.like(gather(array, &rows, &columns)).masked_if(call.raw(0).is_mask()))
}
