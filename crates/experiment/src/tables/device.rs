use hashmesh_device::Buffer;
use hashmesh_table::{DeviceTable, ProbeStats, Word};

use super::bench::Subject;
use crate::status::Attempt;

/// Keys, values and results stay on the device, so no timed call transfers anything.
pub(super) struct DeviceSubject<W> {
    table: DeviceTable<W, W>,
    keys: Buffer<W>,
    values: Buffer<W>,
    results: Buffer<W>,
}

impl<W: Word> DeviceSubject<W> {
    pub(super) fn new(table: DeviceTable<W, W>, values: &[W]) -> Attempt<Self> {
        let device = table.device();
        Ok(Self {
            keys: device.buffer(0)?,
            values: device.upload(values)?,
            results: device.buffer(0)?,
            table,
        })
    }
}

impl<W: Word> Subject<'_, W> for DeviceSubject<W> {
    fn stage(&mut self, keys: &[W]) -> Attempt<()> {
        let device = self.table.device();
        (self.keys, self.results) = (device.upload(keys)?, device.buffer(keys.len())?);
        Ok(self.results.fill(!W::from(1))?.wait()?)
    }

    fn clear(&mut self) -> Attempt<()> {
        Ok(self.table.clear()?.wait()?)
    }

    fn insert(&mut self) -> Attempt<()> {
        self.table.write_all(&self.keys, &self.values)?;
        Ok(self.table.device().finish()?)
    }

    fn count(&mut self) -> Attempt<usize> {
        self.table.check()?;
        Ok(self.table.len()?)
    }

    fn get(&mut self) -> Attempt<()> {
        self.table.get_all(&self.keys, W::MAX, &self.results)?;
        Ok(self.table.device().finish()?)
    }

    fn results_pass(&self, test: impl FnOnce(&[W]) -> bool) -> Attempt<bool> {
        Ok(test(&self.results.to_vec()?))
    }

    fn probe_stats(&self, queries: &[W]) -> Attempt<Option<ProbeStats>> {
        Ok(Some(self.table.probe_stats(&self.table.device().upload(queries)?)?))
    }

    fn bytes(&self) -> (usize, Option<usize>) {
        (self.table.bytes(), Some(self.table.scratch_bytes()))
    }
}
