//! Batch inserts, hits and misses in every kind of host table, with all cores.

use std::time::Instant;

use criterion::{Criterion, Throughput};
use hashmesh::table::{Factory, Spec, Word};

fn bench<W: Word>(criterion: &mut Criterion, entries: usize) {
    let mut group =
        criterion.benchmark_group(format!("tables/{entries}/{}", std::any::type_name::<W>()));
    group.throughput(Throughput::Elements(entries as u64)).sample_size(20);
    // An odd multiplier permutes a power of two of keys, few enough for the direct kinds to hold.
    let range = (8 * entries as u64).next_power_of_two();
    let keys: Vec<W> =
        (0..2 * entries as u64).map(|n| W::truncate(n * 0x9e37_79b1 % range)).collect();
    let (stored, absent) = keys.split_at(entries);
    let (factory, mut results) = (Factory::default(), vec![W::ZERO; entries]);

    for kind in factory.names() {
        let mut table =
            factory.host::<W, W>(kind, &Spec::new(entries).with_key_range(range)).unwrap();
        table.insert_all(stored, absent).unwrap();
        group.bench_function(format!("{kind}/insert"), |bencher| {
            let mut fill = || {
                table.clear();
                let start = Instant::now();
                assert_eq!(table.insert_all(stored, absent).unwrap().new, entries);
                start.elapsed()
            };
            bencher.iter_custom(|runs| (0..runs).map(|_| fill()).sum());
        });
        for (name, queries, expected) in
            [("hit", stored, absent), ("miss", absent, &vec![W::MAX; entries])]
        {
            group.bench_function(format!("{kind}/{name}"), |bencher| {
                results.fill(W::ZERO);
                bencher.iter(|| table.get_all(queries, W::MAX, &mut results).unwrap());
                assert!(results == expected, "{kind} gives a wrong {name}");
            });
        }
    }
    group.finish();
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    for entries in [10_000, 1_000_000] {
        bench::<u32>(&mut criterion, entries);
        bench::<u64>(&mut criterion, entries);
    }
    criterion.final_summary();
}
