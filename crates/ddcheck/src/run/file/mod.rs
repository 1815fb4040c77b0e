//! Trials that were made elsewhere, and are read from a file in two passes.
//!
//! The first, the [`survey`], finds the points. The second tallies their [`rows`], and keeps a
//! [`sample`] of each point, from which [`dependence`] and [`rounding`] are judged.

mod dependence;
mod filter;
mod groups;
mod refusals;
mod repeats;
mod roles;
mod rounding;
mod rows;
mod sample;
mod source;
mod survey;
mod units;

pub(super) use survey::Survey;
