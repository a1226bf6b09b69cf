//! The adjacency list.

use std::ffi::c_int;

use super::CIndex;
use crate::arguments::check_room;
use crate::arrays::Arrays;
use crate::export::copy_with;
use crate::grid::{by_dim, contact_of};
use crate::handle::{self, Sided, on};
use crate::status::{Result, guard};
use crate::{ClMem, Status};

impl CIndex {
    /// Makes the list unless it is held already, and gives the lengths of its two arrays.
    fn list(&mut self, contact: c_int) -> Result<[usize; 2]> {
        let contact = contact_of(contact)?;
        if self.listed.take() != Some(contact) {
            match &mut self.side {
                Sided::Host(host) => host.list(contact)?,
                Sided::Device(held) => held.list(contact)?,
            }
        }
        self.listed = Some(contact);
        Ok(match &self.side {
            Sided::Host(host) => [host.adjacency.offsets().len(), host.adjacency.entries().len()],
            Sided::Device(held) => {
                let cells = by_dim!(held.index()?, index => index.mesh().cells().len());
                [cells * held.adjacency.directions() + 1, held.adjacency.entry_count()]
            }
        })
    }
}

/// Gives the lengths of the adjacency list's two arrays, on the host or a device. The index keeps
/// the list, so asking for it afterwards only copies it. Each result may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hashmesh_adjacency_size(
    index: *mut CIndex,
    contact: c_int,
    offset_count: *mut i64,
    entry_count: *mut i64,
) -> Status {
    // SAFETY: the crate's contract.
    guard(|| unsafe {
        let ([offsets, entries], mut arrays) =
            (handle::exclusive(index)?.list(contact)?, Arrays::default());
        arrays.optional("offset_count", offset_count)?.fill(offsets as i64);
        arrays.optional("entry_count", entry_count)?.fill(entries as i64);
        Ok(())
    })
}

/// Lists every neighbour of every cell. With `n = cell * directions + direction`, the rows that
/// touch that cell in that direction are the entries from `offsets[n]` to before `offsets[n + 1]`,
/// in ascending order. No entries means a wall or a hole. `contact` is a `hashmesh_contact`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hashmesh_adjacency(
    index: *mut CIndex,
    contact: c_int,
    offsets: *mut i64,
    offset_capacity: i64,
    entries: *mut c_int,
    entry_capacity: i64,
) -> Status {
    // SAFETY: the crate's contract.
    guard(|| unsafe {
        let (index, mut arrays) = (handle::exclusive(index)?, Arrays::default());
        let [offset_count, entry_count] = index.list(contact)?;
        let (list, first_row) = (&on!(Host, &index.side).adjacency, index.frame.first_row);
        check_room("offsets", offset_capacity, offset_count)?;
        check_room("entries", entry_capacity, entry_count)?;
        let offsets = arrays.output("offsets", offsets.cast(), offset_count)?;
        let entries = arrays.output("entries", entries.cast(), entry_count)?;
        copy_with(list.offsets(), offsets, move |offset| offset + u64::from(first_row));
        copy_with(list.entries(), entries, move |row| row.wrapping_add(first_row));
        Ok(())
    })
}

/// As `hashmesh_adjacency`, on buffers of `cl_long` offsets and `cl_int` entries.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hashmesh_adjacency_cl(
    index: *mut CIndex,
    contact: c_int,
    offsets: *mut ClMem,
    entries: *mut ClMem,
) -> Status {
    // SAFETY: the crate's contract.
    guard(|| unsafe {
        let (index, mut arrays) = (handle::exclusive(index)?, Arrays::default());
        let [offset_count, entry_count] = index.list(contact)?;
        let held = on!(Device, &index.side);
        let offsets = arrays.output_cl(held.export.device(), "offsets", offsets, offset_count)?;
        let entries = arrays.output_cl(held.export.device(), "entries", entries, entry_count)?;
        held.export.copy("export_offsets", held.adjacency.offsets(), &offsets.buffer)?;
        held.export.copy("export_rows", held.adjacency.entries(), &entries.buffer)
    })
}
