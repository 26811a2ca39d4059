//! Cycles that run by themselves, and what cues and edits make of them. tests/outside has one that follows a clip.

use glam::Vec3;
use walla_base::{FrameRange, Interval};
use walla_crowd::{AgentId, Crowd, Deformed, Pose};
use walla_formats::point_cache::{Header, Object, Shown, Writer};

use crate::stage;

/// The cycle raises the elf's skin by a centimetre more on each of its frames, and then lowers it again.
const RAISED: [f32; 8] = [0.0, 0.01, 0.02, 0.03, 0.04, 0.03, 0.02, 0.01];

fn write_cycle(name: &str, points: impl Fn(Vec3, i32) -> Vec3) {
    let (mesh, path) = (walla_stock::elf().meshes.swap_remove(0).mesh, stage::folder().join(format!("{name}.wpc")));
    let mut writer = Writer::create(&path, Header { space: None, rate: 24.0 }).unwrap();
    let (shown, frames) = ([Shown { mesh: &mesh, hidden: Vec::new() }], FrameRange { first: 0, last: 7 });
    let points = |frame| mesh.points().iter().map(|&point| points(point, frame)).collect();
    writer.add(Object::encode(name.into(), shown.into_iter(), (frames, 2e-5), points).unwrap()).unwrap();
    writer.commit().unwrap();
}

fn shot(name: &str, text: &str) -> walla::Result<Crowd> {
    let cast = format!(
        "[cast.elves]\nbodies = ['stock:elf']\nclips = ['stock:clips#idle']\n[[cast.elves.cycle]]\nfile = '{name}.wpc'"
    );
    let path = stage::write(&format!("{name}.toml"), &format!("frames = [1, 40]\n{cast}\n{text}"));
    Ok(Crowd::open(&stage::open(&path, &[])?.simulate()?, None).unwrap())
}

fn points(crowd: &Crowd, agent: u32, frame: f64) -> Vec<Vec3> {
    let (mut points, mut pose, time) = (Vec::new(), Pose::default(), crowd.roster().clock.rate.time(frame));
    crowd.deform(AgentId(agent), time, 0, &mut pose, Deformed { points: &mut points, normals: None });
    let bounds = crowd.bounds(AgentId(agent), Interval::at(time));
    assert!(
        points.iter().all(|point| bounds.contains(pose.world_from_agent.transform_point3(point.as_dvec3()).as_vec3()))
    );
    assert!(bounds.size().y < 1.4 * crowd.member(AgentId(agent)).height);
    points
}

#[test]
fn agents_play_a_cycle_from_frames_of_their_own_until_they_are_told_otherwise() {
    write_cycle("breath", |point, frame| point + Vec3::Y * RAISED[frame as usize]);
    let group = "[[group]]\nname = 'a'\ncount = 4\n";
    let edits = "[[edit]]\nagents = ['a_2']\nat = 20\ncycles = { breath = { rate = 0.5, amount = 0.5 } }\n\
                 [[edit]]\nagents = ['a_3']\nframes = [10, 15]\ncycles = { breath = 0 }";
    let off = format!("{group}cue = [{{ idle = true, cycles = {{ breath = 0 }} }}]");
    let on = format!("{group}cue = [{{ idle = true }}]\n{edits}");
    let [off, on] = [off, on].map(|text| shot("breath", &text).unwrap());
    let raised = |agent: u32, frame: i32| {
        let [off, on] = [&off, &on].map(|crowd| points(crowd, agent, frame.into()));
        off.iter().zip(on).map(|(off, on)| off.distance(on)).fold(0.0, f32::max)
    };
    let laps = [0, 1].map(|agent| (1..=16).map(|frame| raised(agent, frame)).collect::<Vec<_>>());
    for lap in &laps {
        assert!((lap[..8].iter().sum::<f32>() - RAISED.iter().sum::<f32>()).abs() < 1e-3, "{lap:?}");
        assert!((0..8).all(|at| (lap[at] - lap[at + 8]).abs() < 2e-4), "{lap:?}");
    }
    assert!(laps[0].iter().zip(&laps[1]).any(|(a, b)| (a - b).abs() > 1e-3));
    assert!((0..8).all(|at| (raised(2, 20 + 2 * at) - 0.5 * RAISED[at as usize]).abs() < 2e-4));
    assert!((10..=15).all(|frame| raised(3, frame) < 1e-6) && (30..34).any(|frame| raised(3, frame) > 0.01));
}

#[test]
fn a_cycle_that_does_not_fit_says_why() {
    write_cycle("astray", |point, _| point + Vec3::X * 3.0);
    for (text, cause) in [
        ("[[group]]", "does not lie on the body"),
        ("clip = 'idel'\n[[group]]", "no clip is called \"idel\""),
        ("clip = 'idle'\nrate = 2\n[[group]]", "at that clip's rate"),
        ("[[group]]\ncue = [{ idle = true, cycles = { astrey = 1 } }]", "astray"),
    ] {
        let error = shot("astray", text).err().unwrap().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
