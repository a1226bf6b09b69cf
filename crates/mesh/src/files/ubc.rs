//! Reads UBC-GIF OcTree meshes, and the QuadTree form that `discretize` writes.
//!
//! Four head lines give the finest grid, its top south-west corner, its cell size and the number
//! of cells. Each cell is then a position on the finest grid, counted from 1 and with the last
//! axis running down from the top, and a width in finest cells. `!` starts a comment.

use std::str::FromStr;

use super::GridOptions;
use super::text::{self, at_offset, excerpt, whole_number};
use crate::error::invalid;
use crate::grid::shape;
use crate::view::COORD_NAMES;
use crate::{AnyMesh, Cell, Mesh, Placement, Result};

/// A line's offset, and its text without the comment.
type Line<'a> = (usize, &'a str);

fn content_lines(text: &str) -> impl Iterator<Item = Line<'_>> {
    let uncommented = text::lines(text)
        .map(|(offset, line)| (offset, line.split_once('!').map_or(line, |(content, _)| content)));
    uncommented.filter(|(_, content)| !content.trim_ascii().is_empty())
}

fn head(text: &str) -> Option<[Line<'_>; 4]> {
    content_lines(text).take(4).collect::<Vec<_>>().try_into().ok()
}

/// Whether `text` starts with three lines of numbers and then a lone one.
pub(super) fn has_head(text: &str) -> bool {
    let is_numeric = |(_, line): &Line| line.split_whitespace().all(|w| w.parse::<f64>().is_ok());
    head(text).is_some_and(|head| head.iter().all(is_numeric) && words(head[3].1) == 1)
}

pub(super) fn read(text: &str, options: &GridOptions) -> Result<AnyMesh> {
    let head = head(text).ok_or_else(|| invalid!("the file ends before its four head lines do"))?;
    match words(head[1].1) {
        2 => read_cells(text, head, options).map(AnyMesh::Two),
        _ => read_cells(text, head, options).map(AnyMesh::Three),
    }
}

fn read_cells<const D: usize>(
    text: &str,
    [finest, corner, size, count]: [Line; 4],
    options: &GridOptions,
) -> Result<Mesh<D>> {
    // The first line may go on to describe the padding around a core region.
    let extent: [u32; D] = numbers(text, finest, "the finest grid", true)?;
    let mut origin: [f64; D] = numbers(text, corner, "the top corner", false)?;
    let finest_size: [f64; D] = numbers(text, size, "the finest cell size", false)?;
    let [promised]: [usize; 1] = numbers(text, count, "an OcTree mesh's cell count", false)?;

    // A coarse cell is the largest cube, a power of two wide, that tiles the grid.
    let depth = extent.iter().fold(31, |depth, cells| cells.trailing_zeros().min(depth));
    let dims = extent.map(|cells| cells >> depth);
    let grid = options.grid(|| dims).map_err(|cause| at_offset(text, finest.0, cause))?;
    if grid.dims() != dims || depth > grid.max_level() {
        let cause = match grid.dims() == dims {
            true => invalid!("the finest grid is over 2^31 cells per axis or 2^63 in all"),
            false => invalid!("the coarse grid is {}, not {}", shape(&dims), shape(&grid.dims())),
        };
        return Err(at_offset(text, finest.0, cause));
    }
    origin[D - 1] -= f64::from(extent[D - 1]) * finest_size[D - 1];
    let placement =
        Placement::new(origin, finest_size.map(|size| size * f64::from(1u32 << depth)))?;

    let body = text[count.0..].find(['\r', '\n']).map_or(text.len(), |end| count.0 + end);
    let columns = text::parse_parts(text::cut_at_lines(text, body), |part, cells| {
        for (offset, line) in content_lines(&text[part.clone()]) {
            let blame = |cause| at_offset(text, part.start + offset, cause);
            cells.push(cell(line, extent, depth).map_err(blame)?);
        }
        Ok(())
    })?;
    let found = columns.levels.len();
    if found != promised {
        let cause = invalid!("the head promises {promised} cells, but {found} follow it");
        return Err(at_offset(text, count.0, cause));
    }
    Ok(columns.into_mesh(grid)?.placed(placement))
}

fn words(line: &str) -> usize {
    line.split_whitespace().count()
}

fn numbers<T: FromStr, const N: usize>(
    text: &str,
    (offset, line): Line,
    meaning: &str,
    allow_more: bool,
) -> Result<[T; N]> {
    let taken = line.split_whitespace().take(if allow_more { N } else { N + 1 });
    let parsed: Option<Vec<T>> = taken.map(|word| word.parse().ok()).collect();
    parsed.and_then(|values| values.try_into().ok()).ok_or_else(|| {
        let cause = invalid!("expected {meaning} as {N} number(s), found {}", excerpt(line));
        at_offset(text, offset, cause)
    })
}

fn cell<const D: usize>(line: &str, extent: [u32; D], depth: u32) -> Result<Cell<D>> {
    let miscounted = || invalid!("expected {D} indices and a width, found {}", excerpt(line));
    let mut words = line.split_ascii_whitespace();
    let mut next = |name| whole_number(name, words.next().ok_or_else(miscounted)?.as_bytes());
    let mut coords = [0; D];
    for (coord, name) in coords.iter_mut().zip(COORD_NAMES) {
        *coord = next(name)?;
    }
    let width = next("the width")?;
    if words.next().is_some() {
        return Err(miscounted());
    }
    if !width.is_power_of_two() || width.ilog2() > depth {
        return Err(invalid!("the width {width} is not a power of two up to {}", 1u32 << depth));
    }
    let shift = width.ilog2();
    for ((coord, cells), name) in coords.iter_mut().zip(extent).zip(COORD_NAMES) {
        if !(1..=cells).contains(coord) || (*coord - 1) & (width - 1) != 0 {
            return Err(invalid!(
                "a cell {width} wide cannot start at {name} = {coord} of 1 to {cells}"
            ));
        }
        *coord = (*coord - 1) >> shift;
    }
    coords[D - 1] = (extent[D - 1] >> shift) - 1 - coords[D - 1];
    Ok(Cell { coords, level: depth - shift })
}
