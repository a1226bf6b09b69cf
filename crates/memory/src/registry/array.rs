//! One array, with its element type erased so that arrays of any type can be treated alike.

use std::any::{TypeId, type_name};

use bytemuck::Pod;

use crate::HostBuffer;

pub trait Storage: Send + Sync {
    /// Every byte that an element may occupy, aligned for the element type.
    fn as_bytes(&self) -> &[u8];
    fn as_bytes_mut(&mut self) -> &mut [u8];
}

/// An owner of elements that a [`Registry`](super::Registry) takes over without copying them.
pub trait Adopt<T> {
    #[doc(hidden)]
    fn into_storage(self) -> (usize, Box<dyn Storage>);
}

impl<T: Pod + Send + Sync> Storage for HostBuffer<T> {
    fn as_bytes(&self) -> &[u8] {
        bytemuck::cast_slice(self)
    }

    fn as_bytes_mut(&mut self) -> &mut [u8] {
        bytemuck::cast_slice_mut(self)
    }
}

impl<T: Pod + Send + Sync> Storage for Vec<T> {
    fn as_bytes(&self) -> &[u8] {
        bytemuck::cast_slice(self)
    }

    fn as_bytes_mut(&mut self) -> &mut [u8] {
        bytemuck::cast_slice_mut(self)
    }
}

impl<T: Pod + Send + Sync> Adopt<T> for HostBuffer<T> {
    fn into_storage(self) -> (usize, Box<dyn Storage>) {
        (self.len(), Box::new(self))
    }
}

impl<T: Pod + Send + Sync> Adopt<T> for Vec<T> {
    fn into_storage(mut self) -> (usize, Box<dyn Storage>) {
        // The spare capacity is memory held too: it counts, and the array can grow into it.
        let len = self.len();
        self.resize(self.capacity(), T::zeroed());
        (len, Box::new(self))
    }
}

#[derive(Clone, Copy)]
pub(super) struct Element {
    pub(super) id: TypeId,
    pub(super) name: &'static str,
    pub(super) size: usize,
}

impl Element {
    pub(super) fn of<T: Pod>() -> Self {
        // Growth moves the elements to a `HostBuffer<u8>`, which starts on a cache line.
        const { assert!(size_of::<T>() > 0 && align_of::<T>() <= 64) };
        Self { id: TypeId::of::<T>(), name: type_name::<T>(), size: size_of::<T>() }
    }
}

/// `len` never exceeds the capacity.
pub(super) struct Array {
    /// Unique in the process, so that no handle ever reaches another array.
    pub(super) id: u64,
    pub(super) name: String,
    pub(super) element: Element,
    pub(super) len: usize,
    pub(super) storage: Box<dyn Storage>,
}

impl Array {
    pub(super) fn bytes(&self) -> usize {
        self.storage.as_bytes().len()
    }

    pub(super) fn capacity(&self) -> usize {
        self.bytes() / self.element.size
    }

    #[inline]
    pub(super) fn values<T: Pod>(&self) -> &[T] {
        &bytemuck::cast_slice(self.storage.as_bytes())[..self.len]
    }

    #[inline]
    pub(super) fn values_mut<T: Pod>(&mut self) -> &mut [T] {
        &mut bytemuck::cast_slice_mut(self.storage.as_bytes_mut())[..self.len]
    }
}
