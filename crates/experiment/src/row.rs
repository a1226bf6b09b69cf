//! What the rows of every experiment have in common.

use std::fmt::{self, Debug};

use serde::{Deserialize, Serialize};

use crate::measure::Timing;
use crate::{DeviceName, NeighborRow, Status, TableRow, Threads, text};

/// A finished row of any experiment.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum AnyRow {
    Neighbors(NeighborRow),
    Tables(TableRow),
}

/// Receives each row as it finishes. Its error ends the run.
pub(crate) type Sink<'a> = dyn FnMut(AnyRow) -> crate::Result<()> + 'a;

/// The columns that the config sets, with their values. No two rows of a run share them all.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct RowId(pub(crate) Vec<(&'static str, String)>);

impl RowId {
    pub(crate) fn get(&self, column: &str) -> Option<&str> {
        self.0.iter().find(|(name, _)| *name == column).map(|(_, value)| value.as_str())
    }
}

/// The words that advice uses for one experiment.
pub(crate) struct Nouns {
    /// Starts the sentence that gives the answer.
    pub(crate) task: &'static str,
    /// The strategies, as the config key that lists them.
    pub(crate) key: &'static str,
    /// What times are for each of.
    pub(crate) item: &'static str,
    pub(crate) memory: &'static str,
}

/// A row in the terms that lists, comparisons and advice use.
pub(crate) struct Summary {
    pub(crate) id: RowId,
    /// The mesh, or the set of keys.
    pub(crate) input: String,
    /// The method with its load, or the table kind.
    pub(crate) strategy: String,
    pub(crate) processor: String,
    /// The order and mode, or the operation and load.
    pub(crate) setting: String,
    pub(crate) timing: Option<Timing>,
    /// The scratch for each cell, or the table for each entry.
    pub(crate) bytes_per_item: Option<f64>,
    pub(crate) status: Status,
}

impl Summary {
    /// The headings of [`labels`](Self::labels).
    pub(crate) const LABELS: [&str; 3] = ["strategy", "processor", "setting"];

    /// What tells it from the other rows on its input.
    pub(crate) fn labels(&self) -> [&str; 3] {
        [&self.strategy, &self.processor, &self.setting]
    }

    /// All but its strategy, in words.
    pub(crate) fn place(&self) -> String {
        format!("{} ({}; {})", self.input, self.processor, self.setting)
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} on {}", self.strategy, self.place())
    }
}

/// The config's word for a variant of an enum.
pub(crate) fn word(variant: impl Debug) -> String {
    format!("{variant:?}").to_lowercase()
}

pub(crate) fn processor(device: DeviceName, threads: Threads) -> String {
    match device {
        DeviceName::Host if threads == Threads::default() => "all host cores".to_owned(),
        DeviceName::Host => text::count(threads.count(), "host thread"),
        device => device.to_string(),
    }
}

/// As [`processor`], for a narrow column.
pub(crate) fn short_processor(device: DeviceName, threads: Threads) -> String {
    match device {
        DeviceName::Host if threads == Threads::default() => "host:all".to_owned(),
        DeviceName::Host => format!("host:{threads}"),
        device => device.to_string(),
    }
}
