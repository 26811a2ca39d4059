//! The window's state, and the order of one of its frames.

mod inspector;
mod keys;
mod navigation;
mod performers;
mod shooting;
mod sidebar;
mod tasks;
mod timeline;
mod toolbar;
mod tools;
mod transport;
mod viewport;

use std::sync::Arc;
use std::time::{Duration, Instant};

use eframe::egui::{CentralPanel, Color32, Context, FontId, Panel, TextStyle, Theme, Ui};
use walla_base::Result;
use walla_crowd::AgentId;

use crate::document::{Document, Gesture, Handle};
use crate::draw::{Kit, Nudge};
use crate::jobs::Job;
use crate::reload::Reloader;
use crate::sound::Speaker;
use crate::stage::Stage;
use crate::wheels::Osc;
use crate::{Gpu, Request};
use navigation::Orbit;
pub(crate) use performers::Performer;
use shooting::Shooting;
use tasks::Outcome;
use tools::Hand;
pub(crate) use tools::Tool;
use transport::Transport;
use viewport::Viewport;

/// While work goes on in the background, the window looks at it this often.
const GLANCE: Duration = Duration::from_millis(100);

/// The viewer.
pub struct App {
    request: Request,
    kit: Arc<Kit>,
    reloader: Reloader,
    /// The last that was good.
    pub(crate) stage: Option<Arc<Stage>>,
    /// Why the last run gave none.
    pub(crate) failure: Option<String>,
    warnings: Vec<String>,
    /// What came of the last thing that the user did.
    pub(crate) notice: std::result::Result<String, String>,
    jobs: Vec<Job<Outcome>>,
    document: Option<Document>,
    pub(crate) handles: Vec<Handle>,
    pub(crate) transport: Transport,
    speaker: Speaker,
    pub(crate) viewport: Viewport,
    /// The free camera, unless the shot's is looked through.
    orbit: Option<Orbit>,
    hand: Hand,
    /// In order.
    pub(crate) selection: Arc<[AgentId]>,
    /// What the first of those did.
    story: Option<serde_json::Value>,
    nudge: Option<Nudge>,
    pub(crate) shooting: Shooting,
    pub(crate) performers: Vec<Performer>,
    /// The frames for a delay, and the size of a new group.
    amounts: (i32, u32),
    shows_keys: bool,
    /// The window's clock at its last frame, and how long that took.
    last_frame: (f64, Duration),
}

impl App {
    /// Begins to run a shot.
    pub fn new(request: Request, gpu: &Gpu) -> Result<Self> {
        let kit = Kit::new(gpu)?;
        Ok(Self {
            reloader: Reloader::start(kit.clone(), request.clone()),
            viewport: Viewport::new(&kit),
            request,
            kit,
            stage: None,
            failure: None,
            warnings: Vec::new(),
            notice: Ok("Press F1 for the keys".into()),
            jobs: Vec::new(),
            document: None,
            handles: Vec::new(),
            transport: Transport::default(),
            speaker: Speaker::default(),
            orbit: None,
            hand: Hand::default(),
            selection: Arc::default(),
            story: None,
            nudge: None,
            shooting: Shooting::default(),
            performers: Vec::new(),
            amounts: (12, 20),
            shows_keys: false,
            last_frame: Default::default(),
        })
    }

    pub(crate) fn listen(&mut self, osc: Option<Osc>) {
        self.shooting.devices.osc = osc;
    }

    /// Whether anything goes on in the background, or has yet to be shown.
    pub fn is_busy(&self) -> bool {
        let is_fetching = self.viewport.plates.is_reading() || self.viewport.supply.is_busy();
        self.reloader.progress().is_some() || !self.jobs.is_empty() || is_fetching
    }

    /// How many agents the last frame drew, and how many of those in poses of their own.
    pub fn drawn(&self) -> [usize; 2] {
        self.stage.as_ref().map(|stage| stage.troupe()).map_or([0; 2], |troupe| [troupe.seen.len(), troupe.exact])
    }

    fn tell(&mut self, result: Result<String>) {
        self.notice = result.map_err(|error| error.to_string());
    }

    fn select(&mut self, agents: impl IntoIterator<Item = AgentId>) {
        self.selection = agents.into_iter().collect::<std::collections::BTreeSet<_>>().into_iter().collect();
        self.story = self.stage.as_ref().zip(self.selection.first()).map(|(stage, &agent)| stage.scene.story(agent));
    }

    /// Writes a gesture to the shot's file, and says whether that could be done.
    fn write(&mut self, gesture: &Gesture) -> bool {
        let Some((document, stage)) = self.document.as_mut().zip(self.stage.as_ref()) else { return false };
        let done = document.make(gesture, stage.scene.plan.direction.space);
        self.tell(done.map(|()| format!("The {} is in the shot file", gesture.name())));
        self.notice.is_ok().then(|| self.reloader.again()).is_some()
    }

    fn undo(&mut self, is_back: bool) {
        let Some(done) = self.document.as_mut().and_then(|document| document.step(is_back).transpose()) else { return };
        self.tell(done.map(|name| format!("The {name} is {}", if is_back { "undone" } else { "made again" })));
        self.reloader.again();
    }

    /// Takes up the runs that have ended. The crowd stays as it is while it is being shot or dragged.
    fn receive(&mut self, window: &Context) {
        if self.shooting.operator.is_recording() || self.hand.is_dragging() {
            return;
        }
        while let Some((result, warnings)) = self.reloader.take(window, self.viewport.drawn.as_ref()) {
            (self.warnings, self.nudge, self.failure) =
                (warnings, None, result.as_ref().err().map(ToString::to_string));
            result.into_iter().for_each(|stage| self.adopt(stage));
        }
    }

    fn adopt(&mut self, stage: Arc<Stage>) {
        let (last, crowd) = (self.stage.replace(stage.clone()), &stage.scene.crowd);
        let ids =
            last.iter().flat_map(|last| self.selection.iter().map(|&agent| last.scene.crowd.roster().name(agent)));
        let same: Vec<_> =
            ids.filter_map(|id| crowd.roster().find(&id)).filter(|&agent| crowd.is_ever_present(agent)).collect();
        self.select(same);
        let document = self.document.get_or_insert_with(|| Document::new(stage.scene.path.clone()));
        self.handles = document.handles(stage.scene.plan.direction.space);
        if last.as_ref().is_none_or(|last| last.frames() != stage.frames()) {
            self.transport.fit(stage.frames());
        }
        if last.is_none_or(|last| last.scene.plan.gearing != stage.scene.plan.gearing) {
            self.shooting.operator.gearing = stage.scene.plan.gearing;
        }
        self.shooting.list_takes(&stage);
        self.viewport.forget();
    }
}

impl eframe::App for App {
    /// A take that is being recorded is kept.
    fn on_exit(&mut self) {
        if let Some(stage) = self.stage.clone() {
            self.cut(&stage);
            self.cut_streams(&stage);
        }
    }

    fn ui(&mut self, ui: &mut Ui, frame: &mut eframe::Frame) {
        let (began, now) = (Instant::now(), ui.input(|input| input.time));
        if ui.ctx().cumulative_pass_nr() == 0 {
            set_style(ui.ctx());
        }
        let told = (self.drawn(), self.viewport.shortfall());
        self.receive(ui.ctx());
        self.collect_jobs(ui.ctx());
        Panel::bottom("status").show(ui, |ui| self.status_bar(ui));
        if let Some(stage) = self.stage.clone() {
            self.keys(ui, &stage);
            self.find_overlays(&stage);
            self.follow_streams(&stage);
            Panel::top("tools").show(ui, |ui| self.toolbar(ui, &stage));
            Panel::bottom("time").show(ui, |ui| self.timeline(ui, &stage));
            Panel::left("show").resizable(false).exact_size(176.0).show(ui, |ui| self.sidebar(ui, &stage));
            Panel::right("inspect").resizable(false).exact_size(272.0).show(ui, |ui| match self.hand.tool {
                Tool::Operate => self.wheels_panel(ui, &stage),
                _ => self.inspector(ui, &stage),
            });
            let seconds = (now - self.last_frame.0) as f32;
            CentralPanel::no_frame().show(ui, |ui| self.viewport(ui, (&stage, frame), seconds));
            self.speaker.follow(
                stage.sound.as_ref().filter(|_| !self.transport.is_muted),
                self.transport.frame,
                self.transport.pace(),
            );
        } else {
            CentralPanel::default_margins().show(ui, |ui| self.opening(ui));
        }
        self.key_list(ui.ctx());
        let is_live = self.hand.tool == Tool::Operate || !self.performers.is_empty();
        if self.transport.pace().is_some() || is_live || told != (self.drawn(), self.viewport.shortfall()) {
            ui.ctx().request_repaint();
        } else if self.is_busy() || self.shooting.devices.osc.is_some() {
            ui.ctx().request_repaint_after(GLANCE);
        }
        self.last_frame = (now, began.elapsed());
    }
}

/// Dark, so that the picture is judged by itself.
fn set_style(window: &Context) {
    window.set_theme(Theme::Dark);
    window.style_mut_of(Theme::Dark, |style| {
        style.visuals.widgets.noninteractive.fg_stroke.color = Color32::from_gray(205);
        style.text_styles.insert(TextStyle::Small, FontId::proportional(11.0));
    });
}

/// The first of `NAME1`, `NAME2` and so on that is free.
fn free_name(stem: &str, is_taken: impl Fn(&str) -> bool) -> String {
    (1..).map(|number| format!("{stem}{number}")).find(|name| !is_taken(name)).unwrap_or_default()
}
