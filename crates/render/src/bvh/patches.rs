//! Triangles in patches of up to sixteen that share up to sixteen vertices.
//!
//! A ray meets a whole patch at once. The vertices are moved to the ray's time and sheared into its space, once each,
//! and then shuffled to the corners of the triangles. Neighbours see the same bits for an edge that they share, so
//! no ray slips between them (Woop, Benthin and Wald, "Watertight Ray/Triangle Intersection", 2013).

use fearless_simd::prelude::*;
use fearless_simd::{mask32x16, u8x64};
use glam::{Mat4, Vec3, Vec3A, Vec4};
use walla_geom::Aabb;

use super::{Boxes, Tree};
use crate::lanes::{Floats, LANES, LaneSet, Lanes, Lanes3};

/// Triangles in a patch of a typical closed mesh, whose vertices run out first.
const TYPICAL_FILL: usize = 12;

/// For each corner, the bytes of each triangle's vertex among the patch's. Unused triangles have no area.
#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
struct Corners([[u8; 4 * LANES]; 3]);

/// What all poses of a patch share.
#[derive(Debug)]
pub(crate) struct Patch {
    corners: Corners,
    /// For each triangle, a bit for each of its vertices among the patch's.
    pub(super) corner_sets: [u16; LANES],
    /// Unused lanes repeat the first, here and in the next.
    vertices: [u32; LANES],
    triangles: [u32; LANES],
}

/// What all poses of a mesh share.
#[derive(Debug)]
pub(crate) struct Patches {
    pub tree: Tree,
    pub all: Vec<Patch>,
}

/// A patch in one pose.
#[derive(Clone, Copy)]
pub(crate) struct PosedPatch<'a> {
    pub(super) patch: &'a Patch,
    /// Its points as the shutter opens, and their travel until it closes.
    pub(super) keys: (&'a Lanes3, &'a Lanes3),
    /// Its number in the pose, times sixteen.
    pub(super) first_slot: u32,
    /// The triangles that rays can meet.
    pub(super) shown: LaneSet,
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
    pub(super) axes: [usize; 3],
    pub(super) origin: [f32; 3],
    pub(super) shear: [f32; 3],
    pub(super) time: f32,
}

/// Two axes across a direction, then the one that it mostly runs along.
#[inline(always)]
pub(super) fn axes_along(direction: Vec3) -> [usize; 3] {
    let size = direction.abs();
    let along = usize::from(size.y > size.x).max(usize::from(size.z > size.x.max(size.y)) * 2);
    // The minimums change nothing, but spare every use of an axis its range check.
    [(0b001001 >> (2 * along) & 3).min(2), (0b010010 >> (2 * along) & 3).min(2), along]
}

impl ShearedRay {
    /// `pace` is one over `direction`, and `time` goes from 0 to 1 over the shutter.
    #[inline(always)]
    pub fn new(origin: Vec3, direction: Vec3, pace: Vec3, time: f32) -> Self {
        let axes = axes_along(direction);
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

/// Where sixteen rays meet triangles.
#[derive(Clone, Copy, Default)]
pub(crate) struct Crossings {
    pub distance: Lanes,
    pub weights: [Lanes; 2],
    pub slot: [u32; LANES],
}

impl Crossings {
    #[inline(always)]
    pub fn get(&self, lane: usize) -> Crossing {
        Crossing { slot: self.slot[lane], weights: [self.weights[0][lane], self.weights[1][lane]] }
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, (distance, Crossing { slot, weights: [v, w] }): (f32, Crossing)) {
        (self.distance[lane], self.slot[lane], self.weights[0][lane], self.weights[1][lane]) = (distance, slot, v, w);
    }
}

/// From triangles' corners about a ray that runs along Z: each corner's weight, not yet scaled, and which it pierces.
#[inline(always)]
pub(super) fn edges<S: Simd>(x: [Floats<S>; 3], y: [Floats<S>; 3]) -> ([Floats<S>; 3], mask32x16<S>) {
    let ([ax, bx, cx], [ay, by, cy]) = (x, y);
    // Not fused: the two sides of an edge must get exactly opposite numbers.
    let (u, v, w) = (cx * by - cy * bx, ax * cy - ay * cx, bx * ay - by * ax);
    ([u, v, w], u.min(v).min(w).simd_ge(0.0) ^ u.max(v).max(w).simd_le(0.0))
}

impl Corners {
    /// The vertices' values at each corner of each triangle.
    #[inline(always)]
    fn pick<S: Simd>(&self, simd: S, values: Floats<S>) -> [Floats<S>; 3] {
        let [a, b, c] = &self.0;
        [shuffled(simd, values, a), shuffled(simd, values, b), shuffled(simd, values, c)]
    }
}

#[inline(always)]
fn shuffled<S: Simd>(simd: S, values: Floats<S>, bytes: &[u8; 4 * LANES]) -> Floats<S> {
    #[cfg(target_arch = "x86_64")]
    if let fearless_simd::Level::Avx2(avx2) = simd.level() {
        return Floats::load_array(simd, shuffled_with_avx2(avx2, values.to_array(), bytes));
    }
    values.swizzle_dyn(u8x64::load_array_ref(simd, bytes))
}

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    /// AVX2 moves whole numbers across a register in a quarter of the instructions that it needs for bytes.
    #[inline(always)]
    fn shuffled_with_avx2(avx2: Avx2, values: [f32; LANES], bytes: &[u8; 4 * LANES]) -> [f32; LANES] {
        use std::arch::x86_64::{_mm256_blendv_ps, _mm256_castsi256_ps, _mm256_permutevar8x32_ps};
        let (low, high) = Floats::load_array(avx2, values).split();
        let (first, second) = u8x64::load_array_ref(avx2, bytes).bitcast::<fearless_simd::u32x16<_>>().split();
        let half = |bytes: fearless_simd::u32x8<_>| -> fearless_simd::f32x8<_> {
            let (lane, is_high) = ((bytes >> 2).into(), _mm256_castsi256_ps((bytes << 26).into()));
            let (low, high) = (_mm256_permutevar8x32_ps(low.into(), lane), _mm256_permutevar8x32_ps(high.into(), lane));
            _mm256_blendv_ps(low, high, is_high).simd_into(avx2)
        };
        half(first).combine(half(second)).to_array()
    }
);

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
        Self { tree, all: leaves.iter().map(|items| Patch::new(items, triangles)).collect() }
    }

    /// Fits it to points as the shutter opens and, if they move, as it closes.
    pub fn pose(&self, open: &[Vec3A], close: Option<&[Vec3A]>) -> PosedPatches {
        let mut pose = PosedPatches::with_room(self.all.len(), close.is_some());
        let bounds: Vec<_> = self.all.iter().map(|patch| pose.push(patch, open, close.unwrap_or(open))).collect();
        PosedPatches { boxes: self.tree.fit(&bounds), ..pose }
    }
}

impl Patch {
    fn new(items: &[u32], triangles: &[[u32; 3]]) -> Self {
        let vertices = vertices_of(items, triangles).expect("a leaf fits in a patch");
        let mut corners = Corners([std::array::from_fn(|byte| byte as u8 % 4); 3]);
        let mut corner_sets = [0; LANES];
        for (lane, &item) in items.iter().enumerate() {
            for (bytes, vertex) in corners.0.iter_mut().zip(triangles[item as usize]) {
                let at = vertices.iter().take_while(|&&other| other != vertex).count() as u8;
                bytes[4 * lane..][..4].iter_mut().for_each(|byte| *byte += 4 * at);
                corner_sets[lane] |= 1 << at;
            }
        }
        let triangles = std::array::from_fn(|lane| *items.get(lane).unwrap_or(&items[0]));
        Self { corners, corner_sets, vertices, triangles }
    }

    /// Its triangles that are not `hidden`.
    pub fn shown(&self, hidden: impl Fn(usize) -> bool) -> LaneSet {
        LaneSet(self.triangles.iter().rev().fold(0, |set, &triangle| set << 1 | u32::from(!hidden(triangle as usize))))
    }
}

impl PosedPatch<'_> {
    /// The index in its mesh of the triangle at a crossing.
    #[inline(always)]
    pub fn triangle(self, slot: u32) -> usize {
        self.patch.triangles[slot as usize % LANES] as usize
    }

    /// Those of its triangles that rays can meet.
    pub fn slots(self) -> impl Iterator<Item = u32> {
        let shown = self.shown.iter().filter(move |&lane| self.patch.corner_sets[lane] != 0);
        shown.map(move |lane| self.first_slot + lane as u32)
    }

    /// The corners of the triangle at a crossing.
    #[inline(always)]
    pub fn corners(self, slot: u32, time: f32) -> [Vec3; 3] {
        let ((start, travel), [a, b, c]) = (self.keys, self.corner_lanes(slot));
        let corner = |at: usize| start.get(at) + travel.get(at) * time;
        [corner(a), corner(b), corner(c)]
    }

    /// Which of its vertices a triangle has.
    #[inline(always)]
    pub(super) fn corner_lanes(self, slot: u32) -> [usize; 3] {
        let ([a, b, c], byte) = (&self.patch.corners.0, slot as usize % LANES * 4);
        [usize::from(a[byte] / 4), usize::from(b[byte] / 4), usize::from(c[byte] / 4)]
    }

    /// The nearest crossing before `far` that is `solid`, if some are not, and its distance.
    #[inline(always)]
    pub fn cross<S: Simd>(
        self,
        simd: S,
        (ray, mut far): (&ShearedRay, f32),
        solid: Option<impl Fn(Crossing) -> bool + Copy>,
    ) -> Option<(f32, Crossing)> {
        let ((start, travel), time) = (self.keys, ray.time);
        let [across, up, along] = ray.axes;
        let x = travel.0[across].load(simd).mul_add(time, start.0[across].load(simd)) - ray.origin[0];
        let y = travel.0[up].load(simd).mul_add(time, start.0[up].load(simd)) - ray.origin[1];
        let z = travel.0[along].load(simd).mul_add(time, start.0[along].load(simd)) - ray.origin[2];
        let (x, y) = (z.mul_add(ray.shear[0], x), z.mul_add(ray.shear[1], y));
        let corners = &self.patch.corners;
        let ([u, v, w], inside) = edges(corners.pick(simd, x), corners.pick(simd, y));
        if !inside.any_true() {
            return None;
        }
        let scale = (u + v + w).recip();
        let [a, b, c] = corners.pick(simd, z);
        let distances = u.mul_add(a, v.mul_add(b, w * c)) * ray.shear[2] * scale;
        let (v, w) = (v * scale, w * scale);
        let mut nearest = None;
        for lane in LaneSet::of(inside & distances.simd_gt(0.0) & distances.simd_lt(far)).and(self.shown).iter() {
            let crossing = Crossing { slot: self.first_slot + lane as u32, weights: [v[lane], w[lane]] };
            if distances[lane] < far && solid.is_none_or(|solid| solid(crossing)) {
                far = distances[lane];
                nearest = Some((far, crossing));
            }
        }
        nearest
    }
}

impl PosedPatches {
    /// A pose with no patches and no boxes yet.
    pub fn with_room(patches: usize, moves: bool) -> Self {
        Self { boxes: Vec::new(), points: Vec::with_capacity(patches * (1 + usize::from(moves))), moves }
    }

    /// Adds a patch, given its mesh's points at both ends of the shutter, and gives its box.
    #[inline]
    pub fn push(&mut self, patch: &Patch, open: &[Vec3A], close: &[Vec3A]) -> Aabb {
        let (mut low, mut high, mut keys) = (Vec3A::INFINITY, Vec3A::NEG_INFINITY, [Lanes3::default(); 2]);
        for (quarter, vertices) in patch.vertices.as_chunks::<4>().0.iter().enumerate() {
            let mut rows = [[Vec4::ZERO; 4]; 2];
            for (row, &vertex) in vertices.iter().enumerate() {
                let (from, to) = (open[vertex as usize], close[vertex as usize]);
                (rows[0][row], rows[1][row]) = (from.extend(0.0), (to - from).extend(0.0));
                (low, high) = (low.min(from.min(to)), high.max(from.max(to)));
            }
            for (Lanes3(axes), [a, b, c, d]) in keys.iter_mut().zip(rows) {
                let Mat4 { x_axis, y_axis, z_axis, .. } = Mat4::from_cols(a, b, c, d).transpose();
                for (lanes, four) in axes.iter_mut().zip([x_axis, y_axis, z_axis]) {
                    four.write_to_slice(&mut lanes.0[4 * quarter..]);
                }
            }
        }
        self.points.extend_from_slice(&keys[..=usize::from(self.moves)]);
        // A point between the two keys is rounded.
        let margin = low.abs().max(high.abs()) * 1e-6;
        Aabb { min: (low - margin).into(), max: (high + margin).into() }
    }

    /// A few boxes that between them hold all of it. Some may be empty.
    pub fn outline(&self) -> [Aabb; LANES] {
        let [low, high] = &self.boxes[0].0;
        std::array::from_fn(|lane| Aabb { min: low.get(lane), max: high.get(lane) })
    }

    /// How many patches it has.
    pub fn len(&self) -> usize {
        self.points.len() >> usize::from(self.moves)
    }

    /// The memory that it holds.
    pub fn bytes(&self) -> usize {
        size_of_val(&self.boxes[..]) + size_of_val(&self.points[..])
    }

    /// Asks for a patch's points from memory.
    #[inline(always)]
    pub fn prefetch(&self, index: usize) {
        let first = index << usize::from(self.moves);
        self.points
            .get(first..=first + usize::from(self.moves))
            .into_iter()
            .flatten()
            .for_each(walla_base::simd::prefetch);
    }

    /// The patch that was added as number `index`.
    #[inline(always)]
    pub fn get<'a>(&'a self, index: usize, patch: &'a Patch, shown: LaneSet) -> PosedPatch<'a> {
        static STILL: Lanes3 = Lanes3([Lanes([0.0; LANES]); 3]);
        let keys = match self.moves {
            true => {
                let [start, travel] = &self.points.as_chunks().0[index];
                (start, travel)
            }
            false => (&self.points[index], &STILL),
        };
        PosedPatch { patch, keys, first_slot: (index * LANES) as u32, shown }
    }
}
