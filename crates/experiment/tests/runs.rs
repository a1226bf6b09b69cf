//! Rows that verify, rows that must not, and the files that hold them.

use std::collections::HashMap;
use std::fs;

use hashmesh_experiment::{Config, Error, Folder, Plan, Results, Status};
use hashmesh_table::{Factory, HostStore, Inserted, Kind, OnDuplicate, Spec, Widths, Word};

fn run_with(config: &Config, factory: &Factory) -> Results {
    Plan::new(config, factory).unwrap().run(|| ()).unwrap()
}

fn run(text: &str) -> Results {
    run_with(&text.parse().unwrap(), &Factory::default())
}

fn statuses(results: &Results) -> Vec<String> {
    results.statuses().map(Status::to_string).collect()
}

fn assert_measures(device: &str) {
    let results = run(&format!(
        "[[neighbors]]
        meshes = {{ kind = 'fronts', base = 4, levels = 2, dim = [2, 3] }}
        orders = 'shuffled'
        methods = ['corner/linear', 'auto']
        devices = '{device}'
        modes = ['warm', 'cold']"
    ));
    assert_eq!(statuses(&results), ["ok"; 8]);
    for row in &results.neighbors {
        let times = [row.ns_per_cell, row.check_ns_per_cell, row.floor_ns_per_cell];
        assert!(times.iter().all(|time| time.unwrap() > 0.0) && row.scratch_bytes.unwrap() > 0);
        let reference = if row.method == "auto" { "corner/hashbrown" } else { "tiles" };
        assert_eq!(row.verified_by.as_deref(), Some(reference));
        assert!(row.write_ns_per_cell.unwrap() > 0.0 && row.read_ns_per_cell.unwrap() > 0.0);
        assert_eq!(row.check_and_find_ns_per_cell.is_some(), row.method == "auto");
        assert_eq!(row.upload_ns_per_cell.is_some(), device != "host");
    }
}

#[test]
fn host_rows_are_measured_and_verified() {
    assert_measures("host");
}

#[cfg(feature = "opencl")]
#[test]
fn device_rows_are_measured_and_verified() {
    if hashmesh_device::for_tests().is_some() {
        assert_measures("opencl");
    }
}

#[test]
fn rows_that_cannot_run_are_skipped_with_the_reason() {
    let results = run("memory_budget = '64 MiB'
        [[neighbors]]
        meshes = { kind = 'fronts', base = 2, levels = 13, count = 4 }
        methods = ['fill', 'brute', 'auto']
        threads = 1
        [[neighbors]]
        meshes = { kind = 'random', base = 4, dim = 3 }
        methods = ['seven', 'auto']
        devices = ['host', 'opencl:999']
        [[neighbors]]
        meshes = { kind = 'random', base = 1291, dim = 3 }");
    let device = if cfg!(feature = "opencl") { "OpenCL" } else { "opencl feature" };
    let expected =
        ["1073741824 bytes", "seconds_per_row", "ok", "only 2D", device, "ok", device, "budget"];
    assert_eq!((results.neighbors.len(), results.failures()), (expected.len(), 0));
    for (row, expected) in results.neighbors.iter().zip(expected) {
        assert!(row.status.to_string().contains(expected), "{row:?}");
        assert_eq!(row.ns_per_cell.is_some(), expected == "ok");
    }
}

/// A user's table kind. It stores values only until it has been cleared `good_uses` times.
struct Tiring {
    good_uses: usize,
}

struct TiringStore<K, V> {
    map: HashMap<K, V>,
    good_uses: usize,
}

impl Kind for Tiring {
    fn host_bytes(&self, spec: &Spec, _: Widths) -> hashmesh_table::Result<u128> {
        Ok(spec.entries as u128 * 32)
    }

    fn host<K: Word, V: Word>(&self, _: &Spec) -> hashmesh_table::Result<Box<dyn HostStore<K, V>>> {
        Ok(Box::new(TiringStore { map: HashMap::new(), good_uses: self.good_uses }))
    }
}

impl<K: Word, V: Word> HostStore<K, V> for TiringStore<K, V> {
    fn len(&self) -> usize {
        self.map.len()
    }

    fn bytes(&self) -> usize {
        self.map.capacity() * size_of::<(K, V)>()
    }

    fn clear(&mut self) {
        self.map.clear();
        self.good_uses = self.good_uses.saturating_sub(1);
    }

    fn get(&self, key: K) -> Option<V> {
        self.map.get(&key).copied()
    }

    fn insert(&mut self, key: K, value: V, _: OnDuplicate) -> hashmesh_table::Result<Inserted> {
        self.map.insert(key, if self.good_uses > 0 { value } else { V::zeroed() });
        Ok(Inserted::New)
    }

    fn remove(&mut self, key: K) -> Option<V> {
        self.map.remove(&key)
    }

    fn iter(&self) -> Box<dyn Iterator<Item = (K, V)> + '_> {
        Box::new(self.map.iter().map(|(&key, &value)| (key, value)))
    }
}

#[test]
fn a_users_kind_runs_and_fails_if_wrong_at_first_or_on_reuse() {
    let mut factory = Factory::default();
    for (name, good_uses) in [("right", usize::MAX), ("wrong", 0), ("stale", 1)] {
        factory.register(name, Tiring { good_uses }).unwrap();
    }
    let config = "[[neighbors]]
        meshes = { kind = 'random', base = 8 }
        methods = ['seven/right', 'seven/wrong', 'seven/stale']";
    let results = run_with(&config.parse().unwrap(), &factory);
    let statuses = statuses(&results);
    assert_eq!(statuses[0], "ok");
    assert!(statuses[1..].iter().all(|status| status.starts_with("failed: face")), "{statuses:?}");
    assert!(results.to_string().contains("FAILED [1]"));

    let mut plan = Plan::new(&config.parse().unwrap(), &factory).unwrap();
    plan.verify_only();
    assert_eq!(plan.run(|| ()).unwrap().failures(), 2);
}

#[test]
fn files_are_relative_to_the_config_and_their_names_stay_text() {
    let root = tempfile::tempdir().unwrap();
    let write = |name, text| fs::write(root.path().join(name), text).unwrap();
    write("=a&b;+c.csv", "i,j,level\n0,0,0\n4,0,2\n");
    write("twice.csv", "i,j,level\n0,0,0\n0,0,0\n");
    write("run.toml", "[[neighbors]]\nmeshes = { file = ['=a&b;+c.csv', 'twice.csv'] }");
    let config = Config::load(root.path().join("run.toml")).unwrap();
    let plan = Plan::new(&config, &Factory::default()).unwrap();
    let results = plan.run_into(&Folder::claim(root.path()).unwrap(), || ()).unwrap();
    assert_eq!(results.neighbors[0].verified_by.as_deref(), Some("kdtree"));
    assert!(statuses(&results)[1].starts_with("failed: rows 0 and 1"));

    let read = |name| fs::read_to_string(root.path().join(name)).unwrap();
    assert!(read("neighbors.csv").contains("\n'=a&b;'+c.csv,2,16.0,given,auto,host,0,warm,,"));
    assert!(read("report.html").contains("=a&amp;b;+c.csv"));
    let json: serde_json::Value = serde_json::from_str(&read("results.json")).unwrap();
    assert_eq!(json["format_version"], 1);
    assert_eq!(json["neighbors"][0]["mesh"], "=a&b;+c.csv");
    assert_eq!(json["config"], read("run.toml"));
}

#[test]
fn a_mesh_file_that_changes_during_the_run_fails_its_later_rows() {
    let root = tempfile::tempdir().unwrap();
    let write = |cell| fs::write(root.path().join("a.csv"), format!("i,j,level\n{cell}")).unwrap();
    write("0,0,0");
    let text = "[[neighbors]]\nmeshes = { file = 'a.csv' }\norders = ['given', 'shuffled']";
    let config = Config::parse(text, root.path().join("run.toml")).unwrap();
    let results = Plan::new(&config, &Factory::default()).unwrap().run(|| write("1,0,0")).unwrap();
    assert_eq!(statuses(&results), ["ok", "failed: a.csv changed during the run"]);
}

#[test]
fn no_folder_is_claimed_twice() {
    let root = tempfile::tempdir().unwrap();
    let [first, second] = [(); 2].map(|()| Folder::dated(root.path()).unwrap());
    assert_ne!(first.path(), second.path());
    assert!(matches!(Folder::claim(first.path()), Err(Error::InUse(_))));
    fs::write(root.path().join("report.html"), "mine").unwrap();
    assert!(matches!(Folder::claim(root.path()), Err(Error::EarlierResults(_))));
}
