use std::ops::Range;

use fearless_simd::{Level, dispatch};

use crate::chunks::{self, CHUNK_ROWS};
use crate::grid::shape;
use crate::{Cell, Error, Grid, Result};

/// The most cells in a mesh, which leaves `u32::MAX` free as a marker.
pub const MAX_CELLS: usize = u32::MAX as usize - 1;

pub(crate) const COORD_NAMES: [&str; 3] = ["i", "j", "k"];

/// Borrowed cells that are known to lie inside their grid.
///
/// Unsafe code may rely on this: the arrays have one length, at most [`MAX_CELLS`]; no level
/// exceeds [`max_level`](Self::max_level), which does not exceed the grid's; and each coordinate
/// is below the grid's extent at its cell's level.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct MeshView<'a, const D: usize> {
    pub(crate) grid: Grid<D>,
    pub(crate) coords: [&'a [u32]; D],
    pub(crate) levels: &'a [u32],
    pub(crate) max_level: u32,
}

impl<'a, const D: usize> MeshView<'a, D> {
    /// Checks lengths, limits and ranges in one pass. An error names the first bad row.
    pub fn new(grid: Grid<D>, coords: [&'a [u32]; D], level: &'a [u32]) -> Result<Self> {
        let len = level.len();
        for (name, column) in COORD_NAMES.iter().zip(coords) {
            check_length(name, column.len(), len)?;
        }
        check_count(len as u128)?;
        Self::within(grid, coords, level, Bounds::of(coords, level))
    }

    /// Takes arrays of one length, within the limit, whose `bounds` are known.
    pub(crate) fn within(
        grid: Grid<D>,
        coords: [&'a [u32]; D],
        levels: &'a [u32],
        bounds: Bounds<D>,
    ) -> Result<Self> {
        let unchecked = Self { grid, coords, levels, max_level: 0 };
        if bounds.fit(&grid) {
            return Ok(Self { max_level: bounds.level, ..unchecked });
        }
        let row = unchecked.cells().take_while(|&cell| Bounds::from(cell).fit(&grid)).count();
        Err(misfit(&grid, row, unchecked.cell(row)))
    }

    /// The coarse grid.
    #[inline]
    pub fn grid(&self) -> Grid<D> {
        self.grid
    }

    /// The number of cells.
    #[inline]
    pub fn len(&self) -> usize {
        self.levels.len()
    }

    /// Whether there are no cells.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.levels.is_empty()
    }

    /// The arrays `i, j[, k]`.
    #[inline]
    pub fn coords(&self) -> [&'a [u32]; D] {
        self.coords
    }

    /// The level of each cell.
    #[inline]
    pub fn levels(&self) -> &'a [u32] {
        self.levels
    }

    /// The cell in `row`.
    ///
    /// # Panics
    ///
    /// As slices do, if `row` is not below [`len`](Self::len).
    #[inline]
    pub fn cell(&self, row: usize) -> Cell<D> {
        Cell { coords: std::array::from_fn(|axis| self.coords[axis][row]), level: self.levels[row] }
    }

    /// The cells in order.
    pub fn cells(
        &self,
    ) -> impl ExactSizeIterator<Item = Cell<D>> + DoubleEndedIterator + Clone + use<'a, D> {
        let view = *self;
        (0..view.len()).map(move |row| view.cell(row))
    }

    /// The deepest level of any cell, or 0 if there is none.
    #[inline]
    pub fn max_level(&self) -> u32 {
        self.max_level
    }

    /// Positions of the finest grid per cell, or 0 if there are no cells.
    pub fn compression(&self) -> f64 {
        if self.is_empty() {
            return 0.0;
        }
        self.grid.positions(self.max_level) as f64 / self.len() as f64
    }
}

pub(crate) fn check_length(name: &str, values: usize, cells: usize) -> Result<()> {
    if values != cells {
        return Err(Error::Lengths { name: name.to_owned(), values, cells });
    }
    Ok(())
}

/// Refuses a cell count over the limit.
pub(crate) fn check_count(cells: u128) -> Result<usize> {
    if cells > MAX_CELLS as u128 {
        return Err(Error::TooManyCells { cells });
    }
    Ok(cells as usize)
}

/// Refuses a mesh of `cells` that is over the limit or, at `cell_bytes` each, over `budget` bytes.
pub fn admit_cells(cells: u128, cell_bytes: usize, budget: u64) -> Result<usize> {
    let (admitted, bytes) = (check_count(cells)?, cells * cell_bytes as u128);
    if bytes > budget.into() {
        return Err(Error::OverBudget { bytes, budget });
    }
    Ok(admitted)
}

fn misfit<const D: usize>(grid: &Grid<D>, row: usize, cell: Cell<D>) -> Error {
    let (level, max_level) = (cell.level, grid.max_level());
    if level > max_level {
        Error::TooDeep { row, level, max_level, dims: shape(&grid.dims()) }
    } else {
        Error::OutOfRange { row, cell: cell.to_string(), extent: shape(&grid.extent(level)) }
    }
}

/// The deepest level, and along each axis the last coarse cell, that some cells reach.
#[derive(Clone, Copy)]
pub(crate) struct Bounds<const D: usize> {
    pub(crate) coarse: [u32; D],
    pub(crate) level: u32,
}

impl<const D: usize> Bounds<D> {
    const ORIGIN: Self = Self { coarse: [0; D], level: 0 };

    /// Scans arrays of one length.
    pub(crate) fn of(coords: [&[u32]; D], levels: &[u32]) -> Self {
        let (len, simd) = (levels.len(), Level::new());
        let parts = chunks::map(len, (0..len).step_by(CHUNK_ROWS), |start| {
            let rows = start..len.min(start + CHUNK_ROWS);
            dispatch!(simd, _ => Self::scan(coords, levels, rows))
        });
        parts.into_iter().collect()
    }

    #[inline(always)]
    fn scan(coords: [&[u32]; D], levels: &[u32], rows: Range<usize>) -> Self {
        let levels = &levels[rows.clone()];
        let mut bounds = Self::ORIGIN;
        for (coarse, column) in bounds.coarse.iter_mut().zip(coords) {
            for (coord, &level) in column[rows.clone()].iter().zip(levels) {
                *coarse = coord.unbounded_shr(level).max(*coarse);
                bounds.level = bounds.level.max(level);
            }
        }
        bounds
    }

    fn union(self, other: Self) -> Self {
        let coarse = std::array::from_fn(|axis| self.coarse[axis].max(other.coarse[axis]));
        Self { coarse, level: self.level.max(other.level) }
    }

    fn fit(&self, grid: &Grid<D>) -> bool {
        self.level <= grid.max_level()
            && self.coarse.iter().zip(grid.dims()).all(|(&last, cells)| last < cells)
    }
}

impl<const D: usize> FromIterator<Self> for Bounds<D> {
    fn from_iter<I: IntoIterator<Item = Self>>(parts: I) -> Self {
        parts.into_iter().fold(Self::ORIGIN, Self::union)
    }
}

impl<const D: usize> From<Cell<D>> for Bounds<D> {
    fn from(Cell { coords, level }: Cell<D>) -> Self {
        Self { coarse: coords.map(|coord| coord.unbounded_shr(level)), level }
    }
}
