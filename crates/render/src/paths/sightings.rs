//! What each camera ray saw, for the passes.

use glam::{Vec2, Vec3};

use super::PathTracer;
use super::draws::AO_DRAWS;
use crate::lanes::{LANES, Lanes, Lanes3};
use crate::passes::Watch;
use crate::trace::{Object, Rays};
use crate::{Pass, Seen};

/// The first hit of one camera ray.
#[derive(Clone, Copy, Default)]
pub(crate) struct Sighting {
    /// If it is, only its depth is known.
    pub is_held: bool,
    /// Where it is on its mesh at rest, if that is kept, and otherwise in the world.
    pub rest: Vec3,
    pub seen: Seen,
    /// An index into the names of all materials.
    pub material: u32,
    /// About the camera.
    pub position: Vec3,
    /// Along the camera's axis.
    pub depth: f32,
    pub normal: Vec3,
    pub albedo: Vec3,
    /// Pixels a frame, to the right and up.
    pub motion: Vec2,
    /// 1 if a ray from it met nothing near.
    pub openness: f32,
}

impl PathTracer<'_> {
    /// Notes how deep some of the last hits are, which are held out.
    pub(super) fn sight_holdouts(&mut self, batch: usize, rays: &Rays, lanes: crate::lanes::LaneSet) {
        for lane in lanes.iter().filter(|_| self.stage.watch.is_some()) {
            let depth = self
                .stage
                .lens
                .depth(rays.origin.get(lane) + rays.direction.get(lane) * self.hits.crossings.distance[lane]);
            self.sightings[batch * LANES + lane] = Some(Sighting { is_held: true, depth, ..Sighting::default() });
        }
    }
    #[inline(never)]
    pub(super) fn sight(
        &mut self,
        watch: &Watch,
        (batch, rays, numbers): (usize, &Rays, &[u32; LANES]),
        seen: &[Lanes3; 3],
    ) {
        let ([positions, normals, albedos], lens, found) = (seen, &self.stage.lens, self.hits.found);
        self.shadows.found.0 = 0;
        if watch.has(Pass::Ao) {
            // At the camera ray's own time, so that what moves does not shade the place that it has left.
            let mut around = Rays { origin: *positions, from: self.hits.object, live: found, ..*rays };
            let [height, turn, ..] = self.stage.sampler.draw(self.tile, AO_DRAWS, numbers);
            for lane in found.iter() {
                let (normal, ring) = (normals.get(lane), Vec2::from_angle(std::f32::consts::TAU * turn[lane]));
                let ((across, up), ring) =
                    (normal.normalize_or(Vec3::Y).any_orthonormal_pair(), ring * height[lane].sqrt());
                around.direction.set(lane, across * ring.x + up * ring.y + normal * (1.0 - height[lane]).sqrt());
            }
            self.tracer.any_within(&around, &Lanes([watch.ao_reach; LANES]), &mut self.shadows);
        }
        for lane in found.iter() {
            let (object, position) = (Object(self.hits.object[lane]), positions.get(lane));
            let (material, travel, rest) =
                if object == Object::GROUND { (u32::MAX, Vec3::ZERO, None) } else { self.gathered.watched[lane] };
            self.sightings[batch * LANES + lane] = Some(Sighting {
                is_held: false,
                rest: rest
                    .filter(|_| self.stage.world.figure(object).is_some())
                    .unwrap_or((position.as_dvec3() + lens.position).as_vec3()),
                seen: self.stage.world.seen(object),
                material,
                position,
                depth: lens.depth(position),
                normal: normals.get(lane),
                albedo: albedos.get(lane),
                motion: lens.motion(position - travel * rays.time[lane], travel),
                openness: f32::from(!self.shadows.found.contains(lane)),
            });
        }
    }
}
