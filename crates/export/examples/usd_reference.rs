//! What tests/outside/test_usd.py compares OpenUSD's answers with.
//!
//! `usd_reference awkward FOLDER METRES_PER_UNIT UP` writes crowd.walla, crowd.usda and crowd.usdc there.
//! `usd_reference deform CACHE FRAME AGENTS FILE` prints so many agents' parts and colours as JSON, and writes their
//! points to the file, as doubles in the shot's space.

#[path = "../tests/awkward/mod.rs"]
mod awkward;

use std::error::Error;
use std::path::Path;

use serde_json::{Value, json};
use walla_base::{Axis, Interval, Silent, Space};
use walla_crowd::{AgentId, Crowd, Deformed, Pose};
use walla_export::{ExportOptions, export};
use walla_scene::Daylight;

fn describe(crowd: &Crowd, agent: AgentId, frame: f64, all: &mut Vec<[f64; 3]>) -> Value {
    let (roster, body, mut pose, mut points) = (crowd.roster(), &crowd.member(agent).body, Pose::default(), Vec::new());
    let time = roster.clock.rate.time(frame);
    crowd.deform(agent, time, 0, &mut pose, Deformed { points: &mut points, normals: None });
    let (mut in_kernel_order, mut parts) = (points.into_iter(), Vec::new());
    let mut worn: Vec<_> = crowd.look_of(agent).parts().collect();
    for part in worn.iter().map(|&part| &body.parts()[part]) {
        let mut in_source_order = vec![[0.0; 3]; part.source_vertices(0).len()];
        for (&vertex, point) in part.source_vertices(0).iter().zip(&mut in_kernel_order) {
            let world = pose.world_from_agent.transform_point3(point.as_dvec3()) / roster.space.metres_per_unit;
            in_source_order[vertex as usize] = (roster.space.upright().transpose().as_dmat3() * world).to_array();
        }
        in_source_order.truncate(part.source().points().len());
        parts.push(in_source_order);
    }
    // The stage has them in the body's order.
    let mut parts: Vec<_> = worn.drain(..).zip(parts).collect();
    parts.sort_by_key(|part| part.0);
    all.extend(parts.iter().flat_map(|part| &part.1));
    let parts: Vec<_> = parts.iter().map(|(at, points)| (body.parts()[*at].name(), points.len())).collect();
    let color = |at: usize| crowd.color(agent, at).unwrap_or(body.materials[at].color).to_array();
    let colors: Vec<_> = (0..body.materials.len()).map(color).collect();
    let is_present = crowd.is_present(agent, Interval::at(time));
    json!({ "name": roster.name(agent), "present": is_present, "parts": parts, "colors": colors })
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["awkward", folder, unit, up] => {
            let space = Space { metres_per_unit: unit.parse()?, up: Axis::parse(up).ok_or("that is no axis")? };
            let (crowd, (set, camera)) = (awkward::crowd(folder.as_ref(), space, 5, 10), awkward::scene());
            let (set, camera, daylight) = (Some(&set), Some(&camera), Some(Daylight::default()));
            let options = ExportOptions { set, camera, daylight, ..ExportOptions::default() };
            for name in ["crowd.usda", "crowd.usdc"] {
                export(&crowd, &options, &Path::new(folder).join(name), &Silent, &mut Default::default())?;
            }
        }
        ["deform", cache, frame, agents, file] => {
            let (crowd, frame, count) = (Crowd::open(cache.as_ref(), None)?, frame.parse()?, agents.parse()?);
            let spread = crowd.agents().step_by(crowd.agents().len().div_ceil(count).max(1));
            let mut points = Vec::new();
            println!("{}", spread.map(|agent| describe(&crowd, agent, frame, &mut points)).collect::<Value>());
            std::fs::write(file, bytemuck::cast_slice(&points))?;
        }
        _ => return Err("give `awkward FOLDER METRES_PER_UNIT UP` or `deform CACHE FRAME AGENTS FILE`".into()),
    }
    Ok(())
}
