//! Damages good files at random. Each must be refused with its name, or read into something that can be used.

use serde_json::{Value, json};
use walla_base::{Random, Result};
use walla_formats::{read_character, read_sequence, read_set};
use walla_rig::Body;
use walla_scene::Ground;

use crate::figure::Figure;
use crate::limb::{BODY, HIP, Limb};
use crate::{assert_refused, bvh, character, gltf_extras, obj, packed, read, usd};

/// `WALLA_DAMAGE_ROUNDS` asks for a longer search.
fn rounds() -> impl Iterator<Item = Random> {
    (0..std::env::var("WALLA_DAMAGE_ROUNDS").map_or(500, |count| count.parse().unwrap())).map(Random::new)
}

fn damaged(bytes: &[u8], random: Random) -> Vec<u8> {
    let words: [&[u8]; 12] =
        [b"", b"\n", b"-", b"9e11", b"1e-44", b"nan", b"0", b"}", b"{", b"\xFF\x7F", "é".as_bytes(), b"/"];
    let mut bytes = bytes.to_vec();
    for random in (0..=random.index(3) as u64).map(|change| random.with(change)) {
        let at = random.with(0).index(bytes.len() + 1);
        let end = bytes.len().min(at + random.with(1).index(5));
        match random.index(8) {
            0 => bytes.truncate(at),
            1..4 => bytes[at..end].fill(random.with(2).bits() as u8),
            _ => _ = bytes.splice(at..end, words[random.with(2).index(words.len())].iter().copied()),
        }
    }
    bytes
}

fn pointers(value: &Value, here: String, all: &mut Vec<String>) {
    match value {
        Value::Array(list) => {
            list.iter().enumerate().for_each(|(at, item)| pointers(item, format!("{here}/{at}"), all))
        }
        Value::Object(map) => map.iter().for_each(|(key, item)| pointers(item, format!("{here}/{key}"), all)),
        _ => {}
    }
    all.extend((!here.is_empty()).then_some(here));
}

fn accepted<T>(result: Result<T>) -> Option<T> {
    result.inspect_err(|error| assert!(error.to_string().contains("群衆"), "no file is named: {error}")).ok()
}

/// Gives whether the files were read.
fn survives(files: &[(&str, &[u8])]) -> bool {
    let set = accepted(read(read_set, files).0);
    if let Some(set) = &set {
        assert!(set.triangles().flatten().all(|corner| corner.is_finite()));
        Ground::new(Some(set)).under(set.bounds().max, 0.0);
    }
    let Some(character) = accepted(read(read_character, files).0) else { return set.is_some() };
    for clip in &character.clips {
        let pose = clip.model_pose(&character.skeleton, 0.4 * clip.duration);
        assert!(pose.iter().all(|joint| joint.rotation.is_finite() && joint.translation.is_finite()), "{clip:?}");
    }
    character.meshes.is_empty() || Body::build(character).is_ok()
}

fn assert_both_outcomes(outcomes: impl Iterator<Item = bool>) {
    let (read, refused): (Vec<_>, Vec<_>) = outcomes.partition(|&was_read| was_read);
    assert!(read.len() > 10 && refused.len() > 10, "{} read, {} refused", read.len(), refused.len());
}

#[test]
fn damaged_bvh_never_panics() {
    assert_both_outcomes(rounds().map(|random| survives(&[("a.bvh", &damaged(bvh::TAKE.as_bytes(), random))])));
}

#[test]
fn damaged_obj_and_mtl_never_panic() {
    assert_both_outcomes(rounds().map(|random| {
        let [yard, materials] = [obj::YARD, obj::MATERIALS].map(|text| damaged(text.as_bytes(), random.named(text)));
        survives(&[("a.obj", &yard), ("matériaux.mtl", &materials)])
    }));
}

#[test]
fn damaged_fbx_never_panics() {
    let mut limb = Limb::bending();
    let channel = limb.shape(&[(40, 1), (100, 2)]);
    limb.key(channel, "DeformPercent", "DeformPercent", &[(0.0, 0.0), (3.0, 90.0)]);
    limb.add("Material", "cloth", "", BODY, "");
    assert_both_outcomes(rounds().map(|random| survives(&[("a.fbx", &damaged(limb.text().as_bytes(), random))])));
}

#[test]
fn damaged_draco_and_meshopt_never_panic() {
    for make in [gltf_extras::with_draco, gltf_extras::with_meshopt] {
        assert_both_outcomes(rounds().map(|random| {
            let mut figure = make();
            let packed = figure.bytes.split_off(Figure::new().bytes.len());
            figure.bytes.extend(damaged(&packed, random).into_iter().chain([0; 64]));
            survives(&[("a.glb", &figure.glb())])
        }));
    }
}

#[test]
fn damaged_gltf_never_panics() {
    let numbers = [0, 1, 2, 3, 7, 5122, 65_536, u64::MAX].map(Value::from);
    let others = [
        json!(-1),
        json!(1e11),
        json!(1e300),
        json!([]),
        json!({}),
        json!("VEC4"),
        json!("CUBICSPLINE"),
        json!("weights"),
    ];
    assert_both_outcomes(rounds().map(|random| {
        let (mut figure, mut all) = (Figure::new(), Vec::new());
        figure.add_morph();
        figure.json["nodes"][0]["scale"] = json!([1, 1, 1]);
        figure.json["nodes"][1]["rotation"] = json!([0, 0, 0, 1]);
        pointers(&figure.json, String::new(), &mut all);
        match random.index(4) {
            0 => return survives(&[("a.glb", &damaged(&figure.glb(), random.with(9)))]),
            1 => figure.bytes = damaged(&figure.bytes, random.with(9)),
            changes => {
                for random in (1..changes as u64).map(|change| random.with(change)) {
                    let choices = if random.index(3) == 0 { &others } else { &numbers };
                    let slot = figure.json.pointer_mut(&all[random.with(0).index(all.len())]);
                    slot.into_iter().for_each(|slot| *slot = choices[random.with(1).index(8)].clone());
                }
            }
        }
        survives(&[("a.glb", &figure.glb())])
    }));
}

#[test]
fn damaged_usd_and_alembic_never_panic() {
    let files = [
        ("a.usda", usd::ARM.as_bytes().to_vec()),
        ("a.usdc", packed::usdc(3)),
        ("a.usdz", packed::usdz(&[("a.usdc", &packed::usdc(3))], 0)),
        ("a.abc", packed::alembic(&[&packed::CORNERS, &[1.0; 9]], false)),
    ];
    for (name, bytes) in files {
        assert_both_outcomes(rounds().map(|random| survives(&[(name, &damaged(&bytes, random))])));
    }
}

#[test]
fn a_small_file_does_not_unfold_into_gigabytes() {
    let points = ["(1, 0, 0)"; 300].join(",");
    let faces = "int[] faceVertexCounts = [3]\nint[] faceVertexIndices = [0, 1, 2]";
    let stray = format!(
        "#usda 1.0\ndef Mesh \"m\" {{\n{faces}\npoint3f[] points.timeSamples = {{ 0: [{points}], 999990: [{points}] }}\n}}"
    );
    let error = read(read_set, &[("a.usda", stray.as_bytes())]).0.unwrap_err().to_string();
    assert!(error.contains("stray key"), "{error}");

    let mut figure = Figure::new();
    figure.json["animations"][0]["samplers"][0]["input"] = figure.floats("SCALAR", &[0.0, 40_000.0]).into();
    (0..60).for_each(|_| _ = figure.push("nodes", json!({ "mesh": 0, "skin": 0 })));
    let played = read(|path, said| read_sequence(path, None, said), &[("a.gltf", figure.text().as_bytes())]).0;
    assert!(played.is_err_and(|error| error.to_string().contains("stray key")));

    let twice =
        |at: usize| ["a", "b"].map(|name| format!("def \"{name}\" (references = </p{}>) {{}}\n", at + 1)).concat();
    let doubling: String = (0..30).map(|at| format!("def \"p{at}\" {{\n{}}}\n", twice(at))).collect();
    assert_refused("a.usda", format!("#usda 1.0\n{doubling}"), &["unfold"]);

    let mut limb = Limb::bending();
    let channel = limb.shape(&[(100, 1)]);
    (0..30).for_each(|_| _ = limb.add("Model", "spare", "Null", HIP, ""));
    limb.key(channel, "DeformPercent", "DeformPercent", &[(0.0, 0.0), (900_000.0, 90.0)]);
    assert_refused("a.fbx", limb.text(), &["unfold"]);
}

#[test]
fn a_shape_that_would_overflow_is_refused_in_a_character_and_in_a_set() {
    for (old, new) in [("offsets = [(0, 2, 0)]", "offsets = [(0, 3e37, 0)]"), ("0: [0], 2: [1]", "0: [3e38], 2: [1]")] {
        let text = usd::ARM.replace(old, new);
        assert_refused("a.usda", &text, &["bulge", "not a number"]);
        assert!(read(read_set, &[("a.usda", text.as_bytes())]).0.is_err());
    }
}

#[test]
fn a_joint_that_rests_flat_leaves_its_points_finite() {
    let flat = usd::ARM.replace("(0, 0, 1, 0), (1, 0, 0, 1))]", "(0, 0, 0, 0), (1, 0, 0, 1))]");
    let (arm, _) = character("a.usda", &flat);
    let points: Vec<_> = [&arm.playback.pose, &arm.clips[0]].map(|clip| arm.points_at(clip, 0.0)).concat();
    assert!(flat != usd::ARM && !points.is_empty() && points.iter().all(|point| point.is_finite()), "{points:?}");
}
