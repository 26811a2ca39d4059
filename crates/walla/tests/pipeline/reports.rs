//! What `check` finds and tells.

use serde_json::{Value, json};

use crate::stage;

const WALKER: &str = "frames = [1, 120]\n[[group]]\nname = '<b>&'\nplace = { box = [[0, 0, 0], [0, 0, 0]] }\ncue = [{ go_to = [3, 0, 0] }]\n";

/// Copies draw colours of their own, unless there is nothing to draw from.
const UNIFORM: &str = "[[group.casting]]
colors = { skin = '#c96', hair = '#321', top = '#888', coat = '#888', trousers = '#888', shoes = '#222', hat = '#888' }
[[group.casting]]
colors = { shirt = '#fff', accent = '#888', bag = '#888' }
";

fn worst<'a>(figures: &'a Value, fault: &str) -> Option<&'a Value> {
    figures["worst"].as_array().unwrap().iter().find(|row| row["fault"] == fault)
}

#[test]
fn the_report_measures_the_crowd_as_edited_and_keeps_names_as_text() {
    let check = |text: &str| stage::open(&stage::shot("report", text), &[]).unwrap().check().unwrap();
    assert_eq!(worst(&check(WALKER), "twins"), None);
    let figures =
        check(&format!("{WALKER}{UNIFORM}[[edit]]\nwhere = 'index == 0'\nduplicate = 'twin'\nmove = [0, 0, 0.2]"));
    assert_eq!((&figures["twins"], &figures["overlap"]), (&json!(100.0), &json!(100.0)));
    assert_eq!(worst(&figures, "twins").unwrap()["agents"], json!(["<b>&_0", "twin_0"]));
    assert!((worst(&figures, "overlap").unwrap()["amount"].as_f64().unwrap() - 0.2).abs() < 0.03);
    let page = std::fs::read_to_string(figures["report"].as_str().unwrap()).unwrap();
    assert!(page.contains("&lt;b&gt;&amp;_0 and twin_0") && !page.contains("<b>&") && !page.contains("http"));
    assert_eq!(page.matches("<polyline").count(), 2);
}

#[test]
fn someone_who_is_penned_in_by_people_who_stand_is_stuck() {
    let set = stage::set("alley", &[[-20.0, -30.0, 20.0, -0.45], [-20.0, 0.45, 20.0, 30.0]]);
    let stander = "[[group]]\nname = 'stander'\nplace = { box = [[1.5, 0, 0], [1.5, 0, 0]] }\n";
    let text = format!("{}{stander}{set}", WALKER.replace("120", "400").replace("[3, 0", "[12, 0"));
    let figures = stage::open(&stage::shot("alley", &text), &[]).unwrap().check().unwrap();
    assert_eq!(worst(&figures, "stuck").map(|row| &row["agents"]), Some(&json!(["<b>&_0"])), "{figures}");
}

#[test]
fn an_agent_s_story_has_its_cues_its_edits_and_its_clips() {
    let path = stage::shot("story", &format!("{WALKER}[[edit]]\nagents = ['<b>&_0']\nplay = 'wave'\nat = 100"));
    let shot = stage::open(&path, &[]).unwrap();
    let story = shot.check_agent("<b>&_0").unwrap();
    assert!(story["simulated"][0]["event"].as_str().unwrap().contains("story.toml:5"), "{story}");
    assert!(story["edits"][0]["edit"].as_str().unwrap().ends_with("story.toml:6"));
    let last = story["performance"].as_array().unwrap().last().unwrap();
    assert!(last["frame"] == 100 && last["does"].as_str().unwrap().contains("\"wave\""), "{last}");
    assert!(shot.check_agent("nobody_1").unwrap_err().to_string().contains("no agent is called"));
}

#[test]
fn twins_look_alike_face_one_way_and_are_counted_among_those_who_are_left() {
    let twins = |colors: &str, edit: &str| {
        let group = format!("[[group]]\nname = 'a'\n{UNIFORM}[[group.casting]]\ncolors = {{ {colors} }}");
        let copy = |name: &str| format!("[[edit]]\ngroup = 'a'\nduplicate = '{name}'\n");
        let text =
            format!("frames = [1, 60]\n{group}\n{}remove = true\n{}move = [1, 0, 0]\n{edit}", copy("b"), copy("c"));
        stage::open(&stage::shot("twins", &text), &[]).unwrap().check().unwrap()["twins"].as_f64().unwrap()
    };
    let hues: Vec<_> = (0..64).map(|at| format!("#{:x}{:x}{:x}", at / 16 * 5, at / 4 % 4 * 5, at % 4 * 5)).collect();
    assert_eq!(twins(&format!("irises = {hues:?}"), ""), 100.0);
    assert_eq!(twins(&format!("top = {hues:?}, trousers = {hues:?}"), ""), 0.0);
    assert_eq!(twins("", "turn = 90"), 0.0);
}

#[test]
fn the_plan_outlines_a_prop_as_it_moves() {
    let prop =
        "[[prop]]\nname = '<van>'\nmesh = 'stock:truck'\nposition = { keys = [[1, [0, 0, 6]], [20, [5, 0, 6]]] }";
    let figures = stage::open(&stage::shot("van", &format!("{WALKER}{prop}")), &[]).unwrap().check().unwrap();
    let page = std::fs::read_to_string(figures["report"].as_str().unwrap()).unwrap();
    assert_eq!(page.matches("&lt;van&gt; at frame").count(), 2);
}

#[test]
fn feet_that_a_platform_carries_do_not_slip() {
    stage::write("ferry.obj", "v -4 1 -4\nv -4 1 4\nv 4 1 4\nv 4 1 -4\nf 1 2 3 4\n");
    let prop = "[[prop]]\nname = 'ferry'\nmesh = 'ferry.obj'\nrole = 'platform'\nposition.keys = [[1, [0, 0, 0]], [49, [8, 0, 0]]]";
    let text = format!("frames = [1, 49]\n{prop}\n[[group]]\non = 'ferry'\nplace = {{ box = [[0, 1, 0], [0, 1, 0]] }}");
    let figures = stage::open(&stage::shot("ferry", &text), &[]).unwrap().check().unwrap();
    let figure = |name: &str| figures[name].as_f64().unwrap();
    assert!(
        figure("skate") < 1.0 && figure("foot_slide_p99") < 5.0 && (figure("travel") - 8.0).abs() < 0.2,
        "{figures}"
    );
}

#[test]
fn a_stereo_shot_is_checked_on_its_first_run() {
    let path = crate::stage::shot("two_eyes", "frames = [1, 2]\ncamera.stereo = {}\nrender.size = [32, 18]\n[[group]]");
    let _ = std::fs::remove_file(crate::stage::folder().join("out/two_eyes.walla"));
    let report = crate::stage::open(&path, &[]).unwrap().check().unwrap();
    assert_eq!(report["depth"].as_array().map(Vec::len), Some(1), "{report}");
}
