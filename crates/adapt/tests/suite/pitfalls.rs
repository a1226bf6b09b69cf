//! Meshes that other codes have balanced or remapped wrongly.

use hashmesh_adapt::{Adapter, CellMap, Contact, Curve, Quantity};
use hashmesh_mesh::Mesh;

use crate::meshes::{cell, cells_of, refined, splits_to};
use crate::oracle::{assert_close, volume};

fn balanced<const D: usize>(mesh: &Mesh<D>, contact: Contact) -> Mesh<D> {
    let mut adapter = Adapter::default();
    let once = adapter.balance(mesh.view(), contact).unwrap().mesh;
    assert_eq!(adapter.balance(once.view(), contact).unwrap().mesh, once);
    once
}

#[test]
fn balance_crosses_a_periodic_seam() {
    let splits = [cell([0, 0], 0), cell([0, 0], 1), cell([1, 0], 0)];
    let closed = refined([2, 1], [false; 2], &splits[..2]);
    assert_eq!(balanced(&closed, Contact::Faces), closed);
    let periodic = refined([2, 1], [true, false], &splits[..2]);
    assert_eq!(balanced(&periodic, Contact::Faces), refined([2, 1], [true, false], &splits));
}

#[test]
fn face_balance_is_not_corner_balance() {
    let splits =
        [cell([0, 0], 0), cell([1, 0], 0), cell([0, 1], 0), cell([1, 1], 1), cell([1, 1], 0)];
    let mesh = refined([2, 2], [false; 2], &splits[..4]);
    assert_eq!(balanced(&mesh, Contact::Faces), mesh);
    assert_eq!(balanced(&mesh, Contact::Corners), refined([2, 2], [false; 2], &splits));
}

#[test]
fn a_jump_beside_the_upper_half_of_a_face_is_balanced() {
    let splits = [cell([1, 0], 0), cell([2, 1], 1), cell([0, 0], 0)];
    let mesh = refined([2, 1], [false; 2], &splits[..2]);
    assert_eq!(balanced(&mesh, Contact::Faces), refined([2, 1], [false; 2], &splits));
}

#[test]
fn one_cell_and_no_cells_stay_as_they_are() {
    let one = refined([1; 3], [true; 3], &[]);
    let none = Mesh::from_cells(one.view().grid(), []).unwrap();
    for mesh in [one, none] {
        assert_eq!(balanced(&mesh, Contact::Corners), mesh);
        assert_eq!(Curve::Hilbert.sort(mesh.view()).unwrap().mesh, mesh);
        let values = vec![3.0; mesh.view().len()];
        let map = CellMap::between(mesh.view(), mesh.view()).unwrap();
        assert_eq!(*map.transfer(Quantity::Intensive, &values).unwrap(), *values);
    }
}

#[test]
fn remap_between_depths_conserves_the_integral_both_ways() {
    fn check<const D: usize>(dims: [u32; D], depth: u32) {
        let shallow = refined(dims, [false; D], &splits_to(cell([1; D], 2)));
        let deep = refined(dims, [false; D], &splits_to(cell([(1 << depth) / 3; D], depth)));
        let integral = |mesh: &Mesh<D>, values: &[f64]| -> f64 {
            cells_of(mesh).into_iter().zip(values).map(|(cell, value)| volume(cell) * value).sum()
        };
        for (old, new) in [(&shallow, &deep), (&deep, &shallow)] {
            let map = CellMap::between(old.view(), new.view()).unwrap();
            let values: Vec<_> = (1..=map.old_cells()).map(|row| (row as f64).sqrt()).collect();
            let density = map.transfer(Quantity::Intensive, &values).unwrap();
            assert_close(&[integral(new, &density)], &[integral(old, &values)]);
            let mass = map.transfer(Quantity::Extensive, &values).unwrap();
            assert_close(&[mass.iter().sum()], &[values.iter().sum()]);
        }
    }
    check([5, 3], 28);
    check([5, 3, 2], 19);
}
