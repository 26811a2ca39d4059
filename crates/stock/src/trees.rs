//! The stock trees. Boughs grow from boughs by the habit of their kind, and the last bear leaves or needles.

use std::f32::consts::TAU;

use glam::Vec3;
use walla_base::Random;
use walla_base::math::{direction_of, ease_between, plan, raised};
use walla_geom::{Mesh, MeshPiece};
use walla_scene::{Set, SetRole};

use crate::color::material;
use crate::sculpt::surface::{Stuff, Surface};
use crate::sculpt::tube::tube;
use crate::spline::{along, mix, shares, through};

/// How far a trunk goes under its origin, so that it stands on a slope. Metres.
const SUNK: f32 = 0.3;
/// The turn from each bough to the next, which never brings two into line. Radians.
const GOLDEN_ANGLE: f32 = 2.4;

/// How the boughs of one order grow on their parent.
struct Order {
    count: usize,
    /// The share of the parent's length at which the first is.
    from: f32,
    /// Their length over the parent's, from the first at 0 to the last at 1.
    lengths: &'static [(f32, f32)],
    /// How far the first and the last lean from the parent. Radians.
    angles: [f32; 2],
    /// How far each is pressed toward the level, from 0 to 1.
    flatness: f32,
    /// How far each turns up over its length, and how far it strays at each bend. Radians, roughly.
    bends: [f32; 2],
    /// Its rings, and their sides.
    mesh: [usize; 2],
}

/// A kind of tree.
struct Habit {
    name: &'static str,
    /// The trunk's length and its radius, in metres, and how far it strays at each bend.
    trunk: [f32; 3],
    orders: &'static [Order],
    /// How many leaves or sprays of needles it bears. Twigs share them by their lengths.
    blades: f32,
    /// A blade's length and width, and how far from its twig it may be. Metres.
    blade: [f32; 3],
    /// The name of the foliage's material, its colour, and the bark's.
    look: (&'static str, u32, u32),
    /// The tint of the bark high up. At the foot it is grey.
    upper_bark: Vec3,
}

#[rustfmt::skip]
const PINE: Habit = Habit {
    name: "pine",
    trunk: [11.7, 0.21, 0.035],
    orders: &[
        Order { count: 44, from: 0.3, lengths: &[(0.0, 0.15), (0.2, 0.23), (0.6, 0.19), (1.0, 0.08)], angles: [1.95, 1.1], flatness: 0.0, bends: [0.55, 0.24], mesh: [6, 4] },
        Order { count: 9, from: 0.28, lengths: &[(0.0, 0.38), (1.0, 0.24)], angles: [1.0, 0.55], flatness: 0.65, bends: [0.5, 0.2], mesh: [3, 3] },
    ],
    blades: 29_000.0,
    blade: [0.19, 0.052, 0.16],
    look: ("needles", 0x648052, 0x7c6452),
    upper_bark: Vec3::new(0.95, 0.82, 0.7),
};

#[rustfmt::skip]
const OAK: Habit = Habit {
    name: "oak",
    trunk: [6.5, 0.4, 0.1],
    orders: &[
        Order { count: 12, from: 0.32, lengths: &[(0.0, 0.58), (0.5, 0.56), (1.0, 0.27)], angles: [1.35, 0.7], flatness: 0.0, bends: [0.4, 0.3], mesh: [8, 6] },
        Order { count: 6, from: 0.35, lengths: &[(0.0, 0.48), (1.0, 0.3)], angles: [1.1, 0.55], flatness: 0.25, bends: [0.2, 0.35], mesh: [5, 4] },
        Order { count: 5, from: 0.3, lengths: &[(0.0, 0.55), (1.0, 0.4)], angles: [1.1, 0.5], flatness: 0.3, bends: [0.1, 0.3], mesh: [2, 3] },
    ],
    blades: 30_000.0,
    blade: [0.135, 0.11, 0.42],
    look: ("leaves", 0x7a9446, 0x6a5e50),
    upper_bark: Vec3::new(0.7, 0.72, 0.66),
};

/// A Scots pine about 12 m tall, with the materials `bark` and `needles`. The origin is at the foot of its trunk.
pub fn pine() -> Set {
    PINE.tree()
}

/// An oak about 9 m tall, with the materials `bark` and `leaves`. The origin is at the foot of its trunk.
pub fn oak() -> Set {
    OAK.tree()
}

/// A trunk, a branch or a twig.
struct Bough {
    line: Vec<Vec3>,
    length: f32,
    /// At its base.
    radius: f32,
    key: Random,
}

/// A point of the unit ball, and most often near its surface.
fn scatter(key: Random) -> Vec3 {
    Vec3::from([0, 1, 2].map(|axis| key.with(axis).between(-1.0, 1.0))).clamp_length_max(1.0)
}

impl Bough {
    fn new(
        [foot, mut way]: [Vec3; 2],
        [length, radius]: [f32; 2],
        [rise, stray]: [f32; 2],
        rings: usize,
        key: Random,
    ) -> Self {
        let (mut line, steps) = (vec![foot], (rings - 1) as f32);
        for step in 1..rings {
            line.push(line[step - 1] + way * length / steps);
            way = (way + Vec3::Y * rise / steps + scatter(key.named("bend").with(step as u64)) * stray).normalize();
        }
        Self { line, length, radius, key }
    }

    fn radius_at(&self, share: f32) -> f32 {
        self.radius * through(&[(0.0, 1.0), (0.3, 0.8), (0.7, 0.4), (1.0, 0.12)], share)
    }

    fn way_at(&self, share: f32) -> Vec3 {
        (along(&self.line, (share + 0.05).min(1.0)) - along(&self.line, (share - 0.05).max(0.0))).normalize()
    }

    fn child(&self, order: &Order, number: usize) -> Self {
        let key = self.key.with(number as u64);
        let rank = ((number as f32 + key.with(1).between(0.0, 1.0)) / (order.count as f32 - 0.7)).min(1.0);
        let share = mix(order.from, 1.0, rank);
        let (ahead, turn) = (self.way_at(share), TAU * self.key.unit() + GOLDEN_ANGLE * number as f32);
        let across = Vec3::X.reject_from_normalized(ahead).normalize_or(Vec3::Z);
        let round = direction_of(turn + key.with(2).between(-0.5, 0.5));
        let lean = direction_of(mix(order.angles[0], order.angles[1], rank) + key.with(3).between(-0.18, 0.18));
        let way = ahead * lean.y + (across * round.x + ahead.cross(across) * round.y) * lean.x;
        let way = raised(plan(way), way.y * (1.0 - order.flatness)).normalize();
        let length = self.length * through(order.lengths, rank) * key.with(4).between(0.6, 1.25);
        let radius = (0.7 * self.radius_at(share)).min(0.9 * self.radius * length / self.length).max(0.008);
        Self::new([along(&self.line, share), way], [length, radius], order.bends, order.mesh[0], key)
    }

    fn wood(&self, sides: usize) -> Surface {
        let ring = |(&at, share): (&Vec3, f32)| (at, self.radius_at(share));
        tube(&self.line.iter().zip(shares(self.line.len())).map(ring).collect::<Vec<_>>(), sides, Stuff::Skin)
    }

    /// The wood of a trunk, which is furrowed and spreads into its roots.
    fn bole(&self) -> Surface {
        const SIDES: usize = 18;
        let ring = |share: f32| {
            let (share, height) = (share * share, share * share * self.length - SUNK);
            let point = |side: usize| {
                let ridge = self.key.named("ridge").with(side as u64);
                let flare = ridge.between(0.15, 0.85) * ease_between(0.9, -0.5, height);
                let rough = 0.07 * (side % 2) as f32 + 0.08 * ridge.with(share.to_bits().into()).unit();
                let out = raised(direction_of(TAU * side as f32 / SIDES as f32), 0.0);
                along(&self.line, share) + out * self.radius_at(share) * (0.92 + flare + rough)
            };
            (0..SIDES).map(point).collect()
        };
        let mut bole = Surface::loft(&shares(26).map(ring).collect::<Vec<_>>(), |_| Stuff::Skin.into());
        for (at, point) in bole.points.iter_mut().enumerate() {
            point.tint *= [0.45, 1.0][at % 2] * self.key.named("bark").with(at as u64).between(0.4, 1.0);
        }
        bole
    }
}

impl Habit {
    fn tree(&self) -> Set {
        let ([length, radius, stray], key) = (self.trunk, Random::new(1).named(self.name));
        let trunk = Bough::new([Vec3::NEG_Y * SUNK, Vec3::Y], [length, radius], [2.0, stray], 14, key);
        let (mut wood, mut boughs) = (trunk.bole(), vec![trunk]);
        for order in self.orders {
            boughs = boughs.iter().flat_map(|bough| (0..order.count).map(|at| bough.child(order, at))).collect();
            boughs.iter().for_each(|bough| wood.add(bough.wood(order.mesh[1])));
        }
        wood.shade(|at| Vec3::new(0.5, 0.62, 0.7).lerp(self.upper_bark, ease_between(1.5, 6.0, at.y)));
        let (name, green, bark) = self.look;
        let mut foliage = Mesh { name: name.to_owned(), ..Mesh::default() };
        let per_metre = self.blades / boughs.iter().map(|twig| twig.length).sum::<f32>();
        boughs.iter().for_each(|twig| self.clothe(twig, (per_metre * twig.length) as u64, &mut foliage));
        foliage.pieces.push(MeshPiece { triangles: 0..foliage.triangles.len() as u32, material: 1 });
        let materials = vec![material("bark", bark, 0.95), material(name, green, 0.7)];
        let set = Set::new(vec![wood.into_mesh("wood").0, foliage], materials);
        Set { roles: vec![SetRole::Obstacle, SetRole::Scenery], ..set }
    }

    /// Puts blades round the outer part of a twig. Each twig has its own green, so that clumps show from far off.
    fn clothe(&self, twig: &Bough, count: u64, foliage: &mut Mesh) {
        let [length, width, reach] = self.blade;
        let green = Vec3::new(0.5, 0.66, 0.7).lerp(Vec3::new(1.0, 1.0, 0.75), twig.key.named("green").unit());
        for key in (0..count).map(|blade| twig.key.named("blade").with(blade)) {
            let (share, out) = (mix(0.2, 1.0, key.unit().sqrt()), scatter(key.with(1)));
            let foot = along(&twig.line, share) + out * Vec3::new(1.0, 0.7, 1.0) * reach * key.with(2).unit().sqrt();
            let way = (out + 0.5 * twig.way_at(share) + 0.5 * scatter(key.with(3))).normalize_or(Vec3::X);
            // Blades turn their faces to the sky, more or less.
            let across = (Vec3::Y + 1.3 * scatter(key.with(4))).cross(way).normalize_or(Vec3::Z);
            let (size, first) = (key.with(5).between(0.7, 1.3), foliage.positions.len() as u32);
            let corners = [(0.0, 0.5), (0.25, -0.5), (1.0, 0.0)];
            foliage
                .positions
                .extend(corners.map(|(on, aside)| foot + (way * on * length + across * aside * width) * size));
            foliage.normals.extend([way.cross(across).normalize_or(Vec3::Y); 3]);
            foliage.colors.extend([0.8, 0.8, 1.0].map(|tip| green * tip * key.with(6).between(0.7, 1.0)));
            foliage.triangles.push([first, first + 1, first + 2]);
        }
    }
}
