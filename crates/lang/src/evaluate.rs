//! Runs a compiled program.

use std::any::Any;

use crate::compile::{Code, Instruction, Step};
use crate::library::{Body, Builtin};
use crate::syntax::Operator;
use crate::{Call, Error, ErrorKind, MAX_ENTRIES, Program, Span, Value, is_whole, operators};

/// The summed depth of the function bodies in progress; it keeps the stack bounded.
const MAX_CALL_DEPTH: usize = 600;
/// Nominal nanoseconds for one step of the evaluator.
const STEP_WORK: f64 = 6.0;

/// What a run is given, and what it reports back.
pub struct Context<'a> {
    /// State for registered functions, such as a random generator.
    pub host: Option<&'a mut dyn Any>,
    /// The work done, in nominal nanoseconds; it depends on the operations, never on the clock.
    pub work: f64,
    /// The run stops with an error rather than start work past this.
    pub work_limit: f64,
    /// The number of entries in the largest array made.
    pub largest_array: usize,
    /// The worst condition number that a solver met.
    pub condition: f64,
    /// Whether `round`, `floor` or `ceil` changed a number.
    pub rounded: bool,
    /// Makes those three leave numbers as they are.
    pub skip_rounding: bool,
}

impl Default for Context<'_> {
    fn default() -> Self {
        Self {
            host: None,
            work: 0.0,
            work_limit: 2e10,
            largest_array: 0,
            condition: 1.0,
            rounded: false,
            skip_rounding: false,
        }
    }
}

impl Context<'_> {
    #[inline]
    pub(crate) fn charge(&mut self, work: f64, span: Span) -> Result<(), Error> {
        self.work += work;
        if self.work <= self.work_limit { Ok(()) } else { Err(self.overworked(span)) }
    }

    #[cold]
    fn overworked(&self, span: Span) -> Error {
        let message =
            format!("one run of this program needs more than the limit of {:.0} s of work", self.work_limit / 1e9);
        Error::new(span, message).of_kind(ErrorKind::TooLarge)
    }

    /// Accounts for an array before it is made.
    pub(crate) fn allocate(&mut self, rows: usize, columns: usize, span: Span) -> Result<(), Error> {
        let entries = rows.saturating_mul(columns);
        if entries.max(rows).max(columns) > MAX_ENTRIES {
            let message = format!("a {rows} × {columns} array is past the limit of {MAX_ENTRIES} entries");
            return Err(Error::new(span, message).of_kind(ErrorKind::TooLarge));
        }
        self.largest_array = self.largest_array.max(entries);
        self.charge(40.0 + 0.5 * entries as f64, span)
    }
}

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
        Machine { program: self, frame, context, depth: 0 }.steps(&self.steps)
    }

    /// What the last run assigned to `name`.
    pub fn value<'f>(&self, frame: &'f Frame, name: &str) -> Option<&'f Value> {
        self.assigned().filter(|(assigned, _)| *assigned == name).last().map(|(_, slot)| frame.get(slot))
    }
}

pub(crate) struct Machine<'a, 'host> {
    program: &'a Program,
    pub frame: &'a mut Frame,
    pub context: &'a mut Context<'host>,
    depth: usize,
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
                    let mut previous = self.context.work;
                    for counter in first..=last {
                        self.frame.slots[*slot] = Value::Scalar(counter as f64);
                        self.steps(body)?;
                        // Refuse a hopeless loop early: none gets a thousand times cheaper as it goes.
                        let pass = self.context.work - std::mem::replace(&mut previous, self.context.work);
                        if pass * (last - counter) as f64 > 1e3 * self.context.work_limit {
                            return Err(self.context.overworked(span));
                        }
                    }
                }
            }
        }
        Ok(())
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
            _ => self.compound(code),
        }
    }

    fn compound(&mut self, code: &Code) -> Result<Value, Error> {
        let span = code.span;
        self.context.charge(STEP_WORK, span)?;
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
                operators::binary(*operator, left, self.value(&operands[1])?, self.context, span)
            }
            Instruction::Product(forms, factors) => {
                let factors = [self.value(&factors[0])?, self.value(&factors[1])?];
                operators::matrix_product(*forms, factors, self.context, span)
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
                let branches = [self.value(yes)?, self.value(no)?];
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
            Body::Elementwise(function) => {
                let value = self.value(&arguments[0])?;
                self.context.charge(6.0 * value.entries().len() as f64, span)?;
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
