//! How full of liquid space is. A particle in the air or in deep water is a round blur. One near a floor is spread on that as a
//! film of the same volume, so that a puddle lies flat and can be thinner than its particles.

use std::f32::consts::PI;

use glam::{IVec3, Vec2, Vec3, Vec4};
use walla_base::Random;
use walla_base::math::{ease_between, plan, raised};
use walla_geom::Aabb;

use super::bed::LEVEL;
use super::{Bed, Parcel};

/// In sizes, as all lengths here are: the side of a cell, and the radii of a blur and of a film.
pub(super) const CELL: f32 = 0.6;
const BLUR: f32 = 2.0;
const FILM: f32 = 3.8;
/// A film counts from this far under its floor to this far over it.
const FILM_SPAN: [f32; 2] = [-1.3, 3.3];
/// Across a film's top, space goes from full to empty over this much, as it does at the top of many blurs.
const RAMP: f32 = 1.63;
/// A film that would be thinner than this sinks under its floor, which gives it an edge.
const THINNEST: f32 = 0.035;
/// At this, it has faded out altogether.
const FAINTEST: f32 = 1e-4;
/// Nodes along a side of a brick, which has one more all round than its cells need.
pub(super) const NODES: i32 = 18;

/// One particle's part of the field.
pub(super) struct Blot {
    position: Vec3,
    /// Its blur's peak.
    peak: f32,
    film: Option<Film>,
    /// Its velocity and its foam.
    carried: Vec4,
}

struct Film {
    /// Of the floor under it.
    height: f32,
    slope: Vec2,
    radius: f32,
    /// Its thickness in the middle.
    peak: f32,
    /// The radius of the gap that it keeps in foam. Few have one, and they turn foam to lace as it fades.
    gap: f32,
}

/// What blots have added at one point.
#[derive(Clone, Copy, Default)]
pub(super) struct Node {
    blurs: f32,
    thickness: f32,
    /// Its height over each film's floor, times that one's thickness.
    heights: f32,
    /// From 0 to 1: how far it is into a gap in foam.
    pub gap: f32,
    pub weight: f32,
    /// Times their weights: the blots' velocities and foam, and the way to them from here.
    pub carried: Vec4,
    pub inward: Vec3,
}

impl Node {
    /// How high it is over the floor, if there is a film.
    pub fn height(&self) -> Option<f32> {
        (self.thickness > FAINTEST).then(|| self.heights / self.thickness)
    }

    /// From 0 to 1: how much of its foam shows. A stray splat on the floor has none.
    pub fn depth(&self) -> f32 {
        ease_between(0.08, 0.3, self.thickness + self.blurs)
    }

    /// Above zero in the liquid.
    pub fn level(&self) -> f32 {
        let film = |height: f32| {
            // What is cut from the fringe goes into a lip just inside it, or a puddle in many splats would lose volume.
            let times = self.thickness / THINNEST;
            let lip = THINNEST * (3.0 * times - 4.0) * libm::expf(-0.25 * times * times);
            (0.5 + (self.thickness + lip - FAINTEST / self.thickness - height) / RAMP).clamp(0.0, 1.0)
        };
        self.blurs + self.height().map_or(0.0, film) - 0.5
    }
}

impl Blot {
    pub fn new(own: &Parcel, size: f32, bed: &Bed) -> Self {
        let key = Random::new(own.id.into());
        let under = bed.under(own.position, 2.6 * size).filter(|(_, normal)| normal.y > LEVEL);
        let lying = under.map(|(depth, normal)| {
            let slope = -plan(normal) / normal.y;
            let is_open = bed.is_open(own.position, (depth, slope), 0.8 * FILM * size);
            // What falls or leaps keeps its shape until it is nearly down.
            let calm = if is_open { ease_between(0.7, 0.15, own.velocity.dot(normal).abs()) } else { 0.0 };
            let share = ease_between(1.3 + 1.3 * calm, 0.7 + 1.1 * calm, depth / size);
            let radius = if is_open { FILM } else { BLUR };
            let gap = if key.with(1).unit() < 0.3 { share * key.with(2).between(0.9, 2.0) } else { 0.0 };
            let height = (own.position.y - depth) / size;
            (share, Film { height, slope, radius, gap, peak: share * 4.0 / (PI * radius * radius) })
        });
        // Thin sheets and strings would fall short of the level. One that is alone still does, and is shown as spray.
        let boost = libm::powf(0.72 / own.density, 1.6).clamp(1.0, 2.1);
        let share = lying.as_ref().map_or(0.0, |own| own.0);
        Self {
            position: own.position / size,
            peak: (1.0 - share) * boost * 315.0 / (64.0 * PI * BLUR * BLUR * BLUR),
            film: lying.filter(|_| share > 0.0).map(|own| own.1),
            carried: own.velocity.extend(own.foam * key.between(0.4, 1.6)),
        }
    }

    /// The least and the greatest node that it reaches.
    pub fn reach(&self) -> [IVec3; 2] {
        let film = self.film.as_ref().map_or(Aabb::EMPTY, |own| {
            let (middle, half) =
                (self.position.with_y(own.height), Vec3::new(1.0, own.slope.length(), 1.0) * own.radius);
            Aabb { min: middle - half + Vec3::Y * FILM_SPAN[0], max: middle + half + Vec3::Y * FILM_SPAN[1] }
        });
        nodes(film.union(Aabb::around([self.position]).grown(if self.peak > 0.0 { BLUR } else { 0.0 })))
    }

    /// Adds it to a brick, whose first node is given.
    pub fn add_to(&self, brick: &mut [Node], first: IVec3) {
        let [low, high] = self.reach();
        let (low, high) = (low.max(first), high.min(first + NODES - 1));
        let between =
            |from: f32, to: f32| low.y.max((from / CELL).ceil() as i32)..=high.y.min((to / CELL).floor() as i32);
        for (x, z) in (low.z..=high.z).flat_map(|z| (low.x..=high.x).map(move |x| (x, z))) {
            let aside = Vec2::new(x as f32, z as f32) * CELL - plan(self.position);
            let column = &mut brick[index(IVec3::new(x - first.x, 0, z - first.z))..][..NODES as usize];
            let left = BLUR * BLUR - aside.length_squared();
            if left > 0.0 && self.peak > 0.0 {
                for y in between(self.position.y - left.sqrt(), self.position.y + left.sqrt()) {
                    let (node, over) = (&mut column[(y - first.y) as usize], y as f32 * CELL - self.position.y);
                    let near = ((left - over * over) / (BLUR * BLUR)).max(0.0);
                    let share = self.peak * near * near * near;
                    (node.blurs, node.weight) = (node.blurs + share, node.weight + share * near);
                    node.carried += self.carried * (share * near);
                    node.inward -= raised(aside, over) * (share * near);
                }
            }
            let Some(film) = &self.film else { continue };
            let near = 1.0 - aside.length_squared() / (film.radius * film.radius);
            if near > 0.0 {
                let (floor, cubed) = (film.height + film.slope.dot(aside), near * near * near);
                let (thickness, weight) = (film.peak * cubed, film.peak * cubed * cubed + 1e-9);
                let gap = 1.0 - aside.length() / (film.gap + 1e-6);
                for y in between(floor + FILM_SPAN[0], floor + FILM_SPAN[1]) {
                    let node = &mut column[(y - first.y) as usize];
                    (node.thickness, node.weight) = (node.thickness + thickness, node.weight + weight);
                    node.gap = node.gap.max(gap);
                    node.heights += thickness * (y as f32 * CELL - floor);
                    node.carried += self.carried * weight;
                    node.inward -= raised(aside, y as f32 * CELL - self.position.y) * weight;
                }
            }
        }
    }
}

/// The least and the greatest node in a box.
fn nodes(bounds: Aabb) -> [IVec3; 2] {
    [(bounds.min / CELL).ceil().as_ivec3(), (bounds.max / CELL).floor().as_ivec3()]
}

/// Where a node is among a brick's.
pub(super) fn index(node: IVec3) -> usize {
    ((node.z * NODES + node.x) * NODES + node.y) as usize
}
