//! Props that move through a crowd.

use glam::{Vec2, Vec3};
use walla_base::math::plan;
use walla_crowd::Crowd;
use walla_scene::PropPath;

use crate::stage::{closest, end, folder, open, pose, simulate, tracks};

static TRUCK: std::sync::LazyLock<walla_geom::Aabb> = std::sync::LazyLock::new(|| walla_stock::truck().bounds());

/// How far a point is from the stock truck at a frame, in plan.
fn from_truck(path: &PropPath, frame: f64, point: Vec2) -> f32 {
    let bounds = *TRUCK;
    let local = path.rotation(frame).inverse() * (Vec3::new(point.x, 0.0, point.y) - path.position.at(frame));
    plan(local - local.clamp(bounds.min, bounds.max)).length()
}

fn truck_of(shot: &std::path::Path) -> PropPath {
    walla_shot::Shot::open(shot, &[], "", &mut Default::default()).unwrap().props.remove(0).path
}

#[test]
fn in_the_panic_nobody_is_hit_and_most_get_clear_within_the_margin() {
    let _ = std::fs::remove_dir_all(folder().join("panic"));
    let shot = walla::new_shot(folder().join("panic"), Some("panic")).unwrap();
    let crowd = Crowd::open(&open(&shot, &[]).unwrap().simulate().unwrap(), None).unwrap();
    let (truck, tracks, bounds) = (truck_of(&shot), tracks(&crowd), *TRUCK);
    let frames: Vec<_> = (0..tracks[0].len())
        .map(|at| (truck.rotation(at as f64 + 1.0).inverse(), truck.position.at(at as f64 + 1.0)))
        .collect();
    let gap = |at: usize, point: Vec3| {
        let local = frames[at].0 * (point - frames[at].1);
        plan(local - local.clamp(bounds.min, bounds.max)).length()
    };
    let (mut spares, mut dives) = (Vec::new(), 0);
    for (agent, track) in crowd.agents().zip(&tracks) {
        let root = |at: usize| Vec3::new(track[at].x, 0.0, track[at].y);
        let Some(passes) = (0..track.len()).rfind(|&at| gap(at, root(at)) < 5.0) else { continue };
        let mut spare = None;
        for at in passes.saturating_sub(80)..=passes {
            let pose = pose(&crowd, agent, at as f64 + 1.0);
            let place =
                |joint: &walla_anim::Rigid| pose.world_from_agent.transform_point3(joint.translation.as_dvec3());
            let joints: Vec<_> = pose.joints.iter().map(|joint| place(joint).as_vec3()).collect();
            // How soon the truck would strike it, if it stayed as it is now. Its joints lie under its skin.
            let strikes = |later: usize, room: f32| joints.iter().any(|&joint| gap(later, joint) <= room);
            assert!(!strikes(at, 0.0), "{agent:?} is hit at {at}");
            let soon = (at..track.len()).take(48).position(|later| strikes(later, 0.08));
            spare = soon.map(|frames| (at, frames)).or(spare);
        }
        // Someone who strolls out of its path before it comes has made no escape.
        let hurries = |&(at, _): &(usize, usize)| {
            track[at.saturating_sub(10)..=at].windows(2).any(|pair| 24.0 * pair[0].distance(pair[1]) > 1.6)
        };
        spares.extend(spare.filter(hurries).map(|(_, frames)| frames));
        let motion = &crowd.cast(agent).motion;
        dives += usize::from(crowd.whole_recipe(agent).spans.iter().any(|span| motion[span.clip].name == "dive"));
    }
    let within = spares.iter().filter(|&&frames| frames <= 12).count();
    println!("{within} of {} escapes fall within the margin; {dives} dive", spares.len());
    assert!(spares.len() > 25 && 5 * within > 3 * spares.len() && dives > 8, "{spares:?} {dives}");
}

#[test]
fn people_wait_for_an_obstacle_step_aside_for_it_and_go_round_it_once_it_is_parked() {
    let text =
        "frames = [1, 700]\n[[prop]]\nmesh = 'stock:truck'\nposition.keys = [[1, [-25, 0, 0]], [300, [10, 0, 0]]]
        [[group]]\ncount = 25\nplace = { box = [[-12, 0, -20], [14, 0, -4]] }\ncue = [{ go_along = [0, 0, 1] }]
        [[group]]\ncount = 8\nplace = { box = [[-8, 0, -1], [8, 0, 1]] }";
    let tracks = tracks(&simulate("obstacle", text));
    let truck = truck_of(&folder().join("obstacle.toml"));
    for (agent, track) in tracks.iter().enumerate() {
        assert!((0..700).step_by(9).all(|at| from_truck(&truck, at as f64 + 1.0, track[at]) > 0.2), "{agent}");
        assert!(track.windows(2).all(|pair| 24.0 * pair[0].distance(pair[1]) < 2.4), "{agent} has had to run");
        assert!(agent >= 25 || end(track).y > 4.0, "{agent} ends at {}", end(track));
    }
    assert!(closest(&tracks) > 0.35);
}
