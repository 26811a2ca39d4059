//! `walla paint`, on frames that the command renders.

use std::fs;

use crate::{contents, fails, json, with_shot};

#[test]
fn every_frame_is_painted_and_bad_folders_are_refused_before_any_is() {
    let folder = with_shot();
    let here = folder.path();
    json(here, "render tiny.toml -o frames --with render.passes=['Z','motion']");
    json(here, "render tiny.toml -o small --frames 1-1 --with render.size=[32,18]");
    fs::create_dir(here.join("keys")).unwrap();
    let line = "paint frames --keys keys -o painted";
    fails(here, line, 1, "no numbered images");
    fails(here, "paint frames --keys small -o painted", 1, "this is 32×18, but the first frame is 64×36");
    fs::copy(here.join("frames/tiny.0002.png"), here.join("keys/oil_9.png")).unwrap();
    fails(here, line, 1, "this key is of frame 9");
    fs::rename(here.join("keys/oil_9.png"), here.join("keys/oil_2.png")).unwrap();
    fails(here, "paint frames --keys keys -o ./frames", 1, "would replace");
    fs::write(here.join("keys/oil_3.png"), "not an image").unwrap();
    fails(here, line, 1, "oil_3.png");
    fs::remove_file(here.join("keys/oil_3.png")).unwrap();
    assert!(!here.join("painted").exists());

    assert_eq!(json(here, line)["frames_with_vectors"], 3);
    let painted = contents(&here.join("painted"));
    assert!(painted.keys().eq(["tiny.0001.png", "tiny.0002.png", "tiny.0003.png"]));
    json(here, &format!("{line} --threads 1"));
    assert!(contents(&here.join("painted")) == painted);
    assert_eq!(json(here, &format!("{line} --no-vectors"))["frames_with_vectors"], 0);
    fs::remove_file(here.join("frames/tiny.0002.png")).unwrap();
    fails(here, line, 1, "frame 2 is missing");
}
