use crate::{Error, Result};

/// The box in physical space that a mesh's grid fills.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Domain<const D: usize> {
    pub(crate) lower: [f64; D],
    pub(crate) upper: [f64; D],
}

impl<const D: usize> Domain<D> {
    /// Takes the lower and upper corner.
    pub fn new(lower: [f64; D], upper: [f64; D]) -> Result<Self> {
        // `position` multiplies a distance by an extent, which must not overflow.
        let scaled = |axis: usize| (upper[axis] - lower[axis]) * f64::from(u32::MAX);
        let spans = |axis: usize| scaled(axis) > 0.0 && scaled(axis).is_finite();
        if (0..D).all(spans) { Ok(Self { lower, upper }) } else { Err(Error::Domain) }
    }

    /// The position of `point` on a grid of `extent`, with `u32::MAX` on an axis where it is outside.
    #[inline(always)]
    pub(crate) fn position(&self, point: [f64; D], extent: [u32; D]) -> [u32; D] {
        std::array::from_fn(|axis| {
            let (lower, upper, x) = (self.lower[axis], self.upper[axis], point[axis]);
            let scaled = (x - lower) * f64::from(extent[axis]) / (upper - lower);
            if lower <= x && x <= upper { (scaled as u32).min(extent[axis] - 1) } else { u32::MAX }
        })
    }
}
