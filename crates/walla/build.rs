//! Hashes the code that makes caches and the code that makes pictures, so that what an older build made is stale.

use std::path::{Path, PathBuf};

const MAKES_CACHES: [&str; 17] = [
    "anim", "base", "crowd", "dynamics", "edit", "formats", "geom", "hero", "markers", "mocap", "nav", "rig", "scene",
    "shot", "sim", "stock", "walla",
];
const MAKES_PICTURES: [&str; 5] = ["export", "fx", "host", "render", "serve"];

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let mut entries: Vec<_> = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    entries.sort();
    entries.into_iter().flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

fn main() {
    for (variable, crates) in [("WALLA_CACHE_CODE", &MAKES_CACHES[..]), ("WALLA_PICTURE_CODE", &MAKES_PICTURES)] {
        let mut hash = blake3::Hasher::new();
        hash.update(env!("CARGO_PKG_VERSION").as_bytes());
        for folder in crates.iter().map(|name| Path::new("..").join(name).join("src")).filter(|path| path.is_dir()) {
            println!("cargo::rerun-if-changed={}", folder.display());
            for bytes in files_under(&folder).iter().filter_map(|file| std::fs::read(file).ok()) {
                hash.update(&bytes.into_iter().filter(|&byte| byte != b'\r').collect::<Vec<_>>());
            }
        }
        println!("cargo::rustc-env={variable}={}", hash.finalize());
    }
}
