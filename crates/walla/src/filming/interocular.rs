//! Sounds the depths of a stereo shot, and finds the distance between its eyes that a budget allows.

use std::collections::{BTreeMap, BTreeSet};

use walla_base::math::ease;
use walla_base::series::quantile;
use walla_base::{FrameRange, Progress, Result};
use walla_render::{Lighting, Pass, RenderSettings, Seen, Shooting, Stereo, Watch};
use walla_scene::Camera;
use walla_shot::StereoPlan;

use super::pictures::Supply;
use crate::Shot;

/// Each frame is sounded in a picture so many pixels wide.
const SOUNDED_WIDTH: u32 = 192;
/// An automatic interocular has a key every so many seconds.
const KEYED: f64 = 0.5;
/// The share of a picture that may lie nearer than its nearest depth, or beyond its furthest.
const STRAY: f32 = 0.004;
/// Whatever a budget allows, the eyes are no further apart than this share of the nearest depth.
const WIDEST: f32 = 0.1;

/// The depths of one frame, in metres.
pub(crate) struct Sounding {
    pub frame: i32,
    /// The nearest, that of the middle of the picture, and the furthest.
    pub depths: [f32; 3],
    /// The nearest depth of each thing that the left or the right edge cuts.
    pub at_edges: BTreeMap<(String, &'static str), f32>,
    /// With the eyes one metre apart.
    eyes: Stereo,
    /// Of the picture, one metre ahead.
    width: f32,
}

impl Sounding {
    /// The share of the picture's width between the two eyes' views of a depth, for each metre between them.
    pub fn parallax(&self, depth: f32) -> f32 {
        self.eyes.parallax(depth) / self.width
    }

    fn allowed(&self, budget: [f32; 2]) -> f32 {
        let [near, far] = [self.parallax(self.depths[0]), self.parallax(self.depths[2])];
        let limits = [(near < 0.0).then(|| budget[0] / near), (far > 0.0).then(|| budget[1] / far)];
        limits.into_iter().flatten().fold(WIDEST * self.depths[0].min(self.eyes.convergence), f32::min)
    }
}

impl Shot<'_> {
    /// The first of the two keys about a frame, and the frames between them.
    fn key_before(&self, frame: i32) -> (i32, i32) {
        let (first, step) = (self.plan.direction.frames.first, (KEYED * self.plan.direction.rate.fps()).ceil() as i32);
        (frame - (frame - first).rem_euclid(step), step)
    }

    /// The eyes' distance at a frame. A key is the least that the frames up to its neighbours allow, so the eyes have closed
    /// in before anything comes near, and a frame's answer does not depend on which others are rendered.
    fn automatic(&self, soundings: &[Sounding], budget: [f32; 2], frame: i32) -> f32 {
        let FrameRange { first, last } = self.plan.direction.frames;
        let (frame, (before, step)) = (frame.clamp(first, last), self.key_before(frame.clamp(first, last)));
        let [from, to] = [before, before + step].map(|key| {
            let near = soundings[soundings.partition_point(|own| own.frame < key - step)..]
                .iter()
                .take_while(|own| own.frame <= key + step);
            near.map(|own| own.allowed(budget)).reduce(f32::min).unwrap_or(0.0)
        });
        from + (to - from) * ease((frame - before) as f32 / step as f32)
    }

    pub(crate) fn soundings(&self, supply: Supply, frames: &[i32]) -> Result<Vec<Sounding>> {
        let (look, rate) = (&self.plan.look, self.plan.direction.rate);
        let size @ [across, down] =
            [SOUNDED_WIDTH, (SOUNDED_WIDTH * look.render.size[1] / look.render.size[0]).clamp(3, 4 * SOUNDED_WIDTH)];
        let settings =
            RenderSettings { size, samples: 1, bounces: 0, denoise: false, shutter: 0.0, ..RenderSettings::default() };
        let (watch, lighting, mut found) = (
            Watch { passes: vec![Pass::Z, Pass::N, Pass::Cryptomatte], ..Watch::default() },
            Lighting::default(),
            Vec::new(),
        );
        self.watching.begin("Sounding the depths", frames.len() as u64);
        self.on_frames((supply, false), frames, &mut |floor, at| {
            let (frame, camera) = (f64::from(frames[at]), &Camera { overscan: 0.0, ..floor.camera.clone() });
            let shooting =
                Shooting { watch: Some(&watch), ..Shooting::new(camera, &lighting, (frame, rate), &settings) };
            let (layers, eyes) =
                (floor.renderer.shoot(&shooting)?.swap_remove(0).layers, look.optics.eyes(camera, frame, 1.0));
            let (Some(layers), Some(eyes)) = (layers, eyes) else { return Ok(()) };
            let middle = (down / 3..2 * down / 3)
                .flat_map(|y| (across / 3..2 * across / 3).map(move |x| (y * across + x) as usize));
            let [near, far] = [STRAY, 1.0 - STRAY].map(|share| quantile(layers.depth.iter().copied(), share));
            // What is looked at stands in front of the rest.
            let depths =
                [near, quantile(middle.map(|at| layers.depth[at]), 0.25), far].map(|depth| depth.unwrap_or(f32::MAX));
            let mut at_edges = BTreeMap::new();
            for (side, at) in (0..down).flat_map(|y| [("left", y * across), ("right", (y + 1) * across - 1)]) {
                // A floor that runs out of the frame troubles nobody.
                let stands = |seen: &Seen| {
                    matches!(seen, Seen::Figure(_) | Seen::Forest(_)) || layers.normal[at as usize].y < 0.7
                };
                if let Some(seen) = layers.seen_at(at).filter(stands) {
                    let nearest = at_edges.entry((floor.billing.name(seen)[0].clone(), side)).or_insert(f32::MAX);
                    *nearest = nearest.min(layers.depth[at as usize]);
                }
            }
            let [low, high] = camera.view(frame).window(size);
            found.push(Sounding { frame: frames[at], depths, at_edges, eyes, width: high.x - low.x });
            self.watching.advance(1);
            Ok(())
        })?;
        Ok(found)
    }

    /// The metres between its eyes at each of some rising frames, which are zero if it has one.
    pub(crate) fn interocular(&self, supply: Supply, frames: &[i32]) -> Result<Vec<f32>> {
        let (stereo, FrameRange { first, last }) = (self.plan.look.optics.stereo.as_ref(), self.plan.direction.frames);
        let mut soundings = Vec::new();
        if stereo.is_some_and(|own| own.interocular.is_none()) {
            let keys = frames.iter().map(|&frame| self.key_before(frame.clamp(first, last)));
            let needed: BTreeSet<_> =
                keys.flat_map(|(key, step)| first.max(key - step)..=last.min(key + 2 * step)).collect();
            soundings = self.soundings(supply, &Vec::from_iter(needed))?;
        }
        Ok(frames.iter().map(|&frame| stereo.map_or(0.0, |stereo| self.apart(stereo, &soundings, frame))).collect())
    }

    pub(crate) fn apart(&self, stereo: &StereoPlan, soundings: &[Sounding], frame: i32) -> f32 {
        stereo
            .interocular
            .as_ref()
            .map_or_else(|| self.automatic(soundings, stereo.budget, frame), |own| own.at(frame.into()))
    }
}
