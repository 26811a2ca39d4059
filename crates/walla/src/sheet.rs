//! A contact sheet: rows of posed figures, each rendered in a cell of its own with a label under it.

use std::borrow::Cow;

use glam::{Affine3A, DAffine3, Quat, Vec2, Vec3, Vec3Swizzles};
use noto_sans_mono_bitmap::{FontWeight, RasterHeight, get_raster, get_raster_width};
use walla_base::{FrameRate, Interval, Keyed, Progress, Result, Time, limits};
use walla_geom::{Material, Mesh, MeshPiece};
use walla_render::{Figure, Figures, Model, Picture, RenderSettings, Renderer};
use walla_scene::{Camera, Daylight, Set};

/// The height of a line of text. Pixels.
const LINE: u32 = 18;
/// Linear radiance, before the view transform.
const PAPER: Vec3 = Vec3::splat(0.015);
const INK: Vec3 = Vec3::splat(1.6);
const BACKDROP: Vec3 = Vec3::new(0.13, 0.15, 0.18);
/// In heights of a cell: how far off the camera is, and how far apart figures stand so as not to shade each other.
const DISTANCE: f32 = 400.0;
const SHELF: f32 = 2.0;

/// One figure of a sheet.
#[derive(Default)]
pub(crate) struct Cell {
    /// Posed, upright and facing +Z. With none, the cell is left empty.
    pub meshes: Vec<Mesh>,
    /// What their pieces index.
    pub materials: Vec<Material>,
    /// What is in the middle of the cell, and how much of the figure fills its height.
    pub middle: Vec3,
    pub height: f32,
    /// How far the figure is turned to its left. Radians.
    pub turn: f32,
    /// It may have several lines.
    pub label: String,
}

/// How a sheet is laid out.
#[derive(Clone, Copy)]
pub(crate) struct Sheet {
    pub rows: usize,
    pub columns: usize,
    /// The width and height of each cell's picture. Pixels.
    pub cell: [u32; 2],
    /// The lines of text over each row and under each cell.
    pub lines: [u32; 2],
    pub samples: u32,
}

struct Nobody;

impl Figures for Nobody {
    fn models(&self) -> &[Model] {
        &[]
    }

    fn parts(&self, _: usize, _: usize) -> Vec<Cow<'_, Mesh>> {
        Vec::new()
    }

    fn count(&self) -> usize {
        0
    }

    fn figure(&self, _: usize, _: Interval) -> Option<Figure> {
        None
    }

    fn color(&self, _: usize, _: usize) -> Option<Vec3> {
        None
    }

    fn deform(&self, _: usize, _: Time, _: usize, _: &mut Vec<Vec3>, _: &mut Vec<Vec3>) -> DAffine3 {
        DAffine3::IDENTITY
    }
}

impl Sheet {
    /// Draws each row in turn. `row` gives its heading and its cells.
    pub fn draw(self, progress: &dyn Progress, row: impl Fn(usize) -> (String, Vec<Cell>)) -> Result<Picture> {
        let ([width, height], [over, under]) = (self.cell, self.lines.map(|lines| lines * LINE));
        let size = [self.columns as u64 * u64::from(width), self.rows as u64 * u64::from(over + height + under)];
        size.iter().try_for_each(|&side| limits::IMAGE_SIDE.check(side))?;
        let pixels = vec![PAPER; (size[0] * size[1]) as usize];
        let mut sheet = Picture { size: size.map(|side| side as u32), pixels, stats: Default::default() };
        progress.begin("Drawing the sheet", self.rows as u64);
        for (index, top) in (0..self.rows).zip((0..).step_by((over + height + under) as usize)) {
            let (heading, mut cells) = row(index);
            cells.truncate(self.columns);
            write(&mut sheet, [2, top], size[0] as u32 - 2, heading.lines().take(self.lines[0] as usize));
            for (cell, left) in cells.iter().zip((0..).step_by(width as usize)) {
                write(
                    &mut sheet,
                    [left + 2, top + over + height],
                    width - 2,
                    cell.label.lines().take(self.lines[1] as usize),
                );
            }
            let strip = self.render(cells)?.pixels;
            sheet.pixels[((top + over) as usize * size[0] as usize)..][..strip.len()].copy_from_slice(&strip);
            progress.advance(1);
        }
        Ok(sheet)
    }

    /// The cells stand side by side before a wall, each one unit high, and a long lens sees them all from the front.
    fn render(self, cells: Vec<Cell>) -> Result<Picture> {
        let width = self.cell[0] as f32 / self.cell[1] as f32;
        let across = self.columns as f32 * width;
        let corners = [[-1.0, 0.0], [1.0, 0.0], [1.0, 2.0], [-1.0, 2.0]];
        let wall = Mesh {
            positions: corners.map(|[x, y]| Vec3::new(x * across, y * SHELF, -SHELF)).into(),
            normals: vec![Vec3::Z; 4],
            triangles: vec![[0, 1, 2], [0, 2, 3]],
            pieces: vec![MeshPiece { triangles: 0..2, material: 0 }],
            ..Mesh::default()
        };
        let mut set =
            Set::new(vec![wall], vec![Material { emission: BACKDROP, ..Material::plain("wall", Vec3::ZERO) }]);
        for (Cell { mut meshes, materials, middle, height, turn, .. }, column) in cells.into_iter().zip(0..) {
            let place = Vec3::new((column as f32 + 0.5) * width - 0.5 * across, SHELF, 0.0);
            let scaled = Affine3A::from_scale_rotation_translation(
                Vec3::splat(1.0 / height),
                Quat::from_rotation_y(turn),
                place,
            );
            for mesh in &mut meshes {
                mesh.transform(&(scaled * Affine3A::from_translation(-middle)));
                crop(mesh, place.xy(), Vec2::new(0.5 * width, 0.6));
            }
            meshes.retain(|mesh| !mesh.triangles.is_empty());
            set.add(Set::new(meshes, materials));
        }
        let camera = Camera {
            position: Keyed::constant(Vec3::new(0.0, SHELF, DISTANCE)),
            look_at: Keyed::constant(Vec3::Y * SHELF),
            focal_length: Keyed::constant(36.0 * DISTANCE / across),
            film_width: 36.0,
        };
        let daylight = Daylight {
            to_sun: Vec3::new(0.38, 0.42, 0.82).normalize(),
            sun: Vec3::new(2.9, 2.75, 2.5),
            sun_angle: 0.25,
            zenith: Vec3::splat(0.45),
            horizon: Vec3::splat(0.55),
        };
        let size = [self.columns as u32 * self.cell[0], self.cell[1]];
        let settings =
            RenderSettings { size, samples: self.samples, bounces: 1, shutter: 0.0, ..RenderSettings::default() };
        Renderer::new(Some(&set), &Nobody)?.frame(&camera, &daylight, 0.0, FrameRate::FILM, &settings)
    }
}

/// Drops the triangles that are wholly out of a cell, and keeps the rest from reaching into the next.
fn crop(mesh: &mut Mesh, middle: Vec2, half: Vec2) {
    let is_inside: Vec<_> = mesh.positions.iter().map(|point| (point.xy() - middle).abs().cmple(half).all()).collect();
    mesh.retain(|_, corners| corners.iter().any(|&vertex| is_inside[vertex as usize]));
    for point in &mut mesh.positions {
        *point = point.xy().clamp(middle - half, middle + half).extend(point.z);
    }
}

/// Lines of text from a top left corner. One that is too long is cut short.
fn write<'a>(picture: &mut Picture, [left, top]: [u32; 2], room: u32, lines: impl Iterator<Item = &'a str>) {
    let glyph = |letter: char| get_raster(letter, FontWeight::Regular, RasterHeight::Size16);
    let pitch = get_raster_width(FontWeight::Regular, RasterHeight::Size16);
    for (line, top) in lines.zip((top as usize + 1..).step_by(LINE as usize)) {
        let glyphs = line.chars().filter_map(|letter| glyph(letter).or(glyph('?'))).take(room as usize / pitch);
        for (glyph, left) in glyphs.zip((left as usize..).step_by(pitch)) {
            for (row, y) in glyph.rows().zip(top..) {
                let pixels = &mut picture.pixels[y * picture.size[0] as usize + left..];
                pixels
                    .iter_mut()
                    .zip(row)
                    .for_each(|(pixel, &ink)| *pixel = PAPER.lerp(INK, (f32::from(ink) / 255.0).powi(3)));
            }
        }
    }
}
