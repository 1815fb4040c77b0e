//! Each fast engine against the literal one. All comparisons together raise a false alarm for
//! about one seed in a thousand.

mod composed;
mod drawn;
mod gaussian;
mod samples;
