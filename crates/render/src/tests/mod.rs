//! Tests of whole pictures and of the kernels, and the scenes that they share.

mod copies;
mod eyes;
mod files;
mod frames;
mod hair;
mod lamps;
mod light;
mod outfits;
mod passes;
mod plates;
mod rays;
mod skin;
mod sprites;
mod surfaces;

use std::f32::consts::{PI, TAU};
use std::sync::{Arc, Mutex};

use glam::{DAffine3, Vec2, Vec3};
use walla_base::{FrameRate, Interval, Keyed, Time};
use walla_geom::{Aabb, Material, Mesh, MeshPiece, Texture, Wrap};
use walla_scene::{Camera, Daylight, Set};

use crate::{Figure, Figures, Grade, ImageId, Lighting, Model, Picture, RenderSettings, Renderer, Shooting, Styling};

/// A closed unit sphere whose triangles share their vertices.
fn sphere(rings: u32) -> Mesh {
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

/// A rectangle from its middle and its half sides, with the unit square of UVs.
fn card(middle: Vec3, right: Vec3, up: Vec3, material: u32) -> Mesh {
    let uvs = vec![Vec2::ZERO, Vec2::X, Vec2::ONE, Vec2::Y];
    let positions = uvs.iter().map(|uv| middle + right * (2.0 * uv.x - 1.0) + up * (2.0 * uv.y - 1.0)).collect();
    let (triangles, pieces) = (vec![[0, 1, 2], [0, 2, 3]], vec![MeshPiece { triangles: 0..2, material }]);
    Mesh { positions, normals: vec![right.cross(up).normalize(); 4], uvs, triangles, pieces, ..Mesh::default() }
}

fn texture(width: u32, texels: &[[u8; 4]]) -> Texture {
    let image = image::RgbaImage::from_raw(width, texels.len() as u32 / width, texels.concat()).unwrap();
    let mut encoded = std::io::Cursor::new(Vec::new());
    image.write_to(&mut encoded, image::ImageFormat::Png).unwrap();
    Texture::new("test", Arc::new(encoded.into_inner()), [Wrap::Clamp; 2])
}

/// Unit balls as agents, at three levels of detail.
struct Balls {
    models: [Model; 1],
    levels: [Mesh; 3],
    centres: Vec<Vec3>,
    colors: Vec<Vec3>,
    /// Metres a second, as is the next.
    velocity: Vec3,
    /// How fast the side toward +X stretches that way.
    stretch: f32,
    /// Each agent and level that was deformed.
    asked: Mutex<Vec<(usize, usize)>>,
}

impl Balls {
    fn new(material: Material, centres: impl IntoIterator<Item = Vec3>) -> Self {
        let rings = [32, 12, 5];
        let level_errors = rings.map(|rings| (PI / 32.0).cos() - (PI / rings as f32).cos()).to_vec();
        let (models, centres) =
            ([Model { materials: vec![material], level_errors, wardrobe: Vec::new() }], centres.into_iter().collect());
        let (colors, velocity, stretch, asked) = Default::default();
        Self { models, levels: rings.map(sphere), centres, colors, velocity, stretch, asked }
    }

    fn none() -> Self {
        Self::new(grey(0.5), [])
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

fn grey(albedo: f32) -> Material {
    Material::plain("grey", Vec3::splat(albedo))
}

fn glowing(emission: Vec3) -> Material {
    Material { emission, metallic: 1.0, ..grey(0.0) }
}

fn even_sky(radiance: f32) -> Daylight {
    Daylight { sun: Vec3::ZERO, zenith: Vec3::splat(radiance), horizon: Vec3::splat(radiance), ..Daylight::default() }
}

/// A camera that sees `width` metres across at what it looks at.
fn camera(position: Vec3, look_at: Vec3, width: f32) -> Camera {
    let focal_length = Keyed::constant(36.0 * position.distance(look_at) / width);
    Camera::level(Keyed::constant(position), Keyed::constant(look_at), focal_length)
}

fn raw(side: u32, samples: u32) -> RenderSettings {
    RenderSettings { size: [side; 2], samples, noise: 0.0, denoise: false, ..RenderSettings::default() }
}

fn render(set: Option<&Set>, balls: &Balls, camera: &Camera, light: &Daylight, settings: &RenderSettings) -> Picture {
    Renderer::new(set, balls).unwrap().frame(camera, light, 0.0, FrameRate::FILM, settings).unwrap()
}

/// The same, with what a shot adds.
fn styled(
    (set, figures): (Option<&Set>, &dyn Figures),
    styling: Styling,
    (camera, lighting): (&Camera, &Lighting),
    settings: &RenderSettings,
) -> Picture {
    let shooting = Shooting::new(camera, lighting, (0.0, FrameRate::FILM), settings);
    Renderer::styled(set, figures, styling).unwrap().shoot(&shooting).unwrap().remove(0)
}

/// A floor too wide to see past.
fn floor(material: Material) -> Set {
    Set::new(vec![card(Vec3::ZERO, Vec3::X * 500.0, Vec3::NEG_Z * 500.0, 0)], vec![material])
}

/// White, and Lambertian to within its weak coat.
fn chalk() -> Material {
    Material { roughness: 1.0, ..grey(1.0) }
}

/// The chi-square statistic of some counts, and its degrees of freedom.
fn statistic(seen: &[f64], expected: &[f64]) -> (f64, f64) {
    let cells = seen.iter().zip(expected).filter(|&(&seen, expected)| expected.max(seen / 4.0) > 5.0);
    cells.fold((0.0, -1.0), |(sum, count), (seen, expected)| {
        (sum + (seen - expected).powi(2) / expected.abs(), count + 1.0)
    })
}

/// Fails unless directions are drawn over the whole sphere with some density.
fn assert_drawn_with(draw: impl Fn([f32; 4]) -> Vec3, density: impl Fn(Vec3) -> f32) {
    const DRAWS: u64 = 100_000;
    let (cells, steps) = (12, 12 * 48);
    let (mut seen, mut expected) = (vec![0.0; cells * cells], vec![0.0; cells * cells]);
    for way in (0..DRAWS).map(|key| draw([0, 1, 2, 3].map(|n| walla_base::Random::new(key).with(n).unit()))) {
        let cell = |share: f32| ((share * cells as f32) as usize).min(cells - 1);
        seen[cell(0.5 + 0.5 * way.z) * cells + cell(way.y.atan2(way.x) / TAU + 0.5)] += 1.0;
    }
    for (row, column) in (0..steps * steps).map(|at| (at / steps, at % steps)) {
        let [z, turn] = [row, column].map(|at| (at as f32 + 0.5) / steps as f32 * 2.0 - 1.0);
        let share = density((Vec2::from_angle(turn * PI) * (1.0 - z * z).sqrt()).extend(z)) * 2.0 * TAU;
        expected[row * cells / steps * cells + column * cells / steps] +=
            f64::from(share) * DRAWS as f64 / (steps * steps) as f64;
    }
    let (statistic, freedom) = statistic(&seen, &expected);
    assert!(freedom > 50.0 && statistic < freedom + 4.0 * (2.0 * freedom).sqrt(), "{statistic} for {freedom}");
}

fn pixel(picture: &Picture, x: u32, y: u32) -> Vec3 {
    picture.pixels[(y * picture.size[0] + x) as usize]
}

fn mean(picture: &Picture) -> Vec3 {
    picture.pixels.iter().sum::<Vec3>() / picture.pixels.len() as f32
}

/// The root of the mean squared difference.
fn difference(a: &Picture, b: &Picture) -> f32 {
    let squares = a.pixels.iter().zip(&b.pixels).map(|(a, b)| a.distance_squared(*b));
    (squares.sum::<f32>() / (3 * a.pixels.len()) as f32).sqrt()
}
