//! Adaptation, against geometry done the slow way.

mod adapt;
mod meshes;
mod oracle;
mod order;
mod pitfalls;
mod remap;
mod threads;
