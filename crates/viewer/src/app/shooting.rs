//! Operating the camera: the wheels' panel, the viewfinder, recording, and the takes.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use eframe::egui::{
    Align2, Button, Color32, Painter as Brush, PointerButton, Response, RichText, ScrollArea, Slider, Stroke,
    StrokeKind, Ui, vec2,
};
use glam::Vec4;
use walla_base::Diagnostic;
use walla_formats::CameraTake;
use walla_scene::Aim;

use super::viewport::{caption, vector};
use super::{App, Tool};
use crate::document::Gesture;
use crate::stage::Stage;
use crate::wheels::{AXES, Devices, Operator, Shelf, Signal};

/// Points that the mouse goes for one turn of a wheel.
const MOUSE_TURN: f32 = 300.0;
/// While nothing is recorded, a longer gap between pictures is the window asleep. Seconds.
const LONGEST_GAP: f32 = 1.0;
const RECORDING: Color32 = Color32::from_rgb(255, 60, 60);

#[derive(Default)]
pub struct Shooting {
    pub operator: Operator,
    pub devices: Devices,
    pub takes: BTreeMap<u32, PathBuf>,
}

impl Shooting {
    pub fn list_takes(&mut self, stage: &Stage) {
        self.takes = Shelf::of(&stage.scene).list();
        self.operator.seed = self.takes.last_key_value().map_or(0, |last| u64::from(*last.0));
    }
}

impl App {
    /// Rolls from a second before the shot, so that the head can be moving as that begins.
    pub(super) fn record(&mut self, stage: &Stage) {
        let operator = &self.shooting.operator;
        if operator.under.is_some() && !operator.live.contains(&true) {
            return self.notice = Ok("Tick an axis to do again over this take, or choose Live".into());
        }
        self.take_tool(Tool::Operate);
        self.shooting.operator.record();
        self.transport.play_from(stage.frames().first - stage.rate().nominal() as i32);
    }

    pub(super) fn cut(&mut self, stage: &Stage) {
        self.transport.go_to(self.transport.whole());
        let added = self.shooting.operator.cut(&stage.scene).map(|take| Shelf::of(&stage.scene).add(&take)).transpose();
        self.shooting.list_takes(stage);
        let kept = |number: u32| {
            format!("Take {number} is in {}", self.shooting.takes.get(&number).cloned().unwrap_or_default().display())
        };
        self.tell(added.map(|number| number.map_or("That was cut before the shot began".into(), kept)));
    }

    /// Moves the playhead and the head on together.
    pub(super) fn operate(&mut self, ui: &Ui, stage: &Stage, response: &Response, seconds: f32) {
        let is_recording = self.shooting.operator.is_recording();
        let frames = self.transport.advance(f64::from(seconds) * stage.rate().fps(), is_recording);
        let seconds = if is_recording { seconds } else { seconds.min(LONGEST_GAP) };
        let (is_rolling, scroll) = ui.input(|input| (input.modifiers.shift, input.smooth_scroll_delta.y));
        let drag =
            if response.dragged_by(PointerButton::Primary) { -vector(response.drag_delta()) } else { glam::Vec2::ZERO };
        let mut turns = if is_rolling {
            Vec4::Z * drag.x
        } else {
            drag.extend(0.0).extend(if response.hovered() { scroll } else { 0.0 })
        } / MOUSE_TURN;
        let mut wants_to_record = is_recording;
        for signal in self.shooting.devices.poll(seconds) {
            match signal {
                Signal::Turns(more) => turns += more,
                Signal::Pose(pose) => self.shooting.operator.track(pose),
                Signal::Centre if !is_recording => self.shooting.operator.centre(),
                Signal::Record | Signal::Stop => wants_to_record = signal == Signal::Record,
                Signal::RecordOrStop if self.hand.tool == Tool::Operate => wants_to_record ^= true,
                Signal::Centre | Signal::RecordOrStop => {}
            }
        }
        if self.hand.tool == Tool::Operate {
            self.shooting.operator.advance(&stage.scene, (turns, seconds), frames);
        }
        match (is_recording, wants_to_record) {
            (true, _) if !wants_to_record || self.transport.pace().is_none() => self.cut(stage),
            (false, true) => self.record(stage),
            _ => {}
        }
    }

    pub(super) fn key_camera(&mut self, stage: &Stage) {
        let (Some(orbit), travel) = (self.orbit, &stage.scene.travel) else { return };
        if travel.mount.is_some() || travel.crane.is_some() || matches!(travel.aim, Aim::Turned(_)) {
            let error = Diagnostic::error("this camera has a file, a crane or a mount, so it is keyed in an editor");
            return self.tell(Err(error.into()));
        }
        self.write(&Gesture::Key(self.transport.whole(), [orbit.view().position.as_vec3(), orbit.pivot]));
    }

    pub(super) fn viewfinder(&self, brush: &Brush, stage: &Stage) {
        let Some(drawn) = self.viewport.drawn.as_ref().filter(|_| self.hand.tool == Tool::Operate) else { return };
        let (rect, operator, faint) =
            (self.viewport.rect, &self.shooting.operator, Stroke::new(1.0, Color32::from_white_alpha(130)));
        brush.rect_stroke(rect.scale_from_center(0.9), 0.0, faint, StrokeKind::Middle);
        [vec2(12.0, 0.0), vec2(0.0, 12.0)]
            .into_iter()
            .for_each(|arm| _ = brush.line_segment([rect.center() - arm, rect.center() + arm], faint));
        let (own, lens) = (operator.operation(&stage.scene, drawn.frame), drawn.eye.view.optics.focal_length);
        let text = format!("pan {:.1}°   tilt {:.1}°   roll {:.1}°   {lens:.0} mm", own.pan, own.tilt, own.roll);
        caption(brush, (rect.center_bottom() - vec2(0.0, 6.0), Align2::CENTER_BOTTOM), &text, Color32::WHITE);
        if operator.is_recording() {
            let to_go = f64::from(stage.frames().first) - drawn.frame;
            let text = if to_go > 0.0 {
                format!("Stand by: {to_go:.0}")
            } else {
                format!("Recording take {}", operator.seed + 1)
            };
            brush.rect_stroke(
                rect,
                0.0,
                Stroke::new(3.0, if to_go > 0.0 { Color32::YELLOW } else { RECORDING }),
                StrokeKind::Inside,
            );
            caption(brush, (rect.center_top() + vec2(0.0, 8.0), Align2::CENTER_TOP), &text, Color32::WHITE);
        }
    }

    pub(super) fn wheels_panel(&mut self, ui: &mut Ui, stage: &Arc<Stage>) {
        let is_recording = self.shooting.operator.is_recording();
        ui.add_space(4.0);
        ui.heading("Wheels");
        let record = Button::new(RichText::new(if is_recording { "Cut" } else { "Record" }).color(Color32::WHITE))
            .fill(RECORDING.gamma_multiply(0.6));
        match ui.add_sized([ui.available_width(), 28.0], record).on_hover_text("Enter").clicked() {
            true if is_recording => self.cut(stage),
            true => self.record(stage),
            false if is_recording => ui.disable(),
            false => {}
        }
        let Shooting { operator, devices, .. } = &mut self.shooting;
        let gearing = &mut operator.gearing;
        ui.add(Slider::new(&mut gearing.ratio, 0.1..=360.0).logarithmic(true).suffix("°").text("Ratio"))
            .on_hover_text("For one turn of a wheel");
        ui.add(Slider::new(&mut gearing.inertia, 0.0..=2.0).suffix(" s").text("Inertia"));
        ui.add(Slider::new(&mut gearing.damping, 0.1..=3.0).text("Damping"));
        ui.add(Slider::new(&mut gearing.sway, 0.0..=5.0).text("Sway"))
            .on_hover_text("Handheld: 1 is a steady shoulder");
        if ui.button("Centre").on_hover_text("Back to the keyed aim").clicked() {
            operator.centre();
        }
        ui.weak(devices.gamepad().unwrap_or("No gamepad".into()));
        let osc = devices.osc.as_ref().and_then(|osc| osc.address());
        let tracked = if operator.is_tracking() { ", with a tracked pose" } else { "" };
        ui.weak(osc.map_or("No OSC: start with --osc PORT".into(), |address| format!("OSC on {address}{tracked}")));
        ui.separator();
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| self.takes(ui, stage));
    }

    fn takes(&mut self, ui: &mut Ui, stage: &Arc<Stage>) {
        let under = self.shooting.operator.under.as_ref().map(|own| own.0);
        if ui.radio(under.is_none(), "Live").clicked() {
            self.shooting.operator.under = None;
        }
        for (number, path) in self.shooting.takes.clone() {
            if ui.radio(under == Some(number), format!("Take {number}")).clicked() {
                let read = CameraTake::read(&path);
                (self.shooting.operator.under, self.shooting.operator.live) =
                    (read.clone().ok().map(|take| (number, take)), [false; 5]);
                self.tell(read.map(|_| "Space plays it. Tick an axis to do that again over it".into()));
            }
            if under == Some(number) {
                ui.indent(number, |ui| self.take(ui, stage, path));
            }
        }
        ui.separator();
        ui.horizontal(|ui| {
            let dailies = ui.add_enabled(!self.shooting.takes.is_empty(), Button::new("Dailies"));
            if dailies.on_hover_text("A movie of each take with its timecode, and an OTIO timeline").clicked() {
                self.make_dailies(stage);
            }
            if stage.scene.plan.look.take.is_some() && ui.button("Use no take").clicked() {
                self.write(&Gesture::Take(None));
            }
        });
    }

    fn take(&mut self, ui: &mut Ui, stage: &Stage, path: PathBuf) {
        let Operator { under, live, .. } = &mut self.shooting.operator;
        under.iter().filter(|own| !own.1.note.is_empty()).for_each(|own| _ = ui.weak(&own.1.note));
        ui.horizontal_wrapped(|ui| {
            ui.label("Redo");
            AXES.iter().zip(live).for_each(|(axis, is_live)| _ = ui.toggle_value(is_live, *axis));
        });
        ui.horizontal(|ui| {
            if ui.button("Use").on_hover_text("Make it the shot's camera").clicked() {
                self.write(&Gesture::Take(Some(super::tasks::from_shot(stage, &path))));
            }
            if ui.button("Export").on_hover_text("As USD and glTF, beside it").clicked() {
                self.export_take(path);
            }
        });
    }
}
