//! The choice between the three ways to run a model.

use std::fmt;

/// How a built-in model is simulated, from the fastest to the plainest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Engine {
    /// A bidiagonal form with the same law, in O(n) or O(1) per trial.
    Structured,
    /// Draws the design and shares one factorisation over a sweep.
    Dense,
    /// Draws data and noise, fits and measures.
    Literal,
}

impl fmt::Display for Engine {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(["structured", "dense", "literal"][*self as usize])
    }
}

/// What a trial's values must have right.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fidelity {
    /// Only their means, so noise may be averaged out.
    Mean,
    /// Their joint law.
    Law,
}

/// What is asked of an engine.
#[derive(Debug, Clone, Copy)]
pub struct Request {
    /// The fastest engine allowed. Where it cannot serve, the next plainer one does.
    pub engine: Engine,
    /// What the values must have right.
    pub fidelity: Fidelity,
    /// One bit for each quantity that may be wanted.
    pub quantities: u64,
}

impl Request {
    /// The fastest allowed engine that can serve a model.
    pub(crate) fn choose(&self, structured_serves: bool, dense_serves: bool) -> Engine {
        match self.engine {
            Engine::Structured if structured_serves => Engine::Structured,
            Engine::Structured | Engine::Dense if dense_serves => Engine::Dense,
            _ => Engine::Literal,
        }
    }
}
