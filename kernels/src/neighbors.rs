//! Sources of the neighbour methods.
