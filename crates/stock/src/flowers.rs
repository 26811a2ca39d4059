//! The stock flowers and ivy, from stalks and curved blades.

use std::f32::consts::TAU;

use glam::{Quat, Vec3};
use walla_base::Random;
use walla_base::math::{direction_of, raised};
use walla_geom::{Mesh, MeshPiece};
use walla_scene::{Set, SetRole};

use crate::color::material;
use crate::spline::{along, shares, through};

/// A plant's meshes, each of which has the material of its own number.
const GREEN: usize = 0;
const PETALS: usize = 1;
const HEART: usize = 2;

/// A leaf or a petal.
struct Blade {
    /// Its length and its width. Metres.
    size: [f32; 2],
    /// Its width along it, as shares.
    outline: &'static [(f32, f32)],
    /// How far from its stalk it leans at its foot, and at its tip. Radians.
    leans: [f32; 2],
    /// How far its edges rise, as a share of its width.
    cup: f32,
    /// Its shade at its foot. At its tip that is 1.
    foot: f32,
}

const NARROW: &[(f32, f32)] = &[(0.0, 0.3), (0.45, 1.0), (0.8, 0.8), (1.0, 0.2)];
const POINTED: &[(f32, f32)] = &[(0.0, 0.35), (0.35, 1.0), (0.7, 0.7), (1.0, 0.03)];
const FAN: &[(f32, f32)] = &[(0.0, 0.1), (0.4, 0.75), (0.75, 1.0), (1.0, 0.55)];

struct Plant([Mesh; 3]);

fn level(angle: f32) -> Vec3 {
    raised(direction_of(angle), 0.0)
}

impl Plant {
    fn new() -> Self {
        Self(Default::default())
    }

    /// Joins rows of points, each with its shade.
    fn sheet(&mut self, part: usize, columns: usize, points: impl Iterator<Item = (Vec3, f32)>) {
        let (mesh, columns) = (&mut self.0[part], columns as u32);
        let first = mesh.positions.len() as u32;
        for (point, shade) in points {
            mesh.positions.push(point);
            mesh.colors.push(Vec3::splat(shade));
        }
        for at in (first..mesh.positions.len() as u32 - columns).filter(|at| !(at - first + 1).is_multiple_of(columns))
        {
            mesh.triangles.extend([[at, at + 1, at + columns + 1], [at, at + columns + 1, at + columns]]);
        }
    }

    /// Rings, each with its radius, round a line that runs about straight.
    fn tube(&mut self, part: usize, rings: &[(Vec3, f32)], sides: usize) {
        let (across, round) = (rings[rings.len() - 1].0 - rings[0].0).normalize().any_orthonormal_pair();
        let points = rings.iter().flat_map(|&(middle, radius)| {
            let spokes = shares(sides + 1).map(|share| direction_of(TAU * share));
            spokes.map(move |spoke| (middle + (across * spoke.y + round * spoke.x) * radius, 1.0))
        });
        self.sheet(part, sides + 1, points);
    }

    /// It grows from a stalk that runs along the Y of `turn`, on the side that `round` gives.
    fn blade(&mut self, part: usize, blade: &Blade, (mut at, turn): (Vec3, Quat), round: f32, key: Random) {
        const ROWS: usize = 7;
        let (up, out, size) = (turn * Vec3::Y, turn * level(round), key.between(0.88, 1.12));
        let (droop, shade, mut points) = (key.with(1).between(-0.1, 0.1), key.with(2).between(0.82, 1.0), Vec::new());
        for share in shares(ROWS) {
            let lean = direction_of(blade.leans[0] + (blade.leans[1] - blade.leans[0]) * share + droop);
            let width = blade.size[1] * size * through(blade.outline, share);
            let (aside, face) = (out.cross(up), up * lean.x - out * lean.y);
            points.extend([-1.0, -0.5, 0.0, 0.5, 1.0].map(|side: f32| {
                let point = at + (aside * 0.5 * side + face * blade.cup * side * side) * width;
                (point, shade * (blade.foot + (1.0 - blade.foot) * (2.5 * share).min(1.0)))
            }));
            at += (up * lean.y + out * lean.x) * blade.size[0] * size / (ROWS - 1) as f32;
        }
        self.sheet(part, 5, points.into_iter());
    }

    /// So many blades round a stalk.
    fn whorl(&mut self, part: usize, blade: &Blade, place: (Vec3, Quat), count: u64, key: Random) {
        for at in 0..count {
            let round = TAU * (key.unit() + (at as f32 + key.with(at).with(9).between(-0.15, 0.15)) / count as f32);
            self.blade(part, blade, place, round, key.with(at));
        }
    }

    /// Stalks that fan out from the origin. Each is given with the turn of its head, and its key.
    fn stalks(&mut self, count: u64, [height, radius, splay]: [f32; 3], key: Random) -> Vec<(Vec<Vec3>, Quat, Random)> {
        let stalk = |at: u64| {
            let (key, out) = (key.with(at), level(2.4 * at as f32));
            let (height, splay) = (height * key.between(0.68, 1.0), splay * ((at + 1) as f32 / count as f32).sqrt());
            let point = |share: f32| {
                let wander = out.cross(Vec3::Y) * (0.025 * (5.0 * share + TAU * key.with(1).unit()).sin() * share);
                (Vec3::Y * (1.06 * share - 0.06) + out * splay * share * (0.5 + 0.5 * share) + wander) * height
            };
            let line: Vec<_> = shares(8).map(point).collect();
            self.tube(GREEN, &line.iter().map(|&at| (at, radius)).collect::<Vec<_>>(), 4);
            let turn = Quat::from_rotation_arc(Vec3::Y, (line[7] - line[6]).normalize());
            (line, turn, key)
        };
        (0..count).map(stalk).collect()
    }

    /// Half a ball, or a longer bud.
    fn knob(&mut self, part: usize, (at, turn): (Vec3, Quat), [radius, height]: [f32; 2]) {
        let rings = [(-0.4, 0.1), (0.0, 1.0), (0.55, 0.85), (0.9, 0.45), (1.0, 0.02)];
        self.tube(part, &rings.map(|(up, out)| (at + turn * Vec3::Y * up * height, out * radius)), 7);
    }

    /// Each part's material: its name, its colour and its roughness.
    fn finish(self, looks: &[(&str, u32, f32)]) -> Set {
        let mesh = |((mut mesh, look), material): ((Mesh, &(&str, u32, f32)), u32)| {
            mesh.name = look.0.to_owned();
            mesh.pieces.push(MeshPiece { triangles: 0..mesh.triangles.len() as u32, material });
            mesh.compute_normals();
            mesh
        };
        let meshes = self.0.into_iter().zip(looks).zip(0..).map(mesh).collect();
        let materials = looks.iter().map(|&(name, color, roughness)| material(name, color, roughness)).collect();
        Set { roles: vec![SetRole::Scenery; looks.len()], ..Set::new(meshes, materials) }
    }
}

const ROOT: (Vec3, Quat) = (Vec3::ZERO, Quat::IDENTITY);

/// A clump of oxeye daisies, 0.45 m tall. The origin is on the ground.
pub fn daisy() -> Set {
    const PETAL: Blade = Blade { size: [0.03, 0.0095], outline: NARROW, leans: [1.25, 1.7], cup: -0.1, foot: 0.9 };
    const LEAF: Blade = Blade { size: [0.09, 0.017], outline: NARROW, leans: [0.5, 1.5], cup: 0.2, foot: 0.7 };
    let (mut plant, key) = (Plant::new(), Random::new(1).named("daisy"));
    plant.whorl(GREEN, &Blade { size: [0.17, 0.03], ..LEAF }, ROOT, 8, key);
    for (line, turn, key) in plant.stalks(5, [0.45, 0.002, 0.32], key) {
        let head = (line[7], Quat::from_scaled_axis(level(TAU * key.with(4).unit()) * 0.4) * turn);
        (1..5).for_each(|at| plant.whorl(GREEN, &LEAF, (line[at], turn), 1, key.with(at as u64)));
        plant.whorl(PETALS, &PETAL, head, 17, key);
        plant.knob(HEART, head, [0.0095, 0.008]);
    }
    plant.finish(&[("stalks", 0x5f8a3a, 0.6), ("daisy", 0xf6f4ec, 0.8), ("daisy_heart", 0xf0b818, 0.9)])
}

/// A clump of field poppies, 0.6 m tall. The origin is on the ground.
pub fn poppy() -> Set {
    const PETAL: Blade = Blade { size: [0.05, 0.062], outline: FAN, leans: [1.35, 0.3], cup: 0.16, foot: 0.05 };
    const LEAF: Blade = Blade { size: [0.13, 0.024], outline: POINTED, leans: [0.4, 1.6], cup: 0.2, foot: 0.7 };
    let (mut plant, key) = (Plant::new(), Random::new(1).named("poppy"));
    plant.whorl(GREEN, &Blade { size: [0.22, 0.04], ..LEAF }, ROOT, 7, key);
    for (at, (line, turn, key)) in plant.stalks(4, [0.6, 0.002, 0.28], key).into_iter().enumerate() {
        let head = (line[7], Quat::from_scaled_axis(level(TAU * key.with(4).unit()) * 0.35) * turn);
        (1..4).for_each(|at| plant.whorl(GREEN, &LEAF, (line[at], turn), 1, key.with(at as u64)));
        if at == 2 {
            plant.knob(GREEN, head, [0.007, 0.02]);
        } else {
            plant.whorl(PETALS, &PETAL, head, 5, key);
            plant.knob(HEART, head, [0.008, 0.015]);
        }
    }
    plant.finish(&[("stalks", 0x5f8a3a, 0.6), ("poppy", 0xe8281a, 0.75), ("poppy_heart", 0x23261c, 0.8)])
}

/// One tulip, 0.45 m tall. The origin is on the ground.
pub fn tulip() -> Set {
    const PETAL: Blade = Blade { size: [0.085, 0.046], outline: FAN, leans: [0.95, -0.5], cup: 0.22, foot: 0.75 };
    const LEAF: Blade = Blade { size: [0.3, 0.055], outline: POINTED, leans: [0.08, 0.85], cup: 0.3, foot: 0.7 };
    let (mut plant, key) = (Plant::new(), Random::new(1).named("tulip"));
    plant.whorl(GREEN, &LEAF, ROOT, 3, key);
    for (line, turn, key) in plant.stalks(1, [0.45, 0.004, 0.07], key) {
        plant.whorl(PETALS, &PETAL, (line[7], turn), 6, key);
    }
    plant.finish(&[("tulip_leaves", 0x64905a, 0.5), ("tulip", 0xf6c02a, 0.55)])
}

/// A tuft of lavender, 0.55 m tall. The origin is on the ground.
pub fn lavender() -> Set {
    const LEAF: Blade = Blade { size: [0.08, 0.009], outline: NARROW, leans: [0.4, 0.9], cup: 0.1, foot: 0.7 };
    let (mut plant, key) = (Plant::new(), Random::new(1).named("lavender"));
    for (line, turn, key) in plant.stalks(24, [0.55, 0.0015, 0.5], key) {
        (1..4).for_each(|at| plant.whorl(GREEN, &LEAF, (line[at], turn), 2, key.with(at as u64)));
        for share in shares(6) {
            let size = key.with(share.to_bits().into()).between(0.8, 1.15) * (1.0 - 0.4 * share * share);
            plant.knob(PETALS, (along(&line, 0.82 + 0.18 * share), turn), [0.0085 * size, 0.012]);
        }
    }
    plant.finish(&[("lavender_leaves", 0x7c9670, 0.8), ("lavender", 0x8a6cd0, 0.9)])
}

/// One length of a vine of ivy, with three leaves. Its stem runs 0.12 m up from the origin, and it faces +Z.
pub fn ivy() -> Set {
    /// Half of a leaf's five lobes, from its stalk to its tip: how far aside and how far along, for a length of 1.
    const EDGE: [(f32, f32); 7] =
        [(0.0, 0.0), (0.2, -0.16), (0.48, -0.08), (0.4, 0.17), (0.58, 0.48), (0.24, 0.55), (0.0, 1.0)];
    const WOOD: usize = 1;
    let mut plant = Plant::new();
    plant.tube(WOOD, &[(Vec3::ZERO, 0.003), (Vec3::new(0.005, 0.06, 0.0), 0.003), (Vec3::Y * 0.12, 0.003)], 4);
    // Where each leaves the stem, where its stalk ends, how it is turned from hanging straight, and its length.
    let leaves = [
        (0.01, Vec3::new(-0.045, 0.035, 0.035), -0.6, 0.085),
        (0.05, Vec3::new(0.05, 0.075, 0.05), 0.75, 0.075),
        (0.09, Vec3::new(-0.015, 0.105, 0.03), -0.2, 0.058),
    ];
    for (at, (height, foot, swing, length)) in leaves.into_iter().enumerate() {
        plant.tube(WOOD, &[(Vec3::Y * height, 0.0012), (foot, 0.001)], 3);
        let turn = Quat::from_rotation_z(swing) * Quat::from_rotation_x(-0.5) * Quat::from_rotation_y(0.3 * swing);
        let shade = [0.7, 0.85, 1.0][at];
        let point = |aside: f32, on: f32, tint: f32| {
            let bow = -0.3 * aside * aside - 0.18 * on * on;
            (foot + turn * Vec3::new(aside, -on, bow) * length, shade * tint)
        };
        let rows = EDGE.iter().zip(shares(EDGE.len())).flat_map(|(&(aside, on), share)| {
            [point(aside, on, 0.7), point(0.0, 0.02 + 0.7 * share * share, 1.0), point(-aside, on, 0.7)]
        });
        plant.sheet(GREEN, 3, rows);
    }
    plant.finish(&[("ivy", 0x4c7c34, 0.42), ("ivy_stems", 0x66583a, 0.85)])
}
