//! An index that outlasts the call that built it. It copies the cells, which the caller may change.

mod adjacency;
mod held;
mod locate;

use std::ffi::c_int;

use hashmesh_neighbors::{Contact, Facts};

pub use self::adjacency::*;
use self::held::{OnDevice, OnHost};
pub use self::locate::*;
use crate::arguments::non_null;
use crate::arrays::Arrays;
use crate::grid::{Frame, by_dim};
use crate::handle::{self, Handle, Sided, on};
use crate::status::guard;
use crate::{CDevice, CGrid, ClMem, Status};

/// A checked copy of a mesh, indexed for adjacency lists and point location.
pub struct CIndex {
    frame: Frame,
    /// The contact of the adjacency list that `side` holds for these cells.
    listed: Option<Contact>,
    side: Sided<OnHost, OnDevice>,
}

impl Handle for CIndex {
    const NAME: &str = "index";
}

/// Makes an index that holds no mesh yet. A null `device` means the host.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hashmesh_index_create(
    grid: *const CGrid,
    device: *const CDevice,
    index: *mut *mut CIndex,
) -> Status {
    // SAFETY: the crate's contract.
    unsafe {
        handle::create(index, || {
            let frame = Frame::read(grid)?;
            let side = match handle::optional(device)? {
                None => Sided::Host(OnHost::default()),
                Some(CDevice(device)) => Sided::Device(OnDevice::new(device, &frame)?),
            };
            Ok(CIndex { frame, listed: None, side })
        })
    }
}

/// Destroys an index, unless it is null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hashmesh_index_destroy(index: *mut CIndex) -> Status {
    // SAFETY: the crate's contract.
    unsafe { handle::destroy(index) }
}

/// Copies, checks and indexes `count` cells, in the memory of the last mesh. In 2D `k` is null.
/// After a failure the index holds no mesh.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hashmesh_index_build(
    index: *mut CIndex,
    count: i64,
    i: *const c_int,
    j: *const c_int,
    k: *const c_int,
    level: *const c_int,
) -> Status {
    // SAFETY: the crate's contract.
    guard(|| unsafe {
        let CIndex { frame, listed, side } = handle::exclusive(index)?;
        let (host, mut arrays) = (on!(Host, side), Arrays::default());
        *listed = None;
        host.rebuild(frame, || {
            frame.host_columns(&mut arrays, Frame::cell_count(count)?, [i, j, k, level])
        })
    })
}

/// As `hashmesh_index_build`, on buffers of `cl_int`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hashmesh_index_build_cl(
    index: *mut CIndex,
    count: i64,
    i: *mut ClMem,
    j: *mut ClMem,
    k: *mut ClMem,
    level: *mut ClMem,
) -> Status {
    // SAFETY: the crate's contract.
    guard(|| unsafe {
        let CIndex { frame, listed, side } = handle::exclusive(index)?;
        let (held, mut arrays) = (on!(Device, side), Arrays::default());
        *listed = None;
        held.rebuild(frame, |device| {
            frame.device_columns(&mut arrays, device, Frame::cell_count(count)?, [i, j, k, level])
        })
    })
}

/// What checking a mesh found.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[repr(C)]
pub struct CFacts {
    /// 2 or 3.
    pub dim: c_int,
    /// The deepest level of any cell, or 0.
    pub max_level: c_int,
    /// Whether the cells cover the whole grid.
    pub complete: bool,
    /// Whether cells that share a face are at most one level apart.
    pub balanced: bool,
}

/// Describes the mesh that the index holds, on the host or a device.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hashmesh_index_facts(index: *const CIndex, facts: *mut CFacts) -> Status {
    // SAFETY: the crate's contract.
    guard(|| unsafe {
        let CIndex { frame, side, .. } = handle::shared(index)?;
        let (Facts { complete, balanced, .. }, max_level) = match side {
            Sided::Host(host) => by_dim!(host.index()?, index => {
                (index.mesh().facts(), index.mesh().view().max_level())
            }),
            Sided::Device(held) => by_dim!(held.index()?, index => {
                (index.mesh().facts(), index.mesh().cells().max_level())
            }),
        };
        let (dim, max_level) = (frame.dim() as c_int, max_level as c_int);
        non_null("facts", facts)?.write(CFacts { dim, max_level, complete, balanced });
        Ok(())
    })
}
