//! Baked rigs in a crowd.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use glam::Vec3;
use serde_json::Value;
use walla::baking::{Baking, bake, controls};
use walla::{Crowd, Promoting, Quiet};

use crate::stage;

static EXAMPLE: LazyLock<PathBuf> =
    LazyLock::new(|| walla::new_shot(stage::folder().join("bake"), Some("bake")).unwrap());

/// One person who waves, in a cache.
fn waving(name: &str, body: &str, more: &str) -> PathBuf {
    let (body, cue) = (EXAMPLE.with_file_name(body), "{ play = \"wave\", face = { smile = 0.6, jaw_open = 0.3 } }");
    let cast = format!(
        "[cast.one]\nbodies = [{body:?}]\nclips = [\"stock:clips#wave\", \"stock:clips#idle\"]\nmuscles = false\n{more}"
    );
    let shot = stage::write(
        &format!("{name}.toml"),
        &format!(
            "frames = [1, 40]\n{cast}\n[[group]]\nname = \"a\"\nplace = {{ box = [[0, 0, 0], [0, 0, 0]] }}\ncue = [{cue}]"
        ),
    );
    stage::open(&shot, &[]).unwrap().simulate().unwrap()
}

fn points(cache: &Path) -> Vec<Vec3> {
    let crowd = Crowd::open(cache, None).unwrap();
    let agent = crowd.agent("a_0").unwrap();
    let on = |frame: f64| {
        let all: Vec<_> =
            crowd.deform(agent, frame, 0).into_iter().flat_map(|part| part.points).map(Vec3::from).collect();
        let [low, high] = crowd.bounds(agent, frame, frame).unwrap().map(Vec3::from);
        assert!(all.iter().all(|point| point.cmpge(low).all() && point.cmple(high).all()));
        all
    };
    [10.0, 25.0, 38.0].into_iter().flat_map(on).collect()
}

fn rms(one: &[Vec3], other: &[Vec3]) -> f32 {
    assert_eq!(one.len(), other.len());
    (one.iter().zip(other).map(|(a, b)| a.distance_squared(*b)).sum::<f32>() / one.len() as f32).sqrt()
}

#[test]
fn a_crowd_drives_correctives_on_motion_that_the_bake_never_saw() {
    let truth = points(&waving("bake_dual", "rig/skeleton.glb", "skinning = \"dual_quaternion\""));
    let [linear, baked] = [("bake_linear", "rig/skeleton.glb"), ("bake_fixed", "body.glb")]
        .map(|(name, body)| rms(&points(&waving(name, body, "")), &truth));
    assert!(baked < 0.6 * linear, "{baked} {linear}");
}

#[test]
fn a_face_of_bones_is_as_its_morphs_were_and_is_promoted_as_controls() {
    let (morphed, boned) = (waving("bake_morphed", "body.glb", ""), waving("bake_boned", "baked.glb", ""));
    assert!(rms(&points(&morphed), &points(&boned)) < 5e-4, "{}", rms(&points(&morphed), &points(&boned)));
    let (hero, again) = (stage::folder().join("bake_hero.glb"), stage::folder().join("bake_again.json"));
    walla::promote(&boned, "a_0", &hero, &Promoting::default(), &Quiet).unwrap();
    controls(&hero, Some(&EXAMPLE.with_file_name("baked.glb")), &again, &Quiet).unwrap();
    let crowd = walla_crowd::Crowd::open(&morphed, None).unwrap();
    let (pose, names) =
        (stage::pose(&crowd, walla_crowd::AgentId(0), 30.0), crowd.member(walla_crowd::AgentId(0)).body.morph_names());
    for file in [hero.with_extension("controls.json"), again] {
        let read: Value = serde_json::from_slice(&std::fs::read(&file).unwrap()).unwrap();
        for (name, weight) in pose
            .morphs
            .iter()
            .map(|own| (&names[own.0], own.1))
            .filter(|own| walla_rig::Channel::of_morph(own.0).is_some())
        {
            let own = read["controls"][name][29].as_f64().unwrap_or(0.0) as f32;
            assert!((own - weight).abs() < 0.05, "{file:?} {name}: {own} {weight}");
        }
        assert!(read["controls"]["jawOpen"][29].as_f64() > Some(0.2));
    }
}

#[test]
fn an_agent_bakes_to_usd_that_keeps_its_drivers() {
    let (cache, to) = (
        waving("bake_agent", "rig/skeleton.glb", "skinning = \"dual_quaternion\""),
        stage::folder().join("bake_agent.usdc"),
    );
    let baking = Baking { agent: Some("a_0".into()), calisthenic: true, correctives: 16, ..Baking::default() };
    assert_eq!(bake(&cache, &to, &baking, &Quiet).unwrap()["correctives"], 16);
    let own = walla_formats::read_character(&to, &mut Default::default()).unwrap();
    let (clip, drivers) = (&own.clips[0], &own.playback.drivers.correctives);
    for seconds in [1.0, 7.5] {
        for (name, weight) in drivers.names.iter().zip(drivers.weights(&clip.model_pose(&own.skeleton, seconds))) {
            assert!(
                (clip.morphs.iter().find(|curve| curve.morph == *name).unwrap().weight.at(seconds) - weight).abs()
                    < 1e-3,
                "{name}"
            );
        }
    }
    assert!(drivers.names.len() == 16 && own.has_morph("jawOpen"));
}
