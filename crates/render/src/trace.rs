//! Finds what a batch of rays hits: the ground, then the set, then the agents, then any copies and hair.

use std::hint::select_unpredictable;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u32x16};
use glam::Vec3A;

use crate::agents::{Agents, PoseId};
use crate::bvh::{Beam, Crossings, Leaf, Passage, ShearedPacket, Stack};
use crate::cache::{Cache, Pins};
use crate::forest::SeenWoods;
use crate::lanes::{Floats, LANES, LaneSet, Lanes, Lanes3, Vectors, splat};
use crate::shape::Placed;
use crate::strays::{Batch, Strays};
use crate::{Holdouts, Seen};

/// Nothing is hit beyond this many metres.
pub(crate) const HORIZON: f32 = 1e6;
const UNBOUNDED: Lanes = Lanes([HORIZON; LANES]);
/// The least cosine between a packet's rays and its first.
const PACKET_COSINE: f32 = 0.98;

/// What a ray hit or left: a constant below, or a member in the upper 24 bits and its level in the rest. Copies are
/// numbered on from the last member.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Object(pub u32);

impl Object {
    pub const NOTHING: Self = Self(u32::MAX);
    pub const GROUND: Self = Self(u32::MAX - 1);
    pub const SET: Self = Self(u32::MAX - 2);

    #[inline(always)]
    pub fn agent(id: PoseId) -> Self {
        Self(id.member << 8 | u32::from(id.level))
    }

    #[inline(always)]
    pub fn pose(self) -> PoseId {
        PoseId { member: self.0 >> 8, level: self.0 as u8 }
    }
}

/// Sixteen rays, about the camera.
#[derive(Clone, Copy, Default)]
pub(crate) struct Rays {
    pub origin: Lanes3,
    /// Of unit length.
    pub direction: Lanes3,
    /// From 0 to 1 over the shutter.
    pub time: Lanes,
    /// The path's number for fading between levels of detail.
    pub fade: Lanes,
    /// The bits of the [`Object`] that each leaves. It sees that agent at the level that it hit.
    pub from: [u32; LANES],
    /// Those whose paths have been scattered widely.
    pub scattered: LaneSet,
    /// Those in use.
    pub live: LaneSet,
}

impl Rays {
    /// The level at which one of them sees a member.
    #[inline(always)]
    pub fn pose_of(&self, lane: usize, agents: &Agents, member: usize) -> PoseId {
        let choice = agents.members[member].choices[usize::from(self.scattered.contains(lane))];
        let (from, member) = (Object(self.from[lane % LANES]).pose(), member as u32);
        PoseId { member, level: select_unpredictable(member == from.member, from.level, choice.level(self.fade[lane])) }
    }
}

/// What sixteen rays hit.
#[derive(Clone, Copy, Default)]
pub(crate) struct Hits {
    pub crossings: Crossings,
    /// The bits of each [`Object`].
    pub object: [u32; LANES],
    /// The rays that hit something.
    pub found: LaneSet,
}

/// Everything that rays can hit in one frame.
#[derive(Clone, Copy)]
pub(crate) struct World<'a> {
    pub ground_height: f32,
    pub set: Option<Placed<'a>>,
    pub woods: Option<SeenWoods<'a>>,
    pub agents: &'a Agents<'a>,
    /// Which of their members are there, unless all are.
    pub only: Option<&'a [bool]>,
}

impl<'a> World<'a> {
    /// With only what is held out, of which `members` tells.
    pub fn of_holdouts(self, held: &Holdouts, members: &'a [bool]) -> Self {
        let ground_height = if held.ground { self.ground_height } else { f32::NEG_INFINITY };
        Self {
            ground_height,
            set: self.set.filter(|_| held.set),
            woods: self.woods.filter(|_| held.set),
            only: Some(members),
            ..self
        }
    }

    pub fn has(&self, object: Object) -> bool {
        match object {
            Object::GROUND => self.ground_height.is_finite(),
            Object::SET => self.set.is_some(),
            _ if self.copy(object).is_some() => self.woods.is_some(),
            _ => self.only.is_none_or(|only| only[object.pose().member as usize]),
        }
    }

    /// The copy that something which is neither the set nor the ground is, unless it is a member.
    #[inline(always)]
    pub fn copy(&self, object: Object) -> Option<usize> {
        (object.pose().member as usize).checked_sub(self.agents.members.len())
    }

    /// The figure that something is, unless it belongs to the set.
    pub fn figure(&self, object: Object) -> Option<u32> {
        self.agents.members.get(object.pose().member as usize).map(|member| member.agent)
    }

    pub fn seen(&self, object: Object) -> Seen {
        let forest = || Some(self.woods?.woods.copies.get(self.copy(object)?)?.forest as u32);
        match object {
            Object::GROUND => Seen::Ground,
            _ => self.figure(object).map(Seen::Figure).or(forest().map(Seen::Forest)).unwrap_or(Seen::Set),
        }
    }
}

/// One thread's means of tracing.
pub(crate) struct Tracer<'a> {
    pub level: Level,
    pub world: World<'a>,
    pub pins: Pins<'a>,
    /// For the tree of agents, and for that of a mesh.
    pub stacks: [Stack; 2],
    strays: Strays,
}

impl<'a> Tracer<'a> {
    pub fn new(level: Level, world: World<'a>, cache: &'a Cache<'a>) -> Self {
        Self { level, world, pins: Pins::new(cache), stacks: Default::default(), strays: Strays::default() }
    }

    /// The nearest hits. Rays that are `coherent` start and aim alike, and are traced as packets.
    #[inline(never)]
    pub fn nearest(&mut self, rays: &Rays, coherent: bool, hits: &mut Hits) {
        match coherent {
            true => dispatch!(self.level, simd => self.trace::<_, true, true>(simd, (rays, &UNBOUNDED), hits)),
            false => dispatch!(self.level, simd => self.trace::<_, false, true>(simd, (rays, &UNBOUNDED), hits)),
        }
        self.finish::<true>(rays, hits);
    }

    /// Sets only which rays hit anything, and how far away one such thing is.
    #[inline(never)]
    pub fn any(&mut self, rays: &Rays, coherent: bool, hits: &mut Hits) {
        match coherent {
            true => dispatch!(self.level, simd => self.trace::<_, true, false>(simd, (rays, &UNBOUNDED), hits)),
            false => dispatch!(self.level, simd => self.trace::<_, false, false>(simd, (rays, &UNBOUNDED), hits)),
        }
        self.finish::<false>(rays, hits);
    }

    /// Sets only which rays hit anything nearer than their distances.
    #[inline(never)]
    pub fn any_within(&mut self, rays: &Rays, far: &Lanes, hits: &mut Hits) {
        dispatch!(self.level, simd => self.trace::<_, false, false>(simd, (rays, far), hits));
        self.finish::<false>(rays, hits);
    }

    #[inline(always)]
    fn finish<const NEAREST: bool>(&mut self, rays: &Rays, hits: &mut Hits) {
        if self.world.woods.is_some() || self.world.agents.hairy.is_some() {
            self.through_thickets::<NEAREST>(rays, hits);
        }
    }

    #[inline(always)]
    fn trace<S: Simd, const PACKET: bool, const NEAREST: bool>(
        &mut self,
        simd: S,
        (rays, far): (&Rays, &Lanes),
        hits: &mut Hits,
    ) {
        let (origin, direction) = (rays.origin.load(simd), rays.direction.load(simd));
        let pace = Vectors { x: pace_of(direction.x), y: pace_of(direction.y), z: pace_of(direction.z) };
        // The ground has only an upper side, so a camera under it still sees.
        let to_ground = (splat(simd, self.world.ground_height) - origin.y) * pace.y;
        let grounded = to_ground.simd_gt(0.0) & to_ground.simd_lt(far.load(simd)) & pace.y.simd_lt(0.0);
        hits.crossings.distance = Lanes::of(grounded.select(to_ground, far.load(simd)));
        hits.object = [Object::GROUND.0; LANES];
        hits.found = LaneSet::of(grounded).and(rays.live);
        let mut waiting = if NEAREST { rays.live } else { rays.live.without(hits.found) };
        let pace = Lanes3::of(pace);
        if !PACKET {
            let batch = Batch::<NEAREST> { rays, pace: &pace, hits };
            return self.strays.trace(simd, (self.world, &mut self.pins), (batch, waiting));
        }
        let mut search = Search::<S, NEAREST> { simd, rays, pace, hits };
        while !waiting.is_empty() {
            let (lanes, beam) = search.next_beam(waiting);
            waiting = waiting.without(lanes);
            if let Some(set) = self.world.set {
                search.through_mesh((set, Object::SET), (lanes, &beam), &mut self.stacks[1]);
            }
            if !search.open(lanes).is_empty() {
                self.through_agents(&mut search, lanes, &beam);
            }
        }
    }

    #[inline(always)]
    fn through_agents<S: Simd, const NEAREST: bool>(
        &mut self,
        search: &mut Search<S, NEAREST>,
        lanes: LaneSet,
        beam: &Beam,
    ) {
        let Self { world: World { agents, only, .. }, pins, stacks: [outer, inner], .. } = self;
        let (simd, rays, leader) = (search.simd, search.rays, lanes.lowest());
        let (from, scattered) = (Object(rays.from[leader]).pose(), usize::from(rays.scattered.contains(leader)));
        agents.tree.walk::<S, NEAREST>(
            simd,
            &agents.boxes,
            (beam, search.far(lanes)),
            outer,
            |member| agents.members.get(member).into_iter().for_each(walla_base::simd::prefetch),
            #[inline(always)]
            |leaf| {
                let choice = agents.members[leaf.index].choices[scattered];
                let mut entering = search.passage(lanes, leaf, &rays.origin).lanes;
                if only.is_some_and(|only| !only[leaf.index]) {
                    entering = LaneSet(0);
                }
                while !entering.is_empty() {
                    let id = rays.pose_of(entering.lowest(), agents, leaf.index);
                    let mut alike = entering;
                    if id.member != from.member {
                        let coarse = LaneSet::of(rays.fade.load(simd).simd_lt(choice.coarse_share));
                        alike = if id.level == choice.fine { alike.without(coarse) } else { alike.and(coarse) };
                    }
                    entering = entering.without(alike);
                    let far = search.far(lanes);
                    if let Some(placed) = pins.get_if(id, move |bounds| beam.enters(bounds, far)) {
                        search.through_mesh((placed, Object::agent(id)), (alike, beam), inner);
                    }
                }
                search.far(lanes)
            },
        );
    }
}

/// One over a direction's component, kept finite.
#[inline(always)]
fn pace_of<S: Simd>(component: Floats<S>) -> Floats<S> {
    component.abs().max(1e-18).copysign(component).recip()
}

/// The least and the greatest of some lanes' vectors.
#[inline(always)]
fn range<S: Simd>(simd: S, vectors: &Lanes3, lanes: LaneSet) -> [Vec3A; 2] {
    let leader = Vectors::splat(simd, vectors.get(lanes.lowest()));
    let Vectors { x, y, z } = Vectors::choose(lanes.mask(simd), vectors.load(simd), leader);
    [
        Vec3A::new(x.reduce_min(), y.reduce_min(), z.reduce_min()),
        Vec3A::new(x.reduce_max(), y.reduce_max(), z.reduce_max()),
    ]
}

/// A batch on its way in packets, for the nearest hit or for any.
struct Search<'a, S: Simd, const NEAREST: bool> {
    simd: S,
    rays: &'a Rays,
    pace: Lanes3,
    hits: &'a mut Hits,
}

impl<S: Simd, const NEAREST: bool> Search<'_, S, NEAREST> {
    /// The first waiting ray and all that leave the same object the same way.
    #[inline(always)]
    fn next_beam(&self, waiting: LaneSet) -> (LaneSet, Beam) {
        let (simd, rays, leader) = (self.simd, self.rays, waiting.lowest());
        let mut alike = u32x16::load_array_ref(simd, &rays.from).simd_eq(rays.from[leader]);
        alike &= rays.direction.load(simd).dot(Vectors::splat(simd, rays.direction.get(leader))).simd_gt(PACKET_COSINE);
        for pace in &self.pace.0 {
            alike &= (pace.load(simd) * pace[leader].signum()).simd_gt(0.0);
        }
        let lanes = LaneSet(LaneSet::of(alike).and(waiting).0 | 1 << leader);
        (lanes, Beam::hull(range(simd, &rays.origin, lanes), range(simd, &self.pace, lanes)))
    }

    /// Those of the lanes that are still looking.
    #[inline(always)]
    fn open(&self, lanes: LaneSet) -> LaneSet {
        if NEAREST { lanes } else { lanes.without(self.hits.found) }
    }

    /// How far any of the lanes still looks, or less than zero.
    #[inline(always)]
    fn far(&self, lanes: LaneSet) -> f32 {
        match NEAREST {
            false if self.open(lanes).is_empty() => -1.0,
            false => HORIZON,
            true => lanes
                .mask(self.simd)
                .select(self.hits.crossings.distance.load(self.simd), splat(self.simd, 0.0))
                .reduce_max(),
        }
    }

    /// Those of a packet's rays that enter a leaf which its hull enters.
    #[inline(always)]
    fn passage(&self, lanes: LaneSet, leaf: Leaf, origin: &Lanes3) -> Passage<S> {
        let (simd, far) = (self.simd, &self.hits.crossings.distance);
        let all = leaf.entered_by(simd, origin.load(simd), self.pace.load(simd), far.load(simd));
        Passage { lanes: all.lanes.and(self.open(lanes)), ..all }
    }

    #[inline(always)]
    fn through_mesh(&mut self, (placed, object): (Placed, Object), (lanes, beam): (LaneSet, &Beam), stack: &mut Stack) {
        let (simd, rays, Placed { pose, anchor, drift, .. }) = (self.simd, self.rays, placed);
        let shift = Vectors::splat(simd, anchor) + Vectors::splat(simd, drift) * rays.time.load(simd);
        let origin = Lanes3::of(rays.origin.load(simd) - shift);
        let packet = ShearedPacket::new(simd, [&origin, &rays.direction, &self.pace], &rays.time, lanes.lowest());
        let (mut far, mut crossed) = (self.far(lanes), LaneSet(0));
        placed.tree().walk::<S, NEAREST>(
            simd,
            &pose.patches.boxes,
            (&beam.about(anchor.into(), (anchor + drift).into()), far),
            stack,
            |_| (),
            #[inline(always)]
            |leaf| {
                let passage = self.passage(lanes, leaf, &origin);
                if passage.lanes.is_empty() {
                    return far;
                }
                let (rays, found) = ((&packet, passage), &mut self.hits.crossings);
                let (patch, shape, _) = placed.patch(leaf.index);
                let now = patch.cross_packet::<S, NEAREST>(simd, rays, found, shape.solidity(patch));
                if !now.is_empty() {
                    (crossed.0, self.hits.found.0) = (crossed.0 | now.0, self.hits.found.0 | now.0);
                    far = self.far(lanes);
                }
                far
            },
        );
        if NEAREST && !crossed.is_empty() {
            let objects = u32x16::load_array(simd, self.hits.object);
            self.hits.object = crossed.mask(simd).select(u32x16::splat(simd, object.0), objects).to_array();
        }
    }
}
