//! The keys of one `[[tables]]` section.

use hashmesh_table::Spec;
use serde::Deserialize;

use super::KeyPattern;
use crate::config::{List, Load, SpannedList};
use crate::{DeviceName, Threads};

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub(crate) struct Section {
    pub(super) kinds: SpannedList<String>,
    pub(super) entries: List<Entries>,
    pub(super) key_bits: List<KeyBits>,
    pub(super) patterns: List<KeyPattern>,
    pub(super) loads: List<Load>,
    pub(super) devices: List<DeviceName>,
    pub(super) threads: List<Threads>,
    pub(super) statistics: bool,
}

impl Default for Section {
    fn default() -> Self {
        Self {
            kinds: SpannedList::of("auto".to_owned()),
            entries: List::of(Entries(1_000_000)),
            key_bits: List::of(KeyBits(32)),
            patterns: List::default(),
            loads: List::of(Load(Spec::new(0).load)),
            devices: List::default(),
            threads: List::default(),
            statistics: true,
        }
    }
}

impl Section {
    /// An upper bound on its rows, found without listing them.
    pub(crate) fn combinations(&self) -> usize {
        let lists = [
            self.kinds.len(),
            self.entries.len(),
            self.key_bits.len(),
            self.patterns.len(),
            self.loads.len(),
            self.devices.len(),
            self.threads.len(),
        ];
        lists.into_iter().fold(super::Operation::ALL.len(), usize::saturating_mul)
    }
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(try_from = "i64")]
pub(super) struct Entries(pub(super) usize);

impl TryFrom<i64> for Entries {
    type Error = String;

    fn try_from(entries: i64) -> Result<Self, String> {
        let count = usize::try_from(entries).ok().filter(|&count| count > 0);
        count.map(Self).ok_or_else(|| format!("entries is {entries}, but must be at least 1"))
    }
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(try_from = "i64")]
pub(super) struct KeyBits(pub(super) u32);

impl TryFrom<i64> for KeyBits {
    type Error = String;

    fn try_from(bits: i64) -> Result<Self, String> {
        match bits {
            32 | 64 => Ok(Self(bits as u32)),
            _ => Err(format!("key_bits is {bits}: choose 32 or 64")),
        }
    }
}
