//! Ragdolls as the simulation and the editor know them, and the layers that they leave. `dynamics` has the physics.

use glam::{DAffine3, Quat, Vec3};
use walla_anim::{Curve, Detail, Interpolation, JointCurves, JointId, Key, Rigid};
use walla_base::math::ease_between;
use walla_base::{Diagnostic, FrameRate, Keyed, Place, Random, Result, Spread};
use walla_rig::HandShape;

use crate::feet::Stand;
use crate::{
    Agent, AgentId, BODY_PARTS, Beat, Cast, Clock, Effect, LEG_PARTS, Layer, Overlay, Pose, Recipe, body_mask,
};

/// No layer has more samples than this, so that a chunk of the cache holds little that is not its own.
const WINDOW: usize = 120;

/// How an agent is given to physics.
#[derive(Clone, Debug, PartialEq)]
pub struct Ragdoll {
    /// How hard its muscles follow its clips, from 0 to 1.
    pub strength: Keyed<f32>,
    /// How hard it is to knock off its feet, from 0 to 1.
    pub balance: Keyed<f32>,
    /// The parts that have neither, and where each was written.
    pub limp: Vec<(String, Place)>,
    /// The velocity that a blow gives it, in the world.
    pub push: Vec3,
    /// The part or the joint that takes the blow, unless that is the chest.
    pub at: Option<(String, Place)>,
    /// Whether the left hand holds on, and the right.
    pub hold: [bool; 2],
    /// The most that a hand holds, over the body's weight.
    pub grip: Keyed<f32>,
    /// Frames that it lies for once it has come to rest, unless it stays down.
    pub lie: Option<Spread>,
}

impl Ragdoll {
    /// The clip that it gets up with. That begins face down, with the head to the front.
    pub const GET_UP: &str = "get_up";
    /// Physics takes over in this long, and gives way in that. Seconds.
    pub const BLENDS: [f32; 2] = [0.2, 0.5];

    /// One that falls with a little tone in its muscles, and gets up after a second or three.
    pub fn limp(rate: FrameRate) -> Self {
        let ([strength, balance, grip], lie) =
            ([0.15, 0.0, 2.0].map(Keyed::constant), Spread { low: rate.fps(), high: 3.0 * rate.fps() });
        Self { strength, balance, limp: Vec::new(), push: Vec3::ZERO, at: None, hold: [false; 2], grip, lie: Some(lie) }
    }

    /// Fails unless each of a cast's bodies has the parts that it names.
    pub fn check(&self, cast: &Cast) -> Result<()> {
        let is_lacked = |part: &&(String, Place)| cast.members.iter().any(|own| body_mask(own, &part.0).is_empty());
        let Some((part, place)) = self.limp.iter().chain(&self.at).find(is_lacked) else { return Ok(()) };
        let parts: Vec<_> = BODY_PARTS.iter().chain(&LEG_PARTS).filter(|part| **part != "face").collect();
        let error = Diagnostic::error(format!("not every body has a part or a joint called {part:?}"));
        Err(error.at(place.clone()).hint(format!("name a joint, or one of {parts:?}")).into())
    }
}

/// An agent as it becomes a ragdoll.
pub struct Trip<'a> {
    /// Who.
    pub agent: AgentId,
    /// Its entry in the roster.
    pub drawn: &'a Agent,
    /// Its cast.
    pub cast: &'a Cast,
    /// How.
    pub ragdoll: &'a Ragdoll,
    /// The prop that carries it, in whose space its reports and its tumble are.
    pub deck: Option<usize>,
    /// When it is let go again, if it is still on its feet.
    pub until: Option<Beat>,
    /// The root of its draws.
    pub random: Random,
}

/// What a ragdoll is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Plight {
    /// It keeps its feet, and goes where its clips take it.
    Standing,
    /// It falls or lies.
    Down,
    /// It rolls onto its front, at the place and the heading that it will get up from.
    Rolling,
    /// It is a ragdoll no more. If it was rolling, it gets up now.
    Free,
}

/// A ragdoll after a step.
#[derive(Clone, Copy, Debug)]
pub struct Report {
    /// Who.
    pub agent: AgentId,
    /// What it is doing.
    pub plight: Plight,
    /// The floor under its pelvis.
    pub place: Vec3,
    /// The way from its pelvis to its head.
    pub heading: f32,
    /// Of its pelvis.
    pub velocity: Vec3,
}

/// Poses an agent at a beat as its clips have it: its `world_from_agent`, its `joints` and its turns.
pub type Poser<'a> = &'a (dyn Fn(AgentId, f64, &mut Pose) + Sync);

/// A world of ragdolls.
pub trait Physics {
    /// Gives an agent to it at a beat, unless it has that one already. Then it only changes what is asked.
    fn trip(&mut self, trip: Trip, beat: Beat, poser: Poser);

    /// Lets an agent that is on its feet go at a beat, or any agent that has left the shot at once.
    fn release(&mut self, agent: AgentId, beat: Option<Beat>);

    /// Takes every ragdoll from one beat to another, and tells of each.
    fn advance(&mut self, beats: [Beat; 2], poser: Poser) -> Vec<Report>;

    /// All that has happened.
    fn finish(self: Box<Self>) -> Vec<Tumble>;
}

/// Makes a world with no ragdolls in it yet.
pub type Worlds<'a> = &'a (dyn Fn() -> Box<dyn Physics> + Sync);

/// One agent's time as a ragdoll.
#[derive(Clone, Debug, Default)]
pub struct Tumble {
    /// Who.
    pub agent: AgentId,
    /// The joints that it turns, anchors first.
    pub joints: Vec<JointId>,
    /// The beat of each sample, and where the hips' joint is.
    pub hips: Vec<(Beat, Vec3)>,
    /// For each sample, the turn of each of the joints.
    pub turns: Vec<Quat>,
    /// When it begins to give way to the clips.
    pub freed: Option<Beat>,
    /// Until when each hand holds on.
    pub holds: [Option<Beat>; 2],
}

impl Pose {
    /// Each joint's turn from its fit's reference pose, in the agent's space.
    pub fn turns(&self) -> &[Quat] {
        &self.turns
    }
}

impl Cast {
    /// Poses an agent in the space of its stretch, from its root, its spans and its seat alone.
    pub fn rough_pose(&self, agent: &Agent, recipe: &Recipe, (clock, beat): (&Clock, f64), pose: &mut Pose) {
        let (look, Pose { source, footholds, turns, joints, .. }) = (self.look(agent, &[]), &mut *pose);
        let fit = look.fit();
        self.blend_clips(look.member, recipe, (clock, beat), source);
        footholds.clear();
        footholds
            .extend(source.feet.iter().enumerate().map(|(leg, &own)| walla_anim::Foothold::free(fit.foot(leg, own))));
        fit.solve(source, footholds, Detail::Coarse, turns, joints);
        pose.world_from_agent = Stand::new(recipe, (&fit, agent.scale), clock, beat).0.space_from_agent();
    }
}

fn curve<T: Key + PartialEq>(times: &[f32], values: impl Iterator<Item = T>) -> Curve<T> {
    Curve::through(times, values.collect(), |a, b| a == b)
}

impl Tumble {
    /// Adds it to the finished recipe of its agent. If that `was_carried` as it began, the recipe is of what followed,
    /// and the layers bring the root from its carrier to there.
    pub fn lay_over(&self, recipe: &mut Recipe, (cast, agent): (&Cast, &Agent), clock: &Clock, was_carried: bool) {
        let (Some(&(start, _)), Some(&(last, _))) = (self.hips.first(), self.hips.last()) else { return };
        let ([coming, going], seconds) =
            (Ragdoll::BLENDS.map(|it| clock.beats(it)), |beat: Beat| (f64::from(beat) * clock.beat_seconds()) as f32);
        let weight = |beat: Beat| {
            let since = |from: Beat, beats: Beat| ease_between(0.0, beats.max(1) as f32, (beat - from) as f32);
            since(start, coming) * self.freed.map_or(1.0, |freed| 1.0 - since(freed, going))
        };
        for first in (0..self.hips.len() - 1).step_by(WINDOW) {
            let samples = first..self.hips.len().min(first + WINDOW + 1);
            let (from, to) = (self.hips[first].0, self.hips[samples.end - 1].0);
            let times: Vec<_> = self.hips[samples.clone()].iter().map(|own| seconds(own.0)).collect();
            let fading = (from..=to).filter(|&beat| beat == from || (beat - 1..=beat + 1).any(|at| weight(at) < 1.0));
            let (blend_times, values) = fading.map(|beat| (seconds(beat), weight(beat))).unzip();
            let blend = Curve { times: blend_times, values, interpolation: Interpolation::Linear };
            let (roots, joints) = self.curves(samples, &times, recipe, (cast, agent, clock));
            let root = (was_carried && first == 0).then(|| {
                (
                    curve(&times, roots.iter().map(|it| it.translation)),
                    curve(&times, roots.iter().map(|it| it.rotation)),
                )
            });
            let effect = Effect::Keys(Overlay { joints, blend, root, ..Overlay::default() }.into());
            recipe.layers.push(Layer { start: from, end: to, fade: 0, effect });
        }
        for (side, end) in self.holds.into_iter().enumerate().filter_map(|(side, end)| Some((side, end?.min(last)))) {
            let effect = Effect::Hands([0, 1].map(|own| (own == side).then_some(HandShape::Grip)));
            recipe.layers.push(Layer { start, end: end + coming, fade: coming, effect });
        }
    }

    /// The root at some samples, and each joint's parent_from_joint.
    fn curves(
        &self,
        samples: std::ops::Range<usize>,
        times: &[f32],
        recipe: &Recipe,
        (cast, agent, clock): (&Cast, &Agent, &Clock),
    ) -> (Vec<Rigid>, Vec<JointCurves>) {
        let look = cast.look(agent, &[]);
        let (fit, skeleton) = (look.fit(), &look.member.body.skeleton);
        let hips = fit.links.iter().find(|link| link.joint == fit.hips).map_or(Vec3::ZERO, |link| link.offset);
        let (mut turns, mut roots, mut poses) = (vec![Quat::IDENTITY; fit.links.len()], Vec::new(), Vec::new());
        for at in samples {
            let (beat, position) = self.hips[at];
            let space_from_agent: DAffine3 =
                Stand::new(recipe, (&fit, agent.scale), clock, beat.into()).0.space_from_agent();
            let (root, mut pose) = (Rigid::from(space_from_agent), Vec::new());
            for (joint, &turn) in self.joints.iter().zip(&self.turns[at * self.joints.len()..]) {
                turns[joint.index()] = root.rotation.conjugate() * turn;
            }
            let pelvis = root.inverse().point(position) / agent.scale - turns[fit.hips.index()] * hips;
            fit.place_joints(pelvis, Detail::Coarse, &mut turns, &mut pose);
            skeleton.to_local(&mut pose);
            roots.push(root);
            poses.push(pose);
        }
        // Bones keep the lengths that the look gives them, unless their parents are not what carries them.
        let links = fit.links.iter().filter(|link| self.joints.contains(&link.joint));
        let curves = links.map(|link| {
            let (joint, own) = (link.joint, || poses.iter().map(|pose| pose[link.joint.index()]));
            let is_moved = link.anchor.is_none() || link.anchor != skeleton[joint].parent;
            let translation = is_moved.then(|| curve(times, own().map(|it| it.translation)));
            JointCurves { joint, translation, rotation: Some(curve(times, own().map(|it| it.rotation))) }
        });
        (roots, curves.collect())
    }
}
