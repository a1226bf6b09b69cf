//! Finds a table's header, separator and columns.

use csv::{ByteRecord, ReaderBuilder};

use crate::Result;
use crate::error::invalid;
use crate::files::text::{at_offset, excerpt, lines, whole_number};

/// In order of preference. A space stands for any run of spaces.
const SEPARATORS: [u8; 5] = *b"\t;,| ";
const MAX_TITLE_LINES: usize = 1000;
const NAMES: [&str; 4] = ["i", "j", "k", "level"];

/// Where the cells are in a text.
pub(super) struct Layout {
    pub(super) separator: u8,
    /// The name and place of `i`, `j`, `k` if there is one, and `level`.
    pub(super) columns: Vec<(&'static str, usize)>,
    /// The header's fields up to the last named one, and in all.
    pub(super) named_fields: usize,
    pub(super) fields: usize,
    /// The offset of the end of the header.
    pub(super) body: usize,
}

/// A line that names the columns `i`, `j` and `level`.
struct Header<'a> {
    offset: usize,
    line: &'a str,
    separator: u8,
    names: Vec<String>,
}

impl Layout {
    pub(super) fn find(text: &str) -> Result<Self> {
        let mut header: Option<Header> = None;
        let mut first_row = None;
        for (offset, line) in lines(text).take(MAX_TITLE_LINES) {
            // A title or comment may name the columns too: the last line to do so is the header,
            // and `numpy.savetxt` writes that as a comment.
            if let Some(found) = Header::parse(offset, line) {
                if !is_comment(line) || header.as_ref().is_none_or(|old| is_comment(old.line)) {
                    header = Some(found);
                }
            } else if !is_comment(line)
                && let Some(separator) = separator_of_numbers(line)
            {
                first_row = Some((offset, line, separator));
                if header.is_some() || is_only_numbers(line, separator) {
                    break;
                }
                first_row = None;
            }
        }
        let Some(header) = header else {
            let Some((offset, line)) = first_row.map(|row| (row.0, row.1)).or(lines(text).next())
            else {
                return Err(invalid!("the file is empty"));
            };
            let cause = invalid!(
                "found {} and no header above it; add one that names the columns i, j, level, \
                 and k in 3D",
                excerpt(line)
            );
            return Err(at_offset(text, offset, cause));
        };
        // `numpy.savetxt` separates the rows by spaces, whatever its header uses.
        let separator = match first_row {
            Some((_, line, separator)) if split(line, header.separator).len() < 3 => separator,
            _ => header.separator,
        };
        header.layout(separator).map_err(|cause| at_offset(text, header.offset, cause))
    }
}

impl<'a> Header<'a> {
    fn parse(offset: usize, line: &'a str) -> Option<Self> {
        let lower = line.trim_start_matches('#').to_lowercase();
        if !lower.contains("level") {
            return None;
        }
        SEPARATORS.into_iter().find_map(|separator| {
            let names = split(&lower, separator);
            let has = |name: &&str| names.iter().any(|found| found == name);
            ["i", "j", "level"].iter().all(has).then_some(Self { offset, line, separator, names })
        })
    }

    fn layout(&self, separator: u8) -> Result<Layout> {
        let mut columns = Vec::new();
        for name in NAMES {
            let mut places = (0..self.names.len()).filter(|&place| self.names[place] == name);
            columns.extend(places.next().map(|place| (name, place)));
            if places.next().is_some() {
                return Err(invalid!("two columns are named {name}: rename or remove one"));
            }
        }
        let unnamed = self.names.iter().rev().take_while(|name| name.is_empty()).count();
        let (fields, body) = (self.names.len(), self.offset + self.line.len());
        Ok(Layout { separator, columns, named_fields: fields - unnamed, fields, body })
    }
}

pub(super) fn reader(text: &[u8], separator: u8) -> csv::Reader<&[u8]> {
    ReaderBuilder::new().has_headers(false).flexible(true).delimiter(separator).from_reader(text)
}

fn is_comment(line: &str) -> bool {
    line.trim_start().starts_with('#')
}

fn split(line: &str, separator: u8) -> Vec<String> {
    let mut record = ByteRecord::new();
    if !line.as_bytes().contains(&separator)
        || reader(line.as_bytes(), separator).read_byte_record(&mut record).is_err()
    {
        return Vec::new();
    }
    let fields = record.iter().filter(|field| separator != b' ' || !field.is_empty());
    fields.map(|field| String::from_utf8_lossy(field).trim().trim_matches('"').to_owned()).collect()
}

fn is_number(field: &str) -> bool {
    whole_number("", field.as_bytes()).is_ok()
}

/// The separator under which `line` has enough numbers to be a cell.
fn separator_of_numbers(line: &str) -> Option<u8> {
    let numbers = |separator| split(line, separator).iter().filter(|f| is_number(f)).count();
    SEPARATORS.into_iter().find(|&separator| numbers(separator) >= 3)
}

fn is_only_numbers(line: &str, separator: u8) -> bool {
    split(line, separator).iter().all(|field| field.is_empty() || is_number(field))
}
