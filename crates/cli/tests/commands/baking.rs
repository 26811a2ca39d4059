//! `walla bake` on files that the tests write: a strip of cloth that flaps.

use std::fs;
use std::path::Path;

use crate::{contents, fails, json};

const SIDE: usize = 12;
const FRAMES: usize = 24;

fn strip(frame: usize) -> Vec<[f32; 3]> {
    let point = |at: usize| {
        let ([x, y], bend) = ([at % SIDE, at / SIDE].map(|step| step as f32 * 0.1), (frame as f32 * 0.4).sin() + 1e-3);
        [(x * bend).sin() / bend, y, (1.0 - (x * bend).cos()) / bend]
    };
    (0..SIDE * SIDE).map(point).collect()
}

/// `place` says where in the file each point goes.
fn obj(points: &[[f32; 3]], place: impl Fn(usize) -> usize) -> String {
    let mut lines = vec![String::new(); points.len()];
    points.iter().enumerate().for_each(|(at, [x, y, z])| lines[place(at)] = format!("v {x} {y} {z}\n"));
    for at in (0..SIDE * (SIDE - 1)).filter(|at| at % SIDE + 1 < SIDE) {
        let [a, b, c, d] = [at, at + 1, at + SIDE + 1, at + SIDE].map(|at| place(at) + 1);
        // A group takes its points in another order than the file has them.
        lines.push(format!("g {}\nf {a} {b} {c} {d}\n", if at % SIDE < 5 { "near" } else { "far" }));
    }
    lines.concat()
}

fn pc2(frames: &[Vec<[f32; 3]>]) -> Vec<u8> {
    let head = [1, frames[0].len() as u32, 0, 1f32.to_bits(), frames.len() as u32].map(u32::to_le_bytes);
    let numbers = frames.iter().flatten().flatten().flat_map(|number| number.to_le_bytes());
    b"POINTCACHE2\0".iter().chain(head.as_flattened()).copied().chain(numbers).collect()
}

fn with_poses() -> tempfile::TempDir {
    let (folder, frames): (_, Vec<_>) = (tempfile::tempdir().unwrap(), (0..FRAMES).map(strip).collect());
    fs::create_dir(folder.path().join("objs")).unwrap();
    for (frame, points) in frames.iter().enumerate() {
        fs::write(folder.path().join(format!("objs/flap{frame}.obj")), obj(points, |at| at)).unwrap();
    }
    fs::write(folder.path().join("flap.pc2"), pc2(&frames)).unwrap();
    folder
}

fn error(here: &Path, line: &str) -> f64 {
    let report = json(here, line);
    assert_eq!(
        (report["fitted"]["poses"].as_u64(), report["warnings"].as_array().map(Vec::len)),
        (Some(FRAMES as u64), Some(0))
    );
    report["fitted"]["rms_mm"].as_f64().unwrap()
}

#[test]
fn every_form_of_poses_bakes_alike_whatever_the_threads() {
    let folder = with_poses();
    let here = folder.path();
    let first = error(here, "bake objs --bones 5 -o one/flap.glb --threads 1");
    assert!(
        first < 2.0 && first == error(here, "bake flap.pc2 --rest objs/flap0.obj --bones 5 -o pc2.usda"),
        "{first}"
    );
    json(here, "bake objs --bones 5 -o three/flap.glb --threads 3");
    assert!(
        contents(&here.join("one")) == contents(&here.join("three"))
            && contents(&here.join("one")).contains_key("flap.heat.png")
    );
    // What was baked is a linear skin, which its own skeleton then matches.
    for rig in ["one/flap.glb", "pc2.usda"] {
        json(here, &format!("export {rig} -o points.usdc"));
        assert!(error(here, &format!("bake points.usdc --skeleton {rig} -o again.glb")) < 0.01, "{rig}");
        assert!(
            error(here, &format!("bake flap.pc2 --rest objs/flap0.obj --skeleton {rig} -o again.glb")) < 1.05 * first,
            "{rig}"
        );
    }
}

#[test]
fn a_skeleton_shows_the_unit_and_the_up_axis_of_bare_points() {
    let folder = with_poses();
    let here = folder.path();
    let first = error(here, "bake objs --bones 5 -o rig.glb");
    let turned: Vec<Vec<_>> = (0..FRAMES)
        .map(|frame| strip(frame).iter().map(|[x, y, z]| [100.0 * x, -100.0 * z, 100.0 * y]).collect())
        .collect();
    fs::write(here.join("max.pc2"), pc2(&turned)).unwrap();
    let report = json(here, "bake max.pc2 --rest objs/flap0.obj --skeleton rig.glb -o again.glb");
    assert!(
        report["warnings"].to_string().contains("in cm with +Z up")
            && report["fitted"]["rms_mm"].as_f64() < Some(1.05 * first),
        "{report}"
    );
}

#[test]
fn poses_of_another_count_or_order_are_refused_and_nothing_is_written() {
    let folder = with_poses();
    let (here, frames): (_, Vec<_>) = (folder.path(), (0..FRAMES).map(strip).collect());
    let write = |name: &str, bytes: &[u8]| fs::write(here.join(name), bytes).unwrap();
    let refused = |line: &str, part: &str| fails(here, &format!("bake {line} -o out/x.glb"), 1, part);
    write("shuffled.obj", obj(&frames[0], |at| at * 61 % (SIDE * SIDE)).as_bytes());
    refused("flap.pc2 --rest shuffled.obj --bones 3", "frame 0 has its vertices in another order than shuffled.obj");
    write("short.pc2", &pc2(&[frames[0][1..].to_vec()]));
    refused("short.pc2 --rest objs/flap0.obj --bones 3", "the poses have 143 vertices, and objs/flap0.obj has 144");
    write("cut.pc2", &pc2(&frames)[..2000]);
    refused("cut.pc2 --rest objs/flap0.obj --bones 3", "goes beyond the end of the file");
    write("nan.pc2", &pc2(&[frames[0].clone(), vec![[f32::NAN; 3]; SIDE * SIDE]]));
    refused("nan.pc2 --rest objs/flap0.obj --bones 3", "sample 1");
    refused("flap.pc2 --bones 3", "a point cache has no faces");
    refused("objs", "these poses have no skeleton");
    refused("objs --bones 3 --influences 17", "from 1 to 16 influences");
    refused("objs --bones 3 --lock-weights near", "no weights to lock");
    json(here, "bake objs --bones 3 -o rig.glb");
    refused("objs --skeleton rig.glb --fps 6", "this skeleton moves from 0 to 6");
    refused("objs --skeleton rig.glb --lock-bones bone_1", "the rig has \"bone_01\"");
    refused("rig.glb --face", "has no morphs");
    fails(here, "bake objs --skeleton rig.glb -o rig.glb", 1, "would replace this file");
    write("objs/flap10.obj", obj(&frames[10], |at| at ^ 1).as_bytes());
    refused("objs --bones 3", "another order than flap0.obj");
    write("objs/flap9.obj", (obj(&frames[9], |at| at) + "v 0 0 0\n").as_bytes());
    refused("objs --bones 3", "this pose has 145 vertices, and flap0.obj has 144");
    assert!(!here.join("out").exists());
}

#[test]
fn a_still_or_a_rigid_sequence_says_why_it_has_fewer_bones() {
    let folder = with_poses();
    for (name, step) in [("still", 0.0), ("rigid", 0.3)] {
        let moved = |frame: usize| strip(0).iter().map(|&[x, y, z]| [x + step * frame as f32, y, z]).collect();
        fs::write(folder.path().join(format!("{name}.pc2")), pc2(&(0..12).map(moved).collect::<Vec<_>>())).unwrap();
        let report =
            json(folder.path(), &format!("bake {name}.pc2 --rest objs/flap0.obj --bones 6 --correctives 2 -o x.glb"));
        assert!(
            report["warnings"].to_string().contains("1 of the 6 bones were placed")
                && report["fitted"]["worst_mm"].as_f64() < Some(0.01),
            "{report}"
        );
    }
}
