//! Folds many rows into small tables, each with one figure in a cell.

use std::collections::HashMap;
use std::fmt;

use comfy_table::{CellAlignment, Table, presets};

use crate::Status;

/// Wider tables are printed in parts, to fit a terminal.
const COLUMNS_AT_ONCE: usize = 12;

/// Tables by title. Tables, lines and columns keep the order in which they first appear.
#[derive(Default)]
pub(crate) struct Pivots(pub(super) Vec<Pivot>);

#[derive(Default)]
pub(crate) struct Pivot {
    pub(super) title: String,
    lines: Vec<String>,
    /// A heading may have several lines.
    pub(super) columns: Vec<String>,
    cells: HashMap<(usize, usize), String>,
    /// Each different status other than `ok`.
    pub(super) notes: Vec<String>,
}

impl Pivots {
    pub(crate) fn table(&mut self, title: String) -> &mut Pivot {
        let known = self.0.iter().rposition(|pivot| pivot.title == title);
        let index = known.unwrap_or_else(|| {
            self.0.push(Pivot { title, ..Pivot::default() });
            self.0.len() - 1
        });
        &mut self.0[index]
    }
}

impl Pivot {
    /// Shows `value`, or the number of a note with the status.
    pub(crate) fn set(&mut self, line: &str, column: &str, value: Option<f64>, status: &Status) {
        let cell = match status {
            Status::Ok => value.map(figure).unwrap_or_default(),
            Status::Skipped(_) => format!("[{}]", self.note(status)),
            Status::Failed(_) => format!("FAILED [{}]", self.note(status)),
        };
        self.cells.insert((place(&mut self.lines, line), place(&mut self.columns, column)), cell);
    }

    fn note(&mut self, status: &Status) -> usize {
        // Rows that differ only in a closing remark in brackets share a note.
        let text = status.to_string();
        let shared = text.strip_suffix(')').and_then(|text| text.rsplit_once(" ("));
        let shared = shared.filter(|_| matches!(status, Status::Skipped(_)));
        1 + place(&mut self.notes, shared.map_or(&text, |(reason, _)| reason))
    }

    /// Each line's label and cells.
    pub(super) fn lines(&self) -> impl Iterator<Item = (&str, Vec<&str>)> {
        self.lines.iter().enumerate().map(|(line, label)| {
            let cell = |column| self.cells.get(&(line, column)).map_or("", String::as_str);
            (label.as_str(), (0..self.columns.len()).map(cell).collect())
        })
    }
}

fn place(labels: &mut Vec<String>, label: &str) -> usize {
    labels.iter().position(|known| known == label).unwrap_or_else(|| {
        labels.push(label.to_owned());
        labels.len() - 1
    })
}

/// Spells a positive number with at least three significant digits.
pub(crate) fn figure(value: f64) -> String {
    let decimals = (2.0 - value.log10().floor()).clamp(0.0, 6.0) as usize;
    format!("{value:.decimals$}")
}

impl fmt::Display for Pivots {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|pivot| writeln!(formatter, "{pivot}"))
    }
}

impl fmt::Display for Pivot {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(formatter, "{}", self.title)?;
        for (part, headings) in self.columns.chunks(COLUMNS_AT_ONCE).enumerate() {
            let mut table = Table::new();
            table.load_style(presets::NOTHING);
            table.set_header([""].into_iter().chain(headings.iter().map(String::as_str)));
            for (label, cells) in self.lines() {
                table.add_row(
                    [&[label], &cells[part * COLUMNS_AT_ONCE..][..headings.len()]].concat(),
                );
            }
            for column in table.column_iter_mut().skip(1) {
                column.set_cell_alignment(CellAlignment::Right);
                column.set_padding((1, 0));
            }
            writeln!(formatter, "{}", table.trim_fmt())?;
        }
        (1..)
            .zip(&self.notes)
            .try_for_each(|(number, note)| writeln!(formatter, " [{number}] {note}"))
    }
}
