//! The tests that run kernels, again under Oclgrind, which reports data races and stray accesses.

use std::process::Command;

use hashmesh_device::{for_tests, skip};

/// Without this the library is loaded by name, and not the one that Oclgrind preloads.
const LIBRARY: (&str, &str) = ("OPENCL_DYLIB_PATH", "liboclgrind-rt.so");

#[test]
fn the_kernels_are_clean() {
    if std::env::var(LIBRARY.0).is_ok_and(|path| path == LIBRARY.1) {
        // This is the second run, which proves nothing on any other device.
        return assert!(for_tests().unwrap().info().name.starts_with("Oclgrind"));
    }
    let run = Command::new("oclgrind")
        .args(["--data-races", "--uniform-writes", "--check-api"])
        .arg(std::env::current_exe().unwrap())
        .args(["--test-threads=1", "oclgrind::", "array_list::", "reorder::"])
        .envs([LIBRARY])
        .output();
    let Ok(output) = run else {
        return skip("race checks of the memory kernels: install oclgrind");
    };
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
}
