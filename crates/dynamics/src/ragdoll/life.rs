//! What a ragdoll does from being let go until it is on its feet again: it sways, holds on, falls, lies and rolls over.

use glam::{Quat, Vec3};
use rapier3d::prelude::{
    GenericJointBuilder, ImpulseJointHandle, JointAxesMask, JointAxis, MotorModel, PhysicsWorld, QueryFilter, Ray,
    RigidBodyHandle,
};
use walla_anim::{Playhead, Rigid};
use walla_base::math::{ease_between, heading_of, plan};
use walla_crowd::{Beat, Clock, Plight, Pose, Ragdoll, Report, Trip};
use walla_scene::Weather;

use super::anatomy::Anatomy;
use super::doll::{Doll, Effort, Stance};

/// Someone whose pelvis is this far from where their clips have it has lost their feet. Metres, for an adult.
const TOPPLED: f32 = 0.38;
/// At a balance of 1, the trunk can be sped up by this much. Metres a second squared.
const BALANCE: f32 = 14.0;
/// Under this speed a doll has landed, and under that it lies still. Metres a second.
const SPEEDS: [f32; 2] = [0.9, 0.2];
/// Once it has landed, its strength is gone in this long. Seconds.
const FAINTING: f32 = 0.8;
/// Rolling onto its front takes this long. Seconds.
const ROLLING: f32 = 2.2;
/// Nobody gets up on a floor whose normal has less than this for its upward part.
const LEVEL: f32 = 0.9;
/// A hand reaches this far from its shoulder, takes so many seconds over that, and lets go once it is dragged that far.
const REACH: (f32, f32, f32) = (0.66, 0.8, 0.22);

/// A hand on something.
struct Hold {
    joint: ImpulseJointHandle,
    body: RigidBodyHandle,
    /// In that body's space.
    point: Vec3,
}

pub(super) struct Life {
    pub doll: Doll,
    pub plight: Plight,
    pub deck: Option<usize>,
    ragdoll: Ragdoll,
    /// When its plight began, and when it is let go if it still stands.
    since: Beat,
    pub until: Option<Beat>,
    /// Seconds that it has been slow for, and still for, and that it has to lie for.
    landed: f32,
    still: f32,
    lies: Option<f32>,
    /// How it lies to get up, at the origin, and where in its space it will do so.
    prone: Option<Stance>,
    spot: (Vec3, f32),
    /// How it lay in that space as it began to roll.
    lay: Stance,
    holds: [Option<Hold>; 2],
    /// What it is asked for as a frame begins and as it ends.
    pub stances: [Stance; 2],
    /// Whether it has no bodies any more.
    pub is_removed: bool,
}

/// One frame of a doll's life.
#[derive(Clone, Copy)]
pub(super) struct Frame<'a> {
    pub clock: &'a Clock,
    /// When it ends, and how long it is.
    pub beat: Beat,
    pub seconds: f32,
    /// The doll's space as it begins and as it ends.
    pub spaces: [Rigid; 2],
}

/// The highest floor under a point, and the upward part of its normal.
fn floor(world: &PhysicsWorld, point: Vec3, depth: f32) -> Option<(Vec3, f32)> {
    let (_, hit) =
        world.cast_ray_and_get_normal(&Ray::new(point, Vec3::NEG_Y), depth, true, QueryFilter::exclude_dynamic())?;
    Some((point - Vec3::Y * hit.time_of_impact, hit.normal.y.abs()))
}

/// How someone lies a share of the way through rolling onto their front. Their arms go to their sides, or one would be
/// pinned under them, and then sweep out over the floor.
fn rolled([lay, prone]: [&Stance; 2], share: f32, anatomy: &Anatomy) -> Stance {
    let is_arm = |at: usize| anatomy.hands.iter().any(|hand| at == hand.0 || at == anatomy.bones[hand.0].parent);
    let during = |arms: [f32; 2], rest: [f32; 2]| {
        move |at: usize| {
            if is_arm(at) { ease_between(arms[0], arms[1], share) } else { ease_between(rest[0], rest[1], share) }
        }
    };
    let [down, out] =
        [Vec3::new(0.12, -1.0, -0.05), Vec3::new(1.0, -0.1, -0.1)].map(|way| prone.with_arms(way, anatomy));
    let over = lay.toward(&down, during([0.0, 0.25], [0.1, 0.6]), anatomy);
    over.toward(&out, during([0.52, 0.78], [0.6, 0.7]), anatomy).toward(
        prone,
        during([0.68, 0.93], [0.6, 0.7]),
        anatomy,
    )
}

impl Life {
    pub fn new(doll: Doll, trip: &Trip, stances: [Stance; 2], beat: Beat) -> Self {
        let prone = trip.cast.motion.find(Ragdoll::GET_UP).map(|clip| {
            let (mut recipe, mut pose) = (walla_crowd::Recipe::default(), Pose::default());
            recipe.stand(Playhead { clip, ..Playhead::default() }, 0);
            trip.cast.rough_pose(trip.drawn, &recipe, (&Clock::new(walla_base::FrameRate::FILM, 0), 0.0), &mut pose);
            Stance::of(&doll.anatomy, &pose)
        });
        let (plight, deck, ragdoll) = (Plight::Standing, trip.deck, trip.ragdoll.clone());
        let (until, landed, still, lies, spot, lay, holds, is_removed) = Default::default();
        Self {
            doll,
            plight,
            deck,
            ragdoll,
            since: beat,
            until,
            landed,
            still,
            lies,
            prone,
            spot,
            lay,
            holds,
            stances,
            is_removed,
        }
    }

    /// Takes up what a cue or an edit asks. `anchor` is what a hand holds if nothing is in reach.
    pub fn heed(
        &mut self,
        world: &mut PhysicsWorld,
        trip: &Trip,
        (clock, beat): (&Clock, Beat),
        anchor: RigidBodyHandle,
    ) {
        let (ragdoll, doll) = (trip.ragdoll, &mut self.doll);
        (self.ragdoll, self.until) = (ragdoll.clone(), trip.until);
        self.lies = ragdoll.lie.map(|frames| (frames.draw(trip.random.named("lie")) / clock.rate.fps()) as f32);
        doll.limp = ragdoll.limp.iter().fold(0, |all, part| all | doll.bones_of(trip, &part.0));
        let struck = ragdoll.at.as_ref().map(|part| doll.bones_of(trip, &part.0).trailing_zeros() as usize);
        doll.push(world, ragdoll.push, struck.filter(|&at| at < doll.bodies.len()).unwrap_or(doll.anatomy.chest));
        for side in 0..self.doll.anatomy.hands.len().min(2) {
            match (ragdoll.hold[side], &self.holds[side]) {
                (true, None) => self.take_hold(world, side, anchor),
                (false, Some(_)) => self.let_go(world, side, beat),
                _ => {}
            }
        }
    }

    fn take_hold(&mut self, world: &mut PhysicsWorld, side: usize, anchor: RigidBodyHandle) {
        let ((forearm, palm), doll) = (self.doll.anatomy.hands[side], &mut self.doll);
        let (shoulder, palm) = (doll.bone(world, doll.anatomy.bones[forearm].parent).translation, palm * doll.scale);
        let chest = doll.bone(world, doll.anatomy.chest).rotation;
        let near = shoulder + chest * Vec3::new([0.1, -0.1][side], 0.2, 0.25) * doll.size;
        let found = world.project_point(near, REACH.0 * doll.size, true, QueryFilter::exclude_dynamic());
        let found = found.filter(|own| own.1.point.distance(shoulder) < REACH.0 * doll.size);
        let found = found.and_then(|(collider, own)| Some((world.colliders[collider].parent()?, own.point)));
        let (body, point) = found.unwrap_or((anchor, doll.bone(world, forearm).point(palm)));
        let point = world.bodies[body].position().inverse_transform_point(point);
        let joint = GenericJointBuilder::new(JointAxesMask::empty())
            .local_anchor1(point)
            .local_anchor2(palm)
            .contacts_enabled(false);
        self.holds[side] =
            Some(Hold { joint: world.insert_impulse_joint(body, doll.bodies[forearm], joint), body, point });
        doll.tumble.holds[side] = Some(Beat::MAX);
    }

    fn let_go(&mut self, world: &mut PhysicsWorld, side: usize, beat: Beat) {
        if let Some(hold) = self.holds[side].take() {
            world.remove_impulse_joint(hold.joint);
            self.doll.tumble.holds[side] = Some(beat);
        }
    }

    /// Tightens each hold, or breaks it. Gives a bit for each bone of an arm that holds.
    fn hold_on(&mut self, world: &mut PhysicsWorld, Frame { clock, beat, .. }: Frame) -> u32 {
        let (age, mut arms) = ((f64::from(beat - self.doll.tumble.hips[0].0) * clock.beat_seconds()) as f32, 0);
        let most = self.ragdoll.grip.at(clock.frame_of_beat(beat)).max(0.0) * self.doll.mass * Weather::GRAVITY;
        for side in 0..2 {
            let Some(Hold { joint, body, point }) = self.holds[side] else { continue };
            let (forearm, palm) = self.doll.anatomy.hands[side];
            let gap = self
                .doll
                .bone(world, forearm)
                .point(palm * self.doll.scale)
                .distance(world.bodies[body].position().transform_point(point));
            if most == 0.0
                || age > 1.5 * REACH.1 && gap > REACH.2 * self.doll.size
                || self.lies.is_some_and(|it| self.still > it)
            {
                self.let_go(world, side, beat);
                continue;
            }
            let firm = self.doll.mass * (3.0 + 400.0 * ease_between(0.0, REACH.1, age).powi(3));
            for axis in [JointAxis::LinX, JointAxis::LinY, JointAxis::LinZ] {
                let Some(own) = world.impulse_joints.get_mut(joint, false) else { continue };
                own.data.set_motor_model(axis, MotorModel::ForceBased).set_motor_position(
                    axis,
                    0.0,
                    firm,
                    0.08 * firm + 20.0,
                );
                own.data.set_motor_max_force(axis, most);
            }
            arms |= 1 << forearm | 1 << self.doll.anatomy.bones[forearm].parent;
        }
        arms
    }

    /// Whether what its clips do still matters.
    pub fn needs_clips(&self) -> bool {
        !self.is_removed && self.plight != Plight::Rolling && self.landed < FAINTING
    }

    /// Sets its muscles for a frame, and gives what else drives it.
    pub fn drive(&mut self, world: &mut PhysicsWorld, frame: Frame) -> Effort {
        let (now, age) = (
            frame.clock.frame_of_beat(frame.beat),
            (f64::from(frame.beat - self.since) * frame.clock.beat_seconds()) as f32,
        );
        let [strength, balance] = [&self.ragdoll.strength, &self.ragdoll.balance].map(|it| it.at(now).clamp(0.0, 1.0));
        let support = frame.spaces[1].rotation * Vec3::Y * world.gravity.length();
        let effort = match (self.plight, &self.prone) {
            (Plight::Rolling, Some(prone)) => {
                let spot = Rigid { rotation: Quat::from_rotation_y(self.spot.1), translation: self.spot.0 };
                let (prone, anatomy) = (prone.moved(spot), &self.doll.anatomy);
                let turned = |age: f32| rolled([&self.lay, &prone], age / ROLLING, anatomy);
                self.stances =
                    [0, 1].map(|end| turned(age - frame.seconds * (1 - end) as f32).moved(frame.spaces[end]));
                let share = ease_between(0.0, 0.15 * ROLLING, age);
                Effort { strength: 0.5 * share, balance: share, most: 14.0 * share, support: support * (0.7 * share) }
            }
            (Plight::Down, _) => Effort {
                strength: strength * ease_between(FAINTING, 0.0, self.landed),
                balance: 0.0,
                most: 0.0,
                support,
            },
            _ => Effort {
                strength,
                balance,
                most: BALANCE * balance,
                support: support * ease_between(0.0, 0.2, balance),
            },
        };
        let arms = self.hold_on(world, frame);
        self.doll.tense(world, &self.stances[1], effort.strength, arms);
        match self.plight {
            Plight::Standing | Plight::Free => self.doll.follow(&self.stances[1]),
            Plight::Down | Plight::Rolling => self.doll.relax((5.0 * frame.seconds).min(1.0)),
        }
        if self.plight == Plight::Standing && balance == 0.0 {
            (self.plight, self.since) = (Plight::Down, frame.beat);
        }
        effort
    }

    /// Records the frame that has just been stepped, and moves on to whatever plight is due.
    pub fn review(&mut self, world: &mut PhysicsWorld, frame: Frame) -> Report {
        let (space, beat, agent) = (frame.spaces[1].inverse(), frame.beat, self.doll.tumble.agent);
        let before = self.doll.tumble.hips[self.doll.tumble.hips.len() - 1].1;
        let is_gone =
            |own: Rigid| !own.translation.is_finite() || !own.rotation.is_finite() || own.translation.y < -20_000.0;
        if self.is_removed || (0..self.doll.bodies.len()).any(|at| is_gone(self.doll.bone(world, at))) {
            self.remove(world, beat);
            self.doll.hold_still(beat);
            return Report {
                agent,
                plight: self.plight,
                place: self.spot.0,
                heading: self.spot.1,
                velocity: Vec3::ZERO,
            };
        }
        self.doll.record(world, beat, space);
        let (size, [pelvis, head]) =
            (self.doll.size, [0, self.doll.anatomy.head].map(|at| self.doll.bone(world, at).translation));
        let velocity = (space.point(pelvis) - before) / frame.seconds;
        let under = floor(world, pelvis, 50.0);
        if self.plight != Plight::Rolling {
            let way = plan(space.rotation * (head - pelvis));
            let heading = if way.length() > 0.2 * size {
                heading_of(way)
            } else {
                heading_of(plan(space.rotation * (self.doll.bone(world, 0).rotation * Vec3::Z)))
            };
            self.spot = (space.point(under.map_or(pelvis, |own| own.0)), heading);
        }
        let age = (f64::from(beat - self.since) * frame.clock.beat_seconds()) as f32;
        let next = match self.plight {
            Plight::Standing if pelvis.distance(self.stances[1].bones[0].translation) > TOPPLED * size => Plight::Down,
            Plight::Standing if self.until.is_some_and(|until| beat >= until) => Plight::Free,
            Plight::Down => {
                let is_slow = |limit: f32| age > 0.5 && velocity.length() < limit * size;
                self.landed += frame.seconds * f32::from(is_slow(SPEEDS[0]) || self.landed > 0.5 * FAINTING);
                self.still = if is_slow(SPEEDS[1]) { self.still + frame.seconds } else { 0.0 };
                let has_floor = under.is_some_and(|(point, up)| up > LEVEL && pelvis.y - point.y < 0.75 * size);
                let can_rise = self.prone.is_some() && has_floor && (frame.spaces[1].rotation * Vec3::Y).y > LEVEL;
                let is_due =
                    self.lies.is_some_and(|lies| self.still > lies.max(0.3)) && self.holds.iter().all(Option::is_none);
                if can_rise && is_due { Plight::Rolling } else { Plight::Down }
            }
            Plight::Rolling if age > ROLLING => Plight::Free,
            same => same,
        };
        if next != self.plight {
            if next == Plight::Free {
                self.doll.tumble.freed = Some(beat);
                (0..2).for_each(|side| self.let_go(world, side, beat));
            }
            if next == Plight::Rolling {
                self.lay = self.doll.stance(world).moved(space);
            }
            if self.plight == Plight::Rolling {
                self.remove(world, beat);
            }
            (self.plight, self.since) = (next, beat);
        }
        Report { agent, plight: self.plight, place: self.spot.0, heading: self.spot.1, velocity }
    }

    /// Takes its bodies out of the world. It holds its last pose.
    pub fn remove(&mut self, world: &mut PhysicsWorld, beat: Beat) {
        if !std::mem::replace(&mut self.is_removed, true) {
            (0..2).for_each(|side| self.let_go(world, side, beat));
            self.doll.bodies.iter().for_each(|&body| drop(world.remove_body(body)));
        }
    }

    /// Whether its clips have taken over again by a beat.
    pub fn is_over(&self, clock: &Clock, beat: Beat) -> bool {
        self.doll.tumble.freed.is_some_and(|freed| beat >= freed + clock.beats(Ragdoll::BLENDS[1]))
    }
}
