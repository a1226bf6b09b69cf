//! Makes each set of keys of a plan, and turns its cases into rows.

use hashmesh_table::Word;

use super::keys::Keys;
use super::plan::{Case, KeySet, Plan};
use super::{Operation, TableRow, bench};
use crate::Result;
use crate::resources::Resources;
use crate::row::{AnyRow, Sink};

impl Plan {
    pub(crate) fn run(&self, resources: &Resources, sink: &mut Sink) -> Result<()> {
        self.groups.iter().try_for_each(|(set, cases)| match set.key_bits {
            32 => set.run::<u32>(cases, resources, sink),
            _ => set.run::<u64>(cases, resources, sink),
        })
    }
}

impl KeySet {
    fn run<W: Word>(self, cases: &[Case], resources: &Resources, sink: &mut Sink) -> Result<()> {
        let keys = Keys::<W>::new(self.pattern, self.entries, resources.host_budget());
        for case in cases {
            let blank = Operation::ALL.map(|operation| self.blank_row(case, operation));
            let keys = keys.as_ref().map_err(Clone::clone);
            let measured =
                keys.and_then(|keys| bench::measure(case, keys, blank.clone(), resources));
            let rows = measured.unwrap_or_else(|status| {
                blank.map(|row| TableRow { status: status.clone(), ..row })
            });
            let mut wanted =
                rows.into_iter().filter(|row| case.operations.contains(&row.operation));
            wanted.try_for_each(|row| sink(AnyRow::Tables(row)))?;
        }
        Ok(())
    }
}
