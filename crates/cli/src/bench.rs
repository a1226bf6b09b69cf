use std::io::Write;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use hashmesh::experiment::{Config, Folder, Plan, Results};
use hashmesh::table::Factory;
use indicatif::{ProgressBar, ProgressStyle};

/// An interrupted run loses at most the rows of about this long.
const SAVE_EVERY: Duration = Duration::from_secs(2);

#[derive(clap::Args)]
pub struct Args {
    /// The experiment file, such as configs/sweep.toml
    config: PathBuf,
    /// A folder without earlier results [default: a new dated one under results/]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

impl Args {
    pub fn run(&self, out: &mut dyn Write) -> Result<()> {
        let config = Config::load(&self.config)?;
        let plan = Plan::new(&config, &Factory::default())?;
        let folder = self.out.as_ref().map_or_else(|| Folder::dated("results"), Folder::claim)?;
        let (progress, mut saved) = (progress_bar(plan.rows())?, None::<Instant>);
        let results = plan.run(|results| {
            progress.inc(1);
            if saved.is_none_or(|saved| saved.elapsed() >= SAVE_EVERY) {
                folder.save(results)?;
                saved = Some(Instant::now());
            }
            Ok(())
        })?;
        progress.finish_and_clear();
        folder.save(&results)?;
        writeln!(out, "{results}\nSaved in {}", folder.path().display())?;
        refuse_failures(&results)
    }
}

/// It draws only on a terminal, and only between rows, so no thread disturbs the timing.
pub fn progress_bar(rows: usize) -> Result<ProgressBar> {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} rows, {elapsed}")?;
    let bar = ProgressBar::new(rows as u64).with_style(style);
    bar.tick();
    Ok(bar)
}

pub fn refuse_failures(results: &Results) -> Result<()> {
    ensure!(results.failures() == 0, "{} of the rows failed", results.failures());
    Ok(())
}
