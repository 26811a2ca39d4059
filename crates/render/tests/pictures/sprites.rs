//! Sprites: their order, their matting, their blur, and their light and shadows.

use walla_base::Random;

use super::*;
use walla_render::{Brushwork, Holdouts, Outline, Pass, Sheet, Sprite, Sprites, Watch};

/// An opaque disc, 0.75 of its radius wide, that only glows.
fn disc(position: Vec3, radius: f32, glow: Vec3) -> Sprite {
    Sprite { position, radius, glow, opacity: 1.0, cell: 1, ..Sprite::default() }
}

fn shoot(set: Option<&Set>, balls: &Balls, (outline, held): (Outline, &[Sprite]), shooting: &Shooting) -> Picture {
    let sprites = Some(Sprites { sheets: &[Sheet::from(outline)], held, ..Sprites::default() });
    Renderer::new(set, balls).unwrap().shoot(&Shooting { sprites, ..*shooting }).unwrap().remove(0)
}

const HIGH: Vec3 = Vec3::new(0.0, 90.0, 0.0);

fn level(width: f32) -> Camera {
    camera(HIGH + Vec3::Z * 100.0, HIGH, width)
}

#[test]
fn the_nearer_covers_the_further_in_whatever_order_they_come() {
    let (view, lighting, settings) = (level(4.0), even_sky(0.0).into(), raw(32, 1));
    let (near, far) = (Sprite { opacity: 0.25, ..disc(HIGH + Vec3::Z, 2.0, Vec3::X) }, disc(HIGH, 2.0, Vec3::Y));
    for held in [[near, far], [far, near]] {
        let picture = shoot(
            None,
            &Balls::none(),
            (Outline::Shapes, &held),
            &Shooting::new(&view, &lighting, (0.0, FrameRate::FILM), &settings),
        );
        assert!(pixel(&picture, 16, 16).abs_diff_eq(Vec3::new(1.0, 0.75, 0.0), 0.02), "{}", pixel(&picture, 16, 16));
    }
}

#[test]
fn one_behind_a_blurred_edge_shows_by_just_as_much_as_the_traced_edge_leaves() {
    let balls = Balls { velocity: Vec3::X * 60.0, ..Balls::new(glowing(Vec3::X), [HIGH]) };
    let (view, lighting, settings) = (level(4.0), even_sky(0.0).into(), raw(32, 64));
    let (shooting, behind) =
        (Shooting::new(&view, &lighting, (0.0, FrameRate::FILM), &settings), HIGH - Vec3::Z * 30.0);
    let traced = Renderer::new(None, &balls).unwrap().shoot(&shooting).unwrap().remove(0);
    let holdouts = Holdouts { figures: vec![0], ..Holdouts::default() };
    for holdouts in [None, Some((&holdouts, None))] {
        let laid = shoot(
            None,
            &balls,
            (Outline::Shapes, &[disc(behind, 8.0, Vec3::Y * 0.01)]),
            &Shooting { holdouts, ..shooting },
        );
        let partly = laid.pixels.iter().filter(|own| (0.002..0.008).contains(&own.y)).count();
        assert!(
            partly > 100
                && laid.pixels.iter().zip(&traced.pixels).all(|(a, b)| (a.y - 0.01 * (1.0 - b.x)).abs() < 2e-4),
            "{partly}"
        );
    }
}

#[test]
fn blur_and_distance_spread_a_sprites_light_and_keep_its_sum() {
    let (view, lighting, settings) = (level(6.4), even_sky(0.0).into(), raw(64, 1));
    let shooting = Shooting::new(&view, &lighting, (0.0, FrameRate::FILM), &settings);
    for (radius, travel) in [(1.0, 0.0), (0.3, 6.0), (0.02, 0.0), (0.02, 4.0)] {
        let sprite = Sprite { travel: Vec3::new(0.8, 0.6, 0.0) * travel, ..disc(HIGH + 0.013, radius, Vec3::ONE) };
        let picture = shoot(None, &Balls::none(), (Outline::Glow, &[sprite]), &shooting);
        let (sum, wanted) = (mean(&picture).x * 6.4 * 6.4, PI * radius * radius / 3.0);
        assert!((sum / wanted - 1.0).abs() < 0.15, "{radius} {travel}: {sum} for {wanted}");
        assert_eq!(pixel(&picture, 38, 27).x > 0.0, travel > 0.0 || radius > 0.9);
    }
}

#[test]
fn a_layer_of_smoke_shadows_the_ground_and_itself_by_its_optical_depth() {
    // So many sprites of this area on each square metre give an optical depth of 1.
    let (radius, opacity) = (0.3, 0.2);
    let count = (64.0 / (0.64 * radius * radius * opacity)) as u64;
    let place =
        |key: Random| Vec3::new(key.between(-4.0, 4.0), key.with(1).between(5.0, 9.0), key.with(2).between(-4.0, 4.0));
    let held: Vec<_> = (0..count)
        .map(|at| Sprite {
            position: place(Random::new(at)),
            radius,
            opacity,
            color: Vec3::splat(0.1),
            shadow: 1.0,
            ..Sprite::default()
        })
        .collect();
    let lighting = Daylight { to_sun: Vec3::Y, sun: Vec3::splat(PI), ..even_sky(0.0) }.into();
    let watch = Watch {
        passes: vec![Pass::Lights, Pass::Effects],
        groups: walla_render::STANDING_GROUPS.map(String::from).into(),
        ..Watch::default()
    };
    let (set, settings) = (floor(chalk()), RenderSettings { bounces: 0, ..raw(32, 4) });
    let seen = |view: Camera| {
        shoot(
            Some(&set),
            &Balls::none(),
            (Outline::Puff, &held),
            &Shooting { watch: Some(&watch), ..Shooting::new(&view, &lighting, (0.0, FrameRate::FILM), &settings) },
        )
    };
    let under = mean(&seen(camera(Vec3::Y * 4.0, Vec3::ZERO, 4.0))).x;
    // A fifth of the light is scattered on, as through a fifth of the depth.
    let through = 0.8 * (-1.0f32).exp() + 0.2 * (-0.2f32).exp();
    assert!((under / through - 1.0).abs() < 0.05, "{under}");
    let side = seen(camera(Vec3::new(0.0, 7.0, 900.0), Vec3::Y * 7.0, 4.0));
    let layers = side.layers.as_ref().unwrap();
    let row = |y: usize| layers.effects[32 * y..][..32].iter().sum::<glam::Vec4>();
    assert!((0.5..0.7).contains(&((row(28).x / row(28).w) / (row(3).x / row(3).w))), "{} {}", row(28), row(3));
    assert!((0..1024).all(|at| layers.groups[0][at].abs_diff_eq(side.pixels[at], 1e-5)
        && layers.effect_groups[0][at].abs_diff_eq(layers.effects[at].truncate(), 1e-5)));
}

#[test]
fn strokes_go_with_the_surface_that_they_are_on() {
    // In two frames it goes ten pixels to the right.
    let ball = Balls { velocity: Vec3::X * 3.0, ..Balls::new(glowing(Vec3::splat(0.5)), [HIGH]) };
    let (view, lighting, settings) =
        (level(2.4), even_sky(0.0).into(), RenderSettings { shutter: 0.0, detail: 0.0, ..raw(96, 16) });
    let brushwork = Brushwork { size: 0.06, fine_size: 0.06, variation: 0.6, amount: 1.0 };
    let [first, later] = [0.0, 2.0].map(|frame| {
        let sprites = Some(Sprites { brushwork: Some(&brushwork), ..Sprites::default() });
        Renderer::new(None, &ball)
            .unwrap()
            .shoot(&Shooting { sprites, ..Shooting::new(&view, &lighting, (frame, FrameRate::FILM), &settings) })
            .unwrap()
            .remove(0)
    });
    let apart = |step: u32| {
        (0..1600)
            .map(|at| {
                (pixel(&first, 28 + at % 40, 28 + at / 40) - pixel(&later, 28 + at % 40 + step, 28 + at / 40)).x.abs()
            })
            .sum::<f32>()
            / 1600.0
    };
    assert!(apart(0) > 0.03 && apart(10) < 0.25 * apart(0), "{} {}", apart(10), apart(0));
}

#[test]
fn a_spark_shows_over_holdouts_though_it_covers_nothing() {
    let (view, lighting, settings) = (level(4.0), even_sky(0.0).into(), raw(32, 1));
    let (holdouts, spark) = (Holdouts::default(), Sprite { opacity: 0.0, ..disc(HIGH, 1.0, Vec3::splat(3.0)) });
    let shooting = Shooting {
        holdouts: Some((&holdouts, None)),
        ..Shooting::new(&view, &lighting, (0.0, FrameRate::FILM), &settings)
    };
    let shown = shoot(None, &Balls::none(), (Outline::Glow, &[spark]), &shooting).to_display();
    assert!(shown[3 * (32 * 16 + 16)] > 200 && shown[0] == 0);
}
