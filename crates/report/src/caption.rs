//! The caption of a claim's figure.

use ddcheck_verdict::count;
use ddcheck_verdict::record::{ClaimRecord, Kind};

/// Says what is drawn, what the intervals are and over what they vary.
pub(crate) fn caption(claim: &ClaimRecord) -> String {
    let has = |wanted: fn(Kind) -> bool| claim.statements.iter().any(|statement| wanted(statement.kind));
    let trials = || claim.checks.iter().map(|check| check.trials).filter(|trials| *trials > 0);
    let trials = match [trials().min(), trials().max()].map(|trials| count(trials.unwrap_or(0))) {
        [fewest, most] if fewest == most => most,
        [fewest, most] => format!("{fewest} to {most}"),
    };
    let has_growth = claim.checks.iter().any(|check| check.is_about_growth());
    let size = if claim.limit.is_some() { " at the largest size" } else { "" };
    let redrawn = claim
        .model
        .conventions
        .iter()
        .find(|convention| convention.starts_with("Each trial"))
        .unwrap_or(&claim.model.summary);
    let sentences = [
        (true, format!("{}.", claim.title.trim_end_matches('.'))),
        (has(Kind::compares_with_theory), "Solid lines are the theory, and the panel below shows the relative gap to it.".into()),
        (true, format!("Markers are Monte Carlo estimates from {trials} independent trials per point{size}.")),
        (true, format!("Bars are {} confidence intervals for those estimates, simultaneous over all checks; they do not show the spread of single trials.", claim.confidence())),
        (true, redrawn.clone()),
        (claim.limit.is_some(), "Estimates are extrapolated to infinite size from three sizes, and their intervals allow for the bias that may remain.".into()),
        (has(|kind| matches!(kind, Kind::Peak | Kind::Increasing | Kind::Decreasing)), "A drop, rise or fall is the difference between two points on paired draws.".into()),
        (has(|kind| kind == Kind::Pole) && !has_growth, "The share below is that of draws that are lower there than nearer the spike.".into()),
        (has_growth, "Medians are drawn against the size: they rise without bound at a pole, and level off beside it.".into()),
        (!claim.readings.is_empty(), "A panel without a grey region shows medians that are not judged.".into()),
        (true, "A check passes when its whole bar lies in the grey region.".into()),
        (true, claim.sentence()),
    ];
    sentences.into_iter().filter(|(applies, _)| *applies).map(|(_, sentence)| sentence).collect::<Vec<_>>().join(" ")
}
