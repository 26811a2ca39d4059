//! The last of a pose: look-ats, the face and its eyes, the hands, then twist joints and driven morphs.

use glam::{Quat, Vec2, Vec3};
use walla_anim::{Crawl, Detail, Driver, Fit};
use walla_base::Random;
use walla_rig::{Channel, Controls, EYE_REACH, FacePose, HandShape};

use crate::eyes::{Eyes, Fixation, WIDE_SHIFT, lids, saccade_progress, wander};
use crate::gaze::{Sighting, angles_of};
use crate::{AgentId, Clock, Crowd, Effect, Member, Pose, Recipe, Span, mouths};

/// The eyes go to where the head will face this long after their saccade. Seconds.
const LEAD: f32 = 0.3;
/// They hold that against the head's own motion up to this angle, and are then carried along. Radians.
const MOST_HELD: f32 = 0.22;
/// The share of their wandering that is left while they look at something.
const INTENT: f32 = 0.12;
/// How far an expression waxes and wanes, and over how long. Seconds.
const LIFE: (f32, f32) = (0.13, 1.3);
/// Half the distance between an adult's eyes. Metres.
const HALF_SPAN: f32 = 0.0315;
/// The chance of a blink as the eyes go to a target that is far to a side.
const LOOK_BLINK_CHANCE: f32 = 0.6;

impl Recipe {
    /// How far down on all fours its agent is, from 0 to 1.
    pub(crate) fn down(&self, beat: f64) -> f32 {
        let downs =
            self.layers.iter().filter(|layer| matches!(layer.effect, Effect::AllFours) && layer.touches(beat, beat));
        downs.map(|layer| layer.weight(beat)).sum::<f32>().min(1.0)
    }
}

impl Crowd {
    /// Finishes a pose whose limbs are solved, and whose `morphs` has those of its look.
    pub(crate) fn finish_pose(
        &self,
        (agent, fit): (AgentId, &Fit),
        recipe: &Recipe,
        (beat, detail): (f64, Detail),
        pose: &mut Pose,
    ) {
        let member = self.member(agent);
        let (rigging, sighting) = (&member.rigging, self.look(member, recipe, beat, pose));
        if detail == Detail::Coarse {
            return self.key_and_hang((agent, fit), recipe, beat, pose);
        }
        let mut face = FacePose::default();
        if !rigging.face.is_blank() {
            let controls = self.controls_at(agent, recipe, (beat, sighting), pose);
            let toward = self.look_of(agent).toward.map(|(other, share)| (&other.rigging.face, share));
            face = rigging.pose_face(controls, &pose.morphs, toward, &pose.joint_from_rest, &mut pose.joints);
        }
        shape_hands((member, fit), recipe, beat, pose);
        self.key_and_hang((agent, fit), recipe, beat, pose);
        rigging.finish(&face, &mut pose.joints, &mut pose.morphs);
        member.dent((&pose.joints, &pose.joint_from_rest), &mut pose.morphs);
    }

    /// What is loose hangs from the keyed body, and its own keys go on top of that.
    fn key_and_hang(&self, (agent, fit): (AgentId, &Fit), recipe: &Recipe, beat: f64, pose: &mut Pose) {
        let member = self.member(agent);
        self.apply_overlays((member, fit), (recipe, beat), 0..member.own_joints(), pose);
        self.hang(agent, recipe, beat, pose);
        if member.loose_joints > 0 {
            self.apply_overlays((member, fit), (recipe, beat), member.own_joints()..usize::MAX, pose);
        }
    }

    /// The clips' face tracks, plus what is directed, plus what a face does by itself.
    fn controls_at(&self, agent: AgentId, recipe: &Recipe, (beat, sighting): (f64, Sighting), pose: &Pose) -> Controls {
        let (roster, random) = (self.roster(), self.roster().random_of(agent));
        let seconds = beat * roster.clock.beat_seconds();
        let frame = f64::from(roster.clock.first_frame) + beat / f64::from(Clock::FRAME_BEATS);
        let mut controls = Controls::default();
        for layer in recipe.layers_during(beat, beat) {
            if let Effect::Face(mien) = &layer.effect {
                let life = || 1.0 + LIFE.0 * wander(seconds, LIFE.1, random.named("life"));
                mien.blend(frame, layer.weight(beat), life, &mut controls);
            }
        }
        let tracks = pose.source.morphs.iter().take(self.cast(agent).motion.face_channels);
        controls.0.iter_mut().zip(tracks).for_each(|(value, track)| *value += track);
        let [talk, cheer] = [Channel::TALK, Channel::CHEER].map(|motion| controls[motion].min(1.0));
        if talk > 0.0 {
            mouths::talk(seconds, random, talk, &mut controls);
        }
        if cheer > 0.0 {
            mouths::cheer(seconds, random, cheer, &mut controls);
        }
        self.live_eyes(agent, recipe, (beat, sighting), random, &mut controls);
        controls
    }

    fn live_eyes(
        &self,
        agent: AgentId,
        recipe: &Recipe,
        (beat, sighting): (f64, Sighting),
        random: Random,
        controls: &mut Controls,
    ) {
        let (clock, member) = (&self.roster().clock, self.member(agent));
        let eyes = Eyes::at(beat * clock.beat_seconds(), random);
        let [roving, blinking] =
            [Channel::HOLD_GAZE, Channel::HOLD_LIDS].map(|hold| 1.0 - controls[hold].clamp(0.0, 1.0));
        let shift =
            sighting.shift.filter(|shift| random.named("look").with(shift.start as u64).unit() < LOOK_BLINK_CHANCE);
        let with_look =
            shift.map_or(0.0, |shift| lids(shift.since) * (shift.angle / WIDE_SHIFT.0 - 1.0).clamp(0.0, 1.0));
        let blink = eyes.blinks[0].max(eyes.blinks[1] * roving * (1.0 - sighting.weight)).max(with_look) * blinking;
        for lid in [Channel::BLINK, Channel::BLINK.on(1)] {
            controls[lid] += (1.0 - controls[lid].min(1.0)) * blink;
        }
        if !member.rigging.face.has_eyes() {
            return;
        }
        let (spans, free) = (recipe.spans_during(beat, beat), 1.0 - sighting.weight);
        let from_head = self.head_turn(agent, spans, [beat; 2]).conjugate();
        let [last, present] = eyes.fixations.map(|Fixation { since, offset, .. }| {
            let then = beat + f64::from(LEAD - since) / clock.beat_seconds();
            let held = angles_of(from_head * self.head_turn(agent, spans, [beat, then]) * Vec3::Z);
            offset * (INTENT + (1.0 - INTENT) * free)
                + held * free / (1.0 + held.length_squared() / (MOST_HELD * MOST_HELD)).sqrt()
        });
        let own = last.lerp(present, saccade_progress(eyes.fixations[1].since, last.distance(present))) + eyes.noise;
        let Vec2 { x: left, y: up } = sighting.angles + own * roving;
        for (side, out) in [left, -left].into_iter().enumerate() {
            let out = (out - HALF_SPAN * sighting.nearness) / EYE_REACH[0];
            controls[if out > 0.0 { Channel::LOOK_OUT } else { Channel::LOOK_IN }.on(side)] += out.abs();
        }
        controls.add_to_both(Channel::LOOK_UP, up.max(0.0) / EYE_REACH[1]);
        controls.add_to_both(Channel::LOOK_DOWN, (-up).max(0.0) / EYE_REACH[2]);
    }

    /// The turn that the clips of one beat give the head at another. Other spans may be in a chunk that is not loaded.
    fn head_turn(&self, agent: AgentId, spans: &[Span], [now, then]: [f64; 2]) -> Quat {
        let (motion, clock) = (&self.cast(agent).motion, &self.roster().clock);
        let Some(Driver::Copy(head)) = self.member(agent).head_driver else { return Quat::IDENTITY };
        let turn = |span: &Span| motion.turns(span.playhead(motion, clock, then))(head.index());
        spans[1..].iter().fold(turn(&spans[0]), |so_far, span| so_far.lerp(turn(span), span.weight(now)))
    }
}

/// A hand that carries something grips it, whatever else is asked.
fn shape_hands((member, fit): (&Member, &Fit), recipe: &Recipe, beat: f64, pose: &mut Pose) {
    for (side, (hand, arm)) in member.rigging.hands.iter().zip(&fit.arms).enumerate() {
        if arm.carries {
            hand.shape(HandShape::Grip, 1.0, &mut pose.joints);
            continue;
        }
        let flat = Crawl::reaching(recipe.down(beat));
        if flat > 0.0 {
            hand.shape(HandShape::Open, flat, &mut pose.joints);
        }
        for layer in recipe.layers_during(beat, beat) {
            if let Effect::Hands(shapes) = layer.effect {
                shapes[side].into_iter().for_each(|shape| hand.shape(shape, layer.weight(beat), &mut pose.joints));
            }
        }
    }
}
