//! `bounds`: a box around an agent, from its root and the boxes of its clips. Only the carried and the keyed are posed.

use glam::{Affine3A, DAffine3, Vec3};
use walla_anim::{Detail, Lean};
use walla_base::Interval;
use walla_geom::Aabb;

use crate::feet::Stand;
use crate::{AgentId, Crowd, Effect, Pose, Recipe, RootSpace};

/// Covers motion between the poses that were measured, and the roll of a planted foot. A share of the body's height.
const MARGIN: f32 = 0.03;
/// A blend swings limbs along arcs that leave the boxes of both clips. A share of the body's height.
const BLEND_MARGIN: f32 = 0.12;
/// The root is followed in steps of no more beats than this.
const STEP_BEATS: f64 = 4.0;

/// Room for a trunk that leans. No part of it turns by more than these angles, about a point inside it.
fn leaned(room: Aabb, Lean { pitch, bank, curve, arch }: Lean) -> Aabb {
    let (far, tipped) = (room.min.abs().max(room.max.abs()), pitch.abs() + 0.5 * arch.abs());
    let aside = bank.abs() * far.y + curve.abs() * far.z;
    let growth = Vec3::new(aside, tipped * far.z + bank.abs() * far.x, tipped * far.y + curve.abs() * far.x);
    Aabb { min: room.min - growth, max: room.max + growth }
}

impl Crowd {
    /// A box in the world that holds the agent throughout an interval, at every level of detail. It is empty if the
    /// agent is not there.
    pub fn bounds(&self, agent: AgentId, interval: Interval) -> Aabb {
        if !self.is_present(agent, interval) {
            return Aabb::EMPTY;
        }
        let (from, to) = (self.beat(interval.start), self.beat(interval.end));
        let steps = ((to - from) / STEP_BEATS).ceil().max(1.0);
        let beat = |step: u32| from + (to - from) * f64::from(step) / steps;
        (0..steps as u32).fold(Aabb::EMPTY, |all, step| all.union(self.brief_bounds(agent, beat(step), beat(step + 1))))
    }

    fn brief_bounds(&self, agent: AgentId, from: f64, to: f64) -> Aabb {
        let (roster, scale) = (self.roster(), self.roster().agents[agent.index()].scale);
        [from, to].into_iter().fold(Aabb::EMPTY, |all, beat| {
            let recipe = self.recipe_at(agent, beat);
            let stretch = recipe.stretch(&roster.clock, beat);
            let (stand, lean) = Stand::new(recipe, (&self.member(agent).fit, scale), &roster.clock, beat);
            let (room, world_from_agent) = match (stretch.space, self.loose_reach(agent, recipe, beat)) {
                (RootSpace::Joint(..), _) | (_, None) => self.posed_room(agent, beat),
                _ if recipe.is_keyed(from, to) => self.posed_room(agent, beat),
                (space, Some(reach)) => (
                    leaned(self.room(agent, recipe, &stand, (from, to)).grown(reach), lean),
                    self.world_from_space(space, beat, &mut Pose::default()) * stand.space_from_agent(),
                ),
            };
            all.union(room.transformed(&Affine3A::from_cols_array(&world_from_agent.to_cols_array().map(|x| x as f32))))
        })
    }

    /// The box of an agent that is carried, keyed or swung, and world_from_agent. Any other box would be so loose
    /// that tracing it cost far more than this pose does.
    fn posed_room(&self, agent: AgentId, beat: f64) -> (Aabb, DAffine3) {
        let (member, mut pose) = (self.member(agent), Pose::default());
        self.pose_at(agent, beat, Detail::Coarse, &mut pose);
        let toward = self.look_of(agent).toward.map_or(Aabb::EMPTY, |(other, _)| other.box_of(&pose.joints));
        (member.box_of(&pose.joints).union(toward).grown(2.0 * MARGIN * member.height), pose.world_from_agent)
    }

    /// The box in the agent's own space.
    fn room(&self, agent: AgentId, recipe: &Recipe, stand: &Stand, (from, to): (f64, f64)) -> Aabb {
        let (clock, motion, member) = (&self.roster().clock, &self.cast(agent).motion, self.member(agent));
        let spans = recipe.spans_during(from, to);
        let clips = spans.iter().fold(Aabb::EMPTY, |all, span| {
            let seconds = (span.source_seconds(clock, from), span.source_seconds(clock, to));
            let bodies = std::iter::once(member).chain(self.look_of(agent).toward.map(|toward| toward.0));
            bodies.fold(all, |all, body| all.union(body.room(motion, span.clip, span.mirrored, seconds)))
        });
        let mut room = clips.grown(member.height * if spans.len() > 1 { BLEND_MARGIN } else { MARGIN });

        let (mut slack, mut lowest, mut highest) = (0.0f32, 0.0f32, 0.0f32);
        for fall in (0..recipe.footfalls.len()).flat_map(|leg| recipe.footfalls_during(leg, from, to)) {
            let height = (f64::from(fall.position.y) - stand.position.y) as f32;
            let tilt = fall.slope.length() * 0.15 * member.height * stand.scale;
            slack = slack.max(fall.landing_slack.length()).max(fall.lifting_slack.length());
            (lowest, highest) = (lowest.min(height - tilt), highest.max(height + tilt));
        }
        // A raised foot also pushes its knee out.
        let sideways = (slack + highest) / stand.scale + stand.step_arc.min(slack);
        room.min += Vec3::new(-sideways, lowest / stand.scale, -sideways);
        room.max += Vec3::new(sideways, self.look_of(agent).lift(), sideways);

        recipe.layers_during(from, to).fold(room, |room, layer| match &layer.effect {
            Effect::LookAt { .. } => room.grown(0.25 * member.height),
            Effect::Face(_) | Effect::Cycle(_) | Effect::Keys(_) | Effect::Swing(_) => room,
            Effect::Hands(_) => room.grown(0.06 * member.height),
            Effect::AllFours => room.grown(0.4 * member.height).union(Aabb::around([Vec3::Z * 0.75 * member.height])),
            Effect::Lift(lift) => room.grown(1.5 * lift.abs()),
            Effect::Play { .. } => room.grown(0.5 * member.girth()),
        })
    }
}
