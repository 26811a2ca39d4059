//! An agent as curves on its joints and morphs, which is what the glTF and FBX writers take. Each curve has its own keys.

use glam::{DQuat, DVec3, EulerRot, Quat, Vec3};
use walla_anim::{Curve, Detail, Interpolation, Key, Rigid};
use walla_base::{Diagnostic, FrameRange, Result};
use walla_crowd::{AgentId, Crowd};
use walla_geom::Material;
use walla_rig::{Body, Morph, SkinnedMesh};

use crate::ExportOptions;
use crate::framing::{self, Framing};
use crate::performance::{Performance, blend_shape, follow, sampled_frames};
use crate::space::StageSpace;

/// A key that is within this share of a frame of one is on it, but for rounding.
const ON_FRAME: f64 = 1e-3;
/// A rotation whose components stray by less than this is still.
const STILL: f32 = 1e-7;

/// Where curves' times lie among the shot's frames.
#[derive(Clone, Copy)]
pub struct Timing {
    /// The frame at a time of 0.
    pub first: f64,
    pub fps: f64,
}

impl Timing {
    pub fn new(crowd: &Crowd, frames: FrameRange) -> Self {
        Self { first: frames.first.into(), fps: crowd.roster().clock.rate.fps() }
    }

    pub fn time(self, frame: f64) -> f32 {
        ((frame - self.first) / self.fps) as f32
    }

    pub fn frame(self, time: f32) -> f64 {
        let frame = self.first + f64::from(time) * self.fps;
        if (frame - frame.round()).abs() < ON_FRAME { frame.round() } else { frame }
    }
}

/// parent_from_node over time.
pub struct Track {
    pub translation: Curve<Vec3>,
    pub rotation: Curve<Quat>,
}

impl Track {
    pub fn at(&self, time: f32) -> Rigid {
        Rigid { rotation: self.rotation.at(time), translation: self.translation.at(time) }
    }

    /// From a place at each time.
    pub fn through(times: &[f32], places: impl Iterator<Item = Rigid>) -> Self {
        let mut last = Quat::IDENTITY;
        let (translations, rotations) =
            places.map(|place| (place.translation, follow(&mut last, place.rotation))).unzip();
        let rotation = Curve::through(times, rotations, |a: Quat, b| a.abs_diff_eq(b, STILL));
        Self { translation: Curve::through(times, translations, |a, b| a == b), rotation }
    }
}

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

/// What an agent looks like.
#[derive(Clone, Copy)]
pub struct Costume<'a> {
    crowd: &'a Crowd,
    id: AgentId,
    level: usize,
    pub body: &'a Body,
}

impl<'a> Costume<'a> {
    pub fn new(crowd: &'a Crowd, agent: Framing) -> Self {
        Self { crowd, id: agent.id, level: agent.level, body: &crowd.member(agent.id).body }
    }

    /// Its parts, as indices into its body's, rising.
    pub fn parts(self) -> Vec<usize> {
        let mut parts: Vec<_> = self.crowd.look_of(self.id).parts().collect();
        parts.sort_unstable();
        parts
    }

    pub fn mesh(self, part: usize) -> SkinnedMesh {
        self.body.parts()[part].skinned(self.level, self.body.morph_names())
    }

    /// For each triangle of a part, whether the others cover it. It is empty if none covers any.
    pub fn hidden(self, part: usize) -> Vec<bool> {
        self.body.parts()[part].hidden(self.level, &self.parts())
    }

    /// What one of a puppet's morphs does to a part, whose [`mesh`](Self::mesh) is given, if anything.
    pub fn shape(self, (part, mesh): (usize, &SkinnedMesh), morph: usize) -> Option<Morph> {
        let shape = match self.body.morph_names().get(morph) {
            Some(name) => {
                let own: Vec<_> = mesh.morphs.iter().filter(|own| own.name == *name).map(|own| (own, 1.0)).collect();
                Morph::sum(name.clone(), &own)
            }
            None => {
                let other = &self.crowd.cast(self.id).members[morph - blend_shape(self.body, 0)].body;
                let shape = self.body.parts()[part].morph_toward(other.counterpart(self.body, part)?, self.level);
                Morph { name: format!("toward_{}", other.name), ..shape }
            }
        };
        (!shape.vertices.is_empty()).then_some(shape)
    }

    /// One of its body's materials, in the colour that it drew.
    pub fn material(self, material: usize) -> Material {
        let own = &self.body.materials[material];
        Material { color: self.crowd.color(self.id, material).unwrap_or(own.color), ..own.clone() }
    }
}

/// A curve's key times, with enough between them that straight lines follow it to within a frame's sampling.
pub fn straight_times<T: Key>(curve: &Curve<T>, timing: Timing, is_straight: bool) -> Vec<f32> {
    let is_straight = is_straight && matches!(curve.interpolation, Interpolation::Linear);
    let mut times = vec![curve.times[0]];
    for pair in curve.times.windows(2) {
        let between = timing.frame(pair[0]).floor() as i64 + 1..timing.frame(pair[1]).ceil() as i64;
        times.extend(between.take_while(|_| !is_straight).map(|frame| timing.time(frame as f64)).chain([pair[1]]));
    }
    times
}

/// Each rotation as three angles in degrees, the outermost first, that are as near as can be to the three before.
pub fn eulers(rotations: impl Iterator<Item = DQuat>, order: EulerRot) -> impl Iterator<Item = DVec3> {
    rotations.scan(DVec3::ZERO, move |last, rotation| {
        let one = DVec3::from(rotation.normalize().to_euler(order)).map(f64::to_degrees);
        let other = DVec3::new(one.x + 180.0, 180.0 - one.y, one.z + 180.0);
        let [one, other] = [one, other].map(|angles| angles + ((*last - angles) / 360.0).round() * 360.0);
        *last = if other.distance_squared(*last) < one.distance_squared(*last) { other } else { one };
        Some(*last)
    })
}
