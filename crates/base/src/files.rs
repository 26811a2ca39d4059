//! Reads files as people save them, and writes files that appear whole or not at all.

use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;

use tempfile::NamedTempFile;

use crate::{Diagnostic, Place, Result, limits};

/// What the name of a file begins with until it is whole.
const PARTIAL: &str = ".partial-";
/// In a folder of such a name, the file that has the lock.
const CLAIM: &str = "claim";

/// The file's extension in lower case, or nothing.
pub fn extension(path: &Path) -> String {
    path.extension().map(|text| text.to_string_lossy().to_lowercase()).unwrap_or_default()
}

/// The file's name without its folder or extension.
pub fn stem(path: &Path) -> String {
    path.file_stem().map(|text| text.to_string_lossy().into_owned()).unwrap_or_default()
}

/// Bytes spelled out, as `%2F`.
fn percent_encoded(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("%{byte:02X}")).collect()
}

/// The file's name as a URL from its own folder.
pub fn name_as_url(path: &Path) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"._-".contains(&byte);
    let encoded = |&byte: &u8| if is_plain(byte) { char::from(byte).into() } else { percent_encoded(&[byte]) };
    path.file_name().unwrap_or_default().as_encoded_bytes().iter().map(encoded).collect()
}

/// A user's text as part of a file's name. What could lead to another folder, or a file system might refuse, is spelled
/// out, so that no two texts collide.
pub fn name_part(text: &str) -> String {
    let is_plain = |letter: char| letter.is_alphanumeric() || " _-".contains(letter);
    let encoded =
        |letter: &str| if letter.chars().all(is_plain) { letter.into() } else { percent_encoded(letter.as_bytes()) };
    text.split_inclusive(|_| true).map(encoded).collect()
}

/// A file's length and date.
pub type Stamp = (u64, SystemTime);

/// What tells that a file has been touched, unless it is not there.
pub fn stamp(path: &Path) -> Option<Stamp> {
    let found = fs::metadata(path).ok()?;
    Some((found.len(), found.modified().ok()?))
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

/// Text in UTF-8, UTF-16 or, failing those, Windows-1252. A byte-order mark is dropped, and every line end becomes `\n`.
pub fn decode_text(bytes: Vec<u8>) -> String {
    // A byte-order mark overrules the encoding.
    let decoded = |encoding: &'static encoding_rs::Encoding, bytes: &[u8]| encoding.decode(bytes).0.into_owned();
    let mut text = match bytes[..] {
        [1..=0x7F, 0, 1..=0x7F, 0, ..] => decoded(encoding_rs::UTF_16LE, &bytes),
        [0, 1..=0x7F, 0, 1..=0x7F, ..] => decoded(encoding_rs::UTF_16BE, &bytes),
        _ => String::from_utf8(bytes).unwrap_or_else(|bad| decoded(encoding_rs::WINDOWS_1252, bad.as_bytes())),
    };
    // Files that were joined have a mark for each, and DOS ends a file with Ctrl-Z.
    if text.contains('\u{FEFF}') {
        text = text.replace('\u{FEFF}', "");
    }
    text.truncate(text.trim_end_matches('\x1A').len());
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text }
}

/// Writes a whole file atomically.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    AtomicFile::holding(path, bytes)?.commit()
}

/// Opens one of Walla's own working files as it is, to read and write, or makes it and its folder. A link in its place is
/// removed: in a folder from a stranger, that could lead to any file.
pub fn open_working(path: &Path) -> io::Result<File> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    if path.is_symlink() {
        fs::remove_file(path)?;
    }
    File::options().read(true).write(true).create(true).truncate(false).open(path)
}

/// A file that many threads read parts of. Unlike a memory map's, what they have read does not count as the process's memory.
pub struct SharedFile(Mutex<File>);

impl From<File> for SharedFile {
    fn from(file: File) -> Self {
        Self(Mutex::new(file))
    }
}

impl SharedFile {
    /// Some bytes, or fewer if they cannot be read. The caller has a checksum.
    pub fn read(&self, range: &Range<u64>) -> Vec<u8> {
        let (file, length) =
            (&mut *self.0.lock().unwrap_or_else(PoisonError::into_inner), range.end.saturating_sub(range.start));
        let mut bytes = Vec::with_capacity(length.min(1 << 26) as usize);
        let _ = file.seek(SeekFrom::Start(range.start)).and_then(|_| file.take(length).read_to_end(&mut bytes));
        bytes
    }

    /// What lies before the last eight bytes, from the place that those give.
    pub fn last_block(&self) -> Vec<u8> {
        let length = self.0.lock().unwrap_or_else(PoisonError::into_inner).metadata().map_or(0, |found| found.len());
        let end = length.saturating_sub(8);
        self.read(&(self.read(&(end..length)).try_into().map_or(end, u64::from_le_bytes)..end))
    }

    /// The file, for one thread.
    pub fn alone(&mut self) -> &mut File {
        self.0.get_mut().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The folder of an output. The first time that this process writes there, it removes what killed runs left half written.
/// Whoever is still writing holds a lock.
fn swept_folder_of(path: &Path) -> &Path {
    static SWEPT: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    if !SWEPT.lock().unwrap_or_else(PoisonError::into_inner).insert(folder.to_owned()) {
        return folder;
    }
    let entries = folder.read_dir().into_iter().flatten().flatten();
    for entry in entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(PARTIAL)) {
        let (path, is_folder) = (entry.path(), entry.file_type().is_ok_and(|kind| kind.is_dir()));
        if let Ok(file) = File::options().write(true).open(if is_folder { path.join(CLAIM) } else { path.clone() })
            && file.try_lock().is_ok()
        {
            let _ = if is_folder { fs::remove_dir_all(path) } else { fs::remove_file(path) };
        }
    }
    folder
}

/// A new file with its lock. If a sweep gets there first, the error makes the caller try another name.
fn create_locked(path: &Path) -> io::Result<File> {
    let file = File::create_new(path)?;
    let is_swept = matches!(file.try_lock(), Err(TryLockError::WouldBlock)) || !path.exists();
    if is_swept { Err(io::ErrorKind::AlreadyExists.into()) } else { Ok(file) }
}

/// A file that takes its name only on [`commit`](Self::commit). Dropped before that, it leaves nothing.
pub struct AtomicFile {
    path: PathBuf,
    partial: BufWriter<NamedTempFile<File>>,
}

impl AtomicFile {
    /// Starts the file, and makes its folder.
    pub fn create(path: &Path) -> Result<Self> {
        let folder = swept_folder_of(path);
        // `make_in` keeps the user's umask, where a plain temporary file would be private to its owner.
        let partial = fs::create_dir_all(folder)
            .and_then(|()| tempfile::Builder::new().prefix(PARTIAL).make_in(folder, create_locked))
            .map_err(|error| Diagnostic::io("write", path, &error))?;
        Ok(Self { path: path.to_owned(), partial: BufWriter::with_capacity(1 << 18, partial) })
    }

    /// The same with all its content.
    pub fn holding(path: &Path, bytes: &[u8]) -> Result<Self> {
        let mut file = Self::create(path)?;
        file.write_all(bytes).map_err(|error| Diagnostic::io("write", path, &error))?;
        Ok(file)
    }

    /// Puts the file in its place.
    pub fn commit(self) -> Result<()> {
        self.place(|file, path| Ok(file.persist(path).map(drop)?))
    }

    /// The same unless the name is taken, and says whether it was free.
    pub fn commit_new(self) -> Result<bool> {
        self.place(|file, path| match file.persist_noclobber(path) {
            Err(failed) if failed.error.kind() == io::ErrorKind::AlreadyExists => Ok(false),
            other => Ok(other.map(|_| true)?),
        })
    }

    /// Replaces a file, with its permissions, only if it still holds `old`. Says whether it did.
    pub fn commit_over(self, old: &[u8]) -> Result<bool> {
        self.place(|file, path| {
            // A rename would get past a file that is only to be read.
            file.as_file().set_permissions(File::options().write(true).open(path)?.metadata()?.permissions())?;
            Ok(fs::read(path)? == old && file.persist(path).map(|_| true)?)
        })
    }

    fn place<T>(self, rename: impl FnOnce(NamedTempFile<File>, &Path) -> io::Result<T>) -> Result<T> {
        let placed = self.partial.into_inner().map_err(io::IntoInnerError::into_error).and_then(|file| {
            file.as_file().sync_data()?;
            rename(file, &self.path)
        });
        Ok(placed.map_err(|error| Diagnostic::io("write", &self.path, &error))?)
    }
}

/// A folder that takes its name only on [`commit`](Self::commit). That name is new, or an empty folder's.
pub struct AtomicFolder {
    path: PathBuf,
    _claim: File,
    partial: tempfile::TempDir,
}

impl AtomicFolder {
    /// Starts the folder.
    pub fn create(path: &Path) -> Result<Self> {
        let folder = swept_folder_of(path);
        let made = fs::create_dir_all(folder).and_then(|()| {
            let partial = tempfile::Builder::new().prefix(PARTIAL).tempdir_in(folder)?;
            let own = Self { path: path.to_owned(), _claim: create_locked(&partial.path().join(CLAIM))?, partial };
            fs::create_dir(own.path()).map(|()| own)
        });
        Ok(made.map_err(|error| Diagnostic::io("write", path, &error))?)
    }

    /// Where to write until then.
    pub fn path(&self) -> PathBuf {
        self.partial.path().join("whole")
    }

    /// Puts the folder in its place.
    pub fn commit(self) -> Result<()> {
        let _ = fs::remove_dir(&self.path);
        Ok(fs::rename(self.path(), &self.path).map_err(|error| Diagnostic::io("write", &self.path, &error))?)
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
        for bytes in [utf16, "\u{FEFF}é\r\nb".into(), b"\xE9\rb\x1A".to_vec(), "é\n\u{FEFF}b".into()] {
            assert_eq!(decode_text(bytes), "é\nb");
        }
        assert_eq!(decode_text(b"c\x9Cur \x80".into()), "cœur €");
    }

    #[test]
    fn no_text_leads_out_of_a_folder_or_to_anothers_file() {
        let parts = ["../é 1", "a.b", "a_b", "a%2Eb", "C:\\—"].map(name_part);
        assert_eq!(parts, ["%2E%2E%2Fé 1", "a%2Eb", "a_b", "a%252Eb", "C%3A%5C%E2%80%94"]);
    }

    #[cfg(unix)]
    #[test]
    fn nothing_is_written_through_a_link_to_a_file() {
        let folder = tempfile::tempdir().unwrap();
        let [theirs, output, spool] = ["theirs", "output", "spool"].map(|name| folder.path().join(name));
        fs::write(&theirs, "kept").unwrap();
        [&output, &spool].iter().for_each(|link| std::os::unix::fs::symlink(&theirs, link).unwrap());
        write(&output, b"ours").unwrap();
        open_working(&spool).unwrap().write_all(b"ours").unwrap();
        assert_eq!([theirs, output, spool].map(|path| fs::read_to_string(path).unwrap()), ["kept", "ours", "ours"]);
    }

    #[test]
    fn what_a_killed_run_left_is_swept_and_what_a_live_one_writes_is_not() {
        let folder = tempfile::tempdir().unwrap();
        let [dead, live] = ["dead", "live"].map(|name| folder.path().join(format!("{PARTIAL}{name}")));
        let _writing = (fs::write(&dead, "half"), create_locked(&live).unwrap());
        write(&folder.path().join("a.txt"), b"whole").unwrap();
        assert!(!dead.exists() && live.exists());
    }

    #[test]
    fn a_careful_commit_leaves_what_another_program_wrote() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.txt");
        let ours = || AtomicFile::holding(&path, b"ours").unwrap();
        let (new, over) = (ours(), ours());
        fs::write(&path, "theirs").unwrap();
        assert!(!new.commit_new().unwrap() && !over.commit_over(b"old").unwrap());
        assert_eq!(fs::read(&path).unwrap(), b"theirs");
        assert!(ours().commit_over(b"theirs").unwrap() && fs::read(&path).unwrap() == b"ours");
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
