//! Measures and verifies one table. The keys are distinct, so every answer is known.

use std::time::Duration;

use hashmesh_table::{ProbeStats, Side, Word};

use super::host::HostSubject;
use super::keys::Keys;
use super::plan::Case;
use super::{TableRow, estimate};
use crate::measure::{self, Median, TELLING_TIME, ns_per, time};
use crate::resources::{Processor, Resources};
use crate::status::Attempt;
use crate::{DeviceName, Status};

/// Misses are tried on ever more keys, until a batch takes long enough to predict from.
const FIRST_TRIAL: usize = 256;
/// The most hits, and misses, that probe statistics are taken from.
const SAMPLE: usize = 1 << 18;

/// A table, with a batch of keys beside it. Each call has finished when it returns.
pub(super) trait Subject<'a, W> {
    /// Makes `keys` the batch, and spoils the results.
    fn stage(&mut self, keys: &'a [W]) -> Attempt<()>;
    fn clear(&mut self) -> Attempt<()>;
    fn insert(&mut self) -> Attempt<()>;
    /// The number of entries, or the failure of an insert.
    fn count(&mut self) -> Attempt<usize>;
    /// Looks the batch up. A miss gives all ones.
    fn get(&mut self) -> Attempt<()>;
    fn results_pass(&self, test: impl FnOnce(&[W]) -> bool) -> Attempt<bool>;
    fn probe_stats(&self, queries: &[W]) -> Attempt<Option<ProbeStats>>;
    /// The bytes of the table, and of its scratch.
    fn bytes(&self) -> (usize, Option<usize>);
}

/// Fills in `rows`: insert, hit and miss.
pub(super) fn measure<W: Word>(
    case: &Case,
    keys: &Keys<W>,
    mut rows: [TableRow; 3],
    resources: &Resources,
) -> Attempt<[TableRow; 3]> {
    let (processor, entries) = (resources.processor(case.device, case.threads)?, keys.values.len());
    let (spec, _) = estimate::admit::<W>(case, entries, keys.range, &processor, resources)?;
    if case.kind == "auto" {
        let side = if case.device == DeviceName::Host { Side::Host } else { Side::Device };
        let choice = resources.factory.choose::<W, W>(&spec, side)?;
        rows.iter_mut()
            .for_each(|row| row.choice = Some(format!("{}: {}", choice.kind, choice.reason)));
    }
    let factory = &resources.factory;
    match processor {
        Processor::Host(pool) => pool.install(|| {
            let subject = HostSubject::new(factory.host(&case.kind, &spec)?, &keys.values)?;
            measure_on(subject, keys, case.statistics, &mut rows, resources)
        }),
        #[cfg(feature = "opencl")]
        Processor::Device(device) => {
            let subject = super::device::DeviceSubject::new(
                factory.device(&case.kind, &spec, &device)?,
                &keys.values,
            )?;
            measure_on(subject, keys, case.statistics, &mut rows, resources)
        }
    }?;
    Ok(rows)
}

fn measure_on<'a, W: Word>(
    mut subject: impl Subject<'a, W>,
    keys: &'a Keys<W>,
    statistics: bool,
    [insert, hit, miss]: &mut [TableRow; 3],
    resources: &Resources,
) -> Attempt<()> {
    let (entries, allowance) = (keys.values.len(), resources.allowance());
    subject.stage(keys.stored())?;
    let fill = warmed_up(allowance, || {
        subject.clear()?;
        let timed = time(|| subject.insert())?;
        require(subject.count()? == entries, "the number of entries is wrong").map(|()| timed)
    })?;
    let hits = warmed_up(allowance, || time(|| subject.get()))?;
    require(
        subject.results_pass(|results| *results == *keys.values)?,
        "a stored key has the wrong value",
    )?;
    let misses = measure_misses(&mut subject, keys.absent(), resources);

    let sample = |keys: &'a [W]| keys.iter().copied().step_by(entries.div_ceil(SAMPLE));
    let queries = sample(keys.stored()).chain(sample(keys.absent()).filter(|_| misses.is_ok()));
    let statistics = statistics && !resources.verify_only;
    let stats = if statistics { subject.probe_stats(&queries.collect::<Vec<W>>())? } else { None };
    let histograms = stats
        .map_or([const { None }; 3], |stats| [stats.writes, stats.hits, stats.misses].map(Some));
    let (bytes, scratch_bytes) = subject.bytes();
    for ((row, median), histogram) in
        [insert, hit, miss].into_iter().zip([Ok(fill), Ok(hits), misses]).zip(histograms)
    {
        match median {
            Ok(Median { time, runs, spread, .. }) => {
                if !resources.verify_only {
                    (row.ns_per_op, row.runs, row.spread) =
                        (Some(ns_per(time, entries)), Some(runs), Some(spread));
                }
                (row.bytes, row.scratch_bytes) = (Some(bytes), scratch_bytes);
                histogram.inspect(|histogram| row.set_probes(histogram));
            }
            Err(status) => row.status = status,
        }
    }
    Ok(())
}

/// In a crowded table a miss can visit every slot, so misses have a forecast of their own.
fn measure_misses<'a, W: Word>(
    subject: &mut impl Subject<'a, W>,
    absent: &'a [W],
    resources: &Resources,
) -> Attempt<Median<()>> {
    let mut count = FIRST_TRIAL;
    while count < absent.len() {
        subject.stage(&absent[..count])?;
        // The faster of two, since a device may compile for a new size.
        let elapsed = time(|| subject.get())?.0.min(time(|| subject.get())?.0);
        if elapsed >= TELLING_TIME {
            resources.admit_call(elapsed.as_secs_f64() * absent.len() as f64 / count as f64)?;
            break;
        }
        count *= 8;
    }
    subject.stage(absent)?;
    let median = warmed_up(resources.allowance(), || time(|| subject.get()))?;
    let all_missed =
        subject.results_pass(|results| results.iter().all(|&result| result == W::MAX))?;
    require(all_missed, "a key that is not stored has a value").map(|()| median)
}

fn warmed_up(
    allowance: Duration,
    mut run: impl FnMut() -> Attempt<(Duration, ())>,
) -> Attempt<Median<()>> {
    let (first, ()) = run()?;
    measure::repeat(allowance.saturating_sub(first), run)
}

fn require(holds: bool, failure: &str) -> Attempt<()> {
    if holds { Ok(()) } else { Err(Status::Failed(failure.to_owned())) }
}
