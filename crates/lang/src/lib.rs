//! The language of ddcheck claims: parser, evaluator and typesetting.
//!
//! Text is [parsed](Syntax::parse) once, [compiled](Program::compile) against a [`Library`] of
//! functions so that every name is a slot, and then [run](Program::run) once per trial.
//!
//! ```
//! use ddcheck_lang::{Context, Library, Program, Syntax, Value};
//!
//! let syntax = Syntax::parse("f(x) = x^2 - a\nr = root(f, 0, a)", 0)?;
//! let program = Program::compile(&syntax, &["a"], &Library::standard())?;
//! let mut frame = program.frame();
//! program.run(&mut frame, &[Value::Scalar(9.0)], &mut Context::default())?;
//! assert_eq!(program.value(&frame, "r"), Some(&Value::Scalar(3.0)));
//! # Ok::<(), ddcheck_lang::Error>(())
//! ```

mod compile;
mod context;
mod error;
mod evaluate;
mod functions;
mod index;
mod latex;
mod lexer;
mod library;
mod mask;
mod operators;
mod parser;
mod perturb;
mod sampling;
mod stop;
mod syntax;
mod value;

pub use compile::Program;
pub use context::{Context, MAX_WORK};
pub use error::{Error, ErrorKind, Span, suggestion};
pub use evaluate::Frame;
pub use latex::symbol;
pub use library::{Builtin, Call, Library};
pub use sampling::{Integral, Range, Stretch};
pub use stop::Stop;
pub use syntax::{Expression, Syntax, Use};
pub use value::{MAX_ENTRIES, Value, is_whole};
