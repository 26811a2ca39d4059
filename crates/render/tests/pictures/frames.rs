//! Whole frames: repeatability, laziness, blur, materials, the denoiser, and bad input.

use walla_base::{Random, simd};

use super::*;

/// A hundred moving balls of many colours, and a camera that sees them near and far.
fn field(offset: Vec3) -> (Balls, Camera) {
    let place = |index: u32| offset + Vec3::new((index % 10) as f32 * 3.0 - 13.5, 1.0, (index / 10) as f32 * -5.0);
    let mut balls = Balls::new(grey(0.5), (0..100).map(place));
    balls.colors =
        (0..100).map(|index| Vec3::from([0, 1, 2].map(|n| Random::new(index).with(n).unit() * 0.8))).collect();
    (balls.velocity, balls.stretch) = (Vec3::X * 2.0, 3.0);
    (balls, camera(offset + Vec3::new(0.0, 6.0, 8.0), offset + Vec3::NEG_Z * 6.0, 14.0))
}

#[test]
fn pixels_depend_on_neither_threads_nor_the_geometry_budget() {
    let (balls, view) = field(Vec3::ZERO);
    for denoise in [false, true] {
        let on = |threads: usize, geometry_budget: usize| {
            let settings = RenderSettings { size: [75, 41], denoise, geometry_budget, ..raw(0, 3) };
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| render(None, &balls, &view, &Daylight::default(), &settings))
        };
        let roomy = on(1, usize::MAX);
        let tenth = roomy.stats.peak_geometry_bytes / 10;
        let tight = on(1, tenth);
        assert!(tight.stats.deformations > roomy.stats.deformations);
        // A thread holds the pose that it is tracing whatever the budget, and the nearest ball's is nearly a tenth.
        assert!(tight.stats.peak_geometry_bytes <= 2 * tenth, "{:?} {tenth}", tight.stats);
        for other in [tight, on(8, usize::MAX), on(8, tenth), on(2, 0)] {
            assert!(other.pixels == roomy.pixels);
        }
    }
}

#[test]
fn every_simd_level_makes_the_same_picture_to_within_rounding() {
    let ((balls, view), settings) = (field(Vec3::ZERO), RenderSettings { denoise: true, ..raw(40, 4) });
    let (mut renderer, light) = (Renderer::new(None, &balls).unwrap(), Daylight::default());
    let widest = render(None, &balls, &view, &light, &settings);
    for (name, level) in simd::levels() {
        renderer.level = level;
        assert!(
            difference(&renderer.frame(&view, &light, 0.0, FrameRate::FILM, &settings).unwrap(), &widest) < 2e-3,
            "{name}"
        );
    }
}

#[test]
fn a_scene_far_from_the_origin_looks_the_same() {
    let [near, far] = [Vec3::ZERO, Vec3::new(40_000.0, 0.0, -30_000.0)].map(|offset| {
        let (balls, view) = field(offset);
        let set = Set::new(vec![card(offset, Vec3::X * 60.0, Vec3::NEG_Z * 60.0, 0)], vec![grey(0.3)]);
        render(Some(&set), &balls, &view, &Daylight::default(), &raw(48, 16))
    });
    assert!(difference(&near, &far) < 5e-3, "{}", difference(&near, &far));
}

#[test]
fn only_agents_that_rays_reach_are_deformed_and_far_ones_coarsely() {
    let places = [Vec3::new(-2.0, 1.0, -5.0), Vec3::new(9.0, 1.0, -200.0), Vec3::new(0.0, 1.0, 9000.0)];
    let (balls, view) = (Balls::new(grey(0.5), places), camera(Vec3::Y, Vec3::new(0.0, 1.0, -1.0), 1.0));
    let levels = |detail: f32| {
        let stats = render(None, &balls, &view, &Daylight::default(), &RenderSettings { detail, ..raw(64, 4) }).stats;
        assert_eq!((stats.agents, stats.agents_deformed), (3, 2));
        let asked = std::mem::take(&mut *balls.asked.lock().unwrap());
        [0, 1, 2].map(|agent| asked.iter().filter(|it| it.0 == agent).map(|it| it.1).min())
    };
    assert_eq!(levels(0.25), [Some(0), Some(2), None]);
    assert_eq!(levels(0.0), [Some(0), Some(0), None]);
}

#[test]
fn a_grade_sets_or_shifts_the_level_of_only_its_agents() {
    let (balls, view) = field(Vec3::ZERO);
    let levels = |grades: Vec<_>| {
        let mut renderer = Renderer::new(None, &balls).unwrap();
        renderer.grade(grades);
        let settings = RenderSettings { bounces: 0, ..raw(64, 1) };
        renderer.frame(&view, &Daylight::default(), 0.0, FrameRate::FILM, &settings).unwrap();
        std::collections::BTreeSet::from_iter(std::mem::take(&mut *balls.asked.lock().unwrap()))
    };
    let (plain, graded) = (levels(Vec::new()), levels(vec![(0..50, Grade::Bias(9.0)), (44..45, Grade::Level(0))]));
    assert!(plain.contains(&(4, 0)) && !plain.contains(&(44, 0)) && graded.contains(&(44, 0)), "{plain:?}");
    let is_as_told = |&(agent, level): &(usize, usize)| match agent {
        44 => level == 0,
        0..50 => level == 2,
        _ => level > 0,
    };
    assert!(graded.iter().all(is_as_told) && graded.contains(&(54, 1)), "{graded:?}");
}

#[test]
fn adaptive_sampling_leaves_its_noisiest_pixels_cleaner_than_as_many_even_samples_do() {
    let (balls, view) = (field(Vec3::ZERO).0, camera(Vec3::new(0.0, 3.0, 25.0), Vec3::Y * 2.0, 30.0));
    let with = |samples: u32, noise: f32, seed: u64| {
        render(None, &balls, &view, &Daylight::default(), &RenderSettings { noise, seed, ..raw(96, samples) })
    };
    let (converged, adaptive) = (with(1024, 0.0, 9), with(256, 0.004, 0));
    let each = (adaptive.stats.camera_rays / (96 * 96)) as u32;
    let errors = [&adaptive, &with(each, 0.0, 0)].map(|own| {
        let shown = |light: &Vec3| (light.element_sum() / 3.0 + 0.01).sqrt();
        let mut all: Vec<_> =
            own.pixels.iter().zip(&converged.pixels).map(|(a, b)| (shown(a) - shown(b)).abs()).collect();
        all.sort_by(f32::total_cmp);
        all[all.len() * 99 / 100]
    });
    assert!((20..128).contains(&each) && errors[0] < 0.9 * errors[1], "{each} {errors:?}");
    assert!((mean(&adaptive) / mean(&converged)).abs_diff_eq(Vec3::ONE, 0.004));
}

#[test]
fn travel_deformation_and_the_camera_each_blur_by_the_shutter() {
    // Each moves the ball's right edge from x = 0.5 to 1.5 while the shutter is open, which leaves an even ramp.
    let (centre, eye) = (Vec3::Y * 50.0, Vec3::new(0.0, 50.0, 400.0));
    for (velocity, stretch, pan) in [(48.0, 0.0, 0.0), (0.0, 48.0, 0.0), (0.0, 0.0, 2.0)] {
        let balls = Balls { velocity: Vec3::X * velocity, stretch, ..Balls::new(glowing(Vec3::ONE), [centre]) };
        let moving =
            |at: Vec3| Keyed::new((-2..=2).map(|n| (n.into(), at + Vec3::X * pan * n as f32)).collect()).unwrap();
        let view = Camera::level(moving(eye), moving(centre), camera(eye, centre, 4.1).focal_length);
        let [blurred, sharp] = [0.5, 0.0]
            .map(|shutter| render(None, &balls, &view, &even_sky(0.0), &RenderSettings { shutter, ..raw(41, 64) }));
        for (x, ramp, step) in [(23, 1.0, 1.0), (27, 0.8, 1.0), (33, 0.2, 0.0), (37, 0.0, 0.0)] {
            assert!((pixel(&blurred, x, 20).x - ramp).abs() < 0.05, "{velocity} {stretch} {pan}, pixel {x}");
            assert!((pixel(&sharp, x, 20).x - step).abs() < 0.01);
        }
    }
}

#[test]
fn textures_are_upright_linear_tinted_and_cut_away() {
    let image = texture(2, &[[255, 0, 0, 255], [0, 188, 0, 255], [255; 4], [255, 255, 255, 0]]);
    let cutout =
        Material { color_texture: Some(image), alpha_cutoff: Some(0.5), metallic: 1.0, roughness: 0.0, ..grey(1.0) };
    let mut front = card(Vec3::Y * 50.0, Vec3::X, Vec3::NEG_Z, 0);
    front.colors = vec![Vec3::new(0.5, 1.0, 1.0); 4];
    let meshes = vec![front, card(Vec3::Y * 49.0, Vec3::X * 2.0, Vec3::NEG_Z * 2.0, 1)];
    let set = Set::new(meshes, vec![cutout, glowing(Vec3::Z * 3.0)]);
    let picture =
        render(Some(&set), &Balls::none(), &camera(Vec3::Y * 90.0, Vec3::Y * 50.0, 2.0), &even_sky(1.0), &raw(32, 16));
    for (x, y, wanted) in
        [(4, 4, [0.5, 0.0, 0.0]), (27, 4, [0.0, 0.5, 0.0]), (4, 27, [0.5, 1.0, 1.0]), (27, 27, [0.0, 0.0, 3.0])]
    {
        assert!(pixel(&picture, x, y).abs_diff_eq(wanted.into(), 0.02), "{x} {y}: {}", pixel(&picture, x, y));
    }
}

#[test]
fn an_agents_colour_replaces_its_materials_and_exposure_scales_it() {
    let mirror = Material { metallic: 1.0, roughness: 0.0, ..grey(0.1) };
    let balls = Balls { colors: vec![Vec3::new(0.8, 0.4, 0.2)], ..Balls::new(mirror, [Vec3::Y]) };
    let (view, settings) = (camera(Vec3::Y * 9.0, Vec3::Y, 0.1), RenderSettings { exposure: 1.0, ..raw(4, 16) });
    assert!(mean(&render(None, &balls, &view, &even_sky(1.0), &settings)).abs_diff_eq(balls.colors[0] * 2.0, 0.01));
}

#[test]
fn the_denoiser_halves_the_error_and_keeps_the_brightness() {
    let ((balls, view), light) = (field(Vec3::ZERO), Daylight::default());
    let converged = render(None, &balls, &view, &light, &RenderSettings { seed: 1, ..raw(128, 128) });
    let [noisy, clean] =
        [false, true].map(|denoise| render(None, &balls, &view, &light, &RenderSettings { denoise, ..raw(128, 4) }));
    let (before, after) = (difference(&noisy, &converged), difference(&clean, &converged));
    assert!(after < 0.5 * before, "{before} to {after}");
    assert!((mean(&clean) / mean(&converged)).abs_diff_eq(Vec3::ONE, 0.01));
}

#[test]
fn the_denoiser_smooths_a_wide_shadow_edge_and_leaves_a_sharp_one() {
    // A roof shades the floor where x < 0, and an overhead sun gives the edge a width of a fiftieth of its height.
    let errors = |height: f32| {
        let cards = [(Vec3::ZERO, 50.0), (Vec3::new(-20.0, height, 0.0), 20.0)];
        let meshes = cards.map(|(middle, half)| card(middle, Vec3::X * half, Vec3::NEG_Z * half, 0)).into();
        let (set, view) = (Set::new(meshes, vec![grey(0.5)]), camera(Vec3::new(1.0, 2.0, 0.0), Vec3::ZERO, 1.0));
        let light = Daylight { to_sun: Vec3::Y, sun: Vec3::ONE, sun_angle: 0.02, ..even_sky(0.0) };
        let with = |samples, denoise| {
            render(
                Some(&set),
                &Balls::none(),
                &view,
                &light,
                &RenderSettings { bounces: 0, denoise, ..raw(48, samples) },
            )
        };
        let converged = with(512, false);
        [false, true].map(|denoise| difference(&with(16, denoise), &converged))
    };
    let ([wide_before, wide_after], [sharp_before, sharp_after]) = (errors(30.0), errors(0.05));
    assert!(wide_after < 0.5 * wide_before, "{wide_before} to {wide_after}");
    assert!(sharp_after < 1.05 * sharp_before, "{sharp_before} to {sharp_after}");
}

#[test]
fn what_stands_still_is_the_same_on_every_frame() {
    let (balls, view) = field(Vec3::ZERO);
    let balls = Balls { velocity: Vec3::ZERO, stretch: 0.0, ..balls };
    let (renderer, settings) = (Renderer::new(None, &balls).unwrap(), RenderSettings { denoise: true, ..raw(32, 2) });
    let [a, b] =
        [1.0, 2.0].map(|frame| renderer.frame(&view, &Daylight::default(), frame, FrameRate::FILM, &settings).unwrap());
    assert!(a.pixels == b.pixels);
}

#[test]
fn odd_scenes_give_finite_pixels() {
    let mut sliver = card(Vec3::ZERO, Vec3::X, Vec3::X, 7);
    sliver.normals.clear();
    let bare =
        Mesh { normals: vec![Vec3::ZERO; 4], pieces: Vec::new(), ..card(Vec3::ZERO, Vec3::X * 9.0, Vec3::Y * 9.0, 0) };
    let set = Set::new(vec![sliver, Mesh::default(), bare], Vec::new());
    let mut balls = Balls::new(grey(0.0), [Vec3::Y; 40]);
    balls.levels[2] = Mesh::default();
    for (set, size) in [(&set, [1, 1]), (&set, [33, 17]), (&Set::default(), [1, 40])] {
        let settings = RenderSettings { size, denoise: true, ..raw(0, 1) };
        let light = Daylight { to_sun: Vec3::Z, ..Daylight::default() };
        let picture = render(Some(set), &balls, &camera(Vec3::new(0.0, 1.0, 8.0), Vec3::Y, 8.0), &light, &settings);
        assert!(picture.pixels.iter().all(|color| color.is_finite() && color.min_element() > 0.0), "{size:?}");
    }
}

#[test]
fn bad_input_is_an_error_that_names_its_cause() {
    let cause = |balls: &Balls, light: Daylight, settings: RenderSettings| {
        let view = camera(Vec3::ONE * 4.0, Vec3::Y, 4.0);
        let made = Renderer::new(None, balls).and_then(|it| it.frame(&view, &light, 0.0, FrameRate::FILM, &settings));
        made.unwrap_err().diagnostics()[0].cause.clone()
    };
    let (ball, day) = (|| Balls::new(grey(0.5), [Vec3::Y]), Daylight::default());
    assert!(cause(&ball(), day, raw(0, 1)).contains("size"));
    assert!(cause(&ball(), day, raw(20_000, 1)).contains("limit"));
    assert!(cause(&ball(), day, raw(8, 0)).contains("samples"));
    assert!(cause(&ball(), day, RenderSettings { shutter: f32::NAN, ..raw(8, 1) }).contains("shutter"));
    assert!(cause(&ball(), Daylight { sun: Vec3::NAN, ..day }, raw(8, 1)).contains("light"));
    assert!(cause(&Balls { stretch: f32::NAN, ..ball() }, day, raw(8, 1)).contains("agent number 0"));
    let mut broken = texture(1, &[[0; 4]]);
    Arc::make_mut(&mut broken.encoded).truncate(30);
    let textured = Balls::new(Material { color_texture: Some(broken), ..grey(0.5) }, []);
    assert!(cause(&textured, day, raw(8, 1)).contains("texture \"test\""));
}

#[test]
fn a_draft_keeps_the_shape_and_never_grows() {
    let draft = |size| RenderSettings { size, ..raw(0, 64) }.draft();
    assert_eq!(
        [[1920, 1080], [1080, 1920], [320, 200]].map(|size| draft(size).size),
        [[640, 360], [360, 640], [320, 200]]
    );
    assert!(draft([8, 8]).denoise && draft([8, 8]).samples < 8);
}
