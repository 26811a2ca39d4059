//! The panel on the left: overlays, faults, regions and warnings.

use eframe::egui::{Button, CollapsingHeader, Color32, DragValue, Label, RichText, ScrollArea, Ui};
use walla_geom::Shape;

use super::{App, free_name};
use crate::document::Gesture;
use crate::stage::Stage;
use crate::{Overlay, Request};

/// Square metres.
fn area(shape: &Shape) -> f32 {
    let corners = shape.corners();
    0.5 * corners.windows(2).map(|pair| (pair[0] - corners[0]).perp_dot(pair[1] - corners[0])).sum::<f32>().abs()
}

impl App {
    pub(super) fn sidebar(&mut self, ui: &mut Ui, stage: &Stage) {
        if self.shooting.operator.is_recording() {
            ui.disable();
        }
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            ui.add_space(4.0);
            if !self.performers.is_empty() {
                self.streams_panel(ui, stage);
            }
            ui.strong("Show");
            for ((overlay, name, what), key) in Overlay::ALL.into_iter().zip(1..) {
                let mut is_on = self.request.overlays.contains(&overlay);
                if ui.checkbox(&mut is_on, name).on_hover_text(format!("{what} ({key})")).changed() {
                    self.toggle(overlay);
                }
            }
            let Request { hides_effects, hides_copies, .. } = &mut self.request;
            for (is_hidden, name, what) in [
                (hides_effects, "Effects", "Particles, snow, rain, trodden ground, water and grass (9)"),
                (hides_copies, "Copies", "What is scattered (0)"),
            ] {
                *is_hidden ^= ui.checkbox(&mut !*is_hidden, name).on_hover_text(what).changed();
            }
            ui.separator();
            ui.horizontal(|ui| {
                let label =
                    ui.label("Detail").on_hover_text("How far a level of detail may stray. Renders use 0.25 px");
                ui.add(DragValue::new(&mut self.viewport.detail).range(0.0..=16.0).speed(0.02).suffix(" px"))
                    .labelled_by(label.id);
            });
            ui.checkbox(&mut self.viewport.is_exact, "Exact poses")
                .on_hover_text("Pose even the smallest agents, which is slower");
            if let Some(faults) = stage.guides.faults.get().filter(|_| self.request.overlays.contains(&Overlay::Faults))
            {
                CollapsingHeader::new(format!("{} faults", faults.len()))
                    .id_salt("faults")
                    .default_open(true)
                    .show_unindented(ui, |ui| {
                        for found in faults {
                            let button =
                                Button::new(RichText::new(&found.text).small()).frame_when_inactive(false).truncate();
                            if ui
                                .add(button)
                                .on_hover_text(format!("{} at frame {}", found.text, found.fault.frame))
                                .clicked()
                            {
                                self.transport.go_to(found.fault.frame);
                                self.select(found.fault.agents());
                                self.frame_selection(stage);
                            }
                        }
                    });
            }
            if !stage.scene.plan.regions.is_empty() {
                CollapsingHeader::new("Named regions")
                    .default_open(true)
                    .show_unindented(ui, |ui| self.regions(ui, stage));
            }
            if !self.warnings.is_empty() {
                let title = RichText::new(format!("Warnings: {}", self.warnings.len())).color(Color32::YELLOW);
                CollapsingHeader::new(title).id_salt("warnings").show_unindented(ui, |ui| {
                    for warning in &self.warnings {
                        let cause = warning.lines().next().unwrap_or_default().trim_start_matches("warning: ");
                        ui.label(RichText::new(cause).small()).on_hover_text(RichText::new(warning).monospace());
                    }
                });
            }
        });
    }

    /// Each can be given a new group, of the cast of the selected or of the first group.
    fn regions(&mut self, ui: &mut Ui, stage: &Stage) {
        let (plan, crowd) = (&stage.scene.plan, &stage.scene.crowd);
        ui.add(DragValue::new(&mut self.amounts.1).range(1..=100_000).prefix("Fill with "))
            .on_hover_text("At most one for each square metre");
        for region in &plan.regions {
            ui.horizontal(|ui| {
                let is_curve = matches!(region.shape, Shape::Strip(..));
                let does = if is_curve { "Add a group that walks along it" } else { "Add a group that strolls in it" };
                if ui.small_button("Fill").on_hover_text(does).clicked() {
                    let unread = self.document.as_ref().map(|document| document.names("group")).unwrap_or_default();
                    let name = free_name("extras", |name| {
                        crowd.roster().groups.iter().map(|own| &own.name).chain(&unread).any(|own| own == name)
                    });
                    let own = crowd.roster().agents.get(self.selection.first().map_or(0, |agent| agent.index()));
                    let cast = own
                        .map(|own| crowd.casts()[usize::from(own.cast)].0.clone())
                        .or(plan.casts.first().map(|own| own.name.clone()));
                    let count = self.amounts.1.min(area(&region.shape) as u32).max(1);
                    let (region, cast) = (region.name.clone(), cast.unwrap_or_default());
                    self.write(&Gesture::Group { name, region, cast, count, is_curve });
                }
                ui.add(Label::new(&region.name).truncate());
            });
        }
    }
}
