use std::fs;
use std::path::Path;

use glam::{DVec3, Vec3, vec3};
use walla_base::{Diagnostics, Result};
use walla_formats::{dependencies, read_character, read_sequence, read_set};
use walla_geom::Sequence;

use crate::packed::{usdc, usdz};
use crate::{assert_near, assert_refused, character, read, saved_otherwise, set};

pub const ARM: &str = include_str!("arm.usda");
const TILES: [(&str, &[u8]); 2] = [("paint.1001.png", b"\x89PNG left"), ("paint.1002.png", b"\x89PNG right")];
const TRIANGLE: &str = "int[] faceVertexCounts = [3]; int[] faceVertexIndices = [0, 1, 2]
    point3f[] points = [(0, 0, 0), (1, 0, 0), (0, 1, 0)]\n";

fn played(path: &Path, diagnostics: &mut Diagnostics) -> Result<Sequence> {
    read_sequence(path, None, diagnostics)
}

#[test]
fn a_skin_follows_its_own_joint_order_and_its_in_betweens_however_the_text_is_saved() {
    for text in saved_otherwise(ARM) {
        let sequence = read(played, &[("a.USD", &text)]).0.unwrap();
        assert_eq!((sequence.rate, sequence.samples.len()), (10.0, 3));
        assert_near(&sequence.samples[1], &[Vec3::ZERO, vec3(1.0, 1.0, 0.0), Vec3::Y, vec3(0.0, 1.0, 1.0)]);
        assert_near(&sequence.samples[2], &[Vec3::ZERO, Vec3::ZERO, Vec3::NEG_Y, Vec3::Y * 3.0]);
    }
}

#[test]
fn polygons_and_udims_are_kept_beside_a_layer_or_in_its_package() {
    let files = [&[("a.usda", ARM.as_bytes())][..], &TILES].concat();
    for (set, warnings) in [set(&files), set(&[("a.usdz", &usdz(&files, 0))])] {
        let (polygons, material) = (set.meshes[0].polygons.as_ref().unwrap(), &set.materials[0]);
        let sets: Vec<_> = polygons.uv_sets.iter().map(|set| (&set.name[..], &set.indices[..])).collect();
        assert_eq!(sets, [("map", &[0, 1, 2, 0][..]), ("dirt", &[0; 4])]);
        let smooth = polygons.subdivision.as_ref().unwrap();
        assert_eq!((&smooth.scheme[..], &smooth.rules[0].1[..]), ("catmullClark", "edgeOnly"));
        assert_eq!((&polygons.counts[..], &smooth.creases[..]), (&[4][..], &[([0, 1], 4.0), ([1, 2], 4.0)][..]));
        let tiles: Vec<_> =
            material.color_texture.iter().flat_map(|it| it.images()).map(|it| (it.0, &it.1[..])).collect();
        assert_eq!(tiles, [(Some(1001), TILES[0].1), (Some(1002), TILES[1].1)]);
        assert_eq!((material.roughness, &warnings[..]), (0.25, ""));
    }
}

#[test]
fn a_body_knows_where_it_lies_with_its_variants_and_what_it_depends_on() {
    let folder = tempfile::tempdir().unwrap();
    let files =
        [&[("top.usda", &b"#usda 1.0\n(subLayers = [@arm.usda@])"[..]), ("arm.usda", ARM.as_bytes())][..], &TILES]
            .concat();
    files.iter().for_each(|(name, bytes)| fs::write(folder.path().join(name), bytes).unwrap());
    let open = |name: &str| read_character(&folder.path().join(name), &mut Diagnostics::default());
    let long = open("top.usda{size=long}").unwrap();
    let origin = long.origin.as_ref().unwrap();
    assert_eq!((&long.name[..], long.bounds().max), ("top_long", vec3(4.0, 2.0, 0.0)));
    assert_eq!(
        (&origin.layer, &origin.root[..], origin.has_materials),
        (&folder.path().join("top.usda"), "/Asset", true)
    );
    assert_eq!(
        (&origin.variants[0], &origin.strays[0][..]),
        (&["/Asset", "size", "long"].map(String::from), "/Asset/Witness")
    );
    assert!(
        origin.model_from_bind.transform_point3(DVec3::new(2.0, 1.0, 5.0)).abs_diff_eq(DVec3::new(4.0, 2.0, 0.0), 1e-6)
    );
    let wanted: Vec<_> = files.iter().map(|file| folder.path().join(file.0)).collect();
    assert_eq!(dependencies(&folder.path().join("top.usda{size=long}")), wanted);
    for (name, words) in [("top.usda{size=lung}", "did you mean \"long\""), ("top.usda{hat=on}", "no prim has")] {
        assert!(open(name).unwrap_err().to_string().contains(words));
    }
}

#[test]
fn an_animation_alone_is_a_take() {
    let text = r#"#usda 1.0
        def SkelAnimation "Anim" {
            uniform token[] joints = ["hips", "hips/knee"]
            float3[] translations.timeSamples = { 24: [(0, 1, 0), (0, -1, 0)], 48: [(3, 1, 0), (0, -1, 0)] }
            quatf[] rotations = [(1, 0, 0, 0), (1, 0, 0, 0)]
        }"#;
    let (take, _) = character("walk.usda", text);
    let clip = &take.clips[0];
    assert_eq!((&clip.name[..], clip.start, clip.duration), ("walk", 1.0, 1.0));
    assert_near(&[clip.model_pose(&take.skeleton, 0.5)[1].translation], &[Vec3::X * 1.5]);
}

#[test]
fn what_is_not_read_is_named() {
    let text = format!(
        r#"#usda 1.0
        def Mesh "a" (clips = {{ dictionary default = {{ }} }}; references = [@gone.usd@, @look.mtlx@, </nothing>]) {{
            {TRIANGLE} rel material:binding = </m>
            color3f[] primvars:displayColor = [(1, 0, 0)]
        }}
        def Material "m" {{ token outputs:mtlx:surface.connect = </m/s.outputs:out>
            def Shader "s" {{ uniform token info:id = "ND_standard_surface_surfaceshader" }}
        }}
        def BasisCurves "hair" {{}} def Volume "smoke" {{}} def RectLight "lamp" {{}} def Points "rain" {{}}"#
    );
    let (set, warnings) = set(&[("a.usda", text.as_bytes())]);
    let named = [
        "value clips",
        "gone.usd",
        "look.mtlx",
        "</nothing>",
        "MaterialX shader",
        "curves",
        "volumes",
        "lights",
        "particles",
    ];
    assert!(named.iter().all(|what| warnings.contains(what)), "{warnings}");
    assert_eq!(set.materials[0].color, Vec3::X);
}

#[test]
fn plain_shapes_have_their_sizes_and_face_outward() {
    let kinds = [
        ("Cube", "size = 4", [2.0; 3]),
        ("Sphere", "radius = 3", [3.0; 3]),
        ("Capsule", "height = 2", [0.5, 1.5, 0.5]),
        ("Cone", "height = 6", [1.0, 3.0, 1.0]),
    ];
    for (kind, size, reach) in kinds {
        let text = format!("#usda 1.0\ndef {kind} \"a\" {{ double {size}; token axis = \"Y\" }}");
        let (set, _) = set(&[("a.usda", text.as_bytes())]);
        assert_near(&[set.bounds().max, -set.bounds().min], &[reach.into(); 2]);
        assert!(set.triangles().all(|[a, b, c]| a.dot(b.cross(c)) > 0.0), "{kind}");
    }
}

#[test]
fn each_kind_of_damage_is_named() {
    let (stage, binary) = (|text: &str| format!("#usda 1.0\n{text}"), usdc(3));
    assert_eq!(set(&[("a.usdc", &binary)]).0.bounds().min, Vec3::Z * -2.0);
    assert_refused("a.usda", "", &["empty"]);
    assert_refused("a.usda", &ARM[..ARM.find("(2, 1, 0)").unwrap()], &["cut short", "a.usda:25"]);
    assert_refused("a.usda", ARM.replace("(2, 1, 0)", "(2, 1)"), &["expected 3 values", "a.usda:25"]);
    assert_refused("a.usda", ARM.replace("(2, 1, 0)", "(2, nan, 0)"), &["not a number", "/Asset/Arm/Skin"]);
    assert_refused("a.usda", ARM.replace("[1, 0, 0, 1]", "[1, 0, 0, 9]"), &["joint 9 is out of range"]);
    assert_refused("a.usda", stage("(subLayers = [@a.usda@])"), &["sublayers have a cycle"]);
    assert_refused(
        "a.usda",
        stage(r#"def "a" (references = </b>) {} def "b" (payload = @a.usda@</a>) {}"#),
        &["cycle", "/b"],
    );
    assert_refused("a.usda", stage(r#"def "a" { def "b" (inherits = </a>) {} }"#), &["cycle", "/a/b"]);
    assert_refused("a.usda", stage(&"def \"a\" {\n".repeat(5000)), &["levels of hierarchy"]);
    let doubling = (0..40).map(|at| format!("def \"p{at}\" (references = </p{0}>; payload = </p{0}>) {{}}\n", at + 1));
    assert_refused("a.usda", stage(&doubling.collect::<String>()), &["20000 arcs", "/p"]);
    assert_refused("a.usdc", &binary[..binary.len() / 2], &["cut short", "byte 16"]);
    assert_refused("a.usdc", usdc(1 << 40), &["a count of 1099511627776 goes beyond the end", "byte 108"]);
    assert_refused("a.usdz", &usdz(&[("b.usdc", &binary)], 0)[..200], &["cut short"]);
    assert_refused("a.usdz", usdz(&[("b.usdc", &binary)], 8), &["\"b.usdc\" is compressed"]);
    let shrinking =
        stage(&format!("def Mesh \"m\" {{ {TRIANGLE} int[] faceVertexCounts.timeSamples = {{ 1: [3], 2: [] }} }}"));
    let error = read(read_set, &[("a.usda", shrinking.as_bytes())]).0.unwrap_err().to_string();
    assert!(error.contains("other points or faces at frame 2"), "{error}");
}

#[test]
fn a_skeleton_with_no_animation_stands_in_its_rest_pose() {
    let still = ARM.replace("rel skel:animationSource = </Asset/Bend>", "");
    let raised = still.replace("(0, 0, 1, 0), (1, 0, 0, 1))]", "(0, 0, 1, 0), (1, 3, 0, 1))]");
    let points = read(played, &[("a.usda", raised.as_bytes())]).0.unwrap().samples.remove(0);
    assert_near(&points, &[Vec3::ZERO, vec3(2.0, 3.0, 0.0), vec3(2.0, 4.0, 0.0), Vec3::Y]);
}

#[test]
fn escapes_in_a_string_are_those_of_c() {
    let text =
        format!("#usda 1.0\ndef Mesh \"m\" (displayName = \"{}\") {{\n{TRIANGLE}}}", r#"a\tb\xc3\xa9\101\"\é\\"#);
    assert_eq!(set(&[("a.usda", text.as_bytes())]).0.meshes[0].name, "a\tbéA\"é\\");
}

#[test]
fn a_missing_layer_with_the_name_of_the_one_that_asks_for_it_is_no_cycle() {
    let text = format!("#usda 1.0\ndef Mesh \"m\" (references = @geo/a.usda@</m>) {{\n{TRIANGLE}}}");
    let (found, warnings) = read(walla_formats::read_set, &[("a.usda", text.as_bytes())]);
    let said = found.err().map_or(warnings, |error| error.to_string());
    assert!(said.contains("no such file"), "{said}");
}
