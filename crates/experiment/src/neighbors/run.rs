//! Makes each mesh of a plan, and turns its cases into rows.

use hashmesh_memory::Registry;
use hashmesh_mesh::{Grid, Mesh, MeshView, with_mesh};
use hashmesh_neighbors::{CheckedMesh, Finder};

use super::bench::Bench;
use super::forecast::Forecast;
use super::plan::{Case, Group, Plan};
use super::{NeighborRow, Order};
use crate::Result;
use crate::measure::rounded;
use crate::resources::Resources;
use crate::row::{AnyRow, Sink};
use crate::status::Attempt;

const SHUFFLE_SEED: u64 = 1;
const COORD_NAMES: [&str; 3] = ["i", "j", "k"];

impl Plan {
    pub(crate) fn run(&self, resources: &Resources, sink: &mut Sink) -> Result<()> {
        let mut forecast = Forecast::default();
        for group in &self.groups {
            match group.source.make(resources.host_budget()) {
                Ok(mesh) => {
                    with_mesh!(mesh, mesh => group.run(mesh, &mut forecast, resources, sink))
                }
                Err(status) => group.emit(None, sink, |_, _| Err(status.clone())),
            }?;
        }
        Ok(())
    }
}

impl Group {
    fn run<const D: usize>(
        &self,
        mesh: Mesh<D>,
        forecast: &mut Forecast,
        resources: &Resources,
        sink: &mut Sink,
    ) -> Result<()> {
        let (grid, budget) = (mesh.view().grid(), resources.host_budget());
        let size = Some((mesh.view().len(), rounded(mesh.view().compression())));
        let mut cells = Registry::with_budget(budget);
        let mut bench = self.store(mesh, &mut cells).and_then(|()| {
            Ok(Bench::new(checked(grid, &cells)?, budget - cells.report().bytes, forecast))
        });
        self.emit(size, sink, |case, row| {
            bench.as_mut().map_err(|status| status.clone())?.measure(case, row, resources)
        })
    }

    fn store<const D: usize>(&self, mut mesh: Mesh<D>, cells: &mut Registry) -> Attempt<()> {
        if self.order == Order::Shuffled {
            mesh = mesh.shuffled(SHUFFLE_SEED)?;
        }
        let (coords, levels) = mesh.into_columns();
        for (column, name) in coords.into_iter().zip(COORD_NAMES).chain([(levels, "level")]) {
            cells.adopt(name, column)?;
        }
        Ok(())
    }

    /// Gives every case a row, whether `measure` completes it or not.
    fn emit(
        &self,
        cells_and_compression: Option<(usize, f64)>,
        sink: &mut Sink,
        mut measure: impl FnMut(&Case, &NeighborRow) -> Attempt<NeighborRow>,
    ) -> Result<()> {
        let (cells, compression) = cells_and_compression.unzip();
        for case in &self.cases {
            let row = NeighborRow { cells, compression, ..self.blank_row(case) };
            let row = measure(case, &row).unwrap_or_else(|status| NeighborRow { status, ..row });
            sink(AnyRow::Neighbors(row))?;
        }
        Ok(())
    }
}

fn checked<const D: usize>(grid: Grid<D>, cells: &Registry) -> Attempt<CheckedMesh<'_, D>> {
    let column = |name| cells.get(cells.find(name)?);
    let mut coords = [&[][..]; D];
    for (coord, name) in coords.iter_mut().zip(COORD_NAMES) {
        *coord = column(name)?;
    }
    Ok(Finder::default().check(MeshView::new(grid, coords, column("level")?)?)?)
}
