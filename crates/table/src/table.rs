//! The rows below the header.

use std::io::{Cursor, Read, Take};
use std::ops::Range;

use csv::{ByteRecord, Reader};
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::layout::{Layout, Spaces, filled_width, is_blank, loosely, next_record, read_record, reader};
use crate::number::Unread;
use crate::preview::{Preview, is_comment};
use crate::{Digits, Error, Label};

/// The header must begin within this many bytes.
const BEGINNING: u64 = 1 << 18;
const MAX_ROW_BYTES: u64 = 1 << 24;

/// A table that is being read. Its memory does not grow with the rows.
pub struct Table<'a> {
    /// Its source ends when a row has grown too long.
    reader: Reader<Spaces<Take<Box<dyn Read + 'a>>>>,
    layout: Layout,
    preview: Preview,
    lines_above: u64,
    record: ByteRecord,
    /// The line of the record.
    line: u64,
    keeps_empty_rows: bool,
    /// The lines still to be given as rows. All but the record's own are empty rows above it.
    waiting: Range<u64>,
    /// Whether the current row is one of those empty rows.
    is_empty_row: bool,
    /// The first line of a comment that has as many cells as a row, and how many there are.
    pub(crate) commented_rows: Option<(u64, u64)>,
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
    /// Finds the header, which must name at least one of the `wanted` columns. If they are numbers,
    /// the table may do without one.
    pub fn new(source: impl Read + 'a, wanted: &[&str]) -> Result<Self, Error> {
        let source = DecodeReaderBytesBuilder::new().strip_bom(true).build(source);
        let (mut source, mut beginning) = (Newlines { source, after_return: false }, Vec::new());
        source.by_ref().take(BEGINNING).read_to_end(&mut beginning)?;
        let is_cut = beginning.len() as u64 == BEGINNING;
        let layout = Layout::find(&beginning, wanted).ok_or_else(|| Error::NoHeader {
            wanted: wanted.iter().map(|name| format!("`{name}`")).collect(),
            first_line: excerpt(&beginning),
        })?;
        let lines_above = beginning.drain(..layout.start).filter(|byte| *byte == b'\n').count() as u64;
        let last_newline = || beginning.iter().rposition(|byte| *byte == b'\n').unwrap_or(0);
        let preview = Preview::new(&beginning[..if is_cut { last_newline() } else { beginning.len() }], &layout);
        // A final newline lets every record's line be told from where it ends.
        let rest = Box::new(Cursor::new(beginning).chain(source).chain(&b"\n"[..])) as Box<dyn Read>;
        let (mut reader, mut record) = (reader(rest.take(MAX_ROW_BYTES), layout.separator), ByteRecord::new());
        if layout.has_header {
            next_record(&mut reader, layout.separator, &mut record)?;
        }
        Ok(Self {
            reader,
            layout,
            preview,
            lines_above,
            record,
            line: 0,
            keeps_empty_rows: false,
            waiting: 0..0,
            is_empty_row: false,
            commented_rows: None,
        })
    }

    /// Makes a row of empty cells a row of missing values, unless it only pads the end. In a table of
    /// one column that is a blank line.
    pub fn keep_empty_rows(&mut self) {
        self.keeps_empty_rows = true;
    }

    /// Whether the columns have headings of their own, and are not just numbered.
    pub fn has_header(&self) -> bool {
        self.layout.has_header
    }

    /// The headings, as written.
    pub fn names(&self) -> &[String] {
        &self.layout.names
    }

    /// The column with exactly this name or, failing that, in other letter case or word separators.
    pub fn column(&self, name: &str) -> Result<Option<usize>, Error> {
        find(self.names().iter(), name)
    }

    /// Whether the column holds more text than numbers in the first rows.
    pub fn is_text(&self, column: usize) -> bool {
        self.preview.is_text[column]
    }

    /// Moves to the next row and returns its line, or `None` at the end. Comments and repeats of the
    /// header are passed over.
    #[inline]
    pub fn advance(&mut self) -> Result<Option<u64>, Error> {
        if self.waiting.is_empty() {
            self.waiting = self.read_rows()?;
        }
        let line = self.waiting.next();
        self.is_empty_row = !self.waiting.is_empty();
        Ok(line)
    }

    /// Reads up to the next record that is a row. Returns the lines of it and of the empty rows just above.
    #[inline]
    fn read_rows(&mut self) -> Result<Range<u64>, Error> {
        let width = self.layout.names.len() + self.layout.unnamed;
        let mut empty_rows = 0;
        loop {
            let first_unread = self.lines_above + self.reader.position().line();
            self.reader.get_mut().source.set_limit(MAX_ROW_BYTES);
            let has_record = read_record(&mut self.reader, self.layout.separator, &mut self.record)?;
            if self.reader.get_ref().source.limit() == 0 {
                return Err(Error::LongRow(first_unread));
            }
            if !has_record {
                return Ok(0..0);
            }
            self.line = self.lines_above + self.reader.position().line() - 1;
            if width == 1 {
                let blank_lines = self.line.saturating_sub(first_unread);
                empty_rows += if self.preview.is_double_spaced { blank_lines / 2 } else { blank_lines };
            }
            // A lone `""` is written on purpose, so it counts even at the end.
            let is_lone_cell = self.keeps_empty_rows && width == 1 && self.record.len() == 1;
            if is_blank(&self.record) && !(is_lone_cell && self.record[0].is_empty()) {
                empty_rows += u64::from(self.record.len() >= width);
            } else if self.layout.is_header(&self.record) {
                empty_rows = 0;
            } else if is_comment(&self.record) {
                if self.record.len() >= width {
                    self.commented_rows.get_or_insert((self.line, 0)).1 += 1;
                }
                empty_rows = 0;
            } else {
                self.check_width(self.line)?;
                let kept = if self.keeps_empty_rows { empty_rows } else { 0 };
                return Ok(self.line - kept..self.line + 1);
            }
        }
    }

    /// The text of a cell of the current row.
    #[inline]
    pub fn text(&self, column: usize) -> &[u8] {
        cell(&self.record, column + self.layout.unnamed, self.is_empty_row)
    }

    #[inline]
    pub(crate) fn parse(&mut self, column: usize) -> Result<f64, Unread> {
        let field = cell(&self.record, column + self.layout.unnamed, self.is_empty_row);
        self.preview.marks[column].parse(field, self.line)
    }

    /// The number in a cell of the current row. A missing value is NaN.
    #[inline]
    pub fn number(&mut self, column: usize) -> Result<f64, Error> {
        self.parse(column).map_err(|unread| self.explain(column, unread))
    }

    #[cold]
    pub(crate) fn explain(&self, column: usize, unread: Unread) -> Error {
        let (line, text) = (self.line, excerpt(self.text(column)));
        let column = self.names()[column].clone();
        match unread {
            Unread::Text => Error::NotANumber { line, column, text },
            Unread::OtherMark => Error::MixedMarks { line, column, text },
        }
    }

    /// The digits with which a cell of the current row is printed, once its number has been read.
    pub fn digits(&self, column: usize) -> Digits {
        Digits::of_text(self.text(column), self.preview.marks[column].decimal().sign() as u8)
    }

    /// Whether one of these cells calls the current row a summary of others.
    #[inline]
    pub fn label(&self, columns: impl IntoIterator<Item = usize>) -> Label {
        let mut label = Label::None;
        // Most rows have no letter but the `e` of an exponent, which one sweep shows.
        let is_letter = |byte: &u8| byte.is_ascii_alphabetic() & !byte.eq_ignore_ascii_case(&b'e');
        if !self.record.as_slice().iter().fold(false, |has_letter, byte| has_letter | is_letter(byte)) {
            return label;
        }
        for column in columns {
            let field = self.text(column);
            if field.first().is_some_and(u8::is_ascii_alphabetic) {
                label = label.max(Label::of_cell(field, self.is_text(column)));
            }
        }
        label
    }

    /// At the end of the table, whether the column's numbers could be read in only one way.
    pub fn settle(&self, column: usize) -> Result<(), Error> {
        match self.preview.marks[column].doubt().cloned() {
            Some((line, text)) => Err(Error::AmbiguousMark { line, column: self.names()[column].clone(), text }),
            None => Ok(()),
        }
    }

    /// Puts the numbers of the next row's `columns` in `values` and returns its line. At the end it
    /// [settles](Self::settle) them and returns `None`.
    pub fn next_row(&mut self, columns: &[usize], values: &mut [f64]) -> Result<Option<u64>, Error> {
        let line = self.advance()?;
        for (value, &column) in values.iter_mut().zip(columns) {
            match line {
                Some(_) => *value = self.number(column)?,
                None => self.settle(column)?,
            }
        }
        Ok(line)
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
}

#[inline]
fn cell(record: &ByteRecord, position: usize, is_empty_row: bool) -> &[u8] {
    if is_empty_row { &[] } else { record.get(position).unwrap_or_default().trim_ascii() }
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
pub fn excerpt(bytes: &[u8]) -> String {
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
