use std::sync::atomic::AtomicU32;

/// Lets threads share `values`.
#[inline]
pub fn as_atomics(values: &mut [u32]) -> &[AtomicU32] {
    const { assert!(align_of::<AtomicU32>() == align_of::<u32>()) };
    // SAFETY: the types have one layout, and the exclusive borrow rules out plain access.
    unsafe { &*(std::ptr::from_mut(values) as *const [AtomicU32]) }
}
