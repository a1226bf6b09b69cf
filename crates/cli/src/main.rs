//! The `hashmesh` command. Each subcommand is a module with its arguments and a `run`.

mod bench;
mod check;
mod compare;
mod devices;
mod generate;
mod mesh_file;
mod neigh2d;
mod neighbors;
mod report;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;

/// Finds the neighbours of the cells of adaptive meshes, on CPU cores and OpenCL devices.
#[derive(Parser)]
#[command(name = "hashmesh", version)]
enum Command {
    /// Write the neighbours of every cell of a mesh
    Neighbors(neighbors::Args),
    /// Validate a mesh, and describe its levels, holes and balance
    Check(check::Args),
    /// Write a seeded mesh
    Generate(generate::Args),
    /// List what methods can run on
    Devices,
    /// Time and verify the experiments of a TOML file, or the built-in sweep
    Bench(bench::Args),
    /// Show the ratios between two runs, and mark changes larger than the noise
    Compare(compare::Args),
    /// Rebuild a run's report.html from its saved results
    Report(report::Args),
    /// Time methods with neigh2d's flags, and print its table
    Neigh2d(neigh2d::Args),
}

fn main() -> ExitCode {
    let out = &mut io::stdout();
    let outcome = match Command::parse() {
        Command::Neighbors(args) => args.run(),
        Command::Check(args) => args.run(out),
        Command::Generate(args) => args.run(out),
        Command::Devices => devices::run(out),
        Command::Bench(args) => args.run(out),
        Command::Compare(args) => args.run(out),
        Command::Report(args) => args.run(out),
        Command::Neigh2d(args) => args.run(out),
    };
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    // A reader such as `head` has left, and wants no more.
    if error.downcast_ref::<io::Error>().is_none_or(|io| io.kind() != io::ErrorKind::BrokenPipe) {
        let _ = writeln!(io::stderr(), "error: {error:#}");
    }
    ExitCode::FAILURE
}
