use crate::{Cell, Error, Result};

const MAX_EXTENT: u64 = 1 << 31;
const MAX_POSITIONS: u128 = 1 << 63;

/// The coarse grid of a mesh: its cells per axis, and which axes wrap around.
///
/// `D` is 2 or 3:
///
/// ```compile_fail
/// let line = hashmesh_mesh::Grid::new([8], [false]);
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Grid<const D: usize> {
    dims: [u32; D],
    periodic: [bool; D],
    max_level: u32,
}

impl<const D: usize> Grid<D> {
    /// Makes a grid of 1 to 2^31 cells per axis and at most 2^63 in all.
    pub fn new(dims: [u32; D], periodic: [bool; D]) -> Result<Self> {
        const { assert!(D == 2 || D == 3, "a mesh has 2 or 3 dimensions") };
        let fits = |&level: &u32| {
            let extent = dims.map(|cells| u64::from(cells) << level);
            extent.iter().all(|cells| (1..=MAX_EXTENT).contains(cells))
                && extent.map(u128::from).iter().product::<u128>() <= MAX_POSITIONS
        };
        let deepest = (0..u32::BITS).take_while(fits).last();
        let max_level = deepest.ok_or_else(|| Error::Grid { dims: shape(&dims) })?;
        Ok(Self { dims, periodic, max_level })
    }

    /// The coarse cells along each axis.
    #[inline]
    pub fn dims(&self) -> [u32; D] {
        self.dims
    }

    /// Whether each axis wraps around.
    #[inline]
    pub fn periodic(&self) -> [bool; D] {
        self.periodic
    }

    /// The deepest level with at most 2^31 positions per axis and 2^63 in all.
    #[inline]
    pub fn max_level(&self) -> u32 {
        self.max_level
    }

    /// The cells along each axis at `level`. Saturates past [`max_level`](Self::max_level).
    #[inline]
    pub fn extent(&self, level: u32) -> [u32; D] {
        let widened = self.dims.map(|cells| u64::from(cells) << level.min(u32::BITS));
        widened.map(|cells| u32::try_from(cells).unwrap_or(u32::MAX))
    }

    /// The cells of the whole grid at `level`, or `u64::MAX` past [`max_level`](Self::max_level).
    #[inline]
    pub fn positions(&self, level: u32) -> u64 {
        if level > self.max_level {
            return u64::MAX;
        }
        self.extent(level).map(u64::from).iter().product()
    }

    /// The position of the same level next to `cell`, or `None` beyond a closed wall.
    ///
    /// `cell` is inside the grid, and `direction` is -1, 0 or 1 along each axis.
    #[inline(always)]
    pub fn step(&self, mut cell: Cell<D>, direction: [i8; D]) -> Option<Cell<D>> {
        for (axis, coord) in cell.coords.iter_mut().enumerate() {
            let extent = self.dims[axis].wrapping_shl(cell.level);
            *coord = coord.wrapping_add_signed(direction[axis].into());
            if *coord >= extent {
                if !self.periodic[axis] {
                    return None;
                }
                *coord = if direction[axis] < 0 { extent.wrapping_sub(1) } else { 0 };
            }
        }
        Some(cell)
    }
}

/// Spells a size as `5x3`.
pub(crate) fn shape(extent: &[u32]) -> String {
    extent.iter().map(u32::to_string).collect::<Vec<_>>().join("x")
}
