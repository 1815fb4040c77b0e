//! Which trials of which columns lie where.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufReader, Seek};
use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::format::{self, Extent};
use crate::{Error, Key};

pub(crate) struct Segment {
    pub path: PathBuf,
    /// Where the next block would begin.
    scanned: u64,
    /// Its length when last seen.
    pub length: u64,
}

#[derive(Default)]
pub(crate) struct Index {
    pub segments: Vec<Segment>,
    /// Each extent with the position of its segment.
    pub extents: HashMap<Key, Vec<(usize, Extent)>>,
}

/// Ascending ranges that neither overlap nor touch.
#[derive(Debug, Clone, Default)]
pub(crate) struct Coverage(pub Vec<Range<u64>>);

impl Coverage {
    pub fn contains(&self, trials: &Range<u64>) -> bool {
        let after = self.0.partition_point(|range| range.start <= trials.start);
        trials.is_empty() || after > 0 && trials.end <= self.0[after - 1].end
    }

    pub fn add(&mut self, trials: Range<u64>) {
        let joined = self.0.partition_point(|range| range.end < trials.start)
            ..self.0.partition_point(|range| range.start <= trials.end);
        let union = self.0[joined.clone()]
            .iter()
            .fold(trials, |union, range| union.start.min(range.start)..union.end.max(range.end));
        self.0.splice(joined, [union]);
    }
}

impl Index {
    /// Takes in the files and blocks that have appeared since the last call.
    pub fn refresh(&mut self, folder: &Path, notify: &dyn Fn(&str)) -> Result<(), Error> {
        let entries = fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut paths: Vec<PathBuf> = entries.map_err(|error| Error::Io(folder.into(), error))?;
        paths.retain(|path| path.extension().is_some_and(|extension| extension == format::EXTENSION));
        paths.sort();
        let known: HashMap<PathBuf, usize> =
            self.segments.iter().map(|segment| segment.path.clone()).zip(0..).collect();
        for path in paths {
            let position = known.get(&path).copied().unwrap_or_else(|| self.add_segment(path.clone()));
            match self.scan(position, notify) {
                Ok(Some(version)) if version > format::VERSION => return Err(Error::Newer(path, version)),
                Ok(_) => {}
                Err(error) => notify(&format!("cannot read {}, so its trials are redone: {error}", path.display())),
            }
        }
        Ok(())
    }

    pub fn add_segment(&mut self, path: PathBuf) -> usize {
        self.segments.push(Segment { path, scanned: 0, length: 0 });
        self.segments.len() - 1
    }

    /// Reads the directories of a segment's new blocks, and returns the format that it names.
    pub fn scan(&mut self, position: usize, notify: &dyn Fn(&str)) -> io::Result<Option<u32>> {
        let segment = &mut self.segments[position];
        // Opening first makes a network file system fetch the present length.
        let file = File::open(&segment.path)?;
        let length = file.metadata()?.len();
        if std::mem::replace(&mut segment.length, length) == length {
            return Ok(None);
        }
        let mut source = BufReader::new(file);
        let version = format::read_title(&mut source)?;
        if version.is_some() {
            segment.scanned = segment.scanned.max(source.stream_position()?);
        }
        while segment.scanned < length && version.is_none_or(|version| version <= format::VERSION) {
            let Some(block) = format::read_block(&mut source, segment.scanned)? else {
                let (path, offset) = (segment.path.display(), segment.scanned);
                notify(&format!(
                    "{path} is damaged or cut short at byte {offset}; any trials that were there are redone"
                ));
                // Another process may be writing that block now, so an end is read again later.
                let Some(next) = format::next_marker(&mut source, offset)? else { break };
                segment.scanned = next;
                continue;
            };
            block
                .columns
                .into_iter()
                .for_each(|(key, extent)| self.extents.entry(key).or_default().push((position, extent)));
            segment.scanned = block.end;
        }
        Ok(version)
    }

    /// The extents of a column that hold some of these trials.
    pub fn overlapping<'a>(&'a self, key: &Key, trials: &'a Range<u64>) -> impl Iterator<Item = &'a (usize, Extent)> {
        let extents = self.extents.get(key).into_iter().flatten();
        extents.filter(|(_, extent)| extent.trials.start < trials.end && trials.start < extent.trials.end)
    }
}
