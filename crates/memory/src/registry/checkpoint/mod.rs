//! Checkpoints as `.npz` files: a zip archive with one uncompressed `NAME.npy` for each array.
//!
//! A member's zip comment holds the array's flags and tag, so NumPy sees the arrays and nothing else.

mod latched;
mod member;
mod restore;
mod save;

use std::path::Path;

use crate::{Error, Result};

/// The bytes that pass through the host at a time.
const PIECE: usize = 1 << 20;

/// The registry's own error, or anything that the file or the system is to blame for.
type Attempt<T> = Result<T, Box<dyn std::error::Error>>;

fn blame(path: &Path, cause: Box<dyn std::error::Error>) -> Error {
    cause.downcast().map_or_else(
        |cause| Error::Checkpoint { path: path.to_owned(), cause: cause.to_string() },
        |own| *own,
    )
}
