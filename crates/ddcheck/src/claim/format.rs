//! The layout of a claim file. Its comments are the descriptions in the JSON schema.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use ddcheck_model::{FAMILIES, Fallback, Family, Kind};
use indexmap::IndexMap;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use toml::Spanned;

/// A value with its place in the file.
#[derive(Debug, Deserialize, PartialEq, Eq, Hash)]
#[serde(transparent)]
pub(super) struct At<T>(Spanned<T>);

impl<T> At<T> {
    pub fn range(&self) -> Range<usize> {
        self.0.span()
    }
}

impl<T> std::ops::Deref for At<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.get_ref()
    }
}

impl<T: JsonSchema> JsonSchema for At<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        T::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        generator.subschema_for::<T>()
    }
}

/// A number, or an expression in quotes.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a number, or an expression in quotes such as \"2*n\" or \"[1, 0.1]\"")]
pub(super) enum Value {
    Number(f64),
    Text(String),
}

pub(super) type Term = At<Value>;
pub(super) type Table<T> = IndexMap<At<String>, T>;

/// A claim for ddcheck: a simulation, and what a theory says of it.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "ddcheck claim")]
pub(super) struct File {
    /// What is claimed.
    pub title: Option<String>,
    /// Where the claim comes from.
    pub source: Option<String>,
    /// Sentences for the reader of the result.
    #[serde(default)]
    pub notes: Vec<String>,
    /// The verdict that passes; "confirmed" by default.
    pub expect: Option<Expectation>,
    /// The relative gap that counts as agreement: 0.005 by default, which may be written "0.5%".
    pub tolerance: Option<Term>,
    /// A gap that always counts as agreement. It is needed where the theory is zero and the trials scatter.
    pub absolute_tolerance: Option<Term>,
    /// Quantities whose means must equal the theory's names; ["risk"] when there is no check.
    pub compare: Option<Vec<At<String>>>,
    /// Quantities whose medians are drawn at every point, and not judged.
    pub show: Option<Vec<Term>>,
    /// Points where this is true are left out.
    pub exclude: Option<Term>,
    /// The fastest engine that a built-in model may use.
    pub engine: Option<EngineName>,
    /// The most work to spend, in nominal seconds of one core; 240 by default.
    pub budget: Option<Term>,
    /// The trials before the first look. Raise it to 7/u if events of chance u move the mean.
    pub first_trials: Option<At<u64>>,
    /// Leaves the claim out of the quick catalogue and of a plain `cargo test`.
    #[serde(default)]
    pub slow: bool,
    /// Numbers or expressions, in any order.
    #[serde(default)]
    #[schemars(with = "Option<IndexMap<String, Value>>")]
    pub params: Table<Term>,
    /// The values that names take. Several names form a grid.
    #[serde(default)]
    #[schemars(with = "Option<IndexMap<String, Axis>>")]
    pub sweep: Table<At<Axis>>,
    /// Makes the claim one about ever larger sizes.
    pub limit: Option<At<Limit>>,
    /// A table or images, which give the names X and y.
    pub data: Option<At<Data>>,
    /// A program that runs once per point and size. Both sides see its names.
    pub setup: Option<Setup>,
    /// One trial: a built-in model, a program, or a file of trials.
    pub simulate: Option<At<Simulate>>,
    /// The formula.
    pub theory: Option<At<Theory>>,
    /// Statements other than the comparison of means by name.
    #[serde(default)]
    #[schemars(with = "Option<Vec<Check>>")]
    pub check: Vec<At<Check>>,
    /// Other formulas, judged on the same samples.
    #[serde(default)]
    #[schemars(with = "Option<Vec<Rival>>")]
    pub rival: Vec<Rival>,
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum Expectation {
    Confirmed,
    Refuted,
}

#[derive(Debug, Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum EngineName {
    Auto,
    Structured,
    Dense,
    Literal,
}

/// A list of values, or a range.
#[derive(Debug, JsonSchema)]
#[schemars(untagged)]
pub(super) enum Axis {
    List(Vec<Term>),
    Range(Box<Steps>),
}

/// Both ends are included.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Steps {
    pub from: Term,
    pub to: Term,
    /// The distance between values.
    pub step: Option<Term>,
    /// The number of values.
    pub points: Option<Term>,
    /// Spaces `points` values evenly in the logarithm.
    #[serde(default)]
    pub log: bool,
}

// Serde's untagged enums would lose the places of the values.
impl<'de> Deserialize<'de> for Axis {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either;

        impl<'de> Visitor<'de> for Either {
            type Value = Axis;

            fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str("a list such as [1, 2], or a range such as { from = 1, to = 9, step = 2 }")
            }

            fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Axis, A::Error> {
                Deserialize::deserialize(SeqAccessDeserializer::new(list)).map(Axis::List)
            }

            fn visit_map<A: MapAccess<'de>>(self, range: A) -> Result<Axis, A::Error> {
                Deserialize::deserialize(MapAccessDeserializer::new(range)).map(Axis::Range)
            }
        }

        deserializer.deserialize_any(Either)
    }
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Limit {
    /// The names that go to infinity in proportion.
    pub grow: Vec<At<String>>,
    /// Finite-size bias is of order size^-rate; 1 by default, and "2/3" at a spectral edge.
    pub rate: Option<Term>,
    /// Whether the rate is a theorem, which narrows the allowance for bias.
    #[serde(default)]
    pub proven: bool,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Data {
    /// Data that need no `file`.
    pub dataset: Option<Dataset>,
    /// A CSV or .npy file, relative to the claim.
    pub file: Option<At<String>>,
    /// The file's column of labels.
    pub target: Option<String>,
    /// Its columns that are no inputs.
    pub drop: Option<Vec<String>>,
    /// Texts that stand for a missing value in it, beside NA and the like.
    pub missing: Option<Vec<String>>,
    /// What becomes of its rows that lack a value; "refuse" by default.
    pub incomplete_rows: Option<IncompleteRows>,
    /// The folder of the images' IDX files, relative to the claim.
    pub folder: Option<At<String>>,
    /// Averages the images over squares of this many pixels a side; 1 by default.
    pub pool: Option<std::num::NonZeroU16>,
}

#[derive(Debug, Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum Dataset {
    Mtcars,
    Diabetes,
    Images,
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum IncompleteRows {
    Refuse,
    Drop,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Setup {
    pub program: At<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Theory {
    /// What figures call it, beside its rivals.
    pub name: Option<String>,
    /// The id of a built-in claim whose theory runs first.
    pub include: Option<At<String>>,
    /// Assigns the predictions.
    pub program: Option<At<String>>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Rival {
    pub name: Option<String>,
    /// Takes the place of the theory's program.
    pub program: At<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum FailedRows {
    Keep,
    Drop,
}

/// The keys of `[simulate]` that are about the rows of its `file`.
#[derive(Debug, Default)]
pub(super) struct FileKeys {
    pub by: Option<Vec<At<String>>>,
    pub only_where: Option<At<String>>,
    pub unit: Option<At<String>>,
    pub ignore: Vec<At<String>>,
    pub failed: Option<FailedRows>,
    pub ties: bool,
    pub sorted: bool,
    /// The first that is given.
    pub first: Option<At<String>>,
}

impl FileKeys {
    pub const NAMES: [&str; 7] = ["by", "where", "unit", "ignore", "failed", "ties", "sorted"];

    fn read<'de, A: MapAccess<'de>>(&mut self, key: At<String>, map: &mut A) -> Result<(), A::Error> {
        match key.as_str() {
            "by" => self.by = map.next_value()?,
            "where" => self.only_where = map.next_value()?,
            "unit" => self.unit = map.next_value()?,
            "ignore" => self.ignore = map.next_value()?,
            "failed" => self.failed = map.next_value()?,
            "ties" => self.ties = map.next_value()?,
            "sorted" => self.sorted = map.next_value()?,
            other => unreachable!("`{other}` is not among the names"),
        }
        self.first.get_or_insert(key);
        Ok(())
    }
}

#[derive(Debug, Default)]
pub(super) struct Simulate {
    pub program: Option<At<String>>,
    pub file: Option<At<String>>,
    pub file_keys: FileKeys,
    pub models: Vec<(&'static Family, At<String>, Table<Term>)>,
    pub unknown: Option<At<String>>,
}

impl<'de> Deserialize<'de> for Simulate {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Keys;

        impl<'de> Visitor<'de> for Keys {
            type Value = Simulate;

            fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str("a table such as [simulate] or [simulate.linear]")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Simulate, A::Error> {
                let mut simulate = Simulate::default();
                while let Some(key) = map.next_key::<At<String>>()? {
                    match (key.as_str(), FAMILIES.into_iter().find(|family| family.name == *key)) {
                        (_, Some(family)) => simulate.models.push((family, key, map.next_value()?)),
                        ("program", _) => simulate.program = map.next_value()?,
                        ("file", _) => simulate.file = map.next_value()?,
                        (name, _) if FileKeys::NAMES.contains(&name) => simulate.file_keys.read(key, &mut map)?,
                        _ => {
                            map.next_value::<serde::de::IgnoredAny>()?;
                            simulate.unknown.get_or_insert(key);
                        }
                    }
                }
                Ok(simulate)
            }
        }

        deserializer.deserialize_map(Keys)
    }
}

impl JsonSchema for Simulate {
    fn schema_name() -> Cow<'static, str> {
        "Simulate".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let mut properties = serde_json::json!({
            "program": { "type": "string", "description": "One trial. The scalars that it assigns are its quantities." },
            "file": { "type": "string", "description": "A CSV file with one row per trial, relative to the claim." },
            "by": { "type": "array", "items": { "type": "string" }, "description": "The file's columns that name the point." },
            "where": { "type": "string", "description": "Only the file's rows where this is true are used." },
            "unit": { "type": "string", "description": "Rows that share this column are one draw: averaged within a point, paired across points." },
            "ignore": { "type": "array", "items": { "type": "string" }, "description": "Columns that do not matter: the rows are independent, whatever these hold." },
            "failed": { "enum": ["keep", "drop"], "description": "\"drop\" leaves out rows without a finite value, so the verdict holds given success." },
            "sorted": { "type": "boolean", "description": "Neighbouring rows of the file are alike only because they were sorted." },
            "ties": { "type": "boolean", "description": "Equal rows of the file are chance, and not copies." },
        });
        for family in FAMILIES {
            let keys: serde_json::Map<_, _> = (family.keys.iter())
                .map(|key| match key.kind {
                    Kind::Choice(words) => {
                        (key.name.into(), serde_json::json!({ "enum": words, "description": key.meaning }))
                    }
                    _ => (
                        key.name.into(),
                        serde_json::json!({ "type": ["number", "string"], "description": key.meaning }),
                    ),
                })
                .collect();
            let required: Vec<_> =
                family.keys.iter().filter(|key| key.fallback == Fallback::Required).map(|key| key.name).collect();
            properties[family.name] = serde_json::json!({
                "type": "object", "description": family.summary, "properties": keys, "required": required, "additionalProperties": false
            });
        }
        json_schema!({ "type": "object", "properties": properties, "additionalProperties": false })
    }
}

/// One statement about a quantity.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Check {
    /// A simulated quantity, or an expression in some; "risk" by default.
    pub quantity: Option<Term>,
    /// The check is made only at points where this is true.
    #[serde(rename = "where")]
    pub only_where: Option<Term>,
    /// What a comparison or a trend is about; "mean" by default.
    pub statistic: Option<At<StatisticName>>,
    /// The statistic equals this.
    pub equals: Option<Term>,
    /// The statistic is at most this.
    pub at_most: Option<Term>,
    /// The statistic is at least this.
    pub at_least: Option<Term>,
    /// The statistic rises along this swept name.
    pub increasing: Option<At<String>>,
    /// The statistic falls along this swept name.
    pub decreasing: Option<At<String>>,
    /// False lets an increasing or decreasing mean be flat, to within the tolerance.
    pub strict: Option<At<bool>>,
    /// The mean has a local maximum here.
    pub peak: Option<Summit>,
    /// In a limit, the median diverges here. At a fixed size, most draws have a spike here.
    pub pole: Option<Summit>,
    /// A quantile has this value.
    pub quantile: Option<Quantile>,
    /// The typical value follows a power law.
    pub exponent: Option<Exponent>,
    /// The quantity equals this in every trial. It may use other simulated quantities.
    pub always: Option<Term>,
}

#[derive(Debug, Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum StatisticName {
    Mean,
    Median,
    /// The chance that the quantity is not zero.
    Share,
    /// For a trend: the quantity moves that way in most paired draws.
    #[serde(rename = "most draws")]
    MostDraws,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Summit {
    /// Any parameter.
    pub along: At<String>,
    pub at: Term,
    /// How far from `at` it may lie. Without this, it is bracketed as narrowly as the trials allow.
    pub within: Option<Term>,
    /// Every swept point further away must be lower too.
    #[serde(default)]
    pub global: bool,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Quantile {
    /// Between 0 and 1.
    pub level: Term,
    pub equals: Term,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Exponent {
    /// Any parameter. Each point is compared with one where it is four times as large.
    pub along: At<String>,
    pub equals: Term,
    /// The difference that counts as agreement; 0.02 by default.
    pub within: Option<Term>,
}
