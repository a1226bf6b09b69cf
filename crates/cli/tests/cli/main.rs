//! The `hashmesh` command, run as a user runs it.

mod commands;
mod neigh2d;
mod reference_meshes;

use std::fs;
use std::process::{Command, Output};

use tempfile::TempDir;

/// An empty folder to run commands in.
struct Workspace(TempDir);

impl Workspace {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), content).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    fn run(&self, args: &str) -> Output {
        let mut command = Command::new(env!("CARGO_BIN_EXE_hashmesh"));
        command.args(args.split_whitespace()).current_dir(&self.0).output().unwrap()
    }

    /// The standard output of a command that must succeed.
    #[track_caller]
    fn ok(&self, args: &str) -> String {
        let output = self.run(args);
        assert!(output.status.success(), "{args}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// Runs a command that must fail with `cause`, and not by a panic.
    #[track_caller]
    fn fails(&self, args: &str, cause: &str) {
        let output = self.run(args);
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(matches!(output.status.code(), Some(1 | 2)), "{args}: {}", output.status);
        assert!(message.contains(cause), "{args}: {message}");
    }
}

/// The host, and OpenCL if there is any.
fn devices() -> Vec<&'static str> {
    ["host"].into_iter().chain(hashmesh::device::for_tests().map(|_| "opencl")).collect()
}
