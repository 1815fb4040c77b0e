//! Keeps the trials that run at once within the memory at hand.

use std::sync::{LazyLock, Once};

use sysinfo::System;

/// Below this many bytes in all, the system is not asked.
const SURELY_FREE: f64 = 1e8;

/// The bytes that were free when first needed: on the machine, in the container and in the job.
static AVAILABLE: LazyLock<f64> = LazyLock::new(|| {
    let mut system = System::new();
    system.refresh_memory();
    let container = system.cgroup_limits().map(|limits| limits.total_memory.saturating_sub(limits.rss));
    let slurm = |name: &str| std::env::var(name).ok()?.parse::<u64>().ok();
    let per_cpu = || Some(slurm("SLURM_MEM_PER_CPU")? * slurm("SLURM_CPUS_PER_TASK").unwrap_or(1));
    let job = slurm("SLURM_MEM_PER_NODE").or_else(per_cpu).map(|mebibytes| mebibytes << 20);
    // Zero means unknown, or to Slurm no limit.
    let limits = [Some(system.available_memory()), container, job].into_iter().flatten().filter(|bytes| *bytes > 0);
    limits.min().map_or(f64::INFINITY, |bytes| bytes as f64)
});

/// How many of `threads` can each hold this many bytes; at least one.
pub(crate) fn threads_that_fit(threads: usize, bytes: f64) -> usize {
    if threads as f64 * bytes < SURELY_FREE { threads } else { ((*AVAILABLE / bytes) as usize).clamp(1, threads) }
}

/// By default glibc hands a trial's matrices back to the system, and the page faults of the next
/// trial then take a third of its time. Freeing one large block raises the limits for that, as
/// mallopt(3) describes. The block is never touched, so it costs no memory. This serves the library;
/// the command has an allocator of its own.
pub(crate) fn keep_freed_memory() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| drop(std::hint::black_box(Vec::<u8>::with_capacity(31 << 20))));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn threads_are_held_back_when_their_matrices_would_not_fit() {
        assert_eq!([1e3, 1e30].map(|bytes| threads_that_fit(64, bytes)), [64, 1]);
        assert_eq!(threads_that_fit(64, *AVAILABLE / 3.5), 3);
    }
}
