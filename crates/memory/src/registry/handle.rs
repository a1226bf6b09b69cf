use std::marker::PhantomData;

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
