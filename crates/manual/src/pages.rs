//! The pages of the manual. The build script includes this file too.

use std::path::{Path, PathBuf};
use std::{fs, io};

/// The root of the checkout.
pub fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// A Markdown file.
pub struct Page {
    /// Where it is.
    pub path: PathBuf,
    /// What it says.
    pub text: String,
}

impl Page {
    /// The README, and every page under `docs`.
    pub fn all() -> io::Result<Vec<Self>> {
        let mut paths = vec![root().join("README.md")];
        for entry in fs::read_dir(root().join("docs"))? {
            paths.push(entry?.path());
        }
        paths.retain(|path| path.extension().is_some_and(|extension| extension == "md"));
        paths.sort();
        paths.into_iter().map(Self::read).collect()
    }

    /// Reads one page.
    pub fn read(path: PathBuf) -> io::Result<Self> {
        Ok(Self { text: fs::read_to_string(&path)?, path })
    }

    /// The content of each code block in `language`.
    pub fn blocks(&self, language: &str) -> impl Iterator<Item = &str> {
        let fenced = self.text.split("\n```").skip(1).step_by(2);
        let blocks = fenced.filter_map(|block| block.split_once('\n'));
        blocks.filter(move |(given, _)| given.trim() == language).map(|(_, content)| content)
    }
}
