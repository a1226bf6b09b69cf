//! The commands in the manual's `sh` blocks, each page's in order and in an empty folder.

use hashmesh_manual::Page;

use crate::Workspace;

/// These take minutes, or need the results of one that does, so only their arguments are checked.
const LONG: [&str; 3] = ["bench", "compare", "report"];

#[test]
fn the_manuals_commands_work() {
    let mut run = 0;
    for page in Page::all().unwrap() {
        let (workspace, lines) = (Workspace::new(), page.blocks("sh").flat_map(str::lines));
        for line in lines.filter_map(|line| line.strip_prefix("hashmesh ")) {
            let args = line.split_once(" #").map_or(line, |(args, _)| args).replace('\'', "");
            if LONG.iter().any(|command| args.starts_with(command)) && !args.contains("--list") {
                workspace.ok(&format!("{args} --help"));
            } else {
                workspace.ok(&args);
                run += 1;
            }
        }
    }
    assert!(run > 0);
}
