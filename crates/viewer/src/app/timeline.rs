//! The transport's buttons and the ruler, with the sound, the faults and the strip of an agent's clips.

use eframe::egui::{
    Align2, Button, Color32, ComboBox, FontId, Painter as Brush, Rangef, Rect, RichText, Sense, Stroke, Ui, WidgetInfo,
    ecolor::Hsva, pos2, vec2,
};
use walla_base::FrameRange;
use walla_crowd::{AgentId, Crowd};

use super::App;
use crate::Overlay;
use crate::stage::Stage;

/// The heights of the ruler's numbers, its sound and its clips. Points.
const ROWS: [f32; 3] = [18.0, 22.0, 20.0];
/// Numbers are at least this far apart.
const NUMBER_ROOM: f32 = 56.0;

/// Frames across some room, in which each has a cell.
#[derive(Clone, Copy)]
struct Scale(FrameRange, Rangef);

impl Scale {
    fn x(self, frame: f64) -> f32 {
        self.1.min + self.1.span() * ((frame - f64::from(self.0.first)) / self.0.count() as f64) as f32
    }

    fn frame(self, x: f32) -> f64 {
        f64::from(self.0.first) + f64::from((x - self.1.min) / self.1.span()) * self.0.count() as f64
    }
}

/// Each clip from where it begins to blend in, with a slope for the blend.
fn clip_strip(brush: &Brush, (crowd, agent): (&Crowd, AgentId), scale: Scale, row: Rangef) {
    let (clock, motion, mut spans) =
        (&crowd.roster().clock, &crowd.cast(agent).motion, crowd.whole_recipe(agent).spans);
    spans.dedup_by(|next, kept| next.blend == 0 && (next.clip, next.mirrored) == (kept.clip, kept.mirrored));
    for (at, span) in spans.iter().enumerate() {
        let x = |beat| scale.x(clock.frame_of_beat(beat));
        let across = Rangef::new(
            if at == 0 { scale.1.min } else { x(span.start) },
            spans.get(at + 1).map_or(scale.1.max, |next| x(next.start)),
        );
        let (name, cell) = (&motion[span.clip].name, Rect::from_x_y_ranges(across.intersection(scale.1), row));
        if cell.is_positive() {
            brush.rect_filled(
                cell.shrink(0.5),
                2.0,
                Hsva::new((f32::from(span.clip.0) * 0.618).fract(), 0.65, 0.22, 1.0),
            );
            let own = brush.with_clip_rect(cell.shrink(1.0));
            own.line_segment(
                [pos2(x(span.start), row.max), pos2(x(span.start + span.blend), row.min)],
                Stroke::new(1.0, Color32::from_white_alpha(70)),
            );
            let text = format!("{name}{}", if span.mirrored { ", mirrored" } else { "" });
            own.text(
                cell.left_center() + vec2(4.0, 0.0),
                Align2::LEFT_CENTER,
                text,
                FontId::proportional(11.0),
                Color32::WHITE,
            );
        }
    }
}

impl App {
    pub(super) fn timeline(&mut self, ui: &mut Ui, stage: &Stage) {
        if self.shooting.operator.is_recording() {
            ui.disable();
        }
        ui.add_space(3.0);
        ui.horizontal(|ui| self.buttons(ui, stage));
        let (response, brush) =
            ui.allocate_painter(vec2(ui.available_width(), ROWS.iter().sum()), Sense::click_and_drag());
        let (rect, transport, visuals) = (response.rect, &mut self.transport, ui.visuals());
        response.widget_info(|| WidgetInfo::slider(true, transport.frame, "Timeline"));
        let scale = Scale(stage.frames(), rect.x_range());
        if let Some(at) = response.interact_pointer_pos() {
            transport.go_to(scale.frame(at.x).floor() as i32);
        }
        brush.rect_filled(rect, 2.0, visuals.extreme_bg_color);
        let played = scale.x(transport.range.first.into())..=scale.x(f64::from(transport.range.last) + 1.0);
        brush.rect_filled(Rect::from_x_y_ranges(played, rect.y_range()), 2.0, Color32::from_gray(42));

        let least = NUMBER_ROOM / rect.width() * scale.0.count() as f32;
        let step = (0..8)
            .flat_map(|power| [1, 2, 5].map(|own| own * 10i32.pow(power)))
            .find(|&step| step as f32 >= least)
            .unwrap_or(i32::MAX);
        for frame in ((scale.0.first - 1).div_euclid(step) + 1..=scale.0.last.div_euclid(step)).map(|at| at * step) {
            let x = scale.x(frame.into());
            brush.vline(x, rect.y_range(), Stroke::new(1.0, Color32::from_gray(66)));
            brush.text(
                pos2(x + 3.0, rect.top() + 2.0),
                Align2::LEFT_TOP,
                frame,
                FontId::proportional(11.0),
                visuals.text_color(),
            );
        }
        let middle = rect.top() + ROWS[0] + 0.5 * ROWS[1];
        for (track, x) in stage
            .sound
            .iter()
            .flat_map(|track| (rect.left() as u16..rect.right() as u16).map(move |x| (track, f32::from(x))))
        {
            let reach = 0.5 * ROWS[1] * track.peak(scale.frame(x)..scale.frame(x + 1.0)).sqrt();
            brush.vline(x + 0.5, middle - reach..=middle + reach, Stroke::new(1.0, Color32::from_rgb(90, 150, 120)));
        }
        for found in
            stage.guides.faults.get().filter(|_| self.request.overlays.contains(&Overlay::Faults)).into_iter().flatten()
        {
            brush.circle_filled(
                pos2(scale.x(f64::from(found.fault.frame) + 0.5), middle),
                3.0,
                Color32::from_rgb(255, 70, 70),
            );
        }
        if let Some(&agent) = self.selection.first() {
            clip_strip(&brush, (&stage.scene.crowd, agent), scale, Rangef::new(rect.bottom() - ROWS[2], rect.bottom()));
        }
        let [from, to] = [0.0, 1.0].map(|more| scale.x(transport.frame + more));
        brush.rect_filled(
            Rect::from_x_y_ranges(from..=to, rect.y_range()),
            0.0,
            Color32::from_rgba_unmultiplied(255, 170, 40, 70),
        );
        brush.vline(from, rect.y_range(), Stroke::new(2.0, Color32::from_rgb(255, 170, 40)));
        ui.add_space(2.0);
    }

    fn buttons(&mut self, ui: &mut Ui, stage: &Stage) {
        let (here, transport) = (self.transport.whole(), &mut self.transport);
        let play = Button::new(if transport.pace().is_some() { "Pause" } else { "Play" }).min_size(vec2(60.0, 0.0));
        if ui.add(play).clicked() {
            transport.play_or_pause();
        }
        for (name, to) in [("First", i32::MIN), ("Back", here - 1), ("Step", here + 1), ("Last", i32::MAX)] {
            if ui.button(name).clicked() {
                transport.go_to(to);
            }
        }
        ui.label(RichText::new(format!("{here:>5}  {}", stage.rate().timecode(here))).monospace().strong());
        ui.separator();
        ui.checkbox(&mut transport.loops, "Loop").on_hover_text("[ and ] set its ends");
        let label = ui.label("Speed");
        let speeds = ComboBox::from_id_salt("speed")
            .width(56.0)
            .selected_text(format!("{}×", transport.speed))
            .show_ui(ui, |ui| {
                [0.25, 0.5, 1.0, 2.0].map(|speed| ui.selectable_value(&mut transport.speed, speed, format!("{speed}×")))
            });
        speeds.response.labelled_by(label.id);
        if stage.sound.is_some() {
            ui.checkbox(&mut transport.is_muted, "Mute");
            self.speaker.fault().map(|fault| ui.weak("No sound device").on_hover_text(fault));
        }
    }
}
