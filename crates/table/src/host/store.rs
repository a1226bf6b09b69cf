use std::sync::{Mutex, PoisonError};

use crate::error::same_length;
use crate::{Inserted, OnDuplicate, Result, Word};

/// The host side of a [`Kind`](crate::Kind), which a [`Table`](crate::Table) wraps.
///
/// The batch methods have defaults built on the single-key ones; a kind overrides them to be
/// faster. `Table` passes them slices of equal length. Those that end in `_chunk` must stay on the
/// calling thread, and those that end in `_all` may use rayon.
pub trait HostStore<K: Word, V: Word>: Send + Sync {
    /// The number of entries.
    fn len(&self) -> usize;

    /// Whether there are no entries.
    fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The memory held.
    fn bytes(&self) -> usize;

    /// Removes every entry and keeps the memory.
    fn clear(&mut self);

    /// The value of `key`.
    fn get(&self, key: K) -> Option<V>;

    /// Stores one pair. An error must leave the entries as they were.
    fn insert(&mut self, key: K, value: V, on_duplicate: OnDuplicate) -> Result<Inserted>;

    /// Removes `key`, and returns its value.
    fn remove(&mut self, key: K) -> Option<V>;

    /// Every entry, in any order.
    fn iter(&self) -> Box<dyn Iterator<Item = (K, V)> + '_>;

    /// How many probes a query for `key` takes, if the kind can tell.
    fn probes(&self, _key: K) -> Option<u32> {
        None
    }

    /// Writes each key's value, or `absent`.
    fn get_chunk(&self, keys: &[K], absent: V, values: &mut [V]) {
        for (&key, value) in keys.iter().zip(values) {
            *value = self.get(key).unwrap_or(absent);
        }
    }

    /// Writes whether each key is stored.
    fn contains_chunk(&self, keys: &[K], found: &mut [bool]) {
        for (&key, found) in keys.iter().zip(found) {
            *found = self.get(key).is_some();
        }
    }

    /// Stores the pairs as if in order, and returns how many keys were new.
    fn insert_chunk(
        &mut self,
        keys: &[K],
        values: &[V],
        on_duplicate: OnDuplicate,
    ) -> Result<usize> {
        let mut new = 0;
        for (&key, &value) in keys.iter().zip(values) {
            new += usize::from(self.insert(key, value, on_duplicate)? == Inserted::New);
        }
        Ok(new)
    }

    /// Does what [`insert_chunk`](Self::insert_chunk) does.
    fn insert_all(&mut self, keys: &[K], values: &[V], on_duplicate: OnDuplicate) -> Result<usize> {
        self.insert_chunk(keys, values, on_duplicate)
    }

    /// Removes the keys, and returns how many entries that removed.
    fn remove_all(&mut self, keys: &[K]) -> usize {
        keys.iter().filter_map(|&key| self.remove(key)).count()
    }

    /// A handle for threads to write through. The default lets in one at a time.
    fn writer(&mut self) -> Result<Box<dyn Writer<K, V> + '_>> {
        Ok(Box::new(Locked::new(self)))
    }
}

/// Inserts into one table from many threads at once. [`Table::writer`](crate::Table::writer) makes it.
pub trait Writer<K, V>: Sync {
    /// Stores the pairs on the calling thread, replacing old values. A key that several threads
    /// write ends with one of their values. Chunks of 1,000 pairs or more are the fastest.
    fn write(&self, keys: &[K], values: &[V]) -> Result<()>;
}

/// A writer that takes turns.
pub(crate) struct Locked<'a, S: ?Sized>(Mutex<&'a mut S>);

impl<'a, S: ?Sized> Locked<'a, S> {
    pub fn new(store: &'a mut S) -> Self {
        Self(Mutex::new(store))
    }
}

impl<K: Word, V: Word, S: HostStore<K, V> + ?Sized> Writer<K, V> for Locked<'_, S> {
    fn write(&self, keys: &[K], values: &[V]) -> Result<()> {
        same_length(keys.len(), values.len())?;
        let mut store = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        store.insert_chunk(keys, values, OnDuplicate::Replace).map(drop)
    }
}
