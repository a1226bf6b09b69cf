use hashmesh_adapt::{Adapter, CellMap, Error, Flag, tag};
use hashmesh_memory::{Flags, Registry, Space, Spec};
use hashmesh_mesh::{Grid, Mesh};

use crate::meshes::{cell, refined};

/// Six cells become nine: four merge, and two split.
fn map() -> CellMap {
    let mesh = refined([3, 1], [false; 2], &[cell([0, 0], 0)]);
    let flags = [[Flag::Coarsen; 4].as_slice(), &[Flag::Refine; 2]].concat();
    Adapter::default().adapt(mesh.view(), &flags, None).unwrap().map
}

const VALUES: [f64; 6] = [1.0, 2.0, 3.0, 6.0, 8.0, 12.0];

fn assert_carries(registry: &mut Registry, space: Space) {
    let spec = |shape: &[usize], tag| Spec::new(shape).in_space(space).with_tag(tag);
    let saved = spec(&[6], tag::INTENSIVE).with_flags(Flags::CHECKPOINTED);
    let density = registry.allocate_from("density", saved, &VALUES).unwrap();
    let pairs = VALUES.map(|value| [value as f32, -value as f32]);
    // The name is the one that the stand-in of the density would have.
    let momentum = registry
        .allocate_from("density (adapted)", spec(&[6, 2], tag::EXTENSIVE), pairs.as_flattened())
        .unwrap();
    let table = registry.allocate_from("table", spec(&[6, 4], tag::SCRATCH), &[7u32; 24]).unwrap();
    let gauges = registry.allocate_from("gauges", spec(&[6], tag::GLOBAL), &VALUES).unwrap();
    let time = registry.allocate_from("time", Spec::new([]), &[0.5]).unwrap();
    let described = |registry: &Registry| -> Vec<_> {
        registry.arrays().map(|array| (array.name, array.space, array.flags, array.tag)).collect()
    };
    let before = described(registry);

    map().carry(registry).unwrap();
    assert_eq!(
        registry.to_vec(density).unwrap(),
        [3.0, 8.0, 8.0, 8.0, 8.0, 12.0, 12.0, 12.0, 12.0]
    );
    let shares = [12.0, 2.0, 2.0, 2.0, 2.0, 3.0, 3.0, 3.0, 3.0].map(|value| [value, -value]);
    assert_eq!(registry.to_vec(momentum).unwrap(), shares.as_flattened());
    assert_eq!(registry.describe(momentum).unwrap().shape, [9, 2]);
    assert_eq!(registry.to_vec(table).unwrap(), [0; 36]);
    assert_eq!(registry.to_vec(gauges).unwrap(), VALUES);
    assert_eq!(registry.to_vec(time).unwrap(), [0.5]);
    assert_eq!(described(registry), before);
}

#[test]
fn arrays_follow_their_tags() {
    assert_carries(&mut Registry::new(), Space::Host);
    assert_carries(&mut Registry::new(), Space::Managed);
}

#[test]
fn pinned_and_device_arrays_follow_too() {
    let Some(device) = hashmesh_device::for_tests() else { return };
    assert_carries(&mut Registry::on_device(&device, None), Space::Pinned);
    assert_carries(&mut Registry::on_device(&device, None), Space::Device);
}

#[test]
fn a_registry_follows_a_mesh_of_no_cells() {
    let empty = Mesh::from_cells(Grid::new([2, 2], [false; 2]).unwrap(), []).unwrap();
    let mut registry = Registry::new();
    let field =
        registry.allocate::<f32>("field", Spec::new([0, 3]).with_tag(tag::EXTENSIVE)).unwrap();
    CellMap::between(empty.view(), empty.view()).unwrap().carry(&mut registry).unwrap();
    assert_eq!(registry.describe(field).unwrap().shape, [0, 3]);
}

#[test]
fn an_array_that_cannot_be_carried_is_an_error_and_nothing_changes() {
    let tagged = |shape: &[usize], tag| Spec::new(shape).with_tag(tag);
    let cases = [
        (Spec::new([6]), "tag it"),
        (Spec::new([24]), "tag it"),
        (tagged(&[6], "intensiv"), "tag it"),
        (tagged(&[5], tag::EXTENSIVE), "it has 5 rows, but the old mesh has 6 cells"),
        (tagged(&[], tag::SCRATCH), "single value"),
        (tagged(&[6], tag::INTENSIVE), "it holds i32"),
    ];
    for (spec, cause) in cases {
        let mut registry = Registry::new();
        let good = registry.allocate_from("good", tagged(&[6], tag::INTENSIVE), &VALUES).unwrap();
        registry.allocate::<i32>("odd", spec).unwrap();
        let error = map().carry(&mut registry).unwrap_err();
        assert!(
            matches!(&error, Error::CannotCarry { name, problem } if name == "odd" && problem.contains(cause)),
            "{error}"
        );
        assert_eq!(registry.get(good).unwrap(), VALUES);
    }
}

#[test]
fn a_budget_that_runs_out_midway_loses_nothing() {
    // Room for three old arrays and two new ones.
    let mut registry = Registry::with_budget(8 * (3 * 6 + 2 * 9));
    let handles =
        [("a", tag::INTENSIVE), ("b", tag::SCRATCH), ("c", tag::EXTENSIVE)].map(|(name, tag)| {
            registry.allocate_from(name, Spec::new([6]).with_tag(tag), &VALUES).unwrap()
        });
    let error = map().carry(&mut registry).unwrap_err();
    assert!(matches!(error, Error::Memory(hashmesh_memory::Error::OverBudget { .. })), "{error}");
    assert_eq!(registry.arrays().len(), 3);
    handles.into_iter().for_each(|handle| assert_eq!(registry.get(handle).unwrap(), VALUES));
}
