//! Look-ats: what is looked at, and how the turn toward it is shared among eyes, head, neck and spine.

use std::f32::consts::PI;

use glam::{DVec3, Quat, Vec2, Vec3};
use serde::{Deserialize, Serialize};
use walla_anim::{Curve, Interpolation, JointId, Rigid};
use walla_base::math::{ease_between, heading_of, plan, soft_positive};
use walla_base::{Diagnostic, Keyed, Place, Random, Result, Spread};
use walla_scene::{Prop, PropPath};

use crate::eyes::saccade_progress;
use crate::{AgentId, Beat, Cast, Clock, Crowd, Effect, Layer, Member, Pose, Recipe, RootSpace, Roster, Track};

/// How far the eyes, the head on the chest, and the chest on the hips turn to a side. Radians.
const MOST_EYES: f32 = 0.45;
const MOST_HEAD: f32 = 1.15;
const MOST_SPINE: f32 = 0.6;
/// The head stops this short where eyes can do the rest. No more, since from afar only the head is seen to look.
const LEFT_TO_EYES: f32 = 0.025;
/// How far the head tilts down and up. Radians.
const MOST_PITCH: [f32; 2] = [0.7, 0.8];
/// A target is let go as it passes from this far round to straight behind, so the head never flips. Radians.
const LETTING_GO: f32 = 2.0;
/// The same as it comes from this near in plan to straight overhead. Metres.
const TOO_NEAR: f32 = 0.35;
/// The head follows a moving target's mean over this long either side of the moment, in this many looks each way.
const STEADYING: (f64, i32) = (0.3, 4);
/// The eyes of an adult are this share of their height over the pelvis.
const EYES_OVER_PELVIS: f32 = 0.41;
/// From the head's joint to between the eyes. Metres, for the standard leg.
const EYES_FROM_HEAD: Vec3 = Vec3::new(0.0, 0.05, 0.0);
/// How long a head takes to come round, and to go back. Seconds.
const TURNING: Spread = Spread { low: 0.55, high: 0.85 };
/// Longer spines and necks than this have only their joints nearest the head turned.
const MOST_PIVOTS: usize = 16;

/// What a layer looks at.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Sight {
    /// One of the roster's tracks.
    Track(u32),
    /// Another agent's face.
    Agent(AgentId),
}

/// What a shot says to look at.
#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    /// A point, such as the camera's.
    Point(Keyed<Vec3>),
    /// The middle of a prop, by its index in the shot, and its path.
    Prop(usize, PropPath),
    /// An agent, by its ID.
    Agent(String),
}

/// A look-at as a cue or an edit directs it.
#[derive(Clone, Debug, PartialEq)]
pub struct Gaze {
    /// What is looked at.
    pub target: Target,
    /// Frames by which each agent is late in turning to it, and in turning away.
    pub delay: Spread,
    /// Where the target was written.
    pub place: Place,
}

impl Gaze {
    /// Finds the target in a roster, or adds a track for it. `props` are all of the shot's.
    pub fn sight(&self, roster: &mut Roster, props: &[Prop]) -> Result<Sight> {
        let track = match &self.target {
            Target::Point(point) => track(roster, |frame| point.at(frame)),
            Target::Prop(index, path) => {
                let middle = props.get(*index).map_or(Vec3::ZERO, |prop| prop.bounds.centre());
                track(roster, |frame| path.position.at(frame) + path.rotation(frame) * middle)
            }
            Target::Agent(id) => {
                let error = Diagnostic::error(format!("there is no {id:?} to look at")).at(self.place.clone());
                let hint = "name \"camera\", a prop, or an agent by an ID such as east_12";
                return roster.find(id).map(Sight::Agent).ok_or_else(|| error.hint(hint).into());
            }
        };
        let index = roster.tracks.iter().position(|other| *other == track).unwrap_or(roster.tracks.len());
        roster.tracks.extend((index == roster.tracks.len()).then_some(track));
        Ok(Sight::Track(index as u32))
    }

    /// A warning if some bodies of a cast cannot look.
    pub fn doubt(&self, cast: &Cast) -> Option<Diagnostic> {
        let warning = cast.lack(|member| member.fit.neck.is_empty(), "no head to turn")?;
        Some(warning.at(self.place.clone()).hint("`walla inspect` lists the parts that were found in a body"))
    }

    /// The layer of an agent who is told to look from one beat until another. `random` is the agent's.
    pub fn layer(&self, target: Sight, clock: &Clock, (from, until): (Beat, Beat), random: Random) -> Layer {
        let random = random.named("look").with(from as u64);
        let late = |draw: u64| (self.delay.draw(random.with(draw)) * f64::from(Clock::FRAME_BEATS)) as Beat;
        let (start, fade) = (from.saturating_add(late(0)), clock.beats(TURNING.draw(random.with(2)) as f32));
        let end = until.saturating_add(late(1)).max(start).saturating_add(fade);
        Layer { start, end, fade, effect: Effect::LookAt { target } }
    }
}

/// A point at each frame and its handles, less the frames between which it rests.
fn track(roster: &Roster, point: impl Fn(f64) -> Vec3) -> Track {
    let (fps, first) = (roster.clock.rate.fps(), roster.clock.first_frame);
    let handle = 2 * fps as i32;
    let moves = |frame: &i32| [-1, 1].iter().any(|side| point((frame + side).into()) != point((*frame).into()));
    let frames = (roster.frames.first - handle..=roster.frames.last + handle).filter(|at| *at == first || moves(at));
    let (times, values) = frames.map(|frame| ((f64::from(frame - first) / fps) as f32, point(frame.into()))).unzip();
    Track {
        name: "look_at".to_owned(),
        position: Curve { times, values, interpolation: Interpolation::Linear },
        rotation: Curve { times: vec![0.0], values: vec![Quat::IDENTITY], interpolation: Interpolation::Step },
    }
}

/// A turn to the left and a tilt upward.
pub(crate) fn angles_of(way: Vec3) -> Vec2 {
    Vec2::new(heading_of(plan(way)), libm::atan2f(way.y, plan(way).length()))
}

fn turned_by(angles: Vec2) -> Quat {
    Quat::from_rotation_y(angles.x) * Quat::from_rotation_x(-angles.y)
}

/// Held between two limits, with rounded corners.
fn limited(angle: f32, [least, most]: [f32; 2]) -> f32 {
    angle - soft_positive(angle - most, 0.25) + soft_positive(least - angle, 0.25)
}

/// The angles toward something, and how firmly it is looked at.
#[derive(Clone, Copy, Default)]
struct Aim {
    /// Multiplied by `weight`, so that aims can be added up.
    angles: Vec2,
    weight: f32,
}

impl Aim {
    fn along(way: Vec3) -> Self {
        let (angles, reach) = (angles_of(way), MOST_EYES + MOST_HEAD + MOST_SPINE);
        let weight = ease_between(PI, LETTING_GO, angles.x.abs()) * ease_between(0.0, TOO_NEAR, plan(way).length());
        Self { angles: angles.with_x(limited(angles.x, [-reach, reach])) * weight, weight }
    }

    fn toward(self, other: Self, share: f32) -> Self {
        Self {
            angles: self.angles.lerp(other.angles, share),
            weight: self.weight + (other.weight - self.weight) * share,
        }
    }
}

/// The last jump of the eyes to a target.
#[derive(Clone, Copy)]
pub(crate) struct Shift {
    /// When its layer began.
    pub start: Beat,
    /// Seconds since then.
    pub since: f32,
    /// How far the target is from where the head would face. Radians.
    pub angle: f32,
}

/// What look-ats leave for the eyes to do.
#[derive(Clone, Copy, Default)]
pub(crate) struct Sighting {
    /// From the way that the head faces: to the left, and up.
    pub angles: Vec2,
    /// How firmly they are on a target.
    pub weight: f32,
    /// That, over the distance to it in metres.
    pub nearness: f32,
    pub shift: Option<Shift>,
}

impl Crowd {
    /// Applies all of a recipe's look-ats to a pose, each blended over those before it.
    pub(crate) fn look(&self, member: &Member, recipe: &Recipe, beat: f64, pose: &mut Pose) -> Sighting {
        let mut looks = recipe.layers_during(beat, beat).filter_map(|layer| {
            let Effect::LookAt { target } = layer.effect else { return None };
            Some((target, layer))
        });
        let (Some(first), Some(head)) = (looks.next(), member.fit.neck.last()) else { return Sighting::default() };
        let (agent_from_world, origin) = (pose.world_from_agent.inverse(), pose.joints[head.index()].translation);
        let way_to = |point: DVec3| agent_from_world.transform_point3(point).as_vec3() - origin;
        let aim_at = |point: DVec3| Aim::along(way_to(point));
        let since = |then: Beat| ((beat - f64::from(then)) * self.roster().clock.beat_seconds()) as f32;
        let (mut steady, mut quick, mut sighting) = (Aim::default(), Aim::default(), Sighting::default());
        for (target, layer) in std::iter::once(first).chain(looks) {
            let way = way_to(self.sighted(target, beat));
            let (now, seen) =
                (Aim::along(way), Aim::along(way - pose.turns[head.index()] * EYES_FROM_HEAD * member.fit.scale));
            let (mut mean, mut total, (seconds, each_way)) = (now, 1.0, STEADYING);
            for look in (-each_way..=each_way).filter(|&look| look != 0 && matches!(target, Sight::Track(_))) {
                let off = f64::from(look) / f64::from(each_way + 1);
                let (share, then) = (1.0 - off.abs() as f32, beat + off * seconds / self.roster().clock.beat_seconds());
                total += share;
                mean = mean.toward(aim_at(self.sighted(target, then)), share / total);
            }
            // The eyes jump there as the head sets off, and back as it starts to return.
            let jumped = |then: Beat| saccade_progress(since(then), now.angles.length().min(MOST_EYES));
            let held = jumped(layer.start) * (1.0 - jumped(layer.end.saturating_sub(layer.fade)));
            (steady, quick) = (steady.toward(mean, layer.weight(beat)), quick.toward(seen, held));
            sighting.nearness += (1.0 / way.length().max(TOO_NEAR) - sighting.nearness) * held;
            sighting.shift = Some(Shift { start: layer.start, since: since(layer.start), angle: now.angles.length() });
        }
        let angles = turn_toward(member, (steady, quick), recipe.down(beat), &mut pose.joints);
        Sighting { angles, weight: quick.weight, nearness: sighting.nearness * quick.weight, ..sighting }
    }

    /// Where a target is in the world. Nobody is posed for it, so two agents can look at each other.
    fn sighted(&self, target: Sight, beat: f64) -> DVec3 {
        let roster = self.roster();
        let agent = match target {
            Sight::Track(track) => {
                return roster.tracks[track as usize].world_from_track(&roster.clock, beat).translation;
            }
            Sight::Agent(agent) => agent,
        };
        let (recipe, member, motion) = (self.recipe_at(agent, beat), self.member(agent), &self.cast(agent).motion);
        let pelvis = |span: &crate::Span| motion[span.clip].pelvis(span.playhead(motion, &roster.clock, beat).seconds);
        let spans = recipe.spans_during(beat, beat);
        let pelvis =
            spans[1..].iter().fold(pelvis(&spans[0]), |so_far, span| so_far.lerp(pelvis(span), span.weight(beat)));
        let eyes =
            (member.fit.pelvis(pelvis).y + EYES_OVER_PELVIS * member.height) * roster.agents[agent.index()].scale;
        let stretch = recipe.stretch(&roster.clock, beat);
        let face = stretch.root(&roster.clock, beat).0 + DVec3::Y * f64::from(eyes);
        match stretch.space {
            RootSpace::World => face,
            RootSpace::Prop(track) => {
                roster.tracks[track as usize].world_from_track(&roster.clock, beat).transform_point3(face)
            }
            RootSpace::Joint(carrier, _) => {
                self.sighted(Sight::Agent(carrier), beat) + DVec3::Y * f64::from(0.4 * eyes)
            }
        }
    }
}

/// Turns the head by the steady aim, and gives the rest of the quick one, for the eyes. Someone who is
/// `down` on all fours keeps their spine still.
fn turn_toward(member: &Member, (steady, quick): (Aim, Aim), down: f32, joints: &mut [Rigid]) -> Vec2 {
    let (skeleton, fit) = (&member.body.skeleton, &member.fit);
    let turn_of = |joint: JointId| {
        let reference = fit.links.iter().find(|link| link.joint == joint).map_or(Quat::IDENTITY, |link| link.reference);
        joints[joint.index()].rotation * reference.conjugate()
    };
    let (neck, head) = (&fit.neck[fit.neck.len().saturating_sub(MOST_PIVOTS / 2)..], fit.neck[fit.neck.len() - 1]);
    // A spine that carries forelegs stays as it is, or they would slide.
    let is_free = fit.legs.len() <= 2 && skeleton.lineage(head).any(|joint| joint == fit.hips);
    let below = || skeleton.lineage(neck[0]).skip(1).take_while(|&joint| is_free && joint != fit.hips);
    let spine = || below().take(MOST_PIVOTS / 2);
    let upright = spine().next().map_or(1.0, |chest| ease_between(0.2, 0.6, (turn_of(chest) * Vec3::Y).y));

    let (upright, supple) = (upright.max(ease_between(0.0, 0.3, down)), f32::from(is_free) * (1.0 - down));
    let (own, weight) = (angles_of(turn_of(head) * Vec3::Z), steady.weight * upright);
    let wanted = steady.angles / steady.weight.max(1e-6);
    let wanted = wanted - (0.15 * wanted).clamp_length_max(LEFT_TO_EYES * f32::from(member.rigging.face.has_eyes()));
    let twist = supple * limited(0.32 * wanted.x, [-MOST_SPINE, MOST_SPINE]);
    let wanted = Vec2::new(
        twist + limited(wanted.x - twist, [-MOST_HEAD, MOST_HEAD]),
        limited(wanted.y, [-MOST_PITCH[0], MOST_PITCH[1]]),
    );
    let facing = own.lerp(wanted, weight);
    let of_spine = turned_by(Vec2::new(twist, supple * 0.15 * wanted.y) * weight);
    let of_spine = if spine().next().is_some() { of_spine } else { Quat::IDENTITY };
    let of_head = turned_by(facing) * turned_by(own).conjugate();
    let gaze = own.lerp(quick.angles / quick.weight.max(1e-6), quick.weight * upright);
    // The eyes turn from a head that may be tilted to a side.
    let of_eyes =
        angles_of((of_head * turn_of(head)).conjugate() * turned_by(gaze) * Vec3::Z).clamp_length_max(MOST_EYES);

    // Each share is a turn in the agent's space, which the joints above then carry on round.
    let share = |whole: Quat, among: usize| Quat::IDENTITY.slerp(whole, 1.0 / among.max(1) as f32);
    let (of_vertebra, of_neck) = (share(of_spine, spine().count()), share(of_spine.conjugate() * of_head, neck.len()));
    let shares = spine().map(|joint| (joint, of_vertebra)).chain(neck.iter().map(|&joint| (joint, of_neck)));
    let mut pivots = [(JointId(0), Quat::IDENTITY); MOST_PIVOTS];
    for (pivot, (joint, turn)) in pivots.iter_mut().zip(shares) {
        let rotation = joints[joint.index()].rotation;
        *pivot = (joint, rotation.conjugate() * turn * rotation);
    }
    skeleton.to_local(joints);
    pivots.into_iter().for_each(|(joint, turn)| joints[joint.index()].rotation *= turn);
    skeleton.to_model(joints);
    of_eyes
}
