//! What every command that simulates sets up first: threads, signals, the deadline and the store.

use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use ddcheck::{Error, Monitor, Options, Store};

use crate::Status;
use crate::arguments::Sampling;
use crate::output::report_error;

impl Sampling {
    /// A cluster may allot fewer CPUs than it lets a process see.
    fn thread_count(&self) -> usize {
        let visible = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        let limits = ["SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE", "RAYON_NUM_THREADS"].into_iter();
        let allotted = limits.filter_map(|name| std::env::var(name).ok()?.parse().ok()).map(NonZeroUsize::get);
        self.threads.map_or_else(|| allotted.fold(visible, usize::min), usize::from)
    }

    pub fn start(&self, store: Option<&Path>) -> Result<Options, Error> {
        rayon::ThreadPoolBuilder::new().num_threads(self.thread_count()).build_global().map_err(Error::new)?;
        let monitor = Monitor::until(self.max_time.and_then(|time| Instant::now().checked_add(time)));
        let interrupt = monitor.interrupt();
        for signal in [signal_hook::consts::SIGINT, signal_hook::consts::SIGTERM] {
            // In this order, the first signal lets the run write its result and the second does not.
            signal_hook::flag::register_conditional_shutdown(signal, Status::Inconclusive as i32, interrupt.clone())
                .and_then(|_| signal_hook::flag::register(signal, interrupt.clone()))
                .map_err(Error::new)?;
        }
        let open = |folder| Store::open(folder, |notice| report_error(&format!("warning: {notice}"))).map(Arc::new);
        Ok(Options { seed: self.seed, monitor, store: store.map(open).transpose().map_err(Error::new)?, cluster: None })
    }
}
