//! Meshes written by hand and drawn at random.

use hashmesh_mesh::{Cell, Grid, Mesh};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::oracle;

/// Makes a cell from `[i, j, level]` or `[i, j, k, level]`.
pub fn cell<const D: usize>(row: &[u32]) -> Cell<D> {
    Cell { coords: row[..D].try_into().unwrap(), level: row[D] }
}

#[derive(Debug, Clone)]
pub struct Sketch<const D: usize> {
    pub grid: Grid<D>,
    pub cells: Vec<Cell<D>>,
}

impl<const D: usize> Sketch<D> {
    pub fn coarse(dims: [u32; D], periodic: [bool; D]) -> Self {
        let at = |n: u32| {
            std::array::from_fn(|axis| n / dims[..axis].iter().product::<u32>() % dims[axis])
        };
        let cells = (0..dims.iter().product()).map(|n| Cell { coords: at(n), level: 0 }).collect();
        Self { grid: Grid::new(dims, periodic).unwrap(), cells }
    }

    pub fn closed(dims: [u32; D]) -> Self {
        Self::coarse(dims, [false; D])
    }

    pub fn row(&self, row: &[u32]) -> u32 {
        self.cells.iter().position(|&other| other == cell(row)).unwrap() as u32
    }

    pub fn refine(mut self, row: &[u32]) -> Self {
        self.split(self.row(row) as usize);
        self
    }

    pub fn without(mut self, row: &[u32]) -> Self {
        self.cells.remove(self.row(row) as usize);
        self
    }

    /// Puts the children last, and returns the first one's row.
    pub fn split(&mut self, row: usize) -> usize {
        let Cell { coords, level } = self.cells.remove(row);
        self.cells.extend((0..1 << D).map(|child: u32| Cell {
            coords: std::array::from_fn(|axis| 2 * coords[axis] + (child >> axis & 1)),
            level: level + 1,
        }));
        self.cells.len() - (1 << D)
    }

    /// Refines `row`, then each time the child that `child` picks, down to `level`.
    pub fn drill(mut self, mut row: usize, level: u32, mut child: impl FnMut() -> usize) -> Self {
        while self.cells[row].level < level {
            row = self.split(row) + child();
        }
        self
    }

    pub fn balanced(mut self) -> Self {
        loop {
            let faces = oracle::contacts(self.mesh().view(), Default::default());
            let level = |row: u32| self.cells[row as usize].level;
            let mut coarse: Vec<_> =
                faces.iter().filter(|c| level(c[0]) + 1 < level(c[2])).map(|c| c[0]).collect();
            coarse.dedup();
            if coarse.is_empty() {
                return self;
            }
            coarse.iter().rev().for_each(|&row| _ = self.split(row as usize));
        }
    }

    pub fn mesh(&self) -> Mesh<D> {
        Mesh::from_cells(self.grid, self.cells.iter().copied()).unwrap()
    }
}

/// What a random mesh may have.
#[derive(Debug, Clone, Copy)]
pub struct Traits {
    pub max_level: u32,
    pub balanced: bool,
    pub holes: bool,
}

pub const WILD: Traits = Traits { max_level: 31, balanced: false, holes: true };

pub fn rng(seed: u64) -> Xoshiro256PlusPlus {
    Xoshiro256PlusPlus::seed_from_u64(seed)
}

pub fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}

/// Grids from one cell wide to several tiles, refined along chains that often hug a wall or seam.
fn sketches<const D: usize>(traits: Traits) -> impl Strategy<Value = Sketch<D>> {
    let widest = if D == 2 { 17u32 } else { 5 };
    let dims = proptest::array::uniform(prop_oneof![1..=2u32, 1..=widest, Just(widest - 1)]);
    let shape = (dims, any::<[bool; D]>(), 0..(30 / D / D), 0..=traits.max_level, any::<u64>());
    shape.prop_map(move |(dims, periodic, chains, depth, seed)| {
        let (mut sketch, mut rng) = (Sketch::coarse(dims, periodic), rng(seed));
        for _ in 0..chains {
            let row = rng.random_range(0..sketch.cells.len());
            let level = rng.random_range(0..=depth.min(sketch.grid.max_level()));
            let (loose, mut child) = (rng.random_range(0..1 << D), rng.random_range(0..1 << D));
            sketch = sketch.drill(row, level, || {
                child ^= loose & rng.random_range(0..1usize << D);
                child
            });
        }
        if traits.balanced {
            sketch = sketch.balanced();
        }
        let kept = if traits.holes { [1.0, 0.9, 0.3][rng.random_range(0..3)] } else { 1.0 };
        sketch.cells.retain(|_| rng.random_bool(kept));
        // A device picks its kernels by whether the order follows the geometry.
        match rng.random_bool(0.5) {
            true => sketch.cells.shuffle(&mut rng),
            false => sketch.cells.sort_by_key(|cell| (cell.level, cell.coords.map(|c| c / 4))),
        }
        sketch
    })
}

pub fn for_sketches<const D: usize>(cases: u32, traits: Traits, test: impl FnMut(Sketch<D>)) {
    let config = Config {
        cases,
        rng_seed: RngSeed::Fixed(D as u64),
        failure_persistence: None,
        max_shrink_iters: 64,
        ..Config::default()
    };
    let test = std::cell::RefCell::new(test);
    let outcome = TestRunner::new(config).run(&sketches(traits), |sketch| {
        test.borrow_mut()(sketch);
        Ok(())
    });
    outcome.unwrap();
}
