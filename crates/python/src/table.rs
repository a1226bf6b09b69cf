//! The class `Table`.

use hashmesh::memory::{HostBuffer, default_budget};
use hashmesh::table::{self, Factory, Spec, Word};
use numpy::prelude::*;
use numpy::{PyArray1, PyArrayDescr, PyArrayDyn};
use pyo3::exceptions::PyKeyError;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::arguments::{self, Optional};
use crate::error::{Result, raise};
use crate::input::{Integers, Target, tuple};
use crate::output;
use crate::threads::{Shared, Threads};

struct Typed<K, V> {
    table: Shared<table::Table<K, V>>,
    threads: Threads,
}

enum AnyTable {
    Narrow(Typed<u32, u32>),
    WideValues(Typed<u32, u64>),
    WideKeys(Typed<u64, u32>),
    Wide(Typed<u64, u64>),
}

macro_rules! with_table {
    ($self:ident, $table:ident => $body:expr) => {
        match &$self.0 {
            AnyTable::Narrow($table) => $body,
            AnyTable::WideValues($table) => $body,
            AnyTable::WideKeys($table) => $body,
            AnyTable::Wide($table) => $body,
        }
    };
}

impl<K: Word + Target, V: Word + Target> Typed<K, V> {
    fn new(py: Python, kind: &str, spec: &Spec, threads: Threads) -> Result<Self> {
        let table = threads.run(py, || Ok(Factory::default().host(kind, spec)?))?;
        Ok(Self { table: Shared::new(table), threads })
    }

    fn run<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&mut table::Table<K, V>) -> Result<T> + Send,
    ) -> Result<T> {
        let table = &mut *self.table.lock(py)?;
        self.threads.run(py, || work(table))
    }

    fn words<T: Target>(
        &self,
        name: &'static str,
        object: &Bound<PyAny>,
    ) -> Result<(HostBuffer<T>, Vec<usize>)> {
        let integers = Integers::new(name, object)?;
        Ok((integers.narrowed(object.py(), self.threads)?, integers.shape))
    }

    fn insert(&self, keys: &Bound<PyAny>, values: &Bound<PyAny>, replace: bool) -> Result<usize> {
        let py = keys.py();
        let ((keys, shape), (values, other)) =
            (self.words("keys", keys)?, self.words("values", values)?);
        if shape != other {
            raise!(PyValueError, "keys has shape {}, but values {}", tuple(&shape), tuple(&other));
        }
        self.run(py, |table| {
            // Under a memory budget `reserve` adds no slack, and many small batches need some.
            if table.len() + keys.len() > table.spec().entries {
                let ample = keys.len().max(table.len() / 2);
                table.reserve(ample).or_else(|_| table.reserve(keys.len()))?;
            }
            let counts = match replace {
                true => table.insert_all(&keys, &values),
                false => table.insert_all_if_absent(&keys, &values),
            };
            Ok(counts?.new)
        })
    }

    fn get<'py>(&self, keys: &Bound<'py, PyAny>, default: Optional) -> Result<Bound<'py, PyAny>> {
        let (py, (keys, shape)) = (keys.py(), self.words::<K>("keys", keys)?);
        let default =
            match default.map(|default| self.words::<V>("default", default)).transpose()? {
                Some((value, shape)) if shape.is_empty() => Some(value[0]),
                Some(_) => raise!(PyTypeError, "default must be one integer"),
                None => None,
            };
        let values = self.run(py, |table| {
            let mut values = HostBuffer::zeroed(keys.len())?;
            table.get_all(&keys, default.unwrap_or(V::MAX), &mut values)?;
            let is_absent = |&(&key, &value): &(&K, &V)| value == V::MAX && !table.contains(key);
            if default.is_none()
                && values.contains(&V::MAX)
                && let Some((&key, _)) = keys.iter().zip(&*values).find(is_absent)
            {
                return Err(PyKeyError::new_err(Into::<u64>::into(key)).into());
            }
            Ok(values)
        })?;
        Ok(output::array::<V, V>(py, values, &shape)?.into_any())
    }

    fn contains<'py>(&self, keys: &Bound<'py, PyAny>) -> Result<Bound<'py, PyArrayDyn<bool>>> {
        let (py, (keys, shape)) = (keys.py(), self.words("keys", keys)?);
        let mut found = vec![false; keys.len()];
        self.run(py, |table| Ok(table.contains_all(&keys, &mut found)?))?;
        Ok(PyArray1::from_vec(py, found).reshape(shape)?)
    }

    fn remove(&self, keys: &Bound<PyAny>) -> Result<usize> {
        let (py, (keys, _)) = (keys.py(), self.words("keys", keys)?);
        self.run(py, |table| Ok(table.remove_all(&keys)))
    }

    fn items<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyTuple>> {
        let (keys, values) = self.run(py, |table| Ok(table.entries()))?;
        Ok((PyArray1::from_vec(py, keys), PyArray1::from_vec(py, values)).into_pyobject(py)?)
    }

    fn arguments<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyTuple>> {
        let (kind, spec) = self.run(py, |table| Ok((table.kind().to_owned(), *table.spec())))?;
        let (keys, values, threads) = (K::get_dtype(py), V::get_dtype(py), self.threads.0);
        let Spec { entries, load, key_range, seed, .. } = spec;
        Ok((entries, kind, keys, values, load, key_range, seed, threads).into_pyobject(py)?)
    }
}

fn is_wide(name: &str, dtype: Optional) -> Result<bool> {
    let Some(dtype) = dtype else { return Ok(true) };
    let dtype = PyArrayDescr::new(dtype.py(), dtype)?;
    match (dtype.kind(), dtype.itemsize()) {
        (b'u', bytes @ (4 | 8)) => Ok(bytes == 8),
        _ => raise!(PyTypeError, "{name} is {dtype}, but must be uint32 or uint64"),
    }
}

/// A hash table of unsigned integers, whose calls take arrays. It grows beyond `entries` as needed.
///
/// The dtypes are uint32 or, by default, uint64. `load` is entries over slots. `key_range` is a bound
/// that all keys are below, which the kinds "perfect" and "sentinel" need.
#[pyclass(frozen, module = "hashmesh")]
pub struct Table(AnyTable);

#[pymethods]
impl Table {
    #[new]
    #[pyo3(signature = (
        entries=0, kind="auto", key_dtype=None, value_dtype=None, load=0.5, key_range=None, seed=0,
        threads=0,
    ))]
    #[expect(clippy::too_many_arguments, reason = "they are keywords")]
    fn new(
        py: Python,
        entries: usize,
        kind: &str,
        key_dtype: Optional,
        value_dtype: Optional,
        load: f64,
        key_range: Option<u64>,
        seed: u64,
        threads: i64,
    ) -> Result<Self> {
        let mut spec = Spec::new(entries).with_load(load).with_seed(seed);
        (spec.key_range, spec.memory_budget) = (key_range, Some(default_budget()));
        let threads = arguments::threads(threads)?;
        Ok(Self(match (is_wide("key_dtype", key_dtype)?, is_wide("value_dtype", value_dtype)?) {
            (false, false) => AnyTable::Narrow(Typed::new(py, kind, &spec, threads)?),
            (false, true) => AnyTable::WideValues(Typed::new(py, kind, &spec, threads)?),
            (true, false) => AnyTable::WideKeys(Typed::new(py, kind, &spec, threads)?),
            (true, true) => AnyTable::Wide(Typed::new(py, kind, &spec, threads)?),
        }))
    }

    /// Lists the values that `kind` can take.
    #[staticmethod]
    fn kinds() -> Vec<String> {
        Factory::default().names().map(str::to_owned).collect()
    }

    /// Stores the pairs in order, and returns how many keys were new.
    ///
    /// Without `replace`, a key that is already stored keeps its value.
    #[pyo3(signature = (keys, values, *, replace=true))]
    fn insert(&self, keys: &Bound<PyAny>, values: &Bound<PyAny>, replace: bool) -> Result<usize> {
        with_table!(self, typed => typed.insert(keys, values, replace))
    }

    /// Gives each key's value. A key that is not stored gets `default`, or else raises KeyError.
    #[pyo3(signature = (keys, default=None))]
    fn get<'py>(&self, keys: &Bound<'py, PyAny>, default: Optional) -> Result<Bound<'py, PyAny>> {
        with_table!(self, typed => typed.get(keys, default))
    }

    /// Says whether each key is stored.
    fn contains<'py>(&self, keys: &Bound<'py, PyAny>) -> Result<Bound<'py, PyArrayDyn<bool>>> {
        with_table!(self, typed => typed.contains(keys))
    }

    /// Removes the keys, and returns how many of them were stored.
    fn remove(&self, keys: &Bound<PyAny>) -> Result<usize> {
        with_table!(self, typed => typed.remove(keys))
    }

    /// Gives all keys and their values, in no particular order.
    fn items<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyTuple>> {
        with_table!(self, typed => typed.items(py))
    }

    /// Removes every entry, and keeps the memory.
    fn clear(&self, py: Python) -> Result<()> {
        with_table!(self, typed => typed.run(py, |table| {
            table.clear();
            Ok(())
        }))
    }

    /// The kind. For "auto" it is the one that was chosen.
    #[getter]
    fn kind(&self, py: Python) -> Result<String> {
        with_table!(self, typed => Ok(typed.table.lock(py)?.kind().to_owned()))
    }

    /// The memory held.
    #[getter]
    fn nbytes(&self, py: Python) -> Result<usize> {
        with_table!(self, typed => Ok(typed.table.lock(py)?.bytes()))
    }

    fn __len__(&self, py: Python) -> Result<usize> {
        with_table!(self, typed => typed.run(py, |table| Ok(table.len())))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyTuple>> {
        let arguments = with_table!(self, typed => typed.arguments(py))?;
        Ok((py.get_type::<Self>(), arguments, self.items(py)?).into_pyobject(py)?)
    }

    fn __setstate__(&self, items: (Bound<PyAny>, Bound<PyAny>)) -> Result<()> {
        self.insert(&items.0, &items.1, true).map(drop)
    }

    fn __repr__(&self, py: Python) -> Result<String> {
        Ok(format!("<Table of {} entries, kind {}>", self.__len__(py)?, self.kind(py)?))
    }
}
