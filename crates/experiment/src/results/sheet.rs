//! Rows as CSV. The columns are the fields of the row's type.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::{Map, Value};

pub(super) fn write<Row: Serialize + Default>(
    file: &mut dyn Write,
    rows: &[Row],
) -> io::Result<()> {
    let mut csv = csv::Writer::from_writer(file);
    csv.write_record(fields(&Row::default())?.keys())?;
    for row in rows {
        csv.write_record(fields(row)?.values().map(cell))?;
    }
    csv.flush()
}

pub(super) fn append(file: &mut dyn Write, row: &impl Serialize) -> io::Result<()> {
    let mut csv = csv::Writer::from_writer(file);
    csv.write_record(fields(row)?.values().map(cell))?;
    csv.flush()
}

fn fields(row: &impl Serialize) -> io::Result<Map<String, Value>> {
    Ok(serde_json::from_value(serde_json::to_value(row)?)?)
}

fn cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        // In some locales a spreadsheet starts a new cell at any of these, quoted or not.
        Value::String(text) => text.split_inclusive([';', '\t', '\r', '\n']).map(inert).collect(),
        number => number.to_string(),
    }
}

/// Keeps a spreadsheet from running a name as a formula.
fn inert(text: &str) -> String {
    let start = text.trim_start_matches(|letter: char| letter.is_whitespace() || letter == '"');
    let guard = if start.starts_with(['=', '+', '-', '@']) { "'" } else { "" };
    format!("{guard}{text}")
}
