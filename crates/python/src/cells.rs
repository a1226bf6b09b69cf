//! The arguments that give a mesh: by indices, or by centres and sizes.

use hashmesh::mesh::{self, AnyMesh, CellArray, Converter, Grid, GridOptions, MeshView};
use pyo3::prelude::*;

use crate::arguments::{GridArguments, Optional, placement};
use crate::error::{Result, raise};
use crate::input::{Dense, Integers, Order, as_array, tuple, with_elements};
use crate::threads::Threads;

/// An `(N, 3)` or `(N, 4)` array of integers, and its grid.
pub struct Cells<'py> {
    py: Python<'py>,
    integers: Integers<'py>,
    options: GridOptions,
    pub dim: usize,
}

fn cell_array<T>(elements: &[T], order: Order) -> CellArray<'_, T> {
    match order {
        Order::C => CellArray::RowMajor(elements),
        Order::Fortran => CellArray::ColumnMajor(elements),
    }
}

impl<'py> Cells<'py> {
    pub fn new(cells: &Bound<'py, PyAny>, dims: Optional, periodic: Optional) -> Result<Self> {
        let integers = Integers::in_any_order("cells", cells)?;
        let dim = match (&integers.shape[..], dims) {
            (&[_, width @ (3 | 4)], _) => width - 1,
            // An empty list has no width.
            ([0], Some(dims)) if dims.len()? == 3 => 3,
            ([0], _) => 2,
            (shape, _) => raise!(
                PyValueError,
                "cells has shape {}, but must be (N, 3) for i, j, level or (N, 4) for i, j, k, level",
                tuple(shape)
            ),
        };
        let options = GridArguments::new(dims, periodic, Some(dim))?.options;
        Ok(Self { py: cells.py(), integers, options, dim })
    }

    pub fn len(&self) -> usize {
        self.integers.shape[0]
    }

    /// Copies the cells to memory that is reused.
    pub fn view<'a, const D: usize>(
        &self,
        converter: &'a mut Converter,
        threads: Threads,
    ) -> Result<MeshView<'a, D>> {
        let (order, options) = (self.integers.order, &self.options);
        with_elements!(self.integers, elements => {
            threads.copy(self.py, || Ok(converter.view(cell_array(elements, order), options)?))
        })
    }

    pub fn mesh(&self, origin: Optional, cell_size: Optional, threads: Threads) -> Result<AnyMesh> {
        Ok(match self.dim {
            2 => AnyMesh::Two(self.owned(threads)?.placed(placement(origin, cell_size)?)),
            _ => AnyMesh::Three(self.owned(threads)?.placed(placement(origin, cell_size)?)),
        })
    }

    fn owned<const D: usize>(&self, threads: Threads) -> Result<mesh::Mesh<D>> {
        let (order, options) = (self.integers.order, &self.options);
        with_elements!(self.integers, elements => {
            threads.copy(self.py, || Ok(mesh::Mesh::from_array(cell_array(elements, order), options)?))
        })
    }
}

/// Takes `centres` of shape `(N, D)`, and `sizes` of that shape or `(N,)`.
pub fn from_centres<const D: usize>(
    [centres, sizes]: [&Bound<PyAny>; 2],
    options: &GridOptions,
    placement: mesh::Placement<D>,
    threads: Threads,
) -> Result<mesh::Mesh<D>> {
    let (x, size) = (by_axis::<D>("centres", centres, false)?, by_axis::<D>("sizes", sizes, true)?);
    let columns = [&x, &size].map(|array| {
        let (elements, len) = (array.elements(), array.shape()[array.shape().len() - 1]);
        std::array::from_fn(|axis| elements.get(axis * len..(axis + 1) * len).unwrap_or(elements))
    });
    let dims = options.dims.as_deref().unwrap_or_default();
    let grid =
        Grid::new(std::array::from_fn(|n| dims[n]), std::array::from_fn(|n| options.periodic[n]))?;
    threads.run(centres.py(), || {
        Ok(mesh::Mesh::from_centres(grid, placement, columns[0], columns[1])?)
    })
}

fn by_axis<'py, const D: usize>(
    name: &str,
    object: &Bound<'py, PyAny>,
    one_for_all_axes: bool,
) -> Result<Dense<'py, f64>> {
    let array = Dense::reals(name, &as_array(name, &as_array(name, object)?.getattr("T")?)?)?;
    match *array.shape() {
        [axes, _] if axes == D => Ok(array),
        [_] if one_for_all_axes => Ok(array),
        _ => raise!(PyValueError, "{name} must have shape (N, {D}), since dims has {D} axes"),
    }
}
