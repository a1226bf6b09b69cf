use super::Space;
use crate::{Error, Result};

/// The bytes held, counting capacity and not only length.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Usage {
    /// The bytes now.
    pub bytes: u64,
    /// The most so far, counting scratch memory and both copies of an array while it moves.
    pub peak_bytes: u64,
}

/// A call charges a copy of the ledger as it allocates, and stores the copy once it cannot fail.
#[derive(Clone, Copy, Default)]
pub(super) struct Ledger {
    pub(super) budget: Option<u64>,
    pub(super) total: Usage,
    pub(super) spaces: [Usage; Space::ALL.len()],
}

impl Ledger {
    /// The bytes that the budget leaves.
    pub(super) fn room(&self) -> u64 {
        self.budget.unwrap_or(u64::MAX) - self.total.bytes
    }

    /// Counts `extra` more bytes, unless they overflow or break the budget.
    pub(super) fn charge(&mut self, name: &str, space: Space, extra: u128) -> Result<usize> {
        let bytes = extra.saturating_add(self.total.bytes.into());
        if let Some(budget) = self.budget.filter(|&budget| bytes > budget.into()) {
            return Err(Error::OverBudget { name: name.to_owned(), bytes, budget });
        }
        if bytes > isize::MAX as u128 {
            return Err(Error::OutOfMemory { bytes: extra });
        }
        for usage in [&mut self.total, &mut self.spaces[space as usize]] {
            usage.bytes += extra as u64;
            usage.peak_bytes = usage.peak_bytes.max(usage.bytes);
        }
        Ok(extra as usize)
    }

    pub(super) fn release(&mut self, space: Space, bytes: usize) {
        self.total.bytes -= bytes as u64;
        self.spaces[space as usize].bytes -= bytes as u64;
    }
}
