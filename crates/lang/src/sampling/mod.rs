//! Integrals and minima of a function that may have narrow features.
//!
//! The values of a function can hide a window or a far mode from any grid. The operations that make
//! such a feature cannot: in `abs(x - 1) < h` or `exp(-(x - 1000)^2)`, the arguments of `abs`, `<` and
//! `exp` vary slowly and lead to it. So the evaluator records those arguments as [`signal`]s, a
//! [`survey`] adds samples until no signal can hide anything between them, and the [`quadrature`]
//! or the search for a [`minimum`] starts from these samples.

mod gap;
mod integral;
mod minimum;
mod nested;
mod panels;
mod quadrature;
mod range;
mod signal;
mod survey;

pub use integral::Integral;
pub(crate) use minimum::argmin;
pub use quadrature::Stretch;
pub use range::Range;
pub(crate) use signal::{Kind, Reading, Trace, bell};
