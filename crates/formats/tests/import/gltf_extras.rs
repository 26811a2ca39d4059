//! What glTF has beyond a skinned figure: compression, scale, further coordinates, maps, cameras and moving sets.

use glam::{DVec3, Vec2, Vec3, vec3};
use serde_json::json;
use walla_formats::{read_cameras, read_moving_set, read_sequence};
use walla_geom::MapInput;

use crate::figure::{BENT, CORNERS, Figure};
use crate::{assert_near, character, read, set};

pub fn with_meshopt() -> Figure {
    let mut figure = Figure::new();
    // The filter's numbers are whole, with a power of two in their top byte.
    let corners = meshopt::encode_vertex_buffer(
        &CORNERS.map(|corner| corner.to_array().map(|it| (4.0 * it) as u32 | 0xFE << 24)),
    );
    let streams = [
        (0, corners, "ATTRIBUTES", 12, "EXPONENTIAL"),
        (4, meshopt::encode_index_buffer(&[0, 1, 2], 3), "TRIANGLES", 2, "NONE"),
    ];
    for (view, bytes, mode, stride, filter) in streams {
        let packed = figure.view(&bytes.unwrap());
        let mut packed = figure.json["bufferViews"][packed].clone();
        (packed["mode"], packed["byteStride"], packed["count"], packed["filter"]) =
            (mode.into(), stride.into(), 3.into(), filter.into());
        figure.json["bufferViews"][view] = json!({ "buffer": 1, "extensions": { "EXT_meshopt_compression": packed } });
    }
    figure.json["accessors"][4]["componentType"] = json!(5123);
    figure.json["extensionsRequired"] = json!(["EXT_meshopt_compression"]);
    figure
}

/// Its positions, its joints and its weights, which are bytes.
pub fn with_draco() -> Figure {
    use draco_core::{
        DataType, EncoderBuffer, EncoderOptions, GeometryAttributeType, Mesh, MeshEncoder, PointAttribute,
    };
    let (mut figure, mut mesh) = (Figure::new(), Mesh::new());
    let corners: Vec<u8> = CORNERS.iter().flat_map(Vec3::to_array).flat_map(f32::to_le_bytes).collect();
    let (joints, weights) = ([0, 1, 0, 0].repeat(3), vec![255, 0, 0, 0, 0, 255, 0, 0, 127, 127, 0, 0]);
    let generic = |bytes| (GeometryAttributeType::Generic, 4, DataType::Uint8, bytes);
    mesh.set_num_points(3);
    for (kind, width, numbers, bytes) in
        [(GeometryAttributeType::Position, 3, DataType::Float32, corners), generic(joints), generic(weights)]
    {
        let mut attribute = PointAttribute::new();
        attribute.init(kind, width, numbers, false, 3);
        attribute.buffer_mut().write(0, &bytes);
        mesh.add_attribute(attribute);
    }
    mesh.set_num_faces(1);
    mesh.set_faces_from_flat_indices(&[0, 1, 2]);
    let (mut encoder, mut packed) = (MeshEncoder::new(), EncoderBuffer::new());
    encoder.set_mesh(mesh);
    encoder.encode(&EncoderOptions::new(), &mut packed).unwrap();
    let packed = json!({ "bufferView": figure.view(packed.data()), "attributes": { "POSITION": 0, "JOINTS_0": 1, "WEIGHTS_0": 2 } });
    figure.primitive()["extensions"] = json!({ "KHR_draco_mesh_compression": packed });
    figure.primitive()["attributes"].as_object_mut().unwrap().remove("NORMAL");
    figure.json["accessors"][3] = json!({ "componentType": 5121, "normalized": true, "type": "VEC4", "count": 3 });
    [0, 2, 4].into_iter().for_each(|accessor| figure.json["accessors"][accessor]["bufferView"] = json!(null));
    figure
}

#[test]
fn draco_and_meshopt_are_unpacked() {
    for figure in [with_meshopt(), with_draco()] {
        let (read, warnings) = character("a.glb", figure.glb());
        let mut points = read.points_at(&read.clips[0], 2.0);
        let first = points.iter().position(|point| point.abs_diff_eq(BENT[0], 1e-4)).unwrap();
        points.rotate_left(first);
        assert_near(&points, &BENT);
        assert_eq!(warnings, "");
    }
}

#[test]
fn animated_scale_plays_in_a_sequence_and_is_named_for_a_crowd() {
    let mut figure = Figure::new();
    figure.animate("scale", "LINEAR", &[1.0, 1.0, 1.0, 3.0, 5.0, 1.0]);
    figure.json["animations"][0]["channels"][0]["target"]["node"] = json!(1);
    let played = read(|path, warnings| read_sequence(path, None, warnings), &[("a.glb", &figure.glb())]);
    assert_near(&played.0.unwrap().samples[24], &[CORNERS[0], vec3(2.0, 4.0, 0.0), vec3(0.0, 7.0, 0.0)]);
    assert_eq!(played.1, "");
    assert!(character("a.glb", figure.glb()).1.contains("animated scale of \"hip\""));
}

#[test]
fn further_coordinates_and_maps_are_kept_and_the_rest_is_named() {
    let mut figure = Figure::new();
    for (set, value) in [("TEXCOORD_0", 0.25), ("TEXCOORD_1", 0.5)] {
        figure.primitive()["attributes"][set] = figure.floats("VEC2", &[value; 6]).into();
    }
    figure.json["images"] = json!([{ "bufferView": figure.view(b"\x89PNG") }]);
    figure.json["textures"] = json!([{ "source": 0 }]);
    let [own, other] = [1, 0].map(|set| json!({ "index": 0, "texCoord": set }));
    figure.json["materials"] = json!([{ "normalTexture": own, "emissiveTexture": own, "occlusionTexture": other }]);
    figure.json["materials"][0]["emissiveFactor"] = json!([1, 0.5, 0]);
    figure.primitive()["material"] = json!(0);
    figure.json["extensionsUsed"] = json!(["KHR_lights_punctual", "KHR_texture_transform"]);
    let (set, warnings) = set(&[("a.glb", &figure.glb())]);
    let sets = &set.meshes[0].polygons.as_ref().unwrap().uv_sets;
    assert_eq!(sets.iter().map(|set| set.values[0]).collect::<Vec<_>>(), [Vec2::splat(0.5), Vec2::new(0.25, 0.75)]);
    assert_eq!(
        set.materials[0].maps.iter().map(|map| map.input).collect::<Vec<_>>(),
        [MapInput::Normal, MapInput::Emission]
    );
    assert_eq!(set.materials[0].emission.to_array(), [1.0, 0.5, 0.0]);
    assert!(
        warnings.contains("occlusion") && warnings.contains("KHR_lights_punctual") && !warnings.contains("transform"),
        "{warnings}"
    );
}

#[test]
fn cameras_and_sets_move_on_the_files_own_clock() {
    let mut figure = Figure::new();
    figure.animate("translation", "LINEAR", &[0.0, 1.0, 0.0, 4.0, 1.0, 0.0]);
    figure.json["animations"][0]["samplers"][0]["input"] = figure.floats("SCALAR", &[0.04, 2.04]).into();
    figure.json["cameras"] = json!([{ "perspective": { "yfov": 2.0 * 0.25f32.atan(), "aspectRatio": 2 } }]);
    figure.json["nodes"][2]["children"] = json!([figure.push("nodes", json!({ "camera": 0, "mesh": 0 }))]);
    let files = [("a.glb", &figure.glb()[..])];
    let sample = read(read_cameras, &files).0.unwrap()[0].samples[25];
    assert!(
        (sample.seconds - 1.04).abs() < 1e-6
            && sample.world_from_camera.translation.abs_diff_eq(DVec3::new(2.0, 2.0, 0.0), 1e-5)
    );
    assert_near(&[sample.optics.film.extend(sample.optics.focal_length)], &[vec3(36.0, 18.0, 36.0)]);
    let moving = read(read_moving_set, &files).0.unwrap();
    assert_eq!((moving.rate, moving.first_frame), (25.0, 1));
    assert_near(&moving.objects[0].points[25][1..2], &[CORNERS[1] + 2.0 * Vec3::X]);
    assert_eq!(moving.objects[1].places[25], sample.world_from_camera);
}

#[test]
fn a_normal_textures_scale_goes_into_its_image() {
    let (mut figure, bent) = (Figure::new(), image::RgbImage::from_pixel(1, 1, image::Rgb([227, 27, 200])));
    figure.json["images"] = json!([{ "bufferView": figure.view(&walla_geom::images::png(&bent.into()).unwrap()) }]);
    figure.json["textures"] = json!([{ "source": 0 }]);
    figure.json["materials"] = json!([{ "normalTexture": { "index": 0, "scale": 0.5 } }]);
    figure.primitive()["material"] = json!(0);
    let (set, _) = set(&[("a.glb", &figure.glb())]);
    let found = image::load_from_memory(&set.materials[0].maps[0].texture.encoded).unwrap().into_rgb8();
    assert_eq!(found.get_pixel(0, 0).0, [177, 77, 200]);
}
