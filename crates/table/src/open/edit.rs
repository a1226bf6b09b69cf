//! Inserting and removing: what each does to a group, and batches of them.

use std::hint::select_unpredictable;

use fearless_simd::{Level, Simd, dispatch};
use rayon::prelude::*;

use super::block::{BLOCK, Block, Pending, with_baseline};
use super::group::Group;
use super::shape::Shape;
use super::{Hash, Probe, Storage};
use crate::host::threads::select_owned;
use crate::{OnDuplicate, Word};

/// After this many probes a key is left over for the caller, who can stop at the first that finds
/// the table full. In rounds, a whole block of keys would search the whole table.
const ROUNDS: u32 = 32;

/// What an edit did in one group.
#[derive(Clone, Copy)]
pub struct Step {
    /// Whether the key must try the next group.
    pub goes_on: bool,
    /// Whether an entry was added or removed.
    pub counts: bool,
}

pub trait Edit<V: Word>: Copy + Send + Sync {
    /// What comes with each key.
    type Item: Copy + Send + Sync;

    fn apply<K: Word, S: Storage>(
        self,
        simd: impl Simd,
        group: &mut Group<K, V, S>,
        key: K,
        item: Self::Item,
    ) -> Step;
}

impl<V: Word> Edit<V> for OnDuplicate {
    type Item = V;

    #[inline(always)]
    fn apply<K: Word, S: Storage>(
        self,
        simd: impl Simd,
        group: &mut Group<K, V, S>,
        key: K,
        value: V,
    ) -> Step {
        let empty = group.matches(simd, K::ZERO);
        let usable = group.matches(simd, key) | empty;
        // A bucket is seldom full, so a branch is cheap. A single slot is taken too often for one.
        if S::IS_CACHE_LINE && usable == 0 {
            return Step { goes_on: true, counts: false };
        }
        let slot = usable.trailing_zeros();
        let is_new = group.key(slot) == K::ZERO;
        let stores = is_new | ((usable != 0) & (self == OnDuplicate::Replace));
        group.set_key(slot, select_unpredictable(usable != 0, key, group.key(slot)));
        group.set_value(slot, select_unpredictable(stores, value, group.value(slot)));
        Step { goes_on: usable == 0, counts: is_new }
    }
}

/// Marks a key's slot as removed.
#[derive(Clone, Copy)]
pub struct Remove;

impl<V: Word> Edit<V> for Remove {
    type Item = ();

    #[inline(always)]
    fn apply<K: Word, S: Storage>(
        self,
        simd: impl Simd,
        group: &mut Group<K, V, S>,
        key: K,
        (): (),
    ) -> Step {
        let matches = group.matches(simd, key);
        let goes_on = (matches == 0) & group.is_full();
        if matches != 0 {
            group.set_key(matches.trailing_zeros(), K::MAX);
        }
        Step { goes_on, counts: matches != 0 }
    }
}

/// What a batch did, and the keys and items that it left for the caller, in batch order for any one key.
pub struct Progress<K, T> {
    pub count: usize,
    pub keys: Vec<K>,
    pub items: Vec<T>,
}

impl<K, T> Progress<K, T> {
    fn new() -> Self {
        Self { count: 0, keys: Vec::new(), items: Vec::new() }
    }

    fn leave(&mut self, key: K, item: T) {
        self.keys.push(key);
        self.items.push(item);
    }

    fn merge(mut self, mut other: Self) -> Self {
        self.count += other.count;
        self.keys.append(&mut other.keys);
        self.items.append(&mut other.items);
        self
    }
}

/// Edits each key's home, and lists the keys that must go on. Returns their number, and the count.
#[inline(never)]
fn edit_homes<K: Word, V: Word, S: Storage, E: Edit<V>>(
    groups: &mut [Group<K, V, S>],
    block: &Block<K>,
    edit: E,
    items: &[E::Item],
    pending: &mut [u16; BLOCK],
) -> (usize, usize) {
    dispatch!(Level::new(), simd => {
        let (groups, edit, items) = (&mut *groups, edit, &items[..block.len.min(BLOCK)]);
        let (mut unsettled, mut count) = (0, 0);
        block.for_each(groups, #[inline(always)] |index, home, key| {
            let step = edit.apply(simd, &mut groups[home], key, items[index]);
            if step.goes_on || !S::IS_CACHE_LINE {
                pending[unsettled % BLOCK] = index as u16;
            }
            unsettled += usize::from(step.goes_on);
            count += usize::from(step.counts);
        });
        (unsettled, count)
    })
}

/// One thread's run of groups, from group `first` on.
struct Part<'a, K: Word, V: Word, H, P, S: Storage, E: Edit<V>> {
    shape: Shape<H, P>,
    groups: &'a mut [Group<K, V, S>],
    first: u32,
    edit: E,
    progress: Progress<K, E::Item>,
}

impl<K: Word, V: Word, H: Hash, P: Probe, S: Storage, E: Edit<V>> Part<'_, K, V, H, P, S, E> {
    /// Edits a block whose homes count from `first`. A key whose probe leaves the part is left over.
    fn edit_block(&mut self, block: &Block<K>, items: &[E::Item], pending: &mut Pending) {
        let Self { shape, groups, first, edit, progress } = self;
        let (unsettled, mut count) = edit_homes(groups, block, *edit, items, &mut pending.indices);
        pending.start(unsettled, block, *first);
        for _ in 1..shape.groups.min(ROUNDS) {
            if pending.len == 0 {
                break;
            }
            pending.round(
                shape,
                block,
                (groups.as_ptr(), *first),
                #[inline(always)]
                |index, group| {
                    let (key, item) = (block.keys[index], items[index]);
                    let Some(group) = groups.get_mut(group) else {
                        progress.leave(key, item);
                        return false;
                    };
                    let step = with_baseline!(simd => edit.apply(simd, group, key, item));
                    count += usize::from(step.counts);
                    step.goes_on
                },
            );
        }
        progress.count += count;
        for &index in &pending.indices[..pending.len] {
            progress.leave(block.keys[usize::from(index)], items[usize::from(index)]);
        }
    }

    /// Edits all the keys, for a part that is the whole table.
    fn edit_every_key(mut self, keys: &[K], items: &[E::Item]) -> Progress<K, E::Item> {
        let (mut block, mut pending) = (Block::new(), Pending::new());
        for (keys, items) in keys.chunks(BLOCK).zip(items.chunks(BLOCK)) {
            block.locate(self.shape, keys);
            self.edit_block(&block, items, &mut pending);
        }
        self.progress
    }

    /// Edits the keys whose homes are in this part, gathering them into full blocks.
    fn edit_own_keys(mut self, keys: &[K], items: &[E::Item]) -> Progress<K, E::Item> {
        const SCAN: usize = BLOCK / 4;
        let (mut scanned, mut own, mut pending) = (Block::new(), Block::new(), Pending::new());
        let (mut own_items, mut indices) = ([items[0]; BLOCK], [0; SCAN]);
        let homes = u64::from(self.first)..=u64::from(self.first) + self.groups.len() as u64 - 1;
        for (keys, items) in keys.chunks(SCAN).zip(items.chunks(SCAN)) {
            scanned.locate(self.shape, keys);
            let owned = select_owned(&scanned.homes[..keys.len()], homes.clone(), &mut indices);
            if own.len + owned.len() > BLOCK {
                self.edit_block(&own, &own_items, &mut pending);
                own.len = 0;
            }
            for (&index, place) in owned.iter().zip(own.len..BLOCK) {
                let index = usize::from(index) % SCAN;
                own.homes[place] = scanned.homes[index] - self.first;
                (own.keys[place], own_items[place]) = (scanned.keys[index], items[index]);
            }
            own.len += owned.len();
        }
        self.edit_block(&own, &own_items, &mut pending);
        self.progress
    }
}

/// Applies `edit` to all but a few keys, which the caller must finish one by one.
pub fn edit_all<K: Word, V: Word, S: Storage, E: Edit<V>>(
    shape: Shape<impl Hash, impl Probe>,
    groups: &mut [Group<K, V, S>],
    threads: usize,
    edit: E,
    keys: &[K],
    items: &[E::Item],
) -> Progress<K, E::Item> {
    if threads == 1 {
        let whole = Part { shape, groups, first: 0, edit, progress: Progress::new() };
        return whole.edit_every_key(keys, items);
    }
    let share = groups.len().div_ceil(threads);
    let parts = groups.par_chunks_mut(share).enumerate().map(|(part, groups)| {
        let first = (part * share) as u32;
        Part { shape, groups, first, edit, progress: Progress::new() }.edit_own_keys(keys, items)
    });
    let shared = parts.reduce(Progress::new, Progress::merge);
    let rest = edit_all(shape, groups, 1, edit, &shared.keys, &shared.items);
    Progress { count: shared.count + rest.count, ..rest }
}
