//! The index against the oracle, on random meshes.

use hashmesh_mesh::{Cell, MeshView};
use hashmesh_neighbors::{Contact, Error, Face};
use rand::RngExt;

use crate::meshes::{Sketch, Traits, WILD, for_sketches, rng};
use crate::oracle;
use crate::sides::{Answers, Indexer, indexers};

/// Holds every answer to the face contacts given, which is all of `Contact::Faces`.
pub fn assert_faces<const D: usize>(mesh: MeshView<D>, faces: &[[u32; 3]], answers: &Answers) {
    assert!(answers.table == oracle::table(mesh, faces), "the table differs");
    let listed = answers.contacts.iter().filter(|contact| contact[1] < 2 * D as u32);
    assert!(listed.eq(faces), "the adjacency list differs");
    let positive = faces.iter().filter(|contact| contact[1] % 2 == 1);
    let expected = positive.map(|&[lower, face, upper]| Face { lower, axis: face / 2, upper });
    assert!(expected.eq(answers.faces.iter().copied()), "the face list differs");
    let (imbalance, uncovered) = (oracle::imbalance(mesh, faces.iter()), oracle::uncovered(mesh));
    assert_eq!((answers.report.face_imbalance, answers.balanced), (imbalance, imbalance.is_none()));
    assert_eq!((answers.report.uncovered, answers.complete), (uncovered, uncovered == 0));
    let at = |level: u32| mesh.levels().iter().filter(|&&other| other == level).count() as u64;
    assert_eq!(answers.report.cells_per_level, Vec::from_iter((0..=mesh.max_level()).map(at)));
}

/// Holds each side to the oracle, and returns the last one's answers.
pub fn assert_exact<const D: usize>(indexers: &mut [Indexer], mesh: MeshView<D>) -> Answers {
    let contacts = oracle::contacts(mesh, Contact::Corners);
    let (faces, diagonal): (Vec<_>, Vec<_>) = contacts.iter().partition(|c| c[1] < 2 * D as u32);
    let answers = indexers.iter_mut().map(|indexer| {
        let answers = indexer.answers(mesh, Contact::Corners).unwrap();
        assert_eq!(answers.contacts, contacts);
        assert_faces(mesh, &faces, &answers);
        assert_eq!(answers.report.corner_imbalance, oracle::imbalance(mesh, diagonal.iter()));
        answers
    });
    answers.reduce(|_, later| later).unwrap()
}

fn agrees<const D: usize>(cases: u32, traits: Traits) {
    let mut indexers = indexers();
    for_sketches::<D>(cases, traits, |sketch| {
        _ = assert_exact(&mut indexers, sketch.mesh().view())
    });
}

#[test]
fn deep_unbalanced_meshes_with_holes() {
    agrees::<2>(150, WILD);
    agrees::<3>(100, WILD);
}

#[test]
fn shallow_unbalanced_meshes_with_holes() {
    agrees::<2>(150, Traits { max_level: 4, ..WILD });
    agrees::<3>(100, Traits { max_level: 3, ..WILD });
}

#[test]
fn balanced_meshes() {
    agrees::<2>(100, Traits { max_level: 9, balanced: true, holes: true });
    agrees::<3>(60, Traits { max_level: 4, balanced: true, holes: true });
}

#[test]
fn complete_balanced_meshes() {
    agrees::<2>(150, Traits { max_level: 7, balanced: true, holes: false });
    agrees::<3>(60, Traits { max_level: 4, balanced: true, holes: false });
}

#[test]
fn edges_are_the_first_eighteen_directions() {
    let mut indexers = indexers();
    for_sketches::<3>(10, Traits { max_level: 3, ..WILD }, |sketch| {
        let mesh = sketch.mesh();
        let mut expected = oracle::contacts(mesh.view(), Contact::Corners);
        expected.retain(|contact| contact[1] < 18);
        for indexer in &mut indexers {
            assert_eq!(indexer.answers(mesh.view(), Contact::Edges).unwrap().contacts, expected);
        }
    });
}

#[test]
fn directions_are_numbered_as_documented() {
    let plane = [[-1, 0], [1, 0], [0, -1], [0, 1], [1, -1], [-1, 1], [-1, -1], [1, 1]];
    assert_eq!(Contact::Corners.directions(), plane);
    assert_eq!(Contact::Edges.directions(), plane[..4]);
    let mut space = Contact::Corners.directions::<3>();
    assert_eq!(space[..6], [[-1, 0, 0], [1, 0, 0], [0, -1, 0], [0, 1, 0], [0, 0, -1], [0, 0, 1]]);
    assert!(space[6..18].iter().all(|edge| edge.contains(&0)));
    space.sort_unstable();
    space.dedup();
    assert_eq!(space.len(), 26);
}

/// Adds a copy, an ancestor or a descendant of one cell.
fn faults_are_named<const D: usize>() {
    let (mut indexers, mut rng) = (indexers(), rng(1));
    for_sketches::<D>(300, WILD, |Sketch { grid, mut cells }| {
        if cells.is_empty() {
            return;
        }
        let victim = cells[rng.random_range(0..cells.len())];
        let level = rng
            .random_range(victim.level.saturating_sub(7)..=grid.max_level().min(victim.level + 9));
        let coords = victim.coords.map(|coord| match level.checked_sub(victim.level) {
            Some(down) => coord << down | rng.random_range(0..1 << down),
            None => coord >> (victim.level - level),
        });
        cells.insert(rng.random_range(0..=cells.len()), Cell { coords, level });
        let mesh = Sketch { grid, cells }.mesh();
        let mesh = mesh.view();
        for indexer in &mut indexers {
            let (rows, same) = match indexer.answers(mesh, Contact::Faces).unwrap_err() {
                Error::Duplicate { rows, .. } => (rows, true),
                Error::Overlap { rows, .. } => (rows, false),
                other => panic!("{other}"),
            };
            let [outer, inner] = rows.map(|row| oracle::spans(mesh, mesh.cell(row)));
            assert!(rows[0] != rows[1] && (outer == inner) == same);
            assert!(outer.iter().zip(inner).all(|(a, b)| a.0 <= b.0 && b.1 <= a.1));
        }
    });
}

#[test]
fn duplicates_and_overlaps_name_their_rows() {
    faults_are_named::<2>();
    faults_are_named::<3>();
}
