//! Integer hash tables for CPU cores and OpenCL devices, made by a pluggable factory.
//!
//! A [`Factory`] makes a table of a named kind from a [`Spec`]. Keys and values are `u32` or
//! `u64`. Calls that end in `_all` take a batch and use the current rayon pool.
//!
//! ```
//! use hashmesh_table::{Factory, Inserted, Spec};
//!
//! let mut table = Factory::default().host::<u64, u32>("auto", &Spec::new(1000))?;
//! table.insert_all(&[10, 20, 30], &[1, 2, 3])?;
//! assert_eq!(table.insert(20, 7)?, Inserted::Replaced);
//!
//! let mut values = [0; 3];
//! table.get_all(&[30, 25, 20], u32::MAX, &mut values)?;
//! assert_eq!(values, [3, u32::MAX, 7]);
//! # Ok::<(), hashmesh_table::Error>(())
//! ```
//!
//! | Kind | Slots | Probing |
//! |---|---|---|
//! | `perfect` | the key range, and a presence bit each | none |
//! | `sentinel` | the key range; the all-ones value cannot be stored | none |
//! | `linear` | entries / load | steps of 1 |
//! | `quadratic` | entries / load | steps of 1, 2, 3, ... |
//! | `proth` | the least Proth prime from entries / load | quadratic, from a modular hash |
//! | `prime-jump` | the least prime from entries / load | a step that depends on the key |
//! | `bucket` | entries / load, in cache lines | quadratic, a line at a time |
//! | `hashbrown` | its own; host only | its own |
//! | `auto` | see [`Factory::choose`] | |
//!
//! To add a kind, implement [`Kind`], or combine the policies in [`open`].

mod auto;
#[cfg(feature = "opencl")]
mod device;
mod direct;
mod error;
mod factory;
mod hashbrown;
mod host;
mod kind;
pub mod open;
mod outcome;
mod spec;
mod stats;
mod word;

pub use auto::{Choice, Side};
#[cfg(feature = "opencl")]
pub use device::{DeviceTable, InsertPath};
pub use error::{Error, Result};
pub use factory::Factory;
#[cfg(feature = "opencl")]
pub use hashmesh_device;
pub use host::{HostStore, Table, Writer};
pub use kind::{DeviceLayout, Kind};
pub use outcome::{Counts, Inserted, OnDuplicate};
pub use spec::Spec;
pub use stats::{Histogram, ProbeStats};
pub use word::{Widths, Word};
