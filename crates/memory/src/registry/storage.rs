//! Untyped memory in any space, with the few operations that the rest is written over.

use std::ops::Range;

use super::host_memory::HostMemory;
use super::{Adopt, Registry, Space};
use crate::{Error, HostBuffer, Result};

pub(super) enum Storage {
    Host(HostMemory),
}

impl Registry {
    /// Allocates zeroed bytes that the ledger has admitted.
    pub(super) fn zeroed(&self, name: &str, space: Space, bytes: usize) -> Result<Storage> {
        match space {
            Space::Host | Space::Managed => {
                Ok(Storage::Host(HostBuffer::<u8>::zeroed(bytes)?.into_memory()))
            }
            _ => Err(Error::unsuitable(name, format!("needs a device for {space} memory"))),
        }
    }
}

impl Storage {
    pub(super) fn bytes(&self) -> usize {
        match self {
            Self::Host(memory) => memory.len(),
        }
    }

    #[inline]
    pub(super) fn host(&self) -> Option<&HostMemory> {
        match self {
            Self::Host(memory) => Some(memory),
        }
    }

    #[inline]
    pub(super) fn host_mut(&mut self) -> Option<&mut HostMemory> {
        match self {
            Self::Host(memory) => Some(memory),
        }
    }

    pub(super) fn read(&self, start: usize, target: &mut [u8]) -> Result<()> {
        match self {
            Self::Host(memory) => target.copy_from_slice(&memory[start..][..target.len()]),
        }
        Ok(())
    }

    pub(super) fn write(&mut self, start: usize, source: &[u8]) -> Result<()> {
        match self {
            Self::Host(memory) => memory[start..][..source.len()].copy_from_slice(source),
        }
        Ok(())
    }

    pub(super) fn clear(&mut self, range: Range<usize>) -> Result<()> {
        match self {
            Self::Host(memory) => memory[range].fill(0),
        }
        Ok(())
    }

    /// Copies the first `bytes` of `source`.
    pub(super) fn copy_from(&mut self, source: &Self, bytes: usize) -> Result<()> {
        match source {
            Self::Host(memory) => self.write(0, &memory[..bytes]),
        }
    }
}
