//! One chi draw per number of degrees of freedom, shared by the points of a sweep.

use std::ops::Range;

use ddcheck_linalg::vectorised;

use crate::Stream;
use crate::chi_squared::{BATCH, batch};

/// Each run of this many degrees of freedom has its own stream, so a draw does not depend on which
/// others are needed.
const CHUNK: usize = BATCH;

/// A chi draw with its reciprocal, which keeps divisions out of the recurrences.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Chi {
    pub value: f64,
    pub inverse: f64,
}

/// Where the draws for a range of degrees of freedom lie in a table.
#[derive(Debug, Clone, Default)]
pub(crate) struct Window {
    freedoms: Range<usize>,
    /// The table's chunk that holds the first of them.
    slot: usize,
}

/// Places ranges in one table, so that those that overlap share their draws.
pub(crate) fn lay_out(ranges: &[Range<usize>]) -> Vec<Window> {
    let mut order: Vec<usize> = (0..ranges.len()).collect();
    order.sort_by_key(|&index| ranges[index].start);
    let mut windows = vec![Window::default(); ranges.len()];
    let (mut skipped, mut covered) = (0, 0);
    for index in order {
        let freedoms = ranges[index].clone();
        let first = freedoms.start / CHUNK;
        skipped += first.saturating_sub(covered);
        covered = covered.max(freedoms.end.div_ceil(CHUNK));
        windows[index] = Window { freedoms, slot: first - skipped };
    }
    windows
}

#[derive(Debug, Default)]
pub(crate) struct ChiTable {
    draws: Vec<Chi>,
    /// The stream and chunk that each slot holds now.
    contents: Vec<Option<(Stream, usize)>>,
}

impl ChiTable {
    /// The draws of a window, by ascending degrees of freedom.
    pub fn draws(&mut self, stream: Stream, window: &Window) -> &[Chi] {
        let chunks = window.freedoms.start / CHUNK..window.freedoms.end.div_ceil(CHUNK);
        if self.contents.len() < window.slot + chunks.len() {
            self.contents.resize(window.slot + chunks.len(), None);
            self.draws.resize(self.contents.len() * CHUNK, Chi::default());
        }
        for (slot, chunk) in (window.slot..).zip(chunks) {
            if self.contents[slot].replace((stream, chunk)) != Some((stream, chunk)) {
                let squares = batch(&mut stream.child(chunk as u64).generator(), chunk * CHUNK);
                let pairs = self.draws[slot * CHUNK..][..CHUNK].iter_mut().zip(&squares);
                vectorised(
                    #[inline(always)]
                    || {
                        pairs.for_each(|(chi, square)| {
                            *chi = Chi { value: square.sqrt(), inverse: square.sqrt().recip() }
                        })
                    },
                );
            }
        }
        &self.draws[window.slot * CHUNK + window.freedoms.start % CHUNK..][..window.freedoms.len()]
    }
}
