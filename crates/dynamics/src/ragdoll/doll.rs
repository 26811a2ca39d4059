//! One agent's rigid bodies: how they are built, driven and recorded.

use std::sync::Arc;

use glam::{Quat, Vec3};
use rapier3d::parry::query::distance;
use rapier3d::prelude::{
    ActiveHooks, ColliderBuilder, GenericJointBuilder, ImpulseJointHandle, JointAxesMask, JointAxis, MassProperties,
    PhysicsWorld, Pose as Place, RigidBodyBuilder, RigidBodyHandle, SharedShape,
};
use walla_anim::{Driver, Fit, Rigid};
use walla_crowd::{Beat, Pose, Trip, Tumble, body_mask};

use super::anatomy::{Anatomy, Socket, Solid};

/// Marks a hand's collider, in place of its bone's index.
pub(super) const HAND: usize = 128;
const AXES: [JointAxis; 3] = [JointAxis::AngX, JointAxis::AngY, JointAxis::AngZ];
/// At full strength, a joint springs to its angle at this rate. Radians a second.
const MUSCLE: f32 = 60.0;
/// Even a limp joint resists turning, at this rate. One over seconds.
const SLACK: f32 = 9.0;
/// What is recorded is held this near to its range, whatever a blow has done to the joint. Radians.
const OVERSHOOT: f32 = 0.05;
/// No bone is lighter than this share of the heaviest, which would make its joints soft.
const LIGHTEST: f32 = 0.25;
/// Nor does any turn more easily than if its mass were this far from its axis. With true inertias, the solver left
/// thin bones 30° and more beyond their ranges. Metres.
const GYRATION: f32 = 0.15;
/// The height that lengths here are given for. Metres.
const ADULT: f32 = 1.72;
const FRICTION: f32 = 0.75;

/// Where each bone is asked to be, in the world, and each joint's turn on its bone.
#[derive(Clone, Default)]
pub(super) struct Stance {
    pub bones: Vec<Rigid>,
    pub turns: Vec<Quat>,
}

/// What drives a doll for a while.
#[derive(Clone, Copy)]
pub(super) struct Effort {
    pub strength: f32,
    pub balance: f32,
    /// The most that balance can speed it up by. Metres a second squared.
    pub most: f32,
    /// What holds it up.
    pub support: Vec3,
}

pub(super) struct Doll {
    pub anatomy: Arc<Anatomy>,
    pub bodies: Vec<RigidBodyHandle>,
    /// Beside the bones after the first.
    joints: Vec<(ImpulseJointHandle, Socket)>,
    /// For each bone, a bit for each other bone that it collides with.
    pub touches: Vec<u32>,
    /// A bit for each bone that has no strength.
    pub limp: u32,
    /// Its size over its body's, and over an adult's.
    pub scale: f32,
    pub size: f32,
    pub mass: f32,
    pub tumble: Tumble,
    /// Beside the tumble's joints: each one's bone, and its turn on that.
    riders: Vec<(usize, Quat)>,
}

pub(super) fn place(rigid: Rigid) -> Place {
    Place::from_parts(rigid.translation, rigid.rotation)
}

impl Stance {
    pub fn of(anatomy: &Anatomy, pose: &Pose) -> Self {
        let turn = Rigid::from(pose.world_from_agent).rotation;
        let bone = |bone: &super::anatomy::Bone| Rigid {
            rotation: (turn * pose.turns()[bone.joint.index()]).normalize(),
            translation: pose
                .world_from_agent
                .transform_point3(pose.joints[bone.joint.index()].translation.as_dvec3())
                .as_vec3(),
        };
        let on_bone = |(own, owner): (&Quat, &Option<usize>)| {
            owner.map_or(Quat::IDENTITY, |at| pose.turns()[anatomy.bones[at].joint.index()].conjugate() * own)
        };
        Self {
            bones: anatomy.bones.iter().map(bone).collect(),
            turns: pose.turns().iter().zip(&anatomy.owners).map(on_bone).collect(),
        }
    }

    /// Part of the way to another, joint by joint.
    pub fn toward(&self, other: &Self, shares: impl Fn(usize) -> f32, anatomy: &Anatomy) -> Self {
        let mut bones: Vec<Rigid> = Vec::new();
        for (at, bone) in anatomy.bones.iter().enumerate() {
            let share = shares(at);
            let [a, b] = [self, other]
                .map(|own| if at > 0 { own.bones[bone.parent].inverse() * own.bones[at] } else { own.bones[0] });
            let own = Rigid {
                rotation: a.rotation.slerp(b.rotation, share).normalize(),
                translation: a.translation.lerp(b.translation, share),
            };
            bones.push(bones.get(bone.parent).map_or(own, |&parent| parent * own));
        }
        Self { bones, turns: Vec::new() }
    }

    /// It with its left arm straight along a way from its chest, and its right as the mirror image.
    pub fn with_arms(&self, way: Vec3, anatomy: &Anatomy) -> Self {
        let mut bones = self.bones.clone();
        for (&(forearm, _), side) in anatomy.hands.iter().zip([1.0, -1.0]) {
            let (upper, way) = (anatomy.bones[forearm].parent, way.with_x(way.x * side).normalize());
            let [middle, own] = anatomy.bones[upper].socket.frames;
            let turn = Quat::from_rotation_arc(middle * Vec3::Y, way) * middle * own.conjugate();
            let elbow = Rigid::from_translation(bones[upper].inverse().point(bones[forearm].translation));
            bones[upper].rotation = bones[anatomy.chest].rotation * turn;
            bones[forearm] = bones[upper] * elbow;
        }
        Self { bones, turns: Vec::new() }
    }

    /// It, moved as a whole.
    pub fn moved(&self, new_from_old: Rigid) -> Self {
        Self { bones: self.bones.iter().map(|&bone| new_from_old * bone).collect(), turns: self.turns.clone() }
    }
}

fn shape(solid: Solid, scale: f32) -> (SharedShape, Vec3) {
    match solid {
        Solid::Capsule([a, b], radius) => (SharedShape::capsule(a * scale, b * scale, radius * scale), Vec3::ZERO),
        Solid::Box(middle, half) => {
            let rounding = 0.6 * half.min_element() * scale;
            let core = half * scale - rounding;
            (SharedShape::round_cuboid(core.x, core.y, core.z, rounding), middle * scale)
        }
    }
}

/// The velocity of a bone's joint, and its spin, as it goes from one place to another.
fn motion([from, to]: [Rigid; 2], seconds: f32) -> [Vec3; 2] {
    let turn = to.rotation * from.rotation.conjugate();
    [to.translation - from.translation, if turn.w < 0.0 { -turn } else { turn }.to_scaled_axis()].map(|it| it / seconds)
}

impl Doll {
    /// One that stands as the first stance has it, and is on its way to the second in some seconds. Its colliders are
    /// marked with `number`.
    pub fn new(
        world: &mut PhysicsWorld,
        (trip, anatomy, number): (&Trip, Arc<Anatomy>, usize),
        [now, next]: [&Stance; 2],
        seconds: f32,
    ) -> Self {
        let look = trip.cast.look(trip.drawn, &[]);
        let scale = trip.drawn.scale * look.measure(|body| body.height) / look.member.height;
        let size = scale * look.member.height / ADULT;
        let heaviest = anatomy.bones.iter().map(|bone| bone.solid.mass()).fold(0.0, f32::max);
        let (mut bodies, mut joints, mut shapes, mut mass) = (Vec::new(), Vec::new(), Vec::new(), 0.0);
        for (at, bone) in anatomy.bones.iter().enumerate() {
            let (own, (solid, middle)) = (now.bones[at], shape(bone.solid, scale));
            let weight = bone.solid.mass().max(LIGHTEST * heaviest) * scale.powi(3);
            let mut spread = solid.mass_properties(1.0);
            spread.set_mass(weight, true);
            let inertia = spread.principal_inertia().max(Vec3::splat(weight * (GYRATION * size).powi(2)));
            let spread = MassProperties::with_principal_inertia_frame(
                spread.local_com,
                weight,
                inertia,
                spread.principal_inertia_local_frame,
            );
            let collider = |(solid, middle): (SharedShape, Vec3), mark: usize| {
                let own = ColliderBuilder::new(solid).translation(middle).friction(FRICTION).density(0.0);
                own.user_data(((number + 1) << 8 | mark) as u128).active_hooks(ActiveHooks::FILTER_CONTACT_PAIRS)
            };
            let body =
                RigidBodyBuilder::dynamic().pose(place(own)).angular_damping(0.8).soft_ccd_prediction(0.3 * size);
            let (handle, _) = world.insert(body, collider((solid.clone(), middle), at).mass_properties(spread));
            if let Some(hand) = bone.hand {
                world.colliders.insert_with_parent(collider(shape(hand, scale), HAND), handle, &mut world.bodies);
            }
            let [velocity, spin] = motion([own, next.bones[at]], seconds);
            let lever = own.rotation * (solid.mass_properties(1.0).local_com + middle);
            world.bodies[handle].set_linvel(velocity + spin.cross(lever), true);
            world.bodies[handle].set_angvel(spin, true);
            shapes.push((place(own * Rigid::from_translation(middle)), solid));
            bodies.push(handle);
            mass += weight;
            if at > 0 {
                let (joint, socket) = joint(bone.socket, [now.bones[bone.parent], own]);
                joints.push((world.insert_impulse_joint(bodies[bone.parent], handle, joint), socket));
            }
        }
        // Bones that start in one another would only fight.
        let touches = |a: usize| {
            let is_clear = |b: &usize| {
                let gap = distance(&shapes[a].0, &*shapes[a].1, &shapes[*b].0, &*shapes[*b].1);
                anatomy.bones[a].parent != *b && anatomy.bones[*b].parent != a && gap.is_ok_and(|it| it.distance > 0.0)
            };
            (0..shapes.len().min(32)).filter(is_clear).map(|b| 1 << b).sum()
        };
        let fit: &Fit = &look.member.fit;
        let links = fit.links.iter().filter(|link| {
            let is_driven = !matches!(link.driver, Driver::Follow(_)) && link.coarse.is_none();
            anatomy.owners[link.joint.index()].is_some_and(|at| is_driven || anatomy.bones[at].joint == link.joint)
        });
        let tumble = Tumble { agent: trip.agent, joints: links.map(|link| link.joint).collect(), ..Tumble::default() };
        let rider =
            |joint: &walla_anim::JointId| (anatomy.owners[joint.index()].unwrap_or(0), now.turns[joint.index()]);
        let (touches, riders) = ((0..shapes.len()).map(touches).collect(), tumble.joints.iter().map(rider).collect());
        Self { anatomy, bodies, joints, touches, limp: 0, scale, size, mass, tumble, riders }
    }

    /// A bit for each bone of a part of the body.
    pub fn bones_of(&self, trip: &Trip, part: &str) -> u32 {
        let mask = body_mask(trip.cast.look(trip.drawn, &[]).member, part);
        let within = (0..self.bodies.len().min(32)).filter(|&at| mask.contains(&self.anatomy.bones[at].joint));
        let around = mask.first().and_then(|joint| self.anatomy.owners[joint.index()]);
        within.map(|at| 1 << at).reduce(|a, b| a | b).or(around.map(|at| 1 << (at % 32))).unwrap_or(0)
    }

    pub fn bone(&self, world: &PhysicsWorld, at: usize) -> Rigid {
        let own = world.bodies[self.bodies[at]].position();
        Rigid { rotation: own.rotation, translation: own.translation }
    }

    /// Speeds it up by a velocity on the whole. The bone that is struck takes the most.
    pub fn push(&self, world: &mut PhysicsWorld, velocity: Vec3, struck: usize) {
        let from = self.bone(world, struck).translation;
        let shares: Vec<f32> = (0..self.bodies.len())
            .map(|at| 1.0 / (1.0 + (self.bone(world, at).translation.distance(from) / (0.6 * self.size)).powi(2)))
            .collect();
        let mean: f32 =
            self.bodies.iter().zip(&shares).map(|(&own, share)| world.bodies[own].mass() * share).sum::<f32>()
                / self.mass;
        for (&own, share) in self.bodies.iter().zip(shares).filter(|_| mean > 0.0) {
            let body = &mut world.bodies[own];
            body.set_linvel(body.linvel() + velocity * (share / mean), true);
        }
    }

    /// Sets its muscles toward a stance. Those of the bones in `eased` are slack.
    pub fn tense(&self, world: &mut PhysicsWorld, stance: &Stance, strength: f32, eased: u32) {
        for (at, (handle, socket)) in (1..).zip(&self.joints) {
            let rate = MUSCLE * strength * f32::from((self.limp | eased) >> (at % 32) & 1 == 0);
            let turn = socket.turn([self.anatomy.bones[at].parent, at].map(|own| stance.bones[own].rotation));
            let wanted = Socket::turn_of(Socket::angles(turn).clamp(-socket.range, socket.range));
            let Some(joint) = world.impulse_joints.get_mut(*handle, rate > 0.0) else { continue };
            for (axis, part) in
                AXES.into_iter().zip(wanted.xyz().to_array()).take(if socket.is_hinge() { 1 } else { 3 })
            {
                joint.data.set_motor_position(axis, 2.0 * libm::asinf(part), rate * rate, SLACK + 1.6 * rate);
            }
        }
    }

    /// Holds its bones toward where they are a share of the way between two stances, for one step of some seconds.
    pub fn steady(
        &self,
        world: &mut PhysicsWorld,
        ([from, to], apart): ([&Stance; 2], f32),
        (share, seconds): (f32, f32),
        effort: Effort,
    ) {
        for (at, bone) in self.anatomy.bones.iter().enumerate().filter(|own| self.limp >> (own.0 % 32) & 1 == 0) {
            let ([a, b], now) = ([from.bones[at], to.bones[at]], self.bone(world, at));
            let wanted = Rigid {
                rotation: a.rotation.lerp(b.rotation, share),
                translation: a.translation.lerp(b.translation, share),
            };
            let ([velocity, spin], [offset, turn]) = (motion([a, b], apart), motion([now, wanted], 1.0));
            let (body, rate) =
                (&mut world.bodies[self.bodies[at]], bone.poise.max(3.0 * effort.strength) * effort.balance.sqrt());
            // A spring that is taken at the step's end is stable at any rate.
            let spring = |error: Vec3, lag: Vec3, rate: f32| {
                (error * rate * rate + lag * (1.6 * rate + rate * rate * seconds))
                    / (1.0 + 1.6 * rate * seconds + (rate * seconds).powi(2))
            };
            let pull = spring(offset, velocity - body.velocity_at_point(now.translation), rate);
            let most = effort.most * (bone.poise / 8.0).max(0.6);
            body.set_linvel(body.linvel() + (pull.clamp_length_max(most) + effort.support) * seconds, true);
            let twist = spring(turn, spin - body.angvel(), 2.0 * rate).clamp_length_max(12.0 * most);
            body.set_angvel(body.angvel() + twist * seconds, true);
        }
    }

    /// Turns the joints that are no bones as a stance has them.
    pub fn follow(&mut self, stance: &Stance) {
        for ((bone, turn), joint) in self.riders.iter_mut().zip(&self.tumble.joints) {
            *turn = if self.limp >> (*bone % 32) & 1 == 0 { stance.turns[joint.index()] } else { *turn };
        }
    }

    /// Straightens its wrists and its toes by a share, so that they lie within their bones' solids. Other joints stay,
    /// as bones hang from them.
    pub fn relax(&mut self, share: f32) {
        let tips = self.riders.iter_mut().filter(|own| self.anatomy.bones.iter().all(|bone| bone.parent != own.0));
        tips.filter(|own| own.0 != self.anatomy.head).for_each(|own| own.1 = own.1.lerp(Quat::IDENTITY, share));
    }

    /// How it lies.
    pub fn stance(&self, world: &PhysicsWorld) -> Stance {
        Stance { bones: (0..self.bodies.len()).map(|at| self.bone(world, at)).collect(), turns: Vec::new() }
    }

    /// Adds a sample to its tumble, in a space.
    pub fn record(&mut self, world: &PhysicsWorld, beat: Beat, space_from_world: Rigid) {
        let bones: Vec<Rigid> = (0..self.bodies.len()).map(|at| space_from_world * self.bone(world, at)).collect();
        let mut turns = vec![bones[0].rotation];
        for (at, (_, socket)) in (1..).zip(&self.joints) {
            let (parent, most) = (self.anatomy.bones[at].parent, socket.range + OVERSHOOT);
            let angles = Socket::angles(socket.turn([bones[parent].rotation, bones[at].rotation])).clamp(-most, most);
            turns.push(
                (turns[parent] * socket.frames[0] * Socket::turn_of(angles) * socket.frames[1].conjugate()).normalize(),
            );
        }
        self.tumble.hips.push((beat, bones[0].translation));
        self.tumble.turns.extend(self.riders.iter().map(|&(bone, turn)| turns[bone] * turn));
    }

    /// Adds a copy of its last sample.
    pub fn hold_still(&mut self, beat: Beat) {
        let Tumble { hips, turns, joints, .. } = &mut self.tumble;
        hips.extend(hips.last().map(|last| (beat, last.1)));
        turns.extend_from_within(turns.len() - joints.len()..);
    }
}

/// A joint between a parent and a bone as they lie, and its socket made wide enough for that.
fn joint(mut socket: Socket, [parent, own]: [Rigid; 2]) -> (GenericJointBuilder, Socket) {
    if socket.is_hinge() {
        // What a clip has put off the hinge's axis, such as a forearm's twist, stays as it is.
        let bone = socket.turn([parent.rotation, own.rotation]) * Vec3::Y;
        let bent = Quat::from_rotation_x(libm::atan2f(bone.z, bone.y));
        socket.frames[1] = (own.rotation.conjugate() * parent.rotation * socket.frames[0] * bent).normalize();
    }
    let angles = Socket::angles(socket.turn([parent.rotation, own.rotation])).abs();
    socket.range = socket.range.max(angles * if socket.is_hinge() { Vec3::X } else { Vec3::ONE });
    let locked =
        if socket.is_hinge() { JointAxesMask::LOCKED_REVOLUTE_AXES } else { JointAxesMask::LOCKED_SPHERICAL_AXES };
    let joint = GenericJointBuilder::new(locked)
        .local_frame1(Place::from_parts(parent.inverse().point(own.translation), socket.frames[0]))
        .local_frame2(Place::from_parts(Vec3::ZERO, socket.frames[1]))
        .contacts_enabled(false);
    let ranges = AXES.into_iter().zip(socket.range.to_array()).filter(|own| own.1 > 0.0);
    (ranges.fold(joint, |joint, (axis, range)| joint.limits(axis, [-range, range])), socket)
}
