use std::f32::consts::FRAC_PI_2;

use glam::{Quat, Vec2, Vec3, vec3};
use serde_json::json;
use walla_formats::read_character;
use walla_rig::Character;

use crate::figure::{BENT, CORNERS, Figure};
use crate::{assert_near, assert_refused, character, read, saved_otherwise, set};

/// Every mesh's vertices at a moment of the first clip.
fn posed(figure: &Character, seconds: f32) -> Vec<Vec3> {
    let (pose, rest) = (figure.clips[0].model_pose(&figure.skeleton, seconds), figure.skeleton.rest_model());
    let mut points = Vec::new();
    for part in &figure.meshes {
        for (vertex, &point) in part.mesh.positions.iter().enumerate() {
            let moved = |joint: usize| pose[joint].point(rest[joint].inverse().point(point));
            points.push(part.skin.of(vertex).map(|(joint, weight)| moved(joint.index()) * weight).sum());
        }
    }
    points
}

fn bent(figure: &Figure) -> Vec<Vec3> {
    posed(&character("a.glb", figure.glb()).0, 2.0)
}

#[test]
fn however_it_is_saved_it_reads_the_same() {
    let mut figure = Figure::new();
    figure.json["nodes"][2]["name"] = json!("genoü");
    let clean = character("a.GLB", figure.glb());
    assert_near(&posed(&clean.0, 0.0), &CORNERS);
    assert_near(&posed(&clean.0, 2.0), &BENT);
    for bytes in saved_otherwise(&figure.text()) {
        assert_eq!(character("a.glTF", bytes), clean);
    }
    for uri in ["donn%C3%A9es%201.bin", "données 1.bin", "C:\\work\\DONNéES 1.BIN"] {
        let files = [("a.gltf", figure.text_with(uri).into_bytes()), ("données 1.bin", figure.bytes.clone())];
        assert_eq!(
            read(read_character, &files.each_ref().map(|(name, bytes)| (*name, &bytes[..]))).0.unwrap(),
            clean.0
        );
    }
}

#[test]
fn a_skinned_meshs_own_transform_is_ignored() {
    let mut figure = Figure::new();
    figure.json["nodes"][3]["translation"] = json!([5, 0, 0]);
    figure.json["nodes"][3]["scale"] = json!([3, 3, 3]);
    assert_near(&bent(&figure), &BENT);
    assert_near(&set(&[("a.glb", &figure.glb())]).0.meshes[0].positions, &CORNERS);
}

#[test]
fn a_scaled_and_turned_armature_is_applied_once() {
    for scale in [0.01, 100.0, -1.0] {
        let (mut figure, turn) = (Figure::new(), Quat::from_rotation_x(FRAC_PI_2));
        figure.json["nodes"][0]["scale"] = json!([scale, scale, scale]);
        figure.json["nodes"][0]["rotation"] = json!(turn);
        assert_near(&bent(&figure).iter().map(|&point| turn.inverse() * point / scale).collect::<Vec<_>>(), &BENT);
    }
}

#[test]
fn step_and_cubic_tracks_keep_their_shape() {
    // The cubic leaves its first key at 4 a second, which adds 4 * 2 s / 8 half way.
    let keys = [Vec3::ZERO, Vec3::Y, Vec3::X * 4.0, Vec3::ZERO, Vec3::Y * 3.0, Vec3::ZERO].map(|key| key.to_array());
    for (kind, values, shift) in
        [("STEP", &[keys[1], keys[4]][..], Vec3::ZERO), ("CUBICSPLINE", &keys, vec3(1.0, 1.0, 0.0))]
    {
        let mut figure = Figure::new();
        figure.animate("translation", kind, values.as_flattened());
        assert_near(&posed(&character("a.glb", figure.glb()).0, 1.0)[1..2], &[CORNERS[1] + shift]);
    }
}

#[test]
fn sparse_accessors_are_read_with_or_without_a_view() {
    let mut figure = Figure::new();
    figure.add_morph();
    figure.json["accessors"][0]["sparse"] =
        figure.json["accessors"].as_array().unwrap().last().unwrap()["sparse"].clone();
    let part = character("a.glb", figure.glb()).0.meshes.remove(0);
    assert_near(&part.mesh.positions, &[CORNERS[0], CORNERS[1], Vec3::Z * 4.0]);
    assert_eq!((&*part.morphs[0].name, &*part.morphs[0].vertices), ("smile", &[2][..]));
    assert_near(&part.morphs[0].position_offsets, &[Vec3::Z * 4.0]);
}

#[test]
fn a_second_joint_set_counts() {
    let mut figure = Figure::new();
    figure.primitive()["attributes"]["WEIGHTS_0"] = json!(figure.weights([[1.0, 0.0], [0.0, 0.0], [0.5, 0.0]]));
    figure.primitive()["attributes"]["WEIGHTS_1"] = json!(figure.weights([[0.0, 0.0], [1.0, 0.0], [0.5, 0.0]]));
    figure.primitive()["attributes"]["JOINTS_1"] = json!(figure.integers("VEC4", &[1, 0, 0, 0].repeat(3)));
    assert_near(&bent(&figure), &BENT);
}

#[test]
fn weights_that_do_not_sum_to_one_are_scaled_with_a_warning() {
    let mut figure = Figure::new();
    figure.primitive()["attributes"]["WEIGHTS_0"] = json!(figure.weights([[0.0, 0.0], [0.0, 0.7], [2.0, 2.0]]));
    let (figure, warnings) = character("a.glb", figure.glb());
    assert_near(&posed(&figure, 2.0), &BENT);
    assert!(warnings.contains("sum to 1") && warnings.contains("no weights"), "{warnings}");
}

#[test]
fn unnamed_joints_are_called_after_their_nodes() {
    let mut figure = Figure::new();
    (figure.json["nodes"][1]["name"], figure.json["nodes"][2]["name"]) = (json!(null), json!(""));
    let skeleton = character("a.glb", figure.glb()).0.skeleton;
    assert_eq!(skeleton.joints().iter().map(|joint| &*joint.name).collect::<Vec<_>>(), ["joint_1", "joint_2"]);
}

#[test]
fn several_skins_share_one_skeleton() {
    let mut figure = Figure::new();
    let (mut other, binds) = (figure.json["meshes"][0].clone(), figure.binds([2.0, 1.0]));
    other["primitives"][0]["attributes"]["JOINTS_0"] = json!(figure.integers("VEC4", &[1, 0, 0, 0].repeat(3)));
    figure.push("meshes", other);
    figure.push("skins", json!({ "joints": [2, 1], "inverseBindMatrices": binds }));
    figure.push("nodes", json!({ "mesh": 1, "skin": 1 }));
    assert_eq!(character("a.glb", figure.glb()).0.skeleton.len(), 2);
    assert_near(&bent(&figure), &[BENT, BENT].concat());
}

#[test]
fn a_rigid_prop_follows_its_joint() {
    let mut figure = Figure::new();
    let prop = figure.push("nodes", json!({ "mesh": 0, "translation": [1, 0, 0], "scale": [2, 2, 2] }));
    figure.json["nodes"][2]["children"] = json!([prop]);
    assert_near(&bent(&figure)[3..], &CORNERS.map(|corner| vec3(-2.0 * corner.y, 3.0 + 2.0 * corner.x, 0.0)));
}

#[test]
fn the_rest_pose_is_the_bind_pose_and_not_the_default_one() {
    let mut figure = Figure::new();
    figure.json["nodes"][2]["rotation"] = json!(Quat::from_rotation_x(1.0));
    assert_near(&character("a.glb", figure.glb()).0.meshes[0].mesh.positions, &CORNERS);
    assert_near(&bent(&figure), &BENT);
}

#[test]
fn a_material_keeps_its_image_and_a_missing_one_is_a_warning() {
    let mut figure = Figure::new();
    figure.primitive()["attributes"]["TEXCOORD_0"] = json!(figure.floats("VEC2", &[0.0, 0.25].repeat(3)));
    figure.primitive()["material"] = json!(0);
    figure.json["images"] = json!([{ "bufferView": figure.view(b"\x89PNG...") }, { "uri": "gone.png" }]);
    figure.json["textures"] = json!([{ "source": 0 }, { "source": 1 }]);
    let metal = json!({ "baseColorTexture": { "index": 0 }, "metallicRoughnessTexture": { "index": 1 } });
    figure.json["materials"] = json!([{ "pbrMetallicRoughness": metal }]);
    let (figure, warnings) = character("a.glb", figure.glb());
    assert_eq!(**figure.materials[0].color_texture.as_ref().unwrap().encoded, *b"\x89PNG...");
    assert_eq!(figure.meshes[0].mesh.uvs[0], Vec2::new(0.0, 0.75));
    assert!(warnings.contains("\"gone\" is left out"), "{warnings}");
}

#[test]
fn faults_are_refused_with_their_place() {
    let refused = |words: &[&str], spoil: fn(&mut Figure)| {
        let mut figure = Figure::new();
        spoil(&mut figure);
        assert_refused("a.glb", figure.glb(), words);
    };
    refused(&["accessor 0", "finite"], |figure| figure.bytes[..4].copy_from_slice(&f32::NAN.to_le_bytes()));
    refused(&["accessor 0", "past the end"], |figure| figure.json["accessors"][0]["count"] = json!(1u64 << 60));
    refused(&["accessor 0", "far beyond"], |figure| {
        figure.json["accessors"][0] = json!({ "componentType": 5126, "type": "VEC3", "count": 40_000_000 });
    });
    refused(&["mesh 0", "index 9"], |figure| {
        figure.primitive()["indices"] = json!(figure.integers("SCALAR", &[0, 1, 9]))
    });
    refused(&["accessor 2", "joint 1"], |figure| figure.json["skins"][0]["joints"] = json!([1]));
    refused(&["node 44"], |figure| figure.json["nodes"][2]["children"] = json!([44]));
    refused(&["node 0", "cycle"], |figure| figure.json["nodes"][2]["children"] = json!([0]));
    refused(&["mesh 0", "Draco"], |figure| {
        figure.primitive()["extensions"] = json!({ "KHR_draco_mesh_compression": {} })
    });
    refused(&["buffer view 0", "meshopt"], |figure| {
        let packed = json!({ "byteLength": 36, "byteStride": 12, "count": 3, "mode": "ATTRIBUTES" });
        figure.json["bufferViews"][0]["extensions"] = json!({ "EXT_meshopt_compression": packed });
    });
    let (glb, text) = (Figure::new().glb(), Figure::new().text());
    assert_refused("a.glb", "", &["empty"]);
    assert_refused("a.glb", &glb[..glb.len() - 9], &["byte", "cut short"]);
    assert_refused("a.gltf", &text[..40], &[":4", "cut short"]);
    assert!(
        read(read_character, &[("a.gltf", Figure::new().text_with("b.bin").as_bytes())])
            .0
            .unwrap_err()
            .to_string()
            .contains("b.bin")
    );
}

/// A prop that rises in one animation, and smiles in another.
fn rising_and_smiling() -> Figure {
    let mut figure = Figure::new();
    figure.add_morph();
    figure.animate("translation", "LINEAR", &[0.0, 0.0, 0.0, 0.0, 5.0, 0.0]);
    figure.json["nodes"][3] = json!({ "mesh": 0 });
    figure.json["animations"][0]["channels"][0]["target"]["node"] = json!(3);
    let mut smile = figure.json["animations"][0].clone();
    smile["channels"][0]["target"]["path"] = json!("weights");
    smile["samplers"][0]["output"] = json!(figure.floats("SCALAR", &[0.0, 1.0]));
    figure.push("animations", smile);
    figure
}

#[test]
fn a_set_plays_the_place_and_the_shape_of_one_object_together() {
    let (found, warnings) = read(walla_formats::read_moving_set, &[("a.glb", &rising_and_smiling().glb())]);
    assert_near(&found.unwrap().into_sequence().samples[48][2..], &[CORNERS[2] + vec3(0.0, 5.0, 4.0)]);
    assert_eq!(warnings, "");
}

#[test]
fn a_morph_moves_only_on_the_mesh_that_is_keyed_and_a_crowd_is_warned() {
    let mut figure = rising_and_smiling();
    figure.json["animations"][1]["name"] = json!("smile");
    figure.push("nodes", json!({ "mesh": 0 }));
    let files = [("a.glb", &figure.glb()[..])];
    let (set, warnings) = read(walla_formats::read_moving_set, &files);
    assert_near(&set.unwrap().into_sequence().samples[48][3..], &CORNERS);
    assert_eq!(warnings, "");
    let clip = read(|path, own| walla_formats::read_sequence(path, Some("smile"), own), &files).0.unwrap();
    assert_near(&clip.samples[48][2..], &[&[CORNERS[2] + Vec3::Z * 4.0][..], &CORNERS].concat());
    assert!(character("a.glb", figure.glb()).1.contains("moves alike on every mesh"));
}
