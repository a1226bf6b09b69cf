use std::fmt;

/// A square or cube of the grid that has `n << level` cells along an axis of `n` coarse cells.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cell<const D: usize> {
    /// The position `i, j[, k]`, counted in cells of this level.
    pub coords: [u32; D],
    /// How many times a coarse cell was halved to give this one.
    pub level: u32,
}

impl<const D: usize> Cell<D> {
    /// The `2^D` cells of the next level that fill this one, in Z-order.
    #[inline]
    pub fn children(self) -> impl ExactSizeIterator<Item = Self> + Clone {
        (0..1 << D).map(move |child: u32| Self {
            coords: std::array::from_fn(|axis| self.coords[axis] << 1 | child >> axis & 1),
            level: self.level + 1,
        })
    }
}

impl<const D: usize> fmt::Display for Cell<D> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "(")?;
        for coord in self.coords {
            write!(formatter, "{coord}, ")?;
        }
        write!(formatter, "level {})", self.level)
    }
}
