use std::fs;

use glam::{Quat, Vec3};
use walla::Finish;
use walla_anim::{Curve, Interpolation, JointCurves, JointId};
use walla_base::{FrameRange, Interval};
use walla_crowd::sealed::seal_value;
use walla_crowd::{AgentId, CacheWriter, Crowd, Deformed, Effect, Layer, Pose, Recipe, RootSpace, Roster, Track};

use crate::stage::{folder, joint, open, pose, shot, simulate};

/// More agents than one chunk holds, for longer than one chunk lasts, doing a little of everything.
const BUSY: &str = r#"
frames = [1, 400]
[[group]]
name = "east"
count = 200
place = { box = [[-14, 0, -14], [14, 0, 14]] }
cue = [{ go_along = [1, 0, 0], speed = [0.9, 2.8] }, { when = { frame = [100, 200] }, play = "wave" }]
[[group]]
name = "north"
count = 100
height = [1.2, 2.0]
place = { box = [[-14, 0, -14], [14, 0, 14]] }
cue = [{ go_to = [0, 0, -12], within = 9 }]
"#;

#[test]
fn the_cache_is_the_same_on_any_number_of_threads_and_is_small() {
    let bytes = [1, 2, 8].map(|threads| {
        let (path, pool) =
            (shot("threads", BUSY), rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap());
        let _ = fs::remove_file(folder().join("out/threads.walla"));
        fs::read(pool.install(|| open(&path, &[]).unwrap().simulate().unwrap())).unwrap()
    });
    assert!(bytes[0] == bytes[1] && bytes[0] == bytes[2]);
    let crowd = Crowd::open(&folder().join("out/threads.walla"), None).unwrap();
    assert!(crowd.recipe_bytes() < 8 * 300 * 400);
}

#[test]
fn a_reader_of_one_frame_gets_what_a_reader_of_all_does() {
    let whole = simulate("chunks", BUSY);
    for frame in [-20, 1, 294, 295, 296, 420] {
        let part =
            Crowd::open(&folder().join("out/chunks.walla"), Some(FrameRange { first: frame, last: frame })).unwrap();
        for (agent, late) in whole.agents().step_by(7).zip([-0.5, 0.0, 0.3].into_iter().cycle()) {
            let [all, one] = [&whole, &part].map(|crowd| pose(crowd, agent, f64::from(frame) + late));
            assert_eq!((all.joints, all.world_from_agent), (one.joints, one.world_from_agent));
        }
    }
    // Frame 295 is where one chunk hands over to the next.
    for agent in whole.agents() {
        let [before, after] = [294.999, 295.001].map(|frame| joint(&whole, agent, "LeftFoot", frame));
        assert!(before.distance(after) < 0.002);
    }
}

pub fn assert_bounded(crowd: &Crowd, agent: AgentId, frame: f64, level: usize) -> f32 {
    let time = |frame: f64| crowd.roster().clock.rate.time(frame);
    let bounds = crowd.bounds(agent, Interval { start: time(frame - 0.25), end: time(frame + 0.25) });
    let (mut pose, mut points) = (Pose::default(), Vec::new());
    for moment in [frame - 0.25, frame, frame + 0.25] {
        crowd.deform(agent, time(moment), level, &mut pose, Deformed { points: &mut points, normals: None });
        for point in points.iter().map(|point| pose.world_from_agent.transform_point3(point.as_dvec3()).as_vec3()) {
            assert!(
                point.clamp(bounds.min, bounds.max) == point,
                "{agent:?} at {moment}: {point} is outside {bounds:?}"
            );
        }
    }
    bounds.size().element_product()
}

#[test]
fn bounds_hold_every_point_at_every_level_and_are_tight() {
    let crowd = simulate("bounds", BUSY);
    let volumes = crowd.agents().map(|agent| {
        assert_bounded(&crowd, agent, f64::from(agent.0 * 37 % 400) + 0.6, agent.index() % walla::Crowd::LEVELS)
    });
    // Cubic metres, with room for every hat, coat and bag of the wardrobe.
    let mean = volumes.sum::<f32>() / 300.0;
    assert!(mean < 3.7, "{mean}");
}

#[test]
fn a_cache_that_is_damaged_or_cut_short_says_so() {
    simulate("whole", "frames = [1, 24]\n[[group]]\ncount = 3");
    let (bytes, path) = (fs::read(folder().join("out/whole.walla")).unwrap(), folder().join("damaged.walla"));
    let places = (0..40).chain([bytes.len() / 2]).chain((bytes.len() - 400..bytes.len()).step_by(9));
    for at in places {
        let mut flipped = bytes.clone();
        flipped[at] ^= 0x10;
        for damaged in [&flipped[..], &bytes[..at]] {
            fs::write(&path, damaged).unwrap();
            let error =
                walla::Crowd::open(&path, None).err().unwrap_or_else(|| panic!("byte {at} went unnoticed")).to_string();
            assert!(error.contains("damaged.walla") && error.contains("cache"), "{error}");
        }
    }
}

/// Two people who stand, with their roster and recipes changed, through a cache of their own.
fn edited(name: &str, change: impl FnOnce(&mut Roster, &mut [Recipe])) -> [Crowd; 2] {
    let plain = simulate(name, "frames = [1, 48]\n[[group]]\ncount = 2\nfacing = [0, 0, 900]");
    let mut roster = plain.roster().clone();
    let mut recipes: Vec<_> =
        plain.agents().map(|agent| plain.recipe(agent, roster.clock.rate.time(1.0)).clone()).collect();
    change(&mut roster, &mut recipes);
    let (path, cast) = (folder().join(format!("{name}_edited.walla")), seal_value(&plain.casts()[0].1));
    CacheWriter::create(&path, &roster, &[("town", &cast)]).unwrap().finish(|agent| recipes[agent].clone()).unwrap();
    let changed = Crowd::open(&path, None).unwrap();
    for (agent, frame) in changed.agents().zip([24.0, 24.0]) {
        assert_bounded(&changed, agent, frame, 2);
    }
    [plain, changed]
}

fn linear<T>(times: Vec<f32>, values: Vec<T>) -> Curve<T> {
    Curve { times, values, interpolation: Interpolation::Linear }
}

fn track(from: Vec3, to: Vec3) -> Track {
    Track {
        name: "prop".into(),
        position: linear(vec![0.0, 2.0], vec![from, to]),
        rotation: linear(vec![0.0], vec![Quat::IDENTITY]),
    }
}

#[test]
fn a_root_can_ride_a_prop_or_another_agents_joint() {
    let [plain, riding] = edited("spaces", |roster, recipes| {
        roster.tracks.push(track(Vec3::ZERO, Vec3::new(8.0, 2.0, 0.0)));
        recipes[0].stretches[0].space = RootSpace::Prop(0);
        recipes[1].stretches[0].space = RootSpace::Joint(AgentId(0), JointId(0));
    });
    let hips = |crowd: &Crowd, agent: u32| joint(crowd, AgentId(agent), "Hips", 25.0);
    assert!((hips(&riding, 0) - hips(&plain, 0)).abs_diff_eq(Vec3::new(4.0, 1.0, 0.0), 1e-4));
    assert!((hips(&riding, 1).distance(hips(&riding, 0)) - hips(&plain, 1).length()).abs() < 1e-3);
}

#[test]
fn layers_act_only_on_their_agents_and_frames() {
    let [plain, layered] = edited("layers", |roster, recipes| {
        roster.tracks.push(track(Vec3::new(500.0, 1.6, 500.0), Vec3::new(500.0, 1.6, 500.0)));
        let lift =
            JointCurves { joint: JointId(0), translation: Some(linear(vec![0.0], vec![Vec3::Y])), rotation: None };
        let overlay = walla_crowd::Overlay { is_added: true, joints: vec![lift], ..Default::default() };
        let layer = |effect: Effect| Layer { start: 80, end: 280, fade: 40, effect };
        recipes[0].layers.push(layer(Effect::LookAt { target: walla_crowd::Sight::Track(0) }));
        recipes[1].layers.push(layer(Effect::Keys(Box::new(overlay))));
    });
    for agent in plain.agents() {
        assert_eq!(pose(&plain, agent, 5.0).joints, pose(&layered, agent, 5.0).joints);
    }
    let (looking, head) = (pose(&layered, AgentId(0), 24.0), *layered.member(AgentId(0)).fit.neck.last().unwrap());
    let rest = layered.member(AgentId(0)).body.skeleton.rest_model()[head.index()].rotation;
    let gaze = looking.joints[head.index()].rotation * rest.conjugate() * Vec3::Z;
    assert!(gaze.angle_between(Vec3::new(1.0, 0.0, 1.0)) < 0.03, "{gaze}");
    let lifted = joint(&layered, AgentId(1), "Head", 24.0) - joint(&plain, AgentId(1), "Head", 24.0);
    assert!(lifted.abs_diff_eq(Vec3::Y, 1e-3), "{lifted}");
}

#[test]
fn agents_are_absent_before_birth_and_after_death() {
    let [_, brief] =
        edited("lives", |roster, _| (roster.agents[1].birth, roster.agents[1].death) = (Some(80), Some(240)));
    let time = |frame: f64| brief.roster().clock.rate.time(frame);
    let is_there = |frame: f64| !brief.bounds(AgentId(1), Interval { start: time(frame), end: time(frame) }).is_empty();
    assert_eq!([10.0, 11.0, 30.0, 31.0].map(is_there), [false, true, true, false]);
}

#[test]
fn only_the_stages_that_are_out_of_date_run_again() {
    let path = shot("stale", "frames = [1, 2]\n[[group]]\ncount = 2\n[render]\nsize = [32, 32]\nsamples = 1");
    let run = |with: &[&str]| {
        let outputs = open(&path, with).unwrap().run(folder().join("out"), None, Finish::Final, None).unwrap();
        [&outputs.cache, &outputs.frames[0], &outputs.movie].map(|file| fs::metadata(file).unwrap().modified().unwrap())
    };
    let first = run(&[]);
    assert_eq!(run(&[]), first);
    let relit = run(&["sun.elevation=10"]);
    assert!(relit[0] == first[0] && relit[1] != first[1] && relit[2] != first[2]);
    assert_ne!(run(&["sun.elevation=10", "seed=5"])[0], first[0]);
}
