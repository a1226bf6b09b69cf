use hashmesh_adapt::{CellMap, Error, Quantity};
use hashmesh_mesh::Mesh;
use rand::RngExt;

use crate::meshes::{Rng, cell, cells_of, random, refined, roughened, seeded, sorted};
use crate::oracle::{self, assert_close};

/// Checks all that `map` says about the two meshes.
pub fn assert_relates<const D: usize>(map: &CellMap, old: &Mesh<D>, new: &Mesh<D>, rng: &mut Rng) {
    let (old, new) = (cells_of(old), cells_of(new));
    let (mut pairs, mut firsts) = (Vec::new(), Vec::new());
    for (row, &source) in (0..).zip(&old) {
        let targets = (0..).zip(&new).filter(|&(_, &target)| oracle::overlap(source, target));
        let start = pairs.len();
        pairs.extend(targets.map(|(target, _)| [row, target]));
        firsts.push(pairs[start][1]);
    }
    assert_eq!(sorted(map.overlaps()), pairs);
    assert_eq!(*map.old_to_new().unwrap(), *firsts);

    let values: Vec<f64> = old.iter().map(|_| rng.random_range(1.0..2.0)).collect();
    for quantity in [Quantity::Intensive, Quantity::Extensive] {
        let expected = oracle::remapped(&old, &new, quantity, &values);
        assert_close(&map.transfer(quantity, &values).unwrap(), &expected);
    }
}

#[test]
fn any_two_meshes_of_one_region_are_related() {
    fn check<const D: usize>(seeds: u64) {
        for (_, mut rng) in seeded(seeds) {
            let region = random::<D>(&mut rng);
            let [old, new] = [(); 2].map(|()| roughened(&region, &mut rng));
            assert_relates(
                &CellMap::between(old.view(), new.view()).unwrap(),
                &old,
                &new,
                &mut rng,
            );
        }
    }
    check::<2>(300);
    check::<3>(200);
}

#[test]
fn components_and_single_precision_follow_too() {
    let old = refined([2, 1], [false; 2], &[cell([0, 0], 0)]);
    let new = refined([2, 1], [false; 2], &[cell([1, 0], 0)]);
    let map = CellMap::between(old.view(), new.view()).unwrap();
    let pairs = [1.0f32, 10.0, 2.0, 20.0, 3.0, 30.0, 4.0, 40.0, 8.0, 80.0];
    let shared = [[10.0, 100.0], [2.0, 20.0], [2.0, 20.0], [2.0, 20.0], [2.0, 20.0]];
    assert_eq!(*map.transfer(Quantity::Extensive, &pairs).unwrap(), *shared.as_flattened());

    for wrong in [&pairs[..0], &pairs[..4], &pairs[..7]] {
        assert!(matches!(map.transfer(Quantity::Extensive, wrong), Err(Error::Length { .. })));
    }
    let outcome = map.transfer_into(Quantity::Extensive, &pairs, &mut [0.0; 5]);
    assert!(matches!(outcome, Err(Error::Length { found: 5, needed: 10, .. })));
}

#[test]
fn meshes_of_different_regions_are_refused() {
    for (seed, mut rng) in seeded(200) {
        let region = random::<2>(&mut rng);
        let [whole, other] = [(); 2].map(|()| roughened(&region, &mut rng));
        let Some(dropped) = other.view().cells().next() else { continue };
        let holed = Mesh::from_cells(other.view().grid(), other.view().cells().skip(1)).unwrap();
        for (side, old, new) in [("old", &whole, &holed), ("new", &holed, &whole)] {
            let Err(Error::Uncovered { mesh, row, .. }) = CellMap::between(old.view(), new.view())
            else {
                panic!("seed {seed}: a hole went unnoticed");
            };
            assert!(
                mesh == side && oracle::overlap(whole.view().cell(row), dropped),
                "seed {seed}"
            );
        }
    }
    let [wide, tall] = [[2, 1], [1, 2]].map(|dims| refined(dims, [false; 2], &[]));
    assert!(matches!(
        CellMap::between(wide.view(), tall.view()),
        Err(Error::DifferentGrids { .. })
    ));
}
