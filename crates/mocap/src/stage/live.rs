//! Retargets a stream frame by frame, with nothing known of what comes next.

use glam::{Quat, Vec2, Vec3};
use walla_anim::{Fit, Foothold, Joint, JointId, MotionPose, Rigid, Root, Skeleton};
use walla_base::math::{ease, plan, raised, twist_about_y, wrap_angle};
use walla_base::{Diagnostic, Keyed, Result};
use walla_crowd::{Effect, Mien};
use walla_formats::vmc::{BONES, Frame};
use walla_rig::Channel;

use super::Player;
use super::performance::Stance;
use super::player::profile_of;
use super::spread::Stiffness;
use crate::loops::{placed, undone};
use crate::profile::Profile;
use crate::sync::sync;
use crate::{JointMap, STANDARD_LEG};

/// A foot lands under so many metres and metres a second, for the standard leg, and lifts over these.
const LANDS: (f32, f32) = (0.025, 0.45);
const LIFTS: (f32, f32) = (0.04, 0.9);
/// A planted foot is dragged once it is this many metres or radians from where the stream has it.
const PLAY: (f32, f32) = (0.07, 0.3);
/// A foot is taken hold of, and let go, over this long. Seconds.
const EASING: f32 = 0.1;
/// The floor is the lowest that a foot has been, and creeps up this fast in case that was a glitch. Metres a second.
const CREEP: f32 = 0.03;

/// The skeleton of the bones that a frame has, and which bone each joint is.
pub(super) fn skeleton_of(frame: &Frame) -> Result<(Skeleton, Vec<usize>)> {
    let sent: Vec<_> = (0..BONES.len()).filter(|&bone| frame.bones[bone].is_some()).collect();
    let joint = |&bone: &usize| {
        let parent = std::iter::successors(BONES[bone].parent, |&own| BONES[own].parent)
            .find_map(|own| sent.binary_search(&own).ok());
        let offset = parent.and(frame.bones[bone]).map_or(Vec3::ZERO, |own| own.translation);
        Joint {
            name: BONES[bone].name.clone(),
            parent: parent.map(|at| JointId(at as u16)),
            rest: Rigid::from_translation(offset),
            tip: None,
        }
    };
    let skeleton = Skeleton::new(sent.iter().map(joint).collect())?;
    if sent.first() != Some(&0) || skeleton.joints().iter().all(|joint| joint.rest.translation == Vec3::ZERO) {
        return Err(Diagnostic::error("the stream has no hips, or no lengths for its bones").into());
    }
    Ok((skeleton, sent))
}

/// parent_from_joint for each of those. Only the hips move from their places.
pub(super) fn local_pose(frame: &Frame, (skeleton, sent): (&Skeleton, &[usize])) -> impl Iterator<Item = Rigid> {
    sent.iter().zip(skeleton.joints()).map(|(&bone, joint)| {
        let own = frame.bones[bone].unwrap_or(joint.rest);
        if bone == 0 { frame.root * own } else { Rigid { translation: joint.rest.translation, ..own } }
    })
}

#[derive(Clone, Copy, Default)]
struct Lock {
    /// Where the stream last had the foot.
    last: Option<Vec2>,
    is_planted: bool,
    /// Its footprint, in the player's metres, and how far that was from the foot as it lifted.
    place: Vec2,
    heading: f32,
    slack: Vec2,
    hold: f32,
}

/// One stream on one player.
pub struct Follower {
    skeleton: Skeleton,
    sent: Vec<usize>,
    profile: Profile,
    fit: Fit,
    stiffness: Stiffness,
    floor: Option<f32>,
    locks: [Lock; 2],
    joints: Vec<Rigid>,
    stance: Stance,
}

impl Follower {
    /// For a stream that has sent a whole frame.
    pub fn new(frame: &Frame, player: &Player) -> Result<Self> {
        let (skeleton, sent) = skeleton_of(frame)?;
        let profile = profile_of(&skeleton, JointMap::new())?;
        let clavicles = profile.anatomy.arms.iter().flatten().all(|arm| arm.clavicle.is_none());
        let (fit, stiffness) =
            (sync(&profile, &player.profile), Stiffness { spine: profile.anatomy.spine.len() < 2, clavicles });
        let (floor, locks, joints, stance) = Default::default();
        Ok(Self { skeleton, sent, profile, fit, stiffness, floor, locks, joints, stance })
    }

    /// Whether a frame has the bones that it was made for.
    pub fn suits(&self, frame: &Frame) -> bool {
        let is_same = |(&bone, joint): (&usize, &Joint)| {
            bone == 0 || frame.bones[bone].is_some_and(|own| own.translation.distance(joint.rest.translation) < 0.03)
        };
        frame.bones.iter().flatten().count() == self.sent.len()
            && self.sent.iter().zip(self.skeleton.joints()).all(is_same)
    }

    /// Takes a frame that comes some seconds after the last, and gives each of the player's joints in the world.
    pub fn follow(&mut self, frame: &Frame, seconds: f32, player: &Player) -> &[Rigid] {
        let (profile, seconds) = (&self.profile, seconds.clamp(1e-3, 0.25));
        self.joints.splice(.., local_pose(frame, (&self.skeleton, &self.sent)));
        self.skeleton.to_model(&mut self.joints);
        let turns: Vec<Quat> = self.skeleton.ids().map(|joint| profile.turn(&self.joints, joint)).collect();
        let ankles = [0, 1].map(|leg| profile.anatomy.legs[leg][2].index());
        let mut feet: Vec<_> = (0..2)
            .map(|leg| profile.soles[leg].foot(self.joints[ankles[leg]].translation, turns[ankles[leg]]))
            .collect();
        let lowest = feet[0].clearance.min(feet[1].clearance);
        let floor = *self.floor.insert(self.floor.map_or(lowest, |last| lowest.min(last + CREEP * seconds)));
        feet.iter_mut().for_each(|foot| foot.clearance -= floor);
        let pelvis = profile.anatomy.pelvis(&self.joints) - Vec3::Y * floor;
        let root = Root { position: plan(pelvis), heading: twist_about_y(turns[profile.anatomy.hips.index()]) };
        let (size, scale) = (profile.anatomy.leg_length(&profile.reference) / STANDARD_LEG, self.fit.scale);
        let pose = placed(&MotionPose { turns, pelvis, feet: feet.clone(), morphs: Vec::new() }, undone(root));
        let root = Root { position: root.position * scale, ..root };

        let holds = [0, 1].map(|leg| {
            let (lock, foot) =
                (&mut self.locks[leg], super::footing::in_world(root, self.fit.foot(leg, pose.feet[leg])));
            let speed = lock.last.replace(feet[leg].place).map_or(0.0, |last| last.distance(feet[leg].place) / seconds);
            let (height, pace) = if lock.is_planted { LIFTS } else { LANDS };
            let is_planted = feet[leg].clearance < height * size && speed < pace * size;
            if is_planted && !lock.is_planted {
                (lock.place, lock.heading) = (foot.place + lock.slack * ease(lock.hold), foot.heading);
            }
            (lock.is_planted, lock.hold) =
                (is_planted, (lock.hold + if is_planted { seconds } else { -seconds } / EASING).clamp(0.0, 1.0));
            if is_planted {
                lock.slack = (lock.place - foot.place).clamp_length_max(PLAY.0 * size * scale);
                (lock.place, lock.heading) = (
                    foot.place + lock.slack,
                    foot.heading + wrap_angle(lock.heading - foot.heading).clamp(-PLAY.1, PLAY.1),
                );
            }
            let (hold, place) =
                (ease(lock.hold), if is_planted { lock.place } else { foot.place + lock.slack * ease(lock.hold) });
            Foothold {
                place: raised(place, 0.0),
                clearance: foot.clearance * (1.0 - hold),
                normal: Vec3::Y,
                heading: lock.heading,
                hold,
            }
        });
        self.stance.stand(&self.fit, (root, &pose), &holds);
        if self.stiffness.spine || self.stiffness.clavicles {
            self.stiffness.spread(&player.profile, &mut self.stance);
            self.stance.place(&self.fit);
        }
        &self.stance.joints
    }

    /// Where the player's pelvis is, and what poses it as the last frame that was followed did, with this one's face.
    pub fn effects(&self, frame: &Frame, player: &Player) -> (Vec3, Vec<Effect>) {
        let mut pose = self.stance.joints.clone();
        player.skeleton.to_local(&mut pose);
        let controls =
            frame.face.iter().flat_map(|face| Channel::units().map(|unit| (unit, Keyed::constant(face[unit]))));
        let holds = frame.face.iter().map(|_| (Channel::HOLD_LIDS, Keyed::constant(1.0)));
        let face = Effect::Face(Box::new(Mien::keyed(controls.chain(holds).collect())));
        (self.stance.pelvis, vec![Effect::Keys(Box::new(super::scene::overlay(player, &[0.0], &[pose]))), face])
    }
}
