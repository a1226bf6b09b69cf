//! How the cells of two meshes relate.

use std::sync::Arc;

use hashmesh::adapt::{self, Quantity, Real};
use numpy::prelude::*;
use numpy::{Element, PyArrayDyn, PyUntypedArray};
use pyo3::prelude::*;

use crate::error::{Result, raise};
use crate::input::{Dense, as_array, tuple};
use crate::threads::Threads;
use crate::{arguments, output};

/// Takes fields from the cells of an old mesh to those of a new one.
#[pyclass(frozen, module = "hashmesh")]
pub struct CellMap {
    map: Arc<adapt::CellMap>,
    threads: Threads,
}

impl CellMap {
    pub fn new(map: adapt::CellMap, threads: Threads) -> Self {
        Self { map: Arc::new(map), threads }
    }

    fn transfer_as<'py, T: Real + Element>(
        &self,
        values: &Bound<'py, PyUntypedArray>,
        quantity: Quantity,
    ) -> Result<Bound<'py, PyAny>> {
        let (py, dense) = (values.py(), Dense::<T>::reals("values", values)?);
        let (old, mut shape) = (dense.elements(), dense.shape().to_vec());
        // Otherwise twice too many values would pass for two components.
        if shape.first() != Some(&self.map.old_cells()) || shape[1..].contains(&0) {
            let (shape, cells) = (tuple(&shape), self.map.old_cells());
            raise!(PyValueError, "values has shape {shape}, but the old mesh has {cells} cells");
        }
        shape[0] = self.map.new_cells();
        let new = self.threads.run(py, || Ok(self.map.transfer(quantity, old)?))?;
        Ok(output::array::<T, T>(py, new, &shape)?.into_any())
    }
}

#[pymethods]
impl CellMap {
    /// Gives the new cells' values, from those of the old cells along the first axis.
    ///
    /// An "intensive" quantity, such as density, keeps its integral, and an "extensive" one, such as
    /// mass, its sum. float32 stays, and other types become float64.
    fn transfer<'py>(
        &self,
        values: &Bound<'py, PyAny>,
        quantity: &str,
    ) -> Result<Bound<'py, PyAny>> {
        let (values, quantity) = (as_array("values", values)?, arguments::quantity(quantity)?);
        match values.dtype().char() {
            b'f' => self.transfer_as::<f32>(&values, quantity),
            _ => self.transfer_as::<f64>(&values, quantity),
        }
    }

    /// For each new cell, the old row that is or holds it, or `NONE` if finer cells merged into it.
    #[getter]
    fn sources<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyArrayDyn<u32>>> {
        output::part_of(py, &self.map, adapt::CellMap::sources)
    }

    /// Gives for each old cell the first new row that overlaps it.
    fn old_to_new<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyArrayDyn<u32>>> {
        let rows = self.threads.run(py, || Ok(self.map.old_to_new()?))?;
        output::array(py, rows, &[self.map.old_cells()])
    }

    fn __repr__(&self) -> String {
        format!("<CellMap from {} cells to {}>", self.map.old_cells(), self.map.new_cells())
    }
}
