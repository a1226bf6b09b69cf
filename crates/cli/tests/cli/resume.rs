//! Runs that are really killed, and what `--resume` makes of them.

use std::process::{Child, Stdio};
use std::time::Duration;

use itertools::Itertools;

use crate::{MESH, Workspace, with_mesh};

const JOURNAL: &str = "run/unfinished.jsonl";
const RESUME: &str = "bench run.toml --out run --resume";
const ROWS: usize = 2 * 16 + 6;
/// Each row repeats its call for 40 ms, so the run lasts long enough to be caught.
const CONFIG: &str = "[[neighbors]]
    meshes = [{ kind = 'random', base = 64 }, { file = 'mesh.csv' }]
    methods = ['fill', 'seven', 'corner', 'corner/proth']
    orders = ['given', 'shuffled']
    modes = ['warm', 'cold']
    [[tables]]
    kinds = ['linear', 'bucket']
    entries = 100";

fn workspace() -> Workspace {
    let space = with_mesh();
    space.write("run.toml", CONFIG);
    space
}

/// Starts a run, and waits until it has saved two rows.
fn start(space: &Workspace, args: &str) -> Child {
    let mut child =
        space.command(args).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    while !space.has(JOURNAL) || space.read(JOURNAL).matches('\n').count() < 3 {
        assert_eq!(child.try_wait().unwrap(), None);
        std::thread::sleep(Duration::from_millis(2));
    }
    child
}

fn kill(mut child: Child) {
    child.kill().unwrap();
    assert!(!child.wait().unwrap().success());
}

fn killed(flags: &str) -> Workspace {
    let space = workspace();
    kill(start(&space, &format!("bench run.toml --out run {flags}")));
    space
}

/// The rows of both CSV files, none of which may be there twice.
fn distinct_rows(space: &Workspace) -> usize {
    let rows = [space.rows("run/neighbors.csv"), space.rows("run/tables.csv")].concat();
    let columns = ["mesh", "method", "order", "mode", "kind", "operation"];
    assert!(rows.iter().map(|row| columns.map(|column| row.get(column))).all_unique());
    rows.len()
}

#[test]
fn a_killed_run_keeps_its_rows_and_goes_on_from_them() {
    let space = killed("");
    let before = space.read("run/neighbors.csv");
    assert!((1..ROWS).contains(&distinct_rows(&space)));
    assert!(space.ok("report run").contains("not run"));

    // The row that was being written is cut short in both files.
    space.write(JOURNAL, space.read(JOURNAL) + "{\"neighbors\":{\"mesh\":\"ran");
    space.write("run/neighbors.csv", before.clone() + "random 2D ba");
    space.write("run.toml", format!("# A comment changes nothing.\n{CONFIG}"));
    assert!(space.ok(RESUME).contains(&format!("{ROWS} rows: {ROWS} verified")));
    let after = space.read("run/neighbors.csv");
    assert!(after.starts_with(&before) && distinct_rows(&space) == ROWS && !space.has(JOURNAL));

    space.ok(RESUME);
    assert_eq!(space.read("run/neighbors.csv"), after);
}

#[test]
fn the_saved_filter_holds_until_another_is_given() {
    let space = killed("--filter order=given");
    space.ok(RESUME);
    assert_eq!(distinct_rows(&space), 16);
    // One of a table's three rows, and then the others.
    space.ok(&format!("{RESUME} --filter operation=insert"));
    assert_eq!(distinct_rows(&space), 16 + 2);
    assert!(space.ok(&format!("{RESUME} --filter kind=*")).contains("22 rows: 22 verified"));
    assert_eq!(distinct_rows(&space), 16 + 6);
}

#[test]
fn without_a_folder_it_resumes_the_last_unfinished_run() {
    let space = killed("--filter order=given --filter mode=warm");
    space.fails("bench run.toml --resume", "results holds no unfinished run");
    space.fails("bench run.toml --resume --out typo", "typo holds no results.json");
    space.fails("bench --resume run", "name a run's folder with --out");
    space.ok("bench run.toml --filter kind=linear");
    std::fs::rename(space.0.path().join("run"), space.0.path().join("results/killed")).unwrap();
    assert!(space.ok("bench run.toml --resume").contains("killed; open"));
}

#[test]
fn nothing_is_mixed_with_rows_from_other_conditions() {
    let space = killed("");
    let journal = space.read(JOURNAL);
    let edited = |from, to| journal.replacen(from, to, 1);
    let number = |key| format!("\"{key}\":1,\"was\":");
    for (file, content, cause) in [
        ("run.toml", CONFIG.replace("100", "200"), "it ran run.toml, whose keys differ"),
        ("mesh.csv", MESH.replace("2,0,1\n3,0,1", "3,0,1\n2,0,1"), "mesh.csv has changed"),
        (JOURNAL, edited("\"cpu\":\"", "\"cpu\":\"Other "), "another machine"),
        (JOURNAL, edited("\"id\":", &number("id")), "another machine"),
        (JOURNAL, edited("\"devices\":{", "\"devices\":{\"opencl\":\"GPU\""), "or device"),
        (JOURNAL, edited("\"build\":", &number("build")), "another build"),
        (JOURNAL, edited("\"verify_only\":false", "\"verify_only\":true"), "only verifies"),
        (JOURNAL, edited("\n{", "\n["), "unfinished.jsonl: line 2: "),
    ] {
        let original = space.read(file);
        space.write(file, &content);
        space.fails(RESUME, cause);
        assert_eq!(space.read(file), content);
        space.write(file, original);
        assert_eq!(space.read(JOURNAL), journal);
    }
}

#[test]
fn a_second_run_cannot_enter_a_folder_in_use() {
    let space = workspace();
    // Far longer than the attempts below.
    space.write(
        "run.toml",
        CONFIG.replace("base = 64", &format!("base = {:?}", Vec::from_iter(64..128))),
    );
    let first = start(&space, "bench run.toml --out run");
    space.write("other.toml", "[[tables]]\nentries = 1");
    let attempts = ["", "--resume", "--overwrite"]
        .map(|flag| space.run(&format!("bench other.toml --out run {flag}")));
    kill(first);
    for attempt in attempts {
        assert!(String::from_utf8_lossy(&attempt.stderr).contains("run is in use by another run"));
    }
}
