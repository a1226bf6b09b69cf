//! Reads the files that a run depends on.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use crate::{Error, Result, text};

/// The text of a file of at most `limit` bytes.
pub(crate) fn read_text(path: &Path, limit: u64) -> Result<String> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(limit + 1).read_to_end(&mut bytes));
    if read.map_err(Error::io(path))? as u64 > limit {
        let cause = format!("the file is over the limit of {}", text::size(limit));
        return Err(Error::Content { path: path.to_owned(), line: None, cause });
    }
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

/// The CRC-32 of a file, which tells a later run whether it is still the same.
pub(crate) fn checksum(path: &Path) -> io::Result<u32> {
    // Opening a pipe would block, and it could not be read again.
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("not a regular file"));
    }
    let mut file = BufReader::with_capacity(1 << 16, File::open(path)?);
    let mut hasher = crc32fast::Hasher::new();
    while !file.fill_buf()?.is_empty() {
        hasher.update(file.buffer());
        file.consume(file.buffer().len());
    }
    Ok(hasher.finalize())
}
