//! Follows light paths from the camera, sixteen at a time, one bounce after another.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};
use glam::Vec3;
use walla_base::Random;
use walla_scene::Lamp;

use crate::RenderSettings;
use crate::bsdf::{Basis, Bsdf};
use crate::lanes::{Floats, LANES, LaneSet, Lanes, Lanes3, Vectors, rest, splat};
use crate::lens::Lens;
use crate::light::{Light, balance};
use crate::plate::Pass;
use crate::sampler::Sampler;
use crate::scenery::Ground;
use crate::surface::{Gathered, Surfaces};
use crate::trace::{Hits, Object, Rays, Tracer};
use crate::{film, lamps};

/// The most that bounced light may add to one sample, as Cycles has it. Brighter ones are fireflies.
const BRIGHTEST_BOUNCE: f32 = 10.0;
/// A direction drawn with less density than this, for each steradian, carries no image.
const SCATTERED_DENSITY: f32 = 8.0;
/// Scattered paths see nothing glossier than this, which blurs caustics that could never converge.
const SCATTERED_ROUGHNESS: f32 = 0.35;
/// The width of a scattered ray's footprint on a texture, in metres.
const SCATTERED_WIDTH: f32 = 0.05;
/// A metal smoother than this shows an image, which the denoiser must leave alone.
const MIRROR_ROUGHNESS: f32 = 0.25;
/// No shadow's edge counts as narrower than this many metres.
const LEAST_EDGE: f32 = 1e-4;
/// The endless ground fades into the sky over this sine of the angle under the horizon.
const HAZE: f32 = 0.025;

/// The draws for lamps are counted from here, well beyond those for the sun and for bounces.
const LAMP_DRAWS: u32 = 1 << 12;

/// What every thread shares while a frame is rendered.
#[derive(Clone, Copy)]
pub(crate) struct Stage<'a> {
    pub level: Level,
    pub settings: &'a RenderSettings,
    pub sampler: &'a Sampler,
    pub lens: &'a Lens,
    pub light: &'a Light,
    /// About the camera.
    pub lamps: &'a [Lamp],
    pub ground: Ground,
    pub pass: Pass<'a>,
}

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
    stage: Stage<'a>,
    tracer: Tracer<'a>,
    gathered: Gathered,
    hits: Hits,
    shadows: Hits,
    next: Queue,
    spare: Queue,
    tile: Random,
    samples: Vec<Samples>,
}

impl<'a> PathTracer<'a> {
    pub fn new(stage: Stage<'a>, tracer: Tracer<'a>) -> Self {
        let (gathered, hits, shadows, next, spare, samples) = Default::default();
        Self { stage, tracer, gathered, hits, shadows, next, spare, tile: Random::new(0), samples }
    }

    /// Takes samples of one tile.
    pub fn sample(&mut self, tile: Random, requests: &[Requests]) -> &[Samples] {
        self.tile = tile;
        self.samples.resize(requests.len(), Samples::default());
        self.next.count = 0;
        for (batch, requests) in requests.iter().enumerate() {
            dispatch!(self.stage.level, simd => self.start(simd, batch, requests));
        }
        for depth in 1..=self.stage.settings.bounces + 1 {
            let mut queue = std::mem::replace(&mut self.next, std::mem::take(&mut self.spare));
            self.next.count = 0;
            for paths in &mut queue.batches[..queue.count.div_ceil(LANES)] {
                dispatch!(self.stage.level, simd => self.carry_on(simd, paths, depth));
            }
            self.spare = queue;
        }
        &self.samples
    }

    /// Takes rays from the camera to their first hits.
    #[inline(always)]
    fn start<S: Simd>(&mut self, simd: S, batch: usize, requests: &Requests) {
        let Stage { sampler, lens, light, pass, .. } = self.stage;
        let [x, y, time, fade] = sampler.draw(self.tile, 0, &requests.ray_number);
        let weights = [film::weights(x.load(simd)), film::weights(y.load(simd))];
        let (x, y) = (x.load(simd) + requests.pixel[0].load(simd), y.load(simd) + requests.pixel[1].load(simd));
        let (origin, direction) = lens.rays(simd, x, y, time.load(simd));
        let rays = Rays {
            origin: Lanes3::of(origin),
            direction: Lanes3::of(direction),
            time,
            fade,
            from: [Object::NOTHING.0; LANES],
            scattered: LaneSet(0),
            live: requests.live,
        };
        self.look(&rays);
        let (sky, zero) = (light.sky(simd, direction), Vectors::splat(simd, Vec3::ZERO));
        let background = match pass {
            Pass::Whole | Pass::Shadowed(_) => sky + light.sun(simd, direction),
            Pass::Crowd(_) => zero,
            Pass::Matte(_) => Vectors::choose(self.hits.found.mask(simd), Vectors::splat(simd, Vec3::ONE), zero),
        };
        if self.hits.found.is_empty() || matches!(pass, Pass::Matte(_)) {
            self.samples[batch] = Samples { sharp: Lanes3::of(background), weights, ..Samples::default() };
            return;
        }
        let (found, shading) = (self.hits.found, self.shade(simd, &rays));
        let Surfaces { position, normal, emission, roughness, metallic, on_ground, .. } = shading.surfaces;
        let mirrors = LaneSet::of(metallic.simd_gt(0.5) & roughness.simd_lt(MIRROR_ROUGHNESS)).and(found);
        let low = rest(direction.y.abs() * (1.0 / HAZE)).max(0.0);
        let clear = on_ground.mask(simd).select(rest(low * low), splat(simd, 1.0));
        let Sunlight { unshadowed, seen: sunlight } = self.sunlight(simd, &rays, &shading, (0, &requests.ray_number));
        let edge = (self.shadows.crossings.distance.load(simd) * light.daylight.sun_angle).max(LEAST_EDGE);
        let lit = found.without(mirrors);
        self.samples[batch] = Samples {
            sharp: Lanes3::of(Vectors::choose(found.mask(simd), sky.lerp(emission + sunlight, clear), background)),
            soft: Lanes3::default(),
            albedo: Lanes3::of(Vectors::choose(lit.mask(simd), shading.bsdf.albedo * clear, zero)),
            normal: Lanes3::of(Vectors::choose(lit.mask(simd), normal, zero)),
            position: Lanes3::of(Vectors::choose(lit.mask(simd), position, zero)),
            sun: Lanes3::of(Vectors::choose(lit.mask(simd), unshadowed * clear, zero)),
            shadow: Lanes::of(self.shadows.found.mask(simd).select(edge.recip(), splat(simd, 0.0))),
            lit,
            weights,
        };
        let mut paths = Paths {
            rays: Rays { live: LaneSet(lit.and(requests.bouncing).0 | mirrors.0), ..rays },
            throughput: Lanes3::of(Vectors::grey(clear)),
            density: Lanes::default(),
            number: requests.path_number,
            sample: std::array::from_fn(|lane| (batch * LANES + lane) as u32),
        };
        mirrors.iter().for_each(|lane| paths.number[lane] = requests.ray_number[lane]);
        if !self.stage.lamps.is_empty() {
            let lamplit = Rays { live: lit.and(requests.bouncing), ..rays };
            self.samples[batch].soft = Lanes3::of(self.lamplight(simd, &lamplit, &shading, (0, &paths.number)) * clear);
        }
        self.scatter(simd, &mut paths, &shading, 0);
    }

    /// Finds what camera rays see in this pass.
    fn look(&mut self, rays: &Rays) {
        let whole = self.tracer.world;
        if let Pass::Shadowed(holdouts) = self.stage.pass {
            self.tracer.world = holdouts;
        }
        self.tracer.nearest(rays, true, &mut self.hits);
        self.tracer.world = whole;
        if let Pass::Crowd(holdouts) | Pass::Matte(holdouts) = self.stage.pass {
            let hidden = self.hits.found.iter().filter(|&lane| holdouts.has(Object(self.hits.object[lane])));
            self.hits.found = self.hits.found.without(LaneSet(hidden.map(|lane| 1 << lane).sum()));
        }
    }

    /// Takes paths that have met `depth` surfaces to the next.
    #[inline(always)]
    fn carry_on<S: Simd>(&mut self, simd: S, paths: &mut Paths, depth: u32) {
        let (light, last) = (self.stage.light, depth > self.stage.settings.bounces);
        match last {
            true => self.tracer.any(&paths.rays, false, &mut self.hits),
            false => self.tracer.nearest(&paths.rays, false, &mut self.hits),
        }
        let (direction, throughput) = (paths.rays.direction.load(simd), paths.throughput.load(simd));
        let sun_share = balance(paths.density.load(simd), splat(simd, light.sun_density));
        let mut arriving = (light.sky(simd, direction) + light.sun(simd, direction) * sun_share) * throughput;
        let (found, mut lanes) = (self.hits.found, paths.rays.live);
        if depth > 1 {
            arriving = dimmed(arriving);
        }
        if last || found.is_empty() {
            lanes = lanes.without(found);
        } else {
            let shading = self.shade(simd, &paths.rays);
            let mut leaving =
                shading.surfaces.emission + self.sunlight(simd, &paths.rays, &shading, (depth, &paths.number)).seen;
            if !self.stage.lamps.is_empty() {
                leaving = leaving + self.lamplight(simd, &paths.rays, &shading, (depth, &paths.number));
            }
            arriving = Vectors::choose(found.mask(simd), dimmed(leaving * throughput), arriving);
            paths.rays.live = found;
            self.scatter(simd, paths, &shading, depth);
        }
        let arriving = Lanes3::of(arriving);
        for lane in lanes.iter() {
            let (samples, at) = (&mut self.samples[paths.sample[lane] as usize / LANES], paths.sample[lane] as usize);
            let sum = if samples.lit.contains(at % LANES) { &mut samples.soft } else { &mut samples.sharp };
            sum.set(at, sum.get(at) + arriving.get(lane));
        }
    }

    /// The surfaces at the last hits.
    #[inline(always)]
    fn shade<S: Simd>(&mut self, simd: S, rays: &Rays) -> Shading<S> {
        let scattered = rays.scattered.mask(simd);
        // Half a pixel, since the pixel filter blurs too.
        let focused = self.hits.crossings.distance.load(simd) * (0.5 * self.stage.lens.pixel_width());
        let width = Lanes::of(scattered.select(splat(simd, SCATTERED_WIDTH), focused));
        let surfaces = self.gathered.surfaces(simd, (&mut self.tracer, &self.stage.ground), (rays, &self.hits), &width);
        let basis = Basis::about(simd, surfaces.normal);
        let mut view = basis.to_local(rays.direction.load(simd) * splat(simd, -1.0));
        view.z = view.z.max(1e-4).min(1.0);
        let roughness = scattered.select(surfaces.roughness.max(SCATTERED_ROUGHNESS), surfaces.roughness);
        Shading { bsdf: Bsdf::new(simd, surfaces.color, roughness, surfaces.metallic, view), basis, surfaces }
    }

    /// Rays toward a light, from those of the last hits that would reflect some of it.
    #[inline(always)]
    fn shadow_rays<S: Simd>(&self, rays: &Rays, shading: &Shading<S>, way: Vectors<S>, reflected: Vectors<S>) -> Rays {
        Rays {
            origin: Lanes3::of(shading.surfaces.position),
            direction: Lanes3::of(way),
            from: self.hits.object,
            live: self.hits.found.and(LaneSet::of(reflected.largest().simd_gt(0.0))),
            ..*rays
        }
    }

    /// The sunlight that the last hits send back along their rays.
    #[inline(always)]
    fn sunlight<S: Simd>(
        &mut self,
        simd: S,
        rays: &Rays,
        shading: &Shading<S>,
        (depth, numbers): (u32, &[u32; LANES]),
    ) -> Sunlight<S> {
        let Stage { sampler, light, .. } = self.stage;
        let [height, turn, ..] = sampler.draw(self.tile, 1 + 2 * depth, numbers);
        let direction = light.toward_sun(simd, height.load(simd), turn.load(simd));
        let (value, density) = shading.bsdf.reflect(shading.basis.to_local(direction));
        let reflected =
            value * Vectors::splat(simd, light.sun_weight) * balance(splat(simd, light.sun_density), density);
        let shadow_rays = self.shadow_rays(rays, shading, direction, reflected);
        self.tracer.any(&shadow_rays, depth == 0, &mut self.shadows);
        let (sunlit, zero) = (shadow_rays.live.without(self.shadows.found), Vectors::splat(simd, Vec3::ZERO));
        Sunlight { unshadowed: reflected, seen: Vectors::choose(sunlit.mask(simd), reflected, zero) }
    }

    /// The same for the light of one lamp each, which stands for all.
    #[inline(always)]
    fn lamplight<S: Simd>(
        &mut self,
        simd: S,
        rays: &Rays,
        shading: &Shading<S>,
        (depth, numbers): (u32, &[u32; LANES]),
    ) -> Vectors<S> {
        let [pick, height, turn, _] = self.stage.sampler.draw(self.tile, LAMP_DRAWS + depth, numbers);
        let numbers = [pick.load(simd), height.load(simd), turn.load(simd)];
        let drawn = lamps::draw(simd, self.stage.lamps, shading.surfaces.position, numbers);
        let reflected = shading.bsdf.reflect(shading.basis.to_local(drawn.direction)).0 * drawn.light;
        let mut shadow_rays = self.shadow_rays(rays, shading, drawn.direction, reflected);
        shadow_rays.live = shadow_rays.live.and(rays.live);
        self.tracer.any_within(&shadow_rays, &Lanes::of(drawn.distance), &mut self.shadows);
        Vectors::choose(
            shadow_rays.live.without(self.shadows.found).mask(simd),
            reflected,
            Vectors::splat(simd, Vec3::ZERO),
        )
    }

    /// Sends the live paths on from the last hits, and queues those that survive.
    #[inline(always)]
    fn scatter<S: Simd>(&mut self, simd: S, paths: &mut Paths, shading: &Shading<S>, depth: u32) {
        if paths.rays.live.is_empty() {
            return;
        }
        let [height, turn, lobe, roulette] = self.stage.sampler.draw(self.tile, 2 + 2 * depth, &paths.number);
        let local = shading.bsdf.sample(height.load(simd), turn.load(simd), lobe.load(simd));
        let (value, density) = shading.bsdf.reflect(local);
        let throughput = paths.throughput.load(simd) * value * density.max(1e-12).recip();
        let survival = if depth == 0 { splat(simd, 1.0) } else { survival(throughput) };
        let survives = roulette.load(simd).simd_lt(survival) & throughput.largest().simd_gt(0.0);
        paths.throughput = Lanes3::of(throughput * survival.max(1e-12).recip());
        paths.density = Lanes::of(density);
        let rays = &mut paths.rays;
        rays.origin = Lanes3::of(shading.surfaces.position);
        rays.direction = Lanes3::of(shading.basis.to_world(local).normalized());
        rays.from = self.hits.object;
        rays.scattered.0 |= LaneSet::of(density.simd_lt(SCATTERED_DENSITY)).0;
        rays.live = rays.live.and(LaneSet::of(survives));
        self.next.add(paths);
    }
}

struct Sunlight<S: Simd> {
    unshadowed: Vectors<S>,
    seen: Vectors<S>,
}

struct Shading<S: Simd> {
    surfaces: Surfaces<S>,
    basis: Basis<S>,
    bsdf: Bsdf<S>,
}

/// The chance that a path goes on: Russian roulette.
#[inline(always)]
fn survival<S: Simd>(throughput: Vectors<S>) -> Floats<S> {
    throughput.largest().sqrt().min(1.0)
}

#[inline(always)]
fn dimmed<S: Simd>(light: Vectors<S>) -> Vectors<S> {
    light * (light.sum() * (1.0 / (3.0 * BRIGHTEST_BOUNCE))).max(1.0).recip()
}
