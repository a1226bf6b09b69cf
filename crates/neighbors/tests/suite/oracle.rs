//! Answers from the geometry alone, by comparing every pair of boxes.

use hashmesh_mesh::{Cell, MeshView};
use hashmesh_neighbors::{Contact, Imbalance, NONE};

/// A half-open interval on the finest grid for each axis.
pub fn spans<const D: usize>(mesh: MeshView<D>, cell: Cell<D>) -> [(i64, i64); D] {
    let size = 1i64 << (mesh.max_level() - cell.level);
    cell.coords.map(|coord| (i64::from(coord) * size, (i64::from(coord) + 1) * size))
}

/// Every `[cell, direction, neighbor]`, sorted.
pub fn contacts<const D: usize>(mesh: MeshView<D>, contact: Contact) -> Vec<[u32; 3]> {
    let (directions, extent) = (contact.directions::<D>(), mesh.grid().extent(mesh.max_level()));
    let boxes: Vec<_> = mesh.cells().map(|cell| spans(mesh, cell)).collect();
    let mut found = Vec::new();
    for (row, a) in (0..).zip(&boxes) {
        for (other, b) in (0..).zip(&boxes) {
            let holds = |axis: usize, step: i8| {
                let period = if mesh.grid().periodic()[axis] { extent[axis].into() } else { 0 };
                let meets = |end: i64, start: i64| end == start || end == start + period;
                match step {
                    -1 => meets(b[axis].1, a[axis].0),
                    1 => meets(a[axis].1, b[axis].0),
                    _ => a[axis].0 < b[axis].1 && b[axis].0 < a[axis].1,
                }
            };
            if (0..D).all(|axis| (-1..=1).any(|step| holds(axis, step))) {
                let touches = |direction: &[i8; D]| (0..D).all(|axis| holds(axis, direction[axis]));
                found.extend(
                    (0..)
                        .zip(&directions)
                        .filter(|(_, d)| touches(d))
                        .map(|(n, _)| [row, n, other]),
                );
            }
        }
    }
    found.sort_unstable();
    found
}

/// The table that face contacts imply.
pub fn table<const D: usize>(mesh: MeshView<D>, faces: &[[u32; 3]]) -> Vec<u32> {
    let morton = |row: u32, normal: usize| {
        let corner = spans(mesh, mesh.cell(row as usize)).map(|span| span.0 as u128);
        let bits = (0..32).flat_map(|bit| (0..D).map(move |axis| (bit, axis)));
        let across = bits.filter(|&(_, axis)| axis != normal);
        across.map(|(bit, axis)| (corner[axis] >> bit & 1) << (bit * D + axis)).sum::<u128>()
    };
    let mut table: Vec<u32> = (0..mesh.len() as u32).flat_map(|row| vec![row; 2 * D]).collect();
    for list in faces.chunk_by(|a, b| a[..2] == b[..2]) {
        let (row, face) = (list[0][0] as usize, list[0][1] as usize);
        let first = match list {
            [only] => only,
            _ => list.iter().min_by_key(|link| morton(link[2], face / 2)).unwrap(),
        };
        table[row * 2 * D + face] = first[2];
    }
    table
}

pub fn imbalance<'a, const D: usize>(
    mesh: MeshView<D>,
    contacts: impl Iterator<Item = &'a [u32; 3]>,
) -> Option<Imbalance> {
    let level = |row: u32| mesh.levels()[row as usize];
    let mut pairs: Vec<_> =
        contacts.map(|c| (c[0], c[2])).filter(|&(a, b)| level(a) > level(b) + 1).collect();
    pairs.sort_unstable();
    pairs.dedup_by_key(|pair| pair.0);
    pairs.first().map(|&(fine, coarse)| Imbalance { cells: pairs.len() as u64, fine, coarse })
}

pub fn uncovered<const D: usize>(mesh: MeshView<D>) -> u64 {
    let volume =
        |cell| spans(mesh, cell).iter().map(|span| (span.1 - span.0) as u64).product::<u64>();
    mesh.grid().positions(mesh.max_level()) - mesh.cells().map(volume).sum::<u64>()
}

pub fn holder<const D: usize>(mesh: MeshView<D>, position: [u32; D]) -> u32 {
    let holds =
        |cell| spans(mesh, cell).iter().zip(position).all(|(s, x)| (s.0..s.1).contains(&x.into()));
    mesh.cells().position(holds).map_or(NONE, |row| row as u32)
}
