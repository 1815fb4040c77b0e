//! Reads a quantity, or an expression in several, from a trial's values.

use ddcheck_lang::{Context, Frame, Span, Syntax, Value};

use super::formula::{Formula, RESULT, Script};
use super::space::Space;
use crate::claim::{Term, unknown};
use crate::error::Fault;
use crate::{Point, language};

pub(super) struct Quantity {
    /// The positions, among a trial's values, of those that it reads.
    pub columns: Vec<usize>,
    /// Whether its mean follows from their means.
    pub is_linear: bool,
    /// For an expression: a script on those values and then on the constants.
    computed: Option<(Script, Vec<Formula>)>,
    span: Span,
}

impl Quantity {
    /// Names among `simulated` are a trial's values; the others are constants among `others`.
    pub fn new(space: &Space, term: &Term, simulated: &[Option<&str>], others: &[String]) -> Result<Self, Fault> {
        let mut names: Vec<String> = term.uses().into_iter().map(|used| used.name).collect();
        names.dedup();
        let column = |name: &str| simulated.iter().position(|quantity| *quantity == Some(name));
        let (random, fixed): (Vec<String>, Vec<String>) = names.into_iter().partition(|name| column(name).is_some());
        let fixed: Vec<String> = fixed.into_iter().filter(|name| others.contains(name)).collect();
        let computed = if term.expression.as_name().is_some() && !random.is_empty() {
            None
        } else {
            let syntax = Syntax::assignment(RESULT, term.expression.clone());
            let offered: Vec<String> =
                simulated.iter().flatten().map(|name| name.to_string()).chain(others.iter().cloned()).collect();
            Script::new(&syntax, &offered, &language::THEORY)?;
            let constants =
                fixed.iter().map(|name| space.formula(&Term::name(name, term.span()))).collect::<Result<_, _>>()?;
            Some((Script::new(&syntax, &[&random[..], &fixed].concat(), &language::THEORY)?, constants))
        };
        let is_linear = term.expression.is_linear_in(&|name| column(name).is_some());
        Ok(Self {
            columns: random.iter().filter_map(|name| column(name)).collect(),
            is_linear,
            computed,
            span: term.span(),
        })
    }

    /// What a check measures. It may not use the theory, and must use the simulation.
    pub fn measured(space: &Space, term: &Term, simulated: &[String]) -> Result<Self, Fault> {
        let known: Vec<&str> = simulated.iter().map(String::as_str).collect();
        if let Some(name) = term.expression.as_name().filter(|name| !known.contains(name)) {
            let fault = match known[..] {
                [] => term.fault(format!("the simulation assigns no number called `{name}`")),
                _ => unknown("simulated quantity", name, term.span(), &known),
            };
            return Err(fault);
        }
        let quantity = Self::new(space, term, &known.into_iter().map(Some).collect::<Vec<_>>(), &space.visible)?;
        if quantity.columns.is_empty() { Err(term.fault("this uses no simulated quantity")) } else { Ok(quantity) }
    }

    /// One bit per value that it reads.
    pub fn mask(&self) -> u64 {
        self.columns.iter().fold(0, |mask, column| mask | 1 << (column % 64))
    }

    pub fn at(&self, point: &Point) -> Result<Gauge<'_>, Fault> {
        let constants = self.computed.iter().flat_map(|(_, constants)| constants);
        let constants = constants.map(|constant| constant.value(point, &mut Context::default()));
        let inputs = self.columns.iter().map(|_| Ok(Value::Unset)).chain(constants).collect::<Result<_, _>>()?;
        Ok(Gauge { quantity: self, inputs, frame: None })
    }
}

/// A quantity at one point.
pub(super) struct Gauge<'a> {
    quantity: &'a Quantity,
    inputs: Vec<Value>,
    frame: Option<Frame>,
}

impl Clone for Gauge<'_> {
    fn clone(&self) -> Self {
        Self { quantity: self.quantity, inputs: self.inputs.clone(), frame: None }
    }
}

impl Gauge<'_> {
    /// Takes its constants from another point.
    pub fn move_to(&mut self, point: &Point) -> Result<(), Fault> {
        self.inputs = self.quantity.at(point)?.inputs;
        Ok(())
    }

    #[inline]
    pub fn read(&mut self, values: &[f64]) -> Result<f64, Fault> {
        let Quantity { columns, computed, span, .. } = self.quantity;
        let Some((Script { program, .. }, _)) = computed else { return Ok(values[columns[0]]) };
        // A comparison would turn a failed trial into a plain 0.
        if columns.iter().any(|&column| values[column].is_nan()) {
            return Ok(f64::NAN);
        }
        self.inputs.iter_mut().zip(columns).for_each(|(input, &column)| *input = Value::Scalar(values[column]));
        let frame = self.frame.get_or_insert_with(|| program.frame());
        program.run(frame, &self.inputs, &mut Context::default())?;
        program
            .value(frame, RESULT)
            .and_then(Value::as_scalar)
            .ok_or_else(|| Fault::new(*span, "a quantity must be a number"))
    }
}
