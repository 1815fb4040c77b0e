//! Numbers with either decimal mark.

use crate::Error;

/// How programs and spreadsheets write a value that they do not have.
const MISSING: [&str; 8] = ["", "na", "n/a", "#n/a", "none", "null", "missing", "<na>"];

/// What the numbers so far say of the decimal mark.
#[derive(Debug, Default)]
pub(crate) struct Marks {
    seen_point: bool,
    first_comma: Option<u64>,
    /// Whether a comma has been seen that cannot group thousands.
    comma_is_decimal: bool,
}

impl Marks {
    /// Files with semicolons come from places that write a decimal comma.
    pub fn for_separator(separator: u8) -> Self {
        Self { comma_is_decimal: separator == b';', ..Self::default() }
    }

    /// A missing value is NaN; text is `None`.
    #[inline]
    pub fn parse(&mut self, field: &[u8], line: u64) -> Option<f64> {
        let text = std::str::from_utf8(field).ok()?;
        if let Ok(number) = text.parse() {
            self.seen_point = self.seen_point || field.contains(&b'.');
            return Some(number);
        }
        if let Some((whole, fraction)) = text.split_once(',') {
            let number = text.replacen(',', ".", 1).parse().ok()?;
            let whole = whole.trim_start_matches(['-', '+']);
            self.comma_is_decimal |= fraction.len() != 3 || whole.starts_with('0') || !(1..=3).contains(&whole.len());
            self.first_comma.get_or_insert(line);
            return Some(number);
        }
        match text.to_ascii_lowercase().as_str() {
            "true" => Some(1.0),
            "false" => Some(0.0),
            lower => MISSING.contains(&lower).then_some(f64::NAN),
        }
    }

    /// At the end of the file, whether every comma was surely a decimal mark.
    pub fn settle(&self) -> Result<(), Error> {
        match self.first_comma {
            Some(line) if self.seen_point || !self.comma_is_decimal => Err(Error::AmbiguousComma(line)),
            _ => Ok(()),
        }
    }
}
