use std::fmt;

use super::{Array, Element, Flags, Key, Registry, Space, Usage};
use crate::Result;

/// What a [`Registry`] holds. It displays as a table.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Report {
    /// The arrays, by name.
    pub arrays: Vec<ArrayReport>,
    /// The bytes of every array's capacity.
    pub bytes: u64,
    /// The most bytes held so far, counting scratch memory and both copies of an array while it moves.
    pub peak_bytes: u64,
    spaces: [Usage; Space::ALL.len()],
}

/// Everything about an array but its elements.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct ArrayReport {
    /// The array's name.
    pub name: String,
    /// Its element type.
    pub element: Element,
    /// The length of each axis. The first counts rows, and a single value has none.
    pub shape: Vec<usize>,
    /// Where it lies.
    pub space: Space,
    /// Its flags.
    pub flags: Flags,
    /// Its tag.
    pub tag: Option<String>,
    /// Its elements, over all axes.
    pub len: usize,
    /// The elements it can hold without moving.
    pub capacity: usize,
    /// The bytes of that capacity.
    pub bytes: usize,
}

impl ArrayReport {
    fn of(array: &Array) -> Self {
        Self {
            name: array.name.clone(),
            element: array.element,
            shape: array.spec.shape.clone(),
            space: array.spec.space,
            flags: array.spec.flags,
            tag: array.spec.tag.clone(),
            len: array.len(),
            capacity: array.storage.bytes() / array.element.size(),
            bytes: array.storage.bytes(),
        }
    }
}

impl Registry {
    /// Describes one array.
    pub fn describe(&self, key: impl Key) -> Result<ArrayReport> {
        self.array(key).map(ArrayReport::of)
    }

    /// Describes every array, in the order of their names.
    pub fn arrays(&self) -> impl ExactSizeIterator<Item = ArrayReport> {
        self.names.values().map(|&slot| ArrayReport::of(self.at(slot)))
    }

    /// Lists the arrays, with current and peak bytes.
    pub fn report(&self) -> Report {
        let Usage { bytes, peak_bytes } = self.ledger.total;
        Report { arrays: self.arrays().collect(), bytes, peak_bytes, spaces: self.ledger.spaces }
    }
}

impl Report {
    /// The current and peak bytes of one space.
    pub fn usage(&self, space: Space) -> Usage {
        self.spaces[space as usize]
    }
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(formatter, "{:>14} {:>12} {:<8} array", "bytes", "capacity", "space")?;
        for ArrayReport { name, element, shape, space, flags, tag, capacity, bytes, .. } in
            &self.arrays
        {
            write!(formatter, "{bytes:>14} {capacity:>12} {space:<8} {name}: {element} {shape:?}")?;
            let notes = flags.iter_names().map(|(flag, _)| flag.to_lowercase()).chain(tag.clone());
            writeln!(formatter, "{}", notes.fold(String::new(), |all, note| all + ", " + &note))?;
        }
        for (space, Usage { bytes, peak_bytes }) in Space::ALL.into_iter().zip(self.spaces) {
            if peak_bytes > 0 {
                writeln!(formatter, "{bytes:>14} in {space} memory, {peak_bytes} at the peak")?;
            }
        }
        write!(formatter, "{:>14} in all, {} at the peak", self.bytes, self.peak_bytes)
    }
}

impl fmt::Debug for Registry {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_list().entries(self.arrays()).finish()
    }
}
