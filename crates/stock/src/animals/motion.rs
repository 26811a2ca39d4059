//! Turns how an animal bears itself at a moment into the turn of each joint. Legs are solved as seen from the side.

use std::f32::consts::PI;

use glam::{Quat, Vec2, Vec3};
use walla_anim::{JointCurves, JointId, RawClip};
use walla_base::math::{ease_between, soft_positive};

use super::frame::{CHEST, EARS, FORE, Frame, HEAD, HIND, HIPS, JOINTS, NECK, SPINE, TAIL, parent};
use crate::clips::keys::fit;
use crate::spline::{hermite, hump, through};

/// How far a key's curve may stray: in metres, and in radians for what carries a hoof and for the rest.
const SLACK: (f32, f32, f32) = (0.001, 0.002, 0.008);
/// The last share of a stance, in which the heel rises, and how far it has by then. Radians.
const BREAK_OVER: (f32, f32) = (0.22, 0.75);

/// What one foot is doing.
#[derive(Clone, Copy, Default)]
pub struct Footwork {
    /// The share of the stride since it landed.
    pub phase: f32,
    /// The share for which it is down.
    pub duty: f32,
    /// How far the body goes meanwhile.
    pub sweep: f32,
    /// How far the middle of that is ahead of where the foot rests.
    pub ahead: f32,
    pub lift: f32,
}

impl Footwork {
    pub const STILL: Self = Self { phase: 0.0, duty: 1.0, sweep: 0.0, ahead: 0.0, lift: 0.0 };
}

/// An animal at one moment. Angles are radians from rest; a pitch is nose down.
#[derive(Clone, Copy, Default)]
pub struct Bearing {
    /// How far it has come.
    pub gone: f32,
    /// The heights of its shoulders and its hips, from rest.
    pub rise: [f32; 2],
    /// How far its hips are tucked under it.
    pub gather: f32,
    pub neck: f32,
    /// From the neck's.
    pub head: f32,
    /// To the left, over neck and head.
    pub look: f32,
    /// How far each joint of the tail is raised, and swung aside.
    pub tail: [f32; 4],
    pub swish: [f32; 4],
    /// How far each ear is turned back.
    pub ears: [f32; 2],
    /// Left fore, right fore, left hind, right hind.
    pub feet: [Footwork; 4],
}

/// A side view's (z, y), pitched nose down. That swings a hanging bone backward.
fn pitched(bone: Vec2, angle: f32) -> Vec2 {
    let (sin, cos) = libm::sincosf(angle);
    Vec2::new(bone.x * cos + bone.y * sin, bone.y * cos - bone.x * sin)
}

/// The pitch that takes one direction to another.
fn pitch_between(from: Vec2, to: Vec2) -> f32 {
    libm::atan2f(to.perp_dot(from), to.dot(from))
}

/// The pitches of two bones that reach from one point to another, with the hinge behind for 1 and ahead for -1.
fn reach([upper, lower]: [Vec2; 2], way: Vec2, bend: f32) -> [f32; 2] {
    let (a, b) = (upper.length(), lower.length());
    let distance = way.length() - soft_positive(way.length() - 0.985 * (a + b), 0.012);
    let cosine = ((a * a + distance * distance - b * b) / (2.0 * a * distance)).clamp(-1.0, 1.0);
    let hinge = pitched(way.normalize() * a, libm::acosf(cosine) * bend);
    [pitch_between(upper, hinge), pitch_between(lower, way.normalize() * distance - hinge)]
}

/// The end of a leg, beside the body.
struct Foot {
    fetlock: Vec2,
    pastern: f32,
    hoof: f32,
    /// From 0 on the ground to 1 in mid-swing.
    freedom: f32,
}

impl Foot {
    /// `joints` are the pastern's and the hoof's.
    fn new(frame: &Frame, joints: [usize; 2], work: Footwork) -> Self {
        let [fetlock, hoof] = joints.map(|joint| frame.side_on(joint));
        let toe = Vec2::new(hoof.x + frame.toe, 0.0);
        let over_toe = |pastern: f32, tip: f32| pitched(hoof - toe, tip) + pitched(fetlock - hoof, pastern);
        let planted = |along: f32| {
            let tip = BREAK_OVER.1 * ((along - 1.0 + BREAK_OVER.0).max(0.0) / BREAK_OVER.0).powi(2);
            // The fetlock sinks under the load, and straightens as the leg passes behind.
            let load = (0.1 + 0.9 * work.lift) * libm::sinf(PI * along);
            let pastern = if work.sweep > 0.0 { 1.1 * tip + 0.3 * along - 0.1 - load } else { 0.0 };
            let toe = toe + Vec2::X * (work.ahead + work.sweep * (0.5 - along));
            Self { fetlock: toe + over_toe(pastern, tip), pastern, hoof: tip, freedom: 0.0 }
        };
        if work.phase <= work.duty {
            return planted(work.phase / work.duty);
        }
        let (from, to, along) = (planted(1.0), planted(0.0), (work.phase - work.duty) / (1.0 - work.duty));
        // It leaves and lands going backward, as the ground does, though not so fast.
        let back = Vec2::NEG_X * (work.sweep * (1.0 - work.duty) / work.duty).min(2.2);
        let mut fetlock = hermite((from.fetlock, 0.5 * back), (to.fetlock, 0.55 * back), 1.0, along);
        fetlock.y += work.lift
            * through(
                &[(-0.12, -0.5), (0.0, 0.0), (0.3, 0.95), (0.58, 0.9), (0.84, 0.4), (1.0, 0.0), (1.1, -0.25)],
                along,
            );
        let curl = (0.95 + 2.4 * work.lift).min(2.1);
        let curled = |start: f32, most: f32, end: f32| {
            through(
                &[(-0.1, start - 0.5), (0.0, start), (0.28, most), (0.6, 0.5 * most), (0.88, end - 0.25), (1.0, end)],
                along,
            )
        };
        let (pastern, hoof) = (curled(from.pastern, curl + 0.15, to.pastern), curled(from.hoof, curl, 0.0));
        fetlock.y = fetlock.y.max(over_toe(pastern, hoof).y + 0.03 * hump(along));
        Self { fetlock, pastern, hoof, freedom: ease_between(0.0, 0.16, along) * ease_between(1.0, 0.8, along) }
    }
}

/// The pitch of each bone of a fore leg that hangs from `top`. The knee is locked while it bears weight.
fn fore_leg(frame: &Frame, joints: [usize; 6], top: Vec2, work: Footwork) -> [f32; 6] {
    let [blade, arm, forearm, cannon] =
        [0, 1, 2, 3].map(|at| frame.side_on(joints[at + 1]) - frame.side_on(joints[at]));
    let (foot, hanging) = (Foot::new(frame, [joints[4], joints[5]], work), blade + arm + forearm + cannon);
    let way = foot.fetlock - top;
    let swing = pitch_between(hanging, way);
    // The shoulder blade swings with the leg, and drops toward a foot that is far away.
    let scapula = 0.5 * swing + 2.2 * (way.length() - hanging.length()).clamp(-0.03, 0.12);
    let straight = forearm.length() + cannon.length();
    let slack = 0.85 * soft_positive(hanging.length() - way.length() + 0.02, 0.02) * foot.freedom;
    let knee = 2.0 * libm::acosf(((straight - slack) / straight).max(0.42));
    let [upper, lower] = reach([arm, forearm + pitched(cannon, knee)], way - pitched(blade, scapula), 1.0);
    [scapula, upper, lower, lower + knee, foot.pastern, foot.hoof]
}

/// The same for a hind leg. Tendons make its stifle and hock bend together, so thigh and cannon turn as one bone.
fn hind_leg(frame: &Frame, joints: [usize; 5], top: Vec2, work: Footwork) -> [f32; 5] {
    let [thigh, gaskin, cannon] = [0, 1, 2].map(|at| frame.side_on(joints[at + 1]) - frame.side_on(joints[at]));
    let foot = Foot::new(frame, [joints[3], joints[4]], work);
    let [both, middle] = reach([thigh + cannon, gaskin], foot.fetlock - top, -1.0);
    [both, middle, both, foot.pastern, foot.hoof]
}

/// Where the hips are, and each joint's turn from rest in the world.
fn pose(frame: &Frame, bearing: &Bearing) -> (Vec3, [Quat; JOINTS]) {
    let Bearing { rise: [fore, hind], gather, neck, look, .. } = *bearing;
    let (mut pitches, mut yaws) = ([0.0; JOINTS], [0.0; JOINTS]);
    let pitch = (hind - fore) / (frame.at(FORE[0][0]).z - frame.at(HIPS).z);
    for (joint, share) in [HIPS, SPINE[0], SPINE[1], CHEST].into_iter().zip([-1.0, 0.1, 0.4, 0.55]) {
        pitches[joint] = pitch + gather * share;
    }
    for (joint, (down, round)) in NECK.into_iter().zip([(0.72, 0.25), (0.98, 0.55), (1.0, 0.8)]) {
        (pitches[joint], yaws[joint]) = (0.3 * pitch + neck * down, look * round);
    }
    (pitches[HEAD], yaws[HEAD]) = (neck + bearing.head, look);
    TAIL.into_iter().zip(bearing.tail).for_each(|(joint, raised)| pitches[joint] = raised);

    let hips = frame.side_on(HIPS) + Vec2::Y * hind;
    let place = |joint: usize, pitches: &[f32; JOINTS]| {
        let bones = std::iter::successors(Some(joint), |&at| parent(at)).filter_map(|at| Some((at, parent(at)?)));
        bones.fold(hips, |sum, (at, on)| sum + pitched(frame.side_on(at) - frame.side_on(on), pitches[on]))
    };
    for side in 0..2 {
        let fore = fore_leg(frame, FORE[side], place(FORE[side][0], &pitches), bearing.feet[side]);
        let hind = hind_leg(frame, HIND[side], place(HIND[side][0], &pitches), bearing.feet[2 + side]);
        let all = FORE[side].into_iter().zip(fore).chain(HIND[side].into_iter().zip(hind));
        all.for_each(|(joint, pitch)| pitches[joint] = pitch);
    }
    let mut turns = std::array::from_fn(|at| Quat::from_rotation_y(yaws[at]) * Quat::from_rotation_x(pitches[at]));
    TAIL.into_iter().zip(bearing.swish).for_each(|(joint, aside)| turns[joint] *= Quat::from_rotation_z(aside));
    for ((ear, back), side) in EARS.into_iter().zip(bearing.ears).zip([1.0, -1.0]) {
        turns[ear] = turns[HEAD] * Quat::from_rotation_x(-0.5 * back) * Quat::from_rotation_y(back * side);
    }
    (Vec3::new(0.0, hips.y, hips.x + bearing.gone), turns)
}

/// A loop of so many frames, from how the animal bears itself at each share of it.
pub fn keyed(name: &str, frame: &Frame, frames: usize, bearing: impl Fn(f32) -> Bearing) -> RawClip {
    let samples = 4 * frames as i32;
    let lap = bearing(1.0).gone - bearing(0.0).gone;
    let at = |sample: i32| {
        let own = bearing(sample.rem_euclid(samples) as f32 / samples as f32);
        pose(frame, &Bearing { gone: own.gone + lap * sample.div_euclid(samples) as f32, ..own })
    };
    let poses: Vec<_> = (-1..=samples + 1).map(at).collect();
    let curves = |joint: usize| {
        let local =
            |turns: &[Quat; JOINTS]| parent(joint).map_or(turns[joint], |on| turns[on].conjugate() * turns[joint]);
        let rotations: Vec<_> = poses.iter().map(|(_, turns)| local(turns)).collect();
        let slack = if (NECK[0]..FORE[0][0]).contains(&joint) { SLACK.2 } else { SLACK.1 };
        let places: Vec<_> = poses.iter().map(|pose| pose.0).collect();
        JointCurves {
            joint: JointId(joint as u16),
            translation: (joint == HIPS).then(|| fit(&places, |at, value| value.distance(places[at]) / SLACK.0)),
            rotation: Some(fit(&rotations, |at, value| 2.0 * (value - rotations[at]).length() / slack)),
        }
    };
    let joints = (0..JOINTS).map(curves).collect();
    RawClip { name: name.to_owned(), duration: frames as f32 / 24.0, joints, ..RawClip::default() }
}
