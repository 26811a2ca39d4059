//! The stock bird: a gull with a span of 1.2 m and no legs, which flaps and glides.

use std::f32::consts::TAU;

use glam::{Quat, Vec3};
use walla_anim::{Joint, JointCurves, JointId, RawClip, Rigid, Skeleton};
use walla_base::math::ease_between;
use walla_rig::{Character, Skin, SkinnedMesh};

use crate::clips::keys::fit;
use crate::color::material;
use crate::sculpt::surface::{Stuff, Surface};
use crate::sculpt::tube::tube;

/// The shoulder and the wrist of the left wing.
const WING: [Vec3; 2] = [Vec3::new(0.04, 0.02, 0.04), Vec3::new(0.27, 0.02, 0.09)];

/// One bird with the materials `body`, `wings`, `tips` and `beak`, and the clips `flap` and `glide`.
pub fn bird() -> Character {
    let body = [
        (-0.18, 0.0, 0.022),
        (-0.08, -0.005, 0.048),
        (0.03, -0.008, 0.058),
        (0.12, 0.004, 0.04),
        (0.18, 0.016, 0.031),
        (0.215, 0.014, 0.02),
    ];
    let along = |(z, y, radius): (f32, f32, f32)| (Vec3::new(0.0, y, z), radius);
    let mut all = tube(&body.map(along), 8, Stuff::Fur);
    all.add(tube(&[(0.21, 0.012, 0.011), (0.25, 0.006, 0.008), (0.272, -0.002, 0.002)].map(along), 4, Stuff::Hooves));
    let fan = [(-0.14, 0.004, 0.028), (-0.26, 0.004, 0.06), (-0.29, 0.004, 0.035)].map(along);
    all.add(Surface::strand(&fan, Vec3::Y, 0.12, Stuff::Fur.into()));
    // From the root to the tip: the way out, and the leading and the trailing edge.
    let ring = |(x, front, back): (f32, f32, f32)| {
        let (thick, middle) = (0.06 * (front - back), 0.7 * front + 0.3 * back);
        [(0.0, front), (-0.3 * thick, middle), (-0.5 * thick, back), (thick, middle)]
            .map(|(y, z)| Vec3::new(x, 0.02 + y, z))
            .to_vec()
    };
    let ribs = [
        (0.02, 0.08, -0.09),
        (0.1, 0.09, -0.075),
        (0.22, 0.118, -0.05),
        (0.32, 0.118, -0.04),
        (0.47, 0.06, -0.055),
        (0.6, -0.06, -0.085),
    ];
    all.add_pair(Surface::loft(&ribs.map(ring), |band| if band < 5 { Stuff::Mane } else { Stuff::Markings }.into()));
    let (mut mesh, _) = all.into_mesh("gull");
    mesh.pieces.iter_mut().for_each(|piece| piece.material -= Stuff::Fur as u32);

    let weigh = |at: &Vec3| {
        let (first, out) = (1 + 2 * u16::from(at.x < 0.0), at.x.abs());
        let (arm, hand) = (ease_between(0.058, 0.1, out), ease_between(0.2, 0.34, out));
        [(JointId(0), 1.0 - arm), (JointId(first), arm - hand), (JointId(first + 1), hand)]
    };
    let (joints, weights) = mesh.positions.iter().flat_map(weigh).unzip();
    let joint = |name: &str, parent: Option<u16>, offset: Vec3| Joint {
        name: name.to_owned(),
        parent: parent.map(JointId),
        rest: Rigid::from_translation(offset),
        tip: None,
    };
    let (hand, other) = (WING[1] - WING[0], Vec3::new(-1.0, 1.0, 1.0));
    let skeleton = vec![
        joint("Body", None, Vec3::ZERO),
        joint("LeftWing", Some(0), WING[0]),
        joint("LeftWingtip", Some(1), hand),
        joint("RightWing", Some(0), WING[0] * other),
        joint("RightWingtip", Some(3), hand * other),
    ];
    let colors = [("body", 0xeeeeea), ("wings", 0xb9bec4), ("tips", 0x26262a), ("beak", 0xd9a520)];
    Character {
        origin: None,
        playback: Default::default(),
        name: "gull".to_owned(),
        skeleton: Skeleton::new(skeleton).expect("parents come first"),
        meshes: vec![SkinnedMesh { mesh, skin: Skin { influences: 3, joints, weights }, morphs: Vec::new() }],
        materials: colors.map(|(name, color)| material(name, color, 0.8)).into(),
        clips: vec![beat("flap", 9, 0.6), beat("glide", 48, 0.04)],
    }
}

/// One beat of the wings. The hand follows the arm, and sweeps back as it rises.
fn beat(name: &str, frames: i32, depth: f32) -> RawClip {
    let samples = |value: &dyn Fn(f32) -> Quat| {
        (-1..=4 * frames + 1).map(|at| value(TAU * at as f32 / (4 * frames) as f32)).collect()
    };
    let wing = |joint: u16| {
        let (side, is_hand) = (if joint < 3 { 1.0 } else { -1.0 }, joint.is_multiple_of(2));
        let turns: Vec<_> = samples(&|phase| {
            let raised =
                if is_hand { 0.7 * depth * libm::sinf(phase - 1.3) - 0.3 } else { depth * libm::sinf(phase) + 0.2 };
            let swept = if is_hand { 0.35 * depth * (1.0 + libm::cosf(phase)) } else { 0.0 };
            Quat::from_rotation_z(side * raised) * Quat::from_rotation_y(side * swept)
        });
        let rotation = Some(fit(&turns, |at, value| (value - turns[at]).length() / 0.004));
        JointCurves { joint: JointId(joint), translation: None, rotation }
    };
    let bob = |at: i32| Vec3::NEG_Y * 0.025 * depth * libm::sinf(TAU * at as f32 / (4 * frames) as f32);
    let places: Vec<_> = (-1..=4 * frames + 1).map(bob).collect();
    let translation = Some(fit(&places, |at, value| value.distance(places[at]) / 0.001));
    let joints =
        [JointCurves { joint: JointId(0), translation, rotation: None }].into_iter().chain((1..5).map(wing)).collect();
    RawClip { name: name.to_owned(), duration: frames as f32 / 24.0, joints, ..RawClip::default() }
}
