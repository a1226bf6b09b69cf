//! What a run found, and the files and tables that show it.

mod folder;
mod html;
mod machine;
mod pivot;
mod sheet;

use std::fmt;
use std::time::SystemTime;

pub use folder::Folder;
pub use machine::Machine;
pub(crate) use pivot::{Pivots, figure};
use serde::Serialize;
use sheet::Sheet;

use crate::{Config, NeighborRow, Status, TableRow, neighbors, tables};

/// Rises when a field of `results.json` is removed or changes its meaning.
const FORMAT_VERSION: u32 = 1;

/// The content of `results.json`. It displays as tables for a terminal.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Results {
    /// The version of this format.
    pub format_version: u32,
    /// The version of hashmesh.
    pub version: String,
    /// When the run started, in RFC 3339.
    pub started: String,
    /// What it ran on.
    pub machine: Machine,
    /// The text of its config.
    pub config: String,
    /// How many rows there are once the run has finished.
    pub planned_rows: usize,
    /// The rows of `[[neighbors]]`.
    pub neighbors: Vec<NeighborRow>,
    /// The rows of `[[tables]]`.
    pub tables: Vec<TableRow>,
}

impl Results {
    pub(crate) fn new(config: &Config, planned_rows: usize) -> Self {
        Self {
            format_version: FORMAT_VERSION,
            version: env!("CARGO_PKG_VERSION").to_owned(),
            started: now(),
            machine: Machine::this(),
            config: config.text.clone(),
            planned_rows,
            neighbors: Vec::new(),
            tables: Vec::new(),
        }
    }

    /// The status of every row so far.
    pub fn statuses(&self) -> impl Iterator<Item = &Status> {
        self.neighbors
            .iter()
            .map(|row| &row.status)
            .chain(self.tables.iter().map(|row| &row.status))
    }

    /// How many rows have failed.
    pub fn failures(&self) -> usize {
        self.statuses().filter(|status| matches!(status, Status::Failed(_))).count()
    }

    fn sheets(&self) -> Vec<Sheet> {
        vec![Sheet::new("neighbors", &self.neighbors), Sheet::new("tables", &self.tables)]
    }

    fn pivots(&self) -> Pivots {
        let mut pivots = Pivots::default();
        neighbors::pivot(&self.neighbors, &mut pivots);
        tables::pivot(&self.tables, &mut pivots);
        pivots
    }

    fn tally(&self) -> String {
        let (planned, done, failed) = (self.planned_rows, self.statuses().count(), self.failures());
        let ok = self.statuses().filter(|status| **status == Status::Ok).count();
        let tally = format!(
            "{planned} rows: {ok} verified, {} skipped, {failed} failed",
            done - ok - failed
        );
        if done < planned { format!("{tally}, {} not run", planned - done) } else { tally }
    }
}

impl fmt::Display for Results {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}\n\n{}{}", self.machine, self.pivots(), self.tally())
    }
}

fn now() -> String {
    humantime::format_rfc3339_seconds(SystemTime::now()).to_string()
}
