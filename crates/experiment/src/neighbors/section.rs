//! The keys of one `[[neighbors]]` section.

use hashmesh_neighbors::Method;
use serde::{Deserialize, Serialize};

use super::meshes::MeshEntry;
use crate::config::{List, Load, SpannedList};
use crate::{DeviceName, Threads};

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Section {
    pub(super) meshes: SpannedList<MeshEntry>,
    #[serde(default)]
    pub(super) orders: List<Order>,
    #[serde(default = "default_methods")]
    pub(super) methods: SpannedList<NamedMethod>,
    #[serde(default)]
    pub(super) devices: List<DeviceName>,
    #[serde(default)]
    pub(super) threads: List<Threads>,
    #[serde(default)]
    pub(super) modes: List<Mode>,
    #[serde(default = "default_loads")]
    pub(super) loads: List<Load>,
}

fn default_methods() -> SpannedList<NamedMethod> {
    let method = Method::default();
    SpannedList::of(NamedMethod { name: method.to_string(), method })
}

fn default_loads() -> List<Load> {
    List::of(Load(hashmesh_neighbors::Options::default().load))
}

impl Section {
    /// An upper bound on its rows, found without listing them.
    pub(crate) fn combinations(&self) -> usize {
        let meshes = self.meshes.iter().map(|entry| entry.get_ref().combinations());
        let lists = [
            self.orders.len(),
            self.methods.len(),
            self.devices.len(),
            self.threads.len(),
            self.modes.len(),
            self.loads.len(),
        ];
        lists.into_iter().fold(meshes.fold(0, usize::saturating_add), usize::saturating_mul)
    }
}

/// A method, and the config's word for it.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct NamedMethod {
    pub(super) name: String,
    pub(super) method: Method,
}

impl TryFrom<String> for NamedMethod {
    type Error = hashmesh_neighbors::Error;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        Ok(Self { method: name.parse()?, name })
    }
}

/// The order of a mesh's cells.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Order {
    /// As the generator or the file gives them.
    #[default]
    Given,
    /// Random, and the same in every run.
    Shuffled,
}

/// What a timed call may reuse.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// Scratch and output memory, as a time-stepping code does.
    #[default]
    Warm,
    /// Only compiled kernels: it makes a new finder and output.
    Cold,
}
