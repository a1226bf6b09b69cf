use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

use super::in_file;
use crate::Result;

/// Lets `fill` write a file that appears at `path` only once it is whole.
///
/// After an error or a killed process, an earlier file at `path` is as it was. The data is not
/// forced to disk, so this does not cover a power cut.
pub fn write_atomically(
    path: impl AsRef<Path>,
    fill: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    let path = path.as_ref();
    let fill_file = |file: &File| -> Result<()> {
        let mut writer = BufWriter::with_capacity(1 << 16, file);
        fill(&mut writer)?;
        Ok(writer.flush()?)
    };
    in_file(path, || {
        // A link keeps pointing at the file, and the file keeps its permissions.
        let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let earlier = fs::metadata(path).ok();
        if let Some(earlier) = &earlier {
            // Renaming would replace a read-only file, a pipe or a device without a word.
            let opened = File::options().write(true).open(path)?;
            if !earlier.is_file() {
                return fill_file(&opened);
            }
        }
        let folder = target.parent().unwrap_or(Path::new(""));
        let partial = tempfile::Builder::new()
            .prefix(".hashmesh-")
            .suffix(".partial")
            .make_in(folder, |path| File::create_new(path))?;
        if let Some(earlier) = earlier {
            partial.as_file().set_permissions(earlier.permissions())?;
        }
        fill_file(partial.as_file())?;
        partial.persist(&target).map_err(|failure| failure.error)?;
        Ok(())
    })
}
