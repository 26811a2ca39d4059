//! Runs small shots, and follows their agents.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::sync::Once;

use glam::{Vec2, Vec3};
use walla::{Options, Quiet, Shot};
use walla_anim::Detail;
use walla_base::math::{heading_of, plan};
use walla_crowd::{AgentId, Crowd, Pose};

pub const CAST: &str = r#"
[cast.town]
bodies = ["stock:people#ben"]
clips = ["stock:clips"]
actions = { wave = "stock:clips#wave" }
"#;

/// All shots share one folder, and so one prepared cast.
pub fn folder() -> &'static Path {
    Path::new(concat!(env!("CARGO_TARGET_TMPDIR"), "/pipeline"))
}

pub fn write(name: &str, text: &str) -> PathBuf {
    let path = folder().join(name);
    walla_base::files::write(&path, text.as_bytes()).unwrap();
    path
}

pub fn open(path: &Path, with: &[&str]) -> walla::Result<Shot<'static>> {
    let mut options = Options::default();
    options.with = with.iter().map(|&each| each.to_owned()).collect();
    Shot::open(path, &options, &Quiet)
}

/// Writes a shot with the stock cast after its text.
pub fn shot(name: &str, text: &str) -> PathBuf {
    static PREPARED: Once = Once::new();
    PREPARED.call_once(|| {
        let first = write("first.toml", &format!("frames = [1, 2]\n[[group]]\n{CAST}"));
        open(&first, &[]).unwrap().simulate().unwrap();
    });
    write(&format!("{name}.toml"), &format!("{text}\n{CAST}"))
}

pub fn simulate(name: &str, text: &str) -> Crowd {
    Crowd::open(&open(&shot(name, text), &[]).unwrap().simulate().unwrap(), None).unwrap()
}

/// A block of a set, by its corners in plan.
pub type Block = [f32; 4];

/// Writes a floor with blocks on it, and gives the shot's table for it.
pub fn set(name: &str, blocks: &[Block]) -> String {
    let mut text = "v -30 0 -30\nv -30 0 30\nv 30 0 30\nv 30 0 -30\nf 1 2 3 4\n".to_owned();
    for [left, back, right, front] in blocks {
        for y in [0, 3] {
            writeln!(text, "v {left} {y} {back}\nv {left} {y} {front}\nv {right} {y} {front}\nv {right} {y} {back}")
                .unwrap();
        }
        text += "f -4 -3 -2 -1\nf -8 -7 -3 -4\nf -7 -6 -2 -3\nf -6 -5 -1 -2\nf -5 -8 -4 -1\n";
    }
    write(&format!("{name}.obj"), &text);
    format!("[set]\nmesh = \"{name}.obj\"\n")
}

/// How far a point is from the nearest block.
pub fn clearance(point: Vec2, blocks: &[Block]) -> f32 {
    let from = |&[left, back, right, front]: &Block| {
        point.distance(point.clamp(Vec2::new(left, back), Vec2::new(right, front)))
    };
    blocks.iter().map(from).fold(f32::INFINITY, f32::min)
}

pub fn pose(crowd: &Crowd, agent: AgentId, frame: f64) -> Pose {
    let mut pose = Pose::default();
    crowd.pose(agent, crowd.roster().clock.rate.time(frame), Detail::Full, &mut pose);
    pose
}

/// Where a joint of a stock person is in the world.
pub fn joint(crowd: &Crowd, agent: AgentId, name: &str, frame: f64) -> Vec3 {
    let index = crowd.member(agent).body.skeleton.joints().iter().position(|joint| joint.name == name).unwrap();
    let pose = pose(crowd, agent, frame);
    pose.world_from_agent.transform_point3(pose.joints[index].translation.as_dvec3()).as_vec3()
}

pub fn heading(crowd: &Crowd, agent: AgentId, frame: f64) -> f32 {
    heading_of(plan(pose(crowd, agent, frame).world_from_agent.matrix3.z_axis.as_vec3()))
}

/// Each agent's root in plan, at each frame.
pub fn tracks(crowd: &Crowd) -> Vec<Vec<Vec2>> {
    let roster = crowd.roster();
    let at = |agent: AgentId, frame: i32| plan(crowd.root(agent, roster.clock.rate.time(frame.into())).as_vec3());
    crowd.agents().map(|agent| roster.frames.iter().map(|frame| at(agent, frame)).collect()).collect()
}

/// The least distance between any two tracks at one frame.
pub fn closest(tracks: &[Vec<Vec2>]) -> f32 {
    let pairs = tracks.iter().enumerate().flat_map(|(at, one)| tracks[..at].iter().map(move |other| (one, other)));
    pairs.flat_map(|(one, other)| one.iter().zip(other).map(|(a, b)| a.distance(*b))).fold(f32::INFINITY, f32::min)
}

pub fn end(track: &[Vec2]) -> Vec2 {
    track[track.len() - 1]
}
