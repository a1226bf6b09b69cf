use std::fmt;

use super::Registry;

/// What a [`Registry`] holds. It displays as a table.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// The arrays, by name.
    pub arrays: Vec<ArrayReport>,
    /// The bytes of every array's capacity.
    pub bytes: u64,
    /// The most bytes held so far, counting both copies of an array while it moves.
    pub peak_bytes: u64,
}

/// One line of a [`Report`].
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct ArrayReport {
    /// The array's name.
    pub name: String,
    /// The name of its element type.
    pub element: &'static str,
    /// Its elements.
    pub len: usize,
    /// The elements it can hold without moving.
    pub capacity: usize,
    /// The bytes of that capacity.
    pub bytes: usize,
}

impl Registry {
    /// Lists the arrays, with current and peak bytes.
    pub fn report(&self) -> Report {
        let arrays = self.names.values().flat_map(|&slot| &self.slots[slot]);
        let arrays = arrays.map(|array| ArrayReport {
            name: array.name.clone(),
            element: array.element.name,
            len: array.len,
            capacity: array.capacity(),
            bytes: array.bytes(),
        });
        Report { arrays: arrays.collect(), bytes: self.bytes, peak_bytes: self.peak_bytes }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(formatter, "{:>14} {:>12} {:>12}  array", "bytes", "length", "capacity")?;
        for ArrayReport { name, element, len, capacity, bytes } in &self.arrays {
            writeln!(formatter, "{bytes:>14} {len:>12} {capacity:>12}  {name}: {element}")?;
        }
        write!(formatter, "{:>14} in all, {} at the peak", self.bytes, self.peak_bytes)
    }
}
