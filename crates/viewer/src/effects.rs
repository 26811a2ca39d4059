//! A stage's sprites and covers, which are made for each frame on a thread of their own.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, TryRecvError, channel};

use glam::Vec3;
use walla::live::{Glance, Spectacle};
use walla_base::Result;
use walla_render::LitSprites;

use crate::draw::{Kit, Solid};
use crate::jobs::crashed;
use crate::stage::Stage;

/// Those of one frame.
#[derive(Clone)]
pub struct Effects {
    pub frame: i32,
    pub sprites: Option<Arc<LitSprites>>,
    pub covers: Arc<Solid>,
}

impl PartialEq for Effects {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.covers, &other.covers)
    }
}

impl Effects {
    fn new(kit: &Kit, frame: i32, Spectacle { sprites, covers }: Spectacle) -> Result<Self> {
        let origin =
            covers.meshes.first().and_then(|mesh| mesh.positions.first()).map_or(Vec3::ZERO, |own| own.round());
        Ok(Self { frame, sprites: sprites.map(Arc::new), covers: Solid::new(kit, &covers, origin, false)?.into() })
    }
}

/// The thread of one stage. It ends with the frame that it is on when this is dropped.
struct Worker {
    glances: Sender<Glance>,
    answers: Receiver<Result<Effects>>,
}

impl Worker {
    fn start(stage: &Stage) -> Self {
        let ((glances, asked), (told, answers)) = (channel::<Glance>(), channel());
        let (kit, scene) = (stage.kit.clone(), stage.scene.clone());
        std::thread::spawn(move || {
            let frame = std::cell::Cell::new(0);
            let tell = |found: Result<_>| _ = told.send(found.and_then(|own| Effects::new(&kit, frame.get(), own)));
            if let Err(error) = scene.answer(asked.iter().inspect(|own| frame.set(own.frame)), tell) {
                asked.iter().for_each(|_| tell(Err(error.clone())));
            }
        });
        Self { glances, answers }
    }
}

/// Asks for them, one frame at a time.
#[derive(Default)]
pub struct Supply {
    worker: Option<Worker>,
    /// What was last asked for, and whether it has yet to come.
    asked: Option<(Glance, bool)>,
    last: Option<Result<Effects>>,
}

impl Supply {
    /// The last that are ready. Unless it is busy, it begins on those that are wanted.
    pub fn latest(&mut self, stage: &Stage, wanted: Glance) -> Result<Option<Effects>> {
        if !stage.scene.has_effects() {
            *self = Self::default();
            return Ok(None);
        }
        match self.worker.as_ref().filter(|_| self.is_busy()).map(|worker| worker.answers.try_recv()) {
            Some(Err(TryRecvError::Empty)) => return self.last.clone().transpose(),
            Some(answer) => self.take(answer.ok()),
            None => {}
        }
        if self.asked.is_none_or(|asked| asked.0 != wanted) {
            // A thread that has crashed is found out by its answer.
            _ = self.worker.get_or_insert_with(|| Worker::start(stage)).glances.send(wanted);
            self.asked = Some((wanted, true));
        }
        self.last.clone().transpose()
    }

    /// Just those that are wanted, however long they take.
    pub fn wait_for(&mut self, stage: &Stage, wanted: Glance) -> Result<Option<Effects>> {
        loop {
            let latest = self.latest(stage, wanted);
            let Some(worker) = self.worker.as_ref().filter(|_| self.is_busy()) else { return latest };
            self.take(worker.answers.recv().ok());
        }
    }

    fn take(&mut self, answer: Option<Result<Effects>>) {
        (self.last, self.asked) = (answer.or_else(|| Some(Err(crashed()))), self.asked.map(|own| (own.0, false)));
    }

    pub fn is_busy(&self) -> bool {
        self.asked.is_some_and(|own| own.1)
    }

    /// For when the stage is another. The last stay until that one's are ready.
    pub fn forget(&mut self) {
        (self.worker, self.asked) = (None, None);
    }
}
