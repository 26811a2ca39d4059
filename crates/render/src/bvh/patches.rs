//! Triangles in patches of up to sixteen that share up to sixteen vertices.
//!
//! A ray meets a whole patch at once. The vertices are moved to the ray's time and sheared into its space, once each,
//! and then shuffled to the corners of the triangles. Neighbours see the same bits for an edge that they share, so
//! no ray slips between them (Woop, Benthin and Wald, "Watertight Ray/Triangle Intersection", 2013).

use fearless_simd::prelude::*;
use fearless_simd::u8x64;
use glam::Vec3;
use walla_geom::Aabb;

use super::{Boxes, Tree};
use crate::lanes::{LANES, LaneSet, Lanes3};

/// Triangles in a patch of a typical closed mesh, whose vertices run out first.
const TYPICAL_FILL: usize = 12;

/// For each corner, the bytes of each triangle's vertex among the patch's. Unused triangles have no area.
#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
struct Corners([[u8; 4 * LANES]; 3]);

/// What all poses of a mesh share.
#[derive(Debug)]
pub(crate) struct Patches {
    pub tree: Tree,
    corners: Vec<Corners>,
    /// Unused lanes repeat the first.
    vertices: Vec<[u32; LANES]>,
    triangles: Vec<[u32; LANES]>,
}

/// One pose of a mesh, over a shutter.
#[derive(Debug, Default)]
pub(crate) struct PosedPatches {
    /// They hold the whole shutter.
    pub boxes: Vec<Boxes>,
    /// Each patch's points as the shutter opens, then, if the mesh moves, their travel until it closes.
    points: Vec<Lanes3>,
    moves: bool,
}

/// A ray in the form that patches are tested against.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ShearedRay {
    /// Two axes across the ray, then the one that it mostly runs along.
    axes: [usize; 3],
    origin: [f32; 3],
    shear: [f32; 3],
    time: f32,
}

impl ShearedRay {
    /// `pace` is one over `direction`, and `time` goes from 0 to 1 over the shutter.
    #[inline(always)]
    pub fn new(origin: Vec3, direction: Vec3, pace: Vec3, time: f32) -> Self {
        let size = direction.abs();
        let along = usize::from(size.y > size.x) | usize::from(size.z > size.x.max(size.y)) << 1;
        let axes = [[1, 2, 0], [2, 0, 1], [0, 1, 2], [0, 1, 2]][along];
        let (origin, direction, pace) = (origin.to_array(), direction.to_array(), pace.to_array()[axes[2]]);
        let shear = [-direction[axes[0]] * pace, -direction[axes[1]] * pace, pace];
        Self { axes, origin: [origin[axes[0]], origin[axes[1]], origin[axes[2]]], shear, time }
    }
}

/// Where a ray meets a triangle.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Crossing {
    /// The patch times sixteen, plus the triangle's lane.
    pub slot: u32,
    /// Of the second and third corners.
    pub weights: [f32; 2],
}

/// The distinct vertices of some triangles, if a patch has room for them.
fn vertices_of(items: &[u32], triangles: &[[u32; 3]]) -> Option<[u32; LANES]> {
    let mut found = [triangles[*items.first()? as usize][0]; LANES];
    let mut count = 1;
    for vertex in items.iter().flat_map(|&item| triangles[item as usize]) {
        if !found.contains(&vertex) {
            *found.get_mut(count)? = vertex;
            count += 1;
        }
    }
    Some(found)
}

impl Patches {
    /// Groups triangles that are near each other at `points`.
    pub fn new(points: &[Vec3], triangles: &[[u32; 3]]) -> Self {
        let bounds: Vec<Aabb> = triangles.iter().map(|ids| Aabb::around(ids.map(|id| points[id as usize]))).collect();
        let fits = |items: &[u32]| items.len() <= LANES && vertices_of(items, triangles).is_some();
        let (tree, leaves) = Tree::build(&bounds, TYPICAL_FILL, fits);
        let mut patches = Self { tree, corners: Vec::new(), vertices: Vec::new(), triangles: Vec::new() };
        for items in leaves {
            let vertices = vertices_of(&items, triangles).expect("a leaf fits in a patch");
            let mut corners = Corners([std::array::from_fn(|byte| byte as u8 % 4); 3]);
            for (lane, &item) in items.iter().enumerate() {
                for (bytes, vertex) in corners.0.iter_mut().zip(triangles[item as usize]) {
                    let at = vertices.iter().take_while(|&&other| other != vertex).count() as u8;
                    bytes[4 * lane..][..4].iter_mut().for_each(|byte| *byte += 4 * at);
                }
            }
            patches.corners.push(corners);
            patches.vertices.push(vertices);
            patches.triangles.push(std::array::from_fn(|lane| *items.get(lane).unwrap_or(&items[0])));
        }
        patches
    }

    /// The index of the triangle at a crossing.
    #[inline(always)]
    pub fn triangle(&self, slot: u32) -> usize {
        self.triangles.as_flattened()[slot as usize] as usize
    }

    /// Fits it to points as the shutter opens and, if they move, as it closes.
    pub fn pose(&self, open: &[Vec3], close: Option<&[Vec3]>) -> PosedPatches {
        let mut points = Vec::with_capacity(self.vertices.len() << usize::from(close.is_some()));
        let mut bounds = Vec::with_capacity(self.vertices.len());
        for vertices in &self.vertices {
            let (mut start, mut travel) = (Lanes3::default(), Lanes3::default());
            let (mut low, mut high) = (glam::Vec3A::INFINITY, glam::Vec3A::NEG_INFINITY);
            for (lane, &vertex) in vertices.iter().enumerate() {
                let from = open[vertex as usize];
                let to = close.map_or(from, |close| close[vertex as usize]);
                start.set(lane, from);
                travel.set(lane, to - from);
                (low, high) = (low.min(from.into()).min(to.into()), high.max(from.into()).max(to.into()));
            }
            points.push(start);
            points.extend(close.map(|_| travel));
            // A point between the two keys is rounded.
            let margin = low.abs().max(high.abs()) * 1e-6;
            bounds.push(Aabb { min: (low - margin).into(), max: (high + margin).into() });
        }
        PosedPatches { boxes: self.tree.fit(&bounds), points, moves: close.is_some() }
    }

    /// The corners of the triangle at a crossing.
    #[inline(always)]
    pub fn corners(&self, pose: &PosedPatches, slot: u32, time: f32) -> [Vec3; 3] {
        let (patch, lane) = (slot as usize / LANES, slot as usize % LANES);
        let (start, travel, time) = pose.keys(patch, time);
        let corner = |corner: usize| {
            let at = usize::from(self.corners[patch].0[corner][4 * lane] / 4);
            start.get(at) + travel.get(at) * time
        };
        [corner(0), corner(1), corner(2)]
    }

    /// The nearest crossing of one patch before `far` that is `solid`, and its distance.
    #[inline(always)]
    pub fn cross<S: Simd>(
        &self,
        simd: S,
        (pose, patch): (&PosedPatches, usize),
        (ray, mut far): (&ShearedRay, f32),
        solid: impl Fn(Crossing) -> bool,
    ) -> Option<(f32, Crossing)> {
        let (start, travel, time) = pose.keys(patch, ray.time);
        let [across, up, along] = ray.axes;
        let x = travel.0[across].load(simd).mul_add(time, start.0[across].load(simd)) - ray.origin[0];
        let y = travel.0[up].load(simd).mul_add(time, start.0[up].load(simd)) - ray.origin[1];
        let z = travel.0[along].load(simd).mul_add(time, start.0[along].load(simd)) - ray.origin[2];
        let (x, y) = (z.mul_add(ray.shear[0], x), z.mul_add(ray.shear[1], y));
        let [a, b, c] = &self.corners[patch].0;
        let (a, b, c) =
            (u8x64::load_array_ref(simd, a), u8x64::load_array_ref(simd, b), u8x64::load_array_ref(simd, c));
        let (ax, bx, cx) = (x.swizzle_dyn(a), x.swizzle_dyn(b), x.swizzle_dyn(c));
        let (ay, by, cy) = (y.swizzle_dyn(a), y.swizzle_dyn(b), y.swizzle_dyn(c));
        // Not fused: the two sides of an edge must get exactly opposite numbers.
        let (u, v, w) = (cx * by - cy * bx, ax * cy - ay * cx, bx * ay - by * ax);
        let inside = u.min(v).min(w).simd_ge(0.0) ^ u.max(v).max(w).simd_le(0.0);
        if !inside.any_true() {
            return None;
        }
        let scale = (u + v + w).recip();
        let depth = u.mul_add(z.swizzle_dyn(a), v.mul_add(z.swizzle_dyn(b), w * z.swizzle_dyn(c)));
        let distances = depth * ray.shear[2] * scale;
        let (v, w) = (v * scale, w * scale);
        let mut nearest = None;
        for lane in LaneSet::of(inside & distances.simd_gt(0.0) & distances.simd_lt(far)).iter() {
            let crossing = Crossing { slot: (patch * LANES + lane) as u32, weights: [v[lane], w[lane]] };
            if distances[lane] < far && solid(crossing) {
                far = distances[lane];
                nearest = Some((far, crossing));
            }
        }
        nearest
    }
}

impl PosedPatches {
    /// The box around all of it.
    pub fn bounds(&self) -> Aabb {
        let [low, high] = &self.boxes[0].0;
        (0..LANES).fold(Aabb::EMPTY, |all, lane| all.union(Aabb { min: low.get(lane), max: high.get(lane) }))
    }

    /// The memory that it holds.
    pub fn bytes(&self) -> usize {
        size_of_val(&self.boxes[..]) + size_of_val(&self.points[..])
    }

    /// A patch's points, their travel, and how much of it is done at `time`.
    #[inline(always)]
    fn keys(&self, patch: usize, time: f32) -> (&Lanes3, &Lanes3, f32) {
        let moves = usize::from(self.moves);
        (&self.points[patch << moves], &self.points[(patch << moves) + moves], if self.moves { time } else { 0.0 })
    }
}
