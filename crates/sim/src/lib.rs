//! Simulation engines of ddcheck.
