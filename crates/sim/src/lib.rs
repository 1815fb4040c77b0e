//! The simulator: engines for the built-in models, simulation programs and parallel trials.
//!
//! It knows no risk formula. A trial's values depend on the simulation, the seed and the trial's
//! number, and on nothing else: not on threads, batches or which other values are asked for.

mod aliasing;
mod batch;
mod bidiagonal;
mod chi_squared;
mod chi_table;
mod cost;
mod denoising;
mod draws;
mod engine;
mod function;
mod linear;
mod logistic;
mod memory;
mod mixture;
mod monitor;
mod network;
mod null_space;
mod parallel;
mod program;
mod provenance;
mod redrawn;
mod regression;
mod revision;
mod simulation;
mod stored;
mod stream;
mod table;

pub use batch::{Rows, Wanted};
pub use draws::DRAWS;
pub use engine::{Engine, Fidelity, Request};
pub use function::TrialFunction;
pub use monitor::Monitor;
pub use parallel::{Collector, Flow};
pub use program::TrialProgram;
pub use provenance::Provenance;
pub use redrawn::Redraw;
pub use simulation::Simulation;
pub use stream::{Generator, Stream};
