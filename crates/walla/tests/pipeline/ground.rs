//! Sets' roles, height images, props, costs, gates and limits.

use std::fmt::Write;

use glam::Vec2;
use walla::Selection;
use walla_crowd::AgentId;

use crate::messages::warnings;
use crate::stage::{self, clearance, end, tracks};

const WALKER: &str =
    "frames = [1, 400]\n[[group]]\nplace = { box = [[-6, 0, 0], [-6, 0, 0]] }\ncue = [{ go_to = [6, 0, 0] }]\n";

/// Level squares as (name, half of its width and depth, height), each an object.
fn squares(name: &str, all: &[(&str, [f32; 2], f32)]) -> String {
    let mut text = String::new();
    for (object, [x, z], y) in all {
        writeln!(text, "o {object}\nv -{x} {y} -{z}\nv -{x} {y} {z}\nv {x} {y} {z}\nv {x} {y} -{z}\nf -4 -3 -2 -1")
            .unwrap();
    }
    stage::write(&format!("{name}.obj"), &text);
    format!("[set]\nmesh = '{name}.obj'\n")
}

#[test]
fn an_obstacle_is_walked_round_however_low_it_is_and_scenery_is_walked_through() {
    let set = squares("pond", &[("lawn", [20.0; 2], 0.0), ("Pond.001", [2.0; 2], 0.0), ("mist", [4.0, 20.0], 1.0)]);
    for (lists, is_round) in [("obstacles = ['pond*']", true), ("ground = ['lawn']", true), ("", false)] {
        let track = &tracks(&stage::simulate("pond", &format!("{WALKER}{set}scenery = ['mist']\n{lists}")))[0];
        let nearest = track.iter().map(|&at| clearance(at, &[[-2.0, -2.0, 2.0, 2.0]])).fold(9.0, f32::min);
        assert!((nearest > 0.1) == is_round && end(track).distance(Vec2::X * 6.0) < 0.6, "{lists}: {nearest}");
    }
    let path = stage::shot("no_such_object", &format!("{WALKER}{set}scenery = ['mists']"));
    let message = stage::open(&path, &[]).unwrap().simulate().unwrap_err().to_string();
    assert!(message.contains("no_such_object.toml:7:") && message.contains("the set has \"mist\""), "{message}");
}

#[test]
fn a_height_image_keeps_its_sixteen_bits_and_its_top_is_toward_minus_z() {
    let image = image::ImageBuffer::from_fn(41, 21, |x, y| image::Luma([(30_000 + 7 * x + 3 * y) as u16]));
    stage::write("slope.png", "");
    image.save(stage::folder().join("slope.png")).unwrap();
    let set = "[set.terrain]\nimage = 'slope.png'\nsize = [40, 20]\nheights = [-300, 355.35]";
    let crowd = stage::simulate("heights", &format!("{WALKER}{set}"));
    let footfalls = crowd.whole_recipe(AgentId(0)).footfalls.concat();
    let height = |x: f32, z: f32| 0.07 * (x + 20.0) + 0.03 * (z + 10.0);
    assert!(footfalls.len() > 15);
    assert!(footfalls.iter().all(|fall| (fall.position.y - height(fall.position.x, fall.position.z)).abs() < 0.003));
}

#[test]
fn a_prop_goes_nose_first_and_scenery_on_keys_simulates_nothing_again() {
    let prop = "[[prop]]\nname = 'van 1'\nmesh = 'stock:truck'\nrole = 'scenery'\nposition = { keys = [[1, [0, 0, 9]], [3, [X, 0, 9]]] }";
    let (usd, mut written) = (stage::folder().join("van.usda"), Vec::new());
    for x in ["4", "8"] {
        let path = stage::shot("van", &format!("frames = [1, 3]\n[[group]]\n{}", prop.replace('X', x)));
        let shot = stage::open(&path, &[]).unwrap();
        shot.export(&usd, &Selection::default()).unwrap();
        written.push(shot.simulate().unwrap().metadata().unwrap().modified().unwrap());
    }
    let text = std::fs::read_to_string(usd).unwrap();
    let van = &text[text.find("def Xform \"van_1\"").unwrap()..][..700];
    assert!(van.contains("2: (4.0, 0.0, 9.0)") && van.contains("xformOp:orient = (0.7071"), "{van}");
    assert_eq!(written[0], written[1]);
}

#[test]
fn people_keep_off_a_road_but_for_its_crossing() {
    let text = r#"frames = [1, 800]
[region.road]
box = [[-3, 0, -60], [3, 0, 60]]
cost = 20
[region.zebra]
box = [[-3, 0, 8], [3, 0, 12]]
cost = 1
[[group]]
count = 14
place = { box = [[-10, 0, -3], [-5, 0, 3]] }
cue = [{ go_to = [8, 0, 0], within = 3 }]"#;
    for track in tracks(&stage::simulate("road", text)) {
        let astray = track.iter().find(|at| at.x.abs() < 2.6 && !(7.6..12.4).contains(&at.y));
        assert!(astray.is_none() && end(&track).distance(Vec2::X * 8.0) < 4.0, "{astray:?} {}", end(&track));
    }
}

#[test]
fn people_wait_at_a_gate_until_it_opens() {
    let set = stage::set("gated", &[[0.0, -30.0, 0.4, -1.5], [0.0, 1.5, 0.4, 30.0]]);
    let gate = "[region.gate]\nbox = [[0, 0, -2], [0.4, 0, 2]]\nopens = 400\n";
    let group = "[[group]]\ncount = 20\nplace = { box = [[-10, 0, -4], [-4, 0, 4]] }\ncue = [{ go_to = [10, 0, 0], within = 4 }]";
    let tracks = tracks(&stage::simulate("gate", &format!("frames = [1, 900]\n{set}{gate}{group}")));
    assert!(tracks.iter().any(|track| track[390].x > -1.0) && stage::closest(&tracks) > 0.3);
    for track in &tracks {
        assert!(track[..399].iter().all(|at| at.x < -0.1) && track[390].length() < 5.0, "{}", track[390]);
        assert!(track[340].distance(track[390]) < 0.5 && end(track).x > 4.0, "{} {}", track[340], end(track));
    }
}

#[test]
fn each_cast_keeps_to_its_own_step() {
    let set = squares("kerb", &[("street", [20.0; 2], 0.0), ("island", [2.0, 3.0], 0.2)]);
    let frail = "[cast.frail]\nbodies = ['stock:people#ben']\nclips = ['stock:clips']\nactions = { wave = 'stock:clips#wave' }\nstep = 0.1\n";
    let second =
        "[[group]]\ncast = 'frail'\nplace = { box = [[-6, 0, 1], [-6, 0, 1]] }\ncue = [{ go_to = [6, 0, 1] }]\n";
    let tracks = tracks(&stage::simulate("kerb", &format!("{WALKER}cast = 'town'\n{second}{set}{frail}")));
    let steps_up = |track: &Vec<Vec2>| track.iter().any(|&at| clearance(at, &[[-2.0, -3.0, 2.0, 3.0]]) == 0.0);
    assert!(steps_up(&tracks[0]) && !steps_up(&tracks[1]) && tracks.iter().all(|track| end(track).x > 5.4));
}

#[test]
fn a_regions_heights_say_which_floor_is_stood_on_and_wandered_over() {
    let set = squares("storeys", &[("low", [12.0; 2], 0.0), ("deck", [4.0; 2], 2.5)]);
    let ramp = "o ramp\nv -11 0 -2\nv -11 0 2\nv -4 2.5 2\nv -4 2.5 -2\nf -4 -3 -2 -1\n";
    stage::write("storeys.obj", &(std::fs::read_to_string(stage::folder().join("storeys.obj")).unwrap() + ramp));
    let text = "frames = [1, 700]\nregion.deck = { box = [[-3, 0, -3], [3, 0, 3]], heights = [2, 3] }
        [[group]]\nplace = { region = 'deck' }
        [[group]]\nplace = { box = [[0, 0, 0], [0, 0, 0]] }\ncue = [{ wander = 'deck' }]\n";
    let crowd = stage::simulate("storeys", &format!("{text}{set}"));
    let is_up = |(agent, frame)| crowd.root(AgentId(agent), crowd.roster().clock.rate.time(frame)).y > 2.4;
    assert_eq!([(0, 1.0), (1, 1.0), (1, 700.0)].map(is_up), [true, false, true]);
}

#[test]
fn plants_stand_on_the_floor_that_is_meant() {
    let set = squares("loggia", &[("low", [12.0; 2], 0.0), ("deck", [4.0; 2], 2.5)]);
    stage::write("peg.obj", "o peg\nv 0 0 0\nv 0.1 0 0\nv 0 0.1 0\nf 1 2 3\n");
    let height = |place: &str| {
        let text = format!("frames = [1, 1]\n{set}[[scatter]]\nmesh = 'peg.obj'\ncount = 1\n{place}");
        let to = stage::folder().join("loggia.usda");
        stage::open(&stage::shot("loggia", &text), &[]).unwrap().export(&to, &Selection::default()).unwrap();
        let all = walla_formats::read_set(&to, &mut Default::default()).unwrap();
        all.meshes.iter().find(|mesh| mesh.positions.len() == 3).unwrap().bounds().min.y
    };
    let places = [
        "area = { disc = [0, 0, 0], radius = 1 }",
        "area = { disc = [0, 0, 0], radius = 1, heights = [-1, 1] }",
        "strokes = [[[-1, 0, 0], [1, 0, 0]]]",
        "strokes = [[[-1, 2, 0], [1, 2, 0]]]",
        "strokes = [[[-1, -9, 0], [1, -9, 0]]]",
    ];
    assert_eq!(places.map(height), [2.5, 0.0, 0.0, 2.5, 2.5]);
}

#[test]
fn a_hazard_that_never_moves_is_doubted() {
    let set = squares("parked", &[("low", [12.0; 2], 0.0), ("bus", [1.0; 2], 0.5)]);
    let text = format!("frames = [1, 2]\n[[group]]\n{set}hazards = ['bus']");
    assert!(warnings("parked", &text, &[], |shot| drop(shot.simulate().unwrap())).contains("does not move"));
}

#[test]
fn a_path_keeps_a_groups_places_on_a_platform_that_is_turned() {
    squares("raft", &[("deck", [9.0; 2], 0.0)]);
    let text = "frames = [1, 48]\nprop = [{ name = 'raft', mesh = 'raft.obj', role = 'platform', heading = 180 }]
        [[group]]\nname = 'crew'\ncount = 2\non = 'raft'\nplace = { curve = [[-1, 0, 0], [1, 0, 0]] }
        cue = [{ go_along = [0, 0, 1] }]\n";
    let [before, after] = ["", "[[edit]]\ngroup = 'crew'\npath = [[0, 0, 0], [0, 0, 8]]"]
        .map(|edit| tracks(&stage::simulate("raft", &format!("{text}{edit}"))));
    assert!(before.iter().zip(&after).all(|(a, b)| end(a).distance(end(b)) < 0.2 && end(a).x.abs() > 0.7));
}

#[test]
fn an_area_is_no_gate() {
    let path =
        stage::shot("gated", &format!("{WALKER}[[grass]]\narea = {{ disc = [0, 0, 0], radius = 1, shuts = 2 }}"));
    assert!(stage::open(&path, &[]).err().unwrap().to_string().contains("gates go in [region.NAME]"));
}
