//! The camera and the lights.

use glam::{Quat, Vec3};
use walla_base::FrameRange;
use walla_scene::{Camera, Daylight, View};

use crate::ExportOptions;
use crate::space::StageSpace;
use crate::transforms::{moved, placed, samples};
use crate::usd::{Attribute, Kind, Prim, Value};

/// Metres.
pub const CLIPPING: [f64; 2] = [0.05, 20_000.0];

pub fn camera(camera: &Camera, options: &ExportOptions, frames: FrameRange, space: StageSpace) -> Prim {
    // USD measures lenses in tenths of the stage's unit.
    let lens = |millimetres: f32| Value::from((f64::from(millimetres) * 0.01 * space.units_per_metre) as f32);
    let of_lens = |name: &str, part: &dyn Fn(View) -> f32| {
        Attribute::changing(name, samples(frames).map(|frame| (frame, lens(part(camera.view(frame))))).collect())
    };
    let place = |frame: f64| {
        let view = camera.view(frame);
        (space.far_point(view.position), space.rotation * view.rotation)
    };
    let shutter = |side: f32| f64::from(camera.shutter_delay + options.shutter * side);
    let of_focus = |name: &str, part: &dyn Fn([f32; 2]) -> f32| {
        let all = samples(frames).map(|frame| Some((frame, part(options.focus?(camera, frame)?).into())));
        Some(Attribute::changing(name, all.collect::<Option<_>>()?))
    };
    let depth =
        [of_focus("fStop", &|own| own[0]), of_focus("focusDistance", &|own| own[1] * space.units_per_metre as f32)];
    // USD has no film fit, so the apertures are the part of the film that the picture covers.
    Prim::def("Camera", "Camera")
        .holding(overscan(camera.overscan))
        .with(moved(frames, place))
        .with([
            of_lens("focalLength", &|view| view.optics.focal_length),
            of_lens("horizontalAperture", &|view| view.gate(options.size).x),
            of_lens("verticalAperture", &|view| view.gate(options.size).y),
            of_lens("horizontalApertureOffset", &|view| view.optics.offset.x),
            of_lens("verticalApertureOffset", &|view| view.optics.offset.y),
            Attribute::new(
                "clippingRange",
                Value::tuple(Kind::FLOAT2, CLIPPING.map(|at| (at * space.units_per_metre) as f32)),
            ),
            Attribute::new("shutter:open", shutter(-0.5)),
            Attribute::new("shutter:close", shutter(0.5)),
        ])
        .with(depth.into_iter().flatten())
}

/// USD keeps overscan in render settings, as a data window that is larger than the picture.
fn overscan(share: f32) -> Option<Prim> {
    let window = Value::tuple(Kind::FLOAT4, [-0.5 * share, -0.5 * share, 1.0 + 0.5 * share, 1.0 + 0.5 * share]);
    let mut settings = Prim::def("RenderSettings", "Overscan").with([Attribute::uniform("dataWindowNDC", window)]);
    settings.relationships.push(("camera", vec!["/World/Camera".into()]));
    (share > 0.0).then_some(settings)
}

/// The sun, and a sky of one colour: about the light that the real one sheds on level ground.
pub fn lights(daylight: &Daylight, space: StageSpace) -> [Prim; 2] {
    let shining = |light: Vec3| {
        let color = if light.max_element() > 0.0 { light / light.max_element() } else { Vec3::ONE };
        let color = Value::tuple(Kind::COLOR, color.to_array());
        [Attribute::new("inputs:color", color), Attribute::new("inputs:intensity", light.max_element())]
    };
    let aim = Quat::from_rotation_arc(Vec3::Z, space.direction(daylight.to_sun).normalize_or(Vec3::Z));
    let sun = Prim::def("DistantLight", "Sun")
        .with(placed([("orient", vec![(0.0, aim.into())])]))
        .with(shining(daylight.sun))
        .with([
            Attribute::new("inputs:angle", daylight.sun_angle.to_degrees()),
            Attribute::new("inputs:normalize", true),
        ]);
    [sun, Prim::def("DomeLight", "Sky").with(shining(daylight.horizon.lerp(daylight.zenith, 2.0 / 3.0)))]
}
