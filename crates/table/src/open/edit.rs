//! What inserting and removing do to one group.

use std::hint::select_unpredictable;

use fearless_simd::Simd;

use super::Storage;
use super::group::Group;
use crate::Word;

/// What an edit did in one group.
#[derive(Clone, Copy)]
pub struct Step {
    /// 0 if the key must try the next group.
    pub verdict: u32,
    /// Whether an entry was added or removed.
    pub counts: bool,
}

pub trait Edit<V: Word> {
    /// What comes with each key.
    type Item: Copy + Send + Sync;
    /// Whether the key must join its home's filter.
    const ADDS: bool;

    fn apply<K: Word, S: Storage>(
        simd: impl Simd,
        group: &mut Group<K, V, S>,
        key: K,
        item: Self::Item,
    ) -> Step;
}

pub struct Insert<const REPLACES: bool>;

impl<V: Word, const REPLACES: bool> Edit<V> for Insert<REPLACES> {
    type Item = V;
    const ADDS: bool = true;

    #[inline(always)]
    fn apply<K: Word, S: Storage>(
        simd: impl Simd,
        group: &mut Group<K, V, S>,
        key: K,
        value: V,
    ) -> Step {
        let usable = group.matches(simd, key) | group.matches(simd, K::ZERO);
        // A bucket is seldom full, so a branch is cheap. A single slot is taken too often for one.
        if S::IS_CACHE_LINE && usable == 0 {
            return Step { verdict: 0, counts: false };
        }
        let slot = usable.trailing_zeros();
        let is_new = group.key(slot) == K::ZERO;
        let stores = if REPLACES { usable != 0 } else { is_new };
        group.set_key(slot, select_unpredictable(usable != 0, key, group.key(slot)));
        group.set_value(slot, select_unpredictable(stores, value, group.value(slot)));
        Step { verdict: usable, counts: is_new }
    }
}

/// Marks a key's slot as removed.
pub struct Remove;

impl<V: Word> Edit<V> for Remove {
    type Item = ();
    const ADDS: bool = false;

    #[inline(always)]
    fn apply<K: Word, S: Storage>(
        simd: impl Simd,
        group: &mut Group<K, V, S>,
        key: K,
        (): (),
    ) -> Step {
        let matches = group.matches(simd, key);
        let slot = matches.trailing_zeros();
        group.set_key(slot, select_unpredictable(matches != 0, K::MAX, group.key(slot)));
        Step { verdict: matches | u32::from(!group.is_full()), counts: matches != 0 }
    }
}
