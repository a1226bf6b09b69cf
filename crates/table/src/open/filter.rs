//! A word for each bucket, in which every key whose home it is sets a few bits.
//!
//! Most absent keys find one of their bits clear, and so never touch the buckets, which take 16
//! times the cache. Removing a key leaves its bits until the table is rebuilt.

use super::hash::mix;
use crate::Word;

const INDEX_BITS: u32 = 10;
/// Lets through the fewest absent keys at the default load: about 1 in 20.
const BITS_PER_KEY: u32 = 4;

/// Looking a pattern up takes fewer instructions than making one.
static PATTERNS: [u32; 1 << INDEX_BITS] = {
    let (mut patterns, mut index, mut draws) = ([0u32; 1 << INDEX_BITS], 0, 0);
    while index < patterns.len() {
        draws += 1;
        patterns[index] |= 1 << (mix(draws) >> 59);
        index += (patterns[index].count_ones() == BITS_PER_KEY) as usize;
    }
    patterns
};

/// The bits of `key`. A weak hash will do, because keys that share a home are unrelated.
#[inline(always)]
pub fn bits(key: impl Word) -> u32 {
    PATTERNS[(key.into().wrapping_mul(0xd6e8_feb8_6659_fd93) >> (64 - INDEX_BITS)) as usize]
}

/// Whether `key` can be among the keys of `filter`.
#[inline(always)]
pub fn admits(filter: u32, key: impl Word) -> bool {
    bits(key) & !filter == 0
}
