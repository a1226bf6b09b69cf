//! Writes each cell's face uplinks to its row, and lists the reverse of those that change level.

use std::sync::atomic::AtomicU32;

use fearless_simd::{Level, dispatch, prelude::*};
use hashmesh_memory::prefetch;

use super::layout::{Place, SLOTS, groups};
use super::sweep::{Lanes, Linked, Visitor, load, sweep};
use super::tiles::{Cover, Tiles};
use crate::NONE;
use crate::parallel::{self, atomics, overwrite};

/// A contact between cells of two levels, seen from the coarser one.
#[derive(Debug, Clone, Copy)]
pub struct Downlink {
    pub coarse: u32,
    pub fine: u32,
}

/// One worker's downlinks, by direction from the coarser cell.
pub type Downlinks = Vec<Vec<Downlink>>;

/// Leaves each worker of `tiles` an empty list for each of at least `directions` directions.
pub fn reset_downlinks<const D: usize>(
    downlinks: &mut Vec<Downlinks>,
    tiles: &Tiles<D>,
    directions: usize,
) {
    downlinks.resize_with(tiles.used.len(), Vec::new);
    for lists in downlinks {
        lists.resize_with(directions.max(lists.len()), Vec::new);
        lists.iter_mut().for_each(Vec::clear);
    }
}

/// Calls `visit` with each downlink and the number of its entry in rows of `width` directions,
/// having prefetched that entry of `entries`.
pub fn for_each_downlink<T: Sync>(
    downlinks: &mut [Downlinks],
    width: usize,
    entries: &[T],
    visit: impl Fn(Downlink, usize) + Sync,
) {
    /// Taking the directions in turns of this much of each list meets nearby rows while cached.
    const TURN: usize = 1024;
    parallel::for_each_state(downlinks, |lists| {
        let turns = lists.iter().map(Vec::len).max().unwrap_or(0).div_ceil(TURN);
        for turn in 0..turns {
            for (direction, list) in lists.iter().enumerate() {
                let entry = |link: &Downlink| link.coarse as usize * width + direction;
                for n in turn * list.len() / turns..(turn + 1) * list.len() / turns {
                    if let Some(later) = list.get(n + LOOKAHEAD / 3) {
                        prefetch(entries.as_ptr().wrapping_add(entry(later)));
                    }
                    visit(list[n], entry(&list[n]));
                }
            }
        }
    });
}

/// What the caller wants of a sweep.
#[derive(Clone, Copy)]
pub struct Wanted {
    /// Whether the mesh is balanced.
    pub balanced: bool,
    /// Whether to list only the downlink at the lower corner of each face. Needs `balanced`.
    pub first_only: bool,
    /// Whether a face with no uplink gets the cell itself instead of `NONE`.
    pub self_if_none: bool,
}

/// Sets the first `2 * D` entries of each row of `out`, which has rows of `width`, and appends to
/// one list of `downlinks` for each worker.
pub fn write_uplinks<const D: usize>(
    tiles: Tiles<D>,
    wanted: Wanted,
    out: &mut [u32],
    width: usize,
    downlinks: &mut [Downlinks],
) {
    let (out, level) = (atomics(out), Level::new());
    let chunks = tiles.chunks();
    parallel::for_each_state(downlinks, |downlinks| {
        let mut writer = Writer {
            wanted,
            out,
            width,
            downlinks,
            len: 0,
            rows: Column::EMPTY,
            uplinks: [[Column::EMPTY; 2]; D],
            links: [[Links { len: 0, coarse: Column::EMPTY, fine: Column::EMPTY }; 2]; D],
        };
        dispatch!(level, simd => {
            for numbers in &chunks {
                sweep(simd, tiles, numbers, wanted.balanced, &mut writer);
            }
            writer.flush();
        });
    });
}

/// Results are packed into columns, and scattered when there are this many.
const FLUSH_AT: usize = 256;
/// How many rows ahead of the stores their cache lines are fetched.
const LOOKAHEAD: usize = 96;

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Column([u32; FLUSH_AT + SLOTS + LOOKAHEAD]);

impl Column {
    const EMPTY: Self = Self([0; _]);

    /// Stores the chosen lanes from `at` on, and overwrites the rest of a vector's width.
    #[inline(always)]
    fn pack<S: Simd, V: Lanes<S>>(&mut self, at: usize, values: V, chosen: V::Mask) {
        values.compress(chosen).store_slice(&mut self.0[at..at + V::LEN]);
    }
}

/// There are never more of these for one face than rows, so flushing the rows empties them in time.
#[derive(Clone, Copy)]
struct Links {
    len: usize,
    coarse: Column,
    fine: Column,
}

struct Writer<'a, const D: usize> {
    wanted: Wanted,
    out: &'a [AtomicU32],
    width: usize,
    downlinks: &'a mut Downlinks,
    len: usize,
    rows: Column,
    uplinks: [[Column; 2]; D],
    links: [[Links; 2]; D],
}

impl<const D: usize> Visitor<D> for Writer<'_, D> {
    #[inline(always)]
    fn searched(&mut self, row: u32, place: Place<D>, slot: usize, face: usize, cover: Cover) {
        let coords = place.cell(slot).coords;
        let first = (0..D).all(|axis| axis == face / 2 || coords[axis].is_multiple_of(2));
        if first || !self.wanted.first_only {
            self.downlinks[face ^ 1].push(Downlink { coarse: cover.row, fine: row });
        }
    }

    #[inline(always)]
    fn tile<S: Simd, V: Lanes<S>>(&mut self, simd: S, _: &Tiles<D>, tile: &Linked<D>) {
        let mut len = self.len;
        for first in (0..SLOTS).step_by(V::LEN) {
            let rows: V = load(simd, tile.rows, first);
            let present = rows.simd_ne(NONE);
            self.rows.pack(len, rows, present);
            let columns = self.uplinks.as_flattened_mut();
            for (column, uplinks) in columns.iter_mut().zip(tile.uplinks.as_flattened()) {
                column.pack(len, load::<S, V>(simd, uplinks, first), present);
            }
            len += present.to_bitmask().count_ones() as usize;
        }
        // The first children of the groups are spread over the cache lines of the tile's results.
        // Fetching those now lets them arrive while the next tiles are linked.
        for &row in &self.rows.0[self.len..][..groups(D)] {
            prefetch(self.out.as_ptr().wrapping_add(row as usize * self.width));
        }
        self.len = len;

        for (face, links) in self.links.as_flattened_mut().iter_mut().enumerate() {
            let (axis, side) = (face / 2, face % 2);
            links.add::<S, V, D>(simd, tile, face, side << axis);
            if !self.wanted.first_only {
                for across in 1..1 << (D - 1) {
                    let below = across & ((1 << axis) - 1);
                    links.add::<S, V, D>(
                        simd,
                        tile,
                        face,
                        (across - below) << 1 | side << axis | below,
                    );
                }
            }
        }
        if len >= FLUSH_AT {
            self.flush();
        }
    }
}

impl Links {
    #[inline(always)]
    fn add<S: Simd, V: Lanes<S>, const D: usize>(
        &mut self,
        simd: S,
        tile: &Linked<D>,
        face: usize,
        child: usize,
    ) {
        for first in (0..groups(D)).step_by(V::LEN) {
            let coarse: V = load(simd, &tile.coarse.as_flattened()[face], first);
            let fine: V = load(simd, tile.rows, child * groups(D) + first);
            let both = coarse.max(fine).simd_ne(NONE);
            let len = self.len;
            self.coarse.pack(len, coarse, both);
            self.fine.pack(len, fine, both);
            self.len = len + both.to_bitmask().count_ones() as usize;
        }
    }
}

impl<const D: usize> Writer<'_, D> {
    #[inline(always)]
    fn flush(&mut self) {
        let len = std::mem::take(&mut self.len).min(FLUSH_AT + SLOTS);
        let (out, width) = (self.out, self.width);
        for &row in &self.rows.0[..LOOKAHEAD] {
            prefetch(out.as_ptr().wrapping_add(row as usize * width));
        }
        if self.wanted.self_if_none {
            for column in self.uplinks.as_flattened_mut() {
                for (uplink, &row) in
                    column.0[..len.next_multiple_of(16)].iter_mut().zip(&self.rows.0)
                {
                    *uplink = if *uplink == NONE { row } else { *uplink };
                }
            }
        }
        for n in 0..len {
            prefetch(out.as_ptr().wrapping_add(self.rows.0[n + LOOKAHEAD] as usize * width));
            let row: [[u32; 2]; D] = std::array::from_fn(|axis| {
                [self.uplinks[axis][0].0[n], self.uplinks[axis][1].0[n]]
            });
            let start = self.rows.0[n] as usize * width;
            // SAFETY: a row's number is in one slot, and each tile is visited by one worker.
            unsafe { overwrite(&out[start..start + 2 * D], row.as_flattened()) };
        }
        for (face, links) in self.links.as_flattened_mut().iter_mut().enumerate() {
            let pairs = links.coarse.0[..std::mem::take(&mut links.len)].iter().zip(&links.fine.0);
            self.downlinks[face ^ 1]
                .extend(pairs.map(|(&coarse, &fine)| Downlink { coarse, fine }));
        }
    }
}
