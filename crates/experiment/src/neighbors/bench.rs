//! Measures and verifies the cases on one mesh.

use std::collections::HashMap;
use std::time::Duration;

use hashmesh_neighbors::{CheckedMesh, Method, Options, Pattern};

use super::forecast::{self, Forecast};
use super::host::HostSubject;
use super::plan::Case;
use super::subject::{Caller, Subject};
use super::verify::References;
use super::{Mode, NeighborRow};
use crate::measure::{self, ns_per, rounded};
use crate::resources::{Processor, Resources};
use crate::status::Attempt;
use crate::{DeviceName, Status, Threads};

/// The times that depend on the processor and the mode, but not on the method.
#[derive(Clone, Copy)]
struct Baseline {
    check: Duration,
    floor: Duration,
}

pub(super) struct Bench<'a, const D: usize> {
    mesh: CheckedMesh<'a, D>,
    forecast: &'a mut Forecast,
    references: References,
    baselines: HashMap<(DeviceName, Threads, Mode), Baseline>,
}

impl<'a, const D: usize> Bench<'a, D> {
    /// `budget` is the host memory that the cells leave.
    pub(super) fn new(mesh: CheckedMesh<'a, D>, budget: u64, forecast: &'a mut Forecast) -> Self {
        Self { mesh, forecast, references: References::new(budget), baselines: HashMap::new() }
    }

    /// Adds the measurements of `case` to `row`.
    pub(super) fn measure(
        &mut self,
        case: &Case,
        row: &NeighborRow,
        resources: &Resources,
    ) -> Attempt<NeighborRow> {
        let processor = resources.processor(case.device, case.threads)?;
        // Made first, so that it has all cores and its memory counts against the scratch.
        self.references.independent_of(&case.method.method, &self.mesh)?;
        let cores = processor.cores();
        match &processor {
            Processor::Host(pool) => pool.install(|| {
                let subject = HostSubject::new(self.mesh, self.references.spare_budget())?;
                self.measure_on(subject, cores, case, row, resources)
            }),
            #[cfg(feature = "opencl")]
            Processor::Device(device) => {
                let budget = resources.budget(&processor);
                let cells = super::device::Uploaded::new(device, self.mesh.view(), budget)?;
                self.measure_on(cells.subject()?, cores, case, row, resources)
            }
        }
    }

    fn measure_on<S: Subject>(
        &mut self,
        mut subject: S,
        cores: usize,
        case: &Case,
        row: &NeighborRow,
        resources: &Resources,
    ) -> Attempt<NeighborRow> {
        let (method, budget) = (&case.method.method, subject.scratch_budget());
        let options = Options { memory_budget: Some(budget), ..case.options(&resources.factory) };
        let mut caller = Caller::new(&subject, method, options, case.mode)?;
        let work = forecast::work(case, &resources.factory, &self.mesh);
        resources.admit_call(self.forecast.seconds(case, row.order, work, cores))?;

        let reference = self.references.independent_of(method, &self.mesh)?;
        let (first, profile) = caller.write(&mut subject, S::find)?;
        subject.inspect(|table| reference.verify(table))?;
        // The index does not know its size beforehand.
        if profile.scratch_bytes as u64 > budget {
            return Err(Status::over_budget(profile.scratch_bytes as u64, budget));
        }
        subject.spoil_output()?;
        let allowance = resources.allowance().saturating_sub(first);
        let median = measure::repeat(allowance, || caller.write(&mut subject, S::find))?;
        subject.inspect(|table| reference.verify(table))?;
        let mut check_and_find = None;
        if matches!(method.pattern(), Pattern::Auto | Pattern::Tiles) {
            caller.write(&mut subject, S::check_and_find)?;
            subject.spoil_output()?;
            let both =
                measure::repeat(allowance, || caller.write(&mut subject, S::check_and_find))?;
            subject.inspect(|table| reference.verify(table))?;
            check_and_find = Some(both.time);
        }
        let (scratch_bytes, verified_by) =
            (Some(median.value.scratch_bytes), Some(reference.method));
        let verified = NeighborRow { scratch_bytes, verified_by, ..row.clone() };
        self.forecast.learn(case, row.order, work, median.time);
        if resources.verify_only {
            return Ok(verified);
        }
        let profile = caller.write(&mut subject, S::find_in_phases)?.1.unwrap_or(median.value);
        drop(caller);

        let baseline = self.baseline(&mut subject, case, resources.allowance())?;
        let per_cell = |time| Some(ns_per(time, self.mesh.view().len()));
        let setup = subject.setup();
        let compile = setup
            .map(|setup| (setup.first_check + first).saturating_sub(baseline.check + median.time));
        Ok(NeighborRow {
            ns_per_cell: per_cell(median.time),
            check_ns_per_cell: per_cell(baseline.check),
            check_and_find_ns_per_cell: check_and_find.and_then(per_cell),
            floor_ns_per_cell: per_cell(baseline.floor),
            allocate_ns_per_cell: per_cell(profile.allocate),
            clear_ns_per_cell: per_cell(profile.clear),
            write_ns_per_cell: per_cell(profile.write),
            read_ns_per_cell: per_cell(profile.read),
            spread: Some(median.spread),
            runs: Some(median.runs),
            upload_ns_per_cell: setup.and_then(|setup| per_cell(setup.upload)),
            compile_ms: compile.map(|time| rounded(time.as_secs_f64() * 1e3)),
            ..verified
        })
    }

    fn baseline(
        &mut self,
        subject: &mut impl Subject,
        case: &Case,
        allowance: Duration,
    ) -> Attempt<Baseline> {
        let key = (case.device, case.threads, case.mode);
        if let Some(&known) = self.baselines.get(&key) {
            return Ok(known);
        }
        let method = Method::default();
        let mut caller = Caller::new(subject, &method, Options::default(), case.mode)?;
        let check = caller.checks(subject, allowance)?.time;
        subject.floor()?;
        let floor = measure::repeat(allowance, || measure::time(|| subject.floor()))?.time;
        Ok(*self.baselines.entry(key).or_insert(Baseline { check, floor }))
    }
}
