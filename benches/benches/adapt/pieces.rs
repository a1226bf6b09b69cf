//! Flags, ordering, remap and the carrying of fields.

use hashmesh::adapt::{Adapter, CellMap, Contact, Curve, Flag, Quantity, tag};
use hashmesh::memory::{Registry, Spec};
use hashmesh::mesh::Mesh;

use crate::fronts;
use crate::timing::{per_cell, print_header, print_row};

pub fn run() {
    let columns = [
        "mesh",
        "cells",
        "flags",
        "flags and balance",
        "Z-order",
        "Hilbert",
        "between",
        "transfer",
        "carry",
    ];
    print_header("The other calls, ns for each cell of the old mesh", &columns);
    in_both_orders("fronts", [1, 2].map(|seed| fronts::<2>(128, 6, 20, seed)));
    in_both_orders("deep", [1, 2].map(|seed| fronts::<2>(16, 13, 2, seed)));
    in_both_orders("shells", [1, 2].map(|seed| fronts::<3>(16, 5, 6, seed)));
}

fn in_both_orders<const D: usize>(name: &str, meshes: [Mesh<D>; 2]) {
    measure(name, &meshes);
    measure(&format!("{name}, shuffled"), &meshes.map(|mesh| mesh.shuffled(1).unwrap()));
}

fn measure<const D: usize>(name: &str, meshes: &[Mesh<D>; 2]) {
    let [old, new] = meshes.each_ref().map(Mesh::view);
    let (cells, mut adapter) = (old.len(), Adapter::default());
    // One slab of coarse cells in eight is refined, and the next is coarsened.
    let flag_for =
        |slab: u32| *[Flag::Refine, Flag::Coarsen].get(slab as usize % 8).unwrap_or(&Flag::Keep);
    let flags: Vec<_> = old.cells().map(|cell| flag_for(cell.coords[0] >> cell.level)).collect();

    let mass: Vec<_> = (0..cells).map(|row| (row % 64) as f64).collect();
    let assert_conserves = |new: &[f64]| {
        assert!((new.iter().sum::<f64>() / mass.iter().sum::<f64>() - 1.0).abs() < 1e-9);
    };
    let timed = |call: &mut dyn FnMut() -> CellMap| {
        assert_conserves(&call().transfer(Quantity::Extensive, &mass).unwrap());
        per_cell(cells, call)
    };
    let mut figures = Vec::new();
    for balance in [None, Some(Contact::Faces)] {
        figures.push(timed(&mut || adapter.adapt(old, &flags, balance).unwrap().map));
    }
    for curve in [Curve::ZOrder, Curve::Hilbert] {
        figures.push(timed(&mut || curve.sort(old).unwrap().map));
    }
    figures.push(timed(&mut || CellMap::between(old, new).unwrap()));

    let [there, back] =
        [(old, new), (new, old)].map(|(from, to)| CellMap::between(from, to).unwrap());
    let mut moved = vec![0.0; new.len()];
    figures.push(per_cell(cells, || {
        there.transfer_into(Quantity::Extensive, &mass, &mut moved).unwrap()
    }));
    assert_conserves(&moved);

    let mut fields = Registry::new();
    let field =
        fields.allocate_from("mass", Spec::new([cells]).with_tag(tag::EXTENSIVE), &mass).unwrap();
    figures
        .push(per_cell(2 * cells, || [&there, &back].map(|map| map.carry(&mut fields).unwrap())));
    assert_conserves(fields.get(field).unwrap());
    print_row(&[name], cells, &figures);
}
