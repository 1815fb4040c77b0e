//! The arguments of the operations that can give a function a narrow feature.

use crate::syntax::Operator;
use crate::{Span, Value};

/// Of a longer array, only the least and the largest entry are followed.
const MAX_FOLLOWED: usize = 1 << 14;
/// The order of a longer array is not followed.
const MAX_SORTED: usize = 64;
/// A difference below this share of its terms is round-off.
const ROUND_OFF: f64 = 64.0 * f64::EPSILON;
/// Numbers below this are about to underflow.
const TINY: f64 = 1e-290;
/// Past this exponent, `exp` is zero or infinite.
const SATURATED: f64 = 750.0;
/// A power up to this one is no steeper than its base.
const MILD_POWER: f64 = 8.0;

/// What an operation does with its argument.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    /// It jumps or bends at zero, as a comparison or `abs` does.
    Switch,
    /// It is singular at zero, as a division or `log` is.
    Pole,
    /// It takes the exponential, as `exp` and `sigmoid` do.
    Exponent,
    /// It jumps at each whole number.
    Stairs,
    /// It oscillates, with period 2π.
    Phase,
}

/// How a function of one number gets a signal from its argument.
pub(crate) type Reading = (Kind, fn(f64) -> f64);

/// The exponent of the normal density at `z`, with the sign of `z`.
pub(crate) fn bell(z: f64) -> f64 {
    0.5 * z * z.abs()
}

/// One argument of one operation.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Signal {
    /// Tells the operations of a program apart.
    pub site: u32,
    pub kind: Kind,
    /// The value cannot be told from zero.
    pub is_noise: bool,
    pub value: f64,
}

impl Signal {
    pub fn is_periodic(&self) -> bool {
        matches!(self.kind, Kind::Stairs | Kind::Phase)
    }

    /// Whether the operation jumps, bends or is singular between the two.
    pub fn switches_before(&self, other: &Signal) -> bool {
        !(self.is_noise && other.is_noise) && self.is_across_from(other)
    }

    /// The same, even if only by round-off.
    pub fn is_across_from(&self, other: &Signal) -> bool {
        match self.kind {
            _ if self.value.is_nan() || other.value.is_nan() => false,
            Kind::Switch | Kind::Pole => (self.value > 0.0) != (other.value > 0.0),
            Kind::Stairs => self.value.floor() != other.value.floor(),
            Kind::Exponent | Kind::Phase => false,
        }
    }

    /// How far the value is from where the operation does something of note.
    pub fn clearance(&self) -> f64 {
        match self.kind {
            Kind::Phase => 1.0,
            Kind::Exponent => self.value.abs() + 8.0,
            _ if self.is_noise => 0.0,
            Kind::Switch | Kind::Pole => self.value.abs(),
            Kind::Stairs => (self.value - self.value.round()).abs(),
        }
    }

    pub fn is_saturated(&self) -> bool {
        self.kind == Kind::Exponent && self.value.abs() > SATURATED
    }

    /// The change from here to `other`, in steps so short that the operation is nearly linear over one.
    pub fn steps_to(&self, other: &Signal) -> f64 {
        let change = (self.value - other.value).abs();
        match self.kind {
            Kind::Exponent => 4.0 * change / self.clearance().min(other.clearance()),
            Kind::Pole if !self.is_noise && !other.is_noise => (self.value / other.value).abs().log2().abs(),
            Kind::Phase => change,
            Kind::Switch | Kind::Pole | Kind::Stairs => 0.0,
        }
    }
}

/// The signals of one evaluation, in the order of its operations.
#[derive(Debug, Default)]
pub(crate) struct Trace {
    pub signals: Vec<Signal>,
    /// The round-off left by the differences that cancelled so far.
    noise: f64,
    /// The last sum or difference.
    running_sum: f64,
    /// The largest term that went into it.
    largest_term: f64,
}

impl Trace {
    pub fn record(&mut self, kind: Kind, span: Span, values: impl ExactSizeIterator<Item = f64>) {
        let site = (span.start as u32).wrapping_mul(0x9E37_79B9) ^ span.end as u32;
        let noise = self.noise.max(TINY);
        let signal = |value: f64| Signal { site, kind, is_noise: value.abs() <= noise, value };
        if values.len() <= MAX_FOLLOWED {
            return self.signals.extend(values.map(signal));
        }
        let extremes = values.fold([f64::NAN; 2], |[least, most], value| [least.min(value), most.max(value)]);
        self.signals.extend(extremes.map(signal));
    }

    /// Records which of two operands is the larger.
    pub fn compare(&mut self, span: Span, left: &Value, right: &Value) {
        pairs(left, right).for_each(|(x, y)| self.subtract(x, y));
        self.record(Kind::Switch, span, pairs(left, right).map(|(x, y)| x - y));
    }

    /// Records the lead of each entry over the best of the others, which is positive for one at most.
    pub fn contest(&mut self, span: Span, entries: impl ExactSizeIterator<Item = f64> + Clone) {
        let podium = |[best, second]: [f64; 2], entry: f64| [best.max(entry), second.max(best.min(entry))];
        let [best, second] = entries.clone().fold([f64::NEG_INFINITY; 2], podium);
        self.subtract(best, second);
        self.record(Kind::Switch, span, entries.map(|entry| entry - if entry == best { second } else { best }));
    }

    /// Records the order of each pair of entries.
    pub fn order(&mut self, span: Span, entries: &[f64]) {
        if entries.len() <= MAX_SORTED {
            for (index, entry) in entries.iter().enumerate() {
                self.record(Kind::Switch, span, entries[..index].iter().map(|earlier| entry - earlier));
            }
        }
    }

    pub fn remainder(&mut self, span: Span, left: &Value, right: &Value) {
        self.record(Kind::Stairs, span, pairs(left, right).map(|(x, modulus)| x / modulus));
    }

    /// `is_literal` tells that the right operand is a number as written.
    pub fn binary(&mut self, operator: Operator, span: Span, left: &Value, right: &Value, is_literal: bool) {
        match operator {
            Operator::Divide if is_literal => {}
            Operator::Power if is_literal && *right == Value::Scalar(2.0) => {}
            Operator::Add => pairs(left, right).for_each(|(x, y)| self.subtract(x, -y)),
            Operator::Subtract => pairs(left, right).for_each(|(x, y)| self.subtract(x, y)),
            Operator::Divide => self.record(Kind::Pole, span, right.entries().iter().copied()),
            Operator::Power => self.power(span, left, right),
            Operator::Less | Operator::AtMost | Operator::Greater | Operator::AtLeast => {
                self.compare(span, left, right)
            }
            // Two values are equal over a stretch only where another operation has switched.
            _ => {}
        }
    }

    fn power(&mut self, span: Span, base: &Value, exponent: &Value) {
        let singular = |(x, power): (f64, f64)| if power >= 0.0 && power.fract() == 0.0 { f64::NAN } else { x };
        self.record(Kind::Pole, span, pairs(base, exponent).map(singular));
        let steep = |(x, power): (f64, f64)| match power - power.clamp(-MILD_POWER, MILD_POWER) {
            0.0 => 0.0,
            excess => excess * x.abs().ln(),
        };
        self.record(Kind::Exponent, span, pairs(base, exponent).map(steep));
    }

    fn subtract(&mut self, x: f64, y: f64) {
        self.largest_term = if x == self.running_sum { self.largest_term.max(x.abs()) } else { x.abs() };
        self.running_sum = x - y;
        let round_off = ROUND_OFF * self.largest_term;
        if (x - y).abs() < round_off && round_off.is_finite() {
            self.noise = self.noise.max(round_off);
        }
    }
}

/// The entries of two operands side by side. Shapes that differ are reported by the operation itself.
fn pairs<'a>(left: &'a Value, right: &'a Value) -> impl ExactSizeIterator<Item = (f64, f64)> + 'a {
    let (left, right) = (left.entries(), right.entries());
    let count = if left.is_empty() || right.is_empty() { 0 } else { left.len().max(right.len()) };
    (0..count).map(move |index| (left[index.min(left.len() - 1)], right[index.min(right.len() - 1)]))
}
