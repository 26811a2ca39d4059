//! How the units move a face's joints, where it has no morphs for them.

use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};
use walla_anim::{JointId, Rigid, Skeleton};

use super::{Channel, EYE_REACH};

/// What a joint of the face is.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FacePart {
    Jaw,
    Tongue,
    Eye,
    UpperLid,
    LowerLid,
    InnerBrow,
    OuterBrow,
    Brow,
    Cheek,
    Nostril,
    LipCorner,
    UpperLip,
    LowerLip,
}

/// What one unit does to one joint at 1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Mover {
    pub unit: Channel,
    pub joint: JointId,
    /// An axis times an angle, in the joint's own axes.
    pub turn: Vec3,
    /// In the joint's own axes.
    pub shift: Vec3,
    /// Whether the joint's animation tells how far the unit is on. Others move the same way as one that does.
    pub is_telling: bool,
}

impl Mover {
    /// `turn` and `shift` are in the body's axes at rest.
    pub fn new(unit: Channel, joint: JointId, rest: &[Rigid], [turn, shift]: [Vec3; 2]) -> Self {
        let own = rest[joint.index()].rotation.conjugate();
        Self { unit, joint, turn: own * turn, shift: own * shift, is_telling: true }
    }
}

/// A rotation vector as a rotation, with the same bits on every machine.
pub fn turned(turn: Vec3) -> Quat {
    let (sin, cos) = libm::sincosf(0.5 * turn.length());
    Quat::from_vec4((turn.normalize_or_zero() * sin).extend(cos))
}

/// The way back: the shorter way round.
pub fn turn_of(rotation: Quat) -> Vec3 {
    let axis = rotation.xyz() * rotation.w.signum();
    axis.normalize_or_zero() * 2.0 * libm::atan2f(axis.length(), rotation.w.abs())
}

/// How a joint moves for each unit on an average face, before that is calibrated. `side` is none for one in the
/// middle, `size` is the face's over an average one's, and `pivot` is the middle of the eye on its side.
pub(crate) fn movers(
    (part, side, joint): (FacePart, Option<usize>, JointId),
    (rest, size): (&[Rigid], f32),
    pivot: Option<Vec3>,
) -> Vec<Mover> {
    use Channel as C;
    let out = side.map_or(0.0, |side| [1.0, -1.0][side]);
    let mut all = Vec::new();
    let mut add = |unit: Channel, is_telling: bool, [turn, shift]: [Vec3; 2]| {
        let sides = if unit.side().is_none() { 0..1 } else { side.map_or(0..2, |side| side..side + 1) };
        let share = 1.0 / sides.len() as f32;
        let mover = |side| Mover::new(unit.on(side), joint, rest, [turn * share, shift * share]);
        all.extend(sides.map(|side| Mover { is_telling, ..mover(side) }));
    };
    let pitch = |angle: f32| [Vec3::X * angle, Vec3::ZERO];
    let yaw = |angle: f32| [Vec3::Y * angle, Vec3::ZERO];
    let slide = |unit: Channel, way: Vec3| {
        let (feature, travel) = unit.measure();
        [Vec3::ZERO, way.normalize() * travel * feature.usual() * size]
    };
    let outward = |x: f32, y: f32, z: f32| Vec3::new(x * out, y, z);
    // A lid's joint turns if it is in the middle of the eye, and slides if it is out on the lid.
    let is_on_lid = pivot.is_some_and(|pivot| pivot.distance(rest[joint.index()].translation) > 0.007 * size);
    let lid = |angle: f32| if is_on_lid { [Vec3::ZERO, Vec3::NEG_Y * 0.013 * size * angle] } else { pitch(angle) };
    let slides: &[(Channel, bool, Vec3)] = match part {
        FacePart::Jaw => {
            add(C::JAW_OPEN, true, pitch(0.33));
            add(C::JAW_LEFT, true, yaw(0.09));
            add(C::JAW_RIGHT, true, yaw(-0.09));
            &[(C::JAW_FORWARD, true, Vec3::Z)]
        }
        FacePart::Eye => {
            add(C::LOOK_UP, true, pitch(-EYE_REACH[1]));
            add(C::LOOK_DOWN, true, pitch(EYE_REACH[2]));
            add(C::LOOK_OUT, true, yaw(EYE_REACH[0] * out));
            add(C::LOOK_IN, true, yaw(-EYE_REACH[0] * out));
            &[]
        }
        FacePart::UpperLid => {
            add(C::BLINK, true, lid(0.75));
            add(C::EYE_WIDE, true, lid(-0.25));
            &[]
        }
        FacePart::LowerLid => {
            add(C::SQUINT, true, lid(-0.25));
            &[]
        }
        FacePart::Tongue => &[(C::TONGUE_OUT, true, Vec3::Z)],
        FacePart::InnerBrow => &[(C::BROW_INNER_UP, true, Vec3::Y), (C::BROW_DOWN, true, outward(-0.4, -1.0, 0.0))],
        FacePart::OuterBrow => &[(C::BROW_OUTER_UP, true, Vec3::Y)],
        FacePart::Brow => &[
            (C::BROW_OUTER_UP, true, Vec3::Y),
            (C::BROW_INNER_UP, false, outward(-0.3, 1.0, 0.0)),
            (C::BROW_DOWN, true, outward(-0.3, -1.0, 0.0)),
        ],
        FacePart::Cheek => &[(C::CHEEK_RAISE, true, Vec3::Y), (C::CHEEK_PUFF, true, outward(1.0, 0.0, 0.6))],
        FacePart::Nostril => &[(C::SNEER, true, Vec3::Y)],
        FacePart::LipCorner => &[
            (C::SMILE, true, outward(0.55, 0.75, -0.35)),
            (C::FROWN, true, outward(0.1, -1.0, 0.0)),
            (C::STRETCH, true, outward(0.8, -0.4, -0.4)),
            (C::PUCKER, true, outward(-0.8, 0.0, 0.6)),
            (C::DIMPLE, false, outward(0.7, 0.2, -0.7)),
            (C::PRESS, false, outward(1.0, 0.2, -0.2)),
            (C::FUNNEL, false, outward(-0.6, 0.0, 0.8)),
            (C::MOUTH_LEFT, false, Vec3::X),
            (C::MOUTH_RIGHT, false, Vec3::NEG_X),
        ],
        FacePart::UpperLip => &[
            (C::UPPER_LIP_UP, true, Vec3::Y),
            (C::UPPER_LIP_ROLL, true, Vec3::new(0.0, -0.5, -1.0)),
            (C::FUNNEL, true, Vec3::new(0.0, 0.3, 1.0)),
            (C::PUCKER, false, Vec3::Z),
            (C::UPPER_LIP_SHRUG, false, Vec3::new(0.0, 1.0, 0.3)),
        ],
        FacePart::LowerLip => &[
            (C::LOWER_LIP_DOWN, true, Vec3::NEG_Y),
            (C::LOWER_LIP_ROLL, true, Vec3::new(0.0, 0.5, -1.0)),
            (C::CHIN_RAISE, true, Vec3::new(0.0, 1.0, 0.5)),
            (C::FUNNEL, false, Vec3::new(0.0, -0.3, 1.0)),
            (C::PUCKER, false, Vec3::Z),
        ],
    };
    slides.iter().for_each(|&(unit, is_telling, way)| add(unit, is_telling, slide(unit, way)));
    all
}

/// Some joints and all that hang from them, which can be posed again without the rest of the skeleton.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Branches(Vec<(JointId, JointId)>);

impl Branches {
    pub fn new(skeleton: &Skeleton, is_top: impl Fn(JointId) -> bool) -> Self {
        let under = skeleton.ids().filter(|&joint| skeleton.lineage(joint).any(&is_top));
        Self(under.filter_map(|joint| Some((joint, skeleton[joint].parent?))).collect())
    }

    pub fn parent(&self, of: JointId) -> Option<JointId> {
        self.0.binary_search_by_key(&of, |each| each.0).ok().map(|at| self.0[at].1)
    }

    /// Lets `change` work on a pose of model_from_joint in which these joints are parent_from_joint.
    pub fn repose(&self, joints: &mut [Rigid], change: impl FnOnce(&mut [Rigid])) {
        for &(joint, parent) in self.0.iter().rev() {
            joints[joint.index()] = joints[parent.index()].inverse() * joints[joint.index()];
        }
        change(joints);
        for &(joint, parent) in &self.0 {
            joints[joint.index()] = joints[parent.index()] * joints[joint.index()];
        }
    }

    pub fn is_sound(&self, joints: usize) -> bool {
        JointId::are_among(self.0.iter().flat_map(|&(joint, parent)| [joint, parent]), joints)
    }
}
