//! Balance, beside `p4est_balance` if `P4EST_BALANCE` names its drivers.

use std::io::{Seek, Write};
use std::process::Command;

use hashmesh::adapt::{Adapter, Contact, Flag};
use hashmesh::mesh::{Cell, Mesh, MeshView};
use hashmesh::neighbors::{Index, Scratch};

use crate::fronts;
use crate::timing::{per_cell, print_header, print_row};

pub fn run() {
    let mut columns = vec!["mesh", "contact", "given", "balanced", "hashmesh", "shuffled"];
    match std::env::var_os("P4EST_BALANCE") {
        Some(_) => columns.extend(["p4est", "ratio"]),
        None => println!("Skipping p4est: run benches/peers/p4est_balance.sh"),
    }
    print_header("Balance, ns for each cell of the result", &columns);
    compare("fronts", &fronts::<2>(16, 8, 20, 1));
    compare("fronts, rough", &roughened(fronts::<2>(16, 8, 10, 1), 50, 2));
    compare("points", &roughened(fronts::<2>(64, 0, 0, 1), 2, 12));
    compare("shells", &fronts::<3>(4, 6, 6, 1));
    compare("shells, rough", &roughened(fronts::<3>(4, 6, 3, 1), 50, 2));
    compare("points 3D", &roughened(fronts::<3>(8, 0, 0, 1), 2, 10));
}

/// Refines one point, in one cell of every `stride`, by `levels` more.
fn roughened<const D: usize>(mut mesh: Mesh<D>, stride: usize, levels: usize) -> Mesh<D> {
    let mut chosen: Vec<_> = (0..mesh.view().len()).step_by(stride).collect();
    for _ in 0..levels {
        let mut flags = vec![Flag::Keep; mesh.view().len()];
        chosen.iter().for_each(|&row| flags[row] = Flag::Refine);
        let adapted = Adapter::default().adapt(mesh.view(), &flags, None).unwrap();
        let first_children = adapted.map.old_to_new().unwrap();
        for row in &mut chosen {
            let child = (*row as u32).wrapping_mul(0x9e37_79b9) >> (32 - D);
            *row = (first_children[*row] + child) as usize;
        }
        mesh = adapted.mesh;
    }
    mesh
}

fn compare<const D: usize>(name: &str, mesh: &Mesh<D>) {
    let (mut adapter, shuffled) = (Adapter::default(), mesh.shuffled(1).unwrap());
    for (word, contact) in [("faces", Contact::Faces), ("corners", Contact::Corners)] {
        let balanced = adapter.balance(mesh.view(), contact).unwrap().mesh;
        let report = Index::new(balanced.view(), &mut Scratch::default()).unwrap().report();
        assert_eq!(report.face_imbalance, None);
        assert!(contact == Contact::Faces || report.corner_imbalance.is_none());
        let expected = sorted(balanced.view().cells());
        assert!(
            sorted(adapter.balance(shuffled.view(), contact).unwrap().mesh.view().cells())
                == expected
        );

        let cells = expected.len();
        let time =
            |mesh: &Mesh<D>| per_cell(cells, || adapter.balance(mesh.view(), contact).unwrap());
        let mut figures = Vec::from([mesh, &shuffled].map(time));
        if let Some((seconds, theirs)) = p4est(mesh.view(), word) {
            assert!(theirs == expected, "p4est gives another mesh");
            let per_cell = seconds * 1e9 / cells as f64;
            figures.extend([per_cell, per_cell / figures[0]]);
        }
        print_row(&[name, word, &mesh.view().len().to_string()], cells, &figures);
    }
}

fn sorted<const D: usize>(cells: impl Iterator<Item = Cell<D>>) -> Vec<Cell<D>> {
    let mut cells = Vec::from_iter(cells);
    cells.sort_unstable();
    cells
}

/// p4est's time in seconds, and its cells.
fn p4est<const D: usize>(mesh: MeshView<D>, contact: &str) -> Option<(f64, Vec<Cell<D>>)> {
    let driver = format!("{}{D}", std::env::var("P4EST_BALANCE").ok()?);
    let fields = mesh.cells().flat_map(|cell| cell.coords.into_iter().chain([cell.level]));
    let mut input = tempfile::tempfile().unwrap();
    input.write_all(&fields.flat_map(u32::to_ne_bytes).collect::<Vec<_>>()).unwrap();
    input.rewind().unwrap();
    let output = Command::new(driver)
        .args([&mesh.grid().dims()[0].to_string(), contact])
        .envs([("OMPI_MCA_btl", "self"), ("OMPI_MCA_ess_singleton_isolated", "1")])
        .stdin(input)
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let (seconds, rows) = output.stdout.split_first_chunk().unwrap();
    let cells = rows.as_chunks().0.chunks_exact(D + 1).map(|row| Cell {
        coords: std::array::from_fn(|axis| u32::from_ne_bytes(row[axis])),
        level: u32::from_ne_bytes(row[D]),
    });
    Some((f64::from_ne_bytes(*seconds), sorted(cells)))
}
