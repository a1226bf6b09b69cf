use hashmesh_device::{Arg, Buffer, args};

use super::programs::{Programs, Unit, group_size};
use crate::Result;

/// How many lengths each work-item takes.
const ROUNDS: u32 = 16;

/// Writes the `count + 1` offsets of the first `count` of `lengths`, and returns the last.
pub fn scan(
    programs: &mut Programs,
    lengths: &Buffer<u32>,
    count: usize,
    offsets: &mut Buffer<u64>,
) -> Result<usize> {
    assert!(count <= lengths.len());
    offsets.ensure_len(count + 1)?;
    let program = programs.get(Unit::Scan)?;
    let (sum, scan) = (program.kernel("sum_blocks")?, program.kernel("scan_blocks")?);
    let group = group_size(&sum).min(group_size(&scan));
    let blocks = programs.device.buffer::<u64>((count + 1).div_ceil(group * ROUNDS as usize))?;
    let args = args![count as u64, ROUNDS, lengths, Arg::local::<u64>(group), &blocks, &*offsets];
    // SAFETY: there is one block for each group, and a length for each of `count`.
    unsafe { sum.launch(blocks.len() * group, group, &args[..5]) }?;
    // The host needs the total anyway, and the blocks are few.
    let (mut starts, mut total) = (blocks.to_vec()?, 0);
    for start in &mut starts {
        total += std::mem::replace(start, total);
    }
    blocks.write(0, &starts)?;
    // SAFETY: as above, and `offsets` has `count + 1` elements.
    unsafe { scan.launch(blocks.len() * group, group, &args) }?;
    Ok(total as usize)
}
