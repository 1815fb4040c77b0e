//! The random functions of the claim language.

use ddcheck_lang::{Builtin, Call, Context, Error, Value};
use ddcheck_linalg::{Cholesky, Matrix, gram, sum_of_squares};
use rand::RngExt;
use rand_distr::{Binomial, StudentT};

use crate::Generator;
use crate::stream::fill_normal;

/// The functions that draw. They need a [`Generator`] as the host of the run.
pub const DRAWS: &[Builtin] = &[
    Builtin::new("randn([n], [d])", "A standard normal number, a vector of n, or an n × d matrix", |call| {
        drawn(call, 0, 2.5, fill_normal)
    }),
    Builtin::new("uniform([n], [d])", "Likewise, uniform on [0, 1)", |call| {
        drawn(call, 0, 1.5, |generator, entries| entries.fill_with(|| generator.random()))
    }),
    Builtin::new("rademacher([n], [d])", "Likewise, −1 or 1", |call| {
        drawn(call, 0, 1.5, |generator, entries| {
            entries.fill_with(|| 2.0 * f64::from(generator.random::<bool>()) - 1.0)
        })
    }),
    Builtin::new("student_t(df, [n], [d])", "Likewise, Student's t with df degrees of freedom, not rescaled", |call| {
        let law = StudentT::new(call.positive(0)?).map_err(|error| call.failure(error))?;
        drawn(call, 1, 15.0, |generator, entries| entries.fill_with(|| generator.sample(law)))
    }),
    Builtin::new("binomial(k, p, [n], [d])", "Likewise, the successes in k attempts of chance p", |call| {
        let law = Binomial::new(call.size(0)? as u64, call.scalar(1)?)
            .map_err(|_| call.mismatch(1, "a chance from 0 to 1"))?;
        drawn(call, 2, 30.0, |generator, entries| entries.fill_with(|| generator.sample(law) as f64))
    }),
    Builtin::new("sphere(d)", "A uniform vector of norm 1", sphere),
    Builtin::new("haar(n, [k])", "A uniform orthogonal n × n matrix, or its first k columns", haar),
    Builtin::new("subset(n, k)", "k distinct indices from 1 to n, in random order", subset),
];

fn generator<'a>(context: &'a mut Context) -> &'a mut Generator {
    context.host.as_mut().and_then(|host| host.downcast_mut()).expect("a program that may draw is run with a generator")
}

fn drawn(
    call: &mut Call,
    from: usize,
    cost: f64,
    fill: impl FnOnce(&mut Generator, &mut [f64]),
) -> Result<Value, Error> {
    let value = call.filled(from, |context, entries| fill(generator(context), entries))?;
    call.charge(cost * value.entries().len() as f64)?;
    Ok(value)
}

fn sphere(call: &mut Call) -> Result<Value, Error> {
    call.positive(0)?;
    drawn(call, 0, 3.0, |generator, entries| {
        fill_normal(generator, entries);
        let scale = sum_of_squares(entries).sqrt().recip();
        entries.iter_mut().for_each(|entry| *entry *= scale);
    })
}

fn haar(call: &mut Call) -> Result<Value, Error> {
    let (rows, last) = (call.size(0)?, call.count() - 1);
    let columns = call.size(last)?;
    if columns > rows || columns == 0 {
        return Err(call.mismatch(last, "at least one column, and no more columns than rows"));
    }
    call.allocate(rows, columns)?;
    call.charge(rows as f64 * columns as f64 * (5.0 + columns as f64 / 10.0))?;
    let mut frame = Matrix::zeros(rows, columns);
    // The orthogonal factor is independent of the triangular one, so a draw that is too
    // ill-conditioned can be replaced without changing its law. A second pass removes round-off.
    let mut passes = 0;
    while passes < 2 {
        if passes == 0 {
            fill_normal(generator(call.context()), frame.entries_mut());
        }
        let factor = Cholesky::if_conditioned(gram(frame.view()), 1e13);
        passes = factor.map_or(0, |(factor, _)| {
            factor.whiten_rows(&mut frame);
            passes + 1
        });
    }
    Ok(frame.into())
}

fn subset(call: &mut Call) -> Result<Value, Error> {
    let (size, count) = (call.size(0)?, call.size(1)?);
    if count > size {
        return Err(call.mismatch(1, &format!("at most {size}")));
    }
    call.allocate(count, 1)?;
    call.charge(10.0 * count as f64)?;
    let indices = rand::seq::index::sample(generator(call.context()), size, count);
    Ok(indices.into_iter().map(|index| index as f64 + 1.0).collect::<Vec<_>>().into())
}
