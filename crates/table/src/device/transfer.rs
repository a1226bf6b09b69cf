//! Copying entries from table to table: to grow, and between host and device.

use hashmesh_device::Device;

use crate::{DeviceTable, Result, Spec, Table, Widths, Word};

impl<K: Word, V: Word> Table<K, V> {
    /// A table of the same kind on `device`, with the same entries.
    pub fn to_device(&self, device: &Device) -> Result<DeviceTable<K, V>> {
        let mut table = DeviceTable::new(self.kind.clone(), *self.spec(), device)?;
        let (keys, values) = self.entries();
        table.insert_all(&device.upload(&keys)?, &device.upload(&values)?)?;
        table.release_scratch();
        Ok(table)
    }
}

impl<K: Word, V: Word> DeviceTable<K, V> {
    /// A table of the same kind in host memory, with the same entries.
    pub fn to_host(&self) -> Result<Table<K, V>> {
        let mut table = Table::new(self.kind.clone(), self.spec)?;
        let (keys, values) = self.entries()?;
        table.insert_all(&keys.to_vec()?, &values.to_vec()?)?;
        Ok(table)
    }

    /// Makes room for `additional` more entries at the spec's load. An error changes nothing.
    pub fn reserve(&mut self, additional: usize) -> Result<()> {
        let Some(spec) = self.spec.grown_to(self.len()?.saturating_add(additional)) else {
            return Ok(());
        };
        if self.kind.device(&spec, Widths::of::<K, V>())?.bytes != self.layout.bytes {
            self.rebuild(spec)?;
        }
        self.spec = spec;
        Ok(())
    }

    /// Moves the entries to a new table. The old one stands until the new one is complete.
    pub(super) fn rebuild(&mut self, spec: Spec) -> Result<()> {
        self.status.settle()?;
        let mut table = Self::new(self.kind.clone(), spec, self.device())?;
        let (keys, values) = self.entries()?;
        table.insert_all(&keys, &values)?;
        table.slicer = std::mem::take(&mut self.slicer);
        *self = table;
        Ok(())
    }
}
