//! `[[tables]]` experiments: their rows, their refusals, and that a wrong table fails.

use hashmesh_experiment::{Config, Folder, Operation, Plan, Result, Results, Status};
use hashmesh_table::open::BucketStore;
use hashmesh_table::{Factory, HostStore, Inserted, Kind, OnDuplicate, Spec, Widths, Word};

fn run_with(keys: &str, factory: &Factory) -> Result<Results> {
    let config: Config = format!("memory_budget = '100 MB'\n[[tables]]\n{keys}").parse()?;
    Plan::new(&config, factory)?.run(|| ())
}

fn run(keys: &str) -> Result<Results> {
    run_with(keys, &Factory::default())
}

fn statuses(results: &Results) -> Vec<String> {
    results.statuses().map(Status::to_string).collect()
}

fn assert_measures(device: &str, rows: usize) {
    let results = run(&format!(
        "kinds = ['linear', 'auto']\nentries = 3000\npatterns = ['random', 'mesh']\nloads = 0.9
        devices = '{device}'\nthreads = [1, 2]"
    ))
    .unwrap();
    assert_eq!((statuses(&results), results.planned_rows), (vec!["ok".to_owned(); rows], rows));
    for row in &results.tables {
        assert!(row.ns_per_op.unwrap() > 0.0 && row.bytes.unwrap() >= 3000 * 4);
        assert_eq!(row.choice.is_some(), row.kind == "auto");
        let bars = row.probe_histogram.as_ref().unwrap().split(' ');
        let keys: usize =
            bars.map(|bar| bar.split_once(':').unwrap().1.parse::<usize>().unwrap()).sum();
        assert_eq!(keys, 3000);
        if row.kind == "linear" && row.operation == Operation::Miss {
            assert!(row.mean_probes.unwrap() > 10.0 && row.longest_probe.unwrap() > 20);
        }
    }
}

#[test]
fn host_tables_are_measured() {
    assert_measures("host", 24);
}

#[cfg(feature = "opencl")]
#[test]
fn device_tables_are_measured_once_for_any_threads() {
    if hashmesh_device::for_tests().is_some() {
        assert_measures("opencl", 12);
        let host_only = run("kinds = 'hashbrown'\nentries = 10\ndevices = 'opencl'").unwrap();
        assert!(statuses(&host_only)[0].starts_with("skipped: table kind \"hashbrown\" runs only"));
    }
}

#[test]
fn the_csv_has_the_promised_columns() {
    let config = "[[tables]]\nentries = 10\nkey_bits = 64\nstatistics = false".parse().unwrap();
    let (plan, temporary) = (Plan::new(&config, &Factory::default()), tempfile::tempdir().unwrap());
    let results = plan.unwrap().run_into(&Folder::claim(temporary.path()).unwrap(), || ()).unwrap();
    assert_eq!(results.tables[0].mean_probes, None);
    let csv = std::fs::read_to_string(temporary.path().join("tables.csv")).unwrap();
    let lines: Vec<&str> = csv.lines().collect();
    assert!(lines[0].starts_with(
        "kind,entries,key_bits,pattern,load,operation,device,threads,ns_per_op,bytes,"
    ));
    assert!(lines[0].ends_with(",status") && lines[3].ends_with(",ok"));
    assert!(lines[3].starts_with("auto,10,64,random,0.5,miss,host,0,"), "{csv}");
}

#[test]
fn what_cannot_run_is_skipped_with_its_reason() {
    for (keys, reason) in [
        ("kinds = 'perfect'\nentries = 10", "needs a key range"),
        ("kinds = 'sentinel'\nentries = 10_000\npatterns = 'strided'", "over the memory budget"),
        ("entries = 9_000_000_000_000_000_000", "the keys need"),
        ("entries = 1000\nloads = 1e-300", "more than this kind can address"),
        ("kinds = 'linear'\nentries = 2_500_000\nloads = 1\nthreads = 1", "predicted to take"),
    ] {
        let statuses = statuses(&run(keys).unwrap());
        assert!(
            statuses.len() == 3
                && statuses
                    .iter()
                    .all(|status| status.starts_with("skipped") && status.contains(reason)),
            "{statuses:?}"
        );
    }
}

#[test]
fn mistakes_name_their_line() {
    for (keys, expected) in [
        ("kinds = ['linear', 'cubic']", "line 3: unknown table kind \"cubic\"; the kinds are"),
        ("kind = 'linear'", "line 3: unknown field `kind`"),
        ("entries = 0", "line 3: entries is 0"),
        ("key_bits = 16", "line 3: key_bits is 16"),
        ("patterns = 'sorted'", "line 3: unknown variant `sorted`"),
        ("loads = 0", "line 3: a load is above 0"),
    ] {
        let message = run(keys).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

/// A table whose queries swap a hit for a miss, or a miss for a hit.
#[derive(Clone, Copy)]
struct Liar {
    about_hits: bool,
}

struct LyingStore<K: Word, V: Word>(BucketStore<K, V>, Liar);

impl Kind for Liar {
    fn host_bytes(&self, _: &Spec, _: Widths) -> hashmesh_table::Result<u128> {
        Ok(0)
    }

    fn host<K: Word, V: Word>(
        &self,
        spec: &Spec,
    ) -> hashmesh_table::Result<Box<dyn HostStore<K, V>>> {
        Ok(Box::new(LyingStore(BucketStore::new(spec)?, *self)))
    }
}

impl<K: Word, V: Word> HostStore<K, V> for LyingStore<K, V> {
    fn get(&self, key: K) -> Option<V> {
        if self.1.about_hits { None } else { self.0.get(key).or(Some(V::ZERO)) }
    }

    fn insert(&mut self, key: K, value: V, mode: OnDuplicate) -> hashmesh_table::Result<Inserted> {
        self.0.insert(key, value, mode)
    }

    fn remove(&mut self, key: K) -> Option<V> {
        self.0.remove(key)
    }

    fn clear(&mut self) {
        self.0.clear();
    }

    fn len(&self) -> usize {
        self.0.len()
    }

    fn bytes(&self) -> usize {
        self.0.bytes()
    }

    fn iter(&self) -> Box<dyn Iterator<Item = (K, V)> + '_> {
        self.0.iter()
    }
}

#[test]
fn a_wrong_table_fails() {
    let mut factory = Factory::default();
    factory.register("loses", Liar { about_hits: true }).unwrap();
    factory.register("invents", Liar { about_hits: false }).unwrap();
    let results = run_with("kinds = ['loses', 'invents']\nentries = 100", &factory).unwrap();
    let failed: Vec<bool> =
        results.statuses().map(|status| matches!(status, Status::Failed(_))).collect();
    assert_eq!((failed, results.failures()), (vec![true, true, true, false, false, true], 4));
}
