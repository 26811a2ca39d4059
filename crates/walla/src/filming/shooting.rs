//! Sets a renderer up for some frames of a shot, and renders and writes them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use walla_base::{Diagnostic, FrameRange, Place, Progress, Result};
use walla_fx::spill::Flowing;
use walla_host::Host;
use walla_render::{Delivery, Figures, Holdouts, Link, Pass, Patchwork, Picture, Plate, Renderer, Shooting, WithProps};
use walla_scene::{Camera, Prop, Set};
use walla_shot::{Denoiser, Name};

use super::billing::Billing;
use super::deformer::Rigged;
use super::figures::CrowdFigures;
use super::pictures::{Frame, Supply};
use super::styling::Styles;
use crate::world::effects::{Effects, Grounds};
use crate::world::traffic::Traffic;
use crate::{Finish, Shot};

/// With more poses than this for each agent, the geometry budget is costing much time.
const THRASHING: usize = 10;
/// The recipes of no more agent-frames than this are in memory at once.
const LOADED: u64 = 12_000_000;

/// What every frame has beside its agents.
struct Scene<'a> {
    set: Option<&'a Set>,
    props: &'a [Prop],
    covers: &'a [&'a dyn Patchwork],
    spills: &'a [Flowing],
    billing: Billing,
    styles: Styles,
    effects: Effects,
}

/// All that is ready for some frames.
pub(crate) struct Floor<'a> {
    pub renderer: &'a Renderer<'a>,
    pub camera: &'a Camera,
    pub billing: &'a Billing,
    pub figures: &'a dyn Figures,
    pub set: Option<&'a Set>,
    pub props: &'a [Prop],
    pub effects: &'a Effects,
    pub spills: &'a [Flowing],
}

/// What is done with each frame, which is given by its index.
type Work<'a> = &'a mut dyn FnMut(&Floor, usize) -> Result<()>;

impl Shot<'_> {
    /// Does some work on each of some rising frames. After the `last` such call has opened the cache, others may replace it.
    pub(crate) fn on_frames(&self, (supply, last): (Supply, bool), frames: &[i32], work: Work) -> Result<()> {
        let (set, range) = (self.set_again()?, FrameRange { first: frames[0], last: frames[frames.len() - 1] });
        let (set, scattered) = (set.as_ref(), &self.plan.look.scatter);
        // Only the last call makes pictures.
        let shown = if last { frames } else { &[] };
        let cache = match supply {
            Supply::Cache(cache) => cache,
            Supply::Served(remote) => {
                let props = &self.shown_props(remote.held())?;
                let laid = self.covers((set, props), None, range)?;
                let covers = &laid.all();
                let billing = Billing::new(remote.groups(), (props, covers), scattered);
                let key = self.solids_key()?;
                let styles = self.styles(set, &billing, Traffic { props, cache: None, frames: range })?;
                let effects = self.effects(
                    Grounds { set, props, covers: &laid, billing: &billing, crowd: (None, key), open: None },
                    &styles.images,
                    shown,
                )?;
                let scene = Scene { set, props, covers, spills: &laid.spills, styles, billing, effects };
                return self.on_floor((remote, &scene), &self.rendered_camera(None)?, 0..frames.len(), work);
            }
        };
        let agents = self.plan.direction.agent_count();
        let window = |frame: &i32| i64::from(frame - range.first) / (LOADED / agents.max(1)).max(1) as i64;
        let batches: Vec<_> = frames.chunk_by(|a, b| window(a) == window(b)).collect();
        let ends = |batch: &[i32]| [batch[0], batch[batch.len() - 1]];
        let mut host = Host::open(&cache.path, Some(ends(batches[0])))?;
        let roster = host.crowd().roster();
        let props = &self.shown_props(&roster.held)?;
        let laid = self.covers((set, props), Some(cache), range)?;
        let covers = &laid.all();
        let billing =
            Billing::new(roster.groups.iter().map(|own| (&*own.name, own.agents.clone())), (props, covers), scattered);
        let traffic = Traffic { props, cache: Some(&cache.path), frames: range };
        let (styles, crowd) = (self.styles(set, &billing, traffic)?, (Some(&*cache.path), cache.key));
        let effects = self.effects(
            Grounds { set, props, covers: &laid, billing: &billing, crowd, open: None },
            &styles.images,
            shown,
        )?;
        drop(last.then(|| cache.lock.take()));
        let (scene, mut done) = (Scene { set, props, covers, spills: &laid.spills, styles, billing, effects }, 0);
        for batch in batches {
            if done > 0 {
                host.load(ends(batch))?;
            }
            let (camera, own) = (self.rendered_camera(Some(host.crowd()))?, done..done + batch.len());
            match self.deformer {
                Some(deformer) => self.on_floor((&Rigged::new(&host, deformer), &scene), &camera, own, work),
                None => self.on_floor((&CrowdFigures::new(host.crowd()), &scene), &camera, own, work),
            }?;
            done += batch.len();
        }
        Ok(())
    }

    fn on_floor(
        &self,
        (agents, scene): (&dyn Figures, &Scene),
        camera: &Camera,
        mut frames: std::ops::Range<usize>,
        work: Work,
    ) -> Result<()> {
        let figures = WithProps::new(agents, scene.props, self.plan.direction.rate).with_covers(scene.covers);
        let mut renderer = Renderer::styled(scene.set, &figures, self.styling(&scene.styles))?;
        self.check_styles(&renderer, &scene.billing)?;
        let mut grades = Vec::new();
        for lod in &self.plan.look.lods {
            let runs =
                if lod.names.is_empty() { vec![0..u32::MAX; 1] } else { scene.billing.choose(&lod.names)?.figures };
            grades.extend(runs.into_iter().map(|run| (run, lod.grade)));
        }
        renderer.grade(grades);
        let Scene { set, props, billing, effects, spills, .. } = scene;
        let floor =
            Floor { renderer: &renderer, camera, billing, figures: &figures, set: *set, props, effects, spills };
        frames.try_for_each(|frame| work(&floor, frame))
    }

    /// Renders and writes those of some frames that are out of date.
    pub(crate) fn render_stale(&self, supply: Supply, outputs: Vec<Frame>, finish: Finish) -> Result<()> {
        let stale: Vec<_> = outputs.into_iter().filter(|output| self.is_stale(output)).collect();
        let (numbers, look, settings) =
            (Vec::from_iter(stale.iter().map(|own| own.0)), &self.plan.look, self.settings(finish));
        if stale.is_empty() {
            return Ok(());
        }
        self.check_plate(&numbers)?;
        if let Denoiser::Oidn(place) = &look.denoiser
            && settings.denoise
            && settings.uses_oidn
        {
            walla_render::find_oidn().map_err(|error| error.or_at(place))?;
        }
        let interocular = self.interocular(supply, &numbers)?;
        self.on_frames((supply, true), &numbers, &mut |floor, at| {
            if at == 0 {
                self.watching.begin("Rendering", stale.len() as u64);
            }
            let (frame, Floor { renderer, camera, billing, .. }) = (f64::from(numbers[at]), floor);
            let plate = look.plate.as_ref().map(|plate| Plate::read(&plate.file(numbers[at]))).transpose()?;
            plate.iter().filter(|_| at == 0).for_each(|plate| self.note_shape(plate));
            let links =
                look.lighting.lights.iter().map(|light| link(&light.links, billing)).collect::<Result<Vec<_>>>()?;
            let (lighting, holdouts) =
                (look.lighting.at(frame, look.daylight(frame), &links), self.all_holdouts(billing)?);
            let shooting = Shooting {
                focus: look.optics.focus(camera, frame),
                stereo: look.optics.eyes(camera, frame, interocular[at]),
                holdouts: holdouts.as_ref().map(|held| (held, plate.as_ref())),
                watch: Some(&look.delivery.watch).filter(|watch| !watch.passes.is_empty()),
                ..Shooting::new(camera, &lighting, (frame, self.plan.direction.rate), &settings)
            };
            let views =
                self.with_sprites(floor, numbers[at], |sprites| renderer.shoot(&Shooting { sprites, ..shooting }))?;
            if at == 0 && views[0].stats.deformations > THRASHING * views[0].stats.agents_deformed {
                self.watching.0.note("agents are deformed many times over: a larger `geometry_budget` would be faster");
            }
            self.write_frame(&stale[at], &views, floor).map(|()| self.watching.advance(1))
        })
    }

    /// The files that go with a frame's PNG: an EXR, and then a deep one for each eye.
    pub(crate) fn files_beside(&self, png: &Path) -> Vec<PathBuf> {
        let (look, stem) = (&self.plan.look, walla_base::files::stem(png));
        let (name, number) = stem.rsplit_once('.').unwrap_or((&stem, ""));
        let eyes = if look.delivery.watch.has(Pass::Deep) { 1 + usize::from(look.optics.stereo.is_some()) } else { 0 };
        let deep =
            ["deep", "deep.right"][..eyes].iter().map(|mark| png.with_file_name(format!("{name}.{mark}.{number}.exr")));
        look.exr.then(|| png.with_extension("exr")).into_iter().chain(deep).collect()
    }

    fn write_frame(&self, (_, png, key): &Frame, views: &[Picture], floor: &Floor) -> Result<()> {
        let (look, names) = (&self.plan.look, &|seen| floor.billing.name(seen));
        let right = views.get(1).zip(look.optics.stereo.as_ref().map(|stereo| stereo.pairing));
        self.store.make(png, *key, || views[0].write_pair(right, png))?;
        let (watch, is_aces, materials) = (&look.delivery.watch, look.delivery.is_aces, floor.renderer.materials());
        let delivery = Delivery { watch, space: self.plan.direction.space, is_aces, names, materials };
        self.files_beside(png).iter().enumerate().try_for_each(|(at, file)| {
            self.store.make(file, *key, || {
                if at == 0 { delivery.write(views, file) } else { delivery.write_deep(&views[at - 1], file) }
            })
        })
    }

    /// Fails unless the plate has an image for each of some frames, before any time is spent on them.
    fn check_plate(&self, frames: &[i32]) -> Result<()> {
        let files = frames.iter().filter_map(|&frame| Some((frame, self.plan.look.plate.as_ref()?.file(frame))));
        let missing: Vec<_> = files.filter(|(_, file)| !file.is_file()).collect();
        let Some((frame, file)) = missing.first() else { return Ok(()) };
        let more = if missing.len() > 1 { format!(", nor for {} more", missing.len() - 1) } else { String::new() };
        let error = Diagnostic::error(format!("the plate has no image for frame {frame}{more}")).at(Place::file(file));
        Err(error.hint("`plate_offset` in [camera] is added to the plate's frame numbers").into())
    }

    fn note_shape(&self, plate: &Plate) {
        let ([width, height], [across, down]) = (plate.size, self.plan.look.render.size);
        if (height * across).abs_diff(down * width) > width {
            let shapes = format!("the plate is {width} by {height}, and the picture {across} by {down}");
            self.watching.0.note(&format!("{shapes}, so the plate is fitted to its width: set `size` in [render]"));
        }
    }

    /// What a plate shows: the ground, and the set with all that is taken from its file. Props follow the agents.
    pub(crate) fn holdouts(&self, agents: usize, props: usize) -> Holdouts {
        let (plate, set) =
            (self.plan.look.plate.is_some(), self.plan.look.plate.as_ref().is_some_and(|plate| plate.has_set));
        let figures = if set { self.set_figures(agents, props).collect() } else { Vec::new() };
        Holdouts { set, ground: plate, catch_shadows: plate, figures }
    }

    fn set_figures(&self, agents: usize, props: usize) -> impl Iterator<Item = usize> {
        (0..props)
            .filter(|&prop| self.plan.props.get(prop).is_none_or(|own| self.is_of_set(own)))
            .map(move |prop| agents + prop)
    }

    /// Those, with what `holdouts` names, unless there are none.
    fn all_holdouts(&self, billing: &Billing) -> Result<Option<Holdouts>> {
        let (look, [agents, props]) = (&self.plan.look, billing.counts());
        let (mut all, named) = (self.holdouts(agents, props), billing.choose(&look.delivery.holdouts)?);
        all.figures.extend(named.figures.into_iter().flatten().map(|figure| figure as usize));
        all.figures.extend(self.set_figures(agents, props).filter(|_| named.set));
        all.figures.sort_unstable();
        (all.set, all.ground) = (all.set || named.set, all.ground || named.set);
        all.catch_shadows |= look.delivery.catches_shadows;
        Ok((look.plate.is_some() || !look.delivery.holdouts.is_empty()).then_some(all))
    }
}

pub(crate) fn link([only, except]: &[Vec<Name>; 2], billing: &Billing) -> Result<Option<Arc<Link>>> {
    let link = Link { only: Some(billing.choose(only)?).filter(|_| !only.is_empty()), except: billing.choose(except)? };
    Ok((link != Link::default()).then(|| Arc::new(link)))
}
