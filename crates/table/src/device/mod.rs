//! Tables on an OpenCL device.

mod batch;
mod single;
mod status;
mod table;
mod transfer;

pub use table::DeviceTable;
