//! What the first rows say of each column.

use csv::ByteRecord;

use crate::layout::{Layout, next_record, reader};
use crate::number::{Custom, Mark, Marks, Unread};

/// The preview ends after this many rows, unless a decimal mark is still open.
const ROWS: usize = 100;

pub(crate) struct Preview {
    /// For each column, ready to read it from its start.
    pub marks: Vec<Marks>,
    /// For each column, whether more of its cells hold text than numbers.
    pub is_text: Vec<bool>,
    /// Whether a blank line follows every line, as when line endings were converted twice.
    pub is_double_spaced: bool,
}

impl Preview {
    /// `lines` are whole, and begin with the header if there is one.
    pub fn new(lines: &[u8], layout: &Layout) -> Self {
        let (mut reader, mut record) = (reader(lines, layout.separator), ByteRecord::new());
        let mut marks = vec![Marks::default(); layout.names.len()];
        let mut texts_less_numbers = vec![0_i64; layout.names.len()];
        let mut records = 0;
        while next_record(&mut reader, layout.separator, &mut record).unwrap_or(false) {
            records += 1;
            if is_comment(&record) || layout.is_header(&record) {
                continue;
            }
            for ((field, marks), balance) in
                record.iter().skip(layout.unnamed).zip(&mut marks).zip(&mut texts_less_numbers)
            {
                match marks.parse(field.trim_ascii(), 0) {
                    Err(Unread::Text) => *balance += 1,
                    Ok(number) if number.is_nan() => {}
                    _ => *balance -= 1,
                }
            }
            if records > ROWS && !marks.iter().any(Marks::rests_on_custom) {
                break;
            }
        }
        let is_text: Vec<bool> = texts_less_numbers.iter().map(|balance| *balance > 0).collect();
        let numeric = marks.iter().zip(&is_text).filter(|(_, is_text)| !**is_text);
        let shown: Vec<Mark> = numeric.filter_map(|(marks, _)| marks.shown).collect();
        let custom = Custom::new((layout.names.len() > 1).then_some(layout.separator), &shown);
        let mut second_lines = lines.split(|byte| *byte == b'\n').skip(1).step_by(2).take(ROWS);
        Self {
            marks: marks.iter().map(|marks| marks.restarted(custom)).collect(),
            is_text,
            is_double_spaced: second_lines.all(<[u8]>::is_empty),
        }
    }
}

#[inline]
pub(crate) fn is_comment(record: &ByteRecord) -> bool {
    record[0] == *b"#" || record[0].starts_with(b"# ")
}
