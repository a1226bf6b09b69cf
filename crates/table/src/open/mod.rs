//! The open-addressing engine, and the policies that make kinds from it.
//!
//! A table is an array of groups of slots. A [`Hash`] gives a key its home group, a [`Probe`] the
//! groups to try after that, and a [`Storage`] the size of a group. Each policy carries its OpenCL
//! twin, so any combination runs on both sides:
//!
//! ```
//! use hashmesh_table::open::{Bucket, Mix, OpenAddressing, PrimeJump};
//! use hashmesh_table::{Factory, Spec};
//!
//! let mut factory = Factory::default();
//! factory.register("jumping-bucket", OpenAddressing::<Mix, PrimeJump, Bucket>::new())?;
//! let mut table = factory.host::<u32, u32>("jumping-bucket", &Spec::new(100))?;
//! table.insert(1, 2)?;
//! assert_eq!(table.get(1), Some(2));
//! # Ok::<(), hashmesh_table::Error>(())
//! ```

mod batch;
mod block;
mod edit;
mod filter;
mod group;
mod hash;
mod lookup;
mod primes;
mod probe;
mod shape;
mod shared;
mod split;
mod store;

use std::marker::PhantomData;

use hashmesh_kernels::table as sources;

use crate::{DeviceLayout, HostStore, Kind, Result, Spec, Widths, Word};
pub use group::{Bucket, Single, Storage};
pub use hash::{Hash, Mix, Modular};
pub use probe::{Cursor, Linear, PrimeJump, Probe, Quadratic};
#[cfg(feature = "opencl")]
pub(crate) use shape::needs_rebuild;
use shape::{SPARE_GROUPS, Shape};
pub use store::OpenStore;

/// The `bucket` kind's own type. Its single-key calls inline, which a [`Table`](crate::Table)'s cannot.
///
/// ```
/// use hashmesh_table::{HostStore, OnDuplicate, Spec, open::BucketStore};
///
/// let mut store = BucketStore::<u32, u32>::new(&Spec::new(100))?;
/// store.insert(1, 2, OnDuplicate::Replace)?;
/// assert_eq!(store.get(1), Some(2));
/// # Ok::<(), hashmesh_table::Error>(())
/// ```
pub type BucketStore<K, V> = OpenStore<K, V, Mix, Quadratic, Bucket>;

/// The kind that a hash function, a probe sequence and a storage make together.
#[derive(Debug)]
pub struct OpenAddressing<H, P, S>(PhantomData<fn(H, P, S)>);

impl<H, P, S> OpenAddressing<H, P, S> {
    /// The kind, to give to [`Factory::register`](crate::Factory::register).
    pub fn new() -> Self {
        Self(PhantomData)
    }
}

impl<H, P, S> Default for OpenAddressing<H, P, S> {
    fn default() -> Self {
        Self::new()
    }
}

impl<H: Hash, P: Probe, S: Storage> Kind for OpenAddressing<H, P, S> {
    fn host_bytes(&self, spec: &Spec, widths: Widths) -> Result<u128> {
        let groups = Shape::<H, P>::new(spec, S::slots(widths))?.groups + SPARE_GROUPS;
        Ok(u128::from(groups) * S::host_bytes(widths) as u128)
    }

    fn host<K: Word, V: Word>(&self, spec: &Spec) -> Result<Box<dyn HostStore<K, V>>> {
        Ok(Box::new(OpenStore::<K, V, H, P, S>::new(spec)?))
    }

    fn device(&self, spec: &Spec, widths: Widths) -> Result<Option<DeviceLayout>> {
        let Shape { hash, groups, .. } = Shape::<H, P>::new(spec, S::slots(widths))?;
        let [first, second, third] = hash.constants();
        let (all_groups, slots) = (groups + SPARE_GROUPS, S::slots(widths));
        Ok(Some(DeviceLayout {
            source: [sources::GROUPS, H::SOURCE, P::SOURCE, S::SOURCE, sources::OPEN].concat(),
            bytes: (u128::from(all_groups) * S::device_bytes(widths) as u128).next_multiple_of(4),
            slots: u64::from(all_groups) * slots as u64,
            constants: [groups.into(), first, second, third],
            needs_atomics64: widths.key == 8,
            consumable_slots: Some(u64::from(groups) * slots as u64),
            group_bytes: (all_groups as usize).checked_mul(slots * 2 * widths.wider()),
        }))
    }
}
