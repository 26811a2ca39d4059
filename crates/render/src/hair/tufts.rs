//! Straight pieces of hair, sixteen to a leaf, which a ray meets all at once.

use fearless_simd::prelude::*;
use glam::{DVec3, Vec3};
use walla_geom::Aabb;

use crate::bvh::{Beam, Boxes, Stack, Tree};
use crate::lanes::{LANES, LaneSet, Lanes, Lanes3, Vectors};

/// A ray meets no piece within this many of its radii of where it starts, which is on a hair's axis.
const CLEARANCE: f32 = 2.5;

#[derive(Clone, Copy, Default)]
pub(super) struct Tuft {
    /// As the shutter opens.
    pub start: Lanes3,
    pub span: Lanes3,
    /// Zero in a lane that is not used.
    pub radius: Lanes,
    /// Each one's guide in the upper 24 bits, and its shade in the rest.
    pub marks: [u32; LANES],
    /// How far all of them go until it closes, beyond what the whole coat does.
    pub travel: Vec3,
    /// The shares of their hairs at which they start and end.
    pub along: [f32; 2],
    /// The share of their radius with which they cast shadows.
    pub shadow: f32,
}

fn swept(still: Aabb, travel: Vec3) -> Aabb {
    Aabb { min: still.min + travel.min(Vec3::ZERO), max: still.max + travel.max(Vec3::ZERO) }
}

impl Tuft {
    fn bounds(&self) -> Aabb {
        let piece = |lane: usize| {
            let (start, span) = (self.start.get(lane), self.span.get(lane));
            Aabb::around([start, start + span]).grown(self.radius[lane])
        };
        let still = (0..LANES).filter(|&lane| self.radius[lane] > 0.0).map(piece).fold(Aabb::EMPTY, Aabb::union);
        swept(still, self.travel)
    }

    /// The piece whose axis a ray first passes within its radius before `far`: how far that is, its lane, and the share of
    /// the way along it.
    #[inline(always)]
    fn cross<S: Simd>(
        &self,
        simd: S,
        [origin, direction]: [Vec3; 2],
        far: f32,
        width: f32,
    ) -> Option<(f32, usize, f32)> {
        let (from, span) = (self.start.load(simd) - Vectors::splat(simd, origin), self.span.load(simd));
        let (direction, radius) = (Vectors::splat(simd, direction), self.radius.load(simd));
        let (depth, lean) = (from.dot(direction), span.dot(direction));
        let (from, span) = (from - direction * depth, span - direction * lean);
        let share = (-from.dot(span) / span.dot(span).max(1e-20)).max(0.0).min(1.0);
        let (gap, distance, reach) = (from + span * share, lean.mul_add(share, depth), radius * width);
        let is_met = gap.dot(gap).simd_lt(reach * reach) & distance.simd_gt(radius * CLEARANCE) & distance.simd_lt(far);
        let lanes = LaneSet::of(is_met);
        if lanes.is_empty() {
            return None;
        }
        let (distance, share) = (Lanes::of(distance), Lanes::of(share));
        lanes
            .iter()
            .min_by(|&a, &b| distance[a].total_cmp(&distance[b]))
            .map(|lane| (distance[lane], lane, share[lane]))
    }
}

pub(super) struct Tufts {
    pub all: Vec<Tuft>,
    tree: Tree,
    boxes: Vec<Boxes>,
    /// Their mean travel, which is given to the rays, so that a runner's boxes are hardly larger than at rest.
    pub drift: Vec3,
    /// Over the whole shutter.
    pub bounds: Aabb,
}

impl Tufts {
    pub fn new(mut all: Vec<Tuft>) -> Self {
        all.shrink_to_fit();
        let drift = (all.iter().map(|own| own.travel.as_dvec3()).sum::<DVec3>() / all.len().max(1) as f64).as_vec3();
        all.iter_mut().for_each(|own| own.travel -= drift);
        let each: Vec<_> = all.iter().map(Tuft::bounds).collect();
        let (tree, bounds) = (Tree::over(&each), swept(each.iter().copied().fold(Aabb::EMPTY, Aabb::union), drift));
        Self { boxes: tree.fit(&each), tree, all, drift, bounds }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.all[..]) + self.tree.bytes() + size_of_val(&self.boxes[..])
    }

    /// The nearest piece that a ray meets before `far`, or any that would shadow it: how far that is, its tuft times sixteen
    /// plus its lane, and the share of the way along it. The ray is an origin, a direction and one over that.
    #[inline(always)]
    pub fn cross<S: Simd, const NEAREST: bool>(
        &self,
        simd: S,
        ([origin, direction, pace], time): ([Vec3; 3], f32),
        mut far: f32,
        stack: &mut Stack,
    ) -> Option<(f32, u32, f32)> {
        let (origin, mut found) = (origin - self.drift * time, None);
        self.tree.walk::<S, true>(
            simd,
            &self.boxes,
            (&Beam::ray(origin, pace), far),
            stack,
            |tuft| self.all.get(tuft).into_iter().for_each(walla_base::simd::prefetch),
            #[inline(always)]
            |leaf| {
                let tuft = &self.all[leaf.index];
                let (ray, width) = ([origin - tuft.travel * time, direction], if NEAREST { 1.0 } else { tuft.shadow });
                if let Some((distance, lane, share)) = tuft.cross(simd, ray, far, width) {
                    found = Some((distance, (leaf.index * LANES + lane) as u32, share));
                    far = if NEAREST { distance } else { -1.0 };
                }
                far
            },
        );
        found
    }
}
