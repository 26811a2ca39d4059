//! The shot's file as gestures change it. Each change is one splice into the text that is on disk at that moment, so
//! comments, layout and whatever an editor has saved meanwhile all stay.

mod gestures;
mod handles;
mod splice;
#[cfg(test)]
mod tests;
mod writing;

use std::path::PathBuf;

pub use gestures::{Drawing, Gesture, Note};
pub use handles::Handle;
use splice::Splice;
use walla_base::files::{self, AtomicFile};
use walla_base::{Diagnostic, Place, Result, Space};

/// A change is tried this often on a file that keeps being saved.
const TRIES: usize = 3;

pub struct Document {
    path: PathBuf,
    /// What takes back each gesture, and what makes again each that was taken back, with their names.
    undone_by: Vec<(Splice, &'static str)>,
    redone_by: Vec<(Splice, &'static str)>,
}

impl Document {
    pub fn new(path: PathBuf) -> Self {
        Self { path, undone_by: Vec::new(), redone_by: Vec::new() }
    }

    fn text(&self) -> Result<String> {
        String::from_utf8(files::read(&self.path)?).map_err(|_| {
            let error = Diagnostic::error("the viewer writes only to shots in UTF-8").at(Place::file(&self.path));
            error.hint("save it as that in an editor").into()
        })
    }

    /// Gives the splice that takes the change back.
    fn change(&self, splice: impl Fn(&str) -> Result<Splice>) -> Result<Splice> {
        // A link stays a link.
        let real = self.path.canonicalize().map_err(|error| Diagnostic::io("read", &self.path, &error))?;
        for _ in 0..TRIES {
            let old = self.text()?;
            let (new, back) = splice(&old).map_err(|error| error.or_at(&Place::file(&self.path)))?.applied(&old);
            if AtomicFile::holding(&real, new.as_bytes())?.commit_over(old.as_bytes())? {
                return Ok(back);
            }
        }
        Err(Diagnostic::error("another program keeps writing this file, so it is left alone")
            .at(Place::file(&self.path))
            .into())
    }

    /// Writes a gesture in the shot's units.
    pub fn make(&mut self, gesture: &Gesture, space: Space) -> Result<()> {
        self.undone_by.push((self.change(|text| gesture.splice(text, space))?, gesture.name()));
        self.redone_by.clear();
        Ok(())
    }

    /// Takes back the last gesture, or else makes again the last that was taken back, and gives its name. One whose
    /// text has been changed by hand is dropped, with an error.
    pub fn step(&mut self, is_back: bool) -> Result<Option<&'static str>> {
        let Some((splice, name)) = if is_back { &self.undone_by } else { &self.redone_by }.last().cloned() else {
            return Ok(None);
        };
        let lost =
            || Diagnostic::error(format!("the text of this {name} has been changed since, so it is left as it is"));
        let is_lost = splice.found_in(&self.text()?).is_none();
        let back = self.change(|text| splice.found_in(text).ok_or_else(|| lost().into()));
        let (from, to) = if is_back {
            (&mut self.undone_by, &mut self.redone_by)
        } else {
            (&mut self.redone_by, &mut self.undone_by)
        };
        from.pop_if(|_| is_lost || back.is_ok());
        to.push((back?, name));
        Ok(Some(name))
    }

    /// Whether there is a step that way.
    pub fn can_step(&self, is_back: bool) -> bool {
        !if is_back { &self.undone_by } else { &self.redone_by }.is_empty()
    }

    /// The names of its regions or its groups, which the last run may not have had.
    pub fn names(&self, kind: &str) -> Vec<String> {
        match self.text().ok().and_then(|text| text.parse::<toml::Table>().ok()?.remove(kind)) {
            Some(toml::Value::Table(all)) => all.into_iter().map(|own| own.0).collect(),
            Some(toml::Value::Array(all)) => {
                all.iter().filter_map(|own| Some(own.get("name")?.as_str()?.to_owned())).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The points that can be dragged.
    pub fn handles(&self, space: Space) -> Vec<Handle> {
        self.text().map(|text| handles::all(&text, space)).unwrap_or_default()
    }
}
