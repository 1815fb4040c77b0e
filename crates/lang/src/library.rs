//! The table of functions, and what a function sees of its call.

use ddcheck_linalg::Matrix;

use crate::compile::Code;
use crate::evaluate::{Machine, whole};
use crate::sampling::{Reading, Trace};
use crate::{Context, Error, ErrorKind, Span, Value, functions};

#[derive(Debug, Clone, Copy)]
pub(crate) enum Body {
    /// The function, and what a survey follows of its argument.
    Elementwise(fn(f64) -> f64, &'static [Reading]),
    General(fn(&mut Call) -> Result<Value, Error>),
}

/// A function of the language, with its line in the reference.
#[derive(Debug, Clone, Copy)]
pub struct Builtin {
    /// As in `ones(n, [d])`: brackets mark an optional argument and `...` any number more.
    pub signature: &'static str,
    /// What it returns.
    pub summary: &'static str,
    pub(crate) body: Body,
}

impl Builtin {
    /// A function that is called only with as many arguments as `signature` allows.
    pub const fn new(
        signature: &'static str,
        summary: &'static str,
        body: fn(&mut Call) -> Result<Value, Error>,
    ) -> Self {
        Self { signature, summary, body: Body::General(body) }
    }

    pub(crate) const fn elementwise(
        signature: &'static str,
        summary: &'static str,
        body: fn(f64) -> f64,
        readings: &'static [Reading],
    ) -> Self {
        Self { signature, summary, body: Body::Elementwise(body, readings) }
    }

    /// The name in the signature.
    pub fn name(&self) -> &'static str {
        self.signature.split('(').next().unwrap_or_default()
    }

    pub(crate) fn accepts(&self, count: usize) -> bool {
        let listed = self.signature.split(',').count();
        let open_ended = self.signature.contains("...");
        let required = listed - self.signature.matches('[').count() - usize::from(open_ended);
        count >= required && (open_ended || count <= listed)
    }
}

/// The functions that a program may call, under headings.
#[derive(Debug, Clone)]
pub struct Library {
    groups: Vec<(&'static str, &'static [Builtin])>,
    refused: Vec<(&'static str, &'static str)>,
}

impl Library {
    /// Everything that is neither random nor part of a theory.
    pub fn standard() -> Self {
        Self { groups: functions::GROUPS.to_vec(), refused: Vec::new() }
    }

    /// Adds a group of functions.
    pub fn with(mut self, heading: &'static str, builtins: &'static [Builtin]) -> Self {
        self.groups.push((heading, builtins));
        self
    }

    /// Makes a call to one of `builtins` an error that reads "`name` {reason}".
    pub fn refusing(mut self, builtins: &[Builtin], reason: &'static str) -> Self {
        self.refused.extend(builtins.iter().map(|builtin| (builtin.name(), reason)));
        self
    }

    /// The headings with their functions.
    pub fn groups(&self) -> &[(&'static str, &'static [Builtin])] {
        &self.groups
    }

    pub(crate) fn builtins(&self) -> Vec<Builtin> {
        self.groups.iter().flat_map(|(_, builtins)| *builtins).copied().collect()
    }

    pub(crate) fn find(&self, name: &str) -> Option<Builtin> {
        let named = |builtin: &&Builtin| builtin.signature.strip_prefix(name).is_some_and(|rest| rest.starts_with('('));
        self.groups.iter().flat_map(|(_, builtins)| *builtins).find(named).copied()
    }

    pub(crate) fn refusal(&self, name: &str) -> Option<&'static str> {
        self.refused.iter().find(|(refused, _)| *refused == name).map(|(_, reason)| *reason)
    }

    pub(crate) fn constant(name: &str) -> Option<f64> {
        match name {
            "pi" | "π" => Some(std::f64::consts::PI),
            "inf" => Some(f64::INFINITY),
            _ => None,
        }
    }
}

/// One call of a [`Builtin`]. Its accessors check an argument and underline it when it is wrong.
pub struct Call<'a, 'm, 'host> {
    pub(crate) machine: &'a mut Machine<'m, 'host>,
    pub(crate) first: usize,
    pub(crate) codes: &'a [Code],
    pub(crate) span: Span,
}

impl<'host> Call<'_, '_, 'host> {
    /// The number of arguments.
    pub fn count(&self) -> usize {
        self.codes.len()
    }

    /// The context of the run.
    pub fn context(&mut self) -> &mut Context<'host> {
        self.machine.context
    }

    /// Accounts for work, in nominal nanoseconds, before it is done.
    pub fn charge(&mut self, work: f64) -> Result<(), Error> {
        self.machine.context.charge(work, self.span)
    }

    /// Runs a solver that announces each piece of its work, and gives up when told `false`.
    pub fn metered<T>(&mut self, solver: impl FnOnce(&mut dyn FnMut(f64) -> bool) -> T) -> Result<T, Error> {
        let mut refusal = None;
        let result = solver(&mut |work| self.charge(work).map_err(|error| refusal = Some(error)).is_ok());
        refusal.map_or(Ok(result), Err)
    }

    /// Records signals, if a survey is sampling the function that makes this call.
    #[inline]
    pub(crate) fn watch(&mut self, record: impl FnOnce(&mut Trace, Span)) {
        if let Some(trace) = &mut self.machine.trace {
            record(trace, self.span);
        }
    }

    /// Hides the steps of an iteration from an integral around this call, which would follow each of them.
    #[inline]
    pub fn unwatched<T>(&mut self, iterate: impl FnOnce(&mut Self) -> T) -> T {
        let trace = self.machine.trace.take();
        let result = iterate(self);
        self.machine.trace = trace;
        result
    }

    /// Accounts for an array before it is made.
    pub fn allocate(&mut self, rows: usize, columns: usize) -> Result<(), Error> {
        self.machine.context.allocate(rows, columns, self.span)
    }

    /// A failure on these particular numbers.
    pub fn failure(&self, message: impl ToString) -> Error {
        Error::new(self.span, message.to_string()).of_kind(ErrorKind::Numerical)
    }

    /// "expected {wanted}, found …", at one argument.
    pub fn mismatch(&self, index: usize, wanted: &str) -> Error {
        let found = self.raw(index).as_scalar().map_or_else(|| self.raw(index).describe(), |number| number.to_string());
        Error::new(self.codes[index].span, format!("expected {wanted}, found {found}"))
    }

    pub(crate) fn raw(&self, index: usize) -> &Value {
        &self.machine.frame.stack[self.first + index]
    }

    /// An argument that is a number or an array; a mask gives its zeros and ones.
    pub fn value(&self, index: usize) -> Result<Value, Error> {
        match self.raw(index) {
            Value::Function(_) => Err(self.mismatch(index, "a number or an array")),
            value => Ok(value.clone().into_numbers()),
        }
    }

    /// An argument that is a number.
    pub fn scalar(&self, index: usize) -> Result<f64, Error> {
        self.raw(index).as_scalar().ok_or_else(|| self.mismatch(index, "a number"))
    }

    /// An argument that is a positive, finite number.
    pub fn positive(&self, index: usize) -> Result<f64, Error> {
        Some(self.scalar(index)?)
            .filter(|number| *number > 0.0 && number.is_finite())
            .ok_or_else(|| self.mismatch(index, "a positive number"))
    }

    /// An argument that is a whole number, zero or more.
    pub fn size(&self, index: usize) -> Result<usize, Error> {
        usize::try_from(whole(self.scalar(index)?, self.codes[index].span)?)
            .map_err(|_| self.mismatch(index, "a size of zero or more"))
    }

    /// An argument that is a vector.
    pub fn vector(&self, index: usize) -> Result<std::sync::Arc<Matrix>, Error> {
        match self.raw(index) {
            Value::Vector(vector) | Value::VectorMask(vector) => Ok(vector.clone()),
            _ => Err(self.mismatch(index, "a vector")),
        }
    }

    /// An argument that is a matrix.
    pub fn matrix(&self, index: usize) -> Result<std::sync::Arc<Matrix>, Error> {
        match self.raw(index) {
            Value::Matrix(matrix) | Value::MatrixMask(matrix) => Ok(matrix.clone()),
            _ => Err(self.mismatch(index, "a matrix")),
        }
    }

    /// Calls an argument that is a function from numbers to numbers.
    pub fn evaluate(&mut self, index: usize, x: f64) -> Result<f64, Error> {
        let &Value::Function(function) = self.raw(index) else {
            return Err(self.mismatch(index, "a function, such as `x -> x^2`"));
        };
        let (span, first) = (self.codes[index].span, self.machine.frame.stack.len());
        self.machine.frame.stack.push(Value::Scalar(x));
        let result = self.machine.call(function, first, span);
        // A survey goes on after a failure, which may have left arguments behind.
        self.machine.frame.stack.truncate(first);
        let result = result?;
        result.as_scalar().ok_or_else(|| {
            Error::new(span, format!("this function must give a number, but gives {}", result.describe()))
        })
    }

    /// A number, a vector or a matrix, as the zero to two sizes from argument `from` on demand,
    /// with entries set by `fill`.
    pub fn filled(&mut self, from: usize, fill: impl FnOnce(&mut Context, &mut [f64])) -> Result<Value, Error> {
        let sizes = self.count() - from;
        if sizes == 0 {
            let mut number = [0.0];
            fill(self.context(), &mut number);
            return Ok(number[0].into());
        }
        let (rows, columns) = (self.size(from)?, if sizes == 2 { self.size(from + 1)? } else { 1 });
        self.allocate(rows, columns)?;
        let mut array = Matrix::zeros(rows, columns);
        fill(self.context(), array.entries_mut());
        Ok(if sizes == 2 { array.into() } else { Value::Vector(array.into()) })
    }
}
