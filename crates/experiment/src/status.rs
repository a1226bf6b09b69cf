use std::fmt;

use serde::{Serialize, Serializer};

/// How a row ended.
#[derive(Debug, Clone, PartialEq, Eq, Default)]
pub enum Status {
    /// It was measured, and its result equals an independent one.
    #[default]
    Ok,
    /// It cannot run here, for this reason.
    Skipped(String),
    /// It gave an error or a wrong result.
    Failed(String),
}

/// A step of a row: its value, or the status with which the row ends early.
pub(crate) type Attempt<T> = Result<T, Status>;

impl Status {
    fn of(error: impl fmt::Display, is_refusal: bool) -> Self {
        (if is_refusal { Self::Skipped } else { Self::Failed })(error.to_string())
    }
}

impl fmt::Display for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ok => write!(formatter, "ok"),
            Self::Skipped(why) => write!(formatter, "skipped: {why}"),
            Self::Failed(why) => write!(formatter, "failed: {why}"),
        }
    }
}

impl Serialize for Status {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl From<hashmesh_memory::Error> for Status {
    fn from(error: hashmesh_memory::Error) -> Self {
        use hashmesh_memory::Error::{OutOfMemory, OverBudget};
        Self::of(&error, matches!(error, OutOfMemory { .. } | OverBudget { .. }))
    }
}

impl From<hashmesh_mesh::Error> for Status {
    fn from(error: hashmesh_mesh::Error) -> Self {
        Self::of(&error, error.is_too_large())
    }
}

impl From<hashmesh_table::Error> for Status {
    fn from(error: hashmesh_table::Error) -> Self {
        Self::of(&error, error.is_refusal())
    }
}

impl From<hashmesh_neighbors::Error> for Status {
    fn from(error: hashmesh_neighbors::Error) -> Self {
        Self::of(&error, error.is_refusal())
    }
}

#[cfg(feature = "opencl")]
impl From<hashmesh_device::Error> for Status {
    fn from(error: hashmesh_device::Error) -> Self {
        use hashmesh_device::Error::{NoDriver, NoLibrary, NoSuchDevice, TooLarge};
        let is_refusal =
            matches!(error, NoLibrary | NoDriver | NoSuchDevice { .. } | TooLarge { .. });
        Self::of(error, is_refusal)
    }
}
