//! Errors that know their place in the source.

use std::fmt;

/// A range of bytes. The caller chooses where each piece of text starts.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Span {
    /// The first byte.
    pub start: usize,
    /// One past the last byte.
    pub end: usize,
}

impl Span {
    pub(crate) fn to(self, other: Span) -> Span {
        Span { start: self.start, end: other.end }
    }
}

/// What a caller can do about an error.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorKind {
    /// The program is wrong, whatever numbers it meets.
    Invalid,
    /// A size is not a whole number; other sizes may mend that.
    NotWhole,
    /// A solver failed on these numbers; another draw may succeed.
    Numerical,
    /// The program went past a limit on work or memory.
    TooLarge,
    /// The run was interrupted, or reached its time limit.
    Stopped,
}

/// A fault in a program.
#[derive(Debug, Clone, PartialEq)]
pub struct Error(Box<Details>);

#[derive(Debug, Clone, PartialEq)]
struct Details {
    kind: ErrorKind,
    span: Span,
    message: String,
    help: Option<String>,
}

impl Error {
    /// An error of kind [`ErrorKind::Invalid`].
    pub fn new(span: Span, message: impl Into<String>) -> Self {
        Self(Box::new(Details { kind: ErrorKind::Invalid, span, message: message.into(), help: None }))
    }

    /// Changes the kind.
    pub fn of_kind(mut self, kind: ErrorKind) -> Self {
        self.0.kind = kind;
        self
    }

    /// Says what to do about it.
    pub fn with_help(mut self, help: impl Into<Option<String>>) -> Self {
        self.0.help = help.into();
        self
    }

    /// Adds where the program was, such as the point of a sweep.
    pub fn with_suffix(mut self, suffix: &str) -> Self {
        self.0.message.push_str(suffix);
        self
    }

    /// What a caller can do about it.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The text at fault.
    pub fn span(&self) -> Span {
        self.0.span
    }

    /// What to do about it.
    pub fn help(&self) -> Option<&str> {
        self.0.help.as_deref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0.message)
    }
}

impl std::error::Error for Error {}

/// "did you mean …?", if one of the candidates is close to what was typed.
pub fn suggestion<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let lower = typed.to_lowercase();
    let likeness = |candidate: &str| {
        let candidate = candidate.to_lowercase();
        let contained =
            lower.len().min(candidate.len()) >= 3 && (candidate.contains(&lower) || lower.contains(&candidate));
        strsim::normalized_damerau_levenshtein(&lower, &candidate).max(if contained { 0.6 } else { 0.0 })
    };
    let scored = candidates.into_iter().map(|candidate| (likeness(candidate), candidate));
    let (score, best) = scored.reduce(|best, next| if next.0 > best.0 { next } else { best })?;
    (score >= 0.6).then(|| format!("did you mean `{best}`?"))
}
