use std::any::{TypeId, type_name};
use std::fmt;

use bytemuck::Pod;

/// The type of an array's elements. It displays as the type's name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Element {
    id: TypeId,
    name: &'static str,
    size: usize,
}

impl Element {
    /// Describes `T`.
    pub fn of<T: Pod>() -> Self {
        // Untyped allocations start on a cache line.
        const { assert!(size_of::<T>() > 0 && align_of::<T>() <= 64) };
        Self { id: TypeId::of::<T>(), name: type_name::<T>(), size: size_of::<T>() }
    }

    /// Whether this is `T`.
    pub fn is<T: Pod>(self) -> bool {
        self.id == TypeId::of::<T>()
    }

    /// The type's name, such as `f64`.
    pub fn name(self) -> &'static str {
        self.name
    }

    /// The bytes of one element.
    pub fn size(self) -> usize {
        self.size
    }

    /// The plain numbers, each with NumPy's code for it.
    pub(super) fn numbers() -> [(Self, &'static str); 10] {
        [
            (Self::of::<u8>(), "u1"),
            (Self::of::<i8>(), "i1"),
            (Self::of::<u16>(), "u2"),
            (Self::of::<i16>(), "i2"),
            (Self::of::<u32>(), "u4"),
            (Self::of::<i32>(), "i4"),
            (Self::of::<u64>(), "u8"),
            (Self::of::<i64>(), "i8"),
            (Self::of::<f32>(), "f4"),
            (Self::of::<f64>(), "f8"),
        ]
    }

    pub(super) fn numpy_code(self) -> Option<&'static str> {
        Self::numbers().into_iter().find_map(|(number, code)| (number == self).then_some(code))
    }

    pub(super) fn can_index(self) -> bool {
        matches!(self.numpy_code(), Some("u4" | "i4" | "u8" | "i8"))
    }
}

impl fmt::Display for Element {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name)
    }
}
