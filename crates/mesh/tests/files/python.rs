//! Files exchanged with NumPy, pandas, discretize and meshio, through `other_tools.py`.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::Command;

use hashmesh_mesh::files::{self, GridOptions};
use hashmesh_mesh::generate::Fronts;
use hashmesh_mesh::{AnyMesh, Cell, Mesh, Placement, with_mesh};

use crate::rows;

/// Runs one task of the script in `folder`. Returns false, and says so, if it cannot.
fn run(task: &str, packages: &str, folder: &Path) -> bool {
    let probe = Command::new("python3").arg("-c").arg(format!("import {packages}")).output();
    if !probe.is_ok_and(|probe| probe.status.success()) {
        let note = format!("tests against {packages} (pip install {})", packages.replace(',', ""));
        let required = std::env::var_os("HASHMESH_REQUIRE_ALL").is_some();
        assert!(!required, "cannot run {note}");
        // Unlike `eprintln!`, this gets past the test harness's capture.
        std::io::stderr().write_all(format!("skipped: {note}\n").as_bytes()).unwrap();
        return false;
    }
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/files/other_tools.py");
    let output = Command::new("python3").args([script, task]).current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    true
}

fn read(path: impl AsRef<Path>) -> AnyMesh {
    files::read(path, &GridOptions::default()).unwrap()
}

fn write_samples(folder: &Path, extension: &str) {
    fn write<const D: usize>(folder: &Path, extension: &str, levels: u32) {
        let recipe = Fronts { base: 6, levels, count: 3, seed: 2 };
        let placement = Placement::new([-1.0; D], std::array::from_fn(|axis| 2.0 + axis as f64));
        let mesh: Mesh<D> = recipe.generate(u64::MAX).unwrap().placed(placement.unwrap());
        files::write(folder.join(format!("{D}d.{extension}")), &mesh).unwrap();
    }
    write::<2>(folder, extension, 3);
    write::<3>(folder, extension, 4);
}

#[test]
fn files_from_numpy_and_pandas_give_the_same_cells() {
    let folder = tempfile::tempdir().unwrap();
    write_samples(folder.path(), "npy");
    if !run("resave", "numpy, pandas", folder.path()) {
        return;
    }
    for dim in ["2d", "3d"] {
        let original = read(folder.path().join(format!("{dim}.npy")));
        let copies: Vec<_> = fs::read_dir(folder.path().join(dim)).unwrap().collect();
        assert!(copies.len() > 30);
        for path in copies.into_iter().map(|entry| entry.unwrap().path()) {
            assert!(read(&path) == original, "{}", path.display());
        }
    }
}

#[test]
fn octrees_from_discretize_keep_their_centres_and_sizes() {
    let folder = tempfile::tempdir().unwrap();
    if !run("octrees", "discretize", folder.path()) {
        return;
    }
    for name in ["cube", "brick", "slab", "plane"] {
        let mesh = read(folder.path().join(format!("{name}.msh")));
        let text = fs::read_to_string(folder.path().join(format!("{name}.expected"))).unwrap();
        let expected: Vec<f64> = text.split_whitespace().map(|w| w.parse().unwrap()).collect();
        let found: Vec<f64> = with_mesh!(&mesh, mesh => {
            let geometry = |cell: Cell<_>| [mesh.placement().corner(cell), mesh.placement().size(cell.level)];
            mesh.view().cells().flat_map(geometry).flatten().collect()
        });
        assert!(rows(&mesh).len() > 50 && found == expected, "{name}");
    }
}

#[test]
fn meshio_reads_our_vtu_files() {
    let folder = tempfile::tempdir().unwrap();
    write_samples(folder.path(), "npy");
    write_samples(folder.path(), "vtu");
    let AnyMesh::Two(mesh) = read(folder.path().join("2d.npy")) else { panic!("a 2D mesh") };
    let rows: Vec<f64> = (0..mesh.view().len()).map(|row| row as f64).collect();
    let path = folder.path().join("field.vtu");
    let write = |name| files::write_vtu(&path, mesh.view(), mesh.placement(), &[(name, &rows)]);
    assert!(write("a<b").is_err() && write("level").is_err());
    write("row").unwrap();
    run("check_vtu", "meshio", folder.path());
}
