use hashmesh_adapt::{Contact, Curve};
use hashmesh_mesh::{Cell, Grid, Mesh};

use crate::meshes::{cell, cells_of, random, refined, roughened, seeded, splits_to};
use crate::oracle;
use crate::remap::assert_relates;

/// The bits of the lower corner, one at a time, most significant first.
fn interleaved<const D: usize>(cell: &Cell<D>) -> Vec<u64> {
    let corner = cell.coords.map(|coord| u64::from(coord) << (31 - cell.level));
    (0..62)
        .rev()
        .flat_map(|bit| corner.into_iter().rev().map(move |coord| coord >> bit & 1))
        .collect()
}

fn assert_z_order<const D: usize>(mesh: &Mesh<D>) {
    let mut expected = cells_of(mesh);
    expected.sort_by_cached_key(interleaved);
    assert_eq!(cells_of(&Curve::ZOrder.sort(mesh.view()).unwrap().mesh), expected);
}

fn assert_unbroken<const D: usize>(mesh: &Mesh<D>) {
    let path = cells_of(&Curve::Hilbert.sort(mesh.view()).unwrap().mesh);
    assert_eq!(path[0].coords, [0; D]);
    for pair in path.windows(2) {
        assert!(oracle::touch(&mesh.view().grid(), pair[0], pair[1], Contact::Faces), "{pair:?}");
    }
}

fn check_random<const D: usize>() {
    for (seed, mut rng) in seeded(60) {
        let mesh = random::<D>(&mut rng);
        assert_z_order(&mesh);
        assert_unbroken(&roughened(&refined([1 << (seed % 4); D], [false; D], &[]), &mut rng));

        let sorted = Curve::Hilbert.sort(mesh.view()).unwrap();
        assert_relates(&sorted.map, &mesh, &sorted.mesh, &mut rng);
        // A deeper mesh follows the same curve.
        let finer = Curve::Hilbert.sort(roughened(&mesh, &mut rng).view()).unwrap().mesh;
        let map = hashmesh_adapt::CellMap::between(sorted.mesh.view(), finer.view()).unwrap();
        assert!(map.sources().is_sorted(), "seed {seed}");
    }
}

#[test]
fn z_order_interleaves_bits_and_hilbert_order_steps_across_faces() {
    check_random::<2>();
    check_random::<3>();
}

#[test]
fn keys_may_be_wider_than_64_bits() {
    let deep = refined([1; 2], [false; 2], &splits_to(cell([0x5a5a_1234, 0x1357_9bdf], 31)));
    assert_z_order(&deep.shuffled(1).unwrap());
    assert_unbroken(&deep);
    let deep = refined([1; 3], [false; 3], &splits_to(cell([0x1a_1234, 0x07_9bdf, 0x15_5555], 21)));
    assert_z_order(&deep.shuffled(1).unwrap());
    assert_unbroken(&deep);

    let long = Grid::new([3, 2, 1 << 31], [false; 3]).unwrap();
    let cells = [[2, 1, (1 << 31) - 1], [0, 0, 1 << 30], [2, 0, 5], [0, 1, 1 << 22]];
    assert_z_order(&Mesh::from_cells(long, cells.map(|coords| cell(coords, 0))).unwrap());
}
