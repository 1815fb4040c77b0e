//! Ranges, scales and ticks.

use super::{Line, Mark, Stroke};

/// Values that span more than this ratio read better on a log scale.
const LOG_SPAN: f64 = 30.0;

#[derive(Debug, Clone)]
pub(crate) struct Axis {
    pub label: String,
    pub is_log: bool,
    pub low: f64,
    pub high: f64,
    pub ticks: Vec<(f64, String)>,
}

fn extent(values: impl IntoIterator<Item = f64>) -> Option<(f64, f64)> {
    let finite = values.into_iter().filter(|value| value.abs() < 1e300);
    finite.map(|value| (value, value)).reduce(|range, (value, _)| (range.0.min(value), range.1.max(value)))
}

fn power_of_ten(exponent: i32) -> String {
    let raised = |digit: char| "⁰¹²³⁴⁵⁶⁷⁸⁹".chars().nth(digit.to_digit(10).unwrap_or(10) as usize).unwrap_or('⁻');
    format!("10{}", exponent.to_string().chars().map(raised).collect::<String>())
}

/// All in one style: plain with the same decimals, or all with the same power of ten.
fn linear_ticks(low: f64, high: f64, most: f64) -> Vec<(f64, String)> {
    let unit = 10_f64.powf(((high - low) / most).log10().floor());
    let step = [1.0, 2.0, 5.0]
        .into_iter()
        .map(|times| times * unit)
        .find(|step| (high - low) / step <= most)
        .unwrap_or(10.0 * unit);
    let largest = low.abs().max(high.abs());
    let exponent = if (2e-3..1e5).contains(&largest) { 0 } else { largest.log10().floor() as i32 };
    let decimals = (exponent - (step.log10() + 1e-9).floor() as i32).max(0) as usize;
    let label = |value: f64| match (value, format!("{:.decimals$}", value / 10_f64.powi(exponent)).replace('-', "−"))
    {
        (0.0, _) => "0".into(),
        (_, digits) if exponent == 0 => digits,
        (_, digits) => format!("{digits}·{}", power_of_ten(exponent)),
    };
    ((low / step).ceil() as i64..=(high / step).floor() as i64)
        .map(|index| index as f64 * step)
        .map(|value| (value, label(value)))
        .collect()
}

fn log_ticks(low: f64, high: f64) -> Vec<(f64, String)> {
    let decades = (high / low).log10();
    let mantissas: &[f64] = match decades {
        ..0.8 => return linear_ticks(low, high, 5.0),
        ..1.9 => &[1.0, 2.0, 5.0],
        ..2.6 => &[1.0, 3.0],
        _ => &[1.0],
    };
    let is_plain = low > 1e-4 && high < 1e5;
    let exponents = (low.log10().floor() as i32..=high.log10().ceil() as i32)
        .filter(|exponent| exponent % (decades / 5.0).ceil() as i32 == 0);
    let tick = |exponent: i32, mantissa: f64| {
        let value = mantissa * 10_f64.powi(exponent);
        let factor = if mantissa == 1.0 { String::new() } else { format!("{mantissa}·") };
        (value, if is_plain { ddcheck_verdict::significant(value, 1) } else { factor + &power_of_ten(exponent) })
    };
    let ticks = exponents.flat_map(|exponent| mantissas.iter().map(move |&mantissa| tick(exponent, mantissa)));
    ticks.filter(|(value, _)| (low..=high).contains(value)).collect()
}

impl Axis {
    /// Covers the finite `values`, with a margin.
    pub fn new(label: &str, values: impl IntoIterator<Item = f64>, is_log: bool, most_ticks: f64) -> Self {
        let scaled = values.into_iter().map(|value| if is_log { value.ln() } else { value });
        let (low, high) = extent(scaled).unwrap_or((0.0, 1.0));
        let size = if is_log { 1.0 } else { low.abs().max(high.abs()) };
        let margin = if high - low > 1e-9 * size && high - low > 1e-290 {
            0.07 * (high - low)
        } else if size > 1e-290 {
            0.1 * size
        } else {
            1.0
        };
        let [low, high] = [low - margin, high + margin].map(|end| if is_log { end.exp() } else { end });
        let ticks = if is_log { log_ticks(low, high) } else { linear_ticks(low, high, most_ticks) };
        Self { label: label.into(), is_log, low, high, ticks }
    }

    /// For the places of a sweep. One that is spaced by ratios gets a log scale.
    pub fn of_places(label: &str, places: &[f64]) -> Self {
        let (low, high) = extent(places.iter().copied()).unwrap_or_default();
        let in_lowest_third = places.iter().filter(|place| **place < low + (high - low) / 3.0).count();
        let is_log = low > 0.0 && high >= 12.0 * low && 2 * in_lowest_third > places.len();
        Self::new(label, places.iter().copied(), is_log, 7.0)
    }

    /// Covers the estimates and their intervals, and the theory as far as it stays near them.
    pub fn of_values(label: &str, marks: &[Mark], lines: &[Line], is_log: Option<bool>) -> Self {
        let estimates = || marks.iter().map(|mark| mark.y);
        let theory = || lines.iter().filter(|line| line.stroke == Stroke::Theory).flat_map(|line| &line.points);
        let checked = || theory().filter(|(x, _)| marks.iter().any(|mark| mark.x == *x)).map(|(_, y)| *y);
        let (least, greatest) = extent(estimates().chain(checked())).unwrap_or((0.0, 1.0));
        let is_log = is_log.unwrap_or(least > 1e-9 * greatest && greatest > LOG_SPAN * least);
        // What is zero but for round-off is off a log scale, like zero itself.
        let is_shown = |value: &f64| !is_log || *value > 1e-14 * greatest;
        let (least, greatest) = extent(estimates().chain(checked()).filter(is_shown)).unwrap_or((0.0, 1.0));
        let reach = if is_log {
            (least / 2.0, 3.0 * greatest)
        } else {
            (least - 0.2 * (greatest - least), greatest + 0.5 * (greatest - least))
        };
        let nearby = theory().map(|(_, y)| y.clamp(reach.0.min(least), reach.1.max(greatest)));
        let ends = marks.iter().filter_map(|mark| mark.interval).flat_map(|(low, high)| [low, high]);
        Self::new(label, estimates().chain(nearby).chain(ends).filter(is_shown), is_log, 6.0)
    }

    /// 0 at the low end and 1 at the high one.
    pub fn share(&self, value: f64) -> f64 {
        match self.is_log {
            true if value <= 0.0 => f64::NEG_INFINITY,
            true => (value / self.low).ln() / (self.high / self.low).ln(),
            false => (value - self.low) / (self.high - self.low),
        }
    }

    pub fn value(&self, share: f64) -> f64 {
        if self.is_log {
            self.low * (self.high / self.low).powf(share)
        } else {
            self.low + share * (self.high - self.low)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_range_gets_a_few_distinct_ticks() {
        for scale in [1e-200, 1e-12, 1e-3, 1.0, 7e4, 1e12, 1e200] {
            for (low, high) in [(1.0, 1.0), (1.0, 1.0 + 1e-7), (1.0, 1.4), (0.3, 9.0), (1e-2, 3.0), (1e-9, 1e9)] {
                for is_log in [false, true] {
                    let ticks = Axis::new("", [low * scale, high * scale], is_log, 6.0).ticks;
                    assert!(
                        (2..=8).contains(&ticks.len()) && ticks.windows(2).all(|pair| pair[0].1 != pair[1].1),
                        "{ticks:?}"
                    );
                }
            }
        }
    }
}
