//! The `[[tables]]` experiment.

mod bench;
#[cfg(feature = "opencl")]
mod device;
mod estimate;
mod host;
mod keys;
mod plan;
mod row;
mod run;
mod section;

pub use keys::KeyPattern;
pub(crate) use plan::Plan;
pub(crate) use row::pivot;
pub use row::{Operation, TableRow};
pub(crate) use section::Section;
