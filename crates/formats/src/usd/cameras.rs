//! A stage's cameras.

use glam::Vec2;
use walla_base::{Diagnostics, Result};
use walla_scene::{CameraSample, Optics, RawCamera};

use super::places::{Places, held};
use super::stage::{Prim, Stage};

/// The attributes of a lens and a film back, each with USD's default.
const OPTICS: [(&str, f64); 5] = [
    ("focalLength", 50.0),
    ("horizontalAperture", 20.955),
    ("verticalAperture", 15.2908),
    ("horizontalApertureOffset", 0.0),
    ("verticalApertureOffset", 0.0),
];
/// The widths of real film backs, in millimetres.
const FILM_WIDTHS: std::ops::Range<f64> = 2.5..200.0;

pub(super) fn read(stage: &Stage, diagnostics: &mut Diagnostics) -> Result<Vec<RawCamera>> {
    let mut all = Vec::new();
    for prim in stage.prims().filter(|prim| prim.kind() == "Camera" && prim.lineage().all(Prim::is_concrete)) {
        if prim.word("projection")?.is_some_and(|projection| projection == "orthographic") {
            diagnostics.push(prim.warning("Walla has no orthographic cameras, so this one is left out"));
            continue;
        }
        if prim.number("fStop", f64::MIN)?.is_some_and(|stop| stop > 0.0) {
            let warning = prim.warning("this camera's `fStop` is not read");
            diagnostics.push(warning.hint("for depth of field, give the shot's [camera] an `f_stop`"));
        }
        all.push(camera(prim)?);
    }
    Ok(all)
}

fn camera(prim: Prim) -> Result<RawCamera> {
    let (stage, per_second) = (prim.stage, prim.stage.codes_per_second());
    let keyed: Vec<f64> =
        prim.lineage().map(Prim::move_times).chain(OPTICS.map(|it| prim.times(it.0))).flatten().collect();
    let seconds = stage.frames(&keyed, false)?.with_subframes(keyed.iter().map(|code| code / per_second));
    let codes: Vec<f64> = seconds.iter().map(|seconds| seconds * per_second).collect();
    let places = Places::within(stage.root(), &codes).of(prim)?;
    // USD measures lenses in tenths of the stage's unit, but many exporters write millimetres whatever that is.
    let width = prim.number(OPTICS[1].0, codes[0])?.unwrap_or(OPTICS[1].1);
    let tenth = 100.0 * stage.metres_per_unit().unwrap_or(super::USUAL_UNIT);
    let millimetres =
        [tenth, 1.0, 100.0].into_iter().find(|each| FILM_WIDTHS.contains(&(width * each))).unwrap_or(tenth);
    let sample = |at: usize| {
        let mut numbers = [0.0; 5];
        for (number, (name, usual)) in numbers.iter_mut().zip(OPTICS) {
            *number = (prim.number(name, codes[at])?.unwrap_or(usual) * millimetres) as f32;
        }
        let optics = Optics {
            focal_length: numbers[0],
            film: Vec2::from_slice(&numbers[1..]),
            offset: Vec2::from_slice(&numbers[3..]),
        };
        Ok(CameraSample { seconds: seconds[at], world_from_camera: held(&places, at), optics })
    };
    let time = |name: &str| prim.number(name, codes[0]).map(|code| code.unwrap_or(0.0) / per_second);
    let uses_it =
        |it: &Prim| it.kind().starts_with("Render") && it.targets("camera").is_some_and(|all| all == [prim.path()]);
    let window = stage.prims().find(|it| uses_it(it) && it.has("dataWindowNDC"));
    let window = window.map(|settings| settings.tuples("dataWindowNDC", codes[0])).transpose()?.unwrap_or_default();
    let beyond = window.iter().flat_map(|[left, bottom, right, top]| [-left, -bottom, right - 1.0, top - 1.0]);
    Ok(RawCamera {
        name: prim.path().to_owned(),
        metres_per_unit: stage.metres_per_unit(),
        up: Some(stage.up()),
        rate: Some(stage.rate()),
        samples: (0..codes.len()).map(sample).collect::<Result<_>>()?,
        shutter: Some([time("shutter:open")?, time("shutter:close")?]).filter(|[open, close]| open != close),
        overscan: 2.0 * beyond.fold(0.0, f64::max) as f32,
        ..RawCamera::default()
    })
}
