//! The caller's side: statuses, a queue of its own, and arrays on the host or on that queue.

use std::ffi::CStr;
use std::ptr::{null, null_mut};
use std::sync::LazyLock;

use bytemuck::Pod;
use hashmesh_capi::*;
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, get_all_devices};
use opencl3::memory::{Buffer, CL_MEM_COPY_HOST_PTR, ClMem as _};
use opencl3::types::{CL_BLOCKING, cl_mem_flags};

pub fn last_error() -> String {
    unsafe { CStr::from_ptr(hashmesh_last_error()) }.to_str().unwrap().to_owned()
}

#[track_caller]
pub fn ok(status: Status) {
    assert_eq!(status, Status::HashmeshOk, "{}", last_error());
}

#[track_caller]
pub fn fails(status: Status, expected: Status, words: &str) {
    assert!(status == expected && last_error().contains(words), "{status:?}: {}", last_error());
}

#[track_caller]
pub fn bad(status: Status, words: &str) {
    fails(status, Status::HashmeshBadArgument, words);
}

#[track_caller]
pub fn made<T>(create: impl FnOnce(*mut *mut T) -> Status) -> *mut T {
    let mut handle = null_mut();
    ok(create(&mut handle));
    handle
}

pub fn spec(key_bytes: i32, value_bytes: i32, entries: i64) -> CSpec {
    CSpec { key_bytes, value_bytes, entries, load: 0.0, key_range: 0, seed: 0, memory_budget: 0 }
}

pub struct Queue {
    pub queue: CommandQueue,
    pub context: Context,
}

impl Queue {
    /// A queue without profiling, in a new context.
    pub fn new() -> Option<Self> {
        hashmesh_device::for_tests()?;
        let device = get_all_devices(CL_DEVICE_TYPE_ALL).unwrap()[0];
        let context = Context::from_device(&device.into()).unwrap();
        Some(Self { queue: CommandQueue::create_default(&context, 0).unwrap(), context })
    }

    pub fn device(&self) -> *mut CDevice {
        made(|device| unsafe { hashmesh_device_create(self.queue.get().cast(), device) })
    }

    /// It has one element more than `values`, because OpenCL has no empty buffers.
    pub fn buffer<T: Pod>(&self, flags: cl_mem_flags, values: &[T]) -> Buffer<T> {
        let mut values = [values, &[T::zeroed()]].concat();
        let (len, start) = (values.len(), values.as_mut_ptr().cast());
        unsafe { Buffer::create(&self.context, flags | CL_MEM_COPY_HOST_PTR, len, start) }.unwrap()
    }
}

/// Where a test's arrays and handles are.
#[derive(Clone, Copy)]
pub struct Side {
    pub queue: Option<&'static Queue>,
    pub device: *const CDevice,
}

/// The host, and a device if there is one. The tests share it, so that kernels compile once.
pub fn sides() -> Vec<Side> {
    static SHARED: LazyLock<Option<(usize, Queue)>> =
        LazyLock::new(|| Queue::new().map(|queue| (queue.device() as usize, queue)));
    let device =
        SHARED.iter().map(|(device, queue)| Side { queue: Some(queue), device: *device as _ });
    [Side { queue: None, device: null() }].into_iter().chain(device).collect()
}

pub enum Array<T> {
    Host(Vec<T>),
    Device(&'static Queue, Buffer<T>, usize),
}

impl Side {
    pub fn array<T: Pod>(self, values: &[T]) -> Array<T> {
        self.flagged(0, values)
    }

    pub fn flagged<T: Pod>(self, flags: cl_mem_flags, values: &[T]) -> Array<T> {
        match self.queue {
            None => Array::Host(values.to_vec()),
            Some(queue) => Array::Device(queue, queue.buffer(flags, values), values.len()),
        }
    }
}

impl<T: Pod> Array<T> {
    /// The first element, or the `cl_mem`.
    pub fn raw<P>(&mut self) -> *mut P {
        match self {
            Self::Host(values) => values.as_mut_ptr().cast(),
            Self::Device(_, buffer, _) => buffer.get().cast(),
        }
    }

    /// Also checks that nothing was written past the end of a buffer.
    pub fn read(&self) -> Vec<T> {
        match self {
            Self::Host(values) => values.clone(),
            Self::Device(Queue { queue, .. }, buffer, len) => {
                let mut values = vec![T::zeroed(); len + 1];
                unsafe { queue.enqueue_read_buffer(buffer, CL_BLOCKING, 0, &mut values, &[]) }
                    .unwrap();
                assert!(bytemuck::bytes_of(&values.pop().unwrap()).iter().all(|&byte| byte == 0));
                values
            }
        }
    }
}

/// Calls the first function on the host, with the capacities after `;`, or the second on a device.
macro_rules! call {
    ($side:expr, $host:ident | $device:ident($($argument:expr),* $(; $($capacity:expr),*)?)) => {
        match $side.queue {
            None => unsafe { $host($($argument),* $($(, $capacity)*)?) },
            Some(_) => unsafe { $device($($argument),*) },
        }
    };
}
pub(crate) use call;
