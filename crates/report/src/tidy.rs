//! Tidy CSV: one row per check or reading, and one per point of a theory's curve.

use ddcheck_verdict::record::{ClaimRecord, Point};

/// A spreadsheet would run a cell that begins like a formula.
fn text(cell: &str) -> String {
    if cell.trim_start_matches(' ').starts_with(['=', '+', '-', '@', '\t', '\r']) {
        format!("'{cell}")
    } else {
        cell.into()
    }
}

fn number(value: f64) -> String {
    if value.is_nan() { String::new() } else { format!("{value:?}") }
}

/// Each row is some text, a point, and more cells.
fn table(first: &[&str], last: &[&str], rows: Vec<(Vec<String>, Point, Vec<String>)>) -> Vec<u8> {
    let mut names = Point::new();
    rows.iter().for_each(|(_, point, _)| names.extend(point.clone()));
    let heading = |name: &String| {
        if first.iter().chain(last).any(|taken| taken == name) { format!("{name}_parameter") } else { text(name) }
    };
    let headings = first
        .iter()
        .map(ToString::to_string)
        .chain(names.keys().map(heading))
        .chain(last.iter().map(ToString::to_string));
    let row = |(before, point, after): (Vec<String>, Point, Vec<String>)| {
        let values = names.keys().map(|name| point.get(name).map_or(String::new(), ToString::to_string));
        before.iter().map(|cell| text(cell)).chain(values).chain(after).collect::<Vec<_>>()
    };
    let mut writer = csv::Writer::from_writer(Vec::new());
    let written = [headings.collect()]
        .into_iter()
        .chain(rows.into_iter().map(row))
        .try_for_each(|cells: Vec<String>| writer.write_record(cells));
    written.ok().and_then(|()| writer.into_inner().ok()).expect("rows of one length always fit in memory")
}

pub(crate) fn points(claim: &ClaimRecord) -> Vec<u8> {
    let rows = claim.checks.iter().map(|check| {
        let numbers = [
            check.theory,
            check.estimate,
            check.low,
            check.high,
            check.standard_error,
            check.gap(),
            check.median.unwrap_or(f64::NAN),
        ];
        let rest =
            [check.trials.to_string(), check.verdict.to_string(), text(check.reason.as_deref().unwrap_or_default())];
        let before = vec![claim.id.clone(), claim.title.clone(), check.quantity.clone(), claim.label(check)];
        (before, check.point.clone(), numbers.map(number).into_iter().chain(rest).collect())
    });
    let readings = claim.readings.iter().map(|reading| {
        let quantity = &claim.statements[reading.statement].quantity;
        let numbers = [f64::NAN, reading.estimate, reading.low, reading.high, f64::NAN, f64::NAN, reading.estimate];
        let rest = [reading.trials.to_string(), "shown".into(), String::new()];
        let before = vec![claim.id.clone(), claim.title.clone(), quantity.clone(), format!("median of {quantity}")];
        (before, reading.point.clone(), numbers.map(number).into_iter().chain(rest).collect())
    });
    let last = ["theory", "estimate", "low", "high", "standard_error", "gap", "median", "trials", "verdict", "reason"];
    table(&["claim", "title", "quantity", "check"], &last, rows.chain(readings).collect())
}

pub(crate) fn curves(claim: &ClaimRecord) -> Vec<u8> {
    let mut rows = Vec::new();
    for statement in &claim.statements {
        for curve in &statement.curves {
            for (x, y) in curve.x.iter().zip(&curve.y) {
                let point =
                    curve.point.clone().into_iter().chain(statement.along.clone().map(|along| (along, *x))).collect();
                rows.push((
                    vec![claim.id.clone(), statement.quantity.clone(), statement.statistic.clone()],
                    point,
                    vec![number(y.unwrap_or(f64::NAN))],
                ));
            }
        }
    }
    table(&["claim", "quantity", "statistic"], &["theory"], rows)
}
