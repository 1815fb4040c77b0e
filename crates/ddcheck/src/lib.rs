//! Tells whether a risk formula is right, by Monte Carlo at a stated error rate.
//!
//! A [`Claim`] pairs a simulation with a theory. Verifying it gives a [`ClaimRecord`] whose
//! [`Verdict`] is confirmed, refuted or inconclusive. Either side may be a closure:
//!
//! ```
//! use ddcheck::{Claim, least_squares, normal_matrix, normal_vector};
//!
//! Claim::new("Least squares below the pole")
//!     .param("n", 30)
//!     .sweep("d", [5, 10])
//!     .tolerance(0.03)
//!     .simulator(["risk"], |point, generator| {
//!         let x = normal_matrix(generator, point.size("n"), point.size("d"));
//!         let noise = normal_vector(generator, point.size("n"));
//!         [least_squares(&x, &noise).norm_squared()]
//!     })
//!     .theory("risk", |point| point.number("d") / (point.number("n") - point.number("d") - 1.0))
//!     .assert();
//! ```
//!
//! A claim in TOML has every kind of check and the fast built-in models:
//!
//! ```
//! use ddcheck::{Claim, Verdict};
//!
//! let toml = r#"
//!     params = { n = 30, d = 10 }
//!     simulate.linear = { samples = "n", features = "d" }
//!     theory.program = "risk = d/(n - d)"
//! "#;
//! let record = Claim::parse("off by one", toml)?.verify()?;
//! assert_eq!(record.verdict, Verdict::Refuted);
//! println!("{record}");
//! # Ok::<(), ddcheck::Error>(())
//! ```
//!
//! [`test_folder`] makes each claim file in a folder a case of `cargo test`.

pub mod catalogue;
mod claim;
mod data;
mod error;
mod explore;
mod harness;
mod language;
mod limits;
#[doc(hidden)]
pub mod manual;
mod numerics;
mod point;
mod run;
mod stoppable;

pub use claim::{Claim, parse_tolerance, schema};
pub use ddcheck_sim::{Engine, Fidelity, Generator, Monitor};
pub use ddcheck_store::Store;
pub use ddcheck_verdict::record::{ClaimRecord, Record};
pub use ddcheck_verdict::{Verdict, record};
pub use error::Error;
pub use explore::{Exploration, Study, Sweep};
pub use harness::{claim_files, test_folder};
pub use numerics::{least_squares, normal_matrix, normal_vector};
pub use point::Point;
pub use run::{Cluster, Complexity, ComplexityQuery, Forecast, Options, Order, Round, Shard};
/// The versions that closures must use.
pub use {nalgebra, rand, rand_distr};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/library.md")]
struct Manual;
