//! Watches a shot's files, and runs it again in the background whenever one is saved.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use eframe::egui::Context;
use walla::Watcher;
use walla_base::Result;
use walla_base::files::{Stamp, stamp};

use crate::draw::{Framing, Kit};
use crate::eye::Eye;
use crate::jobs::{Ticker, Told, crashed};
use crate::stage::Stage;
use crate::{Request, locked};

/// Files are looked at this often. Unlike a system's notices, that works on a studio's file server too.
const POLL: Duration = Duration::from_millis(150);

/// A run's stage or its error, and its warnings.
pub type Run = (Result<Arc<Stage>>, Vec<String>);

struct Shared {
    /// The number of the run that is wanted.
    wanted: AtomicU64,
    is_closed: AtomicBool,
    /// With when they were last looked at.
    files: Mutex<(BTreeMap<PathBuf, Option<Stamp>>, Instant)>,
    ticker: Ticker,
    /// What the window shows, which a new crowd is made ready for.
    shown: Mutex<Option<(Eye, f64, f32)>>,
    window: OnceLock<Context>,
}

pub struct Reloader {
    shared: Arc<Shared>,
    /// Each with its number.
    runs: Receiver<(u64, Run)>,
    /// The number of the last that was taken.
    taken: u64,
    thread: std::thread::Thread,
}

/// What a run unwinds with when a later one is wanted.
struct Superseded;

/// The watcher of one run.
struct Running<'a>(&'a Shared, u64);

impl Shared {
    /// Whether any file has changed since it was last looked at.
    fn restamp(&self, least: Duration) -> bool {
        let (files, looked) = &mut *locked(&self.files);
        if looked.elapsed() < least {
            return false;
        }
        *looked = Instant::now();
        files
            .iter_mut()
            .filter_map(|(path, known)| (std::mem::replace(known, stamp(path)) != *known).then_some(()))
            .count()
            > 0
    }

    fn wanted(&self) -> u64 {
        self.wanted.fetch_add(self.restamp(POLL).into(), SeqCst);
        self.wanted.load(SeqCst)
    }

    fn watch(&self, paths: impl IntoIterator<Item = PathBuf>) {
        let files = &mut locked(&self.files).0;
        paths.into_iter().for_each(|path| _ = files.entry(path).or_insert_with_key(|path| stamp(path)));
    }

    fn run(&self, (kit, request): (&Arc<Kit>, &Request), number: u64, last: Option<&Stage>) -> Result<Arc<Stage>> {
        let watcher = Running(self, number);
        let shot = request.open(&watcher)?;
        self.watch(walla::live::inputs(&shot));
        let stage = Stage::new(kit, &shot, last)?;
        if last.is_none_or(|last| !Arc::ptr_eq(&last.scene.crowd, &stage.scene.crowd)) {
            let first = f64::from(stage.frames().first);
            let (eye, frame, detail) = locked(&self.shown).unwrap_or((stage.eye(first), first, Framing::DETAIL));
            let framing = Framing { detail, exact: 0, ..Framing::plain(eye, frame) };
            stage.troupe().prepare(kit, &framing, stage.scene.plan.look.daylight(frame).to_sun)?;
        }
        Ok(Arc::new(stage))
    }

    fn serve(&self, what: (&Arc<Kit>, &Request), runs: &Sender<(u64, Run)>) {
        let (mut last, mut ended) = (None::<Arc<Stage>>, 0);
        while !self.is_closed.load(SeqCst) {
            let number = self.wanted();
            if number == ended {
                std::thread::park_timeout(POLL);
                continue;
            }
            *locked(&self.ticker.0) = Told { task: "Reading the shot".into(), ..Told::default() };
            self.window.get().into_iter().for_each(Context::request_repaint);
            let result = match catch_unwind(AssertUnwindSafe(|| self.run(what, number, last.as_deref()))) {
                Err(why) if why.is::<Superseded>() => continue,
                other => other.unwrap_or_else(|_| Err(crashed())),
            };
            match &result {
                Ok(stage) => last = Some(stage.clone()),
                // The fault may be in a file that no good run has named.
                Err(error) => self
                    .watch(error.diagnostics().iter().filter_map(|own| Some(own.place.as_ref()?.file.clone().into()))),
            }
            let _ = runs.send((number, (result, std::mem::take(&mut locked(&self.ticker.0).warnings))));
            ended = number;
        }
    }
}

impl Watcher for Running<'_> {
    fn begin(&self, task: &str, steps: u64) {
        self.0.ticker.begin(task, steps);
    }

    /// Outputs appear whole or not at all, so a run that is no longer wanted can be left at any step.
    fn advance(&self, steps: u64) {
        self.0.ticker.advance(steps);
        if self.0.wanted() != self.1 || self.0.is_closed.load(SeqCst) {
            resume_unwind(Box::new(Superseded));
        }
    }

    fn warn(&self, warning: &walla::Diagnostic) {
        self.0.ticker.warn(warning);
    }
}

impl Reloader {
    /// Begins the first run.
    pub fn start(kit: Arc<Kit>, request: Request) -> Self {
        let (is_closed, ticker, shown, window) = Default::default();
        let files = Mutex::new((BTreeMap::new(), Instant::now()));
        let shared = Arc::new(Shared { wanted: 1.into(), is_closed, files, ticker, shown, window });
        shared.watch([request.shot.clone()]);
        let ((sender, runs), own) = (channel(), shared.clone());
        let thread = std::thread::spawn(move || own.serve((&kit, &request), &sender)).thread().clone();
        Self { shared, runs, taken: 0, thread }
    }

    /// Runs it again now.
    pub fn again(&self) {
        self.shared.restamp(Duration::ZERO);
        self.shared.wanted.fetch_add(1, SeqCst);
        self.thread.unpark();
    }

    /// Its progress, until the run that is wanted has been taken.
    pub fn progress(&self) -> Option<Told> {
        (self.shared.wanted.load(SeqCst) != self.taken).then(|| locked(&self.shared.ticker.0).clone())
    }

    /// A run that has ended since this was last asked.
    pub fn take(&mut self, window: &Context, shown: Option<&Framing>) -> Option<Run> {
        self.shared.window.get_or_init(|| window.clone());
        *locked(&self.shared.shown) = shown.map(|own| (own.eye, own.frame, own.detail));
        let (number, run) = self.runs.try_recv().ok()?;
        self.taken = number;
        Some(run)
    }
}

impl Drop for Reloader {
    fn drop(&mut self) {
        self.shared.is_closed.store(true, SeqCst);
    }
}
