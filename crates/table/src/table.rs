//! The rows below the header.

use std::io::{Cursor, Read};

use csv::{ByteRecord, Reader};
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::Error;
use crate::layout::{Layout, filled_width, headings, loosely, next_record, reader};
use crate::number::Marks;

/// The header must begin within this many bytes.
const BEGINNING: u64 = 1 << 18;

/// A table that is being read. Its memory does not grow with the rows.
pub struct Table<'a> {
    reader: Reader<Box<dyn Read + 'a>>,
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
        let (mut reader, mut record) = (reader(rest, layout.separator), ByteRecord::new());
        next_record(&mut reader, layout.separator, &mut record)?;
        Ok(Self { reader, marks: Marks::for_separator(layout.separator), layout, lines_above, record })
    }

    /// The headings, as written.
    pub fn names(&self) -> &[String] {
        &self.layout.names
    }

    /// The column with exactly this name or, failing that, in other letter case or word separators.
    pub fn column(&self, name: &str) -> Result<Option<usize>, Error> {
        let matching = |same: &dyn Fn(&str) -> bool| {
            (0..self.names().len()).filter(|&column| same(&self.names()[column])).collect::<Vec<_>>()
        };
        let exact = matching(&|heading| heading == name);
        match if exact.is_empty() { matching(&|heading| loosely(heading) == loosely(name)) } else { exact }[..] {
            [] => Ok(None),
            [column] => Ok(Some(column)),
            _ => Err(Error::AmbiguousColumn(name.into())),
        }
    }

    /// Puts the numbers of the next row's `columns` in `values` and returns its line, or `None` at
    /// the end. A missing value is NaN. Comments and repeats of the header are passed over.
    pub fn next_row(&mut self, columns: &[usize], values: &mut [f64]) -> Result<Option<u64>, Error> {
        while next_record(&mut self.reader, self.layout.separator, &mut self.record)? {
            let line = self.lines_above + self.reader.position().line() - 1;
            let is_comment = self.record[0] == *b"#" || self.record[0].starts_with(b"# ");
            match (!is_comment).then(|| self.parse(columns, values, line)) {
                Some(Ok(())) => return Ok(Some(line)),
                Some(Err(error)) if headings(&self.record) != self.layout.names => return Err(error),
                _ => {}
            }
        }
        self.marks.settle().map(|()| None)
    }

    fn parse(&mut self, columns: &[usize], values: &mut [f64], line: u64) -> Result<(), Error> {
        let Layout { names, unnamed, .. } = &self.layout;
        let (found, expected) = (self.record.len(), names.len() + unnamed);
        let named = || unnamed + names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        if found != expected && (found < named() || filled_width(&self.record) > expected) {
            return Err(Error::Ragged { line, found, expected });
        }
        for (value, &column) in values.iter_mut().zip(columns) {
            let field = self.record[column + unnamed].trim_ascii();
            let not_a_number = || Error::NotANumber { line, column: names[column].clone(), text: excerpt(field) };
            *value = self.marks.parse(field, line).ok_or_else(not_a_number)?;
        }
        Ok(())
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
