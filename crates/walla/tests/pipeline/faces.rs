//! Faces and eyes: what cues and edits ask, what clips bring, and what bodies have.

use std::sync::Arc;

use glam::{Quat, Vec3};
use walla_anim::{Curve, Interpolation, Joint, JointCurves, JointId, Rigid, Skeleton};
use walla_base::FrameRange;
use walla_crowd::sealed::seal_value;
use walla_crowd::{AgentId, CacheWriter, Crowd, Deformed, Pose, Recipe, Span};
use walla_mocap::{BodySource, TakeSource};
use walla_rig::Character;

use crate::messages::{fails, warnings};
use crate::stage::{self, pose};
use crate::takes::STOCK;

pub const ONE: &str =
    "frames = [1, 200]\n[[group]]\nname = 'a'\nplace = { box = [[0, 0, 0], [0, 0, 0]] }\nfacing = [0, 0, 9]\n";
const ROW: &str = "frames = [1, 200]\n[[group]]\nname = 'a'\ncount = 12\n";
const FIRST: AgentId = AgentId(0);
const STILL: &str = "hold_gaze = 1, hold_lids = 1";

pub fn weight(crowd: &Crowd, agent: AgentId, morph: &str, frame: i32) -> f32 {
    let id = crowd.member(agent).body.morph_names().iter().position(|name| name == morph).unwrap();
    pose(crowd, agent, frame.into()).morphs.iter().find(|each| each.0 == id).unwrap().1
}

pub fn points(crowd: &Crowd, frame: i32) -> Vec<Vec3> {
    let (mut points, time) = (Vec::new(), crowd.roster().clock.rate.time(frame.into()));
    crowd.deform(FIRST, time, 0, &mut Pose::default(), Deformed { points: &mut points, normals: None });
    points
}

/// A shot of one agent, with a body of the test's own that plays the first clip of `take` throughout.
pub fn played(name: &str, text: &str, character: Character, take: Character) -> Crowd {
    let take = TakeSource {
        name: "idle".to_owned(),
        character: Arc::new(take),
        clip: 0,
        reading: Default::default(),
        settings: Default::default(),
        is_action: false,
        source: String::new(),
        place: Default::default(),
    };
    let body = BodySource { character, ..BodySource::default() };
    let (cast, _) = walla_mocap::prepare(vec![body], &[take], &mut Default::default()).unwrap();
    let (usual, path) = (stage::simulate(name, text), stage::folder().join(format!("{name}_own.walla")));
    let (spans, mut roster) = (vec![Span::new(0, 0, Default::default(), 1.0)], usual.roster().clone());
    roster.agents[0].blend = None;
    let writer = CacheWriter::create(&path, &roster, &[("", &seal_value(&cast))]).unwrap();
    writer.finish(|_| Recipe { spans: spans.clone(), ..usual.whole_recipe(FIRST) }).unwrap();
    Crowd::open(&path, None).unwrap()
}

/// Adds a joint at a point, and gives it.
pub fn add_joint(character: &mut Character, name: &str, parent: &str, at: impl Fn(Vec3) -> Vec3) -> JointId {
    let mut joints = character.skeleton.joints().to_vec();
    let parent = joints.iter().position(|joint| joint.name == parent).unwrap();
    let above = character.skeleton.rest_model()[parent];
    let rest = Rigid::from_translation(above.inverse().point(at(above.translation)));
    joints.push(Joint { name: name.to_owned(), parent: Some(JointId(parent as u16)), rest, tip: None });
    character.skeleton = Skeleton::new(joints).unwrap();
    JointId(character.skeleton.len() as u16 - 1)
}

pub fn without_morphs(mut character: Character) -> Character {
    character.meshes.iter_mut().for_each(|part| part.morphs.clear());
    character
}

#[test]
fn each_agent_takes_up_an_expression_in_its_own_time_and_strength_and_drops_it_again() {
    let cues =
        "cue = [{ idle = true, duration = 40 }, { idle = true, face = 'smile', duration = 80 }, { idle = true }]";
    let crowd = stage::simulate("smiles", &format!("{ROW}{cues}"));
    let (mut starts, order) = (Vec::new(), |agent, frame| pose(&crowd, agent, frame).morphs.into_iter().map(|it| it.0));
    for agent in crowd.agents() {
        let smile: Vec<_> = (1..=200).map(|frame| weight(&crowd, agent, "mouthSmileLeft", frame)).collect();
        assert!(smile[30] == 0.0 && smile[90] > 0.25 && smile[190] == 0.0, "{smile:?}");
        assert!(smile.windows(2).all(|pair| (pair[1] - pair[0]).abs() < 0.3 * smile[90]), "{smile:?}");
        starts.push(smile.iter().position(|&weight| weight > 0.5 * smile[90]).unwrap());
        let mut once: Vec<_> = order(agent, 1.0).collect();
        assert!(order(agent, 90.5).eq(once.iter().copied()));
        once.sort_unstable();
        assert!(once.is_sorted_by(|a, b| a < b));
    }
    assert!(starts.iter().max().unwrap() - starts.iter().min().unwrap() >= 4, "{starts:?}");
}

#[test]
fn an_edit_overrides_only_the_controls_that_it_keys() {
    let cue = "cue = [{ idle = true, face = 'wry' }]\n[expression.wry]\nsmile_left = 0.6\nbrow_down = 0.5\n";
    let edit = format!("[[edit]]\ngroup = 'a'\nface = {{ smile = {{ keys = [[50, 0], [150, 1]] }}, {STILL} }}");
    let [before, after] = [String::new(), edit].map(|edit| stage::simulate("keyed_face", &format!("{ONE}{cue}{edit}")));
    let [none, half, whole] = [50, 100, 150].map(|frame| weight(&after, FIRST, "mouthSmileLeft", frame));
    assert!(none == 0.0 && (half / whole - 0.5).abs() < 1e-4 && weight(&before, FIRST, "mouthSmileLeft", 50) > 0.2);
    assert!(weight(&after, FIRST, "browDownLeft", 100) > 0.15 && weight(&before, FIRST, "mouthSmileRight", 100) == 0.0);
    assert!((1..200).all(|frame| weight(&after, FIRST, "eyeBlinkLeft", frame) == 0.0));
}

#[test]
fn talkers_open_their_mouths_at_the_rate_of_speech_and_not_together() {
    let crowd = stage::simulate("talkers", &format!("{ROW}cue = [{{ idle = true, face = 'talk' }}]"));
    let peaks = |agent: AgentId| {
        let jaw: Vec<_> = (1..=192).map(|frame| weight(&crowd, agent, "jawOpen", frame)).collect();
        (1..191).filter(|&at| jaw[at] > jaw[at - 1].max(jaw[at + 1])).collect::<Vec<_>>()
    };
    let all: Vec<_> = crowd.agents().map(peaks).collect();
    assert!(all.iter().all(|own| (16..48).contains(&own.len())), "{all:?}");
    assert!(all[1..].iter().all(|own| own.iter().filter(|at| all[0].contains(at)).count() < own.len() / 2));
}

#[test]
fn eyes_live_by_default_and_alike_whichever_frames_are_loaded() {
    let path = stage::open(&stage::shot("living", &format!("{ROW}cue = [{{ wander = true }}]")), &[]).unwrap();
    let (path, mut blinks) = (path.simulate().unwrap(), Vec::new());
    let crowd = Crowd::open(&path, None).unwrap();
    for agent in crowd.agents() {
        let gaze =
            |frame| weight(&crowd, agent, "eyeLookOutLeft", frame) - weight(&crowd, agent, "eyeLookInLeft", frame);
        let steps: Vec<_> = (1..200).map(|frame| (gaze(frame + 1) - gaze(frame)).abs()).collect();
        let jumps = steps.iter().filter(|&&step| step > 0.04).count();
        assert!((3..60).contains(&jumps) && steps.iter().all(|&step| step > 0.0), "{jumps} {steps:?}");
        blinks.push((1..200).find(|&frame| weight(&crowd, agent, "eyeBlinkLeft", frame) > 0.6).unwrap());
    }
    assert!(blinks.iter().filter(|&&frame| frame == blinks[0]).count() < 4, "{blinks:?}");
    for frame in [1, 127, 129, 200] {
        let part = Crowd::open(&path, Some(FrameRange { first: frame, last: frame })).unwrap();
        assert!(crowd.agents().all(|it| pose(&part, it, frame.into()).morphs == pose(&crowd, it, frame.into()).morphs));
    }
}

#[test]
fn the_eyes_get_to_a_target_before_the_head_and_the_brows_and_the_cornea_go_with_them() {
    let edit = format!("[[edit]]\ngroup = 'a'\nface = {{ {STILL} }}\n[[edit]]\ngroup = 'a'\nat = 50\nlook_delay = 0\n");
    let crowd = stage::simulate("leading", &format!("{ONE}{edit}look_at = [30, 20, 30]"));
    let [before, early, late] = [49, 53, 100].map(|frame| weight(&crowd, FIRST, "eyeLookOutLeft", frame));
    assert!(before == 0.0 && early > 2.0 * late && late > 0.0, "{before} {early} {late}");
    for morph in ["browOuterUpLeft", "corneaOutLeft", "corneaInRight"] {
        assert!(weight(&crowd, FIRST, morph, 49) == 0.0 && weight(&crowd, FIRST, morph, 53) > 0.05, "{morph}");
    }
}

/// A glTF file of one triangle and no skeleton, whose left smile rises to 1 over two seconds.
fn face_capture() {
    let numbers = [0.0f32, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 2.0, 0.0, 1.0];
    let bytes: Vec<_> = numbers.iter().flat_map(|number| number.to_le_bytes()).collect();
    walla_base::files::write(&stage::folder().join("capture.bin"), &bytes).unwrap();
    let accessor = |offset: u32, count: u32, kind: &str, [min, max]: [&[f32]; 2]| {
        serde_json::json!({
            "bufferView": 0, "byteOffset": offset, "componentType": 5126, "count": count, "type": kind, "min": min, "max": max,
        })
    };
    let file = serde_json::json!({
        "asset": { "version": "2.0" },
        "buffers": [{ "uri": "capture.bin", "byteLength": 52 }],
        "bufferViews": [{ "buffer": 0, "byteLength": 52 }],
        "accessors": [
            accessor(0, 3, "VEC3", [&[0.0; 3], &[1.0, 1.0, 0.0]]),
            accessor(36, 2, "SCALAR", [&[0.0], &[2.0]]),
            accessor(44, 2, "SCALAR", [&[0.0], &[1.0]]),
        ],
        "meshes": [{
            "primitives": [{ "attributes": { "POSITION": 0 }, "targets": [{ "POSITION": 0 }] }],
            "extras": { "targetNames": ["blendShape1.mouthSmile_L"] },
        }],
        "nodes": [{ "mesh": 0, "name": "head" }],
        "scenes": [{ "nodes": [0] }],
        "animations": [{
            "samplers": [{ "input": 1, "output": 2 }],
            "channels": [{ "sampler": 0, "target": { "node": 0, "path": "weights" } }],
        }],
    });
    stage::write("capture.gltf", &file.to_string());
}

#[test]
fn a_capture_of_a_face_alone_plays_on_another_head_over_a_walk_and_mirrors() {
    face_capture();
    let cast =
        "[cast.own]\nbodies = ['stock:people#ben']\nclips = ['stock:clips']\nactions = { smirk = 'capture.gltf' }";
    let cues = "{ go_along = [0, 0, 1] }, { when = { frame = 20 }, play = 'smirk', joints = 'face', mirror = true }";
    let path = stage::write("captured.toml", &format!("{ONE}cue = [{cues}]\n{cast}"));
    let crowd = Crowd::open(&stage::open(&path, &[]).unwrap().simulate().unwrap(), None).unwrap();
    let [before, early, later, after] = [15, 32, 56, 90].map(|frame| weight(&crowd, FIRST, "mouthSmileRight", frame));
    assert!(before == 0.0 && (later / early - 3.0).abs() < 0.05 && after == 0.0, "{before} {early} {later} {after}");
    assert_eq!(weight(&crowd, FIRST, "mouthSmileLeft", 56), 0.0);
    assert!(stage::tracks(&crowd)[0][56].distance(stage::tracks(&crowd)[0][32]) > 0.8);
}

/// The elf with no morphs, and a jaw that carries what its morph moved.
fn jawed(back: f32) -> Character {
    let mut character = walla_stock::elf();
    let jaw = add_joint(&mut character, "DEF-jaw", "Head", |head| head + Vec3::new(0.0, 0.02, -back));
    for part in &mut character.meshes {
        let moved = part.morphs.iter().filter(|morph| morph.name == "jawOpen");
        let moved = moved.flat_map(|morph| morph.vertices.iter().zip(&morph.position_offsets));
        for (&vertex, _) in moved.filter(|each| each.1.length() > 0.015) {
            part.skin.joints[vertex as usize * part.skin.influences..][..part.skin.influences].fill(jaw);
        }
    }
    without_morphs(character)
}

#[test]
fn a_jaw_joint_drops_the_chin_as_far_wherever_it_is_hinged() {
    let drop = |back: f32| {
        let shot = |open: f32| format!("{ONE}cue = [{{ idle = true, face = {{ jaw_open = {open} }} }}]");
        let [shut, open] = [0.0, 1.0].map(|open| points(&played("jawed", &shot(open), jawed(back), STOCK.clone()), 9));
        shut.iter().zip(open).map(|(shut, open)| shut.distance(open)).fold(0.0, f32::max)
    };
    let [near, far] = [0.0, 0.06].map(drop);
    assert!((0.02..0.06).contains(&near) && (far / near - 1.0).abs() < 0.1, "{near} {far}");
}

#[test]
fn a_blink_just_closes_whether_morphs_or_joints_move_the_lids() {
    let (morphed, mut jointed) = (walla_stock::elf(), walla_stock::elf());
    let balls = jointed.meshes.iter().position(|part| part.mesh.name == "eyes").unwrap();
    for (side, sign) in [("Left", 1.0), ("Right", -1.0)] {
        let ball = walla_geom::Aabb::around(
            morphed.meshes[balls].mesh.positions.iter().copied().filter(|at| at.x * sign > 0.0),
        );
        let centre = ball.centre().with_z(ball.max.z - 0.5 * ball.size().y);
        let [eye, lid] =
            ["Eye", "UpperEyelid"].map(|part| add_joint(&mut jointed, &format!("{side}{part}"), "Head", |_| centre));
        let blink = morphed.meshes[0].morphs.iter().find(|morph| morph.name == format!("eyeBlink{side}")).unwrap();
        let most = blink.position_offsets.iter().map(|offset| offset.length()).fold(0.0, f32::max);
        for (&vertex, offset) in blink.vertices.iter().zip(&blink.position_offsets).filter(|each| each.1.y < 0.0) {
            let (skin, share) = (&mut jointed.meshes[0].skin, offset.length() / most);
            let first = vertex as usize * skin.influences;
            (skin.joints[first + 1], skin.weights[first], skin.weights[first + 1]) = (lid, 1.0 - share, share);
        }
        let part = &mut jointed.meshes[balls];
        let own = part.skin.joints.chunks_mut(part.skin.influences).zip(&part.mesh.positions);
        own.filter(|each| each.1.x * sign > 0.0).for_each(|each| each.0.fill(eye));
    }
    for mut body in [morphed, without_morphs(jointed)] {
        body.meshes.retain(|part| ["body", "eyes"].contains(&part.mesh.name.as_str()));
        let keys =
            format!("{ONE}cue = [{{ idle = true, face = {{ blink = {{ keys = [[1, 0], [11, 1]] }}, {STILL} }} }}]");
        let crowd = played("lidded", &keys, body, STOCK.clone());
        let [open, nearly, shut] = [1, 9, 11].map(|frame| opening(&crowd, frame));
        assert!(open > 0.008 && nearly > 0.05 * open && shut < 0.05 * open, "{open} {nearly} {shut}");
    }
}

/// How much of the left eyeball shows from the front, down its middle, on a body of skin and eyes alone.
fn opening(crowd: &Crowd, frame: i32) -> f32 {
    let (member, pose) = (crowd.member(FIRST), pose(crowd, FIRST, frame.into()));
    let upright = pose.agent_from_rest().nth(member.fit.neck.last().unwrap().index()).unwrap().inverse();
    let all: Vec<_> = points(crowd, frame).into_iter().map(|point| upright.point(point)).collect();
    let [mut skin, mut eyes] = [0, 1].map(|part| member.body.parts()[part].mesh(0));
    (eyes.positions, skin.positions) = (all[skin.positions.len()..].to_vec(), all[..skin.positions.len()].to_vec());
    let middle = walla_geom::Aabb::around(eyes.positions.iter().copied().filter(|point| point.x > 0.0)).centre();
    let depth = |mesh: &walla_geom::Mesh, y: f32| {
        let hits = mesh.corners().filter_map(|corners| {
            let [a, b, c] = corners.map(|corner| corner.truncate() - glam::vec2(middle.x, y));
            let weights = Vec3::new(b.perp_dot(c), c.perp_dot(a), a.perp_dot(b)) / (b - a).perp_dot(c - a);
            weights.cmpge(Vec3::ZERO).all().then(|| weights.dot(corners.map(|corner| corner.z).into()))
        });
        hits.fold(f32::MIN, f32::max)
    };
    let heights = (-80..80).map(|step| middle.y + step as f32 * 2e-4);
    heights.filter(|&y| depth(&eyes, y) > depth(&skin, y)).count() as f32 * 2e-4
}

#[test]
fn a_take_that_turns_a_jaw_joint_opens_a_jaw_of_morphs() {
    let mut take = STOCK.clone();
    let joint = add_joint(&mut take, "Jaw", "Head", |head| head + Vec3::Y * 0.02);
    let values = [0.0, 0.165, 0.33, 0.0].map(Quat::from_rotation_x).into();
    let rotation = Curve { times: vec![0.0, 0.5, 1.0, 1.5], values, interpolation: Interpolation::Linear };
    take.clips[0].joints.push(JointCurves { joint, translation: None, rotation: Some(rotation) });
    let crowd = played("jaw_track", ONE, walla_stock::elf(), take);
    let [shut, half, open] = [1, 13, 25].map(|frame| weight(&crowd, FIRST, "jawOpen", frame));
    assert!(shut < 0.02 && (half / open - 0.5).abs() < 0.03 && (0.6..1.5).contains(&open), "{shut} {half} {open}");
}

#[test]
fn a_table_remaps_and_scales_controls() {
    let cue = format!("{ONE}cue = [{{ idle = true, face = {{ smile = 1, frown = 1 }} }}]\n");
    let table = "[cast.town.face]\nsmile = 0.5\nfrown_left = 'cheekPuff'";
    let [usual, own] = ["", table].map(|table| stage::simulate("remapped", &format!("{cue}{table}")));
    let both = |morph: &str| [&usual, &own].map(|crowd| weight(crowd, FIRST, morph, 9));
    assert!((both("mouthSmileLeft")[1] / both("mouthSmileLeft")[0] - 0.5).abs() < 0.1);
    assert!(both("cheekPuff")[0] == 0.0 && both("cheekPuff")[1] > 0.2);
}

#[test]
fn faults_in_faces_are_told_at_their_lines() {
    let cue = |keys: &str| format!("{ONE}cue = [{{ idle = true, {keys} }}]");
    fails("face_name", &cue("face = 'smiel'"), &["no expression or control is called \"smiel\"", "\"smile\"", ":6:"]);
    fails("face_range", &cue("face = { blink = 3 }"), &["`blink` must be from 0 to 1"]);
    fails("face_hands", &cue("hands = 'first'"), &["did you mean \"fist\""]);
    fails("face_own", &format!("{ONE}[expression.x]\njaw_opn = 1"), &["did you mean \"jaw_open\"", ":7:"]);
    fails("face_morph", &format!("{ONE}[cast.town.face]\nsmile = 'Happy'"), &["a morph called \"Happy\"", ":7:"]);
    let horse = "cast = 'horse'\ncue = [{ idle = true, face = 'smile' }]\n[cast.horse]\nbodies = ['stock:deer']";
    let said = warnings("faceless", &format!("{ONE}{horse}"), &[], |shot| drop(shot.simulate().unwrap()));
    assert!(said.contains("no face to move"), "{said}");
}
