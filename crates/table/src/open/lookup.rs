//! Batched queries.

use std::hint::select_unpredictable;

use fearless_simd::{Level, Simd, dispatch};

use super::block::{BLOCK, Block, Pending, with_baseline};
use super::group::Group;
use super::shape::Shape;
use super::{Hash, Probe, Storage};
use crate::Word;

/// What a query writes.
pub trait Answer<V>: Copy {
    type Result;

    /// `value` means nothing unless `found`.
    fn of(self, found: bool, value: V) -> Self::Result;
}

#[derive(Clone, Copy)]
pub struct ValueOr<V>(pub V);

impl<V: Word> Answer<V> for ValueOr<V> {
    type Result = V;

    #[inline(always)]
    fn of(self, found: bool, value: V) -> V {
        select_unpredictable(found, value, self.0)
    }
}

#[derive(Clone, Copy)]
pub struct Presence;

impl<V> Answer<V> for Presence {
    type Result = bool;

    #[inline(always)]
    fn of(self, found: bool, _value: V) -> bool {
        found
    }
}

/// Writes what `group` says of `key`, and returns whether the key may be further on.
#[inline(always)]
fn query<K: Word, V: Word, S: Storage, A: Answer<V>>(
    simd: impl Simd,
    group: &Group<K, V, S>,
    key: K,
    answer: A,
    result: &mut A::Result,
) -> bool {
    let matches = group.matches(simd, key);
    *result = answer.of(matches != 0, group.value(matches.trailing_zeros()));
    (matches == 0) & group.is_full()
}

/// Queries each key's home, lists the keys that must go on, and returns their number.
#[inline(never)]
fn query_homes<K: Word, V: Word, S: Storage, A: Answer<V>>(
    groups: &[Group<K, V, S>],
    block: &Block<K>,
    answer: A,
    results: &mut [A::Result],
    pending: &mut [u16; BLOCK],
) -> usize {
    dispatch!(Level::new(), simd => {
        let (groups, answer, results) = (groups, answer, &mut results[..block.len.min(BLOCK)]);
        let mut count = 0;
        block.for_each(groups, #[inline(always)] |index, home, key| {
            pending[count % BLOCK] = index as u16;
            count += usize::from(query(simd, &groups[home], key, answer, &mut results[index]));
        });
        count
    })
}

pub fn query_all<K: Word, V: Word, S: Storage, A: Answer<V>>(
    shape: Shape<impl Hash, impl Probe>,
    groups: &[Group<K, V, S>],
    keys: &[K],
    answer: A,
    results: &mut [A::Result],
) {
    let (mut block, mut pending) = (Block::new(), Pending::new());
    for (keys, results) in keys.chunks(BLOCK).zip(results.chunks_mut(BLOCK)) {
        block.locate(shape, &keys[..results.len().min(keys.len())]);
        let unsettled = query_homes(groups, &block, answer, results, &mut pending.indices);
        pending.start(unsettled, &block, 0);
        for _ in 1..shape.groups {
            if pending.len == 0 {
                break;
            }
            pending.round(
                &shape,
                &block,
                (groups.as_ptr(), 0),
                #[inline(always)]
                |index, group| {
                    let (group, key, result) =
                        (&groups[group], block.keys[index], &mut results[index]);
                    with_baseline!(simd => query(simd, group, key, answer, result))
                },
            );
        }
    }
}
