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

pub(crate) use assemble::describe_cut;
pub use assemble::{Assembling, assemble};
pub use company::Staging;
pub(crate) use example::write_example;
pub(crate) use markers::describe_markers;
pub use markers::{Solving, clean, solve};
pub use retarget::{Retargeting, retarget};
pub use streams::{keep_recording, record, stream};
pub use walla_markers::{Cleaning, Gains};
pub use walla_mocap::Reading;

/// `X.NAME.EXTENSION`, for one of several things that were to go to `X.EXTENSION`.
fn named(path: &Path, name: &str, extension: &str) -> PathBuf {
    let words: Vec<_> = name.split('.').map(walla_base::files::name_part).collect();
    path.with_extension(format!("{}.{extension}", words.join(".")))
}
