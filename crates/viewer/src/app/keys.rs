//! The keyboard, and the list of keys and gestures.

use eframe::egui::{Context, Event, Grid, Key, Ui, Window};

use super::{App, Tool};
use crate::Overlay;
use crate::document::Note;
use crate::stage::Stage;

/// Each tool's name, its key, and how it is used.
pub const TOOLS: [(Tool, &str, Key, &str); 8] = [
    (Tool::Select, "Select", Key::Q, "Click an agent, or drag round several. Shift adds"),
    (Tool::Move, "Move", Key::W, "Drag agents, or the orange points of goals, regions and paths"),
    (Tool::Turn, "Turn", Key::E, "Drag sideways to turn the selected, tracks and all, about where they are now"),
    (Tool::Box, "Box", Key::B, "Drag a region from corner to corner"),
    (Tool::Disc, "Disc", Key::D, "Drag a region out from its middle"),
    (Tool::Polygon, "Polygon", Key::G, "Click a region's corners and press Enter, or draw round it"),
    (Tool::Path, "Path", Key::P, "Click points and press Enter, or draw it. The selected take it from this frame on"),
    (Tool::Operate, "Operate", Key::O, "Drag to pan and tilt, with Shift to roll; scroll to zoom. Enter records"),
];
const DIGITS: [Key; 8] = [Key::Num1, Key::Num2, Key::Num3, Key::Num4, Key::Num5, Key::Num6, Key::Num7, Key::Num8];
const OTHERS: [(&str, &str); 16] = [
    ("Space", "Play or pause"),
    ("Left, Right", "Step a frame, or with Shift a second"),
    ("Home, End", "The first frame and the last"),
    ("[ and ]", "Begin and end the loop here, or no longer"),
    ("Right drag", "Tumble; so does Alt with the left button"),
    ("Middle drag", "Track; so does Shift while tumbling"),
    ("Scroll", "Dolly toward the pointer"),
    ("C", "The shot's camera, or the free one"),
    ("F", "Frame the selected, or everyone"),
    ("1 to 8", "Overlays"),
    ("9, 0", "Effects, and scattered copies"),
    ("Delete", "Take the selected out"),
    ("Ctrl+Z", "Undo, or with Shift redo"),
    ("T", "Path-trace this frame"),
    ("Esc", "Drop the gesture, the traced frame or the selection"),
    ("F5", "Run the shot again"),
];

impl App {
    pub(super) fn take_tool(&mut self, tool: Tool) {
        self.hand.take(tool);
        if tool == Tool::Operate {
            self.orbit = None;
            self.shooting.devices.find_gamepads();
        }
        self.notice = Ok(TOOLS.iter().find(|own| own.0 == tool).map_or("", |own| own.3).into());
    }

    pub(super) fn toggle(&mut self, overlay: Overlay) {
        if !self.request.overlays.remove(&overlay) {
            self.request.overlays.insert(overlay);
        }
    }

    fn escape(&mut self) {
        if self.hand.is_dragging() || self.hand.is_drawing() {
            self.nudge = None;
            self.hand.take(self.hand.tool);
        } else if self.viewport.still.take().is_none() && !std::mem::take(&mut self.shows_keys) {
            self.select([]);
        }
    }

    pub(super) fn keys(&mut self, ui: &Ui, stage: &std::sync::Arc<Stage>) {
        let pressed = |event: &Event| match *event {
            Event::Key { key, pressed: true, modifiers, .. } => Some((key, modifiers)),
            _ => None,
        };
        let is_typing = ui.ctx().text_edit_focused();
        for (key, held) in
            ui.input(|input| input.events.iter().filter(|_| !is_typing).filter_map(pressed).collect::<Vec<_>>())
        {
            let step = if held.shift { stage.rate().nominal() as i32 } else { 1 };
            match key {
                Key::Enter | Key::Space | Key::Escape if self.shooting.operator.is_recording() => self.cut(stage),
                _ if self.shooting.operator.is_recording() => {}
                Key::Z | Key::Y if held.command => self.undo(key == Key::Z && !held.shift),
                _ if held.command || held.alt => {}
                Key::Space => self.transport.play_or_pause(),
                Key::ArrowLeft => self.transport.go_to(self.transport.whole() - step),
                Key::ArrowRight => self.transport.go_to(self.transport.whole() + step),
                Key::Home => self.transport.go_to(i32::MIN),
                Key::End => self.transport.go_to(i32::MAX),
                Key::OpenBracket | Key::CloseBracket => self.transport.mark(key == Key::OpenBracket),
                Key::Num9 => self.request.hides_effects ^= true,
                Key::Num0 => self.request.hides_copies ^= true,
                Key::C => self.switch_camera(stage),
                Key::F => self.frame_selection(stage),
                Key::T => self.trace(stage),
                Key::Enter if self.hand.tool == Tool::Operate => self.record(stage),
                Key::Enter => self.finish_drawing(stage),
                Key::Delete | Key::Backspace if self.hand.is_drawing() => self.hand.drop_point(),
                Key::Delete | Key::Backspace if self.hand.tool != Tool::Operate => _ = self.note(stage, Note::Remove),
                Key::Escape => self.escape(),
                _ => {
                    TOOLS.iter().filter(|own| own.2 == key).for_each(|own| self.take_tool(own.0));
                    DIGITS.iter().zip(Overlay::ALL).filter(|own| *own.0 == key).for_each(|(_, own)| self.toggle(own.0));
                }
            }
        }
    }

    /// These two keys work even with no stage.
    pub(super) fn key_list(&mut self, window: &Context) {
        self.shows_keys ^= window.input(|input| input.key_pressed(Key::F1));
        if window.input(|input| input.key_pressed(Key::F5)) {
            self.reloader.again();
        }
        Window::new("Keys and gestures")
            .open(&mut self.shows_keys)
            .collapsible(false)
            .resizable(false)
            .default_pos([200.0, 60.0])
            .show(window, |ui| {
                Grid::new("keys").striped(true).show(ui, |ui| {
                    let tools = TOOLS.iter().map(|(_, name, key, how)| (key.name(), format!("{name}: {how}")));
                    for (key, does) in tools.chain(OTHERS.iter().map(|own| (own.0, own.1.to_owned()))) {
                        ui.strong(key);
                        ui.label(does);
                        ui.end_row();
                    }
                });
            });
    }
}
