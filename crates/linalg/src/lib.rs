//! Dense kernels of ddcheck: fast on the usual input, right on the rest.
//!
//! Every solver tries a Cholesky route first, estimates how many digits that cost, and falls back
//! to the singular value decomposition. All kernels are sequential, since trials run in parallel,
//! and none is generic, so faer is compiled once, here.

mod cholesky;
mod inverse_gram;
mod lanczos;
mod lasso;
mod lasso_active_set;
mod least_squares;
mod margin;
mod matrix;
pub mod polynomials;
mod product;
mod resolvent;
pub mod single;
mod spectral;
mod square;
mod tile;
mod tiled;
mod tridiagonal;

pub use cholesky::Cholesky;
pub use inverse_gram::InverseGram;
pub use lanczos::top_eigenvalue;
pub use lasso::lasso;
pub use least_squares::{Solution, least_squares, ridge_operator};
pub use margin::max_margin;
pub use matrix::{Matrix, View, dot, sum_of_squares};
pub use product::{
    add_gram, add_product, add_symmetric_part, apply, gram, product, small_gram, symmetric_product, times_upper,
};
pub use resolvent::{Resolvent, Traces};
pub use spectral::{Svd, singular_values, spectral_norm, symmetric_eigen, symmetric_eigenvalues};
pub use square::{log_determinant, solve, solve_lower};
pub use tridiagonal::tridiagonal_eigenvalues;

/// Runs a loop with the widest vector instructions of this processor. Only code that is inlined
/// into `work` gains.
#[inline(always)]
pub fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    pulp::Arch::new().dispatch(work)
}

/// Why a factorisation gave no answer.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The input holds an infinity or NaN.
    #[error("the matrix holds a value that is not finite")]
    NotFinite,
    /// A square system has no unique solution in double precision.
    #[error("the matrix is singular to working precision; `lstsq` gives the minimum-norm solution")]
    Singular,
    /// An iteration ran out of steps.
    #[error("the iteration did not converge")]
    NoConvergence,
}
