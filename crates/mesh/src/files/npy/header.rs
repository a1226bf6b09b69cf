//! The header of a `.npy` file, as `numpy.lib.format` defines it.
//!
//! It is parsed here because the `.npy` crates allocate and multiply a header's sizes unchecked.

use std::io::Read;

use crate::Result;
use crate::error::invalid;

const MAGIC: &[u8] = b"\x93NUMPY";
/// NumPy refuses longer headers too.
const MAX_TEXT: usize = 10_000;

/// What a header says about the array after it.
pub(super) struct Header {
    /// The element type without its byte order, such as `i4`.
    pub(super) element: String,
    pub(super) big_endian: bool,
    pub(super) fortran_order: bool,
    pub(super) shape: Vec<u64>,
}

impl Header {
    pub(super) fn read(reader: &mut impl Read) -> Result<Self> {
        let text = read_text(reader)?.replace('"', "'").replace(char::is_whitespace, "");
        let broken = || invalid!("the .npy header is broken");
        let after = |key| text.split_once(key).map(|(_, rest)| rest).ok_or_else(broken);
        let between = |key, end| Ok(after(key)?.split_once(end).ok_or_else(broken)?.0);
        if after("'descr':")?.starts_with('[') {
            return Err(invalid!("the array has named fields; save a plain 2D array of integers"));
        }
        let descr: Result<&str> = between("'descr':'", '\'');
        let (byte_order, element) = descr?.split_at_checked(1).ok_or_else(broken)?;
        let big_endian = match byte_order {
            ">" => true,
            "<" => false,
            "|" | "=" => cfg!(target_endian = "big"),
            _ => return Err(broken()),
        };
        let fortran_order = match after("'fortran_order':")? {
            rest if rest.starts_with("True") => true,
            rest if rest.starts_with("False") => false,
            _ => return Err(broken()),
        };
        // Python 2 wrote long integers as `3L`.
        let length = |text: &str| text.trim_end_matches('L').parse().map_err(|_| broken());
        let shape = between("'shape':(", ')')?.split_terminator(',').map(length);
        let shape = shape.collect::<Result<_>>()?;
        Ok(Self { element: element.to_owned(), big_endian, fortran_order, shape })
    }
}

fn read_text(reader: &mut impl Read) -> Result<String> {
    let mut take = |len: usize| -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        if reader.by_ref().take(len as u64).read_to_end(&mut bytes)? < len {
            return Err(invalid!("the file ends before the end of a .npy header"));
        }
        Ok(bytes)
    };
    let length_bytes = match take(MAGIC.len() + 2)?.strip_prefix(MAGIC) {
        Some([1, 0]) => 2,
        Some([2 | 3, 0]) => 4,
        Some(version) => return Err(invalid!("unknown .npy version {version:?}")),
        None => return Err(invalid!("not a .npy file: it does not start as numpy.save's do")),
    };
    let len = take(length_bytes)?.iter().rev().fold(0, |len, &byte| len << 8 | usize::from(byte));
    if len > MAX_TEXT {
        return Err(invalid!("the .npy header of {len} bytes is over the limit of {MAX_TEXT}"));
    }
    Ok(String::from_utf8_lossy(&take(len)?).into_owned())
}

/// The element types that are written.
#[derive(Clone, Copy)]
pub(in crate::files) enum Element {
    I32,
    U32,
}

/// The header of a C-order array in this machine's byte order.
pub(in crate::files) fn header(element: Element, rows: usize, width: usize) -> Vec<u8> {
    // With magic, version and length, the data starts at byte 128.
    const TEXT: usize = 118;
    let order = if cfg!(target_endian = "big") { '>' } else { '<' };
    let element = match element {
        Element::I32 => "i4",
        Element::U32 => "u4",
    };
    let fields = format!(
        "{{'descr': '{order}{element}', 'fortran_order': False, 'shape': ({rows}, {width}), }}"
    );
    let text = format!("{fields:<0$}\n", TEXT - 1);
    [MAGIC, &[1, 0, TEXT as u8, 0], text.as_bytes()].concat()
}
