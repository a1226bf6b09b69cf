//! Writes VTK's XML unstructured grid, with the arrays appended as raw bytes.

use std::io::{self, Write};
use std::path::Path;

use bytemuck::Pod;

use super::write_atomically;
use crate::counts::check_length;
use crate::error::invalid;
use crate::{Cell, MeshView, Placement, Result};

/// The corners of a VTK hexahedron, as offsets along x, y and z. A quad has the first four.
const CORNERS: [[u32; 3]; 8] =
    [[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0], [0, 0, 1], [1, 0, 1], [1, 1, 1], [0, 1, 1]];
const QUAD: u8 = 9;
const HEXAHEDRON: u8 = 12;

/// Writes a `.vtu` file for ParaView, with each cell's level and its value in each named field.
pub fn write_vtu<const D: usize>(
    path: impl AsRef<Path>,
    mesh: MeshView<'_, D>,
    placement: Placement<D>,
    fields: &[(&str, &[f64])],
) -> Result<()> {
    let (cells, points) = (mesh.len(), mesh.len() << D);
    for (index, &(name, values)) in fields.iter().enumerate() {
        check_length(name, values.len(), cells)?;
        let repeated = name == "level" || fields[..index].iter().any(|field| field.0 == name);
        if repeated
            || name.is_empty()
            || name.contains(|c: char| c.is_control() || "<>&\"".contains(c))
        {
            return Err(invalid!("the field name {name:?} is repeated, empty or holds XML markup"));
        }
    }
    write_atomically(path, |file| {
        write_xml(file, cells, points, fields)?;
        let corners = mesh.cells().flat_map(|cell| {
            CORNERS[..1 << D].iter().map(move |step| {
                let coords = std::array::from_fn(|axis| cell.coords[axis] + step[axis]);
                let mut point = [0.0; 3];
                point[..D].copy_from_slice(&placement.corner(Cell { coords, ..cell }));
                point
            })
        });
        append(file, points, corners)?;
        append(file, points, 0..points as i64)?;
        append(file, cells, (1..=cells as i64).map(|cell| cell << D))?;
        append(file, cells, std::iter::repeat_n(if D == 2 { QUAD } else { HEXAHEDRON }, cells))?;
        append(file, cells, mesh.levels().iter().copied())?;
        for (_, values) in fields {
            append(file, cells, values.iter().copied())?;
        }
        Ok(writeln!(file, "\n</AppendedData>\n</VTKFile>")?)
    })
}

/// Declares the arrays, in the order in which they are appended.
fn write_xml(
    file: &mut dyn Write,
    cells: usize,
    points: usize,
    fields: &[(&str, &[f64])],
) -> io::Result<()> {
    let mut end = 0;
    let mut array = |kind: &str, name: &str, extra: &str, bytes: usize| {
        let offset = end;
        end += size_of::<u64>() + bytes;
        format!(
            "<DataArray type=\"{kind}\" Name=\"{name}\"{extra} format=\"appended\" \
             offset=\"{offset}\"/>\n"
        )
    };
    let corners = array("Float64", "Points", " NumberOfComponents=\"3\"", 24 * points);
    let topology = array("Int64", "connectivity", "", 8 * points)
        + &array("Int64", "offsets", "", 8 * cells)
        + &array("UInt8", "types", "", cells);
    let mut data = array("UInt32", "level", "", 4 * cells);
    data.extend(fields.iter().map(|(name, _)| array("Float64", name, "", 8 * cells)));
    let order = if cfg!(target_endian = "big") { "BigEndian" } else { "LittleEndian" };
    write!(
        file,
        r#"<?xml version="1.0"?>
<VTKFile type="UnstructuredGrid" version="1.0" byte_order="{order}" header_type="UInt64">
<UnstructuredGrid>
<Piece NumberOfPoints="{points}" NumberOfCells="{cells}">
<Points>
{corners}</Points>
<Cells>
{topology}</Cells>
<CellData Scalars="level">
{data}</CellData>
</Piece>
</UnstructuredGrid>
<AppendedData encoding="raw">
_"#
    )
}

fn append<T: Pod>(
    file: &mut dyn Write,
    len: usize,
    mut values: impl Iterator<Item = T>,
) -> io::Result<()> {
    const BATCH: usize = 1 << 14;
    file.write_all(&((len * size_of::<T>()) as u64).to_ne_bytes())?;
    let mut batch = Vec::new();
    for _ in 0..len.div_ceil(BATCH) {
        batch.clear();
        batch.extend(values.by_ref().take(BATCH));
        file.write_all(bytemuck::cast_slice(&batch))?;
    }
    Ok(())
}
