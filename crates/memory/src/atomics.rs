use std::sync::atomic::{AtomicU32, AtomicU64};

/// Lets threads share `values`.
#[inline]
pub fn as_atomics(values: &mut [u32]) -> &[AtomicU32] {
    const { assert!(align_of::<AtomicU32>() == align_of::<u32>()) };
    // SAFETY: the types have one layout, and the exclusive borrow rules out plain access.
    unsafe { &*(std::ptr::from_mut(values) as *const [AtomicU32]) }
}

/// Lets threads share `values`.
///
/// # Panics
///
/// If they are not aligned to 8 bytes, which only a 32-bit target allows.
#[inline]
pub fn as_wide_atomics(values: &mut [u64]) -> &[AtomicU64] {
    assert!(values.as_ptr().cast::<AtomicU64>().is_aligned());
    // SAFETY: the types have one size, the alignment is checked, and the borrow is exclusive.
    unsafe { &*(std::ptr::from_mut(values) as *const [AtomicU64]) }
}
