//! What a stock horse wears to be ridden, and what its rider can carry.

use glam::Vec3;
use walla_base::math::ease_between;
use walla_geom::{Material, Mesh};
use walla_scene::Set;

use super::Piece;
use super::flesh::{Flesh, Weights};
use super::frame::{self, HEAD, SPINE};
use super::horse::HORSE;
use crate::color::material;
use crate::sculpt::field::{left, meet, rod};
use crate::sculpt::surface::{Paint, Stuff, Surface};
use crate::sculpt::tube::tube;
use crate::spline::{mix, shares};

const SEAT: Vec3 = Vec3::new(0.0, 1.55, 0.12);
/// The tread of the left stirrup.
const STIRRUP: Vec3 = Vec3::new(0.37, 0.98, 0.3);
/// Between the hands.
const HANDS: Vec3 = Vec3::new(0.0, 1.8, 0.5);
const BIT: Vec3 = Vec3::new(0.058, 1.545, 1.425);

/// The joints that a rider is fitted to, which follow the horse's own.
pub const JOINTS: [(&str, usize, Vec3); 4] = [
    ("Saddle", SPINE[1], SEAT),
    ("LeftStirrup", SPINE[1], STIRRUP),
    ("RightStirrup", SPINE[1], Vec3::new(-STIRRUP.x, STIRRUP.y, STIRRUP.z)),
    ("Reins", SPINE[1], HANDS),
];

/// Adds a cloth, a saddle with its girth and stirrups, and a bridle with its reins. The first piece is the skin.
pub fn saddle(pieces: &mut Vec<Piece>, materials: &mut Vec<Material>) {
    let skin = &mut pieces[0].0;
    let panel = |at: Vec3, [back, front]: [f32; 2], hem: f32, soft: f32| {
        meet(meet(back - at.z, at.z - front, 0.01), hem - at.y, soft)
    };
    skin.raise(|at| panel(at, [-0.27, 0.42], 1.08, 0.12), Paint(Stuff::Markings, 80), |_| 0.008);
    skin.raise(|at| panel(at, [-0.245, 0.395], 1.105, 0.11), Stuff::Cloth, |_| 0.003);
    skin.raise(|at| ((at.z - 0.27).abs() - 0.035).max(0.8 - at.y), Paint(Stuff::Leather, 70), |_| 0.006);
    let flap = |at: Vec3| panel(at + Vec3::Z * 0.35 * (at.y - 1.4).min(0.0), [-0.02, 0.34], 1.17, 0.2);
    let seat = |at: Vec3| panel(at, [-0.16, 0.37], 1.39, 0.1);
    skin.raise(|at| flap(at).min(seat(at)), Stuff::Leather, |_| 0.014);

    // Straps lie in planes through the head: round the nose, over the poll to the bit, and across the brow.
    let band = |at: Vec3, through: [f32; 2], normal: [f32; 2]| {
        ((at.y - through[0]) * normal[0] + (at.z - through[1]) * normal[1]).abs() - 0.011
    };
    let on_head = |at: Vec3| HORSE.head(at) - 0.03;
    let cheek = |at: Vec3| rod(at.with_x(0.0), (Vec3::new(0.0, 1.97, 1.1), 0.01), (BIT.with_x(0.0), 0.01));
    let brow = |at: Vec3| band(at, [1.9, 1.2], [-0.75, 0.66]).max(1.87 - at.y);
    skin.raise(
        |at| band(at, [1.61, 1.4], [-0.73, 0.68]).min(cheek(at)).min(brow(at)).max(on_head(at)),
        Stuff::Leather,
        |_| 0.005,
    );

    pieces.extend([(tree(), seat_weights as _), (stirrups(), stirrup_weights as _), (reins(), rein_weights as _)]);
    let metal = Material { metallic: 1.0, ..material("metal", 0xb8b8b4, 0.35) };
    materials.extend([material("leather", 0x45291a, 0.45), metal, material("cloth", 0x8c1c1c, 0.9)]);
}

/// The seat, from cantle to pommel.
fn tree() -> Surface {
    let ring = |(z, top, half): (f32, f32, f32)| {
        let section = [(1.0, 0.0), (0.92, 0.55), (0.55, 0.92), (0.0, 1.0), (-0.55, 0.92), (-0.92, 0.55), (-1.0, 0.0)];
        section.map(|(x, y)| Vec3::new(x * half, mix(1.4, top, y), z)).to_vec()
    };
    let rings = [
        (-0.15, 1.53, 0.13),
        (-0.14, 1.635, 0.16),
        (-0.1, 1.635, 0.17),
        (-0.03, 1.57, 0.18),
        (0.1, SEAT.y, 0.165),
        (0.22, 1.565, 0.14),
        (0.3, 1.62, 0.125),
        (0.345, 1.645, 0.12),
        (0.37, 1.58, 0.11),
    ];
    Surface::loft(&rings.map(ring), |_| Stuff::Leather.into())
}

fn seat_weights(_: &Flesh, _: Vec3) -> Weights {
    Weights::only(frame::JOINTS)
}

fn stirrups() -> Surface {
    let on_flap = |y: f32| HORSE.on_skin(Vec3::new(0.0, y, 0.26), Vec3::new(0.6, y, 0.26), 0.035);
    let strap = [on_flap(1.44), on_flap(1.35), on_flap(1.25), STIRRUP + Vec3::Y * 0.125].map(|at| (at, 0.015));
    let mut one = Surface::strand(&strap, Vec3::X, 0.3, Paint(Stuff::Leather, 70));
    let iron = [
        (0.0, 0.13),
        (0.045, 0.1),
        (0.062, 0.04),
        (0.058, -0.008),
        (-0.058, -0.008),
        (-0.062, 0.04),
        (-0.045, 0.1),
        (-0.002, 0.13),
    ];
    one.add(tube(&iron.map(|(x, y)| (STIRRUP + Vec3::new(x, y, 0.0), 0.008)), 4, Stuff::Metal));
    one.paired()
}

fn stirrup_weights(_: &Flesh, at: Vec3) -> Weights {
    let mut weights = Weights::only(frame::JOINTS);
    weights.pass(frame::JOINTS, frame::JOINTS + 1 + usize::from(at.x < 0.0), ease_between(1.4, 1.15, at.y));
    weights
}

/// From each side of the bit, clear of the neck, to the hands.
fn reins() -> Surface {
    let point = |at: u8| {
        let along = f32::from(at) / 8.0;
        let bow = 4.0 * along * (1.0 - along);
        (BIT.lerp(HANDS + Vec3::X * 0.07, along) + Vec3::new(0.075, -0.05, 0.0) * bow, 0.009)
    };
    let path: Vec<_> = (0..=8).map(point).chain([(HANDS - Vec3::Z * 0.04, 0.009)]).collect();
    let mut one = Surface::strand(&path, Vec3::new(1.0, 0.3, 0.3), 0.5, Paint(Stuff::Leather, 70));
    one.add(tube(&[(BIT - Vec3::X * 0.01, 0.02), (BIT + Vec3::X * 0.006, 0.02)], 6, Stuff::Metal));
    one.paired()
}

/// An even hand-over from the head to the hands keeps the reins straight wherever those are.
fn rein_weights(_: &Flesh, at: Vec3) -> Weights {
    let mut weights = Weights::only(HEAD);
    weights.pass(HEAD, frame::JOINTS + 3, ((BIT.z - 0.03 - left(at).z) / (BIT.z - 0.03 - HANDS.z)).clamp(0.0, 1.0));
    weights
}

/// A lance of 2.9 m with a pennon. It stands along +Y with its grip at the origin, and the pennon flies toward -Z.
pub fn lance() -> Set {
    let pennon = |along: f32| [1.72 - 0.07 * along, 1.46 + 0.07 * along];
    staff("lance", (2.05, 0.55), pennon, "pennon")
}

/// A flag of 1.2 by 0.8 m on a pole, held in the same way.
pub fn flag() -> Set {
    staff("flag", (2.2, 1.2), |along| [1.9 - 0.1 * along, 1.1 - 0.14 * along], "flag")
}

/// A shaft with a steel point at `top`, and a rippling cloth of some length between the heights that `edges` gives.
fn staff(name: &str, (top, length): (f32, f32), edges: impl Fn(f32) -> [f32; 2], cloth: &str) -> Set {
    let upright = |path: &[(f32, f32)]| path.iter().map(|&(y, radius)| (Vec3::Y * y, radius)).collect::<Vec<_>>();
    let mut all = tube(&upright(&[(-0.85, 0.014), (0.0, 0.017), (top - 0.26, 0.013)]), 6, Stuff::Leather);
    all.add(tube(&upright(&[(top - 0.27, 0.014), (top - 0.19, 0.026), (top, 0.002)]), 4, Stuff::Metal));
    let row = |along: f32| {
        let ([high, low], ripple) =
            (edges(along), |down: f32| 0.05 * length * along * libm::sinf(10.0 * along + 1.2 * down));
        shares(12).map(|down| Vec3::new(ripple(down), mix(high, low, down), -along * length)).collect()
    };
    all.add(Surface::sheet(&shares(24).map(row).collect::<Vec<_>>(), false, |_, _| Stuff::Cloth.into()));
    let (mut mesh, _): (Mesh, _) = all.into_mesh(name);
    mesh.pieces.iter_mut().for_each(|piece| piece.material -= Stuff::Leather as u32);
    let steel = Material { metallic: 1.0, ..material("steel", 0xc4c4c0, 0.3) };
    Set::new(vec![mesh], vec![material("shaft", 0x6b4c2e, 0.6), steel, material(cloth, 0xb02222, 0.9)])
}
