//! Times the navigation mesh and the ground of a set, and prints the mesh with walks to a goal as JSON, for drawing.
//!
//! `cargo run --release -p walla-nav --example survey -- SET X Y Z > walks.json`

use std::hint::black_box;
use std::time::Instant;

use glam::{Vec2, Vec3};
use walla_base::math::{direction_of, plan};
use walla_base::{Diagnostics, Random};
use walla_nav::{NavMesh, NavSettings, Spot};
use walla_scene::Ground;

/// The least of a few runs, in seconds.
fn time<T>(mut work: impl FnMut() -> T) -> f64 {
    let mut once = |_| {
        let start = Instant::now();
        black_box(work());
        start.elapsed().as_secs_f64()
    };
    (0..5).map(&mut once).fold(f64::INFINITY, f64::min)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [path, x, y, z] = &arguments[..] else { return Err("give a set and a goal's x, y and z".into()) };
    let set = walla_formats::read_set(path.as_ref(), &mut Diagnostics::default())?;
    let (mesh, ground) = (NavMesh::build(&set, &NavSettings::default())?, Ground::new(Some(&set)));
    let goal = mesh.nearest(Vec3::new(x.parse()?, y.parse()?, z.parse()?)).ok_or("there is no floor")?;
    let (flow, bounds) = (mesh.flow_to(goal, 0.2), set.bounds());
    let anywhere = |n| bounds.min + bounds.size() * Vec3::from([0, 1, 2].map(|axis| Random::new(n).with(axis).unit()));
    let floors = (0..200_000).flat_map(|n| mesh.floors_at(plan(anywhere(n))));
    let spots: Vec<Spot> = floors.filter(|&spot| mesh.island(spot) == mesh.island(goal)).take(5000).collect();

    let build = time(|| NavMesh::build(&set, &NavSettings::default()));
    let (cell, polygons) = (mesh.cell_size(), mesh.polygons().count());
    eprint!("{cell:.3} m cells, {polygons} polygons in {:.0} ms; ", build * 1e3);
    eprint!("flow_to {:.2} ms; ns:", time(|| mesh.flow_to(goal, 0.2)) * 1e3);
    let each = |name: &str, query: &mut dyn FnMut(Spot)| {
        eprint!(" {name} {:.0}", time(|| spots.iter().copied().for_each(&mut *query)) * 1e9 / spots.len() as f64);
    };
    let (ahead, mut walls): (Vec2, _) = (direction_of(1.0), Vec::new());
    each("under", &mut |spot| _ = black_box(ground.under(spot.position, 0.4)));
    each("locate", &mut |spot| _ = black_box(mesh.locate(spot.position)));
    each("slide", &mut |spot| _ = black_box(mesh.slide(spot, ahead * 0.06)));
    each("clear_way", &mut |spot| _ = black_box(mesh.clear_way(spot, plan(spot.position) + ahead * 2.0)));
    each("walls_near", &mut |spot| mesh.walls_near(spot, 2.5, black_box(&mut walls)));
    each("way", &mut |spot| _ = black_box(flow.way(&mesh, spot)));

    let walk = |&start: &Spot| -> Vec<[f32; 3]> {
        let step = |&spot: &Spot| {
            flow.way(&mesh, spot).filter(|way| way.distance > 0.0).map(|way| mesh.slide(spot, way.direction * 0.06))
        };
        std::iter::successors(Some(start), step).take(100_000).map(|spot| spot.position.to_array()).collect()
    };
    let walks: Vec<_> = spots.iter().take(500).map(walk).collect();
    let lost = walks.iter().filter(|walk| Vec3::from(walk[walk.len() - 1]).distance(goal.position) > 0.5).count();
    let stray = |spot: &Spot| ground.under(spot.position, 0.4).map_or(9.0, |hit| (hit.height - spot.position.y).abs());
    eprintln!("; {lost} walks lost, heights within {:.3} m", spots.iter().map(stray).fold(0.0, f32::max));
    let corners = |(island, corners): (_, Vec<Vec3>)| {
        format!("[{}, {:?}]", island == mesh.island(goal), corners.iter().map(Vec3::to_array).collect::<Vec<_>>())
    };
    let polygons: Vec<String> = mesh.polygons().map(corners).collect();
    println!(r#"{{"polygons": [{}], "walks": {:?}}}"#, polygons.join(", "), &walks[..walks.len().min(100)]);
    Ok(())
}
