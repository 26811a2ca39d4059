//! Copies a shot with the files that it uses, and tells whether a copy is still as it was made.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use walla_base::{Diagnostic, Diagnostics, Format, Place, Progress, Result, files};
use walla_shot::tidy;

use crate::outputs::copy;
use crate::watcher::Watching;
use crate::{Options, Shot, Watcher};

const MANIFEST: &str = "pack.json";
const FORMAT: Format = Format { name: "pack", version: 1 };
/// The folder in a pack that has the files.
const FILES: &str = "files";

/// Paths in it lead from its own folder.
#[derive(Serialize, Deserialize)]
pub(crate) struct Manifest {
    format: u32,
    /// The version that made it.
    walla: String,
    pub shot: String,
    pub with: Vec<String>,
    /// What the shot's areas had selected.
    pub selections: walla_edit::Selections,
    /// Each one's BLAKE3 hash.
    files: BTreeMap<String, String>,
}

impl Manifest {
    /// That of a pack, if a path is its folder or its manifest.
    pub fn find(path: &Path) -> Result<Option<(PathBuf, Self)>> {
        let file = if path.is_dir() { path.join(MANIFEST) } else { path.to_owned() };
        if file.file_name() != Some(MANIFEST.as_ref()) || !file.is_file() {
            return Ok(None);
        }
        let fault = |cause: String| Diagnostic::error(cause).at(Place::file(&file));
        let text = files::read_text(&file)?;
        FORMAT.check_json(&text).map_err(|fault| fault.at(Place::file(&file)))?;
        let manifest: Self = serde_json::from_str(&text)
            .map_err(|error| fault(format!("cannot read this pack: {error}")).hint("copy the pack again"))?;
        let is_inside =
            |name: &&String| Path::new(name).components().all(|step| matches!(step, std::path::Component::Normal(_)));
        if let Some(name) = manifest.files.keys().chain([&manifest.shot]).find(|name| !is_inside(name)) {
            return Err(fault(format!("{name:?} is outside the pack")).into());
        }
        Ok(Some((file.with_file_name(""), manifest)))
    }
}

fn hash(path: &Path) -> std::io::Result<String> {
    Ok(blake3::Hasher::new().update_reader(File::open(path)?)?.finalize().to_string())
}

fn slashed(path: &Path) -> String {
    path.components().map(|step| step.as_os_str().to_string_lossy()).collect::<Vec<_>>().join("/")
}

fn files_under(folder: &Path, found: &mut Vec<PathBuf>) {
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        match entry.file_type() {
            Ok(kind) if kind.is_dir() => files_under(&entry.path(), found),
            _ => found.push(entry.path()),
        }
    }
}

impl Shot<'_> {
    /// Every file that it reads.
    fn used(&self) -> BTreeSet<PathBuf> {
        let plates =
            self.plan.direction.frames.iter().filter_map(|frame| Some(self.plan.look.plate.as_ref()?.file(frame)));
        let named = self.plan.origins.files().into_iter().flat_map(|file| walla_formats::dependencies(&file));
        named.chain(plates.filter(|file| file.is_file())).map(|file| tidy(&file)).collect()
    }

    /// Copies the shot and exactly the files that it uses to a new folder, which [`Shot::open`] then takes in the
    /// shot's place. Gives what docs/farm.md lists.
    pub fn pack(&self, to: impl AsRef<Path>) -> crate::Result<Value> {
        self.watching.over(|diagnostics| self.pack_into(to.as_ref(), diagnostics))
    }

    fn pack_into(&self, to: &Path, diagnostics: &mut Diagnostics) -> Result<Value> {
        if to.is_file() || to.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
            let error = Diagnostic::error("a pack is a version, and replaces nothing").at(Place::file(to));
            return Err(error.hint("name a new folder").into());
        }
        // This finds the shot's faults, and whom its areas select.
        self.edited(diagnostics)?;
        let (used, (texts, with)) = (self.used(), self.plan.origins.relative());
        let shot = tidy(&self.path);
        let root = shot.ancestors().skip(1).find(|root| used.iter().all(|file| file.starts_with(root)));
        let root =
            root.ok_or_else(|| Diagnostic::error("the shot's files are on several drives").hint("put them on one"))?;
        let inside = |file: &Path| Path::new(FILES).join(file.strip_prefix(root).unwrap_or(file));
        let partial = files::AtomicFolder::create(to)?;
        let mut hashes = BTreeMap::new();
        self.watching.begin("Packing", used.len() as u64);
        for file in &used {
            let packed = partial.path().join(inside(file));
            texts.get(file).map_or_else(|| copy(file, &packed), |text| files::write(&packed, text.as_bytes()))?;
            hashes.insert(
                slashed(&inside(file)),
                hash(&packed).map_err(|error| Diagnostic::io("read", &packed, &error))?,
            );
            self.watching.advance(1);
        }
        let (walla, shot, selections) =
            (env!("CARGO_PKG_VERSION").to_owned(), slashed(&inside(&shot)), self.selections()?);
        let text = serde_json::to_string_pretty(&Manifest {
            format: FORMAT.version,
            walla,
            shot,
            with,
            selections,
            files: hashes,
        });
        files::write(&partial.path().join(MANIFEST), (text.unwrap_or_default() + "\n").as_bytes())?;

        let packed = Shot::open(partial.path(), &Options::default(), &crate::Quiet).map_err(|error| error.0)?.used();
        for file in packed.iter().filter(|file| !file.starts_with(tidy(&partial.path()))) {
            let warning =
                Diagnostic::warning("a mesh names this by its whole path, so it is read from outside the pack");
            diagnostics.push(
                warning.at(Place::file(file)).hint("give the mesh a relative path, or keep the two in one folder"),
            );
        }
        let bytes: u64 = used.iter().filter_map(|file| Some(file.metadata().ok()?.len())).sum();
        partial.commit()?;
        Ok(json!({ "pack": to.to_string_lossy(), "file_count": used.len(), "bytes": bytes }))
    }
}

/// Fails unless a pack's files are those that were packed, and names each that is not. Gives how many it has.
pub fn verify_pack(pack: impl AsRef<Path>, watcher: &dyn Watcher) -> crate::Result<usize> {
    let (pack, watching) = (pack.as_ref(), Watching(watcher));
    watching.over(|diagnostics| {
        let none = || Diagnostic::error(format!("this is not a pack: it has no {MANIFEST}")).at(Place::file(pack));
        let (folder, manifest) = Manifest::find(pack)?.ok_or_else(none)?;
        let mut tell = |cause: &str, file: &Path| diagnostics.push(Diagnostic::error(cause).at(Place::file(file)));
        watching.begin("Verifying", manifest.files.len() as u64);
        for (name, packed) in &manifest.files {
            match hash(&folder.join(name)) {
                Ok(found) if found == *packed => {}
                Ok(_) => tell(&format!("{name} has changed since it was packed"), &folder.join(name)),
                Err(error) => tell(&format!("{name} is missing: {error}"), &folder.join(name)),
            }
            watching.advance(1);
        }
        let mut found = Vec::new();
        files_under(&folder.join(FILES), &mut found);
        found.sort();
        for (file, name) in found.iter().map(|file| (file, slashed(file.strip_prefix(&folder).unwrap_or(file)))) {
            if !manifest.files.contains_key(&name) && !files::stem(file).starts_with('.') {
                tell(&format!("{name} has been added, and a pattern in the shot may find it"), file);
            }
        }
        Ok(manifest.files.len())
    })
}
