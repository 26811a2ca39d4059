//! Whole libraries of clips, and character files that hold more or other than one person.

use std::f32::consts::FRAC_PI_2;
use std::sync::{Arc, LazyLock};

use glam::{Quat, Vec3};
use walla_anim::{Joint, JointId, Rigid, Skeleton};
use walla_base::{Diagnostics, Place};
use walla_mocap::{BodySource, Catalogue, ClipSettings, Reading, Survey, TakeSource};
use walla_rig::Character;

use crate::messages::Heard;
use crate::stage::write;
use crate::takes::{RATE, Take};

static BODY: LazyLock<Character> = LazyLock::new(|| walla_stock::people().swap_remove(0));

/// The cast's height and clips, and its warnings.
fn prepare(character: Character, reading: Reading, takes: &[TakeSource]) -> (f32, Catalogue, String) {
    let (body, mut diagnostics) = (BodySource { character, reading, ..BodySource::default() }, Diagnostics::default());
    let (cast, catalogue) = walla_mocap::prepare(vec![body], takes, &mut diagnostics).unwrap();
    let points = cast.members[0].body.parts().iter().map(|part| part.mesh(0).bounds().max.y);
    (points.fold(0.0, f32::max), catalogue, diagnostics.into_iter().map(|warning| warning.to_string()).collect())
}

fn source(name: &str, take: &Take) -> TakeSource {
    let path = take.write(&format!("library/{name}"));
    TakeSource {
        name: name.to_owned(),
        character: Arc::new(walla_formats::read_character(&path, &mut Diagnostics::default()).unwrap()),
        clip: 0,
        reading: Reading::default(),
        settings: ClipSettings::default(),
        is_action: false,
        source: String::new(),
        place: Place::default(),
    }
}

/// A stock clip whose travel is so many times what its steps give.
fn with_travel(clip: &str, times: f32) -> Take {
    let mut take = Take::of(clip);
    for pose in &mut take.frames {
        let more = pose[0].translation.with_y(0.0) * (times - 1.0);
        pose.iter_mut().for_each(|joint| joint.translation += more);
    }
    take
}

#[test]
fn a_crowd_keeps_to_the_plain_clips_of_a_library() {
    let idle = Take::of("idle");
    let with_arms = |to: Vec3| Take {
        frames: idle.frames.iter().map(|pose| idle.aimed(pose.clone(), ["UpperArm", "LowerArm"], to)).collect(),
        ..idle.clone()
    };
    let mut backward = Take::of("walk");
    backward.frames.reverse();
    let mut takes = vec![
        source("01", &idle),
        source("02", &Take::of("walk")),
        source("03", &Take::of("run")),
        source("04", &with_arms(Vec3::X)),
        source("05", &with_arms(Vec3::Z)),
        source("06", &Take { frames: vec![idle.frames[0].clone(); RATE as usize], ..idle.clone() }),
        source("07", &with_travel("walk", 4.0)),
        source("08", &backward),
        source("Torch_Idle", &idle),
        source("Swimming", &Take::of("walk")),
    ];
    let chosen = |catalogue: &Catalogue, tags: &[&str]| {
        let chosen = catalogue.chosen(&tags.iter().map(|&tag| tag.to_owned()).collect::<Vec<_>>());
        let clips = catalogue.clips.iter().zip(chosen).filter(|(_, chosen)| *chosen);
        clips.map(|(clip, _)| clip.name.as_str()).collect::<Vec<_>>().join(" ")
    };
    let catalogue = prepare(BODY.clone(), Reading::default(), &takes).1;
    assert_eq!([chosen(&catalogue, &[]), chosen(&catalogue, &["walk"])], ["01 02 03", "01 02"]);
    assert_eq!(chosen(&catalogue, &["special"]), "05 07 08 Torch_Idle Swimming");

    (takes[8].settings.picked, takes[9].settings.tags) = (true, vec!["walk".to_owned()]);
    assert_eq!(chosen(&prepare(BODY.clone(), Reading::default(), &takes).1, &[]), "01 02 03 Torch_Idle Swimming");
    assert_eq!(chosen(&prepare(BODY.clone(), Reading::default(), &takes[3..4]).1, &[]), "stand");
}

#[test]
fn flight_and_not_speed_tells_a_run_from_a_walk() {
    for (clip, travel, tag) in [("walk_brisk", 1.0, "walk"), ("walk_brisk", 0.0, "walk"), ("run", 0.0, "run")] {
        let take = Take { frame_time: if tag == "walk" { 0.6 } else { 1.0 } / RATE, ..with_travel(clip, travel) };
        let facts = &prepare(BODY.clone(), Reading::default(), &[source("hurry", &take)]).1.clips[0];
        assert!(facts.speed > 2.4 && facts.tags == [tag], "{facts:?}");
    }
}

#[test]
fn a_take_that_skates_is_doubted_and_its_crowd_is_caught() {
    with_travel("walk_turn_45", 4.0).write("skating");
    let cast = "[cast.c]\nbodies = [\"stock:people#ben\"]\nclips = [\"takes/skating.bvh\"]";
    let path =
        write("skating.toml", &format!("frames = [1, 48]\n{cast}\n[[group]]\ncue = [{{ go_along = [1, 0, 0] }}]"));
    let heard = Heard::default();
    let quality = walla::Shot::open(path, &walla::Options::default(), &heard).unwrap().check().unwrap();
    let said = heard.0.into_inner().unwrap();
    assert!(said.contains("never hold still") && said.contains("feet skate"), "{said} {quality}");
}

#[test]
fn a_stray_mesh_is_left_out() {
    let mut cluttered = BODY.clone();
    let mut joints = cluttered.skeleton.joints().to_vec();
    joints.push(Joint { name: "Cube".to_owned(), parent: None, rest: Rigid::IDENTITY, tip: None });
    cluttered.skeleton = Skeleton::new(joints).unwrap();
    let mut stray = cluttered.meshes[0].clone();
    stray.mesh.name = "Cube".to_owned();
    stray.mesh.positions.iter_mut().for_each(|point| point.y -= 1.0);
    stray.skin.joints.fill(JointId(cluttered.skeleton.len() as u16 - 1));
    cluttered.meshes.push(stray);
    let (height, _, said) = prepare(cluttered, Reading::default(), &[]);
    assert!(said.contains("\"Cube\" is left out") && (1.5..2.0).contains(&height), "{height} {said}");
}

#[test]
fn a_body_in_feet_is_doubted_unless_its_unit_is_stated() {
    let mut giant = BODY.clone();
    giant.transform(1.0 / 0.3048, Rigid::IDENTITY);
    assert!(prepare(giant.clone(), Reading::default(), &[]).2.contains("`units`"));
    assert_eq!(prepare(giant, Reading { metres_per_unit: Some(1.0), ..Reading::default() }, &[]).2, "");
}

#[test]
fn a_body_on_all_fours_is_refused() {
    let mut joints = BODY.skeleton.joints().to_vec();
    let spine = joints.iter_mut().find(|joint| joint.name == "Spine").unwrap();
    // A long level back, so that the body is longer than it is tall.
    spine.rest = Rigid { rotation: Quat::from_rotation_x(FRAC_PI_2), translation: Vec3::Z };
    let animal = Character { skeleton: Skeleton::new(joints).unwrap(), ..BODY.clone() };
    let error = Survey::new(&animal, &Reading::default()).unwrap_err().to_string();
    assert!(error.contains("not two-legged"), "{error}");
}
