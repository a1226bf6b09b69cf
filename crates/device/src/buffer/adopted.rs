//! Buffers that other OpenCL code made.

use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::ops::Range;

use bytemuck::Pod;
use opencl3::memory::{CL_MEM_OBJECT_BUFFER, CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY, ClMem};

use super::{Buffer, RawBuffer};
use crate::error::failed_to;
use crate::{Device, Error, Result};

/// Kernels access rows as vectors of this many bytes, and a CPU device uses host memory in place.
const HOST_ALIGNMENT: usize = 16;

/// The start of the caller's own `cl_mem`, with what it takes to use it soundly.
#[derive(Debug)]
#[non_exhaustive]
pub struct Adopted<T> {
    /// Holds a reference to the `cl_mem`.
    pub buffer: Buffer<T>,
    /// Whether kernels may read it.
    pub is_readable: bool,
    /// Whether kernels may write it.
    pub is_writable: bool,
    /// Names the memory that it is part of: 0 for the host's, or else a whole buffer.
    pub memory: usize,
    /// Its bytes in that memory. Two buffers overlap if these do, in the same memory.
    pub bytes: Range<usize>,
}

impl Device {
    /// Takes the first `len` elements of a `cl_mem` of this device's context, without a copy.
    ///
    /// A buffer that is too short gives [`Error::OutOfBounds`].
    ///
    /// # Safety
    ///
    /// `memory` must be a live `cl_mem`. While the result lives, nothing else may write those
    /// elements, and it must be used only as its flags allow.
    pub unsafe fn adopt_buffer<T: Pod>(
        &self,
        memory: *mut c_void,
        len: usize,
    ) -> Result<Adopted<T>> {
        const { assert!(size_of::<T>() > 0) };
        let (raw, failed) =
            (ManuallyDrop::new(RawBuffer::new(memory)), failed_to("adopt a buffer"));
        if raw.mem_type().map_err(&failed)? != CL_MEM_OBJECT_BUFFER {
            return Err(Error::Unsuitable("the memory object is not a buffer"));
        }
        if raw.context().map_err(&failed)? != self.opened.context.get() {
            return Err(Error::Unsuitable("the buffer is of another context than the queue"));
        }
        let room = raw.size().map_err(&failed)? / size_of::<T>();
        if room < len {
            return Err(Error::OutOfBounds { start: 0, end: len, len: room });
        }
        let (flags, (whole, start)) = (raw.flags().map_err(&failed)?, place(&raw).map_err(failed)?);
        if whole == 0 && !start.is_multiple_of(HOST_ALIGNMENT) {
            return Err(Error::Unsuitable("the buffer's host memory is not aligned to 16 bytes"));
        }
        Ok(Adopted {
            // SAFETY: the handle is live, and its kind, context and size are checked above.
            buffer: unsafe { Buffer::retain(self, memory, len) }?,
            is_readable: flags & CL_MEM_WRITE_ONLY == 0,
            is_writable: flags & CL_MEM_READ_ONLY == 0,
            memory: whole,
            bytes: start..start + len * size_of::<T>(),
        })
    }
}

/// The memory that a buffer or sub-buffer is part of, and its first byte there.
fn place(raw: &RawBuffer) -> opencl3::Result<(usize, usize)> {
    let (host, whole) = (raw.host_ptr()? as usize, raw.associated_memobject()?);
    Ok(match host {
        0 if whole.is_null() => (raw.get().addr(), 0),
        0 => (whole.addr(), raw.offset()?),
        _ => (0, host),
    })
}
