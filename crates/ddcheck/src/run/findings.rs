//! What was shown of each peak and pole, for the record.

use ddcheck_lang::symbol;
use ddcheck_verdict::record::{Kind, SummitRecord};
use ddcheck_verdict::{Finding, Interval, Judgement, Outcome, Shown, Verdict, significant};

use super::Run;
use super::plan::{Claimed, Item};

impl Run<'_> {
    /// The probes on which a finding rests, each as a check that has the finding's verdict.
    pub(super) fn witnesses(&self, finding: &Finding, judgement: &Judgement) -> Vec<(usize, Item, Outcome)> {
        let is_shown = |check: usize| judgement.outcomes[check].verdict == Verdict::Confirmed;
        let are_all_shown = finding.witnesses.iter().all(|witness| is_shown(witness.check));
        let rows = finding.witnesses.iter().map(|witness| {
            let mut item = self.plan.items[witness.check].clone();
            let mut outcome = judgement.outcomes[witness.check].clone();
            if witness.is_reversed {
                item.cells.reverse();
                item.at.reverse();
                outcome = outcome.reversed();
            }
            // A first probe that holds keeps its verdict, as long as another shows that the matter is open.
            let keeps_own = is_shown(witness.check) && !are_all_shown && item.cells.len() == 2;
            match &finding.shown {
                Shown::Nothing(_) if keeps_own => {}
                Shown::Nothing(reason) => (outcome.verdict, outcome.reason) = (finding.verdict(), Some(reason.clone())),
                _ => (outcome.verdict, outcome.reason) = (finding.verdict(), None),
            }
            (witness.check, item, outcome)
        });
        rows.collect()
    }

    pub(super) fn summit_record(&self, claimed: &Claimed, finding: &Finding) -> SummitRecord {
        let item = &self.plan.items[claimed.item];
        let statement = &self.plan.statements[item.statement];
        let along = &statement.assertion.along().expect("a summit lies along a name").text;
        let others = self.values(item.cells[0], None, self.plan.swept.iter().filter(|name| *name != along));
        let name = symbol(along);
        let place = |value: f64| format!("{name} = {}", significant(value, 6));
        let span = |Interval { low, high }: Interval| format!("{} and {}", place(low), significant(high, 6));
        let quantity = &statement.assertion.quantity.text;
        let is_spike = statement.kind == Kind::Pole;
        let (subject, summit) = match is_spike {
            true => (format!("the typical {quantity}"), "spike"),
            false => (format!("the mean of {quantity}"), "peak"),
        };
        let text = match finding.shown {
            Shown::PeakBetween(bracket) => format!("{subject} has a {summit} between {}", span(bracket)),
            Shown::NoPeak(grid) => format!(
                "{subject} has no {summit} at or near {}: on a grid between {}, no place tops both its neighbours",
                place(claimed.at),
                span(grid)
            ),
            Shown::HigherAt(far) => format!("{subject} is higher at {} than near {}", place(far), place(claimed.at)),
            Shown::PoleAt(pole, beside) => format!(
                "the median of {quantity} diverges with the size at {}, and settles at {}",
                place(pole),
                span(beside)
            ),
            Shown::NoPole(Interval { low, high }) if low == high => {
                format!("the median of {quantity} settles with the size at {}, so it has no pole there", place(low))
            }
            Shown::NoPole(grid) => {
                format!(
                    "the median of {quantity} settles with the size between {}, so it has no pole there",
                    span(grid)
                )
            }
            Shown::Nothing(_) => format!("nothing is shown of {subject} at {}", place(claimed.at)),
        };
        let bracket = match finding.shown {
            Shown::PeakBetween(Interval { low, high }) | Shown::PoleAt(_, Interval { low, high }) => Some([low, high]),
            _ => None,
        };
        SummitRecord { point: others, at: claimed.at, verdict: finding.verdict(), bracket, text }
    }
}
