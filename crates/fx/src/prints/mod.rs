//! Snow, sand, mud or ice on the ground, and what is pressed into it. docs/footprints.md explains the method.

mod bed;
mod bodies;
mod feet;
mod grain;
mod hollows;
mod mark;
mod trails;
mod wheels;

use std::path::Path;
use std::sync::Arc;

use glam::{FloatExt, Vec2, Vec3};
use walla_base::math::{ease, plan};
use walla_base::{Diagnostic, Result};
use walla_geom::{Aabb, Material, Region};
use walla_render::{Lattice, Relief};
use walla_scene::Ground;

pub use feet::{Kick, Step, steps};
pub use mark::{Form, Mark};
pub use trails::{Gait, Trail};

use crate::squares::Squares;
use bed::Bed;
use grain::{grain, solid_grain};
use hollows::Hollows;
use mark::Slopes;

/// Of a square. At the finest level a cell is then 8 mm. Metres.
const SIDE: f32 = 1.0;
/// The cover thins to nothing over this far from its edge. Metres.
const EDGE: f32 = 0.5;
/// Where there is no cover, its surface is this far under the ground. Metres.
const BURIED: f32 = 0.02;
/// What is left under a foot: a share of the depth, and at least so many metres.
const PACKED: (f32, f32) = (0.1, 0.003);
/// The height of a whole mound and of a whole ridge, and the most that they make with drifts and crumbs, in depths.
const MOUND: f32 = 0.45;
const RIDGE: f32 = 0.2;
const TALLEST: f32 = 3.2;
/// No mark takes more than this share of the depth from ice. Steeper sides would mirror the dark ground.
const SCUFFED: f32 = 0.05;
/// Frost lies at least and at most this far under unmarked ice, in depths, and between those so many for each metre of a
/// lattice's cell. Any deeper, and its edges would be shaded as steep.
const FROSTED: (f32, f32, f32) = (0.14, 0.8, 16.0);
/// It stands no further over the ice than this, in depths.
const PROUD: f32 = 0.025;
/// Both lie lower by this for each level that is coarser than so many cells to a metre. A ray that leaves the ice sees a coarser
/// level of the frost, and would otherwise start under that and come back black.
const STEPPED: f32 = 0.1;
const FINEST: f32 = 128.0;
/// For all those, ice counts as no deeper than this. Metres.
const THIN: f32 = 0.015;
/// What is further than this from the ground does not touch it. Metres.
const TOUCH: f32 = 0.2;

/// How a cover answers to what touches it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stuff {
    /// It gives way.
    Soft,
    /// Feet only scuff it, and wheels scar and crack it.
    Ice,
    /// It lies hidden in ice of the same depth, and stands proud of that where it is scarred or cracked.
    Frost,
}

/// What lies on the ground.
#[derive(Clone, Debug)]
pub struct Cover {
    /// Its look, under its name.
    pub material: Material,
    /// Where.
    pub region: Region,
    /// Metres.
    pub depth: f32,
    /// How far the sides of a print run, from 0, upright, to 1, as dry sand's.
    pub slump: f32,
    /// How lumpy what is heaped up is. 1 is snow's.
    pub crumbs: f32,
    /// How deeply that is cracked, from 0 to 1.
    pub cracks: f32,
    /// How uneven it is before it is trodden, from 0 to 1.
    pub drifts: f32,
    /// The same for its small bumps.
    pub clods: f32,
    /// Multiplies how much of it feet kick up.
    pub kicks: f32,
    /// What it is made of.
    pub stuff: Stuff,
    /// What has crossed it with no animation.
    pub trails: Vec<Trail>,
}

/// A cover with its marks. A frame shows those that began before it, so it needs no other frame.
pub struct Prints {
    cover: Cover,
    bed: Bed,
    squares: Squares,
    marks: Vec<Mark>,
    /// For each square, the marks that reach it, from the oldest.
    marked: Vec<Vec<u32>>,
    hollows: Hollows,
    kicks: Vec<Kick>,
}

impl Prints {
    /// A cover that only its trails have crossed.
    pub fn new(cover: Cover, ground: Arc<Ground>) -> Result<Self> {
        let bed = Bed::new(ground, &cover.region);
        let heights = |corner: Vec2| {
            let probes = Lattice { corner, cell: SIDE / 4.0, side: 5 }.points();
            let found = probes.filter_map(|point| bed.at(point));
            let [low, high] = found.fold([f32::MAX, f32::MIN], |[low, high], own| [low.min(own), high.max(own)]);
            let margin = BURIED + 0.25 * (high - low);
            (low <= high).then_some([low - margin, high + margin + TALLEST * cover.depth])
        };
        let squares = Squares::new(&cover.region, SIDE, heights)?;
        if squares.boxes.is_empty() {
            return Err(Diagnostic::error("there is no ground here to leave prints in").into());
        }
        let (marked, laid) = (vec![Vec::new(); squares.boxes.len()], cover.trails.iter().flat_map(Trail::marks));
        let laid: Vec<Mark> = laid.collect();
        let mut all =
            Self { cover, bed, squares, marks: Vec::new(), marked, hollows: Hollows::default(), kicks: Vec::new() };
        laid.into_iter().for_each(|mark| all.add(mark));
        Ok(all)
    }

    fn slopes(&self) -> Slopes {
        let Cover { depth, slump, .. } = self.cover;
        Slopes { wall: 0.008 + depth.min(0.3) * 0.2.lerp(1.3, slump), ridge: 0.025 + 0.6 * depth.min(0.3) }
    }

    /// Presses something in, such as a [`Mark::divot`]. They can come in any order.
    pub fn add(&mut self, mark: Mark) {
        match mark.form {
            _ if self.cover.stuff == Stuff::Soft => self.keep(mark),
            Form::Rut(start) => wheels::on_ice(mark, start).into_iter().for_each(|own| self.keep(own)),
            _ => self.keep(Mark { depth: SCUFFED * mark.depth, ..mark }),
        }
    }

    fn keep(&mut self, mark: Mark) {
        // The coarsest lattice looks a quarter of a square beyond its own.
        let ([low, high], id) = (mark.reach(self.slopes()), self.marks.len() as u32);
        let mut is_seen = false;
        for square in self.squares.touching([low - 0.25 * SIDE, high + 0.25 * SIDE]) {
            let list = &mut self.marked[square];
            list.insert(list.partition_point(|&own| self.marks[own as usize].frames[0] <= mark.frames[0]), id);
            is_seen = true;
        }
        self.marks.extend(is_seen.then_some(mark));
    }

    fn touches(&self, point: Vec3) -> bool {
        let floor = self.bed.at(plan(point));
        floor.is_some_and(|floor| (-TOUCH..TOUCH + self.cover.depth).contains(&(point.y - floor)))
    }

    /// Each lifting of a foot from the cover.
    pub fn kicks(&self) -> &[Kick] {
        &self.kicks
    }

    /// The square that a point is in.
    pub fn square_at(&self, point: Vec2) -> Option<usize> {
        self.squares.touching([point; 2]).next()
    }

    /// Whether a square is any different at one frame from how it is at a later one.
    pub fn changes(&self, square: usize, [from, to]: [f64; 2]) -> bool {
        let own = self.squares.boxes[square];
        self.marked[square].iter().map(|&id| &self.marks[id as usize]).any(|mark| {
            let [low, high] = mark.reach(self.slopes());
            let is_over = low.cmplt(plan(own.max)).all() && high.cmpgt(plan(own.min)).all();
            is_over && mark.frames[0] < to && mark.frames[1] > from
        }) || self.hollows.change([plan(own.min), plan(own.max)], self.slopes(), [from, to])
    }

    /// (trough, mound, ridge), each from 0 to 1, on a lattice that is within a quarter of a metre of a square.
    pub fn map(&self, square: usize, lattice: &Lattice, frame: f64) -> Vec<Vec3> {
        let mut map = vec![Vec3::ZERO; lattice.side.pow(2)];
        let marks = self.marked[square].iter().map(|&id| &self.marks[id as usize]);
        let mut begun = marks.take_while(|mark| mark.frames[0] < frame).peekable();
        let corners = [lattice.corner, lattice.point([lattice.side - 1; 2])];
        if begun.peek().is_some() || self.hollows.change(corners, self.slopes(), [f64::MIN, frame]) {
            // Anything finer would run down a wall as flutes.
            let frayed = |at: Vec2| 0.3 * self.cover.crumbs.min(1.5) * grain(at, 0.08, lattice.cell);
            let rag: Vec<f32> = lattice.points().map(frayed).collect();
            begun.for_each(|mark| mark.press((&mut map, &rag), lattice, self.slopes(), frame));
            let share = if self.cover.stuff == Stuff::Soft { 1.0 } else { SCUFFED };
            self.hollows.press((&mut map, &rag), lattice, (self.slopes(), share), frame);
        }
        map
    }

    /// Writes the tiles of the map that have marks at a frame.
    pub fn write_maps(&self, folder: &Path, frame: i32) -> Result<()> {
        let marked = (0..self.marked.len()).filter(|&square| self.changes(square, [f64::MIN, frame.into()]));
        let texels = |square: usize, lattice: &Lattice| self.map(square, lattice, frame.into());
        self.squares.write_maps((folder, &self.cover.material.name, frame), marked, texels)
    }

    /// Of the cover at a point, from its map there and how much of a wall that is, from 0 to 1. Metres.
    #[inline]
    fn thickness(&self, point: Vec2, (Vec3 { x: trough, y: mound, z: ridge }, steep): (Vec3, f32), cell: f32) -> f32 {
        let Cover { depth, crumbs, cracks, drifts, clods, .. } = self.cover;
        let grain = |size: f32| grain(point, size, cell);
        let bumps = 0.2 * grain(0.13) + 0.12 * grain(0.055) + 0.07 * grain(0.024);
        let uneven = drifts * (0.42 * grain(1.7) + 0.15 * grain(0.43)) + clods * bumps;
        let (mut top, heaped) = (1.0 + uneven, mound.max(ridge));
        if self.cover.stuff != Stuff::Soft {
            let level = libm::log2f(cell * FINEST).clamp(0.0, 5.0);
            let ice = depth * top - depth.min(THIN) * (trough.min(SCUFFED) + STEPPED * level);
            if self.cover.stuff == Stuff::Ice {
                return ice;
            }
            let white = 2.9 * trough * (1.0 + 0.35 * grain(0.19) + 0.3 * grain(0.03) + 0.3 * grain(0.016));
            return ice + depth.min(THIN) * ((FROSTED.2 * cell).clamp(FROSTED.0, FROSTED.1) * (white - 1.0)).min(PROUD);
        }
        if heaped > 0.0 {
            // What lies on top stops at the brink.
            let brink = (1.0 - trough).powi(4);
            let lumps = (grain(0.021) + 0.6 * grain(0.05) - 0.25).max(0.0) * heaped.sqrt();
            let crack = (1.0 - ease(grain(0.085).abs() / 0.14)) * (0.03 / cell - 1.0).clamp(0.0, 1.0);
            top += (MOUND * mound + RIDGE * ridge) * (1.0 + 0.5 * grain(0.13));
            top += (0.17 * crumbs * lumps - 0.3 * cracks * crack * heaped) * brink;
        }
        let packed = (PACKED.0 * depth).max(PACKED.1);
        let (height, wall) = ((depth * top).max(packed).lerp(packed, trough), 4.0 * trough * (1.0 - trough) * steep);
        if wall <= 0.0 {
            return height;
        }
        let crumbled = 0.17 * solid_grain(point, height, 0.042, cell);
        (height + depth.min(0.1) * crumbs * wall * crumbled).max(packed)
    }
}

impl Relief for Prints {
    fn material(&self) -> &Material {
        &self.cover.material
    }

    fn side(&self) -> f32 {
        SIDE
    }

    fn squares(&self) -> &[Aabb] {
        &self.squares.boxes
    }

    fn heights(&self, square: usize, lattice: &Lattice, frame: f64) -> Vec<f32> {
        let (is_inner, lowest) = (self.squares.is_inner(square, 2.0 * EDGE), self.squares.boxes[square].min.y);
        let (map, side, wall) = (self.map(square, lattice, frame), lattice.side, self.slopes().wall);
        let steep = |at: usize| {
            let rise = |(own, stride): (usize, usize)| {
                map[at + stride * usize::from(own + 1 < side)].x - map[at - stride * usize::from(own > 0)].x
            };
            ease(Vec2::from([(at % side, 1), (at / side, side)].map(rise)).length() * wall / (2.0 * lattice.cell))
        };
        let height = |(at, point): (usize, Vec2)| {
            let texel = (map[at], if map[at].x > 0.0 { steep(at) } else { 0.0 });
            let Some(floor) = self.bed.at(point) else { return lowest };
            let ragged = || 0.5 * EDGE * self.cover.drifts * (1.0 + grain(point, 0.6, lattice.cell));
            let kept = if is_inner { 1.0 } else { ease((self.squares.inside(point) - ragged()) / EDGE) };
            floor + (-BURIED).lerp(self.thickness(point, texel, lattice.cell), kept)
        };
        lattice.points().enumerate().map(height).collect()
    }
}
