use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hashmesh_device::{Arg, Buffer, Device};

use super::NONE;
use crate::{Error, Result};

/// Device memory that [`ArrayList`](super::ArrayList)s share, a page at a time. Clones share it too.
///
/// As a kernel's argument it is a `global Heap *`.
#[derive(Debug, Clone)]
pub struct Heap(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    /// The pages, and then the owner of each.
    buffer: Buffer<u32>,
    pages: u32,
    /// The numbers of the live lists, which keep their pages' keys apart.
    lists: Mutex<BTreeSet<u32>>,
}

impl Heap {
    /// The size of a page. No item crosses from one to the next.
    pub const PAGE_BYTES: usize = 16384;

    /// Allocates a heap of `bytes`, rounded up to whole pages and to one at least.
    pub fn new(device: &Device, bytes: usize) -> Result<Self> {
        let pages = bytes.div_ceil(Self::PAGE_BYTES).max(1);
        let owners_from = pages * (Self::PAGE_BYTES / size_of::<u32>());
        let buffer = device.buffer(owners_from + pages)?;
        buffer.fill_range(owners_from..buffer.len(), NONE)?;
        // The kernels add two page numbers in 32 bits.
        let pages = within("pages of a heap", pages as u64, 1 << 31)?;
        Ok(Self(Arc::new(Shared { buffer, pages, lists: Mutex::default() })))
    }

    /// The bytes of all the pages.
    pub fn bytes(&self) -> usize {
        self.0.pages as usize * Self::PAGE_BYTES
    }

    /// The bytes of the pages that lists hold, after all earlier commands.
    pub fn used_bytes(&self) -> Result<usize> {
        let mut owners = vec![0; self.0.pages as usize];
        self.0.buffer.read(self.0.buffer.len() - owners.len(), &mut owners)?;
        Ok(owners.into_iter().filter(|&owner| owner != NONE).count() * Self::PAGE_BYTES)
    }

    /// The device that holds the heap.
    pub fn device(&self) -> &Device {
        self.0.buffer.device()
    }

    pub(super) fn pages(&self) -> u32 {
        self.0.pages
    }

    /// A step that visits every page. Near the golden section it leaves a taken stretch soonest.
    pub(super) fn stride(&self) -> u32 {
        let coprime = |&stride: &u32| {
            let (mut a, mut b) = (self.0.pages, stride);
            while b != 0 {
                (a, b) = (b, a % b);
            }
            a == 1
        };
        ((f64::from(self.0.pages) * 0.618) as u32..self.0.pages).find(coprime).unwrap_or(1)
    }

    /// Takes the least number that no list has.
    pub(super) fn enrol(&self) -> Result<u32> {
        let mut lists = self.lists();
        let number = (0..).zip(&*lists).take_while(|(free, taken)| free == *taken).count() as u64;
        let number = within("lists in this heap", number + 1, NONE / self.0.pages)? - 1;
        lists.insert(number);
        Ok(number)
    }

    pub(super) fn lists(&self) -> MutexGuard<'_, BTreeSet<u32>> {
        self.0.lists.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<'a> From<&'a Heap> for Arg<'a> {
    fn from(heap: &'a Heap) -> Self {
        Self::from(&heap.0.buffer)
    }
}

pub(super) fn within(what: &'static str, count: u64, limit: u32) -> Result<u32> {
    let limit = limit.into();
    if count > limit { Err(Error::TooMany { what, count, limit }) } else { Ok(count as u32) }
}
