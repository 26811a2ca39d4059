//! The mocap stage, on the takes of the example `stage`.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::Stdio;

use serde_json::Value;

use crate::{command, fails, json};

fn stage() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    json(folder.path(), "new . --example stage");
    folder
}

fn sum(rows: &Value, key: &str) -> f64 {
    rows.as_array().unwrap().iter().map(|row| row[key].as_f64().unwrap()).sum()
}

/// The rows of a BVH file.
fn motion(path: &Path) -> Vec<Vec<f32>> {
    let text = fs::read_to_string(path).unwrap();
    let rows = text.split_once("Frame Time").unwrap().1.lines().skip(1);
    rows.map(|row| row.split(' ').map(|own| own.parse().unwrap()).collect()).collect()
}

#[test]
fn the_example_goes_from_markers_to_a_rendered_shot() {
    let folder = stage();
    let made =
        json(folder.path(), "run shot.toml --frames 40 --no-usd --with render.size=[96,54] --with render.samples=1");
    assert!(
        made["warnings"][0].is_null() && folder.path().join(made["files"][0].as_str().unwrap()).is_file(),
        "{made}"
    );
    let figures = json(folder.path(), "check shot.toml");
    assert!(figures["travel"].as_f64().unwrap() > 5.0 && figures["foot_slide"].as_f64().unwrap() < 3.0, "{figures}");
}

#[test]
fn markers_are_cleaned_solved_retargeted_and_cut_with_their_timecode() {
    let folder = stage();
    let at = folder.path();
    let cleaned = json(at, "clean takes/wave.c3d -o wave.c3d --report wave.svg");
    assert_eq!(
        (
            cleaned["swaps"].as_array().unwrap().len(),
            sum(&cleaned["markers"], "spikes"),
            sum(&cleaned["markers"], "unfilled")
        ),
        (1, 1.0, 0.0)
    );
    assert!(
        sum(&cleaned["markers"], "gaps") > 10.0
            && fs::read_to_string(at.join("wave.svg")).unwrap().contains("Actor:LWRA")
    );
    let solved = json(at, "solve wave.c3d -o wave.glb");
    assert_eq!((sum(&solved["markers"], "gaps"), &solved["timecode"]), (0.0, &"10:01:00:00".into()));
    // The markers were made on the standard body, whose thigh is 0.415 m.
    let actor = &solved["subjects"][0];
    assert!(
        actor["residual_mm"].as_f64().unwrap() < 4.0
            && (actor["bones"]["LeftLeg"].as_f64().unwrap() - 0.415).abs() < 0.01,
        "{actor}"
    );
    let played = json(at, "retarget wave.glb --to stock:elf --fps 25 -o elf.bvh");
    assert_eq!((&played["timecode"], motion(&at.join("elf.bvh")).len()), (&"10:01:00:00".into(), 100));
    let cut = json(at, "assemble cut.edl --takes takes -o walk.bvh");
    let rows = motion(&at.join("walk.bvh"));
    assert_eq!((&cut["in_sync"], &cut["frames"], rows.len()), (&true.into(), &234.into(), 234), "{cut}");
    assert!(rows[233][0].hypot(rows[233][2]) > 900.0);
    assert_eq!(json(at, "inspect cut.edl --fps 30")["frames"], 9 * 30 + 18);
}

#[test]
fn what_is_asked_wrongly_is_refused_with_its_place_and_nothing_is_written() {
    let folder = stage();
    fs::write(folder.path().join("set.toml"), "[markers]\nCAP = { joint = \"Haed\" }\n").unwrap();
    for (line, code, part) in [
        ("clean takes/wave.c3d -o takes/wave.c3d", 1, "would replace"),
        ("solve takes/wave.c3d -o out.bvh --markers set.toml", 1, "set.toml:2:"),
        ("solve takes/wave.c3d -o out.bvh --units cm", 1, "m tall"),
        ("solve takes/wave.c3d -o out.bvh --subject Actro", 1, "did you mean \"Actor\""),
        ("solve takes/wave.c3d -o out.bvh --gain ears=2", 2, "brows"),
        ("retarget takes -o out.bvh", 1, "7 takes cannot go to one file"),
        ("retarget stock:clips -o out.bvh --to stock:elf", 1, "say which"),
        ("retarget takes/wave.c3d -o out.bvh --to stock:horse", 1, "no person"),
        ("assemble cut.edl --takes . -o out.bvh", 1, "no event of this cut has a take"),
        ("record -o takes/wave.c3d", 1, "end its name with"),
    ] {
        fails(folder.path(), line, code, part);
    }
    assert!(!folder.path().join("out.bvh").exists());
}

#[test]
fn a_take_that_is_streamed_is_recorded_as_it_was() {
    let folder = tempfile::tempdir().unwrap();
    let mut recorder = command(folder.path(), "record -o heard.bvh --listen 0")
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut messages, mut line) = (BufReader::new(recorder.stderr.take().unwrap()), String::new());
    messages.read_line(&mut line).unwrap();
    let address = line.strip_prefix("listening on ").unwrap().split(';').next().unwrap();
    assert!(address.starts_with("127.0.0.1:"));
    let sent = json(folder.path(), &format!("stream stock:clips#walk --to {address}"));
    assert!(recorder.wait().unwrap().success());
    let (rows, own) = (motion(&folder.path().join("heard.bvh")), json(folder.path(), "inspect heard.bvh"));
    assert_eq!(
        (&sent["frames"], &own["units"], &own["parts"]["left_foot"]),
        (&rows.len().into(), &"cm".into(), &"LeftFoot".into())
    );
    // The stock walk goes straight ahead at about 1.35 m/s.
    let speed = (rows[rows.len() - 1][2] - rows[0][2]) * 0.6 / (rows.len() - 1) as f32;
    assert!((1.25..1.45).contains(&speed), "{speed}");
    fails(folder.path(), "record -o heard.bvh", 1, "never replaces");
}
