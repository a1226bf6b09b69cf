//! Kernels that move data of any type, in the widest unit that its size allows.

use hashmesh_device::{Device, Kernel, Result};

/// The bytes of the widest OpenCL type that divides `bytes`.
pub(crate) fn unit_for(bytes: usize) -> usize {
    1 << bytes.trailing_zeros().min(4)
}

/// A kernel of `source`, built for a `unit` from [`unit_for`].
pub(crate) fn kernel(
    device: &Device,
    source: &str,
    unit: usize,
    options: &str,
    name: &str,
) -> Result<Kernel> {
    let unit = ["uchar", "ushort", "uint", "ulong", "uint4"][unit.ilog2() as usize];
    device.program(source, &format!("-D UNIT={unit} {options}"))?.kernel(name)
}
