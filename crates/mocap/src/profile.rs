//! A skeleton in the reference pose that all retargeting goes through.
//!
//! The person stands on y = 0 and faces +Z. Legs hang straight down with their knees hinged about +X, feet are flat
//! and point ahead, arms and fingers lie along X with the palms down and the elbows hinged to bend forward. The trunk
//! and the clavicles are as the base pose has them.

use glam::{Quat, Vec3};
use walla_anim::{JointId, Rigid, Skeleton, Sole};
use walla_base::math::{heading_of, plan};
use walla_rig::Character;

use crate::anatomy::{Arm, Limb};
use crate::names::Name;
use crate::survey::skin_of;
use crate::{Anatomy, Survey};

/// A limb that is bent less than this, as a sine, does not show where its hinge is.
const CLEAR_BEND: f32 = 0.25;

/// The way each arm points, and the axis of its elbow.
pub(crate) const ARM_AXES: [(Vec3, Vec3); 2] = [(Vec3::X, Vec3::NEG_Y), (Vec3::NEG_X, Vec3::Y)];
/// The same for a leg.
pub(crate) const LEG_AXES: (Vec3, Vec3) = (Vec3::NEG_Y, Vec3::X);

/// A skeleton, understood.
#[derive(Clone, Debug)]
pub(crate) struct Profile {
    pub anatomy: Anatomy,
    pub names: Vec<Name>,
    /// Each joint with the one that carries it, carriers first.
    pub order: Vec<(JointId, Option<JointId>)>,
    /// model_from_joint in the reference pose.
    pub reference: Vec<Rigid>,
    pub soles: [Sole; 2],
}

impl Profile {
    /// The profile of a surveyed character, with its lengths multiplied by `scale`.
    pub fn new(character: &Character, survey: &Survey, scale: f32) -> Self {
        let (skeleton, anatomy) = (&character.skeleton, &survey.anatomy);
        let upright = |point: Vec3| survey.upright_from_base * point * scale;
        let stood = |joint: &Rigid| Rigid {
            rotation: survey.upright_from_base * joint.rotation,
            translation: upright(joint.translation),
        };
        let base: Vec<_> = survey.base.iter().map(stood).collect();
        let order = carrying_order(skeleton, anatomy, &base);

        let mut aligner = Aligner { skeleton, base: &base, turns: vec![None; base.len()] };
        let soles = [0, 1].map(|side| {
            let (leg, toe) = (anatomy.legs[side], anatomy.toes[side]);
            let skin: Vec<_> = skin_of(character, &[leg[2]]).map(|point| upright(point) - aligner.at(leg[2])).collect();
            aligner.align_limb(leg, LEG_AXES);
            aligner.align_foot(leg[2], toe, &skin, survey.leg * scale)
        });
        anatomy.arms.iter().flatten().zip(ARM_AXES).for_each(|(arm, axes)| aligner.align_arm(arm, axes));

        let (mut turns, mut reference) = (vec![Quat::IDENTITY; base.len()], base.clone());
        for &(joint, anchor) in &order {
            let (at, carried) = (joint.index(), anchor.map_or(Quat::IDENTITY, |anchor| turns[anchor.index()]));
            turns[at] = aligner.turns[at].unwrap_or(carried);
            reference[at].rotation = (turns[at] * base[at].rotation).normalize();
            if let Some(anchor) = anchor {
                let offset = carried * (aligner.at(joint) - aligner.at(anchor));
                reference[at].translation = reference[anchor.index()].translation + offset;
            }
        }
        let names = skeleton.joints().iter().map(|joint| Name::new(&joint.name)).collect();
        Self { anatomy: anatomy.clone(), names, order, reference, soles }
    }

    /// Where a joint is.
    pub fn at(&self, joint: JointId) -> Vec3 {
        self.reference[joint.index()].translation
    }

    /// How far each joint of a pose has turned from the reference.
    pub fn turn(&self, pose: &[Rigid], joint: JointId) -> Quat {
        (pose[joint.index()].rotation * self.reference[joint.index()].rotation.conjugate()).normalize()
    }

    /// The mean height of the ankles.
    pub fn ankle_height(&self) -> f32 {
        self.soles[0].ankle_height.midpoint(self.soles[1].ankle_height)
    }

    /// For each joint, its twin on the other side, or itself.
    pub fn twins(&self) -> Vec<JointId> {
        crate::authored::twins(&self.anatomy.roles(), &self.names)
    }
}

/// Joints are carried by their parents, but for what a rig hangs elsewhere: legs follow the hips, and feet the shins.
fn carrying_order(skeleton: &Skeleton, anatomy: &Anatomy, base: &[Rigid]) -> Vec<(JointId, Option<JointId>)> {
    let hips = anatomy.hips;
    let mut anchors: Vec<_> = skeleton.joints().iter().map(|joint| joint.parent).collect();
    let near = 0.5 * anatomy.leg_length(base);
    for above in skeleton.lineage(hips) {
        let rides = above != hips && base[above.index()].translation.distance(anatomy.pelvis(base)) < near;
        anchors[above.index()] = rides.then_some(hips);
    }
    for [top, hinge, end] in anatomy.limbs() {
        (anchors[hinge.index()], anchors[end.index()]) = (Some(top), Some(hinge));
    }
    for first in anatomy.legs.iter().map(|leg| &leg[0]).chain(anatomy.spine.first()) {
        anchors[first.index()] = Some(hips);
    }
    // A map can tie anchors in a ring, which this bound cuts.
    let depth =
        |joint: JointId| std::iter::successors(Some(joint), |at| anchors[at.index()]).take(anchors.len()).count();
    let mut order: Vec<_> = skeleton.ids().map(|joint| (joint, anchors[joint.index()])).collect();
    order.sort_by_cached_key(|&(joint, _)| depth(joint));
    order
}

/// The turn about `axis` that brings `from` nearest to `to`.
pub(crate) fn twist_between(from: Vec3, to: Vec3, axis: Vec3) -> Quat {
    let (from, to) = (from.reject_from_normalized(axis), to.reject_from_normalized(axis));
    Quat::from_axis_angle(axis, libm::atan2f(from.cross(to).dot(axis), from.dot(to)))
}

/// Finds the turn that takes each bone from the base pose to the reference.
struct Aligner<'a> {
    skeleton: &'a Skeleton,
    base: &'a [Rigid],
    /// None for a joint that turns with its carrier.
    turns: Vec<Option<Quat>>,
}

impl Aligner<'_> {
    fn at(&self, joint: JointId) -> Vec3 {
        self.base[joint.index()].translation
    }

    /// Turns `joint` as its carrier turned, and then the shortest way that points `bone` along `wanted`.
    fn aim(&mut self, joint: JointId, carried: Quat, bone: Vec3, wanted: Vec3) -> Quat {
        let turn = Quat::from_rotation_arc((carried * bone).normalize_or(wanted), wanted) * carried;
        *self.turns[joint.index()].insert(turn)
    }

    /// Gives the turn of the lower bone.
    fn align_limb(&mut self, [top, hinge, end]: Limb, (wanted, axis): (Vec3, Vec3)) -> Quat {
        let (upper, lower) = (self.at(hinge) - self.at(top), self.at(end) - self.at(hinge));
        let mut turn = self.aim(top, Quat::IDENTITY, upper, wanted);
        let bend = turn * upper.normalize().cross(lower.normalize());
        if bend.length() > CLEAR_BEND && bend.dot(axis) > 0.0 {
            turn = self.aim(top, twist_between(bend, axis, wanted) * turn, upper, wanted);
        }
        self.aim(hinge, turn, lower, wanted)
    }

    fn align_arm(&mut self, arm: &Arm, axes: (Vec3, Vec3)) {
        let (hand, mut turn) = (arm.limb[2], self.align_limb(arm.limb, axes));
        let knuckles: Vec<_> = arm.fingers[1..].iter().filter_map(|finger| Some(self.at(*finger.first()?))).collect();
        if let [index, .., little] = knuckles[..] {
            let bone = knuckles.iter().sum::<Vec3>() / knuckles.len() as f32 - self.at(hand);
            turn = self.aim(hand, turn, bone, axes.0);
            turn = self.aim(hand, twist_between(turn * (index - little), Vec3::Z, axes.0) * turn, bone, axes.0);
        }
        for finger in &arm.fingers[1..] {
            finger
                .windows(2)
                .fold(turn, |turn, pair| self.aim(pair[0], turn, self.at(pair[1]) - self.at(pair[0]), axes.0));
        }
    }

    /// Points a foot ahead, and measures it. `skin` is its vertices from the ankle, if it has any.
    fn align_foot(&mut self, foot: JointId, toe: Option<JointId>, skin: &[Vec3], leg: f32) -> Sole {
        let middle = skin.iter().sum::<Vec3>() / skin.len().max(1) as f32;
        let tip =
            self.skeleton[foot].tip.map(|tip| self.base[foot.index()].rotation * tip.normalize_or_zero() * 0.17 * leg);
        let toe = toe.map(|toe| self.at(toe) - self.at(foot));
        let ahead = plan(toe.or(tip).unwrap_or(middle));
        let turn = Quat::from_rotation_y(if ahead.y > ahead.x.abs() { -heading_of(ahead) } else { 0.0 });
        self.turns[foot.index()] = Some(turn);

        let lowest = skin.iter().map(|point| point.y).reduce(f32::min);
        let under_toe = toe.or(tip).map_or(-0.09 * leg, |toe| (toe.y - 0.025 * leg).min(-0.05 * leg));
        let ground = lowest.unwrap_or(under_toe);
        let tread = skin.iter().filter(|point| point.y < ground + 0.015 * leg).map(|&point| (turn * point).z);
        let (back, front) = (tread.clone().reduce(f32::min), tread.reduce(f32::max));
        Sole {
            ankle_height: -ground,
            heel: Vec3::new(0.0, ground, back.unwrap_or(-0.055 * leg).min(0.0)),
            ball: toe.map_or(Vec3::new(0.0, ground, front.unwrap_or(0.17 * leg)), |toe| turn * toe),
        }
    }
}
