//! Light beside closed forms: furnaces, the sun and flames.

use walla_scene::{Glow, Lamp, Prop, PropPath, PropRole};

use super::*;
use walla_render::WithProps;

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
