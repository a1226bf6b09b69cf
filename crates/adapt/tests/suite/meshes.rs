//! Small meshes, spelled out or random.

use hashmesh_adapt::Flag;
use hashmesh_mesh::{Cell, Grid, Mesh};
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

pub type Rng = Xoshiro256PlusPlus;

pub fn seeded(seeds: u64) -> impl Iterator<Item = (u64, Rng)> {
    (0..seeds).map(|seed| (seed, Rng::seed_from_u64(seed)))
}

pub fn cell<const D: usize>(coords: [u32; D], level: u32) -> Cell<D> {
    Cell { coords, level }
}

pub fn cells_of<const D: usize>(mesh: &Mesh<D>) -> Vec<Cell<D>> {
    mesh.view().cells().collect()
}

pub fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items = Vec::from_iter(items);
    items.sort();
    items
}

/// The coarse grid, with the cells in `splits` split in turn.
pub fn refined<const D: usize>(dims: [u32; D], periodic: [bool; D], splits: &[Cell<D>]) -> Mesh<D> {
    let coarse = (0..dims.iter().product()).map(|number: u32| {
        cell(
            std::array::from_fn(|axis| number / dims[..axis].iter().product::<u32>() % dims[axis]),
            0,
        )
    });
    let mut cells = Vec::from_iter(coarse);
    for split in splits {
        let row = cells.iter().position(|cell| cell == split).unwrap();
        cells.splice(row..=row, split.children());
    }
    Mesh::from_cells(Grid::new(dims, periodic).unwrap(), cells).unwrap()
}

/// The splits that reach down to `deepest`.
pub fn splits_to<const D: usize>(deepest: Cell<D>) -> Vec<Cell<D>> {
    let ancestor =
        |level| cell(deepest.coords.map(|coord| coord >> (deepest.level - level)), level);
    (0..deepest.level).map(ancestor).collect()
}

/// Splits cells, often a child of the last, which makes large level jumps. Then shuffles them.
pub fn roughened<const D: usize>(mesh: &Mesh<D>, rng: &mut Rng) -> Mesh<D> {
    let mut cells = cells_of(mesh);
    for _ in 0..rng.random_range(0..24 >> (D - 2)).min(cells.len() * 24) {
        let choices = if rng.random_bool(0.6) { cells.len().min(1 << D) } else { cells.len() };
        let split = cells.swap_remove(cells.len() - 1 - rng.random_range(0..choices));
        match split.level < mesh.view().grid().max_level() {
            true => cells.extend(split.children()),
            false => cells.push(split),
        }
    }
    cells.shuffle(rng);
    Mesh::from_cells(mesh.view().grid(), cells).unwrap()
}

/// A mesh on an odd grid, perhaps periodic, unbalanced, shuffled, and half the time with holes.
pub fn random<const D: usize>(rng: &mut Rng) -> Mesh<D> {
    let dims = [(); D].map(|()| rng.random_range(1..=3));
    let mesh = roughened(&refined(dims, [(); D].map(|()| rng.random_bool(0.4)), &[]), rng);
    let holes = [0.0, 0.0, 0.1, 0.6][rng.random_range(0..4)];
    let kept = mesh.view().cells().filter(|_| !rng.random_bool(holes));
    Mesh::from_cells(mesh.view().grid(), kept).unwrap()
}

/// Mostly `Coarsen`, so that whole families agree.
pub fn random_flags(cells: usize, rng: &mut Rng) -> Vec<Flag> {
    let flag = |_| match rng.random_range(0..20) {
        0 => Flag::Refine,
        1 => Flag::Keep,
        _ => Flag::Coarsen,
    };
    (0..cells).map(flag).collect()
}
