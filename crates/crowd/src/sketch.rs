//! An agent as it is from afar: a place and two moments of clips, which cost a fraction of a pose to find.

use std::ops::Range;

use glam::{DVec3, Quat};
use walla_anim::{Playhead, Rigid};
use walla_base::{Interval, Time};

use crate::feet::Stand;
use crate::{AgentId, Cast, Crowd, Effect, Pose, RootSpace, Stretch, Support};

/// Where an agent is and what it plays, without its footfalls and its layers.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sketch {
    /// Its root in the world.
    pub position: DVec3,
    /// world_from_agent.
    pub rotation: Quat,
    /// What it is leaving, and what it has taken up.
    pub clips: [Playhead; 2],
    /// How far it is from the first to the second.
    pub blend: f32,
    /// How far those have to come down in its own space, if it rides.
    pub sunk: f32,
    /// Whether it rides, or has a layer that takes it far from those clips.
    pub departs: bool,
    /// Whether keys may take it far from its root too.
    pub is_keyed: bool,
}

impl Crowd {
    /// Brings what the sketches of a few dozen agents read into the processor's cache. A sketch waits for memory three
    /// times in a row, and most of its time is that. In these short loops, the waits of many agents overlap.
    pub fn fetch_sketches(&self, agents: Range<u32>, time: Time) {
        let (clock, beat) = (&self.roster().clock, self.beat(time));
        let (recipes, key) = (agents.map(|agent| self.recipe_at(AgentId(agent), beat)), beat as i32 / clock.key_beats);
        let heads = recipes
            .clone()
            .map(|own| [own.stretches[0].first_key, own.spans[0].start, own.spans[own.spans.len() / 2].start]);
        let keys = recipes.map(|own| {
            let Stretch { first_key, keys, .. } = &own.stretches[0];
            [-1, 2].map(|more| {
                keys.get(key.wrapping_sub(*first_key).wrapping_add(more) as usize).map_or(0, |key| key.heading)
            })
        });
        std::hint::black_box(heads.fold(0, |all, [a, b, c]| all ^ a ^ b ^ c) ^ keys.fold(0, |all, [a, b]| all ^ a ^ b));
    }

    /// None while the agent is not there. Nobody is posed for it but a carrier, into `scratch`.
    #[inline]
    pub fn sketch(&self, agent: AgentId, time: Time, scratch: &mut Pose) -> Option<Sketch> {
        self.is_present(agent, Interval::at(time)).then_some(())?;
        let (clock, beat, motion) = (&self.roster().clock, self.beat(time), &self.cast(agent).motion);
        let recipe = self.recipe_at(agent, beat);
        let (stand, _) = Stand::new(recipe, (&self.member(agent).fit, 1.0), clock, beat);
        let (mut position, mut rotation) = (stand.position, Quat::from_rotation_y(stand.heading));
        rotation *= stand.tilt.unwrap_or(Quat::IDENTITY);
        let space = recipe.stretch(clock, beat).space;
        if space != RootSpace::World {
            let world_from_space = self.world_from_space(space, beat, scratch);
            position = world_from_space.transform_point3(position);
            rotation = Rigid::from(world_from_space).rotation * rotation;
        }
        let spans = recipe.spans_during(beat, beat);
        let newest = &spans[spans.len() - 1];
        let new = newest.playhead(motion, clock, beat);
        // Of two that are fading, the one that shows more.
        let old = spans[..spans.len() - 1].iter().rfind(|span| span.weight(beat) >= 0.5).unwrap_or(&spans[0]);
        let (old, blend) =
            if spans.len() > 1 { (old.playhead(motion, clock, beat), newest.weight(beat)) } else { (new, 1.0) };
        let mut layers = recipe.layers_during(beat, beat);
        let departs = matches!(space, RootSpace::Joint(..))
            || layers.any(|layer| matches!(layer.effect, Effect::Play { .. } | Effect::AllFours | Effect::Keys(_)));
        let is_keyed = departs && recipe.is_keyed(beat, beat);
        let is_rider = recipe.carriage.support == Support::Saddle;
        let sunk =
            if is_rider { self.member(agent).fit.over_saddle(motion[new.clip].pelvis(new.seconds)) } else { 0.0 };
        Some(Sketch { position, rotation, clips: [old, new], blend, sunk, departs, is_keyed })
    }
}

impl Cast {
    /// Sets the joints of `pose` to a moment of a clip on one of its bodies as that was modelled.
    pub fn plain_pose(&self, index: usize, at: Playhead, pose: &mut Pose) {
        self.stiff_pose(index, at, pose);
        self.hang_plainly(index, at, pose);
    }

    /// The same with all that is loose left where skinning puts it.
    pub fn stiff_pose(&self, member: usize, at: Playhead, pose: &mut Pose) {
        let member = &self.members[member];
        member.pose_freely((&self.motion, &member.fit), at, (&mut pose.source, &mut pose.turns, &mut pose.joints));
        pose.joint_from_rest.clone_from(&member.joint_from_rest);
    }
}
