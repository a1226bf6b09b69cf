//! Buffers, programs and launches on the preferred device.

use hashmesh_device::{Arg, Device, DeviceKind, Error, Kernel, args, for_tests, list};

const SOURCE: &str = "
    kernel void add(global uint *values, uint count, uint2 terms) {
        if (get_global_id(0) < count) values[get_global_id(0)] += terms.x * terms.y;
    }
    kernel void reverse(global ulong *values, local ulong *shared) {
        shared[get_local_id(0)] = values[get_global_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        values[get_global_id(0)] = shared[get_local_size(0) - 1 - get_local_id(0)];
    }";

fn kernel(device: &Device, name: &str) -> Kernel {
    device.program(SOURCE, "").unwrap().kernel(name).unwrap()
}

#[test]
fn a_gpu_is_preferred_and_a_bad_index_is_refused() {
    let Some(device) = for_tests() else { return };
    let devices = list().unwrap();
    let any_gpu = devices.iter().any(|info| info.kind == DeviceKind::Gpu);
    assert_eq!(device.info().kind == DeviceKind::Gpu, any_gpu);
    assert_eq!(Device::by_index(device.info().index).unwrap(), device);
    let count = devices.len();
    assert_eq!(Device::by_index(count), Err(Error::NoSuchDevice { index: count, count }));
}

#[test]
fn transfers_count_elements_and_check_their_ranges() {
    let Some(device) = for_tests() else { return };
    let buffer = device.buffer::<u64>(6).unwrap();
    buffer.fill(9).unwrap();
    buffer.fill_range(1..3, u64::MAX).unwrap();
    buffer.write(5, &[4]).unwrap();
    buffer.copy_from(2, &device.upload(&[0, 1, 2]).unwrap(), 1..3).unwrap();
    assert_eq!(buffer.to_vec().unwrap(), [9, u64::MAX, 1, 2, 9, 4]);

    let past_the_end = Error::OutOfBounds { start: 5, end: 7, len: 6 };
    assert_eq!(buffer.write(5, &[0, 0]).unwrap_err(), past_the_end);
    assert_eq!(buffer.read(5, &mut [0, 0]).unwrap_err(), past_the_end);
    assert_eq!(buffer.fill_range(5..7, 0).unwrap_err(), past_the_end);
    assert_eq!(buffer.copy_from(0, &buffer, 5..7).unwrap_err(), past_the_end);
    assert!(matches!(device.buffer::<u64>(usize::MAX), Err(Error::TooLarge { .. })));
}

#[test]
fn empty_buffers_work_and_grow() {
    let Some(device) = for_tests() else { return };
    let mut buffer = device.upload::<u32>(&[]).unwrap();
    assert!(buffer.fill(1).unwrap().duration().unwrap().is_zero());
    // SAFETY: no work-item runs.
    unsafe { kernel(&device, "add").launch(0, 64, &args![&buffer, 0u32, [1u32, 1]]) }.unwrap();
    assert_eq!(buffer.to_vec().unwrap(), []);
    buffer.ensure_len(10).unwrap();
    buffer.ensure_len(5).unwrap();
    assert_eq!((buffer.len(), buffer.bytes()), (10, 40));
}

#[test]
fn threads_share_a_kernel() {
    let Some(device) = for_tests() else { return };
    std::thread::scope(|scope| {
        for term in 1..5u32 {
            let device = &device;
            scope.spawn(move || {
                let (add, values) = (kernel(device, "add"), device.upload(&[0u32; 100]).unwrap());
                for _ in 0..20 {
                    // SAFETY: the kernel touches 100 elements.
                    unsafe { add.enqueue(100, 64, &args![&values, 100u32, [term, 3]]) }.unwrap();
                }
                assert_eq!(values.to_vec().unwrap(), [60 * term; 100]);
            });
        }
    });
}

#[test]
fn local_memory_is_passed_and_the_launch_is_timed() {
    let Some(device) = for_tests() else { return };
    let values = device.upload(&[1u64, 2, 3, 4]).unwrap();
    let args = args![&values, Arg::local::<u64>(2)];
    // SAFETY: each work-item touches its own element of each array.
    let event = unsafe { kernel(&device, "reverse").launch(4, 2, &args) }.unwrap();
    assert!(!event.duration().unwrap().is_zero());
    assert_eq!(values.to_vec().unwrap(), [2, 1, 4, 3]);
}

#[test]
fn launches_that_do_not_fit_are_refused() {
    let Some(device) = for_tests() else { return };
    let (words, floats) = (device.upload(&[0u32]).unwrap(), device.upload(&[0f32]).unwrap());
    let refusal = |group_size, args: &[Arg]| {
        // SAFETY: with a count of 0 the kernel touches nothing.
        unsafe { kernel(&device, "add").launch(1, group_size, args) }.unwrap_err().to_string()
    };
    assert!(refusal(1, &args![&words, 0u32]).contains("takes 3 arguments"));
    assert!(refusal(1, &args![&floats, 0u32, [0u32; 2]]).contains("argument 0"));
    assert!(refusal(1, &args![0u64, 0u32, [0u32; 2]]).contains("argument 0"));
    assert!(refusal(1, &args![&words, 0f32, [0u32; 2]]).contains("argument 1"));
    assert!(refusal(1, &args![&words, 0u32, [0u32; 4]]).contains("argument 2"));
    assert!(refusal(0, &args![&words, 0u32, [0u32; 2]]).contains("groups of 0"));
}

#[test]
fn build_errors_carry_the_log() {
    let Some(device) = for_tests() else { return };
    let error = device.program("kernel void broken() { undeclared_name = 1; }", "").unwrap_err();
    assert!(error.to_string().contains("undeclared_name"), "{error}");
    assert!(matches!(device.program(SOURCE, "\0"), Err(Error::Build { .. })));
    let missing = device.program(SOURCE, "").unwrap().kernel("subtract");
    assert_eq!(missing.unwrap_err(), Error::NoSuchKernel("subtract".to_owned()));
}
