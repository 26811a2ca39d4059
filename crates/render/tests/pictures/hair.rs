//! Hair: its fibre, and coats on balls.

use super::*;
use walla_render::{Groom, GroomLevel, Growth, WithProps};
use walla_scene::{Prop, PropPath, PropRole};

fn fur() -> Groom {
    Groom { hairs: 40_000, spacing: 0.12, length: 0.4, width: 0.002, lift: 1.1, ..Groom::usual("grey", Growth::Out) }
}

/// A furry ball, black against a white sky, from so many metres of picture across.
fn outline(figures: &dyn Figures, groom: Groom, images: &[Texture], (width, detail): (f32, f32)) -> Picture {
    let grooms = [Groom { color: Some(Vec3::ZERO), ..groom }];
    let (view, settings) = (
        camera(Vec3::new(0.0, 100.0, 40.0), Vec3::Y * 100.0, width),
        RenderSettings { bounces: 0, detail, ..raw(48, 8) },
    );
    let lighting = Daylight { horizon: Vec3::ONE, ..even_sky(1.0) }.into();
    let below = Set::new(vec![card(Vec3::Y * -1e5, Vec3::X, Vec3::Z, 0)], vec![grey(1.0)]);
    styled(
        (Some(&below), figures),
        Styling { grooms: &grooms, images, ..Styling::default() },
        (&view, &lighting),
        &settings,
    )
}

fn ball() -> Balls {
    Balls::new(glowing(Vec3::ZERO), [Vec3::Y * 100.0])
}

/// The radius of a black disc that would darken the columns of a picture of some width as much.
fn radius(picture: &Picture, width: f32) -> f32 {
    width * ((1.0 - mean(picture).x) / PI).sqrt()
}

#[test]
fn white_hair_vanishes_in_a_white_furnace() {
    for growth in [Growth::Out, Growth::Along, Growth::Feathers] {
        let grooms = [Groom { growth: growth.clone(), variation: 0.0, self_shadow: 1.0, hairs: 10_000, ..fur() }];
        let (ball, view) = (Balls::new(chalk(), [Vec3::Y * 1.5]), camera(Vec3::new(0.0, 5.0, 6.0), Vec3::Y * 1.5, 2.0));
        let (styling, settings) =
            (Styling { grooms: &grooms, ..Styling::default() }, RenderSettings { bounces: 128, ..raw(24, 32) });
        let picture = styled((Some(&floor(chalk())), &ball), styling, (&view, &even_sky(1.0).into()), &settings);
        assert!(
            picture.stats.hairs[0] > 100 && mean(&picture).abs_diff_eq(Vec3::ONE, 0.015),
            "{growth:?}: {}",
            mean(&picture)
        );
    }
}

#[test]
fn thinned_hair_is_fewer_and_covers_as_much() {
    let [all, thinned] = [0.0, 0.25].map(|detail| outline(&ball(), fur(), &[], (3.2, detail)));
    assert!(all.stats.hairs[0].abs_diff(40_000) < 400 && thinned.stats.hairs[0] < 4000, "{:?}", thinned.stats);
    assert!(radius(&all, 3.2) > 1.15 && (radius(&thinned, 3.2) - radius(&all, 3.2)).abs() < 0.03);
    assert_eq!(outline(&ball(), fur(), &[], (60.0, 0.25)).stats.hairs[0], 0);
}

#[test]
fn maps_water_and_each_level_of_preview_change_the_coat() {
    let images = [texture(1, &[[128; 4]]), texture(1, &[[0; 4]])];
    let height = |groom: Groom| {
        radius(&outline(&ball(), groom, &images, (3.2, 0.1)), 3.2)
            - radius(&outline(&ball(), Groom { material: "none".into(), ..fur() }, &[], (3.2, 0.1)), 3.2)
    };
    let (full, half) = (height(fur()), height(Groom { length_map: Some(ImageId(0)), ..fur() }));
    assert!((0.35..0.6).contains(&(half / full)), "{half} of {full}");
    assert!(height(Groom { density_map: Some(ImageId(1)), ..fur() }).abs() < 1e-3);
    assert!(height(Groom { wet: Keyed::constant(1.0), ..fur() }) < 0.65 * full);
    let strands = [GroomLevel::Guides, GroomLevel::Tubes, GroomLevel::Clumps]
        .map(|show| outline(&ball(), Groom { show, ..fur() }, &[], (3.2, 0.1)).stats.hairs[0]);
    assert!(
        strands[0].abs_diff((4.0 * PI / 0.0144) as u64) < 9 && strands[1..] == [strands[0], 7 * strands[0]],
        "{strands:?}"
    );
}

#[test]
fn fur_lies_flat_under_a_belt_wherever_that_is() {
    // An upright band that sees the camera edge on, and so hides nothing itself.
    let (band, balls) = (card(Vec3::ZERO, Vec3::Y * 0.7, Vec3::Z * 0.7, 0), ball());
    let darkness = |side: f32| {
        let (set, path) = (
            Set::new(vec![band.clone()], vec![Material::plain("belt", Vec3::ZERO)]),
            PropPath::along(Keyed::constant(Vec3::new(side * 1.02, 100.0, 0.0))),
        );
        let props = [Prop {
            name: "belt".into(),
            role: PropRole::Scenery,
            bounds: set.bounds(),
            set,
            path,
            bending: None,
            glows: Vec::new(),
        }];
        let groom =
            Groom { pressed_by: (Vec::new(), walla_render::Chosen { set: false, figures: vec![1..2; 1] }), ..fur() };
        let picture = outline(&WithProps::new(&balls, &props, FrameRate::FILM), groom, &[], (3.2, 0.1));
        [6, 41].map(|x| 1.0 - (21..27).map(|y| pixel(&picture, x, y).x).sum::<f32>() / 6.0)
    };
    let (left, right) = (darkness(-1.0), darkness(1.0));
    assert!(left[0] < 0.4 * left[1] && right[1] < 0.4 * right[0], "{left:?} {right:?}");
}

#[test]
fn drawn_guides_follow_the_surface_that_they_are_bound_to() {
    let groom = Groom {
        growth: Growth::Curves(vec![vec![Vec3::X, Vec3::X * 1.3]]),
        spacing: 0.05,
        show: GroomLevel::Guides,
        ..fur()
    };
    let reach = |stretch: f32| {
        let (balls, grooms) = (Balls { stretch, ..ball() }, [groom.clone()]);
        let (view, lighting) = (camera(Vec3::new(0.0, 100.0, 400.0), Vec3::Y * 100.0, 4.8), even_sky(1.0).into());
        let settings = RenderSettings { shutter: 0.0, ..raw(48, 4) };
        let renderer = Renderer::styled(None, &balls, Styling { grooms: &grooms, ..Styling::default() }).unwrap();
        let picture =
            renderer.shoot(&Shooting::new(&view, &lighting, (24.0, FrameRate::FILM), &settings)).unwrap().remove(0);
        (0..48).rfind(|&x| pixel(&picture, x, 23).min_element() < 0.7).unwrap()
    };
    assert_eq!(reach(0.4) - reach(0.0), 4);
    assert!(reach(0.0) > 36);
}
