//! Polynomial bases, and the rule that integrates them.

use std::num::NonZeroUsize;

use ddcheck_linalg::{Matrix, polynomials};
use gauss_quad::GaussLegendre;

use crate::{Builtin, Call, Error, Value};

pub(super) const FUNCTIONS: &[Builtin] = &[
    Builtin::new(
        "legendre(x, p)",
        "A row for each entry of x, with the Legendre polynomials of degrees 0 to p − 1; each is 1 at 1",
        |call| basis(call, polynomials::legendre),
    ),
    Builtin::new("chebyshev(x, p)", "Likewise, Chebyshev polynomials of the first kind", |call| {
        basis(call, polynomials::chebyshev)
    }),
    Builtin::new("monomials(x, p)", "Likewise, the powers of x", |call| basis(call, polynomials::monomials)),
    Builtin::new("gauss_nodes(n)", "The nodes of the Gauss-Legendre rule on [−1, 1], ascending", |call| {
        rule(call, |(node, _)| node)
    }),
    Builtin::new("gauss_weights(n)", "Their weights, which sum to 2", |call| rule(call, |(_, weight)| weight)),
];

fn basis(call: &mut Call, build: fn(&[f64], usize) -> Matrix) -> Result<Value, Error> {
    let (nodes, columns) = (call.value(0)?, call.size(1)?);
    if matches!(nodes, Value::Matrix(_)) {
        return Err(call.mismatch(0, "a number or a vector"));
    }
    call.allocate(nodes.entries().len(), columns)?;
    call.charge(2.0 * (nodes.entries().len() * columns) as f64)?;
    Ok(build(nodes.entries(), columns).into())
}

fn rule(call: &mut Call, pick: fn((f64, f64)) -> f64) -> Result<Value, Error> {
    let count = NonZeroUsize::new(call.size(0)?).ok_or_else(|| call.mismatch(0, "at least one node"))?;
    call.allocate(count.get(), 2)?;
    call.charge(200.0 * count.get() as f64)?;
    let mut pairs = GaussLegendre::new(count).as_node_weight_pairs().to_vec();
    pairs.sort_by(|left, right| left.0.total_cmp(&right.0));
    Ok(pairs.into_iter().map(pick).collect::<Vec<_>>().into())
}
