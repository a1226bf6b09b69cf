//! The `blocks` method: `fill` on an array of Z-order blocks, for meshes of low compression.
//!
//! A cell of up to 4 positions a side is one run of slots, so it takes one store. Each thread fills
//! a slab of its own, so however the cells are ordered, no two threads write one cache line.

use std::ops::Range;

use fearless_simd::{Level, dispatch, prelude::*};
use hashmesh_memory::HostBuffer;
use hashmesh_mesh::MeshView;

use super::lattice::Lattice;
use super::{count_empty, push_lanes};
use crate::classic::patterns::{Finest, Square};
use crate::columns::Columns;
use crate::parallel::{self, batches};
use crate::profile::timed;
use crate::{NONE, Profile, Result};

const SHIFT: u32 = 2;
const BATCH: usize = 256;
/// The survey describes this many consecutive cells together.
const STRETCH: usize = 16 * BATCH;
/// The array and its copies take no more slots than this for each cell.
const SLOTS_PER_CELL: usize = 8;
/// An array of up to this many slots stays in the last-level cache.
const CACHED_SLOTS: usize = 2 << 20;

type Blocks<const D: usize> = Lattice<D, SHIFT>;

/// The slots that the method needs, or `None` if they are too many to number.
pub fn slots<const D: usize>(mesh: MeshView<D>) -> Option<usize> {
    Blocks::new(&mesh.grid(), mesh.max_level()).map(|blocks| blocks.len)
}

/// Whether this is the fastest method for `mesh`, if that has no holes.
pub fn suits<const D: usize>(mesh: MeshView<D>) -> bool {
    slots(mesh).is_some_and(|slots| {
        slots <= SLOTS_PER_CELL / 2 * mesh.len() && (slots <= CACHED_SLOTS || !scattered(mesh))
    })
}

/// Whether, in a sample, most cells lie far from the cell before.
fn scattered<const D: usize>(mesh: MeshView<D>) -> bool {
    const SAMPLES: usize = 32;
    let (finest, extent) =
        (Finest::new(&mesh.grid(), mesh.max_level()), mesh.grid().extent(mesh.max_level()));
    let jumps = |&row: &usize| {
        let [from, to] = [row - 1, row].map(|row| finest.square(mesh.cell(row)).corner);
        (0..D).any(|axis| from[axis].abs_diff(to[axis]) > extent[axis].div_ceil(8))
    };
    // An odd step does not keep to the starts of lines or of Z-order quadrants.
    (1..mesh.len()).step_by((mesh.len() / SAMPLES) | 1).filter(jumps).count() > SAMPLES / 2
}

/// Writes the table, or declines. `checked` says that the cells are known to cover the grid once.
pub fn find<const D: usize>(
    mesh: MeshView<D>,
    checked: bool,
    memory: &mut HostBuffer<u32>,
    out: &mut [u32],
) -> Result<Option<Profile>> {
    let Some(blocks) = Blocks::new(&mesh.grid(), mesh.max_level()) else { return Ok(None) };
    let (mut profile, simd) = (Profile::default(), Level::new());
    let workers = parallel::workers_for(mesh.len().max(blocks.len / 16));
    let stretches = timed(&mut profile.write, || {
        parallel::map_pieces(
            batches(0..mesh.len(), STRETCH),
            workers,
            |rows| dispatch!(simd, _ => Stretch::survey(mesh, &blocks, rows)),
        )
    });
    let job = Job { mesh, blocks, checked, stretches: &stretches };
    if stretches.iter().map(|stretch| stretch.area).sum::<u64>() != job.positions() {
        return Ok(None);
    }

    // Scattered cells read all over the array. Between cores that share no cache, fetching what
    // another wrote takes longer than writing it again, so each fills a copy if there is room.
    let fits = blocks.len <= CACHED_SLOTS && workers * blocks.len <= SLOTS_PER_CELL * mesh.len();
    let copies = if workers > 1 && fits && scattered(mesh) { workers } else { 1 };
    let slots = timed(&mut profile.allocate, || memory.scratch(copies * blocks.len))?;
    profile.scratch_bytes = size_of_val(slots);
    let share = mesh.len().div_ceil(copies);
    let parts = slots
        .chunks_mut(blocks.len)
        .zip(batches(0..mesh.len(), share).zip(out.chunks_mut(2 * D * share)));
    let profiles = parallel::map_pieces(parts, copies, |(slots, (rows, out))| {
        let mut profile = profile;
        let covered = timed(&mut profile.write, || job.fill(slots, workers / copies));
        covered
            .then(|| timed(&mut profile.read, || job.read(slots, rows, workers / copies, out)))?;
        Some(profile)
    });
    Ok(profiles[0])
}

/// A mesh whose cells have the grid's area.
#[derive(Clone, Copy)]
struct Job<'a, const D: usize> {
    mesh: MeshView<'a, D>,
    blocks: Blocks<D>,
    checked: bool,
    stretches: &'a [Stretch],
}

impl<const D: usize> Job<'_, D> {
    fn positions(self) -> u64 {
        self.mesh.grid().positions(self.mesh.max_level())
    }

    /// Says whether the cells left no position empty, and so do not overlap.
    fn fill(self, slots: &mut [u32], workers: usize) -> bool {
        let (Self { mesh, blocks, .. }, simd) = (self, Level::new());
        let layer = blocks.strides[D - 1] as usize;
        let depth = (blocks.len / layer).div_ceil(workers);
        let empty = parallel::map_pieces(
            slots.chunks_mut(depth * layer).enumerate(),
            workers,
            |(n, slots)| {
                if !self.checked {
                    slots.fill(NONE);
                }
                let layers = (n * depth) as u32..((n + 1) * depth) as u32;
                let mut slab = Slab { blocks, first: layers.start * layer as u32, slots };
                for stretch in self.stretches {
                    if stretch.layers.start < layers.end && layers.start < stretch.layers.end {
                        dispatch!(simd, simd => slab.write(simd, mesh, stretch.rows.clone(), &layers));
                    }
                }
                if self.checked { 0 } else { count_empty(slots) }
            },
        );
        self.checked || (blocks.len - empty.iter().sum::<usize>()) as u64 == self.positions()
    }

    fn read(self, slots: &[u32], rows: Range<usize>, workers: usize, out: &mut [u32]) {
        let simd = Level::new();
        parallel::for_each_rows(out, 2 * D, workers, |part, out| {
            let part = rows.start + part.start..rows.start + part.end;
            dispatch!(simd, _ => self.blocks.read(slots, self.mesh, part, out));
        });
    }
}

/// Consecutive cells.
struct Stretch {
    rows: Range<usize>,
    /// The layers of blocks, along the last axis, that they reach.
    layers: Range<u32>,
    area: u64,
}

impl Stretch {
    #[inline(always)]
    fn survey<const D: usize>(mesh: MeshView<D>, blocks: &Blocks<D>, rows: Range<usize>) -> Self {
        let cells = Columns::new(mesh, rows.start, rows.len());
        let (mut low, mut high, mut area) = (u32::MAX, 0, 0);
        cells.for_each::<STRETCH>(
            #[inline(always)]
            |_, cell| {
                let Square { corner, size } = blocks.grid.square(cell);
                (low, high) = (low.min(corner[D - 1]), high.max(corner[D - 1] + size));
                area += u64::from(1u32 << (D as u32 * (blocks.grid.level - cell.level)));
            },
        );
        Self { rows, layers: low >> SHIFT..high.div_ceil(1 << SHIFT), area }
    }
}

/// Whole layers of blocks.
struct Slab<'a, const D: usize> {
    blocks: Blocks<D>,
    first: u32,
    slots: &'a mut [u32],
}

impl<const D: usize> Slab<'_, D> {
    /// Fills the positions of `rows` that lie in `layers`, which are this slab's.
    #[inline(always)]
    fn write<S: Simd>(
        &mut self,
        simd: S,
        mesh: MeshView<D>,
        rows: Range<usize>,
        layers: &Range<u32>,
    ) {
        let (blocks, first, slots) = (self.blocks, self.first, self.slots.len() as u32);
        let (mut keys, mut classes) = ([0; BATCH], [0; BATCH]);
        let mut lists = [[0; BATCH + 16]; SHIFT as usize + 2];
        for rows in batches(rows, BATCH) {
            let len = rows.len().min(BATCH);
            let cells = Columns::new(mesh, rows.start, len);
            // A class is the log of a width. Wide cells are one class, and others' cells are none.
            cells.for_each::<BATCH>(
                #[inline(always)]
                |n, cell| {
                    let shift = blocks.grid.level - cell.level;
                    keys[n] = blocks.key(blocks.grid.square(cell).corner).wrapping_sub(first);
                    let class = if keys[n] < slots { shift } else { NONE };
                    classes[n] = if shift > SHIFT { SHIFT + 1 } else { class };
                },
            );
            classes[len..].fill(NONE);
            let mut lens = [0; SHIFT as usize + 2];
            for first in (0..BATCH).step_by(S::u32s::LEN) {
                let classes = S::u32s::from_slice(simd, &classes[first..][..S::u32s::LEN]);
                for class in 0..SHIFT as usize + 2 {
                    let chosen = classes.simd_eq(class as u32);
                    push_lanes(simd, &mut lists[class], &mut lens[class], first, chosen);
                }
            }
            fill_each::<D, 0>(self.slots, &lists[0][..lens[0]], &keys, rows.start);
            fill_each::<D, 1>(self.slots, &lists[1][..lens[1]], &keys, rows.start);
            fill_each::<D, 2>(self.slots, &lists[2][..lens[2]], &keys, rows.start);
            for &n in &lists[3][..lens[3]] {
                self.fill_wide(
                    blocks.grid.square(cells.get(n as usize)),
                    rows.start as u32 + n,
                    layers,
                );
            }
        }
    }

    #[inline(always)]
    fn fill_wide(&mut self, square: Square<D>, row: u32, layers: &Range<u32>) {
        let (corner, width) = (square.corner.map(|coord| coord >> SHIFT), square.size >> SHIFT);
        let strides = self.blocks.strides;
        for layer in corner[D - 1].max(layers.start)..(corner[D - 1] + width).min(layers.end) {
            let lines = if D == 3 { corner[1]..corner[1] + width } else { 0..1 };
            for line in lines {
                let key = layer * strides[D - 1] + line * strides[1] + corner[0] * strides[0];
                let run =
                    &mut self.slots[(key - self.first) as usize..][..(width * strides[0]) as usize];
                run.as_chunks_mut::<16>().0.fill([row; 16]);
            }
        }
    }
}

#[inline(always)]
fn fill_each<const D: usize, const CLASS: usize>(
    slots: &mut [u32],
    list: &[u32],
    keys: &[u32; BATCH],
    first_row: usize,
) {
    for &n in list {
        let key = keys[n as usize % BATCH] as usize;
        slots[key..key + (1 << (D * CLASS))].fill(first_row as u32 + n);
    }
}
