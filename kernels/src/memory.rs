//! Sources of the registry and the array list.
//!
//! Those that move data of any type need `UNIT` defined as the type to move it in.

/// Reordering of rows, and of the values of index arrays. It needs `UNIT`.
pub const REORDER: &str = include_str!("memory/reorder.cl");
/// The functions with which any kernel appends to an array list and reads it.
pub const LIST: &str = include_str!("memory/list.cl");
/// The kernels behind the host's calls on a list. They need `UNIT`, and `SHARE` as the flags for
/// each work-item, up to 32.
pub const LIST_KERNELS: &str =
    concat!(include_str!("memory/list.cl"), include_str!("memory/list_kernels.cl"));
