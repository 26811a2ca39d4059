//! Lays out the stage, and streams it to its file.

use std::collections::BTreeMap;
use std::io::{self, Cursor, Seek, Write};
use std::path::Path;

use rayon::prelude::*;
use walla_base::files::{self, AtomicFile};
use walla_base::{Axis, Diagnostic, FrameRange, Progress, Result};
use walla_crowd::{AgentId, Crowd};

use crate::agents::Performer;
use crate::materials::Textures;
use crate::names::identifiers;
use crate::performance::sampled_frames;
use crate::rigs::Rig;
use crate::scenery::{self, PROPS, SET};
use crate::space::StageSpace;
use crate::usd::{BinaryWriter, LayerWriter, Prim, TextWriter, Value};
use crate::{ExportOptions, view};

/// How many joint samples are posed before they are written: about 15 MB of them.
const BATCH_SAMPLES: u64 = 1 << 19;
/// An estimate writes a few frames of this many agents.
const TRIAL_AGENTS: usize = 16;
const TRIAL_FRAMES: i32 = 24;

/// Writes a `.usda`, `.usdc` or `.usd` file, whole or not at all, and its textures in a folder beside it.
pub fn export(crowd: &Crowd, options: &ExportOptions, path: &Path, progress: &dyn Progress) -> Result<()> {
    let stage = Stage::new(crowd, options, path)?;
    let (mut file, mut textures) = (AtomicFile::create(path)?, Textures::beside(path));
    progress.begin("exporting", stage.agents.len() as u64);
    stage.write(&mut file, &mut textures, progress)?;
    textures.commit_with(file)
}

/// About how many bytes a USD export would take, textures included.
pub fn estimate_bytes(crowd: &Crowd, options: &ExportOptions, path: &Path) -> Result<u64> {
    let (stage, mut textures) = (Stage::new(crowd, options, path)?, Textures::beside(path));
    let size_of = |prims: &[Prim]| {
        let mut trial = Cursor::new(Vec::new());
        let written = stage.writer(&mut trial).and_then(|mut layer| layer.add(prims).and_then(|()| layer.finish()));
        written.map(|()| trial.get_ref().len() as f64).map_err(|error| Diagnostic::io("write", path, &error))
    };
    // Agents cost so much each, and so much for each joint sample. Two short trials give both.
    let tried: Vec<AgentId> = stage.agents.iter().copied().step_by(stage.agents.len() / TRIAL_AGENTS + 1).collect();
    let samples = |agents: &[AgentId], frames| agents.iter().map(|&id| stage.samples(id, frames)).sum::<u64>() as f64;
    let trial = |more: i32| -> Result<(f64, f64)> {
        let brief = |id| {
            let first = *sampled_frames(crowd, id, stage.frames).start() as i32 + 1;
            FrameRange { first, last: first.saturating_add(more).min(stage.frames.last).max(first) }
        };
        let prims = tried.iter().map(|&id| stage.performer(id).prim(brief(id), stage.space));
        let bytes = size_of(&prims.collect::<Result<Vec<_>>>()?)? - size_of(&[])?;
        Ok((bytes, tried.iter().map(|&id| samples(&[id], brief(id))).sum()))
    };
    let (short, long) = (trial(0)?, trial(TRIAL_FRAMES)?);
    let per_sample = (long.0 - short.0) / (long.1 - short.1).max(1.0);
    let per_agent = (short.0 - short.1 * per_sample) / tried.len().max(1) as f64;
    let agents = per_agent * stage.agents.len() as f64 + per_sample * samples(&stage.agents, stage.frames);
    Ok((size_of(&stage.scenery(&mut textures))? + agents) as u64 + textures.bytes())
}

struct Stage<'a> {
    crowd: &'a Crowd,
    options: &'a ExportOptions<'a>,
    path: &'a Path,
    is_text: bool,
    frames: FrameRange,
    agents: Vec<AgentId>,
    space: StageSpace,
    /// By cast and member.
    rigs: BTreeMap<(usize, u16), Rig<'a>>,
    /// The groups' names as identifiers.
    prefixes: Vec<String>,
}

fn rig_key(crowd: &Crowd, agent: AgentId) -> (usize, u16) {
    (crowd.roster().agents[agent.index()].cast.into(), crowd.roster().agents[agent.index()].member)
}

impl<'a> Stage<'a> {
    fn new(crowd: &'a Crowd, options: &'a ExportOptions<'a>, path: &'a Path) -> Result<Self> {
        let extension = files::extension(path);
        let (frames, agents, groups) = (options.frames_of(crowd)?, options.agents_of(crowd)?, &crowd.roster().groups);
        let mut wearers: BTreeMap<_, Vec<AgentId>> = BTreeMap::new();
        agents.iter().for_each(|&id| wearers.entry(rig_key(crowd, id)).or_default().push(id));
        let names = identifiers(wearers.values().map(|all| crowd.member(all[0]).body.name.as_str()), &[SET, PROPS]);
        let rigs = wearers.iter().zip(names).map(|((&key, all), name)| (key, Rig::new(crowd, all, name)));
        Ok(Self {
            crowd,
            options,
            path,
            is_text: extension == "usda",
            frames,
            space: StageSpace::new(crowd.roster().space),
            rigs: rigs.collect(),
            prefixes: identifiers(groups.iter().map(|group| group.name.as_str()), &[]),
            agents,
        })
    }

    fn performer(&self, id: AgentId) -> Performer<'_> {
        let group = self.crowd.roster().groups.partition_point(|group| group.agents.end <= id.0);
        Performer { crowd: self.crowd, id, rig: &self.rigs[&rig_key(self.crowd, id)], prefix: &self.prefixes[group] }
    }

    /// An agent's frames times its joints, with a few more for its transform and extent.
    fn samples(&self, id: AgentId, frames: FrameRange) -> u64 {
        let performer = self.performer(id);
        let frames = sampled_frames(self.crowd, id, frames);
        (frames.end() - frames.start() + 1) as u64 * (performer.rig.body.skeleton.len() as u64 + 4)
    }

    fn writer<'w>(&self, out: impl Write + Seek + 'w) -> io::Result<Box<dyn LayerWriter + 'w>> {
        let (space, fps) = (self.crowd.roster().space, self.crowd.roster().clock.rate.fps());
        let header = [
            ("defaultPrim", Value::token("World")),
            ("startTimeCode", f64::from(self.frames.first).into()),
            ("endTimeCode", f64::from(self.frames.last).into()),
            ("framesPerSecond", fps.into()),
            ("timeCodesPerSecond", fps.into()),
            ("metersPerUnit", space.metres_per_unit.into()),
            // USD can name no other axis. The points are in the shot's space all the same.
            ("upAxis", Value::token(if space.up == Axis::Z { "Z" } else { "Y" })),
        ];
        Ok(if self.is_text {
            Box::new(TextWriter::new(out, &header)?)
        } else {
            Box::new(BinaryWriter::new(out, &header)?)
        })
    }

    fn write(&self, file: &mut AtomicFile, textures: &mut Textures, progress: &dyn Progress) -> Result<()> {
        let failed = |error: io::Error| Diagnostic::io("write", self.path, &error);
        let mut layer = self.writer(file).map_err(failed)?;
        layer.open(&Prim::def("Xform", "World").holding(self.scenery(textures))).map_err(failed)?;
        layer.open(&Prim::def("Xform", "Crowd")).map_err(failed)?;
        // An agent that hides some of its skin lists the faces that are left, which weigh about as samples do.
        let faces = |rig: &Rig| rig.parts.values().map(|part| part.surface.mesh.triangles.len() as u64).max();
        let faces =
            self.rigs.values().filter(|rig| rig.parts.values().any(|part| part.is_optional)).filter_map(faces).max();
        let largest =
            self.agents.iter().map(|&id| self.samples(id, self.frames)).max().unwrap_or(1) + faces.unwrap_or(0);
        for batch in
            self.agents.chunks(((BATCH_SAMPLES / largest) as usize).clamp(1, 1024).max(rayon::current_num_threads()))
        {
            let prims: Vec<_> = batch.par_iter().map(|&id| self.performer(id).prim(self.frames, self.space)).collect();
            layer.add(&prims.into_iter().collect::<Result<Vec<_>>>()?).map_err(failed)?;
            progress.advance(batch.len() as u64);
        }
        Ok(layer.close().and_then(|()| layer.close()).and_then(|()| layer.finish()).map_err(failed)?)
    }

    /// Everything but the agents.
    fn scenery(&self, textures: &mut Textures) -> Vec<Prim> {
        let (rigs, mut materials): (Vec<_>, Vec<_>) =
            self.rigs.values().map(|rig| rig.prims(self.space, textures)).unzip();
        let mut prims = vec![Prim::class("Rigs").holding(rigs)];
        let ExportOptions { set, props, .. } = *self.options;
        let set = set.map(|set| scenery::objects(set, SET, "/World/Materials", self.space, textures));
        let props = (!props.is_empty()).then(|| scenery::props(props, self.frames, self.space, textures));
        for (objects, own) in set.into_iter().chain(props) {
            prims.push(objects);
            materials.push(own);
        }
        prims.push(Prim::def("Scope", "Materials").holding(materials));
        prims.extend(self.options.camera.map(|camera| view::camera(camera, self.options, self.frames, self.space)));
        prims.extend(self.options.daylight.iter().flat_map(|daylight| view::lights(daylight, self.space)));
        prims
    }
}
