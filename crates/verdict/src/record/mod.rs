//! The result record. Every report is a view of it.
//!
//! The same claim, seed and version give the same bytes, so it holds no timing, host or absolute
//! path. In JSON an infinite number is `"inf"` or `"-inf"`; a missing one is `null`, and NaN here.

mod real;
mod words;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::Verdict;

/// The version of the record's layout.
pub const FORMAT: u32 = 1;

/// Values by name, in the claim's order.
pub type Point = IndexMap<String, f64>;

/// The results of one run.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Record {
    /// See [`FORMAT`].
    pub format: u32,
    /// The version of ddcheck that made it.
    pub version: String,
    /// One entry per claim.
    pub claims: Vec<ClaimRecord>,
}

/// Why a text is not a record.
#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    /// It is not JSON of this layout.
    #[error("it is not a ddcheck result record: {0}")]
    Malformed(#[from] serde_json::Error),
    /// A later version wrote it.
    #[error("it has format {0}, and this version of ddcheck reads format {FORMAT}; upgrade ddcheck")]
    Newer(u32),
    /// Its parts do not fit together.
    #[error("the claim `{0}` refers to a statement that it does not have")]
    Inconsistent(String),
}

impl Record {
    /// A record of these claims.
    pub fn new(claims: Vec<ClaimRecord>) -> Self {
        Self { format: FORMAT, version: env!("CARGO_PKG_VERSION").into(), claims }
    }

    /// The record as JSON, with a final newline.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("all keys are strings") + "\n"
    }

    /// Reads what [`to_json`](Self::to_json) wrote.
    pub fn from_json(text: &str) -> Result<Self, ReadError> {
        #[derive(Deserialize)]
        struct Header {
            format: u32,
        }
        let text = text.trim_start_matches('\u{feff}');
        let Header { format } = serde_json::from_str(text)?;
        if format > FORMAT {
            return Err(ReadError::Newer(format));
        }
        let record: Record = serde_json::from_str(text)?;
        let dangles = |claim: &&ClaimRecord| {
            let (checks, readings) = (claim.checks.iter(), claim.readings.iter());
            let mut statements = checks.map(|check| check.statement).chain(readings.map(|reading| reading.statement));
            statements.any(|statement| statement >= claim.statements.len())
        };
        record.claims.iter().find(dangles).map_or(Ok(()), |claim| Err(ReadError::Inconsistent(claim.id.clone())))?;
        Ok(record)
    }
}

/// The verdict on one claim, with all that a report shows of it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ClaimRecord {
    /// A built-in id, or the file's name.
    pub id: String,
    /// What is claimed.
    pub title: String,
    /// Where it comes from.
    pub source: Option<String>,
    /// The verdict.
    pub verdict: Verdict,
    /// The verdict that the claim expects.
    pub expected: Verdict,
    /// For a refutation, the worst point; for no verdict, why, and what would give one.
    pub reason: Option<String>,
    /// Usual slips that would explain a refutation.
    pub hints: Vec<String>,
    /// What the claim and its data tell a reader.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// The relative tolerance.
    pub tolerance: f64,
    /// The chance that any interval misses.
    pub error_rate: f64,
    /// The seed.
    pub seed: u64,
    /// The command that repeats the run.
    pub command: String,
    /// The parameters, as written.
    pub parameters: IndexMap<String, String>,
    /// The names that vary from point to point, independently of each other.
    pub swept: Vec<String>,
    /// For each of a file's columns of text, what its values 1, 2, … stand for.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub series: IndexMap<String, Vec<String>>,
    /// How names are shown.
    pub symbols: IndexMap<String, String>,
    /// How sizes grow, if the claim is about a limit.
    pub limit: Option<LimitRecord>,
    /// What was simulated.
    pub model: ModelRecord,
    /// The theory's name, if it has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub theory_name: Option<String>,
    /// The theory that was evaluated, as lines of LaTeX.
    pub formula: Vec<String>,
    /// What the checks say.
    pub statements: Vec<Statement>,
    /// Every check.
    pub checks: Vec<CheckRecord>,
    /// Estimates that are shown and not judged.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub readings: Vec<Reading>,
    /// Other formulas, judged on the same samples.
    pub rivals: Vec<RivalRecord>,
}

/// The limit that a claim is about.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct LimitRecord {
    /// The names that go to infinity in proportion.
    pub grow: Vec<String>,
    /// The power at which bias vanishes.
    pub rate: f64,
    /// Whether that rate is a theorem.
    pub proven: bool,
}

/// The simulation.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct ModelRecord {
    /// A built-in model's name, or `program`, `file` or `function`.
    pub name: String,
    /// What one trial does.
    pub summary: String,
    /// The settings or the program, as written.
    pub code: String,
    /// Choices on which papers differ.
    pub conventions: Vec<String>,
    /// The engines that ran.
    pub engines: Vec<String>,
    /// For each quantity of a model or program that was read, how its values came about.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub provenance: Vec<Provenance>,
}

/// How the trials of one quantity came about.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Provenance {
    /// The quantity.
    pub quantity: String,
    /// What each trial drew at random.
    pub drawn: String,
    /// What it averaged over exactly, if anything.
    pub averaged: Option<String>,
}

/// What a statement says of its quantity.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// Its statistic equals the theory.
    Equals,
    /// Its statistic is at most the theory.
    AtMost,
    /// Its statistic is at least the theory.
    AtLeast,
    /// Its mean rises from each point to the next.
    Increasing,
    /// Its mean falls from each point to the next.
    Decreasing,
    /// Its mean has a local maximum.
    Peak,
    /// In a limit, its median diverges at a place; at a fixed size, most draws have a spike there.
    Pole,
    /// Its typical value follows a power law.
    Exponent,
    /// It equals another value in every trial.
    Always,
    /// Nothing: its median is only shown.
    Shown,
}

/// One `[[check]]` or compared name, which gives a check at each point.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Statement {
    /// The quantity, as written.
    pub quantity: String,
    /// What is said of it.
    pub kind: Kind,
    /// Which of its features, such as "mean" or "median".
    pub statistic: String,
    /// The same in plain words.
    pub text: String,
    /// The name on the horizontal axis.
    pub along: Option<String>,
    /// The theory between the points.
    pub curves: Vec<Curve>,
    /// What was shown of each peak or pole that it claims.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub summits: Vec<SummitRecord>,
}

/// The conclusion about one peak or pole. The statement's checks are the comparisons on which it rests.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SummitRecord {
    /// The other swept names.
    pub point: Point,
    /// The claimed place.
    pub at: f64,
    /// The verdict.
    pub verdict: Verdict,
    /// The places between which it was shown to lie.
    pub bracket: Option<[f64; 2]>,
    /// The conclusion in plain words.
    pub text: String,
}

/// Something to know of a check.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Flag {
    /// It is confirmed, but the formula is measurably off.
    Offset,
    /// It is a share near 1, whose gap is measured against the chance of the opposite.
    Complement,
    /// Every trial gave the same value.
    Constant,
    /// It was confirmed on one costly ladder.
    OneLadder,
    /// Its median grows without bound.
    Diverges,
    /// Its median has a limit.
    Settles,
}

impl Flag {
    /// As it stands in a record.
    pub fn name(self) -> &'static str {
        match self {
            Flag::Offset => "offset",
            Flag::Complement => "complement",
            Flag::Constant => "constant",
            Flag::OneLadder => "one ladder",
            Flag::Diverges => "diverges",
            Flag::Settles => "settles",
        }
    }
}

/// The theory along one name.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Curve {
    /// The other swept names.
    pub point: Point,
    /// Ascending.
    pub x: Vec<f64>,
    /// `None` where the line is broken.
    pub y: Vec<Option<f64>>,
}

/// One check. For a limit, values are extrapolated and shown at the stated sizes.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct CheckRecord {
    /// The quantity, as written.
    pub quantity: String,
    /// Where it is checked.
    pub point: Point,
    /// The prediction: 0 for a difference or an identity, ½ for a spike, and none for a divergence.
    #[serde(with = "real")]
    pub theory: f64,
    /// The estimate.
    #[serde(with = "real")]
    pub estimate: f64,
    /// The lower end of the simultaneous interval.
    #[serde(with = "real")]
    pub low: f64,
    /// Its upper end.
    #[serde(with = "real")]
    pub high: f64,
    /// The trials; for a limit, those at the largest size.
    pub trials: u64,
    /// The verdict.
    pub verdict: Verdict,
    /// Why it is inconclusive.
    pub reason: Option<String>,
    /// The position of its statement.
    pub statement: usize,
    /// The least value accepted.
    #[serde(with = "real")]
    pub accept_low: f64,
    /// The greatest value accepted.
    #[serde(with = "real")]
    pub accept_high: f64,
    /// The unit of the relative gap.
    #[serde(with = "real")]
    pub scale: f64,
    /// The Monte Carlo standard error of a mean.
    #[serde(with = "real")]
    pub standard_error: f64,
    /// The part of the interval that allows for finite-size bias.
    #[serde(with = "real")]
    pub bias_allowance: f64,
    /// The part that allows for round-off.
    #[serde(default, with = "real")]
    pub round_off: f64,
    /// The skewness of a mean.
    #[serde(with = "real")]
    pub skewness: f64,
    /// The sample median, where the mean has no interval.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub median: Option<f64>,
    /// Things to know of it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub flags: Vec<String>,
    /// For a comparison of two values, each of them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sides: Vec<Side>,
    /// For a limit, each size that was run.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rungs: Vec<RungRecord>,
}

/// The median of a shown quantity at one point.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Reading {
    /// The position of its statement.
    pub statement: usize,
    /// Where it is taken.
    pub point: Point,
    /// The estimate.
    #[serde(with = "real")]
    pub estimate: f64,
    /// The lower end of the simultaneous interval.
    #[serde(with = "real")]
    pub low: f64,
    /// Its upper end.
    #[serde(with = "real")]
    pub high: f64,
    /// The part of the interval that allows for round-off.
    #[serde(default, with = "real")]
    pub round_off: f64,
    /// The trials.
    pub trials: u64,
}

/// One of two values that a check compares.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Side {
    /// Its place on the horizontal axis.
    #[serde(with = "real")]
    pub at: f64,
    /// Its mean, or its median for a pole or an exponent.
    #[serde(with = "real")]
    pub estimate: f64,
    /// The lower end of its interval.
    #[serde(with = "real")]
    pub low: f64,
    /// The upper end.
    #[serde(with = "real")]
    pub high: f64,
}

/// The relative gap at one size; for a divergence, the median itself.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RungRecord {
    /// The growing names.
    pub sizes: Point,
    /// The trials.
    pub trials: u64,
    /// The relative gap.
    #[serde(with = "real")]
    pub gap: f64,
    /// The lower end of its interval.
    #[serde(with = "real")]
    pub low: f64,
    /// The upper end.
    #[serde(with = "real")]
    pub high: f64,
}

/// The verdict on another formula.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RivalRecord {
    /// Its name.
    pub name: String,
    /// Its lines of LaTeX.
    pub formula: Vec<String>,
    /// The verdict.
    pub verdict: Verdict,
    /// As for a claim.
    pub reason: Option<String>,
    /// Its curves, for each statement.
    #[serde(default)]
    pub curves: Vec<Vec<Curve>>,
}
