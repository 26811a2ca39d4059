//! The stages that render frames and make a movie of them.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use walla_base::{Diagnostic, Diagnostics, FrameRange, Place, Progress, Result};
use walla_host::Host;
use walla_render::{Figures, Holdouts, Plate, RenderSettings, Renderer, WithProps, check_movie_size, write_movie};
use walla_scene::Camera;
use walla_serve::Remote;

use crate::Shot;
use crate::deformer::Rigged;
use crate::figures::CrowdFigures;
use crate::sets::hand_over;
use crate::simulate::Simulated;
use crate::store::Key;

/// With more poses than this for each agent, the geometry budget is costing much time.
const THRASHING: usize = 10;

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
    Cache(&'a Path),
    Served(&'a Remote),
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
    fn rendered_camera(&self) -> Camera {
        let look = &self.plan.look;
        Camera { overscan: if look.exr { look.camera.overscan } else { 0.0 }, ..look.camera.clone() }
    }

    /// What each frame's pictures stand for.
    fn frame_keys(&self, crowd: Key, (frames, finish): (FrameRange, Finish)) -> impl Iterator<Item = Key> {
        let look = &self.plan.look;
        let shot_key =
            crowd.with(env!("WALLA_PICTURE_CODE")).with_shown(&(self.rendered_camera(), self.settings(finish)));
        let shot_key = shot_key.with_shown(&self.deformer.map(|(deformer, pixels)| (deformer.version(), pixels)));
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

    /// Renders the frames that are out of date, and gives each frame's PNG. No draft replaces a finished frame.
    pub(crate) fn frames(
        &self,
        (supply, crowd): (Supply, Key),
        folder: &Path,
        (frames, finish): (FrameRange, Finish),
    ) -> Result<Vec<PathBuf>> {
        let (look, rate, settings) = (&self.plan.look, self.plan.direction.rate, self.settings(finish));
        let named = |mark: &str, frame: i32| folder.join(format!("{}{mark}.{frame:04}.png", self.plan.name));
        let is_fresh = |path: &Path, key: Key| self.store.fresh::<()>(path, key).is_some();
        let is_finished = |(frame, key): (i32, Key)| {
            ["png", "exr"].iter().any(|kind| is_fresh(&named("", frame).with_extension(kind), key))
        };
        let mut finals = frames.iter().zip(self.frame_keys(crowd, (frames, Finish::Final)));
        let mark = if self.is_rough(finish) && finals.any(is_finished) { ".draft" } else { "" };
        if !mark.is_empty() {
            let (folder, name) = (folder.display(), &self.plan.name);
            self.watching.0.note(&format!("{folder} has finished frames, so the drafts are {name}.draft.FRAME.png"));
        }
        let pngs: Vec<_> = frames.iter().map(|frame| named(mark, frame)).collect();
        let outputs: Vec<_> = pngs.iter().cloned().zip(self.frame_keys(crowd, (frames, finish))).collect();
        let is_stale = |(png, key): &(PathBuf, Key)| {
            !is_fresh(png, *key) || look.exr && !is_fresh(&png.with_extension("exr"), *key)
        };
        let stale: Vec<_> = frames.iter().zip(&outputs).filter(|(_, output)| is_stale(output)).collect();
        let (Some(&(first, _)), Some(&(last, _))) = (stale.first(), stale.last()) else { return Ok(pngs) };

        self.check_plate(stale.iter().map(|(frame, _)| *frame))?;
        let (set, mut props) = (self.set_again()?, self.props(&mut Diagnostics::default())?);
        let host: Host;
        let local: Box<dyn Figures>;
        let agents: &dyn Figures = match supply {
            Supply::Served(remote) => {
                hand_over(&mut props, remote.held());
                remote
            }
            Supply::Cache(cache) => {
                host = Host::open(cache, Some([first, last]))?;
                hand_over(&mut props, &host.crowd().roster().held);
                local = match self.deformer {
                    Some(deformer) => Box::new(Rigged::new(&host, deformer)),
                    None => Box::new(CrowdFigures::new(host.crowd())),
                };
                &*local
            }
        };
        let figures = WithProps::new(agents, &props, rate);
        let renderer = Renderer::new(set.as_ref(), &figures)?;
        let (camera, holdouts) = (self.rendered_camera(), self.holdouts(agents.count(), props.len()));
        self.watching.begin("Rendering", stale.len() as u64);
        for (frame, (png, key)) in stale {
            let plate = look.plate.as_ref().map(|plate| Plate::read(&plate.file(frame))).transpose()?;
            plate.iter().filter(|_| frame == first).for_each(|plate| self.note_shape(plate));
            let (backing, lit) = (plate.as_ref().zip(Some(&holdouts)), (&camera, &look.daylight(frame.into())));
            let picture = renderer.frame_over(backing, lit, frame.into(), rate, &settings)?;
            if frame == first && picture.stats.deformations > THRASHING * picture.stats.agents_deformed {
                self.watching.0.note("agents are deformed many times over: a larger `geometry_budget` would be faster");
            }
            picture.write_png(png)?;
            self.store.stamp(png, *key, &())?;
            if look.exr {
                picture.write_exr(&png.with_extension("exr"))?;
                self.store.stamp(&png.with_extension("exr"), *key, &())?;
            }
            self.watching.advance(1);
        }
        Ok(pngs)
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
    fn holdouts(&self, agents: usize, props: usize) -> Holdouts {
        let set = self.plan.look.plate.as_ref().is_some_and(|plate| plate.has_set);
        let is_held = |&prop: &usize| set && self.plan.props.get(prop).is_none_or(|own| self.is_of_set(own));
        Holdouts { set, figures: (0..props).filter(is_held).map(|prop| agents + prop).collect() }
    }

    /// Fails if the frames would be too large for a movie.
    pub(crate) fn check_movie_size(&self, finish: Finish) -> Result<()> {
        let hint = "lower `size` in [render], or use `walla render` for the frames alone";
        check_movie_size(self.settings(finish).size).map_err(|error| error.hint(hint).into())
    }

    /// Brings a movie of some frames up to date, and gives its path. A draft or a part that would replace a better
    /// movie of the whole shot goes beside it.
    pub(crate) fn movie(
        &self,
        cache: &Simulated,
        pngs: &[PathBuf],
        folder: &Path,
        (frames, finish): (FrameRange, Finish),
    ) -> Result<PathBuf> {
        let key_of = |what| self.frame_keys(cache.key, what).fold(Key::new("movie"), |all, key| all.with_shown(&key));
        let is_fresh = |path: &Path, key: Key| self.store.fresh::<()>(path, key).is_some();
        let named = |mark: &str| folder.join(format!("{}{mark}.mp4", self.plan.name));
        let (all, key, mut path) = (self.plan.direction.frames, key_of((frames, finish)), named(""));
        let holds_whole = |finish: Finish| path.exists() && is_fresh(&path, key_of((all, finish)));
        let draft = if self.is_rough(finish) { ".draft" } else { "" };
        let part = if frames == all { String::new() } else { format!(".{}-{}", frames.first, frames.last) };
        if (!draft.is_empty() || frames != all) && holds_whole(Finish::Final)
            || frames != all && holds_whole(Finish::Draft)
        {
            let kept = std::mem::replace(&mut path, named(&format!("{draft}{part}")));
            self.watching.0.note(&format!("{} is up to date, so this movie is {}", kept.display(), path.display()));
        }
        if !is_fresh(&path, key) {
            self.watching.begin("Encoding the movie", 1);
            write_movie(pngs, self.plan.direction.rate, &path)?;
            self.watching.advance(1);
            self.store.stamp(&path, key, &())?;
        }
        Ok(path)
    }
}
