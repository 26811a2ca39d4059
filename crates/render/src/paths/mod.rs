//! Follows light paths from the camera, sixteen at a time, one bounce after another.

mod air;
mod bounces;
mod direct;
mod draws;
mod first;
mod ledger;
mod liquids;
mod probes;
mod shading;
mod sightings;
mod stage;

use fearless_simd::dispatch;
use glam::{Vec3, Vec4};
use walla_base::Random;

use crate::lanes::{LANES, LaneSet, Lanes, Lanes3};
use crate::lighting::{GLOW, SKY, SUN};
use crate::surface::Gathered;
use crate::trace::{Hits, Rays, Tracer};
use ledger::Ledger;
pub(crate) use probes::{Probe, Probing};
use shading::Shading;
pub(crate) use sightings::Sighting;
pub(crate) use stage::Stage;

/// The most that bounced light may add to one sample, as Cycles has it. Brighter ones are fireflies.
const BRIGHTEST_BOUNCE: f32 = 10.0;
/// A direction drawn with less density than this, for each steradian, carries no image.
const SCATTERED_DENSITY: f32 = 8.0;
/// Sixteen samples to take.
#[derive(Clone, Copy, Default)]
pub(crate) struct Requests {
    /// The top left of each one's pixel.
    pub pixel: [Lanes; 2],
    /// Each one's number among the tile's camera rays.
    pub ray_number: [u32; LANES],
    /// Each one's number among the tile's paths.
    pub path_number: [u32; LANES],
    pub live: LaneSet,
    /// Those that go on from their first hit. The others see only the sun's light there.
    pub bouncing: LaneSet,
}

/// What sixteen samples saw.
#[derive(Clone, Copy, Default)]
pub(crate) struct Samples {
    /// Light with little noise: the sky itself, what glows, sunlight on the first hit, and what mirrors show.
    pub sharp: Lanes3,
    /// Sky light and bounce light on the first hit.
    pub soft: Lanes3,
    /// Of the first hit, as are the next two. All are zero where there is no soft light to find.
    pub albedo: Lanes3,
    pub normal: Lanes3,
    pub position: Lanes3,
    /// The sunlight that would be in `sharp` if nothing cast a shadow.
    pub sun: Lanes3,
    /// In a shadow, one over the width in metres of its soft edge. Elsewhere zero.
    pub shadow: Lanes,
    /// Those that can have soft light.
    pub lit: LaneSet,
    /// The pixel filter's, across and down.
    pub weights: [[Lanes; 3]; 2],
}

/// Sixteen paths on their way.
#[derive(Clone, Copy, Default)]
struct Paths {
    rays: Rays,
    /// The share of the light along each ray that reaches the camera.
    throughput: Lanes3,
    /// With which each ray's direction was drawn.
    density: Lanes,
    number: [u32; LANES],
    /// Where its light goes: the batch of samples times sixteen, plus the lane.
    sample: [u32; LANES],
}

/// Paths packed into full batches.
#[derive(Default)]
struct Queue {
    batches: Vec<Paths>,
    count: usize,
}

impl Queue {
    #[inline(always)]
    fn add(&mut self, paths: &Paths) {
        for lane in paths.rays.live.iter() {
            if self.count / LANES == self.batches.len() {
                self.batches.push(Paths::default());
            }
            let (batch, to) = (&mut self.batches[self.count / LANES], self.count % LANES);
            let (rays, kept) = (&mut batch.rays, LaneSet::first(to));
            rays.origin.set(to, paths.rays.origin.get(lane));
            rays.direction.set(to, paths.rays.direction.get(lane));
            (rays.time[to], rays.fade[to]) = (paths.rays.time[lane], paths.rays.fade[lane]);
            rays.from[to] = paths.rays.from[lane];
            rays.scattered.0 = rays.scattered.and(kept).0 | (paths.rays.scattered.0 >> lane & 1) << to;
            rays.live = LaneSet::first(to + 1);
            batch.throughput.set(to, paths.throughput.get(lane));
            batch.density[to] = paths.density[lane];
            (batch.number[to], batch.sample[to]) = (paths.number[lane], paths.sample[lane]);
            self.count += 1;
        }
    }
}

/// One thread's means of following paths.
pub(crate) struct PathTracer<'a> {
    pub stage: Stage<'a>,
    tracer: Tracer<'a>,
    gathered: Gathered,
    hits: Hits,
    shadows: Hits,
    next: Queue,
    spare: Queue,
    tile: Random,
    samples: Vec<Samples>,
    ledger: Ledger,
    /// One for each sample, if passes are wanted.
    sightings: Vec<Option<Sighting>>,
    /// Where scattered paths have met the set, if that is wanted.
    visits: Option<Vec<Probe>>,
    /// For each sample, the light of the haze and the share that it hides, if that is to be denoised apart from the rest.
    pub hazes: Vec<Vec4>,
}

impl<'a> PathTracer<'a> {
    pub fn new(stage: Stage<'a>) -> Self {
        let (gathered, hits, shadows, next, spare, tile, samples, sightings, visits, hazes) = Default::default();
        let (tracer, ledger) = (stage.tracer(), Ledger::new(stage.groups()));
        Self { stage, tracer, gathered, hits, shadows, next, spare, tile, samples, ledger, sightings, visits, hazes }
    }

    /// Takes samples of one tile.
    pub fn sample(&mut self, tile: Random, requests: &[Requests]) -> &[Samples] {
        let is_wet = self.tracer.world.agents.clear.is_some();
        self.begin(tile, requests.len() << usize::from(is_wet));
        self.samples[requests.len()..].fill(Samples::default());
        for (batch, requests) in requests.iter().enumerate() {
            dispatch!(self.stage.level, simd => self.start(simd, batch, requests));
        }
        self.follow();
        if is_wet {
            self.add_mirrored();
        }
        &self.samples
    }

    /// Whether the last samples have passes or haze beside their light.
    pub fn has_more(&self) -> bool {
        !(self.sightings.is_empty() && self.hazes.is_empty())
    }

    /// One of the last samples: its batch, what it saw, and each group's sharp and soft light.
    pub fn watched(&self, sample: usize) -> (&Samples, Option<Sighting>, &[[Vec3; 2]]) {
        (&self.samples[sample / LANES], self.sightings.get(sample).copied().flatten(), self.ledger.of(sample))
    }

    fn begin(&mut self, tile: Random, batches: usize) {
        (self.tile, self.next.count) = (tile, 0);
        self.samples.resize(batches, Samples::default());
        self.ledger.clear(batches * LANES);
        self.hazes.resize(if self.stage.denoises_haze() { batches * LANES } else { 0 }, Vec4::ZERO);
        self.hazes.fill(Vec4::ZERO);
        self.sightings.clear();
        self.sightings.resize(if self.stage.watch.is_some() { batches * LANES } else { 0 }, None);
    }

    /// Takes the paths that are queued to their ends.
    fn follow(&mut self) {
        for depth in 1..=self.stage.settings.bounces + 1 {
            let mut queue = std::mem::replace(&mut self.next, std::mem::take(&mut self.spare));
            self.next.count = 0;
            for paths in &mut queue.batches[..queue.count.div_ceil(LANES)] {
                let set = self.tracer.world.set;
                if let Some((stand_in, _)) = self.stage.stand_in.filter(|_| set.is_some()) {
                    let mut scattered = Paths {
                        rays: Rays { live: paths.rays.live.and(paths.rays.scattered), ..paths.rays },
                        ..*paths
                    };
                    (paths.rays.live, self.tracer.world.set) =
                        (paths.rays.live.without(paths.rays.scattered), Some(stand_in));
                    self.step(&mut scattered, depth);
                    self.tracer.world.set = set;
                }
                self.step(paths, depth);
            }
            self.spare = queue;
        }
    }

    #[inline(never)]
    fn step(&mut self, paths: &mut Paths, depth: u32) {
        if !paths.rays.live.is_empty() {
            dispatch!(self.stage.level, simd => self.carry_on(simd, paths, depth));
        }
    }

    /// Adds light to a sample: to its soft light, if it can have any.
    #[inline]
    fn credit(&mut self, sample: u32, group: usize, light: Vec3) {
        let (samples, at) = (&mut self.samples[sample as usize / LANES], sample as usize);
        if !samples.lit.contains(at % LANES) {
            return self.credit_sharp(at, group, light);
        }
        samples.soft.set(at, samples.soft.get(at) + light);
        self.ledger.add(at, group, true, light);
    }

    #[inline]
    fn credit_sharp(&mut self, sample: usize, group: usize, light: Vec3) {
        let sharp = &mut self.samples[sample / LANES].sharp;
        sharp.set(sample, sharp.get(sample) + light);
        self.ledger.add(sample, group, false, light);
    }

    /// Tells the ledger of light that some samples have been given: the sun's, the sky's, and that of what glows.
    #[inline(never)]
    fn note(&mut self, (lanes, samples): (LaneSet, &[u32; LANES]), is_first: bool, lights: &[Lanes3; 3]) {
        for (lane, at) in lanes.iter().map(|lane| (lane, samples[lane] as usize)) {
            let is_soft = !is_first && self.samples[at / LANES].lit.contains(at % LANES);
            [SUN, SKY, GLOW]
                .into_iter()
                .zip(lights)
                .for_each(|(group, light)| self.ledger.add(at, group, is_soft, light.get(lane)));
        }
    }
}

/// Light that has bounced, no brighter than it may be.
#[inline]
fn dim(light: Vec3) -> Vec3 {
    light / (light.element_sum() / (3.0 * BRIGHTEST_BOUNCE)).max(1.0)
}
