//! The liquid, against closed forms.

use glam::{Vec2, Vec3};
use walla_base::{FrameRange, FrameRate, Keyed, Random};
use walla_fx::spill::{Bed, Flow, Guide, Leg, Liquid, Parcel, Solids, Source, Spill, Surface};
use walla_fx::{Carrier, Force};
use walla_geom::{Aabb, Material, Mesh, Path};
use walla_scene::{Prop, PropPath, PropRole, Set, Weather};

const SIZE: f32 = 0.03;

fn spill(source: Source) -> Spill {
    let (forces, guides, random) = (Vec::new(), Vec::new(), Random::new(1));
    Spill { source, size: SIZE, weight: 1.0, viscosity: 0.0, cohesion: 1.0, splash: 1.0, forces, guides, random }
}

fn block(min: [f32; 3], max: [f32; 3]) -> Spill {
    spill(Source::Block { bounds: Aabb { min: min.into(), max: max.into() }, frame: 0.0 })
}

fn pour(velocity: Vec3, flow: f32) -> Spill {
    spill(Source::Pour { position: Vec3::new(0.15, 0.6, 0.15), velocity, flow, during: [0.0, 24.0] })
}

/// A floor and four walls a metre high, of no thickness, from the origin to a corner.
fn tank(corner: Vec2) -> Set {
    let corners = [[0.0, 0.0], [0.0, corner.y], [corner.x, corner.y], [corner.x, 0.0]];
    let positions = [0.0, 1.0].into_iter().flat_map(|y| corners.map(|[x, z]| Vec3::new(x, y, z))).collect();
    let walls = (0..4).flat_map(|at| [[at, (at + 1) % 4, at + 4], [(at + 1) % 4, (at + 1) % 4 + 4, at + 4]]);
    let triangles = walls.chain([[0, 1, 2], [0, 2, 3]]).collect();
    Set::new(vec![Mesh { positions, triangles, ..Mesh::default() }], Vec::new())
}

fn run_among(spill: &Spill, solids: &Solids, frames: i32, legs: impl Fn(i32) -> Vec<Leg>) -> Vec<Parcel> {
    let weather = &Weather::calm(FrameRate::new(24.0).unwrap(), FrameRange { first: 0, last: frames });
    let (flow, mut parcels) = (Flow { spill, carrier: &Carrier::default().path, solids, weather }, Vec::new());
    (1..=frames).for_each(|frame| flow.advance(&mut parcels, frame, &legs(frame)));
    parcels
}

fn run(spill: &Spill, set: Option<&Set>, frames: i32) -> Vec<Parcel> {
    run_among(spill, &Solids::new(set, &[], if set.is_some() { -1.0 } else { 0.0 }), frames, |_| Vec::new())
}

fn surface(parcels: &[Parcel], set: Option<&Set>) -> Mesh {
    let liquid = Liquid { material: Material::plain("", Vec3::ONE), opacity: 0.0, foam: 1.0, spray: 1.0 };
    Surface::new((parcels, SIZE), &liquid, (&Bed::new(set, &[], 0.0), 0)).mesh
}

/// What a mesh encloses over y = 0, by the divergence theorem.
fn volume(mesh: &Mesh) -> f32 {
    let column = |[a, b, c]: [Vec3; 3]| (b - a).cross(c - a).y * (a.y.max(0.0) + b.y.max(0.0) + c.y.max(0.0)) / 6.0;
    mesh.corners().map(column).sum()
}

fn mean(parcels: &[Parcel], of: impl Fn(&Parcel) -> f32) -> f32 {
    parcels.iter().map(of).sum::<f32>() / parcels.len() as f32
}

#[track_caller]
fn assert_kept(what: &str, found: f32, wanted: f32) {
    println!("{what}: {:+.1}%", 100.0 * (found / wanted - 1.0));
    assert!((found / wanted - 1.0).abs() < 0.05, "{what}: {found} for {wanted}");
}

#[test]
fn a_spill_on_open_ground_keeps_its_volume_and_ends_as_a_flat_puddle() {
    let spill = block([0.0; 3], [0.45, 0.45, 0.45]);
    for frames in [2, 6, 12, 24, 72] {
        assert_kept(&format!("frame {frames}"), volume(&surface(&run(&spill, None, frames), None)), 0.45_f32.powi(3));
    }
    let puddle = surface(&run(&spill, None, 72), None);
    let area = |least: f32| -> f32 {
        let faces = puddle.corners().map(|[a, b, c]| (b - a).cross(c - a));
        faces.filter(|own| own.normalize().y > least).map(|own| own.y).sum()
    };
    assert!(puddle.bounds().max.y < SIZE && area(0.995) > 0.7 * area(0.0));
}

#[test]
fn a_pour_fills_a_tank_to_the_level_of_its_volume() {
    let (tank, wanted) = (tank(Vec2::new(0.5, 0.4)), 0.05 / 0.2);
    let parcels = run(&pour(Vec3::NEG_Y * 2.0, 0.05), Some(&tank), 96);
    assert_kept("twice the mean height", 2.0 * mean(&parcels, |own| own.position.y), wanted);
    let mesh = surface(&parcels, Some(&tank));
    let middle = Aabb { min: Vec3::new(0.1, 0.15, 0.1), max: Vec3::new(0.4, 1.0, 0.3) };
    let top: Vec<f32> = mesh.positions.iter().filter(|&&own| middle.contains(own)).map(|own| own.y).collect();
    assert_kept("the surface's level", top.iter().sum::<f32>() / top.len() as f32, wanted);
    assert_kept("the surface's volume", volume(&mesh), 0.05);
    let astray = mesh.positions.iter().filter(|own| own.y > 0.0 && !tank.bounds().contains(**own)).count();
    assert_eq!(astray, 0, "of {}", mesh.positions.len());
}

#[test]
fn deep_water_at_rest_stays_at_rest() {
    let parcels = run(&block([0.0; 3], [0.21, 0.75, 0.21]), Some(&tank(Vec2::splat(0.21))), 48);
    assert_kept("twice the mean height", 2.0 * mean(&parcels, |own| own.position.y), 0.75);
    let (speed, foam) = (mean(&parcels, |own| own.velocity.length()), mean(&parcels, |own| own.foam));
    assert!(speed < 0.03 && foam < 0.02, "{speed}, {foam}");
}

#[test]
fn a_jet_falls_along_a_parabola() {
    let parcels = run(&Spill { weight: 0.5, ..pour(Vec3::X * 3.0, 0.01) }, None, 10);
    let astray = |own: &Parcel| own.position.y - (0.6 - 0.25 * 9.81 * ((own.position.x - 0.15) / 3.0).powi(2));
    assert!(mean(&parcels, astray).abs() < 0.03 && mean(&parcels, |own| own.position.x) > 0.7);
}

#[test]
fn a_tank_on_the_move_takes_its_water_along() {
    let (set, keys) = (tank(Vec2::splat(0.3)), vec![(0.0, Vec3::Y * 0.5), (36.0, Vec3::new(2.0, 0.5, 0.0))]);
    let (bounds, path) = (set.bounds(), PropPath::along(Keyed::new(keys).unwrap()));
    let prop =
        Prop { name: String::new(), role: PropRole::Scenery, set, bounds, path, bending: None, glows: Vec::new() };
    let solids = Solids::new(None, &[prop], 0.0);
    let parcels = run_among(&block([0.0, 0.5, 0.0], [0.3, 0.7, 0.3]), &solids, 48, |_| Vec::new());
    let inside = Aabb { min: Vec3::new(2.0, 0.5, 0.0), max: Vec3::new(2.3, 1.5, 0.3) };
    assert!(parcels.iter().all(|own| inside.contains(own.position)));
}

#[test]
fn a_leg_throws_up_a_puddle_the_same_on_any_number_of_threads() {
    let shin = |frame: i32| [0.05, 0.5].map(|y| Vec3::new(-1.0 + 0.12 * frame as f32, y, 0.0));
    let leg = |frame: i32| vec![Leg { ends: [shin(frame - 1), shin(frame)], radius: 0.06 }];
    let (spill, solids) = (block([-0.5, 0.0, -0.5], [0.5, 0.03, 0.5]), Solids::new(None, &[], 0.0));
    let [alone, shared] = [1, 3].map(|threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let parcels = run_among(&spill, &solids, 12, leg);
            (surface(&parcels, None), parcels)
        })
    });
    assert!(alone == shared);
    let flying = |parcels: &[Parcel]| parcels.iter().filter(|own| own.position.y > 0.1).count();
    assert!(flying(&alone.1) > 10 && flying(&run(&spill, None, 12)) == 0, "{}", flying(&alone.1));
}

#[test]
fn cheats_lift_it_push_it_and_hold_it_back() {
    let plain = block([-0.1, 0.0, -0.1], [0.1, 0.2, 0.1]);
    let path = Path::through(&[Vec3::ZERO, Vec3::Y * 5.0]).unwrap();
    let lifted = run(&Spill { guides: vec![Guide { path, speed: 2.0, radius: 1.0 }], ..plain.clone() }, None, 24);
    assert!((mean(&lifted, |own| own.velocity.y) - 2.0).abs() < 0.05);
    let field =
        Force { position: Keyed::constant(Vec3::ZERO), radius: 50.0, pull: 0.0, swirl: 0.0, push: Vec3::Y + Vec3::X };
    let pushed = run(&Spill { forces: vec![field], weight: 0.0, ..block([0.0, 1.0, 0.0], [0.1, 1.1, 0.1]) }, None, 24);
    assert!((mean(&pushed, |own| own.velocity.x) - 1.0).abs() < 0.02);
    let spread = |viscosity| {
        mean(&run(&Spill { viscosity, ..plain.clone() }, None, 12), |own| own.position.with_y(0.0).length())
    };
    assert!(spread(1.0) < 0.6 * spread(0.0));
}
