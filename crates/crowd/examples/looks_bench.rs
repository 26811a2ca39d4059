//! Walla's half of `benches/looks.py`: `looks_bench CACHE LEVEL COUNT` opens a cache, and deforms its agents in turn,
//! COUNT in all. The driver takes this process's CPU time at two counts, so that loading cancels out.

use std::collections::BTreeSet;
use std::error::Error;
use std::hint::black_box;

use walla_crowd::{Crowd, Deformed, Pose};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().collect();
    let [_, cache, level, count] = &arguments[..] else { return Err("usage: looks_bench CACHE LEVEL COUNT".into()) };
    let (crowd, level) = (Crowd::open(cache.as_ref(), None)?, level.parse()?);
    let (mut pose, mut points, mut normals, mut vertices) = (Pose::default(), Vec::new(), Vec::new(), 0);
    let time = crowd.roster().clock.rate.time(crowd.roster().frames.first.into());
    for agent in crowd.agents().collect::<Vec<_>>().into_iter().cycle().take(count.parse()?) {
        crowd.deform(agent, time, level, &mut pose, Deformed { points: &mut points, normals: Some(&mut normals) });
        vertices += black_box(&points).len();
    }
    // What is still held, without the file's mapped pages or the buffers of loading.
    let status = std::fs::read_to_string("/proc/self/status")?;
    let held = status.lines().find_map(|line| line.strip_prefix("RssAnon:")?.split_whitespace().next());
    let look =
        |agent| (crowd.roster().agents[walla_crowd::AgentId::index(agent)].member, crowd.look_of(agent).options());
    let looks = crowd.agents().map(look).collect::<BTreeSet<_>>().len();
    println!("{looks} {vertices} {}", held.ok_or("this system does not say what a process holds")?);
    Ok(())
}
