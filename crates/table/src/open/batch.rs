//! Batched edits, on one thread or with the table split among several.

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use super::block::{BLOCK, Block, fetch_from};
use super::edit::Edit;
use super::group::Group;
use super::shape::Shape;
use super::{Hash, Probe, Storage, filter};
use crate::Word;

/// After this many probes a key is left over for the caller, who can stop at the first that finds
/// the table full. In rounds, a whole block of keys would search the whole table.
const ROUNDS: u32 = 32;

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

    #[cold]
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

/// One thread's run of groups and their filters, from group `first` on.
pub struct Part<'a, K: Word, V: Word, S: Storage> {
    pub groups: &'a mut [Group<K, V, S>],
    pub filters: &'a mut [u32],
    pub first: u32,
}

impl<K: Word, V: Word, S: Storage> Part<'_, K, V, S> {
    /// Gives each key one probe, and keeps the keys that must go on. One outside the part is left over.
    #[inline(never)]
    fn probe<E: Edit<V>, const AT_HOME: bool>(
        &mut self,
        block: &mut Block<K>,
        items: &[E::Item],
        progress: &mut Progress<K, E::Item>,
    ) {
        dispatch!(Level::new(), simd => {
            // Copies that the compiler can hold in registers.
            let (groups, block, items, mut count) = (&mut *self.groups, &mut *block, items, 0);
            let marks = AT_HOME && S::IS_CACHE_LINE && E::ADDS;
            let filters = &mut self.filters[..if marks { groups.len() } else { 0 }];
            let (fetch_group, fetch_filter) = (fetch_from(groups.as_ptr()), fetch_from(filters.as_ptr()));
            let fetch = |group| {
                fetch_group(group);
                if marks {
                    fetch_filter(group);
                }
            };
            block.visit(items.len(), size_of_val(groups), fetch, #[inline(always)] |origin, group, key| {
                if !AT_HOME && group >= groups.len() {
                    progress.leave(key, items[origin]);
                    return 1;
                }
                if marks {
                    filters[group] |= filter::bits(key);
                }
                let step = E::apply(simd, &mut groups[group], key, items[origin]);
                count += usize::from(step.counts);
                step.verdict
            });
            progress.count += count;
            block.keep_unsettled(simd, |_, _| true);
        });
    }

    /// Edits a block whose homes count from `first`.
    fn edit_block<E: Edit<V>>(
        &mut self,
        shape: Shape<impl Hash, impl Probe>,
        block: &mut Block<K>,
        items: &[E::Item],
        progress: &mut Progress<K, E::Item>,
    ) {
        self.probe::<E, true>(block, items, progress);
        for _ in 1..shape.groups.min(ROUNDS) {
            if block.len == 0 {
                return;
            }
            block.advance(shape, self.first);
            self.probe::<E, false>(block, items, progress);
        }
        block.visit(items.len(), 0, drop, |origin, _, key| {
            progress.leave(key, items[origin]);
            1
        });
    }

    /// Edits the keys whose homes are in this part, gathering them into full blocks.
    fn edit_own_keys<E: Edit<V>>(
        mut self,
        shape: Shape<impl Hash, impl Probe>,
        keys: &[K],
        items: &[E::Item],
    ) -> Progress<K, E::Item> {
        const SCAN: usize = BLOCK / 8;
        let (mut scanned, mut own) = (Block::new(), Block::new());
        let (mut own_items, mut progress) = ([items[0]; BLOCK], Progress::new());
        let homes = self.first..=self.first + (self.groups.len() - 1) as u32;
        for (keys, items) in keys.chunks(SCAN).zip(items.chunks(SCAN)) {
            if own.len + SCAN > BLOCK {
                self.edit_block::<E>(shape, &mut own, &own_items, &mut progress);
                own.clear();
            }
            scanned.locate(shape, keys);
            own.take_within(&mut own_items, &scanned, items, homes.clone());
        }
        self.edit_block::<E>(shape, &mut own, &own_items, &mut progress);
        progress
    }

    /// Applies the edit to all but a few keys, which the caller must finish one by one. The part must
    /// be the whole table.
    pub fn edit_all<E: Edit<V>>(
        mut self,
        shape: Shape<impl Hash, impl Probe>,
        threads: usize,
        keys: &[K],
        items: &[E::Item],
    ) -> Progress<K, E::Item> {
        if threads == 1 {
            let (mut block, mut progress) = (Block::new(), Progress::new());
            for (keys, items) in keys.chunks(BLOCK).zip(items.chunks(BLOCK)) {
                block.locate(shape, keys);
                self.edit_block::<E>(shape, &mut block, items, &mut progress);
            }
            return progress;
        }
        let share = self.groups.len().div_ceil(threads);
        let mut filters = self.filters.chunks_mut(share);
        let parts = self.groups.chunks_mut(share).enumerate().map(|(part, groups)| Part {
            groups,
            filters: filters.next().unwrap_or_default(),
            first: (part * share) as u32,
        });
        let shared = (parts.collect::<Vec<_>>().into_par_iter())
            .map(|part| part.edit_own_keys::<E>(shape, keys, items))
            .reduce(Progress::new, Progress::merge);
        let rest = self.edit_all::<E>(shape, 1, &shared.keys, &shared.items);
        Progress { count: shared.count + rest.count, ..rest }
    }
}
