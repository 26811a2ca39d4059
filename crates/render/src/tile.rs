//! Takes the samples of a square of the picture. A tile's bits depend on nothing outside it.

use walla_base::Random;

use crate::RenderSettings;
use crate::denoise::Sums;
use crate::film::{Exposure, Film, SIDE, Stamp};
use crate::lanes::{LANES, LaneSet};
use crate::passes::{Watched, Watcher};
use crate::paths::{PathTracer, Requests};

/// Batches that are followed together. More fill the later bounces' batches better; these fit in the second cache.
const WAVE: usize = 64;
/// The denoiser leaves edges, textures and sharp shadows as they are, so they get this many camera rays for each sample,
/// within the range below. The extra rays end at their first hit, and each costs about a third of a path.
const DENOISED_RAYS: u32 = 4;
const DENOISED_RAYS_RANGE: [u32; 2] = [8, 16];
/// Every pixel gets this many samples, and then twice as many for as long as it and its neighbours are noisy.
const FIRST_SAMPLES: u32 = 16;

/// What a tile's samples saw.
pub(crate) struct Tile {
    /// What the denoiser needs of each pixel, row by row, or nothing.
    pub sums: Vec<Sums>,
    /// How many left the camera.
    pub rays: u64,
    /// If haze is denoised: the share of each pixel that it hides, and what the denoiser needs of it.
    pub haze: Option<(Box<Film<f32>>, Vec<Sums>)>,
    /// Its passes, if any are wanted.
    pub watched: Option<Watched>,
}

/// One pixel's samples so far.
#[derive(Clone, Copy, Default)]
struct Pixel {
    stamp: Stamp,
    count: u32,
    /// The sum of their brightness, and its mean when there were 8, 16, 32 and so on: the last but one, and the last.
    sum: f32,
    means: [f32; 2],
}

impl Pixel {
    #[inline]
    fn add(&mut self, brightness: f32) {
        (self.count, self.sum) = (self.count + 1, self.sum + brightness);
        if self.count >= FIRST_SAMPLES / 2 && self.count.is_power_of_two() {
            self.means = [self.means[1], self.sum / self.count as f32];
        }
    }

    /// How far the second half of its samples moved it, as a share of white on a display whose gamma is 2. Their
    /// variance would overstate the error, since they are spread evenly.
    fn noise(&self, gain: f32) -> f32 {
        let [before, now] = self.means.map(|mean| (mean * gain + 0.01).sqrt());
        (now - before).abs()
    }
}

/// The most that a pixel gets.
pub(crate) fn camera_rays(settings: &RenderSettings) -> u32 {
    let ([least, most], paths) = (DENOISED_RAYS_RANGE, settings.samples);
    if settings.denoise { (DENOISED_RAYS * paths).clamp(least, most).max(paths) } else { paths }
}

/// The tile whose top left is at `corner`. `only` tells which of the picture's pixels are wanted, unless all are.
/// The film gets all light, or only the sharp light if the picture is to be denoised.
pub(crate) fn render(tracer: &mut PathTracer, corner: [usize; 2], only: Option<&[bool]>, film: &mut Film) -> Tile {
    let (stage, settings) = (tracer.stage, &{ tracer.stage.settings });
    let key = Random::new(settings.seed).with(corner[0] as u64).with(corner[1] as u64);
    let (paths, rays) = (settings.samples, camera_rays(settings));
    let watcher = stage.watch.map(|watch| Watcher::new(watch, stage.groups(), settings));
    let hazes = vec![Default::default(); if stage.denoises_haze() { SIDE * SIDE } else { 0 }];
    let sums = vec![Sums::default(); if settings.denoise { SIDE * SIDE } else { 0 }];
    let (mut tile, pixels) = (Tile { sums, rays: 0, haze: None, watched: None }, vec![Pixel::default(); SIDE * SIDE]);
    let mut wave =
        Wave { requests: vec![Requests::default(); WAVE], places: [0; WAVE * LANES], count: 0, pixels, watcher, hazes };
    let place = |order: u32| {
        (order, [order, order >> 1].map(|bits| (0..4).fold(0, |sum, bit| sum | (bits >> bit & 1 << bit)) as usize))
    };
    let is_inside = |(_, at): &(u32, [usize; 2])| {
        let ([x, y], [width, height]) =
            ([corner[0] + at[0], corner[1] + at[1]], settings.size.map(|side| side as usize));
        x < width && y < height && only.is_none_or(|only| only[y * width + x])
    };
    let mut open: Vec<_> = (0..(SIDE * SIDE) as u32).map(place).filter(is_inside).collect();
    let mut round = 0..if settings.noise > 0.0 { rays.min(FIRST_SAMPLES) } else { rays };
    loop {
        for &(order, [x, y]) in &open {
            let pixel = [(corner[0] + x) as f32, (corner[1] + y) as f32];
            let (first_ray, first_path) = (order * rays.next_power_of_two(), order * paths.next_power_of_two());
            for sample in round.clone() {
                let (requests, lane) = (&mut wave.requests[wave.count / LANES], wave.count % LANES);
                [requests.pixel[0][lane], requests.pixel[1][lane]] = pixel;
                (requests.ray_number[lane], requests.path_number[lane]) = (first_ray + sample, first_path + sample);
                requests.live = LaneSet::first(lane + 1);
                requests.bouncing.0 = requests.bouncing.and(LaneSet::first(lane)).0 | u32::from(sample < paths) << lane;
                wave.places[wave.count] = (y * SIDE + x) as u8;
                wave.count += 1;
                if wave.count == WAVE * LANES {
                    wave.finish(tracer, key, &mut tile.sums);
                }
            }
        }
        wave.finish(tracer, key, &mut tile.sums);
        round = round.end..rays.min(2 * round.end);
        if round.is_empty() {
            break;
        }
        let noises: Vec<_> = wave.pixels.iter().map(|pixel| pixel.noise(settings.exposure.exp2())).collect();
        let around = |at: usize| at.saturating_sub(1)..SIDE.min(at + 2);
        open.retain(|&(_, [x, y])| {
            let squares = around(y).flat_map(|y| around(x).map(move |x| y * SIDE + x)).map(|at| noises[at].powi(2));
            squares.sum::<f32>() > (around(x).len() * around(y).len()) as f32 * settings.noise.powi(2)
        });
    }
    for (at, pixel) in wave.pixels.iter().enumerate().filter(|(_, pixel)| pixel.count > 0) {
        film.add([at % SIDE, at / SIDE], &pixel.stamp, pixel.count);
        tile.rays += u64::from(pixel.count);
    }
    if !wave.hazes.is_empty() {
        let (film, _) = tile.haze.insert((Box::new(Film::new()), wave.hazes.iter().map(|own| own.1).collect()));
        for ((at, (stamp, _)), pixel) in wave.hazes.iter().enumerate().zip(&wave.pixels).filter(|own| own.1.count > 0) {
            film.add([at % SIDE, at / SIDE], stamp, pixel.count);
        }
    }
    let counts = || Vec::from_iter(wave.pixels.iter().map(|pixel| pixel.count));
    Tile { watched: wave.watcher.map(|watcher| watcher.finish(&counts())), ..tile }
}

/// Samples that wait to be taken.
struct Wave<'a> {
    requests: Vec<Requests>,
    places: [u8; WAVE * LANES],
    count: usize,
    /// Row by row.
    pixels: Vec<Pixel>,
    watcher: Option<Watcher<'a>>,
    /// Beside the pixels, if haze is denoised.
    hazes: Vec<(Stamp<f32>, Sums)>,
}

impl Wave<'_> {
    fn finish(&mut self, tracer: &mut PathTracer, key: Random, sums: &mut [Sums]) {
        let requests = &self.requests[..self.count.div_ceil(LANES)];
        let all = tracer.sample(key, requests);
        for ((samples, requests), places) in all.iter().zip(requests).zip(self.places.as_chunks::<LANES>().0) {
            for lane in requests.live.iter() {
                let (place, light) = (usize::from(places[lane]), samples.sharp.get(lane) + samples.soft.get(lane));
                let exposure = match sums.get_mut(place) {
                    None => Exposure::new(light),
                    Some(sums) => {
                        sums.add(samples, lane, requests.bouncing.contains(lane));
                        let (albedo, sun) = (samples.albedo.get(lane), samples.sun.get(lane));
                        Exposure::new(samples.sharp.get(lane)).guided(albedo, sun, samples.shadow[lane])
                    }
                };
                let weights = samples.weights.each_ref().map(|axis| axis.each_ref().map(|lanes| lanes[lane]));
                self.pixels[place].stamp.add(exposure, weights);
                self.pixels[place].add(light.element_sum() / 3.0);
            }
        }
        for (at, &place) in self.places[..self.count].iter().enumerate().take_while(|_| tracer.has_more()) {
            let (samples, sighting, groups) = tracer.watched(at);
            let weights = samples.weights.each_ref().map(|axis| axis.each_ref().map(|lanes| lanes[at]));
            let haze = tracer.hazes.get(at).copied().unwrap_or_default();
            if let Some((stamp, sums)) = self.hazes.get_mut(usize::from(place)) {
                stamp.add(haze.w, weights);
                sums.add_haze(haze);
            }
            if let Some(watcher) = &mut self.watcher {
                let light = samples.sharp.get(at) + samples.soft.get(at) + haze.truncate();
                watcher.add(place.into(), weights, (sighting, light), groups);
            }
        }
        self.count = 0;
    }
}
