//! Access, growth and checkpoints.

use std::hint::black_box;

use hashmesh_memory::{Flags, Handle, Registry, Space, Spec};

use crate::{Result, print, shuffled, time};

pub fn run() -> Result {
    println!("\nRegistry on the host");
    access()?;
    growth()?;
    checkpoints()
}

#[inline(never)]
fn sum_slice(values: &[u32], places: &[u32]) -> Result<u32> {
    Ok(places.iter().map(|&place| values[place as usize]).sum())
}

#[inline(never)]
fn sum_handle(registry: &Registry, values: Handle<u32>, places: &[u32]) -> Result<u32> {
    let mut sum = 0;
    for &place in places {
        sum += registry.get(values)?[place as usize];
    }
    Ok(sum)
}

/// The array stays in the first-level cache, so that memory hides no cost of the handle.
fn access() -> Result {
    const LEN: usize = 2048;
    const ROUNDS: usize = 2000;
    let (mut registry, places) = (Registry::new(), shuffled(LEN));
    let handle = registry.adopt("values", places.clone())?;
    let values = registry.get(handle)?;
    let measure = |what, sum: &dyn Fn() -> Result<u32>| -> Result {
        let checked = |_| sum().map(|sum| assert_eq!(sum as usize, LEN * (LEN - 1) / 2));
        print(what, time(|| (0..ROUNDS).try_for_each(checked))? / (LEN * ROUNDS) as f64, "ns/read");
        Ok(())
    };
    measure("slice[n]", &|| sum_slice(black_box(values), &places))?;
    measure("get(handle)?[n]", &|| sum_handle(black_box(&registry), handle, &places))
}

fn growth() -> Result {
    const ROWS: usize = 20_000;
    for space in [Space::Host, Space::Managed] {
        let nanoseconds = time(|| {
            let mut registry = Registry::new();
            let handle = registry.allocate::<u32>("values", Spec::new([0]).in_space(space))?;
            for row in 0..ROWS {
                registry.resize(handle, row + 1)?;
                registry.get_mut(handle)?[row] = 1;
            }
            assert_eq!(registry.get(handle)?, [1; ROWS]);
            Ok(())
        })?;
        print(
            &format!("grow a {space} array by one row, to {ROWS}"),
            nanoseconds / ROWS as f64,
            "ns/row",
        );
    }
    Ok(())
}

fn checkpoints() -> Result {
    let (folder, values) = (tempfile::tempdir()?, shuffled(1 << 23));
    let (path, bytes) = (folder.path().join("figures.npz"), size_of_val(&values[..]) as f64);
    let (mut registry, mut restored) = (Registry::new(), Registry::new());
    let spec = Spec::new([values.len()]).with_flags(Flags::CHECKPOINTED);
    registry.allocate_from("values", spec, &values)?;
    print("checkpoint 32 MiB", bytes / time(|| Ok(registry.checkpoint(&path)?))?, "GB/s");
    print("restore it", bytes / time(|| Ok(restored.restore(&path)?))?, "GB/s");
    assert!(restored.get::<u32>(restored.find("values")?)? == values);
    Ok(())
}
