use std::time::Duration;

use crate::error::{Result, failed_to};

/// A command in the queue. The default stands for a command that had nothing to do.
#[derive(Debug, Default)]
pub struct Event(Option<opencl3::event::Event>);

impl Event {
    pub(crate) fn new(event: opencl3::event::Event) -> Self {
        Self(Some(event))
    }

    /// Waits until the command has finished.
    pub fn wait(&self) -> Result<()> {
        self.0.as_ref().map_or(Ok(()), |event| event.wait().map_err(failed_to("run a command")))
    }

    /// Waits, then gives the time that the command ran for, by the device's clock.
    pub fn duration(&self) -> Result<Duration> {
        let Some(event) = &self.0 else { return Ok(Duration::ZERO) };
        self.wait()?;
        let start = event.profiling_command_start().map_err(failed_to("time a command"))?;
        let end = event.profiling_command_end().map_err(failed_to("time a command"))?;
        Ok(Duration::from_nanos(end.saturating_sub(start)))
    }
}
