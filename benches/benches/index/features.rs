//! `auto` and each use of the index, on each kind of mesh, at a thousand cells and at twenty million.

use hashmesh::device::Device;
use hashmesh::mesh::{Mesh, MeshView};
use hashmesh::neighbors::{
    Adjacency, Contact, DeviceAdjacency, DeviceFinder, DeviceIndex, DeviceMesh, DeviceScratch,
    Finder, Index, Method, Options, Scratch,
};

use crate::Sides;
use crate::meshes::{fronts, periodic, table_for, unbalanced, with_holes};
use crate::timing::{per_cell, print_header, print_row};

pub fn run(sides: &Sides) {
    let columns = [
        "Mesh",
        "Side",
        "Cells",
        "Check and find",
        "Check",
        "Table",
        "Adjacency",
        "Faces",
        "Locate",
        "Report",
    ];
    print_header("Nanoseconds per cell. Each time includes building the index.", &columns);
    variations::<2>(sides, fronts(8, 4, 1));
    variations::<3>(sides, fronts(3, 2, 1));
    variations::<2>(sides, fronts(128, 8, 110));
    variations::<3>(sides, fronts(16, 6, 14));
}

fn variations<const D: usize>(sides: &Sides, mesh: Mesh<D>) {
    let view = mesh.view();
    measure(sides, &format!("{D}D"), view);
    measure(sides, &format!("{D}D periodic"), periodic(view).view());
    measure(sides, &format!("{D}D unbalanced"), unbalanced(view).view());
    measure(sides, &format!("{D}D holes"), with_holes(view).view());
    measure(sides, &format!("{D}D shuffled"), mesh.shuffled(1).unwrap().view());
}

fn measure<const D: usize>(sides: &Sides, name: &str, mesh: MeshView<D>) {
    let corner =
        |cell: hashmesh::mesh::Cell<D>| cell.coords.map(|c| c << (mesh.max_level() - cell.level));
    let corners: Vec<_> = mesh.cells().map(corner).collect();
    if sides.host {
        print_row(&[name, "host"], mesh.len(), &on_host(mesh, &corners));
    }
    if let Some(device) = &sides.device {
        print_row(&[name, "device"], mesh.len(), &on_device(device, mesh, &corners));
    }
}

fn on_host<const D: usize>(mesh: MeshView<D>, corners: &[[u32; D]]) -> [f64; 7] {
    let (mut scratch, mut adjacency) = (Scratch::default(), Adjacency::default());
    let (mut table, mut rows, mut faces) = (table_for(mesh), vec![0; mesh.len()], 0);
    let checked = Index::new(mesh, &mut scratch).unwrap().mesh();
    let check = per_cell(mesh.len(), || Index::new(mesh, &mut scratch).unwrap().mesh());
    let mut time = |call: &mut dyn FnMut(Index<D>)| {
        per_cell(mesh.len(), || call(Index::of_checked(checked, &mut scratch).unwrap()))
    };
    let (mut finder, mut found) = (Finder::default(), table_for(mesh));
    let times = [
        per_cell(mesh.len(), || finder.check_and_find(mesh, &mut found).unwrap()),
        check,
        time(&mut |mut index| index.table_into(&mut table).unwrap()),
        time(&mut |mut index| index.adjacency_into(Contact::Faces, &mut adjacency).unwrap()),
        time(&mut |mut index| faces = index.face_list().unwrap().len()),
        time(&mut |index| index.locate(corners, &mut rows).unwrap()),
        time(&mut |index| drop(index.report())),
    ];
    assert!(found == table);
    assert_consistent(&table, &adjacency, faces, &rows);
    times
}

fn on_device<const D: usize>(device: &Device, mesh: MeshView<D>, corners: &[[u32; D]]) -> [f64; 7] {
    let (cells, corners) =
        (DeviceMesh::upload(device, mesh).unwrap(), device.upload(corners).unwrap());
    let (mut scratch, mut adjacency) =
        (DeviceScratch::new(device).unwrap(), DeviceAdjacency::new(device).unwrap());
    let [mut table, mut rows] = [2 * D, 1].map(|width| device.buffer(width * mesh.len()).unwrap());
    let (checked, mut faces) = (DeviceIndex::new(&cells, &mut scratch).unwrap().mesh(), 0);
    let check = per_cell(mesh.len(), || DeviceIndex::new(&cells, &mut scratch).unwrap().mesh());
    let mut time = |call: &mut dyn FnMut(DeviceIndex<D>)| {
        per_cell(mesh.len(), || {
            call(DeviceIndex::of_checked(checked, &mut scratch).unwrap());
            device.finish().unwrap();
        })
    };
    let mut finder = DeviceFinder::new(device, &Method::default(), Options::default()).unwrap();
    let mut found = device.buffer(table.len()).unwrap();
    let times = [
        per_cell(mesh.len(), || finder.check_and_find(&cells, &mut found).unwrap()),
        check,
        time(&mut |mut index| index.table_into(&mut table).unwrap()),
        time(&mut |mut index| index.adjacency_into(Contact::Faces, &mut adjacency).unwrap()),
        time(&mut |mut index| faces = index.face_list().unwrap().len()),
        time(&mut |index| index.locate(&corners, &mut rows).unwrap()),
        time(&mut |index| drop(index.report().unwrap())),
    ];
    let [table, found, rows] = [table, found, rows].map(|buffer| buffer.to_vec().unwrap());
    assert!(found == table);
    assert_consistent(&table, &adjacency.download().unwrap(), faces, &rows);
    times
}

/// Each table entry is in its list, each contact is half a face, and each corner is in its cell.
fn assert_consistent(table: &[u32], adjacency: &Adjacency, faces: usize, holders: &[u32]) {
    for (cell, entries) in table.chunks(adjacency.directions()).enumerate() {
        for (face, entry) in entries.iter().enumerate() {
            let list = adjacency.neighbors(cell, face);
            assert!(list.contains(entry) || (list.is_empty() && *entry as usize == cell));
        }
    }
    assert_eq!(2 * faces, adjacency.entries().len());
    assert!(holders.iter().copied().eq(0..holders.len() as u32));
}
