//! Turns the values of a TOML file into expressions that know their place.

use std::ops::Range;
use std::path::{Path, PathBuf};

use ddcheck_lang::{Expression, Span, Syntax, suggestion};

use super::Term;
use super::format::{self, At, File, Value};
use crate::error::{Fault, Sources};
use crate::run::constant;

/// One file among a claim's sources.
pub(super) struct Reader {
    text: String,
    origin: usize,
}

impl Reader {
    pub fn new(sources: &mut Sources, name: &str, text: &str) -> Self {
        // TOML shortens CRLF inside strings, which would shift every later position.
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        Self { origin: sources.add(name, &text), text }
    }

    pub fn file(&self) -> Result<File, Fault> {
        toml::from_str(&self.text).map_err(|error| self.explain(&error))
    }

    fn explain(&self, error: &toml::de::Error) -> Fault {
        let (range, message) = (error.span().unwrap_or(0..0), error.message());
        let span = self.span(range.clone());
        // Serde names the key and then the known ones, each in backticks.
        if let (true, [typed, known @ ..]) =
            (message.starts_with("unknown "), &message.split('`').skip(1).step_by(2).collect::<Vec<_>>()[..])
        {
            return unknown(if message.starts_with("unknown field") { "key" } else { "value" }, typed, span, known);
        }
        let line_start = self.text[..self.text.floor_char_boundary(range.start)].rfind('\n').map_or(0, |at| at + 1);
        let line = self.text[line_start..].lines().next().unwrap_or_default();
        let is_syntax = toml::de::DeTable::parse(&self.text).is_err();
        let help = line.split_once('=').filter(|_| is_syntax).and_then(|(key, value)| {
            let (key, value) = (key.trim(), value.split('#').next().unwrap_or_default().trim());
            if let Some(pasted) = line.chars().find(|character| "\u{a0}“”‘’".contains(*character)) {
                Some(format!("TOML needs plain spaces and straight quotes, but this line has {pasted:?}"))
            } else if !key.is_ascii() && !key.starts_with(['"', '\'']) {
                Some(format!("TOML wants such a name in quotes: \"{key}\" = {value}"))
            } else {
                (!value.is_empty() && !value.starts_with(['"', '\'', '[', '{']) && !message.contains("duplicate"))
                    .then(|| format!("an expression or a word goes in quotes: {key} = \"{value}\""))
            }
        });
        Fault::new(span, message.replace("field `", "key `")).with_help(help)
    }

    pub fn span(&self, range: Range<usize>) -> Span {
        Span { start: self.origin + range.start, end: self.origin + range.end }
    }

    pub fn fault<T>(&self, place: &At<T>, message: impl Into<String>) -> Fault {
        Fault::new(self.span(place.range()), message)
    }

    /// The position of a string's first character.
    fn inside(&self, range: Range<usize>) -> usize {
        let raw = &self.text[range.clone()];
        let opening = ["\"\"\"\n", "'''\n", "\"\"\"", "'''"].into_iter().find(|quotes| raw.starts_with(quotes));
        self.origin + range.start + opening.map_or(1, str::len)
    }

    pub fn program(&self, program: &At<String>) -> Result<Syntax, Fault> {
        Syntax::parse(program, self.inside(program.range()))
    }

    pub fn expression(&self, text: &str, range: Range<usize>) -> Result<Term, Fault> {
        Ok(Term { expression: Expression::parse(text, self.inside(range))?, text: text.trim().into() })
    }

    pub fn term(&self, term: &format::Term) -> Result<Term, Fault> {
        match &**term {
            Value::Number(number) => Ok(Term::number(*number, self.span(term.range()))),
            Value::Text(text) => self.expression(text, term.range()),
        }
    }

    pub fn optional(&self, term: &Option<format::Term>) -> Result<Option<Term>, Fault> {
        term.as_ref().map(|term| self.term(term)).transpose()
    }

    /// A string that is a name, whatever its spelling.
    pub fn name(&self, name: &At<String>) -> Term {
        Term::name(name, self.span(name.range()))
    }

    /// A path, which is relative to the claim's `folder`.
    pub fn path(&self, folder: &Path, path: &At<String>) -> Result<PathBuf, Fault> {
        if path.contains(char::is_control) {
            let help = "write `/` between folders, or put the path in single quotes".to_string();
            return Err(self
                .fault(path, "in double quotes, TOML reads `\\` as the start of an escape")
                .with_help(help));
        }
        Ok(folder.join(&**path))
    }

    /// A positive number, which may be written as an expression without names.
    pub fn positive(&self, term: &format::Term) -> Result<f64, Fault> {
        let value = constant(&self.term(term)?)?;
        if value > 0.0 && value.is_finite() {
            Ok(value)
        } else {
            Err(self.fault(term, format!("expected a positive number, found {value}")))
        }
    }
}

/// An unknown word, with the nearest known one or else all of them.
pub(crate) fn unknown(what: &str, typed: &str, span: Span, known: &[&str]) -> Fault {
    let help =
        suggestion(typed, known.iter().copied()).unwrap_or_else(|| format!("expected one of `{}`", known.join("`, `")));
    Fault::new(span, format!("unknown {what} `{typed}`")).with_help(help)
}

/// Expressions between commas, which may stand in brackets.
pub(super) fn comma_separated(text: &str, mut origin: usize) -> Result<Vec<Term>, Fault> {
    let bare = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).inspect(|_| origin += 1).unwrap_or(text);
    let mut depth = 0;
    let ends_item = |character| {
        depth += i32::from("([".contains(character)) - i32::from(")]".contains(character));
        character == ',' && depth == 0
    };
    let term = |item: &str| {
        origin += item.len() + 1;
        Ok(Term { expression: Expression::parse(item, origin - item.len() - 1)?, text: item.trim().into() })
    };
    bare.split(ends_item).map(term).collect()
}
