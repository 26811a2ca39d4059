use std::io::Cursor;

use base64::Engine;
use glam::{DVec3, Quat, Vec2, Vec3, vec3};
use image::{ImageFormat, Rgb, RgbImage};
use walla_base::{Axis, Space};
use walla_formats::{dependencies, read_cameras, read_moving_set, read_sequence};
use walla_geom::{MapInput, Sequence};

use crate::limb::{BENT, BODY, HIP, KNEE, Limb, POINTS, QUAD, SKIN, list};
use crate::{assert_near, assert_refused, character, read, set};

fn played(limb: &Limb) -> Sequence {
    read(|path, warnings| read_sequence(path, None, warnings), &[("a.fbx", limb.text().as_bytes())]).0.unwrap()
}

fn uv_set(index: u32, name: &str, values: &[f32]) -> String {
    let element = format!(
        "Name: \"{name}\"\nMappingInformationType: \"ByPolygonVertex\"\nReferenceInformationType: \"Direct\"\n"
    );
    format!("LayerElementUV: {index} {{\n{element}{}}}\n", list("UV", values))
}

fn image(format: ImageFormat, red: u8) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    RgbImage::from_pixel(2, 2, Rgb([red, 0, 0])).write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

fn red_of(png: &[u8]) -> u8 {
    image::load_from_memory_with_format(png, ImageFormat::Png).unwrap().to_rgb8()[(0, 0)][0]
}

#[test]
fn however_it_is_saved_it_reads_the_same() {
    let text = Limb::bending().text();
    let (clean, warnings) = character("a.FBX", &text);
    assert_eq!(warnings, "");
    assert_eq!(clean.skeleton.joints().iter().map(|joint| &joint.name).collect::<Vec<_>>(), ["rig:hip", "genou é"]);
    assert_near(&clean.points_at(&clean.clips[0], 0.0), &POINTS);
    assert_near(&clean.points_at(&clean.clips[0], 2.0), &BENT);
    let ends = ["\r\n", "\r", "\n\n \n", " \t\n\t"].map(|end| text.replace('\n', end));
    let wide: Vec<u8> = format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in ends
        .into_iter()
        .chain([format!("\u{FEFF}{text}"), format!("\n\n{text}"), text.trim_end().into()])
        .map(String::into_bytes)
        .chain([wide])
    {
        assert_eq!(character("a.fbx", bytes).0, clean);
    }
}

#[test]
fn rotations_before_and_after_and_pivots_are_applied() {
    let mut limb = Limb::rigid();
    let properties = [
        ("PreRotation", "90,0,0"),
        ("PostRotation", "0,30,0"),
        ("RotationPivot", "1,2,0"),
        ("RotationOffset", "0,0,5"),
    ];
    properties.into_iter().for_each(|(property, value)| limb.set(BODY, property, value));
    limb.set(BODY, "GeometricTranslation", "3,0,0");
    limb.take("turn");
    limb.key(BODY, "Lcl Rotation", "Z", &[(0.0, 0.0), (10.0, 50.0)]);
    let [before, own, after] = [(Vec3::X, 90.0f32), (Vec3::Z, 20.0), (Vec3::Y, -30.0)]
        .map(|(axis, angle)| Quat::from_axis_angle(axis, angle.to_radians()));
    let pivot = vec3(1.0, 2.0, 0.0);
    assert_near(
        &played(&limb).samples[4],
        &POINTS.map(|point| 5.0 * Vec3::Z + pivot + before * own * after * (point + 3.0 * Vec3::X - pivot)),
    );
}

#[test]
fn euler_keys_over_half_a_turn_apart_never_snap() {
    let angles = |keys: &[(f64, f64)]| {
        let mut limb = Limb::skinned();
        limb.take("spin");
        limb.key(KNEE, "Lcl Rotation", "Z", keys);
        let (spun, _) = character("a.fbx", limb.text());
        let way = |step: u8| spun.clips[0].model_pose(&spun.skeleton, f32::from(step) / 96.0)[1].rotation * Vec3::X;
        (1..=96).map(|step| way(step - 1).truncate().angle_to(way(step).truncate()).to_degrees()).collect::<Vec<_>>()
    };
    // Two keys of an animator's, and baked keys that wrap at half a turn, on frames and between them.
    let wrapped = |rate: f64| {
        (0..=rate as u8)
            .map(|key| f64::from(key) / rate)
            .map(|t| (24.0 * t, (720.0 * t + 180.0) % 360.0 - 180.0))
            .collect()
    };
    for keys in [vec![(0.0, 0.0), (24.0, 720.0)], wrapped(24.0), wrapped(20.0), wrapped(60.0)] {
        assert!(angles(&keys).iter().all(|step| (step - 7.5).abs() < 0.1), "{keys:?}: {:?}", angles(&keys));
    }
}

#[test]
fn each_take_is_a_clip_with_its_layers_merged_and_its_own_frames() {
    let mut limb = Limb::bending();
    let stack = limb.take("lift");
    limb.key(HIP, "Lcl Translation", "X", &[(100.0, 0.0), (110.0, 1.0)]);
    let layer = limb.layer(stack);
    limb.set(layer, "Weight", "50");
    limb.key(HIP, "Lcl Translation", "X", &[(100.0, 4.0), (110.0, 4.0)]);
    limb.take("empty");
    let text = limb.text();
    assert_eq!(character("a.fbx", &text).0.clips.iter().map(|clip| &clip.name).collect::<Vec<_>>(), ["bend", "lift"]);
    let lift =
        read(|path, warnings| read_sequence(path, Some("lift"), warnings), &[("a.fbx", text.as_bytes())]).0.unwrap();
    assert_eq!((lift.rate, lift.first_frame, lift.samples.len()), (24.0, 100, 11));
    assert!((lift.samples[5][0].x - 2.5).abs() < 1e-5, "{:?}", lift.samples[5]);
    let error = read(|path, warnings| read_sequence(path, Some("lifr"), warnings), &[("a.fbx", text.as_bytes())])
        .0
        .unwrap_err();
    assert!(error.to_string().contains("it has \"lift\""), "{error}");
}

#[test]
fn scale_is_inherited_in_each_of_three_ways_and_a_crowd_is_warned() {
    // The hip doubles along X, and the knee has turned its own X to Y. The third point is 1 along that.
    for (mode, wanted) in [("1", 1.0), ("0", 2.0), ("2", 1.0)] {
        let mut limb = Limb::bending();
        limb.set(KNEE, "InheritType", mode);
        limb.set(HIP, "Lcl Scaling", "1,1,1");
        limb.key(HIP, "Lcl Scaling", "X", &[(0.0, 1.0), (48.0, 2.0)]);
        let last = &played(&limb).samples[48];
        let across = if mode == "1" { -1.0 } else { -0.5 };
        assert_near(last, &[POINTS[0], vec3(2.0, 1.0, 0.0), vec3(0.0, 2.0 + wanted, 0.0), vec3(across, 2.5, 0.0)]);
        assert!(character("a.fbx", limb.text()).1.contains("animated scale of \"rig:hip\" in \"bend\""));
    }
}

#[test]
fn a_skin_that_was_saved_stretched_still_plays_from_its_bind_pose() {
    let mut limb = Limb::bending();
    limb.set(KNEE, "Lcl Scaling", "3,2,1");
    assert_near(&played(&limb).samples[48], &[POINTS[0], POINTS[1], vec3(0.0, 5.0, 0.0), vec3(-1.0, 2.5, 0.0)]);
}

#[test]
fn dual_quaternions_keep_a_point_at_its_distance_from_the_joint() {
    let (mut whole, mut blended) = (Limb::bending(), Limb::bending());
    whole.append(SKIN, "SkinningType: \"DualQuaternion\"\n");
    blended
        .append(SKIN, &format!("SkinningType: \"Blend\"\n{}{}", list("Indexes", &[3]), list("BlendWeights", &[0.25])));
    let round = vec3(0.0, 2.0, 0.0) + vec3(-1.0, 1.0, 0.0).normalize();
    assert_near(&played(&whole).samples[48][3..], &[round]);
    assert_near(&played(&blended).samples[48][3..], &[BENT[3].lerp(round, 0.25)]);
    assert!(character("a.fbx", whole.text()).0.is_dual());
    assert!(character("a.fbx", blended.text()).1.contains("two ways of skinning"));
}

#[test]
fn a_shape_passes_through_its_in_betweens() {
    let mut limb = Limb::skinned();
    let channel = limb.shape(&[(25, 4), (50, 2), (100, 6)]);
    let mut held = limb.clone();
    held.set(channel, "DeformPercent", "37.5");
    assert_near(&played(&held).samples[0][3..], &[vec3(0.0, 3.0, 3.0)]);
    limb.take("smile");
    limb.key(channel, "DeformPercent", "DeformPercent", &[(0.0, 0.0), (3.0, 150.0)]);
    let (smiling, _) = character("a.fbx", limb.text());
    assert_eq!(
        smiling.meshes[0].morphs.iter().map(|morph| &morph.name).collect::<Vec<_>>(),
        ["smile", "smile@0.25", "smile@0.5"]
    );
    for (frame, depth) in [(0.25, 2.0), (0.5, 4.0), (0.75, 3.0), (1.0, 2.0), (1.5, 4.0), (3.0, 10.0)] {
        assert_near(&smiling.points_at(&smiling.clips[0], frame / 24.0)[3..], &[vec3(0.0, 3.0, depth)]);
    }
}

#[test]
fn a_file_with_no_mesh_is_a_take() {
    let (take, _) = character("a.fbx", Limb::bending().text().replace(&format!("C: \"OO\",{QUAD},{BODY}\n"), ""));
    assert!(take.meshes.is_empty());
    assert_near(&[take.clips[0].model_pose(&take.skeleton, 2.0)[1].point(Vec3::X)], &[BENT[2]]);
}

#[test]
fn a_set_keeps_its_space_its_polygons_and_its_creases_and_moves() {
    let mut limb = Limb::rigid();
    for (name, value) in
        [("UpAxis", 2), ("FrontAxis", 1), ("FrontAxisSign", -1), ("CoordAxis", 0), ("UnitScaleFactor", 100)]
    {
        limb.settings += &format!("P: \"{name}\", \"int\", \"\", \"\",{value}\n");
    }
    let crease = format!(
        "MappingInformationType: \"ByEdge\"\nReferenceInformationType: \"Direct\"\n{}",
        list("EdgeCrease", &[0.0, 0.2, 0.0, 0.0])
    );
    limb.append(
        QUAD,
        &format!(
            "Smoothness: 2\nPreviewDivisionLevels: 2\n{}LayerElementEdgeCrease: 0 {{\n{crease}}}\n",
            list("Edges", &[0, 1, 2, 3])
        ),
    );
    limb.append(QUAD, &(uv_set(0, "map1", &[0.5; 8]) + &uv_set(1, "dirt", &[0.25; 8])));
    limb.take("drive");
    limb.key(BODY, "Lcl Translation", "X", &[(10.0, 0.0), (20.0, 5.0)]);
    let moving = read(read_moving_set, &[("a.fbx", limb.text().as_bytes())]).0.unwrap();
    assert_eq!((moving.up, moving.metres_per_unit, moving.first_frame), (Some(Axis::Z), Some(1.0), 10));
    assert!(
        moving.objects[0].places[4].translation.abs_diff_eq(2.0 * DVec3::X, 1e-6)
            && moving.objects[0].points.is_empty()
    );
    assert_eq!(played(&limb).space, Some(Space { metres_per_unit: 1.0, up: Axis::Z }));
    let mesh = &moving.objects[0].mesh;
    let polygons = mesh.polygons.as_ref().unwrap();
    assert_eq!((mesh.points(), &polygons.counts[..]), (&POINTS[..], &[4][..]));
    assert_eq!(
        polygons.uv_sets.iter().map(|set| (&set.name[..], set.values[0].x)).collect::<Vec<_>>(),
        [("map1", 0.5), ("dirt", 0.25)]
    );
    assert_eq!(polygons.subdivision.as_ref().unwrap().creases, [([1, 2], 2.0)]);
}

#[test]
fn textures_are_found_beside_the_file_embedded_or_as_tiles() {
    let mut limb = Limb::rigid();
    limb.append(QUAD, &(uv_set(0, "map1", &[0.5; 8]) + &uv_set(1, "tiles", &[1.5; 8])));
    let material = limb.add("Material", "cloth", "", BODY, "ShadingModel: \"phong\"\n");
    let named =
        [("DiffuseColor", "C:\\art\\coat.1001.tga"), ("NormalMap", "inside.png"), ("EmissiveColor", "lost.png")];
    let [tiled, embedded, _] = named.map(|(property, name)| {
        let texture = limb.loose("Texture", "", "", &format!("RelativeFilename: \"{name}\"\n"));
        limb.connect(texture, material, property);
        texture
    });
    limb.set(tiled, "UVSet", "\"tiles\"");
    let content = base64::engine::general_purpose::STANDARD.encode(image(ImageFormat::Png, 30));
    limb.add("Video", "", "Clip", embedded, &format!("RelativeFilename: \"inside.png\"\nContent: , \"{content}\"\n"));
    let (text, tiles) = (limb.text(), [10, 20].map(|red| image(ImageFormat::Tga, red)));
    let files = [("a.fbx", text.as_bytes()), ("coat.1001.tga", &tiles[0]), ("coat.1012.tga", &tiles[1])];
    let (set, warnings) = set(&files);
    let coat = set.materials[0].color_texture.as_ref().unwrap();
    assert_eq!(
        coat.images().map(|(tile, png)| (tile.unwrap(), red_of(png))).collect::<Vec<_>>(),
        [(1001, 10), (1012, 20)]
    );
    assert_eq!(set.meshes[0].uvs[0], Vec2::splat(1.5));
    assert_eq!(
        set.materials[0].maps.iter().map(|map| (map.input, red_of(&map.texture.encoded))).collect::<Vec<_>>(),
        [(MapInput::Normal, 30)]
    );
    assert!(warnings.contains("\"lost.png\" is left out"), "{warnings}");
    assert_eq!(read(|path, _| Ok(dependencies(path).len()), &files).0.unwrap(), 3);
}

#[test]
fn other_kinds_of_image_become_png() {
    let mut linear = Cursor::new(Vec::new());
    image::Rgb32FImage::from_pixel(2, 2, Rgb([0.216, 0.0, 0.0])).write_to(&mut linear, ImageFormat::OpenExr).unwrap();
    let others = [ImageFormat::Bmp, ImageFormat::Tiff, ImageFormat::WebP].map(|format| image(format, 128));
    for bytes in others.into_iter().chain([linear.into_inner()]) {
        let texture = read(|path, _| walla_formats::read_texture(path), &[("a.img", &bytes)]).0.unwrap();
        assert_eq!(red_of(&texture.encoded), 128);
    }
}

#[test]
fn a_camera_keeps_its_film_its_zoom_and_its_target() {
    let mut limb = Limb::rigid();
    for target in [None, Some(HIP)] {
        let node = limb.add("Model", "shot", "Camera", 0, "");
        let camera = limb.add("NodeAttribute", "", "Camera", node, "");
        limb.set(node, "Lcl Translation", "0,1,9");
        let lens = [
            ("FilmWidth", "1"),
            ("FilmHeight", "0.5"),
            ("FilmOffsetX", "0.1"),
            ("ApertureMode", "3"),
            ("FocalLength", "20"),
        ];
        lens.into_iter().for_each(|(property, value)| limb.set(camera, property, value));
        if let Some(target) = target {
            limb.connect(target, node, "LookAtProperty");
            limb.take("zoom");
            limb.key(camera, "FocalLength", "FocalLength", &[(0.0, 20.0), (4.0, 60.0)]);
        }
    }
    let cameras = read(read_cameras, &[("a.fbx", limb.text().as_bytes())]).0.unwrap();
    let [free, aimed] = [0, 1].map(|camera| cameras[camera].samples[1]);
    assert_near(&[free, aimed].map(|it| -it.world_from_camera.matrix3.z_axis.as_vec3()), &[Vec3::X, Vec3::NEG_Z]);
    assert_near(
        &[aimed.optics.film.extend(aimed.optics.focal_length), free.optics.offset.extend(free.optics.focal_length)],
        &[vec3(25.4, 12.7, 30.0), vec3(2.54, 0.0, 20.0)],
    );
}

#[test]
fn a_point_cache_beside_the_file_moves_its_mesh() {
    let mut limb = Limb::rigid();
    let deformer = limb.add("Deformer", "", "VertexCacheDeformer", QUAD, "");
    let cache = limb.add("Cache", "", "", deformer, "");
    limb.set(cache, "CacheFileName", "\"caches\\cloth.pc2\"");
    let head = [1u32.to_le_bytes(), 4u32.to_le_bytes(), 7f32.to_le_bytes(), 1f32.to_le_bytes(), 2u32.to_le_bytes()];
    let points = POINTS.iter().chain(&BENT).flat_map(Vec3::to_array).flat_map(f32::to_le_bytes);
    let (text, cache): (_, Vec<u8>) =
        (limb.text(), b"POINTCACHE2\0".iter().chain(head.as_flattened()).copied().chain(points).collect());
    let play = |cache: &[u8]| {
        read(|path, warnings| read_sequence(path, None, warnings), &[("a.fbx", text.as_bytes()), ("cloth.pc2", cache)])
            .0
    };
    let whole = play(&cache).unwrap();
    assert_eq!((whole.first_frame, whole.samples.len()), (7, 2));
    assert_near(&whole.samples[1], &BENT);
    assert!(play(&cache[..cache.len() - 20]).unwrap_err().to_string().contains("cloth.pc2"));
}

#[test]
fn what_is_not_used_is_named() {
    let mut limb = Limb::bending();
    let lamp = limb.add("Model", "lamp", "Light", 0, "");
    limb.add("NodeAttribute", "", "Light", lamp, "");
    limb.loose("Constraint", "aim", "Aim", "");
    let proxy = limb.add("Model", "proxy", "Mesh", 0, "");
    limb.connect(QUAD, proxy, "");
    limb.set(proxy, "Visibility", "0");
    limb.set(BODY, "Visibility", "1");
    limb.key(BODY, "Visibility", "Visibility", &[(0.0, 1.0), (9.0, 0.0)]);
    let (body, warnings) = character("a.fbx", limb.text());
    for wanted in [
        "lights are left out: \"lamp\"",
        "not solved: \"aim\"",
        "hidden meshes are left out: \"proxy\"",
        "visibility is ignored: \"body\"",
    ] {
        assert!(warnings.contains(wanted), "{warnings}");
    }
    assert_eq!(body.meshes.len(), 1);
}

#[test]
fn faults_are_refused_with_their_place() {
    let text = Limb::bending().text();
    assert_refused("a.fbx", "", &["empty"]);
    assert_refused("a.fbx", "v 1 2 3\n", &["not an FBX"]);
    assert_refused("a.fbx", b"Kaydara FBX Binary  \0\x1a\0\xe8\x1c\0\0\xff\xff\0\0\x01\0\0\0", &["byte", "cut short"]);
    for before in ["Vertices", "Connections", "C: \"OO\",3"] {
        assert_refused("a.fbx", &text[..text.find(before).unwrap()], &["cut short"]);
    }
    assert_refused(
        "a.fbx",
        text.replace("0,1,2,-4", "0,1,9,-4"),
        &["a.fbx:", "the mesh that ends here", "out of range"],
    );
    assert_refused("a.fbx", text.replace("a: 0,1,0,1,1", "a: 0,NaN,0,1,1"), &["\"body\"", "not a number"]);
    assert_refused("a.fbx", text.replace("a: 0,90", "a: 0,NaN"), &["\"bend\"", "not a finite number"]);
    assert_refused("a.fbx", text.replace("a: 0,92372316000", "a: 0,9237231600000000"), &["\"bend\"", "limit"]);
    assert_refused("a.fbx", text.replace("C: \"OO\",1,0", "C: \"OO\",1,2"), &["cycle"]);
}

#[test]
fn a_shape_with_no_keys_does_not_follow_another_of_its_name() {
    let mut limb = Limb::skinned();
    let [_, keyed] = [7, 1].map(|depth| limb.shape(&[(100, depth)]));
    limb.take("smile");
    limb.key(keyed, "DeformPercent", "DeformPercent", &[(0.0, 0.0), (2.0, 100.0)]);
    assert_near(&played(&limb).samples[2][3..], &[vec3(0.0, 3.0, 1.0)]);
}

#[test]
fn shapes_of_one_name_on_two_meshes_keep_that_name_and_their_own_keys() {
    let mut limb = Limb::skinned();
    let face = limb.shape(&[(50, 3), (100, 4)]);
    let node = limb.add("Model", "teeth", "Mesh", 0, "");
    let points = list("Vertices", POINTS.map(|point| point.to_array()).as_flattened());
    let mesh = limb.add("Geometry", "teeth", "Mesh", node, &(points + &list("PolygonVertexIndex", &[0, 1, 2, -4])));
    let teeth = limb.shape_of(mesh, &[(50, 3), (100, 4)]);
    limb.take("smile");
    limb.key(face, "DeformPercent", "DeformPercent", &[(0.0, 0.0), (2.0, 100.0)]);
    let depths = |limb: &Limb| [3, 7].map(|point| played(limb).samples[2][point].z);
    assert_eq!(depths(&limb), [4.0, 0.0]);
    let (figure, warnings) = character("a.fbx", limb.text());
    assert!(figure.meshes.iter().all(|part| part.morphs[0].name == "smile"));
    assert!(warnings.contains("moves alike on every mesh"), "{warnings}");
    limb.key(teeth, "DeformPercent", "DeformPercent", &[(0.0, 0.0), (2.0, 50.0)]);
    assert_eq!(depths(&limb), [4.0, 3.0]);
}
