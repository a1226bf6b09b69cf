//! One array, with its element type erased so that arrays of any type can be treated alike.

use std::sync::atomic::{AtomicU64, Ordering};

use bytemuck::Pod;

use super::spec::bytes_of;
use super::storage::Storage;
use super::{Element, Spec};
use crate::{Error, Result};

/// The elements of `spec.shape` take `used` bytes, at the start of `storage`.
pub(super) struct Array {
    /// Unique in the process, so that no handle ever reaches another array.
    pub(super) id: u64,
    pub(super) name: String,
    pub(super) element: Element,
    pub(super) spec: Spec,
    pub(super) used: usize,
    pub(super) storage: Storage,
}

impl Array {
    pub(super) fn new(name: &str, element: Element, spec: Spec, storage: Storage) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        let used = bytes_of(&spec.shape, element) as usize;
        Self { id, name: name.to_owned(), element, spec, used, storage }
    }

    pub(super) fn len(&self) -> usize {
        self.used / self.element.size()
    }

    pub(super) fn rows(&self) -> Result<usize> {
        let rows = self.spec.shape.first().copied();
        rows.ok_or_else(|| self.unsuitable("is a single value, and has no rows"))
    }

    /// The bytes that `rows` rows take.
    pub(super) fn bytes_for(&self, rows: usize) -> u128 {
        let row = bytes_of(self.spec.shape.get(1..).unwrap_or_default(), self.element);
        row.saturating_mul(rows as u128)
    }

    pub(super) fn check_type(&self, wanted: Element) -> Result<()> {
        if self.element != wanted {
            let (name, holds) = (self.name.clone(), self.element.name());
            return Err(Error::WrongType { name, holds, wanted: wanted.name() });
        }
        Ok(())
    }

    #[inline]
    pub(super) fn values<T: Pod>(&self) -> Result<&[T]> {
        let memory = self.storage.host().ok_or_else(|| Error::OnDevice(self.name.clone()))?;
        Ok(bytemuck::cast_slice(&memory[..self.used]))
    }

    #[inline]
    pub(super) fn values_mut<T: Pod>(&mut self) -> Result<&mut [T]> {
        let memory = self.storage.host_mut().ok_or_else(|| Error::OnDevice(self.name.clone()))?;
        Ok(bytemuck::cast_slice_mut(&mut memory[..self.used]))
    }

    pub(super) fn unsuitable(&self, problem: impl Into<String>) -> Error {
        Error::unsuitable(&self.name, problem)
    }
}
