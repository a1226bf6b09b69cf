//! Time and memory for each cell, as meshes grow larger and deeper.

use hashmesh::mesh::Mesh;
use hashmesh::mesh::generate::Random;
use hashmesh::neighbors::{DeviceFinder, DeviceMesh, Finder, Method, Options};

use crate::Sides;
use crate::meshes::{expected_table, fronts, table_for, zoomed};
use crate::timing::{per_cell, print_header, print_row};

const COLUMNS: [&str; 5] = ["Mesh", "Side", "Cells", "ns per cell", "Scratch bytes per cell"];

pub fn run(sides: &Sides) {
    print_header("`auto`, warm", &COLUMNS);
    for (base, levels, count) in [(64, 7, 48), (128, 9, 52), (512, 10, 66)] {
        measure(sides, "fronts", fronts(base, levels, count));
    }
    measure(sides, "4 levels", fronts(512, 4, 80));
    let deep = fronts(32, 13, 2);
    measure(sides, "25 levels", zoomed(deep.view(), 12));
    measure(sides, "13 levels", deep);
}

/// This takes about 70 GB of host memory and 50 GB on the device.
pub fn run_billion(sides: &Sides) {
    print_header("`auto`, warm", &COLUMNS);
    let random = Random { base: 1700, levels: 5, ..Random::default() };
    measure(sides, "random", random.generate(u64::MAX).unwrap());
}

fn measure(sides: &Sides, name: &str, mesh: Mesh<2>) {
    let (mesh, cells) = (mesh.view(), mesh.view().len());
    let (expected, mut table) = (expected_table(mesh), table_for(mesh));
    let report = |side: &str, time: f64, bytes: usize, table: &mut [u32]| {
        assert!(*table == *expected, "the {side} is wrong on {name}");
        table.fill(0);
        print_row(&[name, side], cells, &[time, bytes as f64 / cells as f64]);
    };
    let mut bytes = 0;
    if sides.host {
        let mut finder = Finder::default();
        let checked = finder.check(mesh).unwrap();
        let time =
            per_cell(cells, || bytes = finder.find(&checked, &mut table).unwrap().scratch_bytes);
        report("host", time, bytes, &mut table);
    }
    if let Some(device) = &sides.device {
        let mut finder = DeviceFinder::new(device, &Method::default(), Options::default()).unwrap();
        let (resident, mut out) =
            (DeviceMesh::upload(device, mesh).unwrap(), device.buffer(table.len()).unwrap());
        let checked = finder.check(&resident).unwrap();
        let time =
            per_cell(cells, || bytes = finder.find(&checked, &mut out).unwrap().scratch_bytes);
        out.read(0, &mut table).unwrap();
        report("device", time, bytes, &mut table);
    }
}
