//! Follows a run from another thread, and stops it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use ddcheck_lang::Stop;

/// Shows the progress of the runs that share it, and stops them at a deadline or on request.
#[derive(Debug, Default)]
pub struct Monitor {
    work: AtomicU64,
    expected: AtomicU64,
    stop: Stop,
}

impl Monitor {
    /// Runs that share this monitor stop soon after `deadline`.
    pub fn until(deadline: Option<Instant>) -> Self {
        Self { stop: Stop { deadline, ..Stop::default() }, ..Self::default() }
    }

    /// A monitor that stops when this one does, and counts its own work.
    pub fn apart(&self) -> Self {
        Self { stop: self.stop.clone(), ..Self::default() }
    }

    /// Setting this flag stops the runs.
    pub fn interrupt(&self) -> Arc<AtomicBool> {
        self.stop.request.clone()
    }

    #[doc(hidden)]
    pub fn stop(&self) -> &Stop {
        &self.stop
    }

    /// The nominal nanoseconds of work begun so far, and the total that is expected.
    pub fn work(&self) -> (u64, u64) {
        (self.work.load(Relaxed), self.expected.load(Relaxed))
    }

    /// Announces this much more work.
    pub fn expect(&self, work: f64) {
        self.expected.store(self.work.load(Relaxed).saturating_add(work as u64), Relaxed);
    }

    pub(crate) fn begin(&self, work: u64) {
        self.work.fetch_add(work, Relaxed);
    }

    /// Whether the deadline has passed, or a stop was asked for.
    pub fn is_stopped(&self) -> bool {
        self.stop.is_due()
    }
}
