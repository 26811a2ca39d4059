//! Sits at the window as a user does.

use std::sync::Arc;
use std::time::{Duration, Instant};

use eframe::egui::{Event, Key, Modifiers, PointerButton, Pos2, Vec2};
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use glam::Vec3;

use super::{BEN, GPU, request};
use crate::stage::Stage;
use crate::{App, Request};

/// Three who stand and one who walks, with comments and a layout of the user's own.
const SHOT: &str = r#"# The queue, for the director's second pass.
frames   = [1, 48]    # two seconds

[camera]  # locked off
position = [0, 5, 9]
look_at  = [0, 0.5, 0]

[render]
size = [320, 180]
samples = 1

[[group]]
name  = "row"
count = 3
place = { curve = [[-2, 0, 0], [2, 0, 0]] }
facing = [0, 0, 90]

[[group]]
name = "walker"
place = { box = [[-4, 0, -3], [-4, 0, -3]] }
cue = [
  { go_to = [4, 0, -3] },  # to the door
]

"#;

pub struct Desk {
    pub window: Harness<'static, App>,
    pub request: Request,
}

pub fn usual_shot() -> String {
    format!("{SHOT}{BEN}")
}

impl Desk {
    /// Each step of the window is a tenth of a second.
    pub fn open(request: Request) -> Self {
        let builder = Harness::builder().with_size([960.0, 600.0]).with_step_dt(0.1).wgpu_setup(GPU.setup());
        let mut desk = Self { window: builder.build_eframe(|_| App::new(request.clone(), &GPU).unwrap()), request };
        desk.settle();
        desk
    }

    pub fn usual(name: &str) -> Self {
        Self::open(request(name, &usual_shot()))
    }

    pub fn app(&self) -> &App {
        self.window.state()
    }

    pub fn stage(&self) -> Arc<Stage> {
        self.app().stage.clone().unwrap_or_else(|| panic!("{:?}", self.app().failure))
    }

    pub fn text(&self) -> String {
        std::fs::read_to_string(&self.request.shot).unwrap()
    }

    pub fn until(&mut self, holds: impl Fn(&App) -> bool) {
        let began = Instant::now();
        self.window.step();
        while !holds(self.app()) {
            assert!(began.elapsed() < Duration::from_secs(600), "it never came to that");
            std::thread::sleep(Duration::from_millis(20));
            self.window.step();
        }
        self.window.run_steps(2);
        GPU.wait().unwrap();
    }

    /// Until all that was asked for is done.
    pub fn settle(&mut self) {
        self.until(|app| !app.is_busy());
        self.until(|app| !app.is_busy());
    }

    /// Saves the shot as an editor does, and waits for the viewer to notice.
    pub fn save(&mut self, text: &str) {
        let shown = |app: &App| (app.stage.as_ref().map(Arc::as_ptr), app.failure.clone());
        let (before, _kept) = (shown(self.app()), self.app().stage.clone());
        walla_base::files::write(&self.request.shot, text.as_bytes()).unwrap();
        self.until(|app| shown(app) != before && !app.is_busy());
    }

    pub fn key(&mut self, key: Key) {
        self.chord(Modifiers::NONE, key);
    }

    pub fn chord(&mut self, held: Modifiers, key: Key) {
        self.window.key_press_modifiers(held, key);
        self.settle();
    }

    pub fn press(&mut self, label: &str) {
        self.window.get_by_label(label).click();
        self.settle();
    }

    pub fn shows(&self, text: &str) -> bool {
        self.window.query_all_by_label_contains(text).next().is_some()
    }

    pub fn button(&self, button: PointerButton, pos: Pos2, pressed: bool) {
        self.window.event(Event::PointerButton { pos, button, pressed, modifiers: Modifiers::NONE });
    }

    pub fn click(&mut self, at: Pos2) {
        self.window.hover_at(at);
        [true, false].into_iter().for_each(|pressed| self.button(PointerButton::Primary, at, pressed));
        self.settle();
    }

    /// Leaves the button down.
    pub fn pull(&mut self, button: PointerButton, from: Pos2, to: Pos2) {
        self.window.hover_at(from);
        self.button(button, from, true);
        [0.5, 1.0].into_iter().for_each(|share| self.window.hover_at(from.lerp(to, share)));
        self.window.step();
    }

    pub fn drag(&mut self, from: Pos2, to: Pos2) {
        self.pull(PointerButton::Primary, from, to);
        self.button(PointerButton::Primary, to, false);
        self.settle();
    }

    pub fn place_of(&self, point: impl Into<Vec3>) -> Pos2 {
        self.app().viewport.place_of(point.into()).unwrap()
    }

    pub fn root(&self, id: &str, frame: f64) -> Vec3 {
        let stage = self.stage();
        stage.scene.crowd.root(stage.scene.crowd.roster().agent(id).unwrap(), stage.rate().time(frame)).as_vec3()
    }

    pub fn chest_of(&self, id: &str) -> Pos2 {
        self.place_of(self.root(id, self.app().transport.frame) + 1.2 * Vec3::Y)
    }

    /// The way in the window from one point of the ground to another.
    pub fn way(&self, from: Vec3, to: Vec3) -> Vec2 {
        self.place_of(to) - self.place_of(from)
    }

    pub fn selected(&self) -> Vec<String> {
        self.app().selection.iter().map(|&agent| self.stage().scene.crowd.roster().name(agent)).collect()
    }

    /// How many pixels of the viewport have changed since a picture of the window.
    pub fn changed_since(&mut self, before: &image::RgbaImage) -> usize {
        let (after, rect) = (self.window.render().unwrap(), self.app().viewport.rect);
        let differs = |(x, y, pixel): &(u32, u32, &image::Rgba<u8>)| {
            rect.contains([*x as f32, *y as f32].into())
                && (0..3).any(|at| pixel[at].abs_diff(before[(*x, *y)][at]) > 24)
        };
        after.enumerate_pixels().filter(differs).count()
    }
}
