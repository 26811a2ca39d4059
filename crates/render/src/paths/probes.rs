//! Paths that start on surfaces, to find the light that falls there, and paths that only note where they go.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use glam::Vec3;
use rayon::prelude::*;
use walla_base::Random;

use super::{PathTracer, Paths, Requests, Samples, Shading, Stage, dim};
use crate::bsdf::{Basis, Bsdf};
use crate::irradiance::Irradiance;
use crate::lanes::{LANES, LaneSet, Lanes, Lanes3};
use crate::lighting::SUN;
use crate::surface::Surfaces;
use crate::trace::Object;

/// So many probes, or scouts' batches, share a key and go to one thread.
const TOGETHER: usize = 64;

/// A point of a surface whose light is wanted.
#[derive(Clone, Copy)]
pub(crate) struct Probe {
    /// Where rays leave from.
    pub position: Vec3,
    pub normal: Vec3,
    pub from: Object,
    /// A power of two.
    pub paths: u32,
}

/// Which light probes take.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Probing {
    /// What is drawn from the sun, from lamps and from the sky's image, and nothing that a bounce finds.
    Direct,
    /// All but what is drawn from the sun.
    AllButSun,
}

impl Stage<'_> {
    /// How many sums of light each probe has: one for each group, or one for all.
    pub fn channels(&self) -> usize {
        self.groups().max(1)
    }

    /// What a white surface would send back at each probe, channel by channel.
    pub fn probe(&self, key: Random, probes: &[Probe], probing: Probing) -> Vec<Vec3> {
        let some = probes.par_chunks(TOGETHER).enumerate();
        let lit = some
            .map_init(|| PathTracer::new(*self), |tracer, (at, own)| tracer.probe(key.with(at as u64), own, probing));
        lit.flatten_iter().collect()
    }

    /// Where some paths from all over the picture meet the set, once they have been scattered.
    pub fn scout(&self, key: Random, paths: u32) -> Vec<Probe> {
        let size = self.settings.size.map(|side| side as f32);
        let wave = |wave: u32| {
            let batch = |batch: u32| {
                let numbers = std::array::from_fn(|lane| (wave * TOGETHER as u32 + batch) * LANES as u32 + lane as u32);
                let along =
                    |step: f64, side: f32| Lanes(numbers.map(|own| (f64::from(own) * step).fract() as f32 * side));
                let (pixel, all) =
                    ([along(0.754_877_666_2, size[0]), along(0.569_840_291, size[1])], LaneSet::first(LANES));
                Requests { pixel, ray_number: numbers, path_number: numbers, live: all, bouncing: all }
            };
            let mut tracer = PathTracer { visits: Some(Vec::new()), ..PathTracer::new(*self) };
            tracer.sample(key, &(0..TOGETHER as u32).map(batch).collect::<Vec<_>>());
            tracer.visits.unwrap_or_default()
        };
        (0..paths / (TOGETHER * LANES) as u32).into_par_iter().flat_map_iter(wave).collect()
    }
}

impl PathTracer<'_> {
    fn probe(&mut self, key: Random, probes: &[Probe], probing: Probing) -> Vec<Vec3> {
        // Each probe's numbers start at a multiple of their count, where they are spread evenly.
        let (mut lanes, mut next) = (Vec::new(), 0u32);
        for (at, probe) in probes.iter().enumerate() {
            next = next.next_multiple_of(probe.paths) + probe.paths;
            lanes.extend((next - probe.paths..next).map(|number| (at, number)));
        }
        self.begin(key, lanes.len().div_ceil(LANES));
        for (batch, some) in lanes.chunks(LANES).enumerate() {
            let (mut paths, mut normals) = (Paths::default(), Lanes3::default());
            for (lane, &(at, number)) in some.iter().enumerate() {
                paths.rays.origin.set(lane, probes[at].position);
                normals.set(lane, probes[at].normal);
                paths.throughput.set(lane, Vec3::ONE);
                (paths.number[lane], paths.sample[lane]) = (number, (batch * LANES + lane) as u32);
                (paths.rays.time[lane], paths.rays.fade[lane], self.hits.object[lane]) = (0.5, 0.5, probes[at].from.0);
            }
            paths.rays.live = LaneSet::first(some.len());
            self.samples[batch] = Samples::default();
            dispatch!(self.stage.level, simd => self.start_at(simd, &mut paths, &normals, probing));
        }
        self.follow();
        let channels = self.stage.channels();
        let mut light = vec![Vec3::ZERO; probes.len() * channels];
        for (sample, &(at, _)) in lanes.iter().enumerate() {
            let (sums, share) = (&mut light[at * channels..], (probes[at].paths as f32).recip());
            match self.ledger.of(sample) {
                [] => sums[0] += self.samples[sample / LANES].sharp.get(sample) * share,
                groups => sums.iter_mut().zip(groups).for_each(|(sum, [sharp, _])| *sum += sharp * share),
            }
        }
        light
    }

    #[inline(always)]
    fn start_at<S: Simd>(&mut self, simd: S, paths: &mut Paths, normals: &Lanes3, probing: Probing) {
        let surfaces = Surfaces::white(simd, paths.rays.origin.load(simd), normals.load(simd));
        let shading = Shading { basis: Basis::about(simd, surfaces.normal), bsdf: Bsdf::white(simd), surfaces };
        self.hits.found = paths.rays.live;
        self.gathered.forget();
        self.lamplight(simd, paths, &shading, 0);
        if probing == Probing::Direct {
            let sun = Lanes3::of(self.sunlight(simd, &paths.rays, &shading, (1, &paths.number)).seen);
            paths.rays.live.iter().for_each(|lane| self.credit(paths.sample[lane], SUN, sun.get(lane)));
        } else {
            paths.rays.scattered = paths.rays.live;
            self.scatter(simd, paths, &shading, 0);
        }
    }

    /// The live paths that have been scattered, and have hit the set.
    fn on_set(&self, paths: &Paths) -> LaneSet {
        let is_set = |&lane: &usize| [Object::SET, Object::GROUND].contains(&Object(self.hits.object[lane]));
        LaneSet(paths.rays.live.and(paths.rays.scattered).iter().filter(is_set).map(|lane| 1 << lane).sum())
    }

    #[inline(never)]
    pub(super) fn note_visits(&mut self, paths: &Paths, [positions, normals]: &[Lanes3; 2]) {
        let probe =
            |lane| Probe { position: positions.get(lane), normal: normals.get(lane), from: Object::SET, paths: 1 };
        let lanes = self.on_set(paths);
        self.visits.iter_mut().for_each(|visits| visits.extend(lanes.iter().map(probe)));
    }

    /// Ends the paths whose light from here on is known. It tells nothing of what a metal reflects, so only those that are `matt` end.
    #[inline(never)]
    pub(super) fn read_cache(
        &mut self,
        (cache, matt): (&Irradiance, LaneSet),
        paths: &mut Paths,
        [positions, normals, albedos]: &[Lanes3; 3],
    ) {
        for lane in self.on_set(paths).and(matt).iter() {
            let Some(lights) = cache.at(self.stage.lens.position, positions.get(lane), normals.get(lane)) else {
                continue;
            };
            for (group, light) in lights.iter().enumerate() {
                self.credit(paths.sample[lane], group, dim(light * albedos.get(lane) * paths.throughput.get(lane)));
            }
            paths.rays.live.0 &= !(1 << lane);
        }
    }
}
