//! Trials that were made elsewhere, and are read from a file in two passes.

mod repeats;
mod rows;
mod survey;

pub(super) use survey::Survey;
