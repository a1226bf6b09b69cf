//! Warm neighbour finding on the host, with all cores, beside the check and the floor.

use criterion::{Criterion, Throughput};
use hashmesh::memory::{HostBuffer, default_budget};
use hashmesh::mesh::generate::{Fronts, Random};
use hashmesh::mesh::{self, Mesh};
use hashmesh::neighbors::{Finder, Options, floor};

fn bench<const D: usize>(criterion: &mut Criterion, name: &str, mesh: mesh::Result<Mesh<D>>) {
    let mesh = mesh.unwrap();
    let (view, mut group) = (mesh.view(), criterion.benchmark_group(name));
    group.throughput(Throughput::Elements(view.len() as u64)).sample_size(20);
    let finder = |method: &str| Finder::new(&method.parse().unwrap(), Options::default()).unwrap();
    let mut checker = finder("kdtree");
    let checked = checker.check(view).unwrap();
    let [mut expected, mut table] =
        [(); 2].map(|()| HostBuffer::zeroed(view.len() * 2 * D).unwrap());
    checker.find(&checked, &mut expected).unwrap();

    group.bench_function("floor", |bencher| bencher.iter(|| floor(view, &mut table).unwrap()));
    group.bench_function("check", |bencher| bencher.iter(|| checker.check(view).unwrap()));
    for method in ["corner", "corner/proth", "auto"] {
        let mut finder = finder(method);
        group.bench_function(method, |bencher| {
            table.fill(0);
            bencher.iter(|| finder.find(&checked, &mut table).unwrap());
            assert!(table == expected, "{method} is wrong on {name}");
        });
    }
    group.finish();
}

fn main() {
    let (mut criterion, budget) = (Criterion::default().configure_from_args(), default_budget());
    let tiny = Random { base: 14, ..Random::default() };
    let circles = Fronts { base: 64, levels: 6, count: 20, seed: 1 };
    let spheres = Fronts { levels: 4, ..Fronts::default() };
    bench::<2>(&mut criterion, "tiny", tiny.generate(budget));
    bench::<2>(&mut criterion, "small", Random::default().generate(budget));
    bench::<2>(&mut criterion, "circles", circles.generate(budget));
    bench::<3>(&mut criterion, "spheres", spheres.generate(budget));
    criterion.final_summary();
}
