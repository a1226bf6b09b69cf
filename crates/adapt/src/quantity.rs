use bytemuck::Pod;

/// How a field's values depend on the size of their cells.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Quantity {
    /// An amount per volume, such as density. Children copy it, and a merged cell takes the mean,
    /// weighted by volume.
    Intensive,
    /// An amount per cell, such as mass. Children share it equally, and a merged cell takes the sum.
    Extensive,
}

/// An element of a field: `f32` or `f64`. Sums are formed in `f64`.
pub trait Real: Pod + Send + Sync + Into<f64> {
    /// Rounds to this type.
    fn from_f64(value: f64) -> Self;
}

impl Real for f32 {
    #[inline(always)]
    fn from_f64(value: f64) -> Self {
        value as f32
    }
}

impl Real for f64 {
    #[inline(always)]
    fn from_f64(value: f64) -> Self {
        value
    }
}
