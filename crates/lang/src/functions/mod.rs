//! The standard functions. A new one is one entry in one of these tables.

mod analysis;
mod arrays;
mod linear_algebra;
mod polynomials;
mod scalar;

use crate::Builtin;

pub(crate) const GROUPS: [(&str, &[Builtin]); 6] = [
    ("Entry by entry", scalar::FUNCTIONS),
    ("Build", arrays::BUILDERS),
    ("Reduce", arrays::REDUCTIONS),
    ("Linear algebra", linear_algebra::FUNCTIONS),
    ("Polynomials", polynomials::FUNCTIONS),
    ("Analysis", analysis::FUNCTIONS),
];

pub(crate) fn is_linear_algebra(builtin: &Builtin) -> bool {
    linear_algebra::FUNCTIONS.iter().any(|function| function.signature == builtin.signature)
}
