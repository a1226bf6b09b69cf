//! Whether a device pays off for cells and results that live on the host.

use hashmesh::neighbors::{DeviceFinder, Finder, Method, Options};

use crate::Sides;
use crate::meshes::{fronts, table_for};
use crate::timing::{per_cell, print_header, print_row};

pub fn run(sides: &Sides) {
    let Some(device) = &sides.device else { return };
    print_header(
        "Check and find, host to host, in nanoseconds per cell",
        &["Order", "Cells", "Host", "Device"],
    );
    let mut host = Finder::default();
    let mut finder = DeviceFinder::new(device, &Method::default(), Options::default()).unwrap();
    for (base, levels, count) in [(16, 5, 3), (32, 6, 4), (64, 7, 6), (64, 8, 12), (128, 8, 110)] {
        let given = fronts::<2>(base, levels, count);
        for (order, mesh) in [("shuffled", given.shuffled(1).unwrap()), ("given", given)] {
            let (mesh, cells) = (mesh.view(), mesh.view().len());
            let (mut direct, mut returned) = (table_for(mesh), table_for(mesh));
            let times = [
                per_cell(cells, || host.check_and_find(mesh, &mut direct).unwrap()),
                per_cell(cells, || finder.round_trip(mesh, &mut returned).unwrap()),
            ];
            assert!(direct == returned);
            print_row(&[order], cells, &times);
        }
    }
}
