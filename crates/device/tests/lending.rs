//! Pinned host arrays, and views of buffers.

use hashmesh_device::{Error, for_tests};

#[test]
fn pinned_arrays_are_zeroed_and_aligned_or_refused() {
    let Some(device) = for_tests() else { return };
    for len in [0, 1, 1000, 1000] {
        let mut pinned = device.pinned::<u64>(len).unwrap();
        assert_eq!((&*pinned, pinned.as_ptr().addr() % 64), (&*vec![0; len], 0));
        pinned.fill(9);
    }
    assert!(matches!(device.pinned::<u64>(usize::MAX), Err(Error::TooLarge { .. })));
}

#[test]
fn a_view_shares_the_start_of_its_buffer() {
    let Some(device) = for_tests() else { return };
    let buffer = device.upload(&[1u32; 3]).unwrap();
    buffer.view::<u16>(4).unwrap().fill(u16::MAX).unwrap();
    assert_eq!(buffer.to_vec().unwrap(), [u32::MAX, u32::MAX, 1]);
    assert!(matches!(buffer.view::<u8>(13), Err(Error::OutOfBounds { .. })));
    assert!(matches!(buffer.view::<u64>(usize::MAX), Err(Error::OutOfBounds { .. })));
}
