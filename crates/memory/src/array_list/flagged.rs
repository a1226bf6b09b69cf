//! Collects the indices of flagged elements, such as the cells to refine.

use bytemuck::Pod;
use hashmesh_device::{Arg, Buffer, args};
use hashmesh_kernels::memory::LIST_KERNELS;

use super::heap::within;
use super::{ArrayList, NONE};
use crate::Result;
use crate::units::kernel;

/// The flags of one work-item. Several make each group's reservation serve more of them.
const SHARE: usize = 16;

impl ArrayList<u32> {
    /// Queues appending the index of each flag that is not zero. A flag has 1, 2, 4 or 8 bytes.
    ///
    /// The indices come in ascending runs, and the order of the runs may differ from call to call.
    pub fn append_flagged<F: Pod>(&self, flags: &Buffer<F>) -> Result<()> {
        self.append_indices(flags, F::zeroed(), false)
    }

    /// As [`append_flagged`](Self::append_flagged), for each flag that has the bits of `value`.
    pub fn append_matching<F: Pod>(&self, flags: &Buffer<F>, value: F) -> Result<()> {
        self.append_indices(flags, value, true)
    }

    fn append_indices<F: Pod>(&self, flags: &Buffer<F>, value: F, equal: bool) -> Result<()> {
        const { assert!(matches!(size_of::<F>(), 1 | 2 | 4 | 8)) };
        let count = u64::from(within("flags", flags.len() as u64, NONE)?);
        let (device, options) = (self.heap.device(), format!("-D FLAGS -D SHARE={SHARE}"));
        let append = kernel(device, LIST_KERNELS, size_of::<F>(), &options, "append_indices")?;
        let group = append.group_size();
        let (scratch, value) = (self.scratch(group), Arg::value(value));
        let args = args![&self.heap, self, scratch, count, flags, value, u32::from(equal)];
        // SAFETY: the kernel reads `count` flags, and writes only the items that the list gives it.
        Ok(unsafe { append.enqueue(flags.len().div_ceil(SHARE), group, &args) }?)
    }
}
