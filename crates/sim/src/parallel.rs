//! Runs trials on all threads and folds them in a fixed order.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use ddcheck_lang::Error;
use rayon::prelude::*;

use crate::batch::Scratch;
use crate::cost::Cost;
use crate::memory::{keep_freed_memory, threads_that_fit};
use crate::simulation::run_trial;
use crate::{Rows, Simulation, Stream, Wanted};

/// A range is cut into about this many blocks, whatever the number of threads.
const BLOCKS: u64 = 128;
/// Threads look at the monitor after about this much work.
const WORK_PER_GLANCE: f64 = 2e6;

/// What is kept of the trials.
pub trait Collector: Sync {
    /// The summary of one block of consecutive trials.
    type Block: Send;

    /// The most trials that a block may hold.
    fn largest_block(&self) -> u64 {
        4096
    }

    /// An empty block.
    fn start(&self) -> Self::Block;

    /// Adds one trial.
    fn add(&self, block: &mut Self::Block, trial: u64, rows: &Rows) -> Result<(), Error>;
}

/// Whether a run goes on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    /// It does, or it reached its end.
    Continue,
    /// It was stopped.
    Stop,
}

/// Lets another thread follow a run, and stops it at a deadline.
#[derive(Debug, Default)]
pub struct Monitor {
    work: AtomicU64,
    expected: AtomicU64,
    deadline: Option<Instant>,
}

impl Monitor {
    /// Runs that share this monitor stop soon after `deadline`.
    pub fn until(deadline: Option<Instant>) -> Self {
        Self { deadline, ..Self::default() }
    }

    /// The nominal nanoseconds of work begun so far, and the total that is expected.
    pub fn work(&self) -> (u64, u64) {
        (self.work.load(Relaxed), self.expected.load(Relaxed))
    }

    /// Announces this much more work.
    pub fn expect(&self, work: f64) {
        self.expected.store(self.work.load(Relaxed).saturating_add(work as u64), Relaxed);
    }

    /// The deadline.
    pub fn deadline(&self) -> Option<Instant> {
        self.deadline
    }

    fn is_stopped(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }
}

impl Simulation {
    /// Runs `trials` and hands the blocks to `fold` in order. The blocks depend on the range
    /// alone, so the number of threads changes no bit. Memory does not grow with the range.
    pub fn run<C: Collector>(
        &self,
        (stream, trials): (Stream, Range<u64>),
        wanted: &Wanted,
        monitor: &Monitor,
        collector: &C,
        mut fold: impl FnMut(C::Block) -> Flow,
    ) -> Result<Flow, Error> {
        keep_freed_memory();
        let (batches, Cost { work: cost, bytes }) = (self.active(wanted), self.needs(wanted));
        let size = ((trials.end - trials.start) / BLOCKS).clamp(1, collector.largest_block());
        let glance = (WORK_PER_GLANCE / cost).clamp(1.0, size as f64) as u64;
        let run_block = |(scratch, rows): &mut (Scratch, Rows), first: u64| {
            let (mut block, end) = (collector.start(), trials.end.min(first + size));
            for from in (first..end).step_by(glance as usize) {
                if monitor.is_stopped() {
                    return Ok(None);
                }
                let stretch = from..end.min(from + glance);
                monitor.work.fetch_add((cost * (stretch.end - from) as f64) as u64, Relaxed);
                for trial in stretch {
                    run_trial(&batches, stream.child(trial), wanted, scratch, rows)?;
                    collector.add(&mut block, trial, rows)?;
                }
            }
            Ok(Some(block))
        };
        let threads = rayon::current_num_threads();
        let wave = size * BLOCKS.max(8 * threads as u64);
        for start in trials.clone().step_by(wave as usize) {
            let firsts: Vec<u64> = (start..trials.end.min(start + wave)).step_by(size as usize).collect();
            let buffers = || (Scratch::default(), Rows::new(self.cells, self.quantities));
            // With fewer shares than threads, only so many trials are in memory at once.
            let share = match threads_that_fit(threads, bytes) {
                fewer if fewer < threads => firsts.len().div_ceil(fewer),
                _ => 1,
            };
            let blocks: Vec<Result<_, Error>> =
                firsts.into_par_iter().with_min_len(share).map_init(buffers, run_block).collect();
            for block in blocks {
                if block?.is_none_or(|block| fold(block) == Flow::Stop) {
                    return Ok(Flow::Stop);
                }
            }
        }
        Ok(Flow::Continue)
    }
}
