//! The caller's OpenCL queue.

use hashmesh_device::Device;

use crate::Status;
use crate::arguments::non_null;
use crate::handle::{self, Handle};

/// What a `cl_command_queue` points to.
pub struct ClQueue(());

/// What a `cl_mem` points to.
pub struct ClMem(());

/// The caller's OpenCL queue, and the kernels compiled for it.
pub struct CDevice(pub(crate) Device);

impl Handle for CDevice {
    const NAME: &str = "device";
}

/// Wraps an in-order queue. The queue and its context stay retained until the device, and every
/// handle made with it, is destroyed. Kernels are compiled on first use, once for each device.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hashmesh_device_create(
    queue: *mut ClQueue,
    device: *mut *mut CDevice,
) -> Status {
    // SAFETY: the crate's contract.
    unsafe {
        handle::create(device, || {
            Ok(CDevice(Device::adopt(non_null("queue", queue)?.as_ptr().cast())?))
        })
    }
}

/// Destroys a device, unless it is null. Handles made with it stay usable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hashmesh_device_destroy(device: *mut CDevice) -> Status {
    // SAFETY: the crate's contract.
    unsafe { handle::destroy(device) }
}
