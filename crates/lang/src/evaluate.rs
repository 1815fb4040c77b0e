//! Runs a compiled program.

use std::collections::HashMap;
use std::sync::Arc;

use crate::compile::{Code, Instruction, Step};
use crate::library::{Body, Builtin};
use crate::sampling::Trace;
use crate::syntax::Operator;
use crate::{Call, Context, Error, ErrorKind, MAX_ENTRIES, Program, Span, Value, is_whole, operators};

/// The summed depth of the function bodies in progress; it keeps the stack bounded.
const MAX_CALL_DEPTH: usize = 600;
/// The most entries that a run may hold at once (2 GiB).
const MAX_HELD: usize = 2 * MAX_ENTRIES;
/// Every array costs work, so counting what is held after this much misses under 200 MB.
const WORK_PER_COUNT: f64 = 1e7;
/// Nominal nanoseconds for one step of the evaluator.
const STEP_WORK: f64 = 6.0;

/// The variables of a run; reused from one run to the next.
#[derive(Debug)]
pub struct Frame {
    pub(crate) slots: Vec<Value>,
    /// Arguments of the calls in progress.
    pub(crate) stack: Vec<Value>,
    running: Vec<bool>,
}

impl Frame {
    /// The value in a slot that [`Program::assigned`] named.
    pub fn get(&self, slot: usize) -> &Value {
        &self.slots[slot]
    }
}

impl Program {
    /// A frame that fits this program.
    pub fn frame(&self) -> Frame {
        Frame {
            slots: vec![Value::Unset; self.slots.len()],
            stack: Vec::new(),
            running: vec![false; self.functions.len()],
        }
    }

    /// Runs the program on one value per input name.
    pub fn run(&self, frame: &mut Frame, inputs: &[Value], context: &mut Context) -> Result<(), Error> {
        let (given, rest) = frame.slots.split_at_mut(inputs.len());
        given.clone_from_slice(inputs);
        rest.fill(Value::Unset);
        frame.stack.clear();
        frame.running.fill(false);
        let next_count = context.work + WORK_PER_COUNT;
        let mut machine = Machine {
            program: self,
            frame,
            context,
            trace: None,
            inner_error: None,
            depth: 0,
            passes: 1.0,
            waiting: 0,
            next_count,
        };
        machine.steps(&self.steps)
    }

    /// What the last run assigned to `name`.
    pub fn value<'f>(&self, frame: &'f Frame, name: &str) -> Option<&'f Value> {
        self.assigned().filter(|(assigned, _)| *assigned == name).last().map(|(_, slot)| frame.get(slot))
    }
}

pub(crate) struct Machine<'a, 'host> {
    pub program: &'a Program,
    pub frame: &'a mut Frame,
    pub context: &'a mut Context<'host>,
    /// Present while a survey samples a function.
    pub trace: Option<Trace>,
    /// Present while an integral evaluates its function: the largest relative error of the integrals
    /// within it that fell short of eight digits.
    pub inner_error: Option<f64>,
    depth: usize,
    /// The passes that the enclosing loops have left, multiplied.
    passes: f64,
    /// The entries of operands that wait for another to be evaluated.
    waiting: usize,
    /// The work at which the held entries are next counted.
    next_count: f64,
}

impl Machine<'_, '_> {
    fn steps(&mut self, steps: &[Step]) -> Result<(), Error> {
        for step in steps {
            match step {
                Step::Assign(slot, code) => self.frame.slots[*slot] = self.value(code)?,
                Step::AssignAt { slot, span, subscripts, value } => self.assign_at(*slot, subscripts, value, *span)?,
                Step::For { slot, first, last, body } => {
                    let span = first.span.to(last.span);
                    let (first, last) = (self.integer(first)?, self.integer(last)?);
                    self.context.charge(STEP_WORK * (last as f64 - first as f64).max(0.0), span)?;
                    let (mut previous, outer) = (self.context.work, self.passes);
                    for counter in first..=last {
                        self.frame.slots[*slot] = Value::Scalar(counter as f64);
                        self.passes = outer * (1 + last - counter) as f64;
                        self.steps(body)?;
                        let pass = self.context.work - std::mem::replace(&mut previous, self.context.work);
                        if self.is_hopeless(pass * (self.passes - 1.0)) {
                            return Err(self.context.overworked(span));
                        }
                    }
                    self.passes = outer;
                }
            }
        }
        Ok(())
    }

    /// Loops may get cheaper as they go, but not by a thousand times, nor by twenty once well begun.
    fn is_hopeless(&self, work_ahead: f64) -> bool {
        let Context { work, work_limit, .. } = *self.context;
        work_ahead > work_limit * if 20.0 * work < work_limit { 1e3 } else { 20.0 }
    }

    pub(crate) fn scalar(&mut self, code: &Code) -> Result<f64, Error> {
        let value = self.value(code)?;
        value.as_scalar().ok_or_else(|| Error::new(code.span, format!("expected a number, found {}", value.describe())))
    }

    pub(crate) fn integer(&mut self, code: &Code) -> Result<i64, Error> {
        whole(self.scalar(code)?, code.span)
    }

    /// Evaluates to a number or an array.
    #[inline]
    pub(crate) fn value(&mut self, code: &Code) -> Result<Value, Error> {
        match self.argument(code)? {
            Value::Function(_) => Err(Error::new(code.span, "this is a function, where a value is needed")),
            value => Ok(value),
        }
    }

    /// Evaluates to a number, an array or a function.
    #[inline]
    fn argument(&mut self, code: &Code) -> Result<Value, Error> {
        match code.instruction {
            Instruction::Number(number) => Ok(Value::Scalar(number)),
            Instruction::Load(slot) if matches!(self.frame.slots[slot], Value::Scalar(_)) => {
                Ok(self.frame.slots[slot].clone())
            }
            _ if self.context.perturbation == 0.0 => self.compound(code),
            _ => Ok(crate::perturb::perturbed(self.compound(code)?, &code.instruction, self.context.perturbation)),
        }
    }

    fn compound(&mut self, code: &Code) -> Result<Value, Error> {
        let span = code.span;
        self.context.charge(STEP_WORK, span)?;
        if self.context.work > self.next_count {
            self.count_held(span)?;
        }
        match &code.instruction {
            Instruction::Load(slot) | Instruction::Take(slot) if matches!(self.frame.slots[*slot], Value::Unset) => {
                Err(self.unset(*slot, span))
            }
            Instruction::Number(number) => Ok(Value::Scalar(*number)),
            Instruction::Load(slot) => Ok(self.frame.slots[*slot].clone()),
            Instruction::Take(slot) => Ok(std::mem::take(&mut self.frame.slots[*slot])),
            Instruction::Function(function) => Ok(Value::Function(*function)),
            Instruction::Negate(inner) => {
                operators::binary(Operator::Multiply, Value::Scalar(-1.0), self.value(inner)?, self.context, span)
            }
            Instruction::Not(inner) => {
                operators::binary(Operator::Equal, Value::Scalar(0.0), self.value(inner)?, self.context, span)
            }
            Instruction::Transpose(inner) => operators::transpose(self.value(inner)?, self.context, span),
            Instruction::Binary(operator, operands) => {
                let left = self.value(&operands[0])?;
                let right = self.holding(&left, |machine| machine.value(&operands[1]))?;
                if let Some(trace) = &mut self.trace {
                    let is_literal = matches!(operands[1].instruction, Instruction::Number(_));
                    trace.binary(*operator, span, &left, &right, is_literal);
                }
                operators::binary(*operator, left, right, self.context, span)
            }
            Instruction::Product(forms, factors) => {
                let left = self.value(&factors[0])?;
                let right = self.holding(&left, |machine| machine.value(&factors[1]))?;
                operators::matrix_product(*forms, [left, right], self.context, span)
            }
            Instruction::If(parts) => self.choose(parts),
            Instruction::Builtin(builtin, arguments) => self.builtin(builtin, arguments, span),
            Instruction::Call(callee, arguments) => {
                let Value::Function(function) = self.argument(callee)? else {
                    return Err(
                        Error::new(span, "this is not a function").with_help("multiplication needs a `*`".to_string())
                    );
                };
                let first = self.push(arguments)?;
                self.call(function, first, span)
            }
            Instruction::List(items) => self.list(items, span),
            Instruction::Index(target, subscripts) => self.index(target, subscripts, span),
        }
    }

    /// Evaluates more while `held`, which no name may have, counts against the limit.
    #[inline]
    pub(crate) fn holding<T>(
        &mut self,
        held: &Value,
        evaluate: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let entries =
            held.shared_array().filter(|array| Arc::strong_count(array) == 1).map_or(0, |array| array.entries().len());
        self.waiting += entries;
        let result = evaluate(self);
        self.waiting -= entries;
        result
    }

    #[cold]
    fn count_held(&mut self, span: Span) -> Result<(), Error> {
        self.next_count = self.context.work + WORK_PER_COUNT;
        let arrays = self.frame.slots.iter().chain(&self.frame.stack).filter_map(Value::shared_array);
        let distinct: HashMap<_, _> = arrays.map(|array| (Arc::as_ptr(array), array.entries().len())).collect();
        if self.waiting + distinct.values().sum::<usize>() <= MAX_HELD {
            return Ok(());
        }
        let error = Error::new(span, format!("the arrays held here are past the limit of {MAX_HELD} entries in all"));
        Err(error
            .of_kind(ErrorKind::TooLarge)
            .with_help("an array is freed when its name is assigned again".to_string()))
    }

    #[cold]
    fn unset(&self, slot: usize, span: Span) -> Error {
        Error::new(span, format!("`{}` has no value here", self.program.slots[slot])).with_help(
            "it is assigned in a loop that did not run, or the theory leaves it out at this point".to_string(),
        )
    }

    /// A number picks one branch and skips the other; an array picks entry by entry.
    fn choose(&mut self, [condition, yes, no]: &[Code; 3]) -> Result<Value, Error> {
        match self.value(condition)? {
            Value::Scalar(test) if test.is_nan() => Ok(Value::Scalar(f64::NAN)),
            Value::Scalar(test) => self.value(if test != 0.0 { yes } else { no }),
            tests => {
                let branches = self.holding(&tests, |machine| {
                    let chosen = machine.value(yes)?;
                    let other = machine.holding(&chosen, |machine| machine.value(no))?;
                    Ok([chosen, other])
                })?;
                operators::select(tests, branches, self.context, condition.span.to(no.span))
            }
        }
    }

    /// Evaluates arguments onto the stack and returns the position of the first.
    fn push(&mut self, arguments: &[Code]) -> Result<usize, Error> {
        let first = self.frame.stack.len();
        for argument in arguments {
            let value = self.argument(argument)?;
            self.frame.stack.push(value);
        }
        Ok(first)
    }

    fn builtin(&mut self, builtin: &Builtin, arguments: &[Code], span: Span) -> Result<Value, Error> {
        match builtin.body {
            Body::Elementwise(function, readings) => {
                let value = self.value(&arguments[0])?;
                self.context.charge(6.0 * value.entries().len() as f64, span)?;
                if let Some(trace) = &mut self.trace {
                    for &(kind, read) in readings {
                        trace.record(kind, span, value.entries().iter().copied().map(read));
                    }
                }
                Ok(value.map(function))
            }
            Body::General(function) => {
                let first = self.push(arguments)?;
                let result = function(&mut Call { machine: self, first, codes: arguments, span });
                self.frame.stack.truncate(first);
                result
            }
        }
    }

    /// Calls a function of the program on the stack's values from `first` on, and pops them.
    pub(crate) fn call(&mut self, index: usize, first: usize, span: Span) -> Result<Value, Error> {
        let function = &self.program.functions[index];
        let given = self.frame.stack.len() - first;
        if given != function.parameters.len() {
            return Err(Error::new(
                span,
                format!("the function takes {} argument(s), and is given {given}", function.parameters.len()),
            ));
        }
        if self.frame.running[index] {
            return Err(Error::new(span, "a function is called from within itself; the language has no recursion"));
        }
        if self.depth + function.depth > MAX_CALL_DEPTH {
            return Err(Error::new(span, "calls are nested too deeply"));
        }
        if 2.0 * STEP_WORK * function.least_calls > self.context.work_limit {
            return Err(self.context.overworked(span));
        }
        self.context.charge(STEP_WORK, span)?;
        for (slot, value) in function.parameters.clone().zip(self.frame.stack.drain(first..)) {
            self.frame.slots[slot] = value;
        }
        self.frame.running[index] = true;
        self.depth += function.depth;
        let result = self.value(&function.body);
        self.depth -= function.depth;
        self.frame.running[index] = false;
        result
    }
}

pub(crate) fn whole(number: f64, span: Span) -> Result<i64, Error> {
    if number as i32 as f64 == number {
        return Ok(number as i64);
    }
    if is_whole(number) {
        return Ok(number.round().clamp(-1e18, 1e18) as i64);
    }
    Err(Error::new(span, format!("this must be a whole number, but is {number}")).of_kind(ErrorKind::NotWhole))
}
