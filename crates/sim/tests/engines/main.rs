//! Each fast engine against the literal one, and against a reference that shares no code with either.
//! All comparisons together raise a false alarm for about two seeds in a thousand.

mod composed;
mod drawn;
mod gaussian;
mod means;
mod reference;
mod samples;
