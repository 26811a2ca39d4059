//! A file's animations played together on its own clock, as sets and cameras have them.

use glam::{DAffine3, Vec2};
use walla_base::{Diagnostic, Diagnostics, Place, Result, Space};
use walla_scene::{CameraSample, FilmFit, Optics, RawCamera};

use super::clips::{self, Tracks};
use super::document::Document;
use super::nodes::Local;
use crate::graph::{Frames, Graph, NodeMorphs};
use crate::sequence::rate_of_keys;

/// glTF gives a camera angles alone, so it is taken to have a film back this wide. Millimetres.
const FILM_WIDTH: f32 = 36.0;

pub(super) struct Timeline {
    pub frames: Frames,
    /// Their times count from the first frame.
    pub morphs: NodeMorphs,
    /// For each node, its default, and its curves with the time at which they start.
    nodes: Vec<(Local, Tracks, f64)>,
}

impl Timeline {
    /// Exporters give each object an animation of its own. One that moves what an earlier one does is an alternative.
    pub fn new(file: &Document, diagnostics: &mut Diagnostics) -> Result<Self> {
        let mut nodes: Vec<_> = file.json.nodes.iter().map(|node| (Local::of(node), Tracks::default(), 0.0)).collect();
        let (mut is_moved, mut played, mut times) = (vec![[false; 2]; nodes.len()], Vec::new(), Vec::new());
        for (index, animation) in file.json.animations.iter().enumerate() {
            let (clip, mut tracks, morphs) = clips::authored(file, index)?;
            // A node's place and its shape often have an animation each.
            let targets = || animation.channels.iter().map(|channel| &channel.target);
            let moved = || targets().filter_map(|target| Some((target.node?, usize::from(target.path == "weights"))));
            if moved().any(|(node, part)| is_moved[node][part]) {
                let cause = "an animation that moves what an earlier one does is not played";
                diagnostics.push(Diagnostic::warning(cause).at(Place::file(file.path)));
                continue;
            }
            for (node, part) in moved() {
                if !std::mem::replace(&mut is_moved[node][part], true) && part == 0 {
                    (nodes[node].1, nodes[node].2) = (std::mem::take(&mut tracks[node]), clip.start);
                }
            }
            for channel in animation.channels.iter().filter(|channel| channel.target.node.is_some()) {
                let keys = file.floats::<1>(animation.samplers[channel.sampler].input)?;
                times.extend(keys.into_iter().map(|[time]| f64::from(time)));
            }
            played.push((clip.start, morphs));
        }
        let span = [f64::min, f64::max].map(|pick| times.iter().copied().reduce(pick).unwrap_or(0.0));
        let frames = Frames::spanning(span, rate_of_keys(times.iter().copied()))?;
        for (start, morphs) in &mut played {
            let delay = (*start - frames.seconds(0)) as f32;
            morphs.iter_mut().flat_map(|own| &mut own.1.weight.times).for_each(|time| *time += delay);
        }
        Ok(Self { frames, morphs: played.into_iter().flat_map(|own| own.1).collect(), nodes })
    }

    /// model_from_node for every node.
    pub fn pose(&self, graph: &Graph, seconds: f64) -> Vec<DAffine3> {
        let locals = self.nodes.iter().map(|(default, own, start)| own.at(*default, (seconds - start) as f32).matrix());
        graph.to_model(locals.collect())
    }

    pub fn cameras(&self, file: &Document, graph: &Graph, diagnostics: &mut Diagnostics) -> Result<Vec<RawCamera>> {
        let mut found = Vec::new();
        for (node, source) in file.json.nodes.iter().enumerate().filter(|(at, _)| !graph.nodes[*at].is_hidden) {
            let Some(index) = source.camera else { continue };
            let camera = file.get(&file.json.cameras, ("camera", index))?;
            let Some(lens) = &camera.perspective else {
                diagnostics.push(file.warning(("camera", index), "an orthographic camera is left out"));
                continue;
            };
            let film = Vec2::new(FILM_WIDTH, FILM_WIDTH / lens.aspect_ratio.unwrap_or(1.5));
            let optics = Optics { focal_length: 0.5 * film.y / libm::tanf(0.5 * lens.yfov), film, offset: Vec2::ZERO };
            let (space, name) = (Space::default(), source.name.as_ref().or(camera.name.as_ref()));
            let camera = RawCamera {
                name: name.cloned().unwrap_or_else(|| format!("camera_{node}")),
                metres_per_unit: Some(space.metres_per_unit),
                up: Some(space.up),
                fit: if lens.aspect_ratio.is_some() { FilmFit::Horizontal } else { FilmFit::Vertical },
                ..RawCamera::default()
            };
            found.push((node, optics, camera));
        }
        let count = if found.is_empty() { 0 } else { self.frames.count };
        graph.afford(count)?;
        for seconds in (0..count).map(|at| self.frames.seconds(at)) {
            let pose = self.pose(graph, seconds);
            for (node, optics, camera) in &mut found {
                camera.samples.push(CameraSample { seconds, world_from_camera: pose[*node], optics: *optics });
            }
        }
        Ok(found.into_iter().map(|found| found.2).collect())
    }
}
