//! The solver against closed forms, and at the ends of its ranges.

use std::f32::consts::TAU;

use glam::{DAffine3, DQuat, DVec3, Vec3, Vec3A};
use walla_anim::{JointId, Rigid};
use walla_base::{FrameRange, FrameRate, Keyed, Place, Random};
use walla_crowd::{Collider, Hanging, Kind, Loose, LoosePlan, Magnet};
use walla_scene::{Weather, Wind};

use crate::pattern::Pattern;
use crate::rigging::bare;
use crate::solver::{Moment, Solver};

const FPS: f32 = 24.0;
const GRAVITY: f32 = Weather::GRAVITY;

fn calm() -> Weather {
    Weather::calm(FrameRate::FILM, FrameRange { first: 0, last: 999 })
}

fn thing(kind: Kind, chains: usize, nodes: Vec<Vec3>) -> Loose {
    let pattern = Pattern { chains, is_closed: kind == Kind::Skirt, depths: Vec::new(), nodes, weights: Vec::new() };
    bare((0, kind), &pattern, &pattern.nodes, 1)
}

/// A plan with nothing but gravity.
fn limp(kind: Kind) -> LoosePlan {
    let mut plan = LoosePlan::new(kind, Vec::new(), Place::default());
    [plan.dials.stiffness, plan.dials.damping, plan.dials.air] = [0.0; 3].map(Keyed::constant);
    plan
}

/// Its nodes in the wearer's space on each frame.
fn swung(
    loose: &Loose,
    plan: &LoosePlan,
    weather: &Weather,
    frames: u32,
    place: impl Fn(u32) -> DAffine3,
) -> Vec<Vec<Vec3A>> {
    let (mut hanging, joints, mut solver) = (Hanging::default(), [Rigid::IDENTITY], None::<Solver>);
    loose.aim(None, (&joints, &joints), &mut hanging);
    let at = |frame: u32| {
        let (air, mut strays) = (weather.at(frame.into()), Vec::new());
        let moment = Moment {
            frame: frame.into(),
            hanging: &hanging,
            world_from_wearer: place(frame),
            air: &air,
            has_floor: false,
        };
        solver.iter_mut().for_each(|solver| solver.advance(moment));
        solver
            .get_or_insert_with(|| Solver::new(loose, (&plan.dials, weather), Random::new(1), 1.0 / FPS, moment))
            .strays(&mut strays);
        strays.iter().zip(&hanging.goals).map(|(stray, goal)| stray + goal).collect()
    };
    (0..frames).map(at).collect()
}

/// Seconds from one swing of the last node to the next.
fn period(frames: &[Vec<Vec3A>]) -> f32 {
    let aside: Vec<f32> = frames.iter().map(|nodes| nodes[nodes.len() - 1].x).collect();
    let crossings = aside.windows(2).zip(0..).filter(|(pair, _)| pair[0] > 0.0 && pair[1] <= 0.0);
    let times: Vec<f32> = crossings.map(|(pair, at)| (at as f32 + pair[0] / (pair[0] - pair[1])) / FPS).collect();
    (times[times.len() - 1] - times[0]) / (times.len() - 1) as f32
}

fn assert_near(what: &str, found: f32, wanted: f32) {
    println!("{what}: {found} against {wanted}, {:.2}% off", 100.0 * (found / wanted - 1.0));
    assert!((found / wanted - 1.0).abs() < 0.02, "{what}: {found} against {wanted}");
}

#[test]
fn a_pendulum_has_the_period_of_its_length() {
    for length in [0.15, 0.6, 2.0] {
        let loose = thing(Kind::Hair, 1, vec![Vec3::ZERO, Vec3::new(0.1f32.sin(), -0.1f32.cos(), 0.0) * length]);
        let found = period(&swung(&loose, &limp(Kind::Hair), &calm(), 240, |_| DAffine3::IDENTITY));
        assert_near("pendulum", found, TAU * (length / GRAVITY).sqrt());
    }
}

#[test]
fn a_hanging_chain_swings_in_its_first_bessel_mode() {
    const LINKS: usize = 40;
    const FIRST_ZERO: f32 = 2.404_826;
    // Each node has the mass of one link, so the chain ends half a link beyond the last.
    let length = 1.0 + 0.5 / LINKS as f32;
    let node = |at: usize| {
        let down = at as f32 / LINKS as f32;
        Vec3::new(0.05 * libm::j0f(FIRST_ZERO * (1.0 - down / length).sqrt()), -down, 0.0)
    };
    let loose = thing(Kind::Hair, 1, (0..=LINKS).map(node).collect());
    let found = period(&swung(&loose, &limp(Kind::Hair), &calm(), 300, |_| DAffine3::IDENTITY));
    assert_near("hanging chain", found, 2.0 * TAU / FIRST_ZERO * (length / GRAVITY).sqrt());
}

#[test]
fn a_chain_that_is_pulled_by_its_end_hangs_in_a_catenary() {
    const LINKS: usize = 20;
    let (loose, mut plan) =
        (thing(Kind::Hair, 1, (0..=LINKS).map(|at| Vec3::X * at as f32 / LINKS as f32).collect()), limp(Kind::Hair));
    // A magnet that reaches only the last node holds that up.
    let [strength, radius] = [20.0, 0.05].map(Keyed::constant);
    let position = Keyed::new(vec![(0.0, Vec3::X), (100.0, Vec3::X * 0.85)]).unwrap();
    plan.dials.magnets = vec![Magnet { position, is_carried: false, strength, radius }];
    (plan.dials.damping, plan.dials.weight) = (Keyed::constant(0.6), Keyed::constant(0.1));
    let nodes = swung(&loose, &plan, &calm(), 500, |_| DAffine3::IDENTITY).swap_remove(499);
    // The closed form through the root and a node that is beyond the magnet's reach.
    let (free, links) = (&nodes[..=LINKS - 3], (LINKS - 3) as f32 / LINKS as f32);
    let (end, mut bounds) = (free[free.len() - 1], [0.01f32, 50.0]);
    for _ in 0..60 {
        let scale = bounds[0].midpoint(bounds[1]);
        bounds[usize::from(2.0 * scale * (0.5 * end.x / scale).sinh() < (links * links - end.y * end.y).sqrt())] =
            scale;
    }
    let (scale, lowest) = (bounds[0], 0.5 * end.x - bounds[0] * (end.y / links).atanh());
    let height = |x: f32| scale * (((x - lowest) / scale).cosh() - (lowest / scale).cosh());
    let middle = free[free.len() / 2];
    assert!(middle.y < -0.1, "{middle}");
    assert_near("catenary", middle.y, height(middle.x));
}

/// A skirt round a leg, a strand, a flag and a flame.
fn things() -> [Loose; 4] {
    let ring = |chains: usize, rows: usize, step: f32| {
        let node = |at: usize| {
            let (turn, row) = (TAU * (at % chains) as f32 / chains as f32, (at / chains) as f32);
            Vec3::new(turn.cos(), 0.0, turn.sin()) * (0.15 + 0.01 * row) + Vec3::Y * step * row
        };
        (0..chains * rows).map(node).collect()
    };
    let mut skirt = thing(Kind::Skirt, 12, ring(12, 7, -0.07));
    skirt.colliders = vec![Collider { joint: JointId(0), ends: [Vec3::ZERO, Vec3::NEG_Y], radii: [0.1, 0.06] }];
    skirt.clearances = vec![0.01; skirt.nodes.len()];
    let flag = (0..35).map(|at| Vec3::new(0.15 * (at / 5) as f32, 0.15 * (at % 5) as f32, 0.0)).collect();
    let strand = (0..12).map(|at| Vec3::new(0.01, -0.03, 0.0) * at as f32).collect();
    [skirt, thing(Kind::Hair, 1, strand), thing(Kind::Flag, 5, flag), thing(Kind::Flame, 4, ring(4, 6, 0.06))]
}

/// The most that any link of a chain is stretched, as a share of its length.
fn stretch(loose: &Loose, nodes: &[Vec3A]) -> f32 {
    let links = (loose.chains..nodes.len()).map(|at| (at, at - loose.chains));
    links
        .map(|(a, b)| nodes[a].distance(nodes[b]) / loose.nodes[a].rest.distance(loose.nodes[b].rest) - 1.0)
        .fold(0.0, f32::max)
}

#[test]
fn nothing_explodes_or_stretches_at_any_corner_of_the_ranges() {
    let shaken = |frame: u32| {
        let (turn, time) = (DQuat::from_rotation_z(f64::from(frame) * 0.3), f64::from(frame) / 24.0);
        DAffine3::from_rotation_translation(turn, DVec3::new((9.0 * time).sin(), (13.0 * time).cos(), 0.0) * 0.6)
    };
    for (loose, corner) in things().iter().flat_map(|loose| (0..256u32).map(move |corner| (loose, corner))) {
        let end = |bit: u32, low: f32, high: f32| Keyed::constant(if corner >> bit & 1 == 1 { high } else { low });
        let mut plan = limp(loose.kind);
        (plan.dials.stiffness, plan.dials.damping, plan.dials.air) =
            (end(0, 0.0, 1.0), end(1, 0.0, 1.0), end(2, 0.0, 1.0));
        (plan.dials.weight, plan.dials.style, plan.dials.flicker) =
            (end(3, -5.0, 5.0), end(4, 0.0, 1.0), end(4, 0.0, 1.0));
        let (position, radius) = (Keyed::constant(Vec3::splat(0.2)), Keyed::constant(2.0));
        plan.dials.magnets.push(Magnet { position, is_carried: true, strength: end(5, -20.0, 20.0), radius });
        let velocity = end(6, 0.0, 60.0).map(|speed| Vec3::Z * speed);
        let wind = Wind { velocity, gusts: end(6, 0.0, 1.0), turbulence: end(6, 0.0, 30.0), size: 0.5, within: None };
        let weather =
            Weather { winds: vec![wind], gravity: end(7, 0.0, 100.0).map(|pull| Vec3::NEG_Y * pull), ..calm() };
        for nodes in swung(loose, &plan, &weather, 30, shaken) {
            // Cloth is pushed out of a leg last of all, and gives for that.
            let most = if loose.colliders.is_empty() { 0.02 } else { 5.0 };
            assert!(nodes.iter().all(|node| node.length() < 1.5), "{:?} at {corner:08b}", loose.kind);
            assert!(stretch(loose, &nodes) < most, "{:?} at {corner:08b}: {}", loose.kind, stretch(loose, &nodes));
        }
    }
}

#[test]
fn what_is_teleported_hangs_on_as_it_was() {
    let elsewhere = DAffine3::from_rotation_translation(DQuat::from_rotation_y(2.5), DVec3::new(900.0, 40.0, -300.0));
    for loose in &things()[..2] {
        let plan = LoosePlan::new(loose.kind, Vec::new(), Place::default());
        let frames = swung(loose, &plan, &calm(), 110, |frame| if frame < 90 { DAffine3::IDENTITY } else { elsewhere });
        let moved = frames[90..].iter().flat_map(|nodes| nodes.iter().zip(&frames[89]).map(|(a, b)| a.distance(*b)));
        let moved = moved.fold(0.0, f32::max);
        assert!(moved < 0.002, "{:?}: {moved}", loose.kind);
    }
}
