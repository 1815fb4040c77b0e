//! A file that may be long, and whose reading ends when the run is stopped.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use ddcheck_lang::Stop;

pub(crate) struct StoppableFile(File);

impl StoppableFile {
    pub fn open(path: impl AsRef<Path>) -> io::Result<Self> {
        File::open(path).map(Self)
    }
}

impl Read for StoppableFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        Stop::check().map_err(io::Error::other)?;
        self.0.read(buffer)
    }
}
