//! Upkeep of the manual. Each Rust block of a page is a doctest of this crate.

mod pages;

pub use pages::{Page, root};

#[cfg(doctest)]
include!(concat!(env!("OUT_DIR"), "/examples.rs"));
