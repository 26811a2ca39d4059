//! Runs one stage of a shot, with the GIL released.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use pyo3::prelude::*;
use serde_json::{Value, json};
use walla::{Diagnostic, Finish, Options, Promoting, Selection, Shot, Watcher};

use crate::callbacks::Callback;
use crate::raised;

/// What is asked of a shot.
#[derive(FromPyObject)]
pub struct Order {
    path: PathBuf,
    work: Option<PathBuf>,
    overrides: Vec<String>,
    /// "open", "simulate", "render" or "export".
    stage: String,
    output: Option<PathBuf>,
    frames: Option<[i32; 2]>,
    draft: bool,
    procedural: bool,
    /// A URL and a token.
    server: Option<(String, Option<String>)>,
    above: f32,
}

#[derive(Default)]
pub struct Warnings(Mutex<Vec<String>>);

impl Warnings {
    pub fn said(self) -> Vec<String> {
        self.0.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Watcher for Warnings {
    fn warn(&self, warning: &Diagnostic) {
        let (mut all, text) = (self.0.lock().unwrap_or_else(PoisonError::into_inner), warning.to_string());
        if !all.contains(&text) {
            all.push(text);
        }
    }
}

fn carry_out(order: &Order, shot: &Shot) -> walla::Result<Vec<PathBuf>> {
    let (frames, output) = (order.frames.map(|[first, last]| first..=last), order.output.as_deref());
    Ok(match (order.stage.as_str(), output) {
        ("simulate", None) => vec![shot.simulate()?],
        ("simulate", Some(to)) => shot.simulate_to(to).map(|()| vec![to.to_owned()])?,
        ("render", _) => {
            let folder = output.map_or_else(|| shot.work_folder().join("frames"), Path::to_owned);
            shot.render(folder, frames, if order.draft { Finish::Draft } else { Finish::Final })?
        }
        ("export", Some(to)) => {
            let mut selection = Selection::default();
            (selection.frames, selection.is_procedural) = (frames, order.procedural);
            shot.export(to, &selection).map(|()| vec![to.to_owned()])?
        }
        _ => vec![shot.work_folder().to_owned()],
    })
}

/// Gives the files that were made, and the warnings.
#[pyfunction]
pub fn stage(
    py: Python,
    order: Order,
    steering: Option<(Py<PyAny>, String)>,
    deformer: Option<(Py<PyAny>, String)>,
) -> PyResult<(Vec<PathBuf>, Vec<String>)> {
    let (steering, deformer, warnings) =
        (steering.map(Callback::new), deformer.map(Callback::new), Warnings::default());
    let made = py.detach(|| {
        let mut options = Options::default();
        (options.work, options.with) = (order.work.clone(), order.overrides.clone());
        let shot = Shot::open(&order.path, &options, &warnings)?;
        let shot = steering.iter().fold(shot, |shot, steering| shot.steered_by(steering));
        let shot = deformer.iter().fold(shot, |shot, deformer| shot.deformed_by(deformer, order.above));
        carry_out(&order, &order.server.iter().fold(shot, |shot, (url, token)| shot.served_by(url, token.as_deref())))
    });
    let own = || steering.iter().chain(&deformer).find_map(Callback::take_failure);
    let made = made.map_err(|error| own().unwrap_or_else(|| raised(error)))?;
    Ok((made, warnings.said()))
}

/// Gives the figures as JSON, and the warnings. `reducing` is the tolerance, and whether keyed clips are reduced too.
#[pyfunction]
pub fn promote(
    py: Python,
    cache: PathBuf,
    id: &str,
    to: PathBuf,
    frames: Option<[i32; 2]>,
    reducing: (Option<f32>, bool),
) -> PyResult<(String, Vec<String>)> {
    let (mut promoting, warnings) = (Promoting::default(), Warnings::default());
    promoting.frames = frames.map(|[first, last]| first..=last);
    (promoting.tolerance, promoting.reduces_all) = reducing;
    let figures = py.detach(|| walla::promote(cache, id, to, &promoting, &warnings)).map_err(raised)?;
    Ok((figures.to_string(), warnings.said()))
}

/// Writes a shot's table, given as JSON, as TOML.
#[pyfunction]
pub fn write_shot(path: PathBuf, table: &str, heading: &str) -> PyResult<()> {
    let table: Value = serde_json::from_str(table).unwrap_or(json!(null));
    let text = toml::to_string(&table).map_err(|error| raised(format!("this cannot be written as a shot: {error}")))?;
    walla_base::files::write(&path, format!("{heading}\n{text}").as_bytes()).map_err(raised)
}
