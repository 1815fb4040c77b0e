//! Applies `where` to the rows of a file.

use ddcheck_lang::{Context, Frame, Span, Syntax, Value};
use ddcheck_table::Table;

use super::source::Origin;
use crate::claim::{Filter, TextTest};
use crate::error::Fault;
use crate::language;
use crate::run::formula::{RESULT, Script};

pub(super) struct RowFilter {
    script: Script,
    frame: Frame,
    span: Span,
    /// The script reads these tests of a column's text, and then the numbers of these columns.
    text_tests: Vec<(usize, TextTest)>,
    pub numeric_columns: Vec<usize>,
    inputs: Vec<Value>,
    /// The result for those inputs, which the next row often shares.
    result: Option<bool>,
}

impl RowFilter {
    pub fn new(origin: &Origin, table: &Table, filter: &Filter) -> Result<Self, Fault> {
        let mut names: Vec<String> = filter.text_tests.iter().map(|test| test.name.clone()).collect();
        let locate = |test: &TextTest| Ok((origin.require_column(table, &test.column)?, test.clone()));
        let text_tests = filter.text_tests.iter().map(locate).collect::<Result<_, Fault>>()?;
        let mut numeric_columns = Vec::new();
        for name in filter.condition.uses().into_iter().map(|used| used.name) {
            let column = table.column(&name).map_err(|error| origin.fault(error))?;
            let Some(column) = column.filter(|_| !names.contains(&name)) else { continue };
            if table.is_text(column) {
                let help = format!("compare it with a text in quotes, as in where = '{name} == \"test\"'");
                return Err(filter.condition.fault(format!("the column `{name}` holds text")).with_help(help));
            }
            names.push(name);
            numeric_columns.push(column);
        }
        let syntax = Syntax::assignment(RESULT, filter.condition.expression.clone());
        let script = Script::new(&syntax, &names, &language::THEORY).map_err(|fault| {
            fault.with_help(format!("`where` is a condition on the columns `{}`", table.names().join("`, `")))
        })?;
        Ok(Self {
            frame: script.program.frame(),
            script,
            span: filter.condition.span(),
            text_tests,
            numeric_columns,
            inputs: vec![Value::Unset; names.len()],
            result: None,
        })
    }

    /// Whether the table's current row counts.
    pub fn keeps(&mut self, origin: &Origin, table: &mut Table) -> Result<bool, Fault> {
        for (index, input) in self.inputs.iter_mut().enumerate() {
            let value = match self.text_tests.get(index) {
                Some((column, test)) => f64::from((table.text(*column) == test.text.as_bytes()) != test.is_negated),
                None => {
                    let column = self.numeric_columns[index - self.text_tests.len()];
                    table.number(column).map_err(|error| origin.fault(error))?
                }
            };
            if input.as_scalar() != Some(value) {
                *input = Value::Scalar(value);
                self.result = None;
            }
        }
        if let Some(result) = self.result {
            return Ok(result);
        }
        self.script.program.run(&mut self.frame, &self.inputs, &mut Context::default())?;
        let value = self.script.program.value(&self.frame, RESULT).and_then(Value::as_scalar);
        let value = value.ok_or_else(|| Fault::new(self.span, "this must be true or false in each row"))?;
        Ok(*self.result.insert(value != 0.0 && !value.is_nan()))
    }
}
