//! `walla farm` with no scheduler. tests/outside/test_farm.py has Slurm and Open Job Description.

use super::*;

#[test]
fn a_farm_gives_a_plain_runs_pictures_and_a_rerun_does_only_what_is_missing() {
    let folder = with_shot();
    let here = folder.path();
    let farm = || json(here, "farm tiny.toml -o farmed --scheduler local --work out");
    fails(here, "farm -o farmed --status", 1, "nothing has been sent");
    let first = farm();
    assert!(first["done"] == true && first["tasks"] == 5, "{first}");
    json(here, "run tiny.toml --no-usd");
    let plain = contents(&here.join("out/frames"));
    assert!(plain.len() == 3 && contents(&here.join("farmed/frames")) == plain);
    assert!(fs::read(here.join("farmed/tiny.mp4")).unwrap() == fs::read(here.join("out/tiny.mp4")).unwrap());

    fs::remove_file(here.join("farmed/frames/tiny.0002.png")).unwrap();
    let status = json(here, "farm -o farmed --status");
    assert!(status["done"] == false && status["wedges"][0]["frames_missing"] == "2", "{status}");
    assert_eq!([farm(), farm()].map(|report| report["tasks"].as_u64()), [Some(1), Some(0)]);
    assert!(contents(&here.join("farmed/frames")) == plain);
}

#[test]
fn wedges_make_every_combination() {
    let folder = with_shot();
    let here = folder.path();
    let wedges = "--wedge group.east.count=2,9 --wedge render.size=[32,18],[48,27]";
    let report = json(here, &format!("farm tiny.toml -o out --scheduler local --frames 2 {wedges}"));
    assert_eq!(report["wedges"][2]["with"], serde_json::json!(["group.east.count=9", "render.size=[32,18]"]));
    json(here, "render tiny.toml -o one --frames 2 --with group.east.count=9 --with render.size=[32,18]");
    let frames = contents(&here.join("out/frames"));
    assert!(frames.len() == 4 && frames["tiny.w3.0002.png"] == contents(&here.join("one"))["tiny.0002.png"]);
    assert!(frames["tiny.w1.0002.png"] != frames["tiny.w3.0002.png"]);

    fails(here, "farm tiny.toml -o none --scheduler local --wedge seed", 1, "needs a key and its values");
    fails(here, "farm tiny.toml -o none --scheduler local --wedge render.samples=1,lots", 1, "lots");
    assert!(!here.join("none/farm/1").exists());
}

#[test]
fn a_frame_that_keeps_failing_is_retried_and_named_and_the_others_are_kept() {
    let folder = with_shot();
    let here = folder.path();
    fs::create_dir_all(here.join("out/frames/tiny.0002.png/in_the_way")).unwrap();
    fails(here, "farm tiny.toml -o out --scheduler local --retries 1", 1, "tiny lacks frames 2");
    let log = fs::read_to_string(here.join("out/farm/1/frames-0.1.log")).unwrap();
    assert!(log.matches("error: ").count() == 2 && contents(&here.join("out/frames")).len() == 2, "{log}");
    fs::remove_dir_all(here.join("out/frames/tiny.0002.png")).unwrap();
    assert_eq!(json(here, "farm tiny.toml -o out --scheduler local")["tasks"], 2);
}
