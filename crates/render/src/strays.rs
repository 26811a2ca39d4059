//! Finds what a batch of rays hits, where the rays start and aim in different ways.
//!
//! Each goes through the set alone, nearest box first, since most of a set is hidden. They go among the agents together,
//! in rounds that reach ever further: a round finds the boxes that they enter, and then takes them through all of those
//! poses at once. So an agent far behind a hit is neither searched nor deformed.

use std::hint::select_unpredictable;

use arrayvec::ArrayVec;
use fearless_simd::prelude::*;

use crate::bvh::{Beam, ShearedRay, Stack, Stream, WALKERS, Walker};
use crate::cache::Pins;
use crate::lanes::{LANES, LaneSet, Lanes, Lanes3};
use crate::shape::Placed;
use crate::trace::{Hits, Object, Rays, World};

/// A round reaches this many times as far as the nearest box that is left, and so many metres more.
const REACH: (f32, f32) = (2.0, 3.0);

/// A ray that enters a pose's box.
#[derive(Clone, Copy, Default)]
struct Visit {
    lane: u32,
    pin: u32,
    object: Object,
}

/// Lists that are kept between batches.
#[derive(Default)]
pub(crate) struct Strays {
    in_set: Stack,
    among_agents: Stream,
    in_agents: Stream,
}

/// A batch on its way.
pub(crate) struct Batch<'a, const NEAREST: bool> {
    pub rays: &'a Rays,
    pub pace: &'a Lanes3,
    pub hits: &'a mut Hits,
}

impl Strays {
    /// Adds the set and the agents to the hits of some lanes.
    #[inline(always)]
    pub fn trace<S: Simd, const NEAREST: bool>(
        &mut self,
        simd: S,
        (World { set, agents, only, .. }, pins): (World, &mut Pins),
        (mut batch, lanes): (Batch<NEAREST>, LaneSet),
    ) {
        let rays = batch.rays;
        let mut walkers = ArrayVec::<_, LANES>::new();
        let mut far = Lanes::default();
        for lane in lanes.iter() {
            if let Some(set) = set {
                batch.through_set(simd, (set, lane), &mut self.in_set);
            }
            let beam = Beam::ray(rays.origin.get(lane), batch.pace.get(lane));
            far[walkers.len()] = batch.far(lane);
            walkers.push((Walker::new(&agents.tree, &agents.boxes, &beam), beam, lane));
        }
        self.among_agents.start(simd, walkers.len());
        let mut nearest = Some(0.0);
        while let Some(least) = nearest {
            self.among_agents.spread(simd, least * REACH.0 + REACH.1, |at| (&walkers[at].0, far[at]));
            let mut leaves = self.among_agents.leaves();
            // These are counted before the cache is asked, so that what it holds cannot change which hit wins a tie.
            while leaves.len() > 0 {
                pins.trim();
                let (mut visits, mut count) = ([Visit::default(); WALKERS], 0);
                for (at, member) in leaves.by_ref().take(WALKERS).filter(|leaf| only.is_none_or(|only| only[leaf.1])) {
                    let (_, beam, lane) = &walkers[at];
                    let (id, far) = (rays.pose_of(*lane, agents, member), far[at]);
                    let (pin, is_entered) = pins.find(id, move |bounds| beam.enters(bounds, far));
                    visits[count] = Visit { lane: *lane as u32, pin: pin as u32, object: Object::agent(id) };
                    count += usize::from(is_entered);
                }
                batch.through_poses(simd, (&visits[..count], pins), &mut self.in_agents);
                for (at, (.., lane)) in walkers.iter().enumerate() {
                    far[at] = batch.far(*lane);
                }
            }
            drop(leaves);
            nearest = self.among_agents.resume(simd, far.load(simd));
        }
    }
}

impl<const NEAREST: bool> Batch<'_, NEAREST> {
    /// How far a ray still looks, or less than zero.
    #[inline(always)]
    fn far(&self, lane: usize) -> f32 {
        select_unpredictable(!NEAREST && self.hits.found.contains(lane), -1.0, self.hits.crossings.distance[lane])
    }

    /// A ray about a pose's own origin, for its boxes and for its patches.
    #[inline(always)]
    fn about(&self, placed: Placed, lane: usize) -> (Beam, ShearedRay) {
        let (time, pace) = (self.rays.time[lane], self.pace.get(lane));
        let origin = self.rays.origin.get(lane) - (placed.anchor + placed.drift * time);
        (Beam::ray(origin, pace), ShearedRay::new(origin, self.rays.direction.get(lane), pace, time))
    }

    #[inline(always)]
    fn cross<S: Simd>(
        &mut self,
        simd: S,
        (placed, leaf, object): (Placed, usize, Object),
        (ray, lane): (&ShearedRay, usize),
    ) {
        let (patch, shape, _) = placed.patch(leaf);
        if let Some(hit) = patch.cross(simd, (ray, self.far(lane)), shape.solidity(patch)) {
            self.hits.crossings.set(lane, hit);
            self.hits.object[lane % LANES] = object.0;
            self.hits.found.0 |= 1 << lane;
        }
    }

    #[inline(always)]
    fn through_set<S: Simd>(&mut self, simd: S, (set, lane): (Placed, usize), stack: &mut Stack) {
        let (beam, ray) = self.about(set, lane);
        set.tree().walk::<S, NEAREST>(
            simd,
            &set.pose.patches.boxes,
            (&beam, self.far(lane)),
            stack,
            |patch| set.pose.patches.prefetch(patch),
            #[inline(always)]
            |leaf| {
                self.cross(simd, (set, leaf.index, Object::SET), (&ray, lane));
                self.far(lane)
            },
        );
    }

    #[inline(always)]
    fn through_poses<S: Simd>(&mut self, simd: S, (visits, pins): (&[Visit], &Pins), stream: &mut Stream) {
        let mut walkers = ArrayVec::<(Walker, f32, Placed, ShearedRay), WALKERS>::new();
        for visit in visits {
            let (lane, placed) = (visit.lane as usize, pins.placed(visit.pin as usize));
            let (beam, ray) = self.about(placed, lane);
            walkers.push((Walker::new(placed.tree(), &placed.pose.patches.boxes, &beam), self.far(lane), placed, ray));
        }
        stream.start(simd, walkers.len());
        stream.spread(simd, f32::INFINITY, |at| (&walkers[at].0, walkers[at].1));
        for (at, leaf) in stream.leaves() {
            walkers[at].2.pose.patches.prefetch(leaf);
        }
        for (at, leaf) in stream.leaves() {
            let ((.., placed, ray), Visit { lane, object, .. }) = (&walkers[at], visits[at]);
            self.cross(simd, (*placed, leaf, object), (ray, lane as usize));
        }
    }
}
