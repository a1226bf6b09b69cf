//! Folds many rows into small tables for a terminal, each with one figure in a cell.

use std::collections::HashMap;
use std::fmt;

use indexmap::{IndexMap, IndexSet};

use crate::{Status, text};

/// Wider tables are printed in parts, to fit a terminal.
const COLUMNS_AT_ONCE: usize = 12;

/// Tables by title. Tables, lines and columns keep the order in which they first appear.
pub(crate) struct Pivots {
    tables: IndexMap<String, Pivot>,
    verify_only: bool,
}

#[derive(Default)]
pub(crate) struct Pivot {
    lines: IndexSet<String>,
    /// A heading may have several lines.
    columns: IndexSet<String>,
    cells: HashMap<(usize, usize), String>,
    /// Each different status other than `ok`.
    notes: IndexSet<String>,
}

impl Pivots {
    pub(crate) fn new(verify_only: bool) -> Self {
        Self { tables: IndexMap::new(), verify_only }
    }

    pub(crate) fn table(&mut self, title: &str, unit: &str) -> &mut Pivot {
        let title = if self.verify_only { title.to_owned() } else { format!("{title} ({unit})") };
        self.tables.entry(title).or_default()
    }
}

impl Pivot {
    /// Shows `value`, or the number of a note with the status.
    pub(crate) fn set(&mut self, line: &str, column: &str, value: Option<f64>, status: &Status) {
        let cell = match status {
            Status::Ok => value.map_or("ok".to_owned(), text::figure),
            Status::Skipped(_) => format!("[{}]", 1 + self.notes.insert_full(status.gist()).0),
            Status::Failed(_) => {
                format!("FAILED [{}]", 1 + self.notes.insert_full(status.gist()).0)
            }
        };
        let line = self.lines.insert_full(line.to_owned()).0;
        self.cells.insert((line, self.columns.insert_full(column.to_owned()).0), cell);
    }
}

impl fmt::Display for Pivots {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.tables.iter().try_for_each(|(title, pivot)| writeln!(formatter, "{title}\n{pivot}"))
    }
}

impl fmt::Display for Pivot {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for first in (0..self.columns.len()).step_by(COLUMNS_AT_ONCE) {
            let part = first..self.columns.len().min(first + COLUMNS_AT_ONCE);
            let headings = part.clone().map(|column| self.columns[column].as_str());
            let lines = self.lines.iter().enumerate().map(|(line, label)| {
                let cell = |column| self.cells.get(&(line, column)).map_or("", String::as_str);
                [label.as_str()].into_iter().chain(part.clone().map(cell)).collect()
            });
            let table = text::columns([""].into_iter().chain(headings), lines, |column| column > 0);
            writeln!(formatter, "{table}")?;
        }
        let mut notes = (1..).zip(&self.notes);
        notes.try_for_each(|(number, note)| writeln!(formatter, " [{number}] {note}"))
    }
}
