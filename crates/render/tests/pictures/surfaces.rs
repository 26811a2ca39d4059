//! Maps, layers, tiles, subdivision and paintings.

use walla_base::{Random, Spread};

use super::*;
use walla_render::{Layer, Mask, MattePainting, Surfacing};

fn change() -> Surfacing {
    Surfacing { pattern: "grey".into(), ..Surfacing::default() }
}

/// Four metres of a floor from above.
fn from_above(surfacing: Surfacing, images: &[Texture], lighting: Daylight) -> Picture {
    let (set, view) = (
        Set::new(vec![card(Vec3::ZERO, Vec3::X * 2.0, Vec3::NEG_Z * 2.0, 0)], vec![chalk()]),
        camera(Vec3::Y * 90.0, Vec3::ZERO, 4.0),
    );
    let styling = Styling { surfaces: &[surfacing], images, ..Styling::default() };
    styled(
        (Some(&set), &Balls::none()),
        styling,
        (&view, &lighting.into()),
        &RenderSettings { bounces: 0, ..raw(64, 8) },
    )
}

fn sun(to_sun: Vec3) -> Daylight {
    Daylight { to_sun, sun: Vec3::splat(PI), sun_angle: 0.0, ..even_sky(0.0) }
}

#[test]
fn a_normal_map_tilts_a_surface_along_u_and_v() {
    // The card's u is +X and its v is -Z. This normal is (0.6, 0.48, 0.64) in their terms.
    let (images, tilted) = ([texture(1, &[[204, 189, 209, 255]])], Vec3::new(0.6, 0.64, -0.48));
    for to_sun in [Vec3::Y, Vec3::new(0.6, 0.8, 0.0), Vec3::new(0.0, 0.8, -0.6), Vec3::new(0.0, 0.8, 0.6)] {
        let found = mean(&from_above(Surfacing { normal_map: Some(ImageId(0)), ..change() }, &images, sun(to_sun))).x;
        assert!((found - tilted.dot(to_sun)).abs() < 0.03, "{to_sun}: {found}");
    }
}

#[test]
fn a_displaced_step_casts_the_shadow_of_its_height() {
    let images = [texture(64, &Vec::from_iter((0..64).map(|at| [if at < 32 { 255 } else { 0 }; 4])))];
    let picture = from_above(
        Surfacing { displacement: Some((ImageId(0), 0.5)), ..change() },
        &images,
        sun(Vec3::new(-2.0, 1.0, 0.0)),
    );
    let dark = (0..64).filter(|&x| pixel(&picture, x, 32).x < 0.2).count();
    assert!((15..=17).contains(&dark), "{dark} pixels, and a metre is 16");
}

#[test]
fn shuffled_tiles_keep_their_colour_and_contrast_and_do_not_repeat() {
    let mut image = texture(8, &Vec::from_iter((0..64).map(|at| [120 + Random::new(at).index(100) as u8; 4])));
    image.wrap = [Wrap::Repeat; 2];
    let tiled = |hides| {
        from_above(
            Surfacing { texture: Some(ImageId(0)), tile: Some(2.0), hides_repeats: Some(hides), ..change() },
            std::slice::from_ref(&image),
            sun(Vec3::Y),
        )
    };
    let [plain, hidden] = [false, true].map(tiled);
    let apart = |picture: &Picture, step: u32| {
        (0..60 * 28)
            .map(|at| {
                (pixel(picture, 2 + at % 28, 2 + at / 28) - pixel(picture, 2 + at % 28 + step, 2 + at / 28)).x.abs()
            })
            .sum::<f32>()
    };
    assert!(apart(&plain, 32) < 0.1 * apart(&plain, 13) && apart(&hidden, 32) > 0.7 * apart(&hidden, 13));
    assert!(
        (mean(&hidden).x / mean(&plain).x - 1.0).abs() < 0.05
            && (apart(&hidden, 13) / apart(&plain, 13) - 1.0).abs() < 0.2
    );
}

#[test]
fn paint_dirt_and_water_lie_where_they_are_put() {
    let layer = |mask| Layer { mask, amount: Spread::exactly(1.0), tint: Vec3::ONE, roughness: None };
    let images = [texture(1, &[[255, 0, 0, 255], [0, 0, 255, 0]])];
    let painted = from_above(
        Surfacing {
            layers: vec![layer(Mask::Paint(ImageId(0), Some([Vec2::new(0.0, -2.0), Vec2::splat(2.0)])))],
            ..change()
        },
        &images,
        sun(Vec3::Y),
    );
    assert_eq!(
        [(48, 8), (48, 56), (16, 8)].map(|(x, y)| pixel(&painted, x, y).round()),
        [Vec3::X, Vec3::ONE, Vec3::ONE]
    );
    for (mask, covers) in [(Mask::Blotches(0.4), 0.15..0.5), (Mask::Spots(0.2), 0.005..0.12)] {
        let marked = from_above(
            Surfacing { layers: vec![Layer { tint: Vec3::ZERO, ..layer(mask) }], ..change() },
            &[],
            sun(Vec3::Y),
        );
        assert!(covers.contains(&(1.0 - mean(&marked).x)), "{mask:?}: {}", mean(&marked));
    }
    let wet =
        |to_sun: Vec3| mean(&from_above(Surfacing { wet: Some(Keyed::constant(1.0)), ..change() }, &[], sun(to_sun))).x;
    assert!((wet(Vec3::new(0.6, 0.8, 0.0)) / 0.8 - 0.58).abs() < 0.03 && wet(Vec3::Y) > 5.0);
}

#[test]
fn subdivision_brings_a_coarse_ball_nearer_to_a_sphere() {
    let mut ball = Balls::new(glowing(Vec3::ONE), [Vec3::Y * 50.0]);
    (ball.levels[0], ball.models[0].level_errors) = (sphere(5), vec![0.0, 0.2, 0.3]);
    let view = camera(Vec3::new(0.0, 50.0, 400.0), Vec3::Y * 50.0, 2.2);
    let short = |subdivide| {
        1.0 - mean(&render(None, &ball, &view, &even_sky(0.0), &RenderSettings { subdivide, bounces: 0, ..raw(96, 8) }))
            .x
            * 2.2
            * 2.2
            / PI
    };
    assert!(short(0) > 0.08 && short(2).abs() < 0.25 * short(0), "{} {}", short(0), short(2));
}

#[test]
fn a_matte_painting_stays_on_the_set_as_the_camera_moves_and_agents_stand_before_it() {
    let images = [texture(8, &[[[255, 0, 0, 255]; 4], [[0, 0, 255, 255]; 4]].concat())];
    let (set, ball) = (
        Set::new(vec![card(Vec3::Y * 9.0, Vec3::X * 9.0, Vec3::Y * 9.0, 0)], vec![chalk()]),
        Balls::new(glowing(Vec3::Y), [Vec3::new(0.0, 12.0, 2.0)]),
    );
    let from = |x: f32| camera(Vec3::new(x, 9.0, 400.0), Vec3::new(x, 9.0, 0.0), 8.0);
    let paintings =
        [MattePainting { image: ImageId(0), projector: (from(0.0).view(0.0), [1, 1]), beyond: 0.0, strength: 1.0 }];
    let seen = |x: f32| {
        styled(
            (Some(&set), &ball),
            Styling { images: &images, paintings: &paintings, ..Styling::default() },
            (&from(x), &even_sky(0.0).into()),
            &raw(32, 4),
        )
    };
    let at = |picture: &Picture, points: [(u32, u32); 3]| points.map(|(x, y)| pixel(picture, x, y).round());
    assert_eq!(at(&seen(0.0), [(10, 20), (22, 20), (16, 4)]), [Vec3::X, Vec3::Z, Vec3::Y]);
    assert_eq!(at(&seen(2.0), [(3, 20), (13, 20), (29, 20)]), [Vec3::X, Vec3::Z, Vec3::ZERO]);
}
