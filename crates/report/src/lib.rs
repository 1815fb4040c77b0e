//! Figures, pages and exports of ddcheck's result record.
