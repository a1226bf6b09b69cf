//! Checks a mesh on a device, and reports on it.

use bytemuck::{Pod, Zeroable};
use hashmesh_device::args;

use super::index::{DeviceIndex, DeviceScratch};
use super::mesh::DeviceMesh;
use super::programs::launch;
use super::tiles::Built;
use crate::complete::tree::nodes_of_complete;
use crate::index::CELLS_PER_TILE;
use crate::{Error, Facts, Imbalance, Index, NONE, Report, Result, Scratch};

/// At a sound load no cell needs this many probes.
const PATIENCE: u32 = 256;
/// With more work-items than this, their groups would queue to report to the same counters.
const CHECK_ITEMS: usize = if cfg!(test) { 1 << 8 } else { 1 << 21 };

/// The twin of `counters.cl`.
#[derive(Debug, Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Counters {
    cells_per_level: [u32; 32],
    faults: u32,
    jumps: u32,
    tile_changes: u32,
    opened: u32,
    hashed_tiles: u32,
    crowded: u32,
}

impl DeviceScratch {
    /// Builds and checks the tiles with a guessed capacity, and again with more until it is enough.
    fn build_and_count<const D: usize>(
        &mut self,
        mesh: &DeviceMesh<D>,
    ) -> Result<(Built, Counters)> {
        let mut guess = mesh.len() / CELLS_PER_TILE * 2 / 3 + 16;
        loop {
            let patience = if guess >= mesh.len() { u32::MAX } else { PATIENCE };
            self.tiles.counters.fill(0)?;
            let built = self.tiles.build(&mut self.programs, mesh, guess, patience, false)?;
            let (entries, words) = (built.shape.entries, &self.tiles.counters);
            let most_tiles = (u64::from(entries) * 3 / 4) as u32;
            let args = [&mesh.args()[..], &self.tiles.args(built.shape), &args![most_tiles, words]];
            // SAFETY: there is a key for each entry, and the tiles were built from these cells.
            unsafe {
                launch(
                    &built.program,
                    "count_tiles",
                    entries as usize,
                    &[&args![self.tiles.keys(), entries, words]],
                )?;
                launch(&built.program, "check_cells", mesh.len().min(CHECK_ITEMS), &args)?;
            }
            let counters: Counters = *bytemuck::from_bytes(bytemuck::cast_slice(&words.to_vec()?));
            if counters.crowded == 0 && counters.hashed_tiles <= most_tiles {
                return Ok((built, counters));
            }
            guess = (4 * guess).min(mesh.len());
        }
    }

    pub(super) fn check<const D: usize>(&mut self, mesh: &DeviceMesh<D>) -> Result<(Built, Facts)> {
        let (built, counters) = self.build_and_count(mesh)?;
        if counters.faults > 0 {
            mesh.on_host(|view| Index::new(view, &mut Scratch::default()).map(drop))?;
            return Err(Error::DeviceDisagrees);
        }
        let (grid, tiles) = (mesh.grid(), counters.hashed_tiles as usize);
        let facts = Facts::new(&grid, counters.cells_per_level, counters.jumps == 0, tiles);
        let scattered = counters.tile_changes as usize > mesh.len() / 4 * 3;
        let depth_first = facts.complete
            && nodes_of_complete(&grid, mesh.len()) == Some(counters.opened as usize);
        Ok((built, Facts { scattered, depth_first, ..facts }))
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
