use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use hashmesh::experiment::Results;

#[derive(clap::Args)]
pub struct Args {
    /// A run's folder, or its results.json
    results: PathBuf,
    /// The method to give speed-ups over [default: the run's own]
    #[arg(long, value_name = "METHOD")]
    baseline: Option<String>,
    /// The .html file to write [default: the run's report.html]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
}

impl Args {
    pub fn run(&self, out: &mut dyn Write) -> Result<()> {
        let mut results = Results::load(&self.results)?;
        self.baseline.iter().try_for_each(|method| results.set_baseline(method))?;
        let page = self.output.clone().unwrap_or_else(|| Results::report_path(&self.results));
        // Any other name could be that of the results.
        let is_html =
            page.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("html"));
        ensure!(is_html, "{} must end in .html", page.display());
        results.write_report(&page)?;
        Ok(writeln!(out, "{results}\nWrote {}", page.display())?)
    }
}
