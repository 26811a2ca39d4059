//! Whether what was read from a cache holds together, so that posing needs no checks of its own.

use walla_base::limits;

use crate::{
    Authored, Creature, Curve, Driver, Fit, Gimbal, Interpolation, JointCurves, JointId, Limb, Motion, NodeKeys,
    RawClip, Skeleton, Spline,
};

impl JointId {
    /// Whether a skeleton of `count` joints has them all.
    pub fn are_among(joints: impl IntoIterator<Item = Self>, count: usize) -> bool {
        joints.into_iter().all(|joint| joint.index() < count)
    }
}

impl<T> Curve<T> {
    /// Whether it has a key, and all of each.
    pub fn is_sound(&self) -> bool {
        let has_slopes = !matches!(&self.interpolation, Interpolation::Cubic(all) if all.len() != self.times.len());
        has_slopes && !self.times.is_empty() && self.times.len() == self.values.len()
    }
}

impl<T> Spline<T> {
    fn is_sound(&self) -> bool {
        !self.0.is_empty() && self.0.iter().all(|key| key.time.is_finite())
    }
}

impl JointCurves {
    /// Whether they can move a skeleton of so many joints.
    pub fn is_sound(&self, joints: usize) -> bool {
        self.joint.index() < joints
            && self.translation.iter().all(Curve::is_sound)
            && self.rotation.iter().all(Curve::is_sound)
    }
}

impl NodeKeys {
    fn is_sound(&self) -> bool {
        let has_angles = |euler: &crate::Euler| {
            usize::from(euler.gimbal.order) < Gimbal::ORDERS.len() && euler.lanes.iter().all(Spline::is_sound)
        };
        self.translation.iter().all(Spline::is_sound)
            && self.rotation.iter().all(Spline::is_sound)
            && self.euler.iter().all(has_angles)
    }
}

impl RawClip {
    fn is_sound(&self, joints: usize) -> bool {
        self.joints.iter().all(|curves| curves.is_sound(joints))
            && self.stretches.iter().all(|own| own.joint.index() < joints && own.matrix.is_sound())
            && self.morphs.iter().all(|own| own.weight.is_sound())
            && self.rig.joints.iter().all(|(joint, keys)| joint.index() < joints && keys.is_sound())
            && self.rig.goals.iter().all(|goal| goal.1.is_sound())
            && self.rig.controls.iter().all(|control| control.1.is_sound())
    }
}

impl Authored {
    pub(crate) fn is_sound(&self) -> bool {
        let joints = self.skeleton.len();
        self.skeleton.is_sound()
            && self.take.is_sound(joints)
            && [self.reference.len(), self.twins.len()] == [joints; 2]
            && JointId::are_among(self.roles.iter().map(|role| role.1).chain(self.twins.iter().copied()), joints)
    }
}

impl Skeleton {
    /// Whether it has joints, within the limit, and each after its parent.
    pub fn is_sound(&self) -> bool {
        (1..=limits::JOINTS.most).contains(&(self.len() as u64))
            && self.ids().all(|joint| self[joint].parent.is_none_or(|parent| parent < joint))
    }
}

impl Motion {
    fn legs(&self) -> usize {
        self.clips.first().map_or(0, |clip| clip.contacts.len())
    }

    /// Whether each of its clips can be sampled, mirrored and blended with the others.
    pub fn is_sound(&self) -> bool {
        let (joints, legs) = (self.twins.len(), self.legs());
        legs.is_multiple_of(2)
            && JointId::are_among(self.twins.iter().chain(self.carriers.iter().flatten()).copied(), joints)
            && self.clips.iter().all(|clip| clip.is_sound(joints, legs))
    }
}

impl Driver {
    /// Whether a motion has the joints that it copies.
    pub fn is_sound(self, motion: &Motion) -> bool {
        match self {
            Self::Follow(_) => true,
            Self::Copy(joint) => joint.index() < motion.twins.len(),
            Self::Between(one, other, _) => JointId::are_among([one, other], motion.twins.len()),
        }
    }
}

impl Limb {
    fn is_sound(&self, joints: usize) -> bool {
        (2..=Self::MOST_BONES + 1).contains(&self.joints.len())
            && self.folds.len() + 1 >= self.joints.len()
            && JointId::are_among(self.joints.iter().copied(), joints)
            && self.carried.iter().all(|&(joint, carrier)| joint.index() < joints && carrier < self.joints.len())
    }
}

impl Creature {
    fn is_sound(&self, joints: usize) -> bool {
        let pins = self.tack.iter().flat_map(|tack| [tack.seat, tack.stirrups[0], tack.stirrups[1], tack.reins]);
        let named = self.spine.iter().chain(&self.tail).copied().chain(pins.map(|pin| pin.joint));
        self.stations.len() == joints
            && JointId::are_among(named, joints)
            && self.limbs.iter().all(|limb| limb.is_sound(joints))
    }
}

impl Fit {
    /// Whether it takes a motion to a skeleton of so many joints.
    pub fn is_sound(&self, joints: usize, motion: &Motion) -> bool {
        let links = self.links.iter().flat_map(|link| link.anchor.into_iter().chain([link.joint]));
        let legs = self.legs.iter().flat_map(|leg| leg.toe.into_iter().chain([leg.thigh, leg.shin, leg.foot]));
        let arms = self.arms.iter().flat_map(|arm| arm.joints);
        let named = links.chain(legs).chain(arms).chain(self.neck.iter().copied()).chain([self.hips]);
        self.links.len() == joints
            && (motion.legs()..=Self::MOST_LEGS).contains(&self.legs.len())
            && JointId::are_among(named, joints)
            && self.links.iter().all(|link| link.driver.is_sound(motion))
            && self.creature.iter().all(|own| own.limbs.len() == self.legs.len() && own.is_sound(joints))
    }
}
