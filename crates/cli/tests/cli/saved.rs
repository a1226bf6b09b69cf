//! `report` and `compare`.

use crate::Workspace;

fn with_run() -> Workspace {
    let space = Workspace::new();
    let config = "[[neighbors]]\nmeshes = { kind = 'random', base = 4 }\nmethods = ['kd', 'fill']";
    space.write("run.toml", config);
    space.ok("bench run.toml --out run");
    space
}

#[test]
fn report_rebuilds_the_same_page_or_one_with_another_baseline() {
    let space = with_run();
    let (page, results) = (space.read("run/report.html"), space.read("run/results.json"));
    assert!(page.contains("Speed-up over kd"));
    space.write("run/report.html", "");
    space.ok("report run");
    assert!(space.read("run/report.html") == page);

    space.write("run/copy.json", &results);
    space.ok("report run/copy.json --baseline fill");
    assert!(space.read("run/copy.html").contains("Speed-up over fill"));
    space.fails("report run --baseline seven", "choose kd, fill");
    space.fails("report run -o run/results.json", "must end in .html");
    space.fails("report .", "holds no results.json");
    assert!([space.read("run/report.html"), space.read("run/results.json")] == [page, results]);
}

#[test]
fn compare_pairs_the_rows_that_both_runs_have() {
    let space = with_run();
    let same = space.ok("compare run run/results.json");
    assert!(same.contains("0 faster, 0 slower, 2 within the noise\nB takes 1.00 times"), "{same}");
    space.ok("bench run.toml --out part --filter method=fill");
    assert!(space.ok("compare run part").contains("Not compared: 1 row of A and 0 of B"));
    space.ok("bench run.toml --out rest --filter method=kd");
    space.fails("compare part rest", "no row in common");
}
