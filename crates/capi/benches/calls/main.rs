//! Times each call through C and Fortran, beside the same work from Rust.
//!
//! Each program reads the mesh from a file, and prints `case seconds checksum` for each case. The
//! programs take turns, and each case keeps its least median. `RAYON_NUM_THREADS` sets the threads.

mod rust;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/suite/toolchain.rs"]
mod toolchain;

use std::collections::BTreeMap;
use std::process::Command;
use std::{env, fs};

use hashmesh_mesh::generate::Random;
use toolchain::{Build, Language, Linking, output_of};

const ROUNDS: usize = 5;
const CALLERS: [&str; 3] = ["Rust", "C", "Fortran"];

fn main() {
    let args = Vec::from_iter(env::args().skip(1).filter(|arg| arg != "--bench"));
    if let [_, file] = &args[..] {
        return rust::run(&args[0], file);
    }
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("cells");
    let program = |build: Option<Build>, source| {
        build.map(|build| build.program(source, Linking::Shared, folder.path()))
    };
    let rust = |side| {
        let mut command = Command::new(env::current_exe().unwrap());
        command.arg(side);
        command
    };
    let host = [
        Some(rust("host")),
        program(Build::new(Language::C), "benches/calls/host.c"),
        program(Build::new(Language::Fortran), "benches/calls/host.f90"),
    ];
    let opencl = Build::new(Language::C).and_then(Build::with_opencl);
    let opencl = program(opencl, "benches/calls/opencl.c");
    let mut sides =
        [("host", host), ("device", [opencl.as_ref().map(|_| rust("device")), opencl, None])];
    sides
        .iter_mut()
        .flat_map(|(_, callers)| callers)
        .flatten()
        .for_each(|caller| _ = caller.arg(&file));

    println!(
        "| Side | Cells | Call | {} |\n|{}",
        CALLERS.join(", µs | ") + ", µs",
        "---|".repeat(6)
    );
    for (side, callers) in sides.iter_mut().filter(|(side, _)| args.iter().all(|only| only == side))
    {
        for (base, cells) in [(256, 1_000_000), (8, 1000)] {
            let recipe = Random { base, levels: 3, cells: Some(cells), ..Random::default() };
            let mesh = recipe.generate::<2>(u64::MAX).unwrap();
            let (view, [i, j]) = (mesh.view(), mesh.view().coords());
            let words = [&[base, view.len() as u32], i, j, view.levels()].concat();
            fs::write(&file, bytemuck::cast_slice(&words)).unwrap();
            for (case, seconds) in measure(callers) {
                let cell = |time: Option<f64>| match time.zip(seconds[0]) {
                    Some((time, rust)) => format!("{:.1} ({:.2}x)", time * 1e6, time / rust),
                    None => String::new(),
                };
                println!(
                    "| {side} | {} | {case} | {} |",
                    view.len(),
                    seconds.map(cell).join(" | ")
                );
            }
        }
    }
}

fn measure(callers: &mut [Option<Command>; 3]) -> BTreeMap<String, [Option<f64>; 3]> {
    let (mut times, mut checksums) = (BTreeMap::<_, [Option<f64>; 3]>::new(), BTreeMap::new());
    for caller in (0..3).cycle().take(3 * ROUNDS) {
        for line in callers[caller].as_mut().map(output_of).unwrap_or_default().lines() {
            let [case, seconds, checksum] = Vec::from_iter(line.split_whitespace())[..] else {
                panic!("{} printed {line:?}", CALLERS[caller]);
            };
            let first = checksums.entry(case.to_owned()).or_insert(checksum.to_owned());
            assert_eq!(first, checksum, "{} has another result for {case}", CALLERS[caller]);
            let least = &mut times.entry(case.to_owned()).or_default()[caller];
            *least = Some(seconds.parse::<f64>().unwrap().min(least.unwrap_or(f64::MAX)));
        }
    }
    times
}
