use std::io::Write;

use anyhow::Result;
use bytesize::ByteSize;
use hashmesh::device::{self, Device, DeviceInfo};
use hashmesh::experiment::Machine;

pub fn run(out: &mut dyn Write) -> Result<()> {
    writeln!(out, "{}", Machine::this())?;
    let devices = match device::list() {
        Ok(devices) => devices,
        // The host is enough for every command, so this is news and no failure.
        Err(error) => return Ok(writeln!(out, "opencl: {error}")?),
    };
    let preferred = Device::preferred().ok().map(|device| device.info().index);
    for DeviceInfo { index, name, platform, kind, compute_units, memory, .. } in devices {
        let mark = if preferred == Some(index) { " (what \"opencl\" picks)" } else { "" };
        let size = format!("{compute_units} compute units, {}", ByteSize(memory));
        writeln!(out, "opencl:{index}: {name}, {kind}, {size}, {platform}{mark}")?;
    }
    Ok(())
}
