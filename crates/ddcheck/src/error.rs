//! Errors that underline their place in the claim file.

use std::fmt;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use ddcheck_lang::Span;

/// A fault at a span of a claim's [`Sources`]; an empty span at 0 has no place.
pub(crate) type Fault = ddcheck_lang::Error;

/// Bad input, with its cause and place. A refuted claim is a result, never an error.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[error("{}{text}", if *.form == Form::Plain { "error: " } else { "" })]
pub struct Error {
    text: String,
    form: Form,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Plain,
    /// A whole diagnostic, with its source underlined.
    Rendered,
    Stop,
}

/// As it is displayed, so that `unwrap` and `?` in `main` show the underlined source.
impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "\n{self}")
    }
}

impl Error {
    /// An error with no place in a claim.
    pub fn new(message: impl fmt::Display) -> Self {
        Self { text: message.to_string(), form: Form::Plain }
    }

    pub(crate) fn stopped() -> Self {
        Self { text: ddcheck_verdict::Reason::OutOfTime.to_string(), form: Form::Stop }
    }

    /// Whether the input was fine, and the run's monitor stopped it before it had a result.
    pub fn is_stop(&self) -> bool {
        self.form == Form::Stop
    }

    pub(crate) fn into_fault(self) -> Fault {
        Fault::new(Span::default(), self.text)
    }
}

/// The texts that a claim was made from, laid end to end so that one span names a place in any.
#[derive(Debug, Clone, Default)]
pub(crate) struct Sources(Vec<Source>);

#[derive(Debug, Clone)]
struct Source {
    name: String,
    text: String,
    origin: usize,
}

impl Sources {
    /// Adds a text and returns the position of its first byte.
    pub fn add(&mut self, name: &str, text: &str) -> usize {
        let origin = self.0.last().map_or(0, |last| last.origin + last.text.len()) + 1;
        self.0.push(Source { name: name.into(), text: text.into(), origin });
        origin
    }

    pub fn render(&self, fault: &Fault) -> Error {
        let (Span { start, end }, message) = (fault.span(), fault.to_string());
        let mut group = Group::with_title(Level::ERROR.primary_title(&message));
        match self.0.iter().rfind(|source| source.origin <= start) {
            Some(Source { name, text, origin }) => {
                // Escapes in a TOML string shift the positions within it.
                let span = text.floor_char_boundary(start - origin)..text.ceil_char_boundary(end.max(start) - origin);
                group = group.element(Snippet::source(text).path(name).annotation(AnnotationKind::Primary.span(span)));
            }
            None => group = group.elements(self.0.first().map(|source| annotate_snippets::Origin::path(&source.name))),
        }
        let text = Renderer::plain().render(&[group.elements(fault.help().map(|help| Level::HELP.message(help)))]);
        Error { text, form: Form::Rendered }
    }
}
