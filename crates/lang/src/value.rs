//! Scalars, vectors and matrices.

use std::sync::Arc;

use ddcheck_linalg::Matrix;

/// The most entries that one array may hold (1 GiB).
pub const MAX_ENTRIES: usize = 1 << 27;

/// What an expression evaluates to. Arrays are shared, and copied only when changed.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum Value {
    /// A number.
    Scalar(f64),
    /// A vector, held as one column; it stands on either side of `@`.
    Vector(Arc<Matrix>),
    /// A matrix.
    Matrix(Arc<Matrix>),
    /// A vector that a comparison gave. As an index it selects; elsewhere it is zeros and ones.
    VectorMask(Arc<Matrix>),
    /// Likewise, a matrix.
    MatrixMask(Arc<Matrix>),
    /// A function of the running program, on its way to another function.
    Function(usize),
    /// A name whose assignment has not run.
    #[default]
    Unset,
}

/// Whether `size` is whole, up to the round-off in a product such as `0.07 * 100`.
pub fn is_whole(size: f64) -> bool {
    // A relative allowance alone would swallow the fraction of a large number.
    let allowance = (1e-12 * size.abs().max(1.0)).min(1e-9 + 4.0 * f64::EPSILON * size.abs()).min(0.01);
    (size - size.round()).abs() <= allowance
}

impl Value {
    /// A matrix from its entries, column by column.
    pub fn matrix(rows: usize, columns: usize, entries: Vec<f64>) -> Self {
        Matrix::new(rows, columns, entries).into()
    }

    /// The number, if this is one.
    pub fn as_scalar(&self) -> Option<f64> {
        match self {
            Value::Scalar(number) => Some(*number),
            _ => None,
        }
    }

    /// All numbers in storage order; none for a function.
    pub fn entries(&self) -> &[f64] {
        match self {
            Value::Scalar(number) => std::slice::from_ref(number),
            Value::Vector(array) | Value::Matrix(array) | Value::VectorMask(array) | Value::MatrixMask(array) => {
                array.entries()
            }
            Value::Function(_) | Value::Unset => &[],
        }
    }

    /// The shape in words, for messages.
    pub fn describe(&self) -> String {
        match self {
            Value::Scalar(_) => "a number".into(),
            Value::Vector(vector) => format!("a vector of length {}", vector.rows()),
            Value::Matrix(matrix) => format!("a {} × {} matrix", matrix.rows(), matrix.columns()),
            Value::VectorMask(_) | Value::MatrixMask(_) => self.clone().into_numbers().describe(),
            Value::Function(_) => "a function".into(),
            Value::Unset => "no value".into(),
        }
    }

    pub(crate) fn as_array(&self) -> Option<&Matrix> {
        self.shared_array().map(Arc::as_ref)
    }

    #[inline]
    pub(crate) fn shared_array(&self) -> Option<&Arc<Matrix>> {
        match self {
            Value::Vector(array) | Value::Matrix(array) | Value::VectorMask(array) | Value::MatrixMask(array) => {
                Some(array)
            }
            _ => None,
        }
    }

    /// `array` as a vector if this is a vector, else as a matrix.
    pub(crate) fn like(&self, array: Matrix) -> Value {
        if matches!(self, Value::Vector(_)) { Value::Vector(array.into()) } else { array.into() }
    }

    /// Applies `function` to each entry, in place when nothing else holds the array.
    #[inline]
    pub(crate) fn map(self, function: impl Fn(f64) -> f64) -> Value {
        if let Value::Scalar(number) = self {
            return Value::Scalar(function(number));
        }
        let mut result = self.into_numbers();
        if let Value::Vector(array) | Value::Matrix(array) = &mut result {
            Arc::make_mut(array).entries_mut().iter_mut().for_each(|entry| *entry = function(*entry))
        }
        result
    }

    /// Combines entry by entry; only scalars broadcast. A mismatch is described in words.
    #[inline]
    pub(crate) fn zip(self, other: Value, function: impl Fn(f64, f64) -> f64) -> Result<Value, String> {
        if let (Value::Scalar(x), Value::Scalar(y)) = (&self, &other) {
            return Ok(Value::Scalar(function(*x, *y)));
        }
        let pair = |mut left: Arc<Matrix>, right: &Matrix| {
            Arc::make_mut(&mut left)
                .entries_mut()
                .iter_mut()
                .zip(right.entries())
                .for_each(|(x, &y)| *x = function(*x, y));
            left
        };
        let shape = |array: &Matrix| (array.rows(), array.columns());
        Ok(match (self.into_numbers(), other.into_numbers()) {
            (Value::Scalar(x), right) => right.map(|y| function(x, y)),
            (left, Value::Scalar(y)) => left.map(|x| function(x, y)),
            (Value::Vector(left), Value::Vector(right)) if shape(&left) == shape(&right) => {
                Value::Vector(pair(left, &right))
            }
            (Value::Matrix(left), Value::Matrix(right)) if shape(&left) == shape(&right) => {
                Value::Matrix(pair(left, &right))
            }
            (left, right) => return Err(format!("{} and {}", left.describe(), right.describe())),
        })
    }
}

impl From<f64> for Value {
    fn from(number: f64) -> Self {
        Value::Scalar(number)
    }
}

impl From<Vec<f64>> for Value {
    fn from(entries: Vec<f64>) -> Self {
        Value::Vector(Matrix::from_column(entries).into())
    }
}

impl From<Matrix> for Value {
    fn from(matrix: Matrix) -> Self {
        Value::Matrix(matrix.into())
    }
}
