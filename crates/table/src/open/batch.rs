//! Batched edits, in the whole table or in one thread's part of it.

use fearless_simd::{Level, dispatch};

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
    pub fn new() -> Self {
        Self { count: 0, keys: Vec::new(), items: Vec::new() }
    }

    #[cold]
    fn leave(&mut self, key: K, item: T) {
        self.keys.push(key);
        self.items.push(item);
    }

    pub fn merge(mut self, mut other: Self) -> Self {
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

    /// Edits up to a block of keys whose homes are in this part.
    pub fn edit_block<E: Edit<V>>(
        &mut self,
        shape: Shape<impl Hash, impl Probe>,
        block: &mut Block<K>,
        keys: &[K],
        items: &[E::Item],
        progress: &mut Progress<K, E::Item>,
    ) {
        block.locate_from(shape, keys, self.first);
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

    /// Edits keys whose homes are in this part.
    pub fn edit_each<E: Edit<V>>(
        &mut self,
        shape: Shape<impl Hash, impl Probe>,
        keys: &[K],
        items: &[E::Item],
    ) -> Progress<K, E::Item> {
        let (mut block, mut progress) = (Block::new(), Progress::new());
        for (keys, items) in keys.chunks(BLOCK).zip(items.chunks(BLOCK)) {
            self.edit_block::<E>(shape, &mut block, keys, items, &mut progress);
        }
        progress
    }
}
