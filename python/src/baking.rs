//! Rig baking, with the GIL released.

use std::path::PathBuf;

use pyo3::prelude::*;
use walla::baking::{self, Baking, Control};
use walla_base::Axis;

use crate::raised;
use crate::shot::Warnings;

/// Gives the figures as JSON, and the warnings. `options` is JSON too.
#[pyfunction]
pub fn bake(
    py: Python,
    poses: PathBuf,
    to: PathBuf,
    options: &str,
    up: Option<&str>,
) -> PyResult<(String, Vec<String>)> {
    let (mut options, warnings) = (serde_json::from_str::<Baking>(options).map_err(raised)?, Warnings::default());
    options.up =
        up.map(|text| Axis::parse(text).ok_or_else(|| raised("`up` is an axis, such as Z or -Y"))).transpose()?;
    let figures = py.detach(|| baking::bake(&poses, &to, &options, &warnings)).map_err(raised)?;
    Ok((figures.to_string(), warnings.said()))
}

/// Each control is its least, its value at rest, and its most.
#[pyfunction]
pub fn calisthenic(controls: Vec<[f32; 3]>, combinations: Option<u16>) -> PyResult<Vec<Vec<f32>>> {
    let is_sound = |own: &[f32; 3]| own.is_sorted() && own.iter().all(|value| value.is_finite());
    if let Some(at) = controls.iter().position(|own| !is_sound(own)) {
        return Err(raised(format!("control {at} is {:?}, and not its least, its rest and its most", controls[at])));
    }
    let controls: Vec<_> =
        controls.into_iter().map(|[least, rest, most]| Control { range: [least, most], rest }).collect();
    Ok(baking::calisthenic(&controls, combinations.map(usize::from)))
}
