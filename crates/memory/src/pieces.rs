use std::ops::Range;

use rayon::prelude::*;

/// How to cut rows into pieces for the ambient rayon pool, which small jobs never touch.
#[derive(Debug, Clone, Copy)]
pub struct Pieces {
    /// The rows in one piece.
    pub rows: usize,
    /// The fewest rows that repay waking the threads.
    pub threads_from: usize,
}

impl Pieces {
    /// Whether a job of `rows` rows goes to the pool.
    pub fn threads_pay(self, rows: usize) -> bool {
        rows >= self.threads_from && rayon::current_num_threads() > 1
    }

    /// Cuts `0..rows`.
    pub fn ranges(self, rows: usize) -> impl Iterator<Item = Range<usize>> {
        (0..rows).step_by(self.rows).map(move |start| start..rows.min(start + self.rows))
    }

    /// Works on `pieces`, which hold `rows` rows in all, and gives the results in order.
    pub fn map<P: Send, R: Send>(
        self,
        rows: usize,
        pieces: impl IntoIterator<Item = P>,
        work: impl Fn(P) -> R + Send + Sync,
    ) -> Vec<R> {
        match self.threads_pay(rows) {
            true => Vec::from_iter(pieces).into_par_iter().map(work).collect(),
            false => pieces.into_iter().map(work).collect(),
        }
    }

    /// Sorts `items`, without keeping the order of equals.
    pub fn sort<T: Ord + Send>(self, items: &mut [T]) {
        if self.threads_pay(items.len()) {
            items.par_sort_unstable()
        } else {
            items.sort_unstable()
        }
    }

    /// Works on pieces of `out`, which has `width` elements in each row.
    pub fn fill<T: Send, R: Send>(
        self,
        out: &mut [T],
        width: usize,
        work: impl Fn(Range<usize>, &mut [T]) -> R + Send + Sync,
    ) -> Vec<R> {
        let rows = out.len() / width;
        let pieces = self.ranges(rows).zip(out.chunks_mut(self.rows.saturating_mul(width)));
        self.map(rows, pieces, |(rows, out)| work(rows, out))
    }
}
