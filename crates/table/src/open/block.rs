//! What batched queries and edits share: hashing a block of keys, and fetching groups early.
//!
//! A batch goes block by block. One pass hashes a block with vector instructions. The next tries
//! each key's home group without a branch, and lists the keys that must probe on. Those then take
//! one more probe a round, so that their cache misses overlap too.

use fearless_simd::{Level, dispatch};
use hashmesh_memory::prefetch;

use super::shape::Shape;
use super::{Cursor, Hash, Probe};
use crate::Word;

/// Keys in a block: enough to hide the start of the prefetch stream, and few enough for L1.
pub const BLOCK: usize = 2048;
/// How many keys ahead of its use a group is fetched.
const AHEAD: usize = 128;
/// A table this small stays in L2, where fetching early only costs instructions.
const CACHED_BYTES: usize = 512 << 10;
/// A batch smaller than this goes key by key, which is quicker than setting up a block.
pub const FEW_KEYS: usize = 48;

/// Runs `$body` with the vector instructions that every processor of the target has.
macro_rules! with_baseline {
    ($simd:ident => $body:expr) => {
        fearless_simd::dispatch!(fearless_simd::Level::baseline(), $simd => $body)
    };
}
pub(super) use with_baseline;

/// The home groups and stored keys of up to [`BLOCK`] keys.
pub struct Block<K> {
    pub homes: [u32; BLOCK + AHEAD],
    pub keys: [K; BLOCK],
    pub len: usize,
}

impl<K: Word> Block<K> {
    #[inline(always)]
    pub fn new() -> Self {
        Self { homes: [0; BLOCK + AHEAD], keys: [K::ZERO; BLOCK], len: 0 }
    }

    #[inline(never)]
    pub fn locate<H: Hash, P: Probe>(&mut self, shape: Shape<H, P>, keys: &[K]) {
        self.len = keys.len();
        dispatch!(Level::new(), _simd => {
            for ((&key, home), stored) in keys.iter().zip(&mut self.homes).zip(&mut self.keys) {
                (*home, *stored) = shape.locate(key);
            }
        });
    }

    /// Calls `visit(index, home, key)` for each key, with its home in `groups` on the way to the cache.
    #[inline(always)]
    pub fn for_each<G>(&self, groups: *const [G], mut visit: impl FnMut(usize, usize, K)) {
        let len = self.len.min(BLOCK);
        if groups.len() * size_of::<G>() <= CACHED_BYTES {
            for index in 0..len {
                visit(index, self.homes[index] as usize, self.keys[index]);
            }
            return;
        }
        let fetch =
            |index: usize| prefetch(groups.cast::<G>().wrapping_add(self.homes[index] as usize));
        (0..AHEAD.min(len)).for_each(fetch);
        for index in 0..len {
            fetch(index + AHEAD);
            visit(index, self.homes[index] as usize, self.keys[index]);
        }
    }
}

/// The keys of a block that are not settled yet, in order.
pub struct Pending {
    pub indices: [u16; BLOCK],
    cursors: [Cursor; BLOCK],
    pub len: usize,
}

impl Pending {
    #[inline(always)]
    pub fn new() -> Self {
        Self { indices: [0; BLOCK], cursors: [Cursor::default(); BLOCK], len: 0 }
    }

    /// Puts the first `len` listed keys at their homes, which count from group `first`.
    #[inline]
    pub fn start<K>(&mut self, len: usize, block: &Block<K>, first: u32) {
        self.len = len;
        for (cursor, &index) in self.cursors.iter_mut().zip(&self.indices[..len]) {
            *cursor = Cursor { group: first + block.homes[usize::from(index)], step: 0 };
        }
    }

    /// Moves each key one probe on, and keeps those for which `goes_on(index, group)` is true.
    ///
    /// `groups` starts at group `first`, and `group` counts from there, wrapping round.
    #[inline(always)]
    pub fn round<K: Word, G>(
        &mut self,
        shape: &Shape<impl Hash, impl Probe>,
        block: &Block<K>,
        (groups, first): (*const G, u32),
        mut goes_on: impl FnMut(usize, usize) -> bool,
    ) {
        for (cursor, &index) in self.cursors.iter_mut().zip(&self.indices[..self.len]) {
            *cursor = shape.next(*cursor, block.keys[usize::from(index) % BLOCK]);
            prefetch(groups.wrapping_add(cursor.group.wrapping_sub(first) as usize));
        }
        let mut kept = 0;
        for position in 0..self.len.min(BLOCK) {
            let (index, cursor) = (self.indices[position], self.cursors[position]);
            (self.indices[kept % BLOCK], self.cursors[kept % BLOCK]) = (index, cursor);
            let group = cursor.group.wrapping_sub(first) as usize;
            kept += usize::from(goes_on(usize::from(index) % BLOCK, group));
        }
        self.len = kept;
    }
}
