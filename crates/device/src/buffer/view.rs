use std::marker::PhantomData;
use std::ops::Deref;

use bytemuck::Pod;

use super::Buffer;
use crate::{Arg, Result};

/// The start of a [`Buffer`], lent as a buffer of another length or element type.
#[derive(Debug)]
pub struct BufferView<'a, T> {
    buffer: Buffer<T>,
    lender: PhantomData<&'a ()>,
}

impl<T: Pod> Buffer<T> {
    /// Lends the first bytes as `len` elements of `U`, without a copy.
    pub fn view<U: Pod>(&self, len: usize) -> Result<BufferView<'_, U>> {
        const { assert!(size_of::<U>() > 0) };
        self.byte_range(0, len.saturating_mul(size_of::<U>()).div_ceil(size_of::<T>()))?;
        // SAFETY: the handle is this buffer's, and the length is checked above.
        let buffer = unsafe { Buffer::retain(&self.device, self.handle(), len) }?;
        Ok(BufferView { buffer, lender: PhantomData })
    }
}

impl<T> Deref for BufferView<'_, T> {
    type Target = Buffer<T>;

    fn deref(&self) -> &Buffer<T> {
        &self.buffer
    }
}

impl<'a, T: Pod> From<&'a BufferView<'_, T>> for Arg<'a> {
    fn from(view: &'a BufferView<'_, T>) -> Self {
        Self::from(&view.buffer)
    }
}
