//! Meshes large enough for threads, hashed directories and wrong guesses of the tile count.

use hashmesh_mesh::generate::{Fronts, Random};
use hashmesh_mesh::{Cell, Grid, Mesh, MeshView};
use hashmesh_neighbors::{Contact, Finder, Index, Options, Scratch};
use rand::RngExt;

use crate::meshes::{Sketch, on_threads, rng};
use crate::sides::{indexers, runners};

/// The k-d tree gives the table, and the host on one thread the lists.
fn all_agree<const D: usize>(mesh: MeshView<D>, methods: &[&str]) {
    assert!(mesh.len() > 50_000, "{} cells are too few for three threads", mesh.len());
    let expected = runners(&["kdtree"], &Options::default())[0].table(mesh).unwrap();
    let alone = on_threads(1, || indexers()[0].answers(mesh, Contact::Corners).unwrap());
    assert!(alone.table == expected);
    on_threads(5, || {
        for mut indexer in indexers() {
            let answers = indexer.answers(mesh, Contact::Corners).unwrap();
            assert!(answers.table == expected && answers.contacts == alone.contacts);
            assert!(answers.faces == alone.faces && answers.report == alone.report);
        }
        for mut runner in runners(methods, &Options::default()) {
            assert!(runner.table(mesh).unwrap() == expected, "{}", runner.name);
        }
    });
}

#[test]
fn dense_meshes() {
    let mesh = Random { base: 100, levels: 2, percent: 25.0, cells: None, seed: 3 }
        .generate::<2>(1 << 30)
        .unwrap();
    all_agree(
        mesh.view(),
        &["auto", "fill", "perimeter/perfect", "seven/sentinel", "corner", "corner/bucket"],
    );
    all_agree(mesh.shuffled(1).unwrap().view(), &["auto", "seven/linear", "corner/hashbrown"]);
}

#[test]
fn deep_meshes_whole_and_with_holes() {
    let mesh = Fronts { base: 3, levels: 11, count: 1, seed: 3 }.generate::<2>(1 << 30).unwrap();
    all_agree(mesh.view(), &["auto", "corner/proth"]);
    let mesh = Fronts { base: 5, levels: 5, count: 2, seed: 3 }.generate::<3>(1 << 30).unwrap();
    let mut rng = rng(5);
    let kept = mesh.view().cells().filter(|_| rng.random_bool(0.8));
    let holed = Mesh::from_cells(Grid::new([5; 3], [true; 3]).unwrap(), kept).unwrap();
    all_agree(holed.shuffled(1).unwrap().view(), &["auto"]);
}

/// Each cell in a tile of its own is the worst case for memory.
#[test]
fn scattered_cells_take_bounded_memory() {
    let cells = (0..60_000).map(|n| Cell { coords: [n * 16, n % 977 * 4096], level: 20 + n % 2 });
    let cells = cells
        .map(|Cell { coords, level }| Cell { coords: coords.map(|c| c << (level - 20)), level });
    let mesh = Mesh::from_cells(Grid::new([4, 4], [false; 2]).unwrap(), cells).unwrap();
    all_agree(mesh.view(), &["auto"]);
    let mut finder = Finder::default();
    let checked = finder.check(mesh.view()).unwrap();
    let profile = finder.find(&checked, &mut vec![0; 4 * 60_000]).unwrap();
    assert!(profile.scratch_bytes <= 400 * 60_000);
}

#[test]
fn one_face_may_have_most_of_the_mesh_as_neighbours() {
    let mut sketch = Sketch::closed([2, 1]).without(&[1, 0, 0]);
    sketch.cells.extend((1..1 << 16).map(|j| Cell { coords: [1 << 16, j], level: 16 }));
    let mesh = sketch.mesh().shuffled(2).unwrap();
    all_agree(mesh.view(), &[]);
    let row = mesh.view().levels().iter().position(|&level| level == 0).unwrap();
    let adjacency = Index::new(mesh.view(), &mut Scratch::default())
        .unwrap()
        .adjacency(Contact::Faces)
        .unwrap();
    assert!(
        adjacency.neighbors(row, 1).iter().copied().eq((0..1 << 16).filter(|&n| n != row as u32))
    );
}
