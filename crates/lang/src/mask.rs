//! Masks: arrays of conditions, which select where other arrays count positions.
//!
//! The entries cannot tell the two apart, since a mask that holds everywhere looks like the index 1
//! repeated. So a comparison marks its result, and operations that only move entries keep the mark.

use crate::compile::{Code, Function, Instruction};
use crate::{Error, ErrorKind, Span, Value};

impl Value {
    /// A mask as an ordinary vector or matrix of zeros and ones; any other value as it is.
    #[inline]
    pub fn into_numbers(self) -> Value {
        match self {
            Value::VectorMask(array) => Value::Vector(array),
            Value::MatrixMask(array) => Value::Matrix(array),
            other => other,
        }
    }

    #[inline]
    pub(crate) fn is_mask(&self) -> bool {
        matches!(self, Value::VectorMask(_) | Value::MatrixMask(_))
    }

    /// Whether its entries can join a mask.
    pub(crate) fn fits_a_mask(&self) -> bool {
        self.is_mask() || matches!(self, Value::Scalar(0.0 | 1.0))
    }

    /// Marks an array as a mask, if `is_mask`.
    #[inline]
    pub(crate) fn masked_if(self, is_mask: bool) -> Value {
        match self {
            Value::Vector(array) if is_mask => Value::VectorMask(array),
            Value::Matrix(array) if is_mask => Value::MatrixMask(array),
            other => other,
        }
    }
}

impl Code {
    /// Whether it is written as a condition. A single number carries no mark, so lists and `map` go by this.
    pub(crate) fn is_condition(&self, functions: &[Function]) -> bool {
        match &self.instruction {
            Instruction::Not(_) => true,
            Instruction::Binary(operator, _) => operator.is_condition(),
            Instruction::If(parts) => parts[1..].iter().all(|branch| branch.is_condition(functions)),
            Instruction::Call(callee, _) => {
                matches!(callee.instruction, Instruction::Function(function) if functions[function].is_condition)
            }
            _ => false,
        }
    }
}

/// The positions, from 0, at which a mask holds.
pub(crate) fn positions(mask: &[f64], span: Span) -> Result<Vec<usize>, Error> {
    if mask.iter().any(|entry| entry.is_nan()) {
        return Err(Error::new(span, "this mask compares a value that is not a number").of_kind(ErrorKind::Numerical));
    }
    Ok((0..mask.len()).filter(|&position| mask[position] != 0.0).collect())
}
