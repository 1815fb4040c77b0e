//! Analytic results that need a solver, as functions of the claim language.
//!
//! Closed forms live in `formulas/`. Nothing here is random, and no factorisation is shared with
//! the simulator. A solver that does not converge gives an error, never a number.

mod flow;
mod functions;
mod logistic;
mod marchenko_pastur;
mod orthogonal;
mod quadrature;
mod spectrum;
mod sphere;
mod table;

pub use functions::FUNCTIONS;
pub use spectrum::{Group, Prediction, Problem, Unsolvable};
