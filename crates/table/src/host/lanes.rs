//! Picking a few elements out of many, with vector compares in place of a branch for each.

use std::ops::RangeInclusive;

use fearless_simd::{Simd, prelude::*, u32x16};

use crate::Word;

/// The elements that one mask covers.
const LANES: usize = u64::BITS as usize;

/// A bit for each word that is 0.
#[inline(always)]
fn zeros(simd: impl Simd, words: &[u32]) -> u64 {
    let mut mask = 0;
    for (index, words) in words[..LANES].chunks_exact(16).enumerate() {
        mask |= u32x16::from_slice(simd, words).simd_eq(0).to_bitmask() << (16 * index);
    }
    mask
}

/// Calls `visit` on each index below `len` whose bit is set in `mask(start)`, its run's mask.
#[inline(always)]
fn for_each_set(len: usize, mask: impl Fn(usize) -> u64, mut visit: impl FnMut(usize)) {
    for start in (0..len).step_by(LANES) {
        let mut bits = mask(start) & u64::MAX >> (start + LANES).saturating_sub(len);
        while bits != 0 {
            visit(start + bits.trailing_zeros() as usize);
            bits &= bits - 1;
        }
    }
}

/// Calls `visit` on the index of each 0 among the first `len` words. `N` is a multiple of 64.
#[inline(always)]
pub fn for_each_zero<const N: usize>(
    simd: impl Simd,
    words: &[u32; N],
    len: usize,
    visit: impl FnMut(usize),
) {
    for_each_set(
        len.min(N),
        #[inline(always)]
        |start| zeros(simd, &words[start..]),
        visit,
    );
}

/// Calls `visit` on the index of each of the `places` that is in `range`.
#[inline(always)]
pub fn for_each_within<P: Word>(
    simd: impl Simd,
    places: &[P],
    range: RangeInclusive<P>,
    visit: impl FnMut(usize),
) {
    for_each_set(
        places.len(),
        #[inline(always)]
        |start| {
            let mut outside = [0; LANES];
            for (outside, place) in outside.iter_mut().zip(&places[start..]) {
                *outside = u32::from((place < range.start()) | (place > range.end()));
            }
            zeros(simd, &outside)
        },
        visit,
    );
}
