//! Props in hands. A prop has its own path until it is taken, goes with whoever took it last, and stays where it is
//! let go.

use glam::Vec3;
use walla_anim::{Detail, JointId, Rigid};
use walla_base::math::ease_between;
use walla_base::{Diagnostic, Result};
use walla_crowd::{AgentId, Crowd, Held, Pose};
use walla_scene::Prop;

use crate::keying::unknown_joint;
use crate::{Edit, Editor, Hold};

/// A prop takes this long to settle in a hand. Seconds.
const SETTLING: f64 = 0.25;
/// Keys a frame, which keep it in the hand under a shutter.
const STEPS: i32 = 2;
/// The middle of a palm is this share of the way from the wrist to the knuckles.
const PALM: f32 = 0.8;

/// One agent's turn with a prop.
pub(crate) struct Turn {
    hold: Hold,
    agent: AgentId,
    joint: JointId,
    frames: [f64; 2],
}

impl Turn {
    /// The palm, in the world.
    fn hand(&self, crowd: &Crowd, frame: f64) -> Rigid {
        let (mut pose, member) = (Pose::default(), crowd.member(self.agent));
        crowd.pose(self.agent, crowd.roster().clock.rate.time(frame), Detail::Full, &mut pose);
        let (own, is_hand) =
            (pose.joints[self.joint.index()], member.fit.arms.iter().any(|arm| arm.joints[2] == self.joint));
        let knuckles = member.body.skeleton.children(self.joint).filter(|_| is_hand);
        let knuckles: Vec<_> = knuckles.map(|joint| pose.joints[joint.index()].translation - own.translation).collect();
        let translation = own.translation + knuckles.iter().sum::<Vec3>() * (PALM / knuckles.len().max(1) as f32);
        Rigid::from(pose.world_from_agent * Rigid { translation, ..own }.matrix().as_daffine3())
    }
}

/// A prop's path through some turns, which are in order.
fn path(crowd: &Crowd, prop: &Prop, turns: &[&Turn]) -> Held {
    let (shot, fps) = (crowd.roster().frames, crowd.roster().clock.rate.fps());
    // For each turn so far: the prop in the hand as it was taken, and once it has settled.
    let mut grips: Vec<[Rigid; 2]> = Vec::new();
    let place = |grips: &[[Rigid; 2]], frame: f64| {
        let Some(at) = turns[..grips.len()].iter().rposition(|turn| turn.frames[0] <= frame) else {
            return Rigid { rotation: prop.path.rotation(frame), translation: prop.path.position.at(frame) };
        };
        let (frame, [taken, settled]) = (frame.min(turns[at].frames[1]), grips[at]);
        let share = ease_between(0.0, 1.0, ((frame - turns[at].frames[0]).min(fps) / (SETTLING * fps)) as f32);
        turns[at].hand(crowd, frame)
            * Rigid { translation: taken.translation.lerp(settled.translation, share), ..taken }
    };
    for turn in turns {
        let frame = turn.frames[0].max(shot.first.into());
        let taken = turn.hand(crowd, frame).inverse() * place(&grips, frame);
        grips.push([
            taken,
            Rigid { translation: taken.rotation * -turn.hold.grip.unwrap_or(prop.bounds.centre()), ..taken },
        ]);
    }
    let handle = fps.ceil() as i32;
    let frames = (0..=(shot.count() as i32 - 1 + 2 * handle) * STEPS)
        .map(|step| f64::from(shot.first - handle) + f64::from(step) / f64::from(STEPS));
    let key = |frame: f64| {
        let Rigid { rotation, translation } = place(&grips, frame);
        (frame, translation, rotation)
    };
    Held { prop: prop.name.clone(), keys: frames.map(key).collect() }
}

impl Editor<'_> {
    /// Notes that an agent holds a prop. Its path is made last, from the hands as all the edits leave them.
    pub(crate) fn hold(&mut self, edit: &Edit, hold: &Hold, agents: &[AgentId]) -> Result<()> {
        let &[agent] = agents else {
            return Err(Diagnostic::error(format!(
                "one agent can hold a prop, and this edit selects {}",
                agents.len()
            ))
            .into());
        };
        let (member, usual) = (self.member(agent), ("right_hand".to_owned(), edit.place.clone()));
        let name = edit.animating.joints.first().unwrap_or(&usual);
        let joint = member.joint(&name.0).ok_or_else(|| unknown_joint(member, name))?;
        let start = edit.start().filter(|&frame| frame > self.roster.frames.first.into());
        let frames = [start.unwrap_or(f64::MIN), edit.frames.map_or(f64::MAX, |[_, last]| last)];
        self.turns.push(Turn { hold: hold.clone(), agent, joint, frames });
        Ok(())
    }

    /// Makes the paths of the props that are held. Call it after the last edit.
    pub fn hand_props(&mut self) {
        if self.turns.is_empty() {
            return;
        }
        self.turns.sort_by(|a, b| a.hold.prop.cmp(&b.hold.prop).then(a.frames[0].total_cmp(&b.frames[0])));
        let (crowd, turns) = (self.so_far(), self.turns.iter().collect::<Vec<_>>());
        let props = turns.chunk_by(|a, b| a.hold.prop == b.hold.prop);
        self.roster.held = props.map(|own| path(&crowd, &self.stage.props[own[0].hold.prop], own)).collect();
    }
}
