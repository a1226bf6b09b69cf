use std::io::{Result, Seek, SeekFrom, Write};

/// Keeps a writer's first error for [`finish`](Self::finish), and writes nothing after it.
///
/// A `ZipWriter` that sees an error tries again when it is dropped, and prints if that fails.
pub(super) struct Latched<W> {
    writer: Result<W>,
    position: u64,
    len: u64,
}

impl<W: Write> Latched<W> {
    /// The writer must be empty.
    pub(super) fn new(writer: W) -> Self {
        Self { writer: Ok(writer), position: 0, len: 0 }
    }

    pub(super) fn finish(self) -> Result<()> {
        self.writer?.flush()
    }

    fn attempt(&mut self, call: impl FnOnce(&mut W) -> Result<()>) {
        if let Ok(Err(error)) = self.writer.as_mut().map(call) {
            self.writer = Err(error);
        }
    }
}

impl<W: Write> Write for Latched<W> {
    fn write(&mut self, bytes: &[u8]) -> Result<usize> {
        self.attempt(|writer| writer.write_all(bytes));
        self.position += bytes.len() as u64;
        self.len = self.len.max(self.position);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> Result<()> {
        self.attempt(W::flush);
        Ok(())
    }
}

impl<W: Write + Seek> Seek for Latched<W> {
    fn seek(&mut self, to: SeekFrom) -> Result<u64> {
        self.attempt(|writer| writer.seek(to).map(drop));
        self.position = match to {
            SeekFrom::Start(position) => position,
            SeekFrom::End(offset) => self.len.saturating_add_signed(offset),
            SeekFrom::Current(offset) => self.position.saturating_add_signed(offset),
        };
        Ok(self.position)
    }
}

#[cfg(test)]
mod tests {
    use std::io::{Cursor, ErrorKind};

    use super::*;

    #[test]
    fn a_full_disk_is_reported_at_the_end_and_never_to_the_archive() {
        for (room, expected) in [(10, Err(ErrorKind::WriteZero)), (999, Ok(()))] {
            let mut disk = vec![0; room];
            let mut archive = zip::ZipWriter::new(Latched::new(Cursor::new(&mut disk[..])));
            archive.start_file("a", zip::write::SimpleFileOptions::default()).unwrap();
            archive.write_all(&[1; 100]).unwrap();
            assert_eq!(archive.finish().unwrap().finish().map_err(|error| error.kind()), expected);
        }
    }
}
