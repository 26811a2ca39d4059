//! Where markers are worn: the built-in sets, and a user's file in the same form.

use std::collections::BTreeMap;
use std::path::Path;

use glam::Vec3;
use serde::Deserialize;
use toml::Spanned;
use walla_base::{Diagnostic, Place, Result, did_you_mean, files};

use crate::body::PARTS;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    markers: BTreeMap<String, Spanned<Entry>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    joint: Option<String>,
    at: Option<[f32; 3]>,
    #[serde(default)]
    loose: bool,
    #[serde(default)]
    also: Vec<String>,
    like: Option<String>,
    prop: Option<String>,
}

/// Where a marker is worn.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Worn {
    /// Among [`PARTS`].
    pub joint: usize,
    /// From that, on the standard body.
    pub offset: Vec3,
    /// Whether it may be anywhere near there, and is on no landmark.
    pub is_loose: bool,
}

/// By name, in small letters and digits alone.
#[derive(Default)]
pub(crate) struct MarkerSet {
    worn: BTreeMap<String, Worn>,
    props: BTreeMap<String, String>,
}

fn key(name: &str) -> String {
    name.chars().filter(|own| own.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

impl MarkerSet {
    /// The built-in sets, with a user's over them.
    pub fn new(own: Option<&Path>) -> Result<Self> {
        let mut set = Self::default();
        set.add(Path::new("markers.toml"), include_str!("markers.toml"))?;
        own.map_or(Ok(()), |path| set.add(path, &files::read_text(path)?)).map(|()| set)
    }

    fn add(&mut self, path: &Path, text: &str) -> Result<()> {
        let misread = |error: toml::de::Error| {
            Diagnostic::error(error.message()).at(Place::in_text(path, text, error.span().unwrap_or_default()))
        };
        for (name, entry) in toml::from_str::<File>(text).map_err(misread)?.markers {
            let (place, entry) = (Place::in_text(path, text, entry.span()), entry.into_inner());
            for side in 0..=usize::from(name.contains('*')) {
                let sided = |own: &str| key(&own.replace('*', ["L", "R"][side]));
                let worn = match &entry {
                    Entry { prop: Some(prop), joint: None, like: None, .. } => {
                        self.worn.remove(&sided(&name));
                        self.props.insert(sided(&name), prop.clone());
                        continue;
                    }
                    Entry { like: Some(like), joint: None, prop: None, .. } => {
                        let unknown = || Diagnostic::error(format!("no marker that Walla knows is called {like:?}"));
                        self.worn.get(&sided(like)).copied().ok_or_else(unknown)
                    }
                    Entry { joint: Some(joint), like: None, prop: None, .. } => entry.on(joint, side),
                    _ => Err(Diagnostic::error("a marker has one of `joint`, `like` and `prop`")),
                };
                let worn = worn.map_err(|error| error.at(place.clone()))?;
                self.worn.extend(entry.also.iter().chain([&name]).map(|name| (sided(name), worn)));
            }
        }
        Ok(())
    }

    pub fn place(&self, name: &str) -> Option<Worn> {
        self.worn.get(&key(name)).copied()
    }

    pub fn prop_of(&self, name: &str) -> Option<&str> {
        self.props.get(&key(name)).map(String::as_str)
    }

    pub fn knows(&self, name: &str) -> bool {
        self.place(name).is_some() || self.prop_of(name).is_some()
    }
}

impl Entry {
    fn on(&self, joint: &str, side: usize) -> std::result::Result<Worn, Diagnostic> {
        let (name, names) =
            (joint.replace('*', ["Left", "Right"][side]), || PARTS.iter().map(|part| part.name.as_str()));
        let unknown = || {
            let all = || format!("the joints are {}", names().collect::<Vec<_>>().join(", "));
            Diagnostic::error(format!("no joint is called {name:?}"))
                .hint(did_you_mean(&name, names()).unwrap_or_else(all))
        };
        let joint = names().position(|own| own.eq_ignore_ascii_case(&name)).ok_or_else(unknown)?;
        let at = self.at.map(|own| Vec3::from(own) * Vec3::new([1.0, -1.0][side], 1.0, 1.0) - PARTS[joint].at);
        if at.is_some_and(|own| !(0.0..0.7).contains(&own.length())) {
            return Err(Diagnostic::error(format!("this place is nowhere near {name}"))
                .hint("`at` is in metres, from the floor between the feet"));
        }
        Ok(Worn { joint, offset: at.unwrap_or(0.5 * PARTS[joint].bone), is_loose: self.loose || at.is_none() })
    }
}
