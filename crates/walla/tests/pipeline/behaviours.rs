//! What the actions of cues do.

use glam::{Vec2, Vec3};
use walla_crowd::{AgentId, Crowd};

use crate::stage::{Block, clearance, closest, end, heading, joint, set, simulate, tracks, write};

fn frames(name: &str, last: u32, text: &str) -> (Crowd, Vec<Vec<Vec2>>) {
    let crowd = simulate(name, &format!("frames = [1, {last}]\n{text}"));
    let tracks = tracks(&crowd);
    (crowd, tracks)
}

fn spot(x: f32, z: f32) -> String {
    format!("place = {{ box = [[{x}, 0, {z}], [{x}, 0, {z}]] }}")
}

#[test]
fn a_path_is_filled_to_its_width_and_left_only_to_go_round_a_block() {
    let blocks: [Block; 1] = [[9.0, 2.0, 15.0, 4.0]];
    let text = "[[group]]\ncount = 16\nplace = { box = [[-18, 0, -14], [-12, 0, -8]] }
        cue = [{ follow = [[-12, 0, -11], [0, 0, -11], [12, 0, -6], [12, 0, 16]], width = 4 }]";
    let (_, tracks) = frames("path", 1200, &(set("path", &blocks) + text));
    let at_bend: Vec<_> = tracks.iter().map(|track| track.iter().find(|at| at.x > -3.0).unwrap().y + 11.2).collect();
    assert!(at_bend.iter().all(|z| z.abs() < 2.5) && at_bend.iter().any(|z| z.abs() > 1.3), "{at_bend:?}");
    assert!(
        tracks.iter().all(|track| end(track).distance(Vec2::new(12.0, 16.0)) < 3.0),
        "{:?}",
        tracks.iter().map(|it| end(it)).collect::<Vec<_>>()
    );
    assert!(tracks.iter().flatten().all(|&at| clearance(at, &blocks) > 0.15));
}

#[test]
fn wanderers_cover_their_region_and_stay_in_it() {
    let text = "region.yard = { disc = [0, 0, 0], radius = 7 }\n[[group]]\ncount = 10\ncue = [{ wander = 'yard' }]";
    for track in frames("wander", 900, text).1 {
        let walked: f32 = track.windows(2).map(|pair| pair[0].distance(pair[1])).sum();
        assert!(walked > 12.0 && track.iter().all(|at| at.length() < 8.5), "{walked}");
    }
}

#[test]
fn a_flock_keeps_together_though_its_speeds_differ() {
    let length = |flock: bool| {
        let text =
            format!("[[group]]\ncount = 20\ncue = [{{ go_along = [1, 0, 0], speed = [1.1, 1.5], flock = {flock} }}]");
        let ends: Vec<_> = frames("flock", 1200, &text).1.iter().map(|track| end(track).x).collect();
        assert!(ends.iter().all(|&x| x > 45.0));
        ends.iter().fold(f32::MIN, |a, &b| a.max(b)) - ends.iter().fold(f32::MAX, |a, &b| a.min(b))
    };
    let (together, loose) = (length(true), length(false));
    assert!(together < 0.7 * loose, "{together} {loose}");
}

#[test]
fn followers_walk_where_their_leader_has_and_stop_behind_it() {
    let text = format!(
        "[[group]]\nname = 'guide'\n{}\ncue = [{{ follow = [[0, 0, 0], [9, 0, 0], [9, 0, 12]] }}]
        [[group]]\ncount = 5\nplace = {{ curve = [[-1.5, 0, 0], [-7, 0, 0]] }}\ncue = [{{ follow = 'guide_0' }}]",
        spot(0.0, 0.0)
    );
    let (_, tracks) = frames("leader", 600, &text);
    for (track, rank) in tracks.iter().zip(0..).skip(1) {
        let astray = |at: &Vec2| tracks[0].iter().map(|trail| trail.distance(*at)).fold(f32::MAX, f32::min);
        assert!(track.iter().filter(|at| at.x > 0.0).all(|at| astray(at) < 0.7));
        assert!((end(track).distance(end(&tracks[0])) - 1.2 * rank as f32).abs() < 0.7, "{rank}: {}", end(track));
    }
}

#[test]
fn friends_walk_abreast_and_arrive_together() {
    let text = "[[group]]\ncount = 18\ntogether = 3\nplace = { disc = [0, 0, 0], radius = 9 }
        cue = [{ go_to = [28, 0, 0], within = 8, speed = [1, 1.5] }]";
    let (_, tracks) = frames("friends", 900, text);
    for party in tracks.chunks(3) {
        let apart = (0..900).map(|frame| party[0][frame].distance(party[2][frame]));
        assert!(
            apart.clone().filter(|&gap| gap < 2.2).count() > 800 && end(&party[0]).x > 18.0,
            "{}",
            apart.fold(0.0, f32::max)
        );
    }
    assert!(closest(&tracks) > 0.4);
}

#[test]
fn a_queue_is_served_one_at_a_time_from_its_head() {
    let text = "[[group]]\ncount = 7\nplace = { box = [[3, 0, 2], [9, 0, 6]] }
        cue = [{ queue = [[0, 0, 0], [8, 0, 0]], serve = 60 }, { go_to = [0, 0, -9], within = 2 }]";
    let (_, tracks) = frames("queue", 1200, text);
    let mut leaving: Vec<_> = tracks.iter().map(|track| track.iter().position(|at| at.y < -1.5).unwrap()).collect();
    leaving.sort_unstable();
    // Some walk off more briskly than others.
    assert!(
        leaving[6] - leaving[0] >= 6 * 60 && leaving.windows(2).all(|pair| (50..150).contains(&(pair[1] - pair[0]))),
        "{leaving:?}"
    );
    assert!(tracks.iter().all(|track| track.iter().filter(|at| at.length() < 0.8).count() >= 60));
    let waiting: Vec<_> = tracks.iter().map(|track| track[leaving[1] + 20]).filter(|at| at.y > -1.5).collect();
    assert!(waiting.len() == 5 && waiting.iter().all(|at| at.y.abs() < 0.6 && at.x < 5.0), "{waiting:?}");
}

#[test]
fn a_formation_wheels_and_halts_in_its_ranks() {
    let text = "[[group]]\ncount = 12\nplace = { formation = 'block', columns = 4, spacing = 1.1, row_spacing = 1.3 }
        cue = [{ follow = [[0, 0, 0], [0, 0, 10], [8, 0, 18], [20, 0, 18]], formation = true }]";
    let (crowd, tracks) = frames("ranks", 800, text);
    for frame in [100, 350, 799] {
        let across =
            tracks.chunks(4).flat_map(|row| row.windows(2)).map(|pair| pair[0][frame].distance(pair[1][frame]));
        assert!(across.clone().all(|gap| (gap - 1.1).abs() < 0.35), "{frame}: {:?}", across.collect::<Vec<_>>());
    }
    assert!(
        end(&tracks[5]).distance(Vec2::new(20.0, 17.5)) < 1.2
            && (heading(&crowd, AgentId(5), 800.0) - 1.57).abs() < 0.35
    );
}

#[test]
fn a_rabble_forms_a_line_on_its_way() {
    let text = "[[group]]\ncount = 8\ncue = [{ go_to = [0, 0, 22], formation = 'line', spacing = 1.2 }]";
    assert!(frames("forming", 700, text).1.iter().all(|track| (end(track).y - 22.0).abs() < 0.6));
}

#[test]
fn people_flee_until_they_are_far_enough() {
    let text =
        "[[group]]\ncount = 30\ncue = [{ idle = true }, { when = { frame = 20 }, flee = [0, 0, 0], within = 15 }]";
    for track in frames("flee", 330, text).1 {
        let fastest = track.windows(2).map(|pair| 24.0 * pair[0].distance(pair[1])).fold(0.0, f32::max);
        assert!((15.0..24.0).contains(&end(&track).length()) && fastest > 2.5, "{} {fastest}", end(&track));
        assert!(track[325].distance(end(&track)) < 0.02);
    }
}

#[test]
fn a_mark_is_reached_on_its_frame_by_waiting_or_by_hurrying() {
    for (distance, frame) in [(6.0, 260), (14.0, 260), (24.0, 240)] {
        let text = format!("[[group]]\n{}\ncue = [{{ go_to = [0, 0, {distance}], arrive = {frame} }}]", spot(0.0, 0.0));
        let track = &frames("on_time", 330, &text).1[0];
        let there = track.iter().position(|at| at.distance(end(track)) < 0.08).unwrap() as i32 + 1;
        assert!(
            (there - frame).abs() <= 6 && (end(track).y - distance).abs() < 0.3,
            "{distance}: {there} {}",
            end(track)
        );
    }
}

#[test]
fn people_go_to_a_bench_sit_down_and_get_up_to_leave() {
    let text = "set.mesh = 'stock:street'\n[[group]]\ncount = 3\nplace = { box = [[6, 0, -7], [12, 0, -5.5]] }
        cue = [{ sit = 'benches' }, { when = { frame = 400 }, go_to = [9, 0, -5], within = 1.5 }]";
    let (crowd, tracks) = frames("sitting", 620, text);
    for agent in crowd.agents() {
        let (seated, later) =
            (joint(&crowd, agent, "LeftUpperLeg", 399.0), joint(&crowd, agent, "LeftUpperLeg", 620.0));
        assert!((0.62..0.72).contains(&seated.y) && (seated.z + 9.75).abs() < 0.15, "{seated}");
        assert!(later.y > 0.9 && later.z > -7.0, "{later}");
    }
    assert!(tracks.iter().all(|track| track.windows(2).all(|pair| pair[0].distance(pair[1]) < 0.08)));
}

#[test]
fn a_gesture_moves_one_arm_and_the_walk_goes_on() {
    let walk = |more: &str| frames("gesture", 90, &format!("[[group]]\ncue = [{{ go_along = [0, 0, 1] }}{more}]")).0;
    let (plain, waving) =
        (walk(""), walk(", { when = { frame = 20 }, play = 'cheer_*', joints = 'left_arm', loop = true }"));
    let moved = |name: &str, frame: i32| {
        joint(&plain, AgentId(0), name, frame.into()).distance(joint(&waving, AgentId(0), name, frame.into()))
    };
    assert!((35..70).any(|frame| moved("LeftHand", frame) > 0.4) && moved("LeftHand", 19) == 0.0);
    assert!((1..90).all(|frame| moved("RightHand", frame) == 0.0 && moved("LeftFoot", frame) == 0.0));
}

#[test]
fn a_pool_is_drawn_from_by_weight_with_a_phase_and_a_side_for_each() {
    let text = "[[group]]\ncount = 200\ncue = [{ play = { clap = 1, 'cheer_*' = 3 }, loop = true, mirror = 0.5, rate = [0.8, 1.2] }]";
    let (crowd, _) = frames("pool", 2, text);
    let spans: Vec<_> = crowd.agents().map(|agent| crowd.whole_recipe(agent).spans[0]).collect();
    let named = |name: &str| spans.iter().filter(|span| crowd.cast(AgentId(0)).motion[span.clip].name == name).count();
    assert!(
        (35..68).contains(&named("clap"))
            && ["cheer_1", "cheer_4"].map(named).iter().all(|count| (22..55).contains(count))
    );
    assert!((80..120).contains(&spans.iter().filter(|span| span.mirrored).count()));
    assert!(spans.windows(2).all(|pair| pair[0].source != pair[1].source || pair[0].rate != pair[1].rate));
}

#[test]
fn someone_who_falls_stays_down_until_a_cue_needs_them_up() {
    let text =
        "[[group]]\ncue = [{ when = { frame = 10 }, play = 'fall' }, { when = { frame = 150 }, go_along = [0, 0, 1] }]";
    let (crowd, tracks) = frames("fallen", 330, text);
    assert!(joint(&crowd, AgentId(0), "Head", 149.0).y < 0.4 && joint(&crowd, AgentId(0), "Head", 330.0).y > 1.4);
    assert!(tracks[0][170].distance(tracks[0][149]) < 0.5 && end(&tracks[0]).y > 3.0);
}

#[test]
fn a_platform_carries_those_who_walk_about_on_it() {
    write("raft.obj", "v -4 1 -4\nv -4 1 4\nv 4 1 4\nv 4 1 -4\nf 1 2 3 4\n");
    let text = format!(
        "[[prop]]\nname = 'raft'\nmesh = 'raft.obj'\nrole = 'platform'\nheading = 90\nposition.keys = [[1, [0, 0, 0]], [201, [40, 2, 0]]]
        [[group]]\non = 'raft'\n{}\ncue = [{{ go_to = [0, 1, 2] }}]",
        spot(0.0, -2.0)
    );
    let (crowd, _) = frames("raft", 201, &text);
    let root = |frame: f64| crowd.root(AgentId(0), crowd.roster().clock.rate.time(frame)).as_vec3();
    assert!(
        root(1.0).distance(Vec3::new(-2.0, 1.0, 0.0)) < 0.03 && root(201.0).distance(Vec3::new(42.0, 3.0, 0.0)) < 0.4,
        "{}",
        root(201.0)
    );
    let carried = joint(&crowd, AgentId(0), "LeftFoot", 200.0) - joint(&crowd, AgentId(0), "LeftFoot", 190.0);
    assert!(carried.distance(Vec3::new(2.0, 0.1, 0.0)) < 0.01, "{carried}");
}
