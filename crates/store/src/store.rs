//! Reading and appending.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use crate::format::{self, Extent};
use crate::index::{Coverage, Index};
use crate::{Error, Key};

/// How many numbers a process has taken from a store, and added to it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Usage {
    /// Those read.
    pub reused: u64,
    /// Those written.
    pub added: u64,
}

#[derive(Default)]
struct State {
    index: Index,
    /// This process's file, and the position of its segment.
    own: Option<(File, usize)>,
    /// After a failed write the file may end in part of a block, so nothing more is written.
    failure: Option<io::Error>,
    buffer: Vec<u8>,
    usage: Usage,
}

/// An open store.
pub struct Store {
    folder: PathBuf,
    notify: Box<dyn Fn(&str) + Send + Sync>,
    state: Mutex<State>,
}

impl std::fmt::Debug for Store {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_tuple("Store").field(&self.folder).finish()
    }
}

impl Store {
    /// Opens a folder, which is made if need be. `notify` hears of damage and of failed writes,
    /// neither of which stops a run.
    pub fn open(folder: impl Into<PathBuf>, notify: impl Fn(&str) + Send + Sync + 'static) -> Result<Self, Error> {
        let store = Self { folder: folder.into(), notify: Box::new(notify), state: Mutex::default() };
        fs::create_dir_all(&store.folder).map_err(|error| Error::Io(store.folder.clone(), error))?;
        store.refresh().map(|()| store)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(|poisoned| poisoned.into_inner())
    }

    /// The folder.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// What this process has read and written so far.
    pub fn usage(&self) -> Usage {
        self.state().usage
    }

    /// The size of its files, when they were last seen.
    pub fn bytes(&self) -> u64 {
        self.state().index.segments.iter().map(|segment| segment.length).sum()
    }

    /// Takes in what other processes have added.
    pub fn refresh(&self) -> Result<(), Error> {
        self.state().index.refresh(&self.folder, &self.notify)
    }

    /// Whether all these trials of each column are there, as far as is known without reading them.
    pub fn holds(&self, keys: &[Key], trials: &Range<u64>) -> bool {
        let index = &self.state().index;
        keys.iter().all(|key| {
            let (mut coverage, extents) = (Coverage::default(), index.overlapping(key, trials));
            let whole =
                extents.filter(|(segment, extent)| extent.offset + extent.bytes() <= index.segments[*segment].length);
            whole.for_each(|(_, extent)| coverage.add(extent.trials.clone()));
            coverage.contains(trials)
        })
    }

    /// Calls `put(column, first trial, values)` for the sound parts of these columns within `trials`,
    /// and returns the ranges that it did so for. Damage is named unless another copy mends it.
    pub fn read(
        &self,
        keys: &[Key],
        trials: &Range<u64>,
        mut put: impl FnMut(usize, u64, &[[u8; 8]]),
    ) -> Vec<Vec<Range<u64>>> {
        let State { index, buffer, usage, .. } = &mut *self.state();
        let of_column =
            |(column, key)| index.overlapping(key, trials).map(move |(segment, extent)| (*segment, extent, column));
        let mut reads: Vec<(usize, &Extent, usize)> = keys.iter().enumerate().flat_map(of_column).collect();
        reads.sort_by_key(|(segment, extent, _)| (*segment, extent.offset));
        let (mut found, mut damaged) = (vec![Coverage::default(); keys.len()], Vec::new());
        for reads in reads.chunk_by(|left, right| left.0 == right.0) {
            let mut file = File::open(&index.segments[reads[0].0].path).ok();
            for &(segment, extent, column) in reads {
                let part = extent.trials.start.max(trials.start)..extent.trials.end.min(trials.end);
                if found[column].contains(&part) {
                    continue;
                }
                buffer.clear();
                let read = |file: &mut File| {
                    file.seek(SeekFrom::Start(extent.offset))
                        .and_then(|_| file.take(extent.bytes()).read_to_end(buffer))
                };
                if !(file.as_mut().map(read).is_some_and(|read| read.is_ok()) && extent.matches(buffer)) {
                    damaged.push((segment, extent, column, part));
                    continue;
                }
                let [from, to] = [part.start, part.end].map(|trial| (trial - extent.trials.start) as usize);
                put(column, part.start, &buffer.as_chunks().0[from..to]);
                usage.reused += part.end - part.start;
                found[column].add(part);
            }
        }
        damaged.retain(|(.., column, part)| !found[*column].contains(part));
        let blocks = damaged
            .iter()
            .rev()
            .map(|(segment, extent, ..)| ((*segment, extent.trials.start + 1, extent.trials.end), extent.offset));
        for ((segment, first, last), offset) in blocks.collect::<BTreeMap<_, _>>() {
            let path = index.segments[segment].path.display();
            (self.notify)(&format!(
                "trials {first} to {last} at byte {offset} of {path} are damaged or cut short, and are redone"
            ));
        }
        found.into_iter().map(|coverage| coverage.0).collect()
    }

    fn append(&self, state: &mut State) -> io::Result<()> {
        if state.own.is_none() {
            let (suffix, mut name) = (format!(".{}", format::EXTENSION), tempfile::Builder::new());
            // Opening it ourselves gives it a plain file's permissions, so that colleagues can read it.
            let made =
                name.prefix("").rand_bytes(16).suffix(&suffix).make_in(&self.folder, |path| File::create_new(path))?;
            let (mut file, path) = made.keep()?;
            file.write_all(format::title().as_bytes())?;
            state.own = Some((file, state.index.add_segment(path)));
        }
        let (file, segment) = state.own.as_mut().expect("it was just made");
        file.write_all(&state.buffer)?;
        state.index.scan(*segment, &self.notify).map(drop)
    }

    /// Adds a block, in which `fill(column, values)` sets the bytes of each column's trials.
    pub fn write(&self, keys: &[Key], trials: Range<u64>, fill: impl Fn(usize, &mut [[u8; 8]])) {
        let state = &mut *self.state();
        if state.failure.is_some() || keys.is_empty() || trials.is_empty() {
            return;
        }
        format::encode(&mut state.buffer, trials.clone(), keys, fill);
        match self.append(state) {
            Ok(()) => state.usage.added += keys.len() as u64 * (trials.end - trials.start),
            Err(error) => {
                (self.notify)(&format!(
                    "cannot write to {}, so later trials are not kept: {error}",
                    self.folder.display()
                ));
                state.failure = Some(error);
            }
        }
    }

    /// Whether a write has failed.
    pub fn has_failed(&self) -> bool {
        self.state().failure.is_some()
    }

    /// Waits until all that was written is on the disk, and fails if any of it was not kept.
    pub fn sync(&self) -> Result<(), Error> {
        let state = self.state();
        let written =
            state.failure.as_ref().map_or(Ok(()), |error| Err(io::Error::new(error.kind(), error.to_string())));
        let synced = written.and_then(|()| state.own.iter().try_for_each(|(file, _)| file.sync_data()));
        synced.map_err(|error| Error::Io(self.folder.clone(), error))
    }
}
