//! Finds the face uplinks of every cell, a tile at a time and without a branch for each cell.
//!
//! Across a face inside a sibling group lies a sibling. Across an outer face lies a child of the
//! next group, or that group's parent position. At most one of these two holds a cell, and `NONE`
//! is the greatest value, so a lane-wise minimum picks it. Only longer jumps, and periodic seams
//! that cut through a tile's parent, are left to a scalar search.

use std::ops::Range;

use fearless_simd::{prelude::*, u32x8};

use super::layout::{Place, SLOTS, group_bits, group_coords, groups, slot_of};
use super::surroundings::{BATCH, Surroundings, SurroundingsBatch};
use super::tiles::{Cover, Tiles};
use crate::NONE;
use crate::direction::face_direction;
use crate::parallel::batches;

/// How many tiles ahead their surroundings are prefetched.
const LOOKAHEAD: usize = 4;

/// A vector of rows, no wider than the groups of a tile.
pub trait Lanes<S: Simd>: SimdInt<S, Element = u32> {}
impl<S: Simd, V: SimdInt<S, Element = u32>> Lanes<S> for V {}

/// One tile with its uplinks. The arrays are indexed by axis and side.
#[repr(C, align(64))]
pub struct Linked<'a, const D: usize> {
    /// For each slot, the cell across the face that is no finer, or `NONE`.
    pub uplinks: [[[u32; SLOTS]; 2]; D],
    /// For each sibling group, the cell one level up across the face, or `NONE`.
    pub coarse: [[[u32; 16]; 2]; D],
    pub rows: &'a [u32; SLOTS],
    pub place: Place<D>,
    /// The address of the slot that holds the parent position of the first group.
    pub parent: usize,
}

/// What to do with each tile.
pub trait Visitor<const D: usize> {
    /// Takes a strictly coarser uplink that the scalar search found, and so `coarse` lacks.
    fn searched(&mut self, row: u32, place: Place<D>, slot: usize, face: usize, cover: Cover);

    fn tile<S: Simd, V: Lanes<S>>(&mut self, simd: S, tiles: &Tiles<D>, tile: &Linked<D>);
}

/// Visits the tiles numbered `numbers`. With `balanced`, jumps of over one level are not sought.
#[inline(always)]
pub fn sweep<S: Simd, const D: usize>(
    simd: S,
    tiles: Tiles<D>,
    numbers: Range<usize>,
    balanced: bool,
    visitor: &mut impl Visitor<D>,
) {
    if const { <S::u32s as SimdBase<S>>::LEN > groups(D) } {
        sweep_with::<S, u32x8<S>, D>(simd, &tiles, numbers, balanced, visitor);
    } else {
        sweep_with::<S, S::u32s, D>(simd, &tiles, numbers, balanced, visitor);
    }
}

#[inline(always)]
fn sweep_with<S: Simd, V: Lanes<S>, const D: usize>(
    simd: S,
    tiles: &Tiles<D>,
    numbers: Range<usize>,
    balanced: bool,
    visitor: &mut impl Visitor<D>,
) {
    let mut batch = SurroundingsBatch::new();
    let mut tile = Linked {
        uplinks: [[[NONE; SLOTS]; 2]; D],
        coarse: [[[NONE; 16]; 2]; D],
        rows: tiles.window(0),
        place: Place { coords: [0; D], level: 0 },
        parent: 0,
    };
    for numbers in batches(numbers, BATCH) {
        let len = batch.look_up(tiles, numbers);
        for n in 0..len.min(LOOKAHEAD) {
            batch.get(n).prefetch(tiles);
        }
        for n in 0..len {
            if n + LOOKAHEAD < len {
                batch.get(n + LOOKAHEAD).prefetch(tiles);
            }
            let around = &batch.get(n);
            (tile.rows, tile.place) = (tiles.window(around.own), around.place);
            tile.parent = around.parent;
            link_face::<S, V, D, 0>(simd, tiles, around, &mut tile);
            link_face::<S, V, D, 1>(simd, tiles, around, &mut tile);
            link_face::<S, V, D, 2>(simd, tiles, around, &mut tile);
            link_face::<S, V, D, 3>(simd, tiles, around, &mut tile);
            if D == 3 {
                link_face::<S, V, D, 4>(simd, tiles, around, &mut tile);
                link_face::<S, V, D, 5>(simd, tiles, around, &mut tile);
            }
            if !balanced || around.ragged {
                search::<S, V, D>(simd, tiles, around.ragged, &mut tile, visitor);
            }
            visitor.tile::<S, V>(simd, tiles, &tile);
        }
    }
}

#[inline(always)]
fn link_face<S: Simd, V: Lanes<S>, const D: usize, const FACE: usize>(
    simd: S,
    tiles: &Tiles<D>,
    around: &Surroundings<D>,
    tile: &mut Linked<D>,
) {
    let (axis, side) = (FACE / 2 % D, FACE % 2);
    let beside = tiles.window(around.beside[axis][side]);
    let parent = tiles.window(around.parent);
    let parent_beside = tiles.window(around.parent_beside[axis][side]);
    for first in (0..groups(D)).step_by(V::LEN) {
        let coarse = V::from_fn(
            simd,
            #[inline(always)]
            |lane| {
                let (group, crossed) = next_group::<D>(first + lane, axis, side);
                (if crossed { parent_beside } else { parent })[slot_of(group_coords::<D>(group))]
            },
        );
        coarse.store_slice(&mut tile.coarse[axis][side][first..][..V::LEN]);
        for child in 0..1 << D {
            let sibling = (child ^ 1 << axis) * groups(D);
            let uplinks = if child >> axis & 1 == side {
                coarse.min(V::from_fn(
                    simd,
                    #[inline(always)]
                    |lane| {
                        let (group, crossed) = next_group::<D>(first + lane, axis, side);
                        (if crossed { beside } else { tile.rows })[sibling + group]
                    },
                ))
            } else {
                load(simd, tile.rows, sibling + first)
            };
            uplinks
                .store_slice(&mut tile.uplinks[axis][side][child * groups(D) + first..][..V::LEN]);
        }
    }
}

/// The group across a face of `group`, and whether it is in the next tile.
#[inline(always)]
const fn next_group<const D: usize>(group: usize, axis: usize, side: usize) -> (usize, bool) {
    let (shift, last) = (axis as u32 * group_bits(D), (1 << group_bits(D)) - 1);
    let coord = group >> shift & last;
    let next = (coord + if side == 0 { last } else { 1 }) & last;
    (group ^ (coord ^ next) << shift, coord == side * last)
}

#[inline(always)]
pub fn load<S: Simd, V: Lanes<S>>(simd: S, values: &[u32], first: usize) -> V {
    V::from_slice(simd, &values[first..first + V::LEN])
}

/// A bit for each slot that is not `NONE`.
#[inline(always)]
pub fn occupancy<S: Simd, V: Lanes<S>>(simd: S, slots: &[u32; SLOTS]) -> u64 {
    let mut bits = 0;
    for first in (0..SLOTS).step_by(V::LEN) {
        bits |= load::<S, V>(simd, slots, first).simd_ne(NONE).to_bitmask() << first;
    }
    bits
}

/// For each face, the slots that share it with their grandparent, as a longer jump needs.
const fn exposed_twice<const D: usize>() -> [u64; 6] {
    let mut slots = [0; 6];
    let mut n = 0;
    while n < 2 * D * SLOTS {
        let (axis, side, slot) = (n / SLOTS / 2, n / SLOTS % 2, n % SLOTS);
        let (child, group) = (slot / groups(D), slot % groups(D));
        if child >> axis & 1 == side && group >> (axis as u32 * group_bits(D)) & 1 == side {
            slots[n / SLOTS] |= 1 << slot;
        }
        n += 1;
    }
    slots
}

#[inline(always)]
fn search<S: Simd, V: Lanes<S>, const D: usize>(
    simd: S,
    tiles: &Tiles<D>,
    ragged: bool,
    tile: &mut Linked<D>,
    visitor: &mut impl Visitor<D>,
) {
    let occupied = occupancy::<S, V>(simd, tile.rows);
    for (face, uplinks) in tile.uplinks.as_flattened_mut().iter_mut().enumerate() {
        let (candidates, nearest) =
            if ragged { (u64::MAX, 0) } else { (const { exposed_twice::<D>() }[face], 2) };
        let mut open = candidates & occupied & !occupancy::<S, V>(simd, uplinks);
        while open != 0 {
            let slot = open.trailing_zeros() as usize;
            open &= open - 1;
            if let Some(cover) = tiles.uplink(tile.place.cell(slot), face_direction(face), nearest)
            {
                uplinks[slot] = cover.row;
                if cover.jump > 0 {
                    visitor.searched(tile.rows[slot], tile.place, slot, face, cover);
                }
            }
        }
    }
}
