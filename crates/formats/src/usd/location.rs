//! Where a layer or an image is: in a file of its own, or inside a `.usdz`.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

use walla_base::{Diagnostic, Place, Result, files};

use crate::bytes::Cursor;
use crate::texture::side_file;

/// A zip file that stores its entries as they are.
pub(super) struct Package {
    bytes: Vec<u8>,
    entries: BTreeMap<String, Range<usize>>,
}

#[derive(Clone)]
pub(super) struct Location {
    pub file: PathBuf,
    /// The package that the file is, and an entry's name in it.
    inside: Option<(Rc<Package>, String)>,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.file.display())?;
        self.inside.iter().try_for_each(|(_, entry)| write!(f, "[{entry}]"))
    }
}

impl Location {
    pub fn of_file(file: &Path) -> Self {
        Self { file: file.to_owned(), inside: None }
    }

    /// The same for every way of naming it.
    pub fn identity(&self) -> (PathBuf, Option<String>) {
        (self.file.canonicalize().unwrap_or(self.file.clone()), self.inside.as_ref().map(|it| it.1.clone()))
    }

    /// The entry of its package that an asset path here means.
    pub fn entry(&self, asset: &str) -> Option<Self> {
        let (package, own) = self.inside.as_ref()?;
        let beside = |folder: &Path| {
            let (mut names, joined) = (Vec::new(), folder.join(asset.replace('\\', "/")));
            for part in joined.components() {
                match part {
                    Component::ParentDir => _ = names.pop(),
                    Component::Normal(name) => names.push(name.to_string_lossy()),
                    _ => {}
                }
            }
            Some(names.join("/")).filter(|name| package.entries.contains_key(name))
        };
        let name = Path::new(own).parent().and_then(beside).or_else(|| beside(Path::new("")))?;
        Some(Self { file: self.file.clone(), inside: Some((package.clone(), name)) })
    }

    /// What an asset path here means, if that exists.
    pub fn find(&self, asset: &str) -> Option<Self> {
        // A layer that is missing must not be taken for the one of that name which asks for it.
        let is_bare = Path::new(asset).components().filter(|part| *part != Component::CurDir).count() <= 1;
        let is_other = |file: &PathBuf| *file != self.file || is_bare;
        let on_disk = || Some(side_file(&self.file, asset)).filter(|file| file.is_file() && is_other(file));
        self.entry(asset).or_else(|| on_disk().map(|file| Self::of_file(&file)))
    }

    pub fn read(&self) -> Result<Vec<u8>> {
        match &self.inside {
            Some((package, entry)) => Ok(package.bytes[package.entries[entry].clone()].to_vec()),
            None => files::read(&self.file),
        }
    }

    /// The root layer of the package that it is, whose bytes these are.
    pub fn open_package(&self, bytes: Vec<u8>) -> Result<Self> {
        let name = self.to_string();
        let entries = entries(Cursor::new(&name, &bytes), &bytes)?;
        let first = entries.iter().find(|entry| files::extension(Path::new(&entry.0)).starts_with("usd"));
        let error = || Diagnostic::error("this package holds no USD layer").at(Place::file(&name));
        let first = first.ok_or_else(error)?.0.clone();
        let package = Package { bytes, entries: entries.into_iter().collect() };
        Ok(Self { file: self.file.clone(), inside: Some((Rc::new(package), first)) })
    }
}

/// A zip file's entries, from the directory at its end.
fn entries(file: Cursor, bytes: &[u8]) -> Result<Vec<(String, Range<usize>)>> {
    let end = bytes.windows(4).rposition(|four| four == b"PK\x05\x06");
    let end = end.ok_or_else(|| file.fault("this package has no directory, so it is cut short"))? as u64;
    let field = |start: u64, offset: u64, size: usize| file.to(start + offset)?.number(size);
    let (mut at, mut all) = (field(end, 16, 4)?, Vec::new());
    for _ in 0..field(end, 10, 2)? {
        if field(at, 0, 4)? != 0x0201_4B50 {
            return Err(file.to(at)?.fault("expected an entry of the package's directory"));
        }
        let name = String::from_utf8_lossy(file.to(at + 46)?.take(field(at, 28, 2)?, 1)?).into_owned();
        if field(at, 10, 2)? != 0 {
            let error = Diagnostic::error(format!("{name:?} is compressed, which a .usdz does not allow"));
            return Err(error.hint("pack it with usdzip, or unzip it and use the layer inside").into());
        }
        let header = field(at, 42, 4)?;
        let mut data = file.to(header + 30 + field(header, 26, 2)? + field(header, 28, 2)?)?;
        let start = data.at;
        data.take(field(at, 20, 4)?, 1)?;
        all.push((name, start..data.at));
        at += 46 + field(at, 28, 2)? + field(at, 30, 2)? + field(at, 32, 2)?;
    }
    Ok(all)
}
