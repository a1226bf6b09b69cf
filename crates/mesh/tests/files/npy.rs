use hashmesh_mesh::files::Format;

use crate::{assert_refused, parse, rows};

pub fn npy(descr: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let text = format!("{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}, }}\n");
    [b"\x93NUMPY\x01\x00", &(text.len() as u16).to_le_bytes()[..], text.as_bytes(), data].concat()
}

#[test]
fn an_empty_array_is_an_empty_mesh() {
    assert!(rows(&parse(Format::Npy, npy("'<i8'", "(0, 4)", &[])).unwrap()).is_empty());
}

#[test]
fn broken_files_name_the_cause() {
    let wide = [0u64, 1 << 32, 0].map(u64::to_le_bytes).concat();
    for (bytes, cause) in [
        (b"i,j,level\n".to_vec(), "not a .npy file"),
        (b"\x93NUMPY\x01\x00\x40\x00{".to_vec(), "ends before"),
        (b"\x93NUMPY\x02\x00\xff\xff\xff\xff".to_vec(), "over the limit"),
        (npy("'<i4'", "(4000000000, 3)", &[0; 12]), "promises 4000000000 cells"),
        (npy("'<i8'", "(18446744073709551615, 4)", &[]), "promises"),
        (npy("'<i4'", "(1, 3)", &[0; 24]), "but 24 bytes follow"),
        (npy("'<i4'", "(-1, 3)", &[]), "header is broken"),
        (npy("'<i4'", "(3,)", &[0; 12]), "shape [3]"),
        (npy("'|u1'", "(3, 5)", &[0; 15]), "shape [3, 5]"),
        (npy("'<f8'", "(1, 3)", &[0; 24]), "cells are integers"),
        (npy("'|O'", "(1, 3)", &[]), "cells are integers"),
        (npy("[('i', '<i4')]", "(1,)", &[0; 4]), "named fields"),
        (npy("'|i1'", "(3, 3)", &[0, 0, 0, 0, 0, 255, 254, 0, 0]), "row 1: level is -1"),
        (npy("'<u8'", "(1, 3)", &wide), "row 0: j is 4294967296"),
    ] {
        assert_refused(Format::Npy, bytes, cause);
    }
}
