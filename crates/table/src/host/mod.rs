//! Tables in host memory.

mod store;
mod table;
pub(crate) mod threads;

pub(crate) use store::Locked;
pub use store::{HostStore, Writer};
pub use table::Table;
