//! The `[[neighbors]]` experiment.

mod bench;
#[cfg(feature = "opencl")]
mod device;
mod forecast;
mod host;
mod meshes;
mod plan;
mod row;
mod run;
mod section;
mod subject;
mod verify;

pub(crate) use plan::Plan;
pub use row::NeighborRow;
pub(crate) use row::pivot;
pub(crate) use section::Section;
pub use section::{Mode, Order};
