//! Multiplies sections out into cases, grouped so that each set of keys is made once.

use hashmesh_table::{Error as TableError, Factory, Spec};
use indexmap::IndexMap;
use itertools::iproduct;

use super::{KeyPattern, Operation, TableRow};
use crate::row::RowId;
use crate::{Config, DeviceName, Result, Threads};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct KeySet {
    pub(super) entries: usize,
    pub(super) key_bits: u32,
    pub(super) pattern: KeyPattern,
}

/// One table, which is measured once for all its operations.
#[derive(Debug, Clone)]
pub(super) struct Case {
    pub(super) kind: String,
    pub(super) load: f64,
    pub(super) device: DeviceName,
    pub(super) threads: Threads,
    pub(super) statistics: bool,
    /// Those that give a row.
    pub(super) operations: Vec<Operation>,
}

pub(crate) struct Plan {
    pub(super) groups: Vec<(KeySet, Vec<Case>)>,
}

impl KeySet {
    pub(super) fn blank_row(self, case: &Case, operation: Operation) -> TableRow {
        let (Self { entries, key_bits, pattern }, &Case { load, device, threads, .. }) =
            (self, case);
        let kind = case.kind.clone();
        TableRow {
            kind,
            entries,
            key_bits,
            pattern,
            load,
            operation,
            device,
            threads,
            ..TableRow::default()
        }
    }

    pub(super) fn blank_rows(self, case: &Case) -> impl Iterator<Item = TableRow> {
        case.operations.iter().map(move |&operation| self.blank_row(case, operation))
    }
}

impl Plan {
    pub(crate) fn new(config: &Config, factory: &Factory) -> Result<Self> {
        let mut groups = IndexMap::<_, IndexMap<_, _>>::new();
        for section in &config.keys.tables {
            for kind in section.kinds.iter() {
                if let Err(error @ TableError::UnknownKind { .. }) =
                    factory.host_bytes::<u32, u32>(kind.get_ref(), &Spec::new(1))
                {
                    return Err(config.error(Some(kind.span()), error));
                }
            }
            let key_sets = iproduct!(&*section.entries, &*section.key_bits, &*section.patterns);
            let tables =
                iproduct!(&*section.kinds, &*section.loads, &*section.devices, &*section.threads);
            for ((entries, bits, &pattern), (kind, load, &device, &threads)) in
                iproduct!(key_sets, tables)
            {
                let (kind, load) = (kind.get_ref(), load.0);
                let threads = if device == DeviceName::Host { threads } else { Threads::default() };
                let operations = Operation::ALL.to_vec();
                let case = Case {
                    kind: kind.clone(),
                    load,
                    device,
                    threads,
                    statistics: false,
                    operations,
                };
                let set = KeySet { entries: entries.0, key_bits: bits.0, pattern };
                let key = (kind, load.to_bits(), device, threads);
                groups.entry(set).or_default().entry(key).or_insert(case).statistics |=
                    section.statistics;
            }
        }
        let groups = groups.into_iter().map(|(set, cases)| (set, cases.into_values().collect()));
        Ok(Self { groups: groups.collect() })
    }

    fn cases(&self) -> impl Iterator<Item = (KeySet, &Case)> {
        self.groups.iter().flat_map(|(set, cases)| cases.iter().map(|case| (*set, case)))
    }

    pub(crate) fn rows(&self) -> usize {
        self.cases().map(|(_, case)| case.operations.len()).sum()
    }

    pub(crate) fn ids(&self) -> impl Iterator<Item = RowId> {
        self.cases().flat_map(|(set, case)| set.blank_rows(case)).map(|row| row.id())
    }

    pub(crate) fn devices(&self) -> impl Iterator<Item = DeviceName> {
        self.cases().map(|(_, case)| case.device)
    }

    pub(crate) fn retain(&mut self, keep: impl Fn(&RowId) -> bool) {
        self.groups.retain_mut(|(set, cases)| {
            cases.retain_mut(|case| {
                let kept = set.blank_rows(case).filter(|row| keep(&row.id()));
                case.operations = kept.map(|row| row.operation).collect();
                !case.operations.is_empty()
            });
            !cases.is_empty()
        });
    }
}
