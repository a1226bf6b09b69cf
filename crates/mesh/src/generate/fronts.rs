use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::Domain;
use crate::columns::Columns;
use crate::error::invalid;
use crate::{Cell, Mesh, Result, chunks};

const MAX_FRONTS: u32 = 10_000;
/// With this many cells per axis, the band around even the smallest front is thin.
const THIN_FROM: u32 = 128;

/// A mesh refined along random circles or spheres, as shocks and interfaces refine one.
/// Coarse cells come in row-major order, and the cells in each in Z-order.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Fronts {
    /// Coarse cells per axis.
    pub base: u32,
    /// The level of the cells on a front.
    pub levels: u32,
    /// The number of fronts, at most 10,000.
    pub count: u32,
    /// Selects one mesh of the family.
    pub seed: u64,
}

impl Default for Fronts {
    fn default() -> Self {
        Self { base: 16, levels: 5, count: 6, seed: 1 }
    }
}

impl Fronts {
    /// Makes the mesh, unless its arrays exceed `memory_budget` bytes.
    pub fn generate<const D: usize>(&self, memory_budget: u64) -> Result<Mesh<D>> {
        self.check()?;
        let domain = Domain::<D>::new(self.base, self.levels, memory_budget)?;
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(self.seed);
        let fronts = (0..self.count).map(|_| Front::random(&mut rng, self.base)).collect();
        let tree = Tree { domain, fronts };
        tree.admit_projection(self.levels)?;
        let columns = Columns::from_tasks(tree.count(self.levels)?, |run, mut rows| {
            let mut row = 0;
            tree.walk(run, self.levels, &mut |cell| {
                rows.set(row, cell);
                row += 1;
                true
            });
            Ok(())
        })?;
        columns.into_mesh(domain.grid)
    }

    pub(super) fn check(&self) -> Result<()> {
        if self.count > MAX_FRONTS {
            return Err(invalid!("{} fronts are over the limit of {MAX_FRONTS}", self.count));
        }
        Ok(())
    }
}

/// A circle or sphere, measured in coarse cells.
#[derive(Clone, Copy)]
struct Front<const D: usize> {
    centre: [f64; D],
    radius: f64,
}

impl<const D: usize> Front<D> {
    /// In cell sizes. Wide enough that a splitting cell's coarser neighbours split too, which
    /// gives 2:1, and that a front near a cell is near its parent.
    const REACH: f64 = if D == 2 { 1.6 } else { 1.7 };

    fn random(rng: &mut Xoshiro256PlusPlus, base: u32) -> Self {
        let mut draw = |range: Range<f64>| rng.random_range(range) * f64::from(base);
        Self { centre: std::array::from_fn(|_| draw(0.2..0.8)), radius: draw(0.03..0.18) }
    }

    #[inline]
    fn is_near(&self, point: [f64; D], size: f64) -> bool {
        let squared: f64 = point.iter().zip(self.centre).map(|(a, b)| (a - b) * (a - b)).sum();
        (squared.sqrt() - self.radius).abs() < Self::REACH * size
    }
}

/// The refinement that some fronts imply.
struct Tree<const D: usize> {
    domain: Domain<D>,
    fronts: Vec<Front<D>>,
}

impl<const D: usize> Tree<D> {
    /// Refuses a hopeless mesh from a shallow count: once the bands are thin, each level adds
    /// at least about `2^(D-1)` times as many cells as the one before.
    fn admit_projection(&self, levels: u32) -> Result<()> {
        let thin = |&level: &u32| self.domain.grid.extent(level)[0] >= THIN_FROM;
        let Some(probe) = (0..levels.saturating_sub(2)).find(thin) else { return Ok(()) };
        let total = |levels| -> Result<u128> {
            Ok(self.count(levels)?.iter().map(|&(_, cells)| cells as u128).sum())
        };
        let added = total(probe + 1)? - total(probe)?;
        // The last level alone: the earlier ones are the margin for error.
        self.domain.admit(added << ((D as u32 - 1) * (levels - 1 - probe))).map(drop)
    }

    /// Counts the cells in each run of coarse cells, and stops early if there are too many.
    fn count(&self, levels: u32) -> Result<Vec<(Range<usize>, usize)>> {
        const REPORT_EVERY: usize = 1 << 16;
        let total = AtomicU64::new(0);
        let report = |cells: usize| {
            let before = total.fetch_add(cells as u64, Ordering::Relaxed);
            self.domain.admit(u128::from(before) + cells as u128).is_ok()
        };
        let section = self.domain.grid.positions(levels) >> levels;
        let work = section.saturating_mul(self.fronts.len() as u64) / self.domain.base as u64;
        let counts = chunks::map(work as usize, self.domain.runs(), |run| {
            let mut cells = 0;
            if report(0) {
                self.walk(run.clone(), levels, &mut |_| {
                    cells += 1;
                    cells % REPORT_EVERY != 0 || report(REPORT_EVERY)
                });
                report(cells % REPORT_EVERY);
            }
            (run, cells)
        });
        self.domain.admit(total.into_inner().into())?;
        Ok(counts)
    }

    /// Visits the leaves under a run of coarse cells, until `visit` returns false.
    fn walk(&self, mut run: Range<usize>, levels: u32, visit: &mut impl FnMut(Cell<D>) -> bool) {
        let mut near = self.fronts.clone();
        run.all(|index| {
            let cell = self.domain.coarse_cell(index);
            if levels == 0 { visit(cell) } else { descend(cell, 1.0, levels, &mut near, visit) }
        });
    }
}

/// Visits the leaves under `cell`, which is above level `levels` and near no front but `fronts`.
fn descend<const D: usize>(
    cell: Cell<D>,
    size: f64,
    levels: u32,
    fronts: &mut [Front<D>],
    visit: &mut impl FnMut(Cell<D>) -> bool,
) -> bool {
    let point = cell.coords.map(|coord| (f64::from(coord) + 0.5) * size);
    let mut near = 0;
    for index in 0..fronts.len() {
        if fronts[index].is_near(point, size) {
            fronts.swap(near, index);
            near += 1;
        }
    }
    if near == 0 {
        visit(cell)
    } else if cell.level + 1 == levels {
        cell.children().all(visit)
    } else {
        cell.children().all(|child| descend(child, size / 2.0, levels, &mut fronts[..near], visit))
    }
}
