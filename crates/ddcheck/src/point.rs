//! What a closure sees of its claim.

use ddcheck_lang::{Value, is_whole};
use indexmap::IndexMap;
use nalgebra::{DMatrix, DVector};

/// The parameters at one point and size, and the names of the claim's `[setup]`.
///
/// Its methods panic if the name is missing or has another type, as that is a slip in the closure.
#[derive(Debug, Clone, Default)]
pub struct Point(pub(crate) IndexMap<String, Value>);

impl Point {
    #[track_caller]
    fn value(&self, name: &str) -> &Value {
        let Some(value) = self.0.get(name) else { panic!("the claim has no `{name}`, only {:?}", self.0.keys()) };
        value
    }

    /// A number.
    #[track_caller]
    pub fn number(&self, name: &str) -> f64 {
        let Value::Scalar(number) = self.value(name) else { panic!("`{name}` is {}", self.value(name).describe()) };
        *number
    }

    /// A whole number.
    #[track_caller]
    pub fn size(&self, name: &str) -> usize {
        let size = self.number(name);
        assert!(size >= 0.0 && is_whole(size), "`{name}` is {size}, which is not a size");
        size.round() as usize
    }

    /// A copy of a vector.
    #[track_caller]
    pub fn vector(&self, name: &str) -> DVector<f64> {
        let Value::Vector(vector) = self.value(name).clone().into_numbers() else {
            panic!("`{name}` is {}", self.value(name).describe())
        };
        DVector::from_column_slice(vector.entries())
    }

    /// A copy of a matrix.
    #[track_caller]
    pub fn matrix(&self, name: &str) -> DMatrix<f64> {
        let Value::Matrix(matrix) = self.value(name).clone().into_numbers() else {
            panic!("`{name}` is {}", self.value(name).describe())
        };
        DMatrix::from_column_slice(matrix.rows(), matrix.columns(), matrix.entries())
    }
}
