//! How deep a stereo shot is: the distance between its eyes that a budget allows, and the chart of a list of shots.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use walla_base::series::quantile;
use walla_base::{Diagnostic, Diagnostics, Keyed, Progress, Result, files};
use walla_check::{DepthChart, DepthReading, DepthShot};
use walla_render::{Lighting, Pass, RenderSettings, Seen, Shooting, Stereo, Watch};
use walla_scene::Camera;

use crate::Shot;
use crate::describe::rounded;
use crate::pictures::Supply;

/// A shot is sounded twice a second, but no more often than this, in pictures so many pixels wide.
const SOUNDINGS: (usize, u32) = (25, 240);
/// The share of a picture that may lie nearer than its nearest depth, or beyond its furthest.
const STRAY: f32 = 0.004;
/// Whatever a budget allows, the eyes are no further apart than this share of the nearest depth.
const WIDEST: f32 = 0.1;

/// The depths of one frame, in metres.
struct Sounding {
    frame: i32,
    /// The nearest, that of the middle of the picture, and the furthest.
    depths: [f32; 3],
    /// The nearest depth of each thing that the left or the right edge cuts.
    at_edges: BTreeMap<(String, &'static str), f32>,
    /// With the eyes one metre apart.
    eyes: Stereo,
    /// Of the picture, one metre ahead.
    width: f32,
}

impl Sounding {
    /// The share of the picture's width between the two eyes' views of a depth, for each metre between them.
    fn parallax(&self, depth: f32) -> f32 {
        self.eyes.parallax(depth) / self.width
    }

    fn allowed(&self, budget: [f32; 2]) -> f32 {
        let [near, far] = [self.parallax(self.depths[0]), self.parallax(self.depths[2])];
        let limits = [(near < 0.0).then(|| budget[0] / near), (far > 0.0).then(|| budget[1] / far)];
        limits.into_iter().flatten().fold(WIDEST * self.depths[0].min(self.eyes.convergence), f32::min)
    }
}

/// The eyes' distance at each sounding: the least that it or a neighbour allows, so that it narrows before it has to.
fn automatic(soundings: &[Sounding], budget: [f32; 2]) -> Option<Keyed<f32>> {
    let around = |at: usize| soundings[at.saturating_sub(1)..soundings.len().min(at + 2)].iter();
    let key = |at: usize| {
        (f64::from(soundings[at].frame), around(at).map(|own| own.allowed(budget)).fold(f32::MAX, f32::min))
    };
    Keyed::new((0..soundings.len()).map(key).collect())
}

impl Shot<'_> {
    fn soundings(&self, supply: Supply) -> Result<Vec<Sounding>> {
        let (look, all, rate) = (&self.plan.look, self.plan.direction.frames, self.plan.direction.rate);
        let count = (((all.last - all.first) as f64 * 2.0 / rate.fps()).ceil() as usize + 1).min(SOUNDINGS.0);
        let mut frames = Vec::from_iter(
            (0..count).map(|at| all.first + ((all.last - all.first) as usize * at / (count - 1).max(1)) as i32),
        );
        frames.dedup();
        let size @ [across, down] =
            [SOUNDINGS.1, (SOUNDINGS.1 * look.render.size[1] / look.render.size[0]).clamp(3, 4 * SOUNDINGS.1)];
        let settings =
            RenderSettings { size, samples: 1, bounces: 0, denoise: false, shutter: 0.0, ..RenderSettings::default() };
        let (watch, lighting, mut found) =
            (Watch { passes: vec![Pass::Cryptomatte], ..Watch::default() }, Lighting::default(), Vec::new());
        self.watching.begin("Sounding the depths", frames.len() as u64);
        self.on_frames((supply, false), &frames, &mut |floor, at| {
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

    /// The metres between its eyes over the shot, which are zero if it has one.
    pub(crate) fn interocular(&self, supply: Supply) -> Result<Keyed<f32>> {
        let keyed = match &self.plan.look.optics.stereo {
            Some(stereo) if stereo.interocular.is_none() => automatic(&self.soundings(supply)?, stereo.budget),
            stereo => stereo.as_ref().and_then(|own| own.interocular.clone()),
        };
        Ok(keyed.unwrap_or(Keyed::constant(0.0)))
    }

    /// Its parallax over time.
    pub(crate) fn depth_shot(&self, diagnostics: &mut Diagnostics) -> Result<DepthShot> {
        let Some(stereo) = &self.plan.look.optics.stereo else {
            let error = Diagnostic::error(format!(
                "the shot {:?} has no [camera.stereo], so it has no depth to chart",
                self.plan.name
            ));
            return Err(error.hint("`walla check` takes several shots only to chart their depth").into());
        };
        let soundings = self.soundings(Supply::Cache(&self.edited(diagnostics)?))?;
        let apart =
            stereo.interocular.clone().or_else(|| automatic(&soundings, stereo.budget)).unwrap_or(Keyed::constant(0.0));
        let reading = |own: &Sounding| {
            let interocular = apart.at(own.frame.into());
            let percent = |depth: f32| 100.0 * interocular * own.parallax(depth);
            let at_edges =
                own.at_edges.iter().map(|((name, side), &depth)| (name.clone(), *side, percent(depth))).collect();
            DepthReading { frame: own.frame, interocular, parallax: own.depths.map(percent), at_edges }
        };
        Ok(DepthShot {
            name: self.plan.name.clone(),
            budget: stereo.budget.map(|share| 100.0 * share),
            readings: soundings.iter().map(reading).collect(),
        })
    }

    /// Charts some shots, of which this is the first, in its work folder.
    pub(crate) fn chart_depth(&self, shots: &[DepthShot]) -> Result<Value> {
        let (chart, path) = (DepthChart(shots), self.in_work("depth.html"));
        files::write(&path, chart.html().as_bytes())?;
        let shot = |own: &DepthShot| {
            let range = |of: fn(&DepthReading) -> f32| {
                [0.0, 1.0].map(|end| quantile(own.readings.iter().map(of), end).map(rounded))
            };
            let ([nearest, _], [_, furthest]) = (range(|own| own.parallax[0]), range(|own| own.parallax[2]));
            json!({ "shot": own.name, "nearest": nearest, "furthest": furthest, "interocular": range(|own| own.interocular) })
        };
        let flag = |own: walla_check::DepthFlag| json!({ "fault": own.kind, "shot": own.shot, "frame": own.frame, "what": own.what, "percent": rounded(own.percent) });
        let flags: Value = chart.flags().into_iter().map(flag).collect();
        Ok(
            json!({ "shots": shots.iter().map(shot).collect::<Value>(), "flags": flags, "report": path.to_string_lossy() }),
        )
    }
}
