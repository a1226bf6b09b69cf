use crate::bounds::Bounds;
use crate::error::invalid;
use crate::grid::shape;
use crate::{Grid, MeshView, Result};

/// What a file or an array of cells does not say about its coarse grid.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct GridOptions {
    /// Coarse cells per axis. By default, the smallest grid that holds the cells.
    ///
    /// A periodic mesh with holes needs this, as the holes may hide where its axes wrap.
    pub dims: Option<Vec<u32>>,
    /// Whether x, y and z wrap around.
    pub periodic: [bool; 3],
}

impl GridOptions {
    /// The grid of the given `dims`, or else of `inferred`.
    pub(crate) fn grid<const D: usize>(
        &self,
        inferred: impl FnOnce() -> [u32; D],
    ) -> Result<Grid<D>> {
        if self.periodic[D..].contains(&true) {
            return Err(invalid!("z cannot be periodic: the mesh is 2D"));
        }
        let dims = match self.dims.as_deref() {
            None => inferred(),
            Some(dims) => dims
                .try_into()
                .map_err(|_| invalid!("the mesh is {D}D, but dims is {}", shape(dims)))?,
        };
        Grid::new(dims, std::array::from_fn(|axis| self.periodic[axis]))
    }

    #[cfg(feature = "files")]
    pub(crate) fn mesh<const D: usize>(
        &self,
        columns: crate::columns::Columns<D>,
    ) -> Result<crate::Mesh<D>> {
        let (coords, levels) = (columns.coords.each_ref().map(|column| &**column), &columns.levels);
        let grid = self.view(coords, levels, Bounds::of(coords, levels))?.grid();
        columns.into_mesh(grid)
    }

    /// As [`MeshView::within`], on the grid that these options give.
    pub(crate) fn view<'a, const D: usize>(
        &self,
        coords: [&'a [u32]; D],
        levels: &'a [u32],
        bounds: Bounds<D>,
    ) -> Result<MeshView<'a, D>> {
        // Clamped, so that a coordinate past the limit is reported with its row.
        let grid = self.grid(|| bounds.coarse.map(|last| last.min(i32::MAX as u32) + 1))?;
        let mesh = MeshView::within(grid, coords, levels, bounds)?;
        if self.dims.is_none() && self.periodic.contains(&true) && leaves_holes(mesh) {
            return Err(invalid!(
                "the cells leave holes in a {} grid, so the length of a periodic axis is \
                 unknown: give dims",
                shape(&grid.dims())
            ));
        }
        Ok(mesh)
    }
}

fn leaves_holes<const D: usize>(view: MeshView<D>) -> bool {
    let volume = |level: &u32| u128::from(1u64 << (D as u32 * (view.max_level() - level)));
    let covered: u128 = view.levels().iter().map(volume).sum();
    !view.is_empty() && covered < view.grid().positions(view.max_level()).into()
}
