//! Validated descriptions of what ddcheck simulates.
