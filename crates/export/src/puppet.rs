//! An agent as curves on its joints and morphs, which is what the glTF and FBX writers take. Each curve has its own keys.

use walla_anim::{Curve, Detail, Rigid};
use walla_base::{Diagnostic, FrameRange, Result};
use walla_crowd::Crowd;

use crate::ExportOptions;
use crate::framing::{self, Framing};
use crate::performance::{Performance, sampled_frames};
use crate::space::StageSpace;
use crate::tracks::{Timing, Track};

/// An agent's motion, in the space of an export.
pub struct Puppet {
    pub agent: Framing,
    /// Its root in the world.
    pub root: Track,
    /// Its size, which scales all that is under its root.
    pub scale: f32,
    /// Beside its body's joints.
    pub joints: Vec<Track>,
    /// Beside those: agent_from_joint in its own bind pose.
    pub bind: Vec<Rigid>,
    /// The weights of the morphs that ever show, as a [`Performance`] numbers them.
    pub morphs: Vec<(usize, Curve<f32>)>,
    /// Other nodes under its root, by name.
    pub goals: Vec<(String, Track)>,
    /// A second animation of the same joints and morphs: a promoted agent's clips alone.
    pub keys: Option<Box<Puppet>>,
}

impl Puppet {
    /// With a key on each of the frames that it is there for.
    pub fn sample(crowd: &Crowd, agent: Framing, frames: FrameRange, space: StageSpace) -> Result<Self> {
        let (timing, rate, around) =
            (Timing::new(crowd, frames), crowd.roster().clock.rate, sampled_frames(crowd, agent.id, frames));
        let [first, last] =
            [*around.start(), *around.end()].map(|frame| frame.clamp(frames.first.into(), frames.last.into()));
        let own = Performance::of(crowd, agent.id, first..=last, |frame, pose| {
            crowd.pose(agent.id, rate.time(frame), Detail::Full, pose)
        })?;
        Ok(Self::of(crowd, (agent, &own), timing, space))
    }

    /// With a key at each moment of a performance.
    pub fn of(crowd: &Crowd, (agent, own): (Framing, &Performance), timing: Timing, space: StageSpace) -> Self {
        let times: Vec<_> = own.moments.iter().map(|moment| timing.time(moment.frame)).collect();
        let poses: Vec<_> = own.local_poses(&crowd.member(agent.id).body.skeleton, space).collect();
        let weights = |(at, &morph): (usize, &usize)| {
            (
                morph,
                Curve::through(&times, own.moments.iter().map(|moment| moment.weights[at]).collect(), |a, b| a == b),
            )
        };
        Self {
            agent,
            root: Track::through(
                &times,
                own.roots(space).map(|(at, rotation)| Rigid { rotation, translation: at.as_vec3() }),
            ),
            scale: own.scale,
            joints: (0..poses[0].len())
                .map(|joint| Track::through(&times, poses.iter().map(|pose| pose[joint])))
                .collect(),
            bind: own.joint_from_rest.iter().map(|joint| space.joint(joint.inverse(), true)).collect(),
            morphs: own.morphs.iter().enumerate().map(weights).filter(|(_, curve)| curve.values != [0.0]).collect(),
            goals: Vec::new(),
            keys: None,
        }
    }

    /// The one agent that some options leave, for a format that holds no more.
    pub fn alone(crowd: &Crowd, options: &ExportOptions, format: &str) -> Result<Self> {
        let frames = options.frames_of(crowd)?;
        match framing::frame(crowd, options, frames)?[..] {
            [agent] => Self::sample(crowd, agent, frames, StageSpace::new(crowd.roster().space)),
            ref all => {
                let one = all.first().map_or("ID".into(), |agent| crowd.roster().name(agent.id));
                let error = Diagnostic::error(format!("{format} holds one agent, and this export has {}", all.len()));
                Err(error.hint(format!("name one with `--agents {one}`, or export the crowd as .usdc or .glb")).into())
            }
        }
    }
}
