//! Water against closed forms, and against springs that are stepped.

use std::sync::Arc;

use glam::{Vec2, Vec3};
use walla_base::{FrameRate, Random};
use walla_fx::water::{Pool, Ring, Ripples, Swell, Water};
use walla_geom::{Material, Region, Shape};
use walla_render::{Lattice, Relief};
use walla_scene::Ground;

const FPS: f64 = 24.0;

/// With a swell of some height, spread and velocity that is 4 m long, and ripples of some speed that last 5 s.
fn pond((height, spread, velocity): (f32, f32, Vec2), speed: f32) -> Water {
    let pool = Pool {
        material: Material::plain("water", Vec3::ZERO),
        region: Region { name: String::new(), shape: Shape::Disc(Vec3::ZERO, 20.0), heights: [f32::MIN, f32::MAX] },
        level: 0.5,
        swell: Swell { height, length: 4.0, velocity, spread, chop: 0.0, random: Random::new(1) },
        ripples: Ripples { strength: 1.0, length: 0.2, speed, life: 5.0 },
    };
    Water::new(pool, Arc::new(Ground::new(None)), FrameRate::new(FPS).unwrap()).unwrap()
}

/// Where the surface is highest among the first 4 m along a way from the origin, and how high.
fn crest(water: &Water, way: Vec2, seconds: f64) -> (f32, f32) {
    let at = |along: f32| {
        let [swell, ripples] = water.displacement(&Lattice { corner: way * along, cell: 1e-3, side: 1 }, seconds * FPS);
        (along, swell[0] + ripples[0])
    };
    (0..4000).map(|step| at(step as f32 * 1e-3)).max_by(|a, b| a.1.total_cmp(&b.1)).unwrap()
}

#[test]
fn water_at_rest_stays_at_rest_and_comes_to_rest_again() {
    let mut water = pond((0.0, 0.6, Vec2::X), 0.5);
    water.add(Ring { frame: 100.0, centre: Vec2::ONE, height: 0.01 });
    let square = water.squares().iter().position(|own| own.contains(Vec3::new(1.0, 0.5, 1.0))).unwrap();
    let lattice = Lattice { corner: Vec2::ZERO, cell: 0.02, side: 100 };
    let is_level = |frame: f64| water.heights(square, &lattice, frame).iter().all(|&height| height == 0.5);
    assert_eq!([0.0, 100.0, 110.0, 221.0, 1e6].map(is_level), [true, true, false, true, true]);
}

#[test]
fn a_swell_has_its_set_speed_and_height() {
    for (way, speed) in [(Vec2::X, 0.7), (Vec2::new(-0.6, 0.8), 2.5)] {
        let water = pond((0.3, 0.0, way * speed), 0.5);
        let [(from, height), (to, _)] = [0.0, 1.0].map(|seconds| crest(&water, way, seconds));
        println!("swell: {} m/s for {speed}", to - from);
        assert!(((to - from) / speed - 1.0).abs() < 0.005 && (height - 0.15).abs() < 1e-3);
    }
}

#[test]
fn ripples_have_their_set_speed_in_every_direction() {
    for (speed, angle) in [(0.3, 0.0), (0.56, 0.8), (1.2, 4.0)] {
        let mut water = pond((0.0, 0.0, Vec2::X), speed);
        water.add(Ring { frame: 0.0, centre: Vec2::ZERO, height: 0.01 });
        let [(from, high), (to, low)] = [1.0, 3.0].map(|seconds| crest(&water, Vec2::from_angle(angle), seconds));
        println!("ripples: {} m/s for {speed}", (to - from) / 2.0);
        assert!(((to - from) / (2.0 * speed) - 1.0).abs() < 0.005 && low < high);
    }
}

#[test]
fn a_rough_swell_moves_as_a_mesh_of_springs_does() {
    let (speed, apart, side, step) = (2.0, 4.0 / 64.0, 200, 1.0 / 96.0);
    let (water, lattice) = (pond((0.3, 1.0, Vec2::X * speed), 0.5), Lattice { corner: Vec2::ZERO, cell: apart, side });
    let at = |steps: u32| water.displacement(&lattice, f64::from(steps) * step * FPS)[0].clone();
    let (mut before, mut now, stiffness) = (at(0), at(1), (speed * step as f32 / apart).powi(2));
    for _ in 1..90 {
        for own in side..side * (side - 1) {
            let pull = now[own - 1] + now[own + 1] + now[own - side] + now[own + side] - 4.0 * now[own];
            before[own] = 2.0 * now[own] - before[own] + stiffness * pull;
        }
        std::mem::swap(&mut before, &mut now);
    }
    // Nothing from the edges has reached the middle yet.
    let middle = (92..108).flat_map(|z| (92..108).map(move |x| z * side + x));
    let furthest = |other: Vec<f32>| middle.clone().map(|own| (now[own] - other[own]).abs()).fold(0.0, f32::max);
    let (error, moved) = (furthest(at(90)), furthest(at(0)));
    assert!(error < 1e-3 && moved > 0.03, "{error} of {moved}");
}
