//! Sources of the hash tables.
