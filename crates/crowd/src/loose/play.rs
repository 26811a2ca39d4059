//! Plays what was swung: an agent's own layers if it has any, or else what was baked for its clips.

use walla_anim::{Detail, Playhead};
use walla_base::{Interval, Time};
use walla_scene::Lamp;

use super::{Kind, Loose, Style, Styling, is_own_light};
use crate::{AgentId, Cast, Crowd, Effect, Look, Pose, Recipe, Swing};

impl Recipe {
    /// Its layers of swinging that show between two beats.
    pub fn swings(&self, from: f64, to: f64) -> impl Iterator<Item = (&crate::Layer, &Swing)> {
        let shown = self.layers_during(from, to);
        shown.filter_map(|layer| if let Effect::Swing(swing) = &layer.effect { Some((layer, swing)) } else { None })
    }
}

impl Loose {
    fn add_baked(&self, cast: &Cast, (at, weight): (Playhead, f32), pose: &mut Pose) {
        if let Some(baked) = self.baked.get(usize::from(at.clip.0) * 2 + usize::from(at.mirrored)) {
            baked.add_to(at.seconds / cast.motion[at.clip].duration(), weight, &mut pose.hanging.strays);
        }
    }
}

impl Cast {
    fn style(&self, loose: &Loose, frame: f64, seconds: f64) -> Style {
        self.stylings.get(loose.plan).map_or_else(|| Styling::default().at(0.0, 0.0), |own| own.at(frame, seconds))
    }

    /// Hangs what is loose on one of its bodies as that was baked for a moment of a clip.
    pub(crate) fn hang_plainly(&self, member: usize, at: Playhead, pose: &mut Pose) {
        for loose in &self.members[member].loose {
            loose.aim(None, (&pose.joints, &pose.joint_from_rest), &mut pose.hanging);
            loose.add_baked(self, (at, 1.0), pose);
            loose.hang(&mut pose.hanging, &self.style(loose, 0.0, 0.0), (&mut pose.joints, &pose.joint_from_rest));
        }
    }
}

impl Crowd {
    fn style(&self, agent: AgentId, loose: &Loose, beat: f64) -> Style {
        let clock = &self.roster().clock;
        let frame = f64::from(clock.first_frame) + beat / f64::from(crate::Clock::FRAME_BEATS);
        self.cast(agent).style(loose, frame, beat * clock.beat_seconds() + 0.37 * f64::from(agent.0))
    }

    /// Poses an agent with all that is loose on it left where skinning puts it.
    pub fn stiff_pose(&self, agent: AgentId, time: Time, pose: &mut Pose) {
        pose.is_stiff = true;
        self.pose(agent, time, Detail::Coarse, pose);
        pose.is_stiff = false;
    }

    pub(crate) fn hang(&self, agent: AgentId, recipe: &Recipe, beat: f64, pose: &mut Pose) {
        pose.lamps.clear();
        if pose.is_stiff || self.member(agent).loose.is_empty() {
            return;
        }
        let (look, cast, clock) = (self.look_of(agent), self.cast(agent), &self.roster().clock);
        for (index, loose) in look.loose() {
            loose.aim(look.loose_toward(index), (&pose.joints, &pose.joint_from_rest), &mut pose.hanging);
            if let Some((layer, swing)) = recipe.swings(beat, beat).find(|own| own.1.loose == index) {
                let share = (beat - f64::from(layer.start)) / (f64::from(layer.end) - f64::from(layer.start)).max(1.0);
                swing.strays.add_to(share as f32, 1.0, &mut pose.hanging.strays);
            } else {
                for (span, share) in recipe.shares(beat, 1.0) {
                    loose.add_baked(cast, (span.playhead(&cast.motion, clock, beat), share), pose);
                }
            }
            let style = self.style(agent, loose, beat);
            loose.hang(&mut pose.hanging, &style, (&mut pose.joints, &pose.joint_from_rest));
            let lamp = loose.lamp(&pose.hanging, &style).filter(|new| is_own_light(new, pose.lamps.iter().copied()));
            pose.lamps.extend(lamp);
        }
    }

    /// How far what is loose on an agent can be from where skinning puts it, unless only a pose can tell.
    pub(crate) fn loose_reach(&self, agent: AgentId, recipe: &Recipe, beat: f64) -> Option<f32> {
        let look: Look = self.look_of(agent);
        if look.member.loose.is_empty() {
            return Some(0.0);
        }
        let reach = |(_, loose): (usize, &Loose)| self.style(agent, loose, beat).is_plain().then_some(loose.reach);
        recipe.swings(beat, beat).next().is_none().then_some(())?;
        look.loose().map(reach).try_fold(0.0, |most, own| Some(own?.max(most)))
    }

    /// Whether an agent has a flame.
    pub fn has_flame(&self, agent: AgentId) -> bool {
        let is_flame = |loose: &Loose| loose.kind == Kind::Flame;
        self.member(agent).loose.iter().any(is_flame) && self.look_of(agent).loose().any(|own| is_flame(own.1))
    }

    /// The light of an agent's flames, in the world.
    pub fn lamps(&self, agent: AgentId, time: Time) -> Vec<Lamp> {
        if !self.has_flame(agent) || !self.is_present(agent, Interval::at(time)) {
            return Vec::new();
        }
        let (mut pose, scale) = (Pose::default(), self.roster().agents[agent.index()].scale);
        self.pose(agent, time, Detail::Coarse, &mut pose);
        let placed = |lamp: &Lamp| Lamp {
            position: pose.world_from_agent.transform_point3(lamp.position.as_dvec3()).as_vec3(),
            radius: lamp.radius * scale,
            ..*lamp
        };
        pose.lamps.iter().map(placed).collect()
    }
}
