use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use hashmesh_mesh::files::write_atomically;

use super::{Results, html, now};
use crate::{Error, Result};

const JSON: &str = "results.json";
const REPORT: &str = "report.html";

/// A folder that one run has claimed for its results.
#[derive(Debug)]
pub struct Folder(PathBuf);

impl Folder {
    /// Claims `path`, making it if need be. It may hold other files, but no earlier results.
    pub fn claim(path: impl Into<PathBuf>) -> Result<Self> {
        let path = path.into();
        fs::create_dir_all(&path).map_err(Error::io(&path))?;
        let outputs = ["neighbors.csv", "tables.csv", REPORT].map(|name| path.join(name));
        if let Some(earlier) = outputs.into_iter().find(|file| file.symlink_metadata().is_ok()) {
            return Err(Error::EarlierResults(earlier));
        }
        // Of two runs that start together, only one can create the file.
        let json = path.join(JSON);
        match File::create_new(&json) {
            Ok(_) => Ok(Self(path)),
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                Err(Error::EarlierResults(json))
            }
            Err(error) => Err(Error::io(json)(error)),
        }
    }

    /// Claims a new folder in `parent`, named after the time in UTC.
    pub fn dated(parent: impl AsRef<Path>) -> Result<Self> {
        let date = now().replace(':', "-");
        let (mut name, mut tries) = (date.clone(), 1);
        loop {
            match Self::claim(parent.as_ref().join(name)) {
                Err(Error::EarlierResults(_)) => tries += 1,
                outcome => return outcome,
            }
            name = format!("{date}-{tries}");
        }
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Writes the JSON, CSV and HTML files, each whole or not at all. A run may save repeatedly.
    pub fn save(&self, results: &Results) -> Result<()> {
        write_atomically(self.0.join(JSON), |file| {
            Ok(serde_json::to_writer_pretty(file, results).map_err(io::Error::from)?)
        })?;
        for sheet in results.sheets() {
            let path = self.0.join(sheet.name).with_extension("csv");
            write_atomically(path, |file| Ok(sheet.write_csv(file)?))?;
        }
        Ok(write_atomically(self.0.join(REPORT), |file| Ok(html::write(file, results)?))?)
    }
}
