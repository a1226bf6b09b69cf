//! Meshes from other codes, in the folder `HASHMESH_MESHES`, against those codes' own answers.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use flate2::read::GzDecoder;
use itertools::Itertools;

use crate::{Workspace, devices};

fn unzipped(path: &Path) -> String {
    std::io::read_to_string(GzDecoder::new(File::open(path).unwrap())).unwrap()
}

/// `--dims` and `--periodic`, from a mesh's description.
fn grid_flags(description: &Path) -> String {
    let keys: toml::Table = fs::read_to_string(description).unwrap().parse().unwrap();
    let list = |key: &str| keys[key].as_array().unwrap();
    let wrapping = list("periodic").iter().zip(["x", "y", "z"]);
    let wrapping = wrapping.filter(|(wraps, _)| wraps.as_bool().unwrap());
    let periodic = wrapping.map(|(_, axis)| format!("--periodic {axis}")).join(" ");
    format!("--dims {} {periodic}", list("dims").iter().join("x"))
}

fn assert_answers(extension: &str, flags: &str) {
    let Some(folder) = std::env::var_os("HASHMESH_MESHES") else {
        return hashmesh::device::skip("the reference meshes; set HASHMESH_MESHES to their folder");
    };
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let described = paths.filter(|path| path.extension().is_some_and(|found| found == "toml"));
    let answered: Vec<PathBuf> =
        described.filter(|path| path.with_extension(extension).exists()).collect();
    assert!(!answered.is_empty(), "no mesh has a .{extension} file");
    let space = Workspace::new();
    for (description, device) in answered.iter().cartesian_product(devices()) {
        space.write("mesh.csv.gz", fs::read(description.with_extension("csv.gz")).unwrap());
        let grid = grid_flags(description);
        space.ok(&format!("neighbors mesh.csv.gz -o out.csv {grid} --device {device} {flags}"));
        let expected = unzipped(&description.with_extension(extension));
        assert!(space.read("out.csv") == expected, "{} on {device}", description.display());
    }
}

#[test]
fn all_neighbours_equal_the_faces_files() {
    assert_answers("faces.csv.gz", "--all");
}

#[test]
fn tables_equal_clamrs() {
    assert_answers("neigh.csv.gz", "");
}
