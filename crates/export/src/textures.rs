//! The images of an export, in a folder beside it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use walla_base::Result;
use walla_base::files::{self, AtomicFile};
use walla_geom::Texture;
use walla_host::names::identifier;

/// Each image is named for its content, so a new export never changes an older one's.
pub struct Textures {
    beside: PathBuf,
    folder: String,
    files: BTreeMap<String, Arc<Vec<u8>>>,
}

fn folder_name(layer: &Path) -> String {
    identifier(&format!("{}_textures", files::stem(layer)))
}

/// Where a layer's images go, if it has any.
pub fn texture_folder(layer: &Path) -> PathBuf {
    layer.with_file_name(folder_name(layer))
}

impl Textures {
    pub fn beside(layer: &Path) -> Self {
        Self { beside: texture_folder(layer), folder: folder_name(layer), files: BTreeMap::new() }
    }

    /// Adds a texture's images, and gives the way to them from the layer.
    pub fn path_of(&mut self, texture: &Texture) -> String {
        let mut hasher = blake3::Hasher::new();
        texture.images().for_each(|(_, image)| _ = hasher.update(image));
        let stem = format!("{:.64}_{:.12}", identifier(&texture.name), hasher.finalize().to_hex());
        let extension = if texture.encoded.starts_with(b"\x89PNG") { "png" } else { "jpg" };
        for (tile, image) in texture.images() {
            let tile = tile.map_or(String::new(), |tile| format!(".{tile}"));
            self.files.insert(format!("{stem}{tile}.{extension}"), Arc::clone(image));
        }
        let tile = if texture.tile.is_some() { ".<UDIM>" } else { "" };
        format!("./{}/{stem}{tile}.{extension}", self.folder)
    }

    pub fn bytes(&self) -> u64 {
        self.files.values().map(|bytes| bytes.len() as u64).sum()
    }

    /// Puts the images in place and then the layer, or else takes back the images that are new.
    pub fn commit_with(self, layer: AtomicFile) -> Result<()> {
        let paths = || self.files.keys().map(|name| self.beside.join(name));
        let (new, had_folder): (Vec<_>, _) = (paths().filter(|path| !path.exists()).collect(), self.beside.exists());
        let written = paths().zip(self.files.values()).try_for_each(|(path, bytes)| files::write(&path, bytes));
        written.and_then(|()| layer.commit()).inspect_err(|_| {
            new.iter().for_each(|path| _ = fs::remove_file(path));
            if !had_folder {
                _ = fs::remove_dir(&self.beside);
            }
        })
    }
}
