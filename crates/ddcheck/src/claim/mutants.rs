//! Slightly wrong copies of a claim, which show that its checks have power.

use ddcheck_verdict::Verdict;
use ddcheck_verdict::record::Kind;

use super::{Assertion, Claim, Shape};

impl Claim {
    /// Copies that make one statement each, made false, and expect to be refuted.
    ///
    /// A formula is moved up or down by twice its tolerance, a peak or pole by twice its window,
    /// and a strict trend is reversed. A bound that is moved may still hold, so it has no copy.
    pub fn mutants(&self) -> Vec<Claim> {
        let variants = |assertion: Assertion| match assertion.shape.clone() {
            Shape::Monotone { along, rising, strict: true, trend } => {
                vec![(
                    "reversed",
                    Assertion { shape: Shape::Monotone { along, rising: !rising, strict: true, trend }, ..assertion },
                )]
            }
            Shape::Shown | Shape::Monotone { .. } | Shape::Compare { kind: Kind::AtMost | Kind::AtLeast, .. } => {
                Vec::new()
            }
            _ => [("moved up", 2.0), ("moved down", -2.0)]
                .map(|(how, displacement)| (how, Assertion { displacement, ..assertion.clone() }))
                .into(),
        };
        let mutant = |(how, assertion): (&str, Assertion)| Claim {
            title: format!("{} ({how})", assertion.words(self.limit.is_some())),
            expected: Verdict::Refuted,
            assertions: vec![assertion],
            shown: Vec::new(),
            rivals: Vec::new(),
            ..self.clone()
        };
        self.effective_assertions().into_iter().flat_map(variants).map(mutant).collect()
    }
}
