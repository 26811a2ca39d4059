//! Copies beside the same meshes in a set, and cards beside copies.

use glam::{Affine3A, Quat};
use walla_base::{FrameRange, Keyed, Random};
use walla_scene::{Weather, Wind};

use super::*;
use walla_render::{Forest, Instance, Sway};

/// A cloud of leaves, off to one side.
fn bush() -> Set {
    let point = |key: Random| Vec3::from([0, 1, 2].map(|axis| key.with(axis).between(-1.0, 1.0)));
    let leaf = |key: Random| {
        card(
            point(key) * Vec3::new(0.9, 1.0, 0.5) + Vec3::new(0.3, 1.2, 0.0),
            point(key.with(5)) * 0.12,
            point(key.with(6)) * 0.12,
            0,
        )
    };
    Set::new((0..500).map(Random::new).map(leaf).collect(), vec![Material::plain("leaves", Vec3::new(0.1, 0.4, 0.05))])
}

#[test]
fn copies_look_as_their_meshes_would_and_cards_nearly_so() {
    let copy = |at: u64| Instance {
        position: Vec3::new((at % 5) as f32 * 3.5 - 7.0, 0.0, (at / 5) as f32 * 3.5 - 7.0),
        turn: Quat::from_rotation_y(at as f32),
        scale: Random::new(at).between(0.7, 1.3),
        tint: Vec3::ONE,
    };
    let (copies, mut whole) = (Vec::from_iter((0..25).map(copy)), floor(grey(0.4)));
    for own in &copies {
        let (mut set, turn) = (bush(), own.turn);
        set.meshes.iter_mut().for_each(|mesh| {
            mesh.transform(&Affine3A::from_scale_rotation_translation(Vec3::splat(own.scale), turn, own.position))
        });
        whole.add(set);
    }
    let (none, lighting, settings) =
        (Balls::none(), Daylight::default().into(), RenderSettings { bounces: 1, ..raw(48, 16) });
    for height in [3.0, 60.0] {
        let view = camera(Vec3::new(10.0, height, 60.0), Vec3::Y, 20.0);
        let wanted = styled((Some(&whole), &none), Styling::default(), (&view, &lighting), &settings);
        let [meshes, cards, bare] = [(0.0, 25), (60.0, 25), (0.0, 0)].map(|(cards, count)| {
            let forests = [Forest { set: bush(), copies: copies[..count].into(), cards, sway: None }];
            styled(
                (Some(&floor(grey(0.4))), &none),
                Styling { forests: &forests, ..Styling::default() },
                (&view, &lighting),
                &settings,
            )
        });
        let [meshes, cards, bare] = [meshes, cards, bare].map(|own| difference(&own, &wanted));
        assert!(meshes < 0.02 * bare && (meshes..0.2 * bare).contains(&cards), "{height}: {meshes} {cards} {bare}");
    }
}

#[test]
fn copies_lean_down_the_wind_by_their_sway_and_come_round_in_a_loop() {
    let sway = |speed: f32| {
        let (velocity, none) = (Keyed::constant(Vec3::Z * speed), Keyed::constant(0.0));
        let winds = vec![Wind { velocity, gusts: none.clone(), turbulence: none, size: 10.0, within: None }];
        let calm = Weather::calm(walla_base::FrameRate::FILM, FrameRange { first: 1, last: 96 });
        Sway {
            weather: Weather { winds, is_looped: true, ..calm },
            lean: 0.2,
            height: 0.5,
            clings: false,
            trampling: Default::default(),
        }
    };
    let copy = Instance { position: Vec3::X, turn: Quat::from_rotation_y(1.0), scale: 1.0, tint: Vec3::ONE };
    let up = |speed: f32, frame: i32| sway(speed).at(frame.into()).turn(&copy) * Vec3::Y;
    let mean = (1..=96).map(|frame| up(5.0, frame)).sum::<Vec3>().normalize();
    assert!((mean.z.asin() - 0.2).abs() < 0.005 && mean.x.abs() < 0.005, "{mean}");
    assert!(up(5.0, 1).distance(up(5.0, 97)) < 1e-4 && up(5.0, 1).distance(up(5.0, 5)) > 0.01);
    assert!(up(0.0, 7).distance(Vec3::Y) < 1e-6 && up(80.0, 7).y > 0.8);
}
