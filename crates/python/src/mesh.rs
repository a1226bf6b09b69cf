//! The class `Mesh`.

use std::path::PathBuf;
use std::sync::Arc;

use hashmesh::adapt::{self, Adapted, Adapter, Flag};
use hashmesh::memory::{HostBuffer, default_budget};
use hashmesh::mesh::files::{self, Format};
use hashmesh::mesh::generate::{Fronts, Generator, Random};
use hashmesh::mesh::{AnyMesh, with_mesh};
use hashmesh::neighbors::{Adjacency, Imbalance};
use numpy::PyArrayDyn;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyMapping, PyTuple};

use crate::arguments::{self, GridArguments, Optional, placement};
use crate::cell_map::CellMap;
use crate::cells::{self, Cells};
use crate::error::{Result, raise};
use crate::finder::{self, Source};
use crate::indexed::{Indexed, Queries};
use crate::input::{Dense, Integers, as_array, tuple};
use crate::output::{self, result_class};
use crate::threads::{Shared, Threads};

type Rows<'py> = Bound<'py, PyArrayDyn<u32>>;

/// Cells that are known to be valid, with an index that its queries share. It never changes.
///
/// `cells`, `dims`, `periodic` and `threads` are as in `hashmesh.neighbors`. `origin` is the grid's
/// lower corner in space, by default 0, and `cell_size` the size of a coarse cell, by default 1.
#[pyclass(frozen, module = "hashmesh")]
pub struct Mesh {
    cells: Arc<AnyMesh>,
    /// Cells that the library made are valid, so their index waits for the first query.
    index: Shared<Option<Indexed>>,
    threads: Threads,
}

/// Runs `$body`, which gives an `Adapted`, on the mesh in either dimension.
macro_rules! adapted {
    ($self:ident, $py:expr, $view:ident => $body:expr) => {{
        let (cells, map) = $self.threads.run($py, || {
            with_mesh!($self.any(), old => {
                let $view = old.view();
                let Adapted { mesh, map } = $body?;
                Ok((AnyMesh::from(mesh.placed(old.placement())), map))
            })
        })?;
        Ok((Mesh::valid(cells, $self.threads), CellMap::new(map, $self.threads)))
    }};
}

impl Mesh {
    fn valid(cells: AnyMesh, threads: Threads) -> Self {
        Self { cells: Arc::new(cells), index: Shared::new(None), threads }
    }

    fn checked(py: Python, cells: AnyMesh, threads: Threads) -> Result<Self> {
        let mesh = Self::valid(cells, threads);
        mesh.query(py, |_| Ok(()))?;
        Ok(mesh)
    }

    fn generated(py: Python, generator: Generator, dim: usize, threads: i64) -> Result<Self> {
        let threads = arguments::threads(threads)?;
        Ok(Self::valid(
            threads.run(py, || Ok(generator.generate(dim, default_budget())?))?,
            threads,
        ))
    }

    pub fn any(&self) -> &AnyMesh {
        &self.cells
    }

    fn query<T: Send>(
        &self,
        py: Python,
        query: impl FnOnce(&mut dyn Queries) -> Result<T> + Send,
    ) -> Result<T> {
        let slot = &mut *self.index.lock(py)?;
        self.threads.run(py, || match slot {
            Some(index) => index.query(query),
            None => slot.insert(Indexed::of(&self.cells)?).query(query),
        })
    }

    /// The shape of a result that has an element for each point.
    fn points_in<'a>(&self, name: &str, shape: &'a [usize]) -> Result<&'a [usize]> {
        match shape {
            [points @ .., axes] if *axes == self.dim() => Ok(points),
            _ => {
                raise!(PyValueError, "{name} has shape {}, not (..., {})", tuple(shape), self.dim())
            }
        }
    }
}

#[pymethods]
impl Mesh {
    #[new]
    #[pyo3(signature = (cells, dims=None, periodic=None, origin=None, cell_size=None, threads=0))]
    fn new(
        cells: &Bound<PyAny>,
        dims: Optional,
        periodic: Optional,
        origin: Optional,
        cell_size: Optional,
        threads: i64,
    ) -> Result<Self> {
        let threads = arguments::threads(threads)?;
        let owned = Cells::new(cells, dims, periodic)?.mesh(origin, cell_size, threads)?;
        Self::checked(cells.py(), owned, threads)
    }

    /// Takes cells by their `centres`, of shape (N, dim), and full `sizes`, of that shape or (N,).
    #[staticmethod]
    #[pyo3(signature = (centres, sizes, dims, periodic=None, origin=None, cell_size=None, threads=0))]
    fn from_centres(
        centres: &Bound<PyAny>,
        sizes: &Bound<PyAny>,
        dims: &Bound<PyAny>,
        periodic: Optional,
        origin: Optional,
        cell_size: Optional,
        threads: i64,
    ) -> Result<Self> {
        let (arrays, threads) = ([centres, sizes], arguments::threads(threads)?);
        let grid = GridArguments::new(Some(dims), periodic, None)?.options;
        let cells = match grid.dims.as_deref() {
            Some([_, _]) => {
                cells::from_centres::<2>(arrays, &grid, placement(origin, cell_size)?, threads)?
                    .into()
            }
            _ => cells::from_centres::<3>(arrays, &grid, placement(origin, cell_size)?, threads)?
                .into(),
        };
        Self::checked(centres.py(), cells, threads)
    }

    /// Reads a .csv, .npy or UBC OcTree file, which may be gzipped.
    #[staticmethod]
    #[pyo3(signature = (path, dims=None, periodic=None, threads=0))]
    fn read(
        py: Python,
        path: PathBuf,
        dims: Optional,
        periodic: Optional,
        threads: i64,
    ) -> Result<Self> {
        let (grid, threads) =
            (GridArguments::new(dims, periodic, None)?, arguments::threads(threads)?);
        let mesh =
            Self::checked(py, threads.run(py, || Ok(files::read(path, &grid.options)?))?, threads)?;
        grid.check(mesh.dim())?;
        Ok(mesh)
    }

    /// Makes neigh2d's mesh, in which `percent` of the coarse cells take the deepest level.
    ///
    /// `cells` is a count to meet within 1%.
    #[staticmethod]
    #[pyo3(signature = (base=256, levels=2, *, percent=20.0, cells=None, seed=1, dim=2, threads=0))]
    #[expect(clippy::too_many_arguments, reason = "they are keywords")]
    fn random(
        py: Python,
        base: u32,
        levels: u32,
        percent: f64,
        cells: Option<u64>,
        seed: u64,
        dim: usize,
        threads: i64,
    ) -> Result<Self> {
        let random = Random { base, levels, percent, cells, seed };
        Self::generated(py, Generator::Random(random), dim, threads)
    }

    /// Makes a mesh that is refined along `count` random circles or spheres.
    #[staticmethod]
    #[pyo3(signature = (base=16, levels=5, *, count=6, seed=1, dim=2, threads=0))]
    fn fronts(
        py: Python,
        base: u32,
        levels: u32,
        count: u32,
        seed: u64,
        dim: usize,
        threads: i64,
    ) -> Result<Self> {
        Self::generated(py, Generator::Fronts(Fronts { base, levels, count, seed }), dim, threads)
    }

    /// Writes .csv, .npy, .svg or .vtu. Only .vtu takes `fields`, which have a value for each cell.
    #[pyo3(signature = (path, fields=None))]
    fn write(&self, py: Python, path: PathBuf, fields: Option<&Bound<PyMapping>>) -> Result<()> {
        let Some(fields) = fields else {
            return self
                .threads
                .run(py, || Ok(with_mesh!(self.any(), mesh => files::write(path, mesh))?));
        };
        if !matches!(Format::of(&path, Format::MESH_OUTPUTS), Ok(Format::Vtu)) {
            raise!(PyValueError, "{}: only a .vtu file takes fields", path.display());
        }
        let mut arrays = Vec::new();
        for (name, values) in fields.items()?.extract::<Vec<(String, Bound<PyAny>)>>()? {
            let values = Dense::<f64>::reals(&name, &as_array(&name, &values)?)?;
            if values.shape().len() != 1 {
                raise!(PyValueError, "{name} has shape {}, not (N,)", tuple(values.shape()));
            }
            arrays.push((name, values));
        }
        let fields: Vec<_> =
            arrays.iter().map(|(name, array)| (&**name, array.elements())).collect();
        self.threads.run(py, || {
            Ok(with_mesh!(self.any(), mesh => files::write_vtu(path, mesh.view(), mesh.placement(), &fields))?)
        })
    }

    /// Gives a new array with a row `i, j[, k], level` for each cell.
    fn to_array<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyArrayDyn<i32>>> {
        let shape = [self.__len__(), self.dim() + 1];
        let rows = self.threads.run(py, || {
            let mut rows = HostBuffer::<u32>::zeroed(shape[0] * shape[1])?;
            with_mesh!(self.any(), mesh => mesh.view().write_rows(0, &mut rows));
            Ok(rows)
        })?;
        output::array(py, rows, &shape)
    }

    /// 2 or 3.
    #[getter]
    fn dim(&self) -> usize {
        with_mesh!(self.any(), mesh => mesh.view().coords().len())
    }

    /// The coarse cells along each axis.
    #[getter]
    fn dims<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        with_mesh!(self.any(), mesh => PyTuple::new(py, mesh.view().grid().dims()))
    }

    /// Whether each axis wraps around.
    #[getter]
    fn periodic<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        with_mesh!(self.any(), mesh => PyTuple::new(py, mesh.view().grid().periodic()))
    }

    /// The grid's lower corner in space.
    #[getter]
    fn origin<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        with_mesh!(self.any(), mesh => PyTuple::new(py, mesh.placement().origin()))
    }

    /// The size of a coarse cell.
    #[getter]
    fn cell_size<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        with_mesh!(self.any(), mesh => PyTuple::new(py, mesh.placement().size(0)))
    }

    /// The deepest level of any cell.
    #[getter]
    fn max_level(&self) -> u32 {
        with_mesh!(self.any(), mesh => mesh.view().max_level())
    }

    /// Gives the table of `hashmesh.neighbors`.
    fn neighbors<'py>(this: &Bound<'py, Self>) -> Result<Rows<'py>> {
        finder::by_default(this.py(), &Source::Mesh(this.clone()), this.get().threads)
    }

    /// Lists every neighbour across "faces", also "edges", or also "corners".
    #[pyo3(signature = (contact="faces"))]
    fn adjacency<'py>(&self, py: Python<'py>, contact: &str) -> Result<Bound<'py, PyAny>> {
        let contact = arguments::contact(contact)?;
        let lists = Arc::new(self.query(py, |index| index.adjacency(contact))?);
        let steps = match self.dim() {
            2 => contact.directions::<2>().concat(),
            _ => contact.directions::<3>().concat(),
        };
        let shape = [steps.len() / self.dim(), self.dim()];
        Ok(result_class(py, "Adjacency")?.call1((
            output::part_of(py, &lists, Adjacency::offsets)?,
            output::part_of(py, &lists, Adjacency::entries)?,
            output::array::<i8, i8>(py, HostBuffer::from_slice(&steps)?, &shape)?,
        ))?)
    }

    /// Lists each interior face once, as a row `lower cell, axis, upper cell`.
    fn faces<'py>(&self, py: Python<'py>) -> Result<Rows<'py>> {
        let faces = self.query(py, |index| index.faces())?;
        let shape = [faces.len(), 3];
        output::array(py, faces, &shape)
    }

    /// Gives the row that holds each point in space, or `NONE` outside the grid and in holes.
    fn locate<'py>(&self, points: &Bound<'py, PyAny>) -> Result<Rows<'py>> {
        let (py, dense) = (points.py(), Dense::reals("points", &as_array("points", points)?)?);
        let (shape, points) = (self.points_in("points", dense.shape())?, dense.elements());
        output::array(py, self.query(py, |index| index.locate(points))?, shape)
    }

    /// Does what `locate` does, exactly, for integer positions on the grid of `max_level`.
    fn locate_positions<'py>(&self, positions: &Bound<'py, PyAny>) -> Result<Rows<'py>> {
        let (py, integers) = (positions.py(), Integers::new("positions", positions)?);
        let shape = self.points_in("positions", &integers.shape)?;
        let positions = integers.narrowed(py, self.threads)?;
        output::array(py, self.query(py, |index| index.locate_positions(&positions))?, shape)
    }

    /// Describes the levels, holes and imbalance.
    fn report<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyAny>> {
        let (report, class) =
            (self.query(py, |index| Ok(index.report()))?, result_class(py, "Imbalance")?);
        let imbalance = |Imbalance { cells, fine, coarse }| class.call1((cells, fine, coarse));
        let fields = PyDict::new(py);
        fields.set_item("cells_per_level", PyTuple::new(py, report.cells_per_level)?)?;
        fields.set_item("positions", report.positions)?;
        fields.set_item("uncovered", report.uncovered)?;
        fields.set_item("face_imbalance", report.face_imbalance.map(imbalance).transpose()?)?;
        fields.set_item("corner_imbalance", report.corner_imbalance.map(imbalance).transpose()?)?;
        Ok(result_class(py, "Report")?.call((), Some(&fields))?)
    }

    /// Follows a flag for each cell: 1 refines, 0 keeps, and -1 coarsens if all siblings agree.
    ///
    /// The result is 2:1 balanced across the contact `balance`, unless that is None.
    #[pyo3(signature = (flags, balance=Some("faces")), text_signature = "($self, flags, balance='faces')")]
    fn adapt(&self, flags: &Bound<PyAny>, balance: Option<&str>) -> Result<(Self, CellMap)> {
        let (py, integers) = (flags.py(), Integers::new("flags", flags)?);
        if integers.shape.len() != 1 {
            raise!(PyValueError, "flags has shape {}, not (N,)", tuple(&integers.shape));
        }
        let flags = Flag::from_codes(&integers.narrowed(py, self.threads)?)?;
        let contact = balance.map(arguments::contact).transpose()?;
        adapted!(self, py, view => Adapter::default().adapt(view, &flags, contact))
    }

    /// Gives the least refinement in which cells with this contact are at most one level apart.
    #[pyo3(signature = (contact="faces"))]
    fn balance(&self, py: Python, contact: &str) -> Result<(Self, CellMap)> {
        let contact = arguments::contact(contact)?;
        adapted!(self, py, view => Adapter::default().balance(view, contact))
    }

    /// Gives the same cells along the curve "hilbert" or "z-order".
    #[pyo3(signature = (curve="hilbert"))]
    fn sorted(&self, py: Python, curve: &str) -> Result<(Self, CellMap)> {
        let curve = arguments::curve(curve)?;
        adapted!(self, py, view => curve.sort(view))
    }

    /// Relates these cells to those of `new`, which has the same coarse grid and the same holes.
    fn map_to(&self, py: Python, new: &Self) -> Result<CellMap> {
        let map = self.threads.run(py, || match (self.any(), new.any()) {
            (AnyMesh::Two(old), AnyMesh::Two(new)) => {
                Ok(adapt::CellMap::between(old.view(), new.view())?)
            }
            (AnyMesh::Three(old), AnyMesh::Three(new)) => {
                Ok(adapt::CellMap::between(old.view(), new.view())?)
            }
            _ => {
                raise!(PyValueError, "a remap needs one coarse grid, but one mesh is 2D and one 3D")
            }
        })?;
        Ok(CellMap::new(map, self.threads))
    }

    pub fn __len__(&self) -> usize {
        with_mesh!(self.any(), mesh => mesh.view().len())
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyTuple>> {
        let (cells, dims, periodic) = (self.to_array(py)?, self.dims(py)?, self.periodic(py)?);
        let arguments =
            (cells, dims, periodic, self.origin(py)?, self.cell_size(py)?, self.threads.0);
        Ok((py.get_type::<Self>(), arguments).into_pyobject(py)?)
    }

    fn __repr__(&self, py: Python) -> PyResult<String> {
        let (cells, level) = (self.__len__(), self.max_level());
        Ok(format!("<Mesh of {cells} cells, dims={}, max_level={level}>", self.dims(py)?))
    }
}
