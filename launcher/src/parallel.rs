//! Runs a job on many files with all cores. A thread pool crate would double the launcher's compile time.

use crate::error::Result;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{iter::repeat_with, thread};

/// More threads than this only contend for the disk.
const MAX_THREADS: usize = 8;
/// Large enough that hashing dominates the system calls, small enough to stay in the L2 cache.
const BUFFER_SIZE: usize = 256 * 1024;

/// Calls `job` with each item and a scratch buffer, and stops at the first failure.
pub fn run_in_parallel<T: Sync>(items: &[T], job: impl Fn(&T, &mut [u8]) -> Result<()> + Sync) -> Result<()> {
    for_each_index(items.len(), &|index, buffer| job(&items[index], buffer))
}

/// Not generic, so that the threading code is compiled once.
fn for_each_index(count: usize, job: &(dyn Fn(usize, &mut [u8]) -> Result<()> + Sync)) -> Result<()> {
    let next_index = AtomicUsize::new(0);
    let run_worker = || {
        let mut buffer = vec![0; BUFFER_SIZE];
        let mut indices = repeat_with(|| next_index.fetch_add(1, Relaxed)).take_while(|index| *index < count);
        indices.try_for_each(|index| job(index, &mut buffer)).inspect_err(|_| next_index.store(count, Relaxed))
    };
    let thread_count = crate::os::count_cores().min(MAX_THREADS).min(count);
    thread::scope(|scope| {
        let workers: Vec<_> =
            (1..thread_count).filter_map(|_| thread::Builder::new().spawn_scoped(scope, run_worker).ok()).collect();
        run_worker()?;
        workers.into_iter().try_for_each(|worker| worker.join().expect("jobs do not panic"))
    })
}
