//! Passes and eyes. tests/outside has OpenEXR read their files.

use super::*;
use walla_render::{Light, LightForm, Pass, SecondEye, Seen, Stereo, Watch};

fn watch(passes: &[Pass]) -> Watch {
    Watch {
        passes: passes.into(),
        groups: ["sun", "sky", "glow", "flames", "key"].map(String::from).into(),
        ao_reach: 0.5,
        packed: None,
    }
}

fn shoot(set: Option<&Set>, balls: &Balls, shooting: &Shooting) -> Vec<Picture> {
    Renderer::new(set, balls).unwrap().shoot(shooting).unwrap()
}

#[test]
fn each_light_group_is_the_picture_by_its_light_alone() {
    let balls = Balls::new(Material { emission: Vec3::X * 0.3, ..grey(0.6) }, [Vec3::Y]);
    let key = Light {
        position: Vec3::new(-2.0, 3.0, 1.0),
        aim: Vec3::NEG_Y,
        form: LightForm::Point(0.2),
        light: Vec3::Y * 9.0,
        group: 4,
        casts_shadows: true,
        link: None,
    };
    let (view, watch, all) = (
        camera(Vec3::new(0.0, 4.0, 6.0), Vec3::Y, 5.0),
        watch(&[Pass::Lights]),
        Lighting { lights: vec![key], ..Daylight::default().into() },
    );
    for denoise in [false, true] {
        let settings = RenderSettings { denoise, exposure: 1.0, ..raw(32, 16) };
        let plain = Shooting::new(&view, &all, (0.0, FrameRate::FILM), &settings);
        let picture = shoot(None, &balls, &Shooting { watch: Some(&watch), ..plain }).remove(0);
        let groups = &picture.layers.as_ref().unwrap().groups;
        assert_eq!(picture.pixels, shoot(None, &balls, &plain)[0].pixels);
        assert!(
            picture.pixels.iter().enumerate().all(|(at, own)| groups
                .iter()
                .map(|group| group[at])
                .sum::<Vec3>()
                .abs_diff_eq(*own, 1e-5))
        );
        let dark = Lighting { daylight: even_sky(0.0), ..all.clone() };
        let pixels = groups[2].iter().zip(&groups[4]).map(|(glow, key)| glow + key).collect();
        let alone = shoot(None, &balls, &Shooting { lighting: &dark, ..plain }).remove(0);
        assert!(difference(&Picture { pixels, ..Picture::default() }, &alone) < if denoise { 0.03 } else { 1e-4 });
    }
}

#[test]
fn a_fast_ball_has_its_depth_its_motion_and_no_occlusion_from_where_it_was() {
    let balls = Balls { velocity: Vec3::new(24.0, 12.0, 0.0), ..Balls::new(grey(0.5), [Vec3::Y * 50.0]) };
    let (view, lighting) = (camera(Vec3::new(0.0, 50.0, 100.0), Vec3::Y * 50.0, 3.3), Daylight::default().into());
    let watch = watch(&[Pass::Z, Pass::Motion, Pass::Ao, Pass::Cryptomatte]);
    for shutter in [0.0, 0.5] {
        let settings = RenderSettings { shutter, ..raw(33, 16) };
        let shooting =
            Shooting { watch: Some(&watch), ..Shooting::new(&view, &lighting, (0.0, FrameRate::FILM), &settings) };
        let (layers, middle) = (shoot(None, &balls, &shooting).remove(0).layers.unwrap(), 16 * 33 + 16);
        assert!(
            (layers.depth[middle] - 99.0).abs() < 0.05
                && layers.position[middle].abs_diff_eq(Vec3::new(0.0, 50.0, 1.0), 0.05)
        );
        assert!(layers.motion[middle].abs_diff_eq(Vec2::new(10.0, 5.0) / 0.99, 0.05), "{}", layers.motion[middle]);
        assert!(layers.ao.iter().all(|open| *open > 0.98));
        assert_eq!([0, middle as u32].map(|at| layers.seen_at(at)), [None, Some(Seen::Figure(0))]);
    }
}

#[test]
fn the_left_eye_is_the_mono_frame_and_the_right_has_the_parallax_of_its_depths() {
    let balls = Balls::new(glowing(Vec3::ONE), [Vec3::new(0.0, 52.5, -15.0), Vec3::new(0.0, 45.0, -40.0)]);
    let (view, lighting, settings) =
        (camera(Vec3::Y * 50.0, Vec3::new(0.0, 50.0, -20.0), 10.0), even_sky(0.0).into(), raw(96, 16));
    let mono = Shooting::new(&view, &lighting, (0.0, FrameRate::FILM), &settings);
    let middle = |picture: &Picture, half: usize| {
        let own = || picture.pixels[half * 48 * 96..][..48 * 96].iter().enumerate();
        own().map(|(at, color)| color.x * (at % 96) as f32).sum::<f32>() / own().map(|(_, color)| color.x).sum::<f32>()
    };
    for (is_centred, second_eye) in [(false, SecondEye::Traced), (true, SecondEye::Traced), (false, SecondEye::Warped)]
    {
        let stereo = Stereo {
            interocular: 1.0,
            convergence: 20.0,
            is_centred,
            second_eye,
            depth_of_field: 1.0,
            shared_highlights: 0.0,
        };
        let eyes = shoot(None, &balls, &Shooting { stereo: Some(stereo), ..mono });
        assert_eq!(eyes[0].pixels == shoot(None, &balls, &mono)[0].pixels, !is_centred);
        for (half, depth) in [15.0, 40.0].into_iter().enumerate() {
            let (found, wanted) = (middle(&eyes[1], half) - middle(&eyes[0], half), 192.0 * (1.0 / 20.0 - 1.0 / depth));
            assert!((found - wanted).abs() < 0.5, "{second_eye:?} {depth}: {found} for {wanted}");
        }
        assert_eq!(eyes[1].stats.camera_rays * 4 < eyes[0].stats.camera_rays, second_eye == SecondEye::Warped);
    }
}

#[test]
fn shared_highlights_lie_on_the_same_part_of_a_surface_in_both_eyes() {
    let (set, view) = (floor(Material { roughness: 0.3, ..grey(0.0) }), camera(Vec3::Y * 4.0, Vec3::ZERO, 4.0));
    let (lighting, settings) = (Daylight { to_sun: Vec3::Y, ..Daylight::default() }.into(), raw(32, 16));
    let rivalry = |shared_highlights| {
        // The floor is on the screen, so a pixel is the same point of it in both.
        let stereo = Stereo {
            interocular: 0.5,
            convergence: 4.0,
            is_centred: true,
            second_eye: SecondEye::Traced,
            depth_of_field: 1.0,
            shared_highlights,
        };
        let eyes = shoot(
            Some(&set),
            &Balls::none(),
            &Shooting { stereo: Some(stereo), ..Shooting::new(&view, &lighting, (0.0, FrameRate::FILM), &settings) },
        );
        difference(&eyes[0], &eyes[1])
    };
    assert!(rivalry(1.0) < 0.02 * rivalry(0.0));
}
