//! Finds rows that summarise the others, such as totals and means, by their label or their values.

use crate::Digits;

const SUMMARY_WORDS: [&str; 25] = [
    "total",
    "totals",
    "sum",
    "mean",
    "means",
    "average",
    "averages",
    "avg",
    "median",
    "min",
    "minimum",
    "max",
    "maximum",
    "count",
    "sd",
    "std",
    "stdev",
    "stddev",
    "std dev",
    "standard deviation",
    "se",
    "sem",
    "stderr",
    "variance",
    "overall",
];
/// Summaries are looked for in the first row and in this many last ones.
const LAST_ROWS: usize = 8;
/// Fewer rows than this have no summary.
const FEWEST_ROWS: f64 = 3.0;

/// What the text of a row says of it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Label {
    /// Nothing.
    None,
    /// It has a word such as "mean" in a column of text, where that may also be a category.
    MaybeSummary,
    /// It has such a word in a column of numbers, or is called a subtotal or a grand total.
    Summary,
}

impl Label {
    pub(crate) fn of_cell(field: &[u8], is_among_text: bool) -> Self {
        let field = field.strip_suffix(b":").or(field.strip_suffix(b".")).unwrap_or(field);
        let ends_with =
            |end: &&str| field[field.len().saturating_sub(end.len())..].eq_ignore_ascii_case(end.as_bytes());
        if ["subtotal", "grand total"].iter().any(ends_with) {
            Label::Summary
        } else if !SUMMARY_WORDS.iter().any(|word| field.eq_ignore_ascii_case(word.as_bytes())) {
            Label::None
        } else if is_among_text {
            Label::MaybeSummary
        } else {
            Label::Summary
        }
    }
}

/// The finite values of one column.
#[derive(Debug, Clone, Copy)]
struct Sums {
    count: f64,
    sum: f64,
    squares: f64,
    least: f64,
    greatest: f64,
}

impl Sums {
    const EMPTY: Self = Self { count: 0.0, sum: 0.0, squares: 0.0, least: f64::INFINITY, greatest: f64::NEG_INFINITY };

    #[inline]
    fn add(&mut self, value: f64) {
        if value.is_finite() {
            self.count += 1.0;
            self.sum += value;
            self.squares += value * value;
            self.least = self.least.min(value);
            self.greatest = self.greatest.max(value);
        }
    }

    /// If `value` is the sum, the mean or the deviation to the digits printed, about how likely a
    /// row of data is to come as near. `unit` is the last digit of the column's values.
    fn chance_of_match(&self, value: f64, unit: f64) -> Option<f64> {
        let mean = self.sum / self.count;
        let variance = (self.squares / self.count - mean * mean).max(0.0);
        let sample_deviation = (variance * self.count / (self.count - 1.0)).sqrt();
        // A summary may have been made before its rows were rounded. This is five deviations of that error.
        let error_of_sum = 1.5 * unit * self.count.sqrt();
        let error_of_mean = error_of_sum / self.count;
        let own_unit = Digits::of_value(value).unit(value).max(1e-12 * value.abs());
        let summaries = [
            (self.sum, error_of_sum),
            (mean, error_of_mean),
            (sample_deviation, error_of_mean),
            (variance.sqrt(), error_of_mean),
        ];
        let gaps = summaries.iter().map(|(summary, error)| ((value - summary).abs(), error));
        let gap = gaps.filter(|(gap, error)| *gap <= 0.5 * own_unit + *error).map(|(gap, _)| gap).reduce(f64::min)?;

        // Data often repeat these values exactly.
        if [0.0, self.least, self.greatest].contains(&value) {
            return Some(1.0);
        }
        let (range, distance) = (self.greatest - self.least, (value - mean).abs());
        let window = (2.0 * gap).max(own_unit.min(unit));
        let chance_so_near = summaries.len() as f64 * window / variance.sqrt().min(range).max(distance);
        // This allows for a tail as heavy as Cauchy's.
        let chance_so_far = if distance > range { 2.0 / self.count * range / distance } else { 1.0 };
        Some(chance_so_near.min(1.0) * chance_so_far)
    }
}

#[derive(Debug, Clone, Default)]
struct Row {
    line: u64,
    is_labelled: bool,
    values: Vec<f64>,
}

/// Watches rows go by, in memory that does not grow with their number.
#[derive(Debug)]
pub struct Totals {
    first: Option<Row>,
    /// A ring of the latest rows after the first; `oldest` is the next to leave it.
    last: Vec<Row>,
    oldest: usize,
    /// The rows between those.
    middle: Vec<Sums>,
    /// Whether one of them is labelled, which makes the label a category.
    has_category: bool,
}

impl Totals {
    /// For rows of this many values.
    pub fn new(width: usize) -> Self {
        Self { first: None, last: Vec::new(), oldest: 0, middle: vec![Sums::EMPTY; width], has_category: false }
    }

    /// Adds the next row.
    #[inline]
    pub fn add(&mut self, line: u64, values: &[f64], label: Label) {
        let is_labelled = label != Label::None;
        if self.first.is_none() {
            self.first = Some(Row { line, is_labelled, values: values.into() });
        } else if self.last.len() < LAST_ROWS {
            self.last.push(Row { line, is_labelled, values: values.into() });
        } else {
            let row = &mut self.last[self.oldest];
            for ((sums, kept), value) in self.middle.iter_mut().zip(&mut row.values).zip(values) {
                sums.add(std::mem::replace(kept, *value));
            }
            self.has_category |= row.is_labelled;
            row.line = line;
            row.is_labelled = is_labelled;
            self.oldest = (self.oldest + 1) % LAST_ROWS;
        }
    }

    /// The lines of the summaries, ascending. Rows of data pass for one with about the chance `false_alarm`.
    pub fn lines(&self, false_alarm: f64) -> Vec<u64> {
        let (newer, older) = self.last.split_at(self.oldest);
        let mut rows: Vec<&Row> = self.first.iter().chain(older).chain(newer).collect();
        let mut lines = Vec::new();

        let labelled_end = rows.iter().rev().take_while(|row| row.is_labelled).count();
        let inner_rows = rows.get(1..rows.len() - labelled_end).unwrap_or_default();
        if !self.has_category && inner_rows.len() >= 2 && inner_rows.iter().all(|row| !row.is_labelled) {
            lines.extend(rows.extract_if(.., |row| row.is_labelled).map(|row| row.line));
        }

        let false_alarm = false_alarm / (LAST_ROWS + 1) as f64;
        let summarises = |summaries: &[&Row], data: &[&Row]| self.chance(summaries, data) < false_alarm;
        if let Some(start) = (1..rows.len()).find(|&start| summarises(&rows[start..], &rows[..start])) {
            lines.extend(rows.drain(start..).map(|row| row.line));
        }
        if rows.len() > 1 && summarises(&rows[..1], &rows[1..]) {
            lines.push(rows[0].line);
        }
        lines.sort_unstable();
        lines
    }

    /// How likely rows of data are to fit the middle rows and `data` as well as `summaries` do.
    fn chance(&self, summaries: &[&Row], data: &[&Row]) -> f64 {
        let mut columns = self.middle.clone();
        for row in data {
            columns.iter_mut().zip(&row.values).for_each(|(sums, value)| sums.add(*value));
        }
        let chance_in_column = |column: usize, value: f64| {
            let seen = || data.iter().map(|row| row.values[column]).filter(|value| value.is_finite());
            let digits = seen().map(Digits::of_value).fold(Digits::of_value(0.0), Digits::most);
            let unit = digits.unit(seen().fold(0.0, |most, value| value.abs().max(most)));
            let chance = columns[column].chance_of_match(value, unit)?;
            Some(if seen().any(|other| other == value) { 1.0 } else { chance })
        };
        let mut chances = Vec::new();
        for (index, row) in summaries.iter().enumerate() {
            let is_telling = |&column: &usize| {
                let Sums { count, least, greatest, .. } = columns[column];
                row.values[column].is_finite() && count >= FEWEST_ROWS && least < greatest
            };
            let telling = (0..columns.len()).filter(is_telling);
            let cells: Vec<Option<f64>> = telling.map(|column| chance_in_column(column, row.values[column])).collect();
            // A summary may skip a column, such as that of the rows' numbers. Any statistic may follow the first.
            let matches = cells.iter().flatten();
            let fits = 2 * matches.clone().count() >= cells.len() && matches.clone().any(|chance| *chance < 1.0);
            if index == 0 && !fits {
                return 1.0;
            }
            chances.extend(cells.iter().map(|chance| chance.unwrap_or(1.0)));
        }
        combined(&chances)
    }
}

/// Fisher's method: how likely independent chances are to have so small a product.
fn combined(chances: &[f64]) -> f64 {
    let surprise: f64 = chances.iter().map(|chance| -chance.max(f64::MIN_POSITIVE).ln()).sum();
    let (mut log_term, mut total) = (-surprise, 0.0);
    for count in 1..=chances.len() {
        total += log_term.exp();
        log_term += (surprise / count as f64).ln();
    }
    total
}
