//! Huge-page host buffers and a registry of named arrays.

mod error;
mod host_buffer;
mod prefetch;

pub use error::{Error, Result};
pub use host_buffer::HostBuffer;
pub use prefetch::prefetch;
