//! Borrows the arrays of one call, on the host or on a device.

use std::ops::Range;
use std::slice;

use bytemuck::Pod;
use hashmesh_device::{Adopted, Buffer, Device, Error};

use crate::ClMem;
use crate::arguments::{non_null, too_small};
use crate::status::{Failure, Result, bad};

/// The arrays taken so far. It lends no output that overlaps another array.
#[derive(Default)]
pub(crate) struct Arrays(Vec<Claim>);

struct Claim {
    name: &'static str,
    is_output: bool,
    /// As in [`Adopted`].
    memory: usize,
    bytes: Range<usize>,
}

/// The caller's buffer for a result.
pub(crate) struct DeviceOutput<T> {
    pub buffer: Buffer<T>,
    pub is_readable: bool,
}

impl Arrays {
    pub unsafe fn input<'a, T: Pod>(
        &mut self,
        name: &'static str,
        start: *const T,
        len: usize,
    ) -> Result<&'a [T]> {
        // SAFETY: the claim is aligned, fits in memory and overlaps no output; the crate's contract.
        Ok(unsafe { slice::from_raw_parts(self.claim_host(name, false, start, len)?, len) })
    }

    pub unsafe fn output<'a, T: Pod>(
        &mut self,
        name: &'static str,
        start: *mut T,
        len: usize,
    ) -> Result<&'a mut [T]> {
        // SAFETY: the claim is aligned, fits in memory and overlaps nothing; the crate's contract.
        Ok(unsafe { slice::from_raw_parts_mut(self.claim_host(name, true, start, len)?, len) })
    }

    /// A single result that the caller may decline with null. It has one element or none to fill.
    pub unsafe fn optional<'a, T: Pod>(
        &mut self,
        name: &'static str,
        place: *mut T,
    ) -> Result<&'a mut [T]> {
        // SAFETY: the crate's contract.
        unsafe { self.output(name, place, usize::from(!place.is_null())) }
    }

    pub unsafe fn input_cl<T: Pod>(
        &mut self,
        device: &Device,
        name: &'static str,
        memory: *mut ClMem,
        len: usize,
    ) -> Result<Buffer<T>> {
        // SAFETY: the crate's contract.
        Ok(unsafe { self.claim_device(device, name, false, memory, len) }?.buffer)
    }

    pub unsafe fn output_cl<T: Pod>(
        &mut self,
        device: &Device,
        name: &'static str,
        memory: *mut ClMem,
        len: usize,
    ) -> Result<DeviceOutput<T>> {
        // SAFETY: the crate's contract.
        unsafe { self.claim_device(device, name, true, memory, len) }
    }

    fn claim_host<T>(
        &mut self,
        name: &'static str,
        is_output: bool,
        start: *const T,
        len: usize,
    ) -> Result<*mut T> {
        if len == 0 {
            return Ok(std::ptr::dangling_mut());
        }
        let start = non_null(name, start)?.as_ptr();
        let size = len.checked_mul(size_of::<T>()).and_then(|size| isize::try_from(size).ok());
        let end = size.and_then(|size| start.addr().checked_add_signed(size));
        let end =
            end.ok_or_else(|| bad!("{name} cannot have {len} elements: that is too large"))?;
        self.claim(Claim { name, is_output, memory: 0, bytes: start.addr()..end })?;
        Ok(start)
    }

    unsafe fn claim_device<T: Pod>(
        &mut self,
        device: &Device,
        name: &'static str,
        is_output: bool,
        memory: *mut ClMem,
        len: usize,
    ) -> Result<DeviceOutput<T>> {
        if len == 0 {
            return Ok(DeviceOutput { buffer: device.buffer(0)?, is_readable: true });
        }
        // SAFETY: the crate's contract. The flags are checked below, or handed on.
        let adopted = unsafe { device.adopt_buffer(non_null(name, memory)?.as_ptr().cast(), len) };
        let Adopted { buffer, is_readable, is_writable, memory, bytes, .. } =
            adopted.map_err(|error| match error {
                Error::OutOfBounds { len: room, .. } => too_small(name, room, len),
                error => Failure { message: format!("{name}: {error}"), ..error.into() },
            })?;
        match is_output {
            true if !is_writable => return Err(bad!("{name} is an output, but is read-only")),
            false if !is_readable => return Err(bad!("{name} is an input, but is write-only")),
            _ => self.claim(Claim { name, is_output, memory, bytes })?,
        }
        Ok(DeviceOutput { buffer, is_readable })
    }

    fn claim(&mut self, new: Claim) -> Result {
        let clashes = |old: &&Claim| {
            (old.is_output || new.is_output)
                && old.memory == new.memory
                && old.bytes.start.max(new.bytes.start) < old.bytes.end.min(new.bytes.end)
        };
        if let Some(old) = self.0.iter().find(clashes) {
            return Err(bad!("{} overlaps {}", new.name, old.name));
        }
        self.0.push(new);
        Ok(())
    }
}
