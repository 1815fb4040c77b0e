//! From the columns of a table to inputs and labels. Nothing is filled in or left out unasked.

use std::io::BufReader;
use std::path::Path;

use ddcheck_lang::{Value, suggestion};
use ddcheck_table::Columns;
use ddcheck_verdict::count;

use super::{Arrays, Embedded};
use crate::stoppable::StoppableFile;

/// Which parts of a table are used.
#[derive(Debug, Clone, Default)]
pub(crate) struct Selection {
    pub target: String,
    pub drop: Vec<String>,
    /// Texts that stand for a missing value, beside the usual ones.
    pub missing: Vec<String>,
    pub drops_incomplete_rows: bool,
}

pub(crate) fn read_columns(path: &Path, selection: &Selection) -> Result<Columns, String> {
    let read = || {
        let file = BufReader::new(StoppableFile::open(path)?);
        match path.extension() {
            Some(extension) if extension.eq_ignore_ascii_case("npy") => Columns::from_npy(file),
            _ => Columns::from_text(file, &selection.target, &selection.missing),
        }
    };
    read().map_err(|error| format!("cannot read {}: {error}", path.display()))
}

pub(crate) fn summaries_note(rows: u64, first_line: u64) -> String {
    format!("Rows of totals, means or the like are left out: {}, the first on line {first_line}.", count(rows))
}

fn position(table: &Columns, name: &str) -> Result<usize, String> {
    table.find(name).map_err(|error| error.to_string())?.ok_or_else(|| {
        let names = || table.columns.iter().map(|column| column.name.as_str());
        let [first, last] = [names().next(), names().next_back()].map(Option::unwrap_or_default);
        let help = suggestion(name, names()).unwrap_or(format!("they run from `{first}` to `{last}`"));
        format!("the table has no column `{name}`; {help}")
    })
}

impl Selection {
    /// The positions of the target and of the inputs.
    pub fn positions(&self, table: &Columns) -> Result<(usize, Vec<usize>), String> {
        let (target, mut inputs) = (position(table, &self.target)?, Vec::from_iter(0..table.columns.len()));
        for name in &self.drop {
            // Several columns may share a heading, or lack one.
            let is_exact = table.columns.iter().any(|column| column.name == *name);
            let heading = if is_exact { name } else { &table.columns[position(table, name)?].name };
            inputs.retain(|&input| table.columns[input].name != *heading);
        }
        inputs.retain(|&input| input != target);
        Ok((target, inputs))
    }

    pub fn arrays(&self, table: Columns) -> Result<Arrays, String> {
        let (target, inputs) = self.positions(&table)?;
        let used = || [target].into_iter().chain(inputs.iter().copied()).map(|position| &table.columns[position]);
        if let Some((name, (line, text))) = used().find_map(|column| Some((&column.name, column.first_text.as_ref()?)))
        {
            return Err(format!(
                "line {line} has \"{text}\" in the column `{name}`, which is not a number; correct it, declare the text \
                 as missing, or drop the column (the keys of [data], and options of `explore`, are `missing` and `drop`)"
            ));
        }
        if let Some(doubt) = used().find_map(|column| column.doubt.clone()) {
            return Err(doubt);
        }
        let gap = |row: usize| used().find(|column| !column.values[row].is_finite());
        let (rows, incomplete): (Vec<usize>, Vec<usize>) = (0..table.lines.len()).partition(|&row| gap(row).is_none());
        let mut notes = Vec::new();
        if let Some((line, column)) = incomplete.first().and_then(|&row| Some((table.lines[row], gap(row)?))) {
            let [some, all] = [incomplete.len(), table.lines.len()].map(|rows| count(rows as u64));
            let finding =
                format!("{some} of the {all} rows lack a finite value, the first on line {line} in `{}`", column.name);
            if !self.drops_incomplete_rows {
                return Err(format!("{finding}; `drop` that column, or set incomplete_rows = \"drop\""));
            }
            notes.push(format!("{finding}. They are left out."));
        }
        notes.extend(table.commented_rows.map(|(line, rows)| {
            let rows = count(rows);
            format!("Rows that begin with `# ` are comments, and are left out: {rows}, the first on line {line}.")
        }));
        notes.extend(table.summary_rows.first().map(|&line| summaries_note(table.summary_rows.len() as u64, line)));
        if table.lacks_header {
            notes.push(format!("The table has no header, so its columns are called 1 to {}.", table.columns.len()));
        }
        if rows.is_empty() || inputs.is_empty() {
            return Err(format!(
                "the table has {} complete rows and {} columns beside the target",
                rows.len(),
                inputs.len()
            ));
        }
        let entries = |&position: &usize| rows.iter().map(move |&row| (position, row));
        let value = |(position, row): (usize, usize)| table.columns[position].values[row];
        let x = Value::matrix(rows.len(), inputs.len(), inputs.iter().flat_map(entries).map(value).collect());
        Ok(Arrays { values: vec![("X", x), ("y", entries(&target).map(value).collect::<Vec<_>>().into())], notes })
    }
}

impl Embedded {
    pub(super) fn arrays(&self) -> Result<Arrays, String> {
        let table = Columns::from_text(self.text.as_bytes(), self.target, &[]).map_err(|error| error.to_string())?;
        let drop = self.labels.iter().map(ToString::to_string).collect();
        let arrays = Selection { target: self.target.into(), drop, ..Selection::default() }.arrays(table)?;
        Ok(Arrays { notes: vec![self.credit.into()], ..arrays })
    }
}
