//! Whether everything that a cache names is there, so that posing needs no checks.
//!
//! Checksums find damage. This is for a file that has good ones all the same, such as another program wrote.

use walla_anim::{JointId, Motion};
use walla_base::{FrameRate, limits};

use crate::fitting::Wear;
use crate::{
    Agent, AgentId, Cast, Crowd, Cycle, Effect, Fitting, Flesh, Group, Loose, Member, Recipe, RootSpace, Roster, Sight,
    Span, Styling, Timing, Wardrobe,
};

/// No beat, key or frame is further from 0, so that sums and differences of them fit in 32 bits.
const FURTHEST: u32 = 1 << 29;

impl Fitting {
    fn is_sound(&self, member: &Member, wardrobe: &Wardrobe) -> bool {
        let (parts, morphs) = (member.body.parts().len(), member.body.morph_names().len());
        let is_there = |wear: &Wear| {
            let lists = [(&wear.parts, parts), (&wear.morphs, morphs), (&wear.arms, member.fit.arms.len())];
            lists.iter().all(|(list, count)| list.iter().all(|at| at < count))
        };
        self.modelled <= parts
            && self.options.iter().flatten().chain([&self.always]).all(is_there)
            && self.options.iter().zip(&wardrobe.slots).all(|(own, slot)| own.len() >= slot.1.len())
            && self.dials.iter().flatten().all(|&morph| morph < morphs)
            && self.shifts.iter().all(|(morph, all)| *morph < morphs && all.len() == member.body.skeleton.len())
    }
}

impl Loose {
    fn is_sound(&self, member: &Member) -> bool {
        let (nodes, colliders) = (self.nodes.len(), self.colliders.iter().map(|own| own.joint));
        let moved = self.nodes.iter().filter_map(|node| node.joint).chain(self.riders.iter().map(|own| own.0));
        self.chains > 0
            && nodes.is_multiple_of(self.chains)
            && self.rows() >= 2
            && self.clearances.len().is_multiple_of(nodes)
            && self.part.is_none_or(|part| part < member.body.parts().len())
            && self.nodes.iter().flat_map(|node| node.ties).all(|(tied, _)| usize::from(tied) < self.tied.len())
            && self.riders.iter().all(|rider| rider.1 < nodes)
            && JointId::are_among(self.tied.iter().copied().chain(colliders).chain(moved), member.body.skeleton.len())
    }
}

impl Flesh {
    fn is_sound(&self, member: &Member) -> bool {
        let joints = self.dents.iter().map(|dent| dent.joint).chain(self.hands.iter().map(|hand| hand.0));
        JointId::are_among(joints, member.body.skeleton.len())
            && self.dents.iter().all(|dent| dent.morph < member.body.morph_names().len())
    }
}

impl Member {
    fn is_sound(&self, cast: &Cast) -> bool {
        let (joints, morphs) = (self.body.skeleton.len(), self.body.morph_names().len());
        let has_samples = |(own, cycle): (&Vec<usize>, &Cycle)| own.is_empty() || own.len() == cycle.samples;
        self.body.is_sound()
            && self.fit.is_sound(joints, &cast.motion)
            && self.rigging.is_sound(joints, morphs)
            && self.is_measured(&cast.motion)
            && self.joint_from_rest.len() == joints
            && self.loose_joints <= joints
            && JointId::are_among(self.roles.iter().map(|role| role.1), joints)
            && self.head_driver.is_none_or(|driver| driver.is_sound(&cast.motion))
            && self.morphs.iter().flatten().chain(self.cycles.iter().flatten()).all(|&morph| morph < morphs)
            && self.cycles.len() == cast.cycles.len()
            && self.cycles.iter().zip(&cast.cycles).all(has_samples)
            && self.fitting.iter().all(|fitting| fitting.is_sound(self, &cast.wardrobe))
            && self.loose.iter().all(|loose| loose.is_sound(self))
            && self.flesh.is_sound(self)
    }
}

impl Styling {
    fn is_sound(&self) -> bool {
        [&self.amount, &self.lift, &self.twist, &self.scale].iter().all(|keyed| !keyed.keys().is_empty())
            && !self.light.keys().is_empty()
    }
}

impl Cast {
    pub(crate) fn is_sound(&self) -> bool {
        let has_clip = |cycle: &Cycle| match cycle.timing {
            Timing::Clip(clip, _) => usize::from(clip.0) < self.motion.clips.len(),
            Timing::Free { .. } => true,
        };
        self.motion.is_sound()
            && !self.members.is_empty()
            && self.members.iter().all(|member| member.is_sound(self))
            && self.stylings.iter().all(Styling::is_sound)
            && self.cycles.iter().all(has_clip)
    }
}

impl Roster {
    fn has_sound_time(&self) -> bool {
        let (clock, frames) = (&self.clock, [self.frames.first, self.frames.last]);
        let is_near = |frame: &i32| u64::from(frame.abs_diff(clock.first_frame)) <= 2 * limits::FRAMES.most;
        FrameRate::new(clock.rate.fps()).is_some()
            && (1..=1024).contains(&clock.key_beats)
            && clock.first_frame.unsigned_abs() <= FURTHEST
            && frames.is_sorted()
            && frames.iter().all(is_near)
            && <[i32; 2]>::from(Self::keys(clock, self.frames)).is_sorted_by(|first, last| first < last)
    }

    pub(crate) fn is_sound(&self, casts: &[(String, Cast)]) -> bool {
        let mut next = 0;
        let follows = |group: &Group| {
            std::mem::replace(&mut next, group.agents.end) == group.agents.start && next >= group.agents.start
        };
        let has_body = |agent: &Agent| {
            casts.get(usize::from(agent.cast)).is_some_and(|cast| cast.1.can_play(agent, &self.looks))
                && agent.scale.is_normal()
        };
        self.has_sound_time()
            && self.space.metres_per_unit.is_normal()
            && self.groups.iter().all(follows)
            && next as usize == self.agents.len()
            && self.groups.iter().flat_map(|group| &group.palettes).all(|palette| !palette.colors.is_empty())
            && self.agents.iter().all(has_body)
            && self.tracks.iter().all(|track| track.position.is_sound() && track.rotation.is_sound())
            && self.assets.iter().all(|agent| agent.index() < self.agents.len())
    }
}

impl Crowd {
    pub(crate) fn can_follow(&self, agent: AgentId, recipe: &Recipe) -> bool {
        let (motion, roster) = (&self.cast(agent).motion, self.roster());
        let has_clip = |span: &Span| usize::from(span.clip.0) < motion.clips.len();
        let has_track = |track: u32| (track as usize) < roster.tracks.len();
        let has_space = |space: RootSpace| match space {
            RootSpace::World => true,
            RootSpace::Prop(track) => has_track(track),
            RootSpace::Joint(carrier, joint) => carrier < agent && joint.index() < self.member(carrier).fit.links.len(),
        };
        let has_effect = |effect: &Effect| match effect {
            Effect::Play { span, mask } => {
                has_clip(span) && mask.iter().all(|joint| joint.index() < motion.twins.len() || *joint == Motion::FACE)
            }
            Effect::LookAt { target: Sight::Track(track) } => has_track(*track),
            Effect::LookAt { target: Sight::Agent(other) } => other.index() < roster.agents.len(),
            Effect::Face(mien) => mien.is_sound(),
            Effect::Cycle(asked) => (0.0..=1.0).contains(&asked.amount) && asked.rate.is_none_or(f32::is_finite),
            Effect::Keys(overlay) => overlay.is_sound(self.member(agent)),
            Effect::Hands(_) | Effect::AllFours | Effect::Lift(_) | Effect::Swing(_) => true,
        };
        let mut first_keys =
            recipe.stretches.iter().map(|stretch| stretch.first_key).chain([recipe.carriage.first_key]);
        !recipe.spans.is_empty()
            && !recipe.stretches.is_empty()
            && recipe.spans.is_sorted_by_key(|span| span.start)
            && recipe.stretches.is_sorted_by_key(|stretch| stretch.first_key)
            && first_keys.all(|key| key.unsigned_abs() <= FURTHEST)
            && recipe.spans.iter().all(has_clip)
            && recipe.stretches.iter().all(|stretch| !stretch.keys.is_empty() && has_space(stretch.space))
            && recipe.layers.iter().all(|layer| has_effect(&layer.effect))
    }
}
