//! The picture in the middle of the window, and what is written over it.

use std::sync::Arc;

use eframe::egui::{
    Align2, Area, Color32, FontId, Frame, Id, Painter as Brush, PointerButton, Pos2, Rect, Response, RichText,
    ScrollArea, Sense, TextureHandle, TextureId, Ui, pos2, vec2,
};
use eframe::wgpu::FilterMode;
use glam::{Vec2, Vec3};
use walla_base::{Error, Interval, Result};
use walla_geom::Aabb;

use super::{App, Orbit, Tool};
use crate::Overlay;
use crate::draw::{Framing, Kit, Painter};
use crate::effects::Supply;
use crate::eye::Eye;
use crate::picking::on_plane;
use crate::plates::{AHEAD, Plate, Plates};
use crate::stage::Stage;

/// So many agents for each thread have poses of their own.
const EXACT_EACH: usize = 300;
/// No more labels of one overlay than this are written.
const MOST_LABELS: usize = 60;

pub struct Viewport {
    painter: Painter,
    texture: Option<TextureId>,
    /// What the texture shows.
    pub drawn: Option<Framing>,
    /// Where that is in the window.
    pub rect: Rect,
    pub plates: Plates,
    pub supply: Supply,
    /// A path-traced frame, which shows while its eye and its frame are the viewport's.
    pub still: Option<(TextureHandle, Eye, f64)>,
    pub detail: f32,
    pub is_exact: bool,
    /// Why the picture is not there, why its plate is not, and why its effects are not.
    faults: [Option<Error>; 3],
}

pub fn vector(own: impl Into<[f32; 2]>) -> Vec2 {
    own.into().into()
}

/// Text on a dark ground.
pub fn caption(brush: &Brush, (at, anchor): (Pos2, Align2), text: &str, color: Color32) {
    let text = brush.layout_no_wrap(text.to_owned(), FontId::proportional(13.0), color);
    let rect = anchor.anchor_size(at, text.size());
    brush.rect_filled(rect.expand2(vec2(4.0, 1.0)), 3.0, Color32::from_black_alpha(190));
    brush.galley(rect.min, text, color);
}

impl Viewport {
    pub fn new(kit: &Arc<Kit>) -> Self {
        let (texture, drawn, plates, still, is_exact, faults) = Default::default();
        Self {
            painter: Painter::new(kit),
            texture,
            drawn,
            rect: Rect::NOTHING,
            plates,
            supply: Supply::default(),
            still,
            detail: Framing::DETAIL,
            is_exact,
            faults,
        }
    }

    /// For when the stage is another.
    pub fn forget(&mut self) {
        (self.drawn, self.still) = (None, None);
        self.plates.forget();
        self.supply.forget();
    }

    /// How the picture falls short of the shot, if it does.
    pub fn shortfall(&self) -> Option<String> {
        let Framing { frame, effects, .. } = self.drawn.as_ref()?;
        let late = match effects {
            Some(own) if own.frame != frame.floor() as i32 => Some(format!("Effects are of frame {}", own.frame)),
            None if self.supply.is_busy() => Some("Making effects".into()),
            _ => None,
        };
        let capped = self.painter.is_capped.then(|| "The furthest sprites or copies are left out".to_owned());
        capped.into_iter().chain(late).reduce(|first, second| format!("{first}. {second}"))
    }

    /// A point of the window as one of the picture.
    pub fn within(&self, at: Pos2) -> Vec2 {
        vector(at - self.rect.min) / vector(self.rect.size())
    }

    /// Where a point of the world is in the window.
    pub fn place_of(&self, point: Vec3) -> Option<Pos2> {
        Some(self.rect.lerp_inside(self.drawn.as_ref()?.eye.project(point)?.to_array()))
    }

    fn plate(&mut self, stage: &Stage, frame: i32) -> Result<Option<Plate>> {
        let Some(plan) = &stage.scene.plan.look.plate else { return Ok(None) };
        let frames = (frame.max(stage.frames().first)..=stage.frames().last).take(AHEAD);
        self.plates.get(&stage.kit.gpu, &frames.map(|frame| plan.file(frame)).collect::<Vec<_>>())
    }

    /// Draws a picture, unless it is the last one again.
    fn show(&mut self, stage: &Stage, framing: Framing, window: &eframe::Frame) {
        if self.drawn.as_ref() == Some(&framing) {
            return;
        }
        (self.faults[0], self.drawn) = (self.painter.draw(stage, &framing).err(), Some(framing));
        if let Some(state) = window.wgpu_render_state() {
            let (mut renderer, picture) = (state.renderer.write(), &self.painter.picture());
            match self.texture {
                Some(id) => {
                    renderer.update_egui_texture_from_wgpu_texture(&state.device, picture, FilterMode::Linear, id)
                }
                None => {
                    self.texture = Some(renderer.register_native_texture(&state.device, picture, FilterMode::Linear))
                }
            }
        }
    }
}

impl App {
    /// The free camera, which takes over from the picture that is shown if it has to.
    fn freed(&mut self, stage: &Stage) -> &mut Orbit {
        if self.hand.tool == Tool::Operate {
            self.hand.take(Tool::Select);
        }
        let eye = self.viewport.drawn.as_ref().map_or_else(|| stage.eye(self.transport.frame), |drawn| drawn.eye);
        self.orbit.get_or_insert_with(|| Orbit::leaving(&eye, stage))
    }

    pub(super) fn switch_camera(&mut self, stage: &Stage) {
        if self.orbit.take().is_none() {
            self.freed(stage);
        }
    }

    /// Fills the picture with the selected, or with everyone.
    pub(super) fn frame_selection(&mut self, stage: &Stage) {
        let (crowd, now) = (&stage.scene.crowd, Interval::at(stage.rate().time(self.transport.frame)));
        let agents = if self.selection.is_empty() { crowd.agents().collect() } else { self.selection.to_vec() };
        let bounds = agents.into_iter().fold(Aabb::EMPTY, |all, agent| all.union(crowd.bounds(agent, now)));
        if !bounds.is_empty() {
            self.freed(stage).frame(bounds);
        }
    }

    /// Says whether the pointer is moving the camera.
    fn navigate(&mut self, ui: &Ui, stage: &Stage, response: &Response) -> bool {
        let (keys, scroll) =
            ui.input(|input| (input.modifiers, input.smooth_scroll_delta.y / 300.0 + input.zoom_delta().log2()));
        let is_held =
            response.dragged_by(PointerButton::Secondary) || keys.alt && response.dragged_by(PointerButton::Primary);
        let (by, width) = (vector(response.drag_delta()), self.viewport.rect.width());
        if response.dragged_by(PointerButton::Middle) || is_held && keys.shift {
            self.freed(stage).track(by / width);
        } else if is_held {
            self.freed(stage).tumble(by);
        }
        if let Some((at, eye)) =
            response.hover_pos().filter(|_| scroll != 0.0).zip(self.viewport.drawn.as_ref().map(|own| own.eye))
        {
            let at = self.viewport.within(at);
            let orbit = self.freed(stage);
            orbit.dolly(scroll, stage.ground_at(&eye, at).or(on_plane(&eye, at, orbit.pivot.y)).unwrap_or(orbit.pivot));
        }
        keys.alt
    }

    pub(super) fn viewport(&mut self, ui: &mut Ui, (stage, window): (&Arc<Stage>, &eframe::Frame), seconds: f32) {
        let (room, [across, down]) = (ui.max_rect(), stage.scene.plan.look.render.size.map(|side| side as f32));
        let response = ui.allocate_rect(room, Sense::click_and_drag());
        if self.hand.tool != Tool::Operate && !self.navigate(ui, stage, &response) {
            self.gesture(ui, stage, &response);
        }
        self.operate(ui, stage, &response, seconds);

        let fitted =
            Rect::from_center_size(room.center(), vec2(across, down) * (room.size() / vec2(across, down)).min_elem());
        let rect = if self.orbit.is_some() { room } else { fitted };
        let (scale, whole) = (ui.pixels_per_point(), self.transport.whole());
        let plate = if self.orbit.is_some() { Ok(None) } else { self.viewport.plate(stage, whole) };
        // A plate has nothing between its frames.
        let frame = if matches!(plate, Ok(Some(_))) {
            whole.into()
        } else {
            self.transport.frame.min(stage.frames().last.into())
        };
        let view = match (&self.orbit, self.hand.tool) {
            (Some(orbit), _) => orbit.view(),
            (None, Tool::Operate) => self.shooting.operator.view(&stage.scene, frame),
            (None, _) => stage.eye(frame).view,
        };
        let eye = Eye {
            view,
            size: [rect.width(), rect.height()].map(|side| (side * scale).round().clamp(1.0, 8192.0) as u32),
        };
        let effects = if self.request.hides_effects {
            self.viewport.supply = Supply::default();
            Ok(None)
        } else {
            self.viewport.supply.latest(stage, stage.glance(&eye, frame))
        };
        let framing = Framing {
            eye,
            frame,
            detail: self.viewport.detail,
            exact: if self.viewport.is_exact {
                usize::MAX
            } else {
                EXACT_EACH * self.kit.threads.current_num_threads()
            },
            overlays: self.request.overlays.iter().copied().chain(self.hand.overlays()).collect(),
            selection: if self.hand.tool == Tool::Operate { Arc::default() } else { self.selection.clone() },
            nudge: self.nudge.clone(),
            live: self.live(),
            plate: plate.clone().ok().flatten(),
            effects: effects.clone().ok().flatten(),
            has_copies: !self.request.hides_copies,
            line_scale: scale,
        };
        self.viewport.rect = rect;
        (self.viewport.faults[1], self.viewport.faults[2]) = (plate.err(), effects.err());
        self.viewport.show(stage, framing, window);

        let brush = ui.painter_at(room);
        brush.rect_filled(room, 0.0, Color32::from_gray(12));
        let still = self.viewport.still.as_ref().filter(|still| (still.1, still.2) == (eye, frame));
        if let Some(texture) = still.map(|still| still.0.id()).or(self.viewport.texture) {
            brush.image(texture, rect, Rect::from_min_max(Pos2::ZERO, pos2(1.0, 1.0)), Color32::WHITE);
        }
        if still.is_some() {
            caption(
                &brush,
                (rect.left_bottom() + vec2(10.0, -8.0), Align2::LEFT_BOTTOM),
                "Path-traced. Esc goes back",
                Color32::WHITE,
            );
        } else {
            self.labels(&brush.with_clip_rect(rect), stage);
            self.draw_hand(&brush, stage, response.hover_pos());
            self.viewfinder(&brush, stage);
        }
        self.banner(ui, room);
    }

    fn labels(&self, brush: &Brush, stage: &Stage) {
        let Some(Framing { overlays, frame, .. }) = &self.viewport.drawn else { return };
        let named = stage
            .guides
            .labels
            .iter()
            .filter(|label| overlays.contains(&label.0))
            .map(|label| (label.1, &*label.2, Color32::WHITE));
        let faults = stage.faults_at(*frame).filter(|own| overlays.contains(&Overlay::Faults) && !own.1.is_empty());
        let faults = faults.map(|(root, text)| (root + 2.5 * Vec3::Y, text, Color32::LIGHT_RED));
        let mut taken: Vec<Pos2> = Vec::new();
        for (point, text, color) in faults.chain(named.take(MOST_LABELS)) {
            let is_clear =
                |at: &Pos2| taken.iter().all(|other| (other.x - at.x).abs() > 60.0 || (other.y - at.y).abs() > 17.0);
            if let Some(at) = self.viewport.place_of(point).filter(is_clear) {
                caption(brush, (at - vec2(0.0, 8.0), Align2::CENTER_BOTTOM), text, color);
                taken.push(at);
            }
        }
    }

    /// What has gone wrong, over the top of some room.
    pub(super) fn banner(&mut self, ui: &Ui, room: Rect) {
        let shown = self.failure.as_ref().map(|text| match self.stage {
            Some(_) => format!("{text}\n\nThis is the last good crowd. Mend the file and save it."),
            None => format!("{text}\n\nMend the file and save it, or press F5 to try again."),
        });
        let faults = self.viewport.faults.iter().flatten().map(ToString::to_string);
        let all: Vec<_> = shown.into_iter().chain(faults).chain(self.notice.clone().err()).collect();
        if all.is_empty() {
            return;
        }
        Area::new(Id::unique("errors")).fixed_pos(room.min + vec2(12.0, 12.0)).fade_in(false).show(ui.ctx(), |ui| {
            Frame::popup(ui.style()).fill(Color32::from_rgba_unmultiplied(70, 14, 14, 240)).inner_margin(10.0).show(
                ui,
                |ui| {
                    ui.set_max_size(vec2(room.width() - 46.0, 0.5 * room.height()));
                    ScrollArea::vertical().show(ui, |ui| {
                        ui.label(RichText::new(all.join("\n\n").trim_end()).monospace().color(Color32::WHITE))
                    });
                    if self.notice.is_err() && ui.button("Dismiss").clicked() {
                        self.notice = Ok(String::new());
                    }
                },
            );
        });
    }
}
