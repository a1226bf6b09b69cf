//! What a run found, and the files that hold it.

mod folder;
mod load;
mod machine;
mod recorder;
mod resume;
mod sheet;

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use std::time::SystemTime;

pub use folder::Folder;
use hashmesh_mesh::files::write_atomically;
use itertools::Itertools;
pub use machine::Machine;
pub(crate) use recorder::Recorder;
use serde::{Deserialize, Serialize};

use crate::advice::Advice;
use crate::pivot::Pivots;
use crate::row::{AnyRow, Nouns, Summary};
use crate::{Config, Error, Filter, NeighborRow, Result, Status, TableRow};
use crate::{input, neighbors, report, tables, text};

/// Rises when a field of `results.json` is removed or changes its meaning.
const FORMAT_VERSION: u32 = 1;

/// The content of `results.json`. It displays as tables for a terminal.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Results {
    /// The version of this format.
    pub format_version: u32,
    /// The version of hashmesh.
    pub version: String,
    /// The CRC-32 of the program that ran.
    pub build: Option<u32>,
    /// When the run started, in RFC 3339.
    pub started: String,
    /// What it ran on.
    pub machine: Machine,
    /// The name of its config file.
    #[serde(default)]
    pub config_name: String,
    /// The text of its config.
    pub config: String,
    /// The CRC-32 of each mesh file, by the mesh's name.
    #[serde(default)]
    pub mesh_files: BTreeMap<String, u32>,
    /// What picked its rows from those of the config.
    #[serde(default)]
    pub filters: Vec<Filter>,
    /// The method that the report gives speed-ups over, if one was chosen.
    pub baseline: Option<String>,
    /// Whether the rows were verified without being timed.
    #[serde(default)]
    pub verify_only: bool,
    /// How many rows there are once the run has finished.
    pub planned_rows: usize,
    /// The rows of `[[neighbors]]`.
    pub neighbors: Vec<NeighborRow>,
    /// The rows of `[[tables]]`.
    pub tables: Vec<TableRow>,
}

impl Results {
    pub(crate) fn new(config: &Config, mesh_files: BTreeMap<String, u32>) -> Self {
        Self {
            format_version: FORMAT_VERSION,
            version: env!("CARGO_PKG_VERSION").to_owned(),
            build: std::env::current_exe().and_then(|program| input::checksum(&program)).ok(),
            started: now(),
            machine: Machine::this(),
            config_name: config.name(),
            config: config.text.clone(),
            mesh_files,
            filters: Vec::new(),
            baseline: None,
            verify_only: false,
            planned_rows: 0,
            neighbors: Vec::new(),
            tables: Vec::new(),
        }
    }

    pub(crate) fn push(&mut self, row: AnyRow) {
        match row {
            AnyRow::Neighbors(row) => self.neighbors.push(row),
            AnyRow::Tables(row) => self.tables.push(row),
        }
    }

    pub(crate) fn experiments(&self) -> [(Nouns, Vec<Summary>); 2] {
        [
            (NeighborRow::NOUNS, self.neighbors.iter().map(NeighborRow::summary).collect()),
            (TableRow::NOUNS, self.tables.iter().map(TableRow::summary).collect()),
        ]
    }

    pub(crate) fn summaries(&self) -> impl Iterator<Item = Summary> {
        self.experiments().into_iter().flat_map(|(_, rows)| rows)
    }

    /// The status of every row so far.
    pub fn statuses(&self) -> impl Iterator<Item = &Status> {
        let neighbors = self.neighbors.iter().map(|row| &row.status);
        neighbors.chain(self.tables.iter().map(|row| &row.status))
    }

    /// How many rows have failed.
    pub fn failures(&self) -> usize {
        self.statuses().filter(|status| status.is_failure()).count()
    }

    /// Chooses the method that the report gives speed-ups over.
    pub fn set_baseline(&mut self, method: &str) -> Result<()> {
        let methods = self.neighbors.iter().map(|row| row.method.clone()).collect_vec();
        self.choose_baseline(method, methods.iter().map(String::as_str))
    }

    pub(crate) fn choose_baseline<'a>(
        &mut self,
        method: &str,
        methods: impl Iterator<Item = &'a str>,
    ) -> Result<()> {
        let methods = methods.unique().collect_vec();
        if !methods.contains(&method) {
            let hint = match methods.as_slice() {
                [] => "it has no [[neighbors]] rows".to_owned(),
                methods => format!("choose {}", methods.join(", ")),
            };
            let why = format!("the baseline {method:?} is no method of this run: {hint}");
            return Err(Error::Refused(why));
        }
        self.baseline = Some(method.to_owned());
        Ok(())
    }

    /// Writes the report: one HTML page that needs no other file and no network.
    pub fn write_report(&self, path: impl AsRef<Path>) -> Result<()> {
        let page = report::page(self);
        Ok(write_atomically(path, |file| Ok(file.write_all(page.as_bytes())?))?)
    }

    pub(crate) fn not_run(&self) -> usize {
        self.planned_rows.saturating_sub(self.statuses().count())
    }

    pub(crate) fn tally(&self) -> String {
        let (done, failed, not_run) = (self.statuses().count(), self.failures(), self.not_run());
        let ok = self.statuses().filter(|status| **status == Status::Ok).count();
        let (rows, skipped) = (text::count(done + not_run, "row"), done - ok - failed);
        let tally = format!("{rows}: {ok} verified, {skipped} skipped, {failed} failed");
        if not_run > 0 { format!("{tally}, {not_run} not run") } else { tally }
    }
}

impl fmt::Display for Results {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut pivots = Pivots::new(self.verify_only);
        neighbors::pivot(&self.neighbors, &mut pivots);
        tables::pivot(&self.tables, &mut pivots);
        write!(formatter, "{}\n\n{pivots}", self.machine)?;
        for (nouns, rows) in self.experiments() {
            let verdict = Advice::new(&rows).verdict(&nouns, str::to_owned);
            verdict.iter().try_for_each(|verdict| writeln!(formatter, "{verdict}"))?;
        }
        formatter.write_str(&self.tally())
    }
}

fn now() -> String {
    humantime::format_rfc3339_seconds(SystemTime::now()).to_string()
}
