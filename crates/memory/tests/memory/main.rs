//! The registry in every memory space, and the device array list.

#[cfg(feature = "opencl")]
mod array_list;
#[cfg(feature = "checkpoint")]
mod checkpoint;
#[cfg(feature = "opencl")]
mod device;
mod model;
#[cfg(feature = "opencl")]
mod oclgrind;
mod registry;
mod reorder;

use hashmesh_memory::{Registry, Space};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus as Random;

/// An empty registry, and the spaces that it can use on this machine.
fn with_spaces() -> (Registry, &'static [Space]) {
    #[cfg(feature = "opencl")]
    if let Some(device) = hashmesh_device::for_tests() {
        return (Registry::on_device(&device, None), &Space::ALL);
    }
    (Registry::new(), &Space::ALL[..2])
}

fn shuffled(rows: usize, seed: u64) -> Vec<u32> {
    let mut order: Vec<u32> = (0..rows as u32).collect();
    order.shuffle(&mut Random::seed_from_u64(seed));
    order
}
