//! An animal's leg: any number of bones, which keep the shape that their clip gave them as they reach for the ground.

use glam::{Quat, Vec2, Vec3};
use serde::{Deserialize, Serialize};
use walla_base::math::soft_positive;

use crate::{Foothold, JointId, Rigid, Sole};

/// A planted hoof lies flat until its clip has tipped it this far, and then breaks over its toe. Radians.
const BREAK_OVER: f32 = 0.3;
/// A hoof that is lifted higher than its clip has it curls by this many radians for each length of its leg, and at most.
const CURL: (f32, f32) = (16.0, 1.0);
/// How far a leg's zigzag is flattened, and the steps in which it is folded, as factors of each bone's angle to the whole.
const STRAIGHTEST: f32 = 0.2;
const FOLDS: [f32; 7] = [1.1, 1.25, 1.5, 1.85, 2.3, 3.0, 4.0];
/// A shoulder blade slides over the ribs. This is how far the top of a leg does, as a share of the leg's length.
const SLIDE: f32 = 0.07;
/// Halvings in the search for a fold. A straight line through what is left is near enough.
const HALVINGS: usize = 6;

/// The chain of one leg.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Limb {
    /// From the top of the leg to the foot: at least three, and at most [`Limb::MOST_BONES`] and one.
    pub joints: Vec<JointId>,
    /// Every joint that goes with the leg, and the index in `joints` of the one that carries it.
    pub carried: Vec<(JointId, usize)>,
    /// What its joints hinge about, at rest.
    pub axis: Vec3,
    /// For each bone, the way that it leaves the line of the leg as the leg is lifted: the tangent of half its angle.
    pub folds: Vec<f32>,
    /// Where its foot rests, in plan.
    pub home: Vec2,
    /// How far that is from where scaling alone would put the source's foot.
    pub shift: Vec2,
}

/// A leg as it is posed, in the plane of its hinges.
struct Zigzag {
    axis: Vec3,
    /// Each bone's length in that plane, and the tangent of half its angle to the line from the top to the foot.
    bones: [(f32, f32); Limb::MOST_BONES],
    folds: [f32; Limb::MOST_BONES],
    count: usize,
}

impl Zigzag {
    /// Scaling half-angle tangents moves every bone the same way, toward the line or off it, with no trigonometry.
    #[inline]
    fn folded(&self, bone: usize, factor: f32) -> f32 {
        self.bones[bone].1 * factor + (factor - 1.0).max(0.0) * self.folds[bone]
    }

    fn reach(&self, factor: f32) -> f32 {
        let bone = |at: usize| {
            let half = self.folded(at, factor);
            Vec2::new(1.0 - half * half, 2.0 * half) * (self.bones[at].0 / (1.0 + half * half))
        };
        (0..self.count).map(bone).sum::<Vec2>().length()
    }

    /// The factor that gives a reach, or the nearest that there is.
    fn factor_for(&self, wanted: f32, own: f32) -> f32 {
        let end = |factor: f32| (factor, self.reach(factor));
        let (mut long, mut short) = (if wanted > own { end(STRAIGHTEST) } else { (1.0, own) }, (1.0, own));
        // A leg that is folded too far opens out again the other way, so the search stops where it is shortest.
        for next in FOLDS.into_iter().map(end) {
            if short.1 <= wanted || next.1 >= short.1 {
                break;
            }
            (long, short) = (short, next);
        }
        for _ in 0..HALVINGS {
            let middle = end(long.0.midpoint(short.0));
            *(if middle.1 > wanted { &mut long } else { &mut short }) = middle;
        }
        long.0 + (short.0 - long.0) * ((long.1 - wanted) / (long.1 - short.1).max(1e-7)).clamp(0.0, 1.0)
    }
}

/// Where a foot's joint has to be, and its turn.
#[derive(Clone, Copy, Default)]
pub(crate) struct LaidHoof {
    ankle: Vec3,
    turn: Quat,
    hold: f32,
}

impl LaidHoof {
    /// Lays a foot that its clip turns by `turn`. `lift` is how far it is over its clip's, in lengths of the leg.
    pub fn new(sole: &Sole, turn: Quat, hold: &Foothold, lift: f32) -> Self {
        let ahead = turn * Vec3::Z;
        let pitch = soft_positive(libm::atan2f(-ahead.y, ahead.z) - BREAK_OVER, 0.1);
        let footprint = Quat::from_rotation_y(hold.heading * hold.hold);
        let curled = Quat::from_rotation_x((CURL.0 * lift).clamp(0.0, CURL.1)) * turn;
        let turn = footprint * curled.lerp(Quat::from_rotation_x(pitch), hold.hold);
        let slope = Quat::from_rotation_arc(Vec3::Y, hold.normal);
        let ankle = hold.place + Vec3::Y * hold.clearance + slope * sole.ankle(turn, footprint);
        Self { ankle, turn: slope * turn, hold: hold.hold }
    }
}

impl Limb {
    /// The most bones that are bent in one leg.
    pub const MOST_BONES: usize = 8;

    fn bone(&self, at: usize, joints: &[Rigid]) -> Vec3 {
        joints[self.joints[at + 1].index()].translation - joints[self.joints[at].index()].translation
    }

    fn ends(&self, joints: &[Rigid]) -> [Vec3; 2] {
        [0, self.joints.len() - 1].map(|at| joints[self.joints[at].index()].translation)
    }

    /// A leg that bears weight gives at the angles that it has, and one that is lifted folds as its clips do.
    fn zigzag(&self, joints: &[Rigid], turns: &[Quat], hold: f32) -> Zigzag {
        let [top, foot] = self.ends(joints);
        let down = (foot - top).normalize_or(Vec3::NEG_Y);
        let axis = turns[self.joints[0].index()] * self.axis;
        let axis = axis.reject_from_normalized(down).normalize_or(down.any_orthonormal_vector());
        let (count, across) = (self.joints.len() - 1, axis.cross(down));
        let mut zigzag = Zigzag { axis, bones: Default::default(), folds: Default::default(), count };
        for at in 0..count {
            let bone = self.bone(at, joints);
            let flat = Vec2::new(bone.dot(down), bone.dot(across));
            zigzag.bones[at] = (flat.length(), flat.y / (flat.length() + flat.x).max(1e-6));
            zigzag.folds[at] = self.folds[at] * (1.5 - 1.25 * hold);
        }
        zigzag
    }

    /// For each bone of a posed leg, the tangent of half its angle to the line of the leg.
    pub fn angles(&self, joints: &[Rigid], turns: &[Quat]) -> Vec<f32> {
        let zigzag = self.zigzag(joints, turns, 0.0);
        zigzag.bones[..zigzag.count].iter().map(|bone| bone.1).collect()
    }

    /// How far the body has to come down for the leg to reach, using `effort` of all that it can stretch and slide.
    pub(crate) fn shortfall(&self, hoof: &LaidHoof, effort: f32, joints: &[Rigid], turns: &[Quat]) -> f32 {
        let [top, foot] = self.ends(joints);
        let (own, full) = (top.distance(foot), self.zigzag(joints, turns, 1.0).reach(STRAIGHTEST));
        let (reach, to_top) = (own + effort * (0.8 * (full - own) + SLIDE * full), top - hoof.ankle);
        let highest = (reach * reach - to_top.with_y(0.0).length_squared()).max(0.5 * reach * reach).sqrt();
        (to_top.y - highest).min(0.3 * full)
    }

    /// Folds and swings the posed leg, with all that it carries, until its foot is in place.
    pub(crate) fn reach(&self, hoof: &LaidHoof, joints: &mut [Rigid], turns: &mut [Quat]) {
        let ([top, foot], zigzag) = (self.ends(joints), self.zigzag(joints, turns, hoof.hold));
        let (own, asked, full) = (top.distance(foot), top.distance(hoof.ankle), zigzag.reach(STRAIGHTEST));
        // The last of the stretch is approached softly, or the joints would snap straight.
        let (more, room) = (asked - own, (full - own).max(1e-6));
        let wanted = if more > 0.0 { own + more / (1.0 + (more / room).powi(2)).sqrt() } else { asked };
        let factor = zigzag.factor_for(wanted, own);

        let mut moves = [Rigid::IDENTITY; Self::MOST_BONES + 1];
        let mut line = Vec3::ZERO;
        for (at, each) in moves[..zigzag.count].iter_mut().enumerate() {
            let (was, now) = (zigzag.bones[at].1, zigzag.folded(at, factor));
            each.rotation = Quat::from_vec4((zigzag.axis * (now - was)).extend(1.0 + now * was)).normalize();
            each.translation = line;
            line += each.rotation * self.bone(at, joints);
        }
        let down = (hoof.ankle - top).normalize_or(Vec3::NEG_Y);
        let swing = Quat::from_rotation_arc(line.normalize_or(down), down);
        let top = top + down * (asked - line.length()).clamp(-SLIDE * full, SLIDE * full);
        let foot_turn = turns[self.joints[zigzag.count].index()];
        moves[zigzag.count] =
            Rigid { rotation: swing.conjugate() * hoof.turn * foot_turn.conjugate(), translation: line };
        for (each, joint) in moves.iter_mut().zip(&self.joints) {
            let rotation = swing * each.rotation;
            let translation = top + swing * each.translation - rotation * joints[joint.index()].translation;
            *each = Rigid { rotation, translation };
        }
        for &(joint, carrier) in &self.carried {
            let (at, moved) = (joint.index(), moves[carrier]);
            (joints[at], turns[at]) = (moved * joints[at], moved.rotation * turns[at]);
            if carrier == zigzag.count {
                // Toes lie as they do at rest while they are planted.
                let turn = turns[at].lerp(hoof.turn, hoof.hold);
                joints[at].rotation = (turn * turns[at].conjugate() * joints[at].rotation).normalize();
                turns[at] = turn;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_leg_of_four_bones_reaches_its_hoof_and_keeps_their_lengths() {
        let rest = [[0.0, 1.3, 0.0], [0.0, 0.95, 0.2], [0.0, 0.55, -0.15], [0.0, 0.18, -0.1], [0.0, 0.07, -0.04]];
        let limb = Limb {
            joints: (0..5).map(JointId).collect(),
            carried: (0..5).map(|at| (JointId(at), at.into())).collect(),
            axis: Vec3::X,
            folds: vec![-0.3, 0.4, 0.0, 0.3],
            home: Vec2::ZERO,
            shift: Vec2::ZERO,
        };
        for ankle in [[0.0, 0.07, -0.04], [0.1, 0.3, 0.2], [-0.05, 0.05, 0.45], [0.0, 0.5, -0.3]].map(Vec3::from) {
            let (mut joints, mut turns) = (rest.map(|at| Rigid::from_translation(at.into())), [Quat::IDENTITY; 5]);
            limb.reach(&LaidHoof { ankle, turn: Quat::IDENTITY, hold: 1.0 }, &mut joints, &mut turns);
            assert!(joints[4].translation.abs_diff_eq(ankle, 1e-4), "{ankle}: {}", joints[4].translation);
            for at in 0..4 {
                let bone = turns[at] * (Vec3::from(rest[at + 1]) - Vec3::from(rest[at]));
                assert!(limb.bone(at, &joints).abs_diff_eq(bone, 1e-4));
            }
        }
    }
}
