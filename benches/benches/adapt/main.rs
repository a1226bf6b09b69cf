//! Times balance, adaptation, ordering and remap, and checks the results.
//!
//! `cargo bench --bench adapt -- [balance] [pieces]`; the default is both. `RAYON_NUM_THREADS` sets
//! the threads. `benches/peers/p4est_balance.sh` adds p4est's times.

mod balance;
mod pieces;
#[path = "../index/timing.rs"]
mod timing;

use hashmesh::mesh::Mesh;
use hashmesh::mesh::generate::Fronts;

fn fronts<const D: usize>(base: u32, levels: u32, count: u32, seed: u64) -> Mesh<D> {
    Fronts { base, levels, count, seed }.generate(u64::MAX).unwrap()
}

fn main() {
    println!("Threads: {}.", rayon::current_num_threads());
    let named = |name: &str| std::env::args().any(|word| word == name);
    if named("balance") || !named("pieces") {
        balance::run();
    }
    if named("pieces") || !named("balance") {
        pieces::run();
    }
}
