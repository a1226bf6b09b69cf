//! The Rust side of `benches/calls.py`: the median nanoseconds per cell of a check and a table.
//!
//! Its arguments are a `.npy` mesh and the number of calls. It prints the time of `neighbors` on
//! columns, of a `Finder` that keeps its scratch, and of one that also converts `i32` or `i64` rows.

use std::error::Error;
use std::hint::black_box;
use std::time::Instant;

use hashmesh::memory::HostBuffer;
use hashmesh::mesh::{CellArray, Converter, GridOptions, MeshView, files, with_mesh};
use hashmesh::neighbors::{Finder, neighbors};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    let [_, path, calls] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: from_rust MESH CALLS".into());
    };
    with_mesh!(files::read(path, &GridOptions::default())?, mesh => time(mesh.view(), calls.parse()?))
}

fn time<const D: usize>(mesh: MeshView<D>, calls: usize) -> Result<()> {
    let mut rows = vec![0; mesh.len() * (D + 1)];
    mesh.write_rows(0, &mut rows);
    let narrow = HostBuffer::from_slice(&rows.iter().map(|&n| n as i32).collect::<Vec<_>>())?;
    let wide = HostBuffer::from_slice(&rows.iter().map(|&n| i64::from(n)).collect::<Vec<_>>())?;
    let (mut finder, mut converter) = (Finder::default(), Converter::default());
    let mut find = |mesh: MeshView<D>| {
        let mut table = HostBuffer::zeroed(mesh.len() * 2 * D)?;
        finder.check_and_find(mesh, &mut table)?;
        Ok(table)
    };
    let (columns, grid) =
        (|| MeshView::new(mesh.grid(), mesh.coords(), mesh.levels()), GridOptions::default());
    let times = [
        median(calls, || Ok(neighbors(columns()?)?))?,
        median(calls, || find(columns()?))?,
        median(calls, || find(converter.view(CellArray::RowMajor(&narrow), &grid)?))?,
        median(calls, || find(converter.view(CellArray::RowMajor(&wide), &grid)?))?,
    ];
    println!("{}", times.map(|time| (time / mesh.len() as f64).to_string()).join(" "));
    Ok(())
}

fn median(calls: usize, mut call: impl FnMut() -> Result<HostBuffer<u32>>) -> Result<f64> {
    let mut times = Vec::new();
    for _ in 0..calls {
        let start = Instant::now();
        black_box(call()?);
        times.push(start.elapsed());
    }
    times.sort();
    Ok(times[calls / 2].as_nanos() as f64)
}
