use std::any::Any;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

use bytemuck::Pod;

use super::Space;
use crate::HostBuffer;

/// The bytes of an owner of any type. Their address is kept, so that access needs no dynamic call.
pub struct HostMemory {
    bytes: NonNull<[u8]>,
    owner: Box<dyn Any + Send + Sync>,
}

// SAFETY: `bytes` is plain data that `owner` owns, and is lent only by the rules of `&` and `&mut`.
unsafe impl Send for HostMemory {}
// SAFETY: as for `Send`.
unsafe impl Sync for HostMemory {}

impl HostMemory {
    /// # Safety
    ///
    /// The owner's elements must stay where they are when the owner moves.
    pub(super) unsafe fn new<T: Pod>(
        mut owner: impl DerefMut<Target = [T]> + Any + Send + Sync,
    ) -> Self {
        let bytes = NonNull::from(bytemuck::cast_slice_mut(&mut owner));
        Self { bytes, owner: Box::new(owner) }
    }

    #[cfg(feature = "opencl")]
    pub(super) fn is_pinned(&self) -> bool {
        self.owner.is::<hashmesh_device::Pinned<u8>>()
    }

    /// The `Vec` that was adopted, if it still is the owner.
    pub(super) fn adopted<T: Pod>(&mut self) -> Option<Vec<T>> {
        let values = std::mem::take(self.owner.downcast_mut()?);
        self.bytes = NonNull::from(&mut []);
        Some(values)
    }
}

impl Deref for HostMemory {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        // SAFETY: `owner` keeps the bytes alive, and nothing else reaches them.
        unsafe { self.bytes.as_ref() }
    }
}

impl DerefMut for HostMemory {
    #[inline]
    fn deref_mut(&mut self) -> &mut [u8] {
        // SAFETY: as for `deref`.
        unsafe { self.bytes.as_mut() }
    }
}

/// An owner of elements that a [`Registry`](super::Registry) takes over without copying them.
pub trait Adopt<T>: Deref<Target = [T]> {
    #[doc(hidden)]
    fn space(&self) -> Space;
    #[doc(hidden)]
    fn into_memory(self) -> HostMemory;
}

impl<T: Pod + Send + Sync> Adopt<T> for HostBuffer<T> {
    fn space(&self) -> Space {
        Space::Host
    }

    fn into_memory(self) -> HostMemory {
        // SAFETY: the elements are on the heap or in a mapping.
        unsafe { HostMemory::new(self) }
    }
}

impl<T: Pod + Send + Sync> Adopt<T> for Vec<T> {
    fn space(&self) -> Space {
        Space::Managed
    }

    fn into_memory(mut self) -> HostMemory {
        // The spare capacity is memory held too: it counts, and the array can grow into it.
        self.resize(self.capacity(), T::zeroed());
        // SAFETY: the elements are on the heap.
        unsafe { HostMemory::new(self) }
    }
}
