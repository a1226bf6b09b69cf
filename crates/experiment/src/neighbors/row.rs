use serde::Serialize;

use super::{Mode, Order};
use crate::results::{Pivots, figure};
use crate::{DeviceName, Status, Threads};

/// One line of `neighbors.csv`. Times are medians, and absent unless the status is `Ok`.
#[derive(Debug, Clone, PartialEq, Default, Serialize)]
#[non_exhaustive]
pub struct NeighborRow {
    /// The generator and its parameters, or the file.
    pub mesh: String,
    /// The mesh's cells, if it could be made.
    pub cells: Option<usize>,
    /// Positions of the finest grid per cell.
    pub compression: Option<f64>,
    /// The order of the cells.
    pub order: Order,
    /// The config's word for the method.
    pub method: String,
    /// Where it ran.
    pub device: DeviceName,
    /// The config's thread count, or 0 on a device.
    pub threads: Threads,
    /// What the timed call reused.
    pub mode: Mode,
    /// The load of a compact table.
    pub load: Option<f64>,
    /// Finding the neighbours of a checked mesh.
    pub ns_per_cell: Option<f64>,
    /// Checking the mesh for duplicates, overlaps, holes and balance.
    pub check_ns_per_cell: Option<f64>,
    /// Reading each cell and writing a row, warm: the least that any method does.
    pub floor_ns_per_cell: Option<f64>,
    /// The median call's phase of getting scratch memory.
    pub allocate_ns_per_cell: Option<f64>,
    /// Its phase of emptying the table.
    pub clear_ns_per_cell: Option<f64>,
    /// Its phase of storing the cells.
    pub write_ns_per_cell: Option<f64>,
    /// Its phase of looking up the neighbours.
    pub read_ns_per_cell: Option<f64>,
    /// The interquartile range of the calls over their median.
    pub spread: Option<f64>,
    /// The number of timed calls.
    pub runs: Option<usize>,
    /// Copying the cells to the device, once.
    pub upload_ns_per_cell: Option<f64>,
    /// What the first call on a device took beyond the median, which is mostly compilation.
    pub compile_ms: Option<f64>,
    /// The method's memory, apart from cells and output.
    pub scratch_bytes: Option<usize>,
    /// The method that gave the same result independently.
    pub verified_by: Option<String>,
    /// How the row ended.
    pub status: Status,
}

impl NeighborRow {
    fn title(&self) -> String {
        let size = self.cells.zip(self.compression).map(|(cells, compression)| {
            format!(": {cells} cells, compression {}", figure(compression))
        });
        format!("{}{} (ns per cell)", self.mesh, size.unwrap_or_default())
    }

    fn column(&self) -> String {
        let processor = match self.device {
            DeviceName::Host => format!("host:{}", self.threads.count()),
            device => device.to_string(),
        };
        format!("{:?}\n{processor}\n{:?}", self.order, self.mode).to_lowercase()
    }
}

/// A table for each mesh: methods down, and order, processor and mode across.
pub(crate) fn pivot(rows: &[NeighborRow], pivots: &mut Pivots) {
    for row in rows {
        // The default of 1/3 would take sixteen digits.
        let load = row.load.map(|load| format!(" at {}", load as f32)).unwrap_or_default();
        let line = format!("{}{load}", row.method);
        pivots.table(row.title()).set(&line, &row.column(), row.ns_per_cell, &row.status);
    }
    for row in rows.iter().filter(|row| row.status == Status::Ok) {
        let table = pivots.table(row.title());
        table.set("(check)", &row.column(), row.check_ns_per_cell, &row.status);
        table.set("(floor)", &row.column(), row.floor_ns_per_cell, &row.status);
    }
}
