//! Light beside closed forms: furnaces, the sun, and the chi-square test of sampling.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use walla_base::{Random, simd};

use walla_scene::{Glow, Lamp, Prop, PropPath, PropRole};

use super::*;
use crate::WithProps;
use crate::bsdf::Bsdf;
use crate::lanes::{LANES, Lanes, Lanes3, Vectors, splat};

#[test]
fn white_things_vanish_in_a_white_furnace() {
    for (roughness, metallic) in [(1.0, 0.0), (0.4, 0.0), (0.0, 0.0), (1.0, 1.0), (0.4, 1.0), (0.0, 1.0)] {
        let white = Material { roughness, metallic, ..grey(1.0) };
        let balls = Balls::new(white.clone(), [Vec3::new(-1.1, 1.0, 0.0), Vec3::new(1.1, 1.0, 0.0)]);
        let (view, settings) =
            (camera(Vec3::new(0.0, 5.0, 7.0), Vec3::Y, 4.0), RenderSettings { bounces: 64, ..raw(16, 256) });
        let picture = render(Some(&floor(white)), &balls, &view, &even_sky(1.0), &settings);
        assert!(mean(&picture).abs_diff_eq(Vec3::ONE, 0.01), "{roughness} {metallic}: {}", mean(&picture));
        assert!(picture.pixels.iter().all(|color| color.abs_diff_eq(Vec3::ONE, 0.12)), "{roughness} {metallic}");
    }
}

#[test]
fn each_bounce_in_a_glowing_room_adds_its_term_of_the_series() {
    let (view, white) =
        (camera(Vec3::Y * 5.0, Vec3::new(0.0, 5.0, 1.0), 2.0), Material { emission: Vec3::ONE, ..grey(1.0) });
    let room = Balls::new(white, [Vec3::Y * 5.0]);
    for bounces in [0, 1, 3] {
        let picture = render(None, &room, &view, &Daylight::default(), &RenderSettings { bounces, ..raw(16, 64) });
        let wanted = 1.0 + bounces as f32;
        assert!(mean(&picture).abs_diff_eq(Vec3::splat(wanted), 0.01 * wanted), "{bounces}: {}", mean(&picture));
    }
}

#[test]
fn a_sun_of_any_width_gives_its_irradiance() {
    // Seen and lit from straight above, a white floor is Lambertian to within its weak coat.
    let (set, view) = (floor(Material { roughness: 1.0, ..grey(1.0) }), camera(Vec3::Y * 10.0, Vec3::ZERO, 1.0));
    for sun_angle in [0.0, 0.02, 1.5] {
        let light = Daylight { to_sun: Vec3::Y, sun: Vec3::splat(PI), sun_angle, ..even_sky(0.0) };
        let found = mean(&render(Some(&set), &Balls::none(), &view, &light, &raw(16, 64)));
        assert!(found.abs_diff_eq(Vec3::ONE, 0.01), "{sun_angle}: {found}");
    }
}

#[test]
fn a_mirror_shows_the_sky_and_the_sun_once_each() {
    let mirror = floor(Material { roughness: 0.0, metallic: 1.0, ..grey(1.0) });
    let light =
        Daylight { to_sun: Vec3::new(0.0, 0.6, -0.8), sun: Vec3::splat(0.1), sun_angle: 0.2, ..Daylight::default() };
    let disc = 0.1 / (PI * 0.1f32.sin().powi(2));
    for (toward, sun) in [(light.to_sun, disc), (Vec3::new(0.96, 0.28, 0.0), 0.0)] {
        let view = camera(toward * Vec3::new(-10.0, 10.0, -10.0), Vec3::ZERO, 0.1);
        let found = mean(&render(Some(&mirror), &Balls::none(), &view, &light, &raw(8, 64)));
        assert!((found / (light.sky(toward) + sun)).abs_diff_eq(Vec3::ONE, 0.01), "{found}");
    }
}

#[test]
fn a_ball_hides_its_solid_angle_of_sky_from_the_floor() {
    let (set, view) = (floor(Material { roughness: 1.0, ..grey(1.0) }), camera(Vec3::Y * 0.5, Vec3::ZERO, 0.01));
    let ball = Balls::new(glowing(Vec3::ZERO), [Vec3::Y * 2.0]);
    let found = mean(&render(Some(&set), &ball, &view, &even_sky(1.0), &raw(16, 64)));
    assert!(found.abs_diff_eq(Vec3::splat(0.75), 0.005), "{found}");
}

#[test]
fn the_ground_goes_on_from_the_set_and_meets_the_sky() {
    let mut set = floor(Material::plain("lawn", Vec3::new(0.1, 0.3, 0.05)));
    set.meshes[0].positions.iter_mut().for_each(|point| *point *= 0.01);
    let (view, light) = (camera(Vec3::Y, Vec3::new(0.0, 1.0, -1.0), 1.0), Daylight::default());
    let picture = render(Some(&set), &Balls::none(), &view, &light, &raw(128, 16));
    let row = |y: u32| (0..128).map(|x| pixel(&picture, x, y)).sum::<Vec3>() / 128.0;
    // The set ends at row 89.6.
    assert!(row(87).abs_diff_eq(row(92), 0.02), "{} {}", row(87), row(92));
    assert!(row(62).abs_diff_eq(light.sky(Vec3::Z), 0.03));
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
fn lamps_give_their_irradiance_and_only_what_is_before_them_casts_a_shadow() {
    let lamp =
        |x: f32, light: f32| Lamp { position: Vec3::new(x, 2.0, 0.0), radius: 0.01, light: Vec3::splat(light * PI) };
    let white = Material { roughness: 1.0, ..grey(1.0) };
    let lit = |cards: &[Vec3]| {
        let mut set = floor(white.clone());
        set.meshes.extend(cards.iter().map(|&middle| card(middle, Vec3::X * 0.3, Vec3::NEG_Z * 0.3, 0)));
        let (glows, bounds) =
            ([lamp(0.0, 4.0), lamp(2.0, 8.0)].map(|own| Glow::through(&[(0.0, own)]).unwrap()).into(), Aabb::EMPTY);
        let (name, role, path) = (String::new(), PropRole::Scenery, PropPath::along(Keyed::constant(Vec3::ZERO)));
        let (props, none) =
            ([Prop { name, role, set: Set::default(), bounds, path, bending: None, glows }], Balls::none());
        let (figures, view) =
            (WithProps::new(&none, &props, FrameRate::FILM), camera(Vec3::new(0.0, 0.9, 0.01), Vec3::ZERO, 0.05));
        let settings = RenderSettings { bounces: 0, ..raw(8, 256) };
        mean(
            &Renderer::new(Some(&set), &figures)
                .unwrap()
                .frame(&view, &even_sky(0.0), 0.0, FrameRate::FILM, &settings)
                .unwrap(),
        )
        .x
    };
    let slanted = 0.5f32.sqrt();
    for (cards, wanted) in [(&[][..], 1.0 + slanted), (&[Vec3::Y * 3.0], 1.0 + slanted), (&[Vec3::Y], slanted)] {
        assert!((lit(cards) / wanted - 1.0).abs() < 0.03, "{cards:?}: {}", lit(cards));
    }
}
