//! What the window asks of the background: overlays, path tracing, promotion, exports and dailies.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use eframe::egui::{ColorImage, Context};
use walla::{Promoting, Selection};
use walla_base::Result;
use walla_crowd::AgentId;
use walla_shot::tidy;

use super::{App, Tool};
use crate::document::{Gesture, Note};
use crate::draw::Kit;
use crate::eye::Eye;
use crate::jobs::{Job, Ticker};
use crate::stage::Stage;
use crate::{Gpu, Overlay, locked, movies};

const FINDING: &str = "Finding overlays";

pub enum Outcome {
    /// The stage has what it lacked.
    Found,
    Said(String),
    /// Its file, its pixels, and what it shows.
    Still(PathBuf, ColorImage, (Arc<Stage>, Eye, f64)),
    Promoted(Gesture, PathBuf),
}

/// A path as a shot names it.
pub fn from_shot(stage: &Stage, path: &Path) -> String {
    let (folder, path) = (tidy(&stage.scene.path.with_file_name("")), tidy(path));
    path.strip_prefix(folder).unwrap_or(&path).to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

impl App {
    /// Only one job of a name runs at a time.
    fn start(&mut self, name: &'static str, work: impl FnOnce(&Ticker) -> Result<Outcome> + Send + 'static) {
        if self.jobs.iter().all(|job| job.name != name) {
            self.jobs.push(Job::start(name, work));
        }
    }

    pub(super) fn collect_jobs(&mut self, window: &Context) {
        for job in self.jobs.extract_if(.., |job| job.is_done()).collect::<Vec<_>>() {
            let (name, note) = (job.name, locked(&job.ticker.0).note.take());
            match job.result() {
                Ok(Outcome::Found) => {
                    self.viewport.drawn = None;
                    note.into_iter().for_each(|note| self.notice = Ok(note));
                }
                Ok(Outcome::Said(text)) => self.notice = Ok(text),
                Ok(Outcome::Still(path, pixels, (stage, eye, frame))) => {
                    let is_current = self.stage.as_ref().is_some_and(|own| Arc::ptr_eq(own, &stage));
                    self.viewport.still =
                        is_current.then(|| (window.load_texture("still", pixels, Default::default()), eye, frame));
                    self.notice = Ok(format!("The traced frame is in {}", path.display()));
                }
                Ok(Outcome::Promoted(gesture, path)) if self.write(&gesture) => {
                    self.notice =
                        Ok(format!("The keys are in {}, which now plays in the shot: save over it", path.display()));
                }
                Ok(Outcome::Promoted(..)) => {}
                Err(error) => {
                    // Otherwise it would be asked for again at once.
                    self.request
                        .overlays
                        .retain(|&own| name != FINDING || self.stage.iter().all(|stage| !stage.guides.lacks(own)));
                    self.tell(Err(error));
                }
            }
        }
    }

    pub(super) fn find_overlays(&mut self, stage: &Arc<Stage>) {
        let can_be =
            |own: &Overlay| stage.guides.lacks(*own) && self.failure.is_none() && self.reloader.progress().is_none();
        if let Some(overlay) = self.request.overlays.iter().copied().find(can_be) {
            let (stage, request) = (stage.clone(), self.request.clone());
            self.start(FINDING, move |ticker| stage.find(overlay, &request, ticker).map(|()| Outcome::Found));
        }
    }

    pub(super) fn trace(&mut self, stage: &Arc<Stage>) {
        self.transport.go_to(self.transport.whole());
        let Some(mut eye) = self.viewport.drawn.as_ref().map(|drawn| drawn.eye) else { return };
        let (stage, request, frame) = (stage.clone(), self.request.clone(), self.transport.whole());
        let width = stage.scene.plan.look.render.size[0];
        let other = match (&self.orbit, self.hand.tool) {
            (Some(_), _) => Some((eye.view.into(), Some([width, (width * eye.size[1] / eye.size[0]).max(1)]))),
            (None, Tool::Operate) => {
                eye.view = self.shooting.operator.view(&stage.scene, frame.into());
                Some((eye.view.into(), None))
            }
            (None, _) => {
                eye.view = stage.eye(frame.into()).view;
                None
            }
        };
        self.start("Path-tracing", move |ticker| {
            let path = walla::live::still(request.open(ticker)?, frame, other, &stage.scene.work.join("stills"))?;
            let image = walla_geom::images::read(&path, "this frame")?;
            let image =
                if image.width().max(image.height()) > 4096 { image.thumbnail(4096, 4096) } else { image }.into_rgb8();
            let pixels = ColorImage::from_rgb([image.width() as usize, image.height() as usize], &image);
            Ok(Outcome::Still(path, pixels, (stage, eye, frame.into())))
        });
    }

    /// Its file is a new one, since an animator may have saved over the last.
    pub(super) fn promote(&mut self, stage: &Arc<Stage>, agent: AgentId) {
        let (stage, id) = (stage.clone(), stage.scene.crowd.roster().name(agent));
        self.start("Promoting", move |ticker| {
            let safe = walla_base::files::name_part(&id);
            let path = |name: &str| stage.scene.path.with_file_name("heroes").join(format!("{name}.glb"));
            let path = path(&super::free_name(&format!("{safe}.v"), |name| path(name).exists()));
            walla::promote(&stage.scene.cache, &id, &path, &Promoting::default(), ticker)?;
            Ok(Outcome::Promoted(Gesture::Edit(vec![id], Note::Hero(from_shot(&stage, &path))), path))
        });
    }

    pub(super) fn export_take(&mut self, take: PathBuf) {
        self.start("Exporting", move |ticker| {
            let [usd, gltf] = ["usda", "glb"].map(|kind| take.with_extension(kind));
            [&usd, &gltf]
                .into_iter()
                .try_for_each(|to| walla::export_points(&take, to, &Selection::default(), ticker))?;
            Ok(Outcome::Said(format!("The take is in {} and {}", usd.display(), gltf.display())))
        });
    }

    pub(super) fn make_dailies(&mut self, stage: &Arc<Stage>) {
        let (stage, request) = (stage.clone(), crate::Request { overlays: Default::default(), ..self.request.clone() });
        self.start("Making dailies", move |ticker| {
            // They are drawn on a device of their own, which leaves the window's to the window.
            let own = Stage::of(&Kit::new(&Gpu::find()?)?, stage.scene.clone(), None)?;
            let (timeline, _) = movies::dailies_of((&own, &request), &stage.scene.work.join("dailies"), ticker)?;
            Ok(Outcome::Said(format!("The dailies are beside {}", timeline.display())))
        });
    }
}
