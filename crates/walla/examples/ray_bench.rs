//! Walla's side of benches/rays.py. All files are little-endian floats.
//!
//!     ray_bench CACHE FRAME TRIANGLES        writes the three corners of every agent's triangles
//!     ray_bench CACHE FRAME RAYS DISTANCES   traces origins and directions, and prints the seconds of the best round

#[path = "../src/filming/figures.rs"]
mod figures;

use std::path::Path;
use std::time::Instant;

use glam::Vec3;
use walla_base::{Interval, Keyed, Result, Time, files};
use walla_crowd::Crowd;
use walla_render::{Figures, Renderer};
use walla_scene::Camera;

use crate::figures::CrowdFigures;

/// The first of these deforms the agents.
const ROUNDS: usize = 4;

fn triangles(figures: &CrowdFigures, time: Time) -> Vec<Vec3> {
    let (mut corners, mut points, mut normals) = (Vec::new(), Vec::new(), Vec::new());
    for agent in 0..figures.count() {
        let Some(figure) = figures.figure(agent, Interval { start: time, end: time }) else { continue };
        let (world_from_agent, mut first) = (figures.deform(agent, time, 0, &mut points, &mut normals), 0);
        for part in figures.parts(figure.model, 0) {
            let own = part.triangles.as_flattened().iter().map(|&at| points[first + at as usize].as_dvec3());
            corners.extend(own.map(|point| world_from_agent.transform_point3(point).as_vec3()));
            first += part.positions.len();
        }
    }
    corners
}

fn run(cache: &str, frame: f64, paths: &[String]) -> Result<()> {
    let crowd = Crowd::open(Path::new(cache), None)?;
    let (figures, rate) = (CrowdFigures::new(&crowd), crowd.roster().clock.rate);
    assert!(figures.models().iter().all(|model| model.wardrobe.is_empty()), "it needs bodies with no slots");
    let [rays, output] = paths else {
        return files::write(Path::new(&paths[0]), bytemuck::cast_slice(&triangles(&figures, rate.time(frame))));
    };
    let rays: Vec<[Vec3; 2]> = bytemuck::pod_collect_to_vec(&files::read(Path::new(rays))?);
    let camera = Camera::level(Keyed::constant(Vec3::Y), Keyed::constant(Vec3::Z), Keyed::constant(35.0));
    let (mut distances, mut best) = (Vec::new(), f64::INFINITY);
    Renderer::new(None, &figures)?.cast(&camera, (frame, rate), |cast| {
        for _ in 0..ROUNDS {
            let began = Instant::now();
            distances = cast(&rays);
            best = best.min(began.elapsed().as_secs_f64());
        }
    })?;
    println!("{best}");
    files::write(Path::new(output), bytemuck::cast_slice(&distances))
}

fn main() {
    let words: Vec<_> = std::env::args().skip(1).collect();
    assert!(
        matches!(words.len(), 3 | 4),
        "usage: ray_bench CACHE FRAME TRIANGLES | ray_bench CACHE FRAME RAYS DISTANCES"
    );
    run(&words[0], words[1].parse().expect("the frame is a number"), &words[2..]).expect("the benchmark failed");
}
