//! What changed between two runs.

use std::collections::HashMap;
use std::fmt;

use ddcheck_verdict::record::{CheckRecord, ClaimRecord, Record};
use ddcheck_verdict::significant;

/// Below this relative change, two numbers differ only as processors do.
const ROUND_OFF: f64 = 1e-9;

/// One change.
#[derive(Debug, Clone, PartialEq)]
pub struct Difference {
    /// The claim's id.
    pub claim: String,
    /// The change in words.
    pub text: String,
    /// Whether it should fail a build. A new claim or check should not.
    pub matters: bool,
}

impl fmt::Display for Difference {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}: {}", self.claim, self.text)
    }
}

/// Each check under a name that is the same in every run.
fn named<'a>(claim: &'a ClaimRecord) -> Vec<(String, &'a CheckRecord)> {
    let mut seen = HashMap::<String, usize>::new();
    let name = |check: &'a CheckRecord| {
        let place = claim.describe(&check.point);
        let name = if place.is_empty() { claim.label(check) } else { format!("{} at {place}", claim.label(check)) };
        let count = seen.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
        (if *count == 1 { name } else { format!("{name} ({count})") }, check)
    };
    claim.checks.iter().map(name).collect()
}

/// Both intervals hold with the stated confidence, so their noise combines in quadrature; their
/// allowances for bias add.
fn has_moved(old: &CheckRecord, new: &CheckRecord) -> bool {
    let (lower, upper) = if old.estimate <= new.estimate { (old, new) } else { (new, old) };
    let noise =
        (lower.high - lower.estimate - lower.bias_allowance).hypot(upper.estimate - upper.low - upper.bias_allowance);
    upper.estimate - lower.estimate > noise + lower.bias_allowance + upper.bias_allowance + ROUND_OFF * old.scale
}

fn changes(old: &ClaimRecord, new: &ClaimRecord) -> Vec<(String, bool)> {
    let mut changes = Vec::new();
    if old.verdict != new.verdict {
        changes.push((format!("the verdict changed from {} to {}", old.verdict, new.verdict), true));
    }
    let later = named(new);
    let mut unmatched: HashMap<&String, &CheckRecord> = later.iter().map(|(name, check)| (name, *check)).collect();
    for (name, before) in named(old) {
        let Some(after) = unmatched.remove(&name) else {
            changes.push((format!("the check of {name} is gone"), true));
            continue;
        };
        let from_to =
            |from: f64, to: f64, digits| format!("from {} to {}", significant(from, digits), significant(to, digits));
        if (before.theory - after.theory).abs() > ROUND_OFF * before.scale.min(after.scale) {
            changes.push((format!("the theory for {name} changed {}", from_to(before.theory, after.theory, 10)), true));
        }
        if has_moved(before, after) {
            changes.push((
                format!(
                    "the estimate of {name} moved {}, by more than chance",
                    from_to(before.estimate, after.estimate, 6)
                ),
                true,
            ));
        }
    }
    changes.extend(
        later
            .iter()
            .filter(|(name, _)| unmatched.contains_key(name))
            .map(|(name, _)| (format!("the check of {name} is new"), false)),
    );
    changes
}

/// Changed verdicts, changed theory values, estimates that moved by more than chance, and what was
/// added or removed.
pub fn differences(old: &Record, new: &Record) -> Vec<Difference> {
    let (mut unmatched, mut all): (Vec<&ClaimRecord>, _) = (new.claims.iter().collect(), Vec::new());
    for before in &old.claims {
        let after = unmatched
            .iter()
            .position(|claim| claim.id.trim_start_matches("./") == before.id.trim_start_matches("./"))
            .map(|index| unmatched.remove(index));
        let changes = after.map_or_else(|| vec![("the claim is gone".into(), true)], |after| changes(before, after));
        all.extend(changes.into_iter().map(|(text, matters)| Difference { claim: before.id.clone(), text, matters }));
    }
    let added = |claim: &ClaimRecord| Difference {
        claim: claim.id.clone(),
        text: format!("the claim is new, and {}", claim.verdict),
        matters: false,
    };
    all.extend(unmatched.into_iter().map(added));
    all
}
