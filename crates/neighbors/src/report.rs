//! What there is to say about a valid mesh.

use hashmesh_mesh::Grid;

use crate::Facts;

/// The levels, holes and imbalance of a mesh that has no duplicates and no overlaps.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Report {
    /// How many cells each level has, from 0 to the deepest.
    pub cells_per_level: Vec<u64>,
    /// The positions of the finest grid.
    pub positions: u64,
    /// How many of them lie in no cell.
    pub uncovered: u64,
    /// Level jumps of two or more across faces.
    pub face_imbalance: Option<Imbalance>,
    /// Level jumps of two or more across edges and corners.
    pub corner_imbalance: Option<Imbalance>,
}

/// Cells that touch a cell two or more levels coarser.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Imbalance {
    /// How many such cells there are.
    pub cells: u64,
    /// The first row that holds one.
    pub fine: u32,
    /// The first row among those that it touches so.
    pub coarse: u32,
}

impl Report {
    pub(crate) fn new<const D: usize>(
        grid: &Grid<D>,
        facts: &Facts,
        [face_imbalance, corner_imbalance]: [Option<Imbalance>; 2],
    ) -> Self {
        Self {
            cells_per_level: facts.levels().map(|(_, cells)| cells).collect(),
            positions: grid.positions(facts.max_level()),
            uncovered: facts.uncovered(grid),
            face_imbalance,
            corner_imbalance,
        }
    }
}
