//! Registry arrays in kernels and transfers.

use hashmesh_device::{args, for_tests};
use hashmesh_memory::{Error, Registry, Space, Spec};

const ADD: &str = "kernel void add(global const float *terms, global float *sums) {
    sums[get_global_id(0)] += terms[get_global_id(0)];
}";

#[test]
fn pinned_and_device_arrays_feed_a_kernel() {
    let Some(device) = for_tests() else { return };
    let add = device.program(ADD, "").unwrap().kernel("add").unwrap();
    let (mut registry, spec) =
        (Registry::on_device(&device, None), |space| Spec::new([2]).in_space(space));
    let input = registry.allocate_from("input", spec(Space::Pinned), &[1.0f32, 2.0]).unwrap();
    let terms = registry.allocate::<f32>("terms", spec(Space::Device)).unwrap();
    let sums = registry.allocate_from("sums", spec(Space::Device), &[10.0f32, 20.0]).unwrap();
    registry.reserve_all(9).unwrap();
    let buffers = [terms, sums].map(|handle| registry.buffer(handle).unwrap());
    assert_eq!(buffers[0].len(), 2);
    let queued = device.chain(|chain| {
        chain.write(&buffers[0], 0, registry.get(input)?)?;
        // SAFETY: both buffers have an element for each work-item.
        Ok::<_, Error>(unsafe { add.enqueue(2, 1, &args![&buffers[0], &buffers[1]]) }?)
    });
    queued.unwrap();
    drop(buffers);
    assert_eq!(registry.get(sums), Err(Error::OnDevice("sums".into())));
    assert_eq!(registry.borrows().get_mut(sums), Err(Error::OnDevice("sums".into())));
    registry.move_to(sums, Space::Host).unwrap();
    assert_eq!(registry.get(sums).unwrap(), [11.0, 22.0]);
    assert!(matches!(registry.buffer(sums), Err(Error::Unsuitable { .. })));
    let usage = registry.report().usage(Space::Device);
    assert_eq!((usage.bytes, usage.peak_bytes), (36, 88));
}

#[test]
fn a_refused_move_leaves_the_array_where_it_was() {
    let mut registry = Registry::new();
    let handle = registry.adopt("a", vec![1u8; 6]).unwrap();
    let error = registry.move_to(handle, Space::Pinned).unwrap_err();
    assert!(error.to_string().ends_with("the registry has no device"));

    let Some(device) = for_tests() else { return };
    let mut registry = Registry::on_device(&device, Some(11));
    let handle = registry.adopt("a", vec![1u8; 6]).unwrap();
    assert!(matches!(registry.move_to(handle, Space::Device), Err(Error::OverBudget { .. })));
    assert_eq!(registry.get(handle).unwrap(), [1; 6]);

    let mut registry = Registry::on_device(&device, None);
    let handle =
        registry.allocate_from("a", Spec::new([1]).in_space(Space::Device), &[5u8]).unwrap();
    let too_many = device.info().max_allocation as usize + 1;
    assert!(matches!(registry.resize(handle, too_many), Err(Error::Device(_))));
    assert_eq!((registry.to_vec(handle).unwrap(), registry.report().peak_bytes), (vec![5], 1));
}
