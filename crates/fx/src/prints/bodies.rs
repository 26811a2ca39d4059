//! Presses the skin of whoever falls, sits, crawls or is keyed into a cover.

use std::sync::OnceLock;

use foldhash::HashMap;
use glam::{IVec2, Vec2, Vec3};
use rayon::prelude::*;
use walla_anim::{ClipId, Detail, JointId, Playhead};
use walla_base::math::plan;
use walla_base::{FrameRange, Interval};
use walla_crowd::{AgentId, Crowd, Deformed, Effect, Member, Pose, Span};

use super::feet::is_astray;
use super::hollows::{CELL, Dab};
use super::{Prints, TOUCH};

/// The level of detail that is pressed in.
const LEVEL: usize = 2;
/// Someone is down once the hips, the head, a knee or a hand is within this share of their height from the ground.
const LOW: f32 = 0.16;
/// A clip is searched for that this often. Seconds.
const SEARCH: f32 = 0.1;
/// So many frames of a recipe are searched for such clips at once. No chunk of a cache is shorter.
const GLANCE: usize = 8;
/// A body whose joints have all moved less than this is not pressed in again. Metres.
const STILL: f32 = 0.004;
/// Skin is pressed in each time that it has gone so many metres, and no more than so many times a frame.
const SWEEP: (f32, f32) = (0.025, 16.0);
/// Skin that moves further than this in a frame was cut to its new place. Metres.
const JUMP: f32 = 2.0;
/// Skin this near to the ground rests on it. Metres.
const RESTING: f32 = 0.008;
/// At this speed it pushes up a whole mound. Metres a second.
const SLIDING: f32 = 0.6;
/// A cell is noted again once it is deeper by so many 255ths.
const DEEPER: u8 = 12;

/// What comes down first, but for the feet.
fn extremities(member: &Member) -> impl Iterator<Item = JointId> {
    let (fit, hands) = (&member.fit, ["left_hand", "right_hand"].map(|role| member.joint(role)));
    let knees = fit.legs.iter().map(|leg| leg.shin);
    knees.chain([fit.hips]).chain(fit.neck.last().copied()).chain(hands.into_iter().flatten())
}

/// For each clip of each cast, whether it goes down. Each is searched when it is first played.
struct LowClips<'a>(&'a Crowd, Vec<Vec<OnceLock<bool>>>);

impl<'a> LowClips<'a> {
    fn new(crowd: &'a Crowd) -> Self {
        Self(crowd, crowd.casts().iter().map(|own| vec![OnceLock::new(); own.1.motion.clips.len()]).collect())
    }

    fn has(&self, cast: usize, clip: ClipId) -> bool {
        *self.1[cast][usize::from(clip.0)].get_or_init(|| {
            let (cast, mut pose) = (&self.0.casts()[cast].1, Pose::default());
            let joints: Vec<_> = extremities(&cast.members[0]).collect();
            (0..=(cast.motion[clip].duration() / SEARCH) as u32).any(|step| {
                cast.stiff_pose(0, Playhead { clip, mirrored: false, seconds: step as f32 * SEARCH }, &mut pose);
                joints.iter().any(|own| pose.joints[own.index()].translation.y < LOW * cast.members[0].height)
            })
        })
    }

    /// Whether an agent's recipe has anything between two frames that its footfalls may not account for.
    fn may_touch(&self, agent: AgentId, frames: [f64; 2]) -> bool {
        let (roster, clock) = (self.0.roster(), self.0.roster().clock);
        let is_low = |span: &Span| self.has(roster.agents[agent.index()].cast.into(), span.clip);
        let [from, to] = frames.map(|frame| clock.beat_of_frame(frame));
        frames.iter().map(|&frame| self.0.recipe(agent, clock.rate.time(frame))).any(|recipe| {
            let mut layers = recipe.layers.iter().filter(|layer| layer.touches(from, to));
            recipe.spans_during(from, to).iter().any(is_low)
                || layers.any(|layer| match &layer.effect {
                    Effect::Keys(overlay) => !overlay.joints.is_empty(),
                    Effect::Play { span, .. } => is_low(span),
                    effect => matches!(effect, Effect::AllFours),
                })
        })
    }
}

/// One agent on its way through one cover.
struct Pressing<'a> {
    prints: &'a Prints,
    crowd: &'a Crowd,
    agent: AgentId,
    pose: Pose,
    triangles: Vec<[u32; 3]>,
    /// Its joints in the world when it was last pressed in.
    joints: Vec<Vec3>,
    /// For each cell that it has pressed, the last of its dabs there.
    deepest: HashMap<IVec2, usize>,
    dabs: Vec<(IVec2, Dab)>,
}

impl Pressing<'_> {
    /// A point of its pose in the world, with its height taken from the ground.
    fn over_ground(&self, point: Vec3) -> Vec3 {
        let point = self.pose.world_from_agent.transform_point3(point.as_dvec3()).as_vec3();
        let floor = self.prints.bed.at(plan(point));
        point.with_y(floor.map(|floor| point.y - floor).filter(|&height| height > -TOUCH).unwrap_or(JUMP))
    }

    /// Whether it is down, or off its footfalls, and has moved since it last was.
    fn presses_anew(&mut self, frame: f64) -> bool {
        let (crowd, agent, time) = (self.crowd, self.agent, self.crowd.roster().clock.rate.time(frame));
        if !crowd.is_present(agent, Interval::at(time)) {
            return false;
        }
        crowd.pose(agent, time, Detail::Coarse, &mut self.pose);
        let member = crowd.member(agent);
        let height = member.height * crowd.roster().agents[agent.index()].scale;
        let at = |joint: JointId| self.over_ground(self.pose.joints[joint.index()].translation);
        let is_low = |joint: JointId| at(joint).y < LOW * height;
        let steps_aside =
            |leg: usize| is_low(member.fit.legs[leg].foot) && is_astray(crowd, (agent, leg), time, &self.pose);
        let touches = self.prints.squares.inside(plan(at(member.fit.hips))) > -height
            && (extremities(member).any(is_low) || (0..member.fit.legs.len()).any(steps_aside));
        if !touches {
            return false;
        }
        let joints: Vec<_> = member.body.skeleton.ids().map(at).collect();
        let rests = !self.joints.is_empty() && joints.iter().zip(&self.joints).all(|(a, b)| a.distance(*b) < STILL);
        if !rests {
            self.joints = joints;
        }
        !rests
    }

    fn skin(&mut self, frame: f64) -> Vec<Vec3> {
        let (time, mut points) = (self.crowd.roster().clock.rate.time(frame), Vec::new());
        self.crowd.deform(self.agent, time, LEVEL, &mut self.pose, Deformed { points: &mut points, normals: None });
        if self.triangles.is_empty() {
            let (look, mut first) = (self.crowd.look_of(self.agent), 0);
            for mesh in look.parts().map(|part| look.member.body.parts()[part].mesh(LEVEL)) {
                self.triangles.extend(mesh.triangles.iter().map(|corners| corners.map(|corner| first + corner)));
                first += mesh.positions.len() as u32;
            }
        }
        points.into_iter().map(|point| self.over_ground(point)).collect()
    }

    /// Presses in the skin on its way from the frame before one to that one. A cell gets one dab at most.
    fn sweep(&mut self, frame: f64, [before, now]: [&[Vec3]; 2]) {
        let (depth, fps) = (self.prints.cover.depth, self.crowd.roster().clock.rate.fps() as f32);
        let begun = self.dabs.len();
        for corners in &self.triangles {
            let [from, to] = [before, now].map(|points| corners.map(|corner| points[corner as usize]));
            let way = (to.iter().sum::<Vec3>() - from.iter().sum::<Vec3>()) / 3.0;
            if from.iter().chain(&to).all(|corner| corner.y > depth + RESTING) || way.length() > JUMP {
                continue;
            }
            let steps = (plan(way).length() / SWEEP.0).ceil().clamp(1.0, SWEEP.1);
            let slide = ((plan(way) * fps / SLIDING).clamp_length_max(1.0) * 127.0).as_i8vec2();
            for share in (1..=steps as u32).map(|step| step as f32 / steps) {
                cover([0, 1, 2].map(|at| from[at].lerp(to[at], share)), |cell, height| {
                    let sunk = (255.0 * (1.0 - (height - RESTING) / depth)) as u8;
                    if sunk < DEEPER {
                        return;
                    }
                    let dab = Dab { frame: (frame - f64::from(1.0 - share)) as f32, sunk, slide };
                    match self.deepest.get(&cell).copied() {
                        Some(at) if at >= begun => {
                            let own = &mut self.dabs[at].1;
                            *own = Dab { frame: own.frame.min(dab.frame), ..if sunk > own.sunk { dab } else { *own } };
                        }
                        Some(at) if sunk - DEEPER < self.dabs[at].1.sunk => {}
                        _ => {
                            self.deepest.insert(cell, self.dabs.len());
                            self.dabs.push((cell, dab));
                        }
                    }
                });
            }
        }
    }
}

/// Tells of each cell whose point is under a triangle, with the triangle's height there.
fn cover(corners: [Vec3; 3], mut tell: impl FnMut(IVec2, f32)) {
    let [a, b, c] = corners.map(|corner| plan(corner) / CELL);
    let (low, high) = (a.min(b).min(c).ceil().as_ivec2(), a.max(b).max(c).floor().as_ivec2());
    let area = (b - a).perp_dot(c - a);
    for cell in (low.y..=high.y).flat_map(|z| (low.x..=high.x).map(move |x| IVec2::new(x, z))) {
        let opposite = |from: Vec2, to: Vec2| (to - from).perp_dot(cell.as_vec2() - from) / area;
        let weights = Vec3::new(opposite(b, c), opposite(c, a), opposite(a, b));
        if weights.is_finite() && weights.min_element() >= 0.0 {
            tell(cell, weights.dot(corners.map(|corner| corner.y).into()));
        }
    }
}

impl Prints {
    /// Adds what a crowd's footfalls do not account for, during some frames. Those have to be loaded, and the one before.
    pub fn bear(&mut self, crowd: &Crowd, frames: FrameRange) {
        let (clips, frames) = (LowClips::new(crowd), frames.iter().map(f64::from).collect::<Vec<_>>());
        let of = |agent: AgentId| {
            let (pose, triangles, joints, deepest, dabs) = Default::default();
            let mut own = Pressing { prints: self, crowd, agent, pose, triangles, joints, deepest, dabs };
            let mut last: Option<(f64, Vec<Vec3>)> = None;
            let likely = frames.chunks(GLANCE).filter(|some| clips.may_touch(agent, [some[0], some[some.len() - 1]]));
            for &frame in likely.flatten() {
                if own.presses_anew(frame) {
                    let kept = last.take().filter(|last| last.0 == frame - 1.0);
                    let (before, now) = (kept.map_or_else(|| own.skin(frame - 1.0), |last| last.1), own.skin(frame));
                    own.sweep(frame, [&before, &now]);
                    last = Some((frame, now));
                }
            }
            own.dabs
        };
        let agents = (0..crowd.agents().len() as u32).into_par_iter();
        let dabs: Vec<_> = agents.map(|agent| of(AgentId(agent))).filter(|own| !own.is_empty()).collect();
        dabs.into_iter().flatten().for_each(|(cell, dab)| self.hollows.add(cell, dab));
    }
}
