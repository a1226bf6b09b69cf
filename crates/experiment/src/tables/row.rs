use hashmesh_table::Histogram;
use itertools::Itertools;
use serde::Serialize;

use super::KeyPattern;
use crate::measure::rounded;
use crate::results::Pivots;
use crate::{DeviceName, Status, Threads};

/// What a row of a table experiment times, as one batch call.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize)]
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
    pub(super) const ALL: [Self; 3] = [Self::Insert, Self::Hit, Self::Miss];
}

/// One line of `tables.csv`. Times are medians, and absent unless the status is `Ok`.
#[derive(Debug, Clone, PartialEq, Default, Serialize)]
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
    for probes in [false, true] {
        for row in rows.iter().filter(|row| !probes || row.mean_probes.is_some()) {
            let TableRow { entries, key_bits, pattern, operation, .. } = row;
            let title = format!(
                "{entries} {pattern:?} {key_bits}-bit keys (ns per operation, and mean probes)"
            );
            let (heading, figure) = match row.device {
                _ if probes => ("probes".to_owned(), row.mean_probes),
                DeviceName::Host => (format!("host:{}", row.threads.count()), row.ns_per_op),
                device => (device.to_string(), row.ns_per_op),
            };
            let (line, column) =
                (format!("{} at {}", row.kind, row.load), format!("{heading}\n{operation:?}"));
            pivots.table(title.to_lowercase()).set(
                &line,
                &column.to_lowercase(),
                figure,
                &row.status,
            );
        }
    }
}
