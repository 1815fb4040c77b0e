//! Numbers with either decimal mark, and with grouped thousands.
//!
//! Only a cell such as `1,523` or `1.523` can be read in two ways. Its column decides if it can, and
//! then the other columns and the separator. Failing those it is an error.

/// How programs and spreadsheets write a value that they do not have.
const MISSING: [&str; 8] = ["", "na", "n/a", "#n/a", "none", "null", "missing", "<na>"];
/// These group thousands whatever the decimal mark.
const OTHER_GROUPING: [char; 6] = [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Mark {
    Point,
    Comma,
}

impl Mark {
    pub fn sign(self) -> char {
        if self == Mark::Point { '.' } else { ',' }
    }

    fn other(self) -> Self {
        if self == Mark::Point { Mark::Comma } else { Mark::Point }
    }

    /// The number, if this is its decimal mark.
    #[inline]
    fn read(self, text: &str) -> Option<f64> {
        let plain = (self == Mark::Point).then(|| text.parse().ok()).flatten();
        plain.or_else(|| self.respelt(text)?.parse().ok())
    }

    /// The text with a decimal point and no grouping.
    fn respelt(self, text: &str) -> Option<String> {
        let unsigned = text.strip_prefix(['-', '−', '+']).unwrap_or(text);
        let (whole, fraction) = unsigned.split_at(unsigned.find(self.sign()).unwrap_or(unsigned.len()));
        let is_grouping = |sign: char| sign == self.other().sign() || OTHER_GROUPING.contains(&sign);
        if whole.contains(is_grouping) && !is_well_grouped(&whole.split(is_grouping).collect::<Vec<_>>()) {
            return None;
        }
        let mut plain = String::with_capacity(text.len());
        if text.starts_with(['-', '−']) {
            plain.push('-');
        }
        plain.extend(whole.split(is_grouping));
        if let Some(decimals) = fraction.get(1..) {
            plain.extend([".", decimals]);
        }
        Some(plain)
    }
}

/// Groups have three digits. In India the inner ones have two.
fn is_well_grouped(groups: &[&str]) -> bool {
    let [first, inner @ .., last] = groups else { return false };
    groups.iter().all(|group| group.bytes().all(|byte| byte.is_ascii_digit()))
        && (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && inner.iter().all(|group| (2..=3).contains(&group.len()))
        && last.len() == 3
}

/// Sizes and seeds fill many cells, and need no general parser.
#[inline]
fn small_whole_number(field: &[u8]) -> Option<f64> {
    if field.is_empty() || field.len() > 15 {
        return None;
    }
    let append = |number: u64, byte: &u8| byte.is_ascii_digit().then(|| 10 * number + u64::from(byte - b'0'));
    field.iter().try_fold(0, append).map(|number| number as f64)
}

/// Whether the cell holds a finite number, with either decimal mark.
pub(crate) fn is_number(field: &[u8]) -> bool {
    let text = String::from_utf8_lossy(field.trim_ascii());
    [Mark::Point, Mark::Comma].iter().any(|mark| mark.read(&text).is_some_and(f64::is_finite))
}

/// Why a cell has no value.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Unread {
    Text,
    /// It is a number only with the mark that its column does not use.
    OtherMark,
}

/// What the file as a whole suggests of a cell that can be read in two ways.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Custom {
    /// The decimal mark in force where `1,523` is written.
    beside_comma: Option<Mark>,
    /// The decimal mark in force where `1.523` is written.
    beside_point: Option<Mark>,
}

impl Custom {
    /// `shown` are the marks of the columns that show one. Semicolons come from places with a
    /// decimal comma, though not only from there.
    pub fn new(separator: Option<u8>, shown: &[Mark]) -> Self {
        let has_semicolons = separator == Some(b';');
        let (beside_comma, beside_point) = match (shown.contains(&Mark::Point), shown.contains(&Mark::Comma)) {
            (true, false) => (Some(Mark::Point), Some(Mark::Point)),
            (false, true) => (Some(Mark::Comma), has_semicolons.then_some(Mark::Comma)),
            (false, false) if has_semicolons => (Some(Mark::Comma), None),
            (true, true) if has_semicolons => (None, None),
            _ => (None, Some(Mark::Point)),
        };
        Self { beside_comma, beside_point }
    }
}

/// What the numbers of one column say of its decimal mark.
#[derive(Debug, Clone, Default)]
pub(crate) struct Marks {
    custom: Custom,
    /// The mark that some cell has left no doubt of.
    pub shown: Option<Mark>,
    /// The mark with which earlier cells were read, before any showed it.
    assumed: Option<Mark>,
    /// The line and the text of the first cell that the custom did not decide.
    undecided: Option<(u64, String)>,
    has_short_whole_number: bool,
    has_final_zero: bool,
}

impl Marks {
    /// For reading the column from its start again.
    pub fn restarted(&self, custom: Custom) -> Self {
        Self { custom, shown: self.shown, ..Self::default() }
    }

    pub fn decimal(&self) -> Mark {
        self.shown.or(self.assumed).unwrap_or(Mark::Point)
    }

    /// A missing value is NaN.
    #[inline]
    pub fn parse(&mut self, field: &[u8], line: u64) -> Result<f64, Unread> {
        if let Some(number) = small_whole_number(field) {
            self.has_short_whole_number |= field.len() <= 3 && number != 0.0;
            return Ok(number);
        }
        let text = std::str::from_utf8(field).map_err(|_| Unread::Text)?;
        match self.shown.and_then(|mark| mark.read(text)) {
            Some(number) => Ok(number),
            None => self.parse_unusual(text, line),
        }
    }

    fn parse_unusual(&mut self, text: &str, line: u64) -> Result<f64, Unread> {
        let (mark, number) = match (Mark::Point.read(text), Mark::Comma.read(text)) {
            (None, None) => return word(text),
            (Some(number), None) => (Mark::Point, number),
            (None, Some(number)) => (Mark::Comma, number),
            (Some(number), Some(_)) if !text.contains(['.', ',']) => return Ok(number),
            (Some(with_point), Some(with_comma)) => {
                return Ok(if self.assume(text, line) == Mark::Point { with_point } else { with_comma });
            }
        };
        if *self.shown.get_or_insert(mark) != mark || self.assumed == Some(mark.other()) {
            return Err(Unread::OtherMark);
        }
        Ok(number)
    }

    /// Where the custom does not decide, the cell is read as grouped, which the column must bear out.
    fn assume(&mut self, text: &str, line: u64) -> Mark {
        let (customary, if_grouped) = match text.contains(',') {
            true => (self.custom.beside_comma, Mark::Point),
            false => (self.custom.beside_point, Mark::Comma),
        };
        if customary.is_none() {
            self.undecided.get_or_insert_with(|| (line, text.into()));
            self.has_final_zero |= text.ends_with('0');
        }
        *self.assumed.get_or_insert(customary.unwrap_or(if_grouped))
    }

    /// Whether a cell has been read with a mark that no other has shown.
    pub fn rests_on_custom(&self) -> bool {
        self.shown.is_none() && self.assumed.is_some()
    }

    /// The line and the text of a cell that can still be read in two ways.
    pub fn doubt(&self) -> Option<&(u64, String)> {
        // A format that keeps the last zero of the decimals in `1,250` would not write a bare `987`.
        let is_grouped = self.has_final_zero && self.has_short_whole_number;
        self.undecided.as_ref().filter(|_| self.shown.is_none() && !is_grouped)
    }
}

fn word(text: &str) -> Result<f64, Unread> {
    match text.to_ascii_lowercase().as_str() {
        "true" => Ok(1.0),
        "false" => Ok(0.0),
        lower if MISSING.contains(&lower) => Ok(f64::NAN),
        _ => Err(Unread::Text),
    }
}
