//! An agent as the scene knows it: a path for what rides on it, and a tread on what it pushes aside.

use glam::Vec3;
use walla_base::math::plan;
use walla_base::{Interval, Place, Result, unknown_name};
use walla_scene::{PropPath, Tread};

use crate::{AgentId, Crowd, Pose};

/// Someone pushes things aside over this share of their height around them, and over that if they are keyed, or fallen.
const ROOM: [f32; 2] = [0.26, 0.5];

impl Crowd {
    /// The path of what rides on an agent, or on one of its joints, over the frames that are loaded.
    pub fn ride(&self, agent: AgentId, joint: Option<(&str, &Place)>) -> Result<PropPath> {
        let member = self.member(agent);
        let find = |(name, place): (&str, &Place)| {
            let (cause, roles) = (format!("no joint is called {name:?}"), member.roles.iter().map(|role| &*role.0));
            member.joint(name).ok_or_else(|| unknown_name(cause, name, "the body", roles).at(place.clone()))
        };
        let joint = joint.map(find).transpose()?;
        let key = |frame: f64| {
            let place = self.carrier(agent, joint, self.roster().clock.rate.time(frame));
            (frame, place.translation, place.rotation)
        };
        let keys: Vec<_> = self.loaded_frames().iter().map(f64::from).map(key).collect();
        Ok(PropPath::through(&keys).expect("a crowd has at least one frame loaded"))
    }

    /// How an agent pushes things aside at a frame, if it is there and its root `is_near`.
    pub fn tread(&self, agent: AgentId, frame: f64, is_near: &dyn Fn(Vec3) -> bool) -> Option<Tread> {
        let (rate, member) = (self.roster().clock.rate, self.member(agent));
        let (time, scale) = (rate.time(frame), self.roster().agents[agent.index()].scale);
        let position = self.root(agent, time).as_vec3();
        (self.is_present(agent, Interval::at(time)) && is_near(position)).then_some(())?;
        let is_keyed = self.sketch(agent, time, &mut Pose::default())?.is_keyed;
        let radius = (ROOM[usize::from(is_keyed)] * member.height).max(0.4 * member.footprint.size().z) * scale;
        let velocity = plan(self.root(agent, rate.time(frame + 1.0)).as_vec3() - position) * rate.fps() as f32;
        Some(Tread { frame, position, velocity, radius })
    }
}
