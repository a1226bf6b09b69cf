//! The ratios between two runs.

use std::collections::{BTreeSet, HashMap};
use std::fmt;

use itertools::Itertools;

use crate::group::group_by;
use crate::measure::{LEAST_NOISE, geometric_mean};
use crate::row::Summary;
use crate::{Results, Status, text};

/// The rows that two runs share, side by side. It displays as tables for a terminal.
pub struct Comparison<'a> {
    runs: [&'a Results; 2],
    /// The least relative change that is not noise, however steady each run was.
    pub least_noise: f64,
    /// Whether to show only the rows that changed.
    pub changes_only: bool,
}

struct Pair {
    rows: [Summary; 2],
    least_noise: f64,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Change {
    Faster,
    Slower,
    /// A side has one timed call, so its noise is not known.
    Unsure,
    Status,
}

impl<'a> Comparison<'a> {
    /// Ratios are the times of `b` over those of `a`.
    pub fn new(a: &'a Results, b: &'a Results) -> Self {
        Self { runs: [a, b], least_noise: LEAST_NOISE, changes_only: false }
    }

    /// Whether the runs have no row in common.
    pub fn is_empty(&self) -> bool {
        self.pairs().is_empty()
    }

    fn pairs(&self) -> Vec<Pair> {
        let ([a, b], changed) = (self.runs, self.changed_meshes());
        let mut later: HashMap<_, _> = b.summaries().map(|row| (row.id.clone(), row)).collect();
        let comparable = a.summaries().filter(|row| !changed.contains(row.input.as_str()));
        let pair = |row: Summary| later.remove(&row.id).map(|other| [row, other]);
        comparable
            .filter_map(pair)
            .map(|rows| Pair { rows, least_noise: self.least_noise })
            .collect()
    }

    /// Names that stand for one mesh in the first run, and for another in the second.
    fn changed_meshes(&self) -> BTreeSet<&str> {
        let [a, b] = self.runs.map(|run| -> HashMap<_, _> {
            let made = run.neighbors.iter().filter(|row| row.cells.is_some());
            made.map(|row| (row.mesh.as_str(), (row.cells, run.mesh_files.get(&row.mesh))))
                .collect()
        });
        let differs = |name: &&str| b.get(name).is_some_and(|other| *other != a[name]);
        a.keys().copied().filter(differs).collect()
    }

    fn write_totals(&self, formatter: &mut fmt::Formatter<'_>, pairs: &[Pair]) -> fmt::Result {
        let counts = pairs.iter().filter_map(Pair::change).counts();
        let [faster, slower, unsure, status] =
            [Change::Faster, Change::Slower, Change::Unsure, Change::Status]
                .map(|change| counts.get(&change).copied().unwrap_or(0));
        let ratios = pairs.iter().filter_map(Pair::ratio).collect_vec();
        let (rows, steady) =
            (text::count(ratios.len(), "row"), ratios.len() - faster - slower - unsure);
        write!(
            formatter,
            "{rows} timed in both: {faster} faster, {slower} slower, {steady} within the noise"
        )?;
        if unsure > 0 {
            write!(formatter, ", {unsure} unsure (?) since a run had time for only one call")?;
        }
        if let Some(mean) = geometric_mean(ratios) {
            write!(formatter, "\nB takes {mean:.2} times as long as A, by the geometric mean")?;
        }
        if status > 0 {
            write!(formatter, "\n{} ended differently", text::count(status, "row"))?;
        }
        let [a, b] = self.runs.map(|run| run.statuses().count() - pairs.len());
        if a + b > 0 {
            write!(formatter, "\nNot compared: {} of A and {b} of B", text::count(a, "row"))?;
        }
        let mut changed = self.changed_meshes().into_iter();
        changed.try_for_each(|mesh| write!(formatter, "\n{mesh} is not the same mesh in both"))?;
        let [a, b] = self.runs.map(|run| &run.machine);
        if !a.is_same_host(b) {
            write!(formatter, "\nA and B ran on different machines")?;
        }
        Ok(())
    }
}

impl Pair {
    fn ratio(&self) -> Option<f64> {
        Some(self.rows[1].timing?.ns / self.rows[0].timing?.ns)
    }

    fn noise(&self) -> Option<f64> {
        Some(self.rows[0].timing?.noise_beside(self.rows[1].timing?)?.max(self.least_noise))
    }

    fn change(&self) -> Option<Change> {
        let Some(ratio) = self.ratio() else {
            let [a, b] = self.rows.each_ref().map(|row| std::mem::discriminant(&row.status));
            return (a != b).then_some(Change::Status);
        };
        let change = match self.noise() {
            None => Change::Unsure,
            Some(_) if ratio < 1.0 => Change::Faster,
            Some(_) => Change::Slower,
        };
        (ratio.max(ratio.recip()) > 1.0 + self.noise().unwrap_or(self.least_noise))
            .then_some(change)
    }

    fn line(&self) -> Vec<String> {
        let [a, b] = self.rows.each_ref().map(|row| match (row.timing, &row.status) {
            (Some(timing), _) => text::figure(timing.ns),
            (None, Status::Ok) => "ok".to_owned(),
            (None, Status::Skipped(_)) => "skipped".to_owned(),
            (None, Status::Failed(_)) => "FAILED".to_owned(),
        });
        let mark = self.change().map_or("", |change| match change {
            Change::Faster => " faster",
            Change::Slower => " SLOWER",
            Change::Unsure => " ?",
            Change::Status => " changed",
        });
        let ratio = self.ratio().map(text::figure).unwrap_or_default();
        let noise = self.noise().map(text::percent).unwrap_or_default();
        let labels = self.rows[0].labels().map(str::to_owned);
        labels.into_iter().chain([a, b, ratio, noise, mark.to_owned()]).collect()
    }
}

impl fmt::Display for Comparison<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (name, run) in ["A", "B"].into_iter().zip(self.runs) {
            writeln!(formatter, "{name}: {}, started {}", run.config_name, run.started)?;
            run.machine
                .to_string()
                .lines()
                .try_for_each(|line| writeln!(formatter, "   {line}"))?;
        }
        let pairs = self.pairs();
        let shown = pairs.iter().filter(|pair| !self.changes_only || pair.change().is_some());
        for (input, pairs) in group_by(shown, |pair| &pair.rows[0].input) {
            let lines = pairs.into_iter().map(Pair::line);
            let header = Summary::LABELS.into_iter().chain(["A ns", "B ns", "B/A", "noise", ""]);
            let table = text::columns(header, lines, |column| (3..7).contains(&column));
            writeln!(formatter, "\n{input}\n{table}")?;
        }
        writeln!(formatter)?;
        self.write_totals(formatter, &pairs)
    }
}
