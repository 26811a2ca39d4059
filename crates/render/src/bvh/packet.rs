//! A packet of rays through a patch.
//!
//! Rays that run side by side can meet only a few of a patch's triangles, so those are found for the packet as a whole
//! and each is tested against all sixteen rays at once. The arithmetic is that of a single ray, to the bit.

use fearless_simd::prelude::*;
use fearless_simd::{u16x16, u32x16};

use super::patches::{Crossing, Crossings, PosedPatch, ShearedRay, axes_along, edges};
use super::walk::Passage;
use crate::lanes::{Floats, LaneSet, Lanes, Lanes3, splat};

/// The share of the coordinates involved by which the packet's outline is widened: many roundings.
const MARGIN: f32 = 2e-6;

/// Sixteen rays in the form that patches are tested against, all on the axes of one of them, the leader.
pub(crate) struct ShearedPacket {
    axes: [usize; 3],
    origin: [Lanes; 3],
    shear: [Lanes; 3],
    time: Lanes,
    /// The leader's shear, which flattens space as it sees it.
    lean: [f32; 2],
    /// Each ray's origin and direction, flattened so.
    flat: [[Lanes; 2]; 2],
    /// The sum of the magnitudes of each origin's coordinates.
    reach: Lanes,
}

impl ShearedPacket {
    /// The rays in use must be within about 25 degrees of the leader.
    #[inline(always)]
    pub fn new<S: Simd>(simd: S, [origin, direction, pace]: [&Lanes3; 3], time: &Lanes, leader: usize) -> Self {
        let axes @ [across, up, along] = axes_along(direction.get(leader));
        let (pace, ahead) = (pace.0[along].load(simd), direction.0[along].load(simd));
        let (x, y, z) = (origin.0[across].load(simd), origin.0[up].load(simd), origin.0[along].load(simd));
        let (dx, dy) = (direction.0[across].load(simd), direction.0[up].load(simd));
        let shear = [Lanes::of(-dx * pace), Lanes::of(-dy * pace), Lanes::of(pace)];
        let lean = [shear[0][leader], shear[1][leader]];
        Self {
            axes,
            origin: [Lanes::of(x), Lanes::of(y), Lanes::of(z)],
            shear,
            time: *time,
            lean,
            flat: [
                [Lanes::of(z.mul_add(lean[0], x)), Lanes::of(ahead.mul_add(lean[0], dx))],
                [Lanes::of(z.mul_add(lean[1], y)), Lanes::of(ahead.mul_add(lean[1], dy))],
            ],
            reach: Lanes::of(x.abs() + y.abs() + z.abs()),
        }
    }

    #[inline(always)]
    fn ray(&self, lane: usize) -> ShearedRay {
        let ([x, y, z], [a, b, c]) = (&self.origin, &self.shear);
        let (origin, shear) = ([x[lane], y[lane], z[lane]], [a[lane], b[lane], c[lane]]);
        ShearedRay { axes: self.axes, origin, shear, time: self.time[lane] }
    }
}

impl PosedPatch<'_> {
    /// Puts the rays' nearer crossings in `found`, and gives the rays that have one. If any will do, it
    /// stops once they all have.
    #[inline(always)]
    pub fn cross_packet<S: Simd, const NEAREST: bool>(
        self,
        simd: S,
        (packet, passage): (&ShearedPacket, Passage<S>),
        found: &mut Crossings,
        solid: Option<impl Fn(Crossing) -> bool + Copy>,
    ) -> LaneSet {
        let (mut lanes, mut crossed) = (passage.lanes, LaneSet(0));
        let triangles = self.near_packet(simd, packet, passage);
        // A ray against a patch costs about what a triangle against the packet does.
        if triangles.count() > lanes.count() {
            for lane in lanes.iter() {
                let ray = (&packet.ray(lane), found.distance[lane]);
                if let Some(hit) = self.cross(simd, ray, solid) {
                    found.set(lane, hit);
                    crossed.0 |= 1 << lane;
                }
            }
            return crossed;
        }
        for triangle in triangles.iter() {
            let slot = self.first_slot + triangle as u32;
            let [a, b, c] = self.corner_lanes(slot);
            let keys = self.keys;
            let (a, b, c) = (packet.sees(simd, keys, a), packet.sees(simd, keys, b), packet.sees(simd, keys, c));
            let ([u, v, w], inside) = edges([a[0], b[0], c[0]], [a[1], b[1], c[1]]);
            if !inside.any_true() {
                continue;
            }
            let (scale, far) = ((u + v + w).recip(), found.distance.load(simd));
            let distance = u.mul_add(a[2], v.mul_add(b[2], w * c[2])) * packet.shear[2].load(simd) * scale;
            let (v, w) = (v * scale, w * scale);
            let mut hit = LaneSet::of(inside & distance.simd_gt(0.0) & distance.simd_lt(far)).and(lanes);
            if let Some(solid) = solid {
                let (v, w) = (Lanes::of(v), Lanes::of(w));
                for lane in hit.iter().filter(|&lane| !solid(Crossing { slot, weights: [v[lane], w[lane]] })) {
                    hit.0 &= !(1 << lane);
                }
            }
            crossed.0 |= hit.0;
            let mask = hit.mask(simd);
            found.distance = Lanes::of(mask.select(distance, far));
            if NEAREST {
                let [old_v, old_w] = &found.weights;
                found.weights = [mask.select(v, old_v.load(simd)), mask.select(w, old_w.load(simd))].map(Lanes::of);
                found.slot = mask.select(u32x16::splat(simd, slot), u32x16::load_array(simd, found.slot)).to_array();
            } else {
                lanes = lanes.without(hit);
                if lanes.is_empty() {
                    break;
                }
            }
        }
        crossed
    }

    /// The triangles that are shown, less those whose corners all stay to one side of every ray as the leader sees them.
    #[inline(always)]
    fn near_packet<S: Simd>(
        self,
        simd: S,
        packet: &ShearedPacket,
        Passage { lanes, enters, leaves }: Passage<S>,
    ) -> LaneSet {
        let ((start, travel), along, mask) = (self.keys, packet.axes[2], lanes.mask(simd));
        let (z, z_travel) = (start.0[along].load(simd), travel.0[along].load(simd));
        let margin = (packet.reach.load(simd) + leaves) * MARGIN;
        let corners = u16x16::load_array_ref(simd, &self.patch.corner_sets);
        let mut fewest = corners;
        for side in 0..2 {
            let (origin, direction) = (packet.flat[side][0].load(simd), packet.flat[side][1].load(simd));
            let (first, last) = (direction.mul_add(enters, origin), direction.mul_add(leaves, origin));
            let low = mask.select(first.min(last) - margin, splat(simd, f32::MAX)).reduce_min();
            let high = mask.select(first.max(last) + margin, splat(simd, f32::MIN)).reduce_max();
            let (axis, lean) = (packet.axes[side], packet.lean[side]);
            let open = z.mul_add(lean, start.0[axis].load(simd));
            let close = open + z_travel.mul_add(lean, travel.0[axis].load(simd));
            // A large triangle's far corners are rounded more coarsely than the rays are.
            let blur = (z.abs() + open.abs()) * MARGIN;
            let above_low = LaneSet::of((open.max(close) + blur).simd_ge(low));
            let below_high = LaneSet::of((open.min(close) - blur).simd_le(high));
            fewest = fewest.min(corners & above_low.0 as u16).min(corners & below_high.0 as u16);
        }
        self.shown.without(LaneSet(fewest.simd_eq(0).to_bitmask() as u32))
    }
}

impl ShearedPacket {
    /// One of a patch's vertices, at each ray's time and in its space.
    #[inline(always)]
    fn sees<S: Simd>(&self, simd: S, (start, travel): (&Lanes3, &Lanes3), vertex: usize) -> [Floats<S>; 3] {
        let mut point = [splat(simd, 0.0); 3];
        for ((value, axis), origin) in point.iter_mut().zip(self.axes).zip(&self.origin) {
            let moved = splat(simd, travel.0[axis][vertex]).mul_add(self.time.load(simd), start.0[axis][vertex]);
            *value = moved - origin.load(simd);
        }
        let [x, y, z] = point;
        [z.mul_add(self.shear[0].load(simd), x), z.mul_add(self.shear[1].load(simd), y), z]
    }
}
