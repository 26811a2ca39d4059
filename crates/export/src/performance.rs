//! An agent's performance, sampled on whole frames, for every format to write.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use glam::{DQuat, DVec3, Quat};
use walla_anim::{Detail, Key, Rigid, Skeleton};
use walla_base::{Diagnostic, FrameRange, Result};
use walla_crowd::{AgentId, Crowd, Pose};

use crate::space::StageSpace;

/// Metres. A joint that is this near its rest place is there but for rounding, and writing that keeps its curves flat.
const AT_REST: f32 = 1e-6;

/// One frame of a performance, in metres with Y up.
pub struct Moment {
    pub frame: f64,
    /// Where its root is in the world.
    pub position: DVec3,
    /// How its root is turned.
    pub rotation: DQuat,
    /// agent_from_joint for each joint of its body.
    pub joints: Vec<Rigid>,
    /// Beside the performance's morphs.
    pub weights: Vec<f32>,
}

pub struct Performance {
    /// Its size, which scales all that is under its root.
    pub scale: f32,
    /// Its own bind pose, which its look may have changed from its body's.
    pub joint_from_rest: Vec<Rigid>,
    /// The morphs that it uses, rising. Those beyond its body's own are [`blend_shape`]s.
    pub morphs: Vec<usize>,
    /// At least one.
    pub moments: Vec<Moment>,
}

/// The index, after a body's morphs, of the shape that blends it toward another member of its cast.
pub fn blend_shape(body: &walla_rig::Body, member: u16) -> usize {
    body.morph_names().len() + usize::from(member)
}

/// An agent's birth and its death, as frames.
pub fn life(crowd: &Crowd, id: AgentId) -> [Option<f64>; 2] {
    let (agent, clock) = (&crowd.roster().agents[id.index()], &crowd.roster().clock);
    [agent.birth, agent.death].map(|beat| beat.map(|beat| clock.frame_of_beat(beat)))
}

/// Whether something with a [`life`] is there at a frame.
pub fn is_alive([birth, death]: [Option<f64>; 2], frame: f64) -> bool {
    birth.is_none_or(|birth| birth <= frame) && death.is_none_or(|death| frame < death)
}

/// The frames of a range that an agent is there for, and one either side for the shutter. There is at least one.
pub fn sampled_frames(crowd: &Crowd, id: AgentId, frames: FrameRange) -> RangeInclusive<i64> {
    let ([birth, death], first, last) = (life(crowd, id), i64::from(frames.first) - 1, i64::from(frames.last) + 1);
    let first = birth.map_or(first, |birth| (birth.ceil() as i64 - 1).clamp(first, last));
    first..=death.map_or(last, |death| (death.ceil() as i64).clamp(first, last))
}

/// Takes the sign of `next` that is nearer to `last`, for programs that interpolate without looking.
pub fn follow(last: &mut Quat, next: Quat) -> Quat {
    *last = next.beside(*last);
    *last
}

impl Performance {
    /// An agent's [`sampled_frames`].
    pub fn sample(crowd: &Crowd, id: AgentId, frames: FrameRange) -> Result<Self> {
        let rate = crowd.roster().clock.rate;
        Self::of(crowd, id, sampled_frames(crowd, id, frames), |frame, pose| {
            crowd.pose(id, rate.time(frame), Detail::Full, pose);
        })
    }

    /// An agent as `poser` has it on each of some frames.
    pub fn of(
        crowd: &Crowd,
        id: AgentId,
        frames: RangeInclusive<i64>,
        mut poser: impl FnMut(f64, &mut Pose),
    ) -> Result<Self> {
        let (agent, mut pose) = (&crowd.roster().agents[id.index()], Pose::default());
        let blend = agent.blend.map(|(other, share)| (blend_shape(&crowd.member(id).body, other), share));
        let (mut moments, mut morphs, mut slots) = (Vec::new(), Vec::new(), Vec::new());
        for frame in frames.map(|frame| frame as f64) {
            poser(frame, &mut pose);
            let world = pose.world_from_agent;
            let is_finite = pose.joints.iter().all(|joint| joint.rotation.is_finite() && joint.translation.is_finite());
            if !(is_finite && world.is_finite() && agent.scale.is_normal()) {
                let cause = format!("the pose of {} at frame {frame} is not a number", crowd.roster().name(id));
                return Err(Diagnostic::error(cause).into());
            }
            let listed = || pose.morphs.iter().chain(&blend);
            if moments.is_empty() {
                morphs = listed().copied().collect::<BTreeMap<_, _>>().into_keys().collect();
                slots = listed().map(|own| morphs.partition_point(|&morph| morph < own.0)).collect();
            }
            // A morph that is listed twice, by a look and by a performance, has the sum of its weights.
            let mut weights = vec![0.0; morphs.len()];
            listed().zip(&slots).for_each(|(morph, &slot)| weights[slot] += morph.1);
            let rotation = DQuat::from_mat3(&(world.matrix3 * f64::from(agent.scale).recip()));
            moments.push(Moment { frame, position: world.translation, rotation, joints: pose.joints.clone(), weights });
        }
        Ok(Self { scale: agent.scale, joint_from_rest: pose.joint_from_rest().to_vec(), morphs, moments })
    }

    /// What skinning moves the vertices of each joint by.
    pub fn agent_from_rest(&self, moment: &Moment) -> impl Iterator<Item = Rigid> {
        moment.joints.iter().zip(&self.joint_from_rest).map(|(&joint, &rest)| joint * rest)
    }

    /// Its root's position and rotation at each moment, in a space.
    pub fn roots(&self, space: StageSpace) -> impl Iterator<Item = (DVec3, Quat)> {
        let mut last = Quat::IDENTITY;
        self.moments.iter().map(move |at| (space.far_point(at.position), follow(&mut last, space.turn(at.rotation))))
    }

    /// Each parent_from_joint at each moment, in a space.
    pub fn local_poses(&self, skeleton: &Skeleton, space: StageSpace) -> impl Iterator<Item = Vec<Rigid>> {
        let mut turns = vec![Quat::IDENTITY; skeleton.len()];
        self.moments.iter().map(move |moment| {
            let mut joints = local_pose(moment.joints.clone(), skeleton, space);
            joints.iter_mut().zip(&mut turns).for_each(|(joint, last)| joint.rotation = follow(last, joint.rotation));
            joints
        })
    }
}

/// Each parent_from_joint in a space, from each agent_from_joint.
pub fn local_pose(mut joints: Vec<Rigid>, skeleton: &Skeleton, space: StageSpace) -> Vec<Rigid> {
    skeleton.to_local(&mut joints);
    for (local, joint) in joints.iter_mut().zip(skeleton.joints()) {
        if local.translation.abs_diff_eq(joint.rest.translation, AT_REST) {
            local.translation = joint.rest.translation;
        }
        *local = space.joint(*local, joint.parent.is_none());
    }
    joints
}
