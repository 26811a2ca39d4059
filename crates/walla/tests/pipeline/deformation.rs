//! Twist joints, muscles, correctives, hands and the second stance.

use glam::{Quat, Vec3};
use walla_anim::{Curve, Interpolation, JointCurves, JointId};
use walla_base::Interval;
use walla_base::math::plan;
use walla_crowd::{AgentId, Crowd};
use walla_rig::{Bone, Character, FacePose, Rigging};

use crate::faces::{ONE, add_joint, played, points, weight, without_morphs};
use crate::messages::fails;
use crate::stage::{self, joint, pose};
use crate::takes::STOCK;

const FIRST: AgentId = AgentId(0);

fn named(character: &Character, name: &str) -> JointId {
    character.skeleton.ids().find(|&joint| character.skeleton[joint].name == name).unwrap()
}

#[test]
fn twist_joints_keep_a_wrist_from_being_wrung() {
    let thinnest = |has_twist: bool| {
        let mut body = without_morphs(walla_stock::elf());
        let joints = ["LeftUpperArm", "LeftLowerArm", "LeftHand"].map(|name| named(&body, name));
        let mut rigging = Rigging::default();
        rigging.add_twists(&mut body, &[Bone { joints, follows_end: true }][..usize::from(has_twist)]).unwrap();
        let rest = body.skeleton.rest_model();
        let [elbow, wrist] = [1, 2].map(|at| rest[joints[at].index()].translation);
        let (along, mut posed) = ((wrist - elbow).normalize(), rest.clone());
        body.skeleton.to_local(&mut posed);
        posed[joints[2].index()].rotation *=
            Quat::from_axis_angle(rest[joints[2].index()].rotation.inverse() * along, 2.0);
        body.skeleton.to_model(&mut posed);
        rigging.finish(&FacePose::default(), &mut posed, &mut Vec::new());
        let (part, girth) = (&body.meshes[0], |point: Vec3| (point - elbow).reject_from(along).length());
        let near = part.mesh.positions.iter().enumerate().filter(|(_, point)| point.distance(wrist) < 0.12);
        let kept = near.map(|(vertex, &point)| {
            let moved =
                part.skin.of(vertex).map(|(at, w)| (posed[at.index()] * rest[at.index()].inverse()).point(point) * w);
            girth(moved.sum()) / girth(point)
        });
        kept.fold(1.0, f32::min)
    };
    // Halfway between two joints, linear skinning keeps the cosine of half the angle between them.
    let [plain, twisted] = [false, true].map(thinnest);
    assert!((plain - 1f32.cos()).abs() < 0.06 && twisted > 0.85, "{plain} {twisted}");
}

#[test]
fn a_rigs_own_twist_joint_takes_its_share_of_the_hands_turn() {
    let (mut body, mut take) = (without_morphs(walla_stock::elf()), STOCK.clone());
    let wrist = body.skeleton.rest_model()[named(&body, "LeftHand").index()].translation;
    let twist = add_joint(&mut body, "lowerarm_twist_01_l", "LeftLowerArm", |elbow| elbow.lerp(wrist, 1.0));
    let (hand, forearm) = (named(&take, "LeftHand"), named(&body, "LeftLowerArm"));
    let turn = Quat::from_axis_angle(take.skeleton[hand].rest.translation.normalize(), 1.0);
    let rotation = Curve { times: vec![0.0], values: vec![turn], interpolation: Interpolation::Step };
    take.clips[0].joints.retain(|curves| curves.joint != hand);
    take.clips[0].joints.push(JointCurves { joint: hand, translation: None, rotation: Some(rotation) });
    let joints = pose(&played("own_twist", ONE, body, take), FIRST, 9.0).joints;
    let angle = joints[twist.index()].rotation.angle_between(joints[forearm.index()].rotation);
    assert!((0.6..1.0).contains(&angle), "{angle}");
}

#[test]
fn muscles_and_correctives_follow_the_pose_and_the_face() {
    let cue = "cue = [{ idle = true, duration = 40 }, { play = 'clap', loop = true, face = { jaw_open = 0.5, smile = 0.8 } }]";
    let tables = "[[cast.own.corrective]]\nmorph = 'cheekPuff'\ncontrols = ['jaw_open', 'smile']\n\
        [[cast.own.corrective]]\nmorph = 'crook'\non = 'left_forearm'\njoint = 'left_forearm'\nbend = [0, 180]";
    let cast = "[cast.own]\nbodies = ['stock:people#ben']\nclips = ['stock:clips']\nmuscles = true\ntwist = true";
    let path = stage::write("muscled.toml", &format!("{ONE}{cue}\n{cast}\n{tables}"));
    let crowd = Crowd::open(&stage::open(&path, &[]).unwrap().simulate().unwrap(), None).unwrap();
    for frame in [20, 120] {
        let [top, elbow, wrist] =
            ["UpperArm", "LowerArm", "Hand"].map(|it| joint(&crowd, FIRST, &format!("Left{it}"), frame.into()));
        let bend = (elbow - top).angle_between(wrist - elbow).to_degrees();
        assert!((180.0 * weight(&crowd, FIRST, "crook", frame) - bend).abs() < 2.0, "{bend}");
    }
    let both = |morph: &str| [20, 120].map(|frame| weight(&crowd, FIRST, morph, frame));
    assert!(both("bicepsLeft")[0] < 0.2 && both("bicepsLeft")[1] > 0.6, "{:?}", both("bicepsLeft"));
    assert_eq!((both("neckRight"), both("cheekPuff")), ([0.0, 0.5], [0.0, 0.4]));
    assert_eq!(crowd.member(FIRST).body.skeleton.joints().iter().filter(|it| it.name.contains("_twist_")).count(), 14);
}

#[test]
fn a_corrective_that_suits_no_body_is_told_at_its_line() {
    let table = |keys: &str| format!("{ONE}[[cast.town.corrective]]\n{keys}");
    fails("no_shape", &table("morph = 'jawOpn'\ncontrols = 'smile'"), &["did you mean \"jawOpen\"", ":6:"]);
    fails("no_drive", &table("morph = 'jawOpen'"), &["needs a `joint` or `controls`"]);
    fails("no_side", &table("morph = 'x'\non = 'left_thigh'\nside = 'down'\ncontrols = 'smile'"), &["across its bone"]);
}

#[test]
fn a_fist_curls_the_fingers_in_further_than_a_grip_and_an_open_hand_is_flat() {
    let mut body = without_morphs(walla_stock::elf());
    body.skeleton = walla_anim::Skeleton::new(
        body.skeleton
            .joints()
            .iter()
            .cloned()
            .map(|mut joint| {
                joint.name = joint.name.replace("Index", "Spare");
                joint
            })
            .collect(),
    )
    .unwrap();
    let rest = body.skeleton.rest_model();
    let [elbow, wrist] = ["LeftLowerArm", "LeftHand"].map(|name| rest[named(&body, name).index()].translation);
    let mut parent = "LeftHand".to_owned();
    for (number, length) in [(1, 0.09), (2, 0.04), (3, 0.025), (4, 0.02)] {
        add_joint(&mut body, &format!("LeftIndex{number}"), &parent, |at| at + (wrist - elbow).normalize() * length);
        parent = format!("LeftIndex{number}");
    }
    let reach = |shape: &str| {
        let crowd = played(
            "fingers",
            &format!("{ONE}cue = [{{ idle = true, hands = '{shape}' }}]"),
            body.clone(),
            STOCK.clone(),
        );
        joint(&crowd, FIRST, "LeftIndex4", 9.0).distance(joint(&crowd, FIRST, "LeftHand", 9.0))
            / crowd.roster().agents[0].scale
    };
    let all = ["open", "relaxed", "grip", "fist"].map(reach);
    assert!(all[0] > 0.17 && all[3] < 0.085 && all.is_sorted_by(|a, b| a > b), "{all:?}");
}

#[test]
fn on_all_fours_each_hand_holds_still_on_the_ground_with_the_opposite_foot() {
    let cues = "cue = [{ idle = true, duration = 10 }, { idle = true, stance = 'quadruped', duration = 40 },
        { go_along = [1, 0, 2], speed = 0.8, stance = 'quadruped', duration = 90 }, { idle = true }]";
    let crowd = stage::simulate("crawl", &format!("{ONE}{cues}"));
    let track = |name: &str| (1..=200).map(|frame| joint(&crowd, FIRST, name, frame.into())).collect::<Vec<_>>();
    let (head, is_still) = (track("Head"), |all: &[Vec3], at: usize| plan(all[at + 1] - all[at]).length() < 0.003);
    assert!(head[0].y > 1.3 && head[100].y < 0.8 && head[199].y > 1.3, "{head:?}");
    for (hand, foot) in [("LeftHand", "RightToes"), ("RightHand", "LeftToes")].map(|(a, b)| (track(a), track(b))) {
        let down: Vec<_> = (75..135).filter(|&at| is_still(&hand, at)).collect();
        assert!(down.len() > 20 && down.iter().all(|&at| hand[at].y < 0.06 && hand[at].y > 0.015), "{down:?} {hand:?}");
        assert!(down.iter().filter(|&&at| is_still(&foot, at)).count() > down.len() * 3 / 4);
        assert!([&hand, &head].iter().all(|all| all.windows(2).all(|pair| pair[0].distance(pair[1]) < 0.16)));
    }
    for frame in (1..200).step_by(7) {
        let time = crowd.roster().clock.rate.time(frame.into());
        let (bounds, world) = (
            crowd.bounds(FIRST, Interval { start: time, end: time }),
            pose(&crowd, FIRST, frame.into()).world_from_agent,
        );
        let is_inside = |point: Vec3| point.cmpge(bounds.min).all() && point.cmple(bounds.max).all();
        assert!(
            points(&crowd, frame).iter().all(|point| is_inside(world.transform_point3(point.as_dvec3()).as_vec3()))
        );
    }
}
