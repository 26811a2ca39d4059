//! What is under the pointer. Points of the picture run from (0, 0) at its top left to (1, 1).

use glam::{Vec2, Vec3};
use walla_crowd::{AgentId, Deformed, Pose};
use walla_geom::Triangles;

use crate::draw::Seen;
use crate::eye::Eye;
use crate::stage::Stage;

/// The ground is pointed at no further away than this. Metres.
const FURTHEST: f32 = 5000.0;
/// What is this far over the crowd and over other ground is not drawn on. Metres.
const HEADROOM: f32 = 1.5;
/// A click that meets nobody takes whoever's middle is within this many pixels.
const NEAR_MISS: f32 = 8.0;
/// Agents are picked at this level of detail or a coarser one.
const LEVEL: usize = 2;

/// Where the way through a point meets a level plane.
pub fn on_plane(eye: &Eye, at: Vec2, height: f32) -> Option<Vec3> {
    let way = eye.way(at).normalize();
    let distance = (height - eye.position().y) / way.y;
    (0.0..FURTHEST).contains(&distance).then(|| (eye.position() + way * distance).with_y(height))
}

impl Stage {
    fn hidden_from(&self, eye: &Eye, way: Vec3) -> Option<f32> {
        self.backdrop.triangles.as_ref()?.cast(eye.position(), way, FURTHEST).map(|hit| hit.1)
    }

    /// The set at a point, or the endless ground. The pointer goes through what hangs over the crowd, such as a tree.
    pub fn ground_at(&self, eye: &Eye, at: Vec2) -> Option<Vec3> {
        let way = eye.way(at).normalize();
        let next = |&from: &Vec3| {
            let from = from + 0.01 * way;
            self.backdrop.triangles.as_ref()?.cast(from, way, FURTHEST).map(|hit| from + way * hit.1)
        };
        let hangs = |hit: &Vec3| {
            hit.y > self.guides.top + HEADROOM && self.backdrop.ground.under(hit - HEADROOM * Vec3::Y, 0.0).is_some()
        };
        let on_set = std::iter::successors(next(&eye.position()), next).take(64).find(|hit| !hangs(hit));
        on_set.or_else(|| on_plane(eye, at, self.backdrop.endless.height))
    }

    /// How far along a ray an agent's skin is.
    fn meets(&self, (seen, frame): (&Seen, f64), origin: Vec3, way: Vec3) -> Option<f32> {
        let (crowd, level, mut pose, mut points) =
            (&self.scene.crowd, seen.level.max(LEVEL), Pose::default(), Vec::new());
        crowd.deform(
            seen.agent,
            self.rate().time(frame),
            level,
            &mut pose,
            Deformed { points: &mut points, normals: None },
        );
        let (mut corners, mut first) = (Vec::new(), 0);
        for part in crowd.look_of(seen.agent).parts() {
            let mesh = crowd.member(seen.agent).body.parts()[part].mesh(level);
            let placed =
                |at: u32| pose.world_from_agent.transform_point3(points[first + at as usize].as_dvec3()).as_vec3();
            corners.extend(mesh.triangles.iter().map(|triangle| triangle.map(placed)));
            first += mesh.positions.len();
        }
        (!corners.is_empty()).then(|| Triangles::new(corners))?.cast(origin, way, FURTHEST).map(|hit| hit.1)
    }

    /// The agent at a point of the picture that was last drawn.
    pub fn agent_at(&self, (eye, frame): (&Eye, f64), at: Vec2) -> Option<AgentId> {
        let (origin, way, troupe) = (eye.position(), eye.way(at).normalize(), self.troupe());
        let aside = |own: &Seen| (own.middle - origin).reject_from_normalized(way).length();
        let mut nearest = (self.hidden_from(eye, way).unwrap_or(FURTHEST), None);
        let is_ahead = |own: &&Seen| (-own.radius..nearest.0 + own.radius).contains(&(own.middle - origin).dot(way));
        let mut all: Vec<_> = troupe.seen.iter().filter(is_ahead).collect();
        let missed = all
            .iter()
            .map(|own| (aside(own) / (own.distance * eye.pixel()), own.agent))
            .filter(|own| own.0 < NEAR_MISS);
        let missed = missed.min_by(|a, b| a.0.total_cmp(&b.0)).map(|own| own.1);
        all.retain(|own| aside(own) < own.radius);
        all.sort_unstable_by(|a, b| a.distance.total_cmp(&b.distance));
        for own in all {
            let hit = (own.distance - own.radius < nearest.0).then(|| self.meets((own, frame), origin, way)).flatten();
            nearest =
                hit.filter(|&distance| distance < nearest.0).map_or(nearest, |distance| (distance, Some(own.agent)));
        }
        nearest.1.or(missed)
    }

    /// Those whose middles are between two corners of the picture that was last drawn, unless the set hides them.
    pub fn agents_within(&self, eye: &Eye, [a, b]: [Vec2; 2]) -> Vec<AgentId> {
        let is_inside = |own: &&Seen| eye.project(own.middle).is_some_and(|at| at.clamp(a.min(b), a.max(b)) == at);
        let is_open = |own: &&Seen| {
            let way = (own.middle - eye.position()).normalize_or(Vec3::Y);
            self.hidden_from(eye, way).is_none_or(|distance| distance > own.distance - own.radius)
        };
        self.troupe().seen.iter().filter(is_inside).filter(is_open).map(|own| own.agent).collect()
    }
}
