//! Lines and whole numbers in text files.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::columns::Columns;
use crate::error::invalid;
use crate::{Cell, Error, PIECES, Result};

const PART_BYTES: usize = 1 << 20;

/// The lines that hold anything, trimmed, each with its offset. A line ends at LF, CR or both.
pub(super) fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> + Clone {
    let trimmed = text.split(['\n', '\r']).map(|line| line.trim_matches(' '));
    trimmed
        .filter(|line| !line.trim_ascii().is_empty())
        .map(move |line| (line.as_ptr().addr() - text.as_ptr().addr(), line))
}

/// Cuts `text` from offset `start` into parts that end at line breaks.
pub(super) fn cut_at_lines(text: &str, mut start: usize) -> Vec<Range<usize>> {
    let mut parts = Vec::new();
    while start < text.len() {
        let at_break = |&end: &usize| b"\r\n".contains(&text.as_bytes()[end]);
        let end = (start + PART_BYTES..text.len()).find(at_break).unwrap_or(text.len());
        parts.push(start..end);
        start = end;
    }
    parts
}

/// Joins the cells that `parse` finds in each part of a text. The first error wins.
pub(super) fn parse_parts<const D: usize>(
    parts: Vec<Range<usize>>,
    parse: impl Fn(Range<usize>, &mut Vec<Cell<D>>) -> Result<()> + Sync,
) -> Result<Columns<D>> {
    const TYPICAL_LINE_BYTES: usize = 12;
    let rows = parts.iter().map(Range::len).sum::<usize>() / TYPICAL_LINE_BYTES;
    // Naming a line takes a scan from the top, so parts after a failed one are not parsed.
    let failed_at = AtomicUsize::new(usize::MAX);
    let parsed = PIECES.map(rows, parts, |part| {
        let (start, mut cells) = (part.start, Vec::new());
        if start < failed_at.load(Ordering::Relaxed) {
            cells.reserve(part.len() / TYPICAL_LINE_BYTES);
            parse(part, &mut cells).inspect_err(|_| {
                failed_at.fetch_min(start, Ordering::Relaxed);
            })?;
        }
        let len = cells.len();
        Ok((cells, len))
    });
    Columns::from_tasks(parsed.into_iter().collect::<Result<_>>()?, |cells, mut rows| {
        cells.into_iter().enumerate().for_each(|(row, cell)| rows.set(row, cell));
        Ok(())
    })
}

/// Blames the line that holds the first byte from `offset` that is not a line break.
pub(super) fn at_offset(text: &str, offset: usize, cause: Error) -> Error {
    let bytes = text.as_bytes();
    let end = offset + bytes[offset..].iter().take_while(|byte| b"\r\n".contains(byte)).count();
    let breaks = (0..end).filter(|&at| match bytes[at] {
        b'\r' => bytes.get(at + 1) != Some(&b'\n'),
        byte => byte == b'\n',
    });
    Error::Line { line: 1 + breaks.count(), cause: Box::new(cause) }
}

/// Shortens text from a file for a message, and escapes its control characters.
pub(super) fn excerpt(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}

/// Splits off one to nine digits, which cannot overflow.
#[inline]
pub(super) fn leading_number(bytes: &[u8]) -> Option<(u32, &[u8])> {
    let digits = bytes.iter().take(9).take_while(|byte| byte.is_ascii_digit());
    let (len, value) =
        digits.fold((0, 0), |(len, value), byte| (len + 1, value * 10 + u32::from(byte - b'0')));
    (len > 0).then(|| (value, &bytes[len..]))
}

/// Reads the value of `name` from a spelling such as `3`, `3.0`, `3,0` or `3.000e+00`.
#[inline]
pub(super) fn whole_number(name: &str, field: &[u8]) -> Result<u32> {
    match leading_number(field.trim_ascii_start()) {
        Some((value, [] | b".0")) => Ok(value),
        _ => spelled_number(name, field),
    }
}

fn spelled_number(name: &str, field: &[u8]) -> Result<u32> {
    let field = String::from_utf8_lossy(field);
    let field = field.trim();
    let refuse = |why| Err(invalid!("{name} is {}, which {why}", excerpt(field)));
    let Ok(value) = field.parse().or_else(|_| field.replacen(',', ".", 1).parse::<f64>()) else {
        return refuse("is not a number");
    };
    if value.fract() != 0.0 {
        return refuse("is not a whole number");
    }
    if !(0.0..=f64::from(u32::MAX)).contains(&value) {
        return refuse("is out of range");
    }
    if let Some((mantissa, exponent)) = field.split_once(['e', 'E'])
        && let Some((_, decimals)) = mantissa.split_once(['.', ','])
        && exponent.parse().is_ok_and(|exponent: usize| exponent > decimals.len())
    {
        return refuse("has lost its last digits: save it in full");
    }
    Ok(value as u32)
}
