//! The materials that a mason builds with.

use glam::{Vec2, Vec3};
use walla_base::Random;
use walla_base::math::ease_between;
use walla_geom::{Material, Texture};

use crate::color::material;
use crate::spline::mix;
use crate::textures::{mottle, texture};

pub const PLASTERS: [u32; 8] = [0xd6ae6c, 0xc4866a, 0xe2d2b0, 0x94aca4, 0xd6a088, 0xe0c688, 0x9eacc0, 0xb4745a];
pub const PAINTS: [u32; 5] = [0x44745c, 0x44648c, 0x94443a, 0x6494a0, 0xc8bca0];
pub const CLOTHS: [u32; 5] = [0xb8362c, 0x2a7a62, 0xe0a028, 0x2c5c9c, 0xeee6d2];
const LEAVES: [u32; 4] = [0x3a5628, 0x4e7030, 0x688638, 0x869c44];
const ROOFS: [u32; 3] = [0xb86e4a, 0x9e6248, 0x6c7684];

/// A mason's material. Those with a number come in several colours.
#[derive(Clone, Copy)]
pub enum Finish {
    Setts,
    RedSetts,
    Flags,
    Stone,
    Trim,
    Glass,
    Iron,
    Wood,
    Copper,
    Gilt,
    Water,
    Spray,
    Bloom,
    Steel,
    Plaster(usize),
    Paint(usize),
    Cloth(usize),
    Leaves(usize),
    Roof(usize),
}

impl Finish {
    /// The last of the cloths.
    pub const CANVAS: Self = Self::Cloth(CLOTHS.len() - 1);

    /// Its place in [`materials`]. Colours wrap round.
    pub fn index(self) -> u32 {
        let counts = [14, PLASTERS.len(), PAINTS.len(), CLOTHS.len(), LEAVES.len(), ROOFS.len()];
        let (family, member) = match self {
            Self::Setts => (0, 0),
            Self::RedSetts => (0, 1),
            Self::Flags => (0, 2),
            Self::Stone => (0, 3),
            Self::Trim => (0, 4),
            Self::Glass => (0, 5),
            Self::Iron => (0, 6),
            Self::Wood => (0, 7),
            Self::Copper => (0, 8),
            Self::Gilt => (0, 9),
            Self::Water => (0, 10),
            Self::Spray => (0, 11),
            Self::Bloom => (0, 12),
            Self::Steel => (0, 13),
            Self::Plaster(color) => (1, color),
            Self::Paint(color) => (2, color),
            Self::Cloth(color) => (3, color),
            Self::Leaves(color) => (4, color),
            Self::Roof(color) => (5, color),
        };
        (counts[..family].iter().sum::<usize>() + member % counts[family]) as u32
    }

    /// The metres that its texture covers.
    pub fn tile(self) -> f32 {
        if matches!(self, Self::Plaster(_)) { 7.0 } else { 4.0 }
    }
}

/// In the order of [`Finish`].
pub fn materials() -> Vec<Material> {
    let setts = texture("setts", |at| courses(at, [18, 26], 0.07, 0.17));
    let ashlar = texture("ashlar", |at| courses(at, [4, 8], 0.022, 0.13));
    let plaster = texture("plaster", |at| Vec3::splat(0.9 + 0.07 * mottle(at, 5) + 0.03 * mottle(at, 23)));
    let tiles = texture("tiles", |at| courses(at, [16, 12], 0.1, 0.26) * mix(1.0, 0.72, (at.y * 12.0).fract().powi(2)));
    let laid = |plain: Material, texture: &Texture| Material { color_texture: Some(texture.clone()), ..plain };
    let mut all = vec![
        laid(material("setts", 0xb8a890, 0.8), &setts),
        laid(material("red_setts", 0xb88a6e, 0.8), &setts),
        laid(material("flags", 0xd6c6a6, 0.8), &ashlar),
        laid(material("stone", 0xd0bc98, 0.85), &ashlar),
        material("trim", 0xe6dcc6, 0.8),
        material("glass", 0x425a6c, 0.12),
        material("iron", 0x1f2a28, 0.45),
        material("wood", 0x6e4a2e, 0.7),
        material("copper", 0x5c8c7e, 0.55),
        Material { metallic: 0.6, ..material("gilt", 0xe0ac40, 0.4) },
        material("water", 0x3a8490, 0.1),
        material("spray", 0xd8ecf2, 0.3),
        material("bloom", 0xd83a4c, 0.8),
        Material { metallic: 0.6, ..material("steel", 0xa4a8ac, 0.4) },
    ];
    let families: [(&str, &[u32], Option<&Texture>); 5] = [
        ("plaster", &PLASTERS, Some(&plaster)),
        ("paint", &PAINTS, None),
        ("cloth", &CLOTHS, None),
        ("leaves", &LEAVES, None),
        ("roof", &ROOFS, Some(&tiles)),
    ];
    for (name, colors, texture) in families {
        let member = |(number, &color)| material(&format!("{name}_{number}"), color, 0.85);
        all.extend((1..).zip(colors).map(member).map(|plain| Material { color_texture: texture.cloned(), ..plain }));
    }
    all
}

/// Staggered rows of stones that differ in tone by `variety`, with joints that are `joint` of a row wide.
fn courses(at: Vec2, [columns, rows]: [u64; 2], joint: f32, variety: f32) -> Vec3 {
    let (up, key) = (at.y * rows as f32, Random::new(rows));
    let row = key.with(up as u64);
    let along = at.x * columns as f32 + 0.5 * (up as u64 % 2) as f32 + 0.25 * row.unit();
    let stone = row.with(along as u64 % columns);
    let inset = (0.5 - (Vec2::new(along, up).fract() - 0.5).abs()) * Vec2::new(rows as f32 / columns as f32, 1.0);
    let face = mix(0.7, 1.0, ease_between(0.2 * joint, 1.5 * joint, inset.min_element()));
    let warmth = Vec3::new(1.0, 0.985, 0.96).lerp(Vec3::new(0.96, 0.98, 1.0), stone.with(1).unit());
    warmth * face * (1.0 - variety * stone.unit()) * (0.95 + 0.05 * mottle(at, 37))
}
