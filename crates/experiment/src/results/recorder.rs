//! Keeps a folder up to date during a run.
//!
//! The journal is the record: its first line is the results at the start, and each later line is a
//! row. Every other file is made from the same rows, and made again when a run resumes.

use std::fs::{self, File};
use std::io::{self, Write};
use std::time::{Duration, Instant};

use hashmesh_mesh::files::write_atomically;
use serde::Serialize;

use super::folder::{JOURNAL, JSON, NEIGHBORS_CSV, REPORT, TABLES_CSV};
use super::{Folder, Results, sheet};
use crate::row::AnyRow;
use crate::{Error, Result};

/// The JSON file and the report are written again after this long at the soonest,
const REFRESH_AFTER: Duration = Duration::from_secs(2);
/// and after this many times what it took to write them.
const REFRESH_RATIO: u32 = 50;

pub(crate) struct Recorder<'a> {
    folder: &'a Folder,
    results: Results,
    next_refresh: Instant,
}

impl<'a> Recorder<'a> {
    pub(crate) fn start(folder: &'a Folder, results: Results) -> Result<Self> {
        let mut recorder = Self { folder, results, next_refresh: Instant::now() };
        let Results { neighbors, tables, .. } = &recorder.results;
        recorder.replace(JOURNAL, |file| file.write_all(&json_line(&recorder.results)?))?;
        recorder.replace(NEIGHBORS_CSV, |file| sheet::write(file, neighbors))?;
        recorder.replace(TABLES_CSV, |file| sheet::write(file, tables))?;
        recorder.refresh()?;
        Ok(recorder)
    }

    pub(crate) fn record(&mut self, row: AnyRow) -> Result<()> {
        self.with_file(JOURNAL, |file| file.write_all(&json_line(&row)?))?;
        match &row {
            AnyRow::Neighbors(row) => {
                self.with_file(NEIGHBORS_CSV, |file| sheet::append(file, row))
            }
            AnyRow::Tables(row) => self.with_file(TABLES_CSV, |file| sheet::append(file, row)),
        }?;
        self.results.push(row);
        if Instant::now() >= self.next_refresh { self.refresh() } else { Ok(()) }
    }

    pub(crate) fn finish(mut self) -> Result<Results> {
        self.refresh()?;
        self.with_file(JSON, |file| file.sync_data())?;
        let journal = self.folder.path().join(JOURNAL);
        fs::remove_file(&journal).map_err(Error::io(&journal))?;
        Ok(self.results)
    }

    fn refresh(&mut self) -> Result<()> {
        let start = Instant::now();
        self.with_file(JOURNAL, |file| file.sync_data())?;
        self.replace(JSON, |file| Ok(serde_json::to_writer_pretty(file, &self.results)?))?;
        self.results.write_report(self.folder.path().join(REPORT))?;
        self.next_refresh = Instant::now() + REFRESH_AFTER.max(REFRESH_RATIO * start.elapsed());
        Ok(())
    }

    fn replace(
        &self,
        name: &str,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        Ok(write_atomically(self.folder.path().join(name), |file| Ok(fill(file)?))?)
    }

    fn with_file(
        &self,
        name: &str,
        extend: impl FnOnce(&mut File) -> io::Result<()>,
    ) -> Result<()> {
        let path = self.folder.path().join(name);
        let opened = File::options().append(true).open(&path);
        opened.and_then(|mut file| extend(&mut file)).map_err(Error::io(path))
    }
}

fn json_line(value: &impl Serialize) -> io::Result<Vec<u8>> {
    let mut line = serde_json::to_vec(value)?;
    line.push(b'\n');
    Ok(line)
}
