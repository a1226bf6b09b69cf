//! The methods and the index on an OpenCL device.

mod adjacency;
mod check;
mod classic;
mod finder;
mod index;
mod mesh;
mod programs;
mod scan;
mod tiles;
mod tree;

pub use adjacency::DeviceAdjacency;
pub use finder::{DeviceFinder, device_floor};
pub use index::{DeviceIndex, DeviceScratch};
pub use mesh::{CheckedDeviceMesh, DeviceMesh};
