use crate::stage::{CAST, folder, open, shot, write};

/// The shot fails, with a message that has each of `parts`, and leaves no cache.
#[track_caller]
fn fails(name: &str, text: &str, parts: &[&str]) {
    let error = open(&shot(name, text), &[]).and_then(|shot| shot.simulate()).expect_err("it should fail").to_string();
    assert!(parts.iter().all(|part| error.contains(part)), "{error}");
    assert!(!folder().join(format!("out/{name}.walla")).exists());
}

#[test]
fn an_unknown_key_shows_its_line_and_the_near_miss() {
    fails("typo", "frames = [1, 9]\n[[group]]\ncuont = 3", &["typo.toml:3:1", "cuont = 3", "count"]);
}

#[test]
fn unknown_names_say_what_there_is() {
    let group = "frames = [1, 9]\n[[group]]\n";
    fails(
        "no_clip",
        &format!("{group}cue = [{{ play = \"wav\" }}]"),
        &["no clip is called \"wav\"", "no_clip.toml:3:17", "\"wave\""],
    );
    fails("no_cast", &format!("{group}cast = \"twon\""), &["no_cast.toml:3:8", "\"town\""]);
    fails("no_tag", &format!("{group}tags = [\"wlak\"]"), &["no_tag.toml:3:9", "\"walk\""]);
}

#[test]
fn bad_values_are_placed() {
    fails("backward", "frames = [9, 1]", &["backward.toml:1:10"]);
    fails("not_toml", "frames = [1, 9\n", &["not_toml.toml:"]);
    fails("no_rate", "frames = [1, 9]\nfps = 0", &["no_rate.toml:2:7"]);
    fails("not_a_number", "frames = [1, 9]\n[[group]]\ncue = [{ go_to = [nan, 0, 0] }]", &["not_a_number.toml:3:"]);
    fails(
        "two_actions",
        "frames = [1, 9]\n[[group]]\ncue = [{ idle = true, go_to = [1, 0, 0] }]",
        &["two_actions.toml:3:"],
    );
    fails("no_frames", "[[group]]", &["frames"]);
    fails("newer", "format = 99\nframes = [1, 9]", &["newer.toml:1:10", "99"]);
}

#[test]
fn limits_are_checked_before_memory_is_taken() {
    fails("horde", "frames = [1, 9]\n[[group]]\ncount = 4000000000", &["horde.toml:3:9", "limit"]);
    fails("endless", "frames = [1, 2000000000]", &["endless.toml:1:10", "limit"]);
    fails("mural", "frames = [1, 9]\n[render]\nsize = [99999, 9]", &["mural.toml:3:8", "limit"]);
}

#[test]
fn a_box_that_is_too_small_says_how_many_fit() {
    fails(
        "packed",
        "frames = [1, 9]\n[[group]]\ncount = 90\nplace = { box = [[0, 0, 0], [2, 0, 2]] }",
        &["packed.toml:4:", "room for only"],
    );
}

#[test]
fn every_bad_file_of_a_batch_is_reported() {
    write("bad/empty.bvh", "");
    write("bad/short.bvh", "HIERARCHY\nROOT Hips\n{\nOFFSET 0 0");
    let text = "frames = [1, 9]\n[[group]]\ncast = \"bad\"\n[cast.bad]\nbodies = [\"stock:people#ben\"]\nclips = [\"bad/*.bvh\"]";
    fails("batch", text, &["empty.bvh", "short.bvh:4"]);
    fails("missing", &text.replace("bad/*", "gone/*"), &["missing.toml:6:10", "gone/*.bvh"]);
}

#[test]
fn includes_merge_and_overrides_win() {
    write("parts/base.toml", &format!("frames = [1, 9]\nfps = 30\n[[group]]\nname = \"a\"\ncount = 2\n{CAST}"));
    let path = write("merged.toml", "include = [\"parts/base.toml\"]\nfps = 25\n[[group]]\nname = \"b\"");
    let crowd = walla::Crowd::open(open(&path, &["group.b.count=3"]).unwrap().simulate().unwrap(), None).unwrap();
    let ids: Vec<_> = crowd.agents().map(|agent| crowd.id(agent)).collect();
    assert_eq!((ids.join(" ").as_str(), crowd.fps(), crowd.frames()), ("a_0 a_1 b_0 b_1 b_2", 25.0, 1..=9));

    let error = open(&path, &["group.c.count=3"]).err().unwrap().to_string();
    assert!(error.contains("group.c.count=3"), "{error}");
    let error = open(&write("circle.toml", "include = [\"circle.toml\"]"), &[]).err().unwrap().to_string();
    assert!(error.contains("circle.toml:1:"), "{error}");
}

#[test]
fn a_shot_saved_on_windows_is_the_same_shot() {
    let clean = format!("frames = [1, 9]\n\n[[group]]\nname = \"été\"\ncount = 2\n{CAST}");
    let saved = format!("\u{feff}{}", clean.trim_end().replace('\n', "\r\n").replace(" = ", "\t=\t"));
    let caches = [write("clean.toml", &clean), write("Zürich.TOML", &saved)]
        .map(|path| open(&path, &[]).unwrap().simulate().unwrap());
    assert!(std::fs::read(&caches[0]).unwrap() == std::fs::read(&caches[1]).unwrap());
}
