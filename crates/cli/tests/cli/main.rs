//! The `hashmesh` command, run as a user runs it.

mod bench;
mod commands;
mod manual;
mod neigh2d;
mod reference_meshes;
mod resume;
mod saved;

use std::collections::HashMap;
use std::fs;
use std::process::{Command, Output};

use tempfile::TempDir;

/// Two coarse cells side by side, the right one split in four.
const MESH: &str = "i,j,level\n0,0,0\n2,0,1\n3,0,1\n2,1,1\n3,1,1\n";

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

    fn has(&self, name: &str) -> bool {
        self.0.path().join(name).exists()
    }

    /// The lines of a CSV file, by column.
    fn rows(&self, name: &str) -> Vec<HashMap<String, String>> {
        let mut reader = csv::Reader::from_path(self.0.path().join(name)).unwrap();
        reader.deserialize().map(Result::unwrap).collect()
    }

    fn command(&self, args: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_hashmesh"));
        command.args(args.split_whitespace()).current_dir(&self.0);
        command
    }

    fn run(&self, args: &str) -> Output {
        self.command(args).output().unwrap()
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

fn with_mesh() -> Workspace {
    let space = Workspace::new();
    space.write("mesh.csv", MESH);
    space
}

/// The host, and OpenCL if there is any.
fn devices() -> Vec<&'static str> {
    ["host"].into_iter().chain(hashmesh::device::for_tests().map(|_| "opencl")).collect()
}
