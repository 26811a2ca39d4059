//! The numerical parts, against closed forms.

use glam::{Quat, Vec3};
use walla_anim::Rigid;
use walla_base::Random;
use walla_base::linear::System;

use crate::body::PARTS;
use crate::filter::filter;
use crate::linear::plain_fit;

fn point(random: Random) -> Vec3 {
    Vec3::from([0, 1, 2].map(|axis| random.with(axis).between(-1.0, 1.0)))
}

#[test]
fn a_rigid_move_is_found_from_three_points_even_at_half_a_turn() {
    for (seed, angle) in [(1, 0.0), (2, 1.0), (3, std::f32::consts::PI)] {
        let random = Random::new(seed);
        let own = Rigid {
            rotation: Quat::from_axis_angle(point(random).normalize(), angle),
            translation: 9.0 * point(random.with(9)),
        };
        let from = [10, 11, 12, 13].map(|at| 0.1 * point(random.with(at)));
        let found = plain_fit(&from[..3], &from.map(|at| own.point(at))).unwrap();
        assert!(found.point(from[3]).distance(own.point(from[3])) < 1e-4, "{angle}");
        assert!(plain_fit(&from[..2], &from).is_none());
    }
}

#[test]
fn a_system_gives_back_the_vector_that_it_was_applied_to() {
    let rows: Vec<Vec<f64>> = (0..9)
        .map(|row| {
            (0..6).map(|at| f64::from(Random::new(row).with(at).unit() * f32::from((row + at) % 3 > 0))).collect()
        })
        .collect();
    let (mut system, wanted) = (System::new(6), [1.0, -2.0, 3.0, 0.0, 0.5, 7.0]);
    rows.iter().for_each(|row| system.add_square(row, 1.0));
    let applied =
        |at: usize| rows.iter().map(|row| row[at] * row.iter().zip(wanted).map(|(a, b)| a * b).sum::<f64>()).sum();
    let mut found = [0, 1, 2, 3, 4, 5].map(applied);
    system.factored().solve(&mut found);
    assert!(found.iter().zip(wanted).all(|(a, b)| (a - b).abs() < 1e-9), "{found:?}");
}

#[test]
fn a_joints_axes_are_the_slopes_of_its_rotation() {
    for part in [&PARTS[7], &PARTS[14]] {
        let angles = Vec3::new(-1.1, -0.8, 0.7);
        let (turn, axes) = part.turn(angles);
        assert!(part.angles(turn).abs_diff_eq(angles, 1e-4));
        for (step, axis) in Vec3::AXES.into_iter().zip(axes) {
            let [before, after] = [-0.01, 0.01].map(|by| part.turn(angles + step * by).0);
            assert!(((after * before.conjugate()).to_scaled_axis() / 0.02).abs_diff_eq(axis, 2e-3));
        }
    }
}

#[test]
fn the_filter_halves_noise_with_no_lag_and_keeps_a_bounce() {
    // A ball that lands at 4 m/s on frame 120, and comes straight back.
    let truth: Vec<_> =
        (0..240).map(|at| Vec3::new((at as f32 / 20.0).sin(), (at as f32 - 120.0).abs() / 30.0, 0.0)).collect();
    let noisy: Vec<_> = truth.iter().zip(0..).map(|(own, at)| own + 0.001 * point(Random::new(at))).collect();
    let mut clean = noisy.clone();
    filter(&mut clean, 15.0 / 120.0);
    let error = |all: &[Vec3]| all.iter().zip(&truth).map(|(a, b)| a.distance(*b)).sum::<f32>();
    assert!(error(&clean) < 0.62 * error(&noisy), "{} of {}", error(&clean), error(&noisy));
    assert!(clean[120].y < 0.002, "a plain bell would leave it {} cm up", 4.2);
}
