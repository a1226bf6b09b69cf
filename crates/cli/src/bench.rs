use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use hashmesh::experiment::{Config, Error, Filter, Folder, Plan, Results};
use hashmesh::table::Factory;
use indicatif::{ProgressBar, ProgressStyle};

/// A link to `configs/sweep.toml`, which `cargo package` turns into a copy.
const SWEEP: &str = include_str!("../sweep.toml");
/// Where dated folders go.
const RESULTS: &str = "results";

#[derive(clap::Args)]
pub struct Args {
    /// The experiment file [default: the built-in sweep, which is configs/sweep.toml]
    config: Option<PathBuf>,
    /// The folder for the results [default: a new dated one under results/]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Run only some rows, such as method=auto,corner/* or device!=opencl; may be repeated
    #[arg(long, value_name = "COLUMN=VALUES")]
    filter: Vec<Filter>,
    /// Show the rows with their estimated memory, and run nothing
    #[arg(long)]
    list: bool,
    /// Check every row's result without timing it; saves only with --out
    #[arg(long)]
    verify: bool,
    /// Go on with the run in --out, or with the last unfinished one under results/
    #[arg(long)]
    resume: bool,
    /// Replace the results in --out
    #[arg(long, requires = "out", conflicts_with = "resume")]
    overwrite: bool,
    /// The method that the report gives speed-ups over [default: the config's, or its first]
    #[arg(long, value_name = "METHOD")]
    baseline: Option<String>,
}

impl Args {
    pub fn run(&self, out: &mut dyn Write) -> Result<()> {
        let mut plan = self.plan()?;
        let resumed = self.resume.then(|| self.reopen()).transpose()?;
        resumed.iter().try_for_each(|folder| plan.resume(folder))?;
        let estimate = plan.estimate()?;
        if self.list {
            writeln!(out, "{estimate}")?;
            return Ok(estimate.admit()?);
        }
        estimate.admit()?;
        let folder = if self.resume { resumed } else { self.claim()? };

        writeln!(io::stderr(), "{}", estimate.totals())?;
        if let Some(path) = folder.as_ref().map(|folder| folder.path().display()) {
            writeln!(io::stderr(), "Saving each row in {path}; if interrupted, add --resume")?;
        }
        let progress = progress_bar(plan.rows())?;
        let results = match &folder {
            Some(folder) => plan.run_into(folder, || progress.inc(1)),
            None => plan.run(|| progress.inc(1)),
        }?;
        progress.finish_and_clear();
        writeln!(out, "{results}")?;
        if let Some(path) = folder.as_ref().map(Folder::path) {
            let report = Results::report_path(path);
            writeln!(out, "Saved in {}; open {}", path.display(), report.display())?;
        }
        refuse_failures(&results)
    }

    fn plan(&self) -> Result<Plan> {
        let config = match &self.config {
            Some(path) if path.is_dir() => {
                bail!(
                    "{} is a folder, not a config: name a run's folder with --out",
                    path.display()
                )
            }
            Some(path) => Config::load(path),
            None => Config::parse(SWEEP, "sweep.toml"),
        }?;
        let mut plan = Plan::new(&config, &Factory::default())?;
        plan.filter(&self.filter)?;
        self.baseline.iter().try_for_each(|method| plan.set_baseline(method))?;
        if self.verify {
            plan.verify_only();
        }
        Ok(plan)
    }

    fn reopen(&self) -> Result<Folder> {
        let path = self.out.clone().map_or_else(|| Folder::last_unfinished(RESULTS), Ok)?;
        Ok(Folder::reopen(path)?)
    }

    fn claim(&self) -> Result<Option<Folder>> {
        let claimed = match &self.out {
            None if self.verify => return Ok(None),
            None => Folder::dated(RESULTS),
            Some(path) if self.overwrite => Folder::overwrite(path),
            Some(path) => Folder::claim(path),
        };
        if let Err(error @ Error::EarlierResults(_)) = &claimed {
            bail!("{error}: choose another folder, or add --resume or --overwrite");
        }
        Ok(Some(claimed?))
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
