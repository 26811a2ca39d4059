//! Cuts a region into the squares of a relief, and writes maps of those.

use std::io::Cursor;
use std::path::Path;

use foldhash::HashMap;
use glam::{IVec2, Vec2, Vec3};
use walla_base::math::{plan, raised};
use walla_base::{Diagnostic, Place, Result, files};
use walla_geom::{Aabb, Region, Shape};
use walla_render::Lattice;
use walla_scene::Ground;

/// More squares than this take longer to sort for each frame than a frame takes to trace.
const MOST: f32 = 300_000.0;
/// A map's tile has so many squares along its side, and each of those so many texels.
const TILE_SQUARES: i32 = 8;
const SQUARE_TEXELS: usize = 128;

/// The squares of the world's grid that a region touches.
pub(crate) struct Squares {
    pub side: f32,
    pub boxes: Vec<Aabb>,
    region: Region,
    outline: Vec<Vec2>,
    by_cell: HashMap<IVec2, usize>,
}

impl Squares {
    /// `heights` gives the least and the greatest over the square with a least corner, unless it is left out.
    pub fn new(region: &Region, side: f32, heights: impl Fn(Vec2) -> Option<[f32; 2]>) -> Result<Self> {
        let (bounds, outline) = (region.shape.bounds(), region.shape.corners());
        if (plan(bounds.size()) / side + 1.0).element_product() > MOST {
            let most = (MOST.sqrt() * side).round();
            let error = Diagnostic::error(format!("this area is larger than {most} m by {most} m"));
            return Err(error.hint("cover only what is near, and colour the rest with [[material]]").into());
        }
        let mut all = Self { side, boxes: Vec::new(), region: region.clone(), outline, by_cell: HashMap::default() };
        for cell in cells([plan(bounds.min), plan(bounds.max)], side) {
            let corner = cell.as_vec2() * side;
            if let Some([low, high]) =
                (all.inside(corner + 0.5 * side) > -0.71 * side).then(|| heights(corner)).flatten()
            {
                all.by_cell.insert(cell, all.boxes.len());
                all.boxes.push(Aabb { min: raised(corner, low), max: raised(corner + side, high) });
            }
        }
        Ok(all)
    }

    /// How far a point is inside the region's edge. It is negative outside.
    pub fn inside(&self, point: Vec2) -> f32 {
        if let Shape::Disc(centre, radius) = self.region.shape {
            return radius - point.distance(plan(centre));
        }
        let from_edge = |(&a, &b): (&Vec2, &Vec2)| {
            let along = ((point - a).dot(b - a) / (b - a).length_squared().max(1e-12)).clamp(0.0, 1.0);
            point.distance(a.lerp(b, along))
        };
        let nearest = self.outline.iter().zip(self.outline.iter().cycle().skip(1)).map(from_edge).fold(1e9, f32::min);
        if self.region.shape.contains(point) { nearest } else { -nearest }
    }

    /// Whether all of a square, and the cell around it, is further inside than a margin.
    pub fn is_inner(&self, square: usize, margin: f32) -> bool {
        self.inside(plan(self.boxes[square].centre())) > margin + 1.1 * self.side
    }

    /// The squares that a box of the plan touches.
    pub fn touching(&self, corners: [Vec2; 2]) -> impl Iterator<Item = usize> {
        cells(corners, self.side).filter_map(|cell| self.by_cell.get(&cell).copied())
    }

    /// Writes `NAME.X_Z.FRAME.exr` for each tile that has one of some squares. `texels` fills a lattice over a square.
    pub fn write_maps(
        &self,
        (folder, name, frame): (&Path, &str, i32),
        squares: impl Iterator<Item = usize>,
        texels: impl Fn(usize, &Lattice) -> Vec<Vec3>,
    ) -> Result<()> {
        let cell_of = |square: usize| (plan(self.boxes[square].centre()) / self.side).floor().as_ivec2();
        let tile_of = |square: &usize| cell_of(*square).div_euclid(IVec2::splat(TILE_SQUARES)).to_array();
        let mut squares: Vec<usize> = squares.collect();
        squares.sort_by_key(tile_of);
        let (cell, size) = (self.side / SQUARE_TEXELS as f32, TILE_SQUARES as u32 * SQUARE_TEXELS as u32);
        for tile in squares.chunk_by(|a, b| tile_of(a) == tile_of(b)) {
            let mut image = image::Rgb32FImage::new(size, size);
            for &square in tile {
                let lattice = Lattice { corner: plan(self.boxes[square].min) + 0.5 * cell, cell, side: SQUARE_TEXELS };
                let first = cell_of(square).rem_euclid(IVec2::splat(TILE_SQUARES)).as_uvec2() * SQUARE_TEXELS as u32;
                for (at, texel) in texels(square, &lattice).into_iter().enumerate() {
                    let (x, z) = ((at % SQUARE_TEXELS) as u32, (at / SQUARE_TEXELS) as u32);
                    image.put_pixel(first.x + x, first.y + z, image::Rgb(texel.to_array()));
                }
            }
            let ([x, z], mut bytes) = (tile_of(&tile[0]), Cursor::new(Vec::new()));
            let path = folder.join(format!("{name}.{x}_{z}.{frame:04}.exr"));
            let fault = |error| Diagnostic::error(format!("cannot write this map: {error}")).at(Place::file(&path));
            image.write_with_encoder(image::codecs::openexr::OpenExrEncoder::new(&mut bytes)).map_err(fault)?;
            files::write(&path, bytes.get_ref())?;
        }
        Ok(())
    }
}

/// The height of the highest ground at a point that is among a region's floors.
pub(crate) fn floor(ground: &Ground, region: &Region, point: Vec2) -> Option<f32> {
    let hit = ground.under(raised(point, region.heights[1].min(1e6)), 0.0)?;
    (hit.height >= region.heights[0]).then_some(hit.height)
}

fn cells(corners: [Vec2; 2], side: f32) -> impl Iterator<Item = IVec2> {
    let [low, high] = corners.map(|corner| (corner / side).floor().as_ivec2());
    (low.y..=high.y).flat_map(move |z| (low.x..=high.x).map(move |x| IVec2::new(x, z)))
}
