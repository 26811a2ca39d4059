use glam::{Vec3, vec3};
use walla_base::Axis;
use walla_formats::{dependencies, detect_set_space};

use crate::{assert_near, assert_refused, saved_otherwise, set};

/// An L-shaped floor, of which a fan from the first corner would cover the notch, and a wall.
pub const YARD: &str = "# a yard
mtllib matériaux.mtl
o floor
v 2 0 1
v 2 0 0
v 0 0 0
v 0 0 2
v 1 0 2
v 1 0 1
vt 0.25 0.5
vn 0 0 1
usemtl stone
f 1 2 3 4 5 6
o mür
v 0 0.5 0
usemtl brick
f 3/1/1 2/1/1 -1/-1/-1
";
pub const MATERIALS: &str = "newmtl stone\nKd 0.1 0.2 0.3\nNs 250\n\nnewmtl brick\nmap_Kd -s 1 1 1 brick.png\n";
const IMAGE: (&str, &[u8]) = ("Brick.PNG", b"\x89PNG...");

#[test]
fn polygons_objects_and_materials_are_read() {
    let (yard, warnings) = set(&[("a.obj", YARD.as_bytes()), ("matériaux.mtl", MATERIALS.as_bytes()), IMAGE]);
    let areas: Vec<Vec3> = yard.meshes[0].corners().map(|[a, b, c]| (b - a).cross(c - a) / 2.0).collect();
    assert!(areas.iter().all(|area| area.y >= 0.0) && areas.iter().sum::<Vec3>() == Vec3::Y * 3.0, "{areas:?}");
    assert_near(&yard.meshes[1].corners().next().unwrap(), &[Vec3::ZERO, Vec3::X * 2.0, Vec3::Y * 0.5]);
    assert_eq!((&*yard.meshes[1].name, yard.meshes[1].uvs[0].x, &*warnings), ("mür", 0.25, ""));
    assert_eq!((yard.materials[0].color, yard.materials[0].roughness), (vec3(0.1, 0.2, 0.3), 0.5));
    assert!(yard.materials[yard.meshes[1].pieces[0].material as usize].color_texture.is_some());
}

#[test]
fn however_it_is_saved_it_reads_the_same() {
    let clean = set(&[("a.obj", YARD.as_bytes()), ("matériaux.mtl", MATERIALS.as_bytes()), IMAGE]);
    let upper =
        (YARD.replace("\nv", "\nV").replace("\nf", "\nF").replace("usemtl", "UseMtl"), MATERIALS.replace("Kd", "KD"));
    let pairs = saved_otherwise(YARD).into_iter().zip(saved_otherwise(MATERIALS));
    let commas = (YARD.replace("0.", "0,"), MATERIALS.replace("0.", "0,"));
    let folder =
        (YARD.replace("o floor", "o floor\n# from C:\\sets\\").replace("l stone", "l STONE"), MATERIALS.to_owned());
    for (yard, materials) in pairs.chain([upper, commas, folder].map(|own| (own.0.into(), own.1.into()))) {
        assert_eq!(set(&[("a.OBJ", &yard), ("matériaux.MTL", &materials), IMAGE]), clean);
    }
}

#[test]
fn missing_side_files_are_warnings() {
    assert!(set(&[("a.obj", YARD.as_bytes())]).1.contains("library is missing"));
    assert!(set(&[("a.obj", YARD.as_bytes()), ("matériaux.mtl", MATERIALS.as_bytes())]).1.contains("left out"));
    assert!(set(&[("a.obj", YARD.as_bytes()), ("matériaux.mtl", b"")]).1.contains("no library defines"));
    let tiled = MATERIALS.replace("-s 1 1", "-s 1 2,5");
    assert!(
        set(&[("a.obj", YARD.as_bytes()), ("matériaux.mtl", tiled.as_bytes()), IMAGE]).1.contains("scale and offset")
    );
}

#[test]
fn its_side_files_and_its_space_are_found() {
    let folder = tempfile::tempdir().unwrap();
    let text = format!("# This file uses centimeters as units\n{YARD}");
    let files = [("a.obj", text.as_bytes()), ("matériaux.mtl", MATERIALS.as_bytes()), IMAGE];
    let paths = files.map(|(name, _)| folder.path().join(name));
    paths.iter().zip(files).for_each(|(path, (_, bytes))| std::fs::write(path, bytes).unwrap());
    assert_eq!(dependencies(&paths[0]), paths);
    let space = detect_set_space(&paths[0], &set(&files).0.into(), true);
    assert_eq!((space.up, space.metres_per_unit), (Some(Axis::Y), Some(0.01)));
}

#[test]
fn faults_are_refused_with_their_line() {
    assert_refused("a.obj", "", &["no faces"]);
    assert_refused("a.obj", YARD.replace("v 2 0 0", "v 2 nan 0"), &["finite", ":5"]);
    assert_refused("a.obj", YARD.replace("v 2 0 0", "v 2, 0, 0"), &["with spaces", ":5"]);
    for garbled in ["v2 0 0", "V,2,0,0", "\"v 2 0 0\""] {
        assert_refused("a.obj", YARD.replace("v 2 0 0", garbled), &["spaces between", ":5"]);
    }
    assert_refused("a.obj", YARD.replace("v 2 0 0", "v 2 \\\n0 0").replace("5 6", "5 7"), &["out of range", ":14"]);
    assert_refused("a.obj", YARD.replace("4 5 6", "4 5 7"), &["out of range", ":13"]);
    assert_refused("a.obj", &YARD[..YARD.find(" 3 4").unwrap()], &["three corners", ":13"]);
}

#[test]
fn the_whole_file_says_whether_colours_go_up_to_1_or_to_255() {
    let colors = |[dark, bright]: [&str; 2]| {
        let text = format!("v 0 0 0 {dark}\nv 1 0 0\nv 0 0 1 {bright}\nf 1 2 3\n");
        set(&[("a.obj", text.as_bytes())]).0.meshes.remove(0).colors
    };
    assert_near(&colors(["1 1 1", "255 0 0"]), &[Vec3::splat(1.0 / 255.0 / 12.92), Vec3::ONE, Vec3::X]);
    assert_near(&colors(["1 1 1", "1.001 0 0"]), &[Vec3::ONE, Vec3::ONE, Vec3::X]);
}
