//! Lights, the sky's image, haze, the lens and bounce light, beside closed forms.

use super::*;
use walla_render::{Bounce, Chosen, Focus, Haze, Light, LightForm, Link};

fn light(position: Vec3, form: LightForm, strength: f32) -> Light {
    Light { position, aim: Vec3::NEG_Y, form, light: Vec3::splat(strength), group: 0, casts_shadows: true, link: None }
}

fn night(lights: Vec<Light>) -> Lighting {
    Lighting { lights, ..even_sky(0.0).into() }
}

/// The irradiance at a point of a floor.
fn falling_on(set: &Set, balls: &Balls, lighting: &Lighting, point: Vec3, bounces: u32) -> f32 {
    let (view, settings) = (camera(point + Vec3::Y * 0.3, point, 0.01), RenderSettings { bounces, ..raw(8, 256) });
    PI * mean(&styled((Some(set), balls), Styling::default(), (&view, lighting), &settings)).x
}

/// The form factor of a square of some half side, seen from one unit under its middle.
fn square_seen(half: f32) -> f32 {
    let slant = half / half.hypot(1.0);
    4.0 / PI * slant * slant.atan()
}

#[test]
fn each_kind_of_light_gives_its_irradiance() {
    let (set, none, spot) = (floor(chalk()), Balls::none(), LightForm::Spot(0.05, [0.95, 0.9]));
    let cases = [
        (LightForm::Point(0.0), 0.0, 1.0),
        (LightForm::Point(0.5), 1.0, 0.5f32.powf(1.5)),
        (spot, 0.2, 1.04f32.powf(-1.5)),
        (spot, 0.6, 0.0),
        (LightForm::Area(Vec2::splat(2.0)), 0.0, PI * square_seen(1.0) / 4.0),
    ];
    for (form, aside, wanted) in cases {
        let found = falling_on(&set, &none, &night(vec![light(Vec3::Y, form, 1.0)]), Vec3::X * aside, 1);
        assert!((found - wanted).abs() <= 0.025 * wanted, "{form:?}: {found} for {wanted}");
    }
}

#[test]
fn a_mesh_that_glows_gives_its_irradiance_with_and_without_bounces() {
    let mut set = floor(chalk());
    set.add(Set::new(vec![card(Vec3::Y, Vec3::X * 0.5, Vec3::Z * 0.5, 0)], vec![glowing(Vec3::ONE)]));
    for bounces in [0, 1] {
        let found = falling_on(&set, &Balls::none(), &night(Vec::new()), Vec3::ZERO, bounces);
        assert!((found / (PI * square_seen(0.5)) - 1.0).abs() < 0.02, "{bounces}: {found}");
    }
}

#[test]
fn a_mirror_shows_an_area_lights_radiance_once() {
    let (mirror, view) =
        (floor(Material { roughness: 0.1, metallic: 1.0, ..grey(1.0) }), camera(Vec3::Y, Vec3::ZERO, 0.01));
    for (form, area) in [(LightForm::Area(Vec2::splat(2.0)), 4.0), (LightForm::Point(1.0), PI)] {
        let lighting = night(vec![light(Vec3::Y * 3.0, form, area)]);
        let found = mean(&styled((Some(&mirror), &Balls::none()), Styling::default(), (&view, &lighting), &raw(8, 64)));
        assert!((found.x - 1.0).abs() < 0.02, "{form:?}: {found}");
    }
}

#[test]
fn hundreds_of_lights_add_up_though_each_path_draws_one() {
    let spots = (0..700).map(|at| Vec3::new((at % 28) as f32 - 9.3, 1.0 + (at % 3) as f32, (at / 28) as f32 - 12.1));
    let wanted: f32 = spots.clone().map(|at| at.y / at.length().powi(3)).sum();
    let lighting = night(spots.map(|at| light(at, LightForm::Point(0.02), 1.0)).collect());
    let found = falling_on(&floor(chalk()), &Balls::none(), &lighting, Vec3::ZERO, 0);
    assert!((found / wanted - 1.0).abs() < 0.025, "{found} for {wanted}");
}

#[test]
fn a_light_shines_only_on_what_it_is_linked_to_and_may_cast_no_shadow() {
    let (set, ball, plain) =
        (floor(chalk()), Balls::new(chalk(), [Vec3::Y * 2.0]), light(Vec3::Y * 5.0, LightForm::Point(0.0), 25.0));
    let lit = |light: Light| {
        [Vec3::ZERO, Vec3::Y * 3.0].map(|at| falling_on(&set, &ball, &night(vec![light.clone()]), at, 0) > 0.5)
    };
    let linked = |link: Link| Light { link: Some(Arc::new(link)), casts_shadows: false, ..plain.clone() };
    let first = Chosen { set: false, figures: vec![0..1; 1] };
    assert_eq!(lit(plain.clone()), [false, true]);
    assert_eq!(lit(linked(Link::default())), [true, true]);
    assert_eq!(lit(linked(Link { only: Some(first.clone()), ..Link::default() })), [false, true]);
    assert_eq!(lit(linked(Link { only: None, except: first })), [true, false]);
}

#[test]
fn the_skys_image_gives_its_irradiance_with_little_noise() {
    let (images, lighting) = ([sky_image()], Lighting { dome: (3.0, 1.0), ..even_sky(0.0).into() });
    // The red of each texel over the horizon, times its share of the floor's view.
    let radiance = |at: usize| {
        let red = if at == 5 * 32 + 9 { 255.0 } else { 20.0 + (at / 32) as f32 };
        let [top, bottom] = [0, 1].map(|edge| ((at / 32 + edge) as f32 * PI / 16.0).sin().powi(2));
        3.0 * walla_geom::linear_from_srgb(red / 255.0) * (bottom - top) / 32.0
    };
    let (styling, view) =
        (Styling { images: &images, sky: Some(ImageId(0)), ..Styling::default() }, camera(Vec3::Y, Vec3::ZERO, 0.1));
    let picture = styled((Some(&floor(chalk())), &Balls::none()), styling, (&view, &lighting), &raw(16, 32));
    // Look-ups blend between rows, which costs that share this much.
    let wanted = (0..32 * 8).map(radiance).sum::<f32>() * (PI / 16.0).sin() / (PI / 16.0);
    assert!((mean(&picture).x / wanted - 1.0).abs() < 0.02, "{} for {wanted}", mean(&picture));
    // Bounces alone would find the patch with one path in a hundred, and be 50% off.
    let noise = picture.pixels.iter().map(|color| (color.x / wanted - 1.0).powi(2) / 256.0).sum::<f32>().sqrt();
    assert!(noise < 0.1, "{noise}");
}

#[test]
fn haze_takes_and_adds_what_its_integrals_say() {
    let haze = Haze { density: 0.05, floor: 0.0, height: 20.0, color: Vec3::ONE, forward: 0.5, has_shafts: true };
    let (from, to, lamp) = (Vec3::Y, Vec3::new(0.0, 9.0, -20.0), Vec3::new(1.0, 4.0, -8.0));
    let (way, length, steps) = ((to - from).normalize(), from.distance(to), 4000);
    let (mut depth, mut glow) = (0.0, 0.0);
    for point in (0..steps).map(|at| from.lerp(to, (at as f32 + 0.5) / steps as f32)) {
        let (density, (to_lamp, away)) = (0.05 * (-point.y / 20.0).exp(), (lamp - point).normalize_and_length());
        let phase = 0.75 / (4.0 * PI * (1.25 - way.dot(to_lamp)).powf(1.5));
        depth += density * length / steps as f32;
        glow += 20.0 * phase * density * (-depth - density * away).exp() / (away * away) * length / steps as f32;
    }
    let wall = Set::new(
        vec![card(to, Vec3::X * 0.1, Vec3::Y * 0.1, 0), card(Vec3::ZERO, Vec3::X * 0.01, Vec3::Z * 0.01, 1)],
        vec![glowing(Vec3::X), grey(0.0)],
    );
    let lighting = Lighting { haze: Some(haze), ..night(vec![light(lamp, LightForm::Point(0.0), 20.0)]) };
    for denoise in [false, true] {
        let settings = RenderSettings { bounces: 0, denoise, ..raw(16, 64) };
        let found = mean(&styled(
            (Some(&wall), &Balls::none()),
            Styling::default(),
            (&camera(from, to, 0.02), &lighting),
            &settings,
        ));
        assert!(
            ((found.x - found.y) / (-depth).exp() - 1.0).abs() < 0.01 && (found.y / glow - 1.0).abs() < 0.03,
            "{found} for {glow}"
        );
    }
}

#[test]
fn a_point_out_of_focus_is_a_disc_of_the_lenses_width() {
    let set = Set::new(vec![card(Vec3::ZERO, Vec3::X * 0.002, Vec3::Y * 0.002, 0)], vec![glowing(Vec3::ONE)]);
    let (view, lighting, settings, none) =
        (camera(Vec3::Z * 2.0, Vec3::ZERO, 0.128), night(Vec::new()), raw(64, 256), Balls::none());
    let spread = |distance: f32| {
        let shooting = Shooting {
            focus: Some(Focus { distance, f_stop: 8.0 }),
            ..Shooting::new(&view, &lighting, (0.0, FrameRate::FILM), &settings)
        };
        let picture = Renderer::new(Some(&set), &none).unwrap().shoot(&shooting).unwrap().remove(0);
        let squared = |(at, color): (usize, &Vec3)| color.x * ((at % 64) as f32 - 31.5).powi(2);
        picture.pixels.iter().take(64 * 64).enumerate().map(squared).sum::<f32>() / (mean(&picture).x * 4096.0)
    };
    // Focused at half the distance, the disc is as wide as the lens, which is 562.5 mm over 8. A pixel is 2 mm.
    let radius = 2.0 * (spread(1.0) - spread(2.0)).sqrt();
    assert!((radius / (562.5 / 8.0 / 4.0) - 1.0).abs() < 0.04, "{radius}");
}

/// A closed room with a red floor, and a lamp in it.
fn room() -> (Set, Lighting, Camera) {
    let sides = [0, 1, 2].map(|axis| [0, 1, 2].map(|step| Vec3::AXES[(axis + step) % 3] * 2.0));
    let walls = sides.iter().flat_map(|&[out, right, up]| {
        [1.0, -1.0].map(|side| card(out * side, right, up, u32::from(out.y * side < 0.0)))
    });
    let set = Set::new(walls.collect(), vec![grey(0.7), Material::plain("red", Vec3::new(0.7, 0.1, 0.1))]);
    let view = Camera {
        position: Keyed::new(vec![(0.0, Vec3::Z), (10.0, Vec3::X)]).unwrap(),
        ..camera(Vec3::Z, Vec3::NEG_Z, 4.0)
    };
    (set, night(vec![light(Vec3::new(0.5, 1.0, 0.5), LightForm::Point(0.1), 3.0)]), view)
}

#[test]
fn cached_light_is_the_path_tracers_and_does_not_depend_on_the_frames_before() {
    let ((set, plain, view), none, settings) = (room(), Balls::none(), RenderSettings { bounces: 6, ..raw(24, 32) });
    let cached = Lighting { bounce: Bounce { cached: Some([0.0, 10.0]), ..Bounce::default() }, ..plain.clone() };
    let shoot = |renderer: &Renderer, lighting, frame| {
        renderer.shoot(&Shooting::new(&view, lighting, (frame, FrameRate::FILM), &settings)).unwrap().remove(0)
    };
    let [renderer, fresh] = [0; 2].map(|_| Renderer::new(Some(&set), &none).unwrap());
    let [truth, first, later] =
        [(&plain, 0.0), (&cached, 0.0), (&cached, 5.0)].map(|(lighting, frame)| shoot(&renderer, lighting, frame));
    assert!((mean(&first) / mean(&truth)).abs_diff_eq(Vec3::ONE, 0.025), "{} for {}", mean(&first), mean(&truth));
    assert!(first.pixels != truth.pixels && later.pixels == shoot(&fresh, &cached, 5.0).pixels);
}

#[test]
fn the_dials_and_a_stand_in_change_only_light_that_has_bounced() {
    let ((set, plain, view), none) = (room(), Balls::none());
    let seen = |bounce: Bounce, stand_in, bounces| {
        let (styling, lighting) = (Styling { stand_in, ..Styling::default() }, Lighting { bounce, ..plain.clone() });
        mean(&styled((Some(&set), &none), styling, (&view, &lighting), &RenderSettings { bounces, ..raw(16, 64) }))
    };
    let (usual, direct) = (Bounce::default(), seen(Bounce::default(), None, 0));
    let (bounced, tint) = (seen(usual, None, 3) - direct, Vec3::new(0.5, 2.0, 0.0));
    assert!((seen(Bounce { tint, ..usual }, None, 3) - direct).abs_diff_eq(bounced * tint, 0.03 * bounced.x));
    let pale = (seen(Bounce { saturation: 0.0, ..usual }, None, 3) - direct) / direct;
    assert!((pale.x / pale.y - 1.0).abs() < 0.1 && bounced.x / direct.x > 1.25 * bounced.y / direct.y, "{pale}");
    // One that stands proud of the set on every side gives the same, and a black one gives nothing.
    let mut smaller = set.clone();
    smaller.meshes.iter_mut().flat_map(|mesh| &mut mesh.positions).for_each(|point| *point *= 0.99);
    assert!(((seen(usual, Some((&smaller, 0.03)), 3) - direct) / bounced).abs_diff_eq(Vec3::ONE, 0.07));
    let black = Set { materials: vec![glowing(Vec3::ZERO); 2], ..smaller.clone() };
    assert!((seen(usual, Some((&black, 0.03)), 3) - direct).x < 0.05 * bounced.x);
}
