//! Draws `docs/speed.svg` from the tables of `docs/performance.md`. With `--check` it writes
//! nothing, and fails if the picture is out of date.

mod drawing;
mod figures;

use std::error::Error;
use std::{env, fs};

use drawing::{Bar, Panel, Series};
use figures::Table;
use hashmesh_manual::{Page, root};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const PEER: &str = "#9aa0a6";
const ONE_THREAD: &str = "#7fb2e5";
const FASTEST: &str = "#1763b6";

fn main() -> Result<()> {
    let page = Page::read(root().join("docs/performance.md"))?;
    let (host, gpu) =
        (Table::under("## Host", &page)?, Table::under("## GPU and many cores", &page)?);
    let per_second = |nanoseconds: f64| 1000.0 / nanoseconds;
    let picture = drawing::svg(&[
        Panel {
            title: "AMD EPYC: million cells per second",
            meshes: host.meshes(),
            series: vec![
                series("neigh2d or p4est", PEER, &host, "Peer", per_second)?,
                series("hashmesh, 1 thread", ONE_THREAD, &host, "1 thread", per_second)?,
                series("2 threads", FASTEST, &host, "2 threads", per_second)?,
            ],
        },
        Panel {
            title: "NVIDIA H100: billion cells per second",
            meshes: gpu.meshes(),
            series: vec![
                series("neigh2d", PEER, &gpu, "Peer", |rate| rate)?,
                series("hashmesh", FASTEST, &gpu, "Warm", |rate| rate)?,
            ],
        },
    ]);
    let path = root().join("docs/speed.svg");
    match env::args().nth(1).as_deref() {
        None => Ok(fs::write(path, picture)?),
        Some("--check") if fs::read_to_string(path)?.lines().eq(picture.lines()) => Ok(()),
        Some("--check") => Err("docs/speed.svg is out of date: cargo run --bin chart".into()),
        Some(_) => Err("usage: chart [--check]".into()),
    }
}

fn series(
    name: &'static str,
    colour: &'static str,
    table: &Table,
    column: &str,
    rate: fn(f64) -> f64,
) -> Result<Series> {
    let bar = |cell: &str| -> Result<Bar> {
        let (figure, note) = cell.split_at(cell.find(" (").unwrap_or(cell.len()));
        let Ok(figure) = figure.parse() else {
            return match cell {
                "cannot run" => Ok(Bar { value: 0.0, label: cell.to_owned() }),
                _ => Err(format!("{cell} in the column {column} is no figure").into()),
            };
        };
        // The tables give two digits, so the chart claims no more.
        let value: f64 = format!("{:.1e}", rate(figure)).parse()?;
        Ok(Bar { value, label: format!("{value}{}", note.replace('x', "×")) })
    };
    let bars = table.column(column)?.map(bar).collect::<Result<_>>()?;
    Ok(Series { name, colour, bars })
}
