//! The stage that makes a shot's edits on its simulated crowd.

use std::collections::btree_map::{BTreeMap, Entry};
use std::path::Path;

use walla_base::{Diagnostic, Diagnostics, Place, Progress, Result, files};
use walla_crowd::{AgentId, Beat, Crowd};
use walla_edit::{Area, Edit, Editor, Selections, Stage};
use walla_scene::Ground;

use super::bill::Bill;
use super::caches::{IfStale, Simulated, changed_casts, writer};
use crate::Shot;
use crate::describe::line_of;
use crate::store::with_warnings;

/// A note on what an area selects lists no more IDs than this.
const LISTED: usize = 12;

/// For each edit, the agents that it touched.
pub(crate) type Touched = Vec<Vec<AgentId>>;

impl Shot<'_> {
    /// The cache as its edits leave it, and whom each touched.
    pub(super) fn with_edits(
        &self,
        bill: &Bill,
        if_stale: IfStale,
        diagnostics: &mut Diagnostics,
    ) -> Result<Option<(Simulated, Touched)>> {
        let simulated = match self.dressed(bill, if_stale, diagnostics)? {
            Some(simulated) if !self.plan.edits.is_empty() => simulated,
            unedited => return Ok(unedited.map(|cache| (cache, Vec::new()))),
        };
        let (path, known) = (self.edited_path(), self.selections()?);
        let takes = self.plan.edits.iter().flat_map(|edit| edit.animating.takes());
        let mut read = takes.flat_map(|take| walla_formats::dependencies(&take.path));
        let with_files =
            read.try_fold(simulated.content, |key, file| files::read(&file).map(|bytes| key.with(bytes)))?;
        // Edits can name props that are only seen.
        let with_files = self.with_scenery_props(with_files)?.with_shown(&self.plan.weather.gravity);
        let key_with = |selections: &Selections| {
            let used = self.plan.edits.iter().map(|edit| selections.get(&edit.selector.wording));
            with_files.with(&self.plan.edits_digest).with(&self.plan.looks_digest).with_shown(&used.collect::<Vec<_>>())
        };
        let mut selections = known.clone();
        let (touched, warnings) = match self.store.fresh(&path, key_with(&known)) {
            Some(made) => made,
            None if if_stale == IfStale::Stop => return Ok(None),
            None => {
                let made =
                    with_warnings(diagnostics, |own| self.edit(bill, [&simulated.path, &path], &mut selections, own))?;
                if selections != known {
                    let text = serde_json::to_string_pretty(&selections).unwrap_or_default();
                    files::write(&self.in_work("selections.json"), text.as_bytes())?;
                }
                self.store.stamp(&path, key_with(&selections), &made).map(|()| made)?
            }
        };
        diagnostics.extend::<Diagnostics>(warnings);
        let content = key_with(&selections);
        Ok(Some((Simulated { path, key: simulated.key.with_shown(&content), content, ..simulated }, touched)))
    }

    /// What this shot's areas have selected before.
    pub(crate) fn selections(&self) -> Result<Selections> {
        let path = self.in_work("selections.json");
        if !path.exists() {
            return Ok(self.packed_selections.clone());
        }
        serde_json::from_str(&files::read_text(&path)?).map_err(|error| {
            let error = Diagnostic::error(format!("cannot read these selections: {error}")).at(Place::file(&path));
            error.hint("mend the file, or delete it to select again").into()
        })
    }

    fn edit(
        &self,
        bill: &Bill,
        [from, to]: [&Path; 2],
        selections: &mut Selections,
        diagnostics: &mut Diagnostics,
    ) -> Result<Touched> {
        self.watching.begin("Editing", self.plan.edits.len() as u64);
        let (crowd, look) = (Crowd::open(from, None)?, &self.plan.look);
        let (set, props) = (self.set_again()?, self.props(&mut Diagnostics::default())?);
        let (ground, worlds) = (Ground::new(set.as_ref()), self.worlds(set.as_ref(), &props));
        let rules: Vec<_> = bill.casts.iter().map(|cast| cast.book.rules.clone()).collect();
        let mut takes = BTreeMap::new();
        for take in self.plan.edits.iter().flat_map(|edit| edit.animating.takes()) {
            if let Entry::Vacant(entry) = takes.entry(take.path.clone()) {
                entry.insert(walla_formats::read_character(&take.path, diagnostics)?);
            }
        }
        let is_framed = |edit: &Edit| edit.selector.areas.iter().any(|area| matches!(area, Area::Screen(_)));
        let camera =
            if self.plan.edits.iter().any(is_framed) { self.camera(Some(&crowd))? } else { look.travel.clone() };
        let stage = Stage {
            takes: &takes,
            worlds: &worlds,
            ground: &ground,
            props: &props,
            rules: &rules,
            calls: &bill.calls,
            camera: &camera,
            size: look.render.size,
        };
        let (mut editor, mut touched) = (Editor::new(&crowd, stage), Vec::new());
        let pins = self.pins()?;
        let release = |id: &str| pins.as_ref().and_then(|pins| pins.release(id));
        for (edit, wording) in self.plan.edits.iter().zip(&self.plan.edit_wordings) {
            // What was approved has this edit in it already, if its wording is there.
            let (is_made, mut frozen) = (crowd.roster().edits.contains(wording), Vec::new());
            let spares = |id: String| match release(&id) {
                _ if edit.duplicate.is_some() => {
                    is_made
                        && edit
                            .duplicate
                            .iter()
                            .any(|name| crowd.roster().groups.iter().any(|group| group.name == *name))
                }
                Some(Beat::MAX) if edit.verbs().iter().all(|verb| ["hold", "asset"].contains(verb)) => true,
                Some(Beat::MAX) if !is_made => {
                    frozen.push(id);
                    true
                }
                pinned => is_made && pinned.is_some(),
            };
            touched.push(editor.apply(edit, spares, selections, diagnostics));
            if let Some(first) = frozen.first() {
                let others = if frozen.len() > 1 { format!(" and {} more", frozen.len() - 1) } else { String::new() };
                let warning = Diagnostic::warning(format!("this edit leaves the frozen {first}{others} as approved"));
                diagnostics.push(warning.at(edit.place.clone()).hint("name them in the `except` of `freeze`"));
            }
            selections.get(&edit.selector.wording).into_iter().for_each(|ids| self.tell_selection(edit, ids));
            self.watching.advance(1);
        }
        diagnostics.stop_on_errors()?;
        editor.plant();
        editor.hand_props();
        let blocks =
            changed_casts(from, |index| editor.has_sculpted(index), |index, cast| editor.add_sculpts((index, cast)))?;
        let mut roster = editor.roster().clone();
        roster.edits.extend(self.plan.edit_wordings.iter().filter(|own| !crowd.roster().edits.contains(own)).cloned());
        writer(to, &roster, &blocks)?.finish(|agent| editor.recipe(AgentId(agent as u32)))?;
        Ok(touched)
    }

    fn tell_selection(&self, edit: &Edit, ids: &[String]) {
        let more = if ids.len() > LISTED { format!(" and {} more", ids.len() - LISTED) } else { String::new() };
        let (listed, kept) = (&ids[..ids.len().min(LISTED)], self.in_work("selections.json"));
        let place = line_of(&edit.place);
        self.watching.0.note(&format!("the edit at {place} is for {listed:?}{more}, as kept in {}", kept.display()));
    }
}
