//! A claim, as read from a file or built in Rust.

mod assertion;
mod builder;
mod file;
mod format;
mod mutants;
mod parse;
mod reader;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ddcheck_lang::{Expression, Span, Syntax, Use};
use ddcheck_model::Family;
use ddcheck_sim::{Engine, Generator};
use ddcheck_verdict::{Rate, Verdict};
use encoding_rs_io::DecodeReaderBytesBuilder;
use indexmap::IndexMap;

use crate::data::Data;
use crate::error::{Fault, Sources};
use crate::limits::MAX_FILE_BYTES;
use crate::{Error, Point};
pub(crate) use assertion::{Assertion, Shape, Summit, Trend};
pub(crate) use file::{Filter, RowRules, TextTest};
pub(crate) use parse::{claim as parse_at, inline_includes};
pub(crate) use reader::unknown;

const DEFAULT_TOLERANCE: f64 = 0.005;
const DEFAULT_BUDGET: f64 = 240.0;

/// An expression with its text.
#[derive(Debug, Clone)]
pub(crate) struct Term {
    pub expression: Expression,
    pub text: String,
}

impl Term {
    pub fn number(value: f64, span: Span) -> Self {
        Self { expression: Expression::number(value, span), text: value.to_string() }
    }

    pub fn name(name: &str, span: Span) -> Self {
        Self { expression: Expression::name(name, span), text: name.into() }
    }

    pub fn span(&self) -> Span {
        self.expression.span()
    }

    pub fn uses(&self) -> BTreeSet<Use> {
        self.expression.uses()
    }

    pub fn fault(&self, message: impl Into<String>) -> Fault {
        Fault::new(self.span(), message)
    }
}

/// How a name gets its values.
#[derive(Debug, Clone)]
pub(crate) enum Definition {
    Fixed(Term),
    List(Vec<Term>),
    /// From, to, and the spacing.
    Range([Term; 3], Spacing),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Spacing {
    Step,
    Points,
    LogPoints,
}

impl Definition {
    pub fn terms(&self) -> &[Term] {
        match self {
            Definition::Fixed(term) => std::slice::from_ref(term),
            Definition::List(terms) => terms,
            Definition::Range(terms, _) => terms,
        }
    }

    pub fn uses(&self) -> BTreeSet<Use> {
        self.terms().iter().flat_map(Term::uses).collect()
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Limit {
    pub grow: Vec<Term>,
    pub rate: Rate,
}

pub(crate) type SimulatorFn = dyn Fn(&Point, &mut Generator, &mut [f64]) + Send + Sync;
pub(crate) type TheoryFn = dyn Fn(&Point) -> f64 + Send + Sync;

/// Where the trials come from.
#[derive(Clone)]
pub(crate) enum Trials {
    /// Choices are held as names.
    Model {
        family: &'static Family,
        span: Span,
        settings: IndexMap<&'static str, Term>,
    },
    Program {
        syntax: Syntax,
        text: String,
    },
    File {
        path: PathBuf,
        span: Span,
        rules: Box<RowRules>,
    },
    Function {
        quantities: Vec<String>,
        function: Arc<SimulatorFn>,
    },
}

#[derive(Clone, Default)]
pub(crate) struct Theory {
    pub name: Option<String>,
    pub syntax: Syntax,
    pub span: Span,
    /// They run before the program.
    pub functions: IndexMap<String, Arc<TheoryFn>>,
}

/// A simulation, and what a theory says of it.
///
/// [Load](Self::load) or [parse](Self::parse) one, or build one from closures, then
/// [verify](Self::verify) it or [assert](Self::assert) its verdict in a test.
#[derive(Clone)]
pub struct Claim {
    pub(crate) id: String,
    pub(crate) title: String,
    pub(crate) source: Option<String>,
    pub(crate) notes: Vec<String>,
    pub(crate) expected: Verdict,
    pub(crate) tolerance: f64,
    pub(crate) absolute_tolerance: Option<f64>,
    pub(crate) engine: Engine,
    /// In nominal seconds.
    pub(crate) budget: f64,
    pub(crate) first_trials: Option<u64>,
    pub(crate) slow: bool,
    pub(crate) exclude: Option<Term>,
    pub(crate) definitions: IndexMap<String, Definition>,
    pub(crate) limit: Option<Limit>,
    pub(crate) data: Option<Data>,
    pub(crate) setup: Syntax,
    pub(crate) setup_text: String,
    pub(crate) trials: Option<Trials>,
    pub(crate) theory: Theory,
    pub(crate) assertions: Vec<Assertion>,
    pub(crate) shown: Vec<Term>,
    pub(crate) rivals: Vec<(String, Theory)>,
    /// 0, unless the theory is that of this rival.
    pub(crate) rival_number: usize,
    pub(crate) sources: Sources,
    /// The path or built-in id by which another process finds the claim.
    pub(crate) locator: Option<String>,
    /// The options of the command line that repeat the changes made after loading.
    pub(crate) options: Vec<String>,
}

impl std::fmt::Debug for Claim {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("Claim").field("id", &self.id).finish_non_exhaustive()
    }
}

impl Claim {
    /// An empty claim that compares the mean of `risk` at a tolerance of 0.5%.
    pub fn new(title: &str) -> Self {
        Self {
            id: title.into(),
            title: title.into(),
            source: None,
            notes: Vec::new(),
            expected: Verdict::Confirmed,
            tolerance: DEFAULT_TOLERANCE,
            absolute_tolerance: None,
            engine: Engine::Structured,
            budget: DEFAULT_BUDGET,
            first_trials: None,
            slow: false,
            exclude: None,
            definitions: IndexMap::new(),
            limit: None,
            data: None,
            setup: Syntax::default(),
            setup_text: String::new(),
            trials: None,
            theory: Theory::default(),
            assertions: Vec::new(),
            shown: Vec::new(),
            rivals: Vec::new(),
            rival_number: 0,
            sources: Sources::default(),
            locator: None,
            options: Vec::new(),
        }
    }

    /// Reads a claim in TOML. Its simulation or theory may be left out, for a closure to supply.
    pub fn parse(id: &str, toml: &str) -> Result<Self, Error> {
        parse::claim(id, id, toml, Path::new(""))
    }

    /// Reads a claim file. Its id is `path`, or its file name if that is absolute.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        use std::io::Read;
        let (path, mut text) = (path.as_ref(), String::new());
        let unreadable = |cause: &dyn std::fmt::Display| Error::new(format!("cannot read {}: {cause}", path.display()));
        let file = std::fs::File::open(path).map_err(|error| unreadable(&error))?;
        let mut source = DecodeReaderBytesBuilder::new().build(file).take(MAX_FILE_BYTES + 1);
        let read = source.read_to_string(&mut text);
        if source.limit() == 0 {
            return Err(unreadable(&"a claim file may have at most 1 MiB"));
        }
        read.map_err(|error| match error.kind() {
            std::io::ErrorKind::InvalidData => {
                unreadable(&"it is not UTF-8 text; choose that encoding when you save it")
            }
            _ => unreadable(&error),
        })?;
        let id = path.file_name().filter(|_| path.is_absolute()).unwrap_or(path.as_os_str());
        let claim = parse::claim(&id.to_string_lossy(), &path.to_string_lossy(), &text, path.parent().unwrap_or(path))?;
        Ok(Self { locator: Some(Path::new(".").join(path).to_string_lossy().into()), ..claim })
    }

    /// The id.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// What is claimed.
    pub fn title(&self) -> &str {
        &self.title
    }

    /// The verdict that passes.
    pub fn expected(&self) -> Verdict {
        self.expected
    }

    /// Whether the claim marks itself as slow.
    pub fn is_slow(&self) -> bool {
        self.slow
    }

    /// Whether `name` is a parameter or is swept.
    pub fn defines(&self, name: &str) -> bool {
        self.definitions.contains_key(name)
    }

    /// The stated assertions, or else the default comparison; and then what is shown.
    pub(crate) fn effective_assertions(&self) -> Vec<Assertion> {
        let place = |name: &str| self.theory.syntax.span_of(name).unwrap_or(self.theory.span);
        let compare = |name: &str| Assertion::comparison(Term::name(name, place(name)));
        let judged = match (&self.assertions[..], self.theory.functions.len()) {
            ([], 0) => vec![compare("risk")],
            ([], _) => self.theory.functions.keys().map(|name| compare(name)).collect(),
            (stated, _) => stated.to_vec(),
        };
        judged.into_iter().chain(self.shown.iter().cloned().map(Assertion::showing)).collect()
    }

    /// The statements of the theory, and functions of the setup, that these names need.
    pub(crate) fn theory_for(&self, uses: BTreeSet<Use>) -> Syntax {
        self.setup.functions().followed_by(self.theory.syntax.clone()).needed_for(uses)
    }

    /// The words that give another process this claim. A budget affects no trial.
    pub(crate) fn invocation(&self) -> Option<Vec<String>> {
        let options = self.options.chunks(2).filter(|option| option[0] != "--budget").map(|option| option.join("="));
        Some([self.locator.clone()?].into_iter().chain(options).collect())
    }

    /// Whether `--set` gave this name its value.
    pub(crate) fn is_overridden(&self, name: &str) -> bool {
        self.options.iter().any(|option| option.split_once('=').is_some_and(|(set, _)| set == name))
    }

    pub(crate) fn grows(&self, name: &str) -> bool {
        self.limit.iter().flat_map(|limit| &limit.grow).any(|term| term.text == name)
    }
}

/// The JSON schema of a claim file, which gives editors completion.
pub fn schema() -> String {
    let settings = schemars::generate::SchemaSettings::draft07();
    let schema = settings.into_generator().into_root_schema_for::<format::File>();
    serde_json::to_string_pretty(&schema).expect("a schema is JSON") + "\n"
}

/// Reads a tolerance such as `0.005` or `0.5%`.
pub fn parse_tolerance(text: &str) -> Result<f64, String> {
    let (number, unit) = text.trim().strip_suffix('%').map_or((text, 1.0), |number| (number, 100.0));
    let tolerance =
        number.trim().parse::<f64>().map_err(|_| format!("`{text}` is not a tolerance, such as 0.005 or 0.5%"))? / unit;
    check_tolerance(tolerance).map(|()| tolerance)
}

pub(crate) fn check_tolerance(tolerance: f64) -> Result<(), String> {
    let complaint =
        || format!("a tolerance is a share from 1e-12 up to 1, such as 0.005 or \"0.5%\", but this is {tolerance}");
    (1e-12..1.0).contains(&tolerance).then_some(()).ok_or_else(complaint)
}
