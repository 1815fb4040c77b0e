//! Finds the separator and the header.

use std::cmp::Reverse;
use std::io::Read;

use csv::{ByteRecord, Reader, ReaderBuilder};

use crate::number::{Marks, is_number};
use crate::preview::is_comment;

/// In order of preference. A file of one column takes the first, so its commas stay in its numbers.
/// The space stands for any run of spaces and tabs.
const SEPARATORS: [u8; 5] = [b';', b'\t', b',', b'|', b' '];
/// The header must be among this many lines that are not empty.
const HEADER_LINES: usize = 200;

#[derive(Debug, Clone)]
pub(crate) struct Layout {
    pub separator: u8,
    /// Where the table starts, in bytes.
    pub start: usize,
    /// Without a header, the columns are called 1, 2, ….
    pub has_header: bool,
    pub names: Vec<String>,
    /// 1 if rows begin with a name that has no heading, as R writes them.
    pub unnamed: usize,
}

/// Turns tabs into spaces where white space separates the fields.
pub(crate) struct Spaces<R> {
    pub source: R,
    replaces_tabs: bool,
}

impl<R: Read> Read for Spaces<R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let length = self.source.read(buffer)?;
        if self.replaces_tabs {
            buffer[..length].iter_mut().for_each(|byte| *byte = if *byte == b'\t' { b' ' } else { *byte });
        }
        Ok(length)
    }
}

pub(crate) fn reader<R: Read>(source: R, separator: u8) -> Reader<Spaces<R>> {
    ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .buffer_capacity(1 << 16)
        .from_reader(Spaces { source, replaces_tabs: separator == b' ' })
}

/// Reads the next record. Runs of spaces count as one separator.
#[inline]
pub(crate) fn read_record<R: Read>(
    reader: &mut Reader<R>,
    separator: u8,
    record: &mut ByteRecord,
) -> csv::Result<bool> {
    let has_record = reader.read_byte_record(record)?;
    if separator == b' ' {
        let position = record.position().cloned();
        *record = record.iter().filter(|field| !field.is_empty()).collect();
        record.set_position(position);
    }
    Ok(has_record)
}

#[inline]
pub(crate) fn is_blank(record: &ByteRecord) -> bool {
    record.as_slice().iter().all(u8::is_ascii_whitespace)
}

/// Reads the next record that is not blank.
pub(crate) fn next_record<R: Read>(
    reader: &mut Reader<R>,
    separator: u8,
    record: &mut ByteRecord,
) -> csv::Result<bool> {
    while read_record(reader, separator, record)? {
        if !is_blank(record) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The first records that are neither blank nor comments.
fn first_records(text: &[u8], separator: u8) -> Vec<ByteRecord> {
    let (mut reader, mut record) = (reader(text, separator), ByteRecord::new());
    let next = || next_record(&mut reader, separator, &mut record).ok()?.then(|| record.clone());
    std::iter::from_fn(next).filter(|record| !is_comment(record)).take(HEADER_LINES).collect()
}

fn numbers_in(record: &ByteRecord) -> usize {
    record.iter().filter(|field| is_number(field)).count()
}

/// A heading without its letter case, and with `_` between its words.
pub fn loosely(heading: &str) -> String {
    heading.to_lowercase().replace([' ', '-', '.', '/'], "_")
}

/// The fields as headings. NumPy writes its header as a comment.
pub(crate) fn headings(record: &ByteRecord) -> Vec<String> {
    let fields = record.iter().enumerate().filter(|(index, field)| *index > 0 || *field != b"#");
    let heading =
        |(_, field)| String::from_utf8_lossy(field).trim_matches([' ', '\t', '#', '"', '\u{feff}']).to_owned();
    fields.map(heading).collect()
}

/// The fields up to the last that is not empty.
pub(crate) fn filled_width(record: &ByteRecord) -> usize {
    record.len() - record.iter().rev().take_while(|field| field.trim_ascii().is_empty()).count()
}

impl Layout {
    /// A table whose header names some of the `wanted` columns or, if they are numbers, one without a header.
    pub fn find(beginning: &[u8], wanted: &[&str]) -> Option<Self> {
        let are_positions = wanted.iter().all(|name| name.parse::<usize>().is_ok());
        Self::with_header(beginning, wanted).or_else(|| are_positions.then(|| Self::without_header(beginning))?)
    }

    /// Whether the record is the header, or a repeat of it.
    #[inline]
    pub fn is_header(&self, record: &ByteRecord) -> bool {
        let last_name = self.names[self.names.len() - 1].as_bytes();
        let ends_alike = record[record.len() - 1].trim_ascii_end().ends_with(last_name);
        ends_alike && self.has_header && headings(record) == self.names
    }

    /// Takes the line that names most of the `wanted` columns, and prefers one with numbers below.
    fn with_header(beginning: &[u8], wanted: &[&str]) -> Option<Self> {
        let wanted: Vec<String> = wanted.iter().map(|name| loosely(name)).collect();
        let line_at = |start: usize| beginning[start..].trim_ascii_start().split(|byte| *byte == b'\n').next();
        let mut starts = vec![0];
        starts.extend(
            (1..beginning.len()).filter(|&at| beginning[at - 1] == b'\n' && beginning[at] != b'\n').take(HEADER_LINES),
        );
        // Trying every separator is slow, so only lines that mention a name are tried.
        starts.retain(|&start| {
            let line = loosely(&String::from_utf8_lossy(line_at(start).unwrap_or_default()));
            line.contains('"') || wanted.iter().any(|name| line.contains(name))
        });
        let candidate = |(start, separator): (usize, u8)| {
            let (mut reader, mut record) = (reader(&beginning[start..], separator), ByteRecord::new());
            next_record(&mut reader, separator, &mut record).ok()?;
            let names = headings(&record);
            let matches: Vec<usize> =
                (0..names.len()).filter(|&column| wanted.contains(&loosely(&names[column]))).collect();
            if matches.is_empty() {
                return None;
            }
            let has_row = next_record(&mut reader, separator, &mut record).ok()?;
            let unnamed = usize::from(has_row && separator != b',' && filled_width(&record) == names.len() + 1);
            let has_value = |&column: &usize| {
                record.get(column + unnamed).is_some_and(|field| Marks::default().parse(field.trim_ascii(), 0).is_ok())
            };
            let has_numbers = has_row && matches.iter().any(has_value);
            let fits_row = record.len() == names.len() + unnamed;
            // Between tabs, a heading may have several words.
            let splits_headings = separator == b' ' && !fits_row && line_at(start)?.contains(&b'\t');
            let layout = Self { separator, start, has_header: true, names, unnamed };
            let is_header = !splits_headings && !layout.is_row_of_data(&beginning[..start], &record, matches[0]);
            is_header.then_some(((matches.len(), has_numbers, Reverse(start), fits_row && unnamed == 0), layout))
        };
        let candidates =
            starts.into_iter().flat_map(|start| SEPARATORS.map(|separator| (start, separator))).filter_map(candidate);
        let candidates: Vec<_> = candidates.collect();
        let (_, best) = candidates.iter().reduce(|best, next| if next.0 > best.0 { next } else { best })?;
        // If the header is repeated, the table begins at the first.
        let mut layouts = candidates.iter().map(|(_, layout)| layout);
        layouts.find(|layout| layout.separator == best.separator && layout.names == best.names).cloned()
    }

    /// Whether the supposed header is a row that only happens to hold a wanted name, in the column `matched`.
    fn is_row_of_data(&self, above: &[u8], below: &ByteRecord, matched: usize) -> bool {
        let width = self.names.len();
        let numbers: Vec<&String> = self.names.iter().filter(|name| is_number(name.as_bytes())).collect();
        if numbers.is_empty() {
            return false;
        }
        let line_above = first_records(above, self.separator).pop().filter(|record| record.len() == width);
        if line_above.as_ref().is_some_and(|record| numbers_in(record) > 0) {
            return true;
        }
        let is_word =
            |name: &str| name.contains(char::is_alphabetic) && Marks::default().parse(name.as_bytes(), 0).is_err();
        let mut above_cells = self.names.iter().zip(below.iter().skip(self.unnamed));
        let has_word_above_number = above_cells.any(|(name, field)| is_word(name) && is_number(field));
        // pandas numbers its columns from 0 or 1.
        let counts_from = |first: usize| (first..).zip(&numbers).all(|(count, name)| **name == count.to_string());
        let counts_columns = numbers.len() >= width.min(3) && (counts_from(0) || counts_from(1));
        // A year, say, which cannot be the position of a column.
        let is_past_the_end = self.names[matched].parse().is_ok_and(|position: usize| position > width)
            && numbers.iter().all(|name| name.parse::<usize>().is_ok())
            && numbers.iter().map(|name| (name.len(), name)).is_sorted();
        let is_below_header = line_above.is_some_and(|record| filled_width(&record) == width);
        !has_word_above_number && (is_below_header || !(counts_columns || is_past_the_end))
    }

    /// Takes the separator that makes the largest share of the cells numbers.
    fn without_header(beginning: &[u8]) -> Option<Self> {
        let candidate = |separator: u8| {
            let records = first_records(beginning, separator);
            let typical = records.get(records.len() / 2).filter(|record| record.len() > 1)?;
            let first = records.iter().position(|record| 2 * numbers_in(record) >= numbers_in(typical).max(1))?;
            let has_other_header = first > 0 && filled_width(&records[first - 1]) >= filled_width(typical).max(3) - 1;
            let cells: usize = records[first..].iter().map(ByteRecord::len).sum();
            let numbers: usize = records[first..].iter().map(numbers_in).sum();
            let layout = Self {
                separator,
                start: records[first].position()?.byte() as usize,
                has_header: false,
                names: (1..=typical.len()).map(|position| position.to_string()).collect(),
                unnamed: 0,
            };
            Some((numbers as f64 / cells as f64, (!has_other_header).then_some(layout)))
        };
        SEPARATORS.into_iter().filter_map(candidate).reduce(|best, next| if next.0 > best.0 { next } else { best })?.1
    }
}
