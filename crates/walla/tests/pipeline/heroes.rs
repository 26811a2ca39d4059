//! An animator's keys, back in the crowd.

use std::path::PathBuf;

use glam::{Vec2, Vec3};
use walla::{Options, Quiet, Selection, Shot};
use walla_anim::Key;
use walla_base::Interval;
use walla_base::math::plan;
use walla_crowd::{AgentId, Crowd, Deformed, Pose};

use crate::edits::Tasks;
use crate::promotion::promote;
use crate::stage::{self, folder, joint, pose, tracks};

/// One who walks past two who stand, and waves on the way; and one far off.
const STREET: &str = "frames = [1, 160]
    [[prop]]\nname = 'parcel'\nmesh = 'stock:lance'\nrole = 'scenery'\nposition = [0, 0, 5]
    [[group]]\nname = 'a'\nplace = { box = [[-4, 0, 0], [-4, 0, 0]] }\ncue = [{ go_along = [1, 0, 0], speed = 1.3, look_at = 'b_0', face = 'smile' }]
    [[group]]\nname = 'b'\nplace = { box = [[1, 0, 1.6], [1, 0, 1.6]] }
    [[group]]\nname = 'c'\nplace = { box = [[0, 0, -9], [0, 0, -9]] }\n";
const WALKER: AgentId = AgentId(0);

fn cache(name: &str, edits: &str) -> walla::Result<PathBuf> {
    stage::open(&stage::shot(name, &format!("{STREET}{edits}")), &[])?.simulate()
}

fn crowd(name: &str, edits: &str) -> Crowd {
    Crowd::open(&cache(name, edits).unwrap(), None).unwrap()
}

fn on_walker(keys: &str) -> String {
    format!("[[edit]]\nagents = ['a_0']\n{keys}\n")
}

fn points(crowd: &Crowd, agent: AgentId, frame: f64) -> Vec<Vec3> {
    let (mut pose, mut points) = (Pose::default(), Vec::new());
    crowd.deform(
        agent,
        crowd.roster().clock.rate.time(frame),
        0,
        &mut pose,
        Deformed { points: &mut points, normals: None },
    );
    points.iter().map(|point| pose.world_from_agent.transform_point3(point.as_dvec3()).as_vec3()).collect()
}

/// The furthest that a point of an agent is from one crowd to another.
fn apart([one, other]: [&Crowd; 2], agent: AgentId, frames: impl IntoIterator<Item = f64>) -> f32 {
    let moves =
        frames.into_iter().flat_map(|frame| points(one, agent, frame).into_iter().zip(points(other, agent, frame)));
    moves.map(|(a, b)| a.distance(b)).fold(0.0, f32::max)
}

fn every_frame() -> impl Iterator<Item = f64> {
    (1..=160).map(f64::from)
}

#[test]
fn promoting_and_returning_moves_nothing_in_any_format() {
    let deer = "[cast.deer]\nbodies = ['stock:deer']\nclips = ['stock:deer']\n[[group]]\nname = 'a'\nplace = { box = [[0, 0, 0], [0, 0, 0]] }
        cue = [{ go_to = [-3, 0, 4] }]\n";
    let shots = [
        stage::shot("unchanged", &format!("{STREET}{}", on_walker("play = 'wave'\njoints = 'right_arm'\nat = 40"))),
        stage::write(
            "unchanged_deer.toml",
            &format!("frames = [1, 160]\nunits = 'dm'\nup = 'z'\n{}", deer.replace("-3, 0, 4", "-30, 40, 0")),
        ),
    ];
    for (shot, format) in shots.iter().flat_map(|shot| ["glb", "fbx", "usda"].map(|format| (shot, format))) {
        let (before, name) = (stage::open(shot, &[]).unwrap().simulate().unwrap(), walla_base::files::stem(shot));
        promote(&before, "a_0", &format!("{name}.{format}"));
        let back = stage::write(
            &format!("{name}_back.toml"),
            &format!("include = ['{name}.toml']\n{}", on_walker(&format!("hero = '{name}.{format}'"))),
        );
        let [before, after] =
            [before, stage::open(&back, &[]).unwrap().simulate().unwrap()].map(|it| Crowd::open(&it, None).unwrap());
        let moved = apart([&before, &after], WALKER, every_frame().flat_map(|frame| [frame, frame + 0.25]));
        assert!(moved < 1e-3, "{name}.{format}: {moved}");
    }
}

/// The file of an animator who has bowed the walker, closed its jaw on a grin, and sent it toward one who stands.
fn animated(name: &str) -> Crowd {
    let notes = "move = [0, 0, 1.5]\nframes = [20, 80]\nface = 'sad'\nadd.spine_1.turn = [30, 0, 0]";
    promote(&cache(&format!("{name}_wanted"), &on_walker(notes)).unwrap(), "a_0", &format!("{name}.glb"));
    crowd(&format!("{name}_wanted"), &on_walker(notes))
}

#[test]
fn a_returned_edit_changes_only_its_agent_and_simulates_nothing() {
    let (wanted, before, tasks) = (animated("bowed"), crowd("bowed_before", ""), Tasks::default());
    let path =
        stage::write("bowed.toml", &format!("include = ['bowed_before.toml']\n{}", on_walker("hero = 'bowed.glb'")));
    let simulate =
        || Crowd::open(&Shot::open(&path, &Options::default(), &tasks).unwrap().simulate().unwrap(), None).unwrap();
    let after = simulate();
    assert!(apart([&wanted, &after], WALKER, every_frame()) < 1e-3 && apart([&before, &after], WALKER, [100.0]) > 1.0);
    assert!([1, 2].map(AgentId).iter().all(|&other| before.whole_recipe(other) == after.whole_recipe(other)));
    assert!(tracks(&wanted)[0].iter().zip(&tracks(&after)[0]).all(|(a, b)| a.distance(*b) < 0.1), "the root follows");
    for frame in every_frame().step_by(7) {
        let time = after.roster().clock.rate.time(frame);
        let room = after.bounds(WALKER, Interval { start: time, end: time });
        assert!(
            points(&after, WALKER, frame)
                .iter()
                .all(|&point| point.cmpge(room.min).all() && point.cmple(room.max).all())
        );
    }
    // The file is saved again under its name.
    promote(&cache("bowed_before", "").unwrap(), "a_0", "bowed.glb");
    assert_eq!(apart([&before, &simulate()], WALKER, [100.0]), 0.0);
    assert!(tasks.0.lock().unwrap().iter().all(|task| task == "Editing"), "{:?}", tasks.0);
}

#[test]
fn only_those_in_the_way_of_a_hero_step_around_it() {
    animated("barging");
    let [plain, polite] =
        ["", "step_around = true"].map(|key| crowd("barging", &on_walker(&format!("hero = 'barging.glb'\n{key}"))));
    let nearest = |all: Vec<Vec<Vec2>>| stage::closest(&all[..2]);
    assert!(nearest(tracks(&plain)) < 0.25 && nearest(tracks(&polite)) > 0.55, "{}", nearest(tracks(&polite)));
    assert!([0, 2].map(AgentId).iter().all(|&other| plain.whole_recipe(other) == polite.whole_recipe(other)));
    assert!(
        tracks(&plain)[1][0] == tracks(&polite)[1][0]
            && stage::end(&tracks(&plain)[1]) == stage::end(&tracks(&polite)[1])
    );
    let stillest = |frame: f64| {
        let speed = |foot| {
            joint(&polite, AgentId(1), foot, frame).distance(joint(&polite, AgentId(1), foot, frame + 1.0)) * 24.0
        };
        speed("LeftToes").min(speed("RightToes"))
    };
    assert!(every_frame().filter(|&frame| stillest(frame) > 0.15).count() < 8, "it steps, and does not slide");
}

#[test]
fn a_frozen_shot_keeps_its_hero_its_sculpt_and_its_prop() {
    animated("approved_hero");
    let spot = joint(&crowd("approved_hero", ""), WALKER, "Head", 10.0);
    let edits = on_walker(&format!(
        "hero = 'approved_hero.glb'\nsculpt = [{{ frame = 10, point = {spot}, radius = 0.2, move = [0, 0.05, 0] }}]"
    ));
    let (edits, approved) = (edits + &on_walker("hold = 'parcel'"), folder().join("approved_hero.walla"));
    std::fs::copy(cache("approved_hero", &edits).unwrap(), &approved).unwrap();
    let frozen = stage::open(
        &stage::write(
            "frozen_hero.toml",
            "include = ['approved_hero.toml']\nseed = 5\nfreeze.cache = 'approved_hero.walla'",
        ),
        &[],
    );
    let [before, after] = [approved, frozen.unwrap().simulate().unwrap()].map(|path| Crowd::open(&path, None).unwrap());
    assert_eq!(apart([&before, &after], WALKER, [10.0, 100.0]), 0.0);
    assert!(before.roster().held == after.roster().held && !after.roster().held.is_empty());
}

#[test]
fn a_file_with_another_skeleton_or_too_few_frames_is_told_which_joints_or_frames() {
    let (plain, mut promoting) = (cache("refused", "").unwrap(), walla::Promoting::default());
    promoting.frames = Some(20..=100);
    walla::promote(&plain, "a_0", folder().join("short.gltf"), &promoting, &Quiet).unwrap();
    let text = std::fs::read_to_string(folder().join("short.gltf")).unwrap();
    stage::write("renamed.gltf", &text.replace("\"LeftHand\"", "\"Paw\"").replace("\"Head\"", "\"Skull\""));
    let mut moment = Selection::default();
    moment.frames = Some(1..=2);
    walla::export_cache(&plain, folder().join("everyone.glb"), &moment, &Quiet).unwrap();
    let refusal = |keys: &str| cache("refused", &on_walker(keys)).unwrap_err().to_string();
    for (keys, wanted) in [
        ("hero = 'short.gltf'", "lacks frames 1-19 and 101-160"),
        ("hero = 'renamed.gltf'", "another skeleton than a_0: it lacks Head, LeftHand"),
        ("hero = 'short.gltf#last'", "it has [\"final\", \"keys\"]"),
        ("add.left_hnd.turn = [1, 0, 0]", "did you mean \"left_hand\"?"),
        ("hold = 'parcl'", "did you mean \"parcel\"?"),
        ("sculpt = [{ frame = 1, point = [9, 9, 9], radius = 0.1, move = [0, 1, 0] }]", "misses a_0 at frame 1"),
        ("hero = 'everyone.glb'", "several characters"),
        ("add.head.turn = [1, 0, 0]\njoints = 'legs'", "not among this edit's `joints`"),
        ("pose = {}", "names no joint"),
        ("turn = 5\nblend = 0.5", "`blend` goes with"),
    ] {
        assert!(refusal(keys).contains(wanted) && refusal(keys).contains("refused.toml:"), "{}", refusal(keys));
    }
    let [before, after] =
        [String::new(), on_walker("hero = 'short.gltf#keys'\nframes = [30, 90]")].map(|edits| crowd("refused", &edits));
    assert!(
        apart([&before, &after], WALKER, [1.0, 20.0, 100.0]) == 0.0 && apart([&before, &after], WALKER, [60.0]) > 0.01
    );
}

#[test]
fn a_gltf_hero_of_a_shot_that_starts_before_frame_0_comes_back_in_step() {
    let early = |edits: &str| {
        let path = stage::shot("early", &format!("{STREET}{edits}"));
        stage::open(&path, &["frames=[-12,24]"]).unwrap().simulate().unwrap()
    };
    let promoted = |frames| {
        let mut promoting = walla::Promoting::default();
        promoting.frames = Some(frames);
        walla::promote(early(""), "a_0", folder().join("early.glb"), &promoting, &Quiet)
    };
    assert!(promoted(-13..=24).unwrap_err().to_string().contains("no time before frame -12"));
    let before = Crowd::open(&early(""), None).unwrap();
    for frames in [-12..=24, -5..=20, 2..=20] {
        promoted(frames).unwrap();
        let after = Crowd::open(&early(&on_walker("hero = 'early.glb'\nframes = [4, 12]")), None).unwrap();
        assert!(apart([&before, &after], WALKER, [4.0, 12.0]) < 1e-3);
    }
}

#[test]
fn an_offset_and_keyed_poses_lie_over_the_clips_with_a_keyed_blend() {
    let turn = |crowd: &Crowd, name: &str, frame: f64| {
        let (skeleton, mut pose) = (&crowd.member(WALKER).body.skeleton, pose(crowd, WALKER, frame));
        skeleton.to_local(&mut pose.joints);
        pose.joints[crowd.member(WALKER).joint(name).unwrap().index()].rotation
    };
    let blend = "blend = { keys = [[1, 0], [20, 0], [40, 1], [60, 1], [80, 0], [90, 0]] }";
    let edits = on_walker(&format!("pose.LeftUpperArm.turn = [0, 0, 90]\n{blend}"))
        + &on_walker("add.head.turn = { keys = [[1, [0, 0, 0]], [101, [0, 40, 0]]] }");
    let (plain, keyed) = (crowd("layered", ""), crowd("layered", &edits));
    let arm = |crowd: &Crowd, frame: f64| turn(crowd, "LeftUpperArm", frame);
    let raised = glam::Quat::from_rotation_z(90f32.to_radians());
    assert!(arm(&keyed, 50.0).apart(raised) < 2e-3 && arm(&keyed, 10.0).apart(arm(&plain, 10.0)) < 2e-3);
    assert!(arm(&keyed, 30.0).apart(arm(&plain, 30.0).slerp(raised, 0.5)) < 2e-3);
    assert!((turn(&keyed, "head", 51.0).apart(turn(&plain, "head", 51.0)).to_degrees() - 20.0).abs() < 0.1);

    // The same from a file, on another agent's arms alone, and later.
    promote(&cache("layered", &edits).unwrap(), "a_0", "layered.glb");
    let lent = crowd("lent", &(on_walker("pose = 'layered.glb'\njoints = 'left_arm'") + &on_walker("delay = 10")));
    let late = crowd("lent_plain", &on_walker("delay = 10"));
    assert!(arm(&lent, 60.0).apart(raised) < 2e-3);
    assert!(
        ["head", "right_upper_arm", "hips"]
            .iter()
            .all(|name| turn(&lent, name, 60.0).apart(turn(&late, name, 60.0)) < 2e-3)
    );
}

#[test]
fn a_sculpt_moves_the_skin_under_it_on_its_frames_and_comes_back_in_a_file() {
    let plain = crowd("sculpted", "");
    let spot = points(&plain, WALKER, 50.0).into_iter().max_by(|a, b| a.y.total_cmp(&b.y)).unwrap();
    let edit = on_walker(&format!(
        "frames = [45, 55]\nsculpt = [{{ frame = 50, point = {spot}, radius = 0.1, move = [0.03, 0, 0.04] }}]"
    ));
    let sculpted = crowd("sculpted", &edit);
    for (old, new) in points(&plain, WALKER, 50.0).into_iter().zip(points(&sculpted, WALKER, 50.0)) {
        let share = walla_base::math::ease_between(0.1, 0.0, old.distance(spot));
        assert!((new - old).distance(Vec3::new(0.03, 0.0, 0.04) * share) < 1e-4);
    }
    assert!(
        apart([&plain, &sculpted], WALKER, [30.0, 70.0]) == 0.0
            && apart([&plain, &sculpted], AgentId(1), [50.0]) == 0.0
    );
    for format in ["glb", "fbx"] {
        promote(&cache("sculpted", &edit).unwrap(), "a_0", &format!("sculpted.{format}"));
        let back = crowd("sculpted_back", &on_walker(&format!("hero = 'sculpted.{format}'")));
        assert!(apart([&sculpted, &back], WALKER, [30.0, 50.0, 58.0]) < 1e-3, "{format}");
    }
}

#[test]
fn an_asset_is_delivered_once_and_a_later_edit_can_put_it_back() {
    let text = "frames = [1, 2]\n[[group]]\nname = 'a'\ncount = 2\n[[edit]]\ngroup = 'a'\nasset = true\n";
    let mut selection = Selection::default();
    selection.is_procedural = true;
    let has_crowd = |name: &str, rest: &str| {
        let (path, to) = (stage::shot(name, &format!("{text}{rest}")), folder().join(format!("{name}.usda")));
        stage::open(&path, &[]).unwrap().export(&to, &selection).unwrap();
        std::fs::read_to_string(to).unwrap().contains("WallaCrowd")
    };
    assert!(!has_crowd("all_apart", "") && has_crowd("put_back", "[[edit]]\nagents = ['a_1']\nasset = false"));
    assert_eq!([0, 1].map(|at| folder().join(format!("put_back.a_{at}.usda")).exists()), [true, false]);
}

#[test]
fn a_prop_passes_from_hand_to_hand_and_an_asset_is_delivered_apart() {
    let taken =
        "[[edit]]\nagents = ['b_0']\nhold = 'parcel'\ngrip = [0, 0, 0]\njoints = 'left_hand'\nframes = [90, 130]\n";
    let path = stage::shot(
        "handed",
        &format!("{STREET}{}{taken}", on_walker("hold = 'parcel'\ngrip = [0, 0, 0]\nat = 20\nasset = true")),
    );
    let shot = stage::open(&path, &[]).unwrap();
    let (crowd, to) = (Crowd::open(&shot.simulate().unwrap(), None).unwrap(), folder().join("handed.glb"));
    shot.export(&to, &Selection::default()).unwrap();
    let set = walla_formats::read_sequence(&folder().join("handed.a_0.glb"), None, &mut Default::default()).unwrap();
    let text = String::from_utf8_lossy(&std::fs::read(&to).unwrap()).into_owned();
    assert!(
        text.contains("\"b_0\"")
            && !text.contains("\"a_0\"")
            && set.meshes.iter().all(|mesh| !mesh.positions.is_empty())
    );

    let scenery = walla_formats::read_moving_set(&to, &mut Default::default()).unwrap().into_sequence();
    assert_eq!(scenery.samples.len(), 160);
    let at = |frame: f64| crowd.roster().held[0].keys.iter().find(|key| key.0 == frame).unwrap().1;
    assert_eq!(plan(at(19.0)), Vec2::new(0.0, 5.0));
    assert!(at(60.0).distance(joint(&crowd, WALKER, "RightHand", 60.0)) < 0.12);
    assert!(at(110.0).distance(joint(&crowd, AgentId(1), "LeftHand", 110.0)) < 0.12 && at(130.0) == at(150.0));
    assert!(at(90.0).distance(at(89.5)) < 0.1, "it does not jump");
    // The export has it there too: its points end where it was let go.
    assert!(scenery.samples[159].iter().any(|point| point.distance(at(150.0)) < 0.3));
    assert!(scenery.samples[159].iter().all(|point| plan(*point).distance(Vec2::new(0.0, 5.0)) > 0.3));
}
