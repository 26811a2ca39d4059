//! Follows light paths from the camera, sixteen at a time, one bounce after another.

mod air;
mod direct;
mod ledger;
mod probes;
mod sightings;
mod stage;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use glam::Vec3;
use walla_base::Random;

use crate::bsdf::{Basis, Bsdf};
use crate::film;
use crate::lanes::{Floats, LANES, LaneSet, Lanes, Lanes3, Vectors, rest, splat};
use crate::light::balance;
use crate::lighting::{GLOW, SKY, SUN};
use crate::plate::Subject;
use crate::special::Special;
use crate::surface::{Gathered, Surfaces};
use crate::trace::{Hits, Object, Rays, Tracer};
use ledger::Ledger;
pub(crate) use probes::{Probe, Probing};
pub(crate) use sightings::Sighting;
pub(crate) use stage::Stage;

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

/// The draw for a point of the lens is well beyond those for the sun and for bounces.
const LENS_DRAW: u32 = 1 << 11;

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
    /// Room for the running sums of a choice.
    sums: Vec<f32>,
}

impl<'a> PathTracer<'a> {
    pub fn new(stage: Stage<'a>) -> Self {
        let (gathered, hits, shadows, next, spare, tile, samples, sightings, visits, sums) = Default::default();
        let (tracer, ledger) = (stage.tracer(), Ledger::new(stage.groups()));
        Self { stage, tracer, gathered, hits, shadows, next, spare, tile, samples, ledger, sightings, visits, sums }
    }

    /// Takes samples of one tile.
    pub fn sample(&mut self, tile: Random, requests: &[Requests]) -> &[Samples] {
        self.begin(tile, requests.len());
        for (batch, requests) in requests.iter().enumerate() {
            dispatch!(self.stage.level, simd => self.start(simd, batch, requests));
        }
        self.follow();
        &self.samples
    }

    /// One of the last samples: its batch, what it saw, and each group's sharp and soft light.
    pub fn watched(&self, sample: usize) -> (&Samples, Option<Sighting>, &[[Vec3; 2]]) {
        (&self.samples[sample / LANES], self.sightings[sample], self.ledger.of(sample))
    }

    fn begin(&mut self, tile: Random, batches: usize) {
        (self.tile, self.next.count) = (tile, 0);
        self.samples.resize(batches, Samples::default());
        self.ledger.clear(batches * LANES);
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

    /// Takes rays from the camera to their first hits.
    #[inline(always)]
    fn start<S: Simd>(&mut self, simd: S, batch: usize, requests: &Requests) {
        let Stage { sampler, ref lens, ref light, ref subject, paintings, lighting, watch, .. } = self.stage;
        let [x, y, time, fade] = sampler.draw(self.tile, 0, &requests.ray_number);
        let time = if lens.is_instant { Lanes([0.5; LANES]) } else { time };
        let weights = [film::weights(x.load(simd)), film::weights(y.load(simd))];
        let (x, y) = (x.load(simd) + requests.pixel[0].load(simd), y.load(simd) + requests.pixel[1].load(simd));
        let (mut origin, mut direction) = lens.rays(simd, x, y, time.load(simd));
        if lens.radius > 0.0 {
            let [ring, turn, ..] = sampler.draw(self.tile, LENS_DRAW, &requests.ray_number);
            (origin, direction) = lens.defocus(simd, [origin, direction], [ring.load(simd), turn.load(simd)]);
        }
        let rays = Rays {
            origin: Lanes3::of(origin),
            direction: Lanes3::of(direction),
            time,
            fade,
            from: [Object::NOTHING.0; LANES],
            scattered: LaneSet(0),
            live: requests.live,
        };
        let (zero, sun_angle) = (Vectors::splat(simd, Vec3::ZERO), light.daylight.sun_angle);
        let (is_matte, has_sky) =
            (matches!(subject, Subject::Matte(_)), matches!(subject, Subject::Whole | Subject::Shadowed(_)));
        let (mut sky, disc) = (light.sky(simd, direction), if has_sky { light.sun(simd, direction) } else { zero });
        if light.has_dome() {
            sky = light.dome_along(&rays.direction, rays.live, None).load(simd);
        }
        if !paintings.is_empty() {
            sky = self.painted_sky(&rays, Lanes3::of(sky)).load(simd);
        }
        self.look(&rays);
        let (found, sample) = (self.hits.found, std::array::from_fn(|lane| (batch * LANES + lane) as u32));
        if is_matte {
            let white = Vectors::choose(found.mask(simd), Vectors::splat(simd, Vec3::ONE), zero);
            self.samples[batch] = Samples { sharp: Lanes3::of(white), weights, ..Samples::default() };
            return;
        }
        let (mut veil, mut through, veiled) = (None, splat(simd, 1.0), if has_sky { rays.live } else { found });
        if let Some(haze) = lighting.haze.as_ref().filter(|_| !veiled.is_empty()) {
            through = veil.insert(self.veil(haze, (&rays, veiled), &requests.ray_number)).through.load(simd);
        }
        let (mut sun, mut seen_sky, mut glow) = (disc * through, if has_sky { sky * through } else { zero }, zero);
        if found.is_empty() {
            self.samples[batch] = Samples { sharp: Lanes3::of(sun + seen_sky), weights, ..Samples::default() };
        } else {
            let shading = self.shade(simd, &rays);
            let Surfaces { position, normal, emission, roughness, metallic, on_ground, .. } = shading.surfaces;
            let mirrors = LaneSet::of(metallic.simd_gt(0.5) & roughness.simd_lt(MIRROR_ROUGHNESS));
            let mirrors = LaneSet(mirrors.0 | self.gathered.glassy.0).and(found);
            let low = rest(direction.y.abs() * (1.0 / HAZE)).max(0.0);
            let clear = on_ground.mask(simd).select(rest(low * low), splat(simd, 1.0)) * through;
            if let Some(watch) = watch {
                self.sight(
                    watch,
                    (batch, &rays, &requests.ray_number),
                    &[position, normal, shading.bsdf.albedo].map(Lanes3::of),
                );
            }
            let Sunlight { unshadowed, seen } = self.sunlight(simd, &rays, &shading, (0, &requests.ray_number));
            let edge = (self.shadows.crossings.distance.load(simd) * sun_angle).max(LEAST_EDGE);
            let (lit, is_hit) = (found.without(mirrors), found.mask(simd));
            sun = Vectors::choose(is_hit, seen * clear, sun);
            seen_sky = Vectors::choose(is_hit, sky * (through - clear), seen_sky);
            glow = Vectors::choose(is_hit, emission * clear, zero);
            self.samples[batch] = Samples {
                sharp: Lanes3::of(sun + seen_sky + glow),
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
                sample,
            };
            mirrors.iter().for_each(|lane| paths.number[lane] = requests.ray_number[lane]);
            if !self.gathered.special.is_empty() {
                self.light_from_under(batch, &Lanes3::of(shading.bsdf.diffuse * clear));
            }
            if self.stage.has_lamplight() {
                self.lamplight(simd, &paths, &shading, 0);
            }
            self.scatter(simd, &mut paths, &shading, 0);
        }
        if self.ledger.groups > 0 {
            self.note((rays.live, &sample), true, &[sun, seen_sky, glow].map(Lanes3::of));
        }
        if let Some(veil) = &veil {
            self.credit_veil(batch, veil);
        }
    }

    /// Finds what camera rays see of the subject.
    fn look(&mut self, rays: &Rays) {
        let whole = self.tracer.world;
        if let Subject::Shadowed(holdouts) = self.stage.subject {
            self.tracer.world = holdouts;
        }
        self.tracer.nearest(rays, true, &mut self.hits);
        self.tracer.world = whole;
        if let Subject::Crowd(holdouts) | Subject::Matte(holdouts) = &self.stage.subject {
            let hidden = self.hits.found.iter().filter(|&lane| holdouts.has(Object(self.hits.object[lane])));
            self.hits.found = self.hits.found.without(LaneSet(hidden.map(|lane| 1 << lane).sum()));
        }
    }

    /// Takes paths that have met `depth` surfaces to the next.
    #[inline(always)]
    fn carry_on<S: Simd>(&mut self, simd: S, paths: &mut Paths, depth: u32) {
        let (last, bounce) = (depth > self.stage.settings.bounces, &self.stage.lighting.bounce);
        match last {
            true => self.tracer.any(&paths.rays, false, &mut self.hits),
            false => self.tracer.nearest(&paths.rays, false, &mut self.hits),
        }
        if !last && self.stage.lamps.can_be_met() {
            self.meet_lamps(paths, depth);
        }
        let (light, found, mut lanes) = (&self.stage.light, self.hits.found, paths.rays.live);
        let (direction, throughput) = (paths.rays.direction.load(simd), paths.throughput.load(simd));
        let sun_share = balance(paths.density.load(simd), splat(simd, light.sun_density));
        let mut sky = match light.has_dome() {
            true => light.dome_along(&paths.rays.direction, lanes.without(found), Some(&paths.density)).load(simd),
            false => light.sky(simd, direction),
        } * throughput;
        let zero = Vectors::splat(simd, Vec3::ZERO);
        let (mut sun, mut glow, mut dimmed) = (light.sun(simd, direction) * sun_share * throughput, zero, lanes);
        if last || found.is_empty() {
            lanes = lanes.without(found);
        } else {
            let (shading, is_hit) = (self.shade(simd, &paths.rays), found.mask(simd));
            let Surfaces { position, normal, emission, .. } = shading.surfaces;
            glow = Vectors::choose(is_hit, emission * throughput, zero);
            if !self.stage.lamps.is_empty() {
                glow = glow * self.glow_shares(paths).load(simd);
            }
            if depth == 1 && bounce.tint != Vec3::ONE {
                let tinted = throughput * Vectors::splat(simd, bounce.tint);
                paths.throughput = Lanes3::of(Vectors::choose(paths.rays.scattered.mask(simd), tinted, throughput));
            }
            let seen = self.sunlight(simd, &paths.rays, &shading, (depth, &paths.number)).seen;
            (sun, sky) =
                (Vectors::choose(is_hit, seen * paths.throughput.load(simd), sun), Vectors::choose(is_hit, zero, sky));
            paths.rays.live = found;
            if self.visits.is_some() {
                self.note_visits(paths, &[position, normal].map(Lanes3::of));
            }
            if let Some(cache) = self.stage.irradiance {
                self.read_cache(cache, paths, &[position, normal, shading.bsdf.albedo].map(Lanes3::of));
            }
            if self.stage.has_lamplight() && !paths.rays.live.is_empty() {
                self.lamplight(simd, paths, &shading, depth);
            }
            self.scatter(simd, paths, &shading, depth);
        }
        // The sky itself lights a first hit, however bright it is.
        if depth == 1 {
            dimmed = found;
        }
        let all = sun + sky + glow;
        let kept =
            dimmed.mask(simd).select((all.sum() * (1.0 / (3.0 * BRIGHTEST_BOUNCE))).max(1.0).recip(), splat(simd, 1.0));
        let arriving = Lanes3::of(all * kept);
        for lane in lanes.iter() {
            let (samples, at) = (&mut self.samples[paths.sample[lane] as usize / LANES], paths.sample[lane] as usize);
            let sum = if samples.lit.contains(at % LANES) { &mut samples.soft } else { &mut samples.sharp };
            sum.set(at, sum.get(at) + arriving.get(lane));
        }
        if self.ledger.groups > 0 {
            self.note((lanes, &paths.sample), false, &[sun * kept, sky * kept, glow * kept].map(Lanes3::of));
        }
    }

    /// The surfaces at the last hits.
    #[inline(always)]
    fn shade<S: Simd>(&mut self, simd: S, rays: &Rays) -> Shading<S> {
        let (scattered, stage, distance) =
            (rays.scattered.mask(simd), &self.stage, self.hits.crossings.distance.load(simd));
        // Half a pixel, since the pixel filter blurs too. It varies from ray to ray by an octave, which blends two sizes of a texture.
        let focused = distance * rays.fade.load(simd).mul_add(0.35, 0.35) * stage.lens.pixel_width();
        let width = Lanes::of(scattered.select(splat(simd, SCATTERED_WIDTH), focused));
        let mut surfaces = self.gathered.surfaces(simd, (&mut self.tracer, stage), (rays, &self.hits), &width);
        let (mut direction, saturation) = (rays.direction.load(simd), stage.lighting.bounce.saturation);
        if saturation != 1.0 {
            let paler = Vectors::grey(surfaces.color.sum() * (1.0 / 3.0)).lerp(surfaces.color, splat(simd, saturation));
            let paler = Vectors { x: paler.x.max(0.0), y: paler.y.max(0.0), z: paler.z.max(0.0) };
            surfaces.color = Vectors::choose(scattered, paler, surfaces.color);
        }
        if !stage.paintings.is_empty() {
            let (paint, bare) = self.painted(&Lanes3::of(surfaces.position));
            surfaces.emission = surfaces.emission * bare.load(simd) + paint.load(simd);
            surfaces.color = surfaces.color * bare.load(simd);
            // A rough metal that is black reflects next to nothing.
            (surfaces.roughness, surfaces.metallic) =
                (rest(rest(surfaces.roughness) * bare.load(simd)), rest(rest(surfaces.metallic) * bare.load(simd)));
            surfaces.on_ground = surfaces.on_ground.and(LaneSet::of(bare.load(simd).simd_gt(0.5)));
        }
        if let Some(step) = stage.lens.to_shared_eye.filter(|_| rays.from[0] == Object::NOTHING.0) {
            direction = (direction * distance - Vectors::splat(simd, step)).normalized();
        }
        let basis = Basis::about(simd, surfaces.normal);
        let mut view = basis.to_local(direction * splat(simd, -1.0));
        view.z = view.z.max(1e-4).min(1.0);
        let roughness = scattered.select(surfaces.roughness.max(SCATTERED_ROUGHNESS), surfaces.roughness);
        let mut bsdf = Bsdf::new(simd, surfaces.color, roughness, surfaces.metallic, view);
        if !self.gathered.fibres.is_empty() {
            let mut albedo = Lanes3::of(bsdf.albedo);
            self.each_fibre(|lane, fibre| albedo.set(lane, fibre.albedo()));
            bsdf.albedo = albedo.load(simd);
        }
        Shading { bsdf, basis, surfaces }
    }

    #[inline(never)]
    fn each_fibre(&self, mut visit: impl FnMut(usize, &crate::hair::Fibre)) {
        for lane in self.gathered.fibres.iter() {
            if let Special::Fibre(fibre) = &self.gathered.specials[lane] {
                visit(lane, fibre);
            }
        }
    }

    /// The light that the last hits reflect from some directions, with its cosine, and the density of a bounce that way. Light
    /// `is_direct` if it was drawn from its source.
    #[inline(always)]
    fn reflect<S: Simd>(
        &self,
        simd: S,
        shading: &Shading<S>,
        to_light: Vectors<S>,
        is_direct: bool,
    ) -> (Vectors<S>, Floats<S>) {
        let plain = shading.bsdf.reflect(shading.basis.to_local(to_light));
        if self.gathered.special.is_empty() {
            return plain;
        }
        let (mut values, mut densities) = (Lanes3::of(plain.0), Lanes::of(plain.1));
        let given = [to_light, shading.surfaces.normal, shading.bsdf.diffuse].map(Lanes3::of);
        self.reflect_specially((&mut values, &mut densities), &given, is_direct);
        (values.load(simd), densities.load(simd))
    }

    #[inline(never)]
    fn reflect_specially(&self, (values, densities): (&mut Lanes3, &mut Lanes), given: &[Lanes3; 3], is_direct: bool) {
        for lane in self.gathered.special.iter() {
            let (plain, given) = ((values.get(lane), densities[lane]), given.each_ref().map(|own| own.get(lane)));
            let (value, density) = self.gathered.specials[lane].reflect(plain, given, is_direct);
            values.set(lane, value);
            densities[lane] = density;
        }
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
        let (sampler, light, zero) = (self.stage.sampler, &self.stage.light, Vectors::splat(simd, Vec3::ZERO));
        if light.sun_weight == Vec3::ZERO {
            self.shadows.found = LaneSet(0);
            return Sunlight { unshadowed: zero, seen: zero };
        }
        let [height, turn, ..] = sampler.draw(self.tile, 1 + 2 * depth, numbers);
        let direction = light.toward_sun(simd, height.load(simd), turn.load(simd));
        let (value, density) = self.reflect(simd, shading, direction, true);
        let reflected =
            value * Vectors::splat(simd, light.sun_weight) * balance(splat(simd, light.sun_density), density);
        let shadow_rays = self.shadow_rays(rays, shading, direction, reflected);
        self.tracer.any(&shadow_rays, depth == 0, &mut self.shadows);
        let sunlit = shadow_rays.live.without(self.shadows.found);
        Sunlight { unshadowed: reflected, seen: Vectors::choose(sunlit.mask(simd), reflected, zero) }
    }

    /// Sends the live paths on from the last hits, and queues those that survive.
    #[inline(always)]
    fn scatter<S: Simd>(&mut self, simd: S, paths: &mut Paths, shading: &Shading<S>, depth: u32) {
        if paths.rays.live.is_empty() {
            return;
        }
        let [height, turn, lobe, roulette] = self.stage.sampler.draw(self.tile, 2 + 2 * depth, &paths.number);
        let local = shading.bsdf.sample(height.load(simd), turn.load(simd), lobe.load(simd));
        let mut direction = shading.basis.to_world(local).normalized();
        let (mut value, mut density) = shading.bsdf.reflect(local);
        if !self.gathered.special.is_empty() {
            let mut drawn = Lanes3::of(direction);
            self.each_fibre(|lane, fibre| drawn.set(lane, fibre.draw([height[lane], turn[lane], lobe[lane]])));
            direction = drawn.load(simd);
            (value, density) = self.reflect(simd, shading, direction, false);
        }
        let throughput = paths.throughput.load(simd) * value * density.max(1e-12).recip();
        let survival = if depth == 0 { splat(simd, 1.0) } else { survival(throughput) };
        let survives = roulette.load(simd).simd_lt(survival) & throughput.largest().simd_gt(0.0);
        paths.throughput = Lanes3::of(throughput * survival.max(1e-12).recip());
        paths.density = Lanes::of(density);
        let rays = &mut paths.rays;
        let (mut origin, scattered) = (shading.surfaces.position, LaneSet::of(density.simd_lt(SCATTERED_DENSITY)));
        if let Some((_, clearance)) = self.stage.stand_in {
            // A path that leaves the set for its stand-in has to start outside that.
            let leaves_set =
                LaneSet::of(fearless_simd::u32x16::load_array(simd, self.hits.object).simd_eq(Object::SET.0));
            let lifted = origin + shading.surfaces.normal * splat(simd, clearance);
            origin = Vectors::choose(leaves_set.and(scattered).without(rays.scattered).mask(simd), lifted, origin);
        }
        (rays.origin, rays.direction, rays.from) = (Lanes3::of(origin), Lanes3::of(direction), self.hits.object);
        rays.scattered.0 |= scattered.0;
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

/// Light that has bounced, no brighter than it may be.
#[inline]
fn dim(light: Vec3) -> Vec3 {
    light / (light.element_sum() / (3.0 * BRIGHTEST_BOUNCE)).max(1.0)
}
