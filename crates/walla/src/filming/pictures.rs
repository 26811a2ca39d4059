//! The stages that render frames and make a movie of them.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use walla_base::{Diagnostic, FrameRange, Place, Progress, Result};
use walla_crowd::Crowd;
use walla_render::{Pairing, RenderSettings, check_movie_size, find_oidn, write_movie};
use walla_scene::Camera;
use walla_serve::Remote;
use walla_shot::Denoiser;

use crate::Shot;
use crate::staging::caches::Simulated;
use crate::store::Key;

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

impl Shot<'_> {
    /// The frames that were asked for, which may reach into the handles, or else all of them.
    pub(crate) fn frames_or_all(&self, wanted: Option<RangeInclusive<i32>>) -> Result<FrameRange> {
        let wanted = wanted.map(RangeInclusive::into_inner).map(|(first, last)| FrameRange { first, last });
        self.plan.direction.frames.part(wanted, self.plan.direction.rate, "shot")
    }

    pub(crate) fn settings(&self, finish: Finish) -> RenderSettings {
        let look = &self.plan.look;
        let uses_oidn = || match look.denoiser {
            Denoiser::Auto => find_oidn().is_ok(),
            Denoiser::Walla => false,
            Denoiser::Oidn(_) => true,
        };
        match finish {
            Finish::Draft => look.render.draft(),
            Finish::Final => RenderSettings { uses_oidn: look.render.denoise && uses_oidn(), ..look.render },
        }
    }

    /// Only an EXR has room for overscan.
    pub(crate) fn rendered_camera(&self, crowd: Option<&Crowd>) -> Result<Camera> {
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
        let shot_key = shot_key.with_shown(&(&look.lods, &look.lighting, &look.optics, &look.delivery));
        // An automatic interocular has its keys from the shot's first frame on.
        let sounded =
            look.optics.stereo.as_ref().filter(|own| own.interocular.is_none()).map(|_| self.plan.direction.frames);
        // A file that cannot be read is reported by whatever renders.
        let shot_key =
            self.with_styles(shot_key.with_shown(&sounded)).and_then(|key| self.with_effects(key)).unwrap_or(shot_key);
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
        self.settings(finish) != self.settings(Finish::Final)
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
        is_stale(png) || self.files_beside(png).iter().any(|file| is_stale(file))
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

    /// Fails if the frames would be too large for a movie.
    pub(crate) fn check_movie_size(&self, finish: Finish) -> Result<()> {
        let hint = "lower `size` in [render], or use `walla render` for the frames alone";
        let ([width, height], stereo) = (self.settings(finish).size, self.plan.look.optics.stereo.as_ref());
        let eyes = 1 + u32::from(stereo.is_some_and(|own| own.pairing == Pairing::SideBySide));
        check_movie_size([eyes * width, height]).map_err(|error| error.hint(hint).into())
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
