use crate::{Error, Result};

/// What a table must hold.
///
/// ```
/// let spec = hashmesh_table::Spec::new(1000).with_load(0.8).with_key_range(1 << 20);
/// assert_eq!(spec.compact_slots(), 1250);
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Spec {
    /// How many entries the table must take, whatever their keys.
    pub entries: usize,
    /// Entries over slots in a compact table, in (0, 1]. The default is 0.5.
    pub load: f64,
    /// A bound that all keys are below. `perfect` and `sentinel` need it; compact kinds ignore it.
    pub key_range: Option<u64>,
    /// Picks the hash function. The default is 0.
    pub seed: u64,
    /// The most bytes that the table may take. The default is no limit.
    pub memory_budget: Option<u64>,
}

impl Spec {
    /// A table for `entries` entries with any keys.
    pub fn new(entries: usize) -> Self {
        Self { entries, load: 0.5, key_range: None, seed: 0, memory_budget: None }
    }

    /// Sets [`load`](Self::load).
    pub fn with_load(self, load: f64) -> Self {
        Self { load, ..self }
    }

    /// Sets [`key_range`](Self::key_range).
    pub fn with_key_range(self, key_range: u64) -> Self {
        Self { key_range: Some(key_range), ..self }
    }

    /// Sets [`seed`](Self::seed).
    pub fn with_seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets [`memory_budget`](Self::memory_budget).
    pub fn with_memory_budget(self, bytes: u64) -> Self {
        Self { memory_budget: Some(bytes), ..self }
    }

    /// Entries over load, rounded up, and at least 1.
    pub fn compact_slots(&self) -> u128 {
        ((self.entries as f64 / self.load).ceil() as u128).max(self.entries as u128).max(1)
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.load > 0.0 && self.load <= 1.0 { Ok(()) } else { Err(Error::BadLoad(self.load)) }
    }

    /// Refuses `bytes` if they are over the memory budget.
    pub fn afford(&self, bytes: u128) -> Result<()> {
        match self.memory_budget {
            Some(budget) if bytes > budget.into() => Err(Error::OverBudget { bytes, budget }),
            _ => Ok(()),
        }
    }

    /// The spec with room for `entries`, or `None` if this one has it.
    pub(crate) fn grown_to(&self, entries: usize) -> Option<Self> {
        // Growing by half at least keeps a run of small reservations linear in all.
        let ample = entries.max(self.entries.saturating_add(self.entries / 2));
        let roomy = if self.memory_budget.is_some() { entries } else { ample };
        (entries > self.entries).then_some(Self { entries: roomy, ..*self })
    }
}
