//! One statement about a quantity: a compared name or a `[[check]]`.

use ddcheck_lang::symbol;
use ddcheck_verdict::Statistic;
use ddcheck_verdict::record::Kind;

use super::Term;
use super::format::{self, At, Check, StatisticName};
use super::reader::Reader;
use crate::error::Fault;

const EXPONENT_TOLERANCE: f64 = 0.02;

#[derive(Debug, Clone)]
pub(crate) struct Assertion {
    pub quantity: Term,
    pub only_where: Option<Term>,
    pub shape: Shape,
    /// Moves the prediction by this many tolerances, to test that a wrong one is caught.
    pub displacement: f64,
}

#[derive(Debug, Clone)]
pub(crate) enum Shape {
    /// The kind is equality or a bound.
    Compare {
        kind: Kind,
        statistic: Statistic,
        value: Term,
    },
    Monotone {
        along: Term,
        rising: bool,
        strict: bool,
        trend: Trend,
    },
    Summit(Summit),
    Exponent {
        along: Term,
        value: Term,
        within: f64,
    },
    Always(Term),
    Shown,
}

/// What rises or falls.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Trend {
    Mean,
    Median,
    /// The chance that the quantity is not zero.
    Share,
    /// The quantity itself, in most paired draws.
    MostDraws,
}

#[derive(Debug, Clone)]
pub(crate) struct Summit {
    pub is_pole: bool,
    pub along: Term,
    pub at: Term,
    pub within: Option<Term>,
    pub global: bool,
}

impl Assertion {
    /// The mean of a quantity equals the theory's value of the same name.
    pub fn comparison(name: Term) -> Self {
        let shape = Shape::Compare { kind: Kind::Equals, statistic: Statistic::Mean, value: name.clone() };
        Self { quantity: name, only_where: None, shape, displacement: 0.0 }
    }

    pub fn showing(quantity: Term) -> Self {
        Self { quantity, only_where: None, shape: Shape::Shown, displacement: 0.0 }
    }

    pub(super) fn read(reader: &Reader, check: &At<Check>) -> Result<Self, Fault> {
        let (statistic, trend) = match check.statistic.as_deref() {
            None | Some(StatisticName::Mean) => (Statistic::Mean, Trend::Mean),
            Some(StatisticName::Median) => (Statistic::Quantile(0.5), Trend::Median),
            Some(StatisticName::Share) => (Statistic::Share, Trend::Share),
            Some(StatisticName::MostDraws) => (Statistic::Quantile(0.5), Trend::MostDraws),
        };
        let compare = |kind, value| Ok(Shape::Compare { kind, statistic, value: reader.term(value)? });
        let strict = check.strict.as_deref().copied().unwrap_or(true);
        let monotone = |rising, along| Ok(Shape::Monotone { along: reader.name(along), rising, strict, trend });
        let summit = |is_pole, summit: &format::Summit| {
            let (at, within) = (reader.term(&summit.at)?, reader.optional(&summit.within)?);
            Ok(Shape::Summit(Summit { is_pole, along: reader.name(&summit.along), at, within, global: summit.global }))
        };
        let shapes: [Option<Result<Shape, Fault>>; 10] = [
            check.equals.as_ref().map(|value| compare(Kind::Equals, value)),
            check.at_most.as_ref().map(|value| compare(Kind::AtMost, value)),
            check.at_least.as_ref().map(|value| compare(Kind::AtLeast, value)),
            check.increasing.as_ref().map(|along| monotone(true, along)),
            check.decreasing.as_ref().map(|along| monotone(false, along)),
            check.peak.as_ref().map(|peak| summit(false, peak)),
            check.pole.as_ref().map(|pole| summit(true, pole)),
            check.quantile.as_ref().map(|quantile| match reader.positive(&quantile.level)? {
                level @ ..1.0 => Ok(Shape::Compare {
                    kind: Kind::Equals,
                    statistic: Statistic::Quantile(level),
                    value: reader.term(&quantile.equals)?,
                }),
                _ => Err(reader.fault(&quantile.level, "a quantile's level lies between 0 and 1")),
            }),
            check.exponent.as_ref().map(|exponent| {
                let within =
                    exponent.within.as_ref().map_or(Ok(EXPONENT_TOLERANCE), |within| reader.positive(within))?;
                Ok(Shape::Exponent {
                    along: reader.name(&exponent.along),
                    value: reader.term(&exponent.equals)?,
                    within,
                })
            }),
            check.always.as_ref().map(|value| reader.term(value).map(Shape::Always)),
        ];
        let mut given = shapes.into_iter().flatten();
        let (Some(shape), None) = (given.next(), given.next()) else {
            let kinds = "equals, at_most, at_least, increasing, decreasing, peak, pole, quantile, exponent or always";
            return Err(reader
                .fault(check, "a check makes exactly one statement")
                .with_help(format!("give one of {kinds}")));
        };
        let is_trend = matches!(shape, Ok(Shape::Monotone { .. }));
        let compares = check.equals.is_some() || check.at_most.is_some() || check.at_least.is_some();
        let takes_statistic = is_trend || compares && trend != Trend::MostDraws;
        if let Some(statistic) = check.statistic.as_ref().filter(|_| !takes_statistic) {
            return Err(reader.fault(
                statistic,
                "`statistic` goes with `equals`, `at_most`, `at_least` or a trend; \"most draws\" only with a trend",
            ));
        }
        if let Some(strict) = check.strict.as_ref().filter(|_| !is_trend) {
            return Err(reader.fault(strict, "`strict` goes with `increasing` or `decreasing`"));
        }
        let quantity =
            reader.optional(&check.quantity)?.unwrap_or_else(|| Term::name("risk", reader.span(check.range())));
        Ok(Self { quantity, only_where: reader.optional(&check.only_where)?, shape: shape?, displacement: 0.0 })
    }

    pub fn kind(&self) -> Kind {
        match &self.shape {
            Shape::Compare { kind, .. } => *kind,
            Shape::Monotone { rising: true, .. } => Kind::Increasing,
            Shape::Monotone { .. } => Kind::Decreasing,
            Shape::Summit(Summit { is_pole: true, .. }) => Kind::Pole,
            Shape::Summit(_) => Kind::Peak,
            Shape::Exponent { .. } => Kind::Exponent,
            Shape::Always(_) => Kind::Always,
            Shape::Shown => Kind::Shown,
        }
    }

    /// The name that a shape lies along.
    pub fn along(&self) -> Option<&Term> {
        match &self.shape {
            Shape::Monotone { along, .. } | Shape::Summit(Summit { along, .. }) | Shape::Exponent { along, .. } => {
                Some(along)
            }
            Shape::Compare { .. } | Shape::Always(_) | Shape::Shown => None,
        }
    }

    /// The value that a statistic is set against.
    pub fn prediction(&self) -> Option<&Term> {
        match &self.shape {
            Shape::Compare { value, .. } | Shape::Exponent { value, .. } => Some(value),
            _ => None,
        }
    }

    /// The other side of an identity, which may use simulated quantities too.
    pub fn other_side(&self) -> Option<&Term> {
        if let Shape::Always(term) = &self.shape { Some(term) } else { None }
    }

    /// Every expression that may use the theory's names.
    pub fn theory_terms(&self) -> Vec<&Term> {
        match &self.shape {
            Shape::Summit(summit) => [&summit.at].into_iter().chain(&summit.within).collect(),
            Shape::Always(value) => vec![value],
            _ => self.prediction().into_iter().collect(),
        }
    }

    /// The feature of the quantity that is estimated, in a word or two.
    pub fn statistic_name(&self) -> String {
        match self.shape {
            Shape::Compare { statistic: Statistic::Quantile(0.5), .. }
            | Shape::Summit(Summit { is_pole: true, .. })
            | Shape::Monotone { trend: Trend::Median | Trend::MostDraws, .. }
            | Shape::Shown
            | Shape::Exponent { .. } => "median".into(),
            Shape::Compare { statistic: Statistic::Quantile(level), .. } => format!("{level}-quantile"),
            Shape::Compare { statistic: Statistic::Share, .. } | Shape::Monotone { trend: Trend::Share, .. } => {
                "chance".into()
            }
            _ => "mean".into(),
        }
    }

    /// The statement in plain words.
    pub fn words(&self, in_limit: bool) -> String {
        let (quantity, statistic) = (&self.quantity.text, self.statistic_name());
        let words = match &self.shape {
            Shape::Compare { kind, value, .. } => {
                let verb = match kind {
                    Kind::AtMost => "is at most",
                    Kind::AtLeast => "is at least",
                    _ => "equals",
                };
                format!(
                    "The {statistic} of {quantity} {verb} {}",
                    if value.text == *quantity { "the formula" } else { &value.text }
                )
            }
            Shape::Monotone { along, rising, strict, trend } => {
                let verb =
                    [["never rises", "never falls"], ["falls", "rises"]][usize::from(*strict)][usize::from(*rising)];
                let subject =
                    if *trend == Trend::MostDraws { "In most draws,".into() } else { format!("The {statistic} of") };
                format!("{subject} {quantity} {verb} with {}", along.text)
            }
            Shape::Summit(Summit { is_pole, along, at, within, .. }) => {
                let subject = match (is_pole, in_limit) {
                    (true, true) => format!("The median of {quantity} diverges with the size"),
                    (true, false) => format!("Most draws of {quantity} have a spike"),
                    (false, _) => format!("The mean of {quantity} has a peak"),
                };
                let window = within.as_ref().map_or("at".into(), |within| format!("within {} of", within.text));
                let place = at.expression.as_name().map_or(at.text.clone(), symbol);
                format!("{subject} {window} {} = {place}", symbol(&along.text))
            }
            Shape::Exponent { along, value, within } => {
                format!("The typical {quantity} goes as {} to the power {}, to within {within}", along.text, value.text)
            }
            Shape::Shown => format!("The median of {quantity} is shown, and not judged"),
            Shape::Always(value) => format!("In every trial, {quantity} equals {}", value.text),
        };
        words + &self.only_where.as_ref().map_or(String::new(), |condition| format!(", where {}", condition.text))
    }
}
