//! Untyped memory in any space, with the few operations that the rest is written over.

use std::ops::Range;

use super::host_memory::HostMemory;
use super::{Adopt, Registry, Space};
use crate::{Error, HostBuffer, Result};

pub(super) enum Storage {
    Host(HostMemory),
    #[cfg(feature = "opencl")]
    Device(hashmesh_device::Buffer<u8>),
}

impl Registry {
    /// Allocates zeroed bytes that the ledger has admitted.
    pub(super) fn zeroed(&self, name: &str, space: Space, bytes: usize) -> Result<Storage> {
        if matches!(space, Space::Host | Space::Managed) {
            return Ok(Storage::Host(HostBuffer::<u8>::zeroed(bytes)?.into_memory()));
        }
        #[cfg(feature = "opencl")]
        if let Some(device) = &self.device {
            return super::device::zeroed(device, space, bytes);
        }
        Err(Error::unsuitable(
            name,
            format!("cannot be in {space} memory: the registry has no device"),
        ))
    }
}

impl Storage {
    pub(super) fn bytes(&self) -> usize {
        match self {
            Self::Host(memory) => memory.len(),
            #[cfg(feature = "opencl")]
            Self::Device(buffer) => buffer.len(),
        }
    }

    #[inline]
    pub(super) fn host(&self) -> Option<&HostMemory> {
        match self {
            Self::Host(memory) => Some(memory),
            #[cfg(feature = "opencl")]
            Self::Device(_) => None,
        }
    }

    #[inline]
    pub(super) fn host_mut(&mut self) -> Option<&mut HostMemory> {
        match self {
            Self::Host(memory) => Some(memory),
            #[cfg(feature = "opencl")]
            Self::Device(_) => None,
        }
    }

    pub(super) fn read(&self, start: usize, target: &mut [u8]) -> Result<()> {
        match self {
            Self::Host(memory) => target.copy_from_slice(&memory[start..][..target.len()]),
            #[cfg(feature = "opencl")]
            Self::Device(buffer) => buffer.read(start, target)?,
        }
        Ok(())
    }

    pub(super) fn write(&mut self, start: usize, source: &[u8]) -> Result<()> {
        match self {
            Self::Host(memory) => memory[start..][..source.len()].copy_from_slice(source),
            #[cfg(feature = "opencl")]
            Self::Device(buffer) => buffer.write(start, source)?,
        }
        Ok(())
    }

    pub(super) fn clear(&mut self, range: Range<usize>) -> Result<()> {
        match self {
            Self::Host(memory) => memory[range].fill(0),
            #[cfg(feature = "opencl")]
            Self::Device(buffer) => drop(buffer.fill_range(range, 0)?),
        }
        Ok(())
    }

    /// Copies the first `bytes` of `source`.
    pub(super) fn copy_from(&mut self, source: &Self, bytes: usize) -> Result<()> {
        match (self, source) {
            #[cfg(feature = "opencl")]
            (Self::Device(target), Self::Device(source)) => {
                drop(target.copy_from(0, source, 0..bytes)?)
            }
            // A buffer's own transfers would copy pinned memory to other pinned memory first.
            #[cfg(feature = "opencl")]
            (Self::Device(target), Self::Host(source)) if source.is_pinned() => {
                target.device().chain(|chain| chain.write(target, 0, &source[..bytes]))?;
            }
            #[cfg(feature = "opencl")]
            (Self::Host(target), Self::Device(source)) if target.is_pinned() => {
                source.device().chain(|chain| chain.read(source, 0, &mut target[..bytes]))?;
            }
            (Self::Host(target), source) => source.read(0, &mut target[..bytes])?,
            #[cfg(feature = "opencl")]
            (target, Self::Host(source)) => target.write(0, &source[..bytes])?,
        }
        Ok(())
    }
}
