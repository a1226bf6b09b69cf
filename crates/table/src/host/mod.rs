//! Tables in host memory.

pub(crate) mod lanes;
mod store;
mod table;
pub(crate) mod threads;

pub(crate) use store::Locked;
pub use store::{HostStore, Writer};
pub use table::Table;
