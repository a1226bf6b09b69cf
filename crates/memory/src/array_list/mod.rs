//! Lists that kernels append to. `kernels/src/memory/list.cl` describes how they are kept.

mod flagged;
mod heap;

use std::marker::PhantomData;

use bytemuck::{Pod, Zeroable};
use hashmesh_device::{Arg, Buffer, Kernel, args};
use hashmesh_kernels::memory::LIST_KERNELS;
pub use heap::Heap;

use crate::units::{kernel, unit_for};
use crate::{Error, Result};

/// The OpenCL C functions for [`ArrayList`]s. It goes before a kernel that uses them.
pub const LIST_SOURCE: &str = hashmesh_kernels::memory::LIST;

/// The twins of `LIST_NONE` and `LIST_RAKE`.
const NONE: u32 = u32::MAX;
const RAKE: usize = 17;

/// The twin of `List` in the kernels, up to its page table.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Header {
    reserved: u32,
    first_lost: u32,
    padding: [u32; 30],
    item_bytes: u32,
    items_per_page: u32,
    heap_pages: u32,
    first_key: u32,
    first_home: u32,
    stride: u32,
}

/// A list in a [`Heap`], to which each work-item of a kernel appends any number of items.
///
/// As a kernel's argument it is a `global List *`, which must go with its own heap.
///
/// ```
/// use hashmesh_device::args;
/// use hashmesh_memory::{ArrayList, Heap, LIST_SOURCE};
///
/// const REPEAT: &str = "
///     kernel void repeat(global Heap *heap, global List *list, local uint *scratch) {
///         ListRun run = list_grow(heap, list, get_global_id(0), scratch);
///         for (global uint *item; (item = list_next(&run));) *item = get_global_id(0);
///     }";
///
/// # let Some(device) = hashmesh_device::for_tests() else { return Ok(()) };
/// let heap = Heap::new(&device, 1 << 20)?;
/// let list = ArrayList::<u32>::new(&heap)?;
/// let repeat = device.program(&[LIST_SOURCE, REPEAT].concat(), "")?.kernel("repeat")?;
/// // SAFETY: the kernel writes only the `uint`s that a list of `u32` gives it.
/// unsafe { repeat.launch(4, 4, &args![&heap, &list, list.scratch(4)]) }?;
/// assert_eq!(list.to_vec()?, [1, 2, 2, 3, 3, 3]);
/// # Ok::<(), hashmesh_memory::Error>(())
/// ```
#[derive(Debug)]
pub struct ArrayList<T> {
    heap: Heap,
    /// A [`Header`] and the page table.
    state: Buffer<u32>,
    number: u32,
    truncate: Kernel,
    flatten: Kernel,
    item: PhantomData<T>,
}

impl<T: Pod> ArrayList<T> {
    const ITEMS_PER_PAGE: u32 = (Heap::PAGE_BYTES / size_of::<T>()) as u32;

    /// An empty list. The heap must have room for fewer than 2^32 items of `T`.
    pub fn new(heap: &Heap) -> Result<Self> {
        const { assert!(Self::ITEMS_PER_PAGE > 0, "an item must fit in a page") };
        let (device, pages, unit) = (heap.device(), heap.pages(), unit_for(size_of::<T>()));
        let room = u64::from(pages) * u64::from(Self::ITEMS_PER_PAGE);
        heap::within("items of a list", room, NONE - 1)?;
        let truncate = kernel(device, LIST_KERNELS, unit, "", "truncate_list")?;
        let flatten = kernel(device, LIST_KERNELS, unit, "", "flatten_list")?;
        let (number, stride) = (heap.enrol()?, heap.stride());
        let header = Header {
            first_lost: NONE,
            item_bytes: size_of::<T>() as u32,
            items_per_page: Self::ITEMS_PER_PAGE,
            heap_pages: pages,
            first_key: number * pages,
            first_home: number * stride % pages,
            stride,
            ..Header::zeroed()
        };
        let words = [bytemuck::cast_slice(&[header]), &vec![NONE; pages as usize][..]].concat();
        let state = device.upload(&words).inspect_err(|_| _ = heap.lists().remove(&number))?;
        Ok(Self { heap: heap.clone(), state, number, truncate, flatten, item: PhantomData })
    }

    /// The local memory that `list_grow` needs in groups of `group_size`. Lists can share it.
    pub fn scratch(&self, group_size: usize) -> Arg<'static> {
        // Each work-item's count, each rake's sum, and five words about the group's reservation.
        Arg::local::<u32>(group_size.saturating_add(group_size.div_ceil(RAKE) + 5))
    }

    /// The number of items, after all earlier commands.
    ///
    /// If the heap had no room for some, this is [`Error::HeapExhausted`] until the list is
    /// truncated or cleared.
    pub fn len(&self) -> Result<usize> {
        let mut counts = [0; 2];
        self.state.read(0, &mut counts)?;
        let [reserved, first_lost] = counts;
        let kept = reserved.min(first_lost).min(self.heap.pages() * Self::ITEMS_PER_PAGE) as usize;
        if first_lost != NONE || kept < reserved as usize {
            return Err(Error::HeapExhausted { heap_bytes: self.heap.bytes() as u64, kept });
        }
        Ok(kept)
    }

    /// Whether [`len`](Self::len) is 0.
    pub fn is_empty(&self) -> Result<bool> {
        Ok(self.len()? == 0)
    }

    /// Copies the items to a plain buffer on the device.
    pub fn to_buffer(&self) -> Result<Buffer<T>> {
        let target = self.heap.device().buffer::<T>(self.len()?)?;
        let width = size_of::<T>() / unit_for(size_of::<T>());
        let units = target.len() * width;
        let args = args![&self.heap, self, units as u64, width as u32, &target];
        // SAFETY: `target` holds `units`, and the kernel reads only whole items of the list.
        unsafe { self.flatten.enqueue(units, self.flatten.group_size(), &args) }?;
        Ok(target)
    }

    /// Copies the items to the host.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        Ok(self.to_buffer()?.to_vec()?)
    }
}

impl<T> ArrayList<T> {
    /// Queues cutting the list to `len` items at most, which gives the later pages back to the heap.
    pub fn truncate(&self, len: usize) -> Result<()> {
        let args = args![&self.heap, self, u32::try_from(len).unwrap_or(NONE)];
        let (pages, group) = (self.heap.pages() as usize, self.truncate.group_size());
        // SAFETY: the page table has an entry for each page, which names a page or is `NONE`.
        Ok(unsafe { self.truncate.enqueue(pages, group, &args) }?)
    }

    /// Queues emptying the list. Dropping it does that too.
    pub fn clear(&self) -> Result<()> {
        self.truncate(0)
    }

    /// The heap that holds the items.
    pub fn heap(&self) -> &Heap {
        &self.heap
    }
}

impl<T> Drop for ArrayList<T> {
    fn drop(&mut self) {
        // Pages that could not be freed keep this list's keys, so no other list may have them.
        if self.clear().is_ok() {
            self.heap.lists().remove(&self.number);
        }
    }
}

impl<'a, T> From<&'a ArrayList<T>> for Arg<'a> {
    fn from(list: &'a ArrayList<T>) -> Self {
        Self::from(&list.state)
    }
}
