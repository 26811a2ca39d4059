//! Picks one lamp of many, down a tree sixteen wide: 256 lamps take two steps, and 4,096 three.

use fearless_simd::prelude::*;
use glam::Vec3;
use walla_geom::Aabb;

use super::Emitter;
use crate::halves::part_in_runs;
use crate::lanes::{Floats, LANES, Lanes, Lanes3, Vectors, splat};

const LEAF: u32 = 1 << 31;

/// A ball around each child, and the light in it.
#[derive(Default)]
struct Node {
    centre: Lanes3,
    radius: Lanes,
    power: Lanes,
    /// Of a lamp. A group of them shines all around.
    aim: Lanes3,
    cutoff: Lanes,
    children: [u32; LANES],
}

/// What lamps are weighed for.
#[derive(Clone, Copy)]
pub(crate) enum Receiver {
    /// A point and its normal, which is zero if it takes light from all around.
    Surface([Vec3; 2]),
    /// The air along a ray, from its origin in its direction, for some distance.
    Air([Vec3; 2], f32),
}

impl Node {
    /// About how much light each child gives. It is zero only if that is.
    #[inline(always)]
    fn weights<S: Simd>(&self, simd: S, receiver: Receiver) -> Floats<S> {
        let (Receiver::Surface([point, way]) | Receiver::Air([point, way], _)) = receiver;
        let (to, radius) = (self.centre.load(simd) - Vectors::splat(simd, point), self.radius.load(simd));
        let (squared, ahead, power) = (to.dot(to), to.dot(Vectors::splat(simd, way)), self.power.load(simd));
        if let Receiver::Air(_, far) = receiver {
            let nearest = to - Vectors::splat(simd, way) * ahead.max(0.0).min(far);
            let gap = (radius * radius).mul_add(0.25, nearest.dot(nearest) + 0.01).sqrt();
            // A short ray sees only a small part of a far lamp's glow.
            return power * far / (gap * (gap * 3.0 + far));
        }
        let distance = squared.sqrt().max(1e-6);
        let facing = ((ahead + radius) / distance).max(if way == Vec3::ZERO { 1.0 } else { 0.0 }).min(1.0);
        let shines = (radius - to.dot(self.aim.load(simd))).simd_gt(self.cutoff.load(simd) * distance);
        shines.select(power * facing / (radius * radius).mul_add(0.5, squared).max(1e-12), splat(simd, 0.0))
    }
}

pub(super) struct LampTree(Vec<Node>);

impl LampTree {
    pub fn new(lamps: &[Emitter]) -> Self {
        let mut tree = Self(Vec::new());
        tree.grow(lamps, &mut Vec::from_iter(0..lamps.len() as u32));
        tree
    }

    fn grow(&mut self, lamps: &[Emitter], items: &mut [u32]) -> u32 {
        let (at, mut node, each) = (self.0.len(), Node::default(), items.len().div_ceil(LANES).max(1));
        self.0.push(Node::default());
        part_in_runs(items, each, &|&item| lamps[item as usize].centre);
        for (lane, run) in items.chunks_mut(each).enumerate() {
            let own = || run.iter().map(|&item| &lamps[item as usize]);
            let centre = Aabb::around(own().map(|lamp| lamp.centre)).centre();
            node.centre.set(lane, centre);
            node.radius[lane] = own().map(|lamp| lamp.centre.distance(centre) + lamp.radius).fold(0.0, f32::max);
            node.power[lane] = own().map(|lamp| lamp.light.element_sum()).sum();
            (node.cutoff[lane], node.children[lane]) = match *run {
                [one] => {
                    node.aim.set(lane, lamps[one as usize].aim);
                    (lamps[one as usize].cutoff(), LEAF + one)
                }
                _ => (-2.0, self.grow(lamps, run)),
            };
        }
        self.0[at] = node;
        at as u32
    }

    /// A lamp that may give some light, and the chance that it had. `pick` is even.
    #[inline(always)]
    pub fn pick<S: Simd>(&self, simd: S, receiver: Receiver, mut pick: f32) -> Option<(usize, f32)> {
        let (mut node, mut chance) = (&self.0[0], 1.0);
        loop {
            let weights = node.weights(simd, receiver).to_array();
            let (mut sums, mut total) = ([0.0; LANES], 0.0);
            for (sum, weight) in sums.iter_mut().zip(weights) {
                total += weight;
                *sum = total;
            }
            let wanted = pick.min(0.999_999) * total;
            let lane = Lanes(sums).load(simd).simd_le(wanted).to_bitmask().count_ones() as usize;
            let weight = *weights.get(lane).filter(|weight| **weight > 0.0)?;
            (pick, chance) = ((1.0 - (sums[lane] - wanted) / weight).max(0.0), chance * weight / total);
            match node.children[lane] {
                lamp @ LEAF.. => return Some(((lamp - LEAF) as usize, chance)),
                child => node = &self.0[child as usize],
            }
        }
    }
}
