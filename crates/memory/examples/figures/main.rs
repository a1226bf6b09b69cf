//! Measures the figures of `docs/memory.md`, and checks each result.
//!
//! Its arguments choose among `host`, `spaces`, `chains` and `lists`. With none it runs all four.

mod chains;
mod host;
mod lists;
mod spaces;

use std::time::Instant;

use hashmesh_device::{Device, DeviceKind};
use rand::SeedableRng;
use rand::seq::SliceRandom;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;
type Part = (&'static str, fn() -> Result);

fn main() -> Result {
    let chosen: Vec<String> = std::env::args().skip(1).collect();
    let parts: [Part; 4] = [
        ("host", host::run),
        ("spaces", spaces::run),
        ("chains", chains::run),
        ("lists", lists::run),
    ];
    if let Some(unknown) = chosen.iter().find(|&name| parts.iter().all(|(part, _)| part != name)) {
        return Err(format!("{unknown} is not host, spaces, chains or lists").into());
    }
    let wanted = |part: &str| chosen.is_empty() || chosen.iter().any(|name| name == part);
    parts.into_iter().filter(|(part, _)| wanted(part)).try_for_each(|(_, run)| run())
}

/// The preferred device, and a number of elements that keeps it busy.
fn device(title: &str) -> Result<(Device, usize)> {
    let device = Device::preferred()?;
    let len = if device.info().kind == DeviceKind::Gpu { 1 << 24 } else { 1 << 20 };
    println!("\n{title}, {len} elements, on {}", device.info().name);
    Ok((device, len))
}

/// The median of seven calls after a warm-up, in nanoseconds.
fn time(mut call: impl FnMut() -> Result) -> Result<f64> {
    let timed = |_| {
        let start = Instant::now();
        call().map(|()| start.elapsed())
    };
    let mut times = (0..8).map(timed).collect::<Result<Vec<_>>>()?;
    times[1..].sort_unstable();
    Ok(times[4].as_secs_f64() * 1e9)
}

fn print(what: &str, figure: f64, unit: &str) {
    println!("{what:<52} {figure:>10.3} {unit}");
}

fn shuffled(len: usize) -> Vec<u32> {
    let mut order: Vec<u32> = (0..len as u32).collect();
    order.shuffle(&mut rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(1));
    order
}
