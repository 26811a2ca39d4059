//! Cameras, which in FBX look along their X.

use glam::{DAffine3, DMat3, DVec2, DVec3};
use ufbx::{ApertureMode, ElementType, GateFit};
use walla_base::{Diagnostics, Result};
use walla_scene::{CameraSample, FilmFit, Optics, RawCamera};

use super::file::File;
use super::nodes::index;
use super::takes::Take;
use crate::graph::{Frames, Graph};

const MILLIMETRES_PER_INCH: f64 = 25.4;

pub(super) fn read(
    file: &File,
    graph: &Graph,
    take: Option<&Take>,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<RawCamera>> {
    let all = file.scene.nodes.iter().filter_map(|node| Some((&**node, node.camera.as_deref()?)));
    // MotionBuilder saves the cameras of its own views.
    let mut found: Vec<_> = all.filter(|(node, _)| !node.element.name.starts_with("Producer ")).collect();
    let flat = found.extract_if(.., |(_, camera)| camera.projection_mode == ufbx::ProjectionMode::Orthographic);
    diagnostics.extend(file.left_out("orthographic cameras are left out", flat.map(|(node, _)| &node.element)));
    let camera = |(node, camera): &(&ufbx::Node, &ufbx::Camera)| RawCamera {
        name: node.element.name.to_string(),
        metres_per_unit: Some(file.space.metres_per_unit),
        up: Some(file.space.up),
        rate: Some(file.rate),
        fit: match camera.gate_fit {
            GateFit::Vertical => FilmFit::Vertical,
            GateFit::Fill => FilmFit::Fill,
            GateFit::Overscan => FilmFit::Overscan,
            _ => FilmFit::Horizontal,
        },
        ..RawCamera::default()
    };
    let mut cameras: Vec<_> = found.iter().map(camera).collect();
    let frames = take.map_or(Frames::spanning([0.0; 2], file.rate), Take::frames)?;
    let count = if found.is_empty() { 0 } else { frames.count };
    graph.afford(count)?;
    for seconds in (0..count).map(|at| frames.seconds(at)) {
        let pose = take.map_or_else(|| graph.model_from_node.clone(), |take| take.pose(seconds));
        for (&(node, source), camera) in found.iter().zip(&mut cameras) {
            let value = |name: &str| match take {
                Some(take) => ufbx::evaluate_prop(&take.stack.anim, &source.element, name, seconds).value_vec4.x,
                None => source.element.props.find_prop(name).map_or(0.0, |prop| prop.value_vec4.x),
            };
            let world_from_camera = aimed(file, node, &pose, value("Roll"));
            camera.samples.push(CameraSample { seconds, world_from_camera, optics: optics(source, value) });
        }
    }
    Ok(cameras)
}

/// A camera that has a target looks at it, whatever its own rotation.
fn aimed(file: &File, node: &ufbx::Node, pose: &[DAffine3], roll_degrees: f64) -> DAffine3 {
    let own = pose[index(node)];
    let toward = |name: &str| {
        let mut links = node.element.connections_dst.iter();
        let target = &links.find(|link| link.dst_prop == name && link.src.type_ == ElementType::Node)?.src;
        (pose[target.typed_id as usize].translation - own.translation).try_normalize()
    };
    let Some(ahead) = toward("LookAtProperty") else {
        return own * DAffine3::from_mat3(DMat3::from_cols(DVec3::Z, DVec3::Y, DVec3::NEG_X));
    };
    let up = toward("UpVectorProperty").unwrap_or(file.space.up.vector().as_dvec3());
    let right = ahead.cross(up).normalize_or(ahead.any_orthonormal_vector());
    DAffine3::from_cols(right, right.cross(ahead), -ahead, own.translation)
        * DAffine3::from_rotation_z(-roll_degrees.to_radians())
}

fn optics(camera: &ufbx::Camera, value: impl Fn(&str) -> f64) -> Optics {
    let stated = |name: &str, otherwise: f64| Some(value(name)).filter(|it| *it > 0.0).unwrap_or(otherwise);
    let ufbx::Vec2 { x: width, y: height } = camera.film_size_inch;
    let squeeze = stated("FilmSqueezeRatio", 1.0);
    let film = DVec2::new(stated("FilmWidth", width) * squeeze, stated("FilmHeight", height)) * MILLIMETRES_PER_INCH;
    let lens_for = |side: f64, angle: &str| 0.5 * side / libm::tan(0.5 * value(angle).to_radians());
    let focal_length = match camera.aperture_mode {
        ApertureMode::FocalLength => value("FocalLength"),
        ApertureMode::Horizontal => lens_for(film.x, "FieldOfView"),
        ApertureMode::Vertical => lens_for(film.y, "FieldOfView"),
        ApertureMode::HorizontalAndVertical => lens_for(film.x, "FieldOfViewX"),
    };
    let offset = DVec2::new(value("FilmOffsetX") * squeeze, value("FilmOffsetY")) * MILLIMETRES_PER_INCH;
    Optics { focal_length: focal_length as f32, film: film.as_vec2(), offset: offset.as_vec2() }
}
