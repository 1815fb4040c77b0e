//! What the record says, in words and as a table. Every view takes its wording from here.

use std::fmt;

use super::{CheckRecord, ClaimRecord, Flag, Kind, ModelRecord, Point, Provenance, Statement, SummitRecord};
use crate::{Verdict, aligned, count, percent, significant};

impl Kind {
    /// Whether the check sets a statistic against a formula's value.
    pub fn compares_with_theory(self) -> bool {
        matches!(self, Kind::Equals | Kind::AtMost | Kind::AtLeast)
    }

    /// Whether the gap is a share of something, rather than a plain difference.
    fn has_relative_gap(self) -> bool {
        !matches!(self, Kind::Pole | Kind::Exponent)
    }
}

impl CheckRecord {
    /// How far a value lies from the theory, in units of the scale.
    pub fn gap_of(&self, value: f64) -> f64 {
        (value - self.theory) / self.scale
    }

    /// The estimate's gap.
    pub fn gap(&self) -> f64 {
        self.gap_of(self.estimate)
    }

    /// Whether both ends of the interval are finite.
    pub fn has_interval(&self) -> bool {
        self.low.is_finite() && self.high.is_finite()
    }

    /// Whether it has this flag.
    pub fn is(&self, flag: Flag) -> bool {
        self.flags.iter().any(|name| name == flag.name())
    }

    /// Whether the gap is a share of anything. Beside a prediction of zero, the unit may be round-off.
    pub fn has_gap(&self) -> bool {
        let room = (self.accept_high - self.theory).min(self.theory - self.accept_low);
        !matches!(self.theory, 0.0 | 1.0) || room > 4.0 * self.round_off + 1e-100
    }

    /// Whether it follows a median through growing sizes, and so has no prediction.
    pub fn is_about_growth(&self) -> bool {
        self.theory.is_nan()
    }

    /// How far the estimate lies outside the accepted region; negative inside.
    fn excess(&self) -> f64 {
        (self.accept_low - self.estimate).max(self.estimate - self.accept_high) / self.scale
    }
}

impl ModelRecord {
    /// Its conventions, and then what was drawn for each quantity.
    pub fn remarks(&self) -> Vec<String> {
        let sentence = |Provenance { quantity, drawn, averaged }: &Provenance| {
            let averaged = averaged.as_ref().map(|averaged| format!(", and averages exactly over {averaged}"));
            format!("For {quantity}, a trial draws {drawn}{}.", averaged.unwrap_or_default())
        };
        self.conventions.iter().cloned().chain(self.provenance.iter().map(sentence)).collect()
    }
}

impl ClaimRecord {
    /// Whether the verdict is the expected one.
    pub fn is_as_expected(&self) -> bool {
        self.verdict == self.expected
    }

    /// How a name is shown.
    pub fn symbol<'a>(&'a self, name: &'a str) -> &'a str {
        self.symbols.get(name).map_or(name, String::as_str)
    }

    /// As in "c = 0.5, σ = 1".
    pub fn describe(&self, point: &Point) -> String {
        let text = |name: &str, value: f64| self.series.get(name)?.get((value as usize).checked_sub(1)?).cloned();
        let shown = |name: &str, value: f64| text(name, value).unwrap_or_else(|| significant(value, 6));
        let each = point.iter().map(|(name, value)| format!("{} = {}", self.symbol(name), shown(name, *value)));
        each.collect::<Vec<_>>().join(", ")
    }

    /// What a check's statement says.
    pub fn kind(&self, check: &CheckRecord) -> Kind {
        self.statements[check.statement].kind
    }

    /// The check that speaks most against the claim, among those that share its verdict.
    pub fn worst(&self) -> Option<&CheckRecord> {
        let rank = |check: &CheckRecord| {
            let excess = Some(check.excess()).filter(|excess| !excess.is_nan()).unwrap_or(f64::INFINITY);
            (self.kind(check) == Kind::Equals, excess)
        };
        let candidates = self.checks.iter().filter(|check| check.verdict == self.verdict);
        candidates
            .rev()
            .max_by(|left, right| rank(left).0.cmp(&rank(right).0).then(rank(left).1.total_cmp(&rank(right).1)))
    }

    /// Round-off is shown as zero, since it differs from one processor to the next.
    pub fn is_round_off(&self, check: &CheckRecord, value: f64) -> bool {
        match self.kind(check) {
            Kind::Always => check.verdict == Verdict::Confirmed,
            _ if check.theory.abs() > 0.0 || check.round_off.is_infinite() => false,
            _ => value.abs() <= 2.0 * check.round_off && check.estimate.abs() <= check.round_off,
        }
    }

    /// A check's gap, with its sign.
    fn gap_text(&self, check: &CheckRecord) -> String {
        let gap = check.gap();
        let sign = if gap > 0.0 { "+" } else { "" };
        match self.kind(check) {
            _ if gap.is_nan() => "-".into(),
            _ if gap.abs() < 1e-10 || self.is_round_off(check, check.estimate) => "0".into(),
            kind if kind.compares_with_theory() && (check.theory == 0.0 || !check.has_gap()) => {
                format!("{sign}{}", significant(check.estimate - check.theory, 2))
            }
            kind if kind.has_relative_gap() => format!("{sign}{}", percent(gap)),
            _ => format!("{sign}{}", significant(gap, 2)),
        }
    }

    /// The gap of the worst check.
    pub fn worst_gap(&self) -> String {
        self.worst().map_or("-".into(), |check| self.gap_text(check))
    }

    /// What a check estimates, as in "median risk" or "risk above c = 0.9".
    pub fn label(&self, check: &CheckRecord) -> String {
        let statement = &self.statements[check.statement];
        let (quantity, statistic) = (&check.quantity, &statement.statistic);
        let other = || {
            let along = statement.along.as_deref().unwrap_or_default();
            format!("{} = {}", self.symbol(along), significant(check.sides.get(1).map_or(f64::NAN, |side| side.at), 6))
        };
        let named = if statistic == "mean" { quantity.clone() } else { format!("{statistic} of {quantity}") };
        match statement.kind {
            Kind::Equals | Kind::Shown => named,
            Kind::AtMost => format!("{named} (at most)"),
            Kind::AtLeast => format!("{named} (at least)"),
            Kind::Increasing | Kind::Decreasing | Kind::Peak => format!("{named} minus that at {}", other()),
            Kind::Pole if check.is_about_growth() => {
                let sizes = check.rungs.last().map(|top| format!(" at {}", self.describe(&top.sizes)));
                format!("{named}{}", sizes.unwrap_or_default())
            }
            Kind::Pole => format!("chance that {quantity} tops that at {}", other()),
            Kind::Exponent => format!("exponent of {quantity}"),
            Kind::Always => format!("largest discrepancy in {quantity}"),
        }
    }

    /// One check in a sentence, without its verdict.
    pub fn finding(&self, check: &CheckRecord) -> String {
        let place =
            if check.point.is_empty() { String::new() } else { format!("at {}, ", self.describe(&check.point)) };
        if check.estimate.is_nan() {
            return format!("{place}{} has no estimate", self.label(check));
        }
        let [estimate, low, high, theory] =
            [check.estimate, check.low, check.high, check.theory].map(|value| significant(value, 5));
        let interval =
            if check.has_interval() && low != high { format!(" (from {low} to {high})") } else { String::new() };
        let against = match self.kind(check) {
            Kind::Increasing | Kind::Decreasing | Kind::Peak if check.low > 0.0 => String::new(),
            Kind::Increasing | Kind::Decreasing | Kind::Peak => ", where the claim needs it positive".into(),
            Kind::Pole if check.is_about_growth() => String::new(),
            Kind::Pole => ", where the claim needs more than 0.5".into(),
            Kind::Always => " of its size, where the claim allows only round-off".into(),
            _ if check.is(Flag::Complement) => {
                format!(
                    " against the formula's {theory}, a gap of {} of the chance of the opposite",
                    self.gap_text(check)
                )
            }
            _ => format!(" against the formula's {theory}, a gap of {}", self.gap_text(check)),
        };
        let limit = match check.verdict {
            _ if check.rungs.len() <= 1 || check.is_about_growth() => "",
            Verdict::Inconclusive => "the extrapolation of ",
            Verdict::Confirmed | Verdict::Refuted => "the limit of ",
        };
        format!("{place}{limit}{} is {estimate}{interval}{against}", self.label(check))
    }

    /// The range that the checks cover, as in "c from 0.25 to 4, as n, d → ∞".
    pub fn coverage(&self) -> String {
        let mut ranges = indexmap::IndexMap::<&str, (f64, f64)>::new();
        let other_sides = self.checks.iter().flat_map(|check| {
            let along = self.statements[check.statement].along.as_ref();
            check.sides.iter().filter(|side| side.at.is_finite()).filter_map(move |side| Some((along?, &side.at)))
        });
        let values = self.checks.iter().flat_map(|check| &check.point).chain(other_sides);
        for (name, &value) in values.filter(|(name, _)| !self.series.contains_key(*name)) {
            let range = ranges.entry(name).or_insert((value, value));
            *range = (range.0.min(value), range.1.max(value));
        }
        let range = |(name, (low, high)): (&str, (f64, f64))| match [low, high].map(|end| significant(end, 4)) {
            [low, high] if low == high => format!("{} = {low}", self.symbol(name)),
            [low, high] => format!("{} from {low} to {high}", self.symbol(name)),
        };
        let sizes = self.limit.as_ref().map_or("at the stated sizes".into(), |limit| {
            format!("as {} → ∞", limit.grow.iter().map(|name| self.symbol(name)).collect::<Vec<_>>().join(", "))
        });
        ranges.into_iter().map(range).chain([sizes]).collect::<Vec<_>>().join(", ")
    }

    /// The confidence, as in "99.9%".
    pub fn confidence(&self) -> String {
        format!("{}%", significant(100.0 * (1.0 - self.error_rate), 6))
    }

    /// The verdict in one plain sentence.
    pub fn sentence(&self) -> String {
        let uses_tolerance = self.statements.iter().any(|statement| statement.kind.compares_with_theory());
        let tolerance = if uses_tolerance {
            format!(" at a tolerance of {}%", significant(100.0 * self.tolerance, 3))
        } else {
            String::new()
        };
        let (reason, confidence, coverage) =
            (self.reason.as_deref().unwrap_or_default(), self.confidence(), self.coverage());
        let is_computed = self.checks.iter().all(|check| check.is(Flag::Constant));
        let confidence = if is_computed {
            "on values that no trial changed".into()
        } else {
            format!("with {confidence} confidence")
        };
        match (self.verdict, self.checks.len()) {
            (Verdict::Confirmed, 1) => {
                format!("Confirmed{tolerance} {confidence}, in one check ({coverage}).")
            }
            (Verdict::Confirmed, checks) => {
                format!("Confirmed{tolerance} {confidence}, in all {checks} checks ({coverage}).")
            }
            (Verdict::Refuted, _) => format!("Refuted{tolerance} {confidence} ({coverage}): {reason}."),
            (Verdict::Inconclusive, _) => {
                format!("Inconclusive{tolerance} ({coverage}): {reason}.")
            }
        }
    }

    /// The headings of [`row`](Self::row).
    pub const HEADINGS: [&str; 8] = ["quantity", "point", "theory", "estimate", "interval", "gap", "trials", "verdict"];

    /// One check as text, with this many digits.
    pub fn row(&self, check: &CheckRecord, digits: usize) -> [String; 8] {
        let number = |value: f64| significant(if self.is_round_off(check, value) { 0.0 } else { value }, digits);
        let bound = match self.kind(check) {
            _ if check.is_about_growth() => "",
            Kind::AtMost => "≤ ",
            Kind::AtLeast | Kind::Increasing | Kind::Decreasing | Kind::Peak | Kind::Pole => "≥ ",
            Kind::Equals | Kind::Exponent | Kind::Always | Kind::Shown => "",
        };
        [
            self.label(check),
            self.describe(&check.point),
            format!("{bound}{}", significant(check.theory, digits)),
            check.median.map_or_else(|| number(check.estimate), |median| format!("median {}", number(median))),
            if check.has_interval() {
                format!("[{}, {}]", number(check.low), number(check.high))
            } else {
                "none".into()
            },
            if check.median.is_some() { "-".into() } else { self.gap_text(check) },
            count(check.trials),
            [&[check.verdict.to_string()], &check.flags[..]].concat().join(", "),
        ]
    }

    /// The comparison table, in aligned plain text.
    pub fn table(&self, digits: usize) -> String {
        let rows = self.checks.iter().map(|check| self.row(check, digits));
        let rows: Vec<_> = std::iter::once(Self::HEADINGS.map(String::from)).chain(rows).map(Vec::from).collect();
        aligned(&rows, |column| (2..7).contains(&column))
    }

    /// The shown medians: a row of headings, and then one row for each point.
    pub fn reading_rows(&self) -> Vec<Vec<String>> {
        let shown = self.statements.iter().filter(|statement| statement.kind == Kind::Shown);
        let headings = shown.map(|statement| format!("median {}", statement.quantity)).collect();
        let mut rows = indexmap::IndexMap::<String, Vec<String>>::from([("point".into(), headings)]);
        for reading in &self.readings {
            let is_zero = reading.estimate.abs() <= reading.round_off && reading.round_off.is_finite();
            let estimate = if is_zero { 0.0 } else { reading.estimate };
            rows.entry(self.describe(&reading.point)).or_default().push(significant(estimate, 3));
        }
        rows.into_iter().map(|(point, values)| [vec![point], values].concat()).collect()
    }

    /// The sentence, then any hints and the verdicts on rivals.
    pub fn remarks(&self) -> Vec<String> {
        let rivals = self.rivals.iter().map(|rival| {
            let reason = rival.reason.as_ref().map_or(String::new(), |reason| format!(": {reason}"));
            format!("The rival \"{}\" is {}{reason}.", rival.name, rival.verdict)
        });
        let hints = self.hints.iter().map(|hint| format!("Hint: {hint}."));
        let findings = self.summit_remarks().into_iter().chain(self.constant_remark());
        std::iter::once(self.sentence()).chain(findings).chain(hints).chain(rivals).chain(self.notes.clone()).collect()
    }

    /// Where a statement claims a peak or pole: the other swept names, and the place.
    pub fn claimed_places(&self, statement: usize) -> Vec<(&Point, f64)> {
        let Statement { kind, along, summits, .. } = &self.statements[statement];
        if !summits.is_empty() || !matches!(kind, Kind::Peak | Kind::Pole) {
            return summits.iter().map(|summit| (&summit.point, summit.at)).collect();
        }
        // In a record without summits, every check of one lies at its place.
        let checks = self.checks.iter().filter(|check| check.statement == statement);
        checks.filter_map(|check| Some((&check.point, *check.point.get(along.as_ref()?)?))).collect()
    }

    /// What was shown of a peak or pole, and on which line of the sweep.
    pub fn summit_text(&self, summit: &SummitRecord) -> String {
        if summit.point.is_empty() {
            summit.text.clone()
        } else {
            format!("{} (at {})", summit.text, self.describe(&summit.point))
        }
    }

    /// Where each confirmed peak or pole was found.
    fn summit_remarks(&self) -> Vec<String> {
        let mut remarks = Vec::new();
        let mut has_spike = false;
        for statement in &self.statements {
            for summit in statement.summits.iter().filter(|summit| summit.verdict == Verdict::Confirmed) {
                let text = self.summit_text(summit);
                remarks.push(format!("T{}.", text.strip_prefix('t').unwrap_or(&text)));
                has_spike |= statement.kind == Kind::Pole && self.limit.is_none();
            }
        }
        let caveat =
            "At a fixed size only a spike can be shown. That it is a pole, which grows without bound, takes a [limit].";
        remarks.extend(has_spike.then(|| caveat.into()));
        remarks
    }

    fn constant_remark(&self) -> Option<String> {
        let constant = self.checks.iter().filter(|check| check.is(Flag::Constant)).count();
        (constant > 0).then(|| {
            format!(
                "In {constant} of {} checks every trial gave the same value. Those are no Monte Carlo evidence: nothing varied, unless too rarely to be seen.",
                self.checks.len()
            )
        })
    }
}

impl fmt::Display for ClaimRecord {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        writeln!(formatter, "{}: {}", self.id, self.title)?;
        if !self.readings.is_empty() {
            writeln!(formatter, "{}", aligned(&self.reading_rows(), |column| column > 0))?;
        }
        if !self.checks.is_empty() {
            formatter.write_str(&self.table(5))?;
        }
        self.remarks().iter().try_for_each(|remark| writeln!(formatter, "  {remark}"))
    }
}
