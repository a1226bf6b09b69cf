use hashmesh_adapt::{Adapter, Contact, Error, Flag};
use hashmesh_mesh::{Grid, Mesh};

use crate::meshes::{cell, cells_of, random, random_flags, refined, seeded, sorted, splits_to};
use crate::oracle;
use crate::remap::assert_relates;

const CONTACTS: [Contact; 3] = [Contact::Faces, Contact::Edges, Contact::Corners];

fn balance_is_least_and_final<const D: usize>(seeds: u64) {
    let (mut adapter, mut changed) = (Adapter::default(), 0);
    for (seed, mut rng) in seeded(seeds) {
        let (mesh, contact) = (random::<D>(&mut rng), CONTACTS[seed as usize % 3]);
        let once = adapter.balance(mesh.view(), contact).unwrap();
        let expected = oracle::balanced(&mesh.view().grid(), cells_of(&mesh), contact);
        assert_eq!(cells_of(&once.mesh), expected, "seed {seed}");
        assert_relates(&once.map, &mesh, &once.mesh, &mut rng);
        assert_eq!(
            adapter.balance(once.mesh.view(), contact).unwrap().mesh,
            once.mesh,
            "seed {seed}"
        );
        changed += u64::from(once.mesh != mesh);
    }
    assert!(changed > seeds / 2);
}

#[test]
fn balance_gives_the_least_mesh_and_a_second_call_changes_nothing() {
    balance_is_least_and_final::<2>(600);
    balance_is_least_and_final::<3>(240);
}

fn flags_are_followed<const D: usize>(seeds: u64) {
    let (mut adapter, mut merges) = (Adapter::default(), [0; 2]);
    for (seed, mut rng) in seeded(seeds) {
        let (mut mesh, contact) = (random::<D>(&mut rng), CONTACTS[seed as usize % 3]);
        if seed % 2 == 0 {
            mesh = adapter.balance(mesh.view(), contact).unwrap().mesh;
        }
        let flags = random_flags(mesh.view().len(), &mut rng);
        let asked = oracle::flagged(&cells_of(&mesh), &flags);
        let plain = adapter.adapt(mesh.view(), &flags, None).unwrap();
        assert_eq!(cells_of(&plain.mesh), asked, "seed {seed}");

        let balanced = adapter.adapt(mesh.view(), &flags, Some(contact)).unwrap();
        let expected = oracle::balanced(&mesh.view().grid(), asked, contact);
        assert_eq!(sorted(cells_of(&balanced.mesh)), sorted(expected), "seed {seed}");
        for (adapted, merges) in [plain, balanced].iter().zip(&mut merges) {
            assert_relates(&adapted.map, &mesh, &adapted.mesh, &mut rng);
            *merges +=
                adapted.map.sources().iter().filter(|&&row| row == hashmesh_adapt::NONE).count();
        }
    }
    assert!(0 < merges[1] && merges[1] < merges[0], "balance should call off some merges, not all");
}

#[test]
fn flags_give_the_mesh_asked_for_or_its_least_balanced_refinement() {
    flags_are_followed::<2>(600);
    flags_are_followed::<3>(120);
}

#[test]
fn the_deepest_meshes_balance() {
    fn check<const D: usize>(level: u32) {
        let mesh = refined([1; D], [true; D], &splits_to(cell([(1 << level) - 1; D], level)));
        let balanced = Adapter::default().balance(mesh.view(), Contact::Corners).unwrap().mesh;
        let expected = oracle::balanced(&mesh.view().grid(), cells_of(&mesh), Contact::Corners);
        assert_eq!(cells_of(&balanced), expected);
    }
    check::<2>(31);
    check::<3>(21);
}

#[test]
fn a_huge_grid_with_two_cells_costs_nothing() {
    let grid = Grid::new([1 << 28; 2], [true; 2]).unwrap();
    let cells = [cell([(1 << 28) - 1, 0], 0), cell([0, 0], 3)];
    let mesh = Mesh::from_cells(grid, cells).unwrap();
    let balanced = Adapter::default().balance(mesh.view(), Contact::Faces).unwrap().mesh;
    assert_eq!(cells_of(&balanced), oracle::balanced(&grid, cells.into(), Contact::Faces));
    assert_eq!(balanced.view().len(), 8);
}

#[test]
fn results_past_the_limits_are_refused() {
    let mesh = refined([1; 3], [true; 3], &splits_to(cell([0; 3], 21)));
    let flags = vec![Flag::Refine; mesh.view().len()];
    let error = Adapter::default().adapt(mesh.view(), &flags, None).unwrap_err();
    assert!(matches!(error, Error::TooDeep { row: 0, .. }), "{error}");

    let cells =
        Adapter::default().balance(mesh.view(), Contact::Faces).unwrap().map.new_cells() as u64;
    let balance = |budget| Adapter::with_budget(budget).balance(mesh.view(), Contact::Faces);
    assert!(balance(21 * cells).is_ok());
    for budget in [0, 21 * cells - 1] {
        let error = balance(budget).unwrap_err();
        assert!(matches!(error, Error::Mesh(hashmesh_mesh::Error::OverBudget { .. })), "{error}");
    }
}

#[test]
fn bad_input_is_refused() {
    let (mut adapter, mesh) = (Adapter::default(), refined([2, 1], [false; 2], &[]));
    let error = adapter.adapt(mesh.view(), &[Flag::Keep], None).unwrap_err();
    assert_eq!(error.to_string(), "the array of flags has 1 elements, but the mesh needs 2");

    let overlapping =
        Mesh::from_cells(mesh.view().grid(), [cell([0, 0], 0), cell([0, 0], 1)]).unwrap();
    let error = adapter.balance(overlapping.view(), Contact::Faces).unwrap_err();
    assert!(error.to_string().starts_with("rows 0 and 1 overlap"), "{error}");
}
