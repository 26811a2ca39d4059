//! What is done for agents who are far off: shared poses, and levels of detail that lighting chooses.

use std::collections::HashMap;

use glam::Vec3;
use walla::Finish;
use walla_base::Interval;
use walla_crowd::{AgentId, Deformed, Pose};

use crate::stage::{self, folder};

#[test]
fn agents_of_one_class_are_within_its_tolerance_of_each_other() {
    let text = "frames = [1, 60]\n[[group]]\ncount = 3000\nplace = { box = [[-40, 0, -40], [40, 0, 40]] }\n\
                cue = [{ wander = true }]\n[[group.casting]]\nwith = ['head_round', 'hair_buzz', 'beard=none', 'hat=none', \
                'glasses=none', 'earrings=none', 'top_tee', 'coat=none', 'legs_jeans', 'shoes_trainers', 'extra=none']";
    let crowd = stage::simulate("alike", text);
    let (time, mut pose) = (crowd.roster().clock.rate.time(50.0), Pose::default());
    let mut skin = |agent: AgentId, root: Vec3| {
        let mut points = Vec::new();
        crowd.deform(agent, time, 4, &mut pose, Deformed { points: &mut points, normals: None });
        let about_root = |point: &Vec3| pose.world_from_agent.transform_point3(point.as_dvec3()).as_vec3() - root;
        points.iter().map(about_root).collect::<Vec<_>>()
    };
    let (mut firsts, mut pairs, mut worst) = (HashMap::new(), [0; 3], 0.0f32);
    for agent in crowd.agents() {
        let (classes, tolerances, [root, _]) = crowd.likeness(agent, Interval { start: time, end: time });
        let own = skin(agent, root);
        for at in (0..3).filter(|&at| classes[at] != 0) {
            let first: &Vec<Vec3> = firsts.entry(classes[at]).or_insert_with(|| own.clone());
            let apart = first.iter().zip(&own).map(|(a, b)| a.distance(*b)).fold(0.0, f32::max);
            (worst, pairs[at]) = (worst.max(apart / tolerances[at]), pairs[at] + usize::from(apart > 0.0));
        }
    }
    assert!(worst <= 1.0 && pairs[0] > 10 && pairs[2] > 1500, "{worst} {pairs:?}");
}

#[test]
fn lighting_chooses_levels_by_group_and_agent_and_sees_them_as_colours() {
    let group =
        |name: &str, x: i32| format!("[[group]]\nname = '{name}'\ncount = 1\nplace.box = [[{x}, 0, 0], [{x}, 0, 0]]\n");
    let look = "frames = [1, 1]\ncamera = { position = [0, 1.2, 5], look_at = [0, 1.2, 0] }\n\
                render = { size = [108, 60], samples = 2, show_lod = true }\n";
    let path = stage::shot("graded", &format!("{look}{}{}", group("left", -1), group("right", 1)));
    let chests = |lod: &str| {
        let shot = stage::open(&path, &[&format!("render.lod={lod}")])?;
        let files = shot.render(folder().join("graded"), None, Finish::Final)?;
        let picture = image::open(&files[0]).unwrap().to_rgb8();
        let strongest = |x: u32| (0..3).max_by_key(|&channel| picture[(x, 30)][channel]).unwrap();
        walla::Result::Ok([33, 75].map(|x| ["red", "green", "blue"][strongest(x)]))
    };
    assert_eq!(chests("[{ level = 3 }, { group = 'right', level = 0 }]").unwrap(), ["green", "red"]);
    assert_eq!(chests("[{ bias = -12 }, { agents = ['right_0'], bias = 12 }]").unwrap(), ["red", "blue"]);
    let error = chests("[{ group = 'rihgt', level = 0 }]").unwrap_err().to_string();
    assert!(error.contains("rihgt") && error.contains("\"right\""), "{error}");
}
