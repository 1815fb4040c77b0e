//! Compiled pieces of a claim, which read their inputs from a point by name.

use std::sync::Arc;

use ddcheck_lang::{Context, Frame, Library, Program, Span, Syntax, Value};

use crate::claim::{Term, TheoryFn};
use crate::error::Fault;
use crate::{Point, language};

/// No name in a claim has a space, so this one hides none.
pub(super) const RESULT: &str = "the result";

pub(super) struct Script {
    pub program: Program,
    inputs: Vec<String>,
}

impl Script {
    pub fn new(syntax: &Syntax, inputs: &[String], library: &Library) -> Result<Self, Fault> {
        Ok(Self { program: Program::compile(syntax, inputs, library)?, inputs: inputs.into() })
    }

    pub fn inputs(&self, point: &Point) -> Vec<Value> {
        self.inputs.iter().map(|name| point.0.get(name).cloned().unwrap_or_default()).collect()
    }

    pub fn run(&self, point: &Point, context: &mut Context) -> Result<Frame, Fault> {
        let mut frame = self.program.frame();
        self.program.run(&mut frame, &self.inputs(point), context)?;
        Ok(frame)
    }

    pub fn assigned(&self) -> impl Iterator<Item = String> {
        self.program.assigned().map(|(name, _)| name.to_owned())
    }
}

/// An expression, after the statements and closures that it needs.
pub(super) struct Formula {
    script: Script,
    functions: Vec<(String, Arc<TheoryFn>)>,
    pub span: Span,
}

impl Formula {
    pub fn new(before: Syntax, term: &Term, inputs: &[String]) -> Result<Self, Fault> {
        let syntax = before.followed_by(Syntax::assignment(RESULT, term.expression.clone()));
        Ok(Self { script: Script::new(&syntax, inputs, &language::THEORY)?, functions: Vec::new(), span: term.span() })
    }

    pub fn after(self, functions: Vec<(String, Arc<TheoryFn>)>) -> Self {
        Self { functions, ..self }
    }

    pub fn value(&self, point: &Point, context: &mut Context) -> Result<Value, Fault> {
        let extended = (!self.functions.is_empty()).then(|| {
            let mut extended = point.clone();
            extended.0.extend(self.functions.iter().map(|(name, function)| (name.clone(), function(point).into())));
            extended
        });
        let frame = self.script.run(extended.as_ref().unwrap_or(point), context)?;
        Ok(self.script.program.value(&frame, RESULT).cloned().unwrap_or_default())
    }

    /// A number, which may be infinite but is never NaN.
    pub fn number(&self, point: &Point, context: &mut Context) -> Result<f64, Fault> {
        match self.value(point, context)? {
            Value::Scalar(number) if number.is_nan() => Err(Fault::new(self.span, "this is not a number (NaN)")
                .with_help("look for 0/0, or the root or logarithm of a negative number".to_string())),
            Value::Scalar(number) => Ok(number),
            other => Err(Fault::new(self.span, format!("expected a number, found {}", other.describe()))),
        }
    }
}

/// The value of an expression without names.
pub(crate) fn constant(term: &Term) -> Result<f64, Fault> {
    Formula::new(Syntax::default(), term, &[])?.number(&Point::default(), &mut Context::default())
}
