use std::f32::consts::FRAC_PI_2;

use glam::Vec2;
use walla_base::math::wrap_angle;
use walla_crowd::{AgentId, Crowd};

use crate::stage::{closest, end, heading, joint, simulate, tracks, write};

const ONE: AgentId = AgentId(0);

fn alone(name: &str, frames: u32, cues: &str) -> Crowd {
    let place = "place = { box = [[0, 0, 0], [0, 0, 0]] }\nfacing = [0, 0, 9]";
    simulate(name, &format!("frames = [1, {frames}]\n[[group]]\n{place}\ncue = [{cues}]"))
}

#[test]
fn a_walker_is_mid_stride_on_the_first_frame_and_keeps_its_speed() {
    for (speed, name) in [(0.7, "slow"), (1.3, "easy"), (1.7, "brisk"), (3.0, "running")] {
        let track = &tracks(&alone(name, 97, &format!("{{ go_along = [1, 0, 0], speed = {speed} }}")))[0];
        assert!(track[0].length() < 0.002 && (track[1].x * 24.0 / speed - 1.0).abs() < 0.25, "{name}: {}", track[1]);
        assert!(end(track).distance(Vec2::new(4.0 * speed, 0.0)) < 0.2 * speed, "{name}: {}", end(track));
    }
}

#[test]
fn an_agent_starts_turns_and_stops_on_its_spot_with_one_foot_always_still() {
    let crowd =
        alone("errand", 330, "{ idle = true }, { when = { frame = 24 }, go_to = [4, 0, 0] }, { go_to = [4, 0, -4] }");
    let track = &tracks(&crowd)[0];
    assert!(track[22].length() < 0.1, "it waits for its cue");
    assert!(track.iter().any(|point| point.distance(Vec2::new(4.0, 0.0)) < 0.9), "it passes the waypoint");
    assert!(
        end(track).distance(Vec2::new(4.0, -4.0)) < 0.25 && end(track).distance(track[300]) < 0.08,
        "{}",
        end(track)
    );

    // A heel strike rolls every joint of one foot while the other leaves, so each quarter second is judged whole.
    let slide = |frame: u32| {
        let moved = |name: &str| {
            joint(&crowd, ONE, name, frame.into()).distance(joint(&crowd, ONE, name, f64::from(frame + 1)))
        };
        ["LeftToes", "RightToes"].map(moved).into_iter().fold(f32::INFINITY, f32::min) * 24.0
    };
    let slides: Vec<_> = (1..330).map(slide).collect();
    let worst = slides.windows(6).map(|run| run.iter().copied().fold(f32::INFINITY, f32::min)).fold(0.0, f32::max);
    assert!(worst < 0.02, "{worst} m/s");
}

#[test]
fn someone_idle_steps_round_to_face_a_point() {
    let crowd = alone("facing", 150, "{ idle = true }, { when = { frame = 10 }, idle = true, facing = [9, 0, 0] }");
    assert!(heading(&crowd, ONE, 1.0).abs() < 0.01 && wrap_angle(heading(&crowd, ONE, 150.0) - FRAC_PI_2).abs() < 0.25);
    let across = joint(&crowd, ONE, "LeftFoot", 150.0) - joint(&crowd, ONE, "RightFoot", 150.0);
    assert!(across.normalize().z < -0.7, "the feet have followed: {across}");
}

#[test]
fn an_action_plays_once_from_its_start_and_unmirrored() {
    let crowd = alone("action", 200, "{ idle = true }, { when = { frame = 30 }, play = \"wave\" }, { idle = true }");
    let wave = crowd.cast(ONE).motion.find("wave").unwrap();
    let spans = &crowd.recipe(ONE, crowd.roster().clock.rate.time(1.0)).spans;
    let waves: Vec<_> = spans.iter().filter(|span| span.clip == wave).collect();
    assert_eq!(waves.len(), 1);
    assert_eq!((waves[0].start, waves[0].source, waves[0].mirrored, waves[0].pace()), (29 * 8, 0, false, 1.0));
    let hand = |frame: f64| {
        ["LeftHand", "RightHand"].map(|name| joint(&crowd, ONE, name, frame).y).into_iter().fold(0.0, f32::max)
    };
    assert!(hand(20.0) < 1.3 && hand(78.0) > 1.45 && hand(190.0) < 1.3);
}

#[test]
fn placement_keeps_its_box_and_its_spacing_and_a_new_group_moves_nobody() {
    let group = "frames = [1, 2]\n[[group]]\nname = \"a\"\ncount = 120\nplace = { box = [[0, 0, 0], [10, 0, 8]] }\n";
    let starts = |name: &str, text: &str| {
        tracks(&simulate(name, text)).into_iter().map(|track| vec![track[0]]).collect::<Vec<_>>()
    };
    let before = starts("placed", group);
    assert!(
        closest(&before) > 0.548
            && before.iter().all(|start| start[0].clamp(Vec2::ZERO, Vec2::new(10.0, 8.0)) == start[0])
    );
    let after = starts(
        "placed_more",
        &format!("{group}[[group]]\nname = \"b\"\ncount = 9\nplace = {{ box = [[5, 0, 0], [15, 0, 8]] }}"),
    );
    assert_eq!(before, after[..120]);
    assert!(closest(&after) > 0.548);
}

#[test]
fn a_group_uses_only_the_clips_with_its_tags() {
    let text = "frames = [1, 96]\n[[group]]\ncount = 6\ntags = [\"stroll\"]\ncue = [{ go_along = [1, 0, 0], speed = 1.1 }]\n[cast.town.clip.walk_slow]\ntags = [\"stroll\"]\nmirror = false\n";
    let crowd = simulate("tagged", text);
    let spans = crowd.agents().flat_map(|agent| &crowd.recipe(agent, crowd.roster().clock.rate.time(1.0)).spans);
    for span in spans {
        let name = &crowd.cast(ONE).motion[span.clip].name;
        assert!(name == "walk_slow" && !span.mirrored || name.starts_with("idle"), "{name}");
    }
}

#[test]
fn a_shot_in_centimetres_with_z_up_is_the_same_crowd() {
    let metres = simulate(
        "in_metres",
        "frames = [1, 48]\n[[group]]\nplace = { box = [[1, 0, 2], [1, 0, 2]] }\ncue = [{ go_to = [4, 0, -6], speed = 1.25 }]",
    );
    let text = "frames = [1, 48]\nunits = \"cm\"\nup = \"Z\"\n[[group]]\nplace = { box = [[100, -200, 0], [100, -200, 0]] }\ncue = [{ go_to = [400, 600, 0], speed = 125 }]";
    assert!(end(&tracks(&metres)[0]).distance(end(&tracks(&simulate("in_cm", text))[0])) < 0.01);
}

#[test]
fn stairs_are_climbed_and_descended_with_whole_feet_on_the_treads_and_no_jolt() {
    let tread = |x: f32| ((4.0 - x.abs()) / 0.3).ceil().clamp(0.0, 8.0) * 0.17;
    let edges = (0..8).map(|at| 0.3 * at as f32 - 4.0).chain((0..8).rev().map(|at| 4.0 - 0.3 * at as f32));
    let corners =
        [-12.0].into_iter().chain(edges).chain([12.0]).flat_map(|x| [(x, tread(x - 0.01)), (x, tread(x + 0.01))]);
    let strips = corners.map(|(x, y)| format!("v {x} {y} -3\nv {x} {y} 3\n")).enumerate();
    write(
        "stairs.obj",
        &strips.map(|(at, pair)| pair + if at > 0 { "f -4 -3 -1 -2\n" } else { "" }).collect::<String>(),
    );
    let group = "[[group]]\ncount = 4\nplace = { box = [[-7, 0, -2], [-5, 0, 2]] }\ncue = [{ go_to = [9, 0, 0], within = 2, speed = 1 }]";
    let crowd = simulate("stairs", &format!("frames = [1, 560]\nset.mesh = \"stairs.obj\"\n{group}"));
    for agent in crowd.agents() {
        let hips: Vec<_> = (1..560).map(|frame| joint(&crowd, agent, "Hips", frame.into())).collect();
        let jolt = hips.windows(3).map(|run| (run[0] + run[2] - 2.0 * run[1]).length() * 576.0).fold(0.0, f32::max);
        assert!(hips[558].x > 5.0 && hips.iter().any(|hips| hips.y > 2.2) && jolt < 25.0, "{jolt}");
        for fall in crowd.recipe(agent, crowd.roster().clock.rate.time(100.0)).footfalls.iter().flatten() {
            let under = [-0.04, 0.19].map(|along| tread(fall.position.x + along * fall.heading.sin()));
            assert!(under.iter().all(|&height| height < fall.position.y + 0.01), "{fall:?}");
        }
    }
}
