//! Files as people really have them, each made here, and the right result for each.

mod alembic;
mod bvh;
mod cuts;
mod damage;
mod fbx;
mod figure;
mod gltf;
mod gltf_extras;
mod limb;
mod markers;
mod obj;
mod packed;
mod point_cache;
mod points;
mod usd;

use std::fs;
use std::path::Path;

use glam::Vec3;
use walla_base::{Diagnostics, Result};
use walla_formats::{read_character, read_set};
use walla_rig::Character;
use walla_scene::Set;

/// What a reader made of some files, of which it was given the first, and its warnings.
fn read<T>(reader: fn(&Path, &mut Diagnostics) -> Result<T>, files: &[(&str, &[u8])]) -> (Result<T>, String) {
    let (root, mut warnings) = (tempfile::tempdir().unwrap(), Diagnostics::default());
    let folder = root.path().join("prises été 群衆");
    fs::create_dir(&folder).unwrap();
    files.iter().for_each(|(name, bytes)| fs::write(folder.join(name), bytes).unwrap());
    let read = reader(&folder.join(files[0].0), &mut warnings);
    (read, warnings.iter().map(ToString::to_string).collect())
}

fn character(name: &str, bytes: impl AsRef<[u8]>) -> (Character, String) {
    let (read, warnings) = read(read_character, &[(name, bytes.as_ref())]);
    (read.unwrap_or_else(|error| panic!("{error}")), warnings)
}

fn set(files: &[(&str, &[u8])]) -> (Set, String) {
    let (read, warnings) = read(read_set, files);
    (read.unwrap_or_else(|error| panic!("{error}")), warnings)
}

/// The error must name the file, and hold each of the words.
#[track_caller]
fn assert_refused(name: &str, bytes: impl AsRef<[u8]>, words: &[&str]) {
    let files = [(name, bytes.as_ref())];
    let error = if name.ends_with("obj") || name.ends_with("abc") {
        read(read_set, &files).0.err()
    } else {
        read(read_character, &files).0.err()
    };
    let error = error.unwrap_or_else(|| panic!("read, though it should fail with {words:?}")).to_string();
    assert!(error.contains(name) && words.iter().all(|word| error.contains(word)), "{words:?}: {error}");
}

#[track_caller]
fn assert_near(found: &[Vec3], wanted: &[Vec3]) {
    let is_near = found.len() == wanted.len() && found.iter().zip(wanted).all(|(a, b)| a.abs_diff_eq(*b, 1e-4));
    assert!(is_near, "{found:?} is not {wanted:?}");
}

/// The same text as other editors and systems save it.
fn saved_otherwise(text: &str) -> Vec<Vec<u8>> {
    let utf16 = format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let ends = ["\r\n", "\r", "\n\n \n", " \t\n\t"].map(|end| text.replace('\n', end));
    let others = [format!("\u{FEFF}{text}"), format!("\n\n{text}"), text.replace(' ', "\t"), text.trim_end().into()];
    ends.into_iter().chain(others).map(String::into_bytes).chain([utf16]).collect()
}
