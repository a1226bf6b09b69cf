//! Calls that go to the library that opencl3 loaded.
//!
//! opencl3's own commands always make an event, which a profiling queue takes microseconds to time.

use cl3::OpenClRuntime;
use opencl3::error_codes::{CL_SUCCESS, ClError, DLOPEN_FUNCTION_NOT_AVAILABLE};

use crate::{Error, Result};

/// Its functions take raw pointers, though they are not marked unsafe.
pub(crate) fn library() -> Result<&'static OpenClRuntime> {
    cl3::load_library().as_ref().map_err(|_| Error::NoLibrary)
}

/// The result of a call, which gave `None` if the library lacks the function.
pub(crate) fn outcome(code: Option<i32>) -> opencl3::Result<()> {
    match code.unwrap_or(DLOPEN_FUNCTION_NOT_AVAILABLE) {
        CL_SUCCESS => Ok(()),
        code => Err(ClError(code)),
    }
}
