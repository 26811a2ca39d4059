//! Other people's file formats, a module each. Data stays in its file's units and axes.
//!
//! Internal to Walla: nothing here is stable. Use the crate `walla`.

mod alembic;
mod budget;
mod bvh;
mod bytes;
mod cached;
mod cut;
mod decimal;
pub mod drivers;
mod fbx;
mod gltf;
mod graph;
mod grey;
mod markers;
mod obj;
pub mod osc;
mod pc2;
pub mod point_cache;
mod points;
mod sequence;
mod set_space;
pub mod slate;
mod sound;
mod table;
mod take;
mod text;
mod texture;
mod usd;
mod uvs;
pub mod vmc;

use std::path::{Path, PathBuf};

use walla_base::{Diagnostic, Diagnostics, Error, Place, Result, files};
use walla_geom::Sequence;
use walla_rig::Character;
use walla_scene::{MovingSet, RawCamera, Set};

pub use cut::{Cut, CutTrack, Event};
pub use grey::{GreyImage, read_grey};
pub use markers::{C3dWriter, MarkerFile, MarkerHeader};
pub use obj::read_lines;
pub use pc2::{PointFrames, read_pc2};
pub use points::{Column, PointList, read_points};
pub use sequence::rate_of;
pub use set_space::{SetSpace, detect_set_space};
pub use take::{CameraTake, Exposure, Operation};
pub use texture::read_texture;
pub use usd::{Outline, VariantSet, outline_stage};

/// The colour of faces that have no material: that of concrete. A paler one washes out in sunlight.
const PLAIN_GREY: glam::Vec3 = glam::Vec3::splat(0.4);
const NO_FACES: &str = "this file has no faces";
const NO_FIGURE: &str = "this file has neither joints nor meshes";

/// Reads a skeleton with its meshes and clips. Of a USD stage with several, it is the first.
pub fn read_character(path: &Path, diagnostics: &mut Diagnostics) -> Result<Character> {
    read_characters(path, diagnostics).map(|mut all| all.swap_remove(0))
}

/// The same for each skeleton of a USD stage, or for the one of any other file. There is at least one.
pub fn read_characters(path: &Path, diagnostics: &mut Diagnostics) -> Result<Vec<Character>> {
    let all = read_whole(path, diagnostics)?;
    diagnostics.extend(all.iter().flat_map(sequence::beyond_crowds).map(|warning| warning.at(Place::file(path))));
    Ok(all)
}

/// Reads the moving points of a file's meshes. `clip` names one of its clips, and is needed if it has several. Without
/// it, a USD stage plays as it is.
pub fn read_sequence(path: &Path, clip: Option<&str>, diagnostics: &mut Diagnostics) -> Result<Sequence> {
    let played = |set: MovingSet| has_faces(set).map(MovingSet::into_sequence);
    let read = match (format_of(path).as_str(), clip) {
        _ if path.is_dir() => obj::read_folder(path, diagnostics),
        (point_cache::EXTENSION, _) => point_cache::PointCache::open(path).and_then(|it| it.read(it.find(clip)?, None)),
        ("abc", None) => alembic::read_moving_set(path, diagnostics).and_then(played),
        ("abc", Some(_)) => Err(Diagnostic::error("an Alembic file has one motion, and no clips to name").into()),
        ("fbx", _) if fbx::has_caches(path) => fbx::read_moving_set(path, clip, diagnostics).and_then(played),
        ("usd", None) => usd::read_moving_set(path, true, diagnostics).and_then(played),
        _ => {
            let (all, budget) = read_budgeted(path, diagnostics)?;
            let has_it = |one: &&Character| one.clips.iter().any(|own| Some(&own.name[..]) == clip);
            sequence::of_character(all.iter().find(has_it).unwrap_or(&all[0]), clip, &budget)
        }
    };
    read.map_err(|error| error.or_at(&Place::file(path)))
}

/// Whether a file can only be read as moving points, or plays a cache of them.
pub fn is_points(path: &Path) -> bool {
    match format_of(path).as_str() {
        "fbx" => fbx::has_caches(path),
        other => path.is_dir() || !["bvh", "gltf", "glb", "usd"].contains(&other),
    }
}

/// The meshes whose points a file of bare points moves.
pub struct RestMesh {
    /// Its one sample.
    pub sequence: Sequence,
    /// How many points its file has, with those that no face uses.
    pub count: usize,
    /// Which of those each point of its meshes is.
    pub order: Vec<u32>,
}

/// Reads meshes as they stand.
pub fn read_rest(path: &Path, diagnostics: &mut Diagnostics) -> Result<RestMesh> {
    if format_of(path) == "obj" {
        return obj::read_rest(path, diagnostics).map_err(|error| error.or_at(&Place::file(path)));
    }
    let sequence = read_still_set(path, diagnostics)?.start().into_sequence();
    let count = sequence.samples[0].len();
    Ok(RestMesh { sequence, count, order: (0..count as u32).collect() })
}

/// As [`read_characters`], for a caller that plays them as their files mean.
pub fn read_whole(path: &Path, diagnostics: &mut Diagnostics) -> Result<Vec<Character>> {
    read_budgeted(path, diagnostics).map(|read| read.0)
}

/// A file's characters, and what more it may unfold into.
type Characters = (Vec<Character>, budget::Budget);

fn read_budgeted(path: &Path, diagnostics: &mut Diagnostics) -> Result<Characters> {
    let read = match format_of(path).as_str() {
        "bvh" => bvh::read(path, diagnostics).map(|one| (vec![one], budget::Budget::default())),
        "fbx" => fbx::read_character(path, diagnostics),
        "gltf" | "glb" => gltf::read_character(path, diagnostics),
        "usd" => usd::read_characters(path, diagnostics),
        _ => Err(unknown_format("a character or a take", ".bvh, .fbx, .gltf, .glb or .usd")),
    };
    let finished = |mut character: Character| {
        let mut clips = std::mem::take(&mut character.clips);
        let mut pose = std::mem::take(&mut character.playback.pose);
        for clip in clips.iter_mut().chain([&mut pose]) {
            character.drive_in_betweens(clip);
            character.playback.drivers.face.add_curves(&character.skeleton, clip);
            clip.timeline_rate = character.playback.rate.map(|rate| rate as f32);
        }
        character.playback.pose = pose;
        sound::character(Character { clips, ..character })
    };
    let read = read.and_then(|(all, budget)| Ok((all.into_iter().map(finished).collect::<Result<_>>()?, budget)));
    read.map_err(|error| error.or_at(&Place::file(path)))
}

/// Reads things as they stand: in the file's default pose, or at its first frame.
pub fn read_set(path: &Path, diagnostics: &mut Diagnostics) -> Result<Set> {
    read_still_set(path, diagnostics).map(MovingSet::into_set)
}

/// The same, with the space that the file states.
pub fn read_still_set(path: &Path, diagnostics: &mut Diagnostics) -> Result<MovingSet> {
    let read = match format_of(path).as_str() {
        "fbx" => fbx::read_set(path, diagnostics).and_then(has_faces),
        "gltf" | "glb" => gltf::read_set(path, diagnostics).and_then(has_faces),
        _ => read_moving_set(path, diagnostics),
    };
    read.map_err(|error| error.or_at(&Place::file(path)))
}

/// Reads things that may move.
pub fn read_moving_set(path: &Path, diagnostics: &mut Diagnostics) -> Result<MovingSet> {
    let read = match format_of(path).as_str() {
        "abc" => alembic::read_moving_set(path, diagnostics),
        "fbx" => fbx::read_moving_set(path, None, diagnostics),
        "gltf" | "glb" => gltf::read_moving_set(path, diagnostics),
        "obj" => obj::read(path, diagnostics).map(MovingSet::from),
        "usd" => usd::read_moving_set(path, false, diagnostics),
        _ => Err(unknown_format("a set", ".abc, .fbx, .gltf, .glb, .obj or .usd")),
    };
    read.and_then(has_faces).map_err(|error| error.or_at(&Place::file(path)))
}

/// Fails unless it has faces, and they are sound.
fn has_faces(set: MovingSet) -> Result<MovingSet> {
    if set.objects.is_empty() { Err(Diagnostic::error(NO_FACES).into()) } else { sound::set(set) }
}

/// Whether all that is wrong with a file is that it has no meshes or joints, as with one that holds a camera.
pub fn is_bare(error: &Error) -> bool {
    error.diagnostics().iter().all(|fault| [NO_FACES, NO_FIGURE].contains(&fault.cause.as_str()))
}

/// Reads every perspective camera of a file.
pub fn read_cameras(path: &Path, diagnostics: &mut Diagnostics) -> Result<Vec<RawCamera>> {
    let read = match format_of(path).as_str() {
        "abc" => alembic::read_cameras(path, diagnostics),
        "usd" => usd::read_cameras(path, diagnostics),
        "fbx" => fbx::read_cameras(path, diagnostics),
        "gltf" | "glb" => gltf::read_cameras(path, diagnostics),
        CameraTake::EXTENSION => CameraTake::read(path).map(|take| vec![take.raw()]),
        _ => Err(unknown_format("a camera", ".abc, .usd, .fbx or .glb")),
    };
    read.map_err(|error| error.or_at(&Place::file(path)))
}

/// A name, and the USD variants that follow it, as in `man.usd{costume=red}`. They travel in the name, as arguments do
/// in USD's own identifiers, so that two choices of one file are two assets everywhere.
pub fn split_variants(name: &str) -> (&str, &str) {
    let is_usd = |&at: &usize| files::extension(Path::new(&name[..at])).starts_with("usd");
    name.split_at(name.match_indices('{').map(|(at, _)| at).find(is_usd).unwrap_or(name.len()))
}

/// The file that a name with variants stands for.
pub fn file_of(named: &Path) -> PathBuf {
    named.to_str().map_or(named.to_owned(), |name| split_variants(name).0.into())
}

/// A file's extension in lower case, whatever variants follow it. Every form of USD is `usd`.
pub fn format_of(path: &Path) -> String {
    let extension = files::extension(&file_of(path));
    if matches!(&extension[..], "usda" | "usdc" | "usdz") { "usd".into() } else { extension }
}

/// The file itself, then each existing side file that reading it would open. Faults are left for the readers.
pub fn dependencies(path: &Path) -> Vec<PathBuf> {
    let side_files = match format_of(path).as_str() {
        "usd" => usd::side_files(path),
        "gltf" | "glb" => gltf::side_files(path),
        "fbx" => fbx::side_files(path),
        "obj" => obj::side_files(path),
        _ => Vec::new(),
    };
    let mut all = vec![file_of(path)];
    for file in side_files {
        if file.is_file() && !all.contains(&file) {
            all.push(file);
        }
    }
    all
}

fn unknown_format(what: &str, extensions: &str) -> Error {
    Diagnostic::error(format!("Walla cannot read {what} from this kind of file"))
        .hint(format!("export it as {extensions}"))
        .into()
}
