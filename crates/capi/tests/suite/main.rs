//! Calls the exported functions as C does.

#![allow(clippy::undocumented_unsafe_blocks, reason = "every call keeps the crate's one contract")]

mod arguments;
mod caller;
mod examples;
mod fortran;
mod header;
mod meshes;
mod opencl;
mod tables;
mod toolchain;
