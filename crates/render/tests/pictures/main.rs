//! Whole pictures. They are out of the library, whose own tests would compile the whole renderer again.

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
mod scenes;
mod skin;
mod sprites;
mod surfaces;

use std::f32::consts::PI;
use std::sync::Arc;

use glam::{DAffine3, Vec2, Vec3};
use walla_base::{FrameRate, Interval, Keyed, Time};
use walla_geom::{Aabb, Material, Mesh, MeshPiece, Texture, Wrap};
use walla_render::{
    Figure, Figures, Grade, ImageId, Lighting, Model, Picture, RenderSettings, Renderer, Shooting, Styling,
};
use walla_scene::{Camera, Daylight, Set};

use self::scenes::*;

impl Balls {
    fn none() -> Self {
        Self::new(grey(0.5), [])
    }
}

/// A rectangle from its middle and its half sides, with the unit square of UVs.
fn card(middle: Vec3, right: Vec3, up: Vec3, material: u32) -> Mesh {
    let uvs = vec![Vec2::ZERO, Vec2::X, Vec2::ONE, Vec2::Y];
    let positions = uvs.iter().map(|uv| middle + right * (2.0 * uv.x - 1.0) + up * (2.0 * uv.y - 1.0)).collect();
    let (triangles, pieces) = (vec![[0, 1, 2], [0, 2, 3]], vec![MeshPiece { triangles: 0..2, material }]);
    Mesh { positions, normals: vec![right.cross(up).normalize(); 4], uvs, triangles, pieces, ..Mesh::default() }
}

fn glowing(emission: Vec3) -> Material {
    Material { emission, metallic: 1.0, ..grey(0.0) }
}

fn even_sky(radiance: f32) -> Daylight {
    Daylight { sun: Vec3::ZERO, zenith: Vec3::splat(radiance), horizon: Vec3::splat(radiance), ..Daylight::default() }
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
