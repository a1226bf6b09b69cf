//! Where keys go in a table, apart from its memory.
//!
//! In a slot, key 0 means empty and the all-ones key means removed. So that both are still
//! ordinary data, each has a spare group after the others, where it is stored as key 1.

use std::marker::PhantomData;

use super::{Cursor, Hash, Probe};
use crate::{Error, Result, Spec, Word};

pub const SPARE_GROUPS: u32 = 2;

#[derive(Clone, Copy)]
pub struct Shape<H, P> {
    pub hash: H,
    /// Without the spare groups.
    pub groups: u32,
    probe: PhantomData<P>,
}

impl<H: Hash, P: Probe> Shape<H, P> {
    pub fn new(spec: &Spec, slots_per_group: usize) -> Result<Self> {
        spec.check()?;
        let addressable = |groups: u128| match u32::try_from(groups) {
            Ok(groups) if groups <= u32::MAX - SPARE_GROUPS => Ok(groups),
            _ => Err(Error::TooManySlots { slots: spec.compact_slots() }),
        };
        let at_least = addressable(spec.compact_slots().div_ceil(slots_per_group as u128))?;
        let groups = addressable(P::groups(H::groups(at_least.into())).into())?;
        Ok(Self { hash: H::new(spec.seed, groups), groups, probe: PhantomData })
    }

    /// The first group to look in for `key`, and the key as it is stored there.
    #[inline(always)]
    pub fn locate<K: Word>(&self, key: K) -> (u32, K) {
        let home = self.hash.home(key.into(), self.groups);
        if is_marker(key) {
            (self.groups + (key.into() as u32 & 1), K::from(1))
        } else {
            (home, key)
        }
    }

    /// The home of a key that is stored as itself.
    #[inline(always)]
    pub fn ordinary_home(&self, key: impl Word) -> Option<u32> {
        (!is_marker(key)).then(|| self.hash.home(key.into(), self.groups))
    }

    /// The key that `stored` stands for in `group`.
    pub fn original<K: Word>(&self, group: usize, stored: K) -> K {
        match group.checked_sub(self.groups as usize) {
            None => stored,
            Some(0) => K::ZERO,
            Some(_) => K::MAX,
        }
    }

    #[inline(always)]
    pub fn next(&self, cursor: Cursor, key: impl Word) -> Cursor {
        P::next(cursor, key.into(), self.groups)
    }

    /// Calls `visit` on the groups from `home` on, until it gives a result or all are visited.
    #[inline(always)]
    pub fn walk<R>(
        &self,
        home: u32,
        key: impl Word,
        mut visit: impl FnMut(usize) -> Option<R>,
    ) -> Option<R> {
        let mut cursor = Cursor { group: home, step: 0 };
        for _ in 1..self.groups {
            if let Some(result) = visit(cursor.group as usize) {
                return Some(result);
            }
            cursor = self.next(cursor, key);
        }
        visit(cursor.group as usize)
    }
}

/// Whether `key` is 0 or all ones.
#[inline(always)]
pub fn is_marker<K: Word>(key: K) -> bool {
    K::truncate(key.into().wrapping_add(1)) <= K::from(1)
}

/// Whether to reclaim the slots of `removed` entries before `incoming` inserts.
///
/// It is so once they could outnumber the empty slots. That bounds their cost to queries, and
/// means that they never make an insert fail.
#[inline]
pub fn needs_rebuild(slots: u64, len: usize, removed: usize, incoming: usize) -> bool {
    removed > 0 && (len as u64 + 2 * removed as u64).saturating_add(incoming as u64) > slots
}
