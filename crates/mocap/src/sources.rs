//! The characters and takes that a cast is made from, whether it is of people or of animals.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;
use walla_anim::RawClip;
use walla_base::{Diagnostic, Diagnostics, Place, Result};
use walla_rig::Character;

use crate::take::Made;
use crate::{ClipFacts, ClipSettings, Load, Reading, RigSettings, Saddle, titles};

/// A character that is to be a body of the cast.
#[derive(Default)]
pub struct BodySource {
    /// As it was read.
    pub character: Character,
    /// What the user says about it.
    pub reading: Reading,
    /// What it carries.
    pub loads: Vec<Load>,
    /// Where it is ridden, if it is an animal.
    pub saddle: Saddle,
    /// What is asked of its face, muscles and twist joints.
    pub rigging: RigSettings,
    /// Its file.
    pub place: Place,
}

/// A raw clip that is to be a clip of the cast.
#[derive(Clone)]
pub struct TakeSource {
    /// What cues will call it.
    pub name: String,
    /// What holds it.
    pub character: Arc<Character>,
    /// Its index among that character's clips.
    pub clip: usize,
    /// What the user says about its file.
    pub reading: Reading,
    /// What the user says about it.
    pub settings: ClipSettings,
    /// Whether it plays only when a cue names it.
    pub is_action: bool,
    /// `FILE` or `FILE#CLIP`, with no folder.
    pub source: String,
    /// Its file.
    pub place: Place,
}

impl TakeSource {
    pub(crate) fn raw(&self) -> &RawClip {
        &self.character.clips[self.clip]
    }

    /// What is known of its clip before that is measured.
    pub(crate) fn facts(&self, made: &Made, is_animal: bool) -> ClipFacts {
        ClipFacts {
            name: self.name.clone(),
            source: self.source.clone(),
            is_action: self.is_action,
            mirror: self.settings.mirror.unwrap_or(true),
            tags: self.settings.tags.clone(),
            strikes: titles::strikes(&self.name, self.character.clips.iter().map(|raw| raw.name.as_str()), is_animal),
            frames: made.frames,
            on_the_spot: made.on_the_spot,
            ..ClipFacts::default()
        }
    }
}

/// Does something with each of some files' contents, and reports every one that goes wrong.
pub(crate) fn each_reported<S: Send, T: Send>(
    sources: Vec<S>,
    place: impl Fn(&S) -> Place + Sync,
    work: impl Fn(S, &mut Diagnostics) -> Result<T> + Sync,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<T>> {
    let done = sources.into_par_iter().map(|source| {
        let (mut own, place) = (Diagnostics::default(), place(&source));
        let result = work(source, &mut own);
        (own.keep(result), own.or_at(&place))
    });
    let (done, notes): (Vec<_>, Vec<_>) = done.unzip();
    diagnostics.extend(notes.into_iter().flatten());
    diagnostics.stop_on_errors()?;
    Ok(done.into_iter().flatten().collect())
}

/// The morphs that any take moves, if there are not too many takes.
pub(crate) fn morph_names(takes: &[TakeSource]) -> Result<Vec<String>> {
    if takes.len() >= usize::from(u16::MAX) {
        return Err(Diagnostic::error(format!("{} clips is over the limit of 65534 in a cast", takes.len())).into());
    }
    let mut names: Vec<_> = takes.iter().flat_map(|take| &take.raw().morphs).map(|m| m.morph.clone()).collect();
    // Each body works out its own correctives from its pose.
    names.retain(|name| !walla_rig::Correctives::is_one(name));
    names.sort();
    names.dedup();
    Ok(names)
}

/// A warning for a body of an unlikely height, unless the user has given its unit.
pub(crate) fn doubt_unit(body: &Character, reading: &Reading, height: f32, likely: Range<f32>) -> Option<Diagnostic> {
    (reading.metres_per_unit.is_none() && !likely.contains(&height)).then(|| {
        let hint = format!("give it its `units` in [cast.NAME.body.{:?}]; \"m\" says that it is meant", body.name);
        Diagnostic::warning(format!("this body is {height:.2} m tall")).hint(hint)
    })
}
