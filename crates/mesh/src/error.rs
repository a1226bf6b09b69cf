/// Why a mesh could not be made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The coarse grid is empty along an axis, or over the limits.
    #[error("a {dims} grid is not allowed: an axis holds 1 to 2^31 cells, and a grid at most 2^63")]
    Grid {
        /// The coarse grid, such as `5x0`.
        dims: String,
    },
    /// The arrays of a mesh differ in length.
    #[error("there are {levels} levels but {coords} values of {name}")]
    Lengths {
        /// The coordinate array: `i`, `j` or `k`.
        name: &'static str,
        /// Its length.
        coords: usize,
        /// The length of the level array.
        levels: usize,
    },
    /// The mesh has more than [`MAX_CELLS`](crate::MAX_CELLS) cells.
    #[error("{cells} cells are over the limit of 2^32 - 2")]
    TooManyCells {
        /// A count that the mesh reaches or exceeds.
        cells: u128,
    },
    /// A cell's level makes the finest grid too large.
    #[error(
        "row {row}: level {level} is over the limit of {max_level} for a {dims} grid \
         (the finest grid holds at most 2^31 positions per axis and 2^63 in all)"
    )]
    TooDeep {
        /// The cell's row, from 0.
        row: usize,
        /// Its level.
        level: u32,
        /// The deepest level that the grid allows.
        max_level: u32,
        /// The coarse grid.
        dims: String,
    },
    /// A cell lies outside the grid.
    #[error("row {row}: cell {cell} is out of range: the grid is {extent} at that level")]
    OutOfRange {
        /// The cell's row, from 0.
        row: usize,
        /// The cell.
        cell: String,
        /// The size of the grid at the cell's level.
        extent: String,
    },
    /// Memory ran out.
    #[error(transparent)]
    Memory(#[from] hashmesh_memory::Error),
}

/// The result of a call in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;
