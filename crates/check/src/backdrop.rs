//! The set from above, as a picture to draw the crowd over.

use base64::Engine;
use glam::{Vec2, Vec3};
use image::codecs::png::PngEncoder;
use image::{ExtendedColorType, ImageEncoder};
use walla_base::math::{plan, raised};
use walla_geom::Aabb;
use walla_scene::{Ground, Set, SetRole};

/// Pixels along its longer side.
const PIXELS: f32 = 900.0;
/// What is further than this over the highest agent is cut away, so that a roof hides nobody. Metres.
const HEADROOM: f32 = 1.8;

/// A PNG in base 64 of the part of a set over and under a box: its floors shaded by slope and height, and its walls.
pub(crate) fn backdrop(set: &Set, bounds: Aabb) -> String {
    let (ground, origin, pitch) =
        (Ground::new(Some(set)), plan(bounds.min), plan(bounds.size()).max_element() / PIXELS);
    let (size, ceiling) = ((plan(bounds.size()) / pitch).round().as_uvec2(), bounds.max.y + HEADROOM);
    let shade = |index: u32| {
        let point = origin + (Vec2::new((index % size.x) as f32, (index / size.x) as f32) + 0.5) * pitch;
        ground.under(raised(point, ceiling), 0.0).map_or(255, |hit| {
            let raised = ((hit.height - bounds.min.y) / (ceiling - bounds.min.y)).clamp(0.0, 1.0);
            (238.0 - 50.0 * raised - 45.0 * (hit.normal.x + hit.normal.z)).clamp(120.0, 250.0) as u8
        })
    };
    let mut pixels: Vec<u8> = (0..size.x * size.y).map(shade).collect();
    for (corners, role) in set.solids().flat_map(|(mesh, role)| mesh.corners().map(move |corners| (corners, role))) {
        let ([a, b, c], own) = (corners, Aabb::around(corners));
        let is_wall = (b - a).cross(c - a).normalize_or(Vec3::Y).y.abs() < 0.5 || role == SetRole::Obstacle;
        let is_seen = own.min.cmplt(bounds.max.with_y(ceiling)).all() && own.max.cmpge(bounds.min).all();
        for [from, to] in [[a, b], [b, c], [c, a]].into_iter().filter(|_| is_wall && is_seen) {
            let [from, to] = [from, to].map(|end| (plan(end) - origin) / pitch);
            let steps = (from.distance(to) as u32 + 1).min(1 << 17);
            let points = (0..=steps).map(|step| from.lerp(to, step as f32 / steps as f32));
            for at in
                points.filter(|at| at.min_element() >= 0.0).map(|at| at.as_uvec2()).filter(|at| at.cmplt(size).all())
            {
                let pixel = &mut pixels[(at.y * size.x + at.x) as usize];
                *pixel = (*pixel).min(if own.size().y < 0.35 { 160 } else { 60 });
            }
        }
    }
    let mut png = Vec::new();
    PngEncoder::new(&mut png)
        .write_image(&pixels, size.x, size.y, ExtendedColorType::L8)
        .expect("the pixels fill the image, and memory takes any write");
    base64::engine::general_purpose::STANDARD.encode(png)
}
