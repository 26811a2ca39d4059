//! Turns the samples of a square of the picture into its pixels. A tile's bits depend on nothing outside it.

use glam::Vec3;
use walla_base::Random;

use crate::RenderSettings;
use crate::lanes::{LANES, LaneSet};
use crate::paths::{PathTracer, Requests, Samples};

/// Pixels along a tile's side.
pub(crate) const SIDE: usize = 16;
/// Batches that are followed together. More fill the later bounces' batches better; these fit in the second cache.
const WAVE: usize = 64;
/// The denoiser leaves edges, textures and sun shadows as they are, so it gets at least this many camera rays in each
/// pixel. Those beyond the samples asked for end at their first hit, and cost little since they travel in packets.
const LEAST_DENOISED_RAYS: u32 = 8;

/// The means of one pixel's samples.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Pixel {
    /// See [`Samples`], for this and the next.
    pub sharp: Vec3,
    pub soft: Vec3,
    /// Over the paths that `soft` is the mean of.
    pub path_albedo: Vec3,
    /// The mean square of soft light's brightness, over the same paths.
    pub soft_square: f32,
    /// Over all camera rays, as are the rest.
    pub albedo: Vec3,
    pub normal: Vec3,
    pub position: Vec3,
    /// The share of rays that can have soft light.
    pub coverage: f32,
}

impl Pixel {
    #[inline(always)]
    fn add(&mut self, samples: &Samples, lane: usize, bounced: bool, guides: bool) {
        let soft = samples.soft.get(lane);
        self.sharp += samples.sharp.get(lane);
        self.soft += soft;
        if guides && samples.lit.0 >> lane & 1 == 1 {
            let albedo = samples.albedo.get(lane);
            self.path_albedo += albedo * f32::from(bounced);
            self.soft_square += soft.element_sum() * soft.element_sum();
            self.albedo += albedo;
            self.normal += samples.normal.get(lane);
            self.position += samples.position.get(lane);
            self.coverage += 1.0;
        }
    }

    fn divide(&mut self, rays: f32, paths: f32) {
        for sum in [&mut self.sharp, &mut self.albedo, &mut self.normal, &mut self.position] {
            *sum /= rays;
        }
        self.coverage /= rays;
        self.soft /= paths;
        self.path_albedo /= paths;
        self.soft_square /= paths;
    }
}

/// The pixels of the tile whose top left is at `corner`, row by row.
pub(crate) fn render(tracer: &mut PathTracer, settings: &RenderSettings, corner: [usize; 2]) -> Vec<Pixel> {
    let key = Random::new(settings.seed).with(corner[0] as u64).with(corner[1] as u64);
    let paths = settings.samples;
    let rays = if settings.denoise { paths.max(LEAST_DENOISED_RAYS) } else { paths };
    let mut pixels = vec![Pixel::default(); SIDE * SIDE];
    let mut wave = Wave { requests: vec![Requests::default(); WAVE], pixels: [0; WAVE * LANES], count: 0 };
    for order in 0..(SIDE * SIDE) as u32 {
        let [x, y] = [order, order >> 1].map(|bits| (0..4).fold(0, |sum, bit| sum | (bits >> bit & 1 << bit)) as usize);
        if corner[0] + x >= settings.size[0] as usize || corner[1] + y >= settings.size[1] as usize {
            continue;
        }
        let middle = [(corner[0] + x) as f32 + 0.5, (corner[1] + y) as f32 + 0.5];
        let (first_ray, first_path) = (order * rays.next_power_of_two(), order * paths.next_power_of_two());
        for sample in 0..rays {
            let (requests, lane) = (&mut wave.requests[wave.count / LANES], wave.count % LANES);
            [requests.pixel[0][lane], requests.pixel[1][lane]] = middle;
            (requests.ray_number[lane], requests.path_number[lane]) = (first_ray + sample, first_path + sample);
            requests.live = LaneSet::first(lane + 1);
            requests.bouncing.0 = requests.bouncing.and(LaneSet::first(lane)).0 | u32::from(sample < paths) << lane;
            wave.pixels[wave.count] = (y * SIDE + x) as u8;
            wave.count += 1;
            if wave.count == WAVE * LANES {
                wave.finish(tracer, key, &mut pixels, settings.denoise);
            }
        }
    }
    wave.finish(tracer, key, &mut pixels, settings.denoise);
    pixels.iter_mut().for_each(|pixel| pixel.divide(rays as f32, paths as f32));
    pixels
}

/// Samples that wait to be taken.
struct Wave {
    requests: Vec<Requests>,
    pixels: [u8; WAVE * LANES],
    count: usize,
}

impl Wave {
    fn finish(&mut self, tracer: &mut PathTracer, key: Random, pixels: &mut [Pixel], guides: bool) {
        let requests = &self.requests[..self.count.div_ceil(LANES)];
        let all = tracer.sample(key, requests);
        for ((samples, requests), owners) in all.iter().zip(requests).zip(self.pixels.as_chunks::<LANES>().0) {
            for lane in requests.live.iter() {
                pixels[usize::from(owners[lane])].add(samples, lane, requests.bouncing.0 >> lane & 1 == 1, guides);
            }
        }
        self.count = 0;
    }
}
