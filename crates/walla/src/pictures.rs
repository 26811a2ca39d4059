//! The stages that render frames and make a movie of them.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use walla_base::{Diagnostic, Diagnostics, FrameRange, Progress, Result};
use walla_crowd::Crowd;
use walla_render::{Renderer, write_movie};

use crate::Shot;
use crate::figures::CrowdFigures;
use crate::simulate::Simulated;
use crate::store::Key;

/// How carefully frames are rendered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Finish {
    /// As the shot says.
    Final,
    /// Small, with few samples, and denoised.
    Draft,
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

    /// Renders the frames that are out of date, and gives each frame's PNG with what it stands for.
    pub(crate) fn frames(
        &self,
        cache: &Simulated,
        folder: &Path,
        (frames, finish): (FrameRange, Finish),
        diagnostics: &mut Diagnostics,
    ) -> Result<Vec<(PathBuf, Key)>> {
        let (look, rate) = (&self.plan.look, self.plan.direction.rate);
        let settings = if finish == Finish::Draft { look.render.draft() } else { look.render };
        let shot_key = cache.key.with(env!("WALLA_PICTURE_CODE")).with_shown(&(&look.camera, settings));
        let named = |frame: i32| {
            let key = shot_key.with_shown(&(frame, look.daylight(frame.into())));
            (folder.join(format!("{}.{frame:04}.png", self.plan.name)), key)
        };
        let outputs: Vec<_> = frames.iter().map(named).collect();
        let is_fresh = |path: &Path, key: Key| self.store.fresh::<()>(path, key).is_some();
        let is_stale = |(png, key): &(PathBuf, Key)| {
            !is_fresh(png, *key) || look.exr && !is_fresh(&png.with_extension("exr"), *key)
        };
        let stale: Vec<_> = frames.iter().zip(&outputs).filter(|(_, output)| is_stale(output)).collect();
        let (Some(&(first, _)), Some(&(last, _))) = (stale.first(), stale.last()) else { return Ok(outputs) };

        let (crowd, set) = (Crowd::open(&cache.path, Some(FrameRange { first, last }))?, self.set(diagnostics)?);
        let figures = CrowdFigures::new(&crowd);
        let renderer = Renderer::new(set.as_ref(), &figures)?;
        self.watching.begin("Rendering", stale.len() as u64);
        for (frame, (png, key)) in stale {
            let picture = renderer.frame(&look.camera, &look.daylight(frame.into()), frame.into(), rate, &settings)?;
            picture.write_png(png)?;
            self.store.stamp(png, *key, &())?;
            if look.exr {
                picture.write_exr(&png.with_extension("exr"))?;
                self.store.stamp(&png.with_extension("exr"), *key, &())?;
            }
            self.watching.advance(1);
        }
        Ok(outputs)
    }

    pub(crate) fn movie(&self, frames: &[(PathBuf, Key)], path: &Path) -> Result<()> {
        let key = frames.iter().fold(Key::new("movie"), |all, (_, key)| all.with_shown(key));
        if self.store.fresh::<()>(path, key).is_some() {
            return Ok(());
        }
        self.watching.begin("Encoding the movie", 1);
        write_movie(&frames.iter().map(|(png, _)| png).collect::<Vec<_>>(), self.plan.direction.rate, path)?;
        self.watching.advance(1);
        self.store.stamp(path, key, &())
    }
}
