//! A folder of finished trials.
//!
//! It holds *columns*: one number per trial, under a [`Key`] that hashes all that determines them.
//! Each process appends to one file of its own and only reads the others, so no locks are needed,
//! also on a network file system. Trials that are stored twice are the same trials.

mod format;
mod index;
mod key;
mod store;

use std::path::PathBuf;

pub use key::Key;
pub use store::{Store, Usage};

/// Why a store cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The file system refused.
    #[error("cannot use the store at {}: {}", .0.display(), .1)]
    Io(PathBuf, std::io::Error),
    /// A later version wrote a file.
    #[error("{} has store format {}, and this version of ddcheck reads format {}; upgrade ddcheck", .0.display(), .1, format::VERSION)]
    Newer(PathBuf, u32),
}
