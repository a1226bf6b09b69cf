use std::collections::HashSet;

use hashmesh_table::Factory;
use itertools::Itertools;

use crate::resources::Resources;
use crate::results::Recorder;
use crate::row::{RowId, Sink};
use crate::{Config, Error, Estimate, Filter, Folder, Result, Results, neighbors, tables, text};

/// More rows than this are a mistake in the config: they would take days.
const MAX_ROWS: usize = 100_000;

/// The rows that a config multiplies out to, checked and not yet run.
pub struct Plan {
    resources: Resources,
    neighbors: neighbors::Plan,
    tables: tables::Plan,
    /// What describes the run, with any rows that it goes on from.
    results: Results,
}

impl Plan {
    /// Lists the rows. Table kinds are those of `factory`.
    pub fn new(config: &Config, factory: &Factory) -> Result<Self> {
        let sizes = config.keys.neighbors.iter().map(neighbors::Section::combinations);
        let sizes = sizes.chain(config.keys.tables.iter().map(tables::Section::combinations));
        let rows = sizes.fold(0, usize::saturating_add);
        if rows == 0 {
            let cause = "there is no experiment: add a [[neighbors]] or [[tables]] section";
            return Err(config.error(None, cause));
        }
        if rows > MAX_ROWS {
            let (rows, limit) = (text::count(rows, "row"), text::grouped(MAX_ROWS));
            return Err(config.error(None, format!("the lists multiply to {rows}, over {limit}")));
        }
        let neighbors = neighbors::Plan::new(config, factory)?;
        let mut plan = Self {
            resources: Resources::new(config, factory),
            results: Results::new(config, neighbors.file_checksums()),
            tables: tables::Plan::new(config, factory)?,
            neighbors,
        };
        plan.note_devices();
        if let Some(baseline) = &config.keys.baseline {
            let blame = |error| config.error(Some(baseline.span()), error);
            plan.set_baseline(baseline.get_ref()).map_err(blame)?;
        }
        Ok(plan)
    }

    /// The number of rows that are still to run.
    pub fn rows(&self) -> usize {
        self.neighbors.rows() + self.tables.rows()
    }

    /// Keeps the rows that pass every filter. A value that no row has is an error.
    pub fn filter(&mut self, filters: &[Filter]) -> Result<()> {
        let rows = self.ids().collect_vec();
        for filter in filters {
            let refused = |why| Error::Refused(format!("filter {filter}: {why}"));
            filter.check(&rows).map_err(refused)?;
        }
        let passes = |row: &RowId| filters.iter().all(|filter| filter.admits(row));
        if !filters.is_empty() && !rows.iter().any(passes) {
            let filters = filters.iter().format(" and ");
            return Err(Error::Refused(format!("no row passes the filter {filters}")));
        }
        self.retain(passes);
        self.results.filters.extend_from_slice(filters);
        Ok(())
    }

    /// Chooses the method that the report gives speed-ups over.
    pub fn set_baseline(&mut self, method: &str) -> Result<()> {
        let rows = self.ids().collect_vec();
        self.results.choose_baseline(method, rows.iter().filter_map(|row| row.get("method")))
    }

    /// Has each row verified, on first use and on reuse, but not timed.
    pub fn verify_only(&mut self) {
        (self.resources.verify_only, self.results.verify_only) = (true, true);
    }

    /// Goes on from the rows in `folder`. Its filters and baseline hold unless others are set.
    ///
    /// It is an error if the config, a mesh file, the machine or the program has changed.
    pub fn resume(&mut self, folder: &Folder) -> Result<()> {
        let saved = Results::load(folder.path())?;
        if self.results.filters.is_empty() && saved.has_config_of(&self.results) {
            self.filter(&saved.filters)?;
        }
        let changed = |change| Error::CannotResume { folder: folder.path().to_owned(), change };
        self.results.go_on_from(saved).map_err(changed)?;
        let done: HashSet<RowId> = self.results.summaries().map(|row| row.id).collect();
        self.retain(|row| !done.contains(row));
        Ok(())
    }

    /// Predicts each row's memory and time, for which it makes each mesh once.
    ///
    /// A plan of absurd length is an error.
    pub fn estimate(&self) -> Result<Estimate> {
        let meshes = self.neighbors.estimate(&self.resources)?;
        Estimate::new(meshes.chain(self.tables.estimate(&self.resources)))
    }

    /// Measures and verifies every row, and saves nothing.
    pub fn run(self, mut after_row: impl FnMut()) -> Result<Results> {
        let mut results = self.start();
        self.run_rows(&mut |row| {
            results.push(row);
            after_row();
            Ok(())
        })?;
        Ok(results)
    }

    /// As [`run`](Self::run), but saves each row in `folder` as it finishes, and then the report.
    pub fn run_into(self, folder: &Folder, mut after_row: impl FnMut()) -> Result<Results> {
        let mut recorder = Recorder::start(folder, self.start())?;
        self.run_rows(&mut |row| recorder.record(row).map(|()| after_row()))?;
        recorder.finish()
    }

    fn start(&self) -> Results {
        let planned_rows = self.results.statuses().count() + self.rows();
        Results { planned_rows, ..self.results.clone() }
    }

    fn run_rows(&self, sink: &mut Sink) -> Result<()> {
        self.neighbors.run(&self.resources, sink)?;
        self.tables.run(&self.resources, sink)
    }

    fn note_devices(&mut self) {
        let devices = self.neighbors.devices().chain(self.tables.devices()).unique();
        let named =
            devices.filter_map(|name| Some((name.to_string(), self.resources.describe(name)?)));
        self.results.machine.devices.extend(named);
    }

    fn ids(&self) -> impl Iterator<Item = RowId> {
        self.neighbors.ids().chain(self.tables.ids())
    }

    fn retain(&mut self, keep: impl Fn(&RowId) -> bool) {
        self.neighbors.retain(&keep);
        self.tables.retain(&keep);
    }
}
