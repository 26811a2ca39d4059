//! Look-ats.

use glam::Vec3;
use walla_base::math::{heading_of, plan};
use walla_crowd::{AgentId, Crowd};

use crate::faces::{ONE, add_joint, played, without_morphs};
use crate::stage::{self, joint, pose};
use crate::takes::STOCK;

/// The way that a joint of a stock person faces in the world.
fn facing(crowd: &Crowd, agent: AgentId, name: &str, frame: f64) -> Vec3 {
    let index = crowd.member(agent).body.skeleton.joints().iter().position(|joint| joint.name == name).unwrap();
    let pose = pose(crowd, agent, frame);
    (pose.world_from_agent.matrix3.as_mat3() * (pose.joints[index].rotation * Vec3::Z)).normalize()
}

#[test]
fn the_head_finds_its_target_the_chest_goes_part_of_the_way_and_the_feet_stay() {
    let (target, agent) = (Vec3::new(6.0, 3.0, 3.0), AgentId(0));
    let edit = "[[edit]]\ngroup = 'a'\nlook_at = [6, 3, 3]\nframes = [50, 120]";
    let [before, after] = [ONE.to_owned(), format!("{ONE}{edit}")].map(|text| stage::simulate("look", &text));
    let off = facing(&after, agent, "Head", 100.0).angle_between(target - joint(&after, agent, "Head", 100.0));
    let [was, is] = [&before, &after].map(|crowd| heading_of(plan(facing(crowd, agent, "Chest", 100.0))));
    assert!(off < 0.04 && (0.2..0.6).contains(&(is - was)), "{off} {was} {is}");
    assert!(joint(&before, agent, "LeftFoot", 100.0).distance(joint(&after, agent, "LeftFoot", 100.0)) < 1e-4);
    assert!([49.0, 160.0].iter().all(|&frame| pose(&before, agent, frame).joints == pose(&after, agent, frame).joints));
}

#[test]
fn a_target_that_passes_behind_is_let_go_without_a_flip() {
    let edit = "[[edit]]\ngroup = 'a'\nlook_at = { keys = [[1, [12, 1.6, -2]], [200, [-12, 1.6, -2]]] }";
    let crowd = stage::simulate("behind", &format!("{ONE}{edit}"));
    let turns: Vec<_> = (1..200).map(|at| heading_of(plan(facing(&crowd, AgentId(0), "Head", at.into())))).collect();
    assert!(turns[20] > 1.3 && turns[180] < -1.3 && turns.iter().all(|turn| turn.abs() < 1.9), "{turns:?}");
    assert!(turns.windows(2).all(|pair| (pair[1] - pair[0]).abs() < 0.2), "{turns:?}");
}

#[test]
fn each_agent_is_late_by_its_own_delay_and_two_can_look_at_each_other() {
    let row = "[[group]]\nname = 'b'\ncount = 12\nplace = { box = [[-6, 0, 4], [6, 0, 6]] }\nfacing = [0, 0, -50]\n";
    let edits =
        "[[edit]]\ngroup = 'b'\nlook_at = 'a_0'\nat = 20\nlook_delay = [0, 30]\n[[edit]]\ngroup = 'a'\nlook_at = 'b_3'";
    let crowd = stage::simulate("mutual", &format!("{ONE}{row}{edits}"));
    let mut starts: Vec<_> =
        crowd.agents().skip(1).map(|agent| crowd.whole_recipe(agent).layers[0].start / 8).collect();
    starts.sort_unstable();
    assert!(starts[0] >= 19 && starts[11] <= 49 && starts[11] - starts[0] > 15, "{starts:?}");
    for [one, other] in [[0, 4], [4, 0]].map(|pair| pair.map(AgentId)) {
        let way = joint(&crowd, other, "Head", 150.0) - joint(&crowd, one, "Head", 150.0);
        assert!(facing(&crowd, one, "Head", 150.0).angle_between(way) < 0.08);
    }
}

#[test]
fn eye_joints_take_the_rest_of_the_turn() {
    let mut character = without_morphs(walla_stock::elf());
    for (name, x) in [("LeftEye", 0.03), ("RightEye", -0.03), ("LeftEyebrow", 0.03)] {
        add_joint(&mut character, name, "Head", |head| head + Vec3::new(x, 0.08, 0.08));
    }
    let edit = "[[edit]]\ngroup = 'a'\nlook_at = [60, 20, 30]\nface = { hold_gaze = 1, hold_lids = 1 }";
    let (crowd, agent) = (played("eyes", &format!("{ONE}{edit}"), character, STOCK.clone()), AgentId(0));
    let [left, right, brow, head] = ["LeftEye", "RightEye", "LeftEyebrow", "Head"]
        .map(|name| facing(&crowd, agent, name, 60.0).angle_between(Vec3::new(60.0, 18.4, 30.0)));
    assert!(
        left.max(right) < 0.01 && (0.015..0.05).contains(&head) && (brow - head).abs() < 1e-3,
        "{left} {brow} {head}"
    );
}
