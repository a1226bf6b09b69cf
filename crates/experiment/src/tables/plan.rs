//! Multiplies sections out into cases, grouped so that each set of keys is made once, and runs them.

use hashmesh_table::{Error as TableError, Factory, Spec, Word};
use indexmap::IndexMap;
use itertools::iproduct;

use super::keys::Keys;
use super::{KeyPattern, Operation, TableRow, bench};
use crate::resources::Resources;
use crate::{Config, DeviceName, Result, Threads};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
struct KeySet {
    entries: usize,
    key_bits: u32,
    pattern: KeyPattern,
}

/// One table, which gives a row for each operation.
#[derive(Debug, Clone)]
pub(super) struct Case {
    pub(super) kind: String,
    pub(super) load: f64,
    pub(super) device: DeviceName,
    pub(super) threads: Threads,
    pub(super) statistics: bool,
}

/// What tells one [`Case`] from another.
type CaseKey = (String, u64, DeviceName, Threads);

/// Receives each row as it finishes.
type Sink<'a> = dyn FnMut(TableRow, &Resources) -> Result<()> + 'a;

pub(crate) struct Plan(IndexMap<KeySet, IndexMap<CaseKey, Case>>);

impl Plan {
    pub(crate) fn new(config: &Config, factory: &Factory) -> Result<Self> {
        let mut groups = IndexMap::<_, IndexMap<_, _>>::new();
        for section in &config.keys.tables {
            let kinds = section.kinds.get_ref();
            for kind in kinds.iter() {
                if let Err(error @ TableError::UnknownKind { .. }) =
                    factory.host_bytes::<u32, u32>(kind, &Spec::new(1))
                {
                    return Err(config.error(Some(section.kinds.span()), error));
                }
            }
            let key_sets = iproduct!(&*section.entries, &*section.key_bits, &*section.patterns);
            let tables = iproduct!(&**kinds, &*section.loads, &*section.devices, &*section.threads);
            for ((entries, bits, &pattern), (kind, load, &device, &threads)) in
                iproduct!(key_sets, tables)
            {
                let threads = if device == DeviceName::Host { threads } else { Threads::default() };
                let case =
                    Case { kind: kind.clone(), load: load.0, device, threads, statistics: false };
                let cases = groups
                    .entry(KeySet { entries: entries.0, key_bits: bits.0, pattern })
                    .or_default();
                let key = (kind.clone(), load.0.to_bits(), device, threads);
                cases.entry(key).or_insert(case).statistics |= section.statistics;
            }
        }
        Ok(Self(groups))
    }

    pub(crate) fn rows(&self) -> usize {
        self.0.values().map(IndexMap::len).sum::<usize>() * Operation::ALL.len()
    }

    pub(crate) fn run(&self, resources: &mut Resources, sink: &mut Sink) -> Result<()> {
        self.0.iter().try_for_each(|(set, cases)| match set.key_bits {
            32 => set.run::<u32>(cases.values(), resources, sink),
            _ => set.run::<u64>(cases.values(), resources, sink),
        })
    }
}

impl KeySet {
    fn run<'a, W: Word>(
        self,
        cases: impl Iterator<Item = &'a Case>,
        resources: &mut Resources,
        sink: &mut Sink,
    ) -> Result<()> {
        let Self { entries, key_bits, pattern } = self;
        let keys = Keys::<W>::new(pattern, entries, resources.host_budget());
        for case in cases {
            let Case { load, device, threads, .. } = *case;
            let blank = Operation::ALL.map(|operation| TableRow {
                kind: case.kind.clone(),
                entries,
                key_bits,
                pattern,
                load,
                operation,
                device,
                threads,
                ..TableRow::default()
            });
            let measured = keys
                .as_ref()
                .map_err(Clone::clone)
                .and_then(|keys| bench::measure(case, keys, blank.clone(), resources));
            for row in measured.unwrap_or_else(|status| {
                blank.map(|row| TableRow { status: status.clone(), ..row })
            }) {
                sink(row, resources)?;
            }
        }
        Ok(())
    }
}
