//! The OpenCL C 1.2 sources of hashmesh, embedded so that packaged and vendored builds find them.

pub mod capi;
pub mod memory;
pub mod neighbors;
pub mod table;
