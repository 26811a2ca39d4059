//! Reads files as people save them, and writes files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::{Diagnostic, Place, Result, limits};

/// The file's extension in lower case, or nothing.
pub fn extension(path: &Path) -> String {
    path.extension().map(|text| text.to_string_lossy().to_lowercase()).unwrap_or_default()
}

/// The file's name without its folder or extension.
pub fn stem(path: &Path) -> String {
    path.file_stem().map(|text| text.to_string_lossy().into_owned()).unwrap_or_default()
}

/// A whole input file, unless it is over the limit.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    let found = fs::metadata(path).map_err(|error| Diagnostic::io("read", path, &error))?;
    if !found.is_file() {
        return Err(Diagnostic::error("this is not a file").at(Place::file(path)).into());
    }
    limits::FILE_BYTES.check(found.len()).map_err(|error| error.or_at(&Place::file(path)))?;
    Ok(fs::read(path).map_err(|error| Diagnostic::io("read", path, &error))?)
}

/// A whole text file; see [`decode_text`].
pub fn read_text(path: &Path) -> Result<String> {
    read(path).map(decode_text)
}

/// Text in UTF-8, UTF-16 or, failing those, Latin-1. A byte-order mark is dropped, and every line end becomes `\n`.
pub fn decode_text(bytes: Vec<u8>) -> String {
    let wide = |unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&bytes.as_chunks().0.iter().map(|&pair| unit(pair)).collect::<Vec<_>>())
    };
    let mut text = match bytes[..] {
        [0xFF, 0xFE, ..] | [1..=0x7F, 0, 1..=0x7F, 0, ..] => wide(u16::from_le_bytes),
        [0xFE, 0xFF, ..] | [0, 1..=0x7F, 0, 1..=0x7F, ..] => wide(u16::from_be_bytes),
        _ => String::from_utf8(bytes).unwrap_or_else(|bad| bad.as_bytes().iter().map(|&b| char::from(b)).collect()),
    };
    if text.starts_with('\u{FEFF}') {
        text.remove(0);
    }
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text }
}

/// Writes a whole file atomically.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let mut file = AtomicFile::create(path)?;
    file.write_all(bytes).map_err(|error| Diagnostic::io("write", path, &error))?;
    file.commit()
}

/// A file that takes its name only on [`commit`](Self::commit). Dropped before that, it leaves nothing.
pub struct AtomicFile {
    path: PathBuf,
    partial: BufWriter<NamedTempFile<File>>,
}

impl AtomicFile {
    /// Starts the file, and makes its folder.
    pub fn create(path: &Path) -> Result<Self> {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        // `make_in` keeps the user's umask, where a plain temporary file would be private to its owner.
        let partial = fs::create_dir_all(folder)
            .and_then(|()| tempfile::Builder::new().prefix(".partial-").make_in(folder, |at| File::create_new(at)))
            .map_err(|error| Diagnostic::io("write", path, &error))?;
        Ok(Self { path: path.to_owned(), partial: BufWriter::with_capacity(1 << 18, partial) })
    }

    /// Puts the file in its place.
    pub fn commit(self) -> Result<()> {
        let placed = self.partial.into_inner().map_err(io::IntoInnerError::into_error).and_then(|file| {
            file.as_file().sync_data()?;
            file.persist(&self.path).map(drop).map_err(|failed| failed.error)
        });
        Ok(placed.map_err(|error| Diagnostic::io("write", &self.path, &error))?)
    }
}

impl Write for AtomicFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.partial.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.partial.flush()
    }
}

impl Seek for AtomicFile {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.partial.seek(to)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_common_encoding_reads_alike() {
        let utf16: Vec<u8> = "\u{FEFF}é\r\nb".encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [utf16, "\u{FEFF}é\r\nb".into(), b"\xE9\rb".to_vec()] {
            assert_eq!(decode_text(bytes), "é\nb");
        }
    }

    #[test]
    fn an_abandoned_write_keeps_the_old_file_and_leaves_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.txt");
        write(&path, b"old").unwrap();
        AtomicFile::create(&path).unwrap().write_all(b"new").unwrap();
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
