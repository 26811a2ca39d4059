//! Where a shot's takes are kept: numbered, and never written over.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use walla::live::Scene;
use walla_base::Result;
use walla_base::files::AtomicFile;
use walla_formats::CameraTake;

pub struct Shelf {
    name: String,
    folders: [PathBuf; 2],
}

impl Shelf {
    pub fn of(scene: &Scene) -> Self {
        Self { name: scene.plan.name.clone(), folders: Self::folders(scene) }
    }

    /// Beside the shot, and in its work folder for when that cannot be written.
    pub fn folders(scene: &Scene) -> [PathBuf; 2] {
        [scene.path.with_file_name("takes"), scene.work.join("takes")]
    }

    fn number_of(&self, path: &Path) -> Option<u32> {
        let rest = path.file_name()?.to_str()?.strip_prefix(&self.name)?.strip_suffix(CameraTake::EXTENSION)?;
        rest.strip_prefix('.')?.strip_suffix('.')?.parse().ok().filter(|&number| number < u32::MAX / 2)
    }

    /// Each take's file, by its number.
    pub fn list(&self) -> BTreeMap<u32, PathBuf> {
        let entries = self.folders.iter().rev().filter_map(|folder| folder.read_dir().ok()).flatten().flatten();
        entries.filter_map(|entry| Some((self.number_of(&entry.path())?, entry.path()))).collect()
    }

    /// Gives a take the next number that is free, even while another viewer records.
    pub fn add(&self, take: &CameraTake) -> Result<u32> {
        let into = |folder: &Path| {
            let mut number = self.list().last_key_value().map_or(1, |last| last.0 + 1);
            let path = |number: u32| folder.join(format!("{}.{number:03}.{}", self.name, CameraTake::EXTENSION));
            while !AtomicFile::holding(&path(number), take.text().as_bytes())?.commit_new()? {
                number += 1;
            }
            Ok(number)
        };
        into(&self.folders[0]).or_else(|_: walla_base::Error| into(&self.folders[1]))
    }
}
