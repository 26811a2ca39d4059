//! Figures, units and places as people read them.

use std::path::Path;

use serde_json::Value;
use walla_base::{FrameRate, Place, Space};
use walla_crowd::Crowd;

/// To four significant figures, which also drops the digits that widening a single-precision number would add.
pub(crate) fn rounded(value: impl Into<f64>) -> f64 {
    let value = value.into();
    format!("{value:.3e}").parse().unwrap_or(value)
}

pub(crate) fn bytes_in_words(bytes: u64) -> String {
    let (unit, name) =
        [(1e9, "GB"), (1e6, "MB")].into_iter().find(|unit| bytes as f64 >= unit.0).unwrap_or((1e3, "kB"));
    format!("{:.1} {name}", bytes as f64 / unit)
}

/// What the recipes take, handles included, over the agents and frames that are seen.
pub(crate) fn bytes_per_agent_frame(crowd: &Crowd) -> f64 {
    rounded(crowd.recipe_bytes() as f64 / (crowd.agents().len() as u64 * crowd.roster().frames.count()).max(1) as f64)
}

/// A unit by its name, or else in metres.
pub(crate) fn unit(space: Space) -> Value {
    space.unit_name().map_or(rounded(space.metres_per_unit).into(), Value::from)
}

pub(crate) fn shown(path: &Path) -> Value {
    path.to_string_lossy().into()
}

/// Millimetres, to a tenth.
pub(crate) fn millimetres(metres: f32) -> f64 {
    (f64::from(metres) * 1e4).round() / 10.0
}

/// Frames a second, as they are usually written.
pub(crate) fn fps(rate: FrameRate) -> f64 {
    (rate.fps() * 1e3).round() / 1e3
}

/// A place as `FILE:LINE`.
pub(crate) fn line_of(place: &Place) -> String {
    place.excerpt.as_ref().map_or(place.file.clone(), |excerpt| format!("{}:{}", place.file, excerpt.line))
}
