use std::io;
use std::path::PathBuf;

/// Why a run could not start, or its results could not be saved.
///
/// A row that cannot run is no error: its [`Status`](crate::Status) says why.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The config is at fault.
    #[error("{}{}: {cause}", path.display(), line.map_or(String::new(), |n| format!(": line {n}")))]
    Config {
        /// The config file.
        path: PathBuf,
        /// The line, from 1, if one is to blame.
        line: Option<usize>,
        /// What is wrong.
        cause: String,
    },
    /// The folder holds the results of another run.
    #[error("{} exists, and results are never overwritten: choose another folder", .0.display())]
    EarlierResults(PathBuf),
    /// A file or folder could not be read or made.
    #[error("{}: {cause}", path.display())]
    Io {
        /// The file or folder.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// A result file could not be written.
    #[error(transparent)]
    Save(#[from] hashmesh_mesh::Error),
}

impl Error {
    pub(crate) fn io(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        |cause| Self::Io { path: path.into(), cause }
    }
}

/// The result of a call in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;
