//! Splits work between threads, unless there is too little of it to pay for waking them.

use rayon::prelude::*;

/// Rows in one task.
pub(crate) const CHUNK_ROWS: usize = 1 << 15;
const PARALLEL_FROM_ROWS: usize = 1 << 17;

/// Maps `tasks`, which cover `rows` rows in all, keeping their order.
pub(crate) fn map<T: Send, R: Send>(
    rows: usize,
    tasks: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> R + Send + Sync,
) -> Vec<R> {
    if rows < PARALLEL_FROM_ROWS {
        tasks.into_iter().map(work).collect()
    } else {
        Vec::from_iter(tasks).into_par_iter().map(work).collect()
    }
}
