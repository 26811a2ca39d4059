//! Plates, holdouts and the shutter's delay.

use super::*;
use walla_render::{Holdouts, Plate, Shooting};

#[test]
fn a_holdout_hides_what_is_behind_it_and_shows_the_plate_with_its_shadow() {
    let path = tempfile::Builder::new().suffix(".png").tempfile().unwrap();
    image::RgbImage::from_pixel(20, 20, [200, 100, 50].into()).save(path.path()).unwrap();
    // From above: a ball under a roof, a ball that is a holdout itself, and one in the open with its shadow to its right.
    let balls = Balls::new(grey(0.5), [-8.0, -3.0, 3.0].map(|x| Vec3::new(x, 4.0, 0.0)));
    let cards = vec![
        card(Vec3::ZERO, Vec3::X * 20.0, Vec3::Z * -20.0, 0),
        card(Vec3::new(-8.0, 6.0, 0.0), Vec3::X * 1.5, Vec3::Z * -1.5, 0),
    ];
    let (set, view) = (Set::new(cards, vec![grey(0.5)]), camera(Vec3::Y * 900.0, Vec3::ZERO, 20.5));
    let light = Daylight { to_sun: Vec3::new(-1.0, 1.0, 0.0), sun: Vec3::ONE, ..even_sky(0.0) };
    let (plate, holdouts) = (
        Plate::read(path.path()).unwrap(),
        Holdouts { set: true, ground: true, catch_shadows: true, figures: vec![1] },
    );
    let (renderer, settings) =
        (Renderer::new(Some(&set), &balls).unwrap(), RenderSettings { bounces: 0, ..raw(41, 4) });
    let lighting = light.into();
    let shooting = Shooting::new(&view, &lighting, (0.0, FrameRate::FILM), &settings);
    let picture =
        renderer.shoot(&Shooting { holdouts: Some((&holdouts, Some(&plate))), ..shooting }).unwrap().remove(0);
    let (shown, alpha) = (picture.to_display(), &picture.backing.as_ref().unwrap().alpha);
    let at = |x: f32| 20 * 41 + (20.0 + 2.0 * x) as usize;
    for x in [-8.0, -3.0, 1.0, 9.5] {
        assert_eq!((shown.as_chunks().0[at(x)], alpha[at(x)]), ([200, 100, 50], 0.0), "{x}");
    }
    assert!(alpha[at(3.0)] > 0.999 && shown[3 * at(7.0)] < 30 && alpha[at(7.0)] == 0.0);
}

#[test]
fn a_late_shutter_sees_what_a_later_frame_does() {
    let balls = Balls { velocity: Vec3::X * 48.0, ..Balls::new(glowing(Vec3::ONE), [Vec3::Y * 50.0]) };
    let view = Camera { shutter_delay: 0.5, ..camera(Vec3::new(0.0, 50.0, 400.0), Vec3::Y * 50.0, 4.1) };
    let picture = render(None, &balls, &view, &even_sky(0.0), &RenderSettings { shutter: 0.0, ..raw(41, 4) });
    assert_eq!([17, 23, 37].map(|x| pixel(&picture, x, 20).x.round()), [0.0, 1.0, 1.0]);
}
