//! Sequential equivalence tests and the result record of ddcheck.
