use hashmesh_memory::HostBuffer;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::view::check_count;
use crate::{Cell, Grid, MeshView, Result};

/// Owned cells that are known to lie inside their grid.
#[derive(Debug, PartialEq)]
pub struct Mesh<const D: usize> {
    grid: Grid<D>,
    coords: [HostBuffer<u32>; D],
    levels: HostBuffer<u32>,
    max_level: u32,
}

impl<const D: usize> Mesh<D> {
    /// Takes the arrays `i, j[, k]` and `level`, with the checks of [`MeshView::new`].
    pub fn from_columns(
        grid: Grid<D>,
        coords: [HostBuffer<u32>; D],
        levels: HostBuffer<u32>,
    ) -> Result<Self> {
        let borrowed = coords.each_ref().map(|column| &**column);
        let max_level = MeshView::new(grid, borrowed, &levels)?.max_level();
        Ok(Self { grid, coords, levels, max_level })
    }

    /// Collects `cells` in their order, with the checks of [`MeshView::new`].
    pub fn from_cells(grid: Grid<D>, cells: impl IntoIterator<Item = Cell<D>>) -> Result<Self> {
        let cells = cells.into_iter();
        check_count(cells.size_hint().0 as u128)?;
        let cells: Vec<_> = cells.collect();
        let mut coords = [(); D].map(|()| HostBuffer::default());
        let mut levels = HostBuffer::zeroed(cells.len())?;
        for (axis, column) in coords.iter_mut().enumerate() {
            *column = HostBuffer::zeroed(cells.len())?;
            column.iter_mut().zip(&cells).for_each(|(coord, cell)| *coord = cell.coords[axis]);
        }
        levels.iter_mut().zip(&cells).for_each(|(level, cell)| *level = cell.level);
        Self::from_columns(grid, coords, levels)
    }

    /// Borrows the cells, at no cost.
    #[inline]
    pub fn view(&self) -> MeshView<'_, D> {
        let coords = self.coords.each_ref().map(|column| &**column);
        MeshView { grid: self.grid, coords, levels: &self.levels, max_level: self.max_level }
    }

    /// The same cells in a random order that depends only on `seed` and their number.
    pub fn shuffled(&self, seed: u64) -> Result<Self> {
        let mut cells: Vec<_> = self.view().cells().collect();
        cells.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(seed));
        Self::from_cells(self.grid, cells)
    }
}

/// A mesh whose dimension is known only at run time.
#[derive(Debug, PartialEq)]
pub enum AnyMesh {
    /// A 2D mesh.
    Two(Mesh<2>),
    /// A 3D mesh.
    Three(Mesh<3>),
}
