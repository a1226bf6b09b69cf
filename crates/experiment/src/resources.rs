//! The threads, devices and budgets that rows share.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

#[cfg(feature = "opencl")]
use hashmesh_device::Device;
use hashmesh_table::Factory;
use rayon::ThreadPool;

use crate::status::Attempt;
use crate::{Config, DeviceName, Status, Threads};

/// Where a row runs.
#[derive(Clone)]
pub(crate) enum Processor {
    Host(Arc<ThreadPool>),
    #[cfg(feature = "opencl")]
    Device(Device),
}

pub(crate) struct Resources {
    pub(crate) factory: Factory,
    pub(crate) time_per_row: Duration,
    memory_budget: Option<u64>,
    opened: HashMap<(DeviceName, Threads), Attempt<Processor>>,
}

impl Resources {
    pub(crate) fn new(config: &Config, factory: &Factory) -> Self {
        Self {
            factory: factory.clone(),
            time_per_row: config.keys.seconds_per_row.0,
            memory_budget: config.keys.memory_budget.map(|bytes| bytes.0),
            opened: HashMap::new(),
        }
    }

    /// Starts the threads or opens the device, once for the whole run.
    pub(crate) fn processor(&mut self, device: DeviceName, threads: Threads) -> Attempt<Processor> {
        let open = || {
            #[cfg(feature = "opencl")]
            if let Some(device) = device.open()? {
                return Ok(Processor::Device(device));
            }
            if device != DeviceName::Host {
                return Err(Status::Skipped("this build lacks the opencl feature".into()));
            }
            let refused = |error| Status::Skipped(format!("cannot start the threads: {error}"));
            Ok(Processor::Host(Arc::new(threads.pool().map_err(refused)?)))
        };
        self.opened.entry((device, threads)).or_insert_with(open).clone()
    }

    pub(crate) fn host_budget(&self) -> u64 {
        self.memory_budget.unwrap_or_else(hashmesh_memory::default_budget)
    }

    #[cfg(feature = "opencl")]
    pub(crate) fn device_budget(&self, device: &Device) -> u64 {
        self.memory_budget.unwrap_or(device.info().memory / 2)
    }

    /// Skips a row whose warm-up and one timed call, of `seconds` each, would take too long.
    pub(crate) fn admit_call(&self, seconds: f64) -> Attempt<()> {
        let (predicted, allowed) = (2.0 * seconds, self.time_per_row.as_secs_f64());
        if predicted > allowed {
            return Err(Status::Skipped(format!(
                "too slow for seconds_per_row = {allowed} (predicted to take {} s)",
                crate::results::figure(predicted)
            )));
        }
        Ok(())
    }

    /// The names of the devices that rows ran on, by the config's word for each.
    pub(crate) fn device_names(&self) -> impl Iterator<Item = (String, String)> {
        self.opened.iter().filter_map(|((name, _), processor)| {
            let described: Option<String> = match processor.as_ref().ok()? {
                Processor::Host(_) => None,
                #[cfg(feature = "opencl")]
                Processor::Device(device) => {
                    Some(format!("{} ({})", device.info().name, device.info().platform))
                }
            };
            Some((name.to_string(), described?))
        })
    }
}
