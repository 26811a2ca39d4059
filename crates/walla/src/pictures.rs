//! The stages that render frames and make a movie of them.

use std::ops::{Range, RangeInclusive};
use std::path::{Path, PathBuf};

use walla_base::{Diagnostic, FrameRange, Place, Progress, Result};
use walla_crowd::Crowd;
use walla_host::Host;
use walla_render::{
    Figures, Grade, Holdouts, Plate, RenderSettings, Renderer, WithProps, check_movie_size, write_movie,
};
use walla_scene::{Camera, Grass, Prop, Set};
use walla_serve::Remote;

use crate::Shot;
use crate::assets::unknown_name;
use crate::deformer::Rigged;
use crate::figures::CrowdFigures;
use crate::simulate::Simulated;
use crate::store::Key;

/// With more poses than this for each agent, the geometry budget is costing much time.
const THRASHING: usize = 10;
/// The recipes of no more agent-frames than this are in memory at once.
const LOADED: u64 = 12_000_000;

/// A frame's number, its PNG, and what that stands for.
pub(crate) type Frame = (i32, PathBuf, Key);

/// How carefully frames are rendered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Finish {
    /// As the shot says.
    Final,
    /// Small, with few samples, and denoised.
    Draft,
}

/// Where a render's agents come from.
#[derive(Clone, Copy)]
pub(crate) enum Supply<'a> {
    Cache(&'a Simulated),
    Served(&'a Remote),
}

/// What every frame has beside its agents.
struct Scene<'a> {
    set: Option<&'a Set>,
    props: &'a [Prop],
    meadows: &'a [Grass],
    grades: Vec<(Range<u32>, Grade)>,
}

impl Shot<'_> {
    /// The frames that were asked for, which may reach into the handles, or else all of them.
    pub(crate) fn frames_or_all(&self, wanted: Option<RangeInclusive<i32>>) -> Result<FrameRange> {
        let (all, handle) = (self.plan.direction.frames, self.plan.direction.rate.fps() as i32);
        let (first, last) = wanted.map_or((all.first, all.last), RangeInclusive::into_inner);
        if first > last || first < all.first - handle || last > all.last + handle {
            let hint = format!("it has frames {}-{}, and a second either side", all.first, all.last);
            return Err(Diagnostic::error(format!("the shot has no frames {first}-{last}")).hint(hint).into());
        }
        Ok(FrameRange { first, last })
    }

    fn settings(&self, finish: Finish) -> RenderSettings {
        if finish == Finish::Draft { self.plan.look.render.draft() } else { self.plan.look.render }
    }

    /// Only an EXR has room for overscan.
    fn rendered_camera(&self, crowd: Option<&Crowd>) -> Result<Camera> {
        let camera = self.camera(crowd)?;
        Ok(Camera { overscan: if self.plan.look.exr { camera.overscan } else { 0.0 }, ..camera })
    }

    /// What each frame's pictures stand for.
    fn frame_keys(&self, crowd: Key, (frames, finish): (FrameRange, Finish)) -> impl Iterator<Item = Key> {
        let look = &self.plan.look;
        let camera = look.take.as_ref().unwrap_or(&look.travel);
        let camera = Camera { overscan: if look.exr { camera.overscan } else { 0.0 }, ..camera.clone() };
        let mount = look.mount.as_ref().map(|mount| (&mount.name.0, mount.joint.as_ref().map(|joint| &joint.0)));
        let shot_key = crowd.with(env!("WALLA_PICTURE_CODE")).with_shown(&(camera, mount, self.settings(finish)));
        let shot_key = shot_key.with_shown(&self.deformer.map(|(deformer, pixels)| (deformer.version(), pixels)));
        let lods = look.lods.iter().map(|lod| (lod.names.iter().map(|name| &name.0).collect::<Vec<_>>(), lod.grade));
        let shot_key = shot_key.with_shown(&lods.collect::<Vec<_>>());
        // Plates are too large to hash on every run, so their sizes and dates stand for them.
        let plate = |frame: i32| {
            let plate = look.plate.as_ref()?;
            let (file, has_set) = (plate.file(frame), plate.has_set);
            file.metadata()
                .ok()
                .map(|found| (file.file_name().map(ToOwned::to_owned), found.len(), found.modified().ok(), has_set))
        };
        frames.iter().map(move |frame| shot_key.with_shown(&(frame, look.daylight(frame.into()), plate(frame))))
    }

    /// Whether a finish gives worse pictures than the shot asks for.
    fn is_rough(&self, finish: Finish) -> bool {
        self.settings(finish) != self.plan.look.render
    }

    /// Where some frames go, and whether those are the names of drafts. No draft replaces a finished frame.
    pub(crate) fn outputs(
        &self,
        crowd: Key,
        folder: &Path,
        (frames, finish): (FrameRange, Finish),
    ) -> (Vec<Frame>, bool) {
        let named = |mark: &str, frame: i32| folder.join(format!("{}{mark}.{frame:04}.png", self.plan.name));
        let is_fresh = |path: &Path, key: Key| self.store.fresh::<()>(path, key).is_some();
        let is_finished = |(frame, key): (i32, Key)| {
            ["png", "exr"].iter().any(|kind| is_fresh(&named("", frame).with_extension(kind), key))
        };
        let mut finals = frames.iter().zip(self.frame_keys(crowd, (frames, Finish::Final)));
        let mark = if self.is_rough(finish) && finals.any(is_finished) { ".draft" } else { "" };
        let all = frames.iter().zip(self.frame_keys(crowd, (frames, finish)));
        (all.map(|(frame, key)| (frame, named(mark, frame), key)).collect(), !mark.is_empty())
    }

    pub(crate) fn is_stale(&self, (_, png, key): &Frame) -> bool {
        let is_stale = |path: &Path| self.store.fresh::<()>(path, *key).is_none();
        is_stale(png) || self.plan.look.exr && is_stale(&png.with_extension("exr"))
    }

    /// Renders the frames that are out of date, and gives each frame's PNG.
    pub(crate) fn frames(
        &self,
        (supply, crowd): (Supply, Key),
        folder: &Path,
        (frames, finish): (FrameRange, Finish),
    ) -> Result<Vec<PathBuf>> {
        let (outputs, are_beside) = self.outputs(crowd, folder, (frames, finish));
        if are_beside {
            let (folder, name) = (folder.display(), &self.plan.name);
            self.watching.0.note(&format!("{folder} has finished frames, so the drafts are {name}.draft.FRAME.png"));
        }
        let pngs = outputs.iter().map(|output| output.1.clone()).collect();
        self.render_stale(supply, outputs, finish).map(|()| pngs)
    }

    pub(crate) fn render_stale(&self, supply: Supply, outputs: Vec<Frame>, finish: Finish) -> Result<()> {
        let stale: Vec<_> = outputs.into_iter().filter(|output| self.is_stale(output)).collect();
        let Some(&(first, ..)) = stale.first() else { return Ok(()) };

        self.check_plate(stale.iter().map(|output| output.0))?;
        let (set, frames) = (self.set_again()?, FrameRange { first, last: stale[stale.len() - 1].0 });
        let cache = match supply {
            Supply::Cache(cache) => cache,
            Supply::Served(remote) => {
                let (props, meadows) = (&self.shown_props(remote.held())?, &self.meadows(set.as_ref(), None, frames)?);
                let scene =
                    Scene { set: set.as_ref(), props, meadows, grades: self.grades(remote.groups().collect())? };
                self.watching.begin("Rendering", stale.len() as u64);
                return self.shoot((remote, &scene), &self.rendered_camera(None)?, &stale, (finish, first));
            }
        };
        let agents: u64 = self.plan.direction.groups.iter().map(|group| u64::from(group.count)).sum();
        let window = |frame: &Frame| i64::from(frame.0 - first) / (LOADED / agents.max(1)).max(1) as i64;
        let batches: Vec<_> = stale.chunk_by(|a, b| window(a) == window(b)).collect();
        let ends = |batch: &[Frame]| [batch[0].0, batch[batch.len() - 1].0];
        let mut host = Host::open(&cache.path, Some(ends(batches[0])))?;
        let meadows = &self.meadows(set.as_ref(), Some(&cache.path), frames)?;
        drop(cache.lock.take());
        let roster = host.crowd().roster();
        let props = &self.shown_props(&roster.held)?;
        let grades = self.grades(roster.groups.iter().map(|group| (&*group.name, group.agents.clone())).collect())?;
        let scene = Scene { set: set.as_ref(), props, meadows, grades };
        self.watching.begin("Rendering", stale.len() as u64);
        for batch in batches {
            if batch[0].0 != first {
                host.load(ends(batch))?;
            }
            let camera = self.rendered_camera(Some(host.crowd()))?;
            match self.deformer {
                Some(deformer) => self.shoot((&Rigged::new(&host, deformer), &scene), &camera, batch, (finish, first)),
                None => self.shoot((&CrowdFigures::new(host.crowd()), &scene), &camera, batch, (finish, first)),
            }?;
        }
        Ok(())
    }

    /// Renders and writes some frames. Notes are given only at the `first` of all.
    fn shoot(
        &self,
        (agents, scene): (&dyn Figures, &Scene),
        camera: &Camera,
        frames: &[Frame],
        (finish, first): (Finish, i32),
    ) -> Result<()> {
        let (look, rate, settings) = (&self.plan.look, self.plan.direction.rate, self.settings(finish));
        let figures = WithProps::new(agents, scene.props, rate).in_grass(scene.meadows);
        let mut renderer = Renderer::new(scene.set, &figures)?;
        renderer.grade(scene.grades.clone());
        let holdouts = self.holdouts(agents.count(), scene.props.len());
        for &(frame, ref png, key) in frames {
            let plate = look.plate.as_ref().map(|plate| Plate::read(&plate.file(frame))).transpose()?;
            plate.iter().filter(|_| frame == first).for_each(|plate| self.note_shape(plate));
            let (backing, lit) = (plate.as_ref().zip(Some(&holdouts)), (camera, &look.daylight(frame.into())));
            let picture = renderer.frame_over(backing, lit, frame.into(), rate, &settings)?;
            if frame == first && picture.stats.deformations > THRASHING * picture.stats.agents_deformed {
                self.watching.0.note("agents are deformed many times over: a larger `geometry_budget` would be faster");
            }
            self.store.make(png, key, || picture.write_png(png))?;
            if let Some(exr) = look.exr.then(|| png.with_extension("exr")) {
                self.store.make(&exr, key, || picture.write_exr(&exr))?;
            }
            self.watching.advance(1);
        }
        Ok(())
    }

    /// The agents that `[[render.lod]]` names, among some groups.
    fn grades(&self, groups: Vec<(&str, Range<u32>)>) -> Result<Vec<(Range<u32>, Grade)>> {
        let group = |name: &str| groups.iter().find(|group| group.0 == name).map(|group| group.1.clone());
        let agent = |id: &str| id.rsplit_once('_').and_then(|(name, index)| group(name)?.nth(index.parse().ok()?));
        let mut all = Vec::new();
        for lod in &self.plan.look.lods {
            all.extend(lod.names.is_empty().then_some((0..u32::MAX, lod.grade)));
            for (name, place) in &lod.names {
                let cause = || format!("no group or agent is called {name:?}");
                let unknown =
                    || unknown_name(cause(), name, "the crowd", groups.iter().map(|own| own.0)).at(place.clone());
                all.push((group(name).or_else(|| agent(name).map(|at| at..at + 1)).ok_or_else(unknown)?, lod.grade));
            }
        }
        Ok(all)
    }

    /// Fails unless the plate has an image for each of some frames, before any time is spent on them.
    fn check_plate(&self, frames: impl Iterator<Item = i32>) -> Result<()> {
        let files = frames.filter_map(|frame| Some((frame, self.plan.look.plate.as_ref()?.file(frame))));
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

    /// What a plate shows: the set, with all that is taken from its file. Props follow the agents.
    pub(crate) fn holdouts(&self, agents: usize, props: usize) -> Holdouts {
        let set = self.plan.look.plate.as_ref().is_some_and(|plate| plate.has_set);
        let is_held = |&prop: &usize| set && self.plan.props.get(prop).is_none_or(|own| self.is_of_set(own));
        Holdouts { set, figures: (0..props).filter(is_held).map(|prop| agents + prop).collect() }
    }

    /// Fails if the frames would be too large for a movie.
    pub(crate) fn check_movie_size(&self, finish: Finish) -> Result<()> {
        let hint = "lower `size` in [render], or use `walla render` for the frames alone";
        check_movie_size(self.settings(finish).size).map_err(|error| error.hint(hint).into())
    }

    /// Where a movie of some frames goes, what it stands for, and any better movie of the whole shot that it goes beside.
    pub(crate) fn movie_output(
        &self,
        crowd: Key,
        folder: &Path,
        (frames, finish): (FrameRange, Finish),
    ) -> (PathBuf, Key, Option<PathBuf>) {
        let key_of = |what| self.frame_keys(crowd, what).fold(Key::new("movie"), |all, key| all.with_shown(&key));
        let is_fresh = |path: &Path, key: Key| self.store.fresh::<()>(path, key).is_some();
        let named = |mark: &str| folder.join(format!("{}{mark}.mp4", self.plan.name));
        let (all, key, path) = (self.plan.direction.frames, key_of((frames, finish)), named(""));
        let holds_whole = |finish: Finish| path.exists() && is_fresh(&path, key_of((all, finish)));
        let draft = if self.is_rough(finish) { ".draft" } else { "" };
        let part = if frames == all { String::new() } else { format!(".{}-{}", frames.first, frames.last) };
        if (!draft.is_empty() || frames != all) && holds_whole(Finish::Final)
            || frames != all && holds_whole(Finish::Draft)
        {
            return (named(&format!("{draft}{part}")), key, Some(path));
        }
        (path, key, None)
    }

    /// Brings a movie of some frames up to date, and gives its path.
    pub(crate) fn movie(
        &self,
        crowd: Key,
        pngs: &[PathBuf],
        folder: &Path,
        what: (FrameRange, Finish),
    ) -> Result<PathBuf> {
        let (path, key, kept) = self.movie_output(crowd, folder, what);
        if let Some(kept) = kept {
            self.watching.0.note(&format!("{} is up to date, so this movie is {}", kept.display(), path.display()));
        }
        let are_ours = || {
            let mut each = pngs.iter().zip(self.frame_keys(crowd, what));
            let Some((png, _)) = each.find(|(png, key)| self.store.fresh::<()>(png, *key).is_none()) else {
                return Ok(());
            };
            let error = Diagnostic::error("another run has replaced this frame").at(Place::file(png));
            Err(error.hint("run again, or give each run a folder of its own with -o").into())
        };
        if self.store.fresh::<()>(&path, key).is_none() {
            self.watching.begin("Encoding the movie", 1);
            self.store.make(&path, key, || write_movie(pngs, self.plan.direction.rate, &path, &are_ours))?;
            self.watching.advance(1);
        }
        Ok(path)
    }
}
