//! The skeleton that markers are solved to: its joints, how far each can turn, and how much people differ.
//!
//! It rests in a T-pose with every joint's axes the world's. A joint swings, as a rotation vector across its bone, and
//! then twists about that. Those three numbers have no gimbal lock within a person's reach, and a limit is a range of one.

use std::sync::LazyLock;

use glam::{Quat, Vec3};
use walla_anim::{Joint, JointId, Rigid, Skeleton};

/// A joint, and on the standard body where it is and where its bone goes.
pub(crate) struct Part {
    pub name: String,
    pub parent: Option<usize>,
    pub at: Vec3,
    pub bone: Vec3,
    /// The axis that it twists about.
    pub along: usize,
    /// The least and the most that it turns about each axis. Radians.
    pub limits: [Vec3; 2],
    /// How much its place differs from person to person along each axis. Metres.
    pub give: Vec3,
    /// The left one of its pair, or itself.
    pub left: usize,
}

/// A name, a place, a give in centimetres, and limits in degrees.
type Row = (&'static str, [f32; 3], [f32; 3], [[f32; 2]; 3]);

const LOCKED: [f32; 2] = [0.0; 2];
const SPINE: [[f32; 2]; 3] = [[-30.0, 40.0], [-28.0, 28.0], [-25.0, 25.0]];
const NECK: [[f32; 2]; 3] = [[-50.0, 50.0], [-55.0, 55.0], [-35.0, 35.0]];
pub(crate) const TRUNK_PARTS: usize = 6;
const TRUNK: [Row; TRUNK_PARTS] = [
    ("Hips", [0.0, 0.98, 0.0], [0.0; 3], [LOCKED; 3]),
    ("Spine", [0.0, 1.06, -0.02], [0.0, 1.0, 0.5], SPINE),
    ("Spine1", [0.0, 1.18, -0.02], [0.0, 1.0, 0.0], SPINE),
    ("Spine2", [0.0, 1.3, -0.02], [0.0, 1.0, 0.0], SPINE),
    ("Neck", [0.0, 1.51, -0.02], [0.0, 1.5, 0.5], NECK),
    ("Head", [0.0, 1.62, 0.0], [0.0, 1.0, 0.0], NECK),
];
const ARM: [Row; 4] = [
    ("Shoulder", [0.03, 1.44, 0.0], [0.5, 2.0, 1.0], [LOCKED, [-40.0, 35.0], [-25.0, 50.0]]),
    ("Arm", [0.18, 1.44, 0.0], [2.0, 0.0, 0.0], [[-150.0, 150.0], [-160.0, 80.0], [-150.0, 130.0]]),
    ("ForeArm", [0.47, 1.44, 0.0], [3.0, 0.0, 0.0], [[-125.0, 125.0], [-160.0, 8.0], [-10.0, 10.0]]),
    ("Hand", [0.72, 1.44, 0.0], [3.0, 0.0, 0.0], [LOCKED, [-45.0, 45.0], [-90.0, 90.0]]),
];
const LEG: [Row; 4] = [
    ("UpLeg", [0.09, 0.92, 0.0], [1.0, 1.0, 1.0], [[-155.0, 60.0], [-85.0, 85.0], [-50.0, 100.0]]),
    ("Leg", [0.09, 0.505, 0.0], [0.0, 3.0, 0.0], [[-8.0, 160.0], [-25.0, 25.0], [-8.0, 8.0]]),
    ("Foot", [0.09, 0.08, 0.0], [0.0, 3.0, 0.0], [[-55.0, 75.0], [-40.0, 40.0], [-45.0, 45.0]]),
    ("ToeBase", [0.09, 0.025, 0.135], [0.0; 3], [LOCKED; 3]),
];

/// Parents first. Each limb has four in a row.
pub(crate) static PARTS: LazyLock<Vec<Part>> = LazyLock::new(|| {
    let mut all: Vec<Part> = Vec::new();
    let mut chain =
        |rows: &[Row], (prefix, side): (&str, f32), (mut parent, along, tip): (Option<usize>, usize, Vec3)| {
            let mirror = Vec3::new(side, 1.0, 1.0);
            for (at, (name, place, give, limits)) in rows.iter().enumerate() {
                let [low, high] =
                    [0, 1].map(|end| Vec3::from(limits.map(|own| own[end].to_radians())) * Vec3::new(1.0, side, side));
                all.push(Part {
                    name: format!("{prefix}{name}"),
                    parent,
                    at: Vec3::from(*place) * mirror,
                    bone: rows.get(at + 1).map_or(tip, |next| Vec3::from(next.1) - Vec3::from(*place)) * mirror,
                    along,
                    limits: [low.min(high), low.max(high)],
                    give: 0.01 * Vec3::from(*give),
                    left: all.len() - if side < 0.0 { rows.len() } else { 0 },
                });
                parent = Some(all.len() - 1);
            }
        };
    chain(&TRUNK, ("", 1.0), (None, 1, 0.16 * Vec3::Y));
    for (rows, limb) in [(ARM, (Some(3), 0, 0.17 * Vec3::X)), (LEG, (Some(0), 1, 0.065 * Vec3::Z))] {
        [("Left", 1.0), ("Right", -1.0)].into_iter().for_each(|side| chain(&rows, side, limb));
    }
    all
});

/// The joints at the tops of the arms and of the legs.
pub(crate) const LIMBS: [usize; 4] = [7, 11, 14, 18];

/// The numbers that a pose has: three that move the hips, three that turn them, and then each joint's.
pub(crate) struct Freedoms {
    /// Each one's joint and axis.
    pub all: Vec<(usize, usize)>,
    /// For each joint, those that move it, rising.
    pub chains: Vec<Vec<usize>>,
}

pub(crate) const ROOT_FREEDOMS: usize = 6;

pub(crate) static FREEDOMS: LazyLock<Freedoms> = LazyLock::new(|| {
    let (mut all, mut chains): (Vec<_>, Vec<Vec<_>>) = ((0..ROOT_FREEDOMS).map(|at| (0, at % 3)).collect(), Vec::new());
    for (joint, part) in PARTS.iter().enumerate() {
        let first = if joint == 0 { 0 } else { all.len() };
        all.extend((0..3).filter(|&axis| part.limits[0][axis] < part.limits[1][axis]).map(|axis| (joint, axis)));
        chains.push(part.parent.iter().flat_map(|&parent| &chains[parent]).copied().chain(first..all.len()).collect());
    }
    Freedoms { all, chains }
});

impl Part {
    /// Its rotation, and in its parent's space the axis that each of its numbers turns it about.
    pub fn turn(&self, angles: Vec3) -> (Quat, [Vec3; 3]) {
        let bone = Vec3::AXES[self.along];
        let (across, twist) = (angles - bone * angles[self.along], Quat::from_axis_angle(bone, angles[self.along]));
        let (swing, angle) = (Quat::from_scaled_axis(across), across.length().max(0.02));
        let (first, second) =
            ((1.0 - libm::cosf(angle)) / (angle * angle), (angle - libm::sinf(angle)) / angle.powi(3));
        let axis = |own: Vec3| {
            if own == bone {
                swing * bone
            } else {
                own + across.cross(own) * first + across.cross(across.cross(own)) * second
            }
        };
        (swing * twist, Vec3::AXES.map(axis))
    }

    /// The numbers of a rotation, within its limits.
    pub fn angles(&self, turn: Quat) -> Vec3 {
        let bone = Vec3::AXES[self.along];
        let swing = Quat::from_rotation_arc(bone, (turn * bone).normalize());
        let twist = swing.conjugate() * turn;
        let twist = walla_base::math::wrap_angle(2.0 * libm::atan2f(twist.xyz().dot(bone), twist.w));
        (swing.to_scaled_axis() + bone * twist).clamp(self.limits[0], self.limits[1])
    }
}

/// Each joint's place from its parent's on the standard body, at a size.
pub(crate) fn standard_offsets(size: f32) -> Vec<Vec3> {
    PARTS.iter().map(|part| size * (part.at - part.parent.map_or(Vec3::ZERO, |parent| PARTS[parent].at))).collect()
}

/// A skeleton with these offsets, whose ends are of a size.
pub(crate) fn skeleton(offsets: &[Vec3], size: f32) -> walla_base::Result<Skeleton> {
    let joint = |(at, (part, &offset)): (usize, (&Part, &Vec3))| Joint {
        name: part.name.clone(),
        parent: part.parent.map(|parent| JointId(parent as u16)),
        rest: Rigid::from_translation(offset),
        tip: PARTS.iter().all(|other| other.parent != Some(at)).then_some(size * part.bone),
    };
    Skeleton::new(PARTS.iter().zip(offsets).enumerate().map(joint).collect())
}
