use hashmesh_table::Histogram;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::KeyPattern;
use crate::measure::{Timing, rounded};
use crate::pivot::Pivots;
use crate::row::{Nouns, RowId, Summary, processor, short_processor, word};
use crate::{DeviceName, Status, Threads, text};

/// What a row of a table experiment times, as one batch call.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Operation {
    /// Filling an empty table. Clearing it, and counting the entries afterwards, are not timed.
    #[default]
    Insert,
    /// Looking up every stored key, in the order of insertion.
    Hit,
    /// Looking up as many keys that are not stored.
    Miss,
}

impl Operation {
    pub(crate) const ALL: [Self; 3] = [Self::Insert, Self::Hit, Self::Miss];
}

/// One line of `tables.csv`. Times are medians, and absent unless it was timed.
#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TableRow {
    /// The config's word for the kind.
    pub kind: String,
    /// The number of entries, and of operations in a batch.
    pub entries: usize,
    /// The width of both keys and values.
    pub key_bits: u32,
    /// How the keys are spread.
    pub pattern: KeyPattern,
    /// The load that was asked for. Not every kind uses it.
    pub load: f64,
    /// What was timed.
    pub operation: Operation,
    /// Where it ran.
    pub device: DeviceName,
    /// The config's thread count, or 0 on a device.
    pub threads: Threads,
    /// The time for each key.
    pub ns_per_op: Option<f64>,
    /// The table's memory.
    pub bytes: Option<usize>,
    /// The memory that a device table keeps for large inserts.
    pub scratch_bytes: Option<usize>,
    /// The interquartile range of the calls over their median.
    pub spread: Option<f64>,
    /// The number of timed calls.
    pub runs: Option<usize>,
    /// The mean number of probes, if the kind can tell.
    pub mean_probes: Option<f64>,
    /// The most probes that one key took.
    pub longest_probe: Option<usize>,
    /// How many keys took each number of probes, such as `1:950 2:50`.
    pub probe_histogram: Option<String>,
    /// What `auto` chose, and why.
    pub choice: Option<String>,
    /// How the row ended.
    pub status: Status,
}

impl TableRow {
    pub(crate) const NOUNS: Nouns =
        Nouns { task: "As a hash table", key: "kinds", item: "key", memory: "Bytes per entry" };

    pub(crate) fn id(&self) -> RowId {
        RowId(vec![
            ("experiment", "tables".to_owned()),
            ("kind", self.kind.clone()),
            ("entries", self.entries.to_string()),
            ("key_bits", self.key_bits.to_string()),
            ("pattern", word(self.pattern)),
            ("load", self.load.to_string()),
            ("operation", word(self.operation)),
            ("device", self.device.to_string()),
            ("threads", self.threads.to_string()),
        ])
    }

    pub(crate) fn summary(&self) -> Summary {
        Summary {
            id: self.id(),
            input: self.keys(),
            strategy: self.kind.clone(),
            processor: self.processor(),
            setting: format!("{} at load {}", word(self.operation), text::load(self.load)),
            timing: self.timing(),
            bytes_per_item: self.bytes_per_entry(),
            status: self.status.clone(),
        }
    }

    /// The set of keys in words.
    pub(crate) fn keys(&self) -> String {
        text::count(self.entries, &format!("{} {}-bit key", word(self.pattern), self.key_bits))
    }

    pub(crate) fn processor(&self) -> String {
        processor(self.device, self.threads)
    }

    pub(crate) fn bytes_per_entry(&self) -> Option<f64> {
        Some(self.bytes? as f64 / self.entries as f64)
    }

    pub(crate) fn timing(&self) -> Option<Timing> {
        Timing::new(self.ns_per_op, self.spread, self.runs).filter(|_| self.status == Status::Ok)
    }

    pub(super) fn set_probes(&mut self, histogram: &Histogram) {
        let used = histogram.counts().iter().enumerate().filter(|(_, keys)| **keys > 0);
        self.probe_histogram =
            Some(used.map(|(probes, keys)| format!("{probes}:{keys}")).join(" "));
        self.mean_probes = Some(rounded(histogram.mean()));
        self.longest_probe = Some(histogram.longest());
    }
}

/// A table for each set of keys: kinds down, and processor and operation across, then the probes.
pub(crate) fn pivot(rows: &[TableRow], pivots: &mut Pivots) {
    let mut set = |row: &TableRow, heading: &str, value| {
        let line = format!("{} at {}", row.kind, text::load(row.load));
        let table = pivots.table(&row.keys(), "ns per operation, and mean probes");
        table.set(&line, &format!("{heading}\n{}", word(row.operation)), value, &row.status);
    };
    for row in rows {
        set(row, &short_processor(row.device, row.threads), row.ns_per_op);
    }
    for row in rows.iter().filter(|row| row.mean_probes.is_some()) {
        set(row, "probes", row.mean_probes);
    }
}
