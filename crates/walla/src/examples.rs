//! Shots to start from.

use std::path::{Path, PathBuf};

use walla_base::{Diagnostic, Place, files};

use crate::{Error, Result};

/// The first is the demo's, and the default.
const EXAMPLES: [(&str, &str); 23] = [
    ("square", include_str!("../shots/square.toml")),
    ("meeting", include_str!("../shots/meeting.toml")),
    ("portrait", include_str!("../shots/portrait.toml")),
    ("crossing", include_str!("../shots/crossing.toml")),
    ("street", include_str!("../shots/street.toml")),
    ("stadium", include_str!("../shots/stadium.toml")),
    ("panic", include_str!("../shots/panic.toml")),
    ("herd", include_str!("../shots/herd.toml")),
    ("charge", include_str!("../shots/charge.toml")),
    ("hero", include_str!("../shots/hero.toml")),
    ("stage", include_str!("../shots/stage.toml")),
    ("bake", include_str!("../shots/bake.toml")),
    ("train", include_str!("../shots/train.toml")),
    ("ballroom", include_str!("../shots/ballroom.toml")),
    ("meadow", include_str!("../shots/meadow.toml")),
    ("wolves", include_str!("../shots/wolves.toml")),
    ("night", include_str!("../shots/night.toml")),
    ("stereo", include_str!("../shots/stereo.toml")),
    ("snow", include_str!("../shots/snow.toml")),
    ("parade", include_str!("../shots/parade.toml")),
    ("storm", include_str!("../shots/storm.toml")),
    ("painted", include_str!("../shots/painted.toml")),
    ("million", include_str!("../shots/million.toml")),
];

/// Writes an example to `folder/shot.toml`, and gives that path. It never replaces a shot that differs.
pub fn new_shot(folder: impl AsRef<Path>, example: Option<&str>) -> Result<PathBuf> {
    let (path, name) = (folder.as_ref().join("shot.toml"), example.unwrap_or(EXAMPLES[0].0));
    let Some((_, text)) = EXAMPLES.iter().find(|each| each.0 == name) else {
        let hint = format!("the examples are {}", EXAMPLES.map(|each| each.0).join(", "));
        return Err(Error(Diagnostic::error(format!("no example is called {name:?}")).hint(hint).into()));
    };
    if !path.exists() {
        files::write(&path, text.as_bytes()).map_err(Error)?;
    } else if std::fs::read(&path).ok().as_deref() != Some(text.as_bytes()) {
        let error = Diagnostic::error("there is already a shot here").at(Place::file(&path));
        return Err(Error(
            error.hint(format!("run it with `walla run {}`, or choose another folder", path.display())).into(),
        ));
    }
    match name {
        "stage" => crate::capture::write_example(folder.as_ref()).map_err(Error)?,
        "bake" => crate::baking::write_example(folder.as_ref()).map_err(Error)?,
        _ => {}
    }
    Ok(path)
}
