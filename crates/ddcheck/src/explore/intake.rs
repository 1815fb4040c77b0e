//! Decides which columns and rows of a table can be used, and says what it left out.

use std::path::Path;

use ddcheck_table::Column;
use toml::Value;

use super::Exploration;
use crate::data::{Data, Selection, read_columns};

/// A note names no more columns than this.
const MOST_NAMED: usize = 12;

pub(super) struct Intake {
    pub data: Data,
    /// The `[data]` table of a claim.
    pub table: String,
    pub title: String,
    pub rows: usize,
    pub columns: usize,
    pub notes: Vec<String>,
}

/// Why a column is no input. One with a few texts among its numbers is kept, and then refused.
fn unfit(column: &Column) -> Option<&'static str> {
    let numbers = || column.values.iter().filter(|value| value.is_finite());
    let (count, first) = (numbers().count(), numbers().next());
    match column.texts {
        texts if texts > count => Some("they hold text"),
        1.. => None,
        _ if column.doubt.is_some() => None,
        _ if 2 * count < column.values.len() => Some("most of their cells are empty"),
        _ if numbers().all(|value| Some(value) == first) => Some("they are constant"),
        _ if column.name.is_empty() || column.name.starts_with("Unnamed: ") => Some("they have no heading"),
        _ => None,
    }
}

fn counts_rows(column: &Column) -> bool {
    column.values.is_sorted_by(|above, below| above + 1.0 == *below)
}

fn listed(names: &[&str]) -> String {
    let quoted = names
        .iter()
        .take(MOST_NAMED)
        .map(|name| if name.is_empty() { "(unnamed)".into() } else { format!("`{name}`") });
    let rest = names.len().checked_sub(MOST_NAMED + 1).map(|more| format!("and {} more", more + 1));
    quoted.chain(rest).collect::<Vec<_>>().join(", ")
}

/// The file as a claim in `folder` names it, which shows no more of the machine than it must.
fn relative(file: &Path, folder: &Path) -> std::io::Result<String> {
    let (file, folder) = (file.canonicalize()?, Path::new(".").join(folder).canonicalize()?);
    Ok(pathdiff::diff_paths(&file, folder).unwrap_or(file).to_string_lossy().into())
}

impl Intake {
    pub fn new(exploration: &Exploration, folder: &Path) -> Result<Self, String> {
        let Exploration { file, target, drop, missing, .. } = exploration.clone();
        let mut selection = Selection { target, drop, missing, drops_incomplete_rows: true };
        let table = read_columns(&file, &selection)?;
        let (target, inputs) = selection.positions(&table)?;
        let (target, mut left_out) = (&table.columns[target], indexmap::IndexMap::<_, Vec<&str>>::new());
        if target.texts > target.values.len() / 2 {
            return Err(format!("the target `{}` holds text; code it as numbers", target.name));
        }
        if target.texts == 0 && target.values.iter().filter(|value| value.is_finite()).is_sorted_by(|a, b| a == b) {
            return Err(format!(
                "the target `{}` has fewer than two values, so there is nothing to predict",
                target.name
            ));
        }
        for column in inputs.into_iter().map(|input| &table.columns[input]) {
            unfit(column).into_iter().for_each(|why| left_out.entry(why).or_default().push(&column.name));
        }
        selection.drop.extend(left_out.values().flatten().map(ToString::to_string));
        let notes = left_out.iter().map(|(why, names)| format!("Columns left out because {why}: {}.", listed(names)));
        let counters = table.columns.iter().filter(|column| counts_rows(column) && column.name != target.name);
        let counters =
            counters.filter(|column| !selection.drop.iter().any(|name| name.eq_ignore_ascii_case(&column.name)));
        let warnings =
            counters.map(|column| format!("`{}` counts the rows, yet is an input; --drop leaves it out.", column.name));
        let (notes, name) = (notes.chain(warnings).collect(), file.file_name().unwrap_or_default().to_string_lossy());
        let title = format!("Least squares and ridge on {name}, predicting {}", target.name);

        let rows_read = table.lines.len();
        let arrays = selection.arrays(table)?;
        let rows = arrays.values[1].1.entries().len();
        let path = relative(&file, folder).map_err(|error| format!("cannot find {}: {error}", file.display()))?;
        let lists = [("drop", &selection.drop), ("missing", &selection.missing)];
        let lists = lists.into_iter().filter(|(_, list)| !list.is_empty());
        let lines: String = lists.map(|(key, list)| format!("{key} = {}\n", Value::from(list.clone()))).collect();
        let table = format!(
            "[data]\nfile = {}\ntarget = {}\n{lines}{}",
            Value::from(path),
            Value::from(selection.target.clone()),
            if rows == rows_read { "" } else { "incomplete_rows = \"drop\"\n" }
        );
        let columns = arrays.values[0].1.entries().len() / rows;
        Ok(Self { data: Data::already_read(file, selection, arrays), table, title, rows, columns, notes })
    }
}
