//! Takes rays through what few shots have, once they have been through the set and the agents: copies, and hair.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use glam::Vec3;

use crate::agents::PoseId;
use crate::bvh::{Beam, Crossing};
use crate::trace::{Hits, Object, Rays, Tracer, World};

/// Marks the slot of a crossing that is on a hair. Its first weight is then the share of the way along that piece.
pub(crate) const HAIR: u32 = 1 << 31;

impl Tracer<'_> {
    #[inline(never)]
    pub(crate) fn through_thickets<const NEAREST: bool>(&mut self, rays: &Rays, hits: &mut Hits) {
        dispatch!(self.level, simd => self.each_through::<_, NEAREST>(simd, rays, hits));
    }

    #[inline(always)]
    fn each_through<S: Simd, const NEAREST: bool>(&mut self, simd: S, rays: &Rays, hits: &mut Hits) {
        let World { agents, woods, only, .. } = self.world;
        for lane in if NEAREST { rays.live } else { rays.live.without(hits.found) }.iter() {
            let (origin, direction) = (rays.origin.get(lane), rays.direction.get(lane));
            let ray = [origin, direction, direction.abs().max(Vec3::splat(1e-18)).copysign(direction).recip()];
            let (mut far, mut found) = (hits.crossings.distance[lane], None);
            if let Some(woods) = &woods
                && let Some((distance, crossing, copy)) =
                    woods.cross::<S, NEAREST>(simd, (ray, rays.fade[lane], rays.time[lane]), far, &mut self.stacks)
            {
                let object = Object::agent(PoseId { member: (agents.members.len() + copy) as u32, level: 0 });
                (far, found) = (distance, Some((crossing, object)));
            }
            if let Some(hairy) = agents.hairy.as_ref().filter(|_| NEAREST || found.is_none()) {
                let (beam, [outer, inner], pins) = (Beam::ray(origin, ray[2]), &mut self.stacks, &mut self.pins);
                hairy.tree.walk::<S, NEAREST>(
                    simd,
                    &hairy.boxes,
                    (&beam, far),
                    outer,
                    |_| (),
                    #[inline(always)]
                    |leaf| {
                        let (member, reach) = (hairy.members[leaf.index].0 as usize, far);
                        if only.is_none_or(|only| only[member])
                            && let Some(coat) = pins.coat(member as u32, move |bounds| beam.enters(bounds, reach))
                            && let Some((distance, slot, share)) =
                                coat.cross::<S, NEAREST>(simd, (ray, rays.time[lane]), far, inner)
                        {
                            let object = Object::agent(rays.pose_of(lane, agents, member));
                            (far, found) =
                                (distance, Some((Crossing { slot: HAIR | slot, weights: [share, 0.0] }, object)));
                        }
                        if NEAREST || found.is_none() { far } else { -1.0 }
                    },
                );
            }
            if let Some((crossing, object)) = found {
                hits.crossings.set(lane, (far, crossing));
                (hits.object[lane], hits.found.0) = (object.0, hits.found.0 | 1 << lane);
            }
        }
    }
}
