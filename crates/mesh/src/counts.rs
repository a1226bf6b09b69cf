//! Checks of how many cells there are.

use crate::{Error, Result};

/// The most cells in a mesh, which leaves `u32::MAX` free as a marker.
pub const MAX_CELLS: usize = u32::MAX as usize - 1;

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
