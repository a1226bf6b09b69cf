//! The array list against one atomic for each item, into a plain buffer that is known to be enough.

use hashmesh_device::args;
use hashmesh_memory::{ArrayList, Heap, LIST_SOURCE};

use crate::{Result, device, print, shuffled, time};

const GROUP: usize = 256;
const KERNELS: &str = "
    kernel void by_group(global const uchar *counts, global Heap *heap, global List *list,
                         local uint *scratch) {
        ListRun run = list_grow(heap, list, counts[get_global_id(0)], scratch);
        for (global uint *item; (item = list_next(&run));) *item = get_global_id(0);
    }
    kernel void by_item(global const uchar *counts, global uint *len, global uint *items) {
        for (uint n = counts[get_global_id(0)]; n > 0; n--) items[atomic_inc(len)] = get_global_id(0);
    }";

pub fn run() -> Result {
    let (device, len) = device("Array list")?;
    let program = device.program(&[LIST_SOURCE, KERNELS].concat(), "")?;
    let (by_group, by_item) = (program.kernel("by_group")?, program.kernel("by_item")?);
    let random = shuffled(len);
    for (percent, most) in [(1, 1), (20, 1), (100, 1), (100, 4), (20, 32)] {
        let case = format!("{percent}% append 1 to {most}");
        let count = |&n: &u32| if n % 100 < percent { (1 + n / 100 % most) as u8 } else { 0 };
        let counts: Vec<u8> = random.iter().map(count).collect();
        let (total, on_device) =
            (counts.iter().map(|&n| usize::from(n)).sum(), device.upload(&counts)?);
        let report = |how: &str, nanoseconds: f64, items: Vec<u32>| {
            let mut found = vec![0; len];
            items.into_iter().for_each(|source| found[source as usize] += 1);
            assert!(found == counts);
            print(&format!("{case}, {how}"), nanoseconds / 1e3, "us");
        };

        let (counter, items) = (device.buffer::<u32>(1)?, device.buffer::<u32>(total)?);
        let nanoseconds = time(|| {
            counter.fill(0)?;
            // SAFETY: `len` is whole groups, and `items` holds the sum of the counts.
            unsafe { by_item.enqueue(len, GROUP, &args![&on_device, &counter, &items]) }?;
            Ok(device.finish()?)
        })?;
        report("an atomic for each", nanoseconds, items.to_vec()?);

        let heap = Heap::new(&device, items.bytes())?;
        let list = ArrayList::<u32>::new(&heap)?;
        let nanoseconds = time(|| {
            list.clear()?;
            // SAFETY: `len` is whole groups, and the kernel writes only what the list gives it.
            unsafe {
                by_group.enqueue(len, GROUP, &args![&on_device, &heap, &list, list.scratch(GROUP)])
            }?;
            Ok(device.finish()?)
        })?;
        report("list_grow", nanoseconds, list.to_vec()?);

        if most == 1 {
            let nanoseconds = time(|| {
                list.clear()?;
                list.append_flagged(&on_device)?;
                Ok(device.finish()?)
            })?;
            report("append_flagged", nanoseconds, list.to_vec()?);
        }
    }
    Ok(())
}
