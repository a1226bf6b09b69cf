//! Variations on the generated meshes, and their tables by independent methods.

use hashmesh::memory::HostBuffer;
use hashmesh::mesh::generate::Fronts;
use hashmesh::mesh::{Cell, Grid, Mesh, MeshView};
use hashmesh::neighbors::{Finder, Options};

pub fn fronts<const D: usize>(base: u32, levels: u32, count: u32) -> Mesh<D> {
    Fronts { base, levels, count, seed: 11 }.generate(u64::MAX).unwrap()
}

/// Picks about one row in `odds`, with no pattern.
fn picked(row: usize, odds: u64) -> bool {
    let mixed = (row as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((mixed ^ mixed >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32).is_multiple_of(odds)
}

pub fn periodic<const D: usize>(mesh: MeshView<D>) -> Mesh<D> {
    Mesh::from_cells(Grid::new(mesh.grid().dims(), [true; D]).unwrap(), mesh.cells()).unwrap()
}

pub fn with_holes<const D: usize>(mesh: MeshView<D>) -> Mesh<D> {
    let kept = mesh.cells().enumerate().filter(|&(row, _)| !picked(row, 10));
    Mesh::from_cells(mesh.grid(), kept.map(|(_, cell)| cell)).unwrap()
}

/// Splits a few cells twice over.
pub fn unbalanced<const D: usize>(mesh: MeshView<D>) -> Mesh<D> {
    let parts = mesh.cells().enumerate().flat_map(|(row, Cell { coords, level })| {
        let down = if picked(row, 200) { 2 } else { 0 };
        (0..1 << (down * D as u32)).map(move |part: u32| Cell {
            coords: std::array::from_fn(|axis| (coords[axis] << down) + (part >> (2 * axis) & 3)),
            level: level + down,
        })
    });
    Mesh::from_cells(mesh.grid(), parts).unwrap()
}

/// Puts a square mesh `levels` down in the corner of a larger one, as a zoom simulation does.
pub fn zoomed(mesh: MeshView<2>, levels: u32) -> Mesh<2> {
    let base = 2 * mesh.grid().dims()[0];
    let ring = |level| (0..base * base).map(move |n| Cell { coords: [n % base, n / base], level });
    let rings =
        (0..=levels).flat_map(ring).filter(|cell| cell.coords.iter().any(|&c| c >= base / 2));
    let inner = mesh.cells().map(|cell| Cell { level: cell.level + levels, ..cell });
    Mesh::from_cells(Grid::new([base; 2], [false; 2]).unwrap(), inner.chain(rings)).unwrap()
}

/// The table by the fastest method that takes the mesh and shares nothing with the index.
pub fn expected_table<const D: usize>(mesh: MeshView<D>) -> HostBuffer<u32> {
    let (checked, mut table) = (Finder::default().check(mesh).unwrap(), table_for(mesh));
    let bare = if mesh.compression() < 10.0 { "corner" } else { "corner/bucket" };
    let found = [bare, "kdtree"].into_iter().any(|method| {
        let options = Options { load: 0.6, ..Options::default() };
        Finder::new(&method.parse().unwrap(), options).unwrap().find(&checked, &mut table).is_ok()
    });
    assert!(found);
    table
}

pub fn table_for<const D: usize>(mesh: MeshView<D>) -> HostBuffer<u32> {
    HostBuffer::zeroed(mesh.len() * 2 * D).unwrap()
}
