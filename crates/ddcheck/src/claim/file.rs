//! What a claim says of the rows of its file of trials.

use std::ops::Range;

use super::Term;
use super::format::{At, FailedRows, FileKeys};
use super::reader::Reader;
use crate::error::Fault;

/// Which rows count, and how they form points and trials.
#[derive(Debug, Clone)]
pub(crate) struct RowRules {
    /// The columns that name the point.
    pub by: Option<Vec<Term>>,
    pub filter: Option<Filter>,
    /// The column whose values are the independent draws.
    pub unit: Option<Term>,
    /// Columns of which the claim says that they do not matter.
    pub ignored: Vec<Term>,
    pub drops_failed: bool,
    /// Whether equal rows are chance.
    pub has_ties: bool,
    /// Whether the order of the rows is the work of sorting.
    pub is_sorted: bool,
}

/// The condition of `where`. The language has no text, so a name stands for each comparison with one.
#[derive(Debug, Clone)]
pub(crate) struct Filter {
    pub condition: Term,
    pub text_tests: Vec<TextTest>,
}

/// As in `split == "test"`.
#[derive(Debug, Clone)]
pub(crate) struct TextTest {
    /// What stands for it in the condition.
    pub name: String,
    pub column: Term,
    pub text: String,
    pub is_negated: bool,
}

impl RowRules {
    pub(super) fn read(reader: &Reader, keys: &FileKeys) -> Result<Self, Fault> {
        let names = |names: &Vec<At<String>>| names.iter().map(|name| reader.name(name)).collect();
        Ok(Self {
            by: keys.by.as_ref().map(names),
            filter: keys.only_where.as_ref().map(|text| Filter::read(reader, text)).transpose()?,
            unit: keys.unit.as_ref().map(|name| reader.name(name)),
            ignored: names(&keys.ignore),
            drops_failed: keys.failed == Some(FailedRows::Drop),
            has_ties: keys.ties,
            is_sorted: keys.sorted,
        })
    }
}

impl Filter {
    fn read(reader: &Reader, written: &At<String>) -> Result<Self, Fault> {
        let (mut source, mut text_tests) = (written.to_string(), Vec::new());
        while let Some(opening) = source.find(['"', '\'']) {
            let Some((range, column, text, is_negated)) = comparison_at(&source, opening) else {
                let fault =
                    reader.fault(written, "a text must follow a column and `==` or `!=`, and end with its quote");
                return Err(fault.with_help("for example, where = 'split == \"test\"'".to_string()));
            };
            let name = format!("_{}", text_tests.len());
            let column = Term::name(column, reader.span(written.range()));
            let test = TextTest { name, column, text: text.into(), is_negated };
            // The same length keeps the places that errors underline.
            source.replace_range(range.clone(), &format!("{:1$}", test.name, range.len()));
            text_tests.push(test);
        }
        let condition = Term { text: written.trim().into(), ..reader.expression(&source, written.range())? };
        Ok(Self { condition, text_tests })
    }
}

/// The comparison whose text opens at this byte: its place, its column, its text and whether it is negated.
fn comparison_at(source: &str, opening: usize) -> Option<(Range<usize>, &str, &str, bool)> {
    let (text, _) = source[opening + 1..].split_once(&source[opening..=opening])?;
    let before = source[..opening].trim_end();
    let up_to_column = before.strip_suffix("==").or(before.strip_suffix("!="))?.trim_end();
    let start = up_to_column.trim_end_matches(|letter: char| letter.is_alphanumeric() || letter == '_').len();
    let column = Some(&up_to_column[start..]).filter(|column| !column.is_empty())?;
    Some((start..opening + text.len() + 2, column, text, before.ends_with("!=")))
}
