//! A study in plain text.

use ddcheck_verdict::record::{CheckRecord, ClaimRecord, Curve, Kind};
use ddcheck_verdict::{Verdict, aligned, percent, significant};

use super::layout::Layout;

/// A prediction at a check's point, which lies on one of its curves.
fn predicted(record: &ClaimRecord, curves: &[Curve], check: &CheckRecord) -> Option<f64> {
    let place = check.point.get(record.statements[check.statement].along.as_ref()?)?;
    let curve =
        curves.iter().find(|curve| curve.point.iter().all(|(name, value)| check.point.get(name) == Some(value)))?;
    curve.y[curve.x.iter().position(|x| x == place)?]
}

pub(super) fn summary(record: &ClaimRecord, layout: &Layout) -> String {
    let (names, means) = (layout.predictions.iter().map(|(name, _)| *name), || {
        record.checks.iter().filter(|check| check.statement == 0)
    });
    let (own, reason) =
        (Verdict::of_all(means().map(|check| check.verdict)), means().find_map(|check| check.reason.as_ref()));
    let rivals = record.rivals.iter().map(|rival| ((rival.verdict, rival.reason.as_ref()), &rival.curves[0]));
    let theories: Vec<_> = [((own, reason), &record.statements[0].curves)].into_iter().chain(rivals).collect();
    let mut rows = record.reading_rows();
    rows[0] = ["point", "median test", "median train", "mean test"]
        .into_iter()
        .chain(names.clone())
        .map(String::from)
        .collect();
    for check in means() {
        let values = theories.iter().map(|(_, curves)| predicted(record, curves, check).unwrap_or(f64::NAN));
        let (cells, place) = (
            [check.estimate].into_iter().chain(values).map(|value| significant(value, 3)),
            record.describe(&check.point),
        );
        rows.iter_mut().find(|row| row[0] == place).into_iter().zip([cells]).for_each(|(row, cells)| row.extend(cells));
    }
    let verdict = |(index, name): (usize, &str)| {
        let ((verdict, reason), curves) = &theories[index];
        let gaps = means().filter_map(|check| Some((predicted(record, curves, check)? / check.estimate - 1.0, check)));
        let worst =
            gaps.max_by(|left, right| left.0.abs().total_cmp(&right.0.abs())).map_or(String::new(), |(gap, check)| {
                let side = if gap < 0.0 { "below" } else { "above" };
                format!(
                    "; at worst it is {} {side} the resampled mean, at {}",
                    percent(gap.abs()),
                    record.describe(&check.point)
                )
            });
        let words = match verdict {
            Verdict::Confirmed => "fits to within 10% at every point",
            Verdict::Refuted => "does not fit to within 10%",
            Verdict::Inconclusive => "is neither confirmed nor refuted at 10%",
        };
        let reason = reason.filter(|_| *verdict == Verdict::Inconclusive).map(|reason| format!(" ({reason})"));
        format!("The {name} prediction {words}{}{worst}.", reason.unwrap_or_default())
    };
    let peak = || record.checks.iter().filter(|check| record.kind(check) == Kind::Pole);
    let peak = peak().next().map(|_| {
        format!("On fresh draws, the place of the peak is {}.", Verdict::of_all(peak().map(|check| check.verdict)))
    });
    let lines = record.notes.iter().cloned().chain(peak).chain(names.enumerate().map(verdict));
    let lines: String = lines.map(|line| format!("  {line}\n")).collect();
    format!("{}\n{}\n{lines}", record.title, aligned(&rows, |column| column > 0))
}
