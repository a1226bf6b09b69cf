use std::fmt;

use super::threads::split_queries;
use crate::error::same_length;
use crate::kind::NamedKind;
use crate::{
    Counts, HostStore, Inserted, OnDuplicate, ProbeStats, Result, Spec, Widths, Word, Writer,
};

/// A table in host memory, of any kind. [`Factory::host`](crate::Factory::host) makes it.
///
/// A batch has the result of its pairs taken in order, on any number of threads: of a repeated
/// key's values, `insert_all` leaves the last and `insert_all_if_absent` the first. A batch that
/// fails has stored some of its pairs, and every key from before is still there.
pub struct Table<K, V> {
    pub(crate) kind: NamedKind,
    spec: Spec,
    store: Box<dyn HostStore<K, V>>,
}

impl<K: Word, V: Word> Table<K, V> {
    pub(crate) fn new(kind: NamedKind, spec: Spec) -> Result<Self> {
        Ok(Self { store: kind.host(&spec)?, kind, spec })
    }

    /// The name of the kind. For `auto` it is the kind that was chosen.
    pub fn kind(&self) -> &str {
        &self.kind.name
    }

    /// What the table is sized for.
    pub fn spec(&self) -> &Spec {
        &self.spec
    }

    /// The number of entries. After a [`writer`](Self::writer), `perfect` and `sentinel` tables
    /// count them by a scan.
    pub fn len(&self) -> usize {
        self.store.len()
    }

    /// Whether there are no entries.
    pub fn is_empty(&self) -> bool {
        self.store.is_empty()
    }

    /// The memory held.
    pub fn bytes(&self) -> usize {
        self.store.bytes()
    }

    /// Removes every entry and keeps the memory.
    pub fn clear(&mut self) {
        self.store.clear();
    }

    /// The value of `key`.
    #[inline]
    pub fn get(&self, key: K) -> Option<V> {
        self.store.get(key)
    }

    /// Whether `key` is stored.
    #[inline]
    pub fn contains(&self, key: K) -> bool {
        self.get(key).is_some()
    }

    /// Stores a pair, replacing the key's old value.
    #[inline]
    pub fn insert(&mut self, key: K, value: V) -> Result<Inserted> {
        self.store.insert(key, value, OnDuplicate::Replace)
    }

    /// Stores a pair unless its key is there.
    #[inline]
    pub fn insert_if_absent(&mut self, key: K, value: V) -> Result<Inserted> {
        self.store.insert(key, value, OnDuplicate::Keep)
    }

    /// Removes `key`, and returns its value.
    #[inline]
    pub fn remove(&mut self, key: K) -> Option<V> {
        self.store.remove(key)
    }

    /// Every entry, in no particular order.
    pub fn iter(&self) -> impl Iterator<Item = (K, V)> + '_ {
        self.store.iter()
    }

    /// Every key, and the values in the same order.
    pub fn entries(&self) -> (Vec<K>, Vec<V>) {
        self.iter().unzip()
    }

    /// Writes each key's value to `values`, or `absent` for a key that is not stored.
    pub fn get_all(&self, keys: &[K], absent: V, values: &mut [V]) -> Result<()> {
        same_length(keys.len(), values.len())?;
        split_queries(keys, values, |keys, values| self.store.get_chunk(keys, absent, values));
        Ok(())
    }

    /// Does what [`get_all`](Self::get_all) does, on the calling thread alone.
    pub fn get_chunk(&self, keys: &[K], absent: V, values: &mut [V]) -> Result<()> {
        same_length(keys.len(), values.len())?;
        self.store.get_chunk(keys, absent, values);
        Ok(())
    }

    /// Writes to `found` whether each key is stored.
    pub fn contains_all(&self, keys: &[K], found: &mut [bool]) -> Result<()> {
        same_length(keys.len(), found.len())?;
        split_queries(keys, found, |keys, found| self.store.contains_chunk(keys, found));
        Ok(())
    }

    /// Stores the pairs, replacing old values.
    pub fn insert_all(&mut self, keys: &[K], values: &[V]) -> Result<Counts> {
        self.insert_batch(keys, values, OnDuplicate::Replace)
    }

    /// Stores the pairs whose keys are not there.
    pub fn insert_all_if_absent(&mut self, keys: &[K], values: &[V]) -> Result<Counts> {
        self.insert_batch(keys, values, OnDuplicate::Keep)
    }

    fn insert_batch(
        &mut self,
        keys: &[K],
        values: &[V],
        on_duplicate: OnDuplicate,
    ) -> Result<Counts> {
        same_length(keys.len(), values.len())?;
        Ok(Counts::of(self.store.insert_all(keys, values, on_duplicate)?, keys.len()))
    }

    /// Removes the keys, and returns how many entries that removed.
    pub fn remove_all(&mut self, keys: &[K]) -> usize {
        self.store.remove_all(keys)
    }

    /// A handle through which the caller's own threads insert chunks at the same time.
    ///
    /// Call it inside the rayon pool that will write: in a pool of one thread it skips atomics.
    pub fn writer(&mut self) -> Result<Box<dyn Writer<K, V> + '_>> {
        self.store.writer()
    }

    /// Makes room for `additional` more entries at the spec's load. An error changes nothing.
    pub fn reserve(&mut self, additional: usize) -> Result<()> {
        let Some(spec) = self.spec.grown_to(self.len().saturating_add(additional)) else {
            return Ok(());
        };
        let bytes = |spec| self.kind.host_bytes(spec, Widths::of::<K, V>());
        if bytes(&spec)? != bytes(&self.spec)? {
            let (keys, values) = self.entries();
            let mut store = self.kind.host(&spec)?;
            store.insert_all(&keys, &values, OnDuplicate::Replace)?;
            self.store = store;
        }
        self.spec = spec;
        Ok(())
    }

    /// Collision statistics for the stored entries and for `queries`, if the kind has them.
    pub fn probe_stats(&self, queries: &[K]) -> Option<ProbeStats> {
        let mut stats = ProbeStats::default();
        for (key, _) in self.iter() {
            stats.writes.record(self.store.probes(key)?);
        }
        for &key in queries {
            stats.record_query(self.contains(key), self.store.probes(key)?);
        }
        Some(stats)
    }
}

impl<K: Word, V: Word> fmt::Debug for Table<K, V> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Table")
            .field("kind", &self.kind())
            .field("spec", &self.spec)
            .finish()
    }
}
