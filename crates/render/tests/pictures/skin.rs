//! Light under the skin.

use super::*;
use walla_render::{Subsurface, Surfacing};

/// Points are 12 mm apart here, and a channel that reaches less far than that is blurred by them.
const REACH: Vec3 = Vec3::new(0.04, 0.028, 0.02);

fn skin(share: f32) -> [Surfacing; 1] {
    [Surfacing { pattern: "grey".into(), subsurface: Some(Subsurface { share, reach: REACH }), ..Surfacing::default() }]
}

/// One agent of some level cards, each at a height and facing up or down.
fn sheets(cards: &[(f32, f32)]) -> Balls {
    let mut mesh = Mesh::default();
    for own in cards.iter().map(|&(height, up)| card(Vec3::Y * height, Vec3::X, Vec3::NEG_Z * up, 0)) {
        mesh.triangles.extend(own.triangles.iter().map(|ids| ids.map(|id| id + mesh.positions.len() as u32)));
        mesh.positions.extend(own.positions);
        mesh.normals.extend(own.normals);
    }
    Balls { levels: [0; 3].map(|_| mesh.clone()), ..Balls::new(chalk(), [Vec3::Y * 2.0]) }.all_of_one_material()
}

impl Balls {
    fn all_of_one_material(mut self) -> Self {
        self.levels
            .iter_mut()
            .for_each(|own| own.pieces = vec![MeshPiece { triangles: 0..own.triangles.len() as u32, material: 0 }]);
        self
    }
}

fn noon(to_sun: Vec3) -> Lighting {
    Daylight { to_sun, sun: Vec3::splat(PI), sun_angle: 0.0, ..even_sky(0.0) }.into()
}

#[test]
fn light_falls_off_into_a_shadow_as_the_profile_says() {
    let roof = Set::new(
        vec![card(Vec3::new(2.0, 9.0, 0.0), Vec3::X * 2.0, Vec3::Z * 2.0, 0), card(Vec3::ZERO, Vec3::X, Vec3::Z, 0)],
        vec![glowing(Vec3::ZERO)],
    );
    let (view, settings) = (camera(Vec3::Y * 8.0, Vec3::Y * 2.0, 0.48), RenderSettings { bounces: 0, ..raw(96, 4) });
    let styling = Styling { surfaces: &skin(1.0), ..Styling::default() };
    let picture = styled((Some(&roof), &sheets(&[(0.0, 1.0)])), styling, (&view, &noon(Vec3::Y)), &settings);
    // Over a half plane, by angle: Burley's share beyond a distance r is (exp(-r / d) + 3 exp(-r / 3d)) / 4.
    let wanted = |depth: f32, d: f32| {
        let beyond = |at: u16| {
            Some(depth / (PI * ((f32::from(at) + 0.5) / 500.0 - 0.5)).cos())
                .map_or(0.0, |r| (-r / d).exp() + 3.0 * (-r / (3.0 * d)).exp())
        };
        (0..500).map(beyond).sum::<f32>() / 4000.0
    };
    for x in [52, 56, 64, 76, 92] {
        let (depth, found) = ((x as f32 - 47.5) * 0.005, (32..64).map(|y| pixel(&picture, x, y)).sum::<Vec3>() / 32.0);
        let wanted = REACH.map(|d| wanted(depth, d));
        assert!((found - wanted).abs().cmplt(wanted * 0.08 + 0.006).all(), "{depth}: {found} for {wanted}");
    }
}

#[test]
fn a_thin_thing_that_is_lit_from_behind_glows_red_and_a_thick_one_does_not() {
    let (view, settings) = (camera(Vec3::Y * 0.5, Vec3::Y * 2.0, 0.3), RenderSettings { bounces: 0, ..raw(32, 4) });
    let seen = |share: f32, thickness: f32| {
        let styling = Styling { surfaces: &skin(share), ..Styling::default() };
        mean(&styled((None, &sheets(&[(0.0, -1.0), (thickness, 1.0)])), styling, (&view, &noon(Vec3::Y)), &settings))
    };
    let thin = seen(1.0, 0.06);
    assert!(thin.x > 0.25 && thin.x > 1.1 * thin.y && thin.y > 1.1 * thin.z, "{thin}");
    assert!(seen(1.0, 0.9).x < 0.002 && seen(0.0, 0.06).x == 0.0);
}

#[test]
fn white_skin_vanishes_in_a_white_furnace() {
    // An image is drawn as a light is, so a good part of it goes under the skin.
    let images = [texture(2, &[[255; 4]; 2])];
    let styling = Styling { images: &images, sky: Some(ImageId(0)), surfaces: &skin(1.0), ..Styling::default() };
    let (ball, view) = (Balls::new(chalk(), [Vec3::Y * 1.2]), camera(Vec3::new(0.0, 4.0, 5.0), Vec3::Y * 1.2, 1.2));
    let picture = styled(
        (Some(&floor(chalk())), &ball),
        styling,
        (&view, &even_sky(0.0).into()),
        &RenderSettings { bounces: 32, ..raw(32, 32) },
    );
    assert!(mean(&picture).abs_diff_eq(Vec3::ONE, 0.015), "{}", mean(&picture));
}
