//! Ends a run early, at a deadline or on request.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Instant;

use crate::{Error, ErrorKind, Span};

thread_local! {
    /// Programs run from many places, deep inside planning and solvers, so the stop is not handed down.
    static WATCHED: RefCell<Option<Stop>> = const { RefCell::new(None) };
}

/// When to stop.
#[derive(Debug, Clone, Default)]
pub struct Stop {
    /// From this time on.
    pub deadline: Option<Instant>,
    /// Or once this is set.
    pub request: Arc<AtomicBool>,
}

impl Stop {
    /// Whether the time has come.
    pub fn is_due(&self) -> bool {
        self.request.load(Relaxed) || self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    /// Does `work`, during which programs on this thread end with an error once the stop is due.
    pub fn watch<T>(&self, work: impl FnOnce() -> T) -> T {
        struct Restore(Option<Stop>);

        impl Drop for Restore {
            fn drop(&mut self) {
                WATCHED.set(self.0.take());
            }
        }

        let _outer = Restore(WATCHED.replace(Some(self.clone())));
        work()
    }

    /// The stop that this thread watches, for work that it hands to others.
    pub fn watched() -> Self {
        WATCHED.with_borrow(Clone::clone).unwrap_or_default()
    }

    /// An error of kind [`ErrorKind::Stopped`], if the stop that this thread watches is due.
    pub fn check() -> Result<(), Error> {
        if !WATCHED.with_borrow(|watched| watched.as_ref().is_some_and(Stop::is_due)) {
            return Ok(());
        }
        Err(Error::new(Span::default(), "the run was interrupted, or reached its time limit")
            .of_kind(ErrorKind::Stopped))
    }
}
