//! The mocap stage, for the command and the viewer. It is internal to Walla, and nothing here is stable.

mod assemble;
mod chart;
mod company;
mod example;
mod markers;
mod movie;
mod retarget;
mod streams;
mod sync;
mod takes;

use std::path::{Path, PathBuf};

use walla_base::{Diagnostic, FrameRate, Place, Result};

pub(crate) use assemble::describe_cut;
pub use assemble::{Assembling, assemble, inspect_cut};
pub use company::Staging;
pub(crate) use example::write_example;
pub use markers::{Solving, clean, solve};
pub(crate) use markers::{actors, describe_markers};
pub use retarget::{Retargeting, retarget};
pub use streams::{keep_recording, record, stream};
pub use walla_markers::{Cleaning, Gains};
pub use walla_mocap::Reading;

pub(crate) fn shown(path: &Path) -> serde_json::Value {
    path.to_string_lossy().into()
}

/// Millimetres, to a tenth.
fn millimetres(metres: f32) -> f64 {
    (f64::from(metres) * 1e4).round() / 10.0
}

/// Frames a second, as they are usually written.
fn fps(rate: FrameRate) -> f64 {
    (rate.fps() * 1e3).round() / 1e3
}

/// `X.NAME.EXTENSION`, for one of several things that were to go to `X.EXTENSION`.
fn named(path: &Path, name: &str, extension: &str) -> PathBuf {
    let words: Vec<_> = name.split('.').map(walla_base::files::name_part).collect();
    path.with_extension(format!("{}.{extension}", words.join(".")))
}

/// Fails if an output would take the place of an input.
pub(crate) fn check_apart(input: &Path, output: &Path) -> Result<()> {
    if input.canonicalize().is_ok_and(|own| output.canonicalize().is_ok_and(|other| own == other)) {
        let error = Diagnostic::error("the output would replace this file, which it is made from");
        return Err(error.at(Place::file(output)).hint("give it another name").into());
    }
    Ok(())
}
