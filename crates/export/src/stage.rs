//! Lays out the stage, and streams it to its file.

use std::collections::BTreeMap;
use std::io::{self, Seek, Write};
use std::path::Path;

use rayon::prelude::*;
use walla_base::files::AtomicFile;
use walla_base::{Diagnostic, Diagnostics, FrameRange, Place, Progress, Result};
use walla_crowd::Crowd;
use walla_hero::Promotion;
use walla_host::names::identifiers;

use crate::agents::Performer;
use crate::framing::{Framing, frame};
use crate::instancer::Instancer;
use crate::materials::DISPLAY_COLOR;
use crate::performance::{Performance, sampled_frames};
use crate::referenced::Asset;
use crate::rigs::Rig;
use crate::scenery::{self, PROPS, SET};
use crate::sharing::{Audition, Sharing};
use crate::space::StageSpace;
use crate::textures::Textures;
use crate::usd::{self, LayerWriter, Prim};
use crate::{ExportOptions, grass, lamps, view};

/// How many joint samples are posed before they are written: about 30 MB of them.
const BATCH_SAMPLES: u64 = 1 << 20;

/// Writes a `.usda`, `.usdc` or `.usd` file, whole or not at all, and its textures in a folder beside it.
pub fn export(
    (crowd, options, hero): (&Crowd, &ExportOptions, Option<&Promotion>),
    path: &Path,
    progress: &dyn Progress,
    diagnostics: &mut Diagnostics,
) -> Result<()> {
    let stage = Stage { hero, ..Stage::new(crowd, options, path, diagnostics)? };
    let (mut file, mut textures) = (AtomicFile::create(path)?, Textures::beside(path));
    if let Some(sized) = options.sized {
        sized(stage.estimate()?);
    }
    progress.begin("Exporting", stage.agents.len() as u64);
    let mut layer = stage.layer(&mut file)?;
    stage.write_scenery(&mut *layer, Vec::new(), &mut textures)?;
    stage.write_crowd(&mut *layer, (&stage.agents, stage.frames), &mut textures, progress)?;
    layer.close().and_then(|()| layer.finish()).map_err(|error| stage.failed(&error))?;
    drop(layer);
    textures.commit_with(file)
}

pub struct Stage<'a> {
    pub crowd: &'a Crowd,
    pub options: &'a ExportOptions<'a>,
    pub path: &'a Path,
    pub frames: FrameRange,
    /// Each with its rig's index.
    pub agents: Vec<(Framing, usize)>,
    pub rigs: Vec<Rig<'a>>,
    /// Its one agent, if that is promoted.
    hero: Option<&'a Promotion>,
    space: StageSpace,
    /// The groups' names as identifiers.
    prefixes: Vec<String>,
}

impl<'a> Stage<'a> {
    pub fn new(
        crowd: &'a Crowd,
        options: &'a ExportOptions<'a>,
        path: &'a Path,
        diagnostics: &mut Diagnostics,
    ) -> Result<Self> {
        let (frames, roster, space) =
            (options.frames_of(crowd)?, crowd.roster(), StageSpace::new(crowd.roster().space));
        // A body that is referenced has a second rig for its coarser levels, which are Walla's own.
        let mut wearers: BTreeMap<_, Vec<Framing>> = BTreeMap::new();
        for agent in frame(crowd, options, frames)? {
            let own = &roster.agents[agent.id.index()];
            let is_copy = options.copies_bodies || options.is_baked || agent.level > 0 || agent.is_instanced;
            let is_copy = is_copy || crowd.member(agent.id).body.origin.is_none();
            let tolerance = if options.is_baked && !agent.is_instanced { 0.0 } else { agent.tolerance };
            wearers.entry((own.cast, own.member, is_copy)).or_default().push(Framing { tolerance, ..agent });
        }
        let body = |all: &[Framing]| &crowd.member(all[0].id).body;
        let names = identifiers(wearers.values().map(|all| body(all).name.as_str()), &[SET, PROPS]);
        let (mut rigs, mut agents) = (Vec::new(), Vec::new());
        for (((_, _, is_copy), all), name) in wearers.iter().zip(names) {
            let asset = body(all).origin.as_ref().filter(|_| !is_copy).and_then(|origin| {
                let asset = Asset::new(body(all), origin, path, space);
                let cause = match &asset {
                    Err(why) => Some(format!("the body {name:?} is copied and not referenced: {why}")),
                    Ok(_) if origin.has_materials => None,
                    Ok(_) => Some(format!("the body {name:?} has no materials: no one prim holds both it and them")),
                };
                let hint = "`--copy-bodies` writes Walla's own copy of each body, with its materials";
                diagnostics
                    .extend(cause.map(|cause| Diagnostic::warning(cause).at(Place::file(&origin.layer)).hint(hint)));
                asset.ok()
            });
            agents.extend(all.iter().map(|&agent| (agent, rigs.len())));
            rigs.push(Rig::new(crowd, all, name, asset));
        }
        agents.sort_unstable_by_key(|agent| agent.0.id);
        let prefixes = identifiers(roster.groups.iter().map(|group| group.name.as_str()), &[]);
        Ok(Self { crowd, options, path, frames, agents, rigs, hero: None, space, prefixes })
    }

    pub fn failed(&self, error: &io::Error) -> Diagnostic {
        Diagnostic::io("write", self.path, error)
    }

    /// A layer with `/World` open.
    pub fn layer<'w>(&self, out: impl Write + Seek + 'w) -> Result<Box<dyn LayerWriter + 'w>> {
        let clock = (self.crowd.roster().space, self.crowd.roster().clock.rate.fps());
        let opened = usd::layer(out, self.path, clock, self.frames);
        let opened = opened.and_then(|mut layer| layer.open(&Prim::def("Xform", "World")).map(|()| layer));
        Ok(opened.map_err(|error| self.failed(&error))?)
    }

    fn performer(&self, (framing, rig): (Framing, usize), frames: FrameRange) -> Performer<'_> {
        let (id, groups) = (framing.id, &self.crowd.roster().groups);
        let group = groups.partition_point(|group| group.agents.end <= id.0);
        let name = format!("{}_{}", self.prefixes[group], id.0 - groups[group].agents.start);
        Performer { crowd: self.crowd, framing, rig: &self.rigs[rig], name, frames }
    }

    /// An agent's frames times its joints, with a few more for its transform and extent; or times its baked points.
    pub fn samples(&self, (agent, rig): (Framing, usize), frames: FrameRange) -> u64 {
        let (rig, frames) = (&self.rigs[rig], sampled_frames(self.crowd, agent.id, frames));
        let each = match self.options.is_baked && !agent.is_instanced {
            true => rig.worn(self.crowd, agent.id, agent.level).iter().map(|own| own.1.surface.point_count()).sum(),
            false => rig.body.skeleton.len(),
        };
        (frames.end() - frames.start() + 1) as u64 * (each as u64 + 4)
    }

    /// Writes some agents over some frames, and what they share.
    pub fn write_crowd(
        &self,
        layer: &mut dyn LayerWriter,
        (agents, frames): (&[(Framing, usize)], FrameRange),
        textures: &mut Textures,
        progress: &dyn Progress,
    ) -> Result<()> {
        let (failed, crowd) = (|error: io::Error| self.failed(&error), self.crowd);
        let of_rig = |rig: usize| agents.iter().filter(move |own| own.1 == rig).map(|own| own.0);
        let sharing = |(at, rig)| Sharing::new(crowd, rig, &of_rig(at).collect::<Vec<_>>(), frames);
        let mut sharings: Vec<_> = self.rigs.par_iter().enumerate().map(sharing).collect();
        let near: Vec<_> = agents.iter().copied().filter(|agent| !agent.0.is_instanced).collect();
        let largest = near.iter().map(|&agent| self.samples(agent, frames)).max().unwrap_or(1);
        layer.open(&Prim::def("Xform", "Crowd")).map_err(failed)?;
        for batch in near.chunks(((BATCH_SAMPLES / largest) as usize).clamp(1, 256).max(rayon::current_num_threads())) {
            layer.add(&self.agent_prims(batch, frames, &mut sharings)?).map_err(failed)?;
            progress.advance(batch.len() as u64);
        }
        let takes: Vec<_> = sharings.into_par_iter().filter_map(|sharing| sharing.takes()).collect();
        let takes = (!takes.is_empty()).then(|| Prim::class("Takes").holding(takes));
        layer.close().and_then(|()| layer.add(takes.as_slice())).map_err(failed)?;
        if near.len() < agents.len() {
            layer.open(&Prim::def("Xform", "Far")).map_err(failed)?;
            for (at, rig) in self.rigs.iter().enumerate() {
                let agents: Vec<_> = of_rig(at).filter(|agent| agent.is_instanced).collect();
                if !agents.is_empty() {
                    layer.add(&[Instancer { crowd, rig, agents, frames }.prim(textures, progress)?]).map_err(failed)?;
                }
            }
            layer.close().map_err(failed)?;
        }
        Ok(())
    }

    /// Agents are matched to what their rig shares in order, so that threads change nothing.
    fn agent_prims(
        &self,
        batch: &[(Framing, usize)],
        frames: FrameRange,
        sharings: &mut [Sharing],
    ) -> Result<Vec<Prim>> {
        let (shared, exact): (Vec<_>, Vec<_>) = batch.iter().copied().partition(|agent| agent.0.tolerance > 0.0);
        let exact = exact.par_iter().map(|&agent| {
            if let Some(hero) = self.hero {
                return Ok((agent.0.id, self.performer(agent, frames).promoted_prim(hero)));
            }
            let (performer, own) =
                (self.performer(agent, frames), Performance::sample(self.crowd, agent.0.id, frames)?);
            Ok((
                agent.0.id,
                if self.options.is_baked { performer.baked_prim(&own) } else { performer.prim(&own, None) },
            ))
        });
        let mut prims = exact.collect::<Result<Vec<_>>>()?;
        let auditions =
            shared.par_iter().map(|&(agent, rig)| Audition::new(self.crowd, &self.rigs[rig], agent, frames));
        let auditions = auditions.collect::<Result<Vec<_>>>()?;
        let matched = sharings.par_iter_mut().enumerate().map(|(rig, sharing)| {
            let own = shared.iter().zip(&auditions).filter(|own| own.0.1 == rig);
            own.map(|(&agent, own)| Ok((agent, own, sharing.joints(agent.0.id, own)?))).collect::<Result<Vec<_>>>()
        });
        let matched = matched.collect::<Result<Vec<_>>>()?.into_par_iter().flatten();
        prims.par_extend(
            matched.map(|(agent, it, joints)| (agent.0.id, self.performer(agent, frames).prim(&it.own, Some(joints)))),
        );
        prims.sort_unstable_by_key(|prim| prim.0);
        Ok(prims.into_iter().map(|prim| prim.1).collect())
    }

    /// Writes everything but the agents, with some more scopes of materials.
    pub fn write_scenery(
        &self,
        layer: &mut dyn LayerWriter,
        mut materials: Vec<Prim>,
        textures: &mut Textures,
    ) -> Result<()> {
        let (ExportOptions { set, props, .. }, mut prims) = (*self.options, Vec::new());
        let scope = |rig: &Rig| rig.bindings.scope(|at| rig.is_drawn[at].then(|| DISPLAY_COLOR.to_owned()), textures);
        materials.extend(self.rigs.iter().map(scope).filter(|own| !own.children.is_empty()));
        let set = set.map(|set| scenery::objects((set, &[]), (SET, "/World/Materials"), self.space, textures));
        let props = (!props.is_empty()).then(|| scenery::props(props, self.frames, self.space, textures));
        for (objects, own) in set.into_iter().chain(props) {
            prims.push(objects);
            materials.push(own);
        }
        prims.push(Prim::def("Scope", "Materials").holding(materials));
        let (meadows, rate) = (self.options.meadows, self.crowd.roster().clock.rate);
        prims.extend((!meadows.is_empty()).then(|| grass::meadows(meadows, self.frames, self.space, textures)));
        let clouds = Some(self.options.clouds).filter(|all| !all.is_empty());
        prims.extend(clouds.map(|all| crate::clouds::clouds(all, self.space, textures)));
        let sheets = self.options.sheets;
        prims.extend((!sheets.is_empty()).then(|| crate::sheets::sheets(sheets, self.space, textures)));
        let scattered = Some(self.options.scattered).filter(|all| !all.is_empty());
        prims.extend(scattered.map(|all| crate::copies::scattered(all, self.frames, self.space, textures)));
        let bearers = self.options.agents_of(self.crowd)?.into_iter().filter(|&agent| self.crowd.has_flame(agent));
        let lit = |name: String, lamps: &dyn Fn(f64) -> Vec<walla_scene::Lamp>| {
            lamps::lights(&name, lamps, self.frames, self.space)
        };
        let carried = bearers
            .flat_map(|agent| lit(format!("agent_{}", agent.0), &|frame| self.crowd.lamps(agent, rate.time(frame))));
        let standing = self.options.props.iter().enumerate().filter(|own| !own.1.glows.is_empty());
        let standing = standing.flat_map(|(at, prop)| lit(format!("prop_{at}"), &|frame| prop.lamps(frame).collect()));
        prims.extend(
            Some(Prim::def("Scope", "Lamps").holding(carried.chain(standing))).filter(|own| !own.children.is_empty()),
        );
        prims.extend(self.options.camera.map(|camera| view::camera(camera, self.options, self.frames, self.space)));
        prims.extend(self.options.daylight.iter().flat_map(|daylight| view::lights(daylight, self.space)));
        let mut write = || {
            layer.open(&Prim::class("Rigs"))?;
            self.rigs.iter().try_for_each(|rig| rig.write(layer, self.options.is_baked))?;
            layer.close()?;
            if !self.options.is_baked
                && self.rigs.iter().flat_map(|rig| rig.parts.values()).any(|it| !it.morphs.is_empty())
            {
                layer.open(&Prim::def("Scope", "Shapes"))?;
                self.rigs.iter().try_for_each(|rig| rig.write_shapes(layer)).and_then(|()| layer.close())?;
            }
            layer.add(&prims)
        };
        Ok(write().map_err(|error| self.failed(&error))?)
    }
}
