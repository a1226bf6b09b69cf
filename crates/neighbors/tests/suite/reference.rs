//! Meshes from other codes, with those codes' own answers, in the folder `HASHMESH_MESHES`.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use flate2::read::GzDecoder;
use hashmesh_mesh::{Grid, Mesh};
use hashmesh_neighbors::{Contact, NONE, Options};
use rand::RngExt;
use rand::seq::SliceRandom;

use crate::meshes::{cell, rng};
use crate::properties::assert_faces;
use crate::sides::{all_methods, indexers, runners};

/// The path, less its ending, of each mesh that has a file with `ending`.
fn meshes_with(ending: &str) -> Vec<PathBuf> {
    let Some(folder) = std::env::var_os("HASHMESH_MESHES") else {
        hashmesh_device::skip("the reference meshes; set HASHMESH_MESHES to their folder");
        return Vec::new();
    };
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let stems: Vec<_> =
        paths.filter_map(|path| Some(path.to_str()?.strip_suffix(ending)?.into())).collect();
    assert!(!stems.is_empty(), "HASHMESH_MESHES has no file that ends in {ending}");
    stems
}

fn numbers(stem: &Path, extension: &str) -> Vec<u32> {
    let file = GzDecoder::new(std::fs::File::open(stem.with_extension(extension)).unwrap());
    let parse =
        |line: String| line.split(',').map(|field| field.parse().unwrap()).collect::<Vec<_>>();
    BufReader::new(file).lines().skip(1).flat_map(|line| parse(line.unwrap())).collect()
}

fn facts(stem: &Path) -> toml::Table {
    std::fs::read_to_string(stem.with_extension("toml")).unwrap().parse().unwrap()
}

fn read<const D: usize>(stem: &Path) -> Mesh<D> {
    let facts = facts(stem);
    let dims = std::array::from_fn(|axis| facts["dims"][axis].as_integer().unwrap() as u32);
    let periodic = std::array::from_fn(|axis| facts["periodic"][axis].as_bool().unwrap());
    let rows = numbers(stem, "csv.gz");
    Mesh::from_cells(Grid::new(dims, periodic).unwrap(), rows.chunks(D + 1).map(cell)).unwrap()
}

#[test]
fn every_method_gives_the_answers_of_clamr() {
    for stem in meshes_with(".neigh.csv.gz") {
        let (mesh, expected) = (read::<2>(&stem), numbers(&stem, "neigh.csv.gz"));
        for mut runner in runners(&all_methods(), &Options::default()) {
            assert!(runner.table(mesh.view()).unwrap() == expected, "{} on {stem:?}", runner.name);
        }
    }
}

#[test]
fn auto_equals_corner_on_a_million_cells_from_clamr() {
    for stem in meshes_with("_big.toml") {
        let mesh = read::<2>(&stem.with_file_name("clamr_big"));
        let mut runners = runners(&["corner/proth", "tree", "auto"], &Options::default());
        let tables: Vec<_> =
            runners.iter_mut().map(|runner| runner.table(mesh.view()).unwrap()).collect();
        assert!(tables.iter().all(|table| *table == tables[0]));
    }
}

/// As given, shuffled, and with a tenth and half of the cells dropped.
fn matches_its_faces<const D: usize>(stem: &Path) {
    let (whole, faces) = (read::<D>(stem), numbers(stem, "faces.csv.gz"));
    let (mut indexers, mut auto, mut rng) =
        (indexers(), runners(&["auto"], &Options::default()), rng(7));
    for (shuffle, share) in [(false, 1.0), (true, 1.0), (false, 0.9), (true, 0.5)] {
        let mut kept: Vec<_> = (0..whole.view().len()).filter(|_| rng.random_bool(share)).collect();
        if shuffle {
            kept.shuffle(&mut rng);
        }
        let mut new_rows = vec![NONE; whole.view().len()];
        (0..).zip(&kept).for_each(|(new, &old)| new_rows[old] = new);
        let renumber = |c: &[u32]| [new_rows[c[0] as usize], c[1], new_rows[c[2] as usize]];
        let mut faces: Vec<_> =
            faces.chunks(3).map(renumber).filter(|c| !c.contains(&NONE)).collect();
        faces.sort_unstable();
        let mesh =
            Mesh::from_cells(whole.view().grid(), kept.iter().map(|&row| whole.view().cell(row)))
                .unwrap();
        for (indexer, auto) in indexers.iter_mut().zip(&mut auto) {
            let answers = indexer.answers(mesh.view(), Contact::Faces).unwrap();
            assert_faces(mesh.view(), &faces, &answers);
            assert!(auto.table(mesh.view()).unwrap() == answers.table);
            assert!(share < 1.0 || Some(answers.balanced) == facts(stem)["balanced"].as_bool());
        }
    }
}

#[test]
fn every_mesh_matches_its_faces_file() {
    for stem in meshes_with(".faces.csv.gz") {
        println!("{stem:?}");
        match facts(&stem)["dims"].as_array().unwrap().len() {
            2 => matches_its_faces::<2>(&stem),
            _ => matches_its_faces::<3>(&stem),
        }
    }
}
