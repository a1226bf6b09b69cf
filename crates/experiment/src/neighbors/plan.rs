//! Multiplies sections out into cases, grouped so that each mesh is made once.

use std::collections::{BTreeMap, HashSet};

use hashmesh_neighbors::{Finder, Method, Options, Side};
use hashmesh_table::{Factory, Spec};
use indexmap::IndexMap;
use itertools::iproduct;

use super::section::{NamedMethod, Section};
use super::source::Source;
use super::{Mode, NeighborRow, Order};
use crate::row::RowId;
use crate::{Config, DeviceName, Result, Threads};

/// One row, apart from its mesh and order.
#[derive(Debug, Clone)]
pub(super) struct Case {
    pub(super) method: NamedMethod,
    pub(super) device: DeviceName,
    pub(super) threads: Threads,
    pub(super) mode: Mode,
    pub(super) load: Option<f64>,
}

/// What tells one [`Case`] from another.
pub(super) type CaseKey = (String, DeviceName, Threads, Mode, Option<u64>);

impl Case {
    pub(super) fn key(&self) -> CaseKey {
        (
            self.method.name.clone(),
            self.device,
            self.threads,
            self.mode,
            self.load.map(f64::to_bits),
        )
    }

    pub(super) fn options(&self, factory: &Factory) -> Options {
        let defaults = Options::default();
        Options { factory: factory.clone(), load: self.load.unwrap_or(defaults.load), ..defaults }
    }
}

/// The cases on one mesh in one order.
pub(super) struct Group {
    pub(super) source: Source,
    pub(super) order: Order,
    pub(super) cases: Vec<Case>,
}

impl Group {
    pub(super) fn blank_row(&self, case: &Case) -> NeighborRow {
        let Case { device, threads, mode, load, .. } = *case;
        let (mesh, method) = (self.source.name.clone(), case.method.name.clone());
        NeighborRow {
            mesh,
            order: self.order,
            method,
            device,
            threads,
            mode,
            load,
            ..NeighborRow::default()
        }
    }
}

pub(crate) struct Plan {
    pub(super) groups: Vec<Group>,
}

impl Plan {
    pub(crate) fn new(config: &Config, factory: &Factory) -> Result<Self> {
        let mut groups = IndexMap::new();
        for section in &config.keys.neighbors {
            let cases = cases(section, config, factory)?;
            for entry in section.meshes.iter() {
                let sources = entry
                    .get_ref()
                    .sources(config.folder())
                    .map_err(|cause| config.error(Some(entry.span()), cause))?;
                for (source, &order) in iproduct!(sources, section.orders.iter()) {
                    let key = (source.name.clone(), order);
                    let group = groups.entry(key).or_insert(Group { source, order, cases: vec![] });
                    group.cases.extend_from_slice(&cases);
                }
            }
        }
        let mut groups: Vec<Group> = groups.into_values().collect();
        for group in &mut groups {
            let mut seen = HashSet::new();
            group.cases.retain(|case| seen.insert(case.key()));
        }
        Ok(Self { groups })
    }

    pub(crate) fn rows(&self) -> usize {
        self.groups.iter().map(|group| group.cases.len()).sum()
    }

    pub(crate) fn ids(&self) -> impl Iterator<Item = RowId> {
        self.groups
            .iter()
            .flat_map(|group| group.cases.iter().map(|case| group.blank_row(case).id()))
    }

    pub(crate) fn devices(&self) -> impl Iterator<Item = DeviceName> {
        self.groups.iter().flat_map(|group| &group.cases).map(|case| case.device)
    }

    pub(crate) fn file_checksums(&self) -> BTreeMap<String, u32> {
        let sources = self.groups.iter().map(|group| &group.source);
        sources.filter_map(|source| Some((source.name.clone(), source.checksum()?))).collect()
    }

    pub(crate) fn retain(&mut self, keep: impl Fn(&RowId) -> bool) {
        self.groups.retain_mut(|group| {
            let cases = std::mem::take(&mut group.cases).into_iter();
            group.cases = cases.filter(|case| keep(&group.blank_row(case).id())).collect();
            !group.cases.is_empty()
        });
    }
}

fn cases(section: &Section, config: &Config, factory: &Factory) -> Result<Vec<Case>> {
    let mut cases = Vec::new();
    for listed in section.methods.iter() {
        let method = listed.get_ref();
        Finder::new(&method.method, Options { factory: factory.clone(), ..Options::default() })
            .map_err(|cause| config.error(Some(listed.span()), cause))?;
        let loads = match takes_load(&method.method, factory) {
            true => section.loads.iter().map(|load| Some(load.0)).collect(),
            false => vec![None],
        };
        for (load, device) in iproduct!(loads, devices(&method.method, &section.devices)) {
            let threads = match device {
                DeviceName::Host => section.threads.to_vec(),
                DeviceName::OpenCl(_) => vec![Threads::default()],
            };
            cases.extend(iproduct!(threads, section.modes.iter()).map(|(threads, &mode)| Case {
                method: method.clone(),
                device,
                threads,
                mode,
                load,
            }));
        }
    }
    Ok(cases)
}

/// The listed devices, unless the method has an old name, which fixes its side.
fn devices(method: &Method, listed: &[DeviceName]) -> Vec<DeviceName> {
    let opencl: Vec<_> = listed.iter().copied().filter(|&name| name != DeviceName::Host).collect();
    match method.side() {
        None => listed.to_vec(),
        Some(Side::Host) => vec![DeviceName::Host],
        Some(Side::Device) if opencl.is_empty() => vec![DeviceName::OpenCl(None)],
        Some(Side::Device) => opencl,
    }
}

/// Whether the size of the method's table depends on the load. Asking covers users' kinds too.
fn takes_load(method: &Method, factory: &Factory) -> bool {
    method.table().is_some_and(|kind| {
        let bytes = |load| factory.host_bytes::<u64, u32>(kind, &Spec::new(1000).with_load(load));
        bytes(0.1) != bytes(1.0)
    })
}
