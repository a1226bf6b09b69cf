use std::time::Duration;

use crate::error::{Result, failed_to};

/// The queued commands of one call. The default stands for a call that had nothing to do.
#[derive(Debug, Default)]
pub struct Event(pub(crate) Vec<opencl3::event::Event>);

impl Event {
    pub(crate) fn new(event: opencl3::event::Event) -> Self {
        Self(vec![event])
    }

    /// Waits until the commands have finished.
    pub fn wait(&self) -> Result<()> {
        self.0.iter().try_for_each(|event| event.wait().map_err(failed_to("run a command")))
    }

    /// Waits, then gives the time that the commands ran for, by the device's clock.
    pub fn duration(&self) -> Result<Duration> {
        self.wait()?;
        let nanoseconds = self.0.iter().map(|event| {
            Ok(event.profiling_command_end()?.saturating_sub(event.profiling_command_start()?))
        });
        nanoseconds
            .sum::<Result<_, _>>()
            .map(Duration::from_nanos)
            .map_err(failed_to("time a command"))
    }
}
