//! Agents that live streams perform, and the takes that are recorded of those.

use std::sync::Arc;
use std::time::Instant;

use eframe::egui::{Color32, RichText, Ui};
use glam::{Quat, Vec3};
use walla_anim::Detail;
use walla_base::Result;
use walla_base::math::twist_about_y;
use walla_crowd::{AgentId, Crowd, Pose, RootKey};
use walla_formats::vmc;
use walla_mocap::stage::{Follower, Listener, Player};

use super::App;
use crate::draw::Live;
use crate::stage::Stage;
use crate::wheels::Shelf;

/// An agent as one crowd has it. Where it stands on the first frame is the stream's origin.
struct Cast {
    crowd: Arc<Crowd>,
    agent: AgentId,
    player: Player,
    place: Vec3,
    heading: f32,
    follower: Option<Follower>,
}

pub struct Performer {
    id: String,
    pub listener: Listener,
    cast: Option<Cast>,
    /// When its last frame came.
    heard: Option<Instant>,
    /// How it is shown, if it has been heard from; or what is wrong.
    pub shown: std::result::Result<Option<Live>, String>,
}

impl Cast {
    fn new(id: &str, stage: &Stage) -> Result<Self> {
        let (crowd, mut pose) = (stage.scene.crowd.clone(), Pose::default());
        let agent = crowd.roster().agent(id)?;
        crowd.pose(agent, stage.rate().time(stage.frames().first.into()), Detail::Coarse, &mut pose);
        let (look, first) = (crowd.look_of(agent), walla_anim::Rigid::from(pose.world_from_agent));
        let soles = (look.fit().lift - look.member.fit.lift) * crowd.roster().agents[agent.index()].scale;
        let (player, place) = (Player::new(look.member)?, first.translation + Vec3::Y * soles);
        Ok(Self { crowd, agent, player, place, heading: twist_about_y(first.rotation), follower: None })
    }
}

impl Performer {
    /// `typed` is `ID`, `ID=PORT` or `ID=HOST:PORT`.
    pub fn new(typed: &str) -> Result<Self> {
        let (id, address) = typed.rsplit_once('=').unwrap_or((typed, vmc::PORT));
        Ok(Self { id: id.to_owned(), listener: Listener::new(address)?, cast: None, heard: None, shown: Ok(None) })
    }

    /// Follows the frames that have come. Gives how it is then shown, unless none has.
    fn follow(&mut self, stage: &Stage) -> Result<Option<Live>> {
        let cast = match self.cast.take().filter(|cast| Arc::ptr_eq(&cast.crowd, &stage.scene.crowd)) {
            Some(cast) => self.cast.insert(cast),
            None => {
                self.shown = Ok(None);
                self.cast.insert(Cast::new(&self.id, stage)?)
            }
        };
        let frames = self.listener.take();
        for (at, (when, frame)) in frames.iter().enumerate() {
            let own = cast
                .follower
                .take()
                .filter(|own| own.suits(frame))
                .map_or_else(|| Follower::new(frame, &cast.player), Ok);
            // A stream that is joined in the middle of a frame lacks some bones in that.
            if own.is_ok() || at + 1 == frames.len() {
                let seconds = self.heard.replace(*when).map_or(0.0, |last| (*when - last).as_secs_f32());
                cast.follower.insert(own?).follow(frame, seconds, &cast.player);
            }
        }
        let (follower, scale) = (cast.follower.as_ref(), cast.crowd.roster().agents[cast.agent.index()].scale);
        Ok(follower.zip(frames.last()).map(|(follower, (_, frame))| {
            let ((pelvis, effects), rotation) =
                (follower.effects(frame, &cast.player), Quat::from_rotation_y(cast.heading));
            let performance = Arc::new((RootKey::new(cast.place, cast.heading), effects));
            Live {
                agent: cast.agent,
                position: cast.place,
                rotation,
                middle: cast.place + rotation * pelvis * scale,
                performance,
            }
        }))
    }
}

impl App {
    pub(super) fn follow_streams(&mut self, stage: &Stage) {
        for own in &mut self.performers {
            match own.follow(stage) {
                Ok(None) => {}
                other => own.shown = other.map_err(|error| error.to_string()),
            }
        }
    }

    pub(super) fn live(&self) -> Vec<Live> {
        self.performers.iter().filter_map(|own| own.shown.clone().ok()?).collect()
    }

    /// Keeps what is being recorded, beside the shot or else in its work folder.
    pub(super) fn cut_streams(&mut self, stage: &Stage) {
        if !self.is_recording_streams() {
            return;
        }
        let [beside, in_work] = Shelf::folders(&stage.scene);
        let is_open = walla_base::files::AtomicFile::create(&beside.join("take")).is_ok();
        let folder = if is_open { beside } else { in_work };
        let keep = |own: &Performer| Some(walla::capture::keep_recording(own.listener.cut()?, &folder, &own.id));
        let kept: Vec<_> =
            self.performers.iter().filter_map(keep).map(|own| own.map(|path| path.display().to_string())).collect();
        self.tell(kept.into_iter().collect::<Result<Vec<_>>>().map(|all| format!("Recorded {}", all.join(", "))));
    }

    pub(super) fn is_recording_streams(&self) -> bool {
        self.performers.iter().any(|own| own.listener.recorded().is_some())
    }

    pub(super) fn streams_panel(&mut self, ui: &mut Ui, stage: &Stage) {
        ui.strong("Live");
        for Performer { id, listener, heard, shown, .. } in &self.performers {
            let (state, color) = match (shown, listener.recorded()) {
                (Err(fault), _) => (fault.lines().next().unwrap_or_default().to_owned(), Color32::LIGHT_RED),
                _ if heard.is_none_or(|own| own.elapsed().as_secs() > 0) => {
                    (format!("waiting on {}", listener.address), Color32::YELLOW)
                }
                (_, Some(time)) => (format!("recording, {:.1} s", time.as_secs_f32()), Color32::LIGHT_RED),
                _ => ("streaming".to_owned(), Color32::LIGHT_GREEN),
            };
            ui.label(RichText::new(format!("{id}: {state}")).small().color(color));
        }
        if !self.is_recording_streams() {
            let button = ui.button("Record streams").on_hover_text("Keep each as a numbered take, in the folder takes");
            self.performers.iter().filter(|_| button.clicked()).for_each(|own| own.listener.record());
        } else if ui.button("Cut").clicked() {
            self.cut_streams(stage);
        }
        ui.separator();
    }
}
