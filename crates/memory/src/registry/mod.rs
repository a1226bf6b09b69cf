mod array;
mod borrows;
mod handle;
mod report;

use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicU64, Ordering};

pub use array::Adopt;
use array::{Array, Element};
pub use borrows::Borrows;
use bytemuck::Pod;
pub use handle::Handle;
pub use report::{ArrayReport, Report};

use crate::{Error, HostBuffer, Result};

/// Named arrays of any plain type, with their memory accounted for.
///
/// A call that fails leaves the registry as it was.
#[derive(Default)]
pub struct Registry {
    slots: Vec<Option<Array>>,
    free_slots: Vec<usize>,
    names: BTreeMap<String, usize>,
    budget: Option<u64>,
    bytes: u64,
    peak_bytes: u64,
}

impl Registry {
    /// An empty registry without a budget.
    pub fn new() -> Self {
        Self::default()
    }

    /// An empty registry that never holds more than `budget` bytes, even while an array moves.
    pub fn with_budget(budget: u64) -> Self {
        Self { budget: Some(budget), ..Self::default() }
    }

    /// Adds an array of `len` zeros.
    pub fn allocate<T: Pod + Send + Sync>(&mut self, name: &str, len: usize) -> Result<Handle<T>> {
        self.check_unused(name)?;
        self.admit(name, len as u128 * size_of::<T>() as u128)?;
        self.adopt(name, HostBuffer::zeroed(len)?)
    }

    /// Adds a `Vec` or a [`HostBuffer`] as an array, without copying it.
    pub fn adopt<T: Pod>(&mut self, name: &str, values: impl Adopt<T>) -> Result<Handle<T>> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        self.check_unused(name)?;
        let (id, (len, storage)) = (NEXT_ID.fetch_add(1, Ordering::Relaxed), values.into_storage());
        let array = Array { id, name: name.to_owned(), element: Element::of::<T>(), len, storage };
        self.admit(name, array.bytes() as u128)?;
        self.account(array.bytes(), 0);
        let slot = self.free_slots.pop().unwrap_or_else(|| {
            self.slots.push(None);
            self.slots.len() - 1
        });
        self.slots[slot] = Some(array);
        self.names.insert(name.to_owned(), slot);
        Ok(Handle { slot, id, element: PhantomData })
    }

    /// The handle of the array called `name`, which must hold `T`.
    pub fn find<T: Pod>(&self, name: &str) -> Result<Handle<T>> {
        let (slot, array) = self.named(name)?;
        let (holds, wanted) = (array.element, Element::of::<T>());
        if holds.id != wanted.id {
            let name = name.to_owned();
            return Err(Error::WrongType { name, holds: holds.name, wanted: wanted.name });
        }
        Ok(Handle { slot, id: array.id, element: PhantomData })
    }

    /// Borrows an array.
    #[inline]
    pub fn get<T: Pod>(&self, handle: Handle<T>) -> Result<&[T]> {
        self.array(handle).map(Array::values)
    }

    /// Borrows an array mutably. For several at once, see [`borrows`](Self::borrows).
    #[inline]
    pub fn get_mut<T: Pod>(&mut self, handle: Handle<T>) -> Result<&mut [T]> {
        self.array_mut(handle).map(Array::values_mut)
    }

    /// Sets an array's length, keeping its data and its capacity. New elements are zero.
    ///
    /// Past its capacity an array grows by half, or by what the budget leaves.
    pub fn resize<T: Pod>(&mut self, handle: Handle<T>, len: usize) -> Result<()> {
        let array = self.array(handle)?;
        let (old_len, capacity) = (array.len, array.capacity());
        if len > capacity {
            let room = self.budget.map_or(u64::MAX, |budget| budget - self.bytes);
            let grown = (capacity as u64 * 3 / 2).min(room / size_of::<T>() as u64);
            self.set_capacity(handle, len.max(grown as usize))?;
        }
        let array = self.array_mut(handle)?;
        array.len = len;
        // A new allocation is zero already, and is better left untouched.
        if (old_len..=capacity).contains(&len) {
            array.values_mut::<T>()[old_len..].fill(T::zeroed());
        }
        Ok(())
    }

    /// Sets an array's capacity, to no less than its length.
    pub fn set_capacity<T: Pod>(&mut self, handle: Handle<T>, capacity: usize) -> Result<()> {
        let array = self.array(handle)?;
        let (capacity, old_bytes) = (capacity.max(array.len), array.bytes());
        if capacity == array.capacity() {
            return Ok(());
        }
        let bytes = self.admit(&array.name, capacity as u128 * size_of::<T>() as u128)?;
        let mut storage = HostBuffer::<u8>::zeroed(bytes)?;
        let used: &[u8] = bytemuck::cast_slice(array.values::<T>());
        storage[..used.len()].copy_from_slice(used);
        self.array_mut(handle)?.storage = Box::new(storage);
        self.account(bytes, old_bytes);
        Ok(())
    }

    /// Gives an array another name.
    pub fn rename(&mut self, name: &str, new_name: &str) -> Result<()> {
        let (slot, _) = self.named(name)?;
        self.check_unused(new_name)?;
        self.names.remove(name);
        self.names.insert(new_name.to_owned(), slot);
        self.slots[slot].iter_mut().for_each(|array| new_name.clone_into(&mut array.name));
        Ok(())
    }

    /// Deletes an array. Its handles become errors.
    pub fn remove(&mut self, name: &str) -> Result<()> {
        let (slot, array) = self.named(name)?;
        self.account(0, array.bytes());
        self.names.remove(name);
        self.slots[slot] = None;
        self.free_slots.push(slot);
        Ok(())
    }

    fn named(&self, name: &str) -> Result<(usize, &Array)> {
        let found = self.names.get(name).and_then(|&slot| Some((slot, self.slots[slot].as_ref()?)));
        found.ok_or_else(|| Error::UnknownName(name.to_owned()))
    }

    #[inline]
    fn array<T>(&self, handle: Handle<T>) -> Result<&Array> {
        let array = self.slots.get(handle.slot).and_then(Option::as_ref);
        array.filter(|array| array.id == handle.id).ok_or(Error::StaleHandle)
    }

    #[inline]
    fn array_mut<T>(&mut self, handle: Handle<T>) -> Result<&mut Array> {
        self.array(handle)?;
        self.slots[handle.slot].as_mut().ok_or(Error::StaleHandle)
    }

    fn check_unused(&self, name: &str) -> Result<()> {
        if self.names.contains_key(name) {
            return Err(Error::DuplicateName(name.to_owned()));
        }
        Ok(())
    }

    /// Refuses `extra` more bytes if they overflow or break the budget.
    fn admit(&self, name: &str, extra: u128) -> Result<usize> {
        let bytes = u128::from(self.bytes) + extra;
        if let Some(budget) = self.budget.filter(|&budget| bytes > budget.into()) {
            return Err(Error::OverBudget { name: name.to_owned(), bytes, budget });
        }
        usize::try_from(extra).map_err(|_| Error::OutOfMemory { bytes: extra })
    }

    fn account(&mut self, allocated: usize, then_freed: usize) {
        self.bytes += allocated as u64;
        self.peak_bytes = self.peak_bytes.max(self.bytes);
        self.bytes -= then_freed as u64;
    }
}
