//! How batches are shared among threads.

use bytemuck::Pod;
use rayon::prelude::*;

/// With fewer keys than this, a thread takes longer to wake than to work.
const KEYS_PER_THREAD: usize = 16 << 10;
/// The C library fills larger pieces past the cache, which slows the inserts that follow.
const BYTES_PER_CLEARING_TASK: usize = 256 << 10;

/// How many threads a batch of `keys` keys is worth.
pub fn threads_for(keys: usize) -> usize {
    match keys / KEYS_PER_THREAD {
        0 | 1 => 1,
        worthwhile => worthwhile.min(rayon::current_num_threads()),
    }
}

/// Calls `query` on matching pieces of `keys` and `results`.
pub fn split_queries<K: Sync, R: Send>(
    keys: &[K],
    results: &mut [R],
    query: impl Fn(&[K], &mut [R]) + Sync,
) {
    if threads_for(keys.len()) == 1 {
        return query(keys, results);
    }
    let pieces = keys.par_chunks(KEYS_PER_THREAD).zip(results.par_chunks_mut(KEYS_PER_THREAD));
    pieces.for_each(|(keys, results)| query(keys, results));
}

/// Sets `memory` to zeros.
pub fn zero<T: Pod>(memory: &mut [T]) {
    let bytes: &mut [u8] = bytemuck::cast_slice_mut(memory);
    if bytes.len() <= BYTES_PER_CLEARING_TASK || rayon::current_num_threads() == 1 {
        return bytes.chunks_mut(BYTES_PER_CLEARING_TASK).for_each(|piece| piece.fill(0));
    }
    bytes.par_chunks_mut(BYTES_PER_CLEARING_TASK).for_each(|piece| piece.fill(0));
}
