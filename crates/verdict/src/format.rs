//! Numbers as people read them.

/// Rounds to this many digits and drops trailing zeros. NaN, which stands for no value, is a dash.
pub fn significant(value: f64, digits: usize) -> String {
    if value.is_nan() {
        return "-".into();
    }
    if value.is_infinite() {
        return if value > 0.0 { "∞" } else { "-∞" }.into();
    }
    let round = |value: f64, digits: usize| format!("{:.*e}", digits.saturating_sub(1), value).parse().unwrap_or(value);
    // Rounding twice keeps round-off from deciding a tie such as 1.0625.
    let rounded = round(round(value, digits.max(11)), digits);
    if rounded == 0.0 {
        "0".into()
    } else if (1e-4..1e7).contains(&rounded.abs()) {
        rounded.to_string()
    } else {
        format!("{rounded:e}")
    }
}

/// A share in percent, to two digits, or to whole percents from 100%.
pub fn percent(share: f64) -> String {
    format!("{}%", significant(100.0 * share, if share.abs() < 1.0 { 2 } else { 3 }))
}

/// With commas between thousands.
pub fn count(number: u64) -> String {
    if number < 1000 { number.to_string() } else { format!("{},{:03}", count(number / 1000), number % 1000) }
}

/// Rows as indented plain text, in columns that are set flush left unless `is_number`.
pub fn aligned(rows: &[Vec<String>], is_number: impl Fn(usize) -> bool) -> String {
    let width = |column| rows.iter().filter_map(|row| row.get(column)).map(|text: &String| text.chars().count()).max();
    let widths: Vec<usize> = (0..).map_while(width).collect();
    let cell = |(column, (text, width)): (usize, (&String, &usize))| {
        if is_number(column) { format!("  {text:>width$}") } else { format!("  {text:<width$}") }
    };
    let line = |row: &Vec<String>| row.iter().zip(&widths).enumerate().map(cell).collect::<String>();
    rows.iter().map(|row| line(row).trim_end().to_owned() + "\n").collect()
}
