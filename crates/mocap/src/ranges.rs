//! How far each joint of a skeleton can turn.

use glam::{Quat, Vec3};
use walla_anim::JointId;
use walla_rig::{Character, turn_of};

use crate::profile::Profile;
use crate::{Reading, Survey};

/// About each axis of a joint that is no known part of a person, either way. Degrees.
const UNKNOWN: f32 = 40.0;

/// The least and most about X, Y and Z from the reference pose, for the left side. Degrees, a little short of an athlete's.
fn of_role(role: &str) -> [[f32; 2]; 3] {
    match role.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '_') {
        "spine" => [[-15.0, 25.0], [-20.0, 20.0], [-15.0, 15.0]],
        "neck" | "head" => [[-30.0, 30.0], [-40.0, 40.0], [-20.0, 20.0]],
        "thigh" => [[-110.0, 30.0], [-40.0, 45.0], [-20.0, 60.0]],
        "shin" => [[0.0, 135.0], [-15.0, 15.0], [0.0; 2]],
        "foot" => [[-30.0, 50.0], [-20.0, 20.0], [-25.0, 25.0]],
        "toe" => [[-50.0, 25.0], [0.0; 2], [0.0; 2]],
        "clavicle" => [[-10.0, 10.0], [-20.0, 20.0], [-10.0, 30.0]],
        "upper_arm" => [[-80.0, 70.0], [-110.0, 40.0], [-85.0, 70.0]],
        "forearm" => [[-80.0, 60.0], [-140.0, 0.0], [0.0; 2]],
        "hand" => [[-70.0, 70.0], [-25.0, 30.0], [-70.0, 65.0]],
        "thumb" => [[-20.0, 35.0], [-20.0, 35.0], [-35.0, 15.0]],
        _ if role.ends_with('1') => [[0.0; 2], [-15.0, 15.0], [-85.0, 20.0]],
        _ => [[0.0; 2], [0.0; 2], [-85.0, 0.0]],
    }
}

/// Each way that a joint can turn: an axis of its own, with the least and the most from rest in radians. A person's
/// joints turn as people's do. Roots and hips are left out, as they bend nothing.
pub fn joint_ranges(character: &Character) -> Vec<(JointId, Vec3, [f32; 2])> {
    let (skeleton, rest) = (&character.skeleton, character.skeleton.rest_model());
    let survey = Survey::new(character, &Reading::default()).ok();
    let profile = survey.as_ref().map(|survey| Profile::new(character, survey, 1.0));
    let roles = survey.as_ref().map_or(Vec::new(), |survey| survey.anatomy.roles());
    let mut all = Vec::new();
    for joint in skeleton.ids() {
        let is_top = roles.first().is_some_and(|hips| skeleton.lineage(hips.1).any(|above| above == joint));
        let Some(parent) = skeleton[joint].parent.filter(|_| !is_top) else { continue };
        let Some(((role, _), profile)) = roles.iter().find(|role| role.1 == joint).zip(profile.as_ref()) else {
            all.extend(Vec3::AXES.map(|axis| (joint, axis, [-UNKNOWN, UNKNOWN].map(f32::to_radians))));
            continue;
        };
        let turn = |joint: JointId| -> Quat { profile.turn(&rest, joint) };
        let at_rest = turn_of(turn(parent).conjugate() * turn(joint));
        let own = role.trim_start_matches("left_").trim_start_matches("right_");
        for (at, range) in of_role(own).into_iter().enumerate().filter(|each| each.1 != [0.0; 2]) {
            let way = Vec3::AXES[at] * if role.starts_with("right_") && at > 0 { -1.0 } else { 1.0 };
            let [least, most] = range.map(|degrees| degrees.to_radians() - at_rest.dot(way));
            all.push((
                joint,
                profile.reference[joint.index()].rotation.conjugate() * way,
                [least.min(0.0), most.max(0.0)],
            ));
        }
    }
    all
}
