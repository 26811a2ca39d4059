//! What a mount's pose asks of its rider.

use glam::{DAffine3, DVec3, Vec3};
use walla_anim::{Astride, Lean, Pin};

use crate::{AgentId, Crowd, Pose, Recipe, RootSpace, Support};

/// The share of a saddle's pitch that its rider's back takes up, and the most that it does. Radians.
const LEVELLING: (f32, f32) = (0.8, 0.5);

impl Crowd {
    /// What is asked of an agent that rides. `mount` is the pose of its carrier.
    pub(crate) fn astride(
        &self,
        (agent, recipe, beat): (AgentId, &Recipe, f64),
        (world_from_agent, lean): (&DAffine3, Lean),
        mount: &Pose,
    ) -> Option<Astride> {
        if recipe.carriage.support != Support::Saddle {
            return None;
        }
        let (clock, motion) = (&self.roster().clock, &self.cast(agent).motion);
        let RootSpace::Joint(carrier, _) = recipe.stretch(clock, beat).space else { return None };
        let tack = self.member(carrier).fit.creature.as_ref()?.tack?;
        let agent_from_mount = world_from_agent.inverse() * mount.world_from_agent;
        let placed = |Pin { joint, offset }: Pin| {
            let point = mount.joints[joint.index()].translation + mount.turns[joint.index()] * offset;
            agent_from_mount.transform_point3(point.as_dvec3()).as_vec3()
        };
        let nose_up = world_from_agent.transform_vector3(DVec3::Z).normalize().y as f32;
        let bounce = recipe.spans_during(beat, beat).iter().enumerate().fold(Vec3::ZERO, |under, (at, span)| {
            let clip = &motion[span.clip];
            let own = clip.pelvis(span.playhead(motion, clock, beat).seconds) - clip.pelvis(0.0);
            under.lerp(own, if at == 0 { 1.0 } else { span.weight(beat) })
        });
        Some(Astride {
            stirrups: tack.stirrups.map(placed),
            reins: placed(tack.reins),
            girth: tack.girth * agent_from_mount.matrix3.x_axis.length() as f32,
            pitch: [(LEVELLING.0 * nose_up).clamp(-LEVELLING.1, LEVELLING.1), lean.pitch],
            bounce,
        })
    }
}
