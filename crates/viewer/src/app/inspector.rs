//! The panel on the right: who is selected, why they do what they do, and what can be done to them.

use std::sync::Arc;

use eframe::egui::{Button, CollapsingHeader, ComboBox, DragValue, Grid, Label, RichText, ScrollArea, Ui};
use serde_json::Value;
use walla_crowd::AgentId;

use super::App;
use crate::document::Note;
use crate::stage::Stage;

fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

fn section(ui: &mut Ui, title: &str, contents: impl FnOnce(&mut Ui)) {
    CollapsingHeader::new(RichText::new(title).strong()).default_open(true).show_unindented(ui, contents);
}

impl App {
    pub(super) fn inspector(&mut self, ui: &mut Ui, stage: &Arc<Stage>) {
        let roster = stage.scene.crowd.roster();
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            ui.add_space(4.0);
            let Some((&agent, story)) = self.selection.first().zip(self.story.clone()) else {
                return self.groups(ui, stage);
            };
            let others = if self.selection.len() > 1 {
                format!(" and {} more", self.selection.len() - 1)
            } else {
                String::new()
            };
            ui.heading(format!("{}{others}", roster.name(agent)));
            ui.weak(format!("cast {}, {} m tall", plain(&story["cast"]), story["height"]));
            for (name, value) in story["attributes"].as_object().into_iter().flatten() {
                ui.label(format!("{name} = {}", plain(value)));
            }
            self.verbs(ui, stage, agent);
            section(ui, "Cues", |ui| self.events(ui, &story["simulated"], "event"));
            if story["edits"].as_array().is_some_and(|all| !all.is_empty()) {
                section(ui, "Edits", |ui| {
                    for edit in story["edits"].as_array().into_iter().flatten() {
                        let verbs: Vec<_> = edit["does"].as_array().into_iter().flatten().map(plain).collect();
                        ui.label(format!("{} at {}", verbs.join(", "), self.shortened(&plain(&edit["edit"]))));
                    }
                });
            }
            section(ui, "Look", |ui| self.look(ui, stage, agent));
            CollapsingHeader::new(RichText::new("Clips").strong())
                .show_unindented(ui, |ui| self.events(ui, &story["performance"], "does"));
        });
    }

    /// With nobody selected.
    fn groups(&mut self, ui: &mut Ui, stage: &Stage) {
        ui.heading(&stage.scene.plan.name);
        ui.weak("Click an agent, or a group here");
        for group in &stage.scene.crowd.roster().groups {
            if ui
                .add(
                    Button::new(&group.name)
                        .right_text(group.agents.len().to_string())
                        .frame_when_inactive(false)
                        .min_size([ui.available_width(), 0.0].into()),
                )
                .clicked()
            {
                self.select(
                    group.agents.clone().map(AgentId).filter(|&agent| stage.scene.crowd.is_ever_present(agent)),
                );
            }
        }
    }

    fn verbs(&mut self, ui: &mut Ui, stage: &Arc<Stage>, agent: AgentId) {
        ui.horizontal(|ui| {
            if ui.button("Delete").clicked() {
                self.note(stage, Note::Remove);
            }
            if ui.button("Delay").on_hover_text("Make all that they do so many frames later").clicked() {
                self.note(stage, Note::Delay(self.amounts.0));
            }
            ui.add(DragValue::new(&mut self.amounts.0).range(-1000..=1000).speed(0.2).suffix(" f"));
            let promote = ui.add_enabled(self.selection.len() == 1, Button::new("Promote"));
            if promote
                .on_hover_text("Write its keys to a file for an animator, and play that file in its place")
                .clicked()
            {
                self.promote(stage, agent);
            }
        });
    }

    /// Text without the shot's folder.
    fn shortened(&self, text: &str) -> String {
        let folder = self.request.shot.with_file_name("").display().to_string();
        if folder.is_empty() { text.to_owned() } else { text.replace(&folder, "") }
    }

    /// A click on a frame goes there.
    fn events(&mut self, ui: &mut Ui, all: &Value, key: &str) {
        for event in all.as_array().into_iter().flatten() {
            ui.horizontal_top(|ui| {
                let frame = event["frame"].as_f64().unwrap_or_default() as i32;
                if ui.add(Button::new(frame.to_string()).small().min_size([36.0, 0.0].into())).clicked() {
                    self.transport.go_to(frame);
                }
                ui.add(Label::new(self.shortened(&plain(&event[key]))).wrap());
            });
        }
    }

    /// Another choice recasts all the selected.
    fn look(&mut self, ui: &mut Ui, stage: &Stage, agent: AgentId) {
        let (crowd, look) = (&stage.scene.crowd, stage.scene.crowd.look_of(agent));
        let bodies: Vec<_> = crowd.cast(agent).members.iter().map(|member| member.body.name.clone()).collect();
        let slots = look
            .wardrobe
            .slots
            .iter()
            .zip(look.options())
            .map(|((slot, all), &own)| (&**slot, all, &all[usize::from(own)]));
        Grid::new("look").show(ui, |ui| {
            for (at, (slot, options, own)) in
                [("body", &bodies, &look.member.body.name)].into_iter().chain(slots).enumerate()
            {
                let label = ui.label(slot);
                let choice = ComboBox::from_id_salt(at).width(160.0).selected_text(own).truncate().show_ui(ui, |ui| {
                    for option in options {
                        if ui.selectable_label(option == own, option).clicked() {
                            self.note(stage, Note::Recast(slot.to_owned(), option.clone()));
                        }
                    }
                });
                choice.response.labelled_by(label.id);
                ui.end_row();
            }
        });
        let dials = look.wardrobe.dials.iter().zip(look.dials()).map(|(dial, value)| format!("{} {value:.2}", dial.0));
        ui.label(RichText::new(dials.collect::<Vec<_>>().join(", ")).small().weak());
    }
}
