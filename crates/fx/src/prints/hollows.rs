//! What bodies have pressed into a cover, cell by cell, and the walls, ridges and mounds that go with it.

use foldhash::HashMap;
use glam::{FloatExt, I8Vec2, IVec2, U8Vec2, Vec2, Vec3};
use walla_base::math::ease;
use walla_render::Lattice;

use super::mark::Slopes;

/// From the point of one cell to the next. Metres.
pub(super) const CELL: f32 = 1.0 / 64.0;
/// Cells along the side of a tile.
const TILE: IVec2 = IVec2::splat(16);
/// Nothing stays heaped where this share of the depth is gone.
const SWEPT: f32 = 0.45;

/// A cell as it is pressed deeper.
#[derive(Clone, Copy)]
pub(super) struct Dab {
    pub frame: f32,
    /// In 255ths of the cover's depth.
    pub sunk: u8,
    /// The way that the skin slid, in 127ths of what makes a whole mound.
    pub slide: I8Vec2,
}

/// The dabs of each tile that has any, with their cells in it.
#[derive(Default)]
pub(super) struct Hollows(HashMap<IVec2, Vec<(U8Vec2, Dab)>>);

/// Values on a square of cells.
#[derive(Clone)]
struct Grid {
    side: i32,
    values: Vec<f32>,
}

impl Grid {
    fn index(&self, cell: IVec2) -> Option<usize> {
        (cell.min_element() >= 0 && cell.max_element() < self.side).then(|| (cell.y * self.side + cell.x) as usize)
    }

    fn at(&self, cell: IVec2) -> f32 {
        self.index(cell).map_or(0.0, |index| self.values[index])
    }

    fn raise(&mut self, cell: IVec2, value: f32) {
        self.index(cell).into_iter().for_each(|index| self.values[index] = self.values[index].max(value));
    }

    fn between(&self, point: Vec2) -> f32 {
        let (cell, share) = (point.floor().as_ivec2(), point - point.floor());
        let row = |first: IVec2| self.at(first).lerp(self.at(first + IVec2::X), share.x);
        row(cell).lerp(row(cell + IVec2::Y), share.y)
    }

    /// Along each axis in turn, every value becomes what `join` makes of those that are nearer than a radius in cells.
    /// Each of them comes with its nearness, from 0 to 1.
    fn filtered(&self, radius: f32, join: impl Fn(f32, f32, f32) -> f32) -> Self {
        let (side, far) = (self.side, radius as i32);
        [IVec2::X, IVec2::Y].into_iter().fold(self.clone(), |grid, axis| {
            let one = |cell: IVec2| {
                (-far..=far).fold(0.0, |all, by| join(all, grid.at(cell + axis * by), 1.0 - by.abs() as f32 / radius))
            };
            Self { side, values: (0..side).flat_map(|z| (0..side).map(move |x| IVec2::new(x, z))).map(one).collect() }
        })
    }

    fn blurred(&self, radius: f32) -> Self {
        let whole: f32 = (-(radius as i32)..=radius as i32).map(|by| 1.0 - by.abs() as f32 / radius).sum();
        self.filtered(radius, |all, value, near| all + value * near / whole)
    }
}

impl Slopes {
    /// How far from a dab anything changes. Metres.
    fn around_dab(self) -> f32 {
        2.0 * self.wall + 3.0 * self.ridge
    }
}

impl Hollows {
    pub fn add(&mut self, cell: IVec2, dab: Dab) {
        self.0.entry(cell.div_euclid(TILE)).or_default().push((cell.rem_euclid(TILE).as_u8vec2(), dab));
    }

    /// Those of the tiles that bear on a box of the plan, with their cells.
    fn near(&self, [low, high]: [Vec2; 2], slopes: Slopes) -> impl Iterator<Item = (IVec2, &Dab)> {
        let tile = |point: Vec2| (point / CELL).floor().as_ivec2().div_euclid(TILE);
        let (low, high) = (tile(low - slopes.around_dab()), tile(high + slopes.around_dab()));
        let rows = (low.y..=high.y).take_while(|_| !self.0.is_empty());
        let tiles = rows.flat_map(move |z| (low.x..=high.x).map(move |x| IVec2::new(x, z)));
        let tiles = tiles.filter_map(|tile| self.0.get_key_value(&tile));
        tiles.flat_map(|(tile, dabs)| dabs.iter().map(move |(cell, dab)| (tile * TILE + cell.as_ivec2(), dab)))
    }

    /// Whether a box of the plan may be any different at one frame from how it is at a later one.
    pub fn change(&self, corners: [Vec2; 2], slopes: Slopes, [from, to]: [f64; 2]) -> bool {
        self.near(corners, slopes).any(|(_, dab)| from < dab.frame.into() && to >= dab.frame.into())
    }

    /// Presses them into a map as they are at a frame, at a share of their depth. `rag` frays their edges, in walls.
    pub fn press(
        &self,
        (map, rag): (&mut [Vec3], &[f32]),
        lattice: &Lattice,
        (slopes, share): (Slopes, f32),
        frame: f64,
    ) {
        let corners = [lattice.corner, lattice.point([lattice.side - 1; 2])];
        let mut begun = self.near(corners, slopes).filter(|own| frame >= own.1.frame.into()).peekable();
        if begun.peek().is_none() {
            return;
        }
        let first = ((corners[0] - slopes.around_dab()) / CELL).floor().as_ivec2();
        let side = ((corners[1].x - corners[0].x + 2.0 * slopes.around_dab()) / CELL) as i32 + 3;
        let empty = Grid { side, values: vec![0.0; (side * side) as usize] };
        let (mut sunk, mut pushed, [wall, ridge]) =
            (empty.clone(), empty, [slopes.wall, slopes.ridge].map(|it| it / CELL));
        for (cell, dab) in begun {
            let (depth, slide) = (f32::from(dab.sunk) / 255.0, dab.slide.as_vec2() / 127.0);
            let ahead = (slide.normalize_or_zero() * (wall + ridge)).round().as_ivec2();
            sunk.raise(cell - first, depth);
            pushed.raise(cell - first + ahead, depth * slide.length());
        }
        // The walls are outside the skin, so that the cover does not cut through it.
        let walled = sunk.filtered(wall + 1.0, |all, value, near| all.max(value * (1.0 - (1.0 - near).powi(2))));
        let troughs = walled.blurred((0.7 * lattice.cell / CELL).max(1.6));
        let (ridges, mounds) = (walled.blurred(1.6 * ridge), pushed.blurred(1.3 * ridge));
        for ((texel, point), rag) in map.iter_mut().zip(lattice.points()).zip(rag) {
            let at = point / CELL - first.as_vec2();
            let trough = troughs.between(at);
            let trough = share * (trough - 2.0 * rag * trough * (1.0 - trough)).clamp(0.0, 1.0);
            let [mound, ridge] = [3.5 * mounds.between(at), 3.5 * ridges.between(at)].map(|own| share * ease(own));
            let left = 1.0 - ease(trough / SWEPT);
            *texel = Vec3::new(texel.x.max(trough), texel.y.max(mound) * left, texel.z.max(ridge) * left);
        }
    }
}
