//! Runs trials on all threads and folds them in a fixed order.

use std::ops::Range;

use ddcheck_lang::{Error, ErrorKind};
use rayon::prelude::*;

use crate::batch::Scratch;
use crate::cost::Cost;
use crate::memory::{keep_freed_memory, threads_that_fit};
use crate::simulation::run_trial;
use crate::stored::Columns;
use crate::{Monitor, Rows, Simulation, Stream, Wanted};

/// A range is cut into about this many blocks, whatever the number of threads.
const BLOCKS: u64 = 128;
/// Threads look at the monitor after about this much work.
const WORK_PER_GLANCE: f64 = 2e6;
/// Trials are stored after about this much work by each thread, or this many values in all.
const UNSTORED_WORK: f64 = 2e9;
const UNSTORED_VALUES: f64 = 1e5;
/// Blocks are folded when they hold about this many values.
const HELD_VALUES: f64 = 1e6;

/// Likewise, this many running summaries.
const HELD_SUMMARIES: usize = 1 << 14;

/// What is kept of the trials.
pub trait Collector: Sync {
    /// The summary of one block of consecutive trials.
    type Block: Send;

    /// The most trials that a block may hold.
    fn largest_block(&self) -> u64 {
        4096
    }

    /// How many values of each trial a block may hold on to, rather than sum.
    fn held_values(&self) -> usize {
        0
    }

    /// How many running summaries a block has.
    fn summaries(&self) -> usize {
        1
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

/// A block, unless the run was stopped in it, and the trials of it that were finished.
type Finished<B> = (Result<Option<B>, Error>, Range<u64>);

/// How a range of trials is cut up.
struct Schedule {
    block: u64,
    /// The trials between two looks at the monitor.
    glance: u64,
    /// The trials that are handed to the threads at once, and then stored.
    wave: u64,
    threads: usize,
}

impl Schedule {
    fn new(trials: u64, collector: &impl Collector, Cost { work, bytes }: Cost, stored_columns: Option<usize>) -> Self {
        let (block, pool) =
            ((trials / BLOCKS).clamp(1, collector.largest_block()), rayon::current_num_threads() as u64);
        let unstored = |columns| (UNSTORED_WORK * pool as f64 / work).min(UNSTORED_VALUES / columns as f64);
        let wave = stored_columns.map_or(f64::INFINITY, unstored).min(HELD_VALUES / collector.held_values() as f64);
        let room = (HELD_SUMMARIES / collector.summaries().max(1)) as u64;
        let blocks = (wave as u64 / block).min(room).clamp(2 * pool, BLOCKS.max(8 * pool)).next_multiple_of(pool);
        let glance = (WORK_PER_GLANCE / work).clamp(1.0, block as f64) as u64;
        Self { block, glance, wave: block * blocks, threads: threads_that_fit(pool as usize, bytes) }
    }
}

impl Simulation {
    /// Runs `trials` and hands the blocks to `fold` in order. The blocks depend on the range
    /// alone, so neither threads nor a store change a bit. Memory does not grow with the range.
    pub fn run<C: Collector>(
        &self,
        (stream, trials): (Stream, Range<u64>),
        wanted: &Wanted,
        monitor: &Monitor,
        collector: &C,
        mut fold: impl FnMut(C::Block) -> Flow,
    ) -> Result<Flow, Error> {
        keep_freed_memory();
        let (batches, cost, columns) = (self.active(wanted), self.needs(wanted), self.columns(stream, wanted));
        let (width, mut table) = (columns.as_ref().map(Columns::count), Vec::new());
        let schedule = Schedule::new(trials.end - trials.start, collector, cost, width);
        for start in trials.clone().step_by(schedule.wave as usize) {
            if monitor.is_stopped() {
                return Ok(Flow::Stop);
            }
            let (end, width) = (trials.end.min(start + schedule.wave), width.unwrap_or(0));
            let stored = columns.as_ref().map(|columns| columns.load(self, wanted, start..end, &mut table));
            let run_block =
                |(scratch, rows): &mut (Scratch, Rows), (first, table): (u64, &mut [f64])| -> Finished<C::Block> {
                    let (mut block, end) = (collector.start(), end.min(first + schedule.block));
                    for from in (first..end).step_by(schedule.glance as usize) {
                        if monitor.is_stopped() {
                            return (Ok(None), first..from);
                        }
                        let mut stretch = from..end.min(from + schedule.glance);
                        monitor.begin(cost.work as u64 * (stretch.end - from));
                        let ran = stretch.try_for_each(|trial| {
                            let row = &mut table[(trial - first) as usize * width..][..width];
                            match &stored {
                                Some(stored) => stored.complete((stream, trial), row, scratch, rows)?,
                                None => run_trial(&batches, stream.child(trial), wanted, scratch, rows)?,
                            }
                            collector.add(&mut block, trial, rows)
                        });
                        if let Err(error) = ran {
                            let outcome = if error.kind() == ErrorKind::Stopped { Ok(None) } else { Err(error) };
                            return (outcome, first..from);
                        }
                    }
                    (Ok(Some(block)), first..end)
                };
            let mut parts = table.chunks_mut((schedule.block as usize * width).max(1));
            let tasks: Vec<_> = (start..end)
                .step_by(schedule.block as usize)
                .map(|first| (first, parts.next().unwrap_or_default()))
                .collect();
            // With fewer shares than threads, only so many trials are in memory at once.
            let share = if schedule.threads < rayon::current_num_threads() {
                tasks.len().div_ceil(schedule.threads)
            } else {
                1
            };
            let buffers = || (Scratch::default(), Rows::new(self.cells, self.quantities));
            let watched = |buffers: &mut _, task| monitor.stop().watch(|| run_block(buffers, task));
            let blocks: Vec<_> = tasks.into_par_iter().with_min_len(share).map_init(buffers, watched).collect();
            if let Some(stored) = &stored {
                let runs = blocks.chunk_by(|(_, earlier), (_, later)| earlier.end == later.start);
                runs.for_each(|run| stored.save(run[0].1.start..run[run.len() - 1].1.end, &table));
            }
            for (block, _) in blocks {
                if block?.is_none_or(|block| fold(block) == Flow::Stop) {
                    return Ok(Flow::Stop);
                }
            }
        }
        Ok(Flow::Continue)
    }
}
