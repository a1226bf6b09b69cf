//! The `[[neighbors]]` experiment.

mod bench;
#[cfg(feature = "opencl")]
mod device;
mod estimate;
mod forecast;
mod host;
mod meshes;
mod plan;
mod row;
mod run;
mod section;
mod source;
mod subject;
mod verify;

use hashmesh_mesh::{Cell, MeshView};
pub(crate) use plan::Plan;
pub use row::NeighborRow;
pub(crate) use row::pivot;
pub(crate) use section::Section;
pub use section::{Mode, Order};

fn cell_bytes<const D: usize>(view: MeshView<D>) -> u64 {
    (view.len() * size_of::<Cell<D>>()) as u64
}

fn table_bytes<const D: usize>(view: MeshView<D>) -> u64 {
    (view.len() * 2 * D * size_of::<u32>()) as u64
}
