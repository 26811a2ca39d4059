//! Ragdolls, from cues, blows and edits.

use glam::{Quat, Vec3};
use walla_base::Interval;
use walla_base::math::plan;
use walla_crowd::{AgentId, Crowd, Deformed, Pose};

use crate::stage;

const ONE: AgentId = AgentId(0);

fn at(crowd: &Crowd, agent: AgentId, role: &str, frame: i32) -> Vec3 {
    let (pose, joint) = (stage::pose(crowd, agent, frame.into()), crowd.member(agent).joint(role).unwrap());
    pose.world_from_agent.transform_point3(pose.joints[joint.index()].translation.as_dvec3()).as_vec3()
}

/// The height of an agent's lowest point. Its bounds have to hold all of them.
fn lowest(crowd: &Crowd, agent: AgentId, frame: i32) -> f32 {
    let (mut points, mut pose, time) = (Vec::new(), Pose::default(), crowd.roster().clock.rate.time(frame.into()));
    crowd.deform(agent, time, 2, &mut pose, Deformed { points: &mut points, normals: None });
    let bounds = crowd.bounds(agent, Interval::at(time));
    let points = points.iter().map(|point| pose.world_from_agent.transform_point3(point.as_dvec3()).as_vec3());
    points.inspect(|&point| assert!(bounds.contains(point))).map(|point| point.y).fold(f32::MAX, f32::min)
}

fn heap(name: &str, ragdoll: &str) -> String {
    let group = format!(
        "[[group]]\nname = '{name}'\ncount = 12\nwithout = ['extra', 'hat']\nplace = {{ disc = [0, 0, 0], radius = 2.2 }}\n"
    );
    format!(
        "frames = [1, 150]\n{group}cue = [{{ idle = true }}, {{ when = {{ frame = [3, 12] }}, ragdoll = {ragdoll} }}]"
    )
}

#[test]
fn ragdolls_come_to_rest_on_the_floor_with_their_hinges_the_right_way() {
    // A ragdoll is the bare body, so a thick coat or hair is not held up.
    let text = heap("a", "{ push = [4, 2, 1], get_up = false }").replace("'hat'", "'hat', 'coat', 'hair'");
    let crowd = stage::simulate("heap", &text);
    let (mut deepest, mut resting, mut restless, mut bends) = (0.0f32, 0.0f32, 0.0f32, [f32::MAX, f32::MIN]);
    for agent in crowd.agents() {
        deepest = (1..=150).step_by(3).map(|frame| lowest(&crowd, agent, frame)).fold(deepest, f32::min);
        resting = resting.min(lowest(&crowd, agent, 150));
        let moved = |role| at(&crowd, agent, role, 150).distance(at(&crowd, agent, role, 138));
        restless = ["hips", "head", "left_hand", "right_foot"].map(moved).into_iter().fold(restless, f32::max);
        assert!(at(&crowd, agent, "head", 150).y < 0.8);
        for (frame, leg) in (20..150).flat_map(|frame| crowd.member(agent).fit.legs.iter().map(move |leg| (frame, leg)))
        {
            let pose = stage::pose(&crowd, agent, frame.into());
            let [hip, knee, ankle] = [leg.thigh, leg.shin, leg.foot].map(|own| pose.joints[own.index()].translation);
            let hinge: Quat = pose.turns()[leg.thigh.index()];
            let bend = (knee - hip).cross(ankle - knee).dot(hinge * Vec3::X).atan2((knee - hip).dot(ankle - knee));
            bends = [bends[0].min(bend.to_degrees()), bends[1].max(bend.to_degrees())];
        }
    }
    println!("deepest {deepest} m, at rest {resting} m; moved {restless} m in the last half second; knees {bends:?}");
    assert!(deepest > -0.06 && resting > -0.03 && restless < 0.01);
    assert!(bends[0] > -5.0 && bends[1] < 145.0);
}

#[test]
fn the_cache_does_not_depend_on_the_threads() {
    let loose = "[[wind]]\nvelocity = [3, 0, 0]\n[[cast.town.loose]]\nskirt = 'coat_long'\n";
    let text =
        heap("a", "{ push = [3, 1, 0], lie = 2 }").replace("count = 12", "count = 12\nwith = 'coat_long'") + "\n";
    let bytes = |threads: usize| {
        let path = stage::write(&format!("threads_{threads}/heap.toml"), &format!("{text}{}{loose}", stage::CAST));
        let _ = std::fs::remove_dir_all(path.with_file_name("out"));
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        std::fs::read(pool.install(|| stage::open(&path, &[]).unwrap().simulate().unwrap())).unwrap()
    };
    assert!(bytes(1) == bytes(5));
}

#[test]
fn someone_who_trips_is_walked_round_and_then_gets_up_and_goes_on() {
    let walker = |name: &str, x: i32, more: &str| {
        let place = format!("place = {{ box = [[{x}, 0, 0], [{x}, 0, 0]] }}");
        format!("[[group]]\nname = '{name}'\n{place}\ncue = [{{ go_to = [{}, 0, 0], speed = 1.3 }}{more}]\n", 5 - x)
    };
    let fall = ", { when = { frame = 10 }, ragdoll = { lie = 60 } }";
    let crowd =
        stage::simulate("tripped", &format!("frames = [1, 420]\n{}{}", walker("a", 0, fall), walker("b", -4, "")));
    assert!(at(&crowd, ONE, "head", 70).y < 0.45 && at(&crowd, ONE, "head", 420).y > 1.4);
    assert!(plan(at(&crowd, ONE, "hips", 420)).distance(plan(Vec3::X * 5.0)) < 0.6);
    let gap = |frame| {
        ["hips", "head"].map(|role| plan(at(&crowd, ONE, role, frame) - at(&crowd, AgentId(1), "hips", frame)).length())
    };
    let nearest = (40..130).flat_map(gap).fold(f32::MAX, f32::min);
    assert!(nearest > 0.3 && at(&crowd, AgentId(1), "hips", 260).x > 5.0, "{nearest}");
}

#[test]
fn an_edit_drops_one_agent_and_its_hand_holds_on() {
    let text = "frames = [1, 260]\n[[group]]\nname = 'a'\ncount = 3\nplace = { curve = [[-5, 0, 0], [5, 0, 0]] }\n\
                [[edit]]\nagents = ['a_0']\nat = 10\nragdoll = { lie = 5 }\n\
                [[edit]]\nagents = ['a_1']\nat = 10\nragdoll = { hold = 'left_hand', grip = { keys = [[70, 3], [72, 0]] }, get_up = false }";
    let (crowd, holder) = (stage::simulate("dropped", text), AgentId(1));
    assert!(at(&crowd, ONE, "head", 60).y < 0.5 && at(&crowd, ONE, "head", 260).y > 1.4);
    assert!(at(&crowd, holder, "left_hand", 65).distance(at(&crowd, holder, "left_hand", 9)) < 0.25);
    // Once it lets go, the hand may land on the floor or on its own body.
    let drop = at(&crowd, holder, "left_hand", 65).y - at(&crowd, holder, "left_hand", 120).y;
    assert!(at(&crowd, holder, "hips", 65).y < 0.75 && drop > 0.2, "{drop}");
    assert!(at(&crowd, AgentId(2), "head", 60).y > 1.4);
}

#[test]
fn a_hazard_strikes_those_who_never_notice_it() {
    let text = "frames = [1, 100]\n[[prop]]\nmesh = 'stock:truck'\nrole = 'hazard'\n\
                position = { keys = [[1, [-14, 0, 0]], [36, [-3, 0, 0]], [50, [-1.5, 0, 0]], [60, [-1.5, 0, 0]]] }\n\
                [[group]]\nplace = { box = [[-2, 0, 0], [-2, 0, 0]] }\nragdoll = { get_up = false }\nescape = { unaware = true }";
    let crowd = stage::simulate("struck", text);
    assert!(at(&crowd, ONE, "head", 15).y > 1.4);
    assert!(at(&crowd, ONE, "head", 100).y < 0.6 && at(&crowd, ONE, "hips", 100).x > 2.0);
}

#[test]
fn passengers_sway_under_gentle_braking_and_fall_under_hard() {
    let ride = |name: &str, stop: i32| {
        // It goes at 8 m/s, and brakes evenly from frame 20.
        let gone = |frame: i32| {
            f64::from(frame.min(stop) - 20) / 3.0
                - f64::from(frame.clamp(20, stop) - 20).powi(2) / f64::from(6 * (stop - 20))
        };
        let keys = format!(
            "[{}]",
            (-40..=stop + 2).map(|at| format!("[{at}, [0, 0, {:.4}]]", gone(at))).collect::<Vec<_>>().join(", ")
        );
        let prop = format!(
            "[[prop]]\nname = 'car'\nmesh = 'stock:carriage'\nrole = 'platform'\nposition = {{ keys = {keys} }}"
        );
        let group = "[[group]]\non = 'car'\nplace = { box = [[0.3, 0.9, -2], [0.3, 0.9, -2]] }\n\
                     cue = [{ idle = true, ragdoll = { balance = 0.5, get_up = false } }]";
        let crowd = stage::simulate(name, &format!("frames = [1, 130]\n{prop}\n{group}"));
        let lean = |frame| (at(&crowd, ONE, "head", frame) - at(&crowd, ONE, "left_foot", frame)).z;
        ((20..stop).map(|frame| lean(frame) - lean(130)).fold(0.0, f32::max), at(&crowd, ONE, "head", 130).y)
    };
    let (gentle, hard) = (ride("braking", 90), ride("crashing", 28));
    assert!(gentle.0 > 0.04 && gentle.1 > 2.3 && hard.1 < 1.8, "{gentle:?} {hard:?}");
}

#[test]
fn a_rider_who_is_thrown_lands_and_the_horse_goes_on() {
    let text = "frames = [1, 260]\n[cast.horse]\nbodies = ['stock:saddled_horse']\nclips = ['stock:horse']\n\
                [[group]]\nname = 'horses'\ncast = 'horse'\n\
                cue = [{ go_along = [1, 0, 0], speed = 4 }, { when = { frame = 20 }, throw = true }]\n\
                [[group]]\nname = 'riders'\ncast = 'town'\nride = 'horses'\nragdoll = { lie = 4 }";
    let (crowd, rider) = (stage::simulate("thrown", text), AgentId(1));
    let step = |frame: i32| at(&crowd, rider, "hips", frame + 1).distance(at(&crowd, rider, "hips", frame));
    assert!((1..259).all(|frame| step(frame) < 0.4));
    assert!(at(&crowd, rider, "hips", 15).y > 1.2 && at(&crowd, rider, "hips", 70).y < 0.4);
    assert!(
        at(&crowd, rider, "head", 260).y > 1.4
            && at(&crowd, ONE, "hips", 260).x > at(&crowd, rider, "hips", 260).x + 20.0
    );
}
