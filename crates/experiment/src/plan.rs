use hashmesh_table::Factory;

use crate::resources::Resources;
use crate::{Config, Result, Results, neighbors, tables};

/// More rows than this are a mistake in the config: they would take days.
const MAX_ROWS: usize = 100_000;

/// The rows that a config multiplies out to, checked and not yet run.
pub struct Plan<'a> {
    config: &'a Config,
    factory: Factory,
    neighbors: neighbors::Plan,
    tables: tables::Plan,
}

impl<'a> Plan<'a> {
    /// Lists the rows. Table kinds are those of `factory`.
    pub fn new(config: &'a Config, factory: &Factory) -> Result<Self> {
        let sizes = config.keys.neighbors.iter().map(neighbors::Section::combinations);
        let sizes = sizes.chain(config.keys.tables.iter().map(tables::Section::combinations));
        match sizes.fold(0, usize::saturating_add) {
            0 => Err(config
                .error(None, "there is no experiment: add a [[neighbors]] or [[tables]] section")),
            1..=MAX_ROWS => {
                let neighbors = neighbors::Plan::new(config, factory)?;
                let tables = tables::Plan::new(config, factory)?;
                Ok(Self { config, factory: factory.clone(), neighbors, tables })
            }
            _ => Err(config.error(None, format!("the lists multiply to over {MAX_ROWS} rows"))),
        }
    }

    /// The number of rows that a run gives.
    pub fn rows(&self) -> usize {
        self.neighbors.rows() + self.tables.rows()
    }

    /// Measures and verifies every row. `after_row` sees the results so far; its error ends the run.
    pub fn run(&self, mut after_row: impl FnMut(&Results) -> Result<()>) -> Result<Results> {
        let mut resources = Resources::new(self.config, &self.factory);
        let mut results = Results::new(self.config, self.rows());
        let mut publish = |results: &mut Results, resources: &Resources| {
            results.machine.devices.extend(resources.device_names());
            after_row(results)
        };
        self.neighbors.run(&mut resources, &mut |row, resources| {
            results.neighbors.push(row);
            publish(&mut results, resources)
        })?;
        self.tables.run(&mut resources, &mut |row, resources| {
            results.tables.push(row);
            publish(&mut results, resources)
        })?;
        Ok(results)
    }
}
