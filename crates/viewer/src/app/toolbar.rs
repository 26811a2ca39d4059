//! The bars along the top and the bottom of the window.

use std::sync::Arc;

use eframe::egui::{Align, Button, Label, Layout, ProgressBar, Ui};

use super::App;
use super::keys::TOOLS;
use crate::jobs::Told;
use crate::locked;
use crate::stage::Stage;

fn progress(ui: &mut Ui, Told { task, steps: [done, all], .. }: &Told) {
    let text = if *all > 1 { format!("{task}: {done} of {all}") } else { task.clone() };
    ui.add(ProgressBar::new(*done as f32 / (*all).max(1) as f32).desired_width(260.0).text(text));
}

impl App {
    pub(super) fn toolbar(&mut self, ui: &mut Ui, stage: &Arc<Stage>) {
        if self.shooting.operator.is_recording() {
            ui.disable();
        }
        ui.horizontal_wrapped(|ui| {
            ui.set_row_height(26.0);
            for (tool, name, key, how) in TOOLS {
                if ui
                    .selectable_label(self.hand.tool == tool, name)
                    .on_hover_text(format!("{how} ({})", key.name()))
                    .clicked()
                {
                    self.take_tool(tool);
                }
            }
            ui.separator();
            for (name, is_back) in [("Undo", true), ("Redo", false)] {
                if ui
                    .add_enabled(self.document.as_ref().is_some_and(|own| own.can_step(is_back)), Button::new(name))
                    .clicked()
                {
                    self.undo(is_back);
                }
            }
            ui.separator();
            for (name, is_free) in [("Shot camera", false), ("Free camera", true)] {
                let is_on = self.orbit.is_some() == is_free;
                if ui.selectable_label(is_on, name).on_hover_text("C switches").clicked() && !is_on {
                    self.switch_camera(stage);
                }
            }
            if ui.button("Frame").on_hover_text("Fill the picture with the selected, or with everyone (F)").clicked() {
                self.frame_selection(stage);
            }
            let key = ui.add_enabled(self.orbit.is_some(), Button::new("Key camera"));
            if key.on_hover_text("Key the shot's camera to this view at this frame").clicked() {
                self.key_camera(stage);
            }
            ui.separator();
            if ui.button("Path-trace").on_hover_text("Render this frame as the shot says (T)").clicked() {
                self.trace(stage);
            }
            ui.toggle_value(&mut self.shows_keys, "Keys");
        });
    }

    pub(super) fn status_bar(&self, ui: &mut Ui) {
        ui.horizontal(|ui| {
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                let ([seen, exact], milliseconds) = (self.drawn(), 1e3 * self.last_frame.1.as_secs_f32());
                let how = format!("Those in the picture or casting shadows into it, on {}", self.kit.gpu.name());
                ui.weak(format!("{seen} agents, {exact} exact, CPU {milliseconds:.1} ms")).on_hover_text(how);
                if let Some(text) = self.viewport.shortfall() {
                    ui.label(text);
                }
                ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                    let jobs = self.jobs.iter().map(|job| locked(&job.ticker.0).clone());
                    self.reloader.progress().into_iter().chain(jobs).for_each(|told| progress(ui, &told));
                    ui.add(Label::new(self.notice.as_deref().unwrap_or_default()).truncate());
                });
            });
        });
    }

    /// All that there is until a run has been good.
    pub(super) fn opening(&mut self, ui: &mut Ui) {
        let room = ui.max_rect();
        if let Some(told) = self.reloader.progress() {
            ui.vertical_centered(|ui| {
                ui.add_space(0.4 * room.height());
                ui.heading(self.request.shot.display().to_string());
                progress(ui, &told);
                ui.weak("A cast is prepared only once, and a crowd is simulated only when it has changed");
            });
        }
        self.banner(ui, room);
    }
}
