//! Checks a mesh on a device, and reports on it.

use hashmesh_device::args;

use super::index::{DeviceIndex, DeviceScratch};
use super::mesh::DeviceMesh;
use super::programs::launch;
use super::tiles::Built;
use crate::index::CELLS_PER_TILE;
use crate::{Error, Facts, Imbalance, Index, NONE, Report, Result, Scratch};

/// At a sound load no cell needs this many probes.
const PATIENCE: u32 = 256;

impl DeviceScratch {
    /// Builds the tiles with a guessed capacity, and again with more until it is enough. Also gives
    /// the number of hashed tiles.
    fn build_unchecked<const D: usize>(&mut self, mesh: &DeviceMesh<D>) -> Result<(Built, usize)> {
        let mut guess = mesh.len() / CELLS_PER_TILE * 2 / 3 + 16;
        loop {
            let patience = if guess >= mesh.len() { u32::MAX } else { PATIENCE };
            self.tiles.crowded.fill(0)?;
            self.counters.fill(0)?;
            let built = self.tiles.build(&mut self.programs, mesh, guess, patience, false)?;
            let entries = built.shape.entries;
            let args = args![self.tiles.keys(), entries, &self.counters];
            // SAFETY: there is a key for each entry.
            unsafe { launch(&built.program, "count_tiles", entries as usize, &[&args]) }?;
            let tiles = self.counters.to_vec()?[0] as usize;
            if self.tiles.crowded.to_vec()? == [0] && 4 * tiles <= 3 * entries as usize {
                return Ok((built, tiles));
            }
            guess = (4 * guess).min(mesh.len());
        }
    }

    pub(super) fn check<const D: usize>(&mut self, mesh: &DeviceMesh<D>) -> Result<(Built, Facts)> {
        let (built, tiles) = self.build_unchecked(mesh)?;
        self.counters.fill(0)?;
        let args = [&mesh.args()[..], &self.tiles.args(built.shape), &args![&self.counters]];
        // SAFETY: the tiles were built from these cells, and `counters` has room for the counters.
        unsafe { launch(&built.program, "check_cells", mesh.len(), &args) }?;
        let counters = self.counters.to_vec()?;
        let cells_per_level = std::array::from_fn(|level| counters[level]);
        let [faults, jumps, tile_changes] = std::array::from_fn(|n| counters[32 + n] as usize);
        if faults > 0 {
            mesh.on_host(|view| Index::new(view, &mut Scratch::default()).map(drop))?;
            return Err(Error::DeviceDisagrees);
        }
        let facts = Facts::new(&mesh.grid(), cells_per_level, jumps == 0, tiles);
        Ok((built, Facts { scattered: tile_changes > mesh.len() / 4 * 3, ..facts }))
    }
}

impl<const D: usize> DeviceIndex<'_, '_, D> {
    /// Describes the levels, holes and imbalance of the mesh.
    pub fn report(&self) -> Result<Report> {
        let imbalance = |diagonal: u32| -> Result<_> {
            let found = self.device().upload(&[0, NONE, NONE])?;
            for (kernel, work_items) in [("count_imbalance", self.len()), ("name_imbalance", 1)] {
                // SAFETY: the kernels touch three words, and follow only a row that the first wrote.
                unsafe { self.launch(kernel, work_items, &args![diagonal, &found]) }?;
            }
            let found = found.to_vec()?;
            let (cells, fine, coarse) = (u64::from(found[0]), found[1], found[2]);
            Ok((cells > 0).then_some(Imbalance { cells, fine, coarse }))
        };
        let mesh = self.mesh();
        Ok(Report::new(&mesh.cells.grid(), &mesh.facts, [imbalance(0)?, imbalance(1)?]))
    }
}
