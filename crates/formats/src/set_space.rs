//! Works out a set's unit and up axis, where the file gives clear evidence.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use walla_base::{Axis, Space, files};
use walla_scene::{MovingSet, Set};

/// Exporters put their comments within this many bytes of the start.
const HEADER_BYTES: u64 = 4096;

/// What a set's file shows of its space.
#[derive(Clone, Debug, PartialEq)]
pub struct SetSpace {
    /// The way up, if that is clear.
    pub up: Option<Axis>,
    /// The length of one unit, if that is clear.
    pub metres_per_unit: Option<f64>,
    /// The evidence, for the user.
    pub why: String,
}

/// The space of `set`, which was read from `path` and is still in its file's units and axes. Its faces show the way
/// up only if it `has_floors`.
pub fn detect_set_space(path: &Path, set: &MovingSet, has_floors: bool) -> SetSpace {
    if set.up.is_some() {
        let why = if set.metres_per_unit.is_some() { "its unit and its up axis" } else { "its up axis, but no unit" };
        return SetSpace { up: set.up, metres_per_unit: set.metres_per_unit, why: format!("the file states {why}") };
    }
    let words = header_words(path);
    // The short names are ordinary words too, so they count only right after "units".
    let unit = words.iter().enumerate().find_map(|(at, word)| {
        let announced = at > 0 && words[at - 1].starts_with("unit");
        Space::unit_named(word).filter(|_| announced || word.len() > 2 && word != "foot")
    });
    let stated = words.windows(2).find_map(|pair| Axis::parse(&pair[0]).filter(|_| pair[1] == "up"));
    let up = stated.or_else(|| has_floors.then(|| up_from_floors(&set.start().into_set()))?);
    let why_unit = if unit.is_some() { "its header names the unit" } else { "nothing names the unit" };
    let why_up = match (stated, up) {
        (Some(_), _) => "its header names the up axis".into(),
        (None, Some(up)) => format!("its large floors face {up}"),
        (None, None) => "its faces show no clear way up".into(),
    };
    SetSpace { up, metres_per_unit: unit, why: format!("{why_unit}; {why_up}") }
}

/// The words of the comments that open the file, in lower case. File names are left out.
fn header_words(path: &Path) -> Vec<String> {
    let mut bytes = Vec::new();
    if File::open(path).and_then(|file| file.take(HEADER_BYTES).read_to_end(&mut bytes)).is_err() {
        return Vec::new();
    }
    let text = files::decode_text(bytes).to_lowercase();
    let comments = text.lines().map(str::trim).take_while(|line| line.is_empty() || line.starts_with('#'));
    let phrases = comments.flat_map(str::split_whitespace).filter(|word| !word.trim_end_matches('.').contains('.'));
    let words = phrases.flat_map(|phrase| phrase.split(|c: char| !c.is_alphabetic()));
    words.filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

/// Y or Z, if the set is thin along it and far more of its area faces that way than along either other axis.
fn up_from_floors(set: &Set) -> Option<Axis> {
    let mut areas = [0.0f64; 6];
    for [a, b, c] in set.triangles() {
        let normal = (b - a).as_dvec3().cross((c - a).as_dvec3());
        areas[Axis::nearest(normal.normalize_or_zero().as_vec3()) as usize] += normal.length();
    }
    let size = set.bounds().size();
    let is_up = |up: usize| {
        let others = [(up + 1) % 3, (up + 2) % 3];
        others
            .into_iter()
            .all(|other| size[up] < 0.5 * size[other] && areas[up] > 1.5 * areas[other].max(areas[other + 3]))
    };
    [Axis::Y, Axis::Z].into_iter().find(|&axis| is_up(axis as usize))
}
