//! Says why a verdict is what it is, and what would settle an open one.

use ddcheck_verdict::record::{ClaimRecord, Kind};
use ddcheck_verdict::{MOST_TRIALS, Outcome, Reason, Verdict, count, percent, significant};

use super::Run;

/// A mean needs about this many standard errors within the tolerance.
const ERRORS_PER_TOLERANCE: f64 = 7.0;

impl Run<'_> {
    pub(super) fn check_reason(&self, item: usize, outcome: &Outcome) -> Option<String> {
        let reason = outcome.reason.as_ref()?;
        Some(match (reason, self.survey.is_some()) {
            (Reason::FailedTrials { count, first: 0, .. }, true) => {
                format!("failed trials: {count} pairs of rows give no finite value")
            }
            (Reason::FailedTrials { count, first, .. }, true) => {
                format!("failed trials: {count} rows have no finite value, the first on line {first}; none is dropped")
            }
            (Reason::FailedTrials { first, stage, .. }, false) => {
                let cause = self.explain(item, *stage, *first).map_or(String::new(), |cause| format!(" ({cause})"));
                format!("{reason}{cause}")
            }
            (Reason::TooFewRows(_) | Reason::HeavyTail(_), true) if outcome.gap.standard_error > 0.0 => {
                let rows = outcome.rungs.last().map_or(0, |rung| rung.trials) as f64;
                let needed = rows
                    * (ERRORS_PER_TOLERANCE * outcome.gap.standard_error / self.plan.checks[item].tolerance).powi(2);
                let needed: f64 = significant(needed.max(2.0 * rows).max(30.0), 2).parse().unwrap_or(needed);
                format!(
                    "{reason}; at the spread seen, the tolerance needs about {} rows per point",
                    count(needed as u64)
                )
            }
            (Reason::Noise(_), true) => reason.to_string().replace("trials", "rows"),
            (Reason::Noise(needed), false) if *needed <= MOST_TRIALS as f64 => {
                format!("{reason}; raise the `budget` or the tolerance")
            }
            (Reason::Noise(..1e12), false) => {
                format!("{reason}, but a check takes at most {}; raise the tolerance", count(MOST_TRIALS))
            }
            _ => reason.to_string(),
        })
    }
}

pub(super) fn claim_reason(record: &ClaimRecord) -> Option<String> {
    let worst = record.worst().filter(|_| record.verdict != Verdict::Confirmed)?;
    let mut summits = record.statements[worst.statement].summits.iter();
    if let Some(summit) = summits.find(|summit| summit.verdict == Verdict::Refuted) {
        return Some(record.summit_text(summit));
    }
    let finding = record.finding(worst);
    let Some(reason) = &worst.reason else { return Some(finding) };
    let open = record.checks.iter().filter(|check| check.verdict == Verdict::Inconclusive).count();
    let measured = record
        .checks
        .iter()
        .filter(|check| record.kind(check) == Kind::Equals && check.has_interval() && check.theory != 0.0);
    let agreement =
        measured.map(|check| check.gap_of(check.low).abs().max(check.gap_of(check.high).abs())).reduce(f64::max);
    let reached = agreement.filter(|agreement| *agreement < 1.0).map_or(String::new(), |agreement| {
        format!(", and those with an interval agree to within {}", percent(agreement))
    });
    Some(format!("{reason}. So far, {finding}. Undecided checks: {open} of {}{reached}", record.checks.len()))
}
