//! What every table promises at its edges.

use std::collections::HashMap;

use hashmesh_table::OnDuplicate::{Keep, Replace};
use hashmesh_table::{Error, Inserted, Spec, Word};

use crate::subject::{DIRECT, OPEN, all_kinds, compact_kinds, counting, scattered, subjects};

fn pairs<K: Word, V: Word>(keys: &[K], values: &[V]) -> HashMap<K, V> {
    keys.iter().copied().zip(values.iter().copied()).collect()
}

#[test]
fn calls_report_what_happened() {
    for mut table in subjects::<u32, u32>(&all_kinds(), &Spec::new(4).with_key_range(10)) {
        assert_eq!((table.get(3), table.remove(3)), (None, None));
        assert_eq!(table.insert(3, 30, Keep), Ok(Inserted::New));
        assert_eq!(table.insert(3, 31, Replace), Ok(Inserted::Replaced));
        assert_eq!(table.insert(3, 32, Keep), Ok(Inserted::Kept));
        let mismatch = Error::LengthMismatch { keys: 2, other: 1 };
        assert_eq!(table.insert_all(&[1, 2], &[1], Replace), Err(mismatch));
        assert_eq!(table.entries(), pairs(&[3], &[31]), "{table:?}");
    }
}

#[test]
fn direct_tables_refuse_keys_out_of_range() {
    for mut table in subjects::<u64, u64>(&DIRECT, &Spec::new(4).with_key_range(10)) {
        table.insert(9, 1, Replace).unwrap();
        for key in [10, (1 << 32) + 9, u64::MAX] {
            assert_eq!(table.insert(key, 2, Replace), Err(Error::KeyOutOfRange));
            assert_eq!(
                table.insert_all(&vec![key; 40_000], &vec![2; 40_000], Keep),
                Err(Error::KeyOutOfRange)
            );
            assert_eq!((table.get_all(&[key])[0], table.remove_all(&[key])), (None, 0));
        }
        assert_eq!(table.entries(), pairs(&[9], &[1]), "{table:?}");
    }
}

#[test]
fn only_sentinel_refuses_the_all_ones_value() {
    let spec = Spec::new(1).with_key_range(1);
    for kind in all_kinds() {
        for mut table in subjects::<u32, u32>(&[kind], &spec) {
            table.insert(0, 5, Replace).unwrap();
            let expected = match kind {
                "sentinel" => (Err(Error::SentinelValue), Some(5)),
                _ => (Ok(Inserted::Replaced), Some(u32::MAX)),
            };
            assert_eq!((table.insert(0, u32::MAX, Replace), table.get(0)), expected, "{table:?}");
        }
    }
}

#[test]
fn zero_and_all_ones_are_ordinary_keys() {
    let (keys, values) = ([0, u64::MAX, 1], [u64::MAX, 0, 1]);
    for mut table in subjects(&compact_kinds(), &Spec::new(3).with_load(1.0)) {
        assert_eq!(table.get_all(&keys), [None; 3]);
        table.insert_all(&keys, &values, Replace).unwrap();
        assert_eq!(table.entries(), pairs(&keys, &values), "{table:?}");
        assert_eq!(table.remove_all(&[0, 0, u64::MAX, u64::MAX]), 2);
        assert_eq!(table.get_all(&keys), [None, None, Some(1)], "{table:?}");
    }
}

#[test]
fn a_table_holds_what_it_was_made_for() {
    for entries in [0, 1, 2, 13, 257, 1000] {
        let sequential = counting::<u64>(1..entries + 1);
        let strided = sequential.iter().map(|key| key << 16).collect();
        let top_bits = sequential.iter().map(|key| key.reverse_bits()).collect();
        let spec = Spec::new(entries).with_load(1.0);
        let check = |kinds: &[&str], spec: &Spec, keys: &[u64]| {
            for mut table in subjects(kinds, spec) {
                assert_eq!(table.insert_all(keys, &sequential, Replace).unwrap().new, entries);
                assert_eq!(table.entries(), pairs(keys, &sequential), "{table:?}");
                assert!(table.get_all(keys).into_iter().eq(sequential.iter().copied().map(Some)));
            }
        };
        for keys in [&sequential, &strided, &top_bits, &scattered(entries)] {
            check(&compact_kinds(), &spec, keys);
        }
        check(&DIRECT, &spec.with_key_range(entries as u64), &counting(0..entries));
    }
}

#[test]
fn a_full_table_says_so_loses_nothing_and_grows() {
    let keys = scattered::<u32>(400);
    for mut table in subjects::<u32, u32>(&OPEN, &Spec::new(100).with_load(1.0)) {
        table.insert_all(&keys[..100], &keys[..100], Replace).unwrap();
        assert_eq!(table.insert_all(&keys[100..300], &keys[100..300], Replace), Err(Error::Full));
        assert_eq!(table.insert(keys[300], 0, Keep), Err(Error::Full), "{table:?}");
        assert_eq!(table.get_all(&keys[300..]), [None; 100]);
        assert_eq!(table.remove_all(&keys[300..]), 0);
        assert_eq!(table.insert(keys[0], keys[0], Replace), Ok(Inserted::Replaced));
        let stored = table.entries();
        assert!(keys[..100].iter().all(|key| stored.contains_key(key)), "{table:?}");
        assert!(stored.iter().all(|(key, value)| key == value));

        table.reserve(400).unwrap();
        assert_eq!(table.entries(), stored);
        table.insert_all(&keys, &keys, Replace).unwrap();
        assert_eq!(table.entries(), pairs(&keys, &keys));
    }
}

#[test]
fn removing_frees_room_and_makes_no_duplicates() {
    let keys = counting::<u32>(1..161);
    for mut table in
        subjects::<u32, u32>(&all_kinds(), &Spec::new(64).with_load(1.0).with_key_range(161))
    {
        // A window of 64 keys slides on, and the keys that stay are inserted again.
        for start in (0..96).step_by(8) {
            let window = &keys[start..start + 64];
            table.insert_all(window, window, Replace).unwrap();
            assert_eq!(table.entries(), pairs(window, window), "{table:?}");
            assert_eq!(table.remove_all(&window[..8]), 8);
        }
    }
}

#[test]
fn queries_change_nothing_and_tables_share_nothing() {
    let (spec, keys) = (Spec::new(100).with_key_range(200), counting::<u32>(0..200));
    for (mut first, mut second) in
        subjects(&all_kinds(), &spec).into_iter().zip(subjects(&all_kinds(), &spec))
    {
        first.insert_all(&keys[..100], &keys[..100], Replace).unwrap();
        second.insert_all(&keys[50..150], &keys[..100], Replace).unwrap();
        let stats = first.probe_stats(&keys);
        assert_eq!(first.get_all(&keys).iter().flatten().count(), 100);
        assert_eq!(second.entries(), pairs(&keys[50..150], &keys[..100]));
        second.clear();
        assert_eq!(
            (first.entries(), first.probe_stats(&keys)),
            (pairs(&keys[..100], &keys[..100]), stats)
        );
    }
}

#[test]
fn patterned_keys_spread_evenly() {
    let (count, seeds) = (4096, 8);
    for stride in [1, 1 << 16, 1 << 32, 1 << 50] {
        let keys: Vec<u64> = (0..2 * count as u64).map(|n| n * stride).collect();
        for kind in OPEN.into_iter().chain(["auto"]) {
            let tables =
                (0..seeds).flat_map(|seed| subjects(&[kind], &Spec::new(count).with_seed(seed)));
            let even: Vec<bool> = tables
                .map(|mut table| {
                    table.insert_all(&keys[..count], &keys[..count], Replace).unwrap();
                    let stats = table.probe_stats(&keys).unwrap();
                    assert_eq!(
                        (&stats.writes, stats.misses.operations()),
                        (&stats.hits, count as u64)
                    );
                    // Linear probing of random keys at this load takes 1.5 and 2.5.
                    (1.0..1.7).contains(&stats.hits.mean()) && stats.misses.mean() < 3.0
                })
                .collect();
            // A linear hash keeps regular keys regular: better than random for most seeds, not all.
            let allowed = if kind == "proth" { even.len() / 2 } else { 0 };
            assert!(
                even.iter().filter(|&&even| !even).count() <= allowed,
                "{kind} by {stride}: {even:?}"
            );
        }
    }
}

#[test]
fn many_copies_of_a_few_keys_are_stored_once() {
    let keys: Vec<u32> = (0..50_000).map(|index| index % 97).collect();
    let values = counting::<u32>(0..keys.len());
    for mut table in subjects(&all_kinds(), &Spec::new(97).with_load(1.0).with_key_range(97)) {
        for mode in [Replace, Keep] {
            assert_eq!(table.insert_all(&keys, &values, mode).unwrap().new, 97, "{table:?}");
            assert!(table.entries().into_iter().all(|(key, value)| value % 97 == key));
            assert_eq!((table.remove_all(&keys), table.len()), (97, 0), "{table:?}");
        }
    }
}
