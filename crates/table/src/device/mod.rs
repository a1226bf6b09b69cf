//! Tables on an OpenCL device.

mod batch;
mod single;
mod slices;
mod status;
mod table;
mod transfer;

pub use slices::InsertPath;
pub use table::DeviceTable;
