use std::sync::Mutex;

use crate::stage::{CAST, folder, open, shot, write};

/// The shot fails, with a message that has each of `parts`, and leaves no cache.
#[track_caller]
pub fn fails(name: &str, text: &str, parts: &[&str]) {
    let error = open(&shot(name, text), &[]).and_then(|shot| shot.simulate()).expect_err("it should fail").to_string();
    assert!(parts.iter().all(|part| error.contains(part)), "{error}");
    assert!(!folder().join(format!("out/{name}.walla")).exists());
}

/// Keeps every warning, as it would be printed.
#[derive(Default)]
pub struct Heard(pub Mutex<String>);

impl walla::Watcher for Heard {
    fn warn(&self, warning: &walla::Diagnostic) {
        *self.0.lock().unwrap() += &warning.to_string();
    }
}

/// What is said in opening a shot and then working on it.
pub fn warnings(name: &str, text: &str, with: &[&str], work: impl Fn(&walla::Shot)) -> String {
    let (heard, mut options) = (Heard::default(), walla::Options::default());
    options.with = with.iter().map(|&each| each.to_owned()).collect();
    work(&walla::Shot::open(shot(name, text), &options, &heard).unwrap());
    heard.0.into_inner().unwrap()
}

#[test]
fn cue_frames_that_cannot_be_meant_are_doubted_at_their_line() {
    let said = |[first, second]: [&str; 2], with: &[&str]| {
        let cue = |frame: &str| format!("{{ when = {{ frame = {frame} }}, idle = true }},");
        let text = format!("frames = [1001, 1100]\n[[group]]\ncue = [\n{}\n{}\n]", cue(first), cue(second));
        warnings("timed", &text, with, |_| ())
    };
    for (frames, cause, line) in
        [(["40", "1050"], "long before", 4), (["1010", "5000"], "after the last", 5), (["1060", "1020"], "is lost", 4)]
    {
        let said = said(frames, &[]);
        assert!(said.contains(cause) && said.contains(&format!("timed.toml:{line}:")), "{said}");
    }
    assert_eq!(said(["990", "[1050, 1200]"], &[]), "");
    assert_eq!(said(["1010", "1090"], &["frames=[1001,1002]"]), "");
}

#[test]
fn a_set_in_the_wrong_unit_is_doubted_unless_its_unit_is_stated() {
    let floor = "v -400 0 -400\nv -400 0 400\nv 400 0 400\nv 400 0 -400\nf 1 2 3 4\n";
    write("centimetres.obj", &format!("{floor}v 400 250 400\nv 400 250 -400\nf 3 5 6 4"));
    let text = "frames = [1, 2]\n[set]\nmesh = \"centimetres.obj\"\n[[group]]";
    let said = |with: &[&str]| warnings("vast", text, with, |shot| drop(shot.simulate().unwrap()));
    assert!(said(&[]).contains("250 m high") && said(&[]).contains("`units`"));
    assert_eq!(said(&["set.units=\"cm\""]), "");
}

#[test]
fn an_export_says_that_it_holds_a_keyed_light_still() {
    let text = "frames = [1, 2]\n[sun]\nelevation = { keys = [[1, 10], [2, 50]] }\n[[group]]";
    let export = |shot: &walla::Shot| shot.export(folder().join("dawn.usdc"), &walla::Selection::default()).unwrap();
    assert!(warnings("dawn", text, &[], export).contains("dawn.toml:3:"));
    assert_eq!(warnings("dawn", text, &["sun.elevation=10"], export), "");
}

#[test]
fn a_camera_with_no_aim_and_a_range_beyond_its_take_are_placed() {
    fails("aimless", "frames = [1, 9]\n[camera]\nposition = [0, 5, 0]\nlook_at = [0, 5, 0]", &["aimless.toml:4:"]);
    let cast = "[cast.cut]\nbodies = [\"stock:people#ben\"]\nclips = [\"stock:clips#walk\"]";
    let text = format!("frames = [1, 9]\n[[group]]\ncast = \"cut\"\n{cast}\nclip.walk.range = [5, 900]");
    fails("overlong", &text, &["overlong.toml:7:", "the range [5, 900]"]);
}

#[test]
fn a_key_that_its_neighbours_leave_with_no_meaning_is_refused() {
    let group = "frames = [1, 9]\n[[group]]\n";
    let march = "cue = [{ go_to = [9, 0, 0], formation = true, within = 3 }]";
    fails("tight", &format!("{group}{march}"), &["tight.toml:3:", "no `within`"]);
    let cast = "cast = 'bare'\n[cast.bare]\nbodies = ['stock:people#ben']\nclips = ['stock:clips#idle']";
    fails("bare", &format!("{group}{cast}\ncovers.hat = 'hair'"), &["bare.toml:7:", "no part is called"]);
    write("marks.csv", "x,y,z\n0,0,0\n");
    let place = "place = { points = 'marks.csv', spacing = 2 }";
    fails("marked", &format!("{group}{place}"), &["marked.toml:3:", "no `spacing`"]);
}

#[test]
fn a_region_with_no_floor_to_wander_over_is_doubted() {
    let text = "frames = [1, 2]\nregion.loft = { disc = [0, 0, 0], radius = 4, heights = [2, 3] }
        [[group]]\ncue = [{ wander = 'loft' }]";
    let said = |with: &[&str]| warnings("loft", text, with, |shot| drop(shot.simulate().unwrap()));
    assert!(said(&[]).contains("no floor to wander over in \"loft\""));
    assert_eq!(said(&["region.loft.heights=[-1,1]"]), "");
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

#[test]
fn mistakes_in_directions_are_named_at_their_line() {
    write("bad.csv", "x,y,z\n1,0,2\n#N/A,0,3\n");
    for (line, parts) in [
        ("place = { disc = [0, 0, 0], radius = 1 }", &["room for only", "of its 50", "directed.toml:4:"][..]),
        ("place = { curve = [[0, 0, 0], [3, 0, 0]], rows = 2 }", &["room for only 12", "directed.toml:4:"]),
        ("place = { points = 'bad.csv' }", &["#N/A", "bad.csv:3:"]),
        ("place = { seats = 'chairs' }", &["no object is called", "directed.toml:4:"]),
        ("cue = [{ label = 'calm', idle = true, then = 'clam' }]", &["did you mean \"calm\"", "directed.toml:4:"]),
        ("cue = [{ when = { signal = 'bell' }, idle = true }]", &["no signal is called", "directed.toml:4:"]),
        ("cue = [{ where = 'indx > 2', idle = true }]", &["did you mean `index`", "directed.toml:4:"]),
        (
            "cue = [{ where = 'age', idle = true }]\n[[group]]\nattributes.age = 9",
            &["no attribute", "directed.toml:4:"],
        ),
        (&"[[edit]]\nagents = ['group_0']\nretime = 5\n".repeat(3), &["30 times", "directed.toml:10:"]),
        ("cue = [{ play = 'clap', joints = 'arm' }]", &["\"arms\"", "directed.toml:4:"]),
        ("cue = [{ follow = 'group_50' }]", &["has only 50 agents", "directed.toml:4:"]),
        ("attributes = { a = { formula = 'b' }, b = { formula = 'a' } }", &["from itself", "directed.toml:4:"]),
    ] {
        fails("directed", &format!("frames = [1, 9]\n[[group]]\ncount = 50\n{line}"), parts);
    }
}

#[test]
fn a_goal_that_cannot_be_reached_is_named_at_its_line() {
    let set = crate::stage::set("walled", &[[-30.0, 4.0, 30.0, 5.0]]);
    let text = format!("frames = [1, 9]\n[[group]]\ncue = [{{ go_to = [0, 0, 15] }}]\n{set}");
    let said = warnings("walled", &text, &[], |shot| drop(shot.simulate().unwrap()));
    assert!(
        said.contains("cannot reach this goal, and goes to [0.0, 0.0, 3.") && said.contains("walled.toml:3:"),
        "{said}"
    );
}

#[test]
fn attributes_that_could_not_be_read_are_not_also_called_unknown() {
    write("torn.csv", "x,z,team\n0,here,home\n");
    for source in ["place = { points = 'torn.csv' }", "attributes = { team = { regions = { nowhere = 'home' } } }"] {
        let text = format!("frames = [1, 2]\n[[group]]\n{source}\n[[group.casting]]\nwhere = \"team == 'home'\"");
        let error = open(&shot("torn", &text), &[]).and_then(|shot| shot.simulate()).unwrap_err().to_string();
        assert!(error.matches("error").count() == 1 && !error.contains("torn.toml:5"), "{error}");
    }
}

#[test]
fn edits_that_do_less_than_they_seem_to_are_doubted_at_their_line() {
    let said = |edit: &str| {
        let groups = "[[group]]\nname = 'a'\ncast = 'horse'\n[[group]]\nname = 'b'\ncast = 'town'\nride = 'a'";
        let text = format!("frames = [1, 30]\n[[edit]]\n{edit}\n{groups}\n{}", crate::animals::HORSE);
        warnings("doubted", &text, &[], |shot| _ = shot.simulate().unwrap())
    };
    for (edit, cause, line) in [
        ("group = 'a'\nat = 10\nmove = [1, 0, 0]", "whatever its `at`", 4),
        ("group = 'a'\nframes = [5, 10]\ndelay = 3", "whatever its `frames`", 4),
        ("group = 'a'\nframes = [5, 10]\nremove = true", "do not come back", 4),
        ("group = 'a'\nremove = true\n[[edit]]\ngroup = 'a'\nturn = 5", "a_0 was removed", 5),
        ("group = 'b'\nduplicate = 'c'", "two share the saddle", 2),
        ("group = 'b'\ndelay = 4", "out of phase", 2),
    ] {
        let said = said(edit);
        assert!(said.contains(cause) && said.contains(&format!("doubted.toml:{line}:")), "{edit}: {said}");
    }
    assert_eq!(said("group = 'a'\nduplicate = 'c'\ndelay = 4\nmove = [3, 0, 0]\nframes = [5, 25]"), "");
}

#[test]
fn moving_a_horse_that_throws_its_rider_is_doubted() {
    let horse = "[[group]]\nname = 'a'\ncast = 'horse'\ncue = [{ when = { frame = 5 }, throw = true }]";
    let groups = format!("{horse}\n[[group]]\nname = 'b'\ncast = 'town'\nride = 'a'\n{}", crate::animals::HORSE);
    let text = format!("frames = [1, 30]\n[[edit]]\ngroup = 'a'\nmove = [3, 0, 0]\n{groups}");
    let said = warnings("unseated", &text, &[], |shot| _ = shot.simulate().unwrap());
    assert!(said.contains("b_0 leaves its mount") && said.contains("unseated.toml:2:"), "{said}");
}

#[test]
fn a_slot_takes_the_name_of_any_kind_of_file_for_a_file() {
    for name in ["cap.glb", "cap.fbx", "cap.usdz"] {
        let cast = format!("[cast.own]\nbodies = ['stock:people']\nclips = ['stock:clips']\nslots.hat = ['{name}']");
        let path = shot("slotted", &format!("frames = [1, 2]\n{cast}"));
        let said = crate::stage::open(&path, &[]).err().unwrap().to_string();
        assert!(said.contains(name) && said.contains("file"), "{said}");
    }
}

#[test]
fn a_kept_selection_says_when_its_agents_have_gone() {
    _ = std::fs::remove_file(folder().join("out/gone.selections.json"));
    let text = "frames = [1, 2]\n[[group]]\nname = 'a'\ncount = 3\n[[edit]]\narea = { disc = [0, 0, 0], radius = 9 }\nturn = 5";
    let said = |with: &[&str]| warnings("gone", text, with, |shot| _ = shot.simulate().unwrap());
    assert_eq!(said(&[]), "");
    assert!(said(&["group.a.count=2"]).contains("selected a_2, who is not in the crowd"));
    let error = open(&shot("gone", &text.replace("'a'", "'b'")), &[]).unwrap().simulate().unwrap_err().to_string();
    assert!(error.contains("selections.json") && error.contains("gone.toml:5:"), "{error}");
}

#[test]
fn a_step_in_metres_is_doubted_in_a_shot_in_centimetres() {
    let said = |step| warnings("stepped", "frames = [1, 2]\nunits = 'cm'", &[step], |_| ());
    assert!(said("cast.town.step=0.35").contains("the shot's `units`"));
    assert_eq!(said("cast.town.step=35"), "");
}
