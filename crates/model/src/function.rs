//! A function that a claim hands to a model, such as an activation or a kernel.

use std::fmt;
use std::sync::Arc;

type Apply = dyn Fn(Vec<f64>) -> Vec<f64> + Send + Sync;

/// A function of one number, applied to many at once.
#[derive(Clone)]
pub struct Function {
    identity: String,
    apply: Arc<Apply>,
}

impl Function {
    /// Functions with the same `identity` must agree everywhere, since cells share work by it.
    pub fn new(identity: String, apply: impl Fn(Vec<f64>) -> Vec<f64> + Send + Sync + 'static) -> Self {
        Self { identity, apply: Arc::new(apply) }
    }

    /// What tells it from other functions.
    pub fn identity(&self) -> &str {
        &self.identity
    }

    /// The function of each argument; NaN where it fails.
    pub fn apply(&self, arguments: Vec<f64>) -> Vec<f64> {
        (self.apply)(arguments)
    }
}

impl PartialEq for Function {
    fn eq(&self, other: &Self) -> bool {
        self.identity == other.identity
    }
}

impl fmt::Debug for Function {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.identity)
    }
}
