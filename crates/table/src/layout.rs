//! Finds the separator and the header.

use std::io::Read;

use csv::{ByteRecord, Reader, ReaderBuilder};

use crate::number::Marks;

/// In order of preference. A file of one column takes the first, so its commas stay in its numbers.
const SEPARATORS: [u8; 5] = [b';', b'\t', b',', b'|', b' '];
/// The header must be among this many lines that are not empty.
const HEADER_LINES: usize = 200;

#[derive(Debug)]
pub(crate) struct Layout {
    pub separator: u8,
    /// Where the header starts, in bytes.
    pub start: usize,
    pub names: Vec<String>,
    /// 1 if rows begin with a name that has no heading, as R writes them.
    pub unnamed: usize,
}

pub(crate) fn reader<R: Read>(source: R, separator: u8) -> Reader<R> {
    ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .buffer_capacity(1 << 16)
        .from_reader(source)
}

/// Reads the next record that is not blank. Runs of spaces count as one separator.
pub(crate) fn next_record<R: Read>(
    reader: &mut Reader<R>,
    separator: u8,
    record: &mut ByteRecord,
) -> csv::Result<bool> {
    while reader.read_byte_record(record)? {
        if record.iter().all(|field| field.trim_ascii().is_empty()) {
            continue;
        }
        if separator == b' ' {
            let position = record.position().cloned();
            *record = record.iter().filter(|field| !field.is_empty()).collect();
            record.set_position(position);
        }
        return Ok(true);
    }
    Ok(false)
}

/// A heading without its letter case, and with `_` between its words.
pub(crate) fn loosely(heading: &str) -> String {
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
    /// Takes the line that names most of the `wanted` columns, and prefers one with numbers below.
    pub fn find(beginning: &[u8], wanted: &[&str]) -> Option<Self> {
        let wanted: Vec<String> = wanted.iter().map(|name| loosely(name)).collect();
        let mut starts = vec![0];
        starts.extend(
            (1..beginning.len())
                .filter(|&at| b"\r\n".contains(&beginning[at - 1]) && !b"\r\n".contains(&beginning[at]))
                .take(HEADER_LINES),
        );
        // Trying every separator is slow, so only lines that mention a name are tried.
        starts.retain(|&start| {
            let line = beginning[start..].trim_ascii_start().split(|byte| *byte == b'\n').next().unwrap_or_default();
            let line = loosely(&String::from_utf8_lossy(line));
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
            let is_number = |&column: &usize| {
                record.get(column + unnamed).and_then(|field| Marks::default().parse(field.trim_ascii(), 0)).is_some()
            };
            let has_numbers = has_row && matches.iter().any(is_number);
            Some(((matches.len(), has_numbers), Self { separator, start, names, unnamed }))
        };
        let candidates =
            starts.into_iter().flat_map(|start| SEPARATORS.map(|separator| (start, separator))).filter_map(candidate);
        candidates.reduce(|best, next| if next.0 > best.0 { next } else { best }).map(|(_, layout)| layout)
    }
}
