//! What the tests of pictures and those of the kernels share.

use std::f32::consts::{PI, TAU};
use std::sync::{Arc, Mutex};

use glam::{DAffine3, Vec3};
use walla_base::{Interval, Keyed, Time};
use walla_geom::{Aabb, Material, Mesh, MeshPiece, Texture, Wrap};
use walla_render::{Figure, Figures, Model, RenderSettings};
use walla_scene::Camera;

/// A closed unit sphere whose triangles share their vertices.
pub fn sphere(rings: u32) -> Mesh {
    let around = 2 * rings;
    let mut positions = vec![Vec3::Y, Vec3::NEG_Y];
    for (ring, step) in (1..rings).flat_map(|ring| (0..around).map(move |step| (ring, step))) {
        let (down, turn) = (PI * ring as f32 / rings as f32, TAU * step as f32 / around as f32);
        positions.push(Vec3::new(down.sin() * turn.sin(), down.cos(), down.sin() * turn.cos()));
    }
    let at = |ring, step: u32| match ring {
        0 => 0,
        _ if ring == rings => 1,
        _ => 2 + (ring - 1) * around + step % around,
    };
    let mut triangles = Vec::new();
    for (ring, step) in (0..rings).flat_map(|ring| (0..around).map(move |step| (ring, step))) {
        let [a, b, c, d] = [at(ring, step), at(ring + 1, step), at(ring + 1, step + 1), at(ring, step + 1)];
        triangles.extend([[a, b, c], [a, c, d]].into_iter().filter(|[a, b, c]| a != c && b != c));
    }
    let pieces = vec![MeshPiece { triangles: 0..triangles.len() as u32, material: 0 }];
    Mesh { normals: positions.clone(), positions, triangles, pieces, ..Mesh::default() }
}

pub fn texture(width: u32, texels: &[[u8; 4]]) -> Texture {
    let image = image::RgbaImage::from_raw(width, texels.len() as u32 / width, texels.concat()).unwrap();
    Texture::new("test", Arc::new(walla_geom::images::png(&image.into()).unwrap()), [Wrap::Clamp; 2])
}

/// Unit balls as agents, at three levels of detail.
pub struct Balls {
    pub models: [Model; 1],
    pub levels: [Mesh; 3],
    pub centres: Vec<Vec3>,
    pub colors: Vec<Vec3>,
    /// Metres a second, as is the next.
    pub velocity: Vec3,
    /// How fast the side toward +X stretches that way.
    pub stretch: f32,
    /// Each agent and level that was deformed.
    pub asked: Mutex<Vec<(usize, usize)>>,
}

impl Balls {
    pub fn new(material: Material, centres: impl IntoIterator<Item = Vec3>) -> Self {
        let rings = [32, 12, 5];
        let level_errors = rings.map(|rings| (PI / 32.0).cos() - (PI / rings as f32).cos()).to_vec();
        let (models, centres) =
            ([Model { materials: vec![material], level_errors, wardrobe: Vec::new() }], centres.into_iter().collect());
        let (colors, velocity, stretch, asked) = Default::default();
        Self { models, levels: rings.map(sphere), centres, colors, velocity, stretch, asked }
    }
}

impl Figures for Balls {
    fn models(&self) -> &[Model] {
        &self.models
    }

    fn parts(&self, _: usize, level: usize) -> Vec<std::borrow::Cow<'_, Mesh>> {
        vec![std::borrow::Cow::Borrowed(&self.levels[level])]
    }

    fn count(&self) -> usize {
        self.centres.len()
    }

    fn figure(&self, agent: usize, interval: Interval) -> Option<Figure> {
        let ends = [interval.start, interval.end].map(|time| time.seconds() as f32);
        let reach = 1.01 + self.stretch.max(0.0) * ends[0].abs().max(ends[1].abs());
        let bounds = Aabb::around(ends.map(|time| self.centres[agent] + self.velocity * time)).grown(reach);
        Some(Figure { model: 0, bounds, scale: 1.0 })
    }

    fn color(&self, agent: usize, _: usize) -> Option<Vec3> {
        self.colors.get(agent).copied()
    }

    fn deform(
        &self,
        agent: usize,
        time: Time,
        level: usize,
        points: &mut Vec<Vec3>,
        normals: &mut Vec<Vec3>,
    ) -> DAffine3 {
        self.asked.lock().unwrap().push((agent, level));
        let (mesh, time) = (&self.levels[level], time.seconds() as f32);
        *points = mesh.positions.iter().map(|p| p + Vec3::X * p.x.max(0.0) * self.stretch * time).collect();
        normals.clone_from(&mesh.normals);
        DAffine3::from_translation(self.centres[agent].as_dvec3() + (self.velocity * time).as_dvec3())
    }
}

pub fn grey(albedo: f32) -> Material {
    Material::plain("grey", Vec3::splat(albedo))
}

/// A camera that sees `width` metres across at what it looks at.
pub fn camera(position: Vec3, look_at: Vec3, width: f32) -> Camera {
    let focal_length = Keyed::constant(36.0 * position.distance(look_at) / width);
    Camera::level(Keyed::constant(position), Keyed::constant(look_at), focal_length)
}

pub fn raw(side: u32, samples: u32) -> RenderSettings {
    RenderSettings { size: [side; 2], samples, noise: 0.0, denoise: false, ..RenderSettings::default() }
}

/// Dim, with a small bright patch.
pub fn sky_image() -> Texture {
    let texel = |at: usize| if (at % 32, at / 32) == (9, 5) { [255; 4] } else { [20 + (at / 32) as u8, 20, 30, 255] };
    texture(32, &(0..32 * 16).map(texel).collect::<Vec<_>>())
}
