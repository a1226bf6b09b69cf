/// Why memory could not be had or found.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The system refused the allocation, or its size overflows the address space.
    #[error("cannot allocate {bytes} bytes of host memory")]
    OutOfMemory {
        /// The size asked for.
        bytes: u128,
    },
}

/// The result of a call in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;
