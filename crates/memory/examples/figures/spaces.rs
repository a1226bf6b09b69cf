//! Reordering on each side, and moves between them.

use hashmesh_memory::{Flags, Registry, Space, Spec};

use crate::{Result, device, print, shuffled, time};

pub fn run() -> Result {
    let (device, len) = device("Registry spaces")?;
    let (rows, order) = (len / 4, shuffled(len / 4));
    let own_rows: Vec<u32> = (0..rows as u32).collect();
    for space in [Space::Host, Space::Device] {
        let (mut registry, spec) =
            (Registry::on_device(&device, None), Spec::new([rows]).in_space(space));
        for name in ["a", "b", "c"] {
            registry.allocate::<f64>(name, spec.clone())?;
        }
        let index = registry.allocate_from("index", spec.with_flags(Flags::INDEX), &own_rows)?;
        let nanoseconds = time(|| {
            registry.reorder_all(&order)?;
            Ok(device.finish()?)
        })?;
        // Rows that name themselves do so in any order.
        assert!(registry.to_vec(index)? == own_rows);
        print(
            &format!("shuffle {rows} rows of 3 f64 and an index, {space}"),
            nanoseconds / rows as f64,
            "ns/row",
        );
    }
    let values: Vec<u32> = (0..len as u32).collect();
    for space in [Space::Host, Space::Pinned] {
        let mut registry = Registry::on_device(&device, None);
        let handle = registry.allocate_from("values", Spec::new([len]).in_space(space), &values)?;
        let nanoseconds = time(|| {
            registry.move_to(handle, Space::Device)?;
            Ok(registry.move_to(handle, space)?)
        })?;
        assert!(registry.get(handle)? == values);
        print(&format!("move u32 from {space} to device and back"), nanoseconds / 1e6, "ms");
    }
    Ok(())
}
