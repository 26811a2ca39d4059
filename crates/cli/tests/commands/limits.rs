//! Each limit is refused before the memory that it would take is asked for.

use super::*;

/// Of address space. What is over any of the limits takes more than this, or a deeper stack than a thread has.
const CAP_KIB: u32 = 500 << 10;

#[track_caller]
fn is_refused(folder: &Path, line: &str, file: &str, cause: &str) {
    let capped = format!("ulimit -v {CAP_KIB} && exec \"$0\" \"$@\" --threads 2");
    let mut shell = Command::new("sh");
    let output =
        shell.current_dir(folder).args(["-c", &capped, env!("CARGO_BIN_EXE_walla")]).args(line.split(' ')).output();
    let (code, said) = output.map(|own| (own.status.code(), String::from_utf8(own.stderr).unwrap())).unwrap();
    assert!(code == Some(1) && said.contains(file) && said.contains(cause), "{line}: {code:?}: {said}");
}

#[track_caller]
fn file_is_refused(name: &str, content: impl AsRef<[u8]>, cause: &str) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(name), content).unwrap();
    is_refused(folder.path(), &format!("inspect {name}"), name, cause);
}

#[test]
fn a_shot_with_too_many_agents_frames_or_pixels_is_refused() {
    let folder = with_new_shot();
    let (here, halves) = (folder.path(), "[[group]]\ncount = 5_000_000\n".repeat(2));
    fs::write(here.join("halves.toml"), format!("{SHOT}{halves}")).unwrap();
    is_refused(here, "sim halves.toml", "halves.toml", "10000030 agents is over the limit");
    for (with, cause) in [
        ("group.east.count=10000001", "10000001 agents is over the limit"),
        ("frames=[0,1000000]", "1000001 frames is over the limit"),
        ("preroll=1000001", "must be from 0 to 1000000"),
        ("render.size=[16385,9]", "16384"),
    ] {
        is_refused(here, &format!("run tiny.toml --with {with}"), "--with", cause);
    }
    assert!(!here.join("out").exists());
}

#[test]
fn a_skeleton_that_is_too_large_or_too_deep_is_refused() {
    let bvh = |joints: &str| {
        format!("HIERARCHY\nROOT r {{ OFFSET 0 0 0 CHANNELS 0\n{joints}}}\nMOTION\nFrames: 0\nFrame Time: 1\n")
    };
    let joint = "JOINT j { OFFSET 0 1 0 CHANNELS 0\n";
    file_is_refused("wide.bvh", bvh(&format!("{joint}}}\n").repeat(4096)), "4097 joints is over the limit");
    for depth in [1024, 200_000] {
        let (opened, closed) = (joint.repeat(depth), "}\n".repeat(depth));
        file_is_refused("deep.bvh", bvh(&(opened + &closed)), "1025 levels of hierarchy is over the limit");
        let nodes: Vec<_> = (1..=depth).map(|child| serde_json::json!({ "children": [child] })).collect();
        let nodes = [nodes, vec![serde_json::json!({})]].concat();
        let gltf = serde_json::json!({ "asset": { "version": "2.0" }, "scenes": [{ "nodes": [0] }], "nodes": nodes });
        file_is_refused("deep.gltf", gltf.to_string(), "levels of hierarchy is over the limit");
        let usd = format!("#usda 1.0\n{}{}", "def \"a\" {\n".repeat(depth + 1), "}\n".repeat(depth + 1));
        file_is_refused("deep.usda", usd, "levels of hierarchy is over the limit");
    }
}

#[test]
fn a_mesh_with_too_many_vertices_is_refused() {
    let gltf = serde_json::json!({
        "asset": { "version": "2.0" }, "scenes": [{ "nodes": [0] }], "nodes": [{ "mesh": 0 }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 } }] }],
        "accessors": [{ "componentType": 5126, "type": "VEC3", "count": 50_000_001 }],
    });
    file_is_refused("vast.gltf", gltf.to_string(), "its count of 50000001 is far beyond the file's size");
    let folder = with_new_shot();
    let terrain = "set.terrain={image='tiny.toml',size=[9,9],heights=[0,1],resolution=7072}";
    is_refused(folder.path(), &format!("run tiny.toml --with {terrain}"), "--with", "to 7071");
}

#[test]
fn a_take_that_is_too_large_is_refused_unread() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["vast.bvh", "vast.fbx", "vast.glb", "vast.usdc", "vast.abc", "vast.obj", "vast.toml"] {
        fs::File::create(folder.path().join(name)).unwrap().set_len((4 << 30) + 1).unwrap();
        is_refused(folder.path(), &format!("inspect {name}"), name, "bytes in one file is over the limit");
    }
}

#[test]
fn an_image_that_is_too_large_is_refused_wherever_a_shot_names_it() {
    let folder = with_new_shot();
    // The header of a BMP file, which has no checksum.
    let words = [0u32, 0, 54, 40, 16_385, 16_385, 1 | 24 << 16, 0, 0, 0, 0, 0, 0];
    let header: Vec<u8> = b"BM".iter().copied().chain(words.into_iter().flat_map(u32::to_le_bytes)).collect();
    fs::write(folder.path().join("vast.bmp"), header).unwrap();
    for with in
        ["sky.image='vast.bmp'", "camera.plate='vast.bmp'", "set.terrain={image='vast.bmp',size=[9,9],heights=[0,1]}"]
    {
        is_refused(folder.path(), &format!("render tiny.toml --with {with}"), "vast.bmp", "16384");
    }
}
