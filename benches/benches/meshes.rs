//! Generators, range checks and mesh files, at about a thousand and twenty million cells.

use criterion::{Criterion, SamplingMode, Throughput};
use hashmesh::memory::default_budget;
use hashmesh::mesh::files::{self, GridOptions};
use hashmesh::mesh::generate::{Fronts, Random};
use hashmesh::mesh::{AnyMesh, MeshView};

fn bench(criterion: &mut Criterion, name: &str, random: Random, fronts: Fronts) {
    let mut group = criterion.benchmark_group(name);
    group.sample_size(10).sampling_mode(SamplingMode::Flat);
    let make_fronts = || fronts.generate::<2>(default_budget()).unwrap();
    group.throughput(Throughput::Elements(make_fronts().view().len() as u64));
    group.bench_function("fronts", |bencher| bencher.iter(make_fronts));

    let make_random = || random.generate::<2>(default_budget()).unwrap();
    let mesh = make_random();
    let view = mesh.view();
    group.throughput(Throughput::Elements(view.len() as u64));
    group.bench_function("random", |bencher| bencher.iter(make_random));
    group.bench_function("shuffle", |bencher| bencher.iter(|| mesh.shuffled(1).unwrap()));
    group.bench_function("range check", |bencher| {
        bencher.iter(|| MeshView::new(view.grid(), view.coords(), view.levels()).unwrap());
    });

    let folder = tempfile::tempdir().unwrap();
    for extension in ["npy", "csv"] {
        let path = folder.path().join("mesh").with_extension(extension);
        group.bench_function(format!("write {extension}"), |bencher| {
            let remove = || drop(std::fs::remove_file(&path));
            let write = |()| files::write(&path, &mesh).unwrap();
            bencher.iter_batched(remove, write, criterion::BatchSize::PerIteration);
        });
        files::write(&path, &mesh).unwrap();
        let read = || files::read(&path, &GridOptions::default()).unwrap();
        assert!(matches!(read(), AnyMesh::Two(copy) if copy == mesh));
        group.bench_function(format!("read {extension}"), |bencher| bencher.iter(read));
    }
    group.finish();
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    let random = |base, levels| Random { base, levels, ..Random::default() };
    let fronts = |base, levels, count| Fronts { base, levels, count, seed: 1 };
    bench(&mut criterion, "1K", random(14, 2), fronts(8, 4, 1));
    bench(&mut criterion, "20M", random(476, 4), fronts(128, 8, 120));
    criterion.final_summary();
}
