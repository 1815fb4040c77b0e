//! Views of the result record. Nothing here simulates, and users' text stays text in every format.

mod caption;
mod destination;
mod diff;
mod figure;
mod html;
mod latex;
mod markdown;
mod tidy;

pub use destination::{Destination, Error, Format};
pub use diff::{Difference, differences};
pub use figure::Width;
