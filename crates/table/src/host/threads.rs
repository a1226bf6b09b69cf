//! How batches are shared among threads.
//!
//! Queries split the batch. Edits split the table: each thread scans the whole batch for the keys
//! in its own part. That needs no atomics, which cost several times a cached insert, and applies
//! the pairs of any one key in batch order.

use std::ops::RangeInclusive;

use bytemuck::Pod;
use rayon::prelude::*;

/// With fewer keys than this, a thread takes longer to wake than to work.
const KEYS_PER_THREAD: usize = 16 << 10;
const BYTES_PER_CLEARING_TASK: usize = 2 << 20;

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

/// Lists the indices of the `places` that are in `owned`. `indices` must be as long as `places`.
#[inline]
pub fn select_owned<'a, P: Copy + Into<u64>>(
    places: &[P],
    owned: RangeInclusive<u64>,
    indices: &'a mut [u16],
) -> &'a [u16] {
    let mut count = 0;
    for (index, &place) in places.iter().enumerate() {
        // Always storing, and counting only what is wanted, leaves no branch to mispredict.
        indices[count] = index as u16;
        count +=
            usize::from(place.into().wrapping_sub(*owned.start()) <= owned.end() - owned.start());
    }
    &indices[..count]
}

/// Sets `memory` to zeros.
pub fn zero<T: Pod>(memory: &mut [T]) {
    let bytes: &mut [u8] = bytemuck::cast_slice_mut(memory);
    if bytes.len() <= BYTES_PER_CLEARING_TASK || rayon::current_num_threads() == 1 {
        return bytes.fill(0);
    }
    bytes.par_chunks_mut(BYTES_PER_CLEARING_TASK).for_each(|piece| piece.fill(0));
}
