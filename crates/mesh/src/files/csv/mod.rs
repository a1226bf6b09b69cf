//! Reads cells from separated values, as NumPy, pandas and spreadsheets save them.

mod layout;
mod rows;

use layout::Layout;

use super::GridOptions;
use super::text::{self, at_offset};
use crate::{AnyMesh, Error, Mesh, Result};

pub(super) fn read(text: &str, options: &GridOptions) -> Result<AnyMesh> {
    let layout = Layout::find(text)?;
    match layout.columns.len() {
        3 => read_cells(text, &layout, options).map(AnyMesh::Two),
        _ => read_cells(text, &layout, options).map(AnyMesh::Three),
    }
}

fn read_cells<const D: usize>(
    text: &str,
    layout: &Layout,
    options: &GridOptions,
) -> Result<Mesh<D>> {
    let body = layout.body..text.len();
    // A quoted field may hold a line break, so a text with quotes cannot be cut at one.
    let parts = match text[body.clone()].contains('"') {
        true => vec![body.clone()],
        false => text::cut_at_lines(text, body.start),
    };
    let columns = text::parse_parts(parts, |part, cells| {
        layout.for_each_cell(text, part, |cell, _| cells.push(cell))
    })?;
    options.mesh(columns).or_else(|error| {
        let (Error::OutOfRange { row, .. } | Error::TooDeep { row, .. }) = error else {
            return Err(error);
        };
        let (mut rows, mut found) = (0.., 0);
        layout.for_each_cell::<D>(text, body, |_, offset| {
            if rows.next() == Some(row) {
                found = offset;
            }
        })?;
        Err(at_offset(text, found, error))
    })
}
