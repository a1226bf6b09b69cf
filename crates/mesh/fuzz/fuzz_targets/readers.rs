//! No file may make a reader panic, hang, or return more cells than it has room for.

#![no_main]

use hashmesh_mesh::files::{self, Format, GridOptions};
use hashmesh_mesh::with_mesh;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let options = GridOptions { dims: None, periodic: [bytes.len() % 4 == 0, false, false] };
    for format in [Format::Npy, Format::Ubc, Format::Text] {
        if let Ok(mesh) = files::read_from(bytes, format, &options) {
            assert!(with_mesh!(mesh, mesh => mesh.view().len()) <= bytes.len() / 3);
        }
    }
});
