use std::marker::PhantomData;

use super::Registry;
use crate::{Error, Result};

/// Names an array of `T` without a search. It survives resizing and renaming.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Handle<T> {
    pub(super) slot: usize,
    pub(super) id: u64,
    pub(super) element: PhantomData<fn() -> T>,
}

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Handle<T> {}

/// A name or a [`Handle`], for the calls that work on arrays of any type.
pub trait Key {
    #[doc(hidden)]
    fn slot(&self, registry: &Registry) -> Result<usize>;
}

impl<T> Key for Handle<T> {
    #[inline]
    fn slot(&self, registry: &Registry) -> Result<usize> {
        match registry.slots.get(self.slot) {
            Some(Some(array)) if array.id == self.id => Ok(self.slot),
            _ => Err(Error::StaleHandle),
        }
    }
}

impl<S: AsRef<str> + ?Sized> Key for &S {
    fn slot(&self, registry: &Registry) -> Result<usize> {
        let name = self.as_ref();
        registry.names.get(name).copied().ok_or_else(|| Error::UnknownName(name.to_owned()))
    }
}
