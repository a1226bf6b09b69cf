//! Draws a 2D mesh, coloured by level, with y pointing up.

use std::io::Write;

use crate::error::invalid;
use crate::{MeshView, Placement, Result};

/// Viewers stall on more.
const MAX_CELLS: usize = 2_000_000;
/// The longer side of the mesh, in pixels.
const SIDE: f64 = 1000.0;
const MARGIN: f64 = 10.0;
const LEGEND_WIDTH: f64 = 110.0;
const LEGEND_STEP: f64 = 22.0;

pub(super) fn write<const D: usize>(
    file: &mut dyn Write,
    mesh: MeshView<'_, D>,
    placement: Placement<D>,
) -> Result<()> {
    if D != 2 || mesh.len() > MAX_CELLS {
        return Err(invalid!(
            "an .svg picture shows a 2D mesh of up to {MAX_CELLS} cells, but this one is {D}D \
             with {}: write a .vtu file",
            mesh.len()
        ));
    }
    let span = [0, 1].map(|axis| f64::from(mesh.grid().dims()[axis]) * placement.size(0)[axis]);
    let scale = SIDE / span[0].max(span[1]);
    let [width, height] = span.map(|length| length * scale);
    let mut cells: Vec<_> = mesh.cells().collect();
    cells.sort_by_key(|cell| cell.level);
    let levels: Vec<_> = cells.chunk_by(|a, b| a.level == b.level).collect();

    let page_width = (width + LEGEND_WIDTH + 2.0 * MARGIN).ceil();
    let page_height = (height.max(levels.len() as f64 * LEGEND_STEP) + 2.0 * MARGIN).ceil();
    writeln!(
        file,
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{page_width}" height="{page_height}" viewBox="-{MARGIN} -{MARGIN} {page_width} {page_height}" font-family="sans-serif" font-size="14">
<rect x="-{MARGIN}" y="-{MARGIN}" width="100%" height="100%" fill="white"/>"#
    )?;
    for (rank, cells) in levels.iter().enumerate() {
        let level = cells[0].level;
        let colour = colour(rank as f64 / (levels.len() - 1).max(1) as f64);
        let [dx, dy] = [0, 1].map(|axis| placement.size(level)[axis] * scale);
        // In units of one cell, so that coordinates are exact and outlines thin with the cells.
        let outline = (0.8 / dx.max(dy)).min(0.08);
        writeln!(
            file,
            r##"<g transform="matrix({dx} 0 0 -{dy} 0 {height})" fill="{colour}" stroke="#222" stroke-width="{outline}">"##
        )?;
        for run in cells.chunks(1000) {
            write!(file, r#"<path d=""#)?;
            for cell in run {
                write!(file, "M{} {}h1v1h-1z", cell.coords[0], cell.coords[1])?;
            }
            writeln!(file, r#""/>"#)?;
        }
        let (x, y) = (width + 16.0, rank as f64 * LEGEND_STEP);
        writeln!(
            file,
            r##"</g>
<rect x="{x}" y="{y}" width="16" height="16" fill="{colour}" stroke="#222"/><text x="{x}" y="{y}" dx="24" dy="13">level {level}</text>"##
        )?;
    }
    Ok(writeln!(file, "</svg>")?)
}

/// From pale yellow at 0, through teal, to dark blue at 1.
fn colour(depth: f64) -> String {
    let stops = [[252.0, 248.0, 205.0], [70.0, 180.0, 185.0], [30.0, 50.0, 140.0]];
    let (from, to, part) = match depth < 0.5 {
        true => (stops[0], stops[1], 2.0 * depth),
        false => (stops[1], stops[2], 2.0 * depth - 1.0),
    };
    let [red, green, blue] = [0, 1, 2].map(|c| (from[c] + (to[c] - from[c]) * part) as u8);
    format!("#{red:02x}{green:02x}{blue:02x}")
}
