//! A contact sheet: rows of posed figures, each rendered in a cell of its own with a label under it.

use std::borrow::Cow;

use glam::{DAffine3, Quat, Vec2, Vec3, Vec3Swizzles};
use walla_base::{FrameRate, Interval, Keyed, Progress, Result, Time, limits};
use walla_crowd::Member;
use walla_geom::{Aabb, Material, Mesh, MeshPiece};
use walla_render::{Figure, Figures, Model, Picture, RenderSettings, Renderer};
use walla_scene::{Camera, Daylight, Set};

use crate::lettering::{LETTER, letter};

/// The height of a line of text. Pixels.
const LINE: u32 = 18;
/// Linear radiance, before the view transform.
const PAPER: Vec3 = Vec3::splat(0.015);
const INK: Vec3 = Vec3::splat(1.6);
const BACKDROP: Vec3 = Vec3::new(0.13, 0.15, 0.18);
/// In heights of a cell: how far off the camera is, and how far the figures are from the floor and the wall.
const DISTANCE: f32 = 400.0;
const SHELF: f32 = 2.0;
/// How much is kept beyond a cell, for the other poses that share its model. Heights of a cell.
const SPARE: f32 = 0.03;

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

/// The box of what a body's head moves most, or else of everything. `meshes` are its `parts` at full detail, posed.
pub(crate) fn head_box(member: &Member, parts: &[usize], meshes: &[Mesh]) -> Aabb {
    let body = &member.body;
    let in_head = |joint| body.skeleton.lineage(joint).any(|above| Some(&above) == member.fit.neck.last());
    let points = parts.iter().map(|&part| &body.parts()[part]).zip(meshes).flat_map(|(part, mesh)| {
        let weight = move |vertex: u32| {
            part.weights().of(vertex as usize).filter(|it| in_head(it.0)).map(|it| it.1).sum::<f32>()
        };
        let vertices = part.source_vertices(0).iter().zip(&mesh.positions);
        vertices.filter(move |each| weight(*each.0) > 0.7).map(|each| *each.1)
    });
    Some(Aabb::around(points))
        .filter(|bounds| !bounds.is_empty())
        .unwrap_or_else(|| meshes.iter().fold(Aabb::EMPTY, |all, mesh| all.union(mesh.bounds())))
}

/// A row's figures in their places. Those with the same triangles share a model, so rays need only one tree for them.
#[derive(Default)]
struct Row {
    models: Vec<Model>,
    /// Beside the models: their meshes, cropped to a cell.
    meshes: Vec<Vec<Mesh>>,
    /// Each one's model, points and normals.
    figures: Vec<(usize, Vec<Vec3>, Vec<Vec3>)>,
}

impl Row {
    /// Each cell is one unit high and `width` across.
    fn new(cells: Vec<Cell>, width: f32, left: f32) -> Self {
        let (mut row, half) = (Self::default(), Vec2::new(0.5 * width, 0.6));
        // The triangles of the last model before it was cropped, and the vertices that it kept.
        let (mut whole, mut kept): (Vec<Vec<[u32; 3]>>, Vec<Vec<usize>>) = Default::default();
        for (Cell { meshes, materials, middle, height, turn, .. }, column) in cells.into_iter().zip(0..) {
            let (turn, place) =
                (Quat::from_rotation_y(turn), Vec3::new(left + (column as f32 + 0.5) * width, SHELF, 0.0));
            let in_cell = |point: Vec3| turn * (point - middle) / height;
            let is_same = meshes.iter().map(|mesh| &mesh.triangles).eq(&whole)
                && row.models.last().is_some_and(|last| last.materials == materials);
            if meshes.is_empty() {
                continue;
            } else if !is_same {
                let is_near = |point: Vec3| in_cell(point).xy().abs().cmple(half + SPARE).all();
                let cropped;
                (cropped, kept) = meshes.iter().map(|mesh| crop(mesh, is_near)).unzip();
                whole = meshes.iter().map(|mesh| mesh.triangles.clone()).collect();
                row.meshes.push(cropped);
                row.models.push(Model { materials, level_errors: vec![0.0], wardrobe: Vec::new() });
            }
            // What would reach into the next cell is squashed against the side of its own.
            let placed = |point: Vec3| place + point.xy().clamp(-half, half).extend(point.z);
            let vertices = meshes.iter().zip(&kept).flat_map(|(mesh, kept)| kept.iter().map(move |&at| (mesh, at)));
            let (points, normals) =
                vertices.map(|(mesh, at)| (placed(in_cell(mesh.positions[at])), turn * mesh.normals[at])).unzip();
            row.figures.push((row.models.len() - 1, points, normals));
        }
        row
    }
}

impl Figures for Row {
    fn models(&self) -> &[Model] {
        &self.models
    }

    fn parts(&self, model: usize, _: usize) -> Vec<Cow<'_, Mesh>> {
        self.meshes[model].iter().map(Cow::Borrowed).collect()
    }

    fn count(&self) -> usize {
        self.figures.len()
    }

    fn figure(&self, agent: usize, _: Interval) -> Option<Figure> {
        let (model, points, _) = &self.figures[agent];
        (!points.is_empty()).then(|| Figure {
            model: *model,
            bounds: Aabb::around(points.iter().copied()).grown(0.01),
            scale: 1.0,
        })
    }

    fn color(&self, _: usize, _: usize) -> Option<Vec3> {
        None
    }

    fn deform(&self, agent: usize, _: Time, _: usize, points: &mut Vec<Vec3>, normals: &mut Vec<Vec3>) -> DAffine3 {
        points.clone_from(&self.figures[agent].1);
        normals.clone_from(&self.figures[agent].2);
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
        let mut sheet = Picture { size: size.map(|side| side as u32), pixels, ..Picture::default() };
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
        let set = Set::new(vec![wall], vec![Material { emission: BACKDROP, ..Material::plain("wall", Vec3::ZERO) }]);
        let row = Row::new(cells, width, -0.5 * across);
        let camera = Camera::level(
            Keyed::constant(Vec3::new(0.0, SHELF, DISTANCE)),
            Keyed::constant(Vec3::Y * SHELF),
            Keyed::constant(36.0 * DISTANCE / across),
        );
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
        Renderer::new(Some(&set), &row)?.frame(&camera, &daylight, 0.0, FrameRate::FILM, &settings)
    }
}

/// The triangles that have a corner that is near, and the vertices that they use.
fn crop(mesh: &Mesh, is_near: impl Fn(Vec3) -> bool) -> (Mesh, Vec<usize>) {
    fn picked<T: Copy>(all: &[T], some: &[usize]) -> Vec<T> {
        some.iter().filter_map(|&at| all.get(at).copied()).collect()
    }
    let (mut triangles, mut pieces, mut kept) = (Vec::new(), mesh.pieces.clone(), Vec::new());
    let mut places = vec![None; mesh.positions.len()];
    for piece in &mut pieces {
        let (first, own) =
            (triangles.len() as u32, &mesh.triangles[piece.triangles.start as usize..piece.triangles.end as usize]);
        for corners in own.iter().filter(|corners| corners.iter().any(|&at| is_near(mesh.positions[at as usize]))) {
            triangles.push(corners.map(|at| {
                *places[at as usize].get_or_insert_with(|| {
                    kept.push(at as usize);
                    kept.len() as u32 - 1
                })
            }));
        }
        piece.triangles = first..triangles.len() as u32;
    }
    let [positions, normals, colors] = [&mesh.positions, &mesh.normals, &mesh.colors].map(|all| picked(all, &kept));
    (
        Mesh {
            name: mesh.name.clone(),
            positions,
            normals,
            uvs: picked(&mesh.uvs, &kept),
            colors,
            triangles,
            pieces,
            polygons: None,
        },
        kept,
    )
}

/// Lines of text from a top left corner. One that is too long is cut short.
fn write<'a>(picture: &mut Picture, [left, top]: [u32; 2], room: u32, lines: impl Iterator<Item = &'a str>) {
    for (line, top) in lines.zip((top as usize + 1..).step_by(LINE as usize)) {
        letter(line.chars().take(room as usize / LETTER[0]), |[x, y], ink| {
            picture.pixels[(top + y) * picture.size[0] as usize + left as usize + x] = PAPER.lerp(INK, ink.powi(3));
        });
    }
}
