//! The body that is promoted, and how far apart two poses put its skin.

use glam::{Affine3A, Vec3};
use walla_anim::{JointId, Key, Rigid, Skeleton};
use walla_base::FrameRange;
use walla_crowd::{AgentId, Crowd, Look};
use walla_rig::{Guise, Joints};

/// A moment of a performance.
#[derive(Clone, Debug, Default)]
pub struct Sample {
    /// The locomotion root, in the world.
    pub root: Rigid,
    /// Each parent_from_joint, then each goal in the root's space. They are at the body's own size.
    pub locals: Vec<Rigid>,
    /// The weight of each morph, then each control's value.
    pub numbers: Vec<f32>,
}

/// Those of some frames on which an agent is there, unless there are none.
pub fn frames_there(crowd: &Crowd, agent: AgentId, frames: FrameRange) -> Option<FrameRange> {
    let (own, clock) = (&crowd.roster().agents[agent.index()], &crowd.roster().clock);
    let frame = |beat| clock.frame_of_beat(beat).ceil() as i32;
    let first = own.birth.map_or(frames.first, |birth| frame(birth).max(frames.first));
    let last = own.death.map_or(frames.last, |death| (frame(death) - 1).min(frames.last));
    (first <= last).then_some(FrameRange { first, last })
}

/// The share `t` of the way from one place to another.
pub(crate) fn between(from: Rigid, to: Rigid, t: f32) -> Rigid {
    Rigid { rotation: from.rotation.toward(to.rotation, t), translation: from.translation.lerp(to.translation, t) }
}

/// One agent's body.
pub struct Figure<'a> {
    pub(crate) crowd: &'a Crowd,
    pub(crate) agent: AgentId,
    pub(crate) look: Look<'a>,
    pub(crate) skeleton: &'a Skeleton,
    /// Its size in the world.
    pub(crate) scale: f32,
    /// model_from_joint as it is bound.
    pub(crate) rest: Vec<Rigid>,
    /// How far from each joint the skin that it moves can be, if it moves any.
    pub(crate) reach: Vec<Option<f32>>,
    parts: Vec<usize>,
}

impl<'a> Figure<'a> {
    /// Measures it.
    pub fn new(crowd: &'a Crowd, agent: AgentId) -> Self {
        let (look, scale) = (crowd.look_of(agent), crowd.roster().agents[agent.index()].scale);
        let (body, rest, parts) = (&look.member.body, look.rest(), look.parts().collect::<Vec<_>>());
        let mut reach = vec![None::<f32>; rest.len()];
        let mut extend = |joint: JointId, length: f32| {
            reach[joint.index()] = Some(reach[joint.index()].map_or(length, |known| known.max(length)));
        };
        for part in parts.iter().map(|&part| &body.parts()[part]) {
            for (vertex, &point) in part.positions().iter().enumerate() {
                let carriers = part.weights().of(vertex).flat_map(|(joint, _)| body.skeleton.lineage(joint));
                carriers.for_each(|joint| extend(joint, point.distance(rest[joint.index()].translation)));
            }
        }
        Self { crowd, agent, look, skeleton: &body.skeleton, scale, rest, reach, parts }
    }

    /// A pose of parent_from_joint as one of model_from_joint. Goals are left out.
    pub fn model(&self, locals: &[Rigid]) -> Vec<Rigid> {
        let mut pose = locals[..self.rest.len()].to_vec();
        self.skeleton.to_model(&mut pose);
        pose
    }

    /// The furthest that any vertex is moved from one pose of parent_from_joint to another. Metres.
    pub fn apart(&self, one: &[Rigid], other: &[Rigid]) -> f32 {
        // Skinning is linear in its matrices, so their differences give each vertex's move.
        let difference = |((one, other), rest): ((Rigid, Rigid), &Rigid)| {
            let [one, other] = [one, other].map(|joint| (joint * rest.inverse()).matrix());
            Affine3A { matrix3: one.matrix3 - other.matrix3, translation: one.translation - other.translation }
        };
        let matrices: Vec<_> =
            self.model(one).into_iter().zip(self.model(other)).zip(&self.rest).map(difference).collect();
        let (mut moves, guise) = (Vec::new(), Guise { parts: Some(&self.parts), ..Guise::default() });
        self.look.member.body.skin(0, Joints::Linear(&matrices), guise, &mut moves, None);
        moves.into_iter().map(Vec3::length_squared).fold(0.0, f32::max).sqrt() * self.scale
    }
}
