//! Cuts rows into pieces for the ambient rayon pool, which small jobs never touch.

use std::ops::Range;

use rayon::prelude::*;

/// Small enough for a piece's scratch to stay in cache.
pub const PIECE_ROWS: usize = 1 << 13;

pub fn threads_pay(rows: usize) -> bool {
    rows >= 8 * PIECE_ROWS && rayon::current_num_threads() > 1
}

pub fn ranges(rows: usize) -> impl Iterator<Item = Range<usize>> {
    (0..rows).step_by(PIECE_ROWS).map(move |start| start..rows.min(start + PIECE_ROWS))
}

/// Works on `pieces`, which hold `rows` rows in all, and gives the results in order.
pub fn map<P: Send, R: Send>(
    rows: usize,
    pieces: impl Iterator<Item = P>,
    work: impl Fn(P) -> R + Send + Sync,
) -> Vec<R> {
    match threads_pay(rows) {
        true => pieces.collect::<Vec<_>>().into_par_iter().map(work).collect(),
        false => pieces.map(work).collect(),
    }
}

/// Works on pieces of `out`, which has `width` elements in each row.
pub fn fill<T: Send, R: Send>(
    out: &mut [T],
    width: usize,
    work: impl Fn(Range<usize>, &mut [T]) -> R + Send + Sync,
) -> Vec<R> {
    let rows = out.len() / width;
    let pieces = ranges(rows).zip(out.chunks_mut(PIECE_ROWS.saturating_mul(width)));
    map(rows, pieces, |(rows, out)| work(rows, out))
}

pub fn sort<T: Ord + Send>(items: &mut [T]) {
    if threads_pay(items.len()) { items.par_sort_unstable() } else { items.sort_unstable() }
}
