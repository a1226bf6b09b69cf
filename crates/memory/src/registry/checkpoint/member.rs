//! How a member describes its array: a version 1.0 `.npy` header, and a comment.

use std::io::Read;

use super::Attempt;
use crate::{Element, Flags, Spec};

pub(super) const SUFFIX: &str = ".npy";
const START: &[u8; 8] = b"\x93NUMPY\x01\x00";
const BYTE_ORDER: char = if cfg!(target_endian = "big") { '>' } else { '<' };
/// NumPy 1 opens no array with more.
const MAX_AXES: usize = 32;

pub(super) fn header(element: Element, shape: &[usize]) -> Attempt<Vec<u8>> {
    let code = element.numpy_code().ok_or("NumPy has no such element type")?;
    if shape.len() > MAX_AXES {
        return Err(format!("NumPy cannot open more than {MAX_AXES} axes").into());
    }
    let axes: String = shape.iter().map(|len| format!("{len},")).collect();
    let text =
        format!("{{'descr': '{BYTE_ORDER}{code}', 'fortran_order': False, 'shape': ({axes}), }}");
    // The format pads the header so that the data starts at a multiple of 64 bytes.
    let before = START.len() + 2;
    let len = (before + text.len() + 1).next_multiple_of(64) - before;
    let padded = format!("{text:<0$}\n", len - 1);
    Ok([START, &(len as u16).to_le_bytes()[..], padded.as_bytes()].concat())
}

/// The element type, the shape, and the bytes that the header takes.
pub(super) fn read_header(member: &mut impl Read) -> Attempt<(Element, Vec<usize>, u64)> {
    let mut start = [0; START.len() + 2];
    member.read_exact(&mut start)?;
    let Some(&[low, high]) = start.strip_prefix(START) else {
        return Err("it is not a version 1.0 .npy file".into());
    };
    let mut text = String::new();
    member.take(u16::from_le_bytes([low, high]).into()).read_to_string(&mut text)?;
    let fields = text.trim_end().strip_prefix("{'descr': '").and_then(|rest| {
        let (descr, rest) = rest.split_once("', 'fortran_order': False, 'shape': (")?;
        let axes = rest.strip_suffix("), }")?.split_terminator(',');
        Some((descr, axes.map(|len| len.trim().parse().ok()).collect::<Option<_>>()?))
    });
    let (descr, shape) = fields.ok_or("its header is not that of a plain array in C order")?;
    let code = descr.strip_prefix([BYTE_ORDER, '|']);
    let number = Element::numbers().into_iter().find(|&(_, known)| Some(known) == code);
    let (element, _) = number.ok_or_else(|| format!("{descr:?} is no number of this machine"))?;
    Ok((element, shape, (start.len() + text.len()) as u64))
}

/// Empty, `index;`, `tag=TAG` or `index;tag=TAG`.
pub(super) fn comment(spec: &Spec) -> String {
    let index = if spec.flags.contains(Flags::INDEX) { "index;" } else { "" };
    spec.tag.as_ref().map_or(index.to_owned(), |tag| format!("{index}tag={tag}"))
}

pub(super) fn read_comment(comment: &str) -> Attempt<(Flags, Option<String>)> {
    let (flags, rest) = match comment.strip_prefix("index;") {
        Some(rest) => (Flags::CHECKPOINTED | Flags::INDEX, rest),
        None => (Flags::CHECKPOINTED, comment),
    };
    match rest.strip_prefix("tag=") {
        None if !rest.is_empty() => Err(format!("{comment:?} gives no flags or tag").into()),
        tag => Ok((flags, tag.map(str::to_owned))),
    }
}
