//! Analytic results and solvers of ddcheck.
