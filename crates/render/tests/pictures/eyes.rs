//! The cornea.

use super::*;
use walla_render::Surfacing;

/// A ball that looks along +Z, with a black pupil.
fn eyeball(name: &str, pupil: f32) -> Balls {
    let mut balls = Balls::new(Material { name: name.into(), ..chalk() }, [Vec3::Y * 3.0]);
    let mut mesh = sphere(96);
    mesh.colors =
        mesh.positions.iter().map(|at| Vec3::splat(f32::from(at.z < 0.0 || at.truncate().length() > pupil))).collect();
    balls.levels[0] = mesh;
    balls
}

fn seen(balls: &Balls, from: Vec3, surfaces: &[Surfacing], samples: u32) -> Picture {
    let (view, lighting) = (camera(Vec3::Y * 3.0 + from * 50.0, Vec3::new(0.0, 3.0, 0.9), 1.28), even_sky(1.0).into());
    let (settings, watch) = (RenderSettings { detail: 0.0, bounces: 16, ..raw(64, samples) }, Default::default());
    let shooting =
        Shooting { watch: Some(&watch), ..Shooting::new(&view, &lighting, (0.0, FrameRate::FILM), &settings) };
    let renderer = Renderer::styled(Some(&floor(chalk())), balls, Styling { surfaces, ..Styling::default() }).unwrap();
    renderer.shoot(&shooting).unwrap().remove(0)
}

#[test]
fn the_cornea_magnifies_the_pupil_as_a_lens_of_its_curve_does() {
    let area =
        |picture: Picture| picture.layers.unwrap().albedo.iter().map(|color| f32::from(color.x < 0.52)).sum::<f32>();
    let off = [Surfacing { pattern: "eyes".into(), is_eye: Some(false), ..Surfacing::default() }];
    let [plain, turned_off, through] = [("ball", &[][..]), ("eyes", &off), ("eyes", &[])]
        .map(|(name, own)| area(seen(&eyeball(name, 0.2), Vec3::Z, own, 8)));
    // For a depth h behind a surface of radius r and index n, it is 1 / (1 - h (n - 1) / (n r)).
    let wanted = (1.0f32 - 0.66 * 0.376 / (1.376 * 1.33)).recip();
    assert!(plain == turned_off && ((through / plain).sqrt() / wanted - 1.0).abs() < 0.03, "{through} for {plain}");
}

#[test]
fn a_white_eye_all_but_vanishes_in_a_white_furnace() {
    for from in [Vec3::Z, Vec3::new(0.6, 0.0, 0.8)] {
        let found = mean(&seen(&eyeball("eyes", 0.0), from, &[], 16));
        assert!(found.abs_diff_eq(Vec3::ONE, 0.02), "{found}");
    }
}
