//! Writes every agent's root at every frame of a cache, or at the first few, for the benchmarks: agent after agent, as
//! three little-endian `f32` a frame. They are NaN where the agent is not there.

use std::path::PathBuf;

use glam::Vec3;
use walla_base::{Interval, files};
use walla_crowd::Crowd;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let paths: Vec<_> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let [cache, to, rest @ ..] = &paths[..] else { return Err("usage: roots CACHE.walla OUT [FRAMES]".into()) };
    let count = rest.first().map_or(Ok(usize::MAX), |count| count.to_string_lossy().parse())?;
    let (crowd, mut bytes) = (Crowd::open(cache, None)?, Vec::new());
    for agent in crowd.agents() {
        for time in crowd.roster().frames.iter().take(count).map(|frame| crowd.roster().clock.rate.time(frame.into())) {
            let is_there = crowd.is_present(agent, Interval { start: time, end: time });
            let root = if is_there { crowd.root(agent, time).as_vec3() } else { Vec3::NAN };
            bytes.extend(root.to_array().into_iter().flat_map(f32::to_le_bytes));
        }
    }
    files::write(to, &bytes)?;
    println!("{}", crowd.agents().len());
    Ok(())
}
