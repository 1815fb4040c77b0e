//! The rows below the header.

use std::io::{Cursor, Read, Take};

use csv::{ByteRecord, Reader};
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::columns::MAX_CELLS;
use crate::layout::{Layout, filled_width, headings, loosely, next_record, reader};
use crate::number::Marks;
use crate::{Column, Columns, Error};

/// The header must begin within this many bytes.
const BEGINNING: u64 = 1 << 18;
const MAX_ROW_BYTES: u64 = 1 << 24;

/// A table that is being read. Its memory does not grow with the rows.
pub struct Table<'a> {
    /// Its source ends when a row has grown too long.
    reader: Reader<Take<Box<dyn Read + 'a>>>,
    layout: Layout,
    lines_above: u64,
    record: ByteRecord,
    marks: Marks,
}

/// Turns every line ending into a newline, so that the reader counts lines as an editor does.
struct Newlines<R> {
    source: R,
    after_return: bool,
}

impl<R: Read> Read for Newlines<R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        loop {
            let (length, mut kept) = (self.source.read(buffer)?, 0);
            if !self.after_return && !buffer[..length].contains(&b'\r') {
                return Ok(length);
            }
            for index in 0..length {
                let byte = buffer[index];
                if !(std::mem::replace(&mut self.after_return, byte == b'\r') && byte == b'\n') {
                    buffer[kept] = if byte == b'\r' { b'\n' } else { byte };
                    kept += 1;
                }
            }
            if kept > 0 || length == 0 {
                return Ok(kept);
            }
        }
    }
}

impl<'a> Table<'a> {
    /// Finds the header, which must name at least one of the `wanted` columns.
    pub fn new(source: impl Read + 'a, wanted: &[&str]) -> Result<Self, Error> {
        let source = DecodeReaderBytesBuilder::new().strip_bom(true).build(source);
        let (mut source, mut beginning) = (Newlines { source, after_return: false }, Vec::new());
        source.by_ref().take(BEGINNING).read_to_end(&mut beginning)?;
        let layout = Layout::find(&beginning, wanted).ok_or_else(|| Error::NoHeader {
            wanted: wanted.iter().map(|name| format!("`{name}`")).collect(),
            first_line: excerpt(&beginning),
        })?;
        let lines_above = beginning.drain(..layout.start).filter(|byte| *byte == b'\n').count() as u64;
        // A final newline lets every record's line be told from where it ends.
        let rest = Box::new(Cursor::new(beginning).chain(source).chain(&b"\n"[..])) as Box<dyn Read>;
        let (mut reader, mut record) = (reader(rest.take(MAX_ROW_BYTES), layout.separator), ByteRecord::new());
        next_record(&mut reader, layout.separator, &mut record)?;
        Ok(Self { reader, marks: Marks::for_separator(layout.separator), layout, lines_above, record })
    }

    /// The headings, as written.
    pub fn names(&self) -> &[String] {
        &self.layout.names
    }

    /// The column with exactly this name or, failing that, in other letter case or word separators.
    pub fn column(&self, name: &str) -> Result<Option<usize>, Error> {
        find(self.names().iter(), name)
    }

    /// Moves to the next row or comment, and returns its line.
    #[inline]
    fn advance(&mut self) -> Result<Option<u64>, Error> {
        let line = self.lines_above + self.reader.position().line();
        self.reader.get_mut().set_limit(MAX_ROW_BYTES);
        match next_record(&mut self.reader, self.layout.separator, &mut self.record)? {
            _ if self.reader.get_ref().limit() == 0 => Err(Error::LongRow(line)),
            true => Ok(Some(self.lines_above + self.reader.position().line() - 1)),
            false => self.marks.settle().map(|()| None),
        }
    }

    #[inline]
    fn is_comment(&self) -> bool {
        self.record[0] == *b"#" || self.record[0].starts_with(b"# ")
    }

    /// Reads all the rows. Text is counted, not refused.
    pub(crate) fn into_columns(mut self, missing: &[String]) -> Result<Columns, Error> {
        let column = |name: &String| Column { name: name.clone(), ..Column::default() };
        let (mut columns, mut lines): (Vec<Column>, _) = (self.names().iter().map(column).collect(), Vec::new());
        let mut commented_rows = Vec::new();
        while let Some(line) = self.advance()? {
            let may_be_header =
                self.record[self.record.len() - 1].trim_ascii() == columns[columns.len() - 1].name.as_bytes();
            if may_be_header && headings(&self.record) == self.layout.names {
                continue;
            }
            if self.is_comment() {
                commented_rows.extend((self.record.len() >= columns.len()).then_some(line));
                continue;
            }
            self.check_width(line)?;
            lines.push(line);
            if lines.len() * columns.len() > MAX_CELLS {
                return Err(Error::TooLarge);
            }
            for (position, column) in (self.layout.unnamed..).zip(&mut columns) {
                let field = self.record.get(position).unwrap_or_default().trim_ascii();
                let is_missing = missing.iter().any(|text| text.as_bytes() == field);
                let value = if is_missing { Some(f64::NAN) } else { self.marks.parse(field, line) };
                if value.is_none() {
                    column.texts += 1;
                    column.first_text.get_or_insert_with(|| (line, excerpt(field)));
                }
                column.values.push(value.unwrap_or(f64::NAN));
            }
        }
        Ok(Columns { columns, lines, commented_rows })
    }

    /// Puts the numbers of the next row's `columns` in `values` and returns its line, or `None` at
    /// the end. A missing value is NaN. Comments and repeats of the header are passed over.
    pub fn next_row(&mut self, columns: &[usize], values: &mut [f64]) -> Result<Option<u64>, Error> {
        while let Some(line) = self.advance()? {
            if self.is_comment() {
                continue;
            }
            match self.parse(columns, values, line) {
                Ok(()) => return Ok(Some(line)),
                Err(error) if headings(&self.record) != self.layout.names => return Err(error),
                Err(_) => {}
            }
        }
        Ok(None)
    }

    #[inline]
    fn check_width(&self, line: u64) -> Result<(), Error> {
        let Layout { names, unnamed, .. } = &self.layout;
        let (found, expected) = (self.record.len(), names.len() + unnamed);
        let named = || unnamed + names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        if found != expected && (found < named() || filled_width(&self.record) > expected) {
            return Err(Error::Ragged { line, found, expected });
        }
        Ok(())
    }

    fn parse(&mut self, columns: &[usize], values: &mut [f64], line: u64) -> Result<(), Error> {
        self.check_width(line)?;
        let Layout { names, unnamed, .. } = &self.layout;
        for (value, &column) in values.iter_mut().zip(columns) {
            let field = self.record[column + unnamed].trim_ascii();
            let not_a_number = || Error::NotANumber { line, column: names[column].clone(), text: excerpt(field) };
            *value = self.marks.parse(field, line).ok_or_else(not_a_number)?;
        }
        Ok(())
    }
}

pub(crate) fn find<'a>(headings: impl Iterator<Item = &'a String> + Clone, name: &str) -> Result<Option<usize>, Error> {
    let matching = |same: &dyn Fn(&str) -> bool| {
        headings.clone().enumerate().filter(|(_, heading)| same(heading)).map(|(column, _)| column).collect::<Vec<_>>()
    };
    let exact = matching(&|heading| heading == name);
    match if exact.is_empty() { matching(&|heading| loosely(heading) == loosely(name)) } else { exact }[..] {
        [] => Ok(None),
        [column] => Ok(Some(column)),
        _ => Err(Error::AmbiguousColumn(name.into())),
    }
}

/// The start of the first line, safe to print.
fn excerpt(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes);
    text.trim_start()
        .lines()
        .next()
        .unwrap_or_default()
        .chars()
        .take(60)
        .map(|c| if c.is_control() { ' ' } else { c })
        .collect()
}
