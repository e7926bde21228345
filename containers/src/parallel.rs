//! Parallel map on OS threads. Tasks block on cache locks, which would deadlock a work-stealing pool.

use shipmatrix_model::Result;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{panic, thread};

pub fn count_cores() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}

/// Returns the results in the order of `items`, or the first error.
pub fn map_items<T: Sync, U: Send>(
    items: &[T],
    thread_count: usize,
    task: impl Fn(&T) -> Result<U> + Sync,
) -> Result<Vec<U>> {
    let next_index = AtomicUsize::new(0);
    let run_worker = || {
        let indexes = std::iter::repeat_with(|| next_index.fetch_add(1, Ordering::Relaxed));
        indexes.map_while(|index| Some((index, task(items.get(index)?)))).collect::<Vec<_>>()
    };
    let mut results: Vec<_> = thread::scope(|scope| {
        let workers: Vec<_> = (0..thread_count.min(items.len())).map(|_| scope.spawn(run_worker)).collect();
        workers
            .into_iter()
            .flat_map(|worker| worker.join().unwrap_or_else(|payload| panic::resume_unwind(payload)))
            .collect()
    });
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}
