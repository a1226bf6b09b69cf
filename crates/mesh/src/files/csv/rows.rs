//! Turns the records under a header into cells.

use std::ops::Range;

use csv::ByteRecord;

use super::layout::{Layout, reader};
use crate::error::invalid;
use crate::files::text::{at_offset, excerpt, leading_number, whole_number};
use crate::{Cell, Result};

impl Layout {
    /// Calls `visit` with each cell in a part of `text`, and the offset of its record.
    pub(super) fn for_each_cell<const D: usize>(
        &self,
        text: &str,
        part: Range<usize>,
        mut visit: impl FnMut(Cell<D>, usize),
    ) -> Result<()> {
        let part = self.for_each_plain_line(text, part, &mut visit);
        let mut reader = reader(&text.as_bytes()[part.clone()], self.separator);
        let (mut record, mut squeezed) = (ByteRecord::new(), ByteRecord::new());
        let mut start = part.start;
        while reader.read_byte_record(&mut record).map_err(std::io::Error::from)? {
            let end = part.start + reader.position().byte() as usize;
            if self.separator == b' ' {
                squeezed.clear();
                squeezed.extend(record.iter().filter(|field| !field.is_empty()));
                std::mem::swap(&mut record, &mut squeezed);
            }
            let cell = self.cell(&record, text.as_bytes()[start..end].trim_ascii());
            if let Some(cell) = cell.map_err(|cause| at_offset(text, start, cause))? {
                visit(cell, start);
            }
            start = end;
        }
        Ok(())
    }

    /// Takes the leading lines that hold only a cell in plain digits, and returns the rest.
    ///
    /// Most large files are all such lines, which need none of a CSV parser's states.
    fn for_each_plain_line<const D: usize>(
        &self,
        text: &str,
        part: Range<usize>,
        visit: &mut impl FnMut(Cell<D>, usize),
    ) -> Range<usize> {
        if self.fields != D + 1 {
            return part;
        }
        let mut rest = &text.as_bytes()[part.clone()];
        loop {
            if let [b'\r' | b'\n', after @ ..] = rest {
                rest = after;
            } else if let Some((values, after)) = self.plain_line::<D>(rest) {
                let value = |column: usize| values[self.columns[column].1];
                let cell = Cell { coords: std::array::from_fn(value), level: value(D) };
                visit(cell, part.end - rest.len());
                rest = after;
            } else {
                return part.end - rest.len()..part.end;
            }
        }
    }

    #[inline]
    fn plain_line<'a, const D: usize>(&self, mut rest: &'a [u8]) -> Option<([u32; 4], &'a [u8])> {
        let mut values = [0; 4];
        for (place, value) in values[..=D].iter_mut().enumerate() {
            let after;
            (*value, after) = leading_number(rest)?;
            let end;
            (end, rest) = after.split_first()?;
            if !(if place < D { *end == self.separator } else { matches!(end, b'\r' | b'\n') }) {
                return None;
            }
        }
        Some((values, rest))
    }

    /// The cell in a record that was spelled `raw`, or none if it is blank or a comment.
    fn cell<const D: usize>(&self, record: &ByteRecord, raw: &[u8]) -> Result<Option<Cell<D>>> {
        let is_comment = raw.starts_with(b"#");
        let quotes = || raw.iter().filter(|&&byte| byte == b'"').count();
        if raw.iter().any(|byte| b"\r\n".contains(byte)) && (is_comment || quotes() % 2 == 1) {
            return Err(invalid!("a quote is not closed, and hides the lines after it"));
        }
        let blank = record.iter().rev().take_while(|field| field.trim_ascii().is_empty()).count();
        if blank == record.len() {
            return Ok(None);
        }
        let has_row_width =
            record.len() >= self.named_fields && record.len() - blank <= self.fields;
        if is_comment {
            return if has_row_width { self.check_comment(record) } else { Ok(()) }.map(|()| None);
        }
        if !has_row_width {
            let (found, wanted) = (record.len(), self.named_fields);
            let line = excerpt(&String::from_utf8_lossy(raw));
            return Err(invalid!("the header has {wanted} fields, but {line} has {found}"));
        }
        let level_field = record[self.columns[D].1].trim_ascii();
        let mut coords = [0; D];
        for (coord, &(name, place)) in coords.iter_mut().zip(&self.columns) {
            *coord = whole_number(name, &record[place])?;
            check_not_thousands(name, *coord, record[place].trim_ascii(), level_field)?;
        }
        Ok(Some(Cell { coords, level: whole_number("level", level_field)? }))
    }

    /// Refuses a comment that may be a cell whose first field starts with `#`, as `#N/A` does.
    fn check_comment(&self, record: &ByteRecord) -> Result<()> {
        let is_number = |field: &[u8]| whole_number("", field).is_ok();
        let first = record[0].trim_ascii();
        let places = || self.columns.iter().map(|&(_, place)| place);
        let is_disabled_cell = places().any(|place| place == 0)
            && is_number(first.strip_prefix(b"#").unwrap_or(first));
        if !is_disabled_cell && places().all(|place| place == 0 || is_number(&record[place])) {
            return Err(invalid!(
                "{} may start a comment or a cell: remove the # or the line",
                excerpt(&String::from_utf8_lossy(first))
            ));
        }
        Ok(())
    }
}

/// Refuses `2.000` or `2,000`, unless the level, which is never in the thousands, ends so too.
fn check_not_thousands(name: &str, value: u32, field: &[u8], level_field: &[u8]) -> Result<()> {
    if let [.., mark @ (b'.' | b','), b'0', b'0', b'0'] = field
        && (1..1000).contains(&value)
        && !level_field.ends_with(&[*mark, b'0', b'0', b'0'])
    {
        return Err(invalid!(
            "{name} is {}, which may mean {value} or {value}000: save it as plain digits",
            String::from_utf8_lossy(field)
        ));
    }
    Ok(())
}
