//! Predicts the time of a call, so that hopeless rows are skipped without being started.

use std::collections::HashMap;
use std::time::Duration;

use hashmesh_neighbors::{Facts, Pattern};
use hashmesh_table::{Factory, Spec};

use super::Order;
use super::plan::{Case, CaseKey};

/// Shorter calls are mostly overhead, and say little about larger meshes.
const TELLING_TIME: Duration = Duration::from_millis(10);

/// The seconds per unit of work that each case last showed.
#[derive(Default)]
pub(super) struct Forecast(HashMap<(CaseKey, Order), f64>);

impl Forecast {
    /// Until a case has been timed, each of `cores` does a unit of work in a nanosecond.
    pub(super) fn seconds(&self, case: &Case, order: Order, work: f64, cores: usize) -> f64 {
        work * self.0.get(&(case.key(), order)).copied().unwrap_or(1e-9 / cores as f64)
    }

    pub(super) fn learn(&mut self, case: &Case, order: Order, work: f64, time: Duration) {
        if time >= TELLING_TIME && work > 0.0 {
            self.0.insert((case.key(), order), time.as_secs_f64() / work);
        }
    }
}

/// What one call has to do, in rough nanoseconds of one core.
pub(super) fn work(case: &Case, factory: &Factory, dim: usize, facts: &Facts) -> f64 {
    let method = &case.method.method;
    let counts = facts.cells_per_level.map(f64::from);
    let finest = counts.iter().rposition(|&cells| cells > 0.0).unwrap_or(0);
    // Sums a function of a cell's width in finest positions.
    let over_cells = |of_width: &dyn Fn(f64) -> f64| -> f64 {
        (0..=finest).map(|level| counts[level] * of_width(((finest - level) as f64).exp2())).sum()
    };
    let volume = |width: f64| width.max(0.0).powi(dim as i32);
    let (cells, positions) = (over_cells(&|_| 1.0), over_cells(&volume));
    let reads = cells * 2.0 * dim as f64;
    let writes = match method.pattern() {
        Pattern::Brute => return cells * cells,
        Pattern::KdTree => return 20.0 * reads * cells.max(2.0).log2(),
        Pattern::Fill => positions,
        Pattern::Perimeter => over_cells(&|width| volume(width) - volume(width - 2.0)),
        Pattern::Seven => over_cells(&|width| volume(width).min(7.0)),
        Pattern::Corner => cells,
        _ => return 2.0 * reads,
    };
    let needs_no_key_range = |kind| factory.host_bytes::<u64, u32>(kind, &Spec::new(1)).is_ok();
    match method.table().is_some_and(needs_no_key_range) {
        true => 10.0 * (writes + reads),
        false => 0.5 * (writes + positions) + 2.0 * reads,
    }
}
