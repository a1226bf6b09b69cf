use std::ffi::c_int;

use crate::arguments::natural;
use crate::status::{Failure, Status, guard};

/// Sets how many threads the process's host calls share; 0 means one for each core that it may use.
/// Call it at most once, before any other call that takes cells or a table.
#[unsafe(no_mangle)]
pub extern "C" fn hashmesh_set_threads(threads: c_int) -> Status {
    guard(|| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(natural("threads", threads)?);
        pool.build_global().map_err(|error| Failure::new(Status::HashmeshRefused, error))
    })
}
