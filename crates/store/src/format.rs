//! The layout of a file: a line that names the format, and then blocks. Numbers are little-endian.
//!
//! | Part of a block | Holds |
//! |---|---|
//! | Head | the marker; the first trial, the trials and the columns; a checksum of these |
//! | Directory | each column's key and the checksum of its values; a checksum of these |
//! | Values | each column's, as 64-bit floats |

use std::io::{self, BufRead, Read, Seek};
use std::ops::Range;

use xxhash_rust::xxh3::xxh3_64;

use crate::Key;

pub(crate) const VERSION: u32 = 1;
pub(crate) const EXTENSION: &str = "trials";
const TITLE: &str = "ddcheck store, format ";
const MARKER: [u8; 8] = *b"\xffblock\r\n";
const HEAD: usize = 40;
const ENTRY: usize = 24;

/// The values of one column in one block.
#[derive(Debug, Clone)]
pub(crate) struct Extent {
    pub trials: Range<u64>,
    pub offset: u64,
    pub checksum: u64,
}

impl Extent {
    pub fn bytes(&self) -> u64 {
        8 * (self.trials.end - self.trials.start)
    }

    pub fn matches(&self, bytes: &[u8]) -> bool {
        bytes.len() as u64 == self.bytes() && xxh3_64(bytes) == self.checksum
    }
}

pub(crate) fn title() -> String {
    format!("{TITLE}{VERSION}\n")
}

/// The format that a file's first line names.
pub(crate) fn read_title(source: &mut impl BufRead) -> io::Result<Option<u32>> {
    let mut line = Vec::new();
    source.take(40).read_until(b'\n', &mut line)?;
    Ok(String::from_utf8_lossy(&line).strip_prefix(TITLE).and_then(|rest| rest.strip_suffix('\n')?.parse().ok()))
}

fn word(bytes: &[u8], index: usize) -> u64 {
    u64::from_le_bytes(bytes.as_chunks().0[index])
}

fn seal(part: &mut [u8]) {
    let (content, checksum) = part.split_at_mut(part.len() - 8);
    checksum.copy_from_slice(&xxh3_64(content).to_le_bytes());
}

fn is_sealed(part: &[u8]) -> bool {
    let (content, checksum) = part.split_at(part.len() - 8);
    checksum == xxh3_64(content).to_le_bytes()
}

/// Makes `block` a block in which `fill(column, values)` sets each column's bytes.
pub(crate) fn encode(block: &mut Vec<u8>, trials: Range<u64>, keys: &[Key], fill: impl Fn(usize, &mut [[u8; 8]])) {
    let (count, directory_end) = (trials.end - trials.start, HEAD + ENTRY * keys.len() + 8);
    block.resize(directory_end + 8 * count as usize * keys.len(), 0);
    let (front, values) = block.split_at_mut(directory_end);
    let (head, directory) = front.split_at_mut(HEAD);
    head[..HEAD - 8].copy_from_slice(
        [MARKER, trials.start.to_le_bytes(), count.to_le_bytes(), (keys.len() as u64).to_le_bytes()].as_flattened(),
    );
    for (column, (values, entry)) in
        values.chunks_exact_mut(8 * count as usize).zip(directory.chunks_exact_mut(ENTRY)).enumerate()
    {
        fill(column, values.as_chunks_mut().0);
        entry[..16].copy_from_slice(&keys[column].0.to_le_bytes());
        entry[16..].copy_from_slice(&xxh3_64(values).to_le_bytes());
    }
    seal(head);
    seal(directory);
}

/// A block's columns, and where it ends; its values are not read, and may be cut short.
pub(crate) struct Block {
    pub columns: Vec<(Key, Extent)>,
    pub end: u64,
}

fn read_up_to(source: &mut impl Read, length: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.take(length).read_to_end(&mut bytes).map(|_| bytes)
}

/// `None` if no whole head and directory lie at `offset`.
pub(crate) fn read_block(source: &mut (impl Read + Seek), offset: u64) -> io::Result<Option<Block>> {
    source.seek(io::SeekFrom::Start(offset))?;
    let head = read_up_to(source, HEAD as u64)?;
    if head.len() < HEAD || !head.starts_with(&MARKER) || !is_sealed(&head) {
        return Ok(None);
    }
    let [first, count, columns] = [1, 2, 3].map(|index| word(&head, index));
    if first.checked_add(count).is_none() || !(1..1 << 30).contains(&count) || columns >= 1 << 28 {
        return Ok(None);
    }
    let length = ENTRY as u64 * columns + 8;
    let (directory, values) = (read_up_to(source, length)?, offset + HEAD as u64 + length);
    if (directory.len() as u64) < length || !is_sealed(&directory) {
        return Ok(None);
    }
    let column = |(entry, index): (&[u8], u64)| {
        let key = Key(u128::from(word(entry, 0)) | u128::from(word(entry, 1)) << 64);
        (key, Extent { trials: first..first + count, offset: values + 8 * count * index, checksum: word(entry, 2) })
    };
    Ok(Some(Block {
        columns: directory.chunks_exact(ENTRY).zip(0..).map(column).collect(),
        end: values + 8 * count * columns,
    }))
}

/// The offset of the first marker after `offset`, from which reading can go on past damage.
pub(crate) fn next_marker(source: &mut (impl BufRead + Seek), offset: u64) -> io::Result<Option<u64>> {
    source.seek(io::SeekFrom::Start(offset + 1))?;
    let mut window = 0;
    for (byte, read) in source.bytes().zip(1..) {
        window = window << 8 | u64::from(byte?);
        if window == u64::from_be_bytes(MARKER) {
            return Ok(Some(offset + 1 + read - 8));
        }
    }
    Ok(None)
}
