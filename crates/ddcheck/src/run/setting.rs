//! The value of one key of a built-in model at a point.

use std::sync::Arc;

use ddcheck_lang::{Context, Stop, Value};
use ddcheck_model::{Function, Key, Kind, Setting};

use super::formula::Formula;
use super::space::Space;
use crate::Point;
use crate::claim::Term;
use crate::error::Fault;

/// A key with its expression.
pub(super) struct Assignment {
    pub key: &'static Key,
    pub term: Term,
    /// A choice has none.
    formula: Option<Arc<Formula>>,
    /// The names that the formula reads.
    inputs: Vec<String>,
}

impl Assignment {
    pub fn new(space: &Space, key: &'static Key, term: &Term) -> Result<Self, Fault> {
        let (before, mut visible) = (space.claim.setup.functions().needed_for(term.uses()), space.visible.clone());
        let mut inputs: Vec<String> = before.inputs_of(term.uses()).into_iter().map(|used| used.name).collect();
        if let Kind::Function(argument) = key.kind {
            inputs.retain(|name| name != argument);
            visible.retain(|name| name != argument);
            visible.push(argument.into());
        }
        let is_choice = matches!(key.kind, Kind::Choice(_));
        let formula = (!is_choice).then(|| Formula::new(before, term, &visible).map(Arc::new)).transpose()?;
        Ok(Self { key, term: term.clone(), formula, inputs })
    }

    pub fn is_choice(&self) -> bool {
        self.formula.is_none()
    }

    pub fn at(&self, point: &Point, context: &mut Context) -> Result<Setting<'_>, Fault> {
        let Some(formula) = &self.formula else { return Ok(Setting::Word(&self.term.text)) };
        match self.key.kind {
            Kind::Function(argument) => self.function(formula.clone(), argument, point).map(Setting::Function),
            Kind::Sizes | Kind::Amounts | Kind::Array => Ok(match formula.value(point, context)?.into_numbers() {
                Value::Vector(array) | Value::Matrix(array) => Setting::Array(array),
                other => Setting::Number(other.as_scalar().unwrap_or(f64::NAN)),
            }),
            _ => formula.number(point, context).map(Setting::Number),
        }
    }

    fn function(&self, formula: Arc<Formula>, argument: &'static str, point: &Point) -> Result<Function, Fault> {
        let read = self.inputs.iter().filter_map(|name| Some((name.clone(), point.0.get(name)?.clone())));
        let constants = Point(read.collect());
        let identity = format!("{} at {constants:?}", self.term.text);
        let apply = move |arguments: Vec<f64>| {
            let (mut point, length) = (constants.clone(), arguments.len());
            point.0.insert(argument.into(), arguments.into());
            match formula.value(&point, &mut Context::default())?.into_numbers() {
                Value::Vector(values) if values.rows() == length => Ok(Arc::unwrap_or_clone(values).into_entries()),
                other => Err(Fault::new(
                    formula.span,
                    format!(
                        "this must give a number for each entry of the vector {argument}, but gives {}",
                        other.describe()
                    ),
                )),
            }
        };
        apply(vec![-0.5, 0.25, 0.5])?;
        Ok(Function::new(identity, move |arguments| {
            let length = arguments.len();
            // An error leaves NaN, so a stop in here would pass for a failed trial, and be stored as one.
            Stop::default().watch(|| apply(arguments)).unwrap_or_else(|_| vec![f64::NAN; length])
        }))
    }
}
