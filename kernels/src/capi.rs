//! Sources of the C interface.

/// Puts results into the caller's layout and numbering. It needs nothing before it.
pub const EXPORT: &str = include_str!("capi/export.cl");
