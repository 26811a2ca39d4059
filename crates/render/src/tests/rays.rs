//! Traversal beside a plain twin that tries every triangle, and watertightness.

use fearless_simd::Level;
use glam::DVec3;
use walla_base::{Random, simd};

use super::*;
use crate::agents::Agents;
use crate::cache::Cache;
use crate::finish::Finisher;
use crate::lanes::{LANES, LaneSet};
use crate::lens::Lens;
use crate::models::Models;
use crate::trace::{Hits, Object, Rays, Tracer, World};

/// Gives `test` a tracer of balls at full detail, with the camera at the origin and a shutter of one second.
fn with_tracer(level: Level, balls: &Balls, test: impl FnOnce(&mut Tracer)) -> crate::Stats {
    let models = Models::new(balls, &mut Finisher::default()).unwrap();
    let lens = Lens::new(&camera(Vec3::ZERO, Vec3::Z, 1.0), (0.0, 0.5), [8; 2], [0; 2]);
    let agents = Agents::new(
        &models,
        (Interval { start: Time(0), end: Time::from_seconds(1.0) }, 12.0),
        &lens,
        &RenderSettings { detail: 0.0, ..raw(1, 1) },
    )
    .unwrap();
    let cache = Cache::new(&agents, 1 << 30);
    test(&mut Tracer::new(
        level,
        World { ground_height: -1e9, set: None, woods: None, agents: &agents, only: None },
        &cache,
    ));
    cache.finish().unwrap()
}

fn batch(ray: impl Fn(usize) -> (Vec3, Vec3, f32)) -> Rays {
    let mut rays = Rays { live: LaneSet::first(LANES), from: [Object::NOTHING.0; LANES], ..Rays::default() };
    for lane in 0..LANES {
        let (origin, direction, time) = ray(lane);
        rays.origin.set(lane, origin);
        rays.direction.set(lane, direction.normalize());
        rays.time[lane] = time;
    }
    rays
}

fn in_cube(key: Random) -> Vec3 {
    Vec3::from([0, 1, 2].map(|axis| key.with(axis).between(-1.0, 1.0)))
}

fn point_at(balls: &Balls, agent: usize, vertex: u32, time: f32) -> Vec3 {
    let point = balls.levels[0].positions[vertex as usize];
    point + Vec3::X * point.x.max(0.0) * balls.stretch * time + balls.centres[agent] + balls.velocity * time
}

/// The plain twin: Möller and Trumbore's test on every triangle, in double precision.
fn plain_distance(balls: &Balls, origin: DVec3, direction: DVec3, time: f32) -> Option<f64> {
    let cross = |agent: usize, triangle: &[u32; 3]| {
        let [a, b, c] = triangle.map(|vertex| point_at(balls, agent, vertex, time).as_dvec3());
        let (p, q) = (direction.cross(c - a), (origin - a).cross(b - a));
        let [u, v, t] = [(origin - a).dot(p), direction.dot(q), (c - a).dot(q)].map(|x| x / (b - a).dot(p));
        (u >= 0.0 && v >= 0.0 && u + v <= 1.0 && t > 0.0).then_some(t)
    };
    let all = (0..balls.count()).flat_map(|agent| balls.levels[0].triangles.iter().map(move |it| (agent, it)));
    all.filter_map(|(agent, triangle)| cross(agent, triangle)).min_by(f64::total_cmp)
}

#[test]
fn packets_and_single_rays_agree_with_the_plain_twin_at_every_simd_level() {
    let mut balls = Balls::new(grey(0.5), (0..40).map(|index| in_cube(Random::new(index)) * 6.0));
    (balls.levels[0], balls.velocity, balls.stretch) = (sphere(9), Vec3::new(0.3, -0.2, 0.5), 0.6);
    let (mut hits, mut hit_count) = (Hits::default(), 0);
    for key in (100..160).map(Random::new) {
        let spread = [0.002, 0.01, 0.05, 0.2, 3.0][key.index(5)];
        let rays = batch(|lane| {
            let near = |name| in_cube(key.named(name)) + in_cube(key.named(name).with(lane as u64)) * spread;
            let along_axis = Vec3::AXES[lane % 3];
            (near("from") * 3.0, if lane < 3 { along_axis } else { near("to") }, key.with(lane as u64).unit())
        });
        let plain = |lane| {
            plain_distance(&balls, rays.origin.get(lane).into(), rays.direction.get(lane).into(), rays.time[lane])
        };
        let wanted: Vec<Option<f64>> = (0..LANES).map(plain).collect();
        hit_count += wanted.iter().flatten().count();
        for ((name, level), coherent) in simd::levels().into_iter().flat_map(|level| [(level, true), (level, false)]) {
            with_tracer(level, &balls, |tracer| {
                tracer.any(&rays, coherent, &mut hits);
                let blocked = hits.found;
                tracer.nearest(&rays, coherent, &mut hits);
                assert_eq!(blocked, hits.found);
                for (lane, wanted) in wanted.iter().enumerate() {
                    assert_eq!(hits.found.contains(lane), wanted.is_some(), "{name}");
                    assert!(
                        wanted.is_none_or(|t| (t - f64::from(hits.crossings.distance[lane])).abs() < 1e-3),
                        "{name}"
                    );
                }
            });
        }
    }
    assert!((200..800).contains(&hit_count), "{hit_count} of 960 rays hit, so hits or misses are hardly tested");
}

#[test]
fn bounce_rays_find_the_nearest_of_a_heap_and_deform_nobody_far_behind_it() {
    let heap = (0..30).map(|index| Vec3::Z * 40.0 + in_cube(Random::new(index)) * 0.2);
    let mut balls = Balls::new(grey(0.5), heap.chain((0..50).map(|index| Vec3::Z * (100.0 + 2.0 * index as f32))));
    balls.levels[0] = sphere(9);
    let rays = batch(|lane| (in_cube(Random::new(lane as u64)) * 0.1, Vec3::Z, 0.0));
    let stats = with_tracer(simd::level(), &balls, |tracer| {
        let mut hits = Hits::default();
        tracer.nearest(&rays, false, &mut hits);
        for lane in 0..LANES {
            let wanted = plain_distance(&balls, rays.origin.get(lane).into(), DVec3::Z, 0.0).unwrap();
            assert!((wanted - f64::from(hits.crossings.distance[lane])).abs() < 1e-3);
        }
    });
    assert_eq!((stats.agents, stats.agents_deformed), (80, 30));
}

#[test]
fn no_ray_escapes_through_an_edge_or_a_vertex_of_a_moving_mesh() {
    for ((name, level), distance) in simd::levels().into_iter().flat_map(|level| [(level, 0.0), (level, 300.0)]) {
        let mut balls = Balls::new(grey(0.5), [Vec3::new(0.6, 0.1, -0.8) * distance]);
        (balls.velocity, balls.stretch) = (Vec3::new(0.3, 0.0, 0.1), 0.5);
        with_tracer(level, &balls, |tracer| {
            let mut hits = Hits::default();
            for (index, &[a, b, _]) in balls.levels[0].triangles.iter().enumerate() {
                let rays = batch(|lane| {
                    let key = Random::new(index as u64).with(lane as u64);
                    let (time, along) = ([0.0, 1.0, key.unit()][lane % 3], [0.0, key.with(9).unit()][lane % 2]);
                    // Rays that start together and aim at one vertex make the tightest packet.
                    let (time, along, lane) = if index % 4 == 0 { (0.5, along * 1e-3, 0) } else { (time, along, lane) };
                    let origin = balls.centres[0] + balls.velocity * time + in_cube(key) * 0.1 * (lane / 8) as f32;
                    (origin, point_at(&balls, 0, a, time).lerp(point_at(&balls, 0, b, time), along) - origin, time)
                });
                tracer.nearest(&rays, index % 2 == 0, &mut hits);
                assert_eq!(hits.found, rays.live, "{name}, triangle {index}, {distance} m away");
            }
        });
    }
}
