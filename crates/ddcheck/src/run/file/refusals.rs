//! Refuses a file whose rows are not independent trials, with the line that would settle it.

use ddcheck_table::loosely;
use ddcheck_verdict::record::Kind;
use ddcheck_verdict::{Evidence, count, significant};
use indexmap::IndexMap;
use toml::Value;

use super::dependence::{self, Finding, PointRows, Sign};
use super::roles::Spare;
use super::rows::Samples;
use super::survey::{Key, Survey};
use crate::error::Fault;
use crate::run::Run;

/// Words that, with a quantity's name or alone, head the deviations of a summary.
const DEVIATION_WORDS: [&str; 9] = ["std", "sd", "stdev", "stddev", "se", "sem", "stderr", "var", "ci"];
/// Beside deviations, fewer rows than this at a point are summaries. More are replicates in their own right.
const FEWEST_REPLICATES: u64 = 30;

impl Survey {
    /// Refuses means with deviations, which would count as one trial each.
    pub(super) fn refuse_summaries(&self) -> Result<(), Fault> {
        let is_deviation = |spare: &&Spare| {
            let heading = loosely(&spare.heading).replace(['(', ')'], "");
            let (deviation, rest): (Vec<_>, Vec<_>) =
                heading.split('_').partition(|word| DEVIATION_WORDS.contains(word));
            let is_about =
                |quantity: &String| rest.iter().all(|word| loosely(quantity).split('_').any(|own| own == *word));
            !deviation.is_empty() && self.quantities.iter().any(is_about)
        };
        let has_few_rows = self.census.values().all(|point| point.rows < FEWEST_REPLICATES);
        let Some(spare) = self.spare.iter().find(is_deviation).filter(|_| has_few_rows) else { return Ok(()) };
        let cause = format!("the column `{}` shows that each row sums up several runs", spare.heading);
        let help =
            format!("give each run a row; or if a row is one trial, add `{}` to [simulate]", self.ignoring(spare));
        Err(self.fault(cause).with_help(help))
    }

    /// Refuses rows that a spare column, or their order, shows to be dependent.
    pub(super) fn refuse_dependence(
        &self,
        run: &Run,
        evidence: &[Vec<Evidence>],
        samples: &Samples,
    ) -> Result<(), Fault> {
        let mut checked = IndexMap::<Key, IndexMap<&str, Vec<f64>>>::new();
        for (item, rungs) in run.plan.items.iter().zip(evidence) {
            let statement = &run.plan.statements[item.statement];
            // An identity holds row by row, and what is only shown gets no verdict.
            for rung in rungs.iter().filter(|_| !matches!(statement.kind, Kind::Always | Kind::Shown)) {
                for (cell, mut gauge) in run.gauges(item, rung.stage)? {
                    let point = Self::key_of(run, cell, rung.stage);
                    let sample = &samples[&point];
                    let quantities = checked.entry(point).or_default();
                    if !quantities.contains_key(statement.assertion.quantity.text.as_str()) {
                        quantities.insert(&statement.assertion.quantity.text, sample.readings(&mut gauge)?);
                    }
                }
            }
        }
        let rows_of = |(point, quantities): (&Key, &mut IndexMap<&str, Vec<f64>>)| PointRows {
            quantities: quantities.values_mut().map(std::mem::take).collect(),
            spare: &samples[point].spare,
            units: &samples[point].units,
        };
        let points: Vec<PointRows> = checked.iter_mut().map(rows_of).collect();
        // A column that does not matter may be what makes neighbours alike.
        let tests_order = !self.rules.is_sorted && self.rules.ignored.is_empty();
        let Some(finding) = dependence::find(&self.spare, &points, tests_order) else { return Ok(()) };
        let (point, quantities) = checked.get_index(finding.point).expect("each point has its rows");
        Err(self.refusal(finding, &self.place(point), quantities.keys()[finding.quantity], &points[finding.point]))
    }

    fn refusal(&self, finding: Finding, place: &str, quantity: &str, rows: &PointRows) -> Fault {
        let heading = |column: usize| &self.spare[column].heading;
        let cause = match finding.sign {
            Sign::Split { column, groups, means: [low, high] } => format!(
                "the column `{}` splits them into {} groups, whose mean `{quantity}` ranges from {} to {}",
                heading(column),
                count(groups as u64),
                significant(low, 4),
                significant(high, 4)
            ),
            Sign::RepeatedSeed { column, .. } => format!("several have the same `{}`", heading(column)),
            Sign::Steps { column } => format!("those with a similar `{}` have a similar `{quantity}`", heading(column)),
            Sign::Order => format!("neighbours in the file have a similar `{quantity}`"),
        };
        let ignoring = |column: usize| (self.ignoring(&self.spare[column]), "if the column does not matter");
        let choosing = |column: usize| self.choosing(&self.spare[column], &rows.spare[column]);
        let unit = |column: usize| format!("unit = {}", Value::from(heading(column).as_str()));
        let one_draw = "if the rows that share a value are one draw";
        let lines = match finding.sign {
            Sign::RepeatedSeed { column, .. } => vec![(unit(column), one_draw), ignoring(column)],
            Sign::Split { column, .. } => vec![
                (self.splitting(&self.spare[column]), "to judge each value apart"),
                (choosing(column), "to judge one of them"),
                (unit(column), one_draw),
                ignoring(column),
            ],
            Sign::Steps { column } => vec![(choosing(column), "to judge one step of many runs"), ignoring(column)],
            Sign::Order => vec![("sorted = true".into(), "if the rows are independent and were only sorted")],
        };
        let mut help = String::from(match finding.sign {
            Sign::Steps { .. } | Sign::Order => {
                "the steps of a run are one draw: save several runs and name their column as `unit`, or else add to [simulate]"
            }
            _ => "add one of these lines to [simulate]",
        });
        help.extend(lines.iter().map(|(line, purpose)| format!("\n{line}   # {purpose}")));
        self.fault(format!("the rows{place} are not one independent sample: {cause}")).with_help(help)
    }

    fn ignoring(&self, spare: &Spare) -> String {
        let ignored = self.rules.ignored.iter().map(|name| name.text.as_str());
        format!("ignore = {}", Value::from(ignored.chain([spare.heading.as_str()]).collect::<Vec<_>>()))
    }

    fn splitting(&self, spare: &Spare) -> String {
        format!("by = {}", Value::from([&self.independent[..], &[name_of(spare)]].concat()))
    }

    /// Chooses the first text or the greatest number, such as the last epoch.
    fn choosing(&self, spare: &Spare, cells: &[f64]) -> String {
        let greatest = cells.iter().copied().fold(f64::NAN, f64::max);
        let value = if spare.is_text { format!("\"{}\"", spare.example) } else { greatest.to_string() };
        let earlier = self.rules.filter.as_ref().map(|filter| format!("({}) and ", filter.condition.text));
        format!("where = {}", Value::from(format!("{}{} == {value}", earlier.unwrap_or_default(), name_of(spare))))
    }
}

/// How a formula calls the column.
fn name_of(spare: &Spare) -> String {
    let is_name = spare.heading.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
    if is_name { spare.heading.clone() } else { loosely(&spare.heading) }
}
