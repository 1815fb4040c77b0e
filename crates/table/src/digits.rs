//! How finely numbers are printed.

/// The most digits among some numbers. A format fixes either the decimals or the significant digits,
/// and may leave out final zeros, so no single number shows it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Digits {
    /// After the decimal mark, once any exponent is applied: −2 for `1.5e3`.
    pub decimals: i32,
    /// From the first that is not zero.
    pub significant: i32,
}

impl Digits {
    /// Those of no number.
    pub const NONE: Self = Self { decimals: i32::MIN, significant: 0 };

    pub(crate) fn of_text(text: &[u8], decimal_mark: u8) -> Self {
        let mut parts = text.splitn(2, |byte| byte.eq_ignore_ascii_case(&b'e'));
        let mantissa = parts.next().unwrap_or_default();
        let exponent = parts.next().and_then(|exponent| std::str::from_utf8(exponent).ok()?.parse::<i16>().ok());
        let decimals = mantissa.iter().skip_while(|byte| **byte != decimal_mark).skip(1).count();
        let digits = mantissa.iter().filter(|byte| byte.is_ascii_digit());
        Self {
            decimals: decimals as i32 - i32::from(exponent.unwrap_or(0)),
            significant: digits.skip_while(|digit| **digit == b'0').count() as i32,
        }
    }

    /// The fewest that give this number.
    pub fn of_value(value: f64) -> Self {
        Self::of_text(format!("{value:e}").as_bytes(), b'.')
    }

    /// Those of both sets of numbers.
    pub fn most(self, other: Self) -> Self {
        Self { decimals: self.decimals.max(other.decimals), significant: self.significant.max(other.significant) }
    }

    /// The unit of the last digit with which a number of this size is printed.
    pub fn unit(self, value: f64) -> f64 {
        let leading_place = value.abs().log10().floor();
        let by_significant = leading_place + 1.0 - f64::from(self.significant.max(1));
        10_f64.powf(by_significant.max(-f64::from(self.decimals)))
    }
}
