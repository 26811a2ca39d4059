//! Many captures have a spine that bends at one joint, and clavicles that never move. A body is given both.

use glam::{Quat, Vec3};
use walla_anim::JointId;
use walla_base::math::soft_positive;

use super::Performance;
use super::performance::Stance;
use crate::profile::Profile;

/// A joint that turns no further than this on the one under it is still. Radians.
const STILL: f32 = 0.05;
/// A spine is stiff if one joint has this share of all its bending.
const STIFF: f32 = 0.8;
/// A clavicle rises by this share of its arm's rise beyond 20 degrees under level, from this many radians, to these.
const SHRUG: (f32, f32, f32) = (0.3, -0.05, 0.5);
/// It comes forward by this many radians with an arm that points ahead.
const REACH: f32 = 0.22;

#[derive(Clone, Copy, Default)]
pub(super) struct Stiffness {
    pub spine: bool,
    pub clavicles: bool,
}

impl Stiffness {
    pub fn of(performance: &Performance) -> Self {
        let (anatomy, samples) = (&performance.profile.anatomy, &performance.samples);
        let travel = |under: JointId, joint: JointId| {
            let local =
                |at: usize| samples[at].pose.turns[under.index()].conjugate() * samples[at].pose.turns[joint.index()];
            (0..samples.len()).map(|at| local(at).angle_between(local(0))).fold(0.0, f32::max)
        };
        let bends: Vec<_> = std::iter::once(&anatomy.hips)
            .chain(&anatomy.spine)
            .zip(&anatomy.spine)
            .map(|(&under, &joint)| travel(under, joint))
            .collect();
        let mut clavicles = anatomy.arms.iter().flatten().filter_map(|arm| arm.clavicle);
        Self {
            spine: bends.iter().any(|&own| own >= STIFF * bends.iter().sum::<f32>()),
            clavicles: clavicles.all(|joint| travel(anatomy.chest(), joint) < STILL),
        }
    }

    /// Changes a body's turns. Its chest and its arms keep theirs.
    pub fn spread(self, profile: &Profile, Stance { turns, .. }: &mut Stance) {
        let anatomy = &profile.anatomy;
        let (hips, chest) = (turns[anatomy.hips.index()], turns[anatomy.chest().index()]);
        for (joint, number) in anatomy.spine.iter().zip(1..).filter(|_| self.spine) {
            turns[joint.index()] = hips.slerp(chest, number as f32 / anatomy.spine.len() as f32);
        }
        for (arm, side) in anatomy.arms.iter().flatten().zip([1.0, -1.0]).filter(|_| self.clavicles) {
            let way = chest.conjugate() * turns[arm.limb[0].index()] * Vec3::X * side;
            let shrug =
                (SHRUG.1 + SHRUG.0 * soft_positive(libm::asinf(way.y.clamp(-1.0, 1.0)) + 0.35, 0.4)).min(SHRUG.2);
            let own = Quat::from_rotation_z(side * shrug) * Quat::from_rotation_y(-side * REACH * way.z);
            arm.clavicle.into_iter().for_each(|joint| turns[joint.index()] = chest * own);
        }
    }
}
