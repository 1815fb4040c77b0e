//! The solvers as functions of the claim language.

use ddcheck_lang::{Builtin, Call, Error, Value};
use nalgebra::{DMatrix, DVector};

use crate::flow::Flow;
use crate::logistic::{LARGEST_SIGNAL, Teacher};
use crate::marchenko_pastur::marchenko_pastur_mean;
use crate::spectrum::{self, Group, MayWork, Prediction, Problem, Unsolvable};
use crate::sphere;
use crate::table::Table;

const MAX_DEGREE: usize = 2000;
/// The solvers form fourth powers of the entries of a table.
const LARGEST_ENTRY: f64 = 1e70;

/// The functions that only a theory may call.
pub const FUNCTIONS: &[Builtin] = &[
    Builtin::new(
        "mp_integral(f, c)",
        "The mean of f over the Marchenko-Pastur law of XᵀX/n at c = d/n, the atom at zero included",
        |call| {
            let ratio = call.positive(1)?;
            Ok(marchenko_pastur_mean(call, ratio)?.into())
        },
    ),
    Builtin::new(
        "spectrum(s, m, v)",
        "The matrix G that the solvers below take: a row for each eigenvalue s of the covariance, with its \
         multiplicity m and the variance v of the target in that eigenspace. A number stands for a constant vector. \
         The model cannot see a row with s = 0. If round-off has made some of s or v negative, entries of that size count as 0",
        table_of_groups,
    ),
    Builtin::new(
        "spectral_risk(G, n, λ, σ², [p], [t])",
        "The excess risk of ridge λ on the mean loss, at large sizes; λ may be 0 or negative. p is a number of random \
         projections (`inf`), and t the trace of a flat tail beyond G (0). It is infinite at a pole",
        |call| spectral(call, |fit| fit.bias + fit.variance),
    ),
    Builtin::new("spectral_bias(G, n, λ, σ², [p], [t])", "That risk without label noise", |call| {
        spectral(call, |fit| fit.bias)
    }),
    Builtin::new("spectral_variance(G, n, λ, σ², [p], [t])", "What label noise adds to it", |call| {
        spectral(call, |fit| fit.variance)
    }),
    Builtin::new(
        "spectral_ensemble_bias(G, n, λ, σ², [p], [t])",
        "The squared error of the predictor averaged over inputs, features and noise",
        |call| spectral(call, |fit| fit.ensemble_bias),
    ),
    Builtin::new("spectral_train_error(G, n, λ, σ², [p], [t])", "The mean squared residual", |call| {
        spectral(call, |fit| fit.train_error)
    }),
    Builtin::new("spectral_squared_norm(G, n, λ, σ², [p], [t])", "The squared norm of the coefficients", |call| {
        spectral(call, |fit| fit.squared_norm)
    }),
    Builtin::new(
        "effective_ridge(s, n, λ)",
        "The κ with κ − λ = (κ/n)·Σ sᵢ/(sᵢ + κ), for the eigenvalues s of a covariance (or the matrix itself) and a \
         ridge λ on the mean loss",
        effective_ridge,
    ),
    Builtin::new(
        "flow_risk(G, n, t, σ²)",
        "The excess risk of gradient flow from zero on half the mean loss after a time t, at large sizes",
        |call| flow(call, |flow, may_work| flow.risk(may_work)),
    ),
    Builtin::new("flow_train_error(G, n, t, σ²)", "Its mean squared residual", |call| {
        flow(call, |flow, may_work| flow.train_error(may_work))
    }),
    Builtin::new(
        "sphere_coefficients(f, d, L)",
        "E f(ρ)Pₗ(ρ) for the degrees l = 0, …, L, where ρ is the cosine of two uniform points of the sphere in d \
         dimensions and Pₗ(1) = 1. These are the eigenvalues of the kernel f; one that is lost in round-off is 0",
        |call| {
            let (dimension, degree) = sphere_sizes(call, 1)?;
            Ok(sphere::coefficients(call, dimension, degree)?.into())
        },
    ),
    Builtin::new("sphere_multiplicities(d, L)", "Their multiplicities", |call| {
        let (dimension, degree) = sphere_sizes(call, 0)?;
        Ok((0..=degree).map(|degree| sphere::multiplicity(dimension, degree)).collect::<Vec<_>>().into())
    }),
    Builtin::new(
        "omniscient_error(X, y, n, λ)",
        "The test error of ridge λ > 0, without intercept, on n rows of a table, if the table were a Gaussian population",
        |call| table(call, |table, samples, penalty, _| table.omniscient(samples, penalty)),
    ),
    Builtin::new("finite_table_error(X, y, n, λ)", "The same, allowing for a finite table", |call| {
        table(call, |table, samples, penalty, _| table.finite(samples, penalty))
    }),
    Builtin::new("row_wise_error(X, y, n, λ)", "The same, allowing also for each row's leverage", |call| {
        table(call, Table::row_wise)
    }),
    Builtin::new(
        "separability_threshold(s, h)",
        "The d/n above which Gaussian inputs with logistic labels are separable, for a visible signal of norm s and a \
         hidden one of norm h",
        |call| Ok(teacher(call, 0, 5e5)?.threshold().into()),
    ),
    Builtin::new("logistic_margin(c, s, h)", "The maximum margin at c = d/n, for a classifier of norm 1", |call| {
        Ok(teacher(call, 1, 5e6)?.margin(call.positive(0)?).into())
    }),
    Builtin::new(
        "logistic_error(c, s, h)",
        "The test error of maximum likelihood below the threshold, and of the maximum margin above it",
        |call| {
            let error = teacher(call, 1, 5e7)?.error(call.positive(0)?);
            solved(call, error)
        },
    ),
];

fn solved(call: &Call, result: Result<f64, Unsolvable>) -> Result<Value, Error> {
    result.map(Value::Scalar).map_err(|why| call.failure(why))
}

fn is_amount(value: &f64) -> bool {
    (0.0..f64::INFINITY).contains(value)
}

fn amount(call: &Call, index: usize) -> Result<f64, Error> {
    Some(call.scalar(index)?).filter(is_amount).ok_or_else(|| call.mismatch(index, "a finite number, zero or more"))
}

fn ridge(call: &Call, index: usize) -> Result<f64, Error> {
    Some(call.scalar(index)?).filter(|ridge| ridge.is_finite()).ok_or_else(|| call.mismatch(index, "a finite ridge"))
}

fn table_of_groups(call: &mut Call) -> Result<Value, Error> {
    let columns = [call.value(0)?, call.value(1)?, call.value(2)?];
    let rows = columns.iter().map(|column| column.entries().len()).fold(1, usize::max);
    for (index, column) in columns.iter().enumerate() {
        if matches!(column, Value::Matrix(_)) || ![1, rows].contains(&column.entries().len()) {
            return Err(call.mismatch(index, &format!("a number or a vector of length {rows}")));
        }
    }
    call.allocate(rows, 3)?;
    let entries = columns.iter().flat_map(|column| column.entries().iter().cycle().take(rows));
    let mut entries: Vec<f64> = entries.copied().collect();
    spectrum::clear_round_off(&mut entries[..rows]);
    spectrum::clear_round_off(&mut entries[2 * rows..]);
    Ok(Value::matrix(rows, 3, entries))
}

/// Charges `work` nanoseconds for each group.
fn groups(call: &mut Call, work: f64) -> Result<Vec<Group>, Error> {
    let table = call.matrix(0)?;
    if table.columns() != 3 || !table.entries().iter().all(is_amount) {
        return Err(call.mismatch(0, "the result of `spectrum(s, m, v)`, with finite entries of zero or more"));
    }
    call.charge(work * (table.rows() + 4) as f64)?;
    let group = |row| Group { eigenvalue: table[(row, 0)], count: table[(row, 1)], energy: table[(row, 2)] };
    Ok((0..table.rows()).map(group).collect())
}

fn spectral(call: &mut Call, pick: fn(Prediction) -> f64) -> Result<Value, Error> {
    let groups = &groups(call, 150.0)?;
    let width = if call.count() > 4 && call.scalar(4)? != f64::INFINITY { call.positive(4)? } else { f64::INFINITY };
    let tail = if call.count() > 5 { amount(call, 5)? } else { 0.0 };
    let (samples, ridge, noise_variance) = (call.positive(1)?, ridge(call, 2)?, amount(call, 3)?);
    solved(call, Problem { groups, tail, samples, width, ridge, noise_variance }.predict().map(pick))
}

fn effective_ridge(call: &mut Call) -> Result<Value, Error> {
    let (samples, ridge) = (call.positive(1)?, ridge(call, 2)?);
    let mut eigenvalues = match call.value(0)? {
        Value::Matrix(matrix)
            if matrix.is_symmetric(1e-10) && matrix.entries().iter().all(|entry| entry.is_finite()) =>
        {
            call.charge((matrix.rows() as f64).powi(3))?;
            let values = call.metered(|may_work| spectrum::eigenvalues(matrix.rows(), matrix.entries(), may_work))?;
            values.map_err(|why| call.failure(why))?
        }
        Value::Vector(vector) => vector.entries().to_vec(),
        _ => return Err(call.mismatch(0, "a vector of eigenvalues or a symmetric matrix")),
    };
    spectrum::clear_round_off(&mut eigenvalues);
    if !eigenvalues.iter().all(is_amount) {
        return Err(call.mismatch(0, "finite eigenvalues of zero or more"));
    }
    call.charge(150.0 * eigenvalues.len() as f64)?;
    let groups: &Vec<Group> =
        &eigenvalues.iter().map(|&eigenvalue| Group { eigenvalue, count: 1.0, energy: 0.0 }).collect();
    let problem = Problem { groups, tail: 0.0, samples, width: f64::INFINITY, ridge, noise_variance: 0.0 };
    solved(call, problem.predict().map(|fit| fit.effective_ridge))
}

fn flow(call: &mut Call, pick: fn(Flow, MayWork) -> Result<f64, Unsolvable>) -> Result<Value, Error> {
    let groups = &groups(call, 300.0)?;
    let flow = Flow { groups, samples: call.positive(1)?, time: amount(call, 2)?, noise_variance: amount(call, 3)? };
    let result = call.metered(|may_work| pick(flow, may_work))?;
    solved(call, result)
}

fn sphere_sizes(call: &mut Call, first: usize) -> Result<(f64, usize), Error> {
    let (dimension, degree) = (call.scalar(first)?, call.size(first + 1)?);
    if !(2.0..f64::INFINITY).contains(&dimension) {
        return Err(call.mismatch(first, "a dimension of 2 or more"));
    }
    if degree > MAX_DEGREE {
        return Err(call.mismatch(first + 1, &format!("a degree of at most {MAX_DEGREE}")));
    }
    call.charge((degree as f64 + 24.0).powi(2))?;
    Ok((dimension, degree))
}

fn table(call: &mut Call, predict: fn(&Table, f64, f64, MayWork) -> Result<f64, Unsolvable>) -> Result<Value, Error> {
    let (x, y, samples, ridge) = (call.matrix(0)?, call.vector(1)?, call.positive(2)?, call.positive(3)?);
    if y.rows() != x.rows() || x.columns() == 0 {
        return Err(call.mismatch(1, &format!("a vector of length {}, for a table with columns", x.rows())));
    }
    if samples >= x.rows() as f64 {
        return Err(call.mismatch(2, &format!("fewer than the table's {} rows", x.rows())));
    }
    if !x.entries().iter().chain(y.entries()).all(|entry| entry.abs() < LARGEST_ENTRY) {
        return Err(call.failure(format!("the table holds a value that is not finite, or is past {LARGEST_ENTRY:e}")));
    }
    let (entries, short) = (x.entries().len() as f64, x.rows().min(x.columns()) as f64);
    call.charge(entries * (4.0 + short / 20.0) + 2.0 * short.powi(3))?;
    let features = DMatrix::from_column_slice(x.rows(), x.columns(), x.entries());
    let labels = DVector::from_column_slice(y.entries());
    let penalty = ridge * samples;
    let error = call
        .metered(|may_work| predict(&Table::new(features, labels, penalty, may_work)?, samples, penalty, may_work))?;
    solved(call, error)
}

fn teacher(call: &mut Call, first: usize, work: f64) -> Result<Teacher, Error> {
    call.charge(work)?;
    let norm = |index| match amount(call, index)? {
        norm if norm <= LARGEST_SIGNAL => Ok(norm),
        _ => Err(call.mismatch(index, &format!("a norm of at most {LARGEST_SIGNAL}"))),
    };
    Ok(Teacher::new(norm(first)?, norm(first + 1)?))
}
