//! The registry in every memory space, and the device array list.

#[cfg(feature = "checkpoint")]
mod checkpoint;
mod model;
mod registry;
mod reorder;

use hashmesh_memory::{Registry, Space};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus as Random;

/// An empty registry, and the spaces that it can use on this machine.
fn with_spaces() -> (Registry, &'static [Space]) {
    (Registry::new(), &Space::ALL[..2])
}

fn shuffled(rows: usize, seed: u64) -> Vec<u32> {
    let mut order: Vec<u32> = (0..rows as u32).collect();
    order.shuffle(&mut Random::seed_from_u64(seed));
    order
}
