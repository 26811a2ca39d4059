use std::f32::consts::TAU;

use glam::Vec3;
use walla_base::math::plan;
use walla_crowd::{AgentId, Crowd, Deformed, Pose};

use crate::animals::HORSE;
use crate::cache::assert_bounded;
use crate::messages::warnings;
use crate::stage::{joint, open, pose, shot, simulate, tracks};

const GULL: &str = "[cast.gull]\nbodies = [\"stock:bird\"]\nclips = [\"stock:bird\"]\n";
const MOUNTS: &str = r#"
[[group]]
name = "mounts"
cast = "horse"
count = 2
cue = [{ go_along = [1, 0, 0], speed = { keys = [[1, 1.4], [130, 9.5]] }, duration = 170 }, { remove = true }]
"#;

/// How far through its clip an agent is, from 0 to 1.
fn phase(crowd: &Crowd, agent: AgentId, frame: f64) -> f32 {
    let (clock, motion) = (&crowd.roster().clock, &crowd.cast(agent).motion);
    let beat = clock.beat_of_frame(frame);
    let span = *crowd.recipe(agent, clock.rate.time(frame)).spans_during(beat, beat).last().unwrap();
    span.playhead(motion, clock, beat).seconds / motion[span.clip].duration()
}

#[test]
fn a_rider_keeps_to_saddle_stirrups_and_reins_in_phase_and_leaves_with_the_mount() {
    let riders = "[[group]]\ncast = \"town\"\nride = \"mounts\"\nheight = [1.65, 1.9]";
    let crowd = simulate("riders", &format!("frames = [1, 190]\n{HORSE}{MOUNTS}{riders}"));
    for (mount, rider) in [(0, 2), (1, 3)].map(|(mount, rider)| (AgentId(mount), AgentId(rider))) {
        for frame in (1..165).step_by(3).map(f64::from) {
            let gap =
                |own: &str, other: &str| joint(&crowd, rider, own, frame).distance(joint(&crowd, mount, other, frame));
            assert!(gap("LeftUpperLeg", "Saddle").max(gap("RightUpperLeg", "Saddle")) < 0.2);
            assert!(gap("LeftToes", "LeftStirrup").max(gap("RightToes", "RightStirrup")) < 0.04, "at {frame}");
            assert!(gap("LeftHand", "Reins").max(gap("RightHand", "Reins")) < 0.14);
            let late = (phase(&crowd, rider, frame) - phase(&crowd, mount, frame)).abs();
            assert!(late.min(1.0 - late) < 0.02, "{late} at {frame}");
            assert_bounded(&crowd, rider, frame, 2);
        }
        let [mount, rider] = [mount, rider].map(|agent| crowd.roster().agents[agent.index()].death);
        assert!(mount.is_some() && mount == rider);
    }
}

#[test]
fn a_lance_stays_in_the_hand_and_does_not_count_as_height() {
    let cast = "[cast.lancer]\nbodies = [\"stock:people#ada\"]\nclips = [\"stock:clips#ride\"]\nheight = 1.7\n";
    let riders = "carry = [{ mesh = \"stock:lance\" }]\n[[group]]\ncast = \"lancer\"\nride = \"mounts\"\ncount = 1";
    let (crowd, rider) = (simulate("lancer", &format!("frames = [1, 12]\n{HORSE}{MOUNTS}{cast}{riders}")), AgentId(2));
    assert!((0.9..1.1).contains(&crowd.roster().agents[2].scale));
    let (mut pose, mut points) = (Pose::default(), Vec::new());
    crowd.deform(
        rider,
        crowd.roster().clock.rate.time(6.0),
        0,
        &mut pose,
        Deformed { points: &mut points, normals: None },
    );
    let tip = points.into_iter().max_by(|a, b| a.y.total_cmp(&b.y)).unwrap();
    let shaft =
        pose.world_from_agent.transform_point3(tip.as_dvec3()).as_vec3() - joint(&crowd, rider, "RightHand", 6.0);
    assert!(shaft.y > 1.9 && plan(shaft).length() < 0.3, "{shaft}");
    assert_bounded(&crowd, rider, 6.0, 0);
}

#[test]
fn a_stack_goes_with_its_joints_and_a_handler_keeps_up_on_foot() {
    let groups = r#"
        [[group]]
        name = "led"
        cast = "horse"
        cue = [{ idle = true, duration = 20 }, { go_to = [6, 0, 5], speed = 1.3 }]
        [[group]]
        name = "groom"
        cast = "town"
        attach = { to = "led", joint = "head", offset = [0.8, 0, 0], on_foot = true }
        [[group]]
        cast = "gull"
        attach = { to = "groom", joint = "Head", offset = [0, 0.25, 0], clip = "glide" }
    "#;
    let crowd = simulate("stack", &format!("frames = [1, 260]\n{HORSE}{GULL}{groups}"));
    let (tracks, groom) = (tracks(&crowd), AgentId(1));
    assert!(tracks[0].iter().zip(&tracks[1]).all(|(horse, groom)| (horse.distance(*groom) - 1.39).abs() < 0.15));
    assert!(tracks[1][0].distance(tracks[1][259]) > 6.0);
    for frame in (1..248).step_by(12).map(f64::from) {
        let perch = crowd.root(AgentId(2), crowd.roster().clock.rate.time(frame)).as_vec3()
            - joint(&crowd, groom, "Head", frame);
        assert!((perch.length() - 0.25).abs() < 0.002 && perch.y > 0.2);
        let moved = |(toes, frame): (&str, f64)| {
            joint(&crowd, groom, toes, frame).distance(joint(&crowd, groom, toes, frame + 1.0))
        };
        let mut all = (0..12).flat_map(|later| ["LeftToes", "RightToes"].map(|toes| (toes, frame + f64::from(later))));
        assert!(all.any(|at| moved(at) < 0.002), "the groom glides from {frame}");
    }
}

#[test]
fn flyers_keep_to_their_path_banked_and_out_of_step() {
    let ring: Vec<_> =
        (0..=16).map(|at| TAU * (at % 16) as f32 / 16.0).map(|at| [-20.0 * at.cos(), 12.0, 20.0 * at.sin()]).collect();
    let flock = |path: String| {
        format!("[[group]]\ncast = \"gull\"\ncount = 12\nfly = {{ path = {path}, width = 4, speed = 10 }}\n")
    };
    let flocks = flock(format!("{ring:?}")) + &flock("[[0, 30, 0], [80, 50, 0]]".into());
    let crowd = simulate("flyers", &format!("frames = [1, 96]\n{GULL}{flocks}"));
    let mean_tilt = |agents: std::ops::Range<u32>, axis: Vec3| {
        let tilt = |agent| {
            pose(&crowd, AgentId(agent), 48.0).world_from_agent.transform_vector3(axis.as_dvec3()).y.asin() as f32
        };
        agents.map(tilt).sum::<f32>() / 12.0
    };
    // The ring turns left, and the other path climbs one in four.
    assert!((-mean_tilt(0..12, Vec3::X) - (100.0f32 / (20.0 * 9.81)).atan()).abs() < 0.08);
    assert!((mean_tilt(12..24, Vec3::Z) - 0.245).abs() < 0.04);
    for (agent, track) in (0..12).map(AgentId).zip(tracks(&crowd)) {
        assert!(track.iter().all(|at| (at.length() - 20.0).abs() < 2.5));
        assert!((track.windows(2).map(|pair| pair[0].distance(pair[1])).sum::<f32>() / 39.6 - 1.0).abs() < 0.13);
        assert_bounded(&crowd, agent, 30.0, 0);
    }
    let mut phases: Vec<_> = crowd.agents().map(|agent| (phase(&crowd, agent, 48.0) * 10.0) as u8).collect();
    phases.sort_unstable();
    phases.dedup();
    assert!(phases.len() > 6);
}

#[test]
fn a_look_or_a_dent_is_doubted_of_a_bird() {
    let group = "frames = [1, 2]\n[[group]]\nname = 'gulls'\ncast = 'gull'\n";
    for rest in ["cue = [{ play = 'flap', look_at = [0, 0, 9] }]", "[[edit]]\ngroup = 'gulls'\nlook_at = [0, 0, 9]"] {
        let said = warnings("headless", &format!("{group}{rest}\n{GULL}"), &[], |shot| drop(shot.simulate().unwrap()));
        assert!(said.contains("no head to turn") && said.contains("headless.toml:"), "{said}");
    }
    let said = warnings("handless", &format!("{group}{GULL}dent = true"), &[], |shot| drop(shot.simulate().unwrap()));
    assert!(said.contains("no hands to dent with"), "{said}");
}

#[test]
fn what_cannot_be_carried_is_an_error_with_its_line() {
    for (group, wanted) in [
        ("cast = \"town\"\nride = \"mount\"", "did you mean \"mounts\""),
        ("cast = \"town\"\nride = \"mounts\"\ncount = 3", "has 3 agents, and \"mounts\" only 2"),
        ("cast = \"horse\"\nride = \"mounts\"", "only a person can ride"),
        ("cast = \"town\"\nride = \"mounts\"\ncue = [{ idle = true }]", "has no `cue`"),
        ("cast = \"town\"\nride = \"mounts\"\nfacing = [0, 0, 9]", "has no `facing`"),
        ("cast = \"town\"\nattach = { to = \"mounts\" }\nturning_radius = 2", "has no `turning_radius`"),
        ("cast = \"town\"\nattach = { to = \"mounts\" }\nescape.dive = 1", "has no `escape`"),
        ("cast = \"horse\"\ncue = [{ throw = true }]", "a group that another rides"),
        ("cast = \"town\"\nattach = { to = \"mounts\", joint = \"Sadle\" }", "did you mean \"Saddle\""),
        ("cast = \"town\"\nattach = { to = \"mounts\", clip = \"wav\" }", "no clip is called \"wav\""),
        ("cast = \"town\"\nfly = { path = [[0, 1, 0]] }", "two points or more"),
        (
            "cast = \"x\"\n[cast.x]\nbodies = [\"stock:bird\"]\ncarry = [{ mesh = \"stock:flag\" }]",
            "no joint is called \"right_hand\"",
        ),
    ] {
        let path = shot("uncarried", &format!("frames = [1, 2]\n{HORSE}{MOUNTS}[[group]]\n{group}"));
        let error = open(&path, &[]).and_then(|shot| shot.simulate()).unwrap_err().to_string();
        assert!(error.contains(wanted) && error.contains("uncarried.toml:"), "{error}");
    }
}

#[test]
fn a_flyer_that_is_given_another_clip_flies_on() {
    let text = format!(
        "frames = [1, 72]\n{GULL}[[group]]\ncast = 'gull'\nfly = {{ path = [[0, 9, 0], [80, 20, 0]], clip = 'flap' }}\n"
    );
    let edit = "[[edit]]\nagents = ['group_0']\nplay = 'glide'\nframes = [10, 50]";
    let [before, after] = [text.clone(), text + edit].map(|text| simulate("glider", &text));
    let time = after.roster().clock.rate.time(45.0);
    assert!(before.root(AgentId(0), time).distance(after.root(AgentId(0), time)) < 0.05);
    let spans = &after.recipe(AgentId(0), time).spans;
    assert!(spans.iter().any(|span| after.cast(AgentId(0)).motion[span.clip].name == "glide"));
}
