//! The chi-square tests of sampling, the iris's caustic and UDIM tiles.

use std::f32::consts::{PI, TAU};

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use glam::Vec2;
use walla_base::{Random, simd};
use walla_geom::Texture;

use super::*;
use crate::bsdf::Bsdf;
use crate::dome::Dome;
use crate::eyes::Iris;
use crate::hair::Fibre;
use crate::lanes::{LANES, Lanes, Lanes3, Vectors, splat};

/// The chi-square statistic of some counts, and its degrees of freedom.
fn statistic(seen: &[f64], expected: &[f64]) -> (f64, f64) {
    let cells = seen.iter().zip(expected).filter(|&(&seen, expected)| expected.max(seen / 4.0) > 5.0);
    cells.fold((0.0, -1.0), |(sum, count), (seen, expected)| {
        (sum + (seen - expected).powi(2) / expected.abs(), count + 1.0)
    })
}

/// Fails unless directions are drawn over the whole sphere with some density.
fn assert_drawn_with(draw: impl Fn([f32; 4]) -> Vec3, density: impl Fn(Vec3) -> f32) {
    const DRAWS: u64 = 100_000;
    let (cells, steps) = (12, 12 * 48);
    let (mut seen, mut expected) = (vec![0.0; cells * cells], vec![0.0; cells * cells]);
    for way in (0..DRAWS).map(|key| draw([0, 1, 2, 3].map(|n| walla_base::Random::new(key).with(n).unit()))) {
        let cell = |share: f32| ((share * cells as f32) as usize).min(cells - 1);
        seen[cell(0.5 + 0.5 * way.z) * cells + cell(way.y.atan2(way.x) / TAU + 0.5)] += 1.0;
    }
    for (row, column) in (0..steps * steps).map(|at| (at / steps, at % steps)) {
        let [z, turn] = [row, column].map(|at| (at as f32 + 0.5) / steps as f32 * 2.0 - 1.0);
        let share = density((Vec2::from_angle(turn * PI) * (1.0 - z * z).sqrt()).extend(z)) * 2.0 * TAU;
        expected[row * cells / steps * cells + column * cells / steps] +=
            f64::from(share) * DRAWS as f64 / (steps * steps) as f64;
    }
    let (statistic, freedom) = statistic(&seen, &expected);
    assert!(freedom > 50.0 && statistic < freedom + 4.0 * (2.0 * freedom).sqrt(), "{statistic} for {freedom}");
}

const CELLS: usize = 12;

/// The chi-square statistic of sampled directions against the density, and its degrees of freedom.
fn chi_square<S: Simd>(simd: S, roughness: f32, metallic: f32, cosine: f32) -> (f64, f64) {
    const DRAWS: usize = 200_000;
    const FINE: usize = 64;
    let view = Vectors::splat(simd, Vec3::new((1.0 - cosine * cosine).sqrt(), 0.0, cosine));
    let color = Vectors::splat(simd, Vec3::new(0.3, 0.1, 0.05));
    let bsdf = Bsdf::new(simd, color, splat(simd, roughness), splat(simd, metallic), view);
    // The last cell is everything under the surface.
    let (mut seen, mut expected) = ([0.0; CELLS * CELLS + 1], [0.0; CELLS * CELLS + 1]);
    for key in (0..(DRAWS / LANES) as u64).map(Random::new) {
        let even = |n| Lanes(std::array::from_fn(|lane| key.with(n).with(lane as u64).unit())).load(simd);
        let directions = Lanes3::of(bsdf.sample(even(0), even(1), even(2)));
        for Vec3 { x, y, z } in (0..LANES).map(|lane| directions.get(lane)) {
            let cell = |share: f32| ((share * CELLS as f32) as usize).min(CELLS - 1);
            seen[if z > 0.0 { cell(z) * CELLS + cell(y.atan2(x) / TAU + 0.5) } else { CELLS * CELLS }] += 1.0;
        }
    }
    let steps = CELLS * FINE;
    for (row, first) in (0..steps).flat_map(|row| (0..steps).step_by(LANES).map(move |first| (row, first))) {
        let (z, mut directions) = ((row as f32 + 0.5) / steps as f32, Lanes3::default());
        for lane in 0..LANES {
            let angle = ((first + lane) as f32 + 0.5) / steps as f32 * TAU - PI;
            directions.set(lane, (Vec2::from_angle(angle) * (1.0 - z * z).sqrt()).extend(z));
        }
        let share = f64::from(bsdf.reflect(directions.load(simd)).1.reduce_sum() * TAU) / (steps * steps) as f64;
        expected[row / FINE * CELLS + first / FINE] += share * DRAWS as f64;
    }
    expected[CELLS * CELLS] = DRAWS as f64 - expected.iter().sum::<f64>();
    statistic(&seen, &expected)
}

#[test]
fn directions_are_drawn_with_the_density_that_is_claimed() {
    let cases = [(0.8, 0.0, 0.9), (0.35, 0.0, 0.3), (0.4, 1.0, 0.7), (1.0, 1.0, 0.1), (0.6, 0.5, 1.0)];
    for ((roughness, metallic, cosine), (name, level)) in cases.into_iter().zip(simd::levels().into_iter().cycle()) {
        let (statistic, freedom) = dispatch!(level, simd => chi_square(simd, roughness, metallic, cosine));
        let limit = freedom + 4.0 * (2.0 * freedom).sqrt();
        assert!(freedom > 50.0 && statistic < limit, "{name} {roughness} {metallic}: {statistic} for {freedom}");
    }
}

#[test]
fn a_fibre_is_drawn_with_the_density_that_is_claimed() {
    for (view, roughness) in [(Vec3::X, 0.35), (Vec3::new(0.6, 0.0, 0.8), 0.5), (Vec3::new(0.0, 0.28, -0.96), 0.9)] {
        let fibre = Fibre::new(Vec3::Z, view, Vec3::new(0.4, 0.2, 0.1), roughness);
        assert_drawn_with(|[a, b, c, _]| fibre.draw([a, b, c]), |way| fibre.reflect(way).1);
    }
}

#[test]
fn the_skys_image_is_drawn_with_the_density_that_is_claimed() {
    let dome = Dome::new(&sky_image()).unwrap();
    // Its poles are off those of the test's cells.
    let swapped = |way: Vec3| Vec3::new(way.x, way.z, way.y);
    assert_drawn_with(|numbers| swapped(dome.draw(numbers, PI / 8.0)), |way| dome.along(swapped(way), PI / 8.0).1);
}

#[test]
fn light_from_one_side_gathers_on_the_other() {
    let at = |x: f32, to_light: Vec3| Iris { axes: Vec3::AXES, spot: Vec2::X * x, share: 1.0 }.irradiance(to_light);
    let low = Vec3::new(0.94, 0.0, 0.34);
    assert!(at(-0.5, low) > 3.0 * at(0.5, low) && at(-0.5, low) > 2.0 * low.z, "{} {}", at(-0.5, low), at(0.5, low));
    assert!((at(0.5, Vec3::Z) / at(-0.5, Vec3::Z) - 1.0).abs() < 0.05);
}

#[test]
fn each_udim_tile_covers_its_own_square() {
    let more_tiles =
        [(1002, [0, 255, 0, 255]), (1012, [0, 0, 255, 255])].map(|(at, color)| (at, texture(1, &[color]).encoded));
    let set = Texture { tile: Some(1001), more_tiles: more_tiles.into(), ..texture(1, &[[255, 0, 0, 255]]) };
    let image = crate::texture::Images::default().get(&set, true).unwrap();
    let colors = [(0.99, 0.5), (1.01, 0.5), (1.5, 1.5)].map(|uv| image.at(uv.into(), 0.0).truncate());
    assert_eq!(colors, [Vec3::X, Vec3::Y, Vec3::Z]);
}
