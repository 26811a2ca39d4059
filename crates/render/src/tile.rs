//! Takes the samples of a square of the picture. A tile's bits depend on nothing outside it.

use walla_base::Random;

use crate::RenderSettings;
use crate::denoise::Sums;
use crate::film::{Exposure, Film, SIDE};
use crate::lanes::{LANES, LaneSet};
use crate::paths::{PathTracer, Requests};

/// Batches that are followed together. More fill the later bounces' batches better; these fit in the second cache.
const WAVE: usize = 64;
/// The denoiser leaves edges, textures and sharp shadows as they are, so they get this many camera rays for each sample,
/// within the range below. The extra rays end at their first hit, and each costs about a third of a path.
const DENOISED_RAYS: u32 = 4;
const DENOISED_RAYS_RANGE: [u32; 2] = [8, 16];

/// What a tile's samples saw.
pub(crate) struct Tile {
    /// All light, or only the sharp light if the picture is to be denoised.
    pub film: Film,
    /// What the denoiser needs of each pixel, row by row, or nothing.
    pub sums: Vec<Sums>,
}

/// The tile whose top left is at `corner`.
pub(crate) fn render(tracer: &mut PathTracer, settings: &RenderSettings, corner: [usize; 2]) -> Tile {
    let key = Random::new(settings.seed).with(corner[0] as u64).with(corner[1] as u64);
    let paths = settings.samples;
    let [least, most] = DENOISED_RAYS_RANGE;
    let rays = if settings.denoise { (DENOISED_RAYS * paths).clamp(least, most).max(paths) } else { paths };
    let sums = vec![Sums::default(); if settings.denoise { SIDE * SIDE } else { 0 }];
    let mut tile = Tile { film: Film::new(), sums };
    let mut wave = Wave { requests: vec![Requests::default(); WAVE], pixels: [0; WAVE * LANES], count: 0 };
    for order in 0..(SIDE * SIDE) as u32 {
        let [x, y] = [order, order >> 1].map(|bits| (0..4).fold(0, |sum, bit| sum | (bits >> bit & 1 << bit)) as usize);
        if corner[0] + x >= settings.size[0] as usize || corner[1] + y >= settings.size[1] as usize {
            continue;
        }
        let pixel = [(corner[0] + x) as f32, (corner[1] + y) as f32];
        let (first_ray, first_path) = (order * rays.next_power_of_two(), order * paths.next_power_of_two());
        for sample in 0..rays {
            let (requests, lane) = (&mut wave.requests[wave.count / LANES], wave.count % LANES);
            [requests.pixel[0][lane], requests.pixel[1][lane]] = pixel;
            (requests.ray_number[lane], requests.path_number[lane]) = (first_ray + sample, first_path + sample);
            requests.live = LaneSet::first(lane + 1);
            requests.bouncing.0 = requests.bouncing.and(LaneSet::first(lane)).0 | u32::from(sample < paths) << lane;
            wave.pixels[wave.count] = (y * SIDE + x) as u8;
            wave.count += 1;
            if wave.count == WAVE * LANES {
                wave.finish(tracer, key, &mut tile);
            }
        }
    }
    wave.finish(tracer, key, &mut tile);
    tile
}

/// Samples that wait to be taken.
struct Wave {
    requests: Vec<Requests>,
    pixels: [u8; WAVE * LANES],
    count: usize,
}

impl Wave {
    fn finish(&mut self, tracer: &mut PathTracer, key: Random, tile: &mut Tile) {
        let requests = &self.requests[..self.count.div_ceil(LANES)];
        let all = tracer.sample(key, requests);
        for ((samples, requests), pixels) in all.iter().zip(requests).zip(self.pixels.as_chunks::<LANES>().0) {
            for lane in requests.live.iter() {
                let pixel = usize::from(pixels[lane]);
                let exposure = match tile.sums.get_mut(pixel) {
                    None => Exposure::new(samples.sharp.get(lane) + samples.soft.get(lane)),
                    Some(sums) => {
                        sums.add(samples, lane, requests.bouncing.contains(lane));
                        let (albedo, sun) = (samples.albedo.get(lane), samples.sun.get(lane));
                        Exposure::new(samples.sharp.get(lane)).guided(albedo, sun, samples.shadow[lane])
                    }
                };
                let weights = samples.weights.each_ref().map(|axis| axis.each_ref().map(|lanes| lanes[lane]));
                tile.film.add([pixel % SIDE, pixel / SIDE], exposure, weights);
            }
        }
        self.count = 0;
    }
}
