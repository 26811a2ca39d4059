//! Edits on a simulated crowd.

use std::sync::Mutex;

use glam::{Vec2, Vec3};
use walla::{Options, Shot, Watcher};
use walla_base::Interval;
use walla_base::math::{plan, wrap_angle};
use walla_crowd::{AgentId, Crowd};

use crate::stage::{self, heading, joint, pose};

/// Three who walk along +X, 4 m apart, and one who stands. It is long enough for two chunks.
const STREET: &str = r#"frames = [1, 400]
[camera]
position = [0, 2, 30]
look_at = [0, 1, 0]
[[group]]
name = "a"
place = { box = [[-10, 0, 0], [-10, 0, 0]] }
cue = [{ go_along = [1, 0, 0], speed = 1.3 }]
[[group]]
name = "b"
count = 2
place = { box = [[-10, 0, -12], [-10, 0, -4]], spacing = 3 }
cue = [{ go_along = [1, 0, 0], speed = 1.3 }]
[[group]]
name = "c"
place = { box = [[8, 0, 8], [8, 0, 8]] }
"#;
const WALKER: AgentId = AgentId(0);
const STANDER: AgentId = AgentId(3);

#[derive(Default)]
pub struct Tasks(pub Mutex<Vec<String>>);

impl Watcher for Tasks {
    fn begin(&self, task: &str, _: u64) {
        self.0.lock().unwrap().push(task.to_owned());
    }
}

/// The street before and after an edit.
fn edited(name: &str, edit: &str) -> [Crowd; 2] {
    [stage::simulate(name, STREET), stage::simulate(name, &format!("{STREET}[[edit]]\n{edit}"))]
}

fn root(crowd: &Crowd, agent: AgentId, frame: f64) -> Vec3 {
    crowd.root(agent, crowd.roster().clock.rate.time(frame)).as_vec3()
}

/// No joint jumps, and the stiller ball of the foot is still for most of the time.
fn assert_sound(crowd: &Crowd, agent: AgentId) {
    let track = |name: &str| -> Vec<Vec3> { (-10..420).map(|frame| joint(crowd, agent, name, frame.into())).collect() };
    let [left, right, hips] = ["LeftToes", "RightToes", "Hips"].map(track);
    let mut stillest: Vec<_> = left
        .windows(2)
        .zip(right.windows(2))
        .map(|(a, b)| a[0].distance(a[1]).min(b[0].distance(b[1])) * 24.0)
        .collect();
    stillest.sort_by(f32::total_cmp);
    assert!(stillest[stillest.len() * 3 / 4] < 0.05, "feet slip at {}", stillest[stillest.len() * 3 / 4]);
    for (track, most) in [(&left, 110.0), (&right, 110.0), (&hips, 16.0)] {
        let jolts = track.windows(3).map(|three| (three[0] + three[2] - 2.0 * three[1]).length() * 576.0).zip(-9..);
        let worst = jolts.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
        assert!(worst.0 < most, "a joint jumps: {worst:?}");
    }
}

#[test]
fn a_retake_simulates_nothing_and_leaves_the_others_exactly_as_they_were() {
    let before = stage::simulate("approved", STREET);
    let notes = "include = ['approved.toml']\n[[edit]]\nagents = ['a_0']\ndelay = 12\n[[edit]]\nagents = ['c_0']\nremove = true";
    let (path, tasks) = (stage::write("retake.toml", notes), Tasks::default());
    _ = std::fs::remove_file(stage::folder().join("out/retake.unedited.walla"));
    let after = Crowd::open(&Shot::open(path, &Options::default(), &tasks).unwrap().simulate().unwrap(), None).unwrap();
    assert!(tasks.0.lock().unwrap().iter().all(|task| task == "Editing"));
    for (agent, frame) in
        [1, 2].into_iter().flat_map(|agent| (-90..1700).map(move |at| (AgentId(agent), f64::from(at) / 4.0)))
    {
        let [a, b] = [&before, &after].map(|crowd| pose(crowd, agent, frame));
        assert!(a.joints == b.joints && a.world_from_agent == b.world_from_agent, "{agent:?} at {frame}");
    }
    assert!(!after.is_present(STANDER, Interval::at(after.roster().clock.rate.time(1.0))));
    for frame in (1..380).map(f64::from) {
        let [was, is] =
            [(&before, frame), (&after, frame + 12.0)].map(|(crowd, at)| joint(crowd, WALKER, "LeftFoot", at));
        assert!(was.distance(is) < 0.01, "{was} {is} at {frame}");
    }
}

#[test]
fn a_long_delay_either_way_walks_on_beyond_what_was_simulated() {
    for delay in [200.0, -200.0] {
        let [before, after] = edited("delay", &format!("group = 'a'\ndelay = {delay}"));
        assert!(root(&before, WALKER, 200.0 - delay / 2.0).distance(root(&after, WALKER, 200.0 + delay / 2.0)) < 0.005);
        let [was, is] = [&before, &after].map(|crowd| root(crowd, WALKER, 400.0) - root(crowd, WALKER, 1.0));
        assert!(was.distance(is) < 0.1 * was.length(), "{was} {is}");
        assert_sound(&after, WALKER);
    }
}

#[test]
fn a_retime_changes_the_pace_over_its_frames_alone() {
    let [before, after] = edited("retime", "group = 'a'\nretime = 1.25\nframes = [100, 250]");
    let gone = |crowd: &Crowd, from: f64, to: f64| root(crowd, WALKER, to).x - root(crowd, WALKER, from).x;
    let ratios = [(1.0, 99.0), (125.0, 245.0), (290.0, 400.0)]
        .map(|(from, to)| gone(&after, from, to) / gone(&before, from, to));
    assert!(Vec3::from(ratios).abs_diff_eq(Vec3::new(1.0, 1.25, 1.0), 0.04), "{ratios:?}");
    assert_sound(&after, WALKER);
}

#[test]
fn a_turn_swings_the_whole_track_and_a_move_lands_on_the_ground() {
    let slope = "v -60 -6 -60\nv -60 -6 60\nv 60 6 60\nv 60 6 -60\nf 1 2 3 4\n";
    stage::write("tilted.obj", slope);
    let text = format!("{STREET}[set]\nmesh = 'tilted.obj'\n");
    let edit = "[[edit]]\ngroup = 'a'\nturn = 90\nmove = [20, 0, 5]";
    let [before, after] = [text.clone(), text + edit].map(|text| stage::simulate("turn", &text));
    let start = plan(root(&before, WALKER, 1.0));
    for frame in [1.0, 150.0, 400.0] {
        let (was, is) = (plan(root(&before, WALKER, frame)) - start, root(&after, WALKER, frame));
        assert!(plan(is).distance(start + Vec2::new(20.0 + was.y, 5.0 - was.x)) < 0.01, "{is}");
        assert!((is.y - 0.1 * is.x).abs() < 0.03);
    }
    let footfalls = after.whole_recipe(WALKER).footfalls.concat();
    assert!(
        footfalls.len() > 25 && footfalls.iter().all(|fall| (fall.position.y - 0.1 * fall.position.x).abs() < 0.003)
    );
    assert_sound(&after, WALKER);
}

#[test]
fn a_new_path_is_joined_smoothly_and_faced_along() {
    let [before, after] = edited("path", "group = 'a'\nat = 60\npath = [[-2, 0, 2], [0, 0, 6], [0, 0, 9]]");
    assert!(root(&before, WALKER, 50.0).distance(root(&after, WALKER, 50.0)) < 0.002);
    let nearest = (60..400).map(|frame| root(&after, WALKER, frame.into()).distance(Vec3::Z * 6.0)).fold(9.0, f32::min);
    assert!(nearest < 0.05 && root(&after, WALKER, 400.0).z > 12.0);
    assert!(wrap_angle(heading(&after, WALKER, 380.0)).abs() < 0.2);
    assert_sound(&after, WALKER);
}

#[test]
fn a_swapped_gait_keeps_the_track_and_a_wave_holds_a_walker_up() {
    let [before, after] = edited("gait", "group = 'a'\nplay = 'walk_brisk'\nframes = [100, 260]");
    let playing = after.recipe(WALKER, after.roster().clock.rate.time(180.0)).spans_during(1432.0, 1432.0)[0].clip;
    assert_eq!(after.cast(WALKER).motion[playing].name, "walk_brisk");
    assert!([150.0, 400.0].iter().all(|&at| root(&before, WALKER, at).distance(root(&after, WALKER, at)) < 0.002));
    assert_sound(&after, WALKER);

    let [before, after] = edited("halt", "agents = ['a_0', 'c_0']\nplay = 'wave'\nat = 100");
    for agent in [WALKER, STANDER] {
        assert!(joint(&after, agent, "RightHand", 145.0).y > joint(&after, agent, "Neck", 145.0).y);
        assert!(root(&after, agent, 115.0).distance(root(&after, agent, 180.0)) < 0.08);
        assert_sound(&after, agent);
    }
    assert!(root(&before, WALKER, 300.0).distance(root(&after, WALKER, 387.6)) < 0.15);
}

#[test]
fn a_gesture_plays_over_a_walk_and_leaves_the_legs_alone() {
    let [before, after] = edited("gesture", "group = 'a'\nplay = 'clap'\njoints = 'arms'\nframes = [100, 200]");
    let gap =
        |frame: i32| joint(&after, WALKER, "LeftHand", frame.into()) - joint(&after, WALKER, "RightHand", frame.into());
    assert!((120..180).any(|frame| gap(frame).length() < 0.14));
    assert_eq!(joint(&before, WALKER, "LeftFoot", 150.0), joint(&after, WALKER, "LeftFoot", 150.0));
}

#[test]
fn a_delay_leaves_someone_on_their_seat_and_a_rider_in_the_saddle() {
    let bench = "o floor\nv -9 0 -9\nv -9 0 9\nv 99 0 9\nv 99 0 -9\nf 1 2 3 4\n\
        o bench\nv -1 0.45 4\nv -1 0.45 4.45\nv 1 0.45 4.45\nv 1 0.45 4\nf 5 6 7 8\n";
    stage::write("bench.obj", bench);
    let text = "frames = [1, 100]\n[set]\nmesh = 'bench.obj'\n\
        [cast.horse]\nbodies = ['stock:saddled_horse']\nclips = ['stock:horse']\n\
        [[group]]\nname = 'fan'\ncast = 'town'\nplace = { seats = 'bench' }\ncount = 1\ncue = [{ sit = true }]\n\
        [[group]]\nname = 'horse'\ncast = 'horse'\ncue = [{ go_along = [1, 0, 0], speed = 5 }]\n\
        [[group]]\nname = 'rider'\ncast = 'town'\nride = 'horse'\n";
    let edits = ["fan", "horse"].map(|group| format!("[[edit]]\ngroup = '{group}'\ndelay = 30\n")).concat();
    let [before, after] = [text.to_owned(), text.to_owned() + &edits].map(|text| stage::simulate("bench", &text));
    for (agent, name) in [0, 2].into_iter().flat_map(|agent| ["Head", "LeftFoot"].map(|name| (AgentId(agent), name))) {
        let [was, is] = [joint(&before, agent, name, 40.0), joint(&after, agent, name, 70.0)];
        assert!(was.distance(is) < 0.02, "{agent:?} {name}: {was} {is}");
    }
}

#[test]
fn copies_form_a_group_and_the_rest_of_the_edit_is_done_to_them() {
    let [before, after] = edited("copies", "group = 'b'\nwhere = 'index == 1'\nduplicate = 'more'\nmove = [0, 0, 30]");
    let copy = after.roster().find("more_0").unwrap();
    assert_eq!((after.agents().len(), root(&after, AgentId(2), 77.0)), (5, root(&before, AgentId(2), 77.0)));
    let offset = joint(&after, copy, "RightFoot", 77.0) - joint(&before, AgentId(2), "RightFoot", 77.0);
    assert!(offset.abs_diff_eq(Vec3::Z * 30.0, 0.01), "{offset}");
}

#[test]
fn what_an_area_selects_is_kept_when_the_shot_changes() {
    let kept = stage::folder().join("out/picked.selections.json");
    _ = std::fs::remove_file(&kept);
    let edits = "[[edit]]\nscreen = [[0.5, 0], [1, 1]]\nremove = true\n\
        [[edit]]\narea = { disc = [-3.5, 0, 0], radius = 2 }\nat = 120\nremove = true";
    for text in [STREET.to_owned(), STREET.replace("[0, 2, 30]", "[0, 2, -30]").replace("1.3", "0.6")] {
        let crowd = stage::simulate("picked", &format!("{text}{edits}"));
        let frame = |beat: i32| crowd.roster().clock.frame_of_beat(beat.max(0));
        let deaths = crowd.roster().agents.iter().map(|agent| agent.death.map(frame));
        assert_eq!(deaths.collect::<Vec<_>>(), [Some(119.5), None, None, Some(1.0)]);
    }
    assert!(std::fs::read_to_string(kept).unwrap().contains("\"c_0\""));
}

#[test]
fn an_edit_that_names_no_agent_gets_a_message_with_its_line() {
    let faults = [
        ("agents = ['b_2']\nremove = true", "no agent is called \"b_2\"", 18),
        ("group = 'bb'\nremove = true", "did you mean \"b\"", 18),
        ("where = 'index > 5'\nremove = true", "this edit names no agent", 17),
        ("area = { disc = [90, 0, 0], radius = 1 }\nremove = true", "this edit names no agent", 17),
        ("remove = true", "this edit names no agent", 17),
        ("group = 'a'", "this edit does nothing", 17),
        ("group = 'a'\nplay = 'wav'", "did you mean \"wave\"", 19),
        ("group = 'a'\nlook_at = 'camra'", "there is no \"camra\" to look at", 19),
        ("group = 'a'\nduplicate = 'b'", "already a group", 17),
    ];
    for (edit, wanted, line) in faults {
        let path = stage::shot("nobody", &format!("{STREET}[[edit]]\n{edit}"));
        let message = stage::open(&path, &[]).and_then(|shot| shot.simulate()).unwrap_err().to_string();
        assert!(message.contains(wanted) && message.contains(&format!("nobody.toml:{line}:")), "{message}");
    }
}

#[test]
fn someone_who_is_removed_is_in_no_part_of_that_frames_shutter() {
    let [_, after] = edited("vanishing", "group = 'a'\nremove = true\nat = 60");
    let time = |frame: f64| after.roster().clock.rate.time(frame);
    let is_seen = |frame: f64| after.is_present(WALKER, Interval { start: time(frame - 0.5), end: time(frame + 0.5) });
    assert_eq!([59.0, 60.0].map(is_seen), [true, false]);
}
