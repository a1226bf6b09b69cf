/// How many operations took each number of probes.
///
/// A probe is one slot, or one cache line in a `bucket` table.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Histogram {
    counts: Vec<u64>,
}

impl Histogram {
    /// Element `n` is the number of operations that took `n` probes.
    pub fn counts(&self) -> &[u64] {
        &self.counts
    }

    /// The number of operations.
    pub fn operations(&self) -> u64 {
        self.counts.iter().sum()
    }

    /// The mean number of probes, or 0 for no operations.
    pub fn mean(&self) -> f64 {
        let probes: u64 = self.counts.iter().zip(0..).map(|(count, probes)| count * probes).sum();
        probes as f64 / self.operations().max(1) as f64
    }

    /// The most probes that one operation took.
    pub fn longest(&self) -> usize {
        self.counts.len().saturating_sub(1)
    }

    pub(crate) fn record(&mut self, probes: u32) {
        let probes = probes as usize;
        if self.counts.len() <= probes {
            self.counts.resize(probes + 1, 0);
        }
        self.counts[probes] += 1;
    }
}

/// Collision statistics. They come from walking the probe sequences again, so other calls pay
/// nothing for them.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ProbeStats {
    /// The probes that placed each stored entry.
    pub writes: Histogram,
    /// The probes for each query that is stored.
    pub hits: Histogram,
    /// The probes for each query that is not.
    pub misses: Histogram,
}

impl ProbeStats {
    pub(crate) fn record_query(&mut self, found: bool, probes: u32) {
        if found { &mut self.hits } else { &mut self.misses }.record(probes);
    }
}
