use std::f32::consts::{FRAC_PI_2, TAU};
use std::sync::Arc;

use glam::{Quat, Vec3};
use walla_anim::{Curve, Interpolation, Joint, JointCurves, JointId, RawClip, Rigid, Skeleton};
use walla_base::math::plan;
use walla_base::{Diagnostics, FrameRange, Place};
use walla_crowd::{AgentId, Cast, Crowd};
use walla_geom::{Material, Mesh, MeshPiece};
use walla_mocap::{BodySource, Catalogue, TakeSource};
use walla_rig::{Character, Skin, SkinnedMesh};

use crate::cache::assert_bounded;
use crate::stage::{folder, heading, joint, open, pose, shot, simulate, tracks, write};

pub const HORSE: &str = "[cast.horse]\nbodies = [\"stock:saddled_horse#bay\"]\nclips = [\"stock:horse\"]\n";
const HOOVES: [&str; 4] = ["LeftFrontHoof", "RightFrontHoof", "LeftHindHoof", "RightHindHoof"];
const ONE: AgentId = AgentId(0);

fn one_horse(name: &str, frames: i32, before: &str, group: &str) -> Crowd {
    simulate(name, &format!("frames = [1, {frames}]\n{before}\n{HORSE}[[group]]\ncast = \"horse\"\n{group}"))
}

/// How many hooves are still from a frame to the next.
fn still_hooves(crowd: &Crowd, frame: i32) -> usize {
    let moved =
        |hoof: &str| joint(crowd, ONE, hoof, frame.into()).distance(joint(crowd, ONE, hoof, (frame + 1).into()));
    HOOVES.into_iter().filter(|hoof| moved(hoof) < 0.002).count()
}

#[test]
fn a_horse_goes_through_its_gaits_to_a_gallop_and_back_on_planted_hooves() {
    let cues = "cue = [{ idle = true, duration = 12 }, { go_along = [1, 0, 0], speed = 9.5, duration = 130 }, { idle = true }]";
    let crowd = one_horse("gaits", 240, "", cues);
    let (track, motion) = (&tracks(&crowd)[0], &crowd.cast(ONE).motion);
    let speeds: Vec<_> = track.windows(7).map(|run| run[0].distance(run[6]) * 4.0).collect();
    assert!(speeds[115] > 9.0 && speeds[230] < 0.05, "{speeds:?}");
    assert!(speeds.windows(13).all(|run| (run[12] - run[0]).abs() < 4.0), "{speeds:?}");
    let played: Vec<_> = crowd.whole_recipe(ONE).spans.iter().map(|span| motion[span.clip].name.as_str()).collect();
    let first = |gait: &str| played.iter().position(|name| name.starts_with(gait)).unwrap();
    assert!(first("trot") < first("canter") && first("canter") < first("gallop"), "{played:?}");
    for from in (1..228).step_by(12) {
        assert!((from..from + 12).any(|frame| still_hooves(&crowd, frame) > 0), "it glides from {from}");
    }
}

#[test]
fn a_horse_turns_on_the_spot_by_steps() {
    let crowd =
        one_horse("pivot", 200, "", "cue = [{ idle = true, duration = 2 }, { idle = true, facing = [1, 0, -50] }]");
    assert!(heading(&crowd, ONE, 200.0).abs() > 2.8 && tracks(&crowd)[0][199].length() < 0.05);
    assert!((1..200).all(|frame| still_hooves(&crowd, frame) >= 2));
    for (hoof, ahead) in HOOVES.into_iter().zip([-0.6, -0.6, 0.6, 0.6]) {
        assert!((joint(&crowd, ONE, hoof, 200.0).z - ahead).abs() < 0.2);
    }
}

#[test]
fn a_horse_lies_along_a_slope_with_its_hooves_on_it() {
    write("ramp.obj", "v -30 -7.5 -30\nv -30 -7.5 30\nv 30 7.5 30\nv 30 7.5 -30\nf 1 2 3 4\n");
    for way in [1.0f32, -1.0] {
        let cue = format!("cue = [{{ go_along = [{way}, 0, 0], speed = 1.4 }}]");
        let crowd = one_horse(&format!("ramp{way}"), 48, "[set]\nmesh = \"ramp.obj\"", &cue);
        for frame in (1..48).map(f64::from) {
            let back = joint(&crowd, ONE, "Chest", frame) - joint(&crowd, ONE, "Hips", frame);
            // At rest, the chest is 0.08 m under the hips and 0.83 m ahead of them.
            let pitch = back.y.atan2(plan(back).length()) + 0.096;
            assert!((pitch - 0.245 * way).abs() < 0.06, "{pitch}");
            let over = HOOVES.map(|hoof| joint(&crowd, ONE, hoof, frame)).map(|at| at.y - 0.25 * at.x);
            assert!(over.iter().all(|&over| over > 0.065) && over.iter().any(|&over| over < 0.085), "{over:?}");
            assert_bounded(&crowd, ONE, frame, 2);
        }
    }
}

#[test]
fn a_horse_banks_and_bends_into_a_turn_whichever_frames_are_read() {
    let ring: Vec<_> = (0..=12)
        .map(|at| TAU * (at % 12) as f32 / 12.0)
        .map(|at| [20.0 - 20.0 * at.cos(), 0.0, 20.0 * at.sin()])
        .collect();
    let crowd = one_horse("ring", 320, "", &format!("cue = [{{ follow = {ring:?}, speed = 7 }}]"));
    // The balanced bank is atan(v² / r g), to its left, which is +X at first.
    let frames = || (100..148).map(f64::from);
    let across = |frame| (joint(&crowd, ONE, "LeftThigh", frame) - joint(&crowd, ONE, "RightThigh", frame)).normalize();
    let bank = frames().map(|frame| -across(frame).y.asin()).sum::<f32>() / 48.0;
    assert!((bank - (49.0f32 / (20.0 * 9.81)).atan()).abs() < 0.06, "{bank}");
    assert!(frames().all(|frame| pose(&crowd, ONE, frame).joints[7].translation.x > 0.2), "its head is inside");
    for frame in [100, 107, 294, 295, 296] {
        let part =
            Crowd::open(&folder().join("out/ring.walla"), Some(FrameRange { first: frame, last: frame })).unwrap();
        assert_eq!(pose(&part, ONE, f64::from(frame) + 0.3).joints, pose(&crowd, ONE, f64::from(frame) + 0.3).joints);
        assert_bounded(&crowd, ONE, frame.into(), 0);
    }
}

#[test]
fn two_herds_cross_with_their_spines_apart() {
    let herd = |area: &str, way: &str| {
        format!(
            "[[group]]\ncast = \"horse\"\ncount = 10\nplace = {{ box = {area} }}\ncue = [{{ go_along = {way}, flock = true }}]\n"
        )
    };
    let herds = herd("[[-18, 0, -4], [-5, 0, 4]]", "[1, 0, 0]") + &herd("[[-4, 0, -18], [4, 0, -5]]", "[0, 0, 1]");
    let crowd = simulate("herds", &format!("frames = [1, 400]\n{HORSE}{herds}"));
    for frame in (1..400).step_by(4).map(f64::from) {
        let spine = |agent| {
            ["Tail1", "Hips", "Back", "Chest", "Neck2", "Head"].map(|name| plan(joint(&crowd, agent, name, frame)))
        };
        let spines: Vec<_> = crowd.agents().map(spine).collect();
        for (one, other) in
            spines.iter().enumerate().flat_map(|(at, one)| spines[..at].iter().map(move |other| (one, other)))
        {
            assert!(one.iter().all(|a| other.iter().all(|b| a.distance(*b) > 0.62)), "at {frame}");
        }
    }
    assert!(tracks(&crowd).iter().all(|track| track[0].distance(track[399]) > 10.0));
}

fn prepare(body: &Character, takes: &Character) -> walla_base::Result<(Cast, Catalogue)> {
    let character = Arc::new(takes.clone());
    let take = |(clip, raw): (usize, &RawClip)| TakeSource {
        name: raw.name.clone(),
        character: Arc::clone(&character),
        clip,
        reading: Default::default(),
        settings: Default::default(),
        is_action: false,
        source: String::new(),
        place: Place::default(),
    };
    let takes: Vec<_> = takes.clips.iter().enumerate().map(take).collect();
    walla_mocap::prepare(
        vec![BodySource { character: body.clone(), ..Default::default() }],
        &takes,
        &mut Diagnostics::default(),
    )
}

#[test]
fn an_animal_with_no_telling_names_is_understood_in_any_unit_and_axes() {
    let mut horse = walla_stock::horses().remove(0);
    let (_, usual) = prepare(&horse, &horse).unwrap();
    let numbered =
        horse.skeleton.joints().iter().zip(0..).map(|(joint, at)| Joint { name: format!("n{at}"), ..joint.clone() });
    horse.skeleton = Skeleton::new(numbered.collect()).unwrap();
    horse.clips.iter_mut().zip(0..).for_each(|(clip, at)| clip.name = format!("take{at}"));
    let rotation = Quat::from_rotation_x(FRAC_PI_2) * Quat::from_rotation_y(-FRAC_PI_2);
    horse.transform(100.0, Rigid { rotation, translation: Vec3::new(300.0, -50.0, 20.0) });
    let (cast, found) = prepare(&horse, &horse).unwrap();
    let member = &cast.members[0];
    assert!((member.height - 2.085).abs() < 0.01 && member.footprint.max.z > 1.5 && member.footprint.min.z > -0.95);
    assert_eq!(member.fit.legs.iter().map(|leg| leg.foot.0).collect::<Vec<_>>(), [19, 25, 30, 35]);
    for (usual, found) in usual.clips.iter().zip(&found.clips) {
        assert!((usual.speed - found.speed).abs() < 0.01 && usual.tags == found.tags, "{usual:?} {found:?}");
    }
}

/// A beetle on six sprawling legs, which swing about their hips on the spot, three at a time.
fn beetle() -> Character {
    let joint = |parent: Option<usize>, offset: Vec3| Joint {
        name: "bone".into(),
        parent: parent.map(|parent| JointId(parent as u16)),
        rest: Rigid::from_translation(offset),
        tip: None,
    };
    let (mut joints, mut curves) = (vec![joint(None, Vec3::Y * 0.4)], Vec::new());
    for leg in 0..6 {
        let (side, top) = (if leg % 2 == 0 { 1.0 } else { -1.0 }, joints.len());
        let bones = [[0.15, 0.0, 0.5 - 0.5 * (leg / 2) as f32], [0.3, 0.1, 0.0], [0.2, -0.48, 0.0]];
        for (bone, parent) in bones.into_iter().zip([0, top, top + 1]) {
            joints.push(joint(Some(parent), Vec3::from(bone) * Vec3::new(side, 1.0, 1.0)));
        }
        let turn = |key: usize| {
            let phase = (key + 12 * ((leg + leg / 2) % 2)) % 24;
            let (sweep, lift) =
                if phase < 12 { (phase as f32 / 6.0 - 1.0, 0.0) } else { (3.0 - phase as f32 / 6.0, 1.0) };
            Quat::from_rotation_y(0.3 * side * sweep) * Quat::from_rotation_z(0.3 * side * lift * (1.0 - sweep * sweep))
        };
        let (times, values) = (0..=24).map(|key| (key as f32 / 24.0, turn(key))).unzip();
        let rotation = Some(Curve { times, values, interpolation: Interpolation::Linear });
        curves.push(JointCurves { joint: JointId(top as u16), translation: None, rotation });
    }
    let skeleton = Skeleton::new(joints).unwrap();
    let corners = [[-0.02, -0.02, -0.02], [0.02, -0.02, -0.02], [0.0, -0.02, 0.02], [0.0, 0.02, 0.0]].map(Vec3::from);
    let count = skeleton.len() as u32;
    let mut mesh = Mesh {
        positions: skeleton.rest_model().iter().flat_map(|joint| corners.map(|at| joint.translation + at)).collect(),
        triangles: (0..count)
            .flat_map(|at| [[0, 1, 2], [0, 3, 1], [1, 3, 2], [2, 3, 0]].map(|face| face.map(|corner| 4 * at + corner)))
            .collect(),
        pieces: vec![MeshPiece { triangles: 0..4 * count, material: 0 }],
        ..Mesh::default()
    };
    mesh.compute_normals();
    let skin = Skin {
        influences: 1,
        joints: skeleton.ids().flat_map(|id| [id; 4]).collect(),
        weights: vec![1.0; 4 * count as usize],
    };
    Character {
        skeleton,
        meshes: vec![SkinnedMesh { mesh, skin, morphs: Vec::new() }],
        materials: vec![Material::plain("shell", Vec3::ONE)],
        clips: vec![RawClip { name: "scuttle".into(), duration: 1.0, joints: curves, ..RawClip::default() }],
        ..Character::default()
    }
}

#[test]
fn six_legs_on_the_spot_get_their_speed_from_their_feet() {
    let (cast, catalogue) = prepare(&beetle(), &beetle()).unwrap();
    let (fit, clip) = (&cast.members[0].fit, &cast.motion.clips[0]);
    // Each foot, 0.5 m out from its hip, sweeps through 0.6 radians in half a second.
    let speed = catalogue.clips[0].speed * fit.scale;
    assert!(fit.legs.len() == 6 && catalogue.clips[0].on_the_spot && (speed - 0.59).abs() < 0.03, "{speed}");
    for (leg, contacts) in clip.contacts.iter().enumerate() {
        let middle = if (leg + leg / 2) % 2 == 0 { 0.25 } else { 0.75 };
        assert!(
            contacts.iter().any(|run| run.contains(&middle))
                && contacts.iter().all(|run| !run.contains(&(1.0 - middle)))
        );
    }
    let error = prepare(&beetle(), &walla_stock::deer()[0]).err().unwrap().to_string();
    assert!(error.contains("on 6 legs cannot share the motion of one on 4"), "{error}");
}

#[test]
fn what_does_not_go_together_is_an_error_with_its_line() {
    for (cast, wanted) in [
        ("bodies = [\"stock:deer#hind\", \"stock:people#ada\"]", "its cast has people"),
        ("bodies = [\"stock:deer#hind\"]\nclips = [\"stock:clips#walk\"]", "the cast's body is no person"),
        ("bodies = [\"stock:bird\"]\nclips = [\"stock:bird\"]", "no clip that travels"),
        ("bodies = [\"stock:bird\"]\nclips = [\"stock:bird\"]\nclip.flap.contacts.left = [[1, 2]]", "no \"left\" foot"),
    ] {
        let text = format!(
            "frames = [1, 2]\n[cast.odd]\n{cast}\n[[group]]\ncast = \"odd\"\ncue = [{{ go_along = [1, 0, 0] }}]"
        );
        let error = open(&shot("odd", &text), &[]).and_then(|shot| shot.simulate()).unwrap_err().to_string();
        assert!(error.contains(wanted) && error.contains("odd.toml:"), "{error}");
    }
}
