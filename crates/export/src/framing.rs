//! What the camera asks of each agent: whether it is needed, in how much detail, and how exactly.

use glam::{Vec2, Vec3};
use rayon::prelude::*;
use walla_base::{Diagnostic, FrameRange, Interval, Result};
use walla_crowd::{AgentId, Crowd};
use walla_geom::Aabb;
use walla_rig::LEVELS;
use walla_scene::View;

use crate::{Detail, ExportOptions, Tolerance};

/// Out of view, an agent shows only in shadows and reflections, so its pixels count as this many times as wide.
const UNSEEN: f32 = 4.0;
/// Unless it may be culled, an agent is looked at on one frame in so many.
const STRIDE: usize = 4;
/// What instanced agents may stray by, where the options set nothing. Pixels.
const INSTANCED: f32 = 1.0;

/// How one agent is exported.
#[derive(Clone, Copy, Debug)]
pub struct Framing {
    pub id: AgentId,
    /// Its level of detail, for the whole export.
    pub level: usize,
    /// How far its points may stray. Metres.
    pub tolerance: f32,
    /// Whether it is small enough on screen for the PointInstancer.
    pub is_instanced: bool,
}

impl Framing {
    /// In full detail, with no tolerance.
    pub fn exact(id: AgentId) -> Self {
        Self { id, level: 0, tolerance: 0.0, is_instanced: false }
    }
}

/// The camera at one frame.
struct Frustum {
    frame: f64,
    view: View,
    /// The outward normals of its four sides, in the world.
    sides: [Vec3; 4],
    /// A pixel's width, one metre away.
    pixel: f32,
}

impl Frustum {
    fn new(frame: f64, view: View, size: [u32; 2]) -> Self {
        let [low, high] = view.window(size);
        let side = |way: Vec2, edge: Vec2| view.rotation * way.extend(way.dot(edge)).normalize();
        let sides = [side(Vec2::NEG_X, low), side(Vec2::NEG_Y, low), side(Vec2::X, high), side(Vec2::Y, high)];
        Self { frame, view, sides, pixel: (high.x - low.x) / size[0].max(1) as f32 }
    }

    /// How far a box is outside the sides, or under 0; and a pixel's width at its nearest point.
    fn sees(&self, bounds: Aabb) -> (f32, f32) {
        let (centre, half) = ((bounds.centre().as_dvec3() - self.view.position).as_vec3(), 0.5 * bounds.size());
        let outside = self.sides.iter().map(|side| side.dot(centre) - side.abs().dot(half)).fold(f32::MIN, f32::max);
        (outside, self.pixel * (centre.abs() - half).max(Vec3::ZERO).length())
    }
}

/// The agents that are exported, in order.
pub fn frame(crowd: &Crowd, options: &ExportOptions, frames: FrameRange) -> Result<Vec<Framing>> {
    let ExportOptions { detail, tolerance, instance_below, cull, .. } = *options;
    let uses_camera = matches!(detail, Detail::Camera)
        || matches!(tolerance, Some(Tolerance::Pixels(_)))
        || instance_below.or(cull).is_some();
    let frusta: Vec<Frustum> = match options.camera.filter(|_| uses_camera) {
        Some(camera) => {
            let every = (frames.first..frames.last).step_by(if cull.is_some() { 1 } else { STRIDE });
            let frustum = |frame: f64| Frustum::new(frame, camera.view(frame), options.size);
            every.chain([frames.last]).map(f64::from).map(frustum).collect()
        }
        None if uses_camera => {
            let error = Diagnostic::error("pixels, culling and detail by camera need a camera, and a cache has none");
            return Err(error.hint("export the shot file, or give a level of detail and a tolerance in mm").into());
        }
        None => Vec::new(),
    };
    let rate = crowd.roster().clock.rate;
    let one = |id: AgentId| {
        let (mut outside, mut pixel) = (f32::INFINITY, f32::INFINITY);
        for frustum in &frusta {
            let bounds = crowd.bounds(id, Interval::at(rate.time(frustum.frame)));
            if !bounds.is_empty() {
                let seen = frustum.sees(bounds);
                outside = outside.min(seen.0);
                pixel = pixel.min(seen.1 * if seen.0 > 0.0 { UNSEEN } else { 1.0 });
            }
        }
        // One who is there only between the frames that were looked at is kept as it is.
        let pixel = if pixel.is_finite() { pixel } else { 0.0 };
        let (member, scale) = (crowd.member(id), crowd.roster().agents[id.index()].scale);
        let is_instanced = instance_below.is_some_and(|pixels| member.height * scale < pixels * pixel);
        let tolerance = match tolerance.or(is_instanced.then_some(Tolerance::Pixels(INSTANCED))) {
            Some(Tolerance::Pixels(pixels)) => pixels * pixel,
            Some(Tolerance::Metres(metres)) => metres,
            None => 0.0,
        };
        let within = |metres: f32| member.body.level_within(metres, scale);
        let level = match detail {
            _ if is_instanced => within(tolerance.max(options.detail_pixels * pixel)),
            Detail::Camera => within(options.detail_pixels * pixel),
            Detail::Level(level) => usize::from(level).min(LEVELS - 1),
        };
        cull.is_none_or(|margin| outside <= margin).then_some(Framing { id, level, tolerance, is_instanced })
    };
    Ok(options.agents_of(crowd)?.into_par_iter().filter_map(one).collect())
}
