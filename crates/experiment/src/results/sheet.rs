use std::io::{self, Write};

use serde::Serialize;
use serde_json::{Map, Value};

/// Rows of any experiment as named columns, which are the fields of its row type.
pub(super) struct Sheet {
    pub(super) name: &'static str,
    pub(super) columns: Vec<String>,
    pub(super) rows: Vec<Vec<Value>>,
}

impl Sheet {
    pub(super) fn new<Row: Serialize + Default>(name: &'static str, rows: &[Row]) -> Self {
        let fields = |row: &Row| match serde_json::to_value(row) {
            Ok(Value::Object(fields)) => fields,
            _ => Map::new(),
        };
        let columns = fields(&Row::default()).keys().cloned().collect();
        Self {
            name,
            columns,
            rows: rows.iter().map(|row| fields(row).into_values().collect()).collect(),
        }
    }

    pub(super) fn write_csv(&self, file: &mut dyn Write) -> io::Result<()> {
        let mut csv = csv::Writer::from_writer(file);
        csv.write_record(&self.columns)?;
        for row in &self.rows {
            csv.write_record(row.iter().map(inert))?;
        }
        csv.flush()
    }
}

pub(super) fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        number => number.to_string(),
    }
}

/// Keeps a spreadsheet from running a name as a formula.
fn inert(value: &Value) -> String {
    match value {
        Value::String(name) if name.trim_start().starts_with(['=', '+', '-', '@']) => {
            format!("'{name}")
        }
        _ => text(value),
    }
}
