//! Motion that a body's agents share: whole takes by an offset in time, and otherwise single poses.

use std::collections::BTreeMap;

use walla_anim::{ClipId, Playhead, Rigid};
use walla_base::{FrameRange, Result};
use walla_crowd::{AgentId, Crowd, Span};

use crate::framing::Framing;
use crate::performance::{Performance, sampled_frames};
use crate::pool::{Gauge, Pool, between};
use crate::rigs::{ANIMATION, Rig};
use crate::skel::{pose_samples, pose_values};
use crate::usd::{Attribute, Prim, Reference, Value};

/// The share of an agent's tolerance that its root's keys may use. Its joints have the rest.
pub const ROOT_SHARE: f32 = 0.15;
/// A take's samples in a frame, so that it is still near at an offset between two.
const TAKE_SAMPLES: f64 = 2.0;
/// Seats and shoes make one clip into several motions. So many get a take.
const MOST_TAKES: usize = 6;

/// An agent's performance, ready to be matched.
pub struct Audition {
    pub own: Performance,
    /// For each moment, its joints with the body's own bind pose, and the clip that shows most.
    pub wanted: Vec<(Vec<Rigid>, Playhead)>,
    /// For its joints, in its own space.
    pub tolerance: f32,
}

impl Audition {
    pub fn new(crowd: &Crowd, rig: &Rig, agent: Framing, frames: FrameRange) -> Result<Self> {
        let (own, rate) = (Performance::sample(crowd, agent.id, frames)?, crowd.roster().clock.rate);
        let wanted =
            own.moments.iter().map(|at| (rig.as_modelled(&own, at), crowd.playhead(agent.id, rate.time(at.frame))));
        Ok(Self { wanted: wanted.collect(), tolerance: agent.tolerance * (1.0 - ROOT_SHARE) / own.scale, own })
    }
}

/// Where an agent's joints come from.
#[expect(clippy::large_enum_variant, reason = "there is one for each agent of a batch")]
pub enum Joints {
    Keys([Attribute; 2]),
    Take(Reference),
}

/// A clip as one agent would play it from end to end.
struct Take {
    name: String,
    /// Each parent_from_joint, at even steps from the clip's start to its end.
    poses: Vec<Vec<Rigid>>,
    /// Frames in a step.
    step: f64,
    is_looped: bool,
    /// How many steps its agents reach, which goes round a loop.
    reach: usize,
}

impl Take {
    fn pose(&self, step: usize) -> usize {
        if self.is_looped { step % (self.poses.len() - 1) } else { step.min(self.poses.len() - 1) }
    }
}

/// The takes of one clip, one way round.
#[derive(Default)]
struct Repertoire {
    takes: Vec<Take>,
    /// The frames of those who play only it, and who are still to come.
    frames_left: usize,
}

pub struct Sharing<'a> {
    crowd: &'a Crowd,
    rig: &'a Rig<'a>,
    frames: FrameRange,
    pool: Pool<'a>,
    /// Beside the pool's poses.
    values: Vec<[Value; 2]>,
    repertoires: BTreeMap<(u16, bool), Repertoire>,
}

/// The span that an agent plays throughout an export, if there is just one.
fn only_span(crowd: &Crowd, agent: AgentId, frames: FrameRange) -> Option<Span> {
    let frames = sampled_frames(crowd, agent, frames);
    let [from, to] = [*frames.start(), *frames.end()].map(|frame| crowd.roster().clock.beat_of_frame(frame as f64));
    <[Span; 1]>::try_from(crowd.whole_recipe(agent).spans_during(from, to)).ok().map(|[span]| span)
}

impl<'a> Sharing<'a> {
    /// For a rig's agents.
    pub fn new(crowd: &'a Crowd, rig: &'a Rig<'a>, agents: &[Framing], frames: FrameRange) -> Self {
        let mut repertoires: BTreeMap<_, Repertoire> = BTreeMap::new();
        for agent in agents.iter().filter(|agent| agent.tolerance > 0.0 && !agent.is_instanced) {
            if let Some(span) = only_span(crowd, agent.id, frames) {
                let count = sampled_frames(crowd, agent.id, frames).count();
                repertoires.entry((span.clip.0, span.mirrored)).or_default().frames_left += count;
            }
        }
        let pool = Pool::new(Gauge::new(&rig.body.skeleton, rig.body.joint_bounds()));
        Self { crowd, rig, frames, pool, values: Vec::new(), repertoires }
    }

    fn values(rig: &Rig, local: &[Rigid]) -> [Value; 2] {
        let mut joints = local.to_vec();
        rig.body.skeleton.to_model(&mut joints);
        pose_values(&rig.local_pose(joints)).map(Value::pooled)
    }

    pub fn joints(&mut self, agent: AgentId, audition: &Audition) -> Result<Joints> {
        if let Some(span) = only_span(self.crowd, agent, self.frames)
            && let Some(take) = self.take(agent, span, audition)?
        {
            return Ok(Joints::Take(take));
        }
        let Audition { own, wanted, tolerance } = audition;
        let chosen = self.pool.choose(wanted, *tolerance);
        let new = &self.pool.poses[self.values.len()..];
        self.values.extend(new.iter().map(|local| Self::values(self.rig, local)));
        let key = |at: usize| (own.moments[at].frame, self.values[chosen[at] as usize].clone());
        Ok(Joints::Keys(pose_samples(self.pool.keys(&chosen, wanted, *tolerance).into_iter().map(key))))
    }

    /// A take that fits an agent who plays one span. One is made if enough others may play it to save room.
    fn take(&mut self, agent: AgentId, span: Span, audition: &Audition) -> Result<Option<Reference>> {
        let (crowd, rig, Audition { own, wanted, tolerance }) = (self.crowd, self.rig, audition);
        let (clock, clip) = (&crowd.roster().clock, &crowd.cast(agent).motion[span.clip]);
        let (first, length) = (own.moments[0].frame, f64::from(clip.duration()) * clock.rate.fps());
        let start = span.source_seconds(clock, clock.beat_of_frame(first)) * clock.rate.fps();
        let start = if clip.looped { start.rem_euclid(length) } else { start };
        let (pace, mut scratch) = (f64::from(span.pace()), Vec::new());
        let place = |take: &Take, moment: usize| (start + pace * moment as f64).max(0.0) / take.step;
        let mut fits = |take: &Take| {
            wanted.iter().enumerate().all(|(moment, wanted)| {
                let at = place(take, moment);
                let [from, to] = [0, 1].map(|next| &take.poses[take.pose(at as usize + next)]);
                self.pool.gauge.fits(between(from, to, at.fract() as f32), &wanted.0, *tolerance, &mut scratch)
            })
        };
        let Repertoire { takes, frames_left } = self.repertoires.entry((span.clip.0, span.mirrored)).or_default();
        let (steps, mut found) = ((length * TAKE_SAMPLES).ceil().max(1.0), takes.iter().position(&mut fits));
        let is_worth = *frames_left > (steps as usize).max(wanted.len()) && takes.len() < MOST_TAKES;
        *frames_left = frames_left.saturating_sub(wanted.len());
        if found.is_none() && is_worth {
            let side = if span.mirrored { "_mirrored" } else { "" };
            let name = format!("{}{side}_{}_{}", walla_host::names::identifier(&clip.name), span.clip.0, takes.len());
            let poses = rehearsed((crowd, rig), agent, (span.clip, span.mirrored), (first, steps))?;
            let take = Take { name, poses, step: length / steps, is_looped: clip.looped, reach: 0 };
            found = fits(&take).then_some(takes.len());
            takes.extend(found.map(|_| take));
        }
        Ok(found.map(|at| {
            let take = &mut takes[at];
            take.reach = take.reach.max(place(take, wanted.len() - 1) as usize + 1);
            let path = format!("/World/Takes/{}/{}", rig.name, take.name);
            Reference { offset: first - start / pace, scale: 1.0 / pace, ..Reference::to(path) }
        }))
    }

    /// Its scope for `/World/Takes`, if it has any.
    pub fn takes(&self) -> Option<Prim> {
        let prim = |take: &Take| {
            let values: Vec<_> = take.poses.iter().map(|local| Self::values(self.rig, local)).collect();
            let steps = 0..=if take.is_looped { take.reach } else { take.reach.min(values.len() - 1) };
            let samples = pose_samples(steps.map(|step| (step as f64 * take.step, values[take.pose(step)].clone())));
            Prim::copy_of(format!("{}/{ANIMATION}", self.rig.path()), &take.name).with(samples)
        };
        let takes: Vec<_> = self.repertoires.values().flat_map(|own| &own.takes).map(prim).collect();
        (!takes.is_empty()).then(|| Prim::def("Scope", &self.rig.name).holding(takes))
    }
}

/// Each parent_from_joint of an agent, seated or shod as at a frame, at the ends of so many steps through a clip.
fn rehearsed(
    (crowd, rig): (&Crowd, &Rig),
    agent: AgentId,
    (clip, mirrored): (ClipId, bool),
    (frame, steps): (f64, f64),
) -> Result<Vec<Vec<Rigid>>> {
    let (time, duration) = (crowd.roster().clock.rate.time(frame), crowd.cast(agent).motion[clip].duration());
    let own = Performance::of(crowd, agent, 0..=steps as i64, |step, pose| {
        crowd.rehearse(agent, time, Playhead { clip, mirrored, seconds: duration * (step / steps) as f32 }, pose);
    })?;
    let local = |moment| {
        let mut joints = rig.as_modelled(&own, moment);
        rig.body.skeleton.to_local(&mut joints);
        joints
    };
    Ok(own.moments.iter().map(local).collect())
}
