//! Resolves every name to a slot, once.
//!
//! A function can call only those defined before it, and is never stored or returned. So each
//! parameter can own a fixed slot, and a run needs no environment.

use std::collections::HashMap;

use crate::library::Builtin;
use crate::syntax::{Node, Operator, Statement};
use crate::{Error, Expression, Library, Span, Syntax, suggestion};

#[derive(Debug)]
pub(crate) struct Code {
    pub instruction: Instruction,
    pub span: Span,
}

#[derive(Debug)]
pub(crate) enum Instruction {
    Number(f64),
    Load(usize),
    /// Loads a name that is about to be overwritten, so that its array can be reused.
    Take(usize),
    Function(usize),
    Negate(Box<Code>),
    Not(Box<Code>),
    Transpose(Box<Code>),
    Binary(Operator, Box<[Code; 2]>),
    Product([Form; 2], Box<[Code; 2]>),
    If(Box<[Code; 3]>),
    Builtin(Builtin, Vec<Code>),
    /// The callee, then the arguments.
    Call(Box<Code>, Vec<Code>),
    List(Vec<Code>),
    Index(Box<Code>, Vec<Subscript>),
}

/// How a factor of `@` was written; neither `X.T` nor `diag(v)` has to be built for a product.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Form {
    Plain,
    Transposed,
    Diagonal,
}

#[derive(Debug)]
pub(crate) enum Subscript {
    Everything,
    Range(Code, Code),
    At(Code),
}

#[derive(Debug)]
pub(crate) enum Step {
    Assign(usize, Code),
    AssignAt { slot: usize, span: Span, subscripts: Vec<Subscript>, value: Code },
    For { slot: usize, first: Code, last: Code, body: Vec<Step> },
}

#[derive(Debug)]
pub(crate) struct Function {
    pub parameters: std::ops::Range<usize>,
    pub body: Code,
    pub depth: usize,
    /// The calls that one call surely leads to, itself included.
    pub least_calls: f64,
    /// It gives true or false.
    pub is_condition: bool,
}

/// A program ready to run.
#[derive(Debug)]
pub struct Program {
    pub(crate) steps: Vec<Step>,
    pub(crate) functions: Vec<Function>,
    /// The name of each slot; the inputs come first.
    pub(crate) slots: Vec<String>,
    /// The slots that the program assigns, in order of first assignment.
    pub(crate) assigned: Vec<usize>,
}

impl Program {
    /// Compiles `syntax`, which may read `inputs` and call `library`.
    pub fn compile(syntax: &Syntax, inputs: &[impl AsRef<str>], library: &Library) -> Result<Self, Error> {
        let program = Program { steps: Vec::new(), functions: Vec::new(), slots: Vec::new(), assigned: Vec::new() };
        let mut compiler =
            Compiler { program, library, globals: HashMap::new(), parameters: Vec::new(), reusable: None };
        for input in inputs {
            let slot = compiler.new_slot(input.as_ref());
            compiler.globals.insert(input.as_ref().into(), Binding::Slot(slot));
        }
        compiler.program.steps = compiler.statements(&syntax.statements)?;
        Ok(compiler.program)
    }

    /// The names that the program assigns, in order, each with its slot.
    pub fn assigned(&self) -> impl Iterator<Item = (&str, usize)> {
        self.assigned.iter().map(|&slot| (self.slots[slot].as_str(), slot))
    }
}

#[derive(Clone, Copy)]
enum Binding {
    Slot(usize),
    Function(usize),
}

struct Compiler<'a> {
    program: Program,
    library: &'a Library,
    globals: HashMap<String, Binding>,
    /// The slots of the parameters in scope, innermost last.
    parameters: Vec<usize>,
    /// The slot whose only mention in the present assignment may consume it.
    reusable: Option<usize>,
}

impl Compiler<'_> {
    fn new_slot(&mut self, name: &str) -> usize {
        self.program.slots.push(name.into());
        self.program.slots.len() - 1
    }

    fn variable(&mut self, name: &str) -> usize {
        if let Some(&Binding::Slot(slot)) = self.globals.get(name) {
            return slot;
        }
        let slot = self.new_slot(name);
        self.globals.insert(name.into(), Binding::Slot(slot));
        slot
    }

    fn parameter(&self, name: &str) -> Option<usize> {
        self.parameters.iter().rev().copied().find(|&slot| self.program.slots[slot] == name)
    }

    fn lookup(&self, name: &str) -> Option<Binding> {
        self.parameter(name).map(Binding::Slot).or_else(|| self.globals.get(name).copied())
    }

    fn statements(&mut self, statements: &[Statement]) -> Result<Vec<Step>, Error> {
        let mut steps = Vec::new();
        for statement in statements {
            match statement {
                Statement::Assign { name, value } => {
                    self.reusable = match self.lookup(name) {
                        Some(Binding::Slot(slot)) if self.reads(value, name) == 1 => Some(slot),
                        _ => None,
                    };
                    let value = self.value(value)?;
                    self.reusable = None;
                    let slot = self.variable(name);
                    if !self.program.assigned.contains(&slot) {
                        self.program.assigned.push(slot);
                    }
                    steps.push(Step::Assign(slot, value));
                }
                Statement::AssignAt { name, span, subscripts, value } => {
                    let Some(Binding::Slot(slot)) = self.lookup(name) else {
                        return Err(self.unknown(name, *span, "array"));
                    };
                    steps.push(Step::AssignAt {
                        slot,
                        span: *span,
                        subscripts: self.subscripts(subscripts)?,
                        value: self.value(value)?,
                    });
                }
                Statement::Define { name, parameters, body } => {
                    let function = self.function(parameters, body)?;
                    self.globals.insert(name.clone(), Binding::Function(function));
                }
                Statement::For { name, first, last, body } => {
                    let (first, last) = (self.value(first)?, self.value(last)?);
                    steps.push(Step::For { slot: self.variable(name), first, last, body: self.statements(body)? });
                }
            }
        }
        Ok(steps)
    }

    /// How often evaluating `expression` may read `name`; a function could read it at any time.
    fn reads(&self, expression: &Expression, name: &str) -> usize {
        let own = match &expression.node {
            Node::Lambda(..) => 2,
            Node::Name(other) | Node::Call(other, _) if matches!(self.lookup(other), Some(Binding::Function(_))) => 2,
            Node::Name(other) => usize::from(other == name),
            _ => 0,
        };
        own + expression.node.children().into_iter().map(|child| self.reads(child, name)).sum::<usize>()
    }

    fn function(&mut self, names: &[String], body: &Expression) -> Result<usize, Error> {
        let (first, outer) = (self.program.slots.len(), self.parameters.len());
        for (position, name) in names.iter().enumerate() {
            if names[..position].contains(name) {
                return Err(Error::new(body.span, format!("this function has two parameters named `{name}`")));
            }
            let slot = self.new_slot(name);
            self.parameters.push(slot);
        }
        let code = self.value(body)?;
        self.parameters.truncate(outer);
        let least_calls = 1.0 + self.least_calls(&code);
        self.program.functions.push(Function {
            parameters: first..first + names.len(),
            is_condition: code.is_condition(&self.program.functions),
            body: code,
            depth: body.depth,
            least_calls,
        });
        Ok(self.program.functions.len() - 1)
    }

    fn least_calls(&self, code: &Code) -> f64 {
        let of_all = |parts: &[Code]| parts.iter().map(|part| self.least_calls(part)).sum::<f64>();
        match &code.instruction {
            Instruction::Call(callee, arguments) => match callee.instruction {
                Instruction::Function(function) => self.program.functions[function].least_calls + of_all(arguments),
                _ => of_all(arguments),
            },
            Instruction::Negate(inner) => self.least_calls(inner),
            Instruction::Binary(_, parts) | Instruction::Product(_, parts) => of_all(&parts[..]),
            Instruction::Builtin(_, parts) | Instruction::List(parts) => of_all(parts),
            _ => 0.0,
        }
    }

    fn unknown(&self, name: &str, span: Span, role: &str) -> Error {
        if let Some(reason) = self.library.refusal(name) {
            return Error::new(span, format!("`{name}` {reason}"));
        }
        let mut known: Vec<&str> = self.globals.keys().map(String::as_str).collect();
        known.sort_unstable();
        known.extend(self.parameters.iter().map(|&slot| self.program.slots[slot].as_str()));
        known.extend(self.library.builtins().iter().map(|builtin| builtin.name()));
        let help = suggestion(name, known).unwrap_or_else(|| "a name must be defined before it is used".into());
        Error::new(span, format!("unknown {role} `{name}`")).with_help(help)
    }

    fn values<const N: usize>(&mut self, parts: [&Expression; N]) -> Result<Box<[Code; N]>, Error> {
        let codes = parts.into_iter().map(|part| self.value(part)).collect::<Result<Vec<_>, _>>()?;
        Ok(codes.try_into().expect("one code per part"))
    }

    fn value(&mut self, expression: &Expression) -> Result<Code, Error> {
        let span = expression.span;
        let instruction = match &expression.node {
            Node::Number(number) => Instruction::Number(*number),
            Node::Name(name) => match (self.lookup(name), Library::constant(name)) {
                (Some(Binding::Slot(slot)), _) if self.reusable == Some(slot) => Instruction::Take(slot),
                (Some(Binding::Slot(slot)), _) => Instruction::Load(slot),
                (None, Some(constant)) => Instruction::Number(constant),
                (None, None) if self.library.find(name).is_none() => return Err(self.unknown(name, span, "name")),
                _ => {
                    return Err(Error::new(span, format!("`{name}` is a function, where a value is needed"))
                        .with_help(format!("call it, as in `{name}(…)`")));
                }
            },
            Node::Negate(inner) => Instruction::Negate(self.value(inner)?.into()),
            Node::Not(inner) => Instruction::Not(self.value(inner)?.into()),
            Node::Transpose(inner) => Instruction::Transpose(self.value(inner)?.into()),
            Node::Binary(Operator::MatrixProduct, left, right) => {
                let ((left_form, left), (right_form, right)) = (self.factor(left), self.factor(right));
                Instruction::Product([left_form, right_form], self.values([left, right])?)
            }
            Node::Binary(operator, left, right) => Instruction::Binary(*operator, self.values([left, right])?),
            Node::Call(name, arguments) => self.call(name, arguments, span)?,
            Node::List(items) => {
                Instruction::List(items.iter().map(|item| self.value(item)).collect::<Result<_, _>>()?)
            }
            Node::Index(target, subscripts) => {
                Instruction::Index(self.value(target)?.into(), self.subscripts(subscripts)?)
            }
            Node::Lambda(..) | Node::Range(..) | Node::Everything => {
                return Err(Error::new(span, "a function can only be named, or passed to another function"));
            }
        };
        Ok(Code { instruction, span })
    }

    fn factor<'e>(&self, factor: &'e Expression) -> (Form, &'e Expression) {
        match &factor.node {
            Node::Transpose(inner) => (Form::Transposed, inner),
            Node::Call(name, arguments) if name == "diag" && arguments.len() == 1 && self.lookup(name).is_none() => {
                (Form::Diagonal, &arguments[0])
            }
            _ => (Form::Plain, factor),
        }
    }

    fn subscripts(&mut self, subscripts: &[Expression]) -> Result<Vec<Subscript>, Error> {
        let compile = |subscript: &Expression| {
            Ok(match &subscript.node {
                Node::Everything => Subscript::Everything,
                Node::Range(first, last) => Subscript::Range(self.value(first)?, self.value(last)?),
                _ => Subscript::At(self.value(subscript)?),
            })
        };
        subscripts.iter().map(compile).collect()
    }

    fn call(&mut self, name: &str, arguments: &[Expression], span: Span) -> Result<Instruction, Error> {
        if let ("if", None) = (name, self.lookup(name)) {
            let [condition, yes, no] = arguments else { return Err(Error::new(span, "write `if(condition, a, b)`")) };
            return Ok(Instruction::If(self.values([condition, yes, no])?));
        }
        let codes = arguments.iter().map(|argument| self.argument(argument)).collect::<Result<Vec<_>, _>>()?;
        let callee = |instruction| Box::new(Code { instruction, span });
        match (self.lookup(name), self.library.find(name)) {
            (Some(Binding::Function(function)), _) => {
                Ok(Instruction::Call(callee(Instruction::Function(function)), codes))
            }
            (Some(Binding::Slot(slot)), None) if self.parameter(name).is_some() => {
                Ok(Instruction::Call(callee(Instruction::Load(slot)), codes))
            }
            // A variable cannot be called, so `norm = norm(w)` leaves the function within reach.
            (_, Some(builtin)) if builtin.accepts(codes.len()) => Ok(Instruction::Builtin(builtin, codes)),
            (_, Some(builtin)) => {
                Err(Error::new(span, format!("wrong number of arguments for `{}`", builtin.signature)))
            }
            (Some(Binding::Slot(_)), None) => Err(Error::new(span, format!("`{name}` is not a function"))
                .with_help("multiplication needs a `*`, and an entry is `x[i]`".to_string())),
            (None, None) => Err(self.unknown(name, span, "function")),
        }
    }

    /// The one place where a function may stand for a value.
    fn argument(&mut self, argument: &Expression) -> Result<Code, Error> {
        let span = argument.span;
        let function = match &argument.node {
            Node::Lambda(parameter, body) => self.function(std::slice::from_ref(parameter), body)?,
            Node::Name(name) => match self.lookup(name) {
                Some(Binding::Function(function)) => function,
                None if self.library.find(name).is_some() => {
                    let body =
                        Expression { node: Node::Call(name.clone(), vec![Expression::name("", span)]), span, depth: 2 };
                    self.function(&[String::new()], &body)?
                }
                _ => return self.value(argument),
            },
            _ => return self.value(argument),
        };
        Ok(Code { instruction: Instruction::Function(function), span })
    }
}
