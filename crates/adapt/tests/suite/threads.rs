//! Meshes large enough to be shared between threads.

use hashmesh_adapt::{Adapter, CellMap, Contact, Curve, Quantity};
use hashmesh_mesh::generate::Fronts;
use hashmesh_neighbors::{Index, Scratch};

use crate::meshes::{random_flags, seeded};
use crate::oracle::assert_close;

#[test]
fn threads_change_no_result() {
    let fronts = Fronts { base: 16, levels: 8, count: 6, seed: 3 };
    let mesh = fronts.generate::<2>(u64::MAX).unwrap().shuffled(1).unwrap();
    let cells = mesh.view().len();
    assert!(cells > 1 << 16);
    let flags = random_flags(cells, &mut seeded(1).next().unwrap().1);
    let mass: Vec<_> = (0..cells).map(|row| (row % 97) as f64).collect();

    let [alone, shared] = [1, 3].map(|threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let adapted =
                Adapter::default().adapt(mesh.view(), &flags, Some(Contact::Corners)).unwrap();
            let sorted = Curve::Hilbert.sort(adapted.mesh.view()).unwrap();
            let adapted_mass = adapted.map.transfer(Quantity::Extensive, &mass).unwrap();
            let stepwise = sorted.map.transfer(Quantity::Extensive, &adapted_mass).unwrap();
            let remap = CellMap::between(mesh.view(), sorted.mesh.view()).unwrap();
            assert_eq!(remap.transfer(Quantity::Extensive, &mass).unwrap(), stepwise);
            (sorted.mesh, stepwise)
        })
    });
    assert!(alone == shared);
    assert_close(&[shared.1.iter().sum()], &[mass.iter().sum()]);
    let report = Index::new(shared.0.view(), &mut Scratch::default()).unwrap().report();
    assert_eq!((report.uncovered, report.face_imbalance, report.corner_imbalance), (0, None, None));
}
